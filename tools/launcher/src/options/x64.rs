//! The flags that HotSpot has only on x86-64, or whose values depend on that.

use bromo_arch::CpuFeatures;

use super::Flags;

impl Flags {
    /// The most bytes that these let a vector have.
    pub(crate) fn vector_limit(&self) -> u32 {
        self.max_vector_size.min(8 << self.use_avx.min(3))
    }
}

/// Their values when the optimiser uses `cpu`.
pub(super) fn numbers(cpu: CpuFeatures) -> [(&'static str, usize); 2] {
    let level = usize::from(cpu.avx) + usize::from(cpu.avx2) + usize::from(cpu.avx512);
    [("UseAVX", level), ("MaxVectorSize", cpu.vector_size() as usize)]
}

/// Libraries take this one to say that the processor is AMD's.
pub(super) fn switches() -> [(&'static str, bool); 1] {
    [("UseXmmI2F", std::arch::is_x86_feature_detected!("sse4a"))]
}
