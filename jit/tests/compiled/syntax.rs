//! A small language. Each function is `static long f(int, long, double, int[] shared)`, and has a new `int[] scratch`.

use bromo_classfile::bytecode::{BinaryOp, Condition, Kind};
use bromo_layout::BasicType;

pub const DESCRIPTOR: &str = "(IJD[I)J";
pub const SCRATCH_LENGTH: usize = 4;
/// Of each kind. The first is the parameter, and the rest start as zero.
pub const VARIABLES: usize = 9;
/// The ints from here on are assigned only by loops.
pub const COUNTERS: usize = 6;

#[derive(Clone, Copy, Debug)]
pub enum Number {
    Int(i32),
    Long(i64),
    Double(f64),
}

#[derive(Clone, Debug)]
pub enum Expression {
    Literal(Number),
    Local(Kind, usize),
    Binary(BinaryOp, Box<Expression>, Box<Expression>),
    Negate(Box<Expression>),
    Convert(BasicType, Box<Expression>),
    Load(Box<Expression>),
    LoadScratch(Box<Expression>),
    Length,
    /// The first two are compared, to choose one of the others.
    Choose(Condition, Box<[Expression; 4]>),
    Call(usize, Box<[Expression; 3]>),
}

#[derive(Clone, Debug)]
pub enum Statement {
    Assign(usize, Expression),
    Store(Expression, Expression),
    StoreScratch(Expression, Expression),
    If(Condition, [Expression; 2], Vec<Statement>, Vec<Statement>),
    /// The limit is evaluated before each iteration.
    Loop {
        counter: usize,
        bounds: [Expression; 2],
        test: Condition,
        stride: i8,
        /// If this int is not zero, the first iteration skips the test.
        side_entry: Option<Expression>,
        body: Vec<Statement>,
    },
    /// Keys ascend.
    Switch(Expression, Vec<(i32, Vec<Statement>)>),
    Return(Expression),
}

#[derive(Clone, Debug)]
pub struct Function {
    pub body: Vec<Statement>,
    pub result: Expression,
}

impl Number {
    pub fn kind(self) -> Kind {
        match self {
            Self::Int(_) => Kind::Int,
            Self::Long(_) => Kind::Long,
            Self::Double(_) => Kind::Double,
        }
    }
}

impl Expression {
    pub fn kind(&self) -> Kind {
        match self {
            Self::Literal(number) => number.kind(),
            Self::Local(kind, _) => *kind,
            Self::Binary(_, operand, _) | Self::Negate(operand) => operand.kind(),
            Self::Convert(to, _) => Kind::of(*to).unwrap(),
            Self::Load(_) | Self::LoadScratch(_) | Self::Length => Kind::Int,
            Self::Choose(_, operands) => operands[2].kind(),
            Self::Call(..) => Kind::Long,
        }
    }
}
