//! Where fields lie.

use bromo_layout::object::{ALIGNMENT, size_shift};
use bromo_layout::{BasicType, FieldOffset};

use super::mirrors::Statics;

/// Keeps a `@Contended` class's fields off the cache lines of other objects.
const PADDING: u32 = 64;

#[derive(Clone, Copy)]
pub(super) struct Shape {
    pub basic_type: BasicType,
    pub is_static: bool,
}

impl Shape {
    fn size(self) -> u32 {
        1 << size_shift(self.basic_type)
    }

    fn is_reference(self) -> bool {
        self.basic_type == BasicType::Reference
    }
}

pub(super) struct FieldLayout {
    /// One for each field.
    pub offsets: Vec<FieldOffset>,
    pub instance_end: u32,
    pub statics: Statics,
}

/// Places fields from the largest down, and lets smaller ones fill the gap that alignment leaves.
struct Packer {
    end: u32,
    /// A gap, which is filled from its aligned end downwards.
    gap: std::ops::Range<u32>,
}

impl Packer {
    fn place(&mut self, size: u32) -> FieldOffset {
        if self.gap.len() as u32 >= size && self.gap.end.is_multiple_of(size) {
            self.gap.end -= size;
            return FieldOffset(self.gap.end);
        }
        let start = self.end.next_multiple_of(size);
        if start > self.end {
            self.gap = self.end..start;
        }
        self.end = start + size;
        FieldOffset(start)
    }
}

impl FieldLayout {
    /// Instance fields start at `start`. Statics follow the instance fields of `java.lang.Class`, whose size is
    /// `mirror_size` unless that is the class being laid out.
    pub fn new(shapes: &[Shape], start: u32, mirror_size: Option<u32>, is_contended: bool) -> Self {
        let padding = if is_contended { PADDING } else { 0 };
        let mut offsets = vec![FieldOffset::default(); shapes.len()];
        let mut order: Vec<usize> = (0..shapes.len()).collect();
        order.sort_by_key(|&index| {
            let shape = shapes[index];
            (!(shape.is_static && shape.is_reference()), std::cmp::Reverse(shape.size()), shape.is_reference())
        });
        let mut place_all = |start: u32, is_static: bool| {
            let mut packer = Packer { end: start, gap: 0..0 };
            for &index in order.iter().filter(|&&index| shapes[index].is_static == is_static) {
                offsets[index] = packer.place(shapes[index].size());
            }
            packer.end
        };
        let instance_end = place_all(start + padding, false) + padding;
        let statics_start = mirror_size.unwrap_or(instance_end.next_multiple_of(ALIGNMENT.0 as u32));
        let end = FieldOffset(place_all(statics_start, true));
        let references = shapes.iter().filter(|shape| shape.is_static && shape.is_reference()).count() as u32;
        Self { offsets, instance_end, statics: Statics { references, end } }
    }

    pub fn instance_size(&self) -> u32 {
        self.instance_end.next_multiple_of(ALIGNMENT.0 as u32)
    }
}

#[cfg(test)]
mod tests {
    use BasicType::*;

    use super::*;

    fn offsets(types: &[BasicType], start: u32, is_static: bool) -> Vec<u32> {
        let shapes: Vec<_> = types.iter().map(|&basic_type| Shape { basic_type, is_static }).collect();
        FieldLayout::new(&shapes, start, Some(96), false).offsets.iter().map(|offset| offset.0).collect()
    }

    #[test]
    fn small_fields_fill_the_gap_before_a_long() {
        assert_eq!(offsets(&[Byte, Long, Int, Short, Reference], 9, false), [9, 16, 12, 10, 24]);
    }

    #[test]
    fn static_references_come_first_and_side_by_side() {
        assert_eq!(offsets(&[Long, Reference, Int, Reference, Reference], 8, true), [112, 96, 108, 100, 104]);
    }
}
