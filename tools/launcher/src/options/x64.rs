//! The flags that HotSpot has only on x86-64, or whose values depend on that.

use bromo_arch::CpuFeatures;

/// Their values when the optimiser uses `cpu`.
pub(super) fn numbers(cpu: CpuFeatures) -> [(&'static str, usize); 2] {
    [("UseAVX", if cpu.avx2 { 2 } else { 0 }), ("MaxVectorSize", if cpu.avx2 { 32 } else { 0 })]
}
