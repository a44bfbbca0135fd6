//! What the user asks of the heap.

use std::io;
use std::num::NonZeroU32;
use std::time::Duration;

use bromo_layout::Bytes;
use bromo_layout::address_space::HEAP;
use bromo_runtime::FreeRatios;

/// The largest heap that 32-bit references reach.
pub const MAX_HEAP: Bytes = HEAP.size();

#[derive(Clone, Copy, Debug)]
pub struct HeapOptions {
    /// `-Xms`. The heap keeps this much memory once it has used it.
    pub minimum: Bytes,
    /// `-Xmx`
    pub maximum: Bytes,
    /// `-Xmn`
    pub maximum_young: Option<Bytes>,
    pub pause_goal: Duration,
    /// The most threads that work in a pause, and beside the program.
    pub parallel_workers: usize,
    pub concurrent_workers: usize,
    /// The longest time between two marking cycles.
    pub cycle_interval: Option<Duration>,
    pub free_ratios: FreeRatios,
    /// Gives the first `minimum` bytes their memory at the start.
    pub pretouches: bool,
    /// How long a soft reference is kept after its last use, for each mebibyte that is free.
    pub soft_reference_millis_per_mib: u32,
    pub tlab: TlabOptions,
    /// Checks the heap before and after each pause.
    pub verify: bool,
    /// Makes one in so many copies fail, as if the heap were full.
    pub failure_period: Option<NonZeroU32>,
}

/// How thread-local allocation buffers are sized. The fields are HotSpot's options.
#[derive(Clone, Copy, Debug)]
pub struct TlabOptions {
    pub is_enabled: bool,
    pub is_resized: bool,
    pub initial_size: Option<Bytes>,
    pub smallest: Bytes,
    /// The percentage of eden that may lie unused in buffers at a pause.
    pub waste_percent: u32,
    /// The percentage that the last epoch counts for in a thread's share.
    pub allocation_weight: u32,
    /// A refill may throw away one part in so many of a buffer.
    pub refill_waste_fraction: u32,
    /// What each allocation outside the buffer adds to that.
    pub waste_increment: Bytes,
}

impl Default for TlabOptions {
    fn default() -> Self {
        Self {
            is_enabled: true,
            is_resized: true,
            initial_size: None,
            smallest: Bytes::kib(2),
            waste_percent: 1,
            allocation_weight: 35,
            refill_waste_fraction: 64,
            waste_increment: Bytes(32),
        }
    }
}

impl HeapOptions {
    /// The defaults for a process that may use so many processors.
    pub fn new(maximum: Bytes, processors: usize) -> Self {
        // Beyond eight workers, memory is the bottleneck.
        let parallel_workers = processors.min(8 + processors.saturating_sub(8) / 2);
        Self {
            minimum: Bytes::ZERO,
            maximum,
            maximum_young: None,
            pause_goal: Duration::from_millis(10),
            parallel_workers,
            concurrent_workers: parallel_workers / 2,
            cycle_interval: None,
            free_ratios: FreeRatios::default(),
            pretouches: false,
            soft_reference_millis_per_mib: 1000,
            tlab: TlabOptions::default(),
            verify: false,
            failure_period: None,
        }
    }

    /// Rounds the maximum up to at least `smallest`, and to a multiple of `unit`.
    pub(crate) fn checked(self, smallest: Bytes, unit: Bytes) -> io::Result<Self> {
        if self.maximum > MAX_HEAP {
            let message = format!("the heap cannot be larger than {} MiB", MAX_HEAP.0 >> 20);
            return Err(io::Error::new(io::ErrorKind::InvalidInput, message));
        }
        let maximum = self.maximum.max(smallest).align_up(unit);
        Ok(Self {
            minimum: self.minimum.min(maximum),
            maximum,
            parallel_workers: self.parallel_workers.max(1),
            concurrent_workers: self.concurrent_workers.max(1),
            ..self
        })
    }
}
