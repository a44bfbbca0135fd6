//! The image of the heap: all that the root cells reach, in breadth-first order.
//!
//! It is mapped at the start of the heap, so its references need no relocation.

use bromo_layout::address_space::{HEAP, Range};
use bromo_layout::object::{ALIGNMENT, REFERENCE_SHIFT};
use bromo_layout::saved::Saved;
use bromo_layout::{Address, Arena, Bytes, Cell, Header, Meta, ObjectRef, OutOfMetadata, Slice, Slot, Strength};
use bromo_runtime::{Archive, IMAGE_CHUNK as CHUNK, Section};
use serde::{Deserialize, Serialize};

use crate::{Handle, HandleScope, Map, StartError, Thread};

const SLOT: usize = size_of::<Slot>();
const STRENGTHS: [Strength; 3] = [Strength::Strong, Strength::Unloadable, Strength::Weak];

/// Says what is wrong with an object, if anything is.
pub type Inspection<'a> = &'a mut dyn FnMut(&Thread, Handle) -> Option<String>;

/// The root cells as they will lie.
#[repr(C)]
struct Cells {
    references: Slice<u32>,
    strengths: Slice<u8>,
}

impl Cells {
    fn new(cells: &[(Cell, Strength, u32)]) -> Result<Meta<Self>, OutOfMetadata> {
        let count = cells.iter().map(|(cell, ..)| cell.index() + 1).max().unwrap_or(0);
        let (mut references, mut strengths, mut arena) = (vec![0; count], vec![0; count], Arena::default());
        for &(cell, strength, reference) in cells {
            (references[cell.index()], strengths[cell.index()]) = (reference, strength as u8);
        }
        let cells = Self { references: arena.constants(references)?, strengths: arena.constants(strengths)? };
        arena.constant(cells)
    }
}

#[derive(Serialize, Deserialize)]
pub(super) struct SavedHeap {
    /// The bytes in use, for each chunk.
    sizes: Vec<usize>,
    cells: Saved<Cells>,
    /// The reference of the class library's root.
    root: u32,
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
        ((HEAP.start + self.entries[index].offset).0 >> REFERENCE_SHIFT) as u32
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
        slots.push(unsafe { object.field(known.fields.reference_referent.offset()) });
    }
    slots
}

fn objection(thread: &mut Thread, object: ObjectRef, inspect: Inspection<'_>) -> Option<String> {
    match object {
        _ if object.header().has(Header::LOCKED) => Some("it is locked".into()),
        _ if object.size().0 >= CHUNK.0 / 2 => Some("it is too large".into()),
        _ => thread.scope(|thread| inspect(thread, thread.local(object))),
    }
}

/// Returns the image, and what goes with it.
pub(super) fn save(thread: &mut Thread, root: Handle, inspect: Inspection<'_>) -> Result<(Vec<u8>, SavedHeap), String> {
    let (mut layout, mut image, mut cells) = (Layout::default(), Vec::new(), Vec::new());
    for strength in STRENGTHS {
        let add = |slot: &Slot| {
            if let Some(cell) = Cell::from_address(slot.address()) {
                cells.push((cell, strength, layout.place(slot.load(), None)));
            }
        };
        // SAFETY: a dump has no other running thread, and the slots are only read.
        unsafe { Cell::for_each(strength, add) };
    }
    // SAFETY: saving the heap reaches no safepoint.
    let root = layout.place(Some(unsafe { root.raw(thread) }), None);
    for index in 0.. {
        let Some(&Entry { object, offset, .. }) = layout.entries.get(index) else { break };
        if let Some(objection) = objection(thread, object, inspect) {
            return Err(format!("{}: {objection}", layout.path_to(index)));
        }
        image.resize(offset.0, 0);
        image.extend(object.header().with_age(0).0.to_le_bytes());
        // SAFETY: this is the rest of the object, and nothing else runs.
        image.extend(unsafe {
            std::slice::from_raw_parts::<u8>((object.address() + ALIGNMENT).as_ptr(), (object.size() - ALIGNMENT).0)
        });
        for slot in slots_of(thread, object).into_iter().filter(|slot| slot.load().is_some()) {
            let within = slot.address() - object.address();
            let (at, bits) = ((offset + within).0, layout.place(slot.load(), Some((index, within))));
            image[at..at + SLOT].copy_from_slice(&bits.to_le_bytes());
        }
    }
    let cells = Cells::new(&cells).map_err(|_| "the space for classes is full")?;
    Ok((image, SavedHeap { sizes: layout.sizes.iter().map(|size| size.0).collect(), cells: cells.into(), root }))
}

/// Returns the root.
///
/// # Safety
/// `saved` is from `archive`, whose metadata is mapped.
pub(super) unsafe fn restore<'s>(
    thread: &Thread<'s>,
    archive: &dyn Archive,
    saved: SavedHeap,
) -> Result<Option<Handle<'s>>, StartError> {
    let sizes = saved.sizes.into_iter().map(Bytes);
    let chunk = |(index, size)| Range::new(HEAP.start + Bytes(index * CHUNK.0), size);
    if !thread.vm.collector.adopt_image(&sizes.enumerate().map(chunk).collect::<Vec<_>>()) {
        return Err(StartError("the heap is too small for the archive".into()));
    }
    // SAFETY: the collector has just set the pages aside.
    unsafe { archive.map(Section::Heap, HEAP.start) }.map_err(super::unmapped)?;
    // SAFETY: `save` wrote zero, or the reference of an object in the image.
    let object = |bits: u32| (bits != 0).then(|| unsafe { ObjectRef::at(Address((bits as usize) << REFERENCE_SHIFT)) });
    // SAFETY: the caller's contract.
    let cells = unsafe { saved.cells.get() };
    // SAFETY: `save` made them, and this VM has made no cell yet.
    unsafe { Cell::restore(&cells.references, &cells.strengths) }
        .map_err(|OutOfMetadata| StartError("there is no memory for the archive's roots".into()))?;
    Ok(object(saved.root).map(|root| thread.local(root)))
}
