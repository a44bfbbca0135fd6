//! The classes and the metadata that each loader has.

use std::collections::BTreeMap;

use bromo_layout::{Bytes, ClassId, LoaderId};

use super::groups::Group;
use crate::{Handle, Thread};

/// What some groups hold. Archived classes are among the classes, but take none of the bytes.
#[derive(Clone, Default)]
pub struct GroupUsage {
    /// They stay loaded until the next safepoint.
    pub classes: Vec<ClassId>,
    pub size: Bytes,
    pub used: Bytes,
}

impl GroupUsage {
    fn add(&mut self, group: &Group) {
        self.classes.extend(&group.classes);
        self.size += group.arena.size();
        self.used += group.arena.used();
    }
}

#[derive(Clone, Default)]
pub struct LoaderUsage<'s> {
    /// `None` for the boot loader.
    pub object: Option<Handle<'s>>,
    /// `None` for a loader that the VM has had no use for.
    pub id: Option<LoaderId>,
    pub own: GroupUsage,
    /// The hidden classes that can be unloaded by themselves.
    pub hidden: GroupUsage,
}

impl<'s> Thread<'s> {
    /// For each loader that has an id, the boot loader first. The versions of redefined classes are left out.
    pub fn loader_usage(&self) -> Vec<LoaderUsage<'s>> {
        let classes = &self.vm.classes;
        let mut loaders = BTreeMap::new();
        for id in classes.loaders.ids() {
            let object = self.loader_object(id);
            if object.is_some() || id == LoaderId::BOOT {
                let mut usage = LoaderUsage { object, id: Some(id), ..LoaderUsage::default() };
                usage.own.add(&classes.groups.lock(classes.loaders.get(id).identity().group));
                loaders.insert(id.0, usage);
            }
        }
        for id in classes.groups.ids() {
            let Some(loader) = classes.groups.lock(id).classes.first().map(|class| class.loader) else { continue };
            let stands_alone = classes.loaders.get(loader).identity().group != id;
            if let Some(usage) = loaders.get_mut(&loader.0).filter(|_| stands_alone) {
                usage.hidden.add(&classes.groups.lock(id));
            }
        }
        loaders.into_values().collect()
    }
}
