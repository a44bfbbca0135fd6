//! The reference maps that a carrier has lately used. It needs one for each frame at each yield, and the shared ones
//! take a search or a lock.

use crate::Thread;
use crate::stack::frames::{Frame, FrameKind};
use crate::stack::stack_maps;

const INDEX_BITS: u32 = 9;

#[derive(Clone, Default)]
struct Entry {
    /// No frame has the key zero.
    key: u64,
    /// Code and classes are freed only in collections, after which their addresses may mean something else.
    collections: u32,
    offsets: Vec<i32>,
}

/// Direct-mapped, and empty until the first yield.
#[derive(Default)]
pub(crate) struct RecentMaps(Vec<Entry>);

impl RecentMaps {
    /// Where a frame that is calling a method has references, as offsets from its frame pointer.
    #[inline]
    pub fn offsets(&mut self, thread: &Thread, frame: &Frame, kind: FrameKind<'_>) -> &[i32] {
        let key = match kind {
            FrameKind::Optimized(code, offset) => u64::from(code.start.0 + offset),
            _ => u64::from(frame.body().bits()) << 32 | u64::from(frame.bci()),
        };
        self.0.resize_with(1 << INDEX_BITS, Entry::default);
        let entry = &mut self.0[(key.wrapping_mul(0x9e37_79b9_7f4a_7c15) >> (64 - INDEX_BITS)) as usize];
        let collections = thread.vm.collections.stops();
        if (entry.key, entry.collections) != (key, collections) {
            *entry = Entry { key, collections, offsets: offsets_in(thread, frame) };
        }
        &entry.offsets
    }
}

/// The same for any frame, without a cache.
#[cold]
pub(super) fn offsets_in(thread: &Thread, frame: &Frame) -> Vec<i32> {
    if matches!(frame.kind(), FrameKind::Unoptimized) {
        thread.vm.compilation.note_frozen(frame.body().method);
    }
    let mut roots = Vec::new();
    stack_maps::add_roots(thread.vm, frame, &mut roots);
    roots.iter().map(|slot| slot.address().0.wrapping_sub(frame.pointer.0.0) as i32).collect()
}
