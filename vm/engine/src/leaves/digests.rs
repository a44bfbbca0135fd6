//! Checksums and message digests. The libraries pick their instructions by the processor.
//!
//! # Safety
//! Each pointer leads to as many items as its count says, or as its type does. What is written overlaps nothing else.

use std::slice;

pub(super) unsafe extern "C" fn crc32(data: *const u8, count: u32, checksum: u32) -> u32 {
    let mut hasher = crc32fast::Hasher::new_with_initial(checksum);
    // SAFETY: the module's contract.
    hasher.update(unsafe { slice::from_raw_parts(data, count as usize) });
    hasher.finalize()
}

/// The class library keeps this checksum inverted.
pub(super) unsafe extern "C" fn crc32c(data: *const u8, count: u32, checksum: u32) -> u32 {
    // SAFETY: the module's contract.
    !crc32c::crc32c_append(!checksum, unsafe { slice::from_raw_parts(data, count as usize) })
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
