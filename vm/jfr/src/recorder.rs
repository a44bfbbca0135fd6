//! The state of the recorder, and what the library's event writers ask of it.
//!
//! Locks are taken in the order `output`, `buffers`, a buffer's own, `contents`. Only `output` is held across a
//! safepoint or a write to a file, so a thread waits for that one only while it is blocked.

use std::cell::{Cell, RefCell};
use std::ops::ControlFlow;
use std::path::PathBuf;
use std::sync::atomic::{AtomicBool, AtomicU64, AtomicUsize, Ordering::Relaxed};
use std::sync::{Arc, OnceLock};
use std::time::Instant;

use bromo_engine::stack::tracing::TracedFrame;
use bromo_engine::{Handle, Thread, Vm};
use bromo_layout::{BodyId, ClassId};
use bromo_os::thread::KernelId;
use bromo_threads::Parker;
use foldhash::{HashMap, HashSet};
use parking_lot::{MappedMutexGuard, Mutex, MutexGuard};

use crate::chunk::{Chunk, Metadata, Moment};
use crate::constants::{Constants, StackTrace};
use crate::library::Library;
use crate::settings::{Kind, Setting};
use crate::storage::Storage;
use crate::thread_buffer::ThreadBuffer;
use crate::types::{Type, Types};
use crate::values::ThreadDescription;

/// With this much in memory, the recorder's thread writes it out before the next flush is due.
pub(crate) const BACKLOG: usize = 256 << 10;
const DEEPEST_TRACE: usize = 2048;

/// The recorder's clock: nanoseconds since the VM started.
pub fn ticks(time: Instant) -> u64 {
    time.saturating_duration_since(Vm::get().started).as_nanos() as u64
}

/// What is on its way to the current chunk.
pub(crate) struct Contents {
    pub constants: Constants,
    pub storage: Storage,
    /// The Java threads that are alive, for events whose publisher may not read the heap.
    pub platform_threads: HashMap<KernelId, ThreadDescription>,
    /// The ids of the threads that record nothing.
    pub excluded: HashSet<u64>,
}

#[derive(Default)]
pub(crate) struct Output {
    pub chunk: Option<Chunk>,
    /// Where the first chunk goes, once recording begins.
    pub first_path: Option<PathBuf>,
    pub metadata: Metadata,
    pub is_final: bool,
    /// Whether the current chunk has been abandoned, with constants that the next must not rely on.
    pub has_failed: bool,
    /// All bytes of events that were dropped on their way to a file.
    pub lost: u64,
}

/// In bytes, but for the depth.
pub(crate) struct Limits {
    pub memory: AtomicUsize,
    pub thread_buffer: AtomicUsize,
    pub chunk: AtomicU64,
    pub stack_depth: AtomicUsize,
}

pub struct Recorder {
    pub types: &'static Types,
    pub(crate) library: &'static dyn Library,
    /// By [`Kind`].
    pub(crate) events: Vec<(Option<&'static Type>, Setting)>,
    pub(crate) limits: Limits,
    pub(crate) is_recording: AtomicBool,
    pub(crate) has_file: AtomicBool,
    pub(crate) is_chunk_full: AtomicBool,
    pub(crate) chunk_start: Mutex<Moment>,
    /// Changes with the constants, and with the set of excluded threads.
    pub(crate) epoch: AtomicU64,
    pub(crate) output: Mutex<Output>,
    pub(crate) buffers: Mutex<HashMap<usize, Arc<ThreadBuffer>>>,
    pub(crate) contents: Mutex<Contents>,
    /// Where the recorder's thread waits.
    pub(crate) parker: Parker,
}

static RECORDER: OnceLock<Recorder> = OnceLock::new();

thread_local! {
    static BUFFER: RefCell<Option<Arc<ThreadBuffer>>> = const { RefCell::new(None) };
    /// The Java thread that has last begun an event in that buffer, and the epoch then.
    static WRITING: Cell<(u64, u64)> = const { Cell::new((0, 0)) };
}

impl Recorder {
    /// `None` until the library has used Flight Recorder.
    #[inline]
    pub fn get() -> Option<&'static Self> {
        RECORDER.get()
    }

    /// Makes the recorder, unless there is one. It starts no thread.
    pub fn get_or_create(library: &'static dyn Library, types: impl FnOnce() -> Types) -> &'static Self {
        RECORDER.get_or_init(|| {
            follow_classes();
            let types: &'static Types = Box::leak(Box::new(types()));
            Self {
                types,
                library,
                events: Kind::ALL.iter().map(|kind| (types.get(kind.name()), Setting::default())).collect(),
                limits: Limits {
                    memory: (10 << 20).into(),
                    thread_buffer: (8 << 10).into(),
                    chunk: (12 << 20).into(),
                    stack_depth: 64.into(),
                },
                is_recording: false.into(),
                has_file: false.into(),
                is_chunk_full: false.into(),
                chunk_start: Mutex::default(),
                epoch: 1.into(),
                output: Mutex::default(),
                buffers: Mutex::default(),
                contents: Mutex::new(Contents {
                    constants: Constants::new(types),
                    storage: Storage::default(),
                    platform_threads: HashMap::default(),
                    excluded: HashSet::default(),
                }),
                parker: Parker::default(),
            }
        })
    }

    pub(crate) fn note_unloaded(class: ClassId) {
        if let Some(recorder) = Self::get() {
            recorder.contents.lock().constants.note_unloaded(class);
        }
    }

    pub fn is_recording(&self) -> bool {
        self.is_recording.load(Relaxed)
    }

    pub fn epoch(&self) -> u64 {
        self.epoch.load(Relaxed)
    }

    pub fn set_memory_size(&self, bytes: usize) {
        self.limits.memory.store(bytes.max(4 * BACKLOG), Relaxed);
    }

    pub fn set_thread_buffer_size(&self, bytes: usize) {
        self.limits.thread_buffer.store(bytes.clamp(4 << 10, BACKLOG), Relaxed);
    }

    pub fn set_chunk_size(&self, bytes: u64) {
        self.limits.chunk.store(bytes, Relaxed);
    }

    pub fn set_stack_depth(&self, frames: usize) {
        self.limits.stack_depth.store(frames.clamp(1, DEEPEST_TRACE), Relaxed);
    }

    /// `None` if the VM does not record events of this type.
    pub fn kind_of(&self, type_id: u64) -> Option<Kind> {
        let has_id = |kind: &Kind| self.events[*kind as usize].0.is_some_and(|found| found.id == type_id);
        Kind::ALL.iter().copied().find(has_id)
    }

    pub(crate) fn setting(&self, kind: Kind) -> &Setting {
        &self.events[kind as usize].1
    }

    pub fn is_enabled(&self, kind: Kind) -> bool {
        self.setting(kind).is_enabled.load(Relaxed) && self.is_recording()
    }

    pub fn set_threshold(&self, kind: Kind, ticks: u64) {
        self.setting(kind).threshold.store(ticks, Relaxed);
    }

    pub fn set_stack_trace_enabled(&self, kind: Kind, is_enabled: bool) {
        self.setting(kind).has_stack_trace.store(is_enabled, Relaxed);
    }

    /// Sets the ticks between two samples or throttled events. Zero is no sampling, or no throttle.
    pub fn set_interval(&self, kind: Kind, ticks: u64) {
        self.setting(kind).set_interval(ticks);
        self.parker.unpark();
    }

    pub fn set_excluded(&self, thread_id: u64, is_excluded: bool) {
        let excluded = &mut self.contents.lock().excluded;
        let has_changed = if is_excluded { excluded.insert(thread_id) } else { excluded.remove(&thread_id) };
        self.epoch.fetch_add(has_changed.into(), Relaxed);
    }

    pub fn is_excluded(&self, thread_id: u64) -> bool {
        self.contents.lock().excluded.contains(&thread_id)
    }

    fn constants(&self) -> MappedMutexGuard<'_, Constants> {
        let mut constants = MutexGuard::map(self.contents.lock(), |contents| &mut contents.constants);
        constants.forget_unloaded();
        constants
    }

    pub fn class_key(&self, thread: &Thread, class: ClassId) -> u64 {
        let mut constants = self.constants();
        let key = constants.class(class);
        constants.describe_loaders(thread, self.library);
        key
    }

    /// `object` is a `java.lang.Thread`.
    pub fn thread_key(&self, thread: &Thread, object: Handle) -> u64 {
        let id = self.library.thread_id(thread, object);
        let mut constants = self.constants();
        if constants.has_thread(id) { id } else { constants.thread(&self.library.describe_thread(thread, object)) }
    }

    pub fn add_string(&self, key: u64, text: &str) {
        self.constants().add_text("java.lang.String", key, text);
    }

    /// The key of the thread's stack, without the newest frames for as long as `is_skipped` accepts them.
    pub fn stack_trace_key(&self, thread: &Thread, is_skipped: impl FnMut(BodyId) -> bool) -> u64 {
        let trace = self.trace(thread, is_skipped);
        let mut constants = self.constants();
        let key = constants.stack_trace(&trace);
        constants.describe_loaders(thread, self.library);
        key
    }

    pub(crate) fn trace(&self, thread: &Thread, mut is_skipped: impl FnMut(BodyId) -> bool) -> StackTrace {
        let mut trace = StackTrace::default();
        thread.trace_frames(thread.as_stopped(), |frame| {
            if trace.frames.is_empty() && is_skipped(frame.body) {
                return ControlFlow::Continue(());
            }
            self.add_frame(&mut trace, frame)
        });
        trace
    }

    pub(crate) fn add_frame(&self, trace: &mut StackTrace, frame: TracedFrame) -> ControlFlow<()> {
        trace.is_truncated = trace.frames.len() >= self.limits.stack_depth.load(Relaxed);
        if trace.is_truncated {
            return ControlFlow::Break(());
        }
        trace.frames.push(frame);
        ControlFlow::Continue(())
    }

    pub(crate) fn store(&self, storage: &mut Storage, records: &[u8]) {
        let was_small = storage.size() < BACKLOG;
        storage.append(records, self.limits.memory.load(Relaxed));
        if was_small && storage.size() >= BACKLOG {
            self.parker.unpark();
        }
    }

    pub(crate) fn take_events(&self, records: &[u8]) {
        self.store(&mut self.contents.lock().storage, records);
    }

    /// Lends the calling thread's buffer, which is made on first use.
    pub fn with_buffer<R>(&self, work: impl FnOnce(&ThreadBuffer) -> R) -> R {
        if BUFFER.with_borrow(Option::is_none) {
            let buffer = Arc::new(ThreadBuffer::new(self.limits.thread_buffer.load(Relaxed)));
            self.buffers.lock().insert(Arc::as_ptr(&buffer) as usize, buffer.clone());
            BUFFER.set(Some(buffer));
        }
        BUFFER.with_borrow(|buffer| work(buffer.as_ref().expect("it has just been made")))
    }

    /// Readies the buffer and the constants for an event of the current thread. Returns that thread's key, unless the
    /// previous event was that thread's too and nothing has changed since.
    pub fn begin_java_event(&self, thread: &Thread) -> Option<u64> {
        let object = thread.current_thread()?;
        let (id, epoch) = (self.library.thread_id(thread, object), self.epoch());
        (WRITING.replace((id, epoch)) != (id, epoch)).then(|| {
            let is_excluded = self.is_excluded(id);
            self.with_buffer(|buffer| buffer.set_discarding(is_excluded, |events| self.take_events(events)));
            self.thread_key(thread, object)
        })
    }

    /// Whether the keys in the event that the calling thread has begun are still good.
    pub fn is_java_event_current(&self) -> bool {
        WRITING.get().1 == self.epoch()
    }

    /// Empties the calling thread's buffer, and makes room for `wanted` bytes after the `used` ones of an unfinished
    /// event. Returns whether it could.
    pub(crate) fn renew_buffer(&self, used: usize, wanted: usize) -> bool {
        let usual_size = self.limits.thread_buffer.load(Relaxed);
        self.with_buffer(|buffer| buffer.renew(used, wanted, usual_size, |events| self.take_events(events)))
    }

    /// The calling thread has run its last Java code.
    pub(crate) fn retire_buffer(&self) {
        let Some(buffer) = BUFFER.take() else { return };
        WRITING.take();
        buffer.drain(|events| self.take_events(events));
        self.buffers.lock().remove(&(Arc::as_ptr(&buffer) as usize));
        if let Some(writer) = buffer.writer.lock().take() {
            writer.free();
        }
    }
}

/// The constants must hear of the classes that change or go.
fn follow_classes() {
    let events = &Vm::get().events;
    events.class_redefined.subscribe(|_| Recorder::get().into_iter().for_each(|it| it.constants().note_redefined()));
    events.class_unloaded.subscribe(|unloaded| Recorder::note_unloaded(unloaded.class));
}
