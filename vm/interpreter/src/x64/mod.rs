//! Code generation for x86-64.

mod baseline;
mod c_calls;
mod emitter;
mod foreign;
mod interpreter;
mod intrinsics;
mod natives;
mod operands;
mod polymorphic;
mod slow_paths;
mod templates;

pub use baseline::compile_baseline;
pub use foreign::{downcall_stub, upcall_stub};
pub use interpreter::{debug_interpreter, interpreter};
pub use intrinsics::intrinsic_stub;
pub use natives::native_stub;
pub use polymorphic::{native_linker_stub, polymorphic_stub};
pub use slow_paths::slow_path_stubs;

use bromo_arch::x64::sequences::FRAME;
use bromo_arch::x64::{Mem, R10, R11, Reg};

/// Never holds an operand. Any move on the virtual stack may change it.
const SCRATCH: Reg = R11;
/// Never holds an operand either, and only changes where a template names it.
const SPARE: Reg = R10;

const fn in_frame(offset: i32) -> Mem {
    Mem::base(FRAME, offset)
}

/// A field of the metadata record whose id is in `$register`.
macro_rules! member {
    ($register:expr, $record:ty, $field:ident) => {
        bromo_arch::x64::Mem::base($register, std::mem::offset_of!($record, $field) as i32)
    };
}
use member;
