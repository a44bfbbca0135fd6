//! The subtypes of each linked class, for class-hierarchy analysis. Only a linked class can have instances.

use bromo_layout::saved::Saved;
use bromo_layout::{Class, ClassId, LoaderId, MethodId};
use parking_lot::{Mutex, MutexGuard};

use super::selection;
use crate::{Map, Set};

/// A question that needs more classes than this goes unanswered.
const MAX_VISITS: usize = 400;

#[derive(Default)]
pub(crate) struct Hierarchy {
    direct_subtypes: Map<ClassId, Vec<ClassId>>,
    members: Set<ClassId>,
    pending: Vec<ClassId>,
}

pub(crate) fn is_instantiable(class: ClassId) -> bool {
    !class.flags.is_abstract() && !class.is_interface()
}

/// Classes only queue up until a compilation first asks, which in a short run none does.
#[derive(Default)]
pub(crate) struct LazyHierarchy(Mutex<Hierarchy>);

impl LazyHierarchy {
    pub fn admit(&self, class: ClassId) {
        self.0.lock().pending.push(class);
    }

    pub fn lock(&self) -> MutexGuard<'_, Hierarchy> {
        let mut hierarchy = self.0.lock();
        for class in std::mem::take(&mut hierarchy.pending) {
            hierarchy.add(class);
        }
        hierarchy
    }

    pub fn save(&self) -> Vec<Saved<Class>> {
        Saved::sorted(self.lock().members.iter().copied())
    }

    /// # Safety
    /// `saved` is from the dump whose metadata is mapped.
    pub unsafe fn restore(&self, saved: Vec<Saved<Class>>) {
        // SAFETY: the caller's contract.
        self.0.lock().pending = unsafe { Saved::get_all(saved) };
    }
}

impl Hierarchy {
    fn add(&mut self, class: ClassId) {
        if self.members.insert(class) {
            let superclass = class.super_class.filter(|_| !class.is_interface());
            for &parent in superclass.iter().chain(class.interfaces.iter()) {
                self.direct_subtypes.entry(parent).or_default().push(class);
            }
        }
    }

    /// What `answer` gives for every instantiable subtype of `class`, if there are any and they all agree.
    fn consensus<T: PartialEq>(&self, class: ClassId, answer: impl Fn(ClassId) -> Option<T>) -> Option<T> {
        let has_arrays_below = class.loader == LoaderId::BOOT
            && (class.name.is("java/lang/Cloneable") || class.name.is("java/io/Serializable"));
        if has_arrays_below || !self.members.contains(&class) {
            return None;
        }
        let (mut agreed, mut pending, mut visits) = (None, vec![class], 0);
        while let Some(class) = pending.pop() {
            if is_instantiable(class) {
                let own = answer(class)?;
                if agreed.as_ref().is_some_and(|agreed| *agreed != own) {
                    return None;
                }
                agreed = Some(own);
            }
            let below = self.direct_subtypes.get(&class).map_or(&[][..], Vec::as_slice);
            visits += below.len();
            if visits > MAX_VISITS {
                return None;
            }
            pending.extend(below);
        }
        agreed
    }

    pub fn unique_target(&self, class: ClassId, method: MethodId) -> Option<MethodId> {
        self.consensus(class, |class| selection::select(class, method).ok())
    }

    pub fn unique_subtype(&self, class: ClassId) -> Option<ClassId> {
        self.consensus(class, Some)
    }

    pub fn forget(&mut self, is_dead: impl Fn(ClassId) -> bool) {
        self.members.retain(|&class| !is_dead(class));
        self.direct_subtypes.retain(|&class, _| !is_dead(class));
        self.direct_subtypes.values_mut().for_each(|below| below.retain(|&class| !is_dead(class)));
    }
}
