//! The list of threads, and stopping some or all of them.
//!
//! A *safepoint* stops every thread. A *handshake* stops only those that it is about, each at its next poll, or at once
//! if it is safe already. In both, the thread that asks does the work, and the list's lock lets one ask at a time.

use std::marker::PhantomData;
use std::ops::Deref;
use std::time::Instant;

use crate::control::{Control, HANDSHAKE, SAFEPOINT};
use crate::sync::{Mutex, MutexGuard, heavy_fence};

/// A thread's record.
///
/// # Safety
/// `control` always gives the same words, and they are this thread's alone. The thread touches what a [`Stopped`] gives
/// access to only between [`Control::start_running`] and [`Control::stop_running`], and starts only while it is
/// in its one list, which has it once.
pub unsafe trait Member: Sync + 'static {
    /// # Safety
    /// The caller keeps to the protocol, in which only the thread itself changes its state and its stack limit.
    unsafe fn control(&self) -> Control<'_>;
}

fn control_of<T: Member>(member: &T) -> Control<'_> {
    // SAFETY: this module only arms and releases polls, under the list's lock.
    unsafe { member.control() }
}

/// A thread that does not run while `'a` lasts, unless it is the calling one. So its frames and roots can be read.
#[repr(transparent)]
pub struct Stopped<'a, T: 'static>(&'static T, PhantomData<&'a *const ()>);

impl<T> Clone for Stopped<'_, T> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<T> Copy for Stopped<'_, T> {}

impl<T> Deref for Stopped<'_, T> {
    type Target = T;

    fn deref(&self) -> &T {
        self.0
    }
}

impl<T> Stopped<'_, T> {
    /// # Safety
    /// `member` is the calling thread, or is stopped, for as long as the result lives.
    pub unsafe fn assume(member: &'static T) -> Self {
        Self(member, PhantomData)
    }

    /// The record, which stays in memory but is no longer known to be stopped.
    pub fn member(self) -> &'static T {
        self.0
    }
}

/// When a safepoint was asked for, and when the last thread had reached it.
#[derive(Clone, Copy)]
pub struct StopTimes {
    pub requested: Instant,
    pub reached: Instant,
}

/// The threads that are attached to the VM.
pub struct ThreadList<T: 'static>(Mutex<Vec<&'static T>>);

impl<T> Default for ThreadList<T> {
    fn default() -> Self {
        Self(Mutex::default())
    }
}

impl<T: Member> ThreadList<T> {
    /// The caller is not running, since whoever has the lock may be waiting for it to stop.
    pub fn lock(&self) -> LockedList<'_, T> {
        LockedList(self.0.lock())
    }
}

/// The right to change the list and to stop threads. While one thread has it, no other can start a collection.
pub struct LockedList<'a, T: 'static>(MutexGuard<'a, Vec<&'static T>>);

impl<T: Member> LockedList<'_, T> {
    pub fn members(&self) -> &[&'static T] {
        &self.0
    }

    pub fn add(&mut self, member: &'static T) {
        self.0.push(member);
    }

    pub fn remove(&mut self, member: &T) {
        self.0.retain(|&other| !std::ptr::eq(other, member));
    }

    /// Runs `operation` at a safepoint. It is given all threads, among them `own`, which is the calling one.
    pub fn stop_all<R>(&self, own: Stopped<T>, operation: impl FnOnce(&[Stopped<T>], StopTimes) -> R) -> R {
        let requested = Instant::now();
        let hold = Hold::new(own, self.members(), SAFEPOINT);
        let stopped = hold.await_all();
        let times = StopTimes { requested, reached: Instant::now() };
        operation(stopped, times)
    }

    /// Runs `operation` while `targets` are stopped together, and the other threads run on.
    pub fn handshake<R>(
        &self,
        own: Stopped<T>,
        targets: &[&'static T],
        operation: impl FnOnce(&[Stopped<T>]) -> R,
    ) -> R {
        operation(Hold::new(own, targets, HANDSHAKE).await_all())
    }

    /// Runs `operation` for each thread that `is_wanted` accepts, and lets each go on as soon as it has had its turn.
    pub fn handshake_each(
        &self,
        own: Stopped<T>,
        is_wanted: impl Fn(&T) -> bool,
        mut operation: impl FnMut(Stopped<T>),
    ) {
        let targets = self.members().iter().filter(|member| is_wanted(member));
        // A thread that is safe loses nothing by waiting, unless it happens to wake.
        let (running, safe): (Vec<_>, Vec<_>) = targets.partition(|target| control_of(**target).is_running());
        let mut holds: Vec<_> = running.chunks(1).map(|target| Hold::new(own, target, HANDSHAKE)).collect();
        while !holds.is_empty() {
            let next = holds.iter().position(Hold::is_ready).unwrap_or(0);
            operation(holds.swap_remove(next).await_all()[0]);
        }
        for target in safe {
            self.handshake(own, &[target], |stopped| operation(stopped[0]));
        }
    }
}

/// Threads whose polls are armed until it is dropped.
struct Hold<'a, T: Member> {
    targets: &'a [&'static T],
    /// All of them but the caller, and those that an enclosing operation holds.
    armed: Vec<Control<'static>>,
}

impl<'a, T: Member> Hold<'a, T> {
    fn new(own: Stopped<T>, targets: &'a [&'static T], bit: u32) -> Self {
        let mut armed = Vec::with_capacity(targets.len());
        for &target in targets {
            let control = control_of(target);
            if !std::ptr::eq(target, own.member()) && !control.is_held() {
                control.arm(bit);
                armed.push(control);
            }
        }
        if !armed.iter().all(|control| control.is_blocked()) {
            heavy_fence();
        }
        Self { targets, armed }
    }

    fn is_ready(&self) -> bool {
        !self.armed.iter().any(|control| control.is_running())
    }

    fn await_all(&self) -> &[Stopped<'_, T>] {
        // An enclosing operation may have armed a target that has yet to stop.
        for control in self.targets.iter().map(|target| control_of(*target)).filter(|control| control.is_held()) {
            control.await_safe();
        }
        // SAFETY: `Stopped` is a transparent wrapper, and each target is the caller or stays safe while `self` lives.
        unsafe { std::slice::from_raw_parts(self.targets.as_ptr().cast(), self.targets.len()) }
    }
}

impl<T: Member> Drop for Hold<'_, T> {
    /// All are released before any is woken, since one that wakes may take this thread's processor.
    fn drop(&mut self) {
        self.armed.retain(|control| control.release());
        for control in &self.armed {
            control.wake();
        }
    }
}
