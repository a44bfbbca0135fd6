//! The worker threads.
//!
//! Whoever has a job leads it, and others join as they wake. The leader never waits for one that has not begun, so
//! on a busy machine a pause is no longer than with one thread.

use std::sync::Arc;
use std::thread;

use bromo_os::thread::with_stack_tracked;
use bromo_runtime::without_unwinding;
use parking_lot::{Condvar, Mutex, MutexGuard};

type Job<'a> = &'a (dyn Fn() + Sync);

/// Workers end within microseconds of each other, which is less than it takes to sleep and wake.
const YIELDS_BEFORE_SLEEP: usize = 200;

#[derive(Default)]
struct Dispatch {
    job: Option<Job<'static>>,
    wanted_workers: usize,
    working: usize,
    is_stopped: bool,
}

#[derive(Default)]
struct Shared {
    dispatch: Mutex<Dispatch>,
    posted: Condvar,
    finished: Condvar,
}

/// Its threads are started when a job first needs them.
#[derive(Default)]
pub struct Gang {
    shared: Arc<Shared>,
    threads: usize,
}

impl Gang {
    /// Runs `lead` on this thread, and `assist` on up to `workers - 1` others. `lead` must be able to do all the work.
    pub fn run<R>(&mut self, workers: usize, assist: Job<'_>, lead: impl FnOnce() -> R) -> R {
        if workers <= 1 {
            return lead();
        }
        self.start_threads(workers - 1);
        // SAFETY: `_posted` withdraws the job, and waits for all who took it, before this function returns.
        let job = unsafe { std::mem::transmute::<Job<'_>, Job<'static>>(assist) };
        let _posted = PostedJob::new(&self.shared, job, workers - 1);
        lead()
    }

    /// The same, with one job for all.
    pub fn run_all(&mut self, workers: usize, job: Job<'_>) {
        self.run(workers, job, job);
    }

    /// If the system refuses a thread, the others do its work.
    fn start_threads(&mut self, count: usize) {
        while self.threads < count {
            let shared = Arc::clone(&self.shared);
            let serve = move || without_unwinding(|| shared.serve());
            if thread::Builder::new().name("GC Worker".into()).spawn(|| with_stack_tracked(serve)).is_err() {
                return;
            }
            self.threads += 1;
        }
    }
}

impl Drop for Gang {
    fn drop(&mut self) {
        self.shared.dispatch.lock().is_stopped = true;
        self.shared.posted.notify_all();
    }
}

impl Shared {
    fn serve(&self) {
        let mut dispatch = self.dispatch.lock();
        while !dispatch.is_stopped {
            let Some(job) = dispatch.job.filter(|_| dispatch.wanted_workers > 0) else {
                self.posted.wait(&mut dispatch);
                continue;
            };
            dispatch.wanted_workers -= 1;
            dispatch.working += 1;
            MutexGuard::unlocked(&mut dispatch, job);
            // A worker returns only when no work is left for a newcomer.
            dispatch.wanted_workers = 0;
            dispatch.working -= 1;
            self.finished.notify_one();
        }
    }
}

struct PostedJob<'a>(&'a Shared);

impl<'a> PostedJob<'a> {
    fn new(shared: &'a Shared, job: Job<'static>, wanted_workers: usize) -> Self {
        *shared.dispatch.lock() = Dispatch { job: Some(job), wanted_workers, ..Dispatch::default() };
        for _ in 0..wanted_workers {
            shared.posted.notify_one();
        }
        Self(shared)
    }
}

impl Drop for PostedJob<'_> {
    fn drop(&mut self) {
        let mut dispatch = self.0.dispatch.lock();
        dispatch.job = None;
        for _ in 0..YIELDS_BEFORE_SLEEP {
            if dispatch.working == 0 {
                return;
            }
            MutexGuard::unlocked(&mut dispatch, thread::yield_now);
        }
        self.0.finished.wait_while(&mut dispatch, |dispatch| dispatch.working > 0);
    }
}
