//! Random programs, rich in edge values and in loops that stay just inside an array or just leave it.

use bromo_classfile::bytecode::{BinaryOp, Condition, Kind};
use bromo_layout::BasicType;
use fastrand::Rng;

use crate::syntax::{COUNTERS, Expression, Function, Number, Statement, VARIABLES};

const KINDS: [Kind; 4] = [Kind::Int, Kind::Int, Kind::Long, Kind::Double];

pub fn inputs(random: &mut Rng) -> (i32, i64, f64) {
    (integer(random) as i32, integer(random), real(random))
}

fn integer(random: &mut Rng) -> i64 {
    match random.u8(..8) {
        0 => random.i64(..),
        1 => (1i64 << random.u32(..64)).wrapping_add(random.i64(-1..=1)),
        2 => random.choice([i64::MIN, i64::MAX, i32::MIN.into(), i32::MAX.into(), 0xff, 0xffff_ffff]).unwrap(),
        _ => random.i64(-3..=12),
    }
}

fn real(random: &mut Rng) -> f64 {
    random.choice([f64::NAN, f64::INFINITY, -0.0, 0.0, 0.25, -2.0, 1e19, -3e9, 0.1, 7.0]).unwrap()
}

pub fn program(random: &mut Rng) -> Vec<Function> {
    (0..random.usize(1..=3)).map(|callees| Generator { random, callees, loops: 0 }.function()).collect()
}

struct Generator<'a> {
    random: &'a mut Rng,
    callees: usize,
    loops: usize,
}

fn binary(op: BinaryOp, left: Expression, right: Expression) -> Expression {
    Expression::Binary(op, Box::new(left), Box::new(right))
}

fn int(number: i32) -> Expression {
    Expression::Literal(Number::Int(number))
}

impl Generator<'_> {
    fn pick<T, const N: usize>(&mut self, choices: [T; N]) -> T {
        self.random.choice(choices).unwrap()
    }

    /// The result depends on every variable, which keeps more of them alive than there are registers.
    fn function(&mut self) -> Function {
        let widened = |variable| {
            let narrow = [Kind::Int, Kind::Double].map(|kind| Box::new(Expression::Local(kind, variable)));
            narrow
                .map(|local| Expression::Convert(BasicType::Long, local))
                .into_iter()
                .chain([Expression::Local(Kind::Long, variable)])
        };
        let mix =
            |sum, term| binary(BinaryOp::Add, binary(BinaryOp::Mul, sum, Expression::Literal(Number::Long(31))), term);
        let result = (0..self.random.usize(1..=VARIABLES)).flat_map(widened).reduce(mix).unwrap();
        Function { body: (0..3).flat_map(|_| self.block(3)).collect(), result }
    }

    fn block(&mut self, depth: u32) -> Vec<Statement> {
        (0..self.random.usize(..4)).map(|_| self.statement(depth)).collect()
    }

    fn statement(&mut self, depth: u32) -> Statement {
        let kind = self.pick(KINDS);
        match self.random.u8(..if depth == 0 { 7 } else { 13 }) {
            0..5 => Statement::Assign(self.random.usize(..COUNTERS), self.expression(kind, 3)),
            5 => Statement::Store(self.index(), self.expression(Kind::Int, 2)),
            6 => Statement::StoreScratch(int(self.random.i32(0..4)), self.expression(Kind::Int, 2)),
            7 | 8 => {
                let (test, operands) = (self.test(), [(); 2].map(|()| self.expression(kind, 1)));
                let mut yes = self.block(depth - 1);
                yes.extend((self.random.u8(..8) == 0).then(|| Statement::Return(self.expression(Kind::Long, 1))));
                Statement::If(test, operands, yes, self.block(depth - 1))
            }
            9 => {
                let (start, gap) = (self.random.i32(-3..3), self.pick([1, 2, 1000]));
                let cases =
                    (0..self.random.i32(1..8)).map(|case| (start + case * gap, self.block(depth.min(2) - 1))).collect();
                Statement::Switch(self.expression(Kind::Int, 1), cases)
            }
            _ => self.counted_loop(depth),
        }
    }

    fn counted_loop(&mut self, depth: u32) -> Statement {
        let masked = binary(BinaryOp::And, self.expression(Kind::Int, 0), int(15));
        let short_of_length = binary(BinaryOp::Sub, Expression::Length, int(self.random.i32(0..4)));
        let (low, high) = (int(self.random.i32(0..3)), self.pick([masked, short_of_length, int(6)]));
        let (counter, stride) = (COUNTERS + self.loops, self.pick([1, 1, 1, 2, 3, -1, -2]));
        let (bounds, test) = match stride > 0 {
            true => ([low, high], self.pick([Condition::Lt, Condition::Le])),
            false => ([high, low], self.pick([Condition::Gt, Condition::Ge])),
        };
        let side_entry = (self.random.u8(..6) == 0).then(|| self.leaf(Kind::Int));
        self.loops += 1;
        let body = if self.random.u8(..3) == 0 { self.elementwise_block() } else { self.block(depth - 1) };
        self.loops -= 1;
        Statement::Loop { counter, bounds, test, stride, side_entry, body }
    }

    /// What a vector loop can do, unless the accesses depend on each other.
    fn elementwise_block(&mut self) -> Vec<Statement> {
        use BinaryOp::*;
        let counter = Expression::Local(Kind::Int, COUNTERS + self.loops - 1);
        let [first, second, third] = [(); 3].map(|()| binary(Add, counter.clone(), int(self.random.i32(0..2))));
        let [left, right] = [first, second].map(|index| Expression::Load(Box::new(index)));
        let scaled = binary(self.pick([Shl, Shr, Ushr, Mul, Add]), right, self.leaf(Kind::Int));
        let value = binary(self.pick([Add, Sub, Mul, And, Or, Xor]), left.clone(), scaled);
        let (term, op) = (
            self.pick([value.clone(), Expression::Convert(BasicType::Long, Box::new(left))]),
            self.pick([Add, Sub, And, Or, Xor]),
        );
        let sum = Statement::Assign(0, binary(op, Expression::Local(term.kind(), 0), term));
        let store = Statement::Store(third, value);
        self.pick([vec![sum.clone()], vec![store.clone()], vec![store, sum]])
    }

    fn test(&mut self) -> Condition {
        use Condition::*;
        self.pick([Eq, Ne, Lt, Le, Gt, Ge])
    }

    fn index(&mut self) -> Expression {
        if self.loops == 0 || self.random.u8(..4) == 0 {
            return binary(BinaryOp::And, self.expression(Kind::Int, 1), int(15));
        }
        let counter = Expression::Local(Kind::Int, COUNTERS + self.random.usize(..self.loops));
        match self.random.u8(..8) {
            0 => binary(BinaryOp::Sub, int(19), counter),
            1 => binary(BinaryOp::Mul, counter, int(self.random.i32(2..4))),
            2 | 3 => binary(BinaryOp::Add, counter, int(self.random.i32(-1..3))),
            _ => counter,
        }
    }

    fn expression(&mut self, kind: Kind, depth: u32) -> Expression {
        let Some(depth) = depth.checked_sub(1) else { return self.leaf(kind) };
        match (self.random.u8(..14), kind) {
            (0, _) => Expression::Negate(Box::new(self.expression(kind, depth))),
            (1, Kind::Int) => {
                let to = self.pick([BasicType::Byte, BasicType::Char, BasicType::Short]);
                Expression::Convert(to, Box::new(self.expression(kind, depth)))
            }
            (1 | 2, _) => {
                let from =
                    self.random.choice(KINDS.into_iter().filter(|&from| from != kind).collect::<Vec<_>>()).unwrap();
                Expression::Convert(kind.basic_type(), Box::new(self.expression(from, depth)))
            }
            (3, _) => {
                let compared = self.pick(KINDS);
                Expression::Choose(
                    self.test(),
                    Box::new([compared, compared, kind, kind].map(|kind| self.expression(kind, depth.min(1)))),
                )
            }
            (4 | 5, Kind::Int) => Expression::Load(Box::new(self.index())),
            (6, Kind::Int) => Expression::LoadScratch(Box::new(int(self.random.i32(0..4)))),
            (4 | 5, Kind::Long) if self.callees > 0 && self.loops < 2 => {
                let arguments = [Kind::Int, Kind::Long, Kind::Double].map(|kind| self.leaf(kind));
                Expression::Call(self.random.usize(..self.callees), Box::new(arguments))
            }
            (7, _) => self.leaf(kind),
            _ => self.arithmetic(kind, depth),
        }
    }

    fn arithmetic(&mut self, kind: Kind, depth: u32) -> Expression {
        use BinaryOp::*;
        let op = match kind {
            Kind::Double => self.pick([Add, Sub, Mul, Div]),
            _ => self.pick([Add, Add, Sub, Sub, Mul, Div, Rem, And, Or, Xor, Shl, Shr, Ushr]),
        };
        let right_depth = self.random.u32(..=depth);
        let mut right = self.expression(if op.is_shift() { Kind::Int } else { kind }, right_depth);
        if matches!(op, Div | Rem) && kind != Kind::Double && self.random.u8(..8) > 0 {
            right = binary(
                Or,
                right,
                Expression::Literal(if kind == Kind::Int { Number::Int(2) } else { Number::Long(1) }),
            );
        }
        binary(op, self.expression(kind, depth), right)
    }

    fn leaf(&mut self, kind: Kind) -> Expression {
        match (self.random.u8(..4), kind) {
            (0, Kind::Int) => int(integer(self.random) as i32),
            (0, Kind::Long) => Expression::Literal(Number::Long(integer(self.random))),
            (0, _) => Expression::Literal(Number::Double(real(self.random))),
            (1, _) => Expression::Local(kind, 0),
            _ => Expression::Local(kind, self.random.usize(..VARIABLES)),
        }
    }
}
