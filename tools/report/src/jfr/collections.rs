//! Pauses and the heap. A recording spreads them over several events, which share the number of the collection.

use std::collections::{HashMap, HashSet};
use std::time::Duration;

use anyhow::Result;

use super::value::Value;
use crate::run::{Occupancy, Pause, PauseKind};

struct Collection {
    collector: String,
    cause: String,
}

struct Phase {
    number: i32,
    name: String,
    start: Duration,
    length: Duration,
}

struct Summary {
    number: i32,
    time: Duration,
    is_after: bool,
    /// In mebibytes.
    used: u32,
    capacity: u32,
}

#[derive(Default)]
pub struct Collections {
    by_number: HashMap<i32, Collection>,
    mixed: HashSet<i32>,
    phases: Vec<Phase>,
    summaries: Vec<Summary>,
}

impl Collections {
    pub fn add_collection(&mut self, event: Value) -> Result<()> {
        let collection = Collection { collector: event.text("name")?, cause: event.text("cause")? };
        self.by_number.insert(event.int("gcId")?, collection);
        Ok(())
    }

    pub fn add_g1_collection(&mut self, event: Value) -> Result<()> {
        if event.text("type")? == "Mixed" {
            self.mixed.insert(event.int("gcId")?);
        }
        Ok(())
    }

    pub fn add_pause(&mut self, event: Value) -> Result<()> {
        let (number, name) = (event.int("gcId")?, event.text("name")?);
        self.phases.push(Phase { number, name, start: event.start()?, length: event.duration()? });
        Ok(())
    }

    pub fn add_summary(&mut self, event: Value) -> Result<()> {
        let mebibytes = |bytes: u64| u32::try_from(bytes >> 20).unwrap_or(u32::MAX);
        self.summaries.push(Summary {
            number: event.int("gcId")?,
            time: event.start()?,
            is_after: event.text("when")? == "After GC",
            used: mebibytes(event.integer("heapUsed")?),
            capacity: mebibytes(event.inner("heapSpace")?.integer("committedSize")?),
        });
        Ok(())
    }

    pub fn pauses(&self, origin: Duration) -> Vec<Pause> {
        let pause = |phase: &Phase| Pause {
            end: (phase.start + phase.length).saturating_sub(origin),
            length: phase.length,
            kind: self.kind(phase),
            title: self.title(phase),
        };
        let mut pauses: Vec<_> = self.phases.iter().map(pause).collect();
        pauses.sort_by_key(|pause| pause.end);
        pauses
    }

    fn kind(&self, phase: &Phase) -> PauseKind {
        let collector = self.by_number.get(&phase.number).map_or("", |collection| &collection.collector);
        match collector {
            "G1Full" | "SerialOld" | "ParallelOld" => PauseKind::Full,
            "G1New" if self.mixed.contains(&phase.number) => PauseKind::Mixed,
            "G1New" | "DefNew" | "ParallelScavenge" => PauseKind::Young,
            _ if phase.name.contains("Full") => PauseKind::Full,
            _ if ["Mark", "Remark", "Cleanup"].iter().any(|word| phase.name.contains(word)) => PauseKind::Marking,
            _ => PauseKind::Other,
        }
    }

    /// Any number of pauses may share one collection, so they repeat only the start of its strings.
    fn title(&self, Phase { number, name, .. }: &Phase) -> String {
        match self.by_number.get(number) {
            Some(Collection { collector, cause }) => format!("GC({number}) {name}, {collector:.32} ({cause:.48})"),
            None => format!("GC({number}) {name}"),
        }
    }

    /// The two summaries of a collection make one entry, unless another collection lies between them.
    pub fn heap(&mut self, origin: Duration) -> Vec<Occupancy> {
        self.summaries.sort_by_key(|summary| summary.time);
        let is_pair = |first: &Summary, next: &Summary| first.number == next.number && !first.is_after && next.is_after;
        let occupancy = |pair: &[Summary]| {
            let (first, last) = (&pair[0], &pair[pair.len() - 1]);
            let time = last.time.saturating_sub(origin);
            Occupancy { time, before: first.used, after: last.used, capacity: last.capacity }
        };
        self.summaries.chunk_by(is_pair).map(occupancy).collect()
    }
}
