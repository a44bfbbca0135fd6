//! Poly1305 (RFC 8439), which works modulo 2^130 - 5.

use std::slice;

use super::x64::level::Level;
use super::x64::poly1305 as wide;

pub(super) type Block = [u8; 16];
/// Limbs of 44, 44 and 42 bits, the least significant first. Each may have a few bits more.
pub(super) type Number = [u64; 3];

pub(super) const LIMB: u64 = (1 << 44) - 1;
pub(super) const TOP_LIMB: u64 = (1 << 42) - 1;
/// The bit above a block, in the top limb.
pub(super) const BLOCK_END: u64 = 1 << 40;
/// What the weight of a fourth limb, 2^132, is congruent to.
pub(super) const WRAP: u64 = 20;

const LIBRARY_LIMB: u128 = (1 << 26) - 1;

/// The class library has five limbs of 26 bits. None is negative, and each may have a few bits more.
fn from_library(limbs: &[u64; 5]) -> Number {
    let [a, b, c, d, e] = limbs.map(|limb| u128::from(limb as u32));
    let low = a + (b << 26) + (c << 52) + (d << 78);
    let high = (low >> 44) + (e << 60);
    [low as u64 & LIMB, high as u64 & LIMB, (high >> 44) as u64]
}

fn to_library(number: Number) -> [u64; 5] {
    let [a, b, c] = number.map(u128::from);
    let low = a + (b << 44);
    let high = (low >> 78) + (c << 10);
    let limb = |bits: u128| (bits & LIBRARY_LIMB) as u64;
    [limb(low), limb(low >> 26), limb(low >> 52), limb(high), (high >> 26) as u64]
}

#[inline(always)]
fn carry([low, middle, high]: [u128; 3]) -> Number {
    let middle = middle + (low >> 44);
    let high = high + (middle >> 44);
    let low = (low as u64 & LIMB) + 5 * (high >> 42) as u64;
    [low & LIMB, (middle as u64 & LIMB) + (low >> 44), high as u64 & TOP_LIMB]
}

#[inline(always)]
pub(super) fn multiply(a: Number, b: Number) -> Number {
    let product = |index: usize, factor: u64| u128::from(a[index]) * u128::from(factor);
    let column = |[x, y, z]: Number| product(0, x) + product(1, y) + product(2, z);
    carry([column([b[0], WRAP * b[2], WRAP * b[1]]), column([b[1], b[0], WRAP * b[2]]), column([b[2], b[1], b[0]])])
}

/// # Safety
/// `data` leads to so many blocks, and `sum` and `key` to five longs each.
pub(super) unsafe extern "C" fn absorb(data: *const Block, sum: *mut [u64; 5], key: *const [u64; 5], blocks: u32) {
    // SAFETY: the caller's contract.
    let (mut data, mut total, key) =
        unsafe { (slice::from_raw_parts(data, blocks as usize), from_library(&*sum), from_library(&*key)) };
    // Fewer blocks would not make up for working out the powers of the key.
    if data.len() >= 2 * wide::LANES && Level::current() == Level::Bits512 {
        let (groups, rest) = data.as_chunks();
        // SAFETY: the processor has this level.
        total = carry(unsafe { wide::absorb(total, key, groups) }.map(u128::from));
        data = rest;
    }
    for &block in data {
        let bits = u128::from_le_bytes(block);
        let term = [bits as u64 & LIMB, (bits >> 44) as u64 & LIMB, (bits >> 88) as u64 | BLOCK_END];
        total = multiply([total[0] + term[0], total[1] + term[1], total[2] + term[2]], key);
    }
    // SAFETY: the caller's contract.
    unsafe { *sum = to_library(total) };
}
