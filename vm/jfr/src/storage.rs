//! Events that are not yet in a file.

use std::collections::VecDeque;

const BLOCK_SIZE: usize = 64 << 10;

/// Blocks of whole records, from the oldest.
#[derive(Default)]
pub(crate) struct Storage {
    blocks: VecDeque<Vec<u8>>,
    size: usize,
    /// The bytes that were dropped to keep within the limit.
    pub dropped: usize,
}

impl Storage {
    /// Adds whole records, and drops the oldest blocks if there are more than `limit` bytes.
    pub fn append(&mut self, records: &[u8], limit: usize) {
        while self.size > limit
            && let Some(oldest) = self.blocks.pop_front()
        {
            self.size -= oldest.len();
            self.dropped += oldest.len();
        }
        self.size += records.len();
        match self.blocks.back_mut() {
            Some(block) if block.len() + records.len() <= BLOCK_SIZE => block.extend_from_slice(records),
            _ => {
                let mut block = Vec::with_capacity(BLOCK_SIZE.max(records.len()));
                block.extend_from_slice(records);
                self.blocks.push_back(block);
            }
        }
    }

    pub fn size(&self) -> usize {
        self.size
    }

    pub fn take(&mut self) -> VecDeque<Vec<u8>> {
        self.size = 0;
        std::mem::take(&mut self.blocks)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_oldest_blocks_make_room() {
        let mut storage = Storage::default();
        for number in 0..5 {
            storage.append(&[number; BLOCK_SIZE], 2 * BLOCK_SIZE);
        }
        assert_eq!(storage.dropped, 2 * BLOCK_SIZE);
        assert_eq!(Vec::from_iter(storage.take().iter().map(|block| block[0])), [2, 3, 4]);
    }
}
