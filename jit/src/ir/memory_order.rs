//! What other threads may see of memory accesses.
//!
//! Passes treat all orders but the plain one alike: the access stays, and nothing that was known of memory outlives it.
//! A back end emits only what its processor needs for each.

pub use bromo_runtime::intrinsics::MemoryOrder;

/// Which accesses before a fence stay ahead of which after it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Fence {
    /// Loads, ahead of all.
    Acquire,
    /// All, ahead of stores.
    Release,
    /// Stores, ahead of stores.
    StoreStore,
    /// All, ahead of all.
    Full,
    /// The stores that initialise an object, ahead of any that lets another thread find it. A thread that reads the
    /// reference in a race then still sees the header, the zeros and the final fields (JLS 17.5).
    ///
    /// Loads may move across it. If it has an operand, it is for that object alone, and goes if the allocation does.
    Publication,
}
