//! The atomics, locks and busy waits that the protocols are built from. Unit tests get those of `loom` instead.

#[cfg(not(test))]
pub use std::sync::atomic::{AtomicBool, AtomicU32, AtomicUsize};

#[cfg(not(test))]
pub use bromo_os::fence::{heavy as heavy_fence, light as light_fence};
#[cfg(test)]
pub use modelled::*;
#[cfg(not(test))]
pub use parking_lot::{Condvar, Mutex, MutexGuard};

/// How often to try in a busy wait. A model needs the first try only, and more would multiply its interleavings.
pub const fn tries(count: u32) -> u32 {
    if cfg!(test) { 1 } else { count }
}

/// Waits a little for another thread, and longer after many attempts.
pub fn back_off(attempt: u32) {
    match attempt {
        #[cfg(test)]
        0.. => loom::thread::yield_now(),
        #[cfg(not(test))]
        0..100 => std::hint::spin_loop(),
        #[cfg(not(test))]
        100..200 => std::thread::yield_now(),
        #[cfg(not(test))]
        200.. => std::thread::sleep(std::time::Duration::from_micros(20)),
    }
}

#[cfg(test)]
mod modelled {
    use std::ops::{Deref, DerefMut};
    use std::sync::atomic::Ordering;
    use std::time::Instant;

    /// `loom` weakens sequentially consistent accesses to acquire and release, but has such fences. One after the write
    /// gives the order back, and only to the accesses that ask for it.
    fn after_write<T>(result: T, order: Ordering) -> T {
        if order == Ordering::SeqCst {
            loom::sync::atomic::fence(order);
        }
        result
    }

    pub fn heavy_fence() {
        loom::sync::atomic::fence(Ordering::SeqCst);
    }

    pub use heavy_fence as light_fence;

    macro_rules! atomic {
        ($name:ident, $type:ty $(, $update:ident)*) => {
            #[derive(Default)]
            pub struct $name(loom::sync::atomic::$name);

            impl $name {
                pub fn load(&self, order: Ordering) -> $type {
                    self.0.load(order)
                }

                pub fn store(&self, value: $type, order: Ordering) {
                    after_write(self.0.store(value, order), order);
                }

                pub fn compare_exchange(
                    &self,
                    old: $type,
                    new: $type,
                    order: Ordering,
                    failure: Ordering,
                ) -> Result<$type, $type> {
                    after_write(self.0.compare_exchange(old, new, order, failure), order)
                }

                pub fn fetch_update(
                    &self,
                    order: Ordering,
                    failure: Ordering,
                    update: impl FnMut($type) -> Option<$type>,
                ) -> Result<$type, $type> {
                    after_write(self.0.fetch_update(order, failure, update), order)
                }

                $(pub fn $update(&self, value: $type, order: Ordering) -> $type {
                    after_write(self.0.$update(value, order), order)
                })*
            }
        };
    }

    atomic!(AtomicU32, u32, swap, fetch_or, fetch_and);
    atomic!(AtomicUsize, usize, swap);
    pub use loom::sync::atomic::AtomicBool;

    #[derive(Default)]
    pub struct Mutex<T>(loom::sync::Mutex<T>);

    /// It is empty only during a wait.
    pub struct MutexGuard<'a, T>(Option<loom::sync::MutexGuard<'a, T>>);

    impl<T> Mutex<T> {
        pub fn lock(&self) -> MutexGuard<'_, T> {
            MutexGuard(self.0.lock().ok())
        }
    }

    impl<T> Deref for MutexGuard<'_, T> {
        type Target = T;

        fn deref(&self) -> &T {
            self.0.as_ref().unwrap()
        }
    }

    impl<T> DerefMut for MutexGuard<'_, T> {
        fn deref_mut(&mut self) -> &mut T {
            self.0.as_mut().unwrap()
        }
    }

    #[derive(Default)]
    pub struct Condvar(loom::sync::Condvar);

    impl Condvar {
        pub fn wait<T>(&self, guard: &mut MutexGuard<'_, T>) {
            guard.0 = self.0.wait(guard.0.take().unwrap()).ok();
        }

        /// A model has no clock, so the time is up at once. Returns whether it is.
        pub fn wait_until<T>(&self, _: &mut MutexGuard<'_, T>, _: Instant) -> bool {
            true
        }

        pub fn notify_one(&self) {
            self.0.notify_one();
        }
    }
}
