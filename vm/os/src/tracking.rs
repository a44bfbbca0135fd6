//! Native memory tracking: what the ranges that have no fixed place are used for. Nothing is kept until it is enabled.

use std::collections::BTreeMap;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Mutex, MutexGuard, PoisonError};

use crate::{Address, Range};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Purpose {
    Stack,
    CollectorTable,
    CodeIndex,
    Compilations,
    /// A block of the C heap that Java code has asked for.
    ProgramBlock,
}

static IS_ENABLED: AtomicBool = AtomicBool::new(false);

/// By their starts.
fn ranges() -> MutexGuard<'static, BTreeMap<Address, (Purpose, Range)>> {
    static RANGES: Mutex<BTreeMap<Address, (Purpose, Range)>> = Mutex::new(BTreeMap::new());
    RANGES.lock().unwrap_or_else(PoisonError::into_inner)
}

/// What has been allocated before stays unknown.
pub fn enable() {
    IS_ENABLED.store(true, Ordering::Relaxed);
}

#[inline]
pub fn is_enabled() -> bool {
    IS_ENABLED.load(Ordering::Relaxed)
}

#[inline]
pub fn note(purpose: Purpose, range: Range) {
    if is_enabled() {
        ranges().insert(range.start, (purpose, range));
    }
}

/// Returns the range, if it was known. It must be called before the memory is freed, since another thread may get it next.
#[inline]
pub fn forget(start: Address) -> Option<Range> {
    is_enabled().then(|| ranges().remove(&start)).flatten().map(|(_, range)| range)
}

/// In the order of their addresses.
pub fn ranges_for(wanted: Purpose) -> Vec<Range> {
    ranges().values().filter(|&&(purpose, _)| purpose == wanted).map(|&(_, range)| range).collect()
}
