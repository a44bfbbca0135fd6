//! Single figures and switches, which the library asks for by number.

use std::sync::LazyLock;
use std::sync::atomic::Ordering::Relaxed;
use std::time::{Duration, SystemTime, UNIX_EPOCH};

use bromo_engine::{Handle, JavaResult, Thread, Vm};
use log::{Level, log_enabled};

use super::snapshot::ThreadFields;
use super::{cpu_time, flags, memory, unsupported};
use crate::jni::types::{CArray, Out};
use crate::threads;

/// The bits of `jmmOptionalSupport`.
mod support {
    pub const COMPILATION_TIME: u32 = 1 << 1;
    pub const OWN_CPU_TIME: u32 = 1 << 3;
    pub const OTHERS_CPU_TIME: u32 = 1 << 4;
    pub const MONITOR_USAGE: u32 = 1 << 5;
    pub const SYNCHRONIZER_USAGE: u32 = 1 << 6;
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
    pub const FLAGS: i32 = 104;
    pub const PROCESS_ID: i32 = 201;
    pub const EXTRA_COLLECTION_FIGURES: i32 = 401;
}

mod switch {
    pub const VERBOSE_GC: i32 = 21;
    pub const VERBOSE_CLASS: i32 = 22;
    pub const CPU_TIME: i32 = 24;
}

mod statistic {
    pub const PEAK_THREADS: i32 = 801;
    pub const PEAK_POOL_USAGE: i32 = 805;
}

/// What the library takes to mean that a figure is not kept.
const UNKNOWN: i64 = -1;

fn millis(time: Duration) -> u64 {
    time.as_millis() as u64
}

/// Since the epoch. It is worked out once, so that it does not follow changes to the clock.
static START_TIME: LazyLock<Duration> = LazyLock::new(|| {
    let now = SystemTime::now().duration_since(UNIX_EPOCH).unwrap_or_default();
    now.saturating_sub(Vm::get().started.elapsed())
});

fn count_threads(thread: &mut Thread, only_daemons: bool) -> u64 {
    let daemon = ThreadFields::get(thread).daemon;
    let all = threads::all(thread);
    all.iter().filter(|other| !only_daemons || other.get::<u8>(thread, daemon) != 0).count() as u64
}

fn figure(thread: &mut Thread, which: i32) -> i64 {
    let vm = thread.vm;
    let value = match which {
        figure::CLASSES_LOADED => vm.classes.loaded_count.load(Relaxed) as u64,
        figure::CLASSES_UNLOADED => vm.classes.unloaded_count.load(Relaxed) as u64,
        figure::THREADS_STARTED => vm.threads.census.started(),
        figure::LIVE_THREADS => count_threads(thread, false),
        figure::PEAK_THREADS => count_threads(thread, false).max(vm.threads.census.peak()),
        figure::DAEMON_THREADS => count_threads(thread, true),
        figure::START_TIME => millis(*START_TIME),
        figure::COMPILATION_TIME => millis(vm.compilation.time_spent()),
        figure::COLLECTION_TIME => millis(vm.collector.usage().time_paused),
        figure::COLLECTIONS => vm.collector.usage().collections,
        figure::UPTIME => millis(vm.started.elapsed()),
        figure::FLAGS => flags::count() as u64,
        figure::PROCESS_ID => std::process::id().into(),
        figure::EXTRA_COLLECTION_FIGURES => memory::EXTRA_FIGURES.len() as u64,
        _ => return UNKNOWN,
    };
    value as i64
}

fn is_on(which: i32) -> bool {
    match which {
        switch::VERBOSE_GC => log_enabled!(target: "gc", Level::Info),
        switch::VERBOSE_CLASS => log_enabled!(target: "class+load", Level::Info),
        switch::CPU_TIME => cpu_time::IS_ENABLED.load(Relaxed),
        _ => false,
    }
}

/// Returns the earlier setting.
fn set(thread: &mut Thread, which: i32, on: bool) -> JavaResult<bool> {
    match which {
        switch::CPU_TIME => Ok(cpu_time::IS_ENABLED.swap(on, Relaxed)),
        _ if is_on(which) == on => Ok(on),
        _ => Err(unsupported(thread, "Changing what is logged at run time")),
    }
}

entries! {
    fn GetOptionalSupport(_, result: Out<u32>) -> i32 {
        use support::*;
        result.set(COMPILATION_TIME | OWN_CPU_TIME | OTHERS_CPU_TIME | MONITOR_USAGE | SYNCHRONIZER_USAGE);
        Ok(0)
    }

    /// There is one collector, so its bean need not be looked at.
    fn GetLongAttribute(thread, _bean: Option<Handle>, which: i32) -> i64 {
        Ok(figure(thread, which))
    }

    /// Returns how many of the figures are known.
    fn GetLongAttributes(thread, _bean: Option<Handle>, which: CArray<i32>, count: i32, results: CArray<i64>) -> i32 {
        let values: Vec<_> = which.items(count.max(0) as usize).iter().map(|&which| figure(thread, which)).collect();
        results.copy_from(&values);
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
            statistic::PEAK_THREADS => thread.vm.threads.census.set_peak(count_threads(thread, false)),
            statistic::PEAK_POOL_USAGE => {
                // SAFETY: for this statistic the library passes the pool's bean.
                let pool = unsafe { crate::jni::local_from_bits(thread, subject as u64) };
                let pool = pool.ok_or_else(|| thread.throw_null_pointer())?;
                memory::reset_peak(thread, pool)?;
            }
            _ => return Ok(false),
        }
        Ok(true)
    }
}
