//! The data that all parts of the VM share: addresses, objects, class metadata, the thread block and frames.
//!
//! Everything here is plain `#[repr(C)]` data, so generated code can reach it by `offset_of!` and an archive can map it.

pub mod address_space;
mod arena;
mod bump;
mod cell;
mod chunks;
mod class;
mod class_cache;
mod code_address;
mod field;
pub mod frame;
mod header;
mod holes;
mod link;
mod meta;
mod method;
pub mod object;
mod padding;
mod pool;
pub mod profile;
mod symbol;
pub mod thread;
mod version;

pub use arena::{Arena, Extent, OutOfMetadata};
pub use bromo_classfile::{AccessFlags, BasicType, Handler};
pub use bromo_os::{Address, Bytes};
pub use cell::{Cell, Strength};
pub use chunks::{ArenaUsage, symbol_reserve};
pub use class::{
    Class, ClassAttributes, ClassId, ClassKind, ClassState, GroupId, LoaderId, RecordComponent, ReferenceKind,
};
pub use class_cache::ClassCache;
pub use code_address::CodeAddress;
pub use field::{Field, FieldId, FieldOffset, Reflective};
pub use header::Header;
pub use link::{CallKind, CallLink, CallSite, ConstantLink, Dispatch, FieldAccess, FieldLink, Selector};
pub use meta::{AtomicMeta, Meta, Slice};
pub use method::{Annotations, Bci, Body, BodyId, Method, MethodAttributes, MethodId, Polymorphic};
pub use object::{ObjectRef, Slot};
pub use pool::{Bootstrap, MemberRef, Pool, Tag};
pub use profile::Profile;
pub use symbol::{Symbol, SymbolArena, SymbolRecord};
pub use thread::ThreadBlock;
pub use version::Version;
