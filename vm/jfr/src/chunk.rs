//! A chunk file: a header, and then events, checkpoints and metadata in any order.
//!
//! Readers go only as far as the header says. A flush writes the header last, with one system call, so a process that
//! is killed leaves a file that is whole up to its last flush.

use std::fs::File;
use std::io;
use std::os::unix::fs::FileExt;
use std::path::Path;

use crate::encoding::{put_integer, put_record};

const HEADER_SIZE: usize = 68;
const MAGIC_AND_VERSION: &[u8; 8] = b"FLR\0\0\x02\0\x01";
pub(crate) const TICKS_PER_SECOND: u64 = 1_000_000_000;

const METADATA: u64 = 0;
const CHECKPOINT: u64 = 1;
/// The kinds of checkpoint. The second ends a flush, and has a copy of the header for readers over JMX.
const PLAIN: u8 = 0;
const FLUSH_WITH_HEADER: u8 = 3;

/// The header's state is this, or a generation up to the last.
const FINISHED: u8 = 0;
const LAST_GENERATION: u64 = 254;
const COMPRESSED_INTEGERS: u8 = 1;
const FINAL_CHUNK: u8 = 2;

/// A moment on both clocks.
#[derive(Clone, Copy, Default)]
pub(crate) struct Moment {
    pub nanos_since_epoch: u64,
    pub ticks: u64,
}

/// The description of all types, which the library makes.
#[derive(Default)]
pub(crate) struct Metadata {
    pub id: u64,
    pub bytes: Vec<u8>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Progress {
    Open,
    Finished,
    /// No chunk follows, since the VM is shutting down.
    Final,
}

/// What the header says.
#[derive(Clone, Copy, Default)]
struct Extent {
    size: u64,
    last_checkpoint: u64,
    metadata: u64,
    duration: u64,
}

pub(crate) struct Chunk {
    file: File,
    start: Moment,
    /// The type of the constant that holds a copy of the header.
    header_type: u64,
    written: Extent,
    flushed: Option<Extent>,
    flushes: u64,
    metadata_id: Option<u64>,
}

impl Chunk {
    pub fn create(path: &Path, start: Moment, header_type: u64) -> io::Result<Self> {
        let written = Extent { size: HEADER_SIZE as u64, ..Extent::default() };
        let file = File::create(path)?;
        let chunk = Self { file, start, header_type, written, flushed: None, flushes: 0, metadata_id: None };
        chunk.file.write_all_at(&chunk.header(written, Progress::Open), 0)?;
        Ok(chunk)
    }

    pub fn size(&self) -> u64 {
        self.written.size
    }

    pub fn append(&mut self, records: &[u8]) -> io::Result<()> {
        self.file.write_all_at(records, self.written.size)?;
        self.written.size += records.len() as u64;
        Ok(())
    }

    /// Lets readers see all that has been appended. `pools` is their count and then their contents, if there are any.
    pub fn flush(
        &mut self,
        pools: Option<&[u8]>,
        metadata: &Metadata,
        now: Moment,
        progress: Progress,
    ) -> io::Result<()> {
        if let Some(pools) = pools {
            let record = self.next_checkpoint(now, PLAIN, pools);
            self.append(&record)?;
        }
        if self.metadata_id.replace(metadata.id) != Some(metadata.id) {
            self.written.metadata = self.written.size;
            self.append(&record(&[METADATA, now.ticks, 0, metadata.id], &metadata.bytes))?;
        }
        self.flushes += 1;
        self.written.duration = now.nanos_since_epoch.saturating_sub(self.start.nanos_since_epoch);

        let mut pool = Vec::new();
        for number in [1, self.header_type, 1, now.ticks, HEADER_SIZE as u64] {
            put_integer(&mut pool, number);
        }
        pool.extend([0; HEADER_SIZE]);
        let mut record = self.next_checkpoint(now, FLUSH_WITH_HEADER, &pool);
        let header = self.header(Extent { size: self.written.size + record.len() as u64, ..self.written }, progress);
        record.truncate(record.len() - HEADER_SIZE);
        record.extend(&header);
        self.append(&record)?;
        self.file.write_all_at(&header, 0)?;
        self.flushed = Some(self.written);
        Ok(())
    }

    /// After an error: ends the file at its last flush, which needs no more space.
    pub fn abandon(self) -> io::Result<()> {
        let Some(flushed) = self.flushed else { return self.file.set_len(0) };
        self.file.set_len(flushed.size)?;
        self.file.write_all_at(&self.header(flushed, Progress::Finished), 0)
    }

    /// The record must be the next to be appended.
    fn next_checkpoint(&mut self, now: Moment, kind: u8, pools: &[u8]) -> Vec<u8> {
        let previous = std::mem::replace(&mut self.written.last_checkpoint, self.written.size);
        let distance = if previous == 0 { 0 } else { previous.wrapping_sub(self.written.size) };
        record(&[CHECKPOINT, now.ticks, 0, distance, kind.into()], pools)
    }

    fn header(&self, extent: Extent, progress: Progress) -> Vec<u8> {
        let Extent { size, last_checkpoint, metadata, duration } = extent;
        let Moment { nanos_since_epoch, ticks } = self.start;
        let mut header = MAGIC_AND_VERSION.to_vec();
        for number in [size, last_checkpoint, metadata, nanos_since_epoch, duration, ticks, TICKS_PER_SECOND] {
            header.extend(number.to_be_bytes());
        }
        let state = if progress == Progress::Open { (self.flushes % LAST_GENERATION + 1) as u8 } else { FINISHED };
        let flags = COMPRESSED_INTEGERS | if progress == Progress::Final { FINAL_CHUNK } else { 0 };
        header.extend([state, 0, 0, flags]);
        header
    }
}

fn record(numbers: &[u64], rest: &[u8]) -> Vec<u8> {
    let (mut body, mut record) = (Vec::new(), Vec::new());
    for &number in numbers {
        put_integer(&mut body, number);
    }
    body.extend_from_slice(rest);
    put_record(&mut record, &body);
    record
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_abandoned_chunk_ends_at_its_last_flush() {
        let path = std::env::temp_dir().join(format!("bromo-chunk-{}.jfr", std::process::id()));
        let mut chunk = Chunk::create(&path, Moment::default(), 9).unwrap();
        chunk.append(&[2, 7]).unwrap();
        chunk.flush(None, &Metadata::default(), Moment::default(), Progress::Open).unwrap();
        let flushed = std::fs::read(&path).unwrap();
        assert_eq!(flushed[..HEADER_SIZE], flushed[flushed.len() - HEADER_SIZE..]);
        assert_eq!(flushed[8..16], (flushed.len() as u64).to_be_bytes());
        assert_ne!(flushed[64], FINISHED);

        chunk.append(&[2, 8]).unwrap();
        chunk.abandon().unwrap();
        let abandoned = std::fs::read(&path).unwrap();
        std::fs::remove_file(&path).unwrap();
        assert_eq!((abandoned.len(), abandoned[64]), (flushed.len(), FINISHED));
    }
}
