//! The arithmetic of ML-KEM (FIPS 203) and ML-DSA (FIPS 204). A coefficient is any number of the right residue that is
//! small enough, and nothing branches on one.
//!
//! The number-theoretic transform has constant geometry (Pease, 1968): every layer pairs the two halves of the
//! polynomial and interleaves the results. That suits vectors of any width.

use std::ptr;

use super::x64::level::vectorized;

const DEGREE: usize = 256;
const HALF: usize = DEGREE / 2;

type Polynomial = [i32; DEGREE];

/// The integers modulo a prime, with Montgomery multiplication.
pub(super) trait Field {
    const MODULUS: i64;
    /// The logarithm of R, by which `multiply` divides.
    const R_BITS: u32;
    /// A root of unity of the order 2^(LAYERS + 1).
    const ROOT: i64;
    const LAYERS: usize;

    /// `a * b / R`
    fn multiply(a: i32, b: i32) -> i32;
}

const fn power<F: Field>(base: i64, exponent: usize) -> i64 {
    if exponent == 0 {
        return 1;
    }
    let root = power::<F>(base, exponent / 2);
    root * root % F::MODULUS * if exponent % 2 == 1 { base } else { 1 } % F::MODULUS
}

/// `number * R`, as near to zero as can be.
const fn montgomery_form<F: Field>(number: i64) -> i32 {
    let residue = (number << F::R_BITS) % F::MODULUS;
    (if residue > F::MODULUS / 2 { residue - F::MODULUS } else { residue }) as i32
}

const fn r_squared<F: Field>() -> i32 {
    montgomery_form::<F>((1 << F::R_BITS) % F::MODULUS)
}

const fn reversed<F: Field>(index: usize) -> usize {
    index.reverse_bits() >> (usize::BITS as usize - F::LAYERS)
}

/// The factor of each butterfly, by layer. The low bits of a butterfly's position say which group it is in.
const fn twiddle_factors<F: Field>(is_inverse: bool) -> [[i32; HALF]; 8] {
    let (mut factors, mut index) = ([[0; HALF]; 8], 0);
    while index < F::LAYERS * HALF {
        let (layer, position) = (index / HALF, index % HALF);
        let (groups, group) = (1 << layer, position % (1 << layer));
        let number = if is_inverse { 2 * groups - 1 - group } else { groups + group };
        let factor = montgomery_form::<F>(power::<F>(F::ROOT, reversed::<F>(number)));
        factors[layer][position] = if is_inverse { -factor } else { factor };
        index += 1;
    }
    factors
}

#[inline(always)]
fn interleave(source: &Polynomial, butterfly: impl Fn(usize, i32, i32) -> [i32; 2]) -> Polynomial {
    let mut pairs = [[0; 2]; HALF];
    for (index, pair) in pairs.iter_mut().enumerate() {
        *pair = butterfly(index, source[index], source[HALF + index]);
    }
    bytemuck::must_cast(pairs)
}

#[inline(always)]
fn deinterleave(source: &Polynomial, butterfly: impl Fn(usize, i32, i32) -> [i32; 2]) -> Polynomial {
    let mut halves = [0; DEGREE];
    for index in 0..HALF {
        [halves[index], halves[HALF + index]] = butterfly(index, source[2 * index], source[2 * index + 1]);
    }
    halves
}

#[inline(always)]
fn transform<F: Field>(polynomial: &mut Polynomial) {
    for factors in &const { &twiddle_factors::<F>(false) }[..F::LAYERS] {
        *polynomial = interleave(
            polynomial,
            #[inline(always)]
            |index, low, high| {
                let product = F::multiply(factors[index], high);
                [low.wrapping_add(product), low.wrapping_sub(product)]
            },
        );
    }
    // It takes eight interleavings to restore the order.
    for _ in F::LAYERS..8 {
        *polynomial = interleave(polynomial, |_, low, high| [low, high]);
    }
}

/// The result is too large by a factor of 2^LAYERS.
#[inline(always)]
fn transform_back<F: Field>(polynomial: &mut Polynomial) {
    for _ in F::LAYERS..8 {
        *polynomial = deinterleave(polynomial, |_, low, high| [low, high]);
    }
    for factors in const { &twiddle_factors::<F>(true) }[..F::LAYERS].iter().rev() {
        *polynomial = deinterleave(
            polynomial,
            #[inline(always)]
            |index, low, high| [low.wrapping_add(high), F::multiply(low.wrapping_sub(high), factors[index])],
        );
    }
}

#[inline(always)]
fn scale<F: Field>(polynomial: &mut Polynomial, factor: i32) {
    for coefficient in polynomial {
        *coefficient = F::multiply(*coefficient, factor);
    }
}

pub(super) mod ml_kem {
    use super::*;

    type Shorts = [i16; DEGREE];

    struct Kem;

    impl Field for Kem {
        const MODULUS: i64 = 3329;
        const R_BITS: u32 = 20;
        const ROOT: i64 = 17;
        const LAYERS: usize = 7;

        #[inline(always)]
        fn multiply(a: i32, b: i32) -> i32 {
            const INVERSE_OF_MODULUS: i32 = 586_497;
            let (product, spare_bits) = (a.wrapping_mul(b), 32 - Self::R_BITS);
            let multiple = product.wrapping_mul(INVERSE_OF_MODULUS << spare_bits) >> spare_bits;
            (product >> Self::R_BITS) - ((multiple * Self::MODULUS as i32) >> Self::R_BITS)
        }
    }

    /// The square of x in each of the rings that a transformed polynomial has a pair of coefficients for.
    const SQUARES: [i32; HALF] = {
        let (mut squares, mut index) = ([0; HALF], 0);
        while index < HALF {
            squares[index] = montgomery_form::<Kem>(power::<Kem>(Kem::ROOT, 2 * reversed::<Kem>(index) + 1));
            index += 1;
        }
        squares
    };

    #[inline(always)]
    fn as_ints(shorts: &mut Shorts, change: impl FnOnce(&mut Polynomial)) {
        vectorized(
            #[inline(always)]
            || {
                let mut ints = [0; DEGREE];
                for index in 0..DEGREE {
                    ints[index] = shorts[index].into();
                }
                change(&mut ints);
                for index in 0..DEGREE {
                    shorts[index] = ints[index] as i16;
                }
            },
        );
    }

    pub extern "C" fn ntt(polynomial: &mut Shorts) {
        as_ints(polynomial, transform::<Kem>);
    }

    pub extern "C" fn inverse_ntt(polynomial: &mut Shorts) {
        const INVERSE_OF_128: i32 = montgomery_form::<Kem>(3303);
        as_ints(
            polynomial,
            #[inline(always)]
            |ints| {
                transform_back::<Kem>(ints);
                scale::<Kem>(ints, INVERSE_OF_128);
            },
        );
    }

    /// Barrett reduction, to between zero and the modulus inclusive.
    pub extern "C" fn reduce(polynomial: &mut Shorts) {
        const MODULUS: i32 = Kem::MODULUS as i32;
        const RECIPROCAL: i32 = (1 << 26) / MODULUS + 1;
        for coefficient in polynomial {
            let quotient = (i32::from(*coefficient) * RECIPROCAL) >> 26;
            *coefficient = coefficient.wrapping_sub((quotient * MODULUS) as i16);
        }
    }

    /// # Safety
    /// Each pointer leads to a transformed polynomial. They may be the same.
    pub unsafe extern "C" fn multiply(product: *mut Shorts, a: *const Shorts, b: *const Shorts) {
        // SAFETY: the caller's contract.
        let (product, a, b) = unsafe { with_copies(product, a, b) };
        vectorized(
            #[inline(always)]
            || {
                for (index, &square) in SQUARES.iter().enumerate() {
                    let (even, odd) = (2 * index, 2 * index + 1);
                    let term = |left: usize, right: usize| Kem::multiply(a[left].into(), b[right].into());
                    let constant = term(even, even) + Kem::multiply(term(odd, odd), square);
                    let linear = term(even, odd) + term(odd, even);
                    product[even] = Kem::multiply(constant, const { r_squared::<Kem>() }) as i16;
                    product[odd] = Kem::multiply(linear, const { r_squared::<Kem>() }) as i16;
                }
            },
        );
    }
}

/// The product, and copies of the factors.
///
/// # Safety
/// The pointers are valid for `'a`, and nothing else uses the product meanwhile.
#[inline(always)]
unsafe fn with_copies<'a, T: Copy>(product: *mut T, a: *const T, b: *const T) -> (&'a mut T, T, T) {
    // SAFETY: the caller's contract. The factors are read before the product is borrowed.
    unsafe {
        let (a, b) = (ptr::read(a), ptr::read(b));
        (&mut *product, a, b)
    }
}

pub(super) mod ml_dsa {
    use super::*;

    struct Dsa;

    impl Field for Dsa {
        const MODULUS: i64 = 8_380_417;
        const R_BITS: u32 = 32;
        const ROOT: i64 = 1753;
        const LAYERS: usize = 8;

        #[inline(always)]
        fn multiply(a: i32, b: i32) -> i32 {
            const INVERSE_OF_MODULUS: i32 = 58_728_449;
            let product = i64::from(a) * i64::from(b);
            let multiple = (product as i32).wrapping_mul(INVERSE_OF_MODULUS);
            ((product - i64::from(multiple) * Self::MODULUS) >> Self::R_BITS) as i32
        }
    }

    pub extern "C" fn ntt(polynomial: &mut Polynomial) {
        vectorized(
            #[inline(always)]
            || transform::<Dsa>(polynomial),
        );
    }

    /// The class library scales the result in a step of its own.
    pub extern "C" fn inverse_ntt(polynomial: &mut Polynomial) {
        vectorized(
            #[inline(always)]
            || transform_back::<Dsa>(polynomial),
        );
    }

    /// The factor is in Montgomery form.
    pub extern "C" fn scale_by(polynomial: &mut Polynomial, factor: i32) {
        vectorized(
            #[inline(always)]
            || scale::<Dsa>(polynomial, factor),
        );
    }

    /// # Safety
    /// Each pointer leads to a transformed polynomial. They may be the same.
    pub unsafe extern "C" fn multiply(product: *mut Polynomial, a: *const Polynomial, b: *const Polynomial) {
        // SAFETY: the caller's contract.
        let (product, a, b) = unsafe { with_copies(product, a, b) };
        vectorized(
            #[inline(always)]
            || {
                for (index, coefficient) in product.iter_mut().enumerate() {
                    *coefficient = Dsa::multiply(a[index], Dsa::multiply(b[index], const { r_squared::<Dsa>() }));
                }
            },
        );
    }
}
