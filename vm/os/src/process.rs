//! The process as a whole.

use std::io;
use std::time::Duration;

use crate::check;

/// The time that all threads have run for.
#[derive(Clone, Copy, Debug)]
pub struct CpuTime {
    pub user: Duration,
    pub system: Duration,
}

pub fn cpu_time() -> io::Result<CpuTime> {
    // SAFETY: the record holds only integers.
    let mut usage: libc::rusage = unsafe { std::mem::zeroed() };
    // SAFETY: the call only fills the record.
    check(unsafe { libc::getrusage(libc::RUSAGE_SELF, &mut usage) })?;
    let duration = |time: libc::timeval| Duration::new(time.tv_sec as u64, time.tv_usec as u32 * 1000);
    Ok(CpuTime { user: duration(usage.ru_utime), system: duration(usage.ru_stime) })
}

/// Whether there is a process with this id, whoever owns it.
pub fn exists(id: i32) -> bool {
    if id <= 0 {
        return false;
    }
    // SAFETY: signal zero only asks.
    match check(unsafe { libc::kill(id, 0) }) {
        Ok(()) => true,
        Err(error) => error.kind() == io::ErrorKind::PermissionDenied,
    }
}

/// Ends the process without running exit handlers or flushing C's streams.
pub fn exit_immediately(status: i32) -> ! {
    // SAFETY: nothing of the process runs afterwards.
    unsafe { libc::_exit(status) }
}

/// Has C's `exit` call `handler`. Other threads may still be running then.
pub fn at_exit(handler: extern "C" fn()) -> io::Result<()> {
    // SAFETY: the handler is a safe function.
    if unsafe { libc::atexit(handler) } == 0 { Ok(()) } else { Err(io::ErrorKind::OutOfMemory.into()) }
}
