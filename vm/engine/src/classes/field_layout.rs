//! Where fields lie.

use bromo_classfile::{Annotations, ClassFile, annotations_with_text};
use bromo_layout::object::{ALIGNMENT, HEADER_SIZE, size_shift};
use bromo_layout::{BasicType, ClassId, FieldOffset};

use super::mirrors::Statics;

/// An instance field that the VM adds to a class of the boot loader, unless that declares one of its name.
#[derive(Clone, Copy, Debug)]
pub struct InjectedField {
    pub class: &'static str,
    pub name: &'static str,
    pub descriptor: &'static str,
}

/// What `@Contended` says: these fields are kept off the cache lines of all others.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Group<'a> {
    Alone,
    Named(&'a [u8]),
}

impl<'a> Group<'a> {
    /// `contended` is the annotation's descriptor.
    pub fn named_in(file: &ClassFile<'a>, annotations: Annotations<'_>, contended: &str) -> Option<Self> {
        let mut all = annotations_with_text(annotations.visible?);
        let (_, name) = all.find(|&(kind, _)| file.utf8(kind) == contended.as_bytes())?;
        Some(name.map(|index| file.utf8(index)).filter(|name| !name.is_empty()).map_or(Self::Alone, Self::Named))
    }
}

#[derive(Clone, Copy)]
pub(crate) struct Shape<'a> {
    pub basic_type: BasicType,
    pub is_static: bool,
    /// It does not count for a static.
    pub group: Option<Group<'a>>,
}

impl Shape<'_> {
    fn size(self) -> u32 {
        1 << size_shift(self.basic_type)
    }

    fn is_reference(self) -> bool {
        self.basic_type == BasicType::Reference
    }
}

pub(crate) struct FieldLayout {
    /// One for each field.
    pub offsets: Vec<FieldOffset>,
    /// Where a subclass goes on packing.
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

/// Where HotSpot puts the first primitive field, after its longer header.
const FIRST_PRIMITIVE: u32 = 12;
const WORD: u32 = 4;

/// Libraries reach fields that reflection hides, `AccessibleObject.override` and `Lookup.allowedModes` above all, at
/// [`FIRST_PRIMITIVE`] or at the offset of the one primitive in a class of their own. So in a small class whose primitives
/// fit one word, that word changes places with the one at that offset, which makes no object larger. Other classes keep
/// the fields of one type side by side.
///
/// Gives where the word is packed, for the topmost class that has instance fields, which are of these types.
fn word_of_primitives(types: impl Iterator<Item = BasicType>) -> Option<u32> {
    const MOST_REFERENCES: u32 = 3;
    let (mut references, mut primitive_bytes, mut has_whole_word) = (0, 0, false);
    for basic_type in types {
        if basic_type == BasicType::Reference {
            references += 1;
        } else {
            let size = 1 << size_shift(basic_type);
            primitive_bytes += size;
            has_whole_word |= size == WORD;
        }
    }
    let words_before = if has_whole_word { 0 } else { references };
    let is_small = references <= MOST_REFERENCES && (1..=WORD).contains(&primitive_bytes);
    is_small.then_some(HEADER_SIZE.0 as u32 + words_before * WORD)
}

impl FieldLayout {
    /// Instance fields start at `start`. Statics follow the instance fields of `java.lang.Class`, whose size is
    /// `mirror_size` unless that is the class being laid out.
    pub fn new(shapes: &[Shape<'_>], start: u32, mirror_size: Option<u32>, padding: u32, is_contended: bool) -> Self {
        let mut offsets = vec![FieldOffset::default(); shapes.len()];
        let mut order: Vec<usize> = (0..shapes.len()).collect();
        order.sort_by_key(|&index| {
            let shape = shapes[index];
            (!(shape.is_static && shape.is_reference()), std::cmp::Reverse(shape.size()), shape.is_reference())
        });
        let mut place_all = |start: u32, indices: &[usize]| {
            let mut packer = Packer { end: start, gap: 0..0 };
            for &index in indices {
                offsets[index] = packer.place(shapes[index].size());
            }
            packer.end
        };
        let (statics, instance): (Vec<_>, Vec<_>) = order.into_iter().partition(|&index| shapes[index].is_static);
        let (mut grouped, plain): (Vec<_>, Vec<_>) = instance.into_iter().partition(|&it| shapes[it].group.is_some());
        grouped.sort_by_key(|&index| shapes[index].group);
        let are_together = |&one: &usize, &other: &usize| {
            shapes[one].group == shapes[other].group && shapes[one].group != Some(Group::Alone)
        };
        let mut instance_end = place_all(if is_contended { start + padding } else { start }, &plain);
        for group in grouped.chunk_by(are_together) {
            instance_end = place_all(instance_end + padding, group);
        }
        if is_contended || !grouped.is_empty() {
            instance_end += padding;
        }
        let statics_start = mirror_size.unwrap_or(instance_end.next_multiple_of(ALIGNMENT.0 as u32));
        let end = FieldOffset(place_all(statics_start, &statics));
        let references = shapes.iter().filter(|shape| shape.is_static && shape.is_reference()).count() as u32;
        Self { offsets, instance_end, statics: Statics { references, end } }
    }

    /// See [`word_of_primitives`]. Subclasses make the same exchange, since they pack into what is left of either word.
    pub fn with_hotspot_offset(mut self, shapes: &[Shape<'_>], parent: Option<ClassId>) -> Self {
        let has_fields = |class: &ClassId| class.fields_end > HEADER_SIZE.0 as u32;
        let word = match parent.and_then(|parent| parent.ancestry().take_while(has_fields).last()) {
            Some(topmost) => {
                word_of_primitives(topmost.fields.iter().filter(|it| !it.flags.is_static()).map(|it| it.basic_type))
            }
            None => word_of_primitives(shapes.iter().filter(|it| !it.is_static).map(|it| it.basic_type)),
        };
        let Some(word) = word else { return self };
        for (offset, shape) in self.offsets.iter_mut().zip(shapes) {
            let (start, within) = (offset.0 - offset.0 % WORD, offset.0 % WORD);
            if !shape.is_static && start == word {
                offset.0 = FIRST_PRIMITIVE + within;
            } else if !shape.is_static && start == FIRST_PRIMITIVE {
                offset.0 = word + within;
            }
        }
        self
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
        let shapes: Vec<_> = types.iter().map(|&basic_type| Shape { basic_type, is_static, group: None }).collect();
        let layout = FieldLayout::new(&shapes, start, Some(96), 128, false).with_hotspot_offset(&shapes, None);
        layout.offsets.iter().map(|offset| offset.0).collect()
    }

    #[test]
    fn only_a_small_class_has_its_primitives_moved() {
        assert_eq!(offsets(&[Boolean], 8, false), [12]);
        assert_eq!(offsets(&[Boolean, Reference], 8, false), [12, 8]);
        assert_eq!(offsets(&[Reference, Reference, Byte, Short], 8, false), [8, 16, 14, 12]);
        assert_eq!(offsets(&[Reference, Reference, Int, Reference], 8, false), [8, 16, 12, 20]);
        assert_eq!(offsets(&[Int, Int, Int], 8, false), [8, 12, 16]);
    }

    #[test]
    fn small_fields_fill_the_gap_before_a_long() {
        assert_eq!(offsets(&[Byte, Long, Int, Short, Reference], 9, false), [9, 16, 12, 10, 24]);
    }

    #[test]
    fn contended_groups_are_padded_on_both_sides() {
        let groups = [Some(Group::Named(b"a")), None, Some(Group::Alone), Some(Group::Named(b"a")), Some(Group::Alone)];
        let shapes = groups.map(|group| Shape { basic_type: Int, is_static: false, group });
        let layout = FieldLayout::new(&shapes, 8, Some(96), 100, false);
        assert_eq!(layout.offsets, [320, 8, 112, 324, 216].map(FieldOffset));
        assert_eq!(layout.instance_end, 428);
    }

    #[test]
    fn static_references_come_first_and_side_by_side() {
        assert_eq!(offsets(&[Long, Reference, Int, Reference, Reference], 8, true), [112, 96, 108, 100, 104]);
    }
}
