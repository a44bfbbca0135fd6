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
    /// Those of the processor that the program runs on.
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

    /// Whether loops can be vectorised, and the bulk operations on arrays have code.
    pub fn has_vectors(self) -> bool {
        self.avx2
    }

    /// Whether one instruction rounds a double down, up or to the nearest whole number.
    pub fn has_rounding(self) -> bool {
        self.sse4_1
    }

    /// Whether one instruction gives `a * b + c`, rounded once.
    pub fn has_fused_multiply_add(self) -> bool {
        self.fma
    }

    /// Whether one instruction counts leading zeros, in any number.
    pub fn has_leading_zeros(self) -> bool {
        self.lzcnt
    }

    /// The same for trailing zeros.
    pub fn has_trailing_zeros(self) -> bool {
        self.bmi1
    }

    /// Whether one instruction counts the bits that are set.
    pub fn has_bit_count(self) -> bool {
        self.popcnt
    }

    /// Whether there are instructions for the rounds of AES.
    pub fn has_aes(self) -> bool {
        self.aes
    }

    /// Whether one instruction multiplies polynomials, as GHASH does.
    pub fn has_carryless_multiply(self) -> bool {
        self.pclmul
    }

    /// Whether there are instructions for the rounds of SHA-1 and SHA-256.
    pub fn has_sha(self) -> bool {
        self.sha
    }
}
