//! `Math`'s transcendental functions, from the C library. Loading that costs a short run a thirtieth of its time, and few
//! use it, so it is not linked against.

use std::ffi::{CStr, c_void};
use std::sync::LazyLock;

use bromo_layout::Address;

static LIBM: LazyLock<Address> = LazyLock::new(|| {
    // SAFETY: the name is a C string.
    Address::of(unsafe { libc::dlopen(c"libm.so.6".as_ptr(), libc::RTLD_LAZY | libc::RTLD_GLOBAL) })
});

/// Makes its functions visible to libraries that use them without saying so, as they are under HotSpot.
pub fn load_math_library() {
    LazyLock::force(&LIBM);
}

fn find(name: &CStr) -> *mut c_void {
    // SAFETY: the library is open for good, or null, which stands for all that are.
    let function = unsafe { libc::dlsym(LIBM.as_ptr(), name.as_ptr()) };
    if function.is_null() { crate::fatal(format_args!("cannot find {name:?} in libm.so.6")) } else { function }
}

macro_rules! from_libm {
    ($($name:ident($($parameter:ident),*) = $symbol:literal;)*) => {$(
        pub(super) extern "C" fn $name($($parameter: f64),*) -> f64 {
            type Function = extern "C" fn($($parameter: f64),*) -> f64;
            // SAFETY: that is its signature in `math.h`.
            static FUNCTION: LazyLock<Function> = LazyLock::new(|| unsafe { std::mem::transmute::<*mut c_void, Function>(find($symbol)) });
            FUNCTION($($parameter),*)
        }
    )*};
}

from_libm! {
    c_sin(angle) = c"sin";
    c_cos(angle) = c"cos";
    c_tan(angle) = c"tan";
    log(value) = c"log";
    log10(value) = c"log10";
    exp(exponent) = c"exp";
    c_pow(base, exponent) = c"pow";
}

/// Above this, glibc reduces an angle with too few bits of π to stay within the one ulp that Java asks for.
const LARGE_ANGLE: f64 = 1e8;

pub(super) extern "C" fn sin(angle: f64) -> f64 {
    if angle.abs() < LARGE_ANGLE { c_sin(angle) } else { libm::sin(angle) }
}

pub(super) extern "C" fn cos(angle: f64) -> f64 {
    if angle.abs() < LARGE_ANGLE { c_cos(angle) } else { libm::cos(angle) }
}

pub(super) extern "C" fn tan(angle: f64) -> f64 {
    if angle.abs() < LARGE_ANGLE { c_tan(angle) } else { libm::tan(angle) }
}

/// C gives 1 for a base of one with any exponent, and for -1 with an infinite one. Java gives NaN.
/// A square is a product, as it is in optimised code.
pub(super) extern "C" fn pow(base: f64, exponent: f64) -> f64 {
    match exponent {
        2.0 => base * base,
        0.5 if base > 0.0 => base.sqrt(),
        _ if base.abs() == 1.0 && !exponent.is_finite() => f64::NAN,
        _ => c_pow(base, exponent),
    }
}
