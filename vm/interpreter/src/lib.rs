//! The unoptimised tiers: bytecode templates, and the interpreter and baseline compiler that are made from them.
//!
//! A template pops and pushes values on a *virtual* operand stack, and does not know which tier it serves. The
//! interpreter runs each template once, with every operand in its slot, and writes the stack back afterwards. The
//! baseline compiler runs one template after another over a method, and lets values linger in registers. Both build
//! the [same frame](bromo_layout::frame::unoptimized).
//!
//! This crate only returns bytes, which run at any address. The engine installs them.

#![forbid(unsafe_code)]

mod foreign;
mod profile_plan;
mod x64;

use bromo_layout::{Bci, ClassId, FieldOffset, MethodId};
use bromo_runtime::{FastPaths, KnownFields};

pub use foreign::{ForeignPlace, ForeignSignature};
pub use profile_plan::plan_profile;
pub use x64::{
    compile_baseline, downcall_stub, interpreter, intrinsic_stub, native_linker_stub, polymorphic_stub,
    slow_path_stubs, upcall_stub,
};

/// Code for the stub table.
#[derive(Clone, Debug)]
pub struct Generated {
    pub bytes: Vec<u8>,
    /// Each is a cell of the stub table, and the offset of the code that it should point to.
    pub entries: Vec<(u32, u32)>,
}

/// What generated code needs to know about the running VM.
#[derive(Clone, Copy, Debug)]
pub struct Facts {
    pub fast_paths: FastPaths,
    pub fields: KnownFields,
    /// The array classes of the primitive types, by the operand of `newarray` less four.
    pub primitive_arrays: [ClassId; 8],
    /// `java.lang.ref.Reference.referent`
    pub referent: FieldOffset,
    /// The static method that `Object.<init>` passes an object with a finalizer to, unless those never run.
    pub register_finalizer: Option<MethodId>,
}

/// One method's baseline code. Its entry is at offset zero.
#[derive(Clone, Debug)]
pub struct BaselineCode {
    pub bytes: Vec<u8>,
    /// The offsets of loop headers and exception handlers, in order of bci. An unoptimised frame whose operands are all
    /// in their slots may go on from one.
    pub entries: Vec<(Bci, u32)>,
}
