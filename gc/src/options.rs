//! What the user asks of the heap.

use std::io;

use bromo_layout::Bytes;
use bromo_layout::address_space::HEAP;

/// The largest heap that 32-bit references reach.
pub const MAX_HEAP: Bytes = HEAP.size();

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct HeapOptions {
    /// `-Xms`. The heap keeps this much memory once it has used it.
    pub minimum: Bytes,
    /// `-Xmx`
    pub maximum: Bytes,
    /// `-Xmn`
    pub maximum_young: Option<Bytes>,
    /// Checks the heap before and after each collection.
    pub verify: bool,
}

impl HeapOptions {
    /// Rounds the maximum up to at least `smallest`, and to a multiple of `unit`.
    pub(crate) fn checked(self, smallest: Bytes, unit: Bytes) -> io::Result<Self> {
        if self.maximum > MAX_HEAP {
            let message = format!("the heap cannot be larger than {} MiB", MAX_HEAP.0 >> 20);
            return Err(io::Error::new(io::ErrorKind::InvalidInput, message));
        }
        let maximum = self.maximum.max(smallest).align_up(unit);
        Ok(Self { minimum: self.minimum.min(maximum), maximum, ..self })
    }
}
