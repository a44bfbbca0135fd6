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
    /// The foundation of AVX-512, with BW, CD, DQ and VL.
    pub avx512: bool,
    /// Its later parts: VBMI, VBMI2, BITALG, VPOPCNTDQ and GFNI.
    pub avx512_bits: bool,
    pub fma: bool,
    pub f16c: bool,
    pub aes: bool,
    pub pclmul: bool,
    pub sha: bool,
}

impl CpuFeatures {
    /// Those of the processor that the program runs on.
    pub fn detect() -> Self {
        use std::arch::is_x86_feature_detected as has;
        let avx512 = has!("avx512f") && has!("avx512bw") && has!("avx512cd") && has!("avx512dq") && has!("avx512vl");
        let has_bytes = has!("avx512vbmi") && has!("avx512vbmi2") && has!("gfni");
        Self {
            sse4_1: has!("sse4.1"),
            sse4_2: has!("sse4.2"),
            popcnt: has!("popcnt"),
            lzcnt: has!("lzcnt"),
            bmi1: has!("bmi1"),
            bmi2: has!("bmi2"),
            avx: has!("avx"),
            avx2: has!("avx2"),
            avx512,
            avx512_bits: avx512 && has_bytes && has!("avx512bitalg") && has!("avx512vpopcntdq"),
            fma: has!("fma"),
            f16c: has!("f16c"),
            aes: has!("aes"),
            pclmul: has!("pclmulqdq"),
            sha: has!("sha"),
        }
    }

    /// Whether loops can be vectorised, and the bulk operations on arrays have code.
    pub fn has_vectors(self) -> bool {
        self.avx2
    }

    /// Without the extensions whose vectors have more than so many bytes.
    #[must_use]
    pub fn with_vectors_up_to(self, bytes: u32) -> Self {
        let avx512 = self.avx512 && bytes >= 64;
        Self { avx2: self.avx2 && bytes >= 32, avx512, avx512_bits: self.avx512_bits && avx512, ..self }
    }

    /// The bytes of the widest vector, or zero.
    pub fn vector_size(self) -> u32 {
        match (self.has_vectors(), self.avx512) {
            (false, _) => 0,
            (true, false) => 32,
            (true, true) => 64,
        }
    }

    /// The JDK's names for the extensions that give vectors of so many bytes.
    pub fn names_for_vectors(bytes: u32) -> &'static str {
        match bytes {
            64.. => "avx avx2 avx512f avx512dq",
            32.. => "avx avx2",
            _ => "",
        }
    }

    /// The size of the vectors of loops, which have not asked for any.
    /// The first processors with AVX-512 slow down for it.
    pub fn loop_vector_size(self) -> u32 {
        if self.avx512_bits { self.vector_size() } else { self.vector_size().min(32) }
    }

    /// Whether one instruction converts between a float and one of 16 bits.
    pub fn has_half_floats(self) -> bool {
        self.f16c
    }

    /// Whether one instruction gathers the bits under a mask, and one spreads them.
    pub fn has_bit_compression(self) -> bool {
        self.bmi2
    }

    /// Whether a few instructions reverse the bits of a number.
    pub fn has_bit_reversal(self) -> bool {
        self.avx512_bits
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
