//! What is told of a pause: the lines of `-Xlog:gc*`, in the form that analysers of G1's logs read, and a record.

use std::time::{Duration, Instant};

use bromo_layout::Bytes;
use bromo_os::process::{self, CpuTime};
use bromo_runtime::{Generations, PauseKind, PauseRecord, SpaceUsage};
use log::Level;

use crate::heap::{REGION_SIZE, Role, Space};

/// How many regions there are of eden, survivors, old objects and humongous ones.
fn census(space: &Space) -> [usize; 4] {
    let mut counts = [0; 4];
    for (_, region) in space.regions.in_use() {
        match region.role {
            Role::Eden => counts[0] += 1,
            Role::Survivor => counts[1] += 1,
            Role::Old => counts[2] += 1,
            Role::Humongous(_) | Role::Free => counts[3] += 1,
        }
    }
    counts
}

/// The old generation is given the part of `capacity` that the young one neither has nor is planned to take.
pub fn generations(space: &Space, capacity: Bytes) -> Generations {
    let [eden, survivors, old, humongous] = census(space).map(|count| Bytes(count * REGION_SIZE.0));
    let eden = space.eden_limit.min(Bytes(capacity.0.saturating_sub((survivors + old + humongous).0))).max(eden);
    // The reserve lies beyond the largest capacity.
    let usage = |is_part: fn(Role) -> bool, committed| SpaceUsage {
        used: space.regions.used(is_part).min(committed),
        committed,
    };
    Generations {
        eden: usage(|role| role == Role::Eden, eden),
        survivors: usage(|role| role == Role::Survivor, survivors),
        old: usage(|role| !role.is_young(), Bytes(capacity.0.saturating_sub((eden + survivors).0))),
    }
}

pub fn milliseconds(time: Duration) -> f64 {
    time.as_secs_f64() * 1e3
}

/// A pause that has begun.
pub struct PauseReport {
    pub number: u64,
    pub start: Instant,
    title: String,
    before: Generations,
    census: [usize; 4],
    cpu_time: Option<CpuTime>,
}

impl PauseReport {
    pub fn begin(number: u64, title: String, space: &Space, capacity: Bytes) -> Self {
        let start = Instant::now();
        log::info!(target: "gc+start", "GC({number}) {title}");
        let cpu_time = if log::log_enabled!(target: "gc+cpu", Level::Info) { process::cpu_time().ok() } else { None };
        Self { number, start, title, before: generations(space, capacity), census: census(space), cpu_time }
    }

    pub fn regions(&self, space: &Space, survivor_space: Bytes) {
        let (number, before, after) = (self.number, self.census, census(space));
        let [eden, survivors] = [space.eden_limit, survivor_space].map(|size| size.0.div_ceil(REGION_SIZE.0));
        log::info!(target: "gc+heap", "GC({number}) Eden regions: {}->{}({eden})", before[0], after[0]);
        log::info!(target: "gc+heap", "GC({number}) Survivor regions: {}->{}({survivors})", before[1], after[1]);
        log::info!(target: "gc+heap", "GC({number}) Old regions: {}->{}", before[2], after[2]);
        log::info!(target: "gc+heap", "GC({number}) Humongous regions: {}->{}", before[3], after[3]);
    }

    pub fn end(
        self,
        space: &Space,
        capacity: Bytes,
        kind: PauseKind,
        cause: &'static str,
        workers: usize,
    ) -> PauseRecord {
        let Self { number, title, start, before, .. } = self;
        let after = generations(space, capacity);
        let used = |heap: Generations| heap.eden.used + heap.survivors.used + heap.old.used;
        let pause = start.elapsed();
        log::info!(
            target: "gc",
            "GC({number}) {title} {}M->{}M({}M) {:.3}ms",
            used(before).0 >> 20,
            used(after).0 >> 20,
            capacity.0 >> 20,
            milliseconds(pause),
        );
        if let Some(before) = self.cpu_time
            && let Ok(after) = process::cpu_time()
        {
            let spent = [after.user.saturating_sub(before.user), after.system.saturating_sub(before.system), pause];
            let [user, system, real] = spent.map(|time| time.as_secs_f64());
            log::info!(target: "gc+cpu", "GC({number}) User={user:.2}s Sys={system:.2}s Real={real:.2}s");
        }
        PauseRecord { kind, cause, start, end: start + pause, before, after, workers }
    }
}
