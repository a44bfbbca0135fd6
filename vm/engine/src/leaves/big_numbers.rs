//! Products of `BigInteger` magnitudes, which are ints with the most significant first.
//!
//! They are worked out in 64-bit limbs with the least significant first, one column at a time (Comba, 1990).
//!
//! # Safety
//! Each pointer leads to as many ints as its length says, which is not zero. Only `multiply_add` forbids overlap.

use std::slice;

use smallvec::{SmallVec, smallvec};

type Limbs = SmallVec<[u64; 32]>;

/// Two ints, or the single one at the top.
fn limb_of(ints: &[u32]) -> u64 {
    ints.iter().fold(0, |limb, &int| limb << 32 | u64::from(int))
}

unsafe fn read(ints: *const u32, length: u32) -> Limbs {
    // SAFETY: the module's contract.
    let (top, pairs) = unsafe { slice::from_raw_parts(ints, length as usize) }.as_rchunks::<2>();
    let mut limbs: Limbs = smallvec![limb_of(top); (length as usize).div_ceil(2)];
    limbs.iter_mut().zip(pairs.iter().rev()).for_each(|(limb, pair)| *limb = limb_of(pair));
    limbs
}

unsafe fn write(ints: *mut u32, length: u32, limbs: &[u64]) {
    // SAFETY: the module's contract, and the inputs have been copied.
    let (top, pairs) = unsafe { slice::from_raw_parts_mut(ints, length as usize) }.as_rchunks_mut::<2>();
    top.iter_mut().for_each(|int| *int = limbs[pairs.len()] as u32);
    pairs.iter_mut().rev().zip(limbs).for_each(|(pair, &limb)| *pair = [(limb >> 32) as u32, limb as u32]);
}

/// A sum of products, in three limbs.
#[derive(Clone, Copy, Default)]
struct Sum {
    low: u128,
    high: u64,
}

impl Sum {
    #[inline(always)]
    fn add(&mut self, term: u128) {
        let has_carried;
        (self.low, has_carried) = self.low.overflowing_add(term);
        self.high += u64::from(has_carried);
    }

    #[inline(always)]
    fn add_product(&mut self, a: u64, b: u64) {
        self.add(u128::from(a) * u128::from(b));
    }

    /// Adds `a[i] * b[column - i]` for each `i` at which both exist.
    #[inline(always)]
    fn add_column(&mut self, a: &[u64], b: &[u64], column: usize) {
        let (first, end) = ((column + 1).saturating_sub(b.len()), a.len().min(column + 1));
        if first < end {
            let falling = b[column + 1 - end..=column - first].iter().rev();
            a[first..end].iter().zip(falling).for_each(|(&a, &b)| self.add_product(a, b));
        }
    }

    /// The same for a square, where all products but the middle one come twice.
    #[inline(always)]
    fn add_square_column(&mut self, a: &[u64], column: usize) {
        let mut half = Self::default();
        half.add_column(&a[..column.div_ceil(2).min(a.len())], a, column);
        self.add(half.low << 1);
        self.high += half.high << 1 | (half.low >> 127) as u64;
        if let Some(&middle) = a.get(column / 2).filter(|_| column.is_multiple_of(2)) {
            self.add_product(middle, middle);
        }
    }

    /// Takes the lowest limb off.
    #[inline(always)]
    fn shift(&mut self) -> u64 {
        let lowest = self.low as u64;
        *self = Self { low: self.low >> 64 | u128::from(self.high) << 64, high: 0 };
        lowest
    }
}

#[inline(always)]
fn by_columns(length: usize, add_column: impl Fn(&mut Sum, usize)) -> Limbs {
    let (mut product, mut sum): (Limbs, _) = (smallvec![0; length], Sum::default());
    for (column, limb) in product.iter_mut().enumerate() {
        add_column(&mut sum, column);
        *limb = sum.shift();
    }
    product
}

/// The product has as many ints as both factors.
pub(super) unsafe extern "C" fn multiply(product: *mut u32, a: *const u32, b: *const u32, a_ints: u32, b_ints: u32) {
    let is_square = (a, a_ints) == (b, b_ints);
    // SAFETY: the module's contract.
    let (a, b) = unsafe { (&read(a, a_ints)[..], &read(b, b_ints)[..]) };
    let limbs = match is_square {
        true => by_columns(2 * a.len(), |sum, column| sum.add_square_column(a, column)),
        false => by_columns(a.len() + b.len(), |sum, column| sum.add_column(a, b, column)),
    };
    // SAFETY: as above.
    unsafe { write(product, a_ints + b_ints, &limbs) }
}

/// Adds `factor` times `term` to `sum`, and gives the carry.
pub(super) unsafe extern "C" fn multiply_add(sum: *mut u32, term: *const u32, length: u32, factor: u32) -> u32 {
    let length = length as usize;
    // SAFETY: the module's contract.
    let (sum, term) = unsafe { (slice::from_raw_parts_mut(sum, length), slice::from_raw_parts(term, length)) };
    let ((sum_top, sum), (term_top, term)) = (sum.as_rchunks_mut::<2>(), term.as_rchunks::<2>());
    let mut carry = 0;
    for (sum, term) in sum.iter_mut().zip(term).rev() {
        let total = u128::from(limb_of(term)) * u128::from(factor) + u128::from(limb_of(sum)) + u128::from(carry);
        (*sum, carry) = ([(total >> 32) as u32, total as u32], (total >> 64) as u64);
    }
    for (sum, &term) in sum_top.iter_mut().zip(term_top) {
        let total = u64::from(term) * u64::from(factor) + u64::from(*sum) + carry;
        (*sum, carry) = (total as u32, total >> 32);
    }
    carry as u32
}

/// Reduces while it multiplies (Koç, Acar and Kaliski, 1996). The result fits the modulus's length, but may exceed the
/// modulus. `inverse` is that of the modulus's lowest limb, negated.
#[inline(always)]
fn reduce(modulus: &[u64], inverse: u64, add_column: impl Fn(&mut Sum, usize)) -> Limbs {
    // First the multiple of the modulus that clears the lower half. Each of its limbs then makes way for the result's.
    let (mut result, mut sum): (Limbs, _) = (smallvec![0; modulus.len()], Sum::default());
    let limbs = &mut result[..];
    for column in 0..modulus.len() {
        add_column(&mut sum, column);
        sum.add_column(&limbs[..column], modulus, column);
        limbs[column] = (sum.low as u64).wrapping_mul(inverse);
        sum.add_product(limbs[column], modulus[0]);
        sum.shift();
    }
    for column in modulus.len()..2 * modulus.len() {
        add_column(&mut sum, column);
        sum.add_column(limbs, modulus, column);
        limbs[column - modulus.len()] = sum.shift();
    }
    if sum.low != 0 {
        let mut borrow = false;
        limbs.iter_mut().zip(modulus).for_each(|(limb, &less)| (*limb, borrow) = limb.borrowing_sub(less, borrow));
    }
    result
}

/// All four numbers have the same length, which is even.
pub(super) unsafe extern "C" fn montgomery_multiply(
    product: *mut u32,
    a: *const u32,
    b: *const u32,
    modulus: *const u32,
    length: u32,
    inverse: u64,
) {
    // SAFETY: the module's contract.
    let limbs_of = |ints| unsafe { read(ints, length) };
    let (left, modulus) = (&limbs_of(a)[..], &limbs_of(modulus)[..]);
    let limbs = if a == b {
        reduce(modulus, inverse, |sum, column| sum.add_square_column(left, column))
    } else {
        let right = &limbs_of(b)[..];
        reduce(modulus, inverse, |sum, column| sum.add_column(left, right, column))
    };
    // SAFETY: as above.
    unsafe { write(product, length, &limbs) }
}
