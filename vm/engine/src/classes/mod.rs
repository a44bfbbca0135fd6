//! The life of a class: loading, linking, initialisation and unloading (JVMS 5).

pub mod access;
mod arrays;
mod building;
pub mod constraints;
mod definition;
mod field_layout;
pub(crate) mod groups;
pub(crate) mod hierarchy;
mod id_table;
mod initialization;
mod known;
mod linking;
pub mod loaders;
mod loading;
mod members;
mod mirrors;
pub mod modules;
mod symbols;
pub(crate) mod unloading;
mod vtable;

use std::sync::OnceLock;
use std::sync::atomic::AtomicUsize;

pub use arrays::array_of;
use bromo_layout::ClassId;
pub use definition::{Definition, Hidden, define};
pub use initialization::initialize;
pub(crate) use known::load_core;
pub use known::{Known, KnownClasses, KnownOffsets};
pub use linking::link;
pub use loading::{class_for_descriptor, find_loaded, load, resolve_name};
use parking_lot::Mutex;
pub use symbols::{find_symbol, symbol};

use crate::Map;

#[derive(Default)]
pub struct Classes {
    symbols: symbols::SymbolTable,
    pub(crate) groups: groups::Groups,
    loaders: loaders::Loaders,
    /// Its lock also keeps apart the writers of the loaders' tables.
    constraints: Mutex<constraints::Constraints>,
    pub modules: modules::Modules,
    pub(crate) hierarchy: Mutex<hierarchy::Hierarchy>,
    initializations: initialization::Initializations,
    /// The class files of classes that are still to be verified.
    unverified: Mutex<Map<ClassId, std::sync::Arc<[u8]>>>,
    /// `java.lang.Class`. The classes that are loaded before it get their mirrors late.
    mirror_class: OnceLock<ClassId>,
    growth: unloading::Growth,
    pub loaded_count: AtomicUsize,
    pub unloaded_count: AtomicUsize,
}
