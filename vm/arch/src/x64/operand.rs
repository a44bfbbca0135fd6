//! Widths, addresses, and the unions of operands that instructions accept.

use super::{Label, RSP, Reg, Xmm};

/// The size of an integer operation. A 32-bit write to a register clears its upper half; narrower ones do not.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Width {
    W8,
    W16,
    W32,
    W64,
}

impl Width {
    pub const fn bytes(self) -> u32 {
        1 << self as u32
    }

    pub const fn bits(self) -> u32 {
        8 * self.bytes()
    }
}

/// The factor of an index register.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Scale {
    X1,
    X2,
    X4,
    X8,
}

impl Scale {
    /// The scale that shifts left by `shift`, which must be at most 3.
    pub const fn from_shift(shift: u32) -> Self {
        [Self::X1, Self::X2, Self::X4, Self::X8][shift as usize]
    }

    /// The scale for elements of `bytes` bytes: 1, 2, 4 or 8.
    pub const fn from_bytes(bytes: u32) -> Self {
        assert!(bytes.is_power_of_two());
        Self::from_shift(bytes.trailing_zeros())
    }

    pub const fn bytes(self) -> u32 {
        1 << self as u32
    }
}

/// An address. Displacements are sign-extended, so without a register only the lowest 2 GiB are within reach.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Mem {
    pub(super) base: Base,
    pub(super) index: Option<Reg>,
    pub(super) scale: Scale,
    pub(super) disp: i32,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) enum Base {
    None,
    Reg(Reg),
    Label(Label),
}

impl Mem {
    /// `[base + disp]`
    pub const fn base(base: Reg, disp: i32) -> Self {
        Self { base: Base::Reg(base), ..Self::absolute(disp) }
    }

    /// `[base + index*scale + disp]`
    pub const fn indexed(base: Reg, index: Reg, scale: Scale, disp: i32) -> Self {
        Self { base: Base::Reg(base), ..Self::scaled(index, scale, disp) }
    }

    /// `[index*scale + disp]`: with [`Scale::X8`], a field of the object that a compressed reference names.
    pub const fn scaled(index: Reg, scale: Scale, disp: i32) -> Self {
        assert!(index.number() != RSP.number(), "RSP cannot be an index");
        Self { base: Base::None, index: Some(index), scale, disp }
    }

    /// `[address]`
    pub const fn absolute(address: i32) -> Self {
        Self { base: Base::None, index: None, scale: Scale::X1, disp: address }
    }

    /// The bytes at `label`, addressed relative to RIP.
    pub const fn label(label: Label) -> Self {
        Self { base: Base::Label(label), ..Self::absolute(0) }
    }

    /// The address `bytes` further on.
    #[must_use]
    pub const fn offset(self, bytes: i32) -> Self {
        Self { disp: self.disp.checked_add(bytes).expect("a displacement has 32 bits"), ..self }
    }

    /// Whether computing the address reads `reg`.
    pub fn uses(self, reg: Reg) -> bool {
        self.base == Base::Reg(reg) || self.index == Some(reg)
    }
}

/// A register or memory.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum RegMem {
    Reg(Reg),
    Mem(Mem),
}

/// A vector register or memory.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum XmmMem {
    Xmm(Xmm),
    Mem(Mem),
}

/// A register, memory or an immediate.
///
/// An immediate must fit the width of the operation, with or without sign. At 64 bits it must be a sign-extended
/// 32-bit value, except in a `mov` to a register.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Operand {
    Reg(Reg),
    Mem(Mem),
    Imm(i64),
}

/// Lets each listed type stand for the variant of its own name.
macro_rules! variants_from {
    ($union:ident: $($variant:ident),*) => {$(
        impl From<$variant> for $union {
            #[inline]
            fn from(value: $variant) -> Self {
                Self::$variant(value)
            }
        }
    )*};
}
pub(super) use variants_from;

variants_from!(RegMem: Reg, Mem);
variants_from!(XmmMem: Xmm, Mem);
variants_from!(Operand: Reg, Mem);

macro_rules! immediates_from {
    ($($integer:ty),*) => {$(
        impl From<$integer> for Operand {
            #[inline]
            fn from(value: $integer) -> Self {
                Self::Imm(value as i64)
            }
        }
    )*};
}

immediates_from!(i8, u8, i16, u16, i32, u32, i64, u64, isize, usize);

impl From<RegMem> for Operand {
    #[inline]
    fn from(value: RegMem) -> Self {
        match value {
            RegMem::Reg(reg) => Self::Reg(reg),
            RegMem::Mem(mem) => Self::Mem(mem),
        }
    }
}
