//! What a reference into each region means to the collector. The inner loops ask this, and take no lock.

use std::io;
use std::sync::atomic::{AtomicU8, Ordering::Relaxed};

use bromo_layout::Address;

use super::{RegionId, RegionMap};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
#[repr(u8)]
pub enum RegionState {
    /// Old, free, or outside the heap. References to it are not tracked.
    Untracked,
    /// Old, and waits for a mixed pause. Old slots that refer to it are in its remembered set, or on marked cards.
    Candidate,
    /// In the next pause's collection set. Old slots that refer to it are on marked cards.
    Young,
    /// A humongous object that is tracked like a young one.
    Reached,

    // The rest occur only in a pause.
    /// A humongous array that is freed unless it is reached.
    Unreached,
    /// Young, and being evacuated.
    Evacuated,
    /// Old, and being evacuated.
    EvacuatedOld,
    /// Young, but its live objects are retained.
    Pinned,
}

impl RegionState {
    #[inline(always)]
    pub fn is_collected(self) -> bool {
        self >= Self::Evacuated
    }
}

pub struct RegionStates(RegionMap<AtomicU8>);

impl RegionStates {
    pub fn new() -> io::Result<Self> {
        RegionMap::new().map(Self)
    }

    #[inline(always)]
    pub fn at(&self, address: Address) -> RegionState {
        // SAFETY: an entry is zero, or was stored from a `RegionState`.
        unsafe { std::mem::transmute(self.0.at(address).load(Relaxed)) }
    }

    pub fn set(&self, id: RegionId, region_state: RegionState) {
        self.0.of(id).store(region_state as u8, Relaxed);
    }

    /// Does nothing unless the region's state is `old`.
    pub fn change(&self, id: RegionId, old: RegionState, new: RegionState) {
        let _ = self.0.of(id).compare_exchange(old as u8, new as u8, Relaxed, Relaxed);
    }

    pub fn reset(&self) {
        self.0.reset();
    }
}
