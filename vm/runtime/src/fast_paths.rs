//! What a collector asks of generated code. It describes; `arch` emits, once for all tiers.

/// Allocation is the same for every collector: a bump in the thread's zeroed [`Tlab`](bromo_layout::thread::Tlab).
///
/// The barriers hold for every way to write a reference into the heap: stores, swaps and compare-and-swap. Bulk copies go
/// through [`Leaf::CopyReferences`](crate::Leaf). Stores into an object that the inline path has just allocated need no
/// barrier until the next safepoint; an object from a slow path may be old, and does.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct FastPaths {
    pub before_store: PreBarrier,
    pub after_store: PostBarrier,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum PreBarrier {
    #[default]
    None,
    /// While the thread's `is_marking` is set, each overwritten reference and each referent read from a
    /// `java.lang.ref.Reference` goes to [`SlowPath::KeepAlive`](crate::SlowPath).
    Snapshot,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum PostBarrier {
    #[default]
    None,
    /// Writes `dirty` to the card of the slot's own address, in the thread's `card_table`, unless the card has that
    /// value. It is read with no fence after the store. Storing null needs no mark.
    Card { shift: u8, dirty: u8 },
}
