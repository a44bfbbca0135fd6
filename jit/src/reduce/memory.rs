//! Load elimination: the fields and elements whose values are at hand.

use bromo_layout::{BasicType, FieldId};

use super::Reducer;
use crate::ir::{Access, Binary, Callee, Fence, MemoryOrder, Op, Place, Region, Stamp, Value};

/// The oldest entry makes way beyond this many.
const CAPACITY: usize = 32;

#[derive(Clone, Default)]
pub struct Memory {
    entries: Vec<Entry>,
}

#[derive(Clone, Copy, PartialEq)]
struct Entry {
    access: Access,
    object: Value,
    index: Option<Value>,
    value: Value,
    /// No call can change it.
    is_final: bool,
}

/// What an instruction may change, or may let this thread see changed.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Clobber {
    Field(FieldId),
    Elements(BasicType),
    PrimitiveElements,
    Everything,
}

impl Clobber {
    pub fn of(op: Op) -> Option<Self> {
        Some(match op {
            Op::Load(access) if !access.is_plain() => Self::Everything,
            Op::Store(access) if !access.is_plain() => Self::Everything,
            Op::Store(Access { place: Place::Field(field), .. }) => Self::Field(field),
            Op::Store(Access { place: Place::Element, ty, .. }) | Op::CopyElements(ty) => Self::Elements(ty),
            Op::Store(Access { place: Place::Raw(Region::PrimitiveData), .. }) => Self::PrimitiveElements,
            Op::Bulk(bulk) if bulk.writes() => Self::PrimitiveElements,
            Op::CopyMemory | Op::StoreVector(_) | Op::Routine(_) => Self::PrimitiveElements,
            Op::Fence(Fence::Publication) => return None,
            Op::Store(_) | Op::Atomic(..) | Op::Fence(_) | Op::SpinWait | Op::TryArrayCopy => Self::Everything,
            Op::Call(_) | Op::Raise(_) | Op::MonitorEnter => Self::Everything,
            _ => return None,
        })
    }

    pub fn affects(self, access: Access) -> bool {
        match self {
            Self::Field(field) => access.place == Place::Field(field),
            Self::Elements(ty) => access.place == Place::Element && access.ty == ty,
            Self::PrimitiveElements => access.place == Place::Element && access.ty != BasicType::Reference,
            Self::Everything => !is_final(access),
        }
    }
}

/// Whether not even reflection writes there. Lambdas keep what they capture in such fields.
fn is_final(access: Access) -> bool {
    let Place::Field(field) = access.place else { return false };
    let class = field.class;
    let is_trusted = || class.is_hidden || class.name.is("java/lang/String");
    field.flags.is_final() && !field.flags.is_static() && is_trusted()
}

impl Memory {
    pub fn clobber(&mut self, clobber: Clobber) {
        match clobber {
            Clobber::Everything => self.entries.retain(|entry| entry.is_final),
            _ => self.entries.retain(|entry| !clobber.affects(entry.access)),
        }
    }

    /// Keeps what `other` knows too.
    pub fn intersect(&mut self, other: &Self) {
        self.entries.retain(|entry| other.entries.contains(entry));
    }

    /// A final field lasts only if it `is_initialized`: a new object's fields are set again by its constructor.
    pub fn record(&mut self, access: Access, address: &[Value], value: Value, is_initialized: bool) {
        if self.entries.len() == CAPACITY {
            self.entries.remove(0);
        }
        let (object, index) = (address[0], address.get(1).copied());
        self.entries.push(Entry { access, object, index, value, is_final: is_initialized && is_final(access) });
    }
}

fn is_tracked(access: Access) -> bool {
    matches!(access.place, Place::Field(_) | Place::Element) && access.is_plain()
}

impl Reducer<'_> {
    pub fn recall_memory(&self, access: Access, address: &[Value]) -> Option<Value> {
        let (object, index) = (address[0], address.get(1).copied());
        let mut entries = self.memory.entries.iter();
        let entry = entries.find(|entry| entry.object == object && entry.index == index && entry.access == access)?;
        Some(entry.value)
    }

    pub(super) fn track_memory(&mut self, instruction: Value) {
        let node = &self.graph[instruction];
        match (node.op, &node.args[..]) {
            (Op::Load(access), address) if is_tracked(access) => self.memory.record(access, address, instruction, true),
            (Op::Store(access), _) if is_tracked(access) => self.track_store(access, instruction),
            // A releasing or opaque store orders nothing that follows it, so a later load may still take its value.
            (Op::Store(access @ Access { place: Place::Field(_), order, .. }), _) if order != MemoryOrder::Volatile => {
                self.memory.clobber(Clobber::Everything);
                self.track_store(Access::plain(access.place, access.ty), instruction);
            }
            (Op::Call(Callee::Direct(method)), _) if method.name.is("<init>") => self.memory.entries.clear(),
            (op, _) => {
                if let Some(clobber) = Clobber::of(op) {
                    self.memory.clobber(clobber);
                }
            }
        }
    }

    fn track_store(&mut self, access: Access, store: Value) {
        let &[ref address @ .., value] = &self.graph[store].args[..] else { return };
        let mut memory = std::mem::take(&mut self.memory);
        memory.entries.retain(|entry| entry.access != access || self.is_elsewhere(entry, address));
        // A narrow store cuts the value down.
        if self.range(value).is_within(Stamp::of_type(access.ty).range()) {
            memory.record(access, address, value, self.object_type(value).is_non_null);
        }
        self.memory = memory;
    }

    fn is_elsewhere(&self, entry: &Entry, address: &[Value]) -> bool {
        let split = |index| self.with_constant(index, Binary::Add).unwrap_or((index, 0));
        let differs = |(a, &b): (Value, &Value)| {
            let ((base_a, offset_a), (base_b, offset_b)) = (split(a), split(b));
            (base_a == base_b && offset_a != offset_b) || self.range(a).intersection(self.range(b)).is_none()
        };
        self.are_distinct_objects(entry.object, address[0])
            || self.have_disjoint_types(entry.object, address[0])
            || entry.index.zip(address.get(1)).is_some_and(differs)
    }
}
