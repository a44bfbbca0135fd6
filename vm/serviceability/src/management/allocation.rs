//! The bytes that threads have allocated.

use std::sync::atomic::AtomicBool;

use bromo_engine::threads::ThreadData;
use bromo_engine::{Handle, Thread};
use bromo_jdk::JavaThread;
use bromo_layout::Bytes;

use super::cpu_time::{CURRENT_THREAD, NO_SUCH_THREAD};

/// The VM always counts. The library asks for this switch before it asks for a count.
pub(super) static IS_ENABLED: AtomicBool = AtomicBool::new(true);

/// The thread is the calling one, or is stopped.
pub(super) fn allocated_by(data: &ThreadData) -> Bytes {
    data.statistics.allocated(&data.block.tlab)
}

fn counts(thread: &mut Thread, ids: &[i64]) -> Vec<i64> {
    let own_id = thread.java_thread().map(|object| JavaThread(object).id(thread));
    if ids.iter().all(|&id| id == CURRENT_THREAD || Some(id) == own_id) {
        return vec![allocated_by(thread).0 as i64; ids.len()];
    }
    thread.stop_the_world(|thread, all| {
        let id_of = |other: &ThreadData| Some(JavaThread(thread.load(&other.block.thread_object)?).id(thread));
        let by_id: foldhash::HashMap<_, _> = all.iter().filter_map(|&other| Some((id_of(other)?, other))).collect();
        let count = |id| by_id.get(id).map_or(NO_SUCH_THREAD, |other| allocated_by(other).0 as i64);
        ids.iter().map(count).collect()
    })
}

entries! {
    fn GetOneThreadAllocatedMemory(thread, id: i64) -> i64 {
        Ok(counts(thread, &[id])[0])
    }

    fn GetThreadAllocatedMemory(thread, ids: Handle<'s>, results: Handle<'s>) -> () {
        let ids = ids.elements::<i64>(thread).to_vec();
        let counts = counts(thread, &ids);
        results.elements_mut(thread).iter_mut().zip(counts).for_each(|(result, count)| *result = count);
        Ok(())
    }

    fn GetTotalThreadAllocatedMemory(thread) -> i64 {
        let total = thread.stop_the_world(|thread, all| {
            all.iter().fold(thread.vm.threads.census.allocated_by_ended(), |total, other| total + allocated_by(other))
        });
        Ok(total.0 as i64)
    }
}
