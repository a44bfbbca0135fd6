//! The life of a class: loading, linking, initialisation and unloading (JVMS 5).

pub mod access;
mod adoption;
mod annotation_constants;
mod arrays;
pub(crate) mod building;
pub mod constraints;
mod custom_classes;
pub(crate) mod definition;
mod field_layout;
pub(crate) mod groups;
pub(crate) mod hierarchy;
pub(crate) mod id_table;
mod initialization;
mod known;
pub(crate) mod link_failures;
pub(crate) mod linking;
pub mod loaders;
mod loading;
pub mod lookup;
pub(crate) mod members;
pub(crate) mod mirrors;
pub mod modules;
mod placeholders;
mod pool;
pub mod reconstitution;
pub(crate) mod room;
pub(crate) mod saving;
pub mod selection;
pub(crate) mod symbols;
pub(crate) mod unloading;
mod unpublished;
pub mod usage;
mod vtable;

use std::sync::OnceLock;
use std::sync::atomic::{AtomicU64, AtomicUsize};

pub(crate) use annotation_constants::AnnotationConstants;
pub use arrays::array_of;
use bromo_layout::{AtomicMeta, ClassId, Slice};
pub use definition::{Definition, Hidden, define};
pub use field_layout::InjectedField;
pub use groups::Owner;
pub use initialization::initialize;
pub use known::{Known, KnownClasses, KnownFields};
pub(crate) use known::{SavedKnown, load_core};
pub use linking::link;
pub use loading::{class_for_descriptor, find_loaded, load, resolve_name};
use parking_lot::Mutex;
pub use pool::{Context, class_at};
pub use symbols::{CountedSymbol, find_symbol, symbol};

use crate::Map;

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
    pub(crate) initial_files: Mutex<Map<ClassId, std::sync::Arc<[u8]>>>,
    /// In order of their digests.
    custom_classes: AtomicMeta<Slice<custom_classes::CustomClass>>,
    /// What the verification of each adopted class rests on, until it is linked.
    verification_constraints: Mutex<Map<ClassId, Slice<ClassId>>>,
    /// How much of custom loaders' class files a training run has recorded.
    recorded_bytes: AtomicUsize,
    /// `java.lang.Class`. The classes that are loaded before it get their mirrors late.
    mirror_class: OnceLock<ClassId>,
    pub(crate) link_failures: link_failures::LinkFailures,
    growth: unloading::Growth,
    /// Numbers the hidden classes.
    hidden_count: AtomicUsize,
    pub loaded_count: AtomicUsize,
    /// Those of them that an archive has brought at the start.
    pub archived_count: AtomicUsize,
    pub unloaded_count: AtomicUsize,
    /// The size of the arenas that unloading has freed.
    pub unloaded_bytes: AtomicUsize,
    /// The time spent in defining classes, with the loading of their supertypes.
    pub defining_nanos: AtomicU64,
}

impl Classes {
    /// Lets no loader find the other archived classes by name.
    ///
    /// # Safety
    /// No other thread runs yet, and none of those classes has been used.
    pub unsafe fn retain_archived(&self, is_kept: impl Fn(ClassId) -> bool) {
        self.loaders.retain_archived(is_kept);
    }

    /// The same, and takes them out of every other table too.
    pub(crate) fn forget_archived(&self, is_dropped: &dyn Fn(ClassId) -> bool) {
        self.loaders.retain_archived(|class| !is_dropped(class));
        self.hierarchy.lock().forget(is_dropped);
        self.unverified.lock().retain(|&class, _| !is_dropped(class));
        self.groups.forget(is_dropped);
    }
}
