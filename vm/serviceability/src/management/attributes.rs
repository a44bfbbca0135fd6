//! Single figures and switches, which the library asks for by number.

use std::sync::LazyLock;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;
use std::time::{Duration, SystemTime, UNIX_EPOCH};

use bromo_engine::{Handle, JavaResult, Thread, Vm};
use bromo_jdk::{JavaThread, jdk, threads};
use bromo_jni::types::{CArray, Out};
use bromo_layout::Arena;

use super::pools::{Manager, Pool};
use super::{allocation, collections, cpu_time, gc_statistics, internal_threads, unsupported};
use crate::flags;

/// The bits of `jmmOptionalSupport`.
mod support {
    pub const THRESHOLDS: u32 = 1 << 0;
    pub const COMPILATION_TIME: u32 = 1 << 1;
    pub const CONTENTION: u32 = 1 << 2;
    pub const OWN_CPU_TIME: u32 = 1 << 3;
    pub const OTHERS_CPU_TIME: u32 = 1 << 4;
    pub const MONITOR_USAGE: u32 = 1 << 5;
    pub const SYNCHRONIZER_USAGE: u32 = 1 << 6;
    pub const ALLOCATION: u32 = 1 << 7;
    pub const DIAGNOSTIC_COMMANDS: u32 = 1 << 8;
}

mod figure {
    pub const CLASSES_LOADED: i32 = 1;
    pub const CLASSES_UNLOADED: i32 = 2;
    pub const THREADS_STARTED: i32 = 3;
    pub const LIVE_THREADS: i32 = 4;
    pub const PEAK_THREADS: i32 = 5;
    pub const DAEMON_THREADS: i32 = 6;
    pub const START_TIME: i32 = 7;
    pub const COMPILATION_TIME: i32 = 8;
    pub const COLLECTION_TIME: i32 = 9;
    pub const COLLECTIONS: i32 = 10;
    pub const UPTIME: i32 = 11;
    pub const CLASS_BYTES: i32 = 101;
    pub const FLAGS: i32 = 104;
    pub const SAFEPOINTS: i32 = 105;
    pub const TIME_TO_STOP: i32 = 106;
    pub const TIME_STOPPED: i32 = 107;
    pub const TIME_RUNNING: i32 = 108;
    pub const INTERNAL_THREADS: i32 = 109;
    pub const PROCESS_ID: i32 = 201;
    pub const EXTRA_COLLECTION_FIGURES: i32 = 401;
}

mod switch {
    pub const VERBOSE_GC: i32 = 21;
    pub const VERBOSE_CLASS: i32 = 22;
    pub const CONTENTION: i32 = 23;
    pub const CPU_TIME: i32 = 24;
    pub const ALLOCATION: i32 = 25;
}

mod statistic {
    pub const PEAK_THREADS: i32 = 801;
    pub const CONTENTION_TIME: i32 = 803;
    pub const PEAK_POOL_USAGE: i32 = 805;
}

/// What the library takes to mean that a figure is not kept.
const UNKNOWN: i64 = -1;

fn millis(time: Duration) -> u64 {
    time.as_millis() as u64
}

/// Since the epoch. It is worked out once, so that it does not follow changes to the clock.
pub(super) fn start_time() -> Duration {
    static START_TIME: LazyLock<Duration> = LazyLock::new(|| {
        let now = SystemTime::now().duration_since(UNIX_EPOCH).unwrap_or_default();
        now.saturating_sub(Vm::get().started.elapsed())
    });
    *START_TIME
}

fn count_threads(thread: &mut Thread, only_daemons: bool) -> u64 {
    let all = threads::all(thread);
    all.iter().filter(|&&other| !only_daemons || JavaThread(other).is_daemon(thread)).count() as u64
}

/// `bean` is the collector that the figure is about, if any.
fn figure(thread: &mut Thread, bean: Option<Handle>, which: i32) -> JavaResult<i64> {
    let vm = thread.vm;
    let totals = |thread: &mut Thread| {
        let bean = bean.ok_or_else(|| thread.throw_null_pointer())?;
        Manager::of(thread, bean).map(|manager| gc_statistics::totals(thread, manager))
    };
    let safepoints = || *vm.threads.safepoints.lock();
    let value = match which {
        figure::CLASSES_LOADED => vm.classes.loaded_count.load(Relaxed) as u64,
        figure::CLASSES_UNLOADED => vm.classes.unloaded_count.load(Relaxed) as u64,
        figure::THREADS_STARTED => vm.threads.counts.started(),
        figure::LIVE_THREADS => count_threads(thread, false),
        figure::PEAK_THREADS => count_threads(thread, false).max(vm.threads.counts.peak()),
        figure::DAEMON_THREADS => count_threads(thread, true),
        figure::START_TIME => millis(start_time()),
        figure::COMPILATION_TIME => millis(vm.compilation.time_spent()),
        figure::COLLECTION_TIME => millis(totals(thread)?.time),
        figure::COLLECTIONS => totals(thread)?.count,
        figure::UPTIME => millis(vm.started.elapsed()),
        figure::CLASS_BYTES => Arena::usage().classes.0 as u64,
        figure::FLAGS => flags::all().len() as u64,
        figure::SAFEPOINTS => safepoints().count,
        figure::TIME_TO_STOP => millis(safepoints().time_to_stop),
        figure::TIME_STOPPED => millis(safepoints().time),
        figure::TIME_RUNNING => millis(vm.started.elapsed().saturating_sub(safepoints().time)),
        figure::INTERNAL_THREADS => internal_threads::list().len() as u64,
        figure::PROCESS_ID => std::process::id().into(),
        figure::EXTRA_COLLECTION_FIGURES => collections::EXTRA_FIGURES.len() as u64,
        _ => return Ok(UNKNOWN),
    };
    Ok(value as i64)
}

fn flag_of(which: i32) -> Option<&'static AtomicBool> {
    match which {
        switch::CONTENTION => Some(&Vm::get().threads.counts.times_waits),
        switch::CPU_TIME => Some(&cpu_time::IS_ENABLED),
        switch::ALLOCATION => Some(&allocation::IS_ENABLED),
        _ => None,
    }
}

/// The tags of the messages that a switch prints. The first tells whether it is on.
fn tags_of(which: i32) -> &'static [&'static str] {
    match which {
        switch::VERBOSE_GC => &["gc"],
        switch::VERBOSE_CLASS => &["class+load", "class+unload"],
        _ => &[],
    }
}

fn is_on(which: i32) -> bool {
    match tags_of(which).first() {
        Some(tags) => jdk().settings.verbosity.is_some_and(|verbosity| (verbosity.is_on)(tags)),
        None => flag_of(which).is_some_and(|flag| flag.load(Relaxed)),
    }
}

/// Returns the earlier setting.
fn set(thread: &mut Thread, which: i32, on: bool) -> JavaResult<bool> {
    if let Some(flag) = flag_of(which) {
        return Ok(flag.swap(on, Relaxed));
    }
    let was_on = is_on(which);
    match jdk().settings.verbosity {
        // The log may be held by a thread that is writing to a full pipe.
        Some(verbosity) => thread.blocked(|| {
            for tags in tags_of(which) {
                (verbosity.set)(tags, on);
            }
        }),
        None if on => return Err(unsupported(thread, "Changing what is logged at run time")),
        None => {}
    }
    Ok(was_on)
}

/// An id of zero stands for all threads.
fn reset_wait_times(thread: &mut Thread, id: i64) {
    let all = threads::all(thread).into_iter().filter(|&other| id == 0 || JavaThread(other).id(thread) == id);
    all.filter_map(|other| threads::data_of(thread, other)).for_each(|data| data.statistics.reset_wait_times());
}

entries! {
    fn GetOptionalSupport(_, result: Out<u32>) -> i32 {
        use support::*;
        let of_threads = CONTENTION | OWN_CPU_TIME | OTHERS_CPU_TIME | MONITOR_USAGE | SYNCHRONIZER_USAGE | ALLOCATION;
        result.set(of_threads | THRESHOLDS | COMPILATION_TIME | DIAGNOSTIC_COMMANDS);
        Ok(0)
    }

    fn GetLongAttribute(thread, bean: Option<Handle<'s>>, which: i32) -> i64 {
        figure(thread, bean, which)
    }

    /// Returns how many of the figures are known.
    fn GetLongAttributes(
        thread,
        bean: Option<Handle<'s>>,
        which: CArray<i32>,
        count: i32,
        results: CArray<i64>,
    ) -> i32 {
        let values = which.items(count.max(0) as usize).iter().map(|&which| figure(thread, bean, which));
        let values = values.collect::<JavaResult<Vec<_>>>()?;
        results.write(values.iter().copied());
        Ok(values.iter().filter(|&&value| value != UNKNOWN).count() as i32)
    }

    fn GetBoolAttribute(_, which: i32) -> bool {
        Ok(is_on(which))
    }

    fn SetBoolAttribute(thread, which: i32, on: bool) -> bool {
        set(thread, which, on)
    }

    /// `subject` is a `jvalue`, whose type depends on the statistic.
    fn ResetStatistic(thread, subject: usize, which: i32) -> bool {
        match which {
            statistic::PEAK_THREADS => thread.vm.threads.counts.set_peak(count_threads(thread, false)),
            statistic::PEAK_POOL_USAGE => {
                // SAFETY: for this statistic the library passes the pool's bean.
                let pool = unsafe { bromo_jni::local_from_bits(thread, subject as u64) };
                let pool = pool.ok_or_else(|| thread.throw_null_pointer())?;
                Pool::of(thread, pool).map(|pool| gc_statistics::reset_peak(thread, pool))?;
            }
            statistic::CONTENTION_TIME => reset_wait_times(thread, subject as i64),
            _ => return Ok(false),
        }
        Ok(true)
    }
}
