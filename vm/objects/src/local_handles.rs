//! A thread's stack of local handles.
//!
//! It is a chain of *segments*, so it has no limit and a handle never moves. A segment is aligned to its size, so the
//! top alone tells which segment is current and whether that is full, and ending a scope is a single store.

use std::cell::{Cell, RefCell};
use std::collections::{BTreeMap, BTreeSet};

use bromo_layout::{Address, Bytes, ObjectRef, Slot};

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
#[repr(transparent)]
pub struct HandleMark(Address);

/// The number of a segment, and an address in it. Newer handles have greater positions.
type Position = (usize, Address);

impl HandleMark {
    fn position(self) -> Position {
        let segment = Address((self.0.0 - 1) / SEGMENT_SIZE * SEGMENT_SIZE).as_ptr::<Segment>();
        // SAFETY: a mark lies in a segment, after its header, and is dropped before the segment is.
        (unsafe { (*segment).number }, self.0)
    }
}

/// The local handles of one thread.
pub struct LocalHandles {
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
    /// For generated code, which makes handles and frames of native code as `push` and `replace_floor` do.
    pub const TOP_OFFSET: usize = std::mem::offset_of!(Self, top);
    pub const FLOOR_OFFSET: usize = std::mem::offset_of!(Self, floor);
    pub const SEGMENT_SIZE: usize = SEGMENT_SIZE;

    pub(crate) fn new() -> Self {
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

    /// Drops the handles made since `mark`.
    ///
    /// # Safety
    /// `mark` was the top earlier, no handle below it has been dropped since, and none above it is used again.
    #[inline]
    pub unsafe fn truncate(&self, mark: HandleMark) {
        self.top.set(mark);
    }

    /// Starts a frame of native code at `floor`, or goes back to an older one. Returns the floor of the frame so far.
    ///
    /// # Safety
    /// `floor` is a mark of these handles, and is replaced before those below it are dropped.
    #[inline]
    pub unsafe fn replace_floor(&self, floor: HandleMark) -> HandleMark {
        self.floor.replace(floor)
    }

    /// A new slot that holds `object`.
    #[inline]
    pub(crate) fn push(&self, object: ObjectRef) -> &Slot {
        if self.top().0.0.is_multiple_of(SEGMENT_SIZE) {
            self.enter_next_segment();
        }
        let slot = self.top().0;
        self.top.set(HandleMark(slot + SLOT));
        // SAFETY: the segment had room, and stays for as long as the slot is in use.
        let slot: &Slot = unsafe { &*slot.as_ptr() };
        slot.store(Some(object));
        slot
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

    /// A slot that holds `object` for as long as the newest frame of native code lasts. It may be a deleted one.
    #[inline]
    pub fn push_or_reuse(&self, object: ObjectRef) -> &Slot {
        if !self.holes.borrow().is_empty()
            && let Some(hole) = self.take_hole()
        {
            hole.store(Some(object));
            return hole;
        }
        self.push(object)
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

    /// Whether `root` is the address of a handle that has been neither deleted nor dropped.
    pub fn holds(&self, root: Address) -> bool {
        let start = Address(root.0 / SEGMENT_SIZE * SEGMENT_SIZE);
        let Some(&number) = self.numbers.borrow().get(&start) else { return false };
        let segment = &self.segments.borrow()[number];
        let slot = root.0.checked_sub(segment.bottom().0.0).map(|offset| &segment.slots[offset / SLOT.0]);
        (number, root) < self.top().position() && slot.is_some_and(|it| it.address() == root && it.load().is_some())
    }

    /// Frees one slot. Any other root, such as an argument in a native method's frame, is left alone.
    ///
    /// # Safety
    /// `root` is a handle's, which is not used again. No open scope began after it was made.
    pub unsafe fn delete(&self, root: Address) {
        // SAFETY: the caller's contract.
        let slot: &Slot = unsafe { &*root.as_ptr() };
        let end = HandleMark(root + SLOT);
        if end == self.top() && end != self.floor.get() {
            return self.top.set(HandleMark(slot.address()));
        }
        let segment = Address(slot.address().0 / SEGMENT_SIZE * SEGMENT_SIZE);
        if let Some(&number) = self.numbers.borrow().get(&segment) {
            slot.store(None);
            self.holes.borrow_mut().insert((number, slot.address()));
        }
    }

    /// # Safety
    /// What is loaded from the slots is not kept across a safepoint, and only a collector changes them.
    pub unsafe fn for_each(&self, mut visit: impl FnMut(&Slot)) {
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
    ///
    /// # Safety
    /// No inner scope is open.
    pub unsafe fn retire(&self) {
        if self.top() != self.segments.borrow()[0].bottom() {
            // SAFETY: a handle that has been emptied panics when it is used.
            unsafe { self.for_each(|slot| slot.store(None)) };
            let Self { segments, numbers, .. } = Self::new();
            self.numbers.swap(&numbers);
            std::mem::forget(self.segments.replace(segments.into_inner()));
        }
        // SAFETY: the handles that are left lie in segments that are no longer these.
        unsafe { self.clear() };
    }

    /// Drops all handles.
    ///
    /// # Safety
    /// No inner scope is open, and none of them is used again.
    pub unsafe fn clear(&self) {
        let bottom = self.segments.borrow()[0].bottom();
        self.top.set(bottom);
        self.floor.set(bottom);
        self.holes.borrow_mut().clear();
        self.shrink();
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn object(bits: u32) -> ObjectRef {
        // SAFETY: the reference is never followed.
        unsafe { ObjectRef::from_bits(bits) }.unwrap()
    }

    fn contents(handles: &LocalHandles) -> Vec<u32> {
        let mut all = Vec::new();
        // SAFETY: there is no heap here.
        unsafe { handles.for_each(|slot| all.push(slot.load().map_or(0, ObjectRef::bits))) };
        all
    }

    #[test]
    fn a_scope_ends_at_its_mark_in_any_segment() {
        let handles = LocalHandles::new();
        let marks: Vec<_> = (1..=3000).map(|bits| (handles.top(), handles.push(object(bits)))).collect();
        for (count, &(mark, _)) in marks.iter().enumerate().rev() {
            // SAFETY: the marks are taken from the newest, and no slot is used.
            unsafe { handles.truncate(mark) };
            handles.shrink();
            assert!(contents(&handles).into_iter().eq(1..=count as u32));
        }
    }

    #[test]
    fn a_deleted_slot_serves_again_only_in_its_own_frame() {
        let handles = LocalHandles::new();
        let [first, _] = [1, 2].map(|bits| handles.push(object(bits)).address());
        let start = handles.top();
        // SAFETY: the first slot is not used again, and the inner frame ends below.
        let outer = unsafe {
            handles.delete(first);
            handles.replace_floor(start)
        };
        handles.push_or_reuse(object(3));
        assert_eq!(contents(&handles), [0, 2, 3]);
        // SAFETY: the inner frame's slot is not used again.
        unsafe {
            handles.replace_floor(outer);
            handles.truncate(start);
        }
        handles.push_or_reuse(object(4));
        assert_eq!(contents(&handles), [4, 2]);
    }
}
