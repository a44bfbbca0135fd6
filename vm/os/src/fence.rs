//! A memory fence that one thread imposes on all others, so that their fast paths need none.

use std::io;
use std::sync::LazyLock;
use std::sync::atomic::{self, AtomicBool, Ordering};
use std::time::Duration;

use crate::error::check;

/// Far longer than any processor holds back a store.
const DRAIN_TIME: Duration = Duration::from_millis(20);

static IS_ASYMMETRIC: AtomicBool = AtomicBool::new(false);

fn membarrier(command: libc::c_int) -> io::Result<()> {
    // SAFETY: the call takes no pointers.
    check(unsafe { libc::syscall(libc::SYS_membarrier, command, 0, 0) } as libc::c_int)
}

/// Does ahead of time what can take the first fence some milliseconds, though not in a process with one thread.
/// It fails if every fence will.
pub fn prepare() -> io::Result<()> {
    static REGISTRATION: LazyLock<Result<(), io::ErrorKind>> = LazyLock::new(|| {
        membarrier(libc::MEMBARRIER_CMD_REGISTER_PRIVATE_EXPEDITED).map_err(|error| error.kind())?;
        IS_ASYMMETRIC.store(true, Ordering::SeqCst);
        Ok(())
    });
    Ok((*REGISTRATION)?)
}

/// Makes visible all that any thread has stored so far. A sandbox may refuse it.
pub fn on_all_threads() -> io::Result<()> {
    prepare()?;
    membarrier(libc::MEMBARRIER_CMD_PRIVATE_EXPEDITED)
}

/// One half of an asymmetric fence: against a [`heavy`] one, it orders a store before a load as a full fence does.
/// Once [`prepare`] has succeeded, it costs next to nothing.
#[inline]
pub fn light() {
    atomic::compiler_fence(Ordering::SeqCst);
    if !IS_ASYMMETRIC.load(Ordering::SeqCst) {
        atomic::fence(Ordering::SeqCst);
    }
}

/// The other half.
pub fn heavy() {
    atomic::fence(Ordering::SeqCst);
    if IS_ASYMMETRIC.load(Ordering::SeqCst) && on_all_threads().is_err() {
        // A sandbox has been set up since. Threads fence for themselves from now on.
        IS_ASYMMETRIC.store(false, Ordering::SeqCst);
        std::thread::sleep(DRAIN_TIME);
    }
}

/// For generated code that does what [`light`] does: a byte that is not zero if it may leave out the fence.
pub fn is_asymmetric() -> *const u8 {
    IS_ASYMMETRIC.as_ptr().cast()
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
