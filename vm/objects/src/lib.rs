//! Java objects as Rust code sees them: handles, typed fields, arrays and strings.
//!
//! Objects move at safepoints, so they are held through [`Handle`]s, which cannot outlive their [`HandleScope`]. Each
//! access checks what its types cannot show: that a [`Field`] is one of this object's, and that a stored reference fits.
//! A failed check is a bug in the caller, and panics as an index out of bounds does.
//!
//! A bare [`ObjectRef`](bromo_layout::ObjectRef) or [`Slot`](bromo_layout::Slot) comes only from `unsafe` functions,
//! whose callers promise not to keep it across a safepoint. That is why the functions that take one are safe.

mod local_handles;
mod primitive;

mod handle;

mod assignability;
mod global;
mod root;
mod value;

mod raw;

mod arrays;
mod field;

mod strings;

pub use arrays::Elements;
pub use assignability::is_assignable;
pub use field::{Field, FieldType, Reference};
pub use global::Global;
pub use handle::{Handle, HandleScope, JavaResult, Mutator, Thrown};
pub use local_handles::{HandleMark, LocalHandles};
pub use primitive::Primitive;
pub use root::Root;
pub use strings::{Coder, StringScope};
pub use value::Value;
