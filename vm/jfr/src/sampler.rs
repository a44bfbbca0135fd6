//! Samples of what threads are doing. A running thread is sent a signal, and walks its own stack wherever it is.

use std::ops::ControlFlow;
use std::sync::LazyLock;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::{Duration, Instant};

use bromo_arch::SavedRegisters;
use bromo_engine::{Thread, ThreadData, ThreadStatus};
use bromo_os::signal::{Action, Context, Info, Signal};
use parking_lot::Mutex;

use crate::constants::StackTrace;
use crate::event::Event;
use crate::recorder::Recorder;
use crate::settings::Kind;

/// The one that HotSpot keeps for itself, so programs leave it alone.
const SIGNAL: Signal = Signal::USR2;
/// The most threads in one round. They take turns.
const RUNNING_THREADS: usize = 5;
/// How long a thread may take to start on its signal. No safepoint can begin meanwhile.
const PATIENCE: Duration = Duration::from_millis(2);

/// The address of the record of the thread that is asked for a sample, or one of these.
static REQUEST: AtomicUsize = AtomicUsize::new(NONE);
const NONE: usize = 0;
const IN_PROGRESS: usize = 1;
/// The handler has it while the request is in progress, and the sampler otherwise. So neither waits for the lock.
static TRACE: Mutex<StackTrace> = Mutex::new(StackTrace { frames: Vec::new(), is_truncated: false });

extern "C" fn on_signal(_: Signal, _: Info<'_>, context: Context<'_>) {
    let (Some(data), Some(recorder)) = (ThreadData::current(), Recorder::get()) else { return };
    let own = std::ptr::from_ref(data) as usize;
    if REQUEST.compare_exchange(own, IN_PROGRESS, Ordering::Acquire, Ordering::Relaxed).is_err() {
        return;
    }
    if let Some(mut trace) = TRACE.try_lock().filter(|_| data.is_running()) {
        let mut add = |frame: bromo_engine::stack::tracing::TracedFrame| match trace.frames.len() {
            _ if recorder.library.mounts_virtual_thread(frame.body) => ControlFlow::Break(()),
            count if count < trace.frames.capacity() => recorder.add_frame(&mut trace, frame),
            _ => ControlFlow::Break(()),
        };
        // SAFETY: this is the thread's own handler.
        if unsafe { data.trace_interrupted(Some(&SavedRegisters::of(&context)), &mut add) }.is_err() {
            trace.is_truncated = true;
        }
    }
    REQUEST.store(NONE, Ordering::Release);
}

/// Leaves the thread's frames in [`TRACE`], or none.
fn interrupt(recorder: &Recorder, other: &ThreadData) {
    // SAFETY: the handler takes no lock that it could wait for, and allocates nothing.
    static HAS_HANDLER: LazyLock<bool> =
        LazyLock::new(|| unsafe { SIGNAL.set_action(Action::repeating(on_signal)) }.is_ok());
    let mut trace = TRACE.lock();
    trace.frames.clear();
    trace.frames.reserve(recorder.limits.stack_depth.load(Ordering::Relaxed) + 1);
    trace.is_truncated = false;
    drop(trace);
    let (request, start) = (std::ptr::from_ref(other) as usize, Instant::now());
    REQUEST.store(request, Ordering::Release);
    let is_sent = *HAS_HANDLER && SIGNAL.send_to_thread(other.statistics.kernel_id()).is_ok();
    while REQUEST.load(Ordering::Acquire) != NONE {
        if !is_sent || start.elapsed() > PATIENCE {
            let _ = REQUEST.compare_exchange(request, NONE, Ordering::Relaxed, Ordering::Relaxed);
        }
        std::thread::yield_now();
    }
}

/// The calling thread runs throughout, so the classes of the frames stay loaded.
pub(crate) fn take(recorder: &'static Recorder, thread: &mut Thread, kind: Kind) {
    static TURN: AtomicUsize = AtomicUsize::new(0);
    let (is_native, library) = (kind == Kind::NativeMethodSample, recorder.library);
    thread.handshake(|thread, handshakes| {
        let is_wanted = |other: &&&ThreadData| {
            let is_runnable = |object| library.status(thread, object) == ThreadStatus::Runnable as i32;
            other.is_running() != is_native && thread.java_thread_of(other).is_some_and(is_runnable)
        };
        let wanted: Vec<_> = handshakes.threads().iter().filter(is_wanted).copied().collect();
        let count = wanted.len().min(if is_native { 1 } else { RUNNING_THREADS });
        let first = TURN.fetch_add(count, Ordering::Relaxed) % wanted.len().max(1);
        for &other in wanted.iter().cycle().skip(first).take(count) {
            let (Some(event), Some(object)) = (Event::now(kind), thread.current_thread_of(other)) else { continue };
            let mut own = StackTrace::default();
            if is_native {
                handshakes
                    .with(&[other], |stopped| thread.trace_frames(stopped[0], |it| recorder.add_frame(&mut own, it)));
                if !own.frames.first().is_some_and(|newest| library.is_native_work(newest.body)) {
                    continue;
                }
            } else {
                interrupt(recorder, other);
            }
            let shared = TRACE.lock();
            let trace = if is_native { &own } else { &*shared };
            if !trace.frames.is_empty() {
                event.commit_sample(recorder.thread_key(thread, object), trace);
            }
        }
    });
}
