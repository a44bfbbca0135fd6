//! Raw monitors: the agents' own locks. Any thread can use them, attached or not, and even during a pause.

use std::collections::VecDeque;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, LazyLock};
use std::time::{Duration, Instant};

use bromo_engine::{Thread, ThreadData};
use bromo_jni::entry::Env;
use bromo_layout::Address;
use bromo_threads::{deadline_after, has_passed};
use foldhash::HashMap;
use parking_lot::{Condvar, Mutex, MutexGuard, RwLock};

use crate::arguments::{CText, Plain, Words};
use crate::error::{Code, Outcome, require};

/// Tells the calling thread from the others. It works while the thread's locals are being destroyed.
fn own_id() -> Address {
    thread_local!(static MARK: u8 = const { 0 });
    MARK.with(|mark| Address::of(mark))
}

/// The calling thread's record, if it is in native code. Only then can it be suspended or interrupted here.
fn in_native() -> Option<&'static ThreadData> {
    ThreadData::current().filter(|data| !data.is_running())
}

fn enter_vm<R>(work: impl FnOnce(&mut Thread) -> R) -> Option<R> {
    // SAFETY: the thread is safe, and no handle outlasts this call.
    in_native().map(|data| unsafe { Env::of(data) }.running(|thread| thread.scope(work)))
}

struct Waiter {
    id: Address,
    /// An attached thread waits where an interrupt wakes it too.
    data: Option<&'static ThreadData>,
}

#[derive(Default)]
struct State {
    owner: Address,
    entries: usize,
    waiters: VecDeque<Waiter>,
}

#[derive(Default)]
struct Monitor {
    state: Mutex<State>,
    released: Condvar,
    notified: Condvar,
}

/// A `jrawMonitorID`. Ids are never used again, so a stale one is found out.
pub struct RawMonitor(Address, Arc<Monitor>);

static ALL: LazyLock<RwLock<HashMap<Address, Arc<Monitor>>>> = LazyLock::new(RwLock::default);

impl Plain for RawMonitor {
    fn take(words: &mut Words) -> Outcome<Self> {
        let id = words.next();
        Ok(Self(id, ALL.read().get(&id).cloned().ok_or(Code::INVALID_MONITOR)?))
    }
}

impl Monitor {
    fn owned(&self) -> Outcome<MutexGuard<'_, State>> {
        Some(self.state.lock()).filter(|state| state.owner == own_id()).ok_or(Code::NOT_MONITOR_OWNER)
    }

    /// A suspended thread must not keep others out, so it takes the monitor only once it is resumed.
    fn acquire(&self, entries: usize) {
        loop {
            let mut state = self.state.lock();
            self.released.wait_while(&mut state, |state| state.entries > 0);
            if !in_native().is_some_and(ThreadData::is_suspended) {
                (state.owner, state.entries) = (own_id(), entries);
                return;
            }
            self.released.notify_one();
            drop(state);
            enter_vm(|thread| thread.wait_while_suspended());
        }
    }

    /// Returns how often it had been entered.
    fn release(&self, state: &mut State) -> usize {
        state.owner = Address::NULL;
        self.released.notify_one();
        std::mem::take(&mut state.entries)
    }

    fn await_notification(&self, deadline: Option<Instant>) {
        let is_listed = |state: &State| state.waiters.iter().any(|waiter| waiter.id == own_id());
        let mut state = self.state.lock();
        while is_listed(&state) && !has_passed(deadline) {
            match (in_native(), deadline) {
                (Some(data), _) => {
                    let is_interrupted = MutexGuard::unlocked(&mut state, || {
                        let is_interrupted = enter_vm(|thread| thread.is_interrupted()) == Some(true);
                        if !is_interrupted {
                            data.await_wake_up(deadline);
                        }
                        is_interrupted
                    });
                    if is_interrupted {
                        break;
                    }
                }
                (None, Some(deadline)) => _ = self.notified.wait_until(&mut state, deadline),
                (None, None) => self.notified.wait(&mut state),
            }
        }
        state.waiters.retain(|waiter| waiter.id != own_id());
    }

    fn notify(&self, count: usize) -> Outcome {
        let waiters = &mut self.owned()?.waiters;
        waiters.drain(..count.min(waiters.len())).filter_map(|waiter| waiter.data).for_each(ThreadData::wake);
        self.notified.notify_all();
        Ok(())
    }
}

pub fn create(name: CText) -> Outcome<Address> {
    static NEXT: AtomicUsize = AtomicUsize::new(8);
    name.bytes()?;
    let id = Address(NEXT.fetch_add(8, Ordering::Relaxed));
    ALL.write().insert(id, Arc::default());
    Ok(id)
}

pub fn destroy(RawMonitor(id, monitor): RawMonitor) -> Outcome {
    let mut state = monitor.state.lock();
    require(state.entries == 0 || state.owner == own_id(), Code::NOT_MONITOR_OWNER)?;
    monitor.release(&mut state);
    ALL.write().remove(&id);
    Ok(())
}

pub fn enter(RawMonitor(_, monitor): RawMonitor) -> Outcome {
    if monitor.owned().map(|mut state| state.entries += 1).is_err() {
        monitor.acquire(1);
    }
    Ok(())
}

pub fn exit(RawMonitor(_, monitor): RawMonitor) -> Outcome {
    let mut state = monitor.owned()?;
    match state.entries {
        1 => _ = monitor.release(&mut state),
        _ => state.entries -= 1,
    }
    Ok(())
}

/// Unless `millis` is positive, there is no time limit.
pub fn wait(RawMonitor(_, monitor): RawMonitor, millis: i64) -> Outcome {
    let deadline = deadline_after((millis > 0).then(|| Duration::from_millis(millis as u64)));
    let mut state = monitor.owned()?;
    state.waiters.push_back(Waiter { id: own_id(), data: in_native() });
    let entries = monitor.release(&mut state);
    drop(state);
    monitor.await_notification(deadline);
    monitor.acquire(entries);
    require(enter_vm(|thread| thread.take_interrupt()) != Some(true), Code::INTERRUPT)
}

pub fn notify(RawMonitor(_, monitor): RawMonitor) -> Outcome {
    monitor.notify(1)
}

pub fn notify_all(RawMonitor(_, monitor): RawMonitor) -> Outcome {
    monitor.notify(usize::MAX)
}
