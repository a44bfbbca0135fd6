//! The work between pauses. It runs in steps, each under the collector's lock, so never during a pause.

use std::sync::atomic::Ordering::Relaxed;
use std::time::{Duration, Instant};

use bromo_layout::Bytes;
use bromo_runtime::events::CycleEnded;

use super::concurrent_thread::Next;
use super::heuristics::Occupancy;
use super::{Shared, State};
use crate::cycle::Phase;
use crate::parallel::Interrupt;
use crate::refinement;

/// Memory goes back to the system in parts of this size, since allocation waits meanwhile.
const RELEASE_STEP: Bytes = Bytes::mib(8);

/// The marking cycle in progress.
pub struct CycleRecord {
    pub number: u64,
    pub start: Instant,
    pub workers: usize,
    /// The time of all workers together.
    pub work: Duration,
    pub examined: Bytes,
}

impl CycleRecord {
    pub fn publish_end(&self, shared: &Shared, is_aborted: bool) {
        shared.events().cycle_ended.publish(|| CycleEnded {
            number: self.number,
            time: self.start.elapsed(),
            is_aborted,
        });
    }
}

pub fn step(shared: &Shared, state: &mut State, interrupt: Interrupt<'_>) -> Next {
    if shared.concurrent_thread.is_refinement_due.swap(false, Relaxed) {
        refine(shared, state, &|| shared.concurrent_thread.is_pause_waiting.load(Relaxed));
    }
    if release(shared, state.retained) {
        return Next::Step;
    }
    let workers = state.cycle.as_ref().map_or(1, |cycle| cycle.workers);
    advance_cycle(shared, state, workers, interrupt)
}

pub fn refine(shared: &Shared, state: &mut State, interrupt: Interrupt<'_>) {
    let spared = refinement::refine(&shared.heap, &mut state.sets, &state.layout, interrupt);
    log::debug!(target: "gc+refine", "Refinement spared the next pause {spared} cards");
    state.heuristics.statistics.refined_cards += spared;
}

/// Gives back some of the free memory beyond `retained`, and tells whether there is more.
pub fn release(shared: &Shared, retained: Bytes) -> bool {
    let regions = &mut shared.heap.space.lock().regions;
    let kept = retained.max(regions.occupied());
    let next = kept.max(Bytes(regions.committed().0.saturating_sub(RELEASE_STEP.0)));
    regions.committed() > kept && regions.release_beyond(next) && regions.committed() > kept
}

pub fn advance_cycle(shared: &Shared, state: &mut State, workers: usize, interrupt: Interrupt<'_>) -> Next {
    let (heap, start) = (&shared.heap, Instant::now());
    let next = match &mut state.phase {
        Phase::Idle | Phase::Mixed(_) => return Next::Rest,
        Phase::Marking(marking) => {
            let is_done = marking.advance(heap, &shared.barrier, &mut state.gang, workers, interrupt);
            if is_done { Next::Remark } else { Next::Step }
        }
        Phase::Scrubbing(scrubbing) => {
            let is_done = scrubbing.advance(heap, &mut state.sets, &mut state.gang, workers, interrupt);
            if is_done { Next::Rest } else { Next::Step }
        }
    };
    if let Some(cycle) = &mut state.cycle {
        cycle.work += start.elapsed() * workers as u32;
    }
    if next == Next::Rest {
        end_cycle(shared, state);
    }
    next
}

fn end_cycle(shared: &Shared, state: &mut State) {
    shared.heap.snapshot.reset();
    if let Phase::Scrubbing(mut scrubbing) = std::mem::take(&mut state.phase) {
        scrubbing.candidates.rank(&shared.heap, &mut state.sets);
        if !scrubbing.candidates.is_empty() {
            state.phase = Phase::Mixed(scrubbing.candidates);
        }
    }
    if let Some(cycle) = state.cycle.take() {
        state.heuristics.statistics.note_cycle(cycle.work, cycle.examined);
        cycle.publish_end(shared, false);
    }
}

/// If there has been no pause for `quiet`: lets the rates fade, gives memory back, and tells whether a pause is wanted.
pub fn check_idle_heap(shared: &Shared, state: &mut State, quiet: Duration) -> bool {
    if state.last_pause_end.elapsed() < quiet {
        return false;
    }
    let occupancy = Occupancy::of(&shared.heap.space.lock().regions);
    state.heuristics.statistics.growth.add(0.0);
    state.heuristics.check_memory(occupancy);
    state.heuristics.size_heap();
    state.retained = Bytes(state.retained.0 / 2).min(state.heuristics.size.budget).max(shared.options.minimum);
    match state.phase {
        Phase::Idle => {
            let interval = shared.sizing.lock().cycle_interval;
            state.is_cycle_wanted |= state.heuristics.consider_cycle(occupancy, interval).start;
            state.is_cycle_wanted
        }
        Phase::Mixed(_) => true,
        Phase::Marking(_) | Phase::Scrubbing(_) => false,
    }
}
