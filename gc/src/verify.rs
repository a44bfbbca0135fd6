//! The heap verifier. A failure is a bug in the VM, and panics. It checks that:
//!
//! - every reachable reference leads to the used part of a region, and to a header that names a class;
//! - no header is still forwarded;
//! - an old slot that a young collection must find has a marked card, or is in a remembered set;
//! - a marking that is complete has missed nothing that is reachable;
//! - old regions can be walked, and each reachable object in one is found from its card.

use std::collections::BTreeMap;

use bromo_layout::address_space::{Range, arenas};
use bromo_layout::{Address, Bytes, Header, ObjectRef, Slot, Strength};
use bromo_runtime::StoppedWorld;

use crate::full::Marks;
use crate::heap::{CARD_SIZE, Card, Heap, RegionId, RegionState, Regions, RememberedSets, Role};
use crate::marking::Liveness;
use crate::parallel::Sharing;
use crate::references::referent_of;

/// `marks` is empty before and after. `sets` is `None` while they are being built.
pub fn verify(heap: &Heap, sets: Option<&RememberedSets>, marks: &Marks, world: &dyn StoppedWorld) {
    let regions = &heap.space.lock().regions;
    let mut verifier = Verifier { heap, regions, sets, sorted_sets: BTreeMap::new(), marks, work: Vec::new() };
    for strength in [Strength::Strong, Strength::Unloadable, Strength::Weak] {
        world.for_each_root(strength, &mut |root| verifier.check_slot(root, None));
    }
    let layout = world.reference_layout();
    while let Some(object) = verifier.work.pop() {
        object.for_each_slot(|field| verifier.check_slot(field, Some(object)));
        if let Some(referent) = referent_of(object, &layout) {
            verifier.check_slot(referent, Some(object));
        }
    }
    marks.reset();
}

struct Verifier<'a> {
    heap: &'a Heap,
    regions: &'a Regions,
    sets: Option<&'a RememberedSets>,
    sorted_sets: BTreeMap<RegionId, Vec<Card>>,
    marks: &'a Marks,
    work: Vec<ObjectRef>,
}

impl Verifier<'_> {
    fn role(&self, address: Address) -> Role {
        let region = self.regions.get(RegionId::of(address));
        region.filter(|region| address < region.top).map_or(Role::Free, |region| region.role)
    }

    fn check_slot(&mut self, slot: &Slot, holder: Option<ObjectRef>) {
        let Some(object) = slot.load() else { return };
        if let Err(fault) = self.check_object(object).and_then(|()| self.check_card(slot, holder, object)) {
            let place = holder.map_or("a root".to_owned(), |it| format!("a {} at {:?}", it.class(), it.address()));
            panic!("the slot at {:?}, in {place}, refers to {:?}: {fault}", slot.address(), object.address());
        }
    }

    fn check_object(&mut self, object: ObjectRef) -> Result<(), &'static str> {
        let (address, role) = (object.address(), self.role(object.address()));
        require(role != Role::Free, "nothing is allocated there")?;
        if !self.marks.mark(object, Sharing::Alone) {
            return Ok(());
        }
        let is_judged = address < self.heap.snapshot.unparsable_below(address);
        require(!is_judged || self.heap.snapshot.is_marked(object), "marking has missed it")?;
        let header = object.header();
        require(arenas().contains(Address((header.0 as u32 & Header::CLASS_MASK) as usize)), "it has no class")?;
        require(!header.has(Header::FORWARDED | Header::SELF_FORWARDED), "it is forwarded")?;
        require(self.role(address + object.size() - Bytes(1)) == role, "it runs past the top of its region")?;
        match role {
            Role::Humongous(start) => require(start == object, "that is inside a humongous object")?,
            Role::Old => {
                let card = Address(address.0 - address.0 % CARD_SIZE.0);
                let found = self.heap.old_objects(Range { start: card, end: address + Bytes(1) }).last();
                require(found == Some(object), "a walk of its card does not find it")?;
            }
            _ => {}
        }
        self.work.push(object);
        Ok(())
    }

    fn check_card(&mut self, slot: &Slot, holder: Option<ObjectRef>, object: ObjectRef) -> Result<(), &'static str> {
        let (card, target) = (Card::of(slot.address()), RegionId::of(object.address()));
        let region_state = self.heap.region_states.at(object.address());
        require(
            (region_state == RegionState::Young) == self.regions[target].role.is_young(),
            "its region has the wrong region_state",
        )?;
        let is_old = holder.is_some_and(|holder| !self.role(holder.address()).is_young());
        if !is_old || !self.heap.cards.is_clean(card) {
            return Ok(());
        }
        match (region_state, self.sets) {
            (RegionState::Candidate, Some(sets)) if target != RegionId::of(slot.address()) => {
                let set = self.sorted_sets.entry(target).or_insert_with(|| {
                    let mut set = sets.of(target).to_vec();
                    set.sort_unstable();
                    set
                });
                require(set.binary_search(&card).is_ok(), "the slot is not in the remembered set")
            }
            (RegionState::Untracked | RegionState::Candidate, _) => Ok(()),
            _ => Err("the slot's card is clean"),
        }
    }
}

fn require(holds: bool, fault: &'static str) -> Result<(), &'static str> {
    if holds { Ok(()) } else { Err(fault) }
}
