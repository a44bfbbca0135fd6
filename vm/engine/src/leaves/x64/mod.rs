//! What leaf functions need particular instructions for.

pub mod aes;
pub mod base64;
mod blocks;
pub mod chacha20;
pub mod crc32c;
pub mod ghash;
pub mod keccak;
pub mod level;
pub mod montgomery;
pub mod poly1305;
pub mod rows;
pub mod shifts;
pub mod sorting;
pub mod text;
mod zmm;

/// The same number, in a register, but the optimiser knows nothing of it. So it cannot reorder sums across it, or turn
/// a secret mask into a branch.
#[inline(always)]
pub fn opaque(mut number: u32) -> u32 {
    // SAFETY: there is no instruction.
    unsafe { std::arch::asm!("/* {0:e} */", inout(reg) number, options(pure, nomem, nostack, preserves_flags)) };
    number
}

/// All ones if `number` is negative, and otherwise zero, with no branch on that here or later.
#[inline(always)]
pub fn sign_mask(number: i64) -> u64 {
    i64::from(opaque((number >> 63) as u32) as i32) as u64
}
