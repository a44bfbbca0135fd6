//! How much of the machine the process may use.

use std::cell::OnceCell;
use std::fs;
use std::path::Path;
use std::sync::{Mutex, PoisonError};
use std::time::{Duration, Instant};

use bromo_gc::ProcessMemory;
use bromo_layout::Bytes;

use crate::control_groups::ControlGroups;

/// Limits can change while the process runs, but some programs ask for the number of processors very often.
const LIMITS_LIFETIME: Duration = Duration::from_millis(20);

/// What the control groups have said lately. Each limit is read when it is first wanted.
struct Limits {
    read_at: Instant,
    groups: ControlGroups,
    memory: OnceCell<Option<Bytes>>,
    processors: OnceCell<Option<usize>>,
}

fn with_limits<R>(ask: impl FnOnce(&Limits) -> R) -> R {
    static LATEST: Mutex<Option<Limits>> = Mutex::new(None);
    let mut latest = LATEST.lock().unwrap_or_else(PoisonError::into_inner);
    latest.take_if(|limits| limits.read_at.elapsed() > LIMITS_LIFETIME);
    ask(latest.get_or_insert_with(|| Limits {
        read_at: Instant::now(),
        groups: ControlGroups::under(Path::new("/")),
        memory: OnceCell::new(),
        processors: OnceCell::new(),
    }))
}

pub(crate) fn physical_memory() -> Bytes {
    // SAFETY: `sysconf` only reads.
    Bytes(unsafe { libc::sysconf(libc::_SC_PHYS_PAGES) } as usize * Bytes::PAGE.0)
}

/// The processors that the calling thread may run on, whatever quota a control group sets. A cpuset limits these.
pub(crate) fn physical_processors() -> usize {
    /// Linux is built for at most this many, which is more than a `cpu_set_t` holds.
    const MOST_PROCESSORS: usize = 8192;
    let mut set = [0u64; MOST_PROCESSORS / u64::BITS as usize];
    // SAFETY: the call is told the size of the set.
    unsafe { libc::sched_getaffinity(0, size_of_val(&set), set.as_mut_ptr().cast()) };
    set.iter().map(|word| word.count_ones() as usize).sum::<usize>().max(1)
}

/// The same, or the quota of a control group that the process is in, whichever is less.
pub(crate) fn processors() -> usize {
    let limit = with_limits(|limits| *limits.processors.get_or_init(|| limits.groups.processor_limit()));
    physical_processors().min(limit.unwrap_or(usize::MAX))
}

/// Java programs count on this, since HotSpot does it. If the system refuses, the limit stays.
pub(crate) fn raise_file_limit() {
    let mut limit = libc::rlimit { rlim_cur: 0, rlim_max: 0 };
    // SAFETY: both calls get a valid record.
    unsafe {
        if libc::getrlimit(libc::RLIMIT_NOFILE, &mut limit) == 0 && limit.rlim_cur < limit.rlim_max {
            libc::setrlimit(libc::RLIMIT_NOFILE, &libc::rlimit { rlim_cur: limit.rlim_max, ..limit });
        }
    }
}

/// The machine's memory, or the limit of a control group that the process is in, whichever is less.
pub(crate) fn memory() -> Bytes {
    let limit = with_limits(|limits| *limits.memory.get_or_init(|| limits.groups.memory_limit()));
    physical_memory().min(limit.unwrap_or(Bytes(usize::MAX)))
}

/// The limit as it is now, and what counts against it. Pages of files do not, since the system can take them back.
pub(crate) fn process_memory() -> ProcessMemory {
    let counts = fs::read_to_string("/proc/self/statm").unwrap_or_default();
    let pages = |index| counts.split(' ').nth(index).and_then(|count| count.parse().ok()).unwrap_or(0usize);
    ProcessMemory { limit: memory(), resident: Bytes(pages(1).saturating_sub(pages(2)) * Bytes::PAGE.0) }
}
