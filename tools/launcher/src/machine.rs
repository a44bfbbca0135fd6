//! How much of the machine the process may use.

use std::fs;
use std::path::Path;

use bromo_gc::ProcessMemory;
use bromo_layout::Bytes;

pub(crate) fn physical_memory() -> Bytes {
    // SAFETY: `sysconf` only reads.
    Bytes(unsafe { libc::sysconf(libc::_SC_PHYS_PAGES) } as usize * Bytes::PAGE.0)
}

/// The processors that the process may run on, whatever quota a control group sets.
pub(crate) fn physical_processors() -> usize {
    // SAFETY: zero is a valid set, and the call is told its size.
    unsafe {
        let mut set: libc::cpu_set_t = std::mem::zeroed();
        libc::sched_getaffinity(0, size_of_val(&set), &mut set);
        libc::CPU_COUNT(&set).max(1) as usize
    }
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
    let groups = fs::read_to_string("/proc/self/cgroup").unwrap_or_default();
    let limits = groups.lines().filter_map(|line| limit_of(line, Path::new("/sys/fs/cgroup")));
    limits.fold(physical_memory(), Bytes::min)
}

/// The limit as it is now, and what counts against it. Pages of files do not, since the system can take them back.
pub(crate) fn process_memory() -> ProcessMemory {
    let counts = fs::read_to_string("/proc/self/statm").unwrap_or_default();
    let pages = |index| counts.split(' ').nth(index).and_then(|count| count.parse().ok()).unwrap_or(0usize);
    ProcessMemory { limit: memory(), resident: Bytes(pages(1).saturating_sub(pages(2)) * Bytes::PAGE.0) }
}

/// The least limit on the way up from the group that a line of `/proc/self/cgroup` names.
fn limit_of(line: &str, root: &Path) -> Option<Bytes> {
    let (controllers, group) = line.split_once(':')?.1.split_once(':')?;
    let (root, file) = match controllers {
        "" => (root.to_owned(), "memory.max"),
        "memory" => (root.join("memory"), "memory.limit_in_bytes"),
        _ => return None,
    };
    let read = |group: &Path| fs::read_to_string(root.join(group).join(file)).ok()?.trim().parse().ok();
    Path::new(group.trim_start_matches('/')).ancestors().filter_map(read).min().map(Bytes)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_parent_group_limits_its_children() {
        let root = tempfile::tempdir().unwrap();
        fs::create_dir_all(root.path().join("a/b")).unwrap();
        fs::write(root.path().join("a/memory.max"), "1048576\n").unwrap();
        fs::write(root.path().join("a/b/memory.max"), "max\n").unwrap();
        assert_eq!(limit_of("0::/a/b", root.path()), Some(Bytes::mib(1)));
        assert_eq!(limit_of("3:cpu:/a/b", root.path()), None);
    }
}
