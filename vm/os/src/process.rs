//! The process as a whole.

use std::ffi::c_int;
use std::time::Duration;
use std::{fs, io};

use crate::error::check;

/// The time that all threads have run for.
#[derive(Clone, Copy, Debug)]
pub struct CpuTime {
    pub user: Duration,
    pub system: Duration,
}

/// That of the calling process, without its children.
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

/// Keeps all files that are open now, but the standard streams, from the programs that the process starts.
pub fn close_files_on_exec() -> io::Result<()> {
    // SAFETY: the call only sets flags.
    let status = unsafe { libc::syscall(libc::SYS_close_range, FIRST_FILE, u32::MAX, libc::CLOSE_RANGE_CLOEXEC) };
    check(status as c_int).or_else(|_| close_each_file_on_exec())
}

const FIRST_FILE: c_int = 3;

/// For kernels before Linux 5.11.
fn close_each_file_on_exec() -> io::Result<()> {
    let entries = fs::read_dir("/proc/self/fd")?.flatten();
    let files = entries.filter_map(|entry| entry.file_name().to_str()?.parse::<c_int>().ok());
    for file in files.filter(|&file| file >= FIRST_FILE) {
        // SAFETY: the call only sets a flag.
        match check(unsafe { libc::fcntl(file, libc::F_SETFD, libc::FD_CLOEXEC) }) {
            // Another thread has closed it.
            Err(error) if error.raw_os_error() == Some(libc::EBADF) => {}
            outcome => outcome?,
        }
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use std::process::Command;

    use super::*;

    #[test]
    fn a_child_inherits_no_file() {
        for close_on_exec in [close_files_on_exec, close_each_file_on_exec] {
            // SAFETY: the copy is this test's own.
            let file = unsafe { libc::fcntl(libc::STDERR_FILENO, libc::F_DUPFD, 100) };
            let look_in_child =
                || Command::new("test").args(["-e", &format!("/proc/self/fd/{file}")]).status().unwrap();
            assert!(look_in_child().success());
            close_on_exec().unwrap();
            assert!(!look_in_child().success());
        }
    }
}
