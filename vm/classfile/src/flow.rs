//! Dataflow over one method, for the collector and the compilers. It needs no stack maps and loads no classes.
//!
//! The code must be valid and free of `jsr` (see [`subroutines`](crate::subroutines)). Invalid code gives meaningless
//! answers, but no panic. Results own their data, so they can be cached; their queries take the [`Body`] and the
//! [`Blocks`] that they were made from.

mod blocks;
mod depths;
mod effect;
mod liveness;
mod monitors;
mod types;
mod worklist;

pub use blocks::{Block, Blocks, ExceptionEdge};
pub use depths::stack_depths;
pub use effect::{Effect, can_throw};
pub use liveness::Liveness;
pub use monitors::Monitors;
pub use types::{Slot, State, Types};
pub(crate) use worklist::Worklist;

use crate::{BasicType, ConstantPool, Handler};

/// What the analyses ask of the constant pool. The indices are the operands of instructions.
pub trait Pool {
    /// The descriptor of a field, a method or a dynamic call site.
    fn descriptor(&self, index: u16) -> &[u8];

    /// The type of a loadable constant.
    fn loadable_type(&self, index: u16) -> BasicType;
}

impl Pool for ConstantPool<'_> {
    fn descriptor(&self, index: u16) -> &[u8] {
        self.descriptor(index).unwrap_or_default()
    }

    fn loadable_type(&self, index: u16) -> BasicType {
        self.loadable_type(index).unwrap_or(BasicType::Void)
    }
}

/// The method to analyse.
#[derive(Clone, Copy)]
pub struct Body<'a> {
    pub code: &'a [u8],
    pub handlers: &'a [Handler],
    pub max_locals: u16,
    pub max_stack: u16,
    pub is_static: bool,
    pub descriptor: &'a [u8],
    pub pool: &'a dyn Pool,
}
