//! The young pause: evacuates eden and the survivor regions, starting from the roots and the marked cards. A *mixed*
//! one takes some old regions too.

mod destinations;
mod evacuation;

use std::num::NonZeroU32;
use std::sync::atomic::Ordering::Relaxed;
use std::time::{Duration, Instant};

use bromo_layout::address_space::Range;
use bromo_layout::{Bytes, ClassKind, Header, ObjectRef, Slot, Strength};
use bromo_runtime::events::EvacuationEnded;
use bromo_runtime::{StoppedWorld, YoungPlan};
use parking_lot::Mutex;

use crate::heap::{Heap, OldRegion, RegionId, RegionState, RememberedSets, Role, Space};
use crate::parallel::{Claims, Gang, Pool, Sharing};
use crate::references::{self, Trace};
use evacuation::{Evacuation, Evacuator, WorkerResult};

/// The work of scanning a card.
pub const CARD_WORK: Bytes = Bytes(256);
/// Promotion in place is so many times cheaper than copying.
pub const IN_PLACE_GAIN: usize = 5;
/// When eden is promoted in place, one region in so many is evacuated, to see whether its objects still survive.
pub const SAMPLE_PERIOD: usize = 16;
/// Old regions are claimed in batches, so that the cache misses of sparse cards overlap.
const BATCHES_FOR_A_WORKER: usize = 32;

pub struct Order<'a> {
    pub plan: YoungPlan,
    /// The oldest first.
    pub eden: &'a [RegionId],
    /// The candidates to evacuate.
    pub old: &'a [RegionId],
    /// Whether roots may refer to those candidates that have not counted as young roots so far.
    pub wants_all_roots: bool,
    pub failure_period: Option<NonZeroU32>,
}

/// How much a pause handled.
#[derive(Clone, Copy, Default)]
pub struct Volumes {
    /// What was reached, by where it lay.
    pub from_eden: Bytes,
    pub from_survivors: Bytes,
    pub from_old: Bytes,
    /// What was reached and is still young.
    pub to_survivors: Bytes,
    pub in_place: Bytes,
    pub cards: usize,
    /// Those that led into the collection set.
    pub useful_cards: usize,
}

impl Volumes {
    #[inline(always)]
    fn count(&mut self, size: Bytes, age: u8, region_state: RegionState, is_old: bool) {
        match (region_state, age) {
            (RegionState::EvacuatedOld, _) => self.from_old += size,
            (_, 0) => self.from_eden += size,
            _ => self.from_survivors += size,
        }
        if !is_old {
            self.to_survivors += size;
        }
    }

    fn add(&mut self, other: Self) {
        self.from_eden += other.from_eden;
        self.from_survivors += other.from_survivors;
        self.from_old += other.from_old;
        self.to_survivors += other.to_survivors;
        self.in_place += other.in_place;
        self.cards += other.cards;
        self.useful_cards += other.useful_cards;
    }

    pub fn promoted(&self) -> Bytes {
        self.from_eden + self.from_survivors + self.in_place - self.to_survivors
    }

    pub fn copied(&self) -> Bytes {
        self.from_eden + self.from_survivors + self.from_old
    }

    pub fn work(&self) -> Bytes {
        self.copied() + Bytes(self.in_place.0 / IN_PLACE_GAIN + self.cards * CARD_WORK.0)
    }
}

#[derive(Default)]
pub struct Outcome {
    /// The references to enqueue.
    pub pending: Vec<ObjectRef>,
    pub volumes: Volumes,
    /// How many cards came from remembered sets.
    pub merged_cards: usize,
    /// The part of the time that grows with the work. Roots and the card table take the rest.
    pub work_time: Duration,
    pub humongous_freed: Bytes,
    /// Whether some object found no room, and stayed where it was.
    pub has_failed: bool,
}

impl Outcome {
    /// `number` is that of the pause.
    pub fn event(&self, number: u64, workers: usize) -> EvacuationEnded {
        EvacuationEnded {
            number,
            time: self.work_time,
            workers,
            young_copied: self.volumes.from_eden + self.volumes.from_survivors,
            old_copied: self.volumes.from_old,
            promoted_in_place: self.volumes.in_place,
            cards_scanned: self.volumes.cards,
            has_failed: self.has_failed,
        }
    }
}

/// The regions of one pause.
struct CollectionSet {
    evacuated: Vec<RegionId>,
    in_place: Vec<Range>,
    /// Having no references of their own, arrays of primitives can go without a trace of the old generation.
    humongous: Vec<ObjectRef>,
    /// The regions outside the set that may refer into it.
    sources: Vec<OldRegion>,
}

impl CollectionSet {
    /// Gives each region its state.
    fn choose(heap: &Heap, order: &Order<'_>) -> Self {
        let regions = &heap.space.lock().regions;
        let sample = if order.plan.in_place { order.eden.len().div_ceil(SAMPLE_PERIOD) } else { order.eden.len() };
        let (eden, in_place) = order.eden.split_at(sample);
        let mut evacuated = [eden, &regions.with_role(|role| role == Role::Survivor)].concat();
        for &id in &evacuated {
            heap.region_states
                .set(id, if regions[id].pins == 0 { RegionState::Evacuated } else { RegionState::Pinned });
        }
        for &id in in_place {
            heap.region_states.set(id, RegionState::Untracked);
        }
        for &id in order.old {
            heap.region_states.set(id, RegionState::EvacuatedOld);
        }
        evacuated.extend(order.old);

        let is_tracked = |object: &ObjectRef| heap.region_states.at(object.address()) == RegionState::Reached;
        let humongous: Vec<_> = regions.humongous().filter(is_tracked).collect();
        for object in &humongous {
            let id = RegionId::of(object.address());
            if object.class().kind != ClassKind::PrimitiveArray {
                heap.region_states.set(id, RegionState::Untracked);
            } else if regions[id].pins == 0 {
                heap.region_states.set(id, RegionState::Unreached);
            }
        }

        let is_source = |region: &OldRegion| {
            region.may_hold_references() && !heap.region_states.at(region.id.range().start).is_collected()
        };
        let sources = OldRegion::all(regions).filter(is_source).collect();
        Self { evacuated, in_place: in_place.iter().map(|&id| regions.used_part(id)).collect(), humongous, sources }
    }
}

/// Threads have given up their buffers.
pub fn collect(
    heap: &Heap,
    sets: &mut RememberedSets,
    world: &dyn StoppedWorld,
    gang: &mut Gang,
    order: &Order<'_>,
) -> Outcome {
    let set = CollectionSet::choose(heap, order);
    let mut outcome = Outcome::default();
    let start = Instant::now();
    for cards in order.old.iter().map(|&id| sets.take(id)) {
        outcome.merged_cards += cards.len();
        for card in cards {
            heap.cards.keep(card);
        }
    }
    let batch_size = set.sources.len().div_ceil(BATCHES_FOR_A_WORKER * order.plan.workers).max(1);
    let batches: Vec<_> = set.sources.chunks(batch_size).collect();
    let evacuation = Evacuation {
        heap,
        layout: world.reference_layout(),
        sharing: Sharing::among(order.plan.workers),
        tenuring: order.plan.tenuring,
        failure_period: order.failure_period,
        survivor_space: isize::try_from(order.plan.survivor_space.0).unwrap_or(isize::MAX).into(),
        in_place: Claims::new(&set.in_place),
        old: Claims::new(&batches),
        pool: Pool::default(),
    };

    let (mut leader, finished) = (Evacuator::new(&evacuation), Mutex::new(Vec::new()));
    let assist = || {
        let mut evacuator = Evacuator::new(&evacuation);
        evacuator.run();
        let results = evacuator.finish();
        finished.lock().push(results);
    };
    let root_time = gang.run(order.plan.workers, &assist, || {
        let start = Instant::now();
        for strength in [Strength::Strong, Strength::Unloadable] {
            world.for_each_young_root(strength, order.wants_all_roots, &mut |root| {
                leader.keep_root(root);
                is_tracked(heap, root)
            });
        }
        let root_time = start.elapsed();
        leader.run();
        root_time
    });

    let (mut results, discovered): (Vec<_>, Vec<_>) = finished.into_inner().into_iter().unzip();
    for references in discovered {
        leader.discovered().absorb(references);
    }
    outcome.pending = references::settle(&mut leader);
    outcome.work_time = start.elapsed().saturating_sub(root_time + leader.sweep_time);
    world.for_each_young_root(Strength::Weak, order.wants_all_roots, &mut |root| {
        references::sweep_root(&mut leader, root);
        is_tracked(heap, root)
    });
    results.push(leader.finish().0);
    clean_up(heap, sets, &set, results, &mut outcome);
    outcome
}

/// Whether a later young or mixed pause may need the root. An object that this one retains counts too, for once.
#[inline]
fn is_tracked(heap: &Heap, root: &Slot) -> bool {
    root.load().is_some_and(|object| heap.region_states.at(object.address()) != RegionState::Untracked)
}

fn clean_up(
    heap: &Heap,
    sets: &mut RememberedSets,
    set: &CollectionSet,
    results: Vec<WorkerResult>,
    outcome: &mut Outcome,
) {
    let (space, mut retained) = (&mut *heap.space.lock(), Vec::new());
    for mut result in results {
        result.card_updates.apply(&heap.cards, sets);
        for (id, top) in result.tenured {
            heap.tenure(space, id, top);
        }
        retained.append(&mut result.retained);
        outcome.volumes.add(result.volumes);
    }
    for &array in set.humongous.iter().filter(|array| heap.region_states.at(array.address()) == RegionState::Unreached)
    {
        outcome.humongous_freed += heap.free_humongous(space, array);
    }
    outcome.has_failed = retained.iter().any(|object| heap.region_states.at(object.address()) != RegionState::Pinned);
    free_or_tenure(heap, space, &set.evacuated, retained);
}

/// A region in which objects were retained becomes old.
fn free_or_tenure(heap: &Heap, space: &mut Space, evacuated: &[RegionId], mut retained: Vec<ObjectRef>) {
    retained.sort_unstable();
    for object in &retained {
        object.header_word().store(object.header().0 & !u64::from(Header::SELF_FORWARDED), Relaxed);
    }
    for &id in evacuated {
        let index_of = |bound| retained.partition_point(|object| object.address() < bound);
        let live = &retained[index_of(id.range().start)..index_of(id.range().end)];
        if live.is_empty() && space.regions[id].pins == 0 {
            heap.free(space, id);
        } else {
            let top = heap.make_parsable(id, live.iter().map(|&object| (object, object.size())));
            heap.tenure(space, id, top);
        }
    }
}
