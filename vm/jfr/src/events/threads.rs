//! Threads, their monitors, and safepoints.

use std::sync::LazyLock;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::time::{Duration, Instant};

use bromo_engine::events::{MonitorEvent, MonitorStep};
use bromo_engine::{Handle, Thread};
use bromo_runtime::events::SafepointEnded;
use foldhash::HashMap;
use parking_lot::Mutex;

use crate::event::Event;
use crate::recorder::Recorder;
use crate::settings::Kind;
use crate::values::ThreadDescription;

/// What the recorder itself must know of threads, whichever events are wanted.
pub(crate) fn follow(recorder: &'static Recorder, thread: &mut Thread) {
    let vm = thread.vm;
    vm.thread_events.thread_started.subscribe(move |thread, _| {
        let Some(description) = thread.java_thread().map(|object| note_alive(recorder, thread, object)) else { return };
        if let Some(event) = Event::now(Kind::ThreadStart) {
            event.commit(thread, fields! { thread: &description });
        }
    });
    vm.thread_events.thread_ended.subscribe(move |thread, _| {
        if let Some((event, object)) = Event::now(Kind::ThreadEnd).zip(thread.java_thread()) {
            event.commit(thread, fields! { thread: recorder.thread_key(thread, object) });
        }
        recorder.retire_buffer();
        let ended = recorder.contents.lock().platform_threads.remove(&bromo_os::thread::current_id());
        ended.into_iter().for_each(|ended| recorder.set_excluded(ended.key(), false));
    });
    for object in thread.all_java_threads() {
        note_alive(recorder, thread, object);
    }
}

fn note_alive(recorder: &Recorder, thread: &Thread, object: Handle) -> ThreadDescription {
    let description = recorder.library.describe_thread(thread, object);
    recorder.contents.lock().platform_threads.extend(description.kernel_id.map(|id| (id, description.clone())));
    description
}

pub(super) fn follow_monitors(thread: &mut Thread) {
    thread.vm.thread_events.monitor.subscribe(record_monitor);
}

fn record_monitor(thread: &mut Thread, &MonitorEvent { object, step }: &MonitorEvent) {
    /// When each thread began to wait, and its time limit. A virtual thread may go on on another carrier.
    type Waits = HashMap<u64, (Instant, Option<Duration>)>;
    static WAITS: LazyLock<Mutex<Waits>> = LazyLock::new(Mutex::default);
    let Some((recorder, current)) = Recorder::get().zip(thread.current_thread()) else { return };
    let id = recorder.library.thread_id(thread, current);
    let begin = |limit| _ = WAITS.lock().insert(id, (Instant::now(), limit));
    let (kind, has_timed_out) = match step {
        MonitorStep::Contended => return begin(None),
        MonitorStep::Waiting(limit) => return begin(limit),
        MonitorStep::Entered => (Kind::JavaMonitorEnter, false),
        MonitorStep::Waited { has_timed_out } => (Kind::JavaMonitorWait, has_timed_out),
    };
    let Some((start, limit)) = WAITS.lock().remove(&id) else { return };
    let class = object.class(thread);
    if let Some(event) = Event::between(kind, start, Instant::now()).filter(|_| !recorder.library.is_own_monitor(class))
    {
        let (timeout, address) = (limit.unwrap_or_default().as_millis() as u64, object.identity_hash(thread));
        event.commit(
            thread,
            fields! { monitorClass: class, timeout: timeout, timedOut: has_timed_out, address: address },
        );
    }
}

pub(super) fn follow_safepoints(thread: &mut Thread) {
    static COUNT: AtomicU64 = AtomicU64::new(0);
    let vm = thread.vm;
    vm.events.safepoint_ended.subscribe(move |&SafepointEnded { requested, reached, end, .. }| {
        let (id, threads) = (COUNT.fetch_add(1, Relaxed) + 1, vm.threads.counts.live());
        let fields = fields! {
            safepointId: id,
            totalThreadCount: threads,
            initialThreadCount: threads,
            operation: "StopTheWorld",
            safepoint: true,
            blocking: true,
        };
        let spans = [
            (Kind::SafepointBegin, requested, reached),
            (Kind::SafepointStateSynchronization, requested, reached),
            (Kind::ExecuteVMOperation, reached, end),
        ];
        for event in spans.into_iter().filter_map(|(kind, start, end)| Event::between(kind, start, end)) {
            event.commit_without_heap(fields);
        }
    });
}
