//! A thread's stack of local handles.
//!
//! It is a chain of *segments*, so it has no limit and a handle never moves. A segment is aligned to its size, so the
//! top alone tells which segment is current and whether that is full, and ending a scope is a single store.

use std::cell::{Cell, RefCell};
use std::collections::{BTreeMap, BTreeSet};

use bromo_layout::{Address, Bytes, Slot};

const SEGMENT_SIZE: usize = 4096;
const SLOT: Bytes = Bytes(size_of::<Slot>());
const HEADER_SIZE: usize = size_of::<usize>();

#[repr(C, align(4096))]
struct Segment {
    /// Its place in the chain.
    number: usize,
    slots: [Slot; (SEGMENT_SIZE - HEADER_SIZE) / SLOT.0],
}

const _: () = assert!(size_of::<Segment>() == SEGMENT_SIZE);

impl Segment {
    fn new(number: usize) -> Box<Self> {
        Box::new(Self { number, slots: std::array::from_fn(|_| Slot::default()) })
    }

    fn bottom(&self) -> HandleMark {
        HandleMark(self.slots[0].address())
    }
}

/// A height of a thread's stack of local handles: the address at which its newest handle ends.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct HandleMark(pub(super) Address);

/// The number of a segment, and an address in it. Newer handles have greater positions.
type Position = (usize, Address);

impl HandleMark {
    fn position(self) -> Position {
        let segment = Address((self.0.0 - 1) / SEGMENT_SIZE * SEGMENT_SIZE).as_ptr::<Segment>();
        // SAFETY: a mark lies in a segment, after its header, and is dropped before the segment is.
        (unsafe { (*segment).number }, self.0)
    }
}

pub(crate) struct LocalHandles {
    top: Cell<HandleMark>,
    /// Where the newest frame of native code starts.
    floor: Cell<HandleMark>,
    segments: RefCell<Vec<Box<Segment>>>,
    /// The numbers of the segments, by their addresses.
    numbers: RefCell<BTreeMap<Address, usize>>,
    /// Handles that were deleted below the top. One that is no longer null, or no longer below the top, is out of date.
    holes: RefCell<BTreeSet<Position>>,
}

impl LocalHandles {
    pub fn new() -> Self {
        let first = Segment::new(0);
        Self {
            top: Cell::new(first.bottom()),
            floor: Cell::new(first.bottom()),
            numbers: RefCell::new([(Address::of(&raw const *first), 0)].into()),
            segments: RefCell::new(vec![first]),
            holes: RefCell::default(),
        }
    }

    #[inline]
    pub fn top(&self) -> HandleMark {
        self.top.get()
    }

    /// Drops the handles made since `mark`, which was the top earlier and has not been dropped since.
    #[inline]
    pub fn truncate(&self, mark: HandleMark) {
        self.top.set(mark);
    }

    #[inline]
    pub fn replace_floor(&self, floor: HandleMark) -> HandleMark {
        self.floor.replace(floor)
    }

    /// A new slot, which the caller fills before the next safepoint.
    #[inline]
    pub fn push(&self) -> &Slot {
        if self.top().0.0.is_multiple_of(SEGMENT_SIZE) {
            self.enter_next_segment();
        }
        let slot = self.top().0;
        self.top.set(HandleMark(slot + SLOT));
        // SAFETY: the segment had room, and stays for as long as the slot is in use.
        unsafe { &*slot.as_ptr() }
    }

    #[cold]
    fn enter_next_segment(&self) {
        let (mut segments, next) = (self.segments.borrow_mut(), self.top().position().0 + 1);
        if next == segments.len() {
            segments.push(Segment::new(next));
            self.numbers.borrow_mut().insert(Address::of(&raw const *segments[next]), next);
        }
        self.top.set(segments[next].bottom());
    }

    /// As [`push`](Self::push), for a slot that lasts as long as the newest native frame. It may be a deleted one.
    #[inline]
    pub fn push_or_reuse(&self) -> &Slot {
        if self.holes.borrow().is_empty() { self.push() } else { self.take_hole().unwrap_or_else(|| self.push()) }
    }

    fn take_hole(&self) -> Option<&Slot> {
        let mut holes = self.holes.borrow_mut();
        while *holes.last()? >= self.floor.get().position() {
            let hole = holes.pop_last()?;
            if hole < self.top().position() {
                // SAFETY: it lies below the top.
                let slot = unsafe { &*hole.1.as_ptr::<Slot>() };
                if slot.load().is_none() {
                    return Some(slot);
                }
            }
        }
        None
    }

    /// Frees one slot. Any other root, such as an argument in a native method's frame, is left alone.
    pub fn delete(&self, slot: &Slot) {
        let end = HandleMark(slot.address() + SLOT);
        if end == self.top() && end != self.floor.get() {
            return self.top.set(HandleMark(slot.address()));
        }
        let segment = Address(slot.address().0 / SEGMENT_SIZE * SEGMENT_SIZE);
        if let Some(&number) = self.numbers.borrow().get(&segment) {
            slot.store(None);
            self.holes.borrow_mut().insert((number, slot.address()));
        }
    }

    pub fn for_each(&self, mut visit: impl FnMut(&Slot)) {
        let (last, top) = self.top().position();
        for segment in &self.segments.borrow()[..=last] {
            let count =
                if segment.number == last { (top - segment.bottom().0).0 / SLOT.0 } else { segment.slots.len() };
            segment.slots[..count].iter().for_each(&mut visit);
        }
    }

    /// Frees the segments above the top, but for one.
    pub fn shrink(&self) {
        let (mut segments, kept) = (self.segments.borrow_mut(), self.top().position().0 + 2);
        if segments.len() > kept {
            segments.truncate(kept);
            self.numbers.borrow_mut().retain(|_, number| *number < kept);
            self.holes.borrow_mut().retain(|&(number, _)| number < kept);
        }
    }

    /// Drops all handles, for a thread that detaches. Those of its outermost scope may still be named, so a segment
    /// that has any is emptied and never used again.
    pub fn retire(&self) {
        if self.top() != self.segments.borrow()[0].bottom() {
            self.for_each(|slot| slot.store(None));
            let Self { segments, numbers, .. } = Self::new();
            self.numbers.swap(&numbers);
            std::mem::forget(self.segments.replace(segments.into_inner()));
        }
        self.clear();
    }

    pub fn clear(&self) {
        let bottom = self.segments.borrow()[0].bottom();
        self.top.set(bottom);
        self.floor.set(bottom);
        self.holes.borrow_mut().clear();
        self.shrink();
    }
}

#[cfg(test)]
mod tests {
    use bromo_layout::ObjectRef;

    use super::*;

    fn fill(slot: &Slot, bits: u32) -> &Slot {
        // SAFETY: the reference is never followed.
        slot.store(unsafe { ObjectRef::from_bits(bits) });
        slot
    }

    fn contents(handles: &LocalHandles) -> Vec<u32> {
        let mut all = Vec::new();
        handles.for_each(|slot| all.push(slot.load().map_or(0, ObjectRef::bits)));
        all
    }

    #[test]
    fn a_scope_ends_at_its_mark_in_any_segment() {
        let handles = LocalHandles::new();
        let marks: Vec<_> = (1..=3000).map(|bits| (handles.top(), fill(handles.push(), bits))).collect();
        for (count, &(mark, _)) in marks.iter().enumerate().rev() {
            handles.truncate(mark);
            handles.shrink();
            assert!(contents(&handles).into_iter().eq(1..=count as u32));
        }
    }

    #[test]
    fn a_deleted_slot_serves_again_only_in_its_own_frame() {
        let handles = LocalHandles::new();
        let [first, _] = [1, 2].map(|bits| fill(handles.push(), bits));
        handles.delete(first);
        let (start, outer) = (handles.top(), handles.replace_floor(handles.top()));
        fill(handles.push_or_reuse(), 3);
        assert_eq!(contents(&handles), [0, 2, 3]);
        handles.replace_floor(outer);
        handles.truncate(start);
        fill(handles.push_or_reuse(), 4);
        assert_eq!(contents(&handles), [4, 2]);
    }
}
