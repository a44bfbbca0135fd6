//! Doing without the archived classes of a jar that has changed, and all that depends on them.
//!
//! What a dump has linked, verified or made for a class involves only classes that its pool names, or theirs.

use bromo_layout::{ClassId, LoaderId, Symbol};

use crate::classes::find_symbol;
use crate::{Map, Set, Vm};

/// The symbols that could be names of classes, alone or within a descriptor.
fn mentions(class: ClassId) -> impl Iterator<Item = Symbol> {
    let texts = class
        .pool
        .into_iter()
        .flat_map(|pool| (0..pool.tags.len()).filter_map(move |index| pool.optional_symbol(index as u16)));
    texts.flat_map(|text| {
        let fields = text.bytes().split_inclusive(|&byte| byte == b';').filter_map(|field| field.strip_suffix(b";"));
        let names = fields.filter_map(|field| find_symbol(&field[field.iter().position(|&byte| byte == b'L')? + 1..]));
        names.chain([text])
    })
}

impl Vm {
    /// Makes it as if the archive had neither these classes of `loader`, nor any that leads to one. Returns all of those.
    ///
    /// # Safety
    /// No other thread runs yet, and none of the classes has been used.
    pub unsafe fn drop_archived(&self, loader: LoaderId, mut pending: Vec<ClassId>) -> Vec<ClassId> {
        let all = self.classes.groups.classes();
        let own = || all.iter().copied().filter(|class| class.loader == loader);
        let mut users: Map<Symbol, Vec<ClassId>> = own().map(|class| (class.name, Vec::new())).collect();
        for class in own() {
            for name in mentions(class) {
                if let Some(users) = users.get_mut(&name) {
                    users.push(class);
                }
            }
        }
        let mut dropped = Set::default();
        while let Some(class) = pending.pop() {
            if dropped.insert(class) {
                pending.extend(users.remove(&class.name).into_iter().flatten().chain(class.array_class.load()));
            }
        }
        let is_dropped = |class| dropped.contains(&class);
        self.classes.forget_archived(&is_dropped);
        let profiles = all.iter().flat_map(|class| class.methods.items()).filter_map(|method| method.profile.load());
        for profile in profiles {
            profile.forget(is_dropped);
        }
        let listed = dropped.iter().copied().collect();
        self.compilation.archived.set_dropped_classes(dropped);
        listed
    }
}
