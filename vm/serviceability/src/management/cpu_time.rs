//! The processor time that threads have used.

use std::sync::atomic::AtomicBool;

use bromo_engine::threads::ThreadData;
use bromo_engine::{Handle, Thread};
use bromo_jdk::{JavaThread, threads};
use bromo_os::thread::{self, KernelId};

/// The kernel always counts. The library asks for this switch before it asks for a time.
pub(super) static IS_ENABLED: AtomicBool = AtomicBool::new(true);

pub(super) const CURRENT_THREAD: i64 = 0;
pub(super) const NO_SUCH_THREAD: i64 = -1;

pub(super) fn read_clock(data: &ThreadData, with_system_time: bool) -> Option<i64> {
    read_kernel_clock(data.statistics.kernel_id(), with_system_time)
}

pub(super) fn read_kernel_clock(kernel_id: KernelId, with_system_time: bool) -> Option<i64> {
    // No thread of the system runs it yet.
    if kernel_id == 0 {
        return Some(0);
    }
    let time = if with_system_time { thread::cpu_time(kernel_id) } else { thread::user_time(kernel_id) };
    Some(time.ok()?.as_nanos() as i64)
}

/// In nanoseconds, for each of the threads with these ids.
fn times(thread: &mut Thread, ids: &[i64], with_system_time: bool) -> Vec<i64> {
    let all = if ids == [CURRENT_THREAD] { Vec::new() } else { threads::all(thread) };
    let data_of = |id: i64| match id {
        CURRENT_THREAD => Some(thread.data()),
        _ => threads::data_of(thread, *all.iter().find(|&&other| JavaThread(other).id(thread) == id)?),
    };
    let time_of = |&id: &i64| data_of(id).and_then(|data| read_clock(data, with_system_time));
    ids.iter().map(|id| time_of(id).unwrap_or(NO_SUCH_THREAD)).collect()
}

entries! {
    fn GetThreadCpuTime(thread, id: i64) -> i64 {
        Ok(times(thread, &[id], true)[0])
    }

    fn GetThreadCpuTimeWithKind(thread, id: i64, with_system_time: bool) -> i64 {
        Ok(times(thread, &[id], with_system_time)[0])
    }

    fn GetThreadCpuTimesWithKind(thread, ids: Handle<'s>, results: Handle<'s>, with_system_time: bool) -> () {
        let ids = ids.elements::<i64>(thread).to_vec();
        let times = times(thread, &ids, with_system_time);
        results.elements_mut(thread).iter_mut().zip(times).for_each(|(result, time)| *result = time);
        Ok(())
    }
}
