//! The thread that leads concurrent work, and asks for the pauses that no allocation brings about.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::thread::{self, JoinHandle};
use std::time::Duration;

use bromo_os::thread::with_stack_tracked;
use bromo_runtime::{Runtime, without_unwinding};
use parking_lot::Mutex;

use super::pauses::{Pause, Trigger};
use super::requests::CycleRequests;
use super::{Shared, concurrent};

/// How often a heap without pauses is looked at.
const TICK: Duration = Duration::from_secs(1);

#[derive(Default)]
pub struct ConcurrentThread {
    thread: Mutex<Option<JoinHandle<()>>>,
    is_stopped: AtomicBool,
    /// Concurrent work gives way to either of these.
    pub is_pause_waiting: AtomicBool,
    pub is_refinement_due: AtomicBool,
    pub requests: CycleRequests,
}

impl ConcurrentThread {
    /// Starts the thread if need be. Without a runtime or a thread to be had, it tells that nobody will come.
    pub fn wake(shared: &Arc<Shared>) -> bool {
        let mut thread = shared.concurrent_thread.thread.lock();
        if let (None, Some(&runtime)) = (&*thread, shared.runtime.get()) {
            let shared = Arc::clone(shared);
            let work = move || without_unwinding(|| run(&shared, runtime));
            *thread = thread::Builder::new().name("GC Concurrent".into()).spawn(|| with_stack_tracked(work)).ok();
        }
        thread.as_ref().inspect(|thread| thread.thread().unpark()).is_some()
    }

    pub fn stop(&self) {
        self.is_stopped.store(true, Relaxed);
        let thread = self.thread.lock().take();
        if let Some(thread) = thread {
            thread.thread().unpark();
            let _ = thread.join();
        }
    }
}

/// What the concurrent thread does after a step of concurrent work.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Next {
    Step,
    Remark,
    Rest,
}

fn run(shared: &Arc<Shared>, runtime: &dyn Runtime) {
    let concurrent_thread = &shared.concurrent_thread;
    let interrupt =
        || concurrent_thread.is_pause_waiting.load(Relaxed) || concurrent_thread.is_refinement_due.load(Relaxed);
    // SAFETY: the pauses are this collector's own.
    let in_pause =
        |work: &dyn Fn(Pause)| unsafe { runtime.stop_the_world(&mut |world| work(Pause::new(shared, world))) };
    while !concurrent_thread.is_stopped.load(Relaxed) {
        while concurrent_thread.is_pause_waiting.load(Relaxed) {
            thread::yield_now();
        }
        if concurrent_thread.is_refinement_due.load(Relaxed) {
            // No pause has to wait for it here. If it fails, refinement leaves the cards to the pause.
            let _ = bromo_os::fence::prepare();
        }
        let waiting = concurrent_thread.requests.waiting();
        // The lock is given up before the world is stopped, since whoever stops it first may need the lock.
        let next = concurrent::step(shared, &mut shared.state.lock(), &interrupt);
        match next {
            Next::Step => {}
            Next::Remark => in_pause(&|pause| pause.remark_if_due()),
            Next::Rest => {
                concurrent_thread.requests.note_end();
                if let Some(request) = waiting {
                    in_pause(&|pause| pause.collect(Trigger::Requested(request)));
                    continue;
                }
                if concurrent_thread.requests.waiting().is_some() {
                    continue;
                }
                let tick = shared.sizing.lock().cycle_interval.map_or(TICK, |interval| interval.min(TICK));
                thread::park_timeout(tick);
                let wants_pause = concurrent::check_idle_heap(shared, &mut shared.state.lock(), tick);
                if wants_pause {
                    in_pause(&|pause| pause.collect(Trigger::Periodic));
                }
            }
        }
    }
}
