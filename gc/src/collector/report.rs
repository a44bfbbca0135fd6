//! Measures the heap around a pause, for the events that tell of it.

use std::time::Instant;

use bromo_layout::Bytes;
use bromo_runtime::events::{Pause, PauseEnded, PauseKind, RegionChange, RegionCounts};
use bromo_runtime::{Generations, SpaceUsage};

use crate::heap::{REGION_SIZE, Role, Space};

fn count_regions(space: &Space) -> RegionCounts {
    let mut counts = RegionCounts::default();
    for (_, region) in space.regions.in_use() {
        match region.role {
            Role::Eden => counts.eden += 1,
            Role::Survivor => counts.survivors += 1,
            Role::Old => counts.old += 1,
            Role::Humongous(_) | Role::Free => counts.humongous += 1,
        }
    }
    counts
}

/// The old generation is given the part of `capacity` that the young one neither has nor is planned to take.
pub fn generations(space: &Space, capacity: Bytes) -> Generations {
    let RegionCounts { eden, survivors, old, humongous } = count_regions(space);
    let [eden, survivors, old, humongous] = [eden, survivors, old, humongous].map(|count| Bytes(count * REGION_SIZE.0));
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

/// A pause that has begun.
pub struct PauseReport {
    pub pause: Pause,
    before: Generations,
    regions_before: RegionCounts,
}

impl PauseReport {
    pub fn begin(pause: Pause, space: &Space, capacity: Bytes) -> Self {
        Self { pause, before: generations(space, capacity), regions_before: count_regions(space) }
    }

    /// `survivor_space` is what the next pause may fill.
    pub fn end(
        self,
        space: &Space,
        capacity: Bytes,
        survivor_space: Bytes,
        has_collected_old: bool,
        workers: usize,
    ) -> PauseEnded {
        let Self { pause, before, regions_before } = self;
        let regions = (pause.kind != PauseKind::Remark).then(|| RegionChange {
            before: regions_before,
            after: count_regions(space),
            eden_target: space.eden_limit.0.div_ceil(REGION_SIZE.0),
            survivor_target: survivor_space.0.div_ceil(REGION_SIZE.0),
        });
        let after = generations(space, capacity);
        PauseEnded { pause, end: Instant::now(), before, after, capacity, has_collected_old, workers, regions }
    }
}
