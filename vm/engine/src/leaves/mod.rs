//! The functions behind [`Leaf`]: called by generated code with the C convention, and never reaching a safepoint.

mod big_numbers;
mod cube_root;
mod digests;
mod keccak;
pub(crate) mod math;
mod md5;
mod p256;
mod poly1305;
mod polynomials;
mod raw_memory;
mod sorting;
mod text;
mod x64;

use std::sync::atomic::Ordering;

use bromo_layout::{Address, ObjectRef};
use bromo_runtime::Leaf;

use self::polynomials::{ml_dsa, ml_kem};
pub use self::x64::level::Level as VectorLevel;
use crate::objects::arrays::{self, Span};
use crate::objects::copying::copy_references;
use crate::stub_table::table_cell;
use crate::threads::ThreadData;

pub(crate) fn install() {
    for &leaf in Leaf::ALL {
        let function = match leaf {
            Leaf::MoveMemory => libc::memmove as *const (),
            Leaf::CopyReferences => copy_references as *const (),
            Leaf::ArrayCopy => array_copy as *const (),
            Leaf::FloatRemainder => float_remainder as *const (),
            Leaf::DoubleRemainder => double_remainder as *const (),
            Leaf::NanoTime => nano_time as *const (),
            Leaf::CurrentTimeMillis => current_time_millis as *const (),
            Leaf::Crc32 => digests::crc32 as *const (),
            Leaf::Crc32c => digests::crc32c as *const (),
            Leaf::Adler32 => digests::adler32 as *const (),
            Leaf::Crc32OfByte => digests::crc32_of_byte as *const (),
            Leaf::Md5 => md5::compress as *const (),
            Leaf::Sha1 => digests::sha1 as *const (),
            Leaf::Sha512 => digests::sha512 as *const (),
            Leaf::Keccak => keccak::keccak as *const (),
            Leaf::KeccakTwice => keccak::keccak_twice as *const (),
            Leaf::HashLatin1 => text::hash::<u8> as *const (),
            Leaf::HashUtf16 => text::hash::<u16> as *const (),
            Leaf::HashBytes => text::hash::<i8> as *const (),
            Leaf::HashShorts => text::hash::<i16> as *const (),
            Leaf::HashInts => text::hash::<i32> as *const (),
            Leaf::HashLongs => text::hash::<text::Long> as *const (),
            Leaf::FindLatin1 => text::find_chars::<u8> as *const (),
            Leaf::FindUtf16 => text::find_chars::<u16> as *const (),
            Leaf::CompareLatin1WithUtf16 => text::compare_mixed as *const (),
            Leaf::EncodeBase64 => text::encode_base64 as *const (),
            Leaf::DecodeBase64 => text::decode_base64 as *const (),
            Leaf::Multiply => big_numbers::multiply as *const (),
            Leaf::MultiplyAdd => big_numbers::multiply_add as *const (),
            Leaf::MontgomeryMultiply => big_numbers::montgomery_multiply as *const (),
            Leaf::ShiftMagnitude => big_numbers::shift as *const (),
            Leaf::MultiplyP256 => p256::multiply as *const (),
            Leaf::AesCounterMode => x64::aes::counter_mode as *const (),
            Leaf::AesEncryptChained => x64::aes::encrypt_chained as *const (),
            Leaf::AesDecryptChained => x64::aes::decrypt_chained as *const (),
            Leaf::AesEncryptBlocks => x64::aes::encrypt_blocks as *const (),
            Leaf::AesDecryptBlocks => x64::aes::decrypt_blocks as *const (),
            Leaf::Ghash => x64::ghash::ghash as *const (),
            Leaf::ChaCha20 => x64::chacha20::key_stream as *const (),
            Leaf::Poly1305 => poly1305::absorb as *const (),
            Leaf::MlKemNtt => ml_kem::ntt as *const (),
            Leaf::MlKemInverseNtt => ml_kem::inverse_ntt as *const (),
            Leaf::MlKemReduce => ml_kem::reduce as *const (),
            Leaf::MlKemMultiply => ml_kem::multiply as *const (),
            Leaf::MlDsaNtt => ml_dsa::ntt as *const (),
            Leaf::MlDsaInverseNtt => ml_dsa::inverse_ntt as *const (),
            Leaf::MlDsaMultiply => ml_dsa::multiply as *const (),
            Leaf::MlDsaScale => ml_dsa::scale_by as *const (),
            Leaf::SortInts => sorting::sort::<i32, false> as *const (),
            Leaf::SortLongs => sorting::sort::<i64, false> as *const (),
            Leaf::SortFloats => sorting::sort::<i32, true> as *const (),
            Leaf::SortDoubles => sorting::sort::<i64, true> as *const (),
            Leaf::PartitionInts => sorting::partition::<i32, false> as *const (),
            Leaf::PartitionLongs => sorting::partition::<i64, false> as *const (),
            Leaf::PartitionFloats => sorting::partition::<i32, true> as *const (),
            Leaf::PartitionDoubles => sorting::partition::<i64, true> as *const (),
            Leaf::CopySwapped => raw_memory::copy_swapped as *const (),
            Leaf::SetMemory => raw_memory::fill as *const (),
            Leaf::HoldsLock => holds_lock as *const (),
            Leaf::Errno => libc::__errno_location as *const (),
            Leaf::AwaitWorld => wait_while_held as *const (),
            Leaf::Sin => math::sin as *const (),
            Leaf::Cos => math::cos as *const (),
            Leaf::Tan => math::tan as *const (),
            Leaf::Log => math::log as *const (),
            Leaf::Log10 => math::log10 as *const (),
            Leaf::Exp => math::exp as *const (),
            Leaf::Cbrt => cube_root::cube_root as *const (),
            Leaf::Pow => math::pow as *const (),
        };
        table_cell(leaf.cell()).store(Address::of(function).0 as u64, Ordering::Release);
    }
}

extern "C" fn array_copy(
    source: Option<ObjectRef>,
    source_start: i32,
    target: Option<ObjectRef>,
    target_start: i32,
    length: i32,
) -> u32 {
    let Some((source, target)) = source.zip(target) else { return 0 };
    let from = Span { array: source, start: source_start };
    arrays::try_copy(from, Span { array: target, start: target_start }, length).into()
}

/// For generated code that has set its state to running, and then found its `poll` set.
extern "C" fn wait_while_held(block: Address) {
    // SAFETY: generated code passes its own thread's block.
    unsafe { ThreadData::from_block(block) }.control().poll();
}

extern "C" fn nano_time() -> i64 {
    bromo_os::clock::monotonic_nanos()
}

extern "C" fn current_time_millis() -> i64 {
    bromo_os::clock::millis_since_epoch()
}

extern "C" fn float_remainder(dividend: f32, divisor: f32) -> f32 {
    dividend % divisor
}

extern "C" fn double_remainder(dividend: f64, divisor: f64) -> f64 {
    dividend % divisor
}

extern "C" fn holds_lock(object: ObjectRef) -> i32 {
    ThreadData::current().and_then(|thread| thread.has_recent_lock(object)).map_or(-1, i32::from)
}
