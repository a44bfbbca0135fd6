//! Keeping a thread off one processor for a while.

use std::marker::PhantomData;

/// While this lives, the thread that made it runs only on other processors than the one that it was on.
pub(super) struct Elsewhere {
    allowed: libc::cpu_set_t,
    on_own_thread: PhantomData<*const ()>,
}

fn restrict_to(processors: &libc::cpu_set_t) -> bool {
    // SAFETY: the set has that size.
    unsafe { libc::sched_setaffinity(0, size_of_val(processors), processors) == 0 }
}

impl Elsewhere {
    /// `None` if there is no other.
    pub fn go() -> Option<Self> {
        // SAFETY: zeros are the empty set, and it has the size that the system is told. If the system's set fits in it, so
        // does the number of any processor.
        let (allowed, others) = unsafe {
            let mut allowed = std::mem::zeroed();
            if libc::sched_getaffinity(0, size_of::<libc::cpu_set_t>(), &mut allowed) != 0 {
                return None;
            }
            let mut others = allowed;
            libc::CPU_CLR(libc::sched_getcpu().try_into().ok()?, &mut others);
            (allowed, others)
        };
        restrict_to(&others).then(|| Self { allowed, on_own_thread: PhantomData })
    }
}

impl Drop for Elsewhere {
    fn drop(&mut self) {
        restrict_to(&self.allowed);
    }
}
