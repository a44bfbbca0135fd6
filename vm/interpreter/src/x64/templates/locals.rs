//! Constants and local variables.

use bromo_arch::x64::*;
use bromo_classfile::bytecode::{Const, Kind};
use bromo_layout::frame::unoptimized;

use crate::x64::emitter::Emitter;
use crate::x64::in_frame;
use crate::x64::operands::{Entry, Value, width};

#[derive(Clone, Copy)]
pub struct Local {
    pub place: Mem,
    /// `None` where only the running code knows it.
    pub index: Option<u16>,
}

impl Local {
    pub fn at(index: u16) -> Self {
        Self { place: in_frame(unoptimized::slot(index.into())), index: Some(index) }
    }
}

impl Emitter<'_> {
    pub fn constant(&mut self, constant: Const) {
        let bits = match constant {
            Const::Null => 0,
            Const::Int(value) => u64::from(value as u32),
            Const::Long(value) => value as u64,
            Const::Float(value) => value.to_bits().into(),
            Const::Double(value) => value.to_bits(),
        };
        self.operands.push(constant.kind(), Value::Constant(bits));
    }

    pub fn load_local(&mut self, kind: Kind, local: Local) {
        let value = Value::Memory(local.place, width(kind));
        let is_non_null = self.operands.non_null_locals.contains(local.index);
        self.operands.push(kind, Entry { value, is_non_null, local: local.index });
    }

    pub fn store_local(&mut self, kind: Kind, local: Local) {
        let entry = self.operands.pop_entry(kind);
        let is_non_null = self.operands.is_non_null(entry);
        self.detach_from_local(local.place, local.index);
        self.store(local.place, entry.value);
        self.operands.non_null_locals.set(local.index, is_non_null);
    }

    /// `iinc`. The upper half of the slot stays zero.
    pub fn increment(&mut self, local: Local, amount: impl Into<Operand>) {
        self.detach_from_local(local.place, local.index);
        self.asm.add(W32, local.place, amount);
    }
}
