//! Standard streams that were closed before the process started.

/// Keeps the descriptors of closed streams from going to files that the VM opens, which `System.out` would then write to.
/// Such a stream reads as empty, and a write to it still fails. Call this before anything is opened.
pub fn occupy_closed() {
    let mut streams = [0, 1, 2].map(|fd| libc::pollfd { fd, events: 0, revents: 0 });
    // SAFETY: the call is told how many requests there are.
    unsafe { libc::poll(streams.as_mut_ptr(), streams.len() as libc::nfds_t, 0) };
    for _closed in streams.iter().filter(|stream| stream.revents & libc::POLLNVAL != 0) {
        // Each gets the lowest free descriptor. A changed root may have no devices.
        for path in [c"/dev/null", c"/"] {
            // SAFETY: the path is a C string.
            if unsafe { libc::open(path.as_ptr(), libc::O_RDONLY) } >= 0 {
                break;
            }
        }
    }
}
