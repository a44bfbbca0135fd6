//! Which vector instructions leaf functions use.

use std::arch::is_x86_feature_detected as has;
use std::sync::{LazyLock, OnceLock};

/// Each level includes those before it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Level {
    /// SSE2.
    Bits128,
    /// AVX2, with FMA, BMI2 and carry-less multiplication.
    Bits256,
    /// AVX-512, with the extensions of Ice Lake and Zen 4. Older processors slow down when they use wide vectors.
    Bits512,
}

static LIMIT: OnceLock<Level> = OnceLock::new();
static CURRENT: LazyLock<Level> = LazyLock::new(|| Level::detect().min(*LIMIT.get_or_init(|| Level::Bits512)));

impl Level {
    /// It has no effect once a leaf function has asked for the level.
    pub fn limit_to(self) {
        LIMIT.get_or_init(|| self);
    }

    /// The processor has this level. It is not asked before that is needed, because that is slow in a virtual machine.
    #[inline]
    pub fn current() -> Self {
        *CURRENT
    }

    fn detect() -> Self {
        let has_avx2 = has!("avx2") && has!("fma") && has!("bmi1") && has!("bmi2") && has!("pclmulqdq");
        let has_avx512 = has!("avx512f") && has!("avx512bw") && has!("avx512dq") && has!("avx512vl");
        let has_extensions = has!("avx512vbmi") && has!("avx512ifma") && has!("vaes") && has!("vpclmulqdq");
        match (has_avx2, has_avx512 && has_extensions) {
            (false, _) => Self::Bits128,
            (true, false) => Self::Bits256,
            (true, true) => Self::Bits512,
        }
    }
}

/// Runs `work` in a version that is compiled for the current level. Only what is inlined gains from that, so the
/// closure and the functions that it calls are `#[inline(always)]`.
#[inline(always)]
pub fn vectorized<R>(work: impl FnOnce() -> R) -> R {
    #[target_feature(enable = "avx512f,avx512bw,avx512dq,avx512vl,avx512vbmi,bmi1,bmi2")]
    fn with_avx512<R>(work: impl FnOnce() -> R) -> R {
        work()
    }

    #[target_feature(enable = "avx2,fma,bmi1,bmi2")]
    fn with_avx2<R>(work: impl FnOnce() -> R) -> R {
        work()
    }

    #[inline(never)]
    fn with_sse2<R>(work: impl FnOnce() -> R) -> R {
        work()
    }

    match Level::current() {
        // SAFETY: the processor has this level.
        Level::Bits512 => unsafe { with_avx512(work) },
        // SAFETY: as above.
        Level::Bits256 => unsafe { with_avx2(work) },
        Level::Bits128 => with_sse2(work),
    }
}
