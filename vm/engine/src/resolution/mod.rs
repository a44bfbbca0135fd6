//! Resolution of symbolic references (JVMS 5.4.3), and the links that it leaves for generated code.

pub(crate) mod calls;
mod constants;
mod fields;
pub mod methods;
pub(crate) mod pending;
pub(crate) mod polymorphic;

use bromo_classfile::bytecode::{self, Instruction};
use bromo_layout::saved::{Saved, SavedSymbol};
use bromo_layout::{
    Address, Bci, BodyId, CallKind, Class, ClassId, ConstantLink, FieldAccess, GroupId, Meta, Method, MethodId,
    Selector, Symbol,
};
pub use calls::LinkedCall;
pub(crate) use calls::{call_link, link_word};
pub use constants::constant_at;
pub(crate) use constants::linked_constant;
pub use fields::resolve_field;
use parking_lot::Mutex;
use pending::Linked;
pub use polymorphic::{is_polymorphic, polymorphic_method};
use serde::{Deserialize, Serialize};

pub(crate) use crate::classes::class_at;
use crate::{JavaResult, Map, Set, Thread, classes};

#[derive(Default)]
pub(crate) struct Resolution {
    /// Links that cannot go in their pool entry, since another kind of instruction has taken it for a different call.
    displaced: Mutex<Map<(Address, CallKind), (GroupId, u64)>>,
    selectors: Mutex<Map<(ClassId, MethodId), Meta<Selector>>>,
    /// The methods made for `invokeBasic` and `linkTo…`, by name and descriptor.
    linkers: Mutex<Map<(Symbol, Symbol), MethodId>>,
}

/// The keys are stored too, since reading them from the metadata would fault its pages in.
#[derive(Serialize, Deserialize)]
pub(crate) struct SavedResolution {
    selectors: Vec<(Saved<Class>, Saved<Method>, Saved<Selector>)>,
    linkers: Vec<(SavedSymbol, SavedSymbol, Saved<Method>)>,
}

impl Resolution {
    pub fn linkers(&self) -> Vec<MethodId> {
        self.linkers.lock().values().copied().collect()
    }

    /// Displaced links come about again when they are met.
    pub fn save(&self) -> SavedResolution {
        let mut saved = SavedResolution { selectors: Vec::new(), linkers: Vec::new() };
        for (&(class, method), &selector) in self.selectors.lock().iter() {
            saved.selectors.push((class.into(), method.into(), selector.into()));
        }
        for (&(name, descriptor), &method) in self.linkers.lock().iter() {
            saved.linkers.push((name.0.into(), descriptor.0.into(), method.into()));
        }
        saved.selectors.sort();
        saved.linkers.sort();
        saved
    }

    /// # Safety
    /// `saved` is from the dump whose metadata is mapped.
    pub unsafe fn restore(&self, saved: SavedResolution) {
        // SAFETY: the caller's contract.
        unsafe {
            let selectors =
                saved.selectors.into_iter().map(|(class, method, it)| ((class.get(), method.get()), it.get()));
            *self.selectors.lock() = selectors.collect();
            let linkers = saved
                .linkers
                .into_iter()
                .map(|(name, descriptor, it)| ((name.symbol(), descriptor.symbol()), it.get()));
            *self.linkers.lock() = linkers.collect();
        }
    }

    pub fn forget(&self, dead: &Set<GroupId>) {
        self.displaced.lock().retain(|_, (group, _)| !dead.contains(group));
        self.selectors.lock().retain(|(class, _), _| !dead.contains(&class.group));
    }
}

/// Resolves the instruction at `bci`, and returns a link that is ready for it this once.
pub(crate) fn resolve_instruction(thread: &mut Thread, body: BodyId, bci: Bci) -> JavaResult<u64> {
    pending::link(thread, body, bci, |thread, is_hot| {
        let (instruction, _) = bytecode::decode(&body.code, bci).expect("a frame is at an instruction");
        let (index, access) = match instruction {
            Instruction::GetStatic(index) => (index, FieldAccess::GetStatic),
            Instruction::PutStatic(index) => (index, FieldAccess::PutStatic),
            Instruction::GetField(index) => (index, FieldAccess::GetField),
            Instruction::PutField(index) => (index, FieldAccess::PutField),
            Instruction::Invoke(kind, index) => return calls::link(thread, body, bci, kind, index, is_hot),
            other => return class_link(thread, body, other).map(|link| Linked { link: link.0, awaits: None }),
        };
        fields::link(thread, body, index, access, is_hot)
    })
}

fn class_link(thread: &mut Thread, context: BodyId, instruction: Instruction<'_>) -> JavaResult<ConstantLink> {
    match instruction {
        Instruction::ANewArray(index) => {
            let element = class_at(thread, context, index)?;
            classes::array_of(thread, element).map(|_| element)
        }
        Instruction::New(index)
        | Instruction::MultiANewArray(index, _)
        | Instruction::CheckCast(index)
        | Instruction::InstanceOf(index) => class_at(thread, context, index),
        other => unreachable!("{other:?} names nothing to resolve"),
    }
    .map(ConstantLink::of_class)
}
