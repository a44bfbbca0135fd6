//! Checksums and message digests. The libraries pick their instructions by the processor.
//!
//! # Safety
//! Each pointer leads to as many items as its count says, or as its type does. What is written overlaps nothing else.

use std::slice;

use super::x64;

/// What each byte does to a CRC-32, by the low byte of that. The inversions before and after are part of it.
static CRC32_STEPS: [u32; 256] = {
    const POLYNOMIAL: u32 = 0xedb8_8320;
    let (mut steps, mut index) = ([0; 256], 0);
    while index < steps.len() {
        let (mut step, mut bit) = (!index as u32 & 0xff, 0);
        while bit < 8 {
            step = step >> 1 ^ if step & 1 == 0 { 0 } else { POLYNOMIAL };
            bit += 1;
        }
        steps[index] = step ^ 0xff00_0000;
        index += 1;
    }
    steps
};

pub(super) extern "C" fn crc32_of_byte(checksum: u32, byte: u32) -> u32 {
    CRC32_STEPS[usize::from((checksum ^ byte) as u8)] ^ checksum >> 8
}

pub(super) unsafe extern "C" fn crc32(data: *const u8, count: u32, checksum: u32) -> u32 {
    let mut hasher = crc32fast::Hasher::new_with_initial(checksum);
    // SAFETY: the module's contract.
    hasher.update(unsafe { slice::from_raw_parts(data, count as usize) });
    hasher.finalize()
}

/// The class library keeps this checksum inverted.
pub(super) unsafe extern "C" fn crc32c(data: *const u8, count: u32, checksum: u32) -> u32 {
    // SAFETY: the module's contract.
    let data = unsafe { slice::from_raw_parts(data, count as usize) };
    x64::crc32c::append(checksum, data).unwrap_or_else(|| !crc32c::crc32c_append(!checksum, data))
}

pub(super) unsafe extern "C" fn adler32(data: *const u8, count: u32, checksum: u32) -> u32 {
    let mut hasher = simd_adler32::Adler32::from_checksum(checksum);
    // SAFETY: the module's contract.
    hasher.write(unsafe { slice::from_raw_parts(data, count as usize) });
    hasher.finish()
}

pub(super) extern "C" fn sha1(block: &[u8; 64], state: &mut [u32; 5]) {
    sha1::block_api::compress(state, slice::from_ref(block));
}

pub(super) extern "C" fn sha512(block: &[u8; 128], state: &mut [u64; 8]) {
    sha2::block_api::compress512(state, slice::from_ref(block));
}
