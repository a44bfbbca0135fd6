//! Random straight-line code, against the same operations in Rust.

use bromo_classfile::bytecode::{self, BinaryOp, Const, Instruction, Kind, op::*};
use bromo_layout::BasicType;
use bromo_runtime::SlowPath;
use fastrand::Rng;

use crate::machine::Thrown;
use crate::program::{Program, in_each_tier, int};

#[derive(Clone, Copy, Debug)]
enum Number {
    Int(i32),
    Long(i64),
    Float(f32),
    Double(f64),
}
use Number::*;

impl Number {
    fn kind(self) -> Kind {
        match self {
            Int(_) => Kind::Int,
            Long(_) => Kind::Long,
            Float(_) => Kind::Float,
            Double(_) => Kind::Double,
        }
    }

    fn bits(self) -> u64 {
        match self {
            Int(value) => int(value),
            Long(value) => value as u64,
            Float(value) => value.to_bits().into(),
            Double(value) => value.to_bits(),
        }
    }

    fn convert(self, to: BasicType) -> Self {
        macro_rules! cast {
            ($value:expr) => {
                match to {
                    BasicType::Byte => Int(($value as i8).into()),
                    BasicType::Char => Int(($value as u16).into()),
                    BasicType::Short => Int(($value as i16).into()),
                    BasicType::Long => Long($value as i64),
                    BasicType::Float => Float($value as f32),
                    BasicType::Double => Double($value as f64),
                    _ => Int($value as i32),
                }
            };
        }
        match self {
            Int(value) => cast!(value),
            Long(value) => cast!(value),
            Float(value) => cast!(value),
            Double(value) => cast!(value),
        }
    }
}

/// `None` if the operands are of the wrong kinds, or it would throw.
fn binary(operation: BinaryOp, left: Number, right: Number) -> Option<Number> {
    use BinaryOp::*;
    macro_rules! integer {
        ($left:expr, $right:expr, $unsigned:ty) => {
            match operation {
                Add => $left.wrapping_add($right),
                Sub => $left.wrapping_sub($right),
                Mul => $left.wrapping_mul($right),
                Div | Rem if $right == 0 => return None,
                Div => $left.wrapping_div($right),
                Rem => $left.wrapping_rem($right),
                Shl => $left.wrapping_shl($right as u32),
                Shr => $left.wrapping_shr($right as u32),
                Ushr => ($left as $unsigned).wrapping_shr($right as u32) as _,
                And => $left & $right,
                Or => $left | $right,
                Xor => $left ^ $right,
            }
        };
    }
    macro_rules! float {
        ($left:expr, $right:expr) => {
            [$left + $right, $left - $right, $left * $right, $left / $right, $left % $right][operation as usize]
        };
    }
    Some(match (left, right) {
        (Int(left), Int(right)) => Int(integer!(left, right, u32)),
        (Long(left), Int(right)) if operation.is_shift() => Long(integer!(left, i64::from(right), u64)),
        (Long(left), Long(right)) if !operation.is_shift() => Long(integer!(left, right, u64)),
        (Float(left), Float(right)) => Float(float!(left, right)),
        (Double(left), Double(right)) => Double(float!(left, right)),
        _ => return None,
    })
}

/// A method's state. Local `i` is variable `2 * i`, and a wide operand is followed by `None`.
#[derive(Clone)]
struct Model {
    locals: Vec<Number>,
    stack: Vec<Option<Number>>,
}

impl Model {
    fn push(&mut self, value: Number) {
        self.stack.extend([Some(value), None].into_iter().take(value.kind().slots()));
    }

    fn pop(&mut self, kind: Kind) -> Option<Number> {
        if kind.slots() == 2 {
            self.stack.pop()?.is_none().then_some(())?;
        }
        self.stack.pop()?.filter(|value| value.kind() == kind)
    }

    /// `None` if the instruction is not valid here.
    fn step(&mut self, opcode: u8, instruction: Instruction<'_>) -> Option<()> {
        let result = match instruction {
            Instruction::Const(Const::Int(value)) => Int(value),
            Instruction::Const(Const::Long(value)) => Long(value),
            Instruction::Const(Const::Float(value)) => Float(value),
            Instruction::Const(Const::Double(value)) => Double(value),
            Instruction::Load(kind, index) if index % 2 == 0 => {
                Some(self.locals[usize::from(index / 2)]).filter(|value| value.kind() == kind)?
            }
            Instruction::Store(kind, index) if index % 2 == 0 => {
                self.locals[usize::from(index / 2)] = self.pop(kind)?;
                return Some(());
            }
            Instruction::Iinc(index, amount) => {
                let Int(value) = &mut self.locals[usize::from(index / 2)] else { return None };
                *value = value.wrapping_add(amount.into());
                return Some(());
            }
            Instruction::Stack(operation) => {
                operation.apply(&mut self.stack)?;
                return self.is_well_formed().then_some(());
            }
            Instruction::Binary(operation, kind) => {
                let right = self.pop(if operation.is_shift() { Kind::Int } else { kind })?;
                binary(operation, self.pop(kind)?, right)?
            }
            Instruction::Neg(kind) => match self.pop(kind)? {
                Int(value) => Int(value.wrapping_neg()),
                Long(value) => Long(value.wrapping_neg()),
                Float(value) => Float(-value),
                Double(value) => Double(-value),
            },
            Instruction::Convert(from, to) => self.pop(from)?.convert(to),
            Instruction::Compare(operation) => {
                let order = match (self.pop(operation.kind())?, self.pop(operation.kind())?) {
                    (Long(right), Long(left)) => left.partial_cmp(&right),
                    (Float(right), Float(left)) => left.partial_cmp(&right),
                    (Double(right), Double(left)) => left.partial_cmp(&right),
                    _ => return None,
                };
                Int(order.map_or(if matches!(opcode, FCMPG | DCMPG) { 1 } else { -1 }, |order| order as i32))
            }
            _ => return None,
        };
        self.push(result);
        Some(())
    }

    fn is_well_formed(&self) -> bool {
        let is_wide = |index: usize| self.stack[index].is_some_and(|value| value.kind().slots() == 2);
        let is_padding = |index: usize| matches!(self.stack.get(index), Some(None));
        !is_padding(0) && (0..self.stack.len()).all(|index| is_wide(index) == is_padding(index + 1))
    }

    /// Appends `bytes`, if they are a valid instruction here.
    fn try_append(&mut self, code: &mut Vec<u8>, bytes: &[u8]) {
        let Some((instruction, length)) = bytecode::decode(bytes, 0) else { return };
        let mut next = self.clone();
        let splits_a_value = matches!(instruction, Instruction::Stack(operation) if self.splits(operation.shuffle()));
        if !splits_a_value && next.step(bytes[0], instruction).is_some() && next.stack.len() < 40 {
            *self = next;
            code.extend(&bytes[..length as usize]);
        }
    }

    fn splits(&self, (popped, pushed): (usize, &[usize])) -> bool {
        let base = self.stack.len().saturating_sub(popped);
        [0, pushed.first().copied().unwrap_or(0)].iter().any(|&at| matches!(self.stack.get(base + at), Some(None)))
    }
}

fn random_locals(rng: &mut Rng) -> Vec<Number> {
    let number = |index: usize| {
        let (any, small) = (rng.i64(..), rng.i64(-70..70));
        let integer = rng.choice([any, small, -1, i64::MIN, i32::MIN.into()]).unwrap();
        let real = rng.choice([any as f64, small as f64 / 8.0, f64::NAN, -0.0, f64::INFINITY]).unwrap();
        [Int(integer as i32), Long(integer), Float(real as f32), Double(real)][index % 4]
    };
    (0..8).map(number).collect()
}

#[test]
fn random_code_computes_what_rust_does() {
    in_each_tier(|machine, tier| {
        let mut rng = Rng::with_seed(1);
        for round in 0..300 {
            let mut model = Model { locals: random_locals(&mut rng), stack: Vec::new() };
            let arguments: Vec<_> = model.locals.iter().flat_map(|local| [local.bits(), 0]).collect();
            let mut code = Vec::new();
            for _ in 0..600 {
                let any = rng.u8(..=DCMPG);
                let opcode = rng.choice([any, any, any, ILOAD + any % 4]).unwrap();
                model.try_append(&mut code, &[opcode, 2 * rng.u8(..8), rng.u8(..)]);
            }

            // Every operand and local goes into the result.
            for index in 0..8 {
                let value = model.locals[index];
                model.push(value);
                code.extend([ILOAD + value.kind() as u8, 2 * index as u8]);
            }
            code.extend([LCONST_0, LSTORE_0]);
            let mut expected = 0i64;
            for value in model.stack.iter().rev().flatten() {
                code.extend([[I2L], [NOP], [F2L], [D2L]][value.kind() as usize]);
                code.extend([LLOAD_0, BIPUSH, 31, I2L, LMUL, LADD, LSTORE_0]);
                expected = expected.wrapping_mul(31).wrapping_add(value.convert(BasicType::Long).bits() as i64);
            }
            code.extend([LLOAD_0, LRETURN]);

            let method = Program::new("(IIJFIDIIJFID)J").build(machine, tier, &code);
            assert_eq!(machine.call(method, &arguments), Ok(expected as u64), "round {round}");
        }
    });
}

#[test]
fn division_by_zero_throws_at_its_instruction() {
    in_each_tier(|machine, tier| {
        let method = Program::new("(II)I").build(machine, tier, &[ILOAD_0, ILOAD_1, IREM, IRETURN]);
        assert_eq!(machine.call(method, &[7, 0]), Err(Thrown(SlowPath::ThrowDivisionByZero, 2)));
    });
}

#[test]
fn results_are_narrowed_to_the_return_type() {
    in_each_tier(|machine, tier| {
        for (result, expected) in [('Z', 0), ('B', -2), ('C', 0x80fe), ('S', -0x7f02), ('I', 0x1_80fe)] {
            let method = Program::new(&format!("(I){result}")).build(machine, tier, &[ILOAD_0, IRETURN]);
            assert_eq!(machine.call(method, &[0x1_80fe]), Ok(int(expected)));
        }
    });
}

#[test]
fn wide_instructions_reach_far_locals() {
    in_each_tier(|machine, tier| {
        let code = [ILOAD_0, WIDE, ISTORE, 1, 9, WIDE, IINC, 1, 9, 0xfe, 0, WIDE, ILOAD, 1, 9, IRETURN];
        assert_eq!(machine.call(Program::new("(I)I").build(machine, tier, &code), &[12]), Ok(int(-500)));
    });
}
