//! Keeping class metadata within its limits.
//!
//! They are checked where a program adds a class or a name, and where a collection can run. So the links and profiles
//! of classes that are already loaded may go somewhat past them, and need not fail.

use bromo_layout::{Arena, Bytes, SYMBOL_RESERVE, Symbol};
use bromo_runtime::Cause;

use super::{find_symbol, symbol};
use crate::{JavaResult, Thread};

/// What the loaded classes can count on, beside the reserve for symbols.
const HEADROOM: Bytes = Bytes::mib(32);

fn has_room_for_symbols() -> bool {
    Arena::usage().untouched.0 > SYMBOL_RESERVE.0 / 2
}

fn has_room_for_class(thread: &Thread, size: Bytes) -> bool {
    let usage = Arena::usage();
    thread.vm.options.metadata_limit.is_none_or(|limit| usage.classes + size <= limit)
        && usage.reusable + usage.untouched > size + HEADROOM + SYMBOL_RESERVE
        && has_room_for_symbols()
}

/// A class takes about as much as its file. Dead classes are unloaded if that is what it takes.
pub(super) fn make_room_for_class(thread: &mut Thread, file_size: Bytes) -> JavaResult<()> {
    let can_collect = thread.vm.known.get().is_some();
    let mut remedies = [false, true].into_iter().filter(|_| can_collect);
    while !has_room_for_class(thread, file_size) {
        let clears_soft_references = remedies.next().ok_or_else(|| thread.throw_out_of_memory("Metaspace"))?;
        thread.collect(Cause::MetadataLimit { clears_soft_references });
        Arena::coalesce();
    }
    Ok(())
}

impl Thread {
    /// As [`symbol`], for a name that the program has made up, and of which it can make any number.
    pub fn checked_symbol(&mut self, bytes: &[u8]) -> JavaResult<Symbol> {
        if bytes.len() > usize::from(u16::MAX) {
            let message = format!("Class name exceeds maximum length of {}: {}", u16::MAX, bytes.escape_ascii());
            return Err(self.throw(crate::execution::exceptions::Error::NO_CLASS_DEF_FOUND, message));
        }
        let found = find_symbol(bytes).or_else(|| has_room_for_symbols().then(|| symbol(bytes)));
        found.ok_or_else(|| self.throw_out_of_memory("Metaspace"))
    }
}
