//! The worker threads.
//!
//! Whoever has a job leads it, and others join as they wake. The leader never waits for one that has not begun, so
//! on a busy machine a pause is no longer than with one thread.

use std::sync::Arc;
use std::thread;

use parking_lot::{Condvar, Mutex, MutexGuard};

type Job<'a> = &'a (dyn Fn() + Sync);

/// Workers end within microseconds of each other, which is less than it takes to sleep and wake.
const YIELDS_BEFORE_SLEEP: usize = 200;

#[derive(Default)]
struct Board {
    job: Option<Job<'static>>,
    vacancies: usize,
    working: usize,
    is_disbanded: bool,
}

#[derive(Default)]
struct Shared {
    board: Mutex<Board>,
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
        self.hire(workers - 1);
        // SAFETY: `_posting` withdraws the job, and waits for all who took it, before this function returns.
        let job = unsafe { std::mem::transmute::<Job<'_>, Job<'static>>(assist) };
        let _posting = Posting::new(&self.shared, job, workers - 1);
        lead()
    }

    /// The same, with one job for all.
    pub fn run_all(&mut self, workers: usize, job: Job<'_>) {
        self.run(workers, job, job);
    }

    /// If the system refuses a thread, the others do its work.
    fn hire(&mut self, count: usize) {
        while self.threads < count {
            let shared = Arc::clone(&self.shared);
            if thread::Builder::new().name("GC Worker".into()).spawn(move || shared.serve()).is_err() {
                return;
            }
            self.threads += 1;
        }
    }
}

impl Drop for Gang {
    fn drop(&mut self) {
        self.shared.board.lock().is_disbanded = true;
        self.shared.posted.notify_all();
    }
}

impl Shared {
    fn serve(&self) {
        let mut board = self.board.lock();
        while !board.is_disbanded {
            let Some(job) = board.job.filter(|_| board.vacancies > 0) else {
                self.posted.wait(&mut board);
                continue;
            };
            board.vacancies -= 1;
            board.working += 1;
            MutexGuard::unlocked(&mut board, job);
            // A worker returns only when no work is left for a newcomer.
            board.vacancies = 0;
            board.working -= 1;
            self.finished.notify_one();
        }
    }
}

struct Posting<'a>(&'a Shared);

impl<'a> Posting<'a> {
    fn new(shared: &'a Shared, job: Job<'static>, vacancies: usize) -> Self {
        *shared.board.lock() = Board { job: Some(job), vacancies, ..Board::default() };
        for _ in 0..vacancies {
            shared.posted.notify_one();
        }
        Self(shared)
    }
}

impl Drop for Posting<'_> {
    fn drop(&mut self) {
        let mut board = self.0.board.lock();
        board.job = None;
        for _ in 0..YIELDS_BEFORE_SLEEP {
            if board.working == 0 {
                return;
            }
            MutexGuard::unlocked(&mut board, thread::yield_now);
        }
        self.0.finished.wait_while(&mut board, |board| board.working > 0);
    }
}
