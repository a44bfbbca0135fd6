//! Writing one of the VM's own events.

use std::sync::atomic::Ordering::Relaxed;
use std::time::{Duration, Instant};

use bromo_engine::Thread;
use bromo_os::thread::KernelId;

use crate::constants::StackTrace;
use crate::encoding::{put_integer, put_record};
use crate::recorder::{Contents, Recorder, ticks};
use crate::settings::Kind;
use crate::values::{Field, ThreadDescription};

/// An event that a recording wants, and that has yet to be given its fields.
#[derive(Clone, Copy)]
#[must_use]
pub struct Event {
    recorder: &'static Recorder,
    kind: Kind,
    start: Instant,
    duration: Duration,
}

/// The time since an event has begun.
#[derive(Clone, Copy)]
pub struct Span(Kind, Instant);

impl Span {
    /// `None` if no recording wants such events. That costs a load and a branch in a run without a recorder.
    #[inline]
    pub fn begin(kind: Kind) -> Option<Self> {
        Recorder::get()?.is_enabled(kind).then(|| Self(kind, Instant::now()))
    }

    /// `None` if it was shorter than the threshold.
    pub fn end(self) -> Option<Event> {
        Event::between(self.0, self.1, Instant::now())
    }
}

impl Event {
    /// `None` if no recording wants such events.
    #[inline]
    pub fn now(kind: Kind) -> Option<Self> {
        Span::begin(kind).and_then(|Span(kind, now)| Self::at(kind, now))
    }

    pub fn at(kind: Kind, time: Instant) -> Option<Self> {
        let recorder = Recorder::get().filter(|recorder| recorder.is_enabled(kind))?;
        Some(Self { recorder, kind, start: time, duration: Duration::ZERO })
    }

    /// Also `None` if it is shorter than the threshold.
    pub fn between(kind: Kind, start: Instant, end: Instant) -> Option<Self> {
        let event = Self { duration: end.saturating_duration_since(start), ..Self::at(kind, start)? };
        (event.duration.as_nanos() as u64 >= event.recorder.setting(kind).threshold.load(Relaxed)).then_some(event)
    }

    /// Records it for the current Java thread, with its stack trace if the settings ask for that.
    pub fn commit(self, thread: &Thread, fields: &[Field<'_>]) {
        let Some(object) = thread.current_thread() else { return self.commit_without_heap(fields) };
        let recorder = self.recorder;
        let has_trace = recorder.setting(self.kind).has_stack_trace.load(Relaxed);
        let trace = if has_trace { recorder.trace(thread, |_| false) } else { StackTrace::default() };
        let thread_key = recorder.thread_key(thread, object);
        let mut contents = recorder.contents.lock();
        if !contents.excluded.contains(&thread_key) {
            let trace_key = contents.constants.stack_trace(&trace);
            self.write(&mut contents, thread_key, trace_key, fields);
            contents.constants.describe_loaders(thread, recorder.library);
        }
    }

    /// Records it for the calling platform thread, which may hold any lock or have stopped the world.
    pub fn commit_without_heap(self, fields: &[Field<'_>]) {
        self.commit_for(bromo_os::thread::current_id(), fields);
    }

    /// The same for another thread.
    pub fn commit_for(self, thread: KernelId, fields: &[Field<'_>]) {
        let mut contents = self.recorder.contents.lock();
        if self.kind != Kind::ClassUnload {
            contents.constants.forget_unloaded();
        }
        let thread_key = platform_thread_key(&mut contents, thread);
        self.write(&mut contents, thread_key, 0, fields);
    }

    pub(crate) fn commit_sample(self, sampled: u64, trace: &StackTrace) {
        let mut contents = self.recorder.contents.lock();
        if !contents.excluded.contains(&sampled) {
            contents.constants.forget_unloaded();
            let trace = contents.constants.stack_trace(trace);
            self.write(
                &mut contents,
                0,
                0,
                fields! { sampledThread: sampled, stackTrace: trace, state: "STATE_RUNNABLE" },
            );
        }
    }

    fn write(self, contents: &mut Contents, thread_key: u64, trace_key: u64, fields: &[Field<'_>]) {
        let Some(event_type) = self.recorder.events[self.kind as usize].0 else { return };
        let numbers = [
            Some(event_type.id),
            Some(ticks(self.start)),
            event_type.has_duration.then_some(self.duration.as_nanos() as u64),
            event_type.has_thread.then_some(thread_key),
            event_type.has_stack_trace.then_some(trace_key),
        ];
        let (mut body, mut record) = (Vec::with_capacity(64), Vec::new());
        for number in numbers.into_iter().flatten() {
            put_integer(&mut body, number);
        }
        contents.constants.put_fields(&mut body, &event_type.fields, fields);
        put_record(&mut record, &body);
        self.recorder.store(&mut contents.storage, &record);
    }
}

fn platform_thread_key(contents: &mut Contents, kernel_id: KernelId) -> u64 {
    if let Some(known) = contents.platform_threads.get(&kernel_id) {
        return contents.constants.thread(known);
    }
    let mut internal = ThreadDescription { kernel_id: Some(kernel_id), ..ThreadDescription::default() };
    if !contents.constants.has_thread(internal.key()) {
        internal.name = bromo_os::thread::name(kernel_id).unwrap_or_default();
    }
    contents.constants.thread(&internal)
}
