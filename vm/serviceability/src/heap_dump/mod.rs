//! Heap dumps in HPROF format. A dump has the reachable objects, and takes no room in the heap.

pub(crate) mod automatic;
mod contents;
mod records;

use std::fs::{self, File};
use std::io;
use std::os::unix::fs::OpenOptionsExt;
use std::path::PathBuf;
use std::time::Instant;

use bromo_engine::Thread;
use bromo_engine::heap_search::HeapView;
use bromo_runtime::Cause;
use flate2::Compression;
use flate2::write::GzEncoder;

pub(crate) struct Request {
    pub path: PathBuf,
    /// A collection clears the references that would keep more objects in the dump.
    pub collects_first: bool,
    pub compression: Option<Compression>,
    pub replaces_file: bool,
}

impl Request {
    pub fn new(path: PathBuf) -> Self {
        Self { path, collects_first: false, compression: None, replaces_file: false }
    }

    pub fn announcement(&self) -> String {
        format!("Dumping heap to {} ...\n", self.path.display())
    }

    /// Only its owner can read it, since a heap holds secrets.
    fn create_file(&self) -> Result<File, String> {
        let failure = |cause| format!("Unable to create {}: {cause}", self.path.display());
        if self.replaces_file && self.path.is_file() {
            fs::remove_file(&self.path).map_err(failure)?;
        }
        File::options().write(true).create_new(true).mode(0o600).open(&self.path).map_err(failure)
    }

    fn outcome(&self, size: io::Result<u64>, start: Instant) -> Result<String, String> {
        let size = size.map_err(|cause| format!("{} is incomplete: {cause}", self.path.display()))?;
        Ok(format!("Heap dump file created [{size} bytes in {:.3} secs]", start.elapsed().as_secs_f64()))
    }
}

pub(super) fn level(text: &str) -> Result<Compression, String> {
    let level = text.parse().ok().filter(|level| (1..=9).contains(level));
    level.map(Compression::new).ok_or_else(|| format!("The compression level must be from 1 to 9, not '{text}'"))
}

fn fill(heap: &HeapView<'_>, mut file: &File, compression: Option<Compression>) -> io::Result<u64> {
    match compression {
        Some(level) => {
            let mut encoder = GzEncoder::new(file, level);
            contents::write(heap, &mut encoder)?;
            encoder.finish()?;
        }
        None => contents::write(heap, &mut file)?,
    }
    Ok(file.metadata()?.len())
}

/// Either way, the text tells the user how it went.
pub(crate) fn write(thread: &mut Thread, request: &Request) -> Result<String, String> {
    let start = Instant::now();
    let file = thread.blocked(|| request.create_file())?;
    if request.collects_first {
        thread.collect(Cause::Explicit);
    }
    let size = thread.scope(|thread| thread.inspect_heap(|heap| fill(heap, &file, request.compression)));
    request.outcome(size, start)
}

/// As [`write`], for a world that is stopped already.
fn write_in_pause(heap: &HeapView<'_>, request: &Request) -> Result<String, String> {
    let start = Instant::now();
    request.outcome(fill(heap, &request.create_file()?, request.compression), start)
}
