//! The events that the VM records, and what the running recordings ask of each.

use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::Relaxed};

macro_rules! kinds {
    ($($name:ident)*) => {
        /// An event of the VM, by its name in the package `jdk`. A release need not have them all.
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub enum Kind {
            $($name,)*
            /// In the package `bromo`.
            DirectorDecision,
        }

        impl Kind {
            pub(crate) const ALL: &[Self] = &[$(Self::$name,)* Self::DirectorDecision];

            pub(crate) const fn name(self) -> &'static str {
                match self {
                    $(Self::$name => concat!("jdk.", stringify!($name)),)*
                    Self::DirectorDecision => "bromo.DirectorDecision",
                }
            }
        }
    };
}

kinds! {
    ExecutionSample NativeMethodSample ObjectAllocationSample

    GarbageCollection YoungGarbageCollection OldGarbageCollection GCPhasePause GCPhaseConcurrent GCHeapSummary
    G1HeapSummary G1GarbageCollection SystemGC GCConfiguration GCHeapConfiguration GCHeapMemoryUsage

    JavaMonitorEnter JavaMonitorWait ThreadPark ThreadSleep ThreadStart ThreadEnd VirtualThreadPinned
    JavaThreadStatistics ThreadAllocationStatistics ThreadCPULoad ThreadDump

    ClassLoad ClassDefine ClassUnload ClassLoadingStatistics

    Compilation CompilationFailure CompilerInlining Deoptimization SafepointBegin SafepointStateSynchronization
    ExecuteVMOperation

    CPULoad CPUInformation CPUTimeStampCounter OSInformation PhysicalMemory ResidentSetSize SwapSpace NativeLibrary
    InitialEnvironmentVariable

    JVMInformation InitialSystemProperty BooleanFlag LongFlag UnsignedLongFlag DoubleFlag StringFlag DataLoss
}

/// Times are in ticks.
#[derive(Default)]
pub(crate) struct Setting {
    pub is_enabled: AtomicBool,
    pub has_stack_trace: AtomicBool,
    pub threshold: AtomicU64,
    /// Between two samples, or the least between two throttled events.
    pub interval: AtomicU64,
    throttled_until: AtomicU64,
}

impl Setting {
    /// Whether the throttle lets an event through now. If so, it holds back the next for one interval.
    pub fn pass_throttle(&self, now: u64) -> bool {
        let interval = self.interval.load(Relaxed);
        let pass = |until| (now >= until && interval != u64::MAX).then(|| now.saturating_add(interval));
        interval == 0 || self.throttled_until.fetch_update(Relaxed, Relaxed, pass).is_ok()
    }

    pub fn set_interval(&self, interval: u64) {
        self.interval.store(interval, Relaxed);
        self.throttled_until.store(0, Relaxed);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_throttle_passes_one_event_in_each_interval() {
        let setting = Setting::default();
        setting.set_interval(10);
        assert_eq!([5, 6, 14, 15, 40].map(|now| setting.pass_throttle(now)), [true, false, false, true, true]);
        setting.set_interval(u64::MAX);
        assert!(!setting.pass_throttle(100));
    }
}
