//! The least and the largest size of the heap, from the options and the memory that there is.

use bromo_gc::{MAX_HEAP, REGION_SIZE};
use bromo_layout::Bytes;

use crate::error::{Result, error};
use crate::options::Flags;

/// Below this a heap counts as small, and may take a larger share.
const SMALL_HEAP: Bytes = Bytes::mib(125);

#[derive(Debug, PartialEq, Eq)]
pub(crate) struct HeapSize {
    pub minimum: Bytes,
    pub maximum: Bytes,
}

impl HeapSize {
    /// `memory` is asked only if a size depends on it.
    pub fn new(flags: &Flags, memory: impl Fn() -> Bytes) -> Result<Self> {
        let bytes = |size: Option<u64>| size.map(|size| Bytes(size as usize));
        let memory = std::cell::LazyCell::new(|| bytes(flags.max_ram).unwrap_or_else(memory));
        // Half of a limited address space is left for stacks, classes and native code.
        let most = bromo_os::limits::address_space().map_or(MAX_HEAP, |limit| MAX_HEAP.min(Bytes(limit.0 / 2)));
        let share = |percentage: f64| Bytes((memory.0 as f64 * percentage / 100.0) as usize).min(most);
        let (given, least) = (bytes(flags.initial_heap_size), bytes(flags.min_heap_size));
        let usual = || {
            let by_memory = share(flags.max_ram_percentage).max(share(flags.min_ram_percentage).min(SMALL_HEAP));
            if flags.ergo_heap_size_limit == 0 {
                by_memory
            } else {
                by_memory.min(Bytes(flags.ergo_heap_size_limit as usize))
            }
        };
        let maximum = bytes(flags.max_heap_size).unwrap_or_else(|| usual().max(given.max(least).unwrap_or_default()));
        if maximum > MAX_HEAP {
            return Err(error!(
                "A heap of {} MiB is more than bromo's largest, {} MiB",
                maximum.0 >> 20,
                MAX_HEAP.0 >> 20
            ));
        }
        let minimum = given.or(flags.initial_ram_percentage.map(share)).max(least).unwrap_or_default();
        // Servers check that sizes which were given as equal still are.
        let [minimum, maximum] = [minimum.min(maximum), maximum].map(|size| size.align_up(REGION_SIZE));
        Ok(Self { minimum, maximum })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn mebibytes(flags: &Flags, memory: usize) -> (usize, usize) {
        let size = HeapSize::new(flags, || Bytes::mib(memory)).unwrap();
        (size.minimum.0 >> 20, size.maximum.0 >> 20)
    }

    #[test]
    fn a_small_machine_gives_a_larger_share() {
        let largest = [100, 400, 4000, 400_000].map(|memory| mebibytes(&Flags::default(), memory).1);
        assert_eq!(largest, [50, 125, 1000, MAX_HEAP.0 >> 20]);
    }

    #[test]
    fn equal_shares_give_equal_sizes_within_the_limit_on_the_default() {
        let equal = Flags { max_ram_percentage: 70.0, initial_ram_percentage: Some(70.0), ..Flags::default() };
        assert_eq!(mebibytes(&equal, 1024), (717, 717));
        assert_eq!(mebibytes(&Flags { ergo_heap_size_limit: 100 << 20, ..equal }, 1024), (100, 100));
    }

    #[test]
    fn shares_are_of_the_memory_that_is_assumed() {
        let shares = Flags { max_ram_percentage: 75.0, initial_ram_percentage: Some(50.0), ..Flags::default() };
        assert_eq!(mebibytes(&Flags { max_ram: Some(1 << 30), ..shares.clone() }, 4000), (512, 768));
        assert_eq!(mebibytes(&Flags { max_heap_size: Some(64 << 20), ..shares }, 4000), (64, 64));
    }
}
