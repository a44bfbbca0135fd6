//! A memory fence that one thread imposes on all others, so that their fast paths need none.

use std::io;
use std::sync::LazyLock;

use crate::error::check;

fn membarrier(command: libc::c_int) -> io::Result<()> {
    // SAFETY: the call takes no pointers.
    check(unsafe { libc::syscall(libc::SYS_membarrier, command, 0, 0) } as libc::c_int)
}

/// Does ahead of time what can take the first fence some milliseconds. It fails if every fence will.
pub fn prepare() -> io::Result<()> {
    static REGISTRATION: LazyLock<Result<(), io::ErrorKind>> =
        LazyLock::new(|| membarrier(libc::MEMBARRIER_CMD_REGISTER_PRIVATE_EXPEDITED).map_err(|error| error.kind()));
    Ok((*REGISTRATION)?)
}

/// Makes visible all that any thread has stored so far. A sandbox may refuse it.
pub fn on_all_threads() -> io::Result<()> {
    prepare()?;
    membarrier(libc::MEMBARRIER_CMD_PRIVATE_EXPEDITED)
}

#[cfg(test)]
mod tests {
    use std::sync::atomic::Ordering::{Relaxed, SeqCst};
    use std::sync::atomic::{AtomicBool, AtomicU32, compiler_fence};

    /// The race of the barrier with refinement: each stores and then loads, and at least one must see the other.
    #[test]
    fn a_thread_without_a_fence_cannot_miss_a_store_and_hide_its_own() {
        let [slot, card, seen] = [(); 3].map(|()| AtomicU32::new(0));
        let is_done = AtomicBool::new(false);
        let missed = std::thread::scope(|scope| {
            scope.spawn(|| {
                for store in (1..).take_while(|_| !is_done.load(Relaxed)) {
                    slot.store(store, Relaxed);
                    compiler_fence(SeqCst);
                    if card.load(Relaxed) % 2 == 0 {
                        seen.store(store, Relaxed);
                    }
                }
            });
            let is_missed = |_| {
                card.fetch_add(1, SeqCst);
                super::on_all_threads()?;
                let scanned = slot.load(Relaxed);
                for _ in 0..100 {
                    std::hint::spin_loop();
                }
                let skipped = seen.load(SeqCst);
                card.fetch_add(1, SeqCst);
                Ok(usize::from(scanned < skipped))
            };
            let missed: std::io::Result<usize> = (0..5000).map(is_missed).sum();
            is_done.store(true, Relaxed);
            missed
        });
        assert_eq!(missed.expect("the kernel has refused the fence"), 0);
    }
}
