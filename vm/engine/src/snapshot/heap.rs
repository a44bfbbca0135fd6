//! The image of the heap: all that the root cells reach, in breadth-first order.
//!
//! A reference in it is as if the image lay at [`BASE`]. It is copied into the heap in chunks, which no object straddles,
//! so it suits any collector.

use bromo_layout::object::{ALIGNMENT, REFERENCE_SHIFT};
use bromo_layout::{Address, Bytes, Cell, Header, ObjectRef, Slot, Strength};
use bromo_runtime::{Archive, Section};

use super::words::{Reader, Writer};
use crate::objects::allocation::LARGEST_CHUNK as CHUNK;
use crate::{Handle, Map, Thread};

const BASE: Address = Address(0x8000_0000);
const SLOT: usize = size_of::<Slot>();
const STRENGTHS: [Strength; 3] = [Strength::Strong, Strength::Unloadable, Strength::Weak];

/// Says what is wrong with an object, if anything is.
pub type Inspection<'a> = &'a mut dyn FnMut(&Thread, Handle) -> Option<String>;

#[derive(Default)]
pub(super) struct Image {
    pub objects: Vec<u8>,
    pub relocations: Vec<u8>,
}

struct Entry {
    object: ObjectRef,
    offset: Bytes,
    /// The index of the object through which it was found, and where that holds it.
    holder: Option<(usize, Bytes)>,
}

#[derive(Default)]
struct Layout {
    entries: Vec<Entry>,
    indices: Map<ObjectRef, usize>,
    /// Of each chunk.
    sizes: Vec<Bytes>,
}

impl Layout {
    /// The reference that the image has for an object, which is given its place if it has none.
    fn place(&mut self, object: Option<ObjectRef>, holder: Option<(usize, Bytes)>) -> u32 {
        let Some(object) = object else { return 0 };
        let index = *self.indices.entry(object).or_insert(self.entries.len());
        if index == self.entries.len() {
            if self.sizes.last().is_none_or(|&used| used + object.size() > CHUNK) {
                self.sizes.push(Bytes::ZERO);
            }
            let chunk = self.sizes.len() - 1;
            self.entries.push(Entry { object, offset: Bytes(chunk * CHUNK.0) + self.sizes[chunk], holder });
            self.sizes[chunk] += object.size();
        }
        ((BASE + self.entries[index].offset).0 >> REFERENCE_SHIFT) as u32
    }

    fn path_to(&self, index: usize) -> String {
        let Entry { object, holder, .. } = self.entries[index];
        let Some((holder, offset)) = holder else {
            return object
                .mirrored_class()
                .map_or_else(|| format!("a root {}", object.class()), |class| class.to_string());
        };
        let owner = self.entries[holder].object;
        let statics =
            owner.mirrored_class().into_iter().flat_map(|class| class.fields.ids()).filter(|it| it.flags.is_static());
        let field = owner.class().instance_fields().chain(statics).find(|field| field.offset.bytes() == offset);
        let step = field.map_or("[…]".into(), |field| format!(".{}", field.name));
        format!("{}{step} ({})", self.path_to(holder), object.class())
    }
}

fn slots_of<'a>(thread: &Thread, object: ObjectRef) -> Vec<&'a Slot> {
    let (known, mut slots) = (thread.vm.known(), Vec::new());
    object.for_each_slot(|slot| slots.push(slot));
    if object.class().is_subtype_of(known.classes.reference) {
        // SAFETY: it is a `Reference`.
        slots.push(unsafe { object.field(known.fields.reference_referent) });
    }
    slots
}

fn objection(thread: &mut Thread, object: ObjectRef, inspect: Inspection<'_>) -> Option<String> {
    match object {
        _ if object.header().has(Header::LOCKED) => Some("it is locked".into()),
        _ if object.size() > CHUNK => Some("it is too large".into()),
        _ => thread.scope(|thread| inspect(thread, thread.local(object))),
    }
}

pub(super) fn save(
    thread: &mut Thread,
    root: Handle,
    inspect: Inspection<'_>,
    tables: &mut Writer,
) -> Result<Image, String> {
    let (mut layout, mut image, mut cells) = (Layout::default(), Image::default(), Vec::new());
    for strength in STRENGTHS {
        Cell::for_each(strength, |slot| {
            cells.push([slot.address().0 as u32, strength as u32, layout.place(slot.load(), None)])
        });
    }
    cells.sort();
    let root = layout.place(Some(root.raw(thread)), None);
    for index in 0.. {
        let Some(&Entry { object, offset, .. }) = layout.entries.get(index) else { break };
        if let Some(objection) = objection(thread, object, inspect) {
            return Err(format!("{}: {objection}", layout.path_to(index)));
        }
        image.objects.resize(offset.0, 0);
        image.objects.extend(object.header().with_age(0).0.to_le_bytes());
        // SAFETY: this is the rest of the object, and nothing else runs.
        image.objects.extend(unsafe {
            std::slice::from_raw_parts::<u8>((object.address() + ALIGNMENT).as_ptr(), (object.size() - ALIGNMENT).0)
        });
        image.relocations.resize(image.objects.len().div_ceil(SLOT * 8), 0);
        for slot in slots_of(thread, object).into_iter().filter(|slot| slot.load().is_some()) {
            let within = slot.address() - object.address();
            let (at, bits) = ((offset + within).0, layout.place(slot.load(), Some((index, within))));
            image.objects[at..at + SLOT].copy_from_slice(&bits.to_le_bytes());
            image.relocations[at / SLOT / 8] |= 1 << (at / SLOT % 8);
        }
    }
    tables.list(layout.sizes, |tables, size| tables.word(size.0 as u32));
    tables.list(cells, |tables, cell| cell.into_iter().for_each(|word| tables.word(word)));
    tables.word(root);
    Ok(image)
}

/// Returns the root; or `None` if the heap has no room.
pub(super) fn restore(thread: &Thread, archive: &dyn Archive, tables: &mut Reader<'_>) -> Option<Option<Handle>> {
    let sizes: Vec<_> = tables.list(|tables| Bytes(tables.word() as usize));
    let starts =
        sizes.iter().map(|&size| thread.vm.collector.allocate(&thread.block, size)).collect::<Option<Vec<_>>>()?;
    let relocated = |bits: u32| {
        let offset = ((bits as usize) << REFERENCE_SHIFT).checked_sub(BASE.0)?;
        // SAFETY: the image has an object there, and it is copied before anything looks.
        Some(unsafe { ObjectRef::at(starts[offset / CHUNK.0] + Bytes(offset % CHUNK.0)) })
    };
    let chunks = archive
        .section(Section::Heap)
        .chunks(CHUNK.0)
        .zip(archive.section(Section::Relocations).chunks(CHUNK.0 / SLOT / 8));
    for ((&start, &size), (objects, relocations)) in starts.iter().zip(&sizes).zip(chunks) {
        // SAFETY: the memory is fresh, and has this size. Its words are used as slots only where they hold references.
        let words: &[Slot] = unsafe {
            start.as_ptr::<u8>().copy_from_nonoverlapping(objects[..size.0].as_ptr(), size.0);
            std::slice::from_raw_parts(start.as_ptr(), size.0 / SLOT)
        };
        for (group, &bits) in relocations.iter().enumerate() {
            let mut bits = bits;
            while bits != 0 {
                let slot = &words[group * 8 + bits.trailing_zeros() as usize];
                slot.store(slot.load().and_then(|object| relocated(object.bits())));
                bits &= bits - 1;
            }
        }
        thread.vm.collector.after_store(words);
    }
    let cells: Vec<_> =
        tables.list(|tables| (tables.cell(), STRENGTHS[tables.word() as usize - 1], relocated(tables.word())));
    Cell::restore(cells.into_iter().filter_map(|(cell, strength, object)| Some((cell?, strength, object))));
    Some(thread.handle(relocated(tables.word())))
}
