//! The processor time that threads have used.

use std::sync::atomic::AtomicBool;

use bromo_engine::threads::ThreadData;
use bromo_engine::{Handle, Thread};
use bromo_jdk::threads;
use bromo_os::thread::{self, KernelId};

/// The kernel always counts. The library asks for this switch before it asks for a time.
pub(super) static IS_ENABLED: AtomicBool = AtomicBool::new(true);

const CURRENT_THREAD: i64 = 0;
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

/// A figure of the thread with this id, which is read without stopping it.
pub(super) fn figure_of(thread: &Thread, id: i64, read: impl Fn(&ThreadData) -> Option<i64>) -> i64 {
    let figure = match id {
        CURRENT_THREAD => read(thread.data()),
        _ => threads::find_by_id(id).and_then(|other| read(other).filter(|_| threads::has_id(thread, other, id))),
    };
    figure.unwrap_or(NO_SUCH_THREAD)
}

/// In nanoseconds.
fn time_of(thread: &Thread, id: i64, with_system_time: bool) -> i64 {
    figure_of(thread, id, |other| read_clock(other, with_system_time))
}

entries! {
    fn GetThreadCpuTime(thread, id: i64) -> i64 {
        Ok(time_of(thread, id, true))
    }

    fn GetThreadCpuTimeWithKind(thread, id: i64, with_system_time: bool) -> i64 {
        Ok(time_of(thread, id, with_system_time))
    }

    fn GetThreadCpuTimesWithKind(thread, ids: Handle<'s>, results: Handle<'s>, with_system_time: bool) -> () {
        let ids = ids.elements::<i64>(thread).to_vec();
        let times: Vec<_> = ids.iter().map(|&id| time_of(thread, id, with_system_time)).collect();
        results.elements(thread).copy_from(&times);
        Ok(())
    }
}
