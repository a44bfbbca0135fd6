//! The limits that `ulimit` sets.

use std::io;
use std::sync::LazyLock;

use crate::Bytes;
use crate::error::check;

fn read(resource: libc::__rlimit_resource_t) -> io::Result<libc::rlimit> {
    let mut limit = libc::rlimit { rlim_cur: 0, rlim_max: 0 };
    // SAFETY: the call only fills the record.
    check(unsafe { libc::getrlimit(resource, &mut limit) })?;
    Ok(limit)
}

fn size(resource: libc::__rlimit_resource_t) -> Option<Bytes> {
    let limit = read(resource).ok()?.rlim_cur;
    (limit != libc::RLIM_INFINITY).then_some(Bytes(limit as usize))
}

/// What `ulimit -v` allowed when this was first asked. `None` if there is no limit, or a sandbox hides it.
pub fn address_space() -> Option<Bytes> {
    static LIMIT: LazyLock<Option<Bytes>> = LazyLock::new(|| size(libc::RLIMIT_AS));
    *LIMIT
}

/// What `ulimit -d` allows to be committed. `None` if there is no limit, or a sandbox hides it.
pub fn data() -> Option<Bytes> {
    size(libc::RLIMIT_DATA)
}

/// Raises the soft limit on open files to the hard one.
pub fn raise_open_files() -> io::Result<()> {
    let limit = read(libc::RLIMIT_NOFILE)?;
    if limit.rlim_cur >= limit.rlim_max {
        return Ok(());
    }
    // SAFETY: the call only reads the record.
    check(unsafe { libc::setrlimit(libc::RLIMIT_NOFILE, &libc::rlimit { rlim_cur: limit.rlim_max, ..limit }) })
}
