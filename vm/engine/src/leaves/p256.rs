//! The field of the curve P-256, in five limbs of 52 bits with the least significant first.

use super::x64::sign_mask;

const LIMBS: usize = 5;
const BITS: u32 = 52;
const MASK: u64 = (1 << BITS) - 1;
/// 2^256 - 2^224 + 2^192 + 2^96 - 1
const MODULUS: [u64; LIMBS] = [MASK, (1 << 44) - 1, 0, 1 << 36, (1 << 48) - (1 << 16)];

/// Adds `factor` times `term` to the first columns.
#[inline(always)]
fn add_row(columns: &mut [u128; LIMBS], term: &[u64; LIMBS], factor: u64) {
    for index in 0..LIMBS {
        columns[index] = columns[index].wrapping_add(u128::from(term[index]) * u128::from(factor));
    }
}

/// `a * b / 2^260` (Montgomery, 1985). The negated inverse of the modulus's lowest limb is one.
#[inline(always)]
fn product_of(a: [u64; LIMBS], b: [u64; LIMBS]) -> [u64; LIMBS] {
    let mut columns = [0; LIMBS];
    for &factor in &a {
        add_row(&mut columns, &b, factor);
        let multiple = columns[0] as u64 & MASK;
        add_row(&mut columns, &MODULUS, multiple);
        columns = [columns[1].wrapping_add(columns[0] >> BITS), columns[2], columns[3], columns[4], 0];
    }

    let (mut whole, mut reduced) = ([0; LIMBS], [0; LIMBS]);
    let (mut carry, mut borrow) = (0u128, 0i64);
    for index in 0..LIMBS {
        let mask = if index == LIMBS - 1 { u64::MAX } else { MASK };
        let column = columns[index].wrapping_add(carry);
        (whole[index], carry) = (column as u64 & mask, column >> BITS);
        let difference = (whole[index].wrapping_sub(MODULUS[index]) as i64).wrapping_add(borrow);
        (reduced[index], borrow) = (difference as u64 & mask, difference >> BITS);
    }
    let is_small = sign_mask(borrow);
    for index in 0..LIMBS {
        whole[index] = whole[index] & is_small | reduced[index] & !is_small;
    }
    whole
}

/// # Safety
/// Each pointer leads to five longs. They may be the same.
pub(super) unsafe extern "C" fn multiply(a: *const [u64; LIMBS], b: *const [u64; LIMBS], product: *mut [u64; LIMBS]) {
    // SAFETY: the caller's contract.
    unsafe { *product = product_of(*a, *b) }
}
