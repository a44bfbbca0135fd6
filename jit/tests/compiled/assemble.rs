//! From syntax trees to bytecode.

use bromo_classfile::bytecode::{BinaryOp, Condition, Kind, op};
use bromo_layout::BasicType;

use crate::syntax::{Expression, Function, Number, SCRATCH_LENGTH, Statement, VARIABLES};

/// The local that holds the shared array. The scratch array follows it, and then the other variables.
const SHARED: u8 = 5;
pub const MAX_LOCALS: u16 = 2 + 5 * VARIABLES as u16;

/// `ldc` indexes the constants, and `invokestatic` the functions.
#[derive(Default)]
pub struct Code {
    pub bytes: Vec<u8>,
    pub constants: Vec<Number>,
}

/// A forward branch: the start of its instruction, and of its offset.
struct Jump(usize, usize);

fn slot(kind: Kind, variable: usize) -> u8 {
    let first = if variable == 0 { 0 } else { 2 + 5 * variable as u8 };
    first + [0, 1, 0, 3][kind as usize]
}

pub fn assemble(function: &Function) -> Code {
    let mut code = Code::default();
    code.emit(&[op::BIPUSH, SCRATCH_LENGTH as u8, op::NEWARRAY, BasicType::Int as u8, op::ASTORE, SHARED + 1]);
    for variable in 1..VARIABLES {
        for (zero, kind) in [(op::ICONST_0, Kind::Int), (op::LCONST_0, Kind::Long), (op::DCONST_0, Kind::Double)] {
            code.emit(&[zero, op::ISTORE + kind as u8, slot(kind, variable)]);
        }
    }
    code.block(&function.body);
    code.statement(&Statement::Return(function.result.clone()));
    code
}

impl Code {
    fn emit(&mut self, bytes: &[u8]) {
        self.bytes.extend(bytes);
    }

    fn with_index(&mut self, opcode: u8, index: usize) {
        self.emit(&[opcode, (index >> 8) as u8, index as u8]);
    }

    fn jump(&mut self, opcode: u8) -> Jump {
        self.with_index(opcode, 0);
        Jump(self.bytes.len() - 3, self.bytes.len() - 2)
    }

    fn land(&mut self, Jump(from, offset): Jump) {
        let distance = (self.bytes.len() - from) as i16;
        self.bytes[offset..][..2].copy_from_slice(&distance.to_be_bytes());
    }

    fn jump_unless(&mut self, test: Condition, left: &Expression, right: &Expression) -> Jump {
        self.expression(left);
        self.expression(right);
        match left.kind() {
            Kind::Int => return self.jump(op::IF_ICMPEQ + test.negated() as u8),
            Kind::Long => self.emit(&[op::LCMP]),
            _ => self.emit(&[if matches!(test, Condition::Lt | Condition::Le) { op::DCMPG } else { op::DCMPL }]),
        }
        self.jump(op::IFEQ + test.negated() as u8)
    }

    fn alternatives(&mut self, otherwise: Jump, yes: impl FnOnce(&mut Self), no: impl FnOnce(&mut Self)) {
        yes(self);
        let end = self.jump(op::GOTO);
        self.land(otherwise);
        no(self);
        self.land(end);
    }

    fn block(&mut self, statements: &[Statement]) {
        for statement in statements {
            self.statement(statement);
        }
    }

    fn statement(&mut self, statement: &Statement) {
        match statement {
            Statement::Assign(variable, value) => {
                self.expression(value);
                self.emit(&[op::ISTORE + value.kind() as u8, slot(value.kind(), *variable)]);
            }
            Statement::Store(index, value) | Statement::StoreScratch(index, value) => {
                self.emit(&[op::ALOAD, SHARED + u8::from(matches!(statement, Statement::StoreScratch(..)))]);
                self.expression(index);
                self.expression(value);
                self.emit(&[op::IASTORE]);
            }
            Statement::If(test, [left, right], yes, no) => {
                let otherwise = self.jump_unless(*test, left, right);
                self.alternatives(otherwise, |code| code.block(yes), |code| code.block(no));
            }
            Statement::Loop { counter, bounds: [start, limit], test, stride, side_entry, body } => {
                self.statement(&Statement::Assign(*counter, start.clone()));
                let zero = Expression::Literal(Number::Int(0));
                let inwards = side_entry.as_ref().map(|flag| self.jump_unless(Condition::Eq, flag, &zero));
                let header = self.bytes.len();
                let exit = self.jump_unless(*test, &Expression::Local(Kind::Int, *counter), limit);
                if let Some(jump) = inwards {
                    self.land(jump);
                }
                self.block(body);
                self.emit(&[op::IINC, slot(Kind::Int, *counter), *stride as u8]);
                self.with_index(op::GOTO, header.wrapping_sub(self.bytes.len()));
                self.land(exit);
            }
            Statement::Switch(key, cases) => self.switch(key, cases),
            Statement::Return(result) => {
                self.expression(result);
                self.emit(&[op::LRETURN]);
            }
        }
    }

    fn switch(&mut self, key: &Expression, cases: &[(i32, Vec<Statement>)]) {
        self.expression(key);
        let start = self.bytes.len();
        self.emit(&[op::LOOKUPSWITCH]);
        self.bytes.resize(self.bytes.len().next_multiple_of(4), 0);
        // Only the low half of each offset is ever needed.
        let table = self.bytes.len() + 2;
        let words = [0, cases.len() as i32].into_iter().chain(cases.iter().flat_map(|&(key, _)| [key, 0]));
        self.bytes.extend(words.flat_map(i32::to_be_bytes));

        let mut ends = vec![Jump(start, table)];
        for (index, (_, body)) in cases.iter().enumerate() {
            self.land(Jump(start, table + 12 + 8 * index));
            self.block(body);
            ends.push(self.jump(op::GOTO));
        }
        for end in ends {
            self.land(end);
        }
    }

    fn expression(&mut self, expression: &Expression) {
        let kind = expression.kind() as u8;
        match expression {
            Expression::Literal(number) => {
                self.with_index(if number.kind() == Kind::Int { op::LDC_W } else { op::LDC2_W }, self.constants.len());
                self.constants.push(*number);
            }
            Expression::Local(local, variable) => self.emit(&[op::ILOAD + kind, slot(*local, *variable)]),
            Expression::Binary(operation, left, right) => {
                self.expression(left);
                self.expression(right);
                self.emit(&[int_opcode(*operation) + kind]);
            }
            Expression::Negate(operand) => {
                self.expression(operand);
                self.emit(&[op::INEG + kind]);
            }
            Expression::Convert(to, operand) => {
                self.expression(operand);
                let from = operand.kind() as u8;
                self.emit(&[match to {
                    BasicType::Byte => op::I2B,
                    BasicType::Char => op::I2C,
                    BasicType::Short => op::I2S,
                    _ => op::I2L + 3 * from + kind - u8::from(kind > from),
                }]);
            }
            Expression::Load(index) | Expression::LoadScratch(index) => {
                self.emit(&[op::ALOAD, SHARED + u8::from(matches!(expression, Expression::LoadScratch(_)))]);
                self.expression(index);
                self.emit(&[op::IALOAD]);
            }
            Expression::Length => self.emit(&[op::ALOAD, SHARED, op::ARRAYLENGTH]),
            Expression::Choose(test, operands) => {
                let otherwise = self.jump_unless(*test, &operands[0], &operands[1]);
                self.alternatives(
                    otherwise,
                    |code| code.expression(&operands[2]),
                    |code| code.expression(&operands[3]),
                );
            }
            Expression::Call(callee, arguments) => {
                for argument in arguments.iter() {
                    self.expression(argument);
                }
                self.emit(&[op::ALOAD, SHARED]);
                self.with_index(op::INVOKESTATIC, *callee);
            }
        }
    }
}

fn int_opcode(operation: BinaryOp) -> u8 {
    use op::*;
    [IADD, ISUB, IMUL, IDIV, IREM, ISHL, ISHR, IUSHR, IAND, IOR, IXOR][operation as usize]
}
