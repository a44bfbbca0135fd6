//! The run-time constant pool (JVMS 5.1).

use std::sync::atomic::{AtomicU64, Ordering};

use crate::{AtomicMeta, BasicType, Meta, Slice, Symbol, Version};

/// The tags of JVMS 4.4, each with what its 32-bit entry holds. Pairs have the first index in the low half.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(u8)]
pub enum Tag {
    /// Index zero, and the second half of a long or double.
    Unusable = 0,
    /// A symbol. So do `Class`, `String` and `MethodType`.
    Utf8 = 1,
    Integer = 3,
    Float = 4,
    /// The low half; the next entry has the high half. So does `Double`.
    Long = 5,
    Double = 6,
    Class = 7,
    String = 8,
    /// A class and a name-and-type. So do the next two.
    Field = 9,
    Method = 10,
    InterfaceMethod = 11,
    NameAndType = 12,
    /// A reference kind and a member.
    MethodHandle = 15,
    MethodType = 16,
    /// An index into `bootstraps` and a name-and-type. So does `InvokeDynamic`.
    Dynamic = 17,
    InvokeDynamic = 18,
}

#[derive(Default)]
#[repr(C)]
pub struct Pool {
    pub tags: Slice<Tag>,
    pub entries: Slice<u32>,
    /// What each entry resolved to, zero until then: a [`FieldLink`](crate::FieldLink), a
    /// [`CallLink`](crate::CallLink) or a [`ConstantLink`](crate::ConstantLink).
    pub links: Slice<AtomicU64>,
    pub bootstraps: Slice<Bootstrap>,
    /// The redefinition that has made it, if one has.
    pub version: AtomicMeta<Version>,
}

#[repr(C)]
pub struct Bootstrap {
    pub method: u16,
    pub arguments: Slice<u16>,
}

/// A symbolic reference to a field or method, or a dynamic constant or call site.
#[derive(Clone, Copy, Debug)]
pub struct MemberRef {
    /// The pool index of the class; for dynamic entries, the index of the bootstrap method.
    pub class: u16,
    pub name: Symbol,
    pub descriptor: Symbol,
}

/// The accessors expect entries of the right kind, which format checks and verification have established.
impl Pool {
    pub fn tag(&self, index: u16) -> Tag {
        self.tags.get(usize::from(index)).copied().unwrap_or(Tag::Unusable)
    }

    #[inline]
    pub fn word(&self, index: u16) -> u32 {
        self.entries[usize::from(index)]
    }

    pub fn double_word(&self, index: u16) -> u64 {
        u64::from(self.word(index)) | u64::from(self.word(index + 1)) << 32
    }

    pub fn pair(&self, index: u16) -> (u16, u16) {
        (self.word(index) as u16, (self.word(index) >> 16) as u16)
    }

    /// The text of a `Utf8`, `Class`, `String` or `MethodType`. `None` for any other entry, index zero included.
    pub fn optional_symbol(&self, index: u16) -> Option<Symbol> {
        let holds_symbol = matches!(self.tag(index), Tag::Utf8 | Tag::Class | Tag::String | Tag::MethodType);
        // SAFETY: entries with these tags hold a symbol.
        holds_symbol.then(|| unsafe { Meta::from_bits(self.word(index)) }).flatten().map(Symbol)
    }

    pub fn symbol(&self, index: u16) -> Symbol {
        self.optional_symbol(index).expect("the entry holds text")
    }

    pub fn name_and_type(&self, index: u16) -> (Symbol, Symbol) {
        let (name, descriptor) = self.pair(index);
        (self.symbol(name), self.symbol(descriptor))
    }

    pub fn member(&self, index: u16) -> MemberRef {
        let (class, name_and_type) = self.pair(index);
        let (name, descriptor) = self.name_and_type(name_and_type);
        MemberRef { class, name, descriptor }
    }

    /// The type of a field, or of the value that `ldc` pushes.
    pub fn value_type(&self, index: u16) -> BasicType {
        match self.tag(index) {
            Tag::Integer => BasicType::Int,
            Tag::Float => BasicType::Float,
            Tag::Long => BasicType::Long,
            Tag::Double => BasicType::Double,
            Tag::Field | Tag::Dynamic => {
                BasicType::from_descriptor(self.member(index).descriptor.bytes()[0]).unwrap_or(BasicType::Reference)
            }
            _ => BasicType::Reference,
        }
    }

    #[inline]
    pub fn link(&self, index: u16) -> u64 {
        self.links[usize::from(index)].load(Ordering::Acquire)
    }
}

impl bromo_classfile::flow::Pool for Pool {
    fn descriptor(&self, index: u16) -> &[u8] {
        self.member(index).descriptor.bytes()
    }

    fn loadable_type(&self, index: u16) -> BasicType {
        self.value_type(index)
    }
}
