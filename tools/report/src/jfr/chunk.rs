//! A chunk: its records, and an index of its constants.

use std::collections::HashMap;

use anyhow::{Context, Result, ensure};

use super::budget::Budget;
use super::header::{self, Header};
use super::input::Input;
use super::metadata::{Metadata, Type};

const METADATA: u64 = 0;
const CHECKPOINT: u64 = 1;
/// It bounds the index. The JDK ends a chunk at about 12 MiB, long before it has this many.
const MOST_CONSTANTS: usize = 1 << 23;

pub struct Chunk<'a> {
    pub header: &'a Header,
    pub metadata: Metadata,
    pub budget: &'a Budget,
    /// With the header.
    bytes: &'a [u8],
    /// By type and key. They are decoded only when an event needs them.
    constants: HashMap<(u64, u64), Input<'a>>,
}

impl<'a> Chunk<'a> {
    pub fn read(header: &'a Header, bytes: &'a [u8], budget: &'a Budget) -> Result<Self> {
        let metadata = read_metadata(header, bytes).context("its metadata is damaged")?;
        // Checkpoints also form a chain, but a walk through all records cannot be led in a circle.
        let mut constants = HashMap::new();
        for_each_record(bytes, |type_id, body| match type_id {
            CHECKPOINT => index_constants(&metadata, body, &mut constants),
            _ => Ok(()),
        })?;
        Ok(Self { header, metadata, budget, bytes, constants })
    }

    pub fn constant(&self, type_id: u64, key: u64) -> Option<Input<'a>> {
        self.constants.get(&(type_id, key)).copied()
    }

    /// Passes over events whose type is not declared, as the JDK does.
    pub fn for_each_event<'c>(&'c self, mut visit: impl FnMut(&'c Type, Input<'a>) -> Result<()>) -> Result<()> {
        for_each_record(self.bytes, |type_id, body| match self.metadata.find(type_id) {
            Some(of) if type_id > CHECKPOINT => visit(of, body),
            _ => Ok(()),
        })
    }
}

/// Takes a record from `rest`, and returns its type and what follows that.
fn next_record<'a>(rest: &mut &'a [u8]) -> Result<(u64, Input<'a>)> {
    let size = Input(rest).integer()?;
    ensure!(size >= 2, "its size is {size}");
    let record = usize::try_from(size).ok().and_then(|size| rest.split_off(..size));
    let mut body = Input(record.with_context(|| format!("its size of {size} bytes goes beyond the chunk"))?);
    body.skip_integers(1)?;
    Ok((body.integer()?, body))
}

fn for_each_record<'a>(bytes: &'a [u8], mut visit: impl FnMut(u64, Input<'a>) -> Result<()>) -> Result<()> {
    let mut rest = bytes.get(header::SIZE..).unwrap_or_default();
    while !rest.is_empty() {
        let offset = bytes.len() - rest.len();
        let visited = next_record(&mut rest).and_then(|(type_id, body)| visit(type_id, body));
        visited.with_context(|| format!("in the record at its byte {offset}"))?;
    }
    Ok(())
}

fn read_metadata(header: &Header, bytes: &[u8]) -> Result<Metadata> {
    let offset = usize::try_from(header.metadata_offset).ok().filter(|&offset| offset >= header::SIZE);
    let mut rest = offset.and_then(|offset| bytes.get(offset..)).context("it lies outside the chunk")?;
    let (type_id, body) = next_record(&mut rest)?;
    ensure!(type_id == METADATA, "the header points at another record");
    Metadata::read(body)
}

fn index_constants<'a>(
    metadata: &Metadata,
    mut checkpoint: Input<'a>,
    constants: &mut HashMap<(u64, u64), Input<'a>>,
) -> Result<()> {
    // The time, the duration, the distance to the previous checkpoint, and the kind.
    checkpoint.skip_integers(3)?;
    checkpoint.byte()?;
    for _ in 0..checkpoint.integer()? {
        let of = metadata.get(checkpoint.integer()?)?;
        for _ in 0..checkpoint.integer()? {
            let key = checkpoint.integer()?;
            constants.entry((of.id, key)).or_insert(checkpoint);
            ensure!(constants.len() <= MOST_CONSTANTS, "the chunk has more than {MOST_CONSTANTS} constants");
            metadata.skip_value(&mut checkpoint, of, 0)?;
        }
    }
    Ok(())
}
