//! The header of a chunk.

use std::time::Duration;

use anyhow::{Result, ensure};

pub const MAGIC: &[u8] = b"FLR\0";
pub const SIZE: usize = 68;

const MAJOR_VERSION: u16 = 2;
const FINISHED: u8 = 0;
const COMPRESSED_INTEGERS: u8 = 1;

/// In an unfinished chunk, it describes what was there at the last flush.
pub struct Header {
    /// Both count from the start of the header. There is no metadata before the first flush.
    pub size: u64,
    pub metadata_offset: u64,
    /// Since 1970.
    pub start: Duration,
    pub duration: Duration,
    pub is_finished: bool,
    start_ticks: u64,
    ticks_per_second: u64,
}

impl Header {
    pub fn parse(bytes: &[u8]) -> Result<Self> {
        ensure!(bytes.iter().zip(MAGIC).all(|(found, wanted)| found == wanted), "it does not start as a chunk does");
        ensure!(bytes.len() >= SIZE, "the file ends within its header");
        let version = u16::from_be_bytes([bytes[4], bytes[5]]);
        ensure!(version == MAJOR_VERSION, "it has format {version}, and this tool reads format {MAJOR_VERSION}");
        ensure!(bytes[67] & COMPRESSED_INTEGERS != 0, "its integers are not compressed, which this tool needs");

        let long = |index: usize| u64::from_be_bytes(bytes.as_chunks().0[index]);
        let header = Self {
            size: long(1),
            metadata_offset: long(3),
            start: Duration::from_nanos(long(4)),
            duration: Duration::from_nanos(long(5)),
            start_ticks: long(6),
            ticks_per_second: long(7),
            is_finished: bytes[64] == FINISHED,
        };
        ensure!(header.ticks_per_second > 0, "its clock has no frequency");
        Ok(header)
    }

    pub fn span(&self, ticks: u64) -> Duration {
        let nanos = u128::from(ticks) * 1_000_000_000 / u128::from(self.ticks_per_second);
        Duration::from_nanos(nanos.try_into().unwrap_or(u64::MAX))
    }

    /// Since 1970. An event may have begun before its chunk.
    pub fn time(&self, ticks: u64) -> Duration {
        let distance = self.span(ticks.abs_diff(self.start_ticks));
        if ticks < self.start_ticks { self.start.saturating_sub(distance) } else { self.start + distance }
    }
}
