//! The old regions that wait for mixed pauses, and the choice among them.

use bromo_layout::Bytes;
use bromo_runtime::Share;

use crate::heap::{Heap, REGION_SIZE, RegionId, RegionState, RememberedSets, Role, Space};
use crate::young::CARD_WORK;

/// Remembered sets cost a scan of the whole old generation. Less garbage than this share of it does not pay for that.
const TOLERATED_WASTE: Share = Share::new(0.05);

/// A region is expensive if its work is more than so many times its garbage.
const MOST_WORK_PER_GARBAGE: usize = 2;

#[derive(Clone, Copy)]
struct Candidate {
    id: RegionId,
    live: Bytes,
}

impl Candidate {
    fn garbage(&self) -> Bytes {
        REGION_SIZE - self.live
    }

    fn work(&self, sets: &RememberedSets) -> Bytes {
        self.live + Bytes(sets.of(self.id).len() * CARD_WORK.0)
    }

    fn give_up(self, heap: &Heap, sets: &mut RememberedSets) {
        heap.region_states.set(self.id, RegionState::Untracked);
        sets.take(self.id);
    }
}

/// Once they are ranked, the best is last.
#[derive(Default)]
pub struct Candidates(Vec<Candidate>);

impl Candidates {
    /// After marking: frees the old regions in which nothing lives, and starts to track those that are not `dense`.
    pub fn select(heap: &Heap, space: &mut Space, dense: Share) -> Self {
        let mut candidates = Vec::new();
        for id in space.regions.with_role(|role| role == Role::Old) {
            let live = heap.snapshot.marked_size(id) + (space.regions[id].top - heap.snapshot.part_of(id).end);
            if space.regions[id].pins > 0 {
                continue;
            } else if live == Bytes::ZERO {
                heap.free(space, id);
            } else if live < dense.of(REGION_SIZE) {
                candidates.push(Candidate { id, live });
            }
        }
        let garbage = Bytes(candidates.iter().map(|candidate| candidate.garbage().0).sum());
        if candidates.len() < 2 || garbage < TOLERATED_WASTE.of(space.regions.occupied()) {
            return Self::default();
        }
        for candidate in &candidates {
            heap.region_states.set(candidate.id, RegionState::Candidate);
        }
        space.promotion.retain(|id| heap.region_states.at(id.range().start) != RegionState::Candidate);
        Self(candidates)
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// Orders them by the garbage that they give for their work. The dearest are given up, as long as their garbage can
    /// be tolerated.
    pub fn rank(&mut self, heap: &Heap, sets: &mut RememberedSets) {
        self.0.sort_by_cached_key(|candidate| (candidate.garbage().0 << 16) / candidate.work(sets).0);
        let (tolerated, mut waste) = (TOLERATED_WASTE.of(heap.space.lock().regions.occupied()), Bytes::ZERO);
        let is_too_dear = |candidate: &&Candidate| {
            waste += candidate.garbage();
            waste <= tolerated && candidate.work(sets).0 > MOST_WORK_PER_GARBAGE * candidate.garbage().0
        };
        let count = self.0.iter().take_while(is_too_dear).count();
        for candidate in self.0.drain(..count) {
            candidate.give_up(heap, sets);
        }
    }

    pub fn work(&self, sets: &RememberedSets) -> Bytes {
        Bytes(self.0.iter().map(|candidate| candidate.work(sets).0).sum())
    }

    /// Takes the best that fit into `work`, and whose copies fit into `room`. It takes at least one, so that the mixed
    /// pauses come to an end. One that is pinned is given up.
    pub fn take(&mut self, heap: &Heap, sets: &mut RememberedSets, work: Bytes, room: Bytes) -> Vec<RegionId> {
        let (mut taken, mut spent, mut copied) = (Vec::new(), Bytes::ZERO, Bytes::ZERO);
        while let Some(&candidate) = self.0.last() {
            spent += candidate.work(sets);
            copied += candidate.live;
            if !taken.is_empty() && (spent > work || copied > room) {
                break;
            }
            self.0.pop();
            if heap.space.lock().regions[candidate.id].pins == 0 {
                taken.push(candidate.id);
            } else {
                candidate.give_up(heap, sets);
            }
        }
        taken
    }
}
