//! Arithmetic on ints and longs.

use bromo_arch::x64::{AluOp, Cond, Mem, RAX, RCX, RDX, Scale, ShiftOp, V128, W8, W16, W32, W64};
use bromo_layout::BasicType;

use super::lowering::Lowering;
use super::operands::Source;
use super::vector::reverse_each_byte;
use super::{FLOAT_SCRATCH, SCRATCH, mask};
use crate::backend::lir::{Category, Registers};
use crate::ir::{Binary, Op, Unary, Value};

impl Lowering<'_> {
    pub(super) fn integer_unary(&mut self, op: Unary, value: Value, operand: Value) {
        let width = self.width(operand);
        if matches!(op, Unary::LeadingZeros | Unary::TrailingZeros | Unary::BitCount) {
            let (operand, result) = (self.read(operand), self.write(value));
            return self.pure(move |a, r| match op {
                Unary::LeadingZeros => a.lzcnt(width, r[result], r[operand]),
                Unary::TrailingZeros => a.tzcnt(width, r[result], r[operand]),
                _ => a.popcnt(width, r[result], r[operand]),
            });
        }
        let result = self.update(operand, value);
        self.pure(move |a, r| match op {
            Unary::ReverseBytes => a.bswap(width, r[result]),
            Unary::ReverseBits => {
                a.vmov_to_xmm(width, FLOAT_SCRATCH, r[result]);
                reverse_each_byte(a, V128, FLOAT_SCRATCH, FLOAT_SCRATCH);
                a.vmov_from_xmm(width, r[result], FLOAT_SCRATCH);
                a.bswap(width, r[result]);
            }
            Unary::Abs => {
                a.mov(width, SCRATCH, r[result]);
                a.neg(width, r[result]);
                a.cmov(Cond::Sign, width, r[result], SCRATCH);
            }
            _ => a.neg(width, r[result]),
        });
    }

    pub(super) fn integer_binary(&mut self, op: Binary, value: Value, left: Value, right: Value) {
        match op {
            Binary::Add => self.add(value, left, right),
            Binary::Sub => self.alu(AluOp::Sub, value, left, right),
            Binary::And => self.and(value, left, right),
            Binary::Or => self.alu(AluOp::Or, value, left, right),
            Binary::Xor if self.immediate(right) == Some(-1) => {
                let (width, result) = (self.width(value), self.update(left, value));
                self.pure(move |a, r| a.not(width, r[result]));
            }
            Binary::Xor => self.alu(AluOp::Xor, value, left, right),
            Binary::Mul => self.multiply(value, left, right),
            Binary::Div | Binary::Rem => self.divide(op, value, left, right),
            Binary::Shl => self.shift(ShiftOp::Shl, value, left, right),
            Binary::Shr => self.shift(ShiftOp::Sar, value, left, right),
            Binary::Ushr => self.shift(ShiftOp::Shr, value, left, right),
            Binary::RotateLeft => self.shift(ShiftOp::Rol, value, left, right),
            Binary::Min | Binary::Max => {
                let replaces = if op == Binary::Min { Cond::Greater } else { Cond::Less };
                let (width, right, result) = (self.width(value), self.read(right), self.update(left, value));
                self.pure(move |a, r| {
                    a.cmp(width, r[result], r[right]);
                    a.cmov(replaces, width, r[result], r[right]);
                });
            }
            Binary::CompressBits | Binary::ExpandBits => {
                let (width, bits, mask, result) =
                    (self.width(value), self.read(left), self.read(right), self.write(value));
                self.pure(move |a, r| match op {
                    Binary::CompressBits => a.pext(width, r[result], r[bits], r[mask]),
                    _ => a.pdep(width, r[result], r[bits], r[mask]),
                });
            }
            Binary::MulHigh | Binary::UnsignedMulHigh => {
                let right = self.read(right);
                self.read_in(left, RAX);
                self.write_in(value, RDX);
                let clobbers = Registers { general: mask(&[RAX]), float: 0 };
                self.finish(Category::Pure, clobbers, move |a, r| match op {
                    Binary::MulHigh => a.imul_wide(W64, r[right]),
                    _ => a.mul(W64, r[right]),
                });
            }
        }
    }

    fn alu(&mut self, op: AluOp, value: Value, left: Value, right: Value) {
        let (width, right, result) = (self.width(value), self.source(right), self.update(left, value));
        self.pure(move |a, r| a.alu(op, width, r[result], r.get(right)));
    }

    fn and(&mut self, value: Value, left: Value, right: Value) {
        let kept = match self.graph.integer(right) {
            Some(0xff) => W8,
            Some(0xffff) => W16,
            Some(0xffff_ffff) => W32,
            _ => return self.alu(AluOp::And, value, left, right),
        };
        let (left, result) = (self.read(left), self.write(value));
        self.pure(move |a, r| a.movzx(kept, r[result], r[left]));
    }

    /// `value` as an index and a scale, if it is a small shift in the same block as `user`.
    pub(super) fn as_scaled(&self, value: Value, user: Value) -> Option<(Value, Scale)> {
        let node = &self.graph[value];
        let is_near_shift = node.op == Op::Binary(Binary::Shl) && node.block == self.graph[user].block;
        let shift = is_near_shift
            .then(|| self.graph.integer(node.args[1]))
            .flatten()
            .filter(|shift| (1..=3).contains(shift))?;
        Some((node.args[0], Scale::from_shift(shift as u32)))
    }

    fn add(&mut self, value: Value, left: Value, right: Value) {
        let width = self.width(value);
        let scaled = |base, other| self.as_scaled(other, value).map(|(index, scale)| (base, index, scale));
        if let Some((base, index, scale)) =
            scaled(left, right).or(scaled(right, left)).filter(|_| self.immediate(right).is_none())
        {
            let (base, index, result) = (self.read(base), self.read(index), self.write(value));
            return self.pure(move |a, r| a.lea(width, r[result], Mem::indexed(r[base], r[index], scale, 0)));
        }
        let (left, right, result) = (self.read(left), self.source(right), self.write(value));
        self.pure(move |a, r| match right {
            _ if r[result] == r[left] => a.add(width, r[result], r.get(right)),
            Source::Register(right) if r[result] == r[right] => a.add(width, r[result], r[left]),
            Source::Register(right) => a.lea(width, r[result], Mem::indexed(r[left], r[right], Scale::X1, 0)),
            Source::Immediate(number) => a.lea(width, r[result], Mem::base(r[left], number)),
        });
    }

    fn multiply(&mut self, value: Value, left: Value, right: Value) {
        let width = self.width(value);
        let Some(factor) = self.immediate(right) else {
            let (right, result) = (self.read(right), self.update(left, value));
            return self.pure(move |a, r| a.imul(width, r[result], r[right]));
        };
        let (left, result) = (self.read(left), self.write(value));
        self.pure(move |a, r| match factor {
            3 | 5 | 9 => {
                a.lea(width, r[result], Mem::indexed(r[left], r[left], Scale::from_bytes(factor as u32 - 1), 0))
            }
            _ => a.imul_imm(width, r[result], r[left], factor),
        });
    }

    fn shift(&mut self, op: ShiftOp, value: Value, left: Value, count: Value) {
        let width = self.width(value);
        if let Some(count) = self.immediate(count).filter(|_| self.cpu.bmi2 && op == ShiftOp::Rol) {
            let (count, left, result) =
                (count.wrapping_neg() as u32 % width.bits(), self.read(left), self.write(value));
            self.pure(move |a, r| a.rorx(width, r[result], r[left], count as u8));
        } else if let Some(count) = self.immediate(count) {
            let (count, result) = (count as u32 % width.bits(), self.update(left, value));
            self.pure(move |a, r| a.shift(op, width, r[result], count));
        } else if self.cpu.bmi2 && op != ShiftOp::Rol {
            let (left, count, result) = (self.read(left), self.read(count), self.write(value));
            self.pure(move |a, r| match op {
                ShiftOp::Shl => a.shlx(width, r[result], r[left], r[count]),
                ShiftOp::Sar => a.sarx(width, r[result], r[left], r[count]),
                _ => a.shrx(width, r[result], r[left], r[count]),
            });
        } else {
            self.read_in(count, RCX);
            let (left, result) = (self.read(left), self.write_early(value));
            self.pure(move |a, r| {
                a.mov(width, r[result], r[left]);
                a.shift(op, width, r[result], RCX);
            });
        }
    }

    pub(super) fn integer_conversion(&mut self, to: BasicType, value: Value, operand: Value) {
        if to == BasicType::Long && self.graph[operand].stamp.range().min >= 0 {
            return self.alias(value, operand);
        }
        let (operand, result) = (self.read(operand), self.write(value));
        self.pure(move |a, r| match to {
            BasicType::Byte => a.movsx(W32, W8, r[result], r[operand]),
            BasicType::Short => a.movsx(W32, W16, r[result], r[operand]),
            BasicType::Char => a.movzx(W16, r[result], r[operand]),
            BasicType::Long => a.movsxd(r[result], r[operand]),
            _ => a.mov(W32, r[result], r[operand]),
        });
    }
}
