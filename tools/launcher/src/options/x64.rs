//! The flags that HotSpot has only on x86-64, or whose values depend on that.

use bromo_arch::CpuFeatures;

use super::flag_value::Setting;
use super::hotspot::Treatment;

/// A level of AVX stands for the size of its vectors. The setting is valid.
pub(super) fn treatment(name: &str, setting: Setting) -> Option<Treatment> {
    (name == "UseAVX").then_some(match setting {
        Setting::Value("0" | "1") => Treatment::Synonym("-XX:MaxVectorSize=16"),
        Setting::Value("2") => Treatment::Synonym("-XX:MaxVectorSize=32"),
        _ => Treatment::Satisfied,
    })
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
