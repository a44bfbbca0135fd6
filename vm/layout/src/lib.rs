//! The data that all parts of the VM share: addresses, objects, class metadata, the thread block and frames.
//!
//! Everything here is plain `#[repr(C)]` data, so generated code can reach it by `offset_of!` and an archive can map it.

pub mod address_space;
mod code_address;
pub mod frame;
mod holes;
mod meta;
mod reference;

mod bump;
mod chunks;

mod cell;
mod class_cache;
mod symbol;
pub mod thread;

mod metadata;

mod header;
mod padding;

mod arena;
pub mod object;

pub mod saved;

pub use arena::{Arena, Extent};
pub use bromo_classfile::{AccessFlags, BasicType, Handler};
pub use bromo_os::{Address, Bytes};
pub use cell::{Cell, Strength};
pub use chunks::{ArenaUsage, OutOfMetadata, symbol_reserve};
pub use class_cache::ClassCache;
pub use code_address::CodeAddress;
pub use header::Header;
pub use meta::{AtomicMeta, Meta, Slice};
pub use metadata::*;
pub use reference::{FieldOffset, ObjectRef, Slot};
pub use symbol::{Symbol, SymbolArena, SymbolRecord};
pub use thread::ThreadBlock;
