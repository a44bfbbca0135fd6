//! Fields.

use std::fmt;

use crate::{AccessFlags, Annotations, BasicType, ClassId, FieldOffset, Meta, Slice, Symbol};

pub type FieldId = Meta<Field>;

#[repr(C)]
pub struct Field {
    pub class: ClassId,
    pub name: Symbol,
    pub descriptor: Symbol,
    pub offset: FieldOffset,
    pub reflective: Option<Meta<Reflective>>,
    pub flags: AccessFlags,
    pub annotations: Annotations,
    /// The pool index of its `ConstantValue`, or zero.
    pub constant_value: u16,
    pub basic_type: BasicType,
    /// Added by the VM, and hidden from Java code.
    pub injected: bool,
}

/// What only reflection reads, for any declaration. Annotations are kept as the class file has them.
#[derive(Clone, Copy, Default)]
#[repr(C)]
pub struct Reflective {
    pub signature: Option<Symbol>,
    pub annotations: Slice<u8>,
    pub type_annotations: Slice<u8>,
}

impl fmt::Display for Field {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}.{}", self.class, self.name)
    }
}
