//! Finding a `java.lang.Thread`, virtual or not, and keeping it still while it is looked at.

use bromo_engine::debugging::{Frozen, Stack};
use bromo_engine::stack::stack_trace::{Activation, Part};
use bromo_engine::threads::{StoppedThread, ThreadData};
use bromo_engine::{Handle, Thread, ThreadStatus, monitors};

use crate::{JavaThread, threads, virtual_threads};

/// The platform thread itself, or the carrier that a virtual thread has at this moment.
pub fn runner_of(thread: &Thread, object: Handle) -> Option<&'static ThreadData> {
    let carrier = || JavaThread(object).carrier(thread);
    threads::data_of(thread, object).or_else(|| threads::data_of(thread, carrier()?))
}

/// Which of `runner`'s frames are those of the thread `object`. `None` if that has ended, or has left this carrier.
pub(super) fn part_of(thread: &Thread, runner: StoppedThread, object: Handle) -> Option<Part> {
    if threads::data_of(thread, object).is_some_and(|data| std::ptr::eq(data, runner.member())) {
        return Some(Part::Carrier);
    }
    thread.virtual_thread_of(runner).filter(|mounted| mounted.is_same(thread, object)).map(|_| Part::Current)
}

/// A thread that is alive, at one moment.
#[derive(Clone, Copy)]
pub struct Sighting<'a> {
    pub object: Handle<'a>,
    pub stack: Stack<'a>,
    /// One of [`ThreadStatus`].
    pub status: i32,
}

/// The monitors of a thread.
#[derive(Default)]
pub struct Monitors<'s> {
    /// Oldest first.
    pub entered: Vec<Handle<'s>>,
    pub entered_through_jni: Vec<Handle<'s>>,
    /// The one that it is blocked or waiting on.
    pub awaited: Option<Handle<'s>>,
    /// For each activation, how many the optimiser has elided. Empty if that is not known.
    pub elided: Vec<usize>,
}

impl Sighting<'_> {
    /// Their classes stay loaded until the current scope ends.
    pub fn activations(self, thread: &Thread, limit: usize) -> Vec<Activation> {
        let activations = thread.activations_in(self.stack, limit);
        super::keep_loaded(thread, &activations);
        activations
    }

    pub fn monitors<'s>(self, thread: &Thread<'s>) -> Monitors<'s> {
        match self.stack {
            Stack::Stopped(runner, part) => {
                let monitors::Involvement { entered, entered_through_jni, awaited } =
                    monitors::involvement(thread, runner, part);
                Monitors { entered, entered_through_jni, awaited, elided: thread.elided_monitors_of(runner, part) }
            }
            Stack::Frozen(frozen) => Monitors {
                entered: frozen.monitors(thread),
                awaited: thread.awaited_by_virtual(self.object),
                ..Monitors::default()
            },
        }
    }
}

/// `None` if the thread is not alive.
///
/// # Safety
/// Whichever thread has its frames, or could take them up, is among `stopped`.
pub unsafe fn sight<'a>(
    thread: &Thread<'a>,
    stopped: &[StoppedThread<'a>],
    object: Handle<'a>,
) -> Option<Sighting<'a>> {
    // SAFETY: the caller's contract.
    let continuation = JavaThread(object).continuation(thread).map(|it| unsafe { Frozen::new(it) });
    // A virtual thread is mounted a moment before its frames leave the heap.
    let is_frozen = continuation.is_some_and(|it| !thread.activations_in(Stack::Frozen(it), 1).is_empty());
    let mounted = stopped.iter().find_map(|&runner| Some((runner, part_of(thread, runner, object)?)));
    if let Some((runner, part)) = mounted.filter(|_| !is_frozen) {
        let status = JavaThread(thread.java_thread_of(&runner)?).status(thread);
        return Some(Sighting { object, stack: Stack::Stopped(runner, part), status });
    }
    let (stack, status) = (Stack::Frozen(continuation?), virtual_threads::status(thread, object));
    let is_alive = !matches!(status, ThreadStatus::New | ThreadStatus::Terminated);
    is_alive.then_some(Sighting { object, stack, status: status as i32 })
}

/// Runs `look` while the thread `object` stands still. `None` if it is not alive.
pub fn inspect<'s, R>(
    thread: &mut Thread<'s>,
    object: Handle,
    look: impl FnOnce(&Thread<'s>, Sighting) -> R,
) -> Option<R> {
    let mut look = Some(look);
    let mut look_among = |thread: &Thread<'s>, stopped: &[StoppedThread]| {
        // SAFETY: each call below has stopped the thread's runner, or the world.
        let sighting = unsafe { sight(thread, stopped, object) }?;
        look.take().map(|look| look(thread, sighting))
    };
    if part_of(thread, thread.as_stopped(), object).is_some() {
        return look_among(thread, &[thread.as_stopped()]);
    }
    let on_runner = thread.handshake(|thread, handshakes| {
        handshakes.with(&[runner_of(thread, object)?], |runner| {
            part_of(thread, runner[0], object).and_then(|_| look_among(thread, runner))
        })
    });
    if on_runner.is_some() || !JavaThread(object).is_virtual(thread) {
        return on_runner;
    }
    // Any carrier may take up a virtual thread that is not mounted, so only a stopped world keeps its frames in place.
    thread.stop_the_world(look_among)
}
