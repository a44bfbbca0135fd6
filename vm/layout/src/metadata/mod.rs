//! The records of loaded classes. They are one module since they link to one another: a class to its members, and each
//! member back to its class.

mod class;
mod field;
mod link;
mod method;
mod pool;
pub mod profile;
mod version;

pub use class::{
    Class, ClassAttributes, ClassId, ClassKind, ClassState, GroupId, LoaderId, RecordComponent, ReferenceKind,
};
pub use field::{Field, FieldId, Reflective};
pub use link::{CallKind, CallLink, CallSite, ConstantLink, Dispatch, FieldAccess, FieldLink, Selector};
pub use method::{Annotations, Bci, Body, BodyId, Method, MethodAttributes, MethodId, Polymorphic};
pub use pool::{Bootstrap, MemberRef, Pool, Tag};
pub use profile::Profile;
pub use version::Version;
