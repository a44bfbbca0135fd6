//! Frames in the heap. They are two ordinary arrays, so no collector needs to know of them.
//!
//! ```text
//! long[]     header, places →        ← the frames as they lay on the stack, the newest first
//! Object[]           references →
//! ```
//!
//! Each *entry* is a reference with its *place*, an offset from the end of the frames. The saved frame pointers in the copy
//! are such offsets too. Entries are in order from the oldest frame, so newer frames come and go while older ones stay.
//! The last entries are those of the lock stack, with `is_recursive` for a place.

use std::cell::Cell;

use bromo_arch::frame::exit;
use bromo_layout::object::ARRAY_ELEMENTS;
use bromo_layout::{Address, Bytes, ObjectRef, Slot};
use bromo_objects::{Field, Reference};

use super::Suspension;
use crate::stack::frames::{Activity, Frame, FramePointer};
use crate::{Handle, HandleScope, Thread};

pub(super) const WORD: usize = size_of::<u64>();
/// A frame's saved frame pointer and return address, which are called its *link*.
pub(super) const LINK: Bytes = Bytes(2 * WORD);
/// Where the oldest frame has its link.
pub(super) const OLDEST: i32 = -(LINK.0 as i32);

#[derive(Clone, Copy)]
#[repr(C)]
pub(super) struct Header {
    pub entries: u32,
    pub locks: u32,
    /// The `lock_top` below its locks, on which the lock bases in unoptimised frames build.
    pub lock_base: u32,
    /// The link of the oldest frame that moved at the last yield, if older ones stayed; else zero.
    pub last_moved: i32,
}

/// The length of a `long[]` with room for so much.
pub(super) fn words_for(frames: Bytes, entries: usize) -> usize {
    (size_of::<Header>() + frames.0 + entries * size_of::<i32>()).div_ceil(WORD)
}

/// The arrays of a chunk. They are good until the world next stops.
#[derive(Clone, Copy)]
pub(super) struct Arrays {
    words: ObjectRef,
    references: ObjectRef,
}

impl Arrays {
    pub fn word_capacity(self) -> usize {
        self.words.length()
    }

    pub fn references<'a>(self) -> &'a [Slot] {
        self.references.packed_slots()
    }

    pub fn header<'a>(self) -> &'a Cell<Header> {
        // SAFETY: the array is at least so long, and any bits will do.
        unsafe { self.words.field(ARRAY_ELEMENTS) }
    }

    /// The end of the frames, through which offsets are followed.
    pub fn end(self) -> FramePointer {
        FramePointer(self.words.address() + ARRAY_ELEMENTS.bytes() + Bytes(self.word_capacity() * WORD))
    }

    pub fn places<'a>(self) -> &'a [Cell<i32>] {
        let start = self.words.address() + ARRAY_ELEMENTS.bytes() + Bytes(size_of::<Header>());
        // SAFETY: the header is written only for contents that the array has room for.
        unsafe { std::slice::from_raw_parts(start.as_ptr(), self.header().get().entries as usize) }
    }

    /// The link of the frame that called the one with this link.
    pub fn older(self, link: i32) -> Option<i32> {
        (link != OLDEST).then(|| self.end().half_word(link).get() as i32)
    }
}

/// A continuation's chunk. Nothing moves while this borrows the thread.
#[derive(Clone, Copy)]
pub(super) struct Chunk<'a> {
    thread: &'a Thread<'a>,
    object: ObjectRef,
    pub arrays: Arrays,
}

fn field(object: ObjectRef, field: Field<Reference>) -> Option<ObjectRef> {
    // SAFETY: the callers follow the layout from a continuation.
    unsafe { object.field::<Slot>(field.offset()) }.load()
}

impl<'a> Chunk<'a> {
    #[inline]
    pub fn of(thread: &'a Thread<'a>, continuation: Handle) -> Option<Self> {
        let layout = thread.continuation_layout();
        assert!(continuation.has_field(thread, layout.tail.id()));
        // SAFETY: the chunk borrows the thread.
        let object = field(unsafe { continuation.raw(thread) }, layout.tail)?;
        let (words, references) = (field(object, layout.chunk_words)?, field(object, layout.chunk_references)?);
        Some(Self { thread, object, arrays: Arrays { words, references } })
    }

    /// The size of the frames, which is a multiple of 16, and in the low bits the [`Suspension`].
    fn size_word(self) -> &'a Cell<u32> {
        // SAFETY: the field is an int, and only the thread that has mounted the continuation writes it.
        unsafe { self.object.field(self.thread.continuation_layout().chunk_size.offset()) }
    }

    /// It counts as empty while its continuation runs, though old frames may still lie in it.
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

    /// The link of the newest frame's callee.
    pub fn newest_link(self) -> i32 {
        let below = if self.suspension() == Suspension::Yield { Bytes::ZERO } else { exit::SIZE };
        -((self.size() - below).0 as i32)
    }

    /// From the newest. Their references and callers cannot be read in the usual way.
    pub fn frames(self) -> impl Iterator<Item = Frame> {
        let links = std::iter::successors(Some(self.newest_link()), move |&link| self.arrays.older(link));
        let end = self.arrays.end();
        links.clone().zip(links.skip(1)).map(move |(callee, own)| frame_at(end, callee, own))
    }

    /// The reference whose place is at this address in the frames.
    pub fn entry_for(self, address: Address) -> Option<&'a Slot> {
        let Header { entries, locks, .. } = self.arrays.header().get();
        let place = -((self.arrays.end().0 - address).0 as i32);
        let index = self.arrays.places()[..(entries - locks) as usize].iter().position(|it| it.get() == place)?;
        self.arrays.references().get(index)
    }

    pub fn monitors<'s>(self, thread: &Thread<'s>) -> Vec<Handle<'s>> {
        let Header { entries, locks, .. } = self.arrays.header().get();
        let held = &self.arrays.references()[(entries - locks) as usize..entries as usize];
        held.iter().filter_map(|element| thread.load(element)).collect()
    }
}

/// A frame in a copy that ends at `end`, given its callee's link and its own.
pub(super) fn frame_at(end: FramePointer, callee: i32, own: i32) -> Frame {
    let at = |link: i32| FramePointer(end.0.offset(link as isize));
    Frame { pointer: at(own), callee: at(callee), activity: Activity::Calling }
}
