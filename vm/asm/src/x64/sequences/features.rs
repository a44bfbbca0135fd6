//! What the processor offers beyond SSE2.

/// The default is a processor with none of them.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct CpuFeatures {
    pub sse4_1: bool,
    pub sse4_2: bool,
    pub popcnt: bool,
    pub lzcnt: bool,
    pub bmi1: bool,
    pub bmi2: bool,
    pub avx: bool,
    pub avx2: bool,
    pub fma: bool,
    pub aes: bool,
    pub pclmul: bool,
    pub sha: bool,
}

impl CpuFeatures {
    pub fn detect() -> Self {
        use std::arch::is_x86_feature_detected as has;
        Self {
            sse4_1: has!("sse4.1"),
            sse4_2: has!("sse4.2"),
            popcnt: has!("popcnt"),
            lzcnt: has!("lzcnt"),
            bmi1: has!("bmi1"),
            bmi2: has!("bmi2"),
            avx: has!("avx"),
            avx2: has!("avx2"),
            fma: has!("fma"),
            aes: has!("aes"),
            pclmul: has!("pclmulqdq"),
            sha: has!("sha"),
        }
    }
}
