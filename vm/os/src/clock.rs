//! The system's clocks, as numbers. `std::time` hides the origin of the monotonic one.

use std::io;

use crate::error::check;

/// In nanoseconds.
#[inline]
pub(crate) fn read(clock: libc::clockid_t) -> io::Result<i64> {
    let time = read_parts(clock)?;
    Ok(time.tv_sec * 1_000_000_000 + time.tv_nsec)
}

#[inline]
fn read_parts(clock: libc::clockid_t) -> io::Result<libc::timespec> {
    let mut time = libc::timespec { tv_sec: 0, tv_nsec: 0 };
    // SAFETY: the call only fills the record.
    check(unsafe { libc::clock_gettime(clock, &mut time) })?;
    Ok(time)
}

/// `System.nanoTime`. It is the clock that HotSpot reads, so that times from two processes can be compared.
#[inline]
pub fn monotonic_nanos() -> i64 {
    read(libc::CLOCK_MONOTONIC).expect("Linux always has this clock")
}

/// `System.currentTimeMillis`.
#[inline]
pub fn millis_since_epoch() -> i64 {
    let time = read_parts(libc::CLOCK_REALTIME).expect("Linux always has this clock");
    time.tv_sec * 1_000 + time.tv_nsec / 1_000_000
}
