//! The bytes that threads have allocated.

use std::sync::atomic::AtomicBool;

use bromo_engine::{Handle, Thread};

use super::cpu_time::figure_of;

/// The VM always counts. The library asks for this switch before it asks for a count.
pub(super) static IS_ENABLED: AtomicBool = AtomicBool::new(true);

fn allocated_by(thread: &Thread, id: i64) -> i64 {
    figure_of(thread, id, |other| Some(thread.allocated_by(other).0 as i64))
}

entries! {
    fn GetOneThreadAllocatedMemory(thread, id: i64) -> i64 {
        Ok(allocated_by(thread, id))
    }

    fn GetThreadAllocatedMemory(thread, ids: Handle<'s>, results: Handle<'s>) -> () {
        let ids = ids.elements::<i64>(thread).to_vec();
        let counts: Vec<_> = ids.iter().map(|&id| allocated_by(thread, id)).collect();
        results.elements(thread).copy_from(&counts);
        Ok(())
    }

    fn GetTotalThreadAllocatedMemory(thread) -> i64 {
        Ok(thread.allocated_by_all().0 as i64)
    }
}
