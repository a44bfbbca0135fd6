//! The side table of a full collection, which holds both the marks and the new addresses.
//!
//! The heap is divided into blocks of 64 words. The objects that start in one block move together, so an object's new
//! address is that of its block plus the live words before it, as in Kermany and Petrank's Compressor. No header is
//! overwritten, and references can be adjusted in the same pass that moves the objects.

use std::io;

use bromo_layout::address_space::Range;
use bromo_layout::{Address, Bytes, ObjectRef};

use crate::memory::{SideTable, WORD, Zeroable};

const BLOCK_WORDS: usize = u64::BITS as usize;
const BLOCK_SIZE: Bytes = Bytes(BLOCK_WORDS * WORD.0);

/// The live objects that start in one block.
pub struct Block {
    /// A bit for each of their words that lies in the block.
    live: u64,
    /// All their words.
    words: u32,
    /// Where the first of them goes, in words from address zero.
    destination: u32,
}

// SAFETY: its fields are integers.
unsafe impl Zeroable for Block {}

impl Block {
    pub fn live_size(&self) -> Bytes {
        Bytes(self.words as usize * WORD.0)
    }

    pub fn move_to(&mut self, destination: Address) {
        self.destination = (destination.0 / WORD.0) as u32;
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
    pub fn new(heap_end: Address) -> io::Result<Self> {
        SideTable::new(heap_end.0 / BLOCK_SIZE.0).map(Self)
    }

    pub fn reset(&mut self) {
        self.0.reset();
    }

    #[inline]
    pub fn is_marked(&self, object: ObjectRef) -> bool {
        let (block, word) = position(object);
        self.0[block].live & 1 << word != 0
    }

    /// Marks the object without touching it, and tells whether that is news.
    #[inline]
    pub fn mark(&mut self, object: ObjectRef) -> bool {
        let (block, word) = position(object);
        let live = &mut self.0[block].live;
        let is_new = *live & 1 << word == 0;
        *live |= 1 << word;
        is_new
    }

    /// Adds the size of a marked object, once.
    #[inline]
    pub fn measure(&mut self, object: ObjectRef) {
        let ((block, word), words) = (position(object), object.size().0 / WORD.0);
        let block = &mut self.0[block];
        block.live |= low_bits(words) << word;
        block.words += words as u32;
    }

    pub fn blocks_mut(&mut self, range: Range) -> &mut [Block] {
        &mut self.0[blocks_of(range)]
    }

    /// Where a marked object goes, once its block has a destination.
    #[inline]
    pub fn destination(&self, object: ObjectRef) -> Address {
        let (block, word) = position(object);
        let block = &self.0[block];
        Address((block.destination + (block.live & low_bits(word)).count_ones()) as usize * WORD.0)
    }

    /// The measured objects that start in `range`, with their sizes. Each may be overwritten once it has been returned.
    #[inline]
    pub fn objects_in(&self, range: Range) -> impl Iterator<Item = (ObjectRef, Bytes)> {
        blocks_of(range).flat_map(|block| {
            let mut rest = self.0[block].live;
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
