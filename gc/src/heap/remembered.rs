//! Remembered sets: for each old region that waits for a mixed pause, the cards that refer into it.

use bromo_layout::{ObjectRef, Slot};

use super::{Card, CardTable, RegionId, RegionState};

/// What one worker has learnt from old slots. It is applied later, when no card is being cleaned.
#[derive(Default)]
pub struct CardUpdates {
    /// The cards that the next pause must scan.
    kept: Vec<Card>,
    /// The cards that refer into candidates.
    crossings: Vec<(RegionId, Card)>,
}

impl CardUpdates {
    /// Notes that an old slot refers to `object`, whose region has this `region_state`.
    #[inline(always)]
    pub fn note(&mut self, slot: &Slot, object: ObjectRef, region_state: RegionState) {
        let (card, target) = (Card::of(slot.address()), RegionId::of(object.address()));
        match region_state {
            RegionState::Young | RegionState::Reached => push_new(&mut self.kept, card),
            RegionState::Candidate if target != RegionId::of(slot.address()) => {
                push_new(&mut self.crossings, (target, card))
            }
            _ => {}
        }
    }

    pub fn kept_cards(&self) -> usize {
        self.kept.len()
    }

    pub fn apply(&mut self, cards: &CardTable, sets: &mut RememberedSets) {
        for card in self.kept.drain(..) {
            cards.keep(card);
        }
        for (target, card) in self.crossings.drain(..) {
            sets.add(target, card);
        }
    }
}

#[inline(always)]
fn push_new<T: PartialEq>(list: &mut Vec<T>, item: T) {
    if list.last() != Some(&item) {
        list.push(item);
    }
}

/// A set may list a card twice, or one that no longer refers into its region.
#[derive(Default)]
pub struct RememberedSets(Vec<Vec<Card>>);

impl RememberedSets {
    /// A set this large is rid of its duplicates before it grows, since one card can be written again and again.
    const LARGE: usize = 1 << 15;

    #[inline]
    fn add(&mut self, target: RegionId, card: Card) {
        if self.0.len() <= target.index() {
            self.0.resize_with(target.index() + 1, Vec::new);
        }
        let set = &mut self.0[target.index()];
        if set.len() >= Self::LARGE && set.len() == set.capacity() {
            set.sort();
            set.dedup();
            set.reserve(set.len());
        }
        push_new(set, card);
    }

    pub fn of(&self, target: RegionId) -> &[Card] {
        self.0.get(target.index()).map_or(&[], Vec::as_slice)
    }

    pub fn take(&mut self, target: RegionId) -> Vec<Card> {
        self.0.get_mut(target.index()).map(std::mem::take).unwrap_or_default()
    }
}
