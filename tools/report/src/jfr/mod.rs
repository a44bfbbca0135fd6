//! Reading a Flight Recorder file, which is chunks end to end. Only one is in memory at a time.

mod budget;
mod header;
mod input;
mod metadata;

mod chunk;
mod value;

mod names;

mod code;
mod collections;
mod inlining;
mod samples;

mod events;

use std::io::Read;

use anyhow::{Context, Result, ensure};

use crate::run::Run;
use budget::Budget;
use chunk::Chunk;
use events::Events;
use header::Header;
pub use header::MAGIC;

const LARGEST_CHUNK_MIB: u64 = 512;

pub fn read(mut file: impl Read) -> Result<Run> {
    let (budget, mut events) = (Budget::default(), Events::default());
    let (mut offset, mut is_finished) = (0, true);
    for number in 1u64.. {
        let mut bytes = Vec::new();
        file.by_ref().take(header::SIZE as u64).read_to_end(&mut bytes)?;
        // A killed VM leaves behind its chunk what it had written since the last flush.
        if bytes.is_empty() || !is_finished && !bytes.starts_with(MAGIC) {
            break;
        }
        let place = || format!("in chunk {number}, which starts at byte {offset}");
        let header = Header::parse(&bytes).with_context(place)?;
        is_finished = header.is_finished;
        if !is_finished && header.metadata_offset == 0 {
            ensure!(!events.is_empty(), "the VM stopped before it had flushed any event");
            break;
        }
        read_body(&mut file, &header, &mut bytes).with_context(place)?;
        Chunk::read(&header, &bytes, &budget).and_then(|chunk| events.add_chunk(&chunk)).with_context(place)?;
        budget.end_chunk();
        offset += header.size;
    }
    let mut run = events.finish(&budget)?;
    if !is_finished {
        run.warnings.push("The recording is unfinished. It is shown up to its last flush.".into());
    }
    Ok(run)
}

/// Appends it to the header's `bytes`.
fn read_body(file: &mut impl Read, header: &Header, bytes: &mut Vec<u8>) -> Result<()> {
    let size = header.size;
    ensure!(size <= LARGEST_CHUNK_MIB << 20, "its size of {size} bytes is more than {LARGEST_CHUNK_MIB} MiB");
    let rest = size.checked_sub(header::SIZE as u64).context("its size is less than that of its header")?;
    file.take(rest).read_to_end(bytes)?;
    ensure!(bytes.len() as u64 == size, "the file ends after {} of its {size} bytes", bytes.len());
    Ok(())
}
