//! The steps of quicksort, on ints, longs, floats and doubles.

use bromo_layout::BasicType;
use bromo_runtime::Leaf;
use bromo_runtime::intrinsics::SortIntrinsic;

use super::{Builder, Expansion, Flow};
use crate::ir::{Binary, Op, Relation, Routine, Stamp, Value};

/// The leaf that sorts works on a copy. The class library partitions any range as long as this.
const LONG_RANGE: i32 = 512;

impl Builder<'_> {
    pub(super) fn sort_intrinsic(&mut self, operation: SortIntrinsic, args: &[Value]) -> Expansion {
        let (array, from, to) = (args[1], args[3], args[4]);
        let class = self.ir.object_type(array).class.filter(|class| class.is_array() && self.may_require());
        let (element, sort, partition) = match class.map(|class| class.element_type) {
            Some(element @ BasicType::Int) => (element, Leaf::SortInts, Leaf::PartitionInts),
            Some(element @ BasicType::Long) => (element, Leaf::SortLongs, Leaf::PartitionLongs),
            Some(element @ BasicType::Float) => (element, Leaf::SortFloats, Leaf::PartitionFloats),
            Some(element @ BasicType::Double) => (element, Leaf::SortDoubles, Leaf::PartitionDoubles),
            _ => return Ok(None),
        };
        let count = self.ir.binary(Binary::Sub, to, from);
        let range = self.span(element, array, from, count)?;
        if operation == SortIntrinsic::Sort {
            self.require_below(count, LONG_RANGE)?;
            let nothing = self.run(Routine::Leaf(sort), &[range], &[count]);
            return self.expand_to(nothing);
        }
        let (first, second) = (self.index_within(args[5], from, count)?, self.index_within(args[6], from, count)?);
        let (ints, two) = (self.array_class(BasicType::Int), self.ir.int(2));
        let indices = self.allocate(Op::NewArray(ints), &[two], Stamp::instance(ints))?;
        let spans = [range, self.prefix(BasicType::Int, indices, 2)?];
        self.run(Routine::Leaf(partition), &spans, &[count, first, second, from]);
        self.expand_to(indices)
    }

    /// How far `index` is into a range, in which it has to lie.
    fn index_within(&mut self, index: Value, from: Value, count: Value) -> Flow<Value> {
        let distance = self.ir.binary(Binary::Sub, index, from);
        let is_inside = self.ir.compare(Relation::Below, distance, count);
        self.require(is_inside).map(|()| distance)
    }
}
