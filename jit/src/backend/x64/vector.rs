//! Vector loops, in AVX2.

use bromo_arch::x64::{Assembler, Cond, F32, F64, FloatOp, Mem, Reg, Scale, V128, V256, W32, W64, Xmm};
use bromo_arch::x64::{VectorOp, VectorShiftOp, VectorUnaryOp};
use bromo_layout::BasicType;
use bromo_layout::object::size_shift;

use super::float::float_op;
use super::lowering::Lowering;
use super::{FLOAT_SCRATCH, SCRATCH};
use crate::ir::{Binary, Kernel, Step, Value};

impl Lowering<'_> {
    pub(super) fn element_address(&mut self, ty: BasicType, value: Value, args: &[Value]) {
        let (array, index, result) = (self.read(args[0]), self.read(args[1]), self.write(value));
        self.effect(move |a, r| {
            let element = a.array_element(r[array], r[index], size_shift(ty), SCRATCH);
            a.lea(W64, r[result], element);
        });
    }

    pub(super) fn vector_loop(&mut self, kernel: Kernel, value: Value, args: &[Value]) {
        let args: Vec<_> = args.iter().map(|&arg| self.read_bits(arg)).collect();
        let (assigned, count) = kernel.assign_registers();
        let vectors: Vec<_> = (0..=count).map(|_| self.float_temporary()).collect();
        let result = kernel.reduction.map(|_| self.write(value));
        self.effect(move |a, r| {
            let emission = Emission {
                kernel: &kernel,
                args: args.iter().map(|&arg| r[arg]).collect(),
                vectors: assigned.iter().map(|&register| r[vectors[register]]).collect(),
                accumulator: r[vectors[count]],
            };
            emission.prepare(a);
            emission.repeat(a);
            if let Some((op, result)) = kernel.reduction.zip(result) {
                emission.reduce(a, op, r[result]);
            }
            a.vzeroupper();
        });
    }
}

struct Emission<'a> {
    kernel: &'a Kernel,
    args: Vec<Reg>,
    /// By step.
    vectors: Vec<Xmm>,
    accumulator: Xmm,
}

impl Emission<'_> {
    fn by_lane<T: Copy>(&self, choices: [T; 4]) -> T {
        choices[usize::from(self.kernel.lane_shift)]
    }

    fn broadcast(&self, a: &mut Assembler, vector: Xmm, scalar: Reg) {
        use VectorUnaryOp::*;
        a.vmov_to_xmm(W64, vector, scalar);
        a.vector_unary(self.by_lane([Vpbroadcastb, Vpbroadcastw, Vpbroadcastd, Vpbroadcastq]), V256, vector, vector);
    }

    fn prepare(&self, a: &mut Assembler) {
        match self.kernel.reduction {
            // These would count the starting value once for each lane.
            Some(Binary::Add | Binary::Xor) => a.vmov_to_xmm(W64, self.accumulator, self.args[1]),
            Some(_) => self.broadcast(a, self.accumulator, self.args[1]),
            None => {}
        }
        for (step, &vector) in self.kernel.steps.iter().zip(&self.vectors) {
            if let Step::Broadcast(operand) = *step {
                self.broadcast(a, vector, self.args[operand]);
            }
        }
    }

    fn repeat(&self, a: &mut Assembler) {
        let (count, test) = (self.args[0], a.new_label());
        if self.kernel.is_descending {
            a.mov(W32, SCRATCH, count);
        } else {
            a.xor(W32, SCRATCH, SCRATCH);
        }
        a.jmp(test);
        a.align(32);
        let again = a.here();
        for (&step, &result) in self.kernel.steps.iter().zip(&self.vectors) {
            self.step(a, step, result);
        }
        if self.kernel.is_descending {
            a.bind(test);
            a.sub(W32, SCRATCH, self.kernel.lanes());
            a.jcc(Cond::AboveEqual, again);
        } else {
            a.add(W32, SCRATCH, self.kernel.lanes());
            a.bind(test);
            a.cmp(W32, SCRATCH, count);
            a.jcc(Cond::Below, again);
        }
    }

    fn step(&self, a: &mut Assembler, step: Step, result: Xmm) {
        let (vector, lane) = (|index: usize| self.vectors[index], self.kernel.lane_shift);
        let at =
            |operand: usize, shift: u8| Mem::indexed(self.args[operand], SCRATCH, Scale::from_shift(shift.into()), 0);
        let precision = self.by_lane([F32, F32, F32, F64]);
        match step {
            Step::Broadcast(_) => {}
            Step::Load(operand, ty) if size_shift(ty) == lane => a.vmovdqu(V256, result, at(operand, lane)),
            Step::Load(operand, ty) => a.vector_unary(widening(ty), V256, result, at(operand, size_shift(ty))),
            Step::Store(operand, value) => a.vmovdqu(V256, at(operand, lane), vector(value)),
            Step::Integers(op, left, right) => a.vector(self.integer_op(op), V256, result, vector(left), vector(right)),
            Step::Floats(op, left, right) => {
                a.vector_float(float_op(op), precision, V256, result, vector(left), vector(right))
            }
            Step::Shift(op, value, count) => a.vector_shift(self.shift_op(op), V256, result, vector(value), count),
            Step::SquareRoot(value) => a.vector_float(FloatOp::Sqrt, precision, V256, result, result, vector(value)),
            Step::WideProduct(left, right) => a.vpmuldq(V256, result, vector(left), vector(right)),
            Step::Magnitude(value) => a.vpabsd(V256, result, vector(value)),
            Step::IntToFloat(value) => a.vcvtdq2ps(V256, result, vector(value)),
            Step::Accumulate(op, term) => {
                a.vector(self.integer_op(op), V256, self.accumulator, self.accumulator, vector(term))
            }
        }
    }

    /// Folds the accumulator in halves, down to one lane.
    fn reduce(&self, a: &mut Assembler, op: Binary, result: Reg) {
        let (op, sum) = (self.integer_op(op), self.accumulator);
        a.vextracti128(FLOAT_SCRATCH, sum, 1);
        a.vector(op, V128, sum, sum, FLOAT_SCRATCH);
        for bytes in [8, 4].into_iter().filter(|&bytes| bytes >= 1 << self.kernel.lane_shift) {
            a.vpsrldq(V128, FLOAT_SCRATCH, sum, bytes);
            a.vector(op, V128, sum, sum, FLOAT_SCRATCH);
        }
        a.vmov_from_xmm(self.by_lane([W32, W32, W32, W64]), result, sum);
    }

    fn integer_op(&self, op: Binary) -> VectorOp {
        use VectorOp::*;
        match op {
            Binary::Add => self.by_lane([Vpaddb, Vpaddw, Vpaddd, Vpaddq]),
            Binary::Sub => self.by_lane([Vpsubb, Vpsubw, Vpsubd, Vpsubq]),
            Binary::Mul if self.kernel.lane_shift == 1 => Vpmullw,
            Binary::Mul => Vpmulld,
            Binary::Shl => Vpsllvd,
            Binary::Shr => Vpsravd,
            Binary::Ushr => Vpsrlvd,
            Binary::Min => Vpminsd,
            Binary::Max => Vpmaxsd,
            Binary::And => Vpand,
            Binary::Or => Vpor,
            _ => Vpxor,
        }
    }

    fn shift_op(&self, op: Binary) -> VectorShiftOp {
        use VectorShiftOp::*;
        match op {
            Binary::Shl => self.by_lane([Vpsllw, Vpsllw, Vpslld, Vpsllq]),
            Binary::Ushr => self.by_lane([Vpsrld, Vpsrld, Vpsrld, Vpsrlq]),
            _ => Vpsrad,
        }
    }
}

fn widening(ty: BasicType) -> VectorUnaryOp {
    match ty {
        BasicType::Byte => VectorUnaryOp::Vpmovsxbd,
        BasicType::Char => VectorUnaryOp::Vpmovzxwd,
        BasicType::Short => VectorUnaryOp::Vpmovsxwd,
        _ => VectorUnaryOp::Vpmovsxdq,
    }
}
