//! What concurrent marking knows: which objects were old when it began, and which of those it has reached.

use std::io;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::Relaxed};

use bromo_layout::address_space::Range;
use bromo_layout::{Address, Bytes, ObjectRef};

use super::{RegionId, RegionMap};
use crate::marking::Liveness;
use crate::memory::{HeapMemory, SideTable, WORD};
use crate::parallel::Sharing;

const BITS: usize = u64::BITS as usize;

pub struct Snapshot {
    /// Each old region's top at the start of marking, and zero for the others. All above it counts as live.
    limits: RegionMap<AtomicU64>,
    marked_sizes: RegionMap<AtomicU64>,
    /// A bit for the first word of each marked object.
    bitmap: SideTable<AtomicU64>,
    is_complete: AtomicBool,
}

impl Snapshot {
    pub fn new(heap: &mut HeapMemory) -> io::Result<Self> {
        let bitmap = heap.side_table(Bytes(BITS * WORD.0))?;
        Ok(Self { limits: RegionMap::new()?, marked_sizes: RegionMap::new()?, bitmap, is_complete: false.into() })
    }

    pub fn include(&self, id: RegionId, top: Address) {
        self.limits.of(id).store(top.0 as u64, Relaxed);
    }

    /// All that the region holds counts as live from now on.
    pub fn exclude(&self, id: RegionId) {
        if self.limits.of(id).load(Relaxed) != 0 {
            self.include(id, Address::NULL);
            self.marked_sizes.of(id).store(0, Relaxed);
        }
    }

    /// From now on unmarked objects are dead, and must not be read: their classes and referents may be gone.
    pub fn complete(&self) {
        self.is_complete.store(true, Relaxed);
    }

    pub fn reset(&self) {
        self.is_complete.store(false, Relaxed);
        self.limits.reset();
        self.marked_sizes.reset();
        self.bitmap.reset();
    }

    /// The part of the region that marking judges.
    pub fn part_of(&self, id: RegionId) -> Range {
        let start = id.range().start;
        Range { start, end: Address(self.limits.of(id).load(Relaxed) as usize).max(start) }
    }

    /// Below this, in the region of `address`, only marked objects may be read.
    #[inline]
    pub fn unparsable_below(&self, address: Address) -> Address {
        Address(if self.is_complete.load(Relaxed) { self.limits.at(address).load(Relaxed) as usize } else { 0 })
    }

    /// A humongous object counts in its first region.
    pub fn marked_size(&self, id: RegionId) -> Bytes {
        Bytes(self.marked_sizes.of(id).load(Relaxed) as usize)
    }

    /// Where the first marked object in `range` starts, or else the range's end.
    #[inline]
    pub fn next_marked(&self, range: Range) -> Address {
        let mut word = range.start.0 / WORD.0;
        while word * WORD.0 < range.end.0 {
            let bits = self.bitmap[word / BITS].load(Relaxed) >> (word % BITS);
            if bits != 0 {
                return Address((word + bits.trailing_zeros() as usize) * WORD.0).min(range.end);
            }
            word = (word / BITS + 1) * BITS;
        }
        range.end
    }
}

impl Liveness for Snapshot {
    #[inline(always)]
    fn covers(&self, object: ObjectRef) -> bool {
        (object.address().0 as u64) < self.limits.at(object.address()).load(Relaxed)
    }

    #[inline(always)]
    fn is_marked(&self, object: ObjectRef) -> bool {
        let word = object.address().0 / WORD.0;
        self.bitmap[word / BITS].load(Relaxed) & 1 << (word % BITS) != 0
    }

    #[inline(always)]
    fn mark(&self, object: ObjectRef, sharing: Sharing) -> bool {
        let word = object.address().0 / WORD.0;
        sharing.set_bit(&self.bitmap[word / BITS], word % BITS)
    }

    #[inline(always)]
    fn measure(&self, object: ObjectRef, sharing: Sharing) {
        sharing.add(self.marked_sizes.at(object.address()), object.size().0 as u64);
    }
}
