//! Copies of arrays and strings with guards at both ends, which show whether C code has written past them.

use std::collections::BTreeMap;
use std::ffi::CStr;
use std::sync::{Mutex, MutexGuard, PoisonError};

use bromo_engine::{Handle, Thread};
use bromo_layout::object::ARRAY_ELEMENTS;
use bromo_layout::{Address, Bytes};
use jni_sys::JNI_COMMIT;

use super::Checked;
use super::functions::Content;

const GUARD: [u8; 32] = [0xab; _];

struct GuardedCopy {
    content: Content,
    /// What the ordinary function has returned.
    original: Address,
    /// The contents between two guards, after any bytes that align them.
    memory: Vec<u8>,
    /// The contents as they were lent. Other threads may write to a pinned array, so only what has changed goes back.
    lent: Vec<u8>,
}

/// By the addresses that C code has. One thread may release what another has got.
fn copies() -> MutexGuard<'static, BTreeMap<usize, GuardedCopy>> {
    static COPIES: Mutex<BTreeMap<usize, GuardedCopy>> = Mutex::new(BTreeMap::new());
    COPIES.lock().unwrap_or_else(PoisonError::into_inner)
}

fn size_of_elements(thread: &Thread, array: Handle) -> usize {
    array.length(thread) << array.class(thread).element_shift
}

/// Returns what C code gets in place of `original`.
///
/// # Safety
/// The ordinary function for `content` has just returned `original` for `object`, and it is not null.
pub(super) unsafe fn lend(thread: &Thread, content: Content, object: Handle, original: Address) -> Address {
    // Those of a string end with a zero.
    let size = match content {
        Content::Elements | Content::CriticalElements => size_of_elements(thread, object),
        Content::Chars | Content::CriticalChars => (object.string_length(thread) + 1) * size_of::<u16>(),
        // SAFETY: the caller's contract.
        Content::Utf => unsafe { CStr::from_ptr(original.as_ptr()) }.count_bytes() + 1,
    };
    // SAFETY: the caller's contract.
    let lent = unsafe { std::slice::from_raw_parts(original.as_ptr::<u8>(), size) }.to_vec();

    let mut memory = Vec::<u8>::with_capacity(align_of::<u64>() + size + 2 * GUARD.len());
    let padding = memory.as_ptr().align_offset(align_of::<u64>());
    memory.resize(padding, 0);
    for part in [&GUARD[..], &lent, &GUARD] {
        memory.extend_from_slice(part);
    }
    let start = Address::of(memory.as_mut_ptr()) + Bytes(padding + GUARD.len());
    copies().insert(start.0, GuardedCopy { content, original, memory, lent });
    start
}

impl GuardedCopy {
    fn is_of(&self, thread: &Thread, object: Handle) -> bool {
        match self.content {
            Content::Elements => self.lent.len() == size_of_elements(thread, object),
            Content::CriticalElements => self.original == object.address(thread) + ARRAY_ELEMENTS.bytes(),
            Content::Chars | Content::CriticalChars | Content::Utf => true,
        }
    }

    fn write_back(&mut self) -> Checked<()> {
        let (rest, after) = self.memory.split_at(self.memory.len() - GUARD.len());
        let (before, contents) = rest.split_at(rest.len() - self.lent.len());
        if !before.ends_with(&GUARD) || after != GUARD {
            return Err(format!("native code has written outside the {} bytes that it was given", contents.len()));
        }
        for (offset, (old, &new)) in
            self.lent.iter_mut().zip(contents).enumerate().filter(|(_, (old, new))| *old != *new)
        {
            *old = new;
            // SAFETY: the original is as large, and has not been released.
            unsafe { (self.original + Bytes(offset)).as_ptr::<u8>().write(new) };
        }
        Ok(())
    }
}

/// Checks the copy at `start`, and returns what the ordinary function is to release. Only arrays have a `mode`.
pub(super) fn take_back(
    thread: &Thread,
    content: Content,
    object: Handle,
    start: usize,
    mode: i32,
) -> Checked<Address> {
    if start == 0 && !matches!(content, Content::Elements | Content::CriticalElements) {
        return Ok(Address::NULL);
    }
    let mut copy = copies().remove(&start).ok_or_else(|| format!("{start:#x} was not lent, or has been released"))?;
    if copy.content != content || !copy.is_of(thread, object) {
        return Err(format!("{start:#x} was lent by another function, or for another object"));
    }
    copy.write_back()?;
    let original = copy.original;
    if content == Content::Elements && mode == JNI_COMMIT {
        copies().insert(start, copy);
    }
    Ok(original)
}
