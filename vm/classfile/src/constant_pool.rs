//! The constant pool (JVMS 4.4).

use crate::{BasicType, descriptor};

/// An entry of the constant pool. A `u16` is the index of another entry, unless it is called `bootstrap_method`.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Constant<'a> {
    /// Index 0, and the index after a `Long` or a `Double`.
    Unusable,
    Utf8(&'a [u8]),
    Integer(i32),
    Float(f32),
    Long(i64),
    Double(f64),
    Class {
        name: u16,
    },
    String {
        utf8: u16,
    },
    Fieldref {
        class: u16,
        name_and_type: u16,
    },
    Methodref {
        class: u16,
        name_and_type: u16,
    },
    InterfaceMethodref {
        class: u16,
        name_and_type: u16,
    },
    NameAndType {
        name: u16,
        descriptor: u16,
    },
    MethodHandle {
        kind: ReferenceKind,
        reference: u16,
    },
    MethodType {
        descriptor: u16,
    },
    Dynamic {
        bootstrap_method: u16,
        name_and_type: u16,
    },
    InvokeDynamic {
        bootstrap_method: u16,
        name_and_type: u16,
    },
}

/// The `tag` items of the constant pool.
pub mod tag {
    pub const UTF8: u8 = 1;
    pub const INTEGER: u8 = 3;
    pub const FLOAT: u8 = 4;
    pub const LONG: u8 = 5;
    pub const DOUBLE: u8 = 6;
    pub const CLASS: u8 = 7;
    pub const STRING: u8 = 8;
    pub const FIELDREF: u8 = 9;
    pub const METHODREF: u8 = 10;
    pub const INTERFACE_METHODREF: u8 = 11;
    pub const NAME_AND_TYPE: u8 = 12;
    pub const METHOD_HANDLE: u8 = 15;
    pub const METHOD_TYPE: u8 = 16;
    pub const DYNAMIC: u8 = 17;
    pub const INVOKE_DYNAMIC: u8 = 18;
    pub const MODULE: u8 = 19;
    pub const PACKAGE: u8 = 20;
}

impl Constant<'_> {
    /// One of [`tag`], or 0 for an unusable entry.
    pub const fn tag(&self) -> u8 {
        match self {
            Self::Unusable => 0,
            Self::Utf8(_) => tag::UTF8,
            Self::Integer(_) => tag::INTEGER,
            Self::Float(_) => tag::FLOAT,
            Self::Long(_) => tag::LONG,
            Self::Double(_) => tag::DOUBLE,
            Self::Class { .. } => tag::CLASS,
            Self::String { .. } => tag::STRING,
            Self::Fieldref { .. } => tag::FIELDREF,
            Self::Methodref { .. } => tag::METHODREF,
            Self::InterfaceMethodref { .. } => tag::INTERFACE_METHODREF,
            Self::NameAndType { .. } => tag::NAME_AND_TYPE,
            Self::MethodHandle { .. } => tag::METHOD_HANDLE,
            Self::MethodType { .. } => tag::METHOD_TYPE,
            Self::Dynamic { .. } => tag::DYNAMIC,
            Self::InvokeDynamic { .. } => tag::INVOKE_DYNAMIC,
        }
    }
}

/// What a method handle does (JVMS 5.4.3.5).
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[repr(u8)]
pub enum ReferenceKind {
    GetField = 1,
    GetStatic = 2,
    PutField = 3,
    PutStatic = 4,
    InvokeVirtual = 5,
    InvokeStatic = 6,
    InvokeSpecial = 7,
    NewInvokeSpecial = 8,
    InvokeInterface = 9,
}

impl ReferenceKind {
    pub const fn from_u8(kind: u8) -> Option<Self> {
        Some(match kind {
            1 => Self::GetField,
            2 => Self::GetStatic,
            3 => Self::PutField,
            4 => Self::PutStatic,
            5 => Self::InvokeVirtual,
            6 => Self::InvokeStatic,
            7 => Self::InvokeSpecial,
            8 => Self::NewInvokeSpecial,
            9 => Self::InvokeInterface,
            _ => return None,
        })
    }
}

/// A `Fieldref`, `Methodref` or `InterfaceMethodref`, followed through to its text.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct MemberRef<'a> {
    pub class: &'a [u8],
    pub name: &'a [u8],
    pub descriptor: &'a [u8],
}

/// The pool of a parsed class, in which every entry refers to entries of the right kinds.
///
/// Look-ups give `None` for an index that is out of range, or that holds another kind of entry.
#[derive(Clone, Debug, Default)]
pub struct ConstantPool<'a> {
    pub(crate) entries: Vec<Constant<'a>>,
}

impl<'a> ConstantPool<'a> {
    /// All entries by index, so as many as `constant_pool_count`.
    pub fn entries(&self) -> &[Constant<'a>] {
        &self.entries
    }

    /// The entry at `index`, which is `Unusable` if there is none.
    #[inline]
    pub fn get(&self, index: u16) -> Constant<'a> {
        self.entries.get(usize::from(index)).copied().unwrap_or(Constant::Unusable)
    }

    #[inline]
    pub fn utf8(&self, index: u16) -> Option<&'a [u8]> {
        let Constant::Utf8(bytes) = self.get(index) else { return None };
        Some(bytes)
    }

    #[inline]
    pub fn class_name(&self, index: u16) -> Option<&'a [u8]> {
        let Constant::Class { name } = self.get(index) else { return None };
        self.utf8(name)
    }

    /// The name and descriptor of a `NameAndType`.
    #[inline]
    pub fn name_and_type(&self, index: u16) -> Option<(&'a [u8], &'a [u8])> {
        let Constant::NameAndType { name, descriptor } = self.get(index) else { return None };
        self.utf8(name).zip(self.utf8(descriptor))
    }

    #[inline]
    pub fn member(&self, index: u16) -> Option<MemberRef<'a>> {
        let (Constant::Fieldref { class, name_and_type }
        | Constant::Methodref { class, name_and_type }
        | Constant::InterfaceMethodref { class, name_and_type }) = self.get(index)
        else {
            return None;
        };
        let (name, descriptor) = self.name_and_type(name_and_type)?;
        Some(MemberRef { class: self.class_name(class)?, name, descriptor })
    }

    /// The descriptor of a member, a dynamic constant or a dynamic call site.
    #[inline]
    pub fn descriptor(&self, index: u16) -> Option<&'a [u8]> {
        match self.get(index) {
            Constant::Fieldref { name_and_type, .. }
            | Constant::Methodref { name_and_type, .. }
            | Constant::InterfaceMethodref { name_and_type, .. }
            | Constant::Dynamic { name_and_type, .. }
            | Constant::InvokeDynamic { name_and_type, .. } => Some(self.name_and_type(name_and_type)?.1),
            _ => None,
        }
    }

    /// The type of the value of a loadable constant (JVMS 4.4, table C).
    pub fn loadable_type(&self, index: u16) -> Option<BasicType> {
        Some(match self.get(index) {
            Constant::Integer(_) => BasicType::Int,
            Constant::Float(_) => BasicType::Float,
            Constant::Long(_) => BasicType::Long,
            Constant::Double(_) => BasicType::Double,
            Constant::Class { .. }
            | Constant::String { .. }
            | Constant::MethodHandle { .. }
            | Constant::MethodType { .. } => BasicType::Reference,
            Constant::Dynamic { .. } => descriptor::field_type(self.descriptor(index)?),
            _ => return None,
        })
    }
}
