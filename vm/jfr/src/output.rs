//! Getting events into chunk files: flushing, and going on from one chunk to the next.

use std::collections::VecDeque;
use std::io;
use std::path::{Path, PathBuf};
use std::sync::atomic::Ordering::Relaxed;
use std::time::{Instant, SystemTime};

use bromo_engine::Thread;
use parking_lot::MutexGuard;

use crate::chunk::{Chunk, Metadata, Moment, Progress};
use crate::event::Event;
use crate::recorder::{Output, Recorder, ticks};
use crate::settings::Kind;

/// Events, and the constants that they need.
struct Batch {
    events: VecDeque<Vec<u8>>,
    pools: Option<Vec<u8>>,
    time: Moment,
}

impl Recorder {
    pub(crate) fn lock_output(&self, thread: &mut Thread) -> MutexGuard<'_, Output> {
        thread.blocked(|| self.output.lock())
    }

    pub fn set_metadata(&self, thread: &mut Thread, bytes: Vec<u8>) {
        let metadata = &mut self.lock_output(thread).metadata;
        metadata.id += 1;
        metadata.bytes = bytes;
    }

    /// Tells readers that no chunk follows the current one.
    pub fn mark_chunk_final(&self, thread: &mut Thread) {
        self.lock_output(thread).is_final = true;
    }

    pub fn is_chunk_full(&self) -> bool {
        self.is_chunk_full.load(Relaxed)
    }

    pub fn chunk_start_nanos(&self) -> u64 {
        self.chunk_start.lock().nanos_since_epoch
    }

    /// Finishes the current chunk, and goes on in this file or else in memory. What was recorded in memory until now
    /// goes to the file too.
    pub fn set_output(&self, thread: &mut Thread, path: Option<PathBuf>) {
        let mut output = self.lock_output(thread);
        if !self.is_recording() {
            *self.chunk_start.lock() = self.now();
            output.first_path = path;
            return;
        }
        let was_in_file = output.chunk.is_some() || output.has_failed;
        let start = if was_in_file { self.finish_chunk(thread, &mut output) } else { self.now() };
        self.open_chunk(thread, &mut output, path.as_deref(), start);
    }

    /// Lets readers of the current chunk see all events that have been committed.
    pub fn flush(&self, thread: &mut Thread) {
        let mut output = self.lock_output(thread);
        if output.chunk.is_some() {
            self.report_dropped(&mut output);
            let batch = self.take_batch(thread, Progress::Open);
            thread.blocked(|| self.write_batch(&mut output, batch, Progress::Open));
        }
    }

    /// Empties the calling thread's buffer, and makes room for `wanted` bytes after the `used` ones of an unfinished
    /// event. Returns whether it could. A thread that outruns the disk waits for it here, so that no event is lost.
    pub fn make_room(&self, thread: &mut Thread, used: usize, wanted: usize) -> bool {
        let has_room = self.renew_buffer(used, wanted);
        if self.contents.lock().storage.size() > self.limits.memory.load(Relaxed) / 2 && self.has_file.load(Relaxed) {
            thread.blocked(|| self.write_backlog());
        }
        has_room
    }

    /// Counts bytes of events as lost.
    pub fn report_loss(&self, thread: &mut Thread, amount: u64) {
        self.add_loss(&mut self.lock_output(thread), amount);
    }

    /// The calling thread is blocked.
    pub(crate) fn write_backlog(&self) {
        let mut output = self.output.lock();
        if output.chunk.is_some() {
            let events = self.contents.lock().storage.take();
            self.write(&mut output, |chunk, _| events.iter().try_for_each(|block| chunk.append(block)));
        }
    }

    /// Later than the start of the current chunk, even if the system's clock has been set back.
    pub(crate) fn now(&self) -> Moment {
        let nanos = SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default().as_nanos() as u64;
        Moment { nanos_since_epoch: nanos.max(self.chunk_start_nanos() + 1), ticks: ticks(Instant::now()) }
    }

    pub(crate) fn open_chunk(&self, thread: &mut Thread, output: &mut Output, path: Option<&Path>, start: Moment) {
        *self.chunk_start.lock() = start;
        self.contents.lock().storage.dropped = 0;
        let Some(path) = path else { return };
        let header_type = self.types.id_of("jdk.types.ChunkHeader").unwrap_or(0);
        match thread.blocked(|| Chunk::create(path, start, header_type)) {
            Ok(chunk) => output.chunk = Some(chunk),
            Err(cause) => log::error!(target: "jfr", "Cannot write the recording to {}: {cause}", path.display()),
        }
        self.has_file.store(output.chunk.is_some(), Relaxed);
    }

    /// Returns the moment at which it ends. Without a file, what was recorded is dropped.
    pub(crate) fn finish_chunk(&self, thread: &mut Thread, output: &mut Output) -> Moment {
        if output.chunk.is_some() {
            self.report_dropped(output);
        }
        let progress = if output.is_final { Progress::Final } else { Progress::Finished };
        let batch = thread.at_safepoint(|thread| {
            let buffers = self.buffers.lock().values().cloned().collect::<Vec<_>>();
            let writers = buffers.iter().filter_map(|buffer| buffer.writer.lock().as_ref()?.get(thread));
            self.library.note_new_constants(thread, &writers.collect::<Vec<_>>());
            self.epoch.fetch_add(1, Relaxed);
            self.take_batch(thread, progress)
        });
        let end = batch.time;
        thread.blocked(|| self.write_batch(output, batch, progress));
        self.close_chunk(output);
        output.has_failed = false;
        end
    }

    fn close_chunk(&self, output: &mut Output) -> Option<Chunk> {
        self.has_file.store(false, Relaxed);
        self.is_chunk_full.store(false, Relaxed);
        output.chunk.take()
    }

    fn take_batch(&self, thread: &Thread, progress: Progress) -> Batch {
        for buffer in self.buffers.lock().values() {
            buffer.drain(|events| self.take_events(events));
        }
        let mut contents = self.contents.lock();
        contents.constants.forget_unloaded();
        contents.constants.describe_loaders(thread, self.library);
        let (events, pools) = (contents.storage.take(), contents.constants.take_unwritten());
        if progress != Progress::Open {
            contents.constants.clear();
        }
        Batch { events, pools, time: self.now() }
    }

    fn write_batch(&self, output: &mut Output, batch: Batch, progress: Progress) {
        self.write(output, |chunk, metadata| {
            batch.events.iter().try_for_each(|block| chunk.append(block))?;
            chunk.flush(batch.pools.as_deref(), metadata, batch.time, progress)
        });
    }

    /// An error, such as a full disk, ends the chunk at its last flush.
    fn write(&self, output: &mut Output, write: impl FnOnce(&mut Chunk, &Metadata) -> io::Result<()>) {
        let Some(chunk) = &mut output.chunk else { return };
        let Err(cause) = write(chunk, &output.metadata) else {
            return self.is_chunk_full.store(chunk.size() > self.limits.chunk.load(Relaxed), Relaxed);
        };
        log::error!(target: "jfr", "The recording ends at its last flush, since it cannot be written: {cause}");
        if let Some(Err(cause)) = self.close_chunk(output).map(Chunk::abandon) {
            log::error!(target: "jfr", "Its last chunk stays unfinished: {cause}");
        }
        output.has_failed = true;
    }

    fn report_dropped(&self, output: &mut Output) {
        let dropped = std::mem::take(&mut self.contents.lock().storage.dropped);
        if dropped > 0 {
            self.add_loss(output, dropped as u64);
        }
    }

    fn add_loss(&self, output: &mut Output, amount: u64) {
        output.lost += amount;
        if let Some(event) = Event::now(Kind::DataLoss) {
            event.commit_without_heap(fields! { amount: amount, total: output.lost });
        }
    }
}
