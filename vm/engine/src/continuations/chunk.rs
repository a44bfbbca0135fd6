//! Frames in the heap. They are two ordinary arrays, so no collector needs to know of them.
//!
//! The `long[]` has a [`Header`], the frames as they lay on the stack, their entries of the lock stack, and the *place*
//! of each reference in those. The `Object[]` has the references, and then what keeps the frames' code and classes in
//! memory. Places, and the saved frame pointers in the copy, are offsets into the copy.

use std::cell::Cell;

use bromo_layout::thread::LockEntry;
use bromo_layout::{Address, Bytes, FieldOffset, ObjectRef, Slot};

use super::Suspension;
use crate::execution::frames::{Activity, Frame, FramePointer};
use crate::{Handle, Thread};

pub(super) const WORD: usize = size_of::<u64>();
/// Ends the chain of frames.
pub(super) const END: u32 = u32::MAX;

#[derive(Clone, Copy)]
#[repr(C)]
pub(super) struct Header {
    pub places: u32,
    /// How many elements of the `Object[]` are in use.
    pub references: u32,
    pub locks: u32,
    /// The `lock_top` below its entries, on which the lock bases in unoptimised frames build.
    pub lock_base: u32,
}

pub(super) const HEADER_WORDS: usize = size_of::<Header>() / WORD;

/// A continuation's chunk. Nothing moves while this borrows the thread.
#[derive(Clone, Copy)]
pub(super) struct Chunk<'a> {
    thread: &'a Thread,
    object: ObjectRef,
    words: ObjectRef,
    references: ObjectRef,
}

fn field(object: ObjectRef, offset: FieldOffset) -> Option<ObjectRef> {
    // SAFETY: the offsets in the layout are those of references.
    unsafe { object.field::<Slot>(offset) }.load()
}

impl<'a> Chunk<'a> {
    pub fn of(thread: &'a Thread, continuation: Handle) -> Option<Self> {
        let layout = thread.continuation_layout();
        let object = field(continuation.raw(thread), layout.tail)?;
        let (words, references) = (field(object, layout.chunk_words)?, field(object, layout.chunk_references)?);
        Some(Self { thread, object, words, references })
    }

    pub fn word_capacity(self) -> usize {
        self.words.length()
    }

    pub fn references(self) -> &'a [Slot] {
        self.references.packed_slots()
    }

    /// The size of the frames, which is a multiple of 16, and in the low bits the [`Suspension`].
    fn size_word(self) -> &'a Cell<u32> {
        // SAFETY: the field is an int, and only the thread that has mounted the continuation writes it.
        unsafe { self.object.field(self.thread.continuation_layout().chunk_size) }
    }

    pub fn is_empty(self) -> bool {
        self.size_word().get() == 0
    }

    pub fn set_empty(self) {
        self.size_word().set(0);
    }

    pub fn set_contents(self, size: Bytes, suspension: Suspension) {
        self.size_word().set(size.0 as u32 | suspension as u32);
    }

    pub fn size(self) -> Bytes {
        Bytes(self.size_word().get() as usize & !1)
    }

    pub fn suspension(self) -> Suspension {
        if self.size_word().get() & 1 == Suspension::Yield as u32 { Suspension::Yield } else { Suspension::SlowPath }
    }

    pub fn header(self) -> &'a Cell<Header> {
        // SAFETY: the array is at least so long, and any bits will do.
        unsafe { self.words.field(bromo_layout::object::ARRAY_ELEMENTS) }
    }

    /// The start of the copy, through which offsets into it are followed.
    pub fn base(self) -> FramePointer {
        FramePointer(self.words.address() + bromo_layout::object::ARRAY_ELEMENTS.bytes() + Bytes(size_of::<Header>()))
    }

    /// The start of the lock entries.
    pub fn locks(self) -> Address {
        self.base().0 + self.size()
    }

    /// From the newest. Their references and callers cannot be read in the usual way.
    pub fn frames(self) -> impl Iterator<Item = Frame> {
        let base = self.base().0;
        let above = move |callee: FramePointer, activity| {
            let offset = Some(callee.half_word(0).get()).filter(|&offset| offset != END)?;
            Some(Frame { pointer: FramePointer(base + Bytes(offset as usize)), callee, activity })
        };
        let newest = above(FramePointer(base + self.suspension().below_newest_link()), Activity::InSlowPath);
        std::iter::successors(newest, move |frame| above(frame.pointer, Activity::Calling))
    }

    pub fn places(self) -> &'a [Cell<i32>] {
        let header = self.header().get();
        let start = self.locks() + Bytes(header.locks as usize * WORD);
        // SAFETY: the header is written only for contents that the array has room for.
        unsafe { std::slice::from_raw_parts(start.as_ptr(), header.places as usize) }
    }

    /// The offset of each reference in the copy, with its element.
    pub fn reference_places(self) -> impl Iterator<Item = (i32, &'a Slot)> {
        self.places().iter().map(Cell::get).zip(self.references())
    }

    pub fn monitors(self) -> Vec<Handle> {
        let locks = self.reference_places().filter(|&(offset, _)| offset as usize >= self.size().0);
        locks.filter_map(|(_, element)| self.thread.load(element)).collect()
    }
}

const _: () = assert!(size_of::<LockEntry>() == WORD);
