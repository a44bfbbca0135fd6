//! How much of the machine the process may use.

use std::cell::OnceCell;
use std::path::Path;
use std::sync::{Mutex, PoisonError};
use std::time::{Duration, Instant};
use std::{fs, io};

use crate::affinity::Affinity;
use crate::control_groups::ControlGroups;
use crate::{Bytes, page_size};

/// Limits can change while the process runs, but some programs ask for the number of processors very often.
const LIMITS_LIFETIME: Duration = Duration::from_millis(20);

/// What the control groups have said lately. Each limit is read when it is first wanted.
struct Limits {
    read_at: Instant,
    groups: ControlGroups,
    memory: OnceCell<Option<Bytes>>,
    processors: OnceCell<Option<usize>>,
    usable_processors: OnceCell<usize>,
}

impl Limits {
    fn processors(&self) -> Option<usize> {
        *self.processors.get_or_init(|| self.groups.processor_limit())
    }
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
        usable_processors: OnceCell::new(),
    }))
}

/// The machine's memory, whatever limit a control group sets.
pub fn physical_memory() -> io::Result<Bytes> {
    // SAFETY: `sysconf` only reads.
    let pages = usize::try_from(unsafe { libc::sysconf(libc::_SC_PHYS_PAGES) });
    Ok(Bytes(pages.map_err(|_| io::Error::last_os_error())? * page_size().0))
}

/// The lowest limit on memory among the control groups that the process is in, if any has one.
pub fn memory_limit() -> Option<Bytes> {
    with_limits(|limits| *limits.memory.get_or_init(|| limits.groups.memory_limit()))
}

/// The processors that the calling thread may run on, whatever quota a control group sets. A cpuset limits these.
pub fn physical_processors() -> io::Result<usize> {
    Ok(Affinity::own()?.count())
}

/// The lowest quota among the control groups that the process is in, rounded up to whole processors, if any has one.
pub fn processor_limit() -> Option<usize> {
    with_limits(Limits::processors)
}

/// The processors that the program may run on, or its quota, whichever is less.
pub fn usable_processors() -> usize {
    let count = |limits: &Limits| physical_processors().unwrap_or(1).min(limits.processors().unwrap_or(usize::MAX));
    with_limits(|limits| *limits.usable_processors.get_or_init(|| count(limits)))
}

/// One of the sizes in a file of lines such as `MemTotal: 1024 kB`.
fn size_in(path: &str, name: &str) -> io::Result<Bytes> {
    let text = fs::read_to_string(path)?;
    let value = text.lines().find_map(|line| line.strip_prefix(name)?.strip_prefix(':')?.strip_suffix(" kB"));
    value.and_then(|kib| kib.trim().parse().ok()).map(Bytes::kib).ok_or(io::ErrorKind::InvalidData.into())
}

/// A figure of `/proc/self/status`, such as `VmRSS`.
pub fn process_memory_figure(name: &str) -> io::Result<Bytes> {
    size_in("/proc/self/status", name)
}

/// A figure of `/proc/meminfo`, such as `SwapTotal`.
pub fn memory_figure(name: &str) -> io::Result<Bytes> {
    size_in("/proc/meminfo", name)
}

/// The resident memory that counts against [`memory_limit`]. Pages of files do not, since the system can take them back.
pub fn anonymous_resident_size() -> io::Result<Bytes> {
    let text = fs::read_to_string("/proc/self/statm")?;
    let counts: Vec<usize> = text.split_whitespace().map_while(|count| count.parse().ok()).collect();
    let [_, resident, of_files, ..] = counts[..] else { return Err(io::ErrorKind::InvalidData.into()) };
    Ok(Bytes(resident.saturating_sub(of_files) * page_size().0))
}
