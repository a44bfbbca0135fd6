//! The heap verifier. A failure is a bug in the VM, and panics. It checks that:
//!
//! - every reachable reference leads to the used part of a region, and to a header that names a class;
//! - no header is still forwarded;
//! - an old slot that a young collection must find has a dirty card;
//! - old regions can be walked, and each reachable object in one is found from its card.

use bromo_layout::address_space::{ARENAS, Range};
use bromo_layout::{Address, Bytes, ClassKind, Header, ObjectRef, Slot, Strength};
use bromo_runtime::StoppedWorld;

use crate::full::Marks;
use crate::heap::{CARD_SIZE, CardTable, Heap, RegionId, Role};
use crate::references::referent_of;

/// `marks` is empty before and after.
pub fn verify(heap: &Heap, cards: &CardTable, marks: &mut Marks, world: &dyn StoppedWorld) {
    let mut verifier = Verifier { heap, cards, marks, work: Vec::new() };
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
    cards: &'a CardTable,
    marks: &'a mut Marks,
    work: Vec<ObjectRef>,
}

impl Verifier<'_> {
    fn role(&self, address: Address) -> Role {
        let region = self.heap.regions.get(RegionId::of(address));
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
        if !self.marks.mark(object) {
            return Ok(());
        }
        let header = object.header();
        require(ARENAS.contains(Address((header.0 as u32 & Header::CLASS_MASK) as usize)), "it has no class")?;
        require(!header.has(Header::FORWARDED | Header::SELF_FORWARDED), "it is forwarded")?;
        require(self.role(address + object.size() - Bytes(1)) == role, "it runs past the top of its region")?;
        match role {
            Role::Humongous(start) => require(start == object, "that is inside a humongous object")?,
            Role::Old => {
                let card = Address(address.0 - address.0 % CARD_SIZE.0);
                let found = self.heap.starts.objects_in(Range { start: card, end: address + Bytes(1) }).last();
                require(found == Some(object), "a walk of its card does not find it")?;
            }
            _ => {}
        }
        self.work.push(object);
        Ok(())
    }

    fn check_card(&self, slot: &Slot, holder: Option<ObjectRef>, object: ObjectRef) -> Result<(), &'static str> {
        let region = &self.heap.regions[RegionId::of(object.address())];
        let is_collected =
            region.role.is_young() || region.is_remembered && object.class().kind == ClassKind::PrimitiveArray;
        let is_old = holder.is_some_and(|holder| !self.role(holder.address()).is_young());
        require(!(is_old && is_collected) || self.cards.is_dirty(slot.address()), "the slot's card is clean")
    }
}

fn require(holds: bool, fault: &'static str) -> Result<(), &'static str> {
    if holds { Ok(()) } else { Err(fault) }
}
