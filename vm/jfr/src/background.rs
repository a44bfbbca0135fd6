//! The recorder's thread. It takes samples, writes out what has piled up, and says when a chunk is full.

use std::sync::atomic::Ordering::Relaxed;
use std::time::{Duration, Instant};

use bromo_engine::Thread;

use crate::recorder::{BACKLOG, Recorder};
use crate::sampler;
use crate::settings::Kind;

pub(crate) fn start(recorder: &'static Recorder, thread: &Thread) {
    if let Err(cause) = bromo_threads::spawn(thread.vm.options.stack_size, move || run(recorder)) {
        log::warn!(target: "jfr", "The recording will have no samples, for lack of a thread: {cause}");
    }
}

fn run(recorder: &'static Recorder) {
    // The name is only for monitoring.
    let _ = bromo_os::thread::set_name(b"JFR Recorder");
    let mut thread = Thread::attach_patiently();
    let mut last_samples = [Kind::ExecutionSample, Kind::NativeMethodSample].map(|kind| (kind, Instant::now()));
    let mut was_full = false;
    loop {
        let due = |&(kind, last): &(Kind, Instant)| {
            let interval = Duration::from_nanos(recorder.setting(kind).interval.load(Relaxed));
            last.checked_add(interval).filter(|_| recorder.is_enabled(kind) && !interval.is_zero())
        };
        let deadline = last_samples.iter().filter_map(due).min();
        thread.blocked(|| recorder.parker.park(deadline));
        for sample in last_samples.iter_mut().filter(|sample| due(sample).is_some_and(|due| due <= Instant::now())) {
            sample.1 = Instant::now();
            thread.scope(|thread| sampler::take(recorder, thread, sample.0));
        }
        if recorder.contents.lock().storage.size() >= BACKLOG {
            thread.blocked(|| recorder.write_backlog());
        }
        if recorder.is_chunk_full() && !was_full {
            thread.scope(|thread| recorder.library.ask_for_rotation(thread));
        }
        was_full = recorder.is_chunk_full();
    }
}
