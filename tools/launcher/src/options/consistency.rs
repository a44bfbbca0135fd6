//! Checks the `-XX` options against each other, and resolves those that stand for a default.

use bromo_runtime::FreeRatios;

use super::flags::DEFAULT_STACK_KB;
use super::{Flags, GivenFlag};
use crate::error::{Result, error};

/// HotSpot's least, so that a command line that works there works here.
const MIN_STACK_KB: u64 = 136;
const MIN_HEAP: u64 = 2 << 20;
const MIN_INITIAL_HEAP: u64 = 1 << 20;
/// More threads of one kind would only cost memory.
const MOST_THREADS: u32 = 1024;
/// No method has more bytecode.
const LARGEST_METHOD: u32 = 65_535;
/// The goals that stand for the other collectors.
const SHORT_PAUSE_MILLIS: u32 = 2;
const LONG_PAUSE_MILLIS: u32 = 200;

impl Flags {
    pub(super) fn settled(mut self, given: &[GivenFlag]) -> Result<Self> {
        if self.use_g1_gc && self.use_epsilon_gc {
            return Err(error!("Multiple garbage collectors selected"));
        }
        self.use_g1_gc = !self.use_epsilon_gc;
        self.settle_pause_goal(given);
        self.settle_heap(given)?;

        self.active_processor_count = self.active_processor_count.filter(|&count| count != 0);
        for threads in [&mut self.parallel_gc_threads, &mut self.concurrent_gc_threads, &mut self.compiler_count] {
            *threads = threads.filter(|&count| count != 0).map(|count| count.min(MOST_THREADS));
        }
        self.max_trivial_size = self.max_trivial_size.min(LARGEST_METHOD);

        match self.thread_stack_size_kb {
            0 => self.thread_stack_size_kb = DEFAULT_STACK_KB,
            1..MIN_STACK_KB => {
                return Err(error!(
                    "The Java thread stack size specified is too small. Specify at least {MIN_STACK_KB}k"
                ));
            }
            _ => {}
        }
        Ok(self)
    }

    /// The choice of another of HotSpot's collectors says what the user cares for.
    fn settle_pause_goal(&mut self, given: &[GivenFlag]) {
        if given.iter().any(|flag| flag.name == "MaxGCPauseMillis") {
            return;
        }
        if self.use_zgc || self.use_shenandoah_gc {
            self.max_gc_pause_millis = SHORT_PAUSE_MILLIS;
        } else if self.use_parallel_gc {
            self.max_gc_pause_millis = LONG_PAUSE_MILLIS;
        }
    }

    fn settle_heap(&mut self, given: &[GivenFlag]) -> Result<()> {
        // A percentage takes precedence over its older form.
        let percentage = |name: &str, parts: Option<u32>| {
            parts.filter(|_| given.iter().all(|flag| flag.name != name)).map(|parts| 100.0 / f64::from(parts))
        };
        self.max_ram_percentage =
            percentage("MaxRAMPercentage", self.max_ram_fraction).unwrap_or(self.max_ram_percentage);
        self.min_ram_percentage =
            percentage("MinRAMPercentage", self.min_ram_fraction).unwrap_or(self.min_ram_percentage);
        self.initial_ram_percentage =
            percentage("InitialRAMPercentage", self.initial_ram_fraction).or(self.initial_ram_percentage);

        self.initial_heap_size = self.initial_heap_size.filter(|&size| size != 0);
        if let Some(size @ ..MIN_INITIAL_HEAP) = self.initial_heap_size {
            return Err(error!("Too small initial heap: {size} bytes. Specify at least {}m", MIN_INITIAL_HEAP >> 20));
        }
        if let Some(max) = self.max_heap_size {
            if max < MIN_HEAP {
                return Err(error!("Too small maximum heap: {max} bytes. Specify at least {}m", MIN_HEAP >> 20));
            }
            if self.initial_heap_size > Some(max) {
                return Err(error!("Initial heap size set to a larger value than the maximum heap size"));
            }
            if self.min_heap_size > Some(max) {
                return Err(error!("Incompatible minimum and maximum heap sizes specified"));
            }
        }
        // Under that collector, HotSpot's defaults leave room for any value of the other ratio.
        if !self.free_ratios().are_in_order() && self.use_parallel_gc {
            self.min_heap_free_ratio.get_or_insert(0);
            self.max_heap_free_ratio.get_or_insert(100);
        }
        if !self.free_ratios().are_in_order() {
            let [least, most] = self.free_ratios().or_usual();
            return Err(error!("MinHeapFreeRatio ({least}) must be less than or equal to MaxHeapFreeRatio ({most})"));
        }
        Ok(())
    }

    pub(crate) fn free_ratios(&self) -> FreeRatios {
        FreeRatios { least: self.min_heap_free_ratio, most: self.max_heap_free_ratio }
    }
}
