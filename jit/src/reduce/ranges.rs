//! The stamps of results, from those of operands.

use bromo_classfile::bytecode::Kind;
use bromo_layout::BasicType;

use super::Reducer;
use crate::ir::{Binary, Op, Range, Stamp, Unary, Value, VectorBox};

impl Reducer<'_> {
    /// `None` for the operations whose stamp is given when they are made.
    pub(super) fn infer_stamp(&self, op: Op, args: &[Value]) -> Option<Stamp> {
        let operand = |index: usize| self.stamp(args[index]);
        Some(match op {
            Op::Unary(op) => unary(op, operand(0)),
            Op::Binary(op) => match operand(0).kind()? {
                kind @ (Kind::Int | Kind::Long) => {
                    let range = binary(op, kind, operand(0).range(), operand(1).range());
                    operand(0).with_range(range.unwrap_or(Range::of_kind(kind)))
                }
                _ => operand(0),
            },
            Op::FusedMultiplyAdd | Op::Math(_) => operand(0),
            Op::Convert(to) => convert(operand(0), to),
            Op::ZeroExtend => Stamp::Long(Range::new(0, u32::MAX.into())),
            Op::Reinterpret => match operand(0) {
                Stamp::Int(_) => Stamp::Float,
                Stamp::Long(_) => Stamp::Double,
                Stamp::Float => Stamp::INT,
                _ => Stamp::LONG,
            },
            Op::Overflows(op)
                if binary(op, self.graph.kind(args[0]), self.range(args[0]), self.range(args[1])).is_some() =>
            {
                Stamp::Int(Range::exactly(0))
            }
            Op::Overflows(_) => Stamp::CONDITION,
            Op::Compare(_) | Op::InstanceOf { .. } | Op::InstanceOfDynamic(_) | Op::IsSubclass => Stamp::CONDITION,
            Op::Order { .. } => Stamp::Int(Range::new(-1, 1)),
            Op::Vector(op, lanes) => op.stamp(lanes),
            Op::LoadVector(lanes) | Op::UnboxVector(VectorBox { lanes, .. }) => lanes.stamp(),
            Op::Select => operand(1).union(operand(2)),
            _ => return None,
        })
    }
}

fn bits(kind: Option<Kind>) -> i64 {
    if kind == Some(Kind::Int) { 32 } else { 64 }
}

fn unary(op: Unary, operand: Stamp) -> Stamp {
    let range = operand.range();
    let can_negate = range.min > operand.unrestricted().range().min;
    match op {
        Unary::LeadingZeros | Unary::TrailingZeros | Unary::BitCount => Stamp::Int(Range::new(0, bits(operand.kind()))),
        Unary::ToHalf => Stamp::of_type(BasicType::Short),
        Unary::FromHalf => Stamp::Float,
        Unary::Neg if can_negate => operand.with_range(Range::new(-range.max, -range.min)),
        Unary::Abs if can_negate => operand.with_range(Range::new(0, range.max.max(-range.min))),
        _ => operand.unrestricted(),
    }
}

fn convert(operand: Stamp, to: BasicType) -> Stamp {
    let result = Stamp::of_type(to);
    let is_kept = matches!(operand, Stamp::Int(range) | Stamp::Long(range) if range.is_within(result.range()));
    if is_kept { result.with_range(operand.range()) } else { result }
}

/// `None` if the result may be anything.
fn binary(op: Binary, kind: Kind, a: Range, b: Range) -> Option<Range> {
    let mask = bits(Some(kind)) - 1;
    let count = b.single().map(|count| (count & mask) as u32);
    // The extremes of a function that is monotonic in each operand.
    let corners = |f: &dyn Fn(i64, i64) -> Option<i64>| {
        let corner = |x, y| f(x, y).map(Range::exactly);
        let low = corner(a.min, b.min)?.union(corner(a.min, b.max)?);
        Some(low.union(corner(a.max, b.min)?).union(corner(a.max, b.max)?))
    };
    let range = match op {
        Binary::Add => Range::new(a.min.checked_add(b.min)?, a.max.checked_add(b.max)?),
        Binary::Sub => Range::new(a.min.checked_sub(b.max)?, a.max.checked_sub(b.min)?),
        Binary::Mul => corners(&i64::checked_mul)?,
        Binary::Div if b.min > 0 => corners(&i64::checked_div)?,
        Binary::Rem => {
            let largest = (b.min.checked_abs()?.max(b.max.checked_abs()?) - 1).max(0);
            Range::new(a.min.clamp(-largest, 0), a.max.clamp(0, largest))
        }
        Binary::And => Range::new(0, [a, b].iter().filter(|range| range.min >= 0).map(|range| range.max).min()?),
        Binary::Or | Binary::Xor if a.min >= 0 && b.min >= 0 => {
            Range::new(0, u64::MAX.unbounded_shr((a.max | b.max).leading_zeros()) as i64)
        }
        Binary::Shl => {
            let factor = 2i64.checked_pow(count?)?;
            Range::new(a.min.checked_mul(factor)?, a.max.checked_mul(factor)?)
        }
        Binary::Ushr if a.min < 0 => {
            let count = count.filter(|&count| count > 0)?;
            Range::new(0, Range::of_kind(kind).max >> (count - 1))
        }
        Binary::Shr | Binary::Ushr => match count {
            Some(count) => Range::new(a.min >> count, a.max >> count),
            None => a.union(Range::exactly(0)),
        },
        Binary::Min => Range::new(a.min.min(b.min), a.max.min(b.max)),
        Binary::Max => Range::new(a.min.max(b.min), a.max.max(b.max)),
        _ => return None,
    };
    range.is_within(Range::of_kind(kind)).then_some(range)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::ir::Literal;
    use crate::reduce::evaluate;

    #[test]
    fn a_range_holds_every_result() {
        use Binary::*;
        let points = [i32::MIN, i32::MIN + 1, -70_000, -33, -2, -1, 0, 1, 2, 7, 31, 32, 65_536, i32::MAX - 1, i32::MAX];
        let spans = || (0..points.len()).flat_map(|low| (low..points.len()).map(move |high| (low, high)));
        let range = |(low, high): (usize, usize)| Range::new(points[low].into(), points[high].into());
        for op in [Add, Sub, Mul, Div, Rem, And, Or, Xor, Shl, Shr, Ushr, Min, Max] {
            for (a, b) in spans().flat_map(|a| spans().map(move |b| (a, b))) {
                let Some(result) = binary(op, Kind::Int, range(a), range(b)) else { continue };
                for (&x, &y) in points[a.0..=a.1].iter().flat_map(|x| points[b.0..=b.1].iter().map(move |y| (x, y))) {
                    if let Some(Literal::Int(actual)) = evaluate::binary(op, Literal::Int(x), Literal::Int(y)) {
                        assert!(result.contains(actual.into()), "{op:?} {x} {y} is outside {result:?}");
                    }
                }
            }
        }
    }
}
