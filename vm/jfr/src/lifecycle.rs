//! Beginning and ending to record.

use std::sync::Once;
use std::sync::atomic::Ordering::Relaxed;

use bromo_engine::Thread;

use crate::recorder::Recorder;
use crate::settings::Kind;
use crate::{background, events};

impl Recorder {
    /// The first chunk goes where [`Self::set_output`] has said.
    pub fn begin_recording(&'static self, thread: &mut Thread) {
        static START: Once = Once::new();
        let mut is_first = false;
        START.call_once(|| is_first = true);
        if is_first {
            events::threads::follow(self, thread);
            background::start(self, thread);
        }
        let mut output = self.lock_output(thread);
        if !self.is_recording.swap(true, Relaxed) {
            let (path, start) = (output.first_path.take(), *self.chunk_start.lock());
            let start = if path.is_some() { start } else { self.now() };
            self.open_chunk(thread, &mut output, path.as_deref(), start);
            self.parker.unpark();
        }
    }

    pub fn end_recording(&self, thread: &mut Thread) {
        let mut output = self.lock_output(thread);
        if self.is_recording() {
            let end = self.finish_chunk(thread, &mut output);
            *self.chunk_start.lock() = end;
            self.is_recording.store(false, Relaxed);
        }
    }

    pub fn set_enabled(&self, thread: &mut Thread, kind: Kind, is_enabled: bool) {
        self.setting(kind).is_enabled.store(is_enabled, Relaxed);
        if is_enabled {
            events::follow(thread, kind);
        }
        self.parker.unpark();
    }
}
