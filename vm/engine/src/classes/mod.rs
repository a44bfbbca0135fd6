//! The life of a class: loading, linking, initialisation and unloading (JVMS 5).

pub mod access;
mod adoption;
mod arrays;
mod building;
pub mod constraints;
mod definition;
mod field_layout;
pub(crate) mod groups;
pub(crate) mod hierarchy;
pub(crate) mod id_table;
mod initialization;
mod known;
mod linking;
pub mod loaders;
mod loading;
mod members;
mod mirrors;
pub mod modules;
mod orphans;
mod placeholders;
mod reconstitution;
pub mod redefinition;
mod room;
mod symbols;
pub(crate) mod unloading;
mod unpublished;
mod vtable;

use std::sync::OnceLock;
use std::sync::atomic::{AtomicUsize, Ordering};

pub use arrays::array_of;
use bromo_layout::{Arena, AtomicMeta, ClassId, Slice};
pub use definition::{Definition, Hidden, define};
pub use groups::Owner;
pub use initialization::initialize;
pub(crate) use known::load_core;
pub use known::{Known, KnownClasses, KnownFields};
pub use linking::link;
pub use loading::{class_for_descriptor, find_loaded, load, resolve_name};
use parking_lot::Mutex;
pub use symbols::{CountedSymbol, find_symbol, symbol};

use crate::Map;
use crate::archive::words::{Reader, Writer};

#[derive(Default)]
pub struct Classes {
    symbols: symbols::SymbolTable,
    pub(crate) groups: groups::Groups,
    loaders: loaders::Loaders,
    placeholders: placeholders::Placeholders,
    /// Its lock also keeps apart the writers of the loaders' tables.
    constraints: Mutex<constraints::Constraints>,
    pub modules: modules::Modules,
    pub(crate) hierarchy: hierarchy::LazyHierarchy,
    initializations: initialization::Initializations,
    /// The class files of classes that are still to be verified.
    unverified: Mutex<Map<ClassId, std::sync::Arc<[u8]>>>,
    /// The class files that retransformation starts from, where a class no longer shows its own.
    initial_files: Mutex<Map<ClassId, std::sync::Arc<[u8]>>>,
    /// In order of their digests.
    orphans: AtomicMeta<Slice<orphans::Orphan>>,
    /// What the verification of each adopted class rests on, until it is linked.
    witnesses: Mutex<Map<ClassId, Slice<ClassId>>>,
    /// How much of custom loaders' class files a training run has recorded.
    recorded_bytes: AtomicUsize,
    /// `java.lang.Class`. The classes that are loaded before it get their mirrors late.
    mirror_class: OnceLock<ClassId>,
    growth: unloading::Growth,
    /// Numbers the hidden classes.
    hidden_count: AtomicUsize,
    pub loaded_count: AtomicUsize,
    pub unloaded_count: AtomicUsize,
}

impl Classes {
    pub(crate) fn save(&self, tables: &mut Writer) -> Result<(), String> {
        if !self.initializations.failures.lock().is_empty() {
            return Err("a class has failed to initialise".into());
        }
        tables.sorted(&*self.unverified.lock(), |tables, (&class, file)| {
            tables.id(class);
            tables.bytes(file);
        });
        let (mut arena, full) = (Arena::default(), |_| "the space for classes is full");
        self.groups.save(tables)?;
        self.loaders.save(tables, &mut arena).map_err(full)?;
        self.constraints.lock().save(tables);
        self.modules.save(tables);
        self.hierarchy.save(tables);
        tables.list(self.orphans.load(), Writer::id);
        [&self.loaded_count, &self.hidden_count]
            .into_iter()
            .for_each(|count| tables.word(count.load(Ordering::Relaxed) as u32));
        tables.id(self.symbols.table.freeze(&mut arena).map_err(full)?);
        Ok(())
    }

    /// Lets no loader find the other archived classes by name. No other thread runs yet.
    pub fn retain_archived(&self, is_kept: impl Fn(ClassId) -> bool) {
        self.loaders.retain_archived(is_kept);
    }

    /// The same, and takes them out of every other table too.
    pub(crate) fn forget_archived(&self, is_dropped: &dyn Fn(ClassId) -> bool) {
        self.retain_archived(|class| !is_dropped(class));
        self.hierarchy.lock().forget(is_dropped);
        self.unverified.lock().retain(|&class, _| !is_dropped(class));
        self.groups.forget(is_dropped);
    }

    pub(crate) fn restore(&'static self, tables: &mut Reader<'_>) {
        *self.unverified.lock() = tables.list(|tables| (tables.id(), tables.bytes().into()));
        self.groups.restore(tables);
        self.loaders.restore(tables);
        *self.constraints.lock() = constraints::Constraints::restore(tables);
        self.modules.restore(tables);
        self.hierarchy.restore(tables);
        tables.optional(|tables| self.orphans.store(tables.id()));
        [&self.loaded_count, &self.hidden_count]
            .into_iter()
            .for_each(|count| count.store(tables.word() as usize, Ordering::Relaxed));
        self.symbols.table.adopt(tables.id());
    }
}
