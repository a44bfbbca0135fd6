//! The functions behind [`Leaf`]: called by generated code with the C convention, and never reaching a safepoint.

mod big_numbers;
mod digests;
pub(crate) mod math;
mod text;
mod x64;

use std::sync::atomic::{AtomicU64, Ordering};

use bromo_layout::{Address, ObjectRef, Slot};
use bromo_runtime::{Leaf, PreBarrier};

use crate::objects::arrays::{self, Span};
use crate::threads::ThreadData;
use crate::{HandleScope, Thread, Vm};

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
            Leaf::Sha1 => digests::sha1 as *const (),
            Leaf::Sha512 => digests::sha512 as *const (),
            Leaf::HashLatin1 => text::hash::<u8> as *const (),
            Leaf::HashUtf16 => text::hash::<u16> as *const (),
            Leaf::HashBytes => text::hash::<i8> as *const (),
            Leaf::HashShorts => text::hash::<i16> as *const (),
            Leaf::HashInts => text::hash::<i32> as *const (),
            Leaf::FindLatin1 => text::find_chars::<u8> as *const (),
            Leaf::FindUtf16 => text::find_chars::<u16> as *const (),
            Leaf::EncodeBase64 => text::encode_base64 as *const (),
            Leaf::DecodeBase64 => text::decode_base64 as *const (),
            Leaf::Multiply => big_numbers::multiply as *const (),
            Leaf::MultiplyAdd => big_numbers::multiply_add as *const (),
            Leaf::MontgomeryMultiply => big_numbers::montgomery_multiply as *const (),
            Leaf::AesCounterMode => x64::aes::counter_mode as *const (),
            Leaf::AesEncryptChained => x64::aes::encrypt_chained as *const (),
            Leaf::AesDecryptChained => x64::aes::decrypt_chained as *const (),
            Leaf::Errno => libc::__errno_location as *const (),
            Leaf::AwaitWorld => crate::threads::wait_while_held as *const (),
            Leaf::Sin => math::sin as *const (),
            Leaf::Cos => math::cos as *const (),
            Leaf::Tan => math::tan as *const (),
            Leaf::Log => math::log as *const (),
            Leaf::Log10 => math::log10 as *const (),
            Leaf::Exp => math::exp as *const (),
            Leaf::Pow => math::pow as *const (),
        };
        table_cell(leaf.cell()).store(Address::of(function).0 as u64, Ordering::Release);
    }
}

/// A cell of the stub table.
#[inline]
pub(crate) fn table_cell(address: u32) -> &'static AtomicU64 {
    debug_assert!(bromo_layout::address_space::stub_table().contains(Address(address as usize)));
    // SAFETY: the table is mapped before the VM starts, and for good.
    unsafe { &*Address(address as usize).as_ptr() }
}

/// glibc moves aligned data in whole words or vectors, and strings of bytes by whole cache lines, so no element tears.
///
/// # Safety
/// As for `memmove`.
#[inline]
pub(crate) unsafe fn move_memory(to: *mut u8, from: *const u8, bytes: usize) {
    // SAFETY: the caller's contract.
    unsafe { to.copy_from(from, bytes) }
}

/// Runs `write`, which stores into `slots`, between the collector's barriers.
#[inline]
pub(crate) fn with_barriers<R>(slots: &[Slot], write: impl FnOnce() -> R) -> R {
    let vm = Vm::get();
    if vm.fast_paths.before_store == PreBarrier::Snapshot
        && let Some(data) = ThreadData::current()
    {
        // SAFETY: only a running thread stores references, and this borrow reaches no safepoint.
        let thread = unsafe { Thread::assume_running(data) };
        if thread.block.is_marking.get() != 0 {
            slots.iter().for_each(|slot| thread.keep_alive(slot.load()));
        }
    }
    let result = write();
    vm.collector.after_store(slots);
    result
}

/// # Safety
/// Both pointers lead to `count` slots in the heap.
#[inline]
pub(crate) unsafe extern "C" fn copy_references(to: *mut Slot, from: *const Slot, count: usize) {
    // SAFETY: the caller's contract.
    unsafe { with_barriers(std::slice::from_raw_parts(to, count), || to.copy_from(from, count)) }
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
