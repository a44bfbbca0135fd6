//! Indices and offsets as sums of multiples, which tells how they change from one iteration to the next.

use bromo_classfile::bytecode::Kind;
use bromo_layout::BasicType;
use smallvec::SmallVec;

use super::candidate::Candidate;
use crate::ir::{Binary, Graph, Op, Value};
use crate::reduce::Reducer;

/// The arithmetic wraps, as that of the value does.
#[derive(Clone, Default, PartialEq)]
pub struct Linear {
    /// Each with its factor: invariants, induction variables, and ints that are widened to longs.
    terms: SmallVec<[(Value, i64); 3]>,
    constant: i64,
    /// What each iteration adds.
    pub step: i64,
}

impl Linear {
    pub fn of(graph: &Graph, candidate: &Candidate<'_>, value: Value) -> Option<Self> {
        let mut linear = Self::default();
        linear.add(graph, candidate, value, 1)?;
        linear.terms.sort_unstable();
        Some(linear)
    }

    fn add(&mut self, graph: &Graph, candidate: &Candidate<'_>, value: Value, factor: i64) -> Option<()> {
        let (op, args) = (graph[value].op, &graph[value].args);
        if let Some(number) = graph.integer(value) {
            self.constant = self.constant.wrapping_add(number.wrapping_mul(factor));
            return Some(());
        }
        let mut add = |operand: usize, own: i64| self.add(graph, candidate, args[operand], factor.wrapping_mul(own));
        let step = match op {
            _ if candidate.is_invariant(graph, value) => 0,
            Op::Binary(Binary::Add) => return add(0, 1).and(add(1, 1)),
            Op::Binary(Binary::Sub) => return add(0, 1).and(add(1, -1)),
            Op::Binary(Binary::Mul) => return add(0, graph.integer(args[1])?),
            Op::Binary(Binary::Shl) => return add(0, 1 << graph.integer(args[1])?),
            Op::Convert(BasicType::Int) if graph.kind(args[0]) == Kind::Long => {
                Self::of(graph, candidate, args[0])?.step
            }
            Op::Convert(BasicType::Long) | Op::ZeroExtend if never_wraps(graph, candidate, op, args[0]) => {
                (Self::of(graph, candidate, args[0])?.step as i32).into()
            }
            _ => candidate.stride_of(value)?,
        };
        self.terms.push((value, factor));
        self.step = self.step.wrapping_add(step.wrapping_mul(factor));
        Some(())
    }

    /// By how much it exceeds `other`, if that is a constant.
    pub fn minus(&self, other: &Self) -> Option<i64> {
        (self.terms == other.terms).then(|| self.constant.wrapping_sub(other.constant))
    }

    /// Its value in the iteration that is about to start.
    pub fn emit(&self, ir: &mut Reducer<'_>, candidate: &Candidate<'_>, kind: Kind) -> Value {
        let constant = ir.integer(kind, self.constant);
        self.terms.iter().fold(constant, |sum, &(mut term, factor)| {
            if !candidate.is_invariant(ir.graph, term) && candidate.stride_of(term).is_none() {
                let (conversion, operand) = (ir.graph[term].op, ir.graph[term].args[0]);
                let linear = Self::of(ir.graph, candidate, operand).expect("the step of the term came from it");
                let operand = linear.emit(ir, candidate, ir.graph.kind(operand));
                term = ir.pure(conversion, &[operand]);
            }
            let multiple = ir.binary_with(Binary::Mul, term, factor);
            ir.binary(Binary::Add, multiple, sum)
        })
    }
}

/// Whether `widening` gives longs that are as far apart as the ints of neighbouring iterations.
fn never_wraps(graph: &Graph, candidate: &Candidate<'_>, widening: Op, value: Value) -> bool {
    let is_natural = graph[value].stamp.range().min >= 0 && candidate.is_unconditional(graph, value);
    let is_counter = value == candidate.counted.counter && widening != Op::ZeroExtend;
    graph.kind(value) == Kind::Int && (is_natural || is_counter)
}
