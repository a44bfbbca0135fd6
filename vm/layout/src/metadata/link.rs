//! What resolution leaves for generated code: one 64-bit word for each pool entry and `invokedynamic`.
//!
//! Several instructions can share an entry, and each has checks of its own to pass. So a link has a *ready* bit for
//! each kind of instruction. Where the bit is clear, code calls the `Resolve` slow path and uses the link that it
//! returns. A static member is not ready while a thread might have to wait for its class to be initialised.
//! An archive has such links with no bit set: they have passed their checks, and only *await* the class.

use crate::{Address, BasicType, Cell, ClassId, FieldOffset, Meta, MethodId};

/// The ready bits of a [`FieldLink`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[repr(u8)]
pub enum FieldAccess {
    GetStatic = 1,
    PutStatic = 2,
    GetField = 4,
    PutField = 8,
}

impl FieldAccess {
    pub fn is_static(self) -> bool {
        matches!(self, Self::GetStatic | Self::PutStatic)
    }

    pub fn is_put(self) -> bool {
        matches!(self, Self::PutStatic | Self::PutField)
    }
}

/// ```text
///  63                        32 31      8 7        6    4 3     0
/// | a static's mirror cell     | offset  | volatile | type | ready |
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct FieldLink(pub u64);

impl FieldLink {
    pub const TYPE_SHIFT: u32 = 4;
    pub const TYPE_MASK: u32 = 7;
    pub const VOLATILE: u32 = 1 << 7;
    pub const OFFSET_SHIFT: u32 = 8;
    /// What the type bits stand for. Floats are moved as `Int`, and doubles as `Long`.
    pub const TYPES: [BasicType; 7] = {
        use BasicType::*;
        [Reference, Int, Long, Boolean, Byte, Char, Short]
    };

    pub fn new(offset: FieldOffset, basic_type: BasicType, is_volatile: bool, mirror: Option<Cell>) -> Self {
        let moved_as = match basic_type {
            BasicType::Float => BasicType::Int,
            BasicType::Double => BasicType::Long,
            other => other,
        };
        let type_bits = Self::TYPES.iter().position(|&known| known == moved_as).unwrap_or(0) as u32;
        let volatile = if is_volatile { Self::VOLATILE } else { 0 };
        let low = offset.0 << Self::OFFSET_SHIFT | volatile | type_bits << Self::TYPE_SHIFT;
        Self(u64::from(mirror.map_or(0, Cell::bits)) << 32 | u64::from(low))
    }

    pub fn is_ready(self, access: FieldAccess) -> bool {
        self.0 as u8 & access as u8 != 0
    }

    pub fn awaits_class(self) -> bool {
        self.mirror().is_some() && self.0 & CallLink::READY_MASK == 0
    }

    pub fn offset(self) -> FieldOffset {
        FieldOffset(self.0 as u32 >> Self::OFFSET_SHIFT)
    }

    pub fn is_volatile(self) -> bool {
        self.0 as u32 & Self::VOLATILE != 0
    }

    pub fn mirror(self) -> Option<Cell> {
        Cell::from_address(Address((self.0 >> 32) as usize))
    }
}

/// The ready bits of a [`CallLink`]. `invokedynamic` uses `Static`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[repr(u8)]
pub enum CallKind {
    Virtual = 1,
    Special = 2,
    Static = 4,
    Interface = 8,
}

/// What an interface call asks of its receiver: to be a `class`, and to select for `method`. One for each pair.
#[repr(C)]
pub struct Selector {
    pub class: ClassId,
    pub method: MethodId,
    /// For `invokespecial` in the interface `class`, which calls `method` itself. These are not shared.
    pub is_special: bool,
}

/// A linked `invokedynamic`, or call of a method handle or `VarHandle`: a static method that takes one more argument.
#[repr(C)]
pub struct CallSite {
    pub method: MethodId,
    /// `None` if the method takes no appendix.
    pub appendix: Option<Cell>,
}

/// How a call finds its callee.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Dispatch {
    Direct(MethodId),
    /// Through the receiver's vtable, at the method's index.
    Vtable(MethodId),
    /// Through the receiver's [`ClassCache`](crate::ClassCache).
    Interface(Meta<Selector>),
    Site(Meta<CallSite>),
}

/// ```text
///  63      32 31          16 15             8 7            6 5        4 3     0
/// |  target  | vtable index | argument slots | result slots | dispatch | ready |
/// ```
///
/// The argument slots include the receiver, but no appendix. A link that is ready for `Special` with `Vtable`
/// dispatch has the method to call as its target, so `invokespecial` is direct unless it has `Interface` dispatch.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct CallLink(pub u64);

impl CallLink {
    pub const DISPATCH_MASK: u32 = 3 << 4;
    pub const DIRECT: u32 = 0;
    pub const VTABLE: u32 = 1 << 4;
    pub const INTERFACE: u32 = 2 << 4;
    pub const SITE: u32 = 3 << 4;
    pub const RESULT_SHIFT: u32 = 6;
    pub const ARGUMENTS_SHIFT: u32 = 8;
    pub const INDEX_SHIFT: u32 = 16;
    pub const READY_MASK: u64 = 15;

    pub fn new(dispatch: Dispatch, argument_slots: usize, result: BasicType) -> Self {
        let (kind, target, index) = match dispatch {
            Dispatch::Direct(method) => (Self::DIRECT, method.bits(), 0),
            Dispatch::Vtable(method) => (Self::VTABLE, method.bits(), method.body().vtable_index),
            Dispatch::Interface(selector) => (Self::INTERFACE, selector.bits(), 0),
            Dispatch::Site(site) => (Self::SITE, site.bits(), 0),
        };
        let sizes = (argument_slots as u32) << Self::ARGUMENTS_SHIFT | (result.slots() as u32) << Self::RESULT_SHIFT;
        Self(u64::from(target) << 32 | u64::from(u32::from(index) << Self::INDEX_SHIFT | sizes | kind))
    }

    /// The static method whose class it awaits.
    pub fn awaited_method(self) -> Option<MethodId> {
        let is_awaiting = self.0 != 0 && self.0 & Self::READY_MASK == 0;
        match Self(self.0 | CallKind::Static as u64).dispatch(CallKind::Static) {
            Some(Dispatch::Direct(method)) if is_awaiting => Some(method),
            _ => None,
        }
    }

    /// How an instruction of `kind` calls, if the link is ready for it.
    pub fn dispatch(self, kind: CallKind) -> Option<Dispatch> {
        if self.0 as u8 & kind as u8 == 0 {
            return None;
        }
        let target = (self.0 >> 32) as u32;
        // SAFETY: `new` stored a record of the type that the dispatch bits name.
        unsafe {
            match self.0 as u32 & Self::DISPATCH_MASK {
                Self::VTABLE if kind != CallKind::Special => Meta::from_bits(target).map(Dispatch::Vtable),
                Self::INTERFACE => Meta::from_bits(target).map(Dispatch::Interface),
                Self::SITE => Meta::from_bits(target).map(Dispatch::Site),
                _ => Meta::from_bits(target).map(Dispatch::Direct),
            }
        }
    }
}

/// ```text
///  63                          32 31                         0
/// | cell of what `ldc` pushes    | class, for a Class entry   |
/// ```
///
/// A dynamic constant of primitive type has no cell here, and `ldc` asks the `LoadConstant` slow path each time.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct ConstantLink(pub u64);

impl ConstantLink {
    pub fn of_class(class: ClassId) -> Self {
        Self(Self::of_object(class.mirror).0 | u64::from(class.bits()))
    }

    pub fn of_object(cell: Cell) -> Self {
        Self(u64::from(cell.bits()) << 32)
    }

    #[inline]
    pub fn class(self) -> Option<ClassId> {
        // SAFETY: the low half is zero or was stored by `of_class`.
        unsafe { Meta::from_bits(self.0 as u32) }
    }

    pub fn cell(self) -> Option<Cell> {
        Cell::from_address(Address((self.0 >> 32) as usize))
    }
}
