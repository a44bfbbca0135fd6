//! Keeping class metadata within its limits.
//!
//! They are checked where a program adds a class or a name, and where a collection can run. So the links and profiles
//! of classes that are already loaded may go somewhat past them, and need not fail.

use bromo_layout::{Arena, Bytes, symbol_reserve};
use bromo_runtime::Cause;

use super::{CountedSymbol, find_symbol};
use crate::errors::Error;
use crate::{JavaResult, Thread};

/// What the loaded classes can count on, beside the reserve for symbols.
fn headroom() -> Bytes {
    symbol_reserve()
}

fn has_room_for_symbols() -> bool {
    let usage = Arena::usage();
    (usage.reusable + usage.untouched).0 > symbol_reserve().0 / 2
}

fn has_room_for_class(thread: &Thread, size: Bytes) -> bool {
    let usage = Arena::usage();
    thread.vm.options.metadata_limit.is_none_or(|limit| usage.classes + size <= limit)
        && usage.reusable + usage.untouched > size + headroom() + symbol_reserve()
        && has_room_for_symbols()
}

/// A class takes about as much as its file.
pub(crate) fn make_room_for_class(thread: &mut Thread, file_size: Bytes) -> JavaResult<()> {
    make_room(thread, |thread| has_room_for_class(thread, file_size))
}

/// Dead classes are unloaded if that is what it takes.
fn make_room(thread: &mut Thread, has_room: impl Fn(&Thread) -> bool) -> JavaResult<()> {
    let can_collect = thread.vm.known.get().is_some();
    let mut remedies = [false, true].into_iter().filter(|_| can_collect);
    thread.sweep_symbols_if_due();
    while !has_room(thread) {
        let clears_soft_references = remedies.next().ok_or_else(|| thread.throw_out_of_memory("Metaspace"))?;
        thread.collect(Cause::MetadataLimit { clears_soft_references });
        thread.sweep_symbols_if_due();
        Arena::coalesce();
    }
    Ok(())
}

impl Thread<'_> {
    /// The symbol for the name of a class that the program has made up. It may reach a safepoint.
    pub fn checked_symbol(&mut self, bytes: &[u8]) -> JavaResult<CountedSymbol> {
        if bytes.len() > usize::from(u16::MAX) {
            let message = format!("Class name exceeds maximum length of {}: {}", u16::MAX, bytes.escape_ascii());
            return Err(self.throw(Error::NO_CLASS_DEF_FOUND, message));
        }
        self.counted_symbol(bytes)
    }

    /// The same for any name or descriptor.
    pub fn counted_symbol(&mut self, bytes: &[u8]) -> JavaResult<CountedSymbol> {
        if find_symbol(bytes).is_none() {
            make_room(self, |_| has_room_for_symbols())?;
        }
        Ok(CountedSymbol::new(bytes))
    }
}
