//! `Unsafe`'s operations on runs of memory. The library has checked what can be checked, and its callers answer for the rest.

use bromo_engine::execution::natives::NativeCode;
use bromo_engine::{Handle, JavaResult, Thread};
use bromo_os::tracking::{self, Purpose};
use bromo_os::{Address, Bytes, Range};

use super::native;
use super::unsafe_access::Place;

pub(super) fn find(name: &str) -> Option<NativeCode> {
    match name {
        "allocateMemory0" => native(|thread: &mut Thread, this: Handle, bytes| reallocate(thread, this, 0, bytes)),
        "reallocateMemory0" => native(reallocate),
        "freeMemory0" => native(free),
        "setMemory0" => native(fill),
        "copyMemory0" => native(copy),
        "copySwapMemory0" => native(copy_swapped),
        _ => None,
    }
}

fn reallocate(_: &mut Thread, _: Handle, address: i64, bytes: i64) -> JavaResult<i64> {
    let (old, size) = (Address(address as usize), Bytes(bytes as usize));
    let tracked = tracking::forget(old);
    // SAFETY: the address is null or came from here.
    let new = Address::of(unsafe { libc::realloc(old.as_ptr(), size.0) });
    // After a failure the old block is still there.
    if let Some(block) = if new == Address::NULL { tracked } else { Some(Range::new(new, size)) } {
        tracking::note(Purpose::ProgramBlock, block);
    }
    Ok(new.0 as i64)
}

fn free(_: &mut Thread, _: Handle, address: i64) -> JavaResult<()> {
    tracking::forget(Address(address as usize));
    // SAFETY: the address came from `reallocate`.
    unsafe { libc::free(Address(address as usize).as_ptr()) };
    Ok(())
}

fn fill(thread: &mut Thread, _: Handle, place: Place, bytes: i64, value: i32) -> JavaResult<()> {
    // SAFETY: the caller's word.
    unsafe { place.pointer::<u8>(thread).write_bytes(value as u8, bytes as usize) };
    Ok(())
}

fn copy(thread: &mut Thread, _: Handle, from: Place, to: Place, bytes: i64) -> JavaResult<()> {
    // SAFETY: the caller's word.
    unsafe { to.pointer::<u8>(thread).copy_from(from.pointer(thread), bytes as usize) };
    Ok(())
}

fn copy_swapped(
    thread: &mut Thread,
    this: Handle,
    from: Place,
    to: Place,
    bytes: i64,
    element_size: i64,
) -> JavaResult<()> {
    copy(thread, this, from, to, bytes)?;
    // SAFETY: the caller's word.
    let copied = unsafe { std::slice::from_raw_parts_mut(to.pointer::<u8>(thread), bytes as usize) };
    match element_size {
        2 => swap_each(copied, |bytes| u16::from_le_bytes(bytes).to_be_bytes()),
        4 => swap_each(copied, |bytes| u32::from_le_bytes(bytes).to_be_bytes()),
        _ => swap_each(copied, |bytes| u64::from_le_bytes(bytes).to_be_bytes()),
    }
    Ok(())
}

/// With the size a constant, the loop is vectorised.
fn swap_each<const SIZE: usize>(bytes: &mut [u8], swap: impl Fn([u8; SIZE]) -> [u8; SIZE]) {
    for element in bytes.as_chunks_mut().0 {
        *element = swap(*element);
    }
}
