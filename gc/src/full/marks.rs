//! The side table of a full collection, which holds both the marks and the new addresses.
//!
//! The heap is divided into blocks of 64 words. The objects that start in one block move together, so an object's new
//! address is that of its block plus the live words before it, as in Kermany and Petrank's Compressor. No header is
//! overwritten, and references can be adjusted in the same pass that moves the objects.

use std::io;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use bromo_layout::address_space::Range;
use bromo_layout::{Address, Bytes, ObjectRef};

use crate::marking::Liveness;
use crate::memory::{HeapMemory, SideTable, WORD, Zeroable};
use crate::parallel::Sharing;

const BLOCK_WORDS: usize = u64::BITS as usize;
const BLOCK_SIZE: Bytes = Bytes(BLOCK_WORDS * WORD.0);

/// The live objects that start in one block.
pub struct Block {
    /// A bit for each of their words that lies in the block.
    live: AtomicU64,
    /// The size of them all, until the block has a destination. Then the address where the first of them goes.
    size_or_destination: AtomicU64,
}

// SAFETY: its fields are integers.
unsafe impl Zeroable for Block {}

impl Block {
    pub fn live_size(&self) -> Bytes {
        Bytes(self.size_or_destination.load(Relaxed) as usize)
    }

    pub fn move_to(&self, destination: Address) {
        self.size_or_destination.store(destination.0 as u64, Relaxed);
    }
}

pub struct Marks(SideTable<Block>);

/// The object's block, and its first word within that.
#[inline]
fn position(object: ObjectRef) -> (usize, usize) {
    let word = object.address().0 / WORD.0;
    (word / BLOCK_WORDS, word % BLOCK_WORDS)
}

/// The lowest `count` bits, or all of them.
#[inline]
fn low_bits(count: usize) -> u64 {
    if count < BLOCK_WORDS { (1 << count) - 1 } else { u64::MAX }
}

fn blocks_of(range: Range) -> std::ops::Range<usize> {
    range.start.0 / BLOCK_SIZE.0..range.end.0.div_ceil(BLOCK_SIZE.0)
}

impl Marks {
    pub fn new(heap: &mut HeapMemory) -> io::Result<Self> {
        heap.side_table(BLOCK_SIZE).map(Self)
    }

    pub fn reset(&self) {
        self.0.reset();
    }

    pub fn blocks(&self, range: Range) -> &[Block] {
        &self.0[blocks_of(range)]
    }

    /// Where a marked object goes, once its block has a destination.
    #[inline]
    pub fn destination(&self, object: ObjectRef) -> Address {
        let (block, word) = position(object);
        let block = &self.0[block];
        let words_before = (block.live.load(Relaxed) & low_bits(word)).count_ones() as usize;
        Address(block.size_or_destination.load(Relaxed) as usize + words_before * WORD.0)
    }

    /// The measured objects that start in `range`, with their sizes. Each may be overwritten once it has been returned.
    #[inline]
    pub fn objects_in(&self, range: Range) -> impl Iterator<Item = (ObjectRef, Bytes)> {
        blocks_of(range).flat_map(|block| {
            let mut rest = self.0[block].live.load(Relaxed);
            std::iter::from_fn(move || {
                let word = (rest != 0).then(|| rest.trailing_zeros() as usize)?;
                // SAFETY: the first live word after the end of an object starts the next.
                let object = unsafe { ObjectRef::at(Address((block * BLOCK_WORDS + word) * WORD.0)) };
                let size = object.size();
                rest &= !low_bits(word + size.0 / WORD.0);
                Some((object, size))
            })
        })
    }
}

impl Liveness for Marks {
    #[inline(always)]
    fn covers(&self, _object: ObjectRef) -> bool {
        true
    }

    #[inline(always)]
    fn is_marked(&self, object: ObjectRef) -> bool {
        let (block, word) = position(object);
        self.0[block].live.load(Relaxed) & 1 << word != 0
    }

    #[inline(always)]
    fn mark(&self, object: ObjectRef, sharing: Sharing) -> bool {
        let (block, word) = position(object);
        sharing.set_bit(&self.0[block].live, word)
    }

    #[inline(always)]
    fn measure(&self, object: ObjectRef, sharing: Sharing) {
        let ((block, word), size) = (position(object), object.size());
        let block = &self.0[block];
        // The bits after the first are still clear, so adding sets them.
        sharing.add(&block.live, (low_bits(size.0 / WORD.0) - 1) << word);
        sharing.add(&block.size_or_destination, size.0 as u64);
    }
}
