//! Making a run of the events of all chunks.

use std::time::Duration;

use anyhow::Result;

use super::budget::Budget;
use super::chunk::Chunk;
use super::code::Code;
use super::collections::Collections;
use super::names::Names;
use super::samples::Samples;
use super::value::Value;
use crate::run::{Decision, Profile, Run};

/// Until the end, its times count from 1970.
#[derive(Default)]
pub struct Events {
    /// The start of the earliest chunk, and the end of the latest.
    start: Option<Duration>,
    end: Duration,
    program: String,
    lost_bytes: u64,
    decisions: Vec<Decision>,
    collections: Collections,
    code: Code,
    profile: Profile,
}

impl Events {
    pub fn is_empty(&self) -> bool {
        self.start.is_none()
    }

    pub fn add_chunk(&mut self, chunk: &Chunk) -> Result<()> {
        let (header, budget) = (chunk.header, chunk.budget);
        self.start = Some(self.start.map_or(header.start, |start| start.min(header.start)));
        self.end = self.end.max(header.start + header.duration);

        let names = &mut Names::default();
        let mut time = Samples::new(&mut self.profile.time, budget);
        let mut allocation = Samples::new(&mut self.profile.allocation, budget);
        chunk.for_each_event(|of, input| {
            let event = Value::new(chunk, of, input);
            match &*of.name {
                "jdk.ExecutionSample" => time.add_execution(event, names)?,
                "jdk.ObjectAllocationSample" => allocation.add_allocation(event, names)?,
                "jdk.GarbageCollection" => self.collections.add_collection(event)?,
                "jdk.G1GarbageCollection" => self.collections.add_g1_collection(event)?,
                "jdk.GCPhasePause" => self.collections.add_pause(event)?,
                "jdk.GCHeapSummary" => self.collections.add_summary(event)?,
                "jdk.Compilation" => self.code.add_compilation(event, names, budget)?,
                "jdk.CompilerInlining" => self.code.add_inlining(event, names, budget)?,
                "jdk.Deoptimization" => self.code.add_deoptimization(event, names, budget)?,
                "jdk.JVMInformation" => self.program = event.text("javaArguments")?,
                "jdk.DataLoss" => self.lost_bytes = self.lost_bytes.saturating_add(event.integer("amount")?),
                "bromo.DirectorDecision" => self.decisions.push(decision(event)?),
                _ => {}
            }
            Ok(())
        })
    }

    pub fn finish(mut self, budget: &Budget) -> Result<Run> {
        let origin = self.start.unwrap_or_default();
        for decision in &mut self.decisions {
            decision.time = decision.time.saturating_sub(origin);
        }
        self.decisions.sort_by_key(|decision| decision.time);
        let mut run = Run {
            program: self.program,
            pauses: self.collections.pauses(origin),
            heap: self.collections.heap(origin),
            decisions: self.decisions,
            profile: Some(self.profile),
            ..Run::default()
        };
        let times = run.pauses.iter().map(|pause| pause.end).chain(run.heap.iter().map(|heap| heap.time));
        run.length = times.fold(self.end - origin, Duration::max);
        if self.lost_bytes > 0 {
            run.warnings.push(format!("The VM lost {} bytes of events.", self.lost_bytes));
        }
        self.code.finish(origin, budget, &mut run)?;
        Ok(run)
    }
}

fn decision(event: Value) -> Result<Decision> {
    Ok(Decision {
        time: event.start()?,
        rule: event.text("rule")?,
        reason: event.text("reason")?,
        inputs: format!("{} {}", event.text("facts")?, event.text("outcome")?),
    })
}
