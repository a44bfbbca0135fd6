//! What programs mean.

use std::cmp::Ordering;

use bromo_classfile::bytecode::{BinaryOp, Condition, Kind};
use bromo_layout::BasicType;
use bromo_runtime::SlowPath;

use crate::syntax::{Expression, Function, Number, SCRATCH_LENGTH, Statement, VARIABLES};

/// A result, or the slow path that throws.
pub type Outcome<T = i64> = Result<T, SlowPath>;

struct Activation<'a> {
    functions: &'a [Function],
    /// By kind.
    locals: [[Number; VARIABLES]; 4],
    shared: &'a mut [i32],
    scratch: [i32; SCRATCH_LENGTH],
}

pub fn call(functions: &[Function], index: usize, arguments: [Number; 3], shared: &mut [i32]) -> Outcome {
    let zeros = [Number::Int(0), Number::Long(0), Number::Int(0), Number::Double(0.0)];
    let mut activation = Activation { functions, locals: zeros.map(|zero| [zero; _]), shared, scratch: [0; _] };
    for argument in arguments {
        activation.assign(0, argument);
    }
    match activation.run(&functions[index].body)? {
        Some(result) => Ok(result),
        None => activation.integer(&functions[index].result),
    }
}

impl Activation<'_> {
    fn assign(&mut self, variable: usize, value: Number) {
        self.locals[value.kind() as usize][variable] = value;
    }

    /// Gives what is returned, if anything is.
    fn run(&mut self, statements: &[Statement]) -> Outcome<Option<i64>> {
        statements.iter().map(|statement| self.statement(statement)).find(|step| *step != Ok(None)).unwrap_or(Ok(None))
    }

    fn statement(&mut self, statement: &Statement) -> Outcome<Option<i64>> {
        match statement {
            Statement::Assign(variable, value) => self.value(value).map(|value| self.assign(*variable, value))?,
            Statement::Store(index, value) | Statement::StoreScratch(index, value) => {
                let (index, value) = (self.integer(index)?, self.integer(value)?);
                *self.element(matches!(statement, Statement::Store(..)), index)? = value as i32;
            }
            Statement::If(test, [left, right], yes, no) => {
                let holds = self.test(*test, left, right)?;
                return self.run(if holds { yes } else { no });
            }
            Statement::Loop { counter, bounds: [start, limit], test, stride, side_entry, body } => {
                let current = Expression::Local(Kind::Int, *counter);
                self.value(start).map(|start| self.assign(*counter, start))?;
                let mut skips_test = side_entry.as_ref().map_or(Ok(0), |flag| self.integer(flag))? != 0;
                while std::mem::take(&mut skips_test) || self.test(*test, &current, limit)? {
                    if let Some(result) = self.run(body)? {
                        return Ok(Some(result));
                    }
                    let next = self.integer(&current)? + i64::from(*stride);
                    self.assign(*counter, Number::Int(next as i32));
                }
            }
            Statement::Switch(key, cases) => {
                let key = self.integer(key)? as i32;
                return cases.iter().find(|case| case.0 == key).map_or(Ok(None), |(_, body)| self.run(body));
            }
            Statement::Return(result) => return self.integer(result).map(Some),
        }
        Ok(None)
    }

    fn element(&mut self, is_shared: bool, index: i64) -> Outcome<&mut i32> {
        let array = if is_shared { &mut *self.shared } else { &mut self.scratch };
        array.get_mut(index as usize).ok_or(SlowPath::ThrowIndexOutOfBounds)
    }

    fn integer(&mut self, expression: &Expression) -> Outcome {
        self.value(expression).map(|value| match value {
            Number::Int(int) => int.into(),
            Number::Long(long) => long,
            Number::Double(double) => double as i64,
        })
    }

    fn test(&mut self, test: Condition, left: &Expression, right: &Expression) -> Outcome<bool> {
        let order = match (self.value(left)?, self.value(right)?) {
            (Number::Int(a), Number::Int(b)) => Some(a.cmp(&b)),
            (Number::Long(a), Number::Long(b)) => Some(a.cmp(&b)),
            (Number::Double(a), Number::Double(b)) => a.partial_cmp(&b),
            operands => unreachable!("{operands:?}"),
        };
        Ok(match test {
            Condition::Eq => order.is_some_and(Ordering::is_eq),
            Condition::Ne => order.is_none_or(Ordering::is_ne),
            Condition::Lt => order.is_some_and(Ordering::is_lt),
            Condition::Le => order.is_some_and(Ordering::is_le),
            Condition::Gt => order.is_some_and(Ordering::is_gt),
            Condition::Ge => order.is_some_and(Ordering::is_ge),
        })
    }

    fn value(&mut self, expression: &Expression) -> Outcome<Number> {
        Ok(match expression {
            Expression::Literal(number) => *number,
            Expression::Local(kind, variable) => self.locals[*kind as usize][*variable],
            Expression::Binary(op, left, right) => binary(*op, self.value(left)?, self.value(right)?)?,
            Expression::Negate(operand) => match self.value(operand)? {
                Number::Int(int) => Number::Int(int.wrapping_neg()),
                Number::Long(long) => Number::Long(long.wrapping_neg()),
                Number::Double(double) => Number::Double(-double),
            },
            Expression::Convert(to, operand) => convert(self.value(operand)?, *to),
            Expression::Load(index) | Expression::LoadScratch(index) => {
                let index = self.integer(index)?;
                Number::Int(*self.element(matches!(expression, Expression::Load(_)), index)?)
            }
            Expression::Length => Number::Int(self.shared.len() as i32),
            Expression::Choose(test, operands) => {
                let holds = self.test(*test, &operands[0], &operands[1])?;
                self.value(&operands[if holds { 2 } else { 3 }])?
            }
            Expression::Call(callee, arguments) => {
                let arguments = [self.value(&arguments[0])?, self.value(&arguments[1])?, self.value(&arguments[2])?];
                Number::Long(call(self.functions, *callee, arguments, self.shared)?)
            }
        })
    }
}

fn convert(number: Number, to: BasicType) -> Number {
    let (int, long, double) = match number {
        Number::Int(int) => (int, int.into(), int.into()),
        Number::Long(long) => (long as i32, long, long as f64),
        Number::Double(double) => (double as i32, double as i64, double),
    };
    match to {
        BasicType::Byte => Number::Int((int as i8).into()),
        BasicType::Char => Number::Int((int as u16).into()),
        BasicType::Short => Number::Int((int as i16).into()),
        BasicType::Long => Number::Long(long),
        BasicType::Double => Number::Double(double),
        _ => Number::Int(int),
    }
}

fn binary(op: BinaryOp, left: Number, right: Number) -> Outcome<Number> {
    Ok(match (left, right) {
        (Number::Int(a), Number::Int(b)) => Number::Int(exact(op, a.into(), b.into(), 32)? as i32),
        (Number::Long(a), Number::Int(b)) => Number::Long(exact(op, a.into(), b.into(), 64)? as i64),
        (Number::Long(a), Number::Long(b)) => Number::Long(exact(op, a.into(), b.into(), 64)? as i64),
        (Number::Double(a), Number::Double(b)) => Number::Double(match op {
            BinaryOp::Add => a + b,
            BinaryOp::Sub => a - b,
            BinaryOp::Mul => a * b,
            _ => a / b,
        }),
        operands => unreachable!("{operands:?}"),
    })
}

/// The result before it is cut down to so many bits.
fn exact(op: BinaryOp, a: i128, b: i128, bits: i128) -> Outcome<i128> {
    let count = b.rem_euclid(bits);
    Ok(match op {
        BinaryOp::Add => a + b,
        BinaryOp::Sub => a - b,
        BinaryOp::Mul => a * b,
        BinaryOp::Div => a.checked_div(b).ok_or(SlowPath::ThrowDivisionByZero)?,
        BinaryOp::Rem => a.checked_rem(b).ok_or(SlowPath::ThrowDivisionByZero)?,
        BinaryOp::Shl => a << count,
        BinaryOp::Shr => a >> count,
        BinaryOp::Ushr => a.rem_euclid(1 << bits) >> count,
        BinaryOp::And => a & b,
        BinaryOp::Or => a | b,
        BinaryOp::Xor => a ^ b,
    })
}
