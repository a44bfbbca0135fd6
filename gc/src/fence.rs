//! A memory fence that one thread imposes on all others, so that their fast paths need none.

use std::sync::LazyLock;

fn membarrier(command: libc::c_int) -> bool {
    // SAFETY: the call takes no pointers.
    unsafe { libc::syscall(libc::SYS_membarrier, command, 0, 0) == 0 }
}

static IS_REGISTERED: LazyLock<bool> = LazyLock::new(|| membarrier(libc::MEMBARRIER_CMD_REGISTER_PRIVATE_EXPEDITED));

/// Does ahead of time what can take the first fence some milliseconds.
pub fn prepare() {
    LazyLock::force(&IS_REGISTERED);
}

/// Makes visible all that any thread has stored so far. Returns `false` if the kernel refuses, as a sandbox may.
#[must_use]
pub fn on_all_threads() -> bool {
    *IS_REGISTERED && membarrier(libc::MEMBARRIER_CMD_PRIVATE_EXPEDITED)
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
            let is_missed = |_: &u32| {
                card.fetch_add(1, SeqCst);
                let scanned = super::on_all_threads().then(|| slot.load(Relaxed));
                (0..100).for_each(|_| std::hint::spin_loop());
                let skipped = seen.load(SeqCst);
                card.fetch_add(1, SeqCst);
                scanned.is_some_and(|scanned| scanned < skipped)
            };
            let missed = (0..5000).filter(is_missed).count();
            is_done.store(true, Relaxed);
            missed
        });
        assert_eq!(missed, 0);
    }
}
