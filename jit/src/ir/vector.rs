//! Vectors as values. They know no processor: [`crate::vectors`] puts together what one lacks from what it has.
//!
//! A *mask* is a vector whose lanes have all bits set or none.

use std::fmt;

use bromo_layout::object::size_shift;
use bromo_layout::{BasicType, ClassId, FieldId};
use cranelift_entity::entity_impl;

use super::{Binary, Range, Relation, Stamp, Unary};

/// The bytes of a constant vector.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Table(u32);
entity_impl!(Table, "table");

/// How an operation sees a vector: a power of two of bytes, shorts, ints, longs, floats or doubles.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Lanes {
    pub ty: BasicType,
    pub count: u8,
}

impl Lanes {
    pub const INTEGERS: [BasicType; 4] = [BasicType::Byte, BasicType::Short, BasicType::Int, BasicType::Long];

    /// The size of a lane, as a shift.
    pub fn shift(self) -> u8 {
        size_shift(self.ty)
    }

    pub fn lane_bits(self) -> i64 {
        8 << self.shift()
    }

    pub fn bytes(self) -> u32 {
        u32::from(self.count) << self.shift()
    }

    pub fn stamp(self) -> Stamp {
        Stamp::Vector(self.bytes() as u8)
    }

    pub fn is_float(self) -> bool {
        matches!(self.ty, BasicType::Float | BasicType::Double)
    }

    /// As many of another type.
    pub fn of(self, ty: BasicType) -> Self {
        Self { ty, ..self }
    }

    pub fn with_count(self, count: u8) -> Self {
        Self { count, ..self }
    }

    /// The same bytes, as integers of `1 << shift` bytes.
    pub fn as_integers(self, shift: u8) -> Self {
        Self { ty: Self::INTEGERS[usize::from(shift)], count: (self.bytes() >> shift) as u8 }
    }

    /// Integers of the same size.
    pub fn integral(self) -> Self {
        self.as_integers(self.shift())
    }

    /// The bits of each lane of a table, with sign.
    pub fn numbers_in(self, bytes: &[u8]) -> impl Iterator<Item = i64> {
        let number = |lane: &[u8]| lane.iter().fold(0, |high, &byte| (high as u64 >> 8) as i64 | i64::from(byte) << 56);
        bytes.chunks(1 << self.shift()).map(move |lane| number(lane) >> (64 - self.lane_bits()))
    }
}

impl fmt::Debug for Lanes {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}x{:?}", self.count, self.ty)
    }
}

/// The operands are vectors with the operation's lanes, and so is the result, unless it says otherwise.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum VectorOp {
    Constant(Table),
    /// `[scalar]`
    Broadcast,
    /// Counts of bits are in lanes of the same size. The lanes of a conversion of half floats are the result's.
    Unary(Unary),
    /// The counts of a shift are less than the bits of a lane.
    Binary(Binary),
    /// `[vector, int]`: a shift with one count for all lanes.
    Shift(Binary),
    /// A minimum or maximum, without sign.
    Unsigned(Binary),
    /// A sum or difference that stops at the ends of the range.
    Saturating {
        op: Binary,
        is_signed: bool,
    },
    /// `[total, term]`: a [`Self::Binary`] whose result goes only into the next such, so that they can be regrouped.
    Accumulate(Binary),
    /// On longs: the product of the low halves.
    WideProduct {
        is_signed: bool,
    },
    /// `[a, b, c]`
    FusedMultiplyAdd,
    /// `[long address, one or two vectors]`: calls a C function that has no effects.
    Function,
    /// Gives a mask.
    Compare(Relation),
    /// `[mask, where it is set, elsewhere]`
    Blend,
    /// `[mask]`: a long with a bit for each lane. Further bits may be set if the vector has fewer than 16 bytes.
    MaskToBits,
    /// `[long]`, in which no further bit is set.
    MaskFromBits,
    /// `[vector, indices]`, which are within range.
    Permute,
    /// `[vector, mask]`: the lanes of the mask at the low end, and zeros above them.
    Compress,
    /// The inverse.
    Expand,
    /// From as many lanes of this type, where `Char` stands for shorts without sign and `Boolean` for such bytes. From
    /// floats to integers, a lane that is out of range gives the least integer.
    Convert(BasicType),
    /// From as many ints without sign, to longs.
    ZeroExtend,
    /// `[wider vector]`: the part with this index.
    Part(u8),
    /// `[narrower vector]`, with zeros above it.
    Pad,
    /// Gives this lane as a scalar.
    Extract(u8),
    /// `[vector, scalar]`
    Insert(u8),
}

impl VectorOp {
    pub fn stamp(self, lanes: Lanes) -> Stamp {
        match self {
            Self::Extract(_) => Stamp::of_type(lanes.ty),
            Self::MaskToBits if lanes.bytes() >= 16 && lanes.count < 64 => {
                Stamp::Long(Range::new(0, (1 << lanes.count) - 1))
            }
            Self::MaskToBits => Stamp::LONG,
            _ => lanes.stamp(),
        }
    }
}

/// How an object of the Vector API holds a vector: in an array, with an element for each lane.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct VectorBox {
    pub class: ClassId,
    pub payload: FieldId,
    /// The class of that array. For a mask it has booleans.
    pub array: ClassId,
    pub lanes: Lanes,
}

impl VectorBox {
    pub fn is_mask(self) -> bool {
        self.array.element_type == BasicType::Boolean
    }
}

impl fmt::Debug for VectorBox {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}", self.class)
    }
}
