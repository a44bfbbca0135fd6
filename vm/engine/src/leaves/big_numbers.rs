//! Products and shifts of `BigInteger` magnitudes, which are ints with the most significant first.
//!
//! Products are worked out in 64-bit limbs with the least significant first, one row at a time.
//!
//! # Safety
//! Each pointer leads to as many ints as its length says, which is not zero. Only `multiply_add` forbids overlap.

use std::slice;

use smallvec::SmallVec;

use super::x64::level::{Level, vectorized};
use super::x64::{montgomery, rows, shifts};

/// Lends `count` limbs that are zero. They stay where they are, since moving them would cost more than a small product.
#[inline(always)]
fn with_limbs<R>(count: usize, work: impl FnOnce(&mut [u64]) -> R) -> R {
    const FEW: usize = 16;
    let (mut few, mut many) = ([0; FEW], SmallVec::<[u64; 256]>::new());
    if count > FEW {
        many.resize(count, 0);
    }
    work(if count > FEW { &mut many } else { &mut few[..count] })
}

fn limbs_for(ints: u32) -> usize {
    (ints as usize).div_ceil(2)
}

/// Two ints, or the single one at the top.
#[inline(always)]
fn limb_of(ints: &[u32]) -> u64 {
    ints.iter().fold(0, |limb, &int| limb << 32 | u64::from(int))
}

/// Fills as many limbs as the ints make.
#[inline(always)]
unsafe fn read_into(limbs: &mut [u64], ints: *const u32, length: u32) {
    // SAFETY: the module's contract.
    let (top, pairs) = unsafe { slice::from_raw_parts(ints, length as usize) }.as_rchunks::<2>();
    let (whole, rest) = limbs.split_at_mut(pairs.len());
    for (index, limb) in whole.iter_mut().enumerate() {
        *limb = limb_of(&pairs[pairs.len() - 1 - index]);
    }
    if !top.is_empty() {
        rest[0] = limb_of(top);
    }
}

#[inline(always)]
unsafe fn write(ints: *mut u32, length: u32, limbs: &[u64]) {
    // SAFETY: the module's contract, and the inputs have been copied.
    let (top, pairs) = unsafe { slice::from_raw_parts_mut(ints, length as usize) }.as_rchunks_mut::<2>();
    let count = pairs.len();
    top.iter_mut().for_each(|int| *int = limbs[count] as u32);
    for (index, &limb) in limbs[..count].iter().enumerate() {
        pairs[count - 1 - index] = [(limb >> 32) as u32, limb as u32];
    }
}

/// Adds `factor` times `term` to the start of `sum`, and gives the carry.
#[inline(always)]
fn add_row(sum: &mut [u64], term: &[u64], factor: u64) -> u64 {
    let singles = if rows::is_available() { term.len() % rows::GROUP } else { term.len() };
    let ((low_sum, sum), (low_term, term)) = (sum[..term.len()].split_at_mut(singles), term.split_at(singles));
    let mut carry = 0;
    for (sum, term) in low_sum.iter_mut().zip(low_term) {
        (*sum, carry) = term.carrying_mul_add(factor, carry, *sum);
    }
    if term.is_empty() {
        return carry;
    }
    // SAFETY: limbs are left only if it is available, and then in whole groups, as many of one as of the other.
    unsafe { rows::add_multiple(sum.as_chunks_mut().0, term.as_chunks().0, factor, carry) }
}

/// The `limbs` are zero, here and for a square.
#[inline(always)]
fn product_into(limbs: &mut [u64], a: &[u64], b: &[u64]) {
    let (long, short) = if a.len() < b.len() { (b, a) } else { (a, b) };
    for (row, &factor) in short.iter().enumerate() {
        limbs[row + long.len()] = add_row(&mut limbs[row..], long, factor);
    }
}

/// The products of two different limbs come twice, so they are made once and then doubled.
fn square_into(limbs: &mut [u64], a: &[u64]) {
    for (row, &factor) in a.iter().enumerate() {
        limbs[row + a.len()] = add_row(&mut limbs[2 * row + 1..], &a[row + 1..], factor);
    }
    let (mut shifted_out, mut carry) = (0, false);
    for (pair, &limb) in limbs.as_chunks_mut::<2>().0.iter_mut().zip(a) {
        let (half, total) = (u128::from(pair[1]) << 64 | u128::from(pair[0]), u128::from(limb) * u128::from(limb));
        let (total, has_carried) = total.carrying_add(half << 1 | shifted_out, carry);
        (*pair, shifted_out, carry) = ([total as u64, (total >> 64) as u64], half >> 127, has_carried);
    }
}

/// Lends the product, and the room of the first factor.
///
/// # Safety
/// The module's contract.
#[inline(always)]
unsafe fn with_product(a: (*const u32, u32), b: (*const u32, u32), work: impl FnOnce(&mut [u64], &mut [u64])) {
    let count = limbs_for(a.1) + limbs_for(b.1);
    with_limbs(2 * count, |room| {
        let (product, factors) = room.split_at_mut(count);
        let (first, second) = factors.split_at_mut(limbs_for(a.1));
        // SAFETY: the caller's contract.
        unsafe { read_into(first, a.0, a.1) };
        if a == b {
            square_into(product, first);
        } else {
            // SAFETY: as above.
            unsafe { read_into(second, b.0, b.1) };
            product_into(product, first, second);
        }
        work(product, first);
    });
}

/// The product has as many ints as both factors.
pub(super) unsafe extern "C" fn multiply(product: *mut u32, a: *const u32, b: *const u32, a_ints: u32, b_ints: u32) {
    // SAFETY: the module's contract.
    unsafe { with_product((a, a_ints), (b, b_ints), |limbs, _| write(product, a_ints + b_ints, limbs)) }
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

/// Adds the multiple of the modulus that clears the lower half, and gives the upper (Montgomery, 1985). That fits the
/// modulus's length, but may exceed the modulus. `inverse` is that of the modulus's lowest limb, negated.
fn reduce<'a>(limbs: &'a mut [u64], modulus: &[u64], inverse: u64) -> &'a [u64] {
    let mut overflows = false;
    for row in 0..modulus.len() {
        let factor = limbs[row].wrapping_mul(inverse);
        let carry = add_row(&mut limbs[row..], modulus, factor);
        let above = &mut limbs[row + modulus.len()];
        (*above, overflows) = above.carrying_add(carry, overflows);
    }
    let upper = &mut limbs[modulus.len()..];
    if overflows {
        subtract(upper, modulus);
    }
    upper
}

/// Any borrow is dropped.
#[inline(always)]
fn subtract(limbs: &mut [u64], less: &[u64]) {
    let mut borrow = false;
    for index in 0..less.len() {
        (limbs[index], borrow) = limbs[index].borrowing_sub(less[index], borrow);
    }
}

/// # Safety
/// The module's contract. The processor has the widest vectors, and the numbers have one of the lengths for those.
#[inline(always)]
unsafe fn montgomery_in_vectors(product: *mut u32, numbers: [*const u32; 3], length: u32, inverse: u64) {
    let count = length as usize / 2;
    let mut room = [0; 4 * montgomery::MOST_LIMBS];
    let (result, limbs) = room.split_at_mut(count);
    for (index, &ints) in numbers.iter().enumerate() {
        // SAFETY: the caller's contract.
        unsafe { read_into(&mut limbs[index * count..], ints, length) };
    }
    let (a, b, modulus) = (&limbs[..count], &limbs[count..2 * count], &limbs[2 * count..3 * count]);
    // SAFETY: as above.
    if unsafe { montgomery::multiply(result, a, b, modulus, inverse) } {
        subtract(result, modulus);
    }
    // SAFETY: as above.
    unsafe { write(product, length, result) };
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
    if montgomery::LENGTHS.contains(&(length as usize / 2)) && Level::current() == Level::Bits512 {
        return vectorized(
            #[inline(always)]
            // SAFETY: the module's contract, and the tests above.
            || unsafe { montgomery_in_vectors(product, [a, b, modulus], length, inverse) },
        );
    }
    // SAFETY: the module's contract.
    unsafe {
        with_product((a, length), (b, length), |whole, spare| {
            read_into(spare, modulus, length);
            write(product, length, reduce(whole, spare, inverse));
        });
    }
}

/// Shifts `count` ints, which may be none, left by 1 to 31 `bits`. The source has one more, which fills the last.
pub(super) unsafe extern "C" fn shift(target: *mut u32, source: *const u32, count: u32, bits: u32) {
    let count = count as usize;
    // If the two overlap, no int may be overwritten before it is read.
    let is_backwards = target.addr() > source.addr();
    let start_of = |done: usize, length: usize| if is_backwards { count - done - length } else { done };
    let runs = if count >= shifts::RUN && Level::current() >= Level::Bits256 { count / shifts::RUN } else { 0 };
    if runs > 0 {
        let first = start_of(0, shifts::RUN);
        // SAFETY: the processor has that level, and the runs lie within `count`.
        unsafe { shifts::shift_runs(target.add(first), source.add(first), runs, is_backwards, bits) };
    }
    for index in (runs * shifts::RUN..count).map(|done| start_of(done, 1)) {
        // SAFETY: the module's contract.
        unsafe { *target.add(index) = *source.add(index) << bits | *source.add(index + 1) >> (32 - bits) };
    }
}
