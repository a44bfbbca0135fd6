//! Verification types (JVMS 4.10.1.2).

use crate::BasicType;
use crate::bytecode::Kind;

/// A class or interface, known by a name that the [`Lattice`](super::lattice::Lattice) has interned.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Name(pub u32);

impl Name {
    /// The names that the rules mention, in the order of the constants below.
    pub const WELL_KNOWN: [&str; 8] = [
        "java/lang/Object",
        "java/lang/Cloneable",
        "java/io/Serializable",
        "java/lang/Throwable",
        "java/lang/String",
        "java/lang/Class",
        "java/lang/invoke/MethodHandle",
        "java/lang/invoke/MethodType",
    ];
    pub const OBJECT: Self = Self(0);
    pub const CLONEABLE: Self = Self(1);
    pub const SERIALIZABLE: Self = Self(2);
    pub const THROWABLE: Self = Self(3);
    pub const STRING: Self = Self(4);
    pub const CLASS: Self = Self(5);
    pub const METHOD_HANDLE: Self = Self(6);
    pub const METHOD_TYPE: Self = Self(7);

    pub fn is_array_interface(self) -> bool {
        matches!(self, Self::CLONEABLE | Self::SERIALIZABLE)
    }
}

/// The type of one slot.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Type {
    Top,
    Int,
    Float,
    Long,
    Double,
    /// The slot after a `Long` or a `Double`.
    SecondHalf,
    Null,
    UninitializedThis,
    /// Created by the `new` at this bci.
    Uninitialized(u16),
    /// Pushed by a `jsr` to this bci.
    ReturnAddress(u16),
    /// A class or interface with no dimensions, or else an array of them.
    Object {
        dimensions: u8,
        name: Name,
    },
    /// There is at least one dimension.
    PrimitiveArray {
        dimensions: u8,
        element: BasicType,
    },
}

impl Type {
    pub const OBJECT: Self = Self::class(Name::OBJECT);
    pub const THROWABLE: Self = Self::class(Name::THROWABLE);

    pub const fn class(name: Name) -> Self {
        Self::Object { dimensions: 0, name }
    }

    /// The type that all initialised values of `kind` have.
    #[inline]
    pub const fn of(kind: Kind) -> Self {
        match kind {
            Kind::Int => Self::Int,
            Kind::Long => Self::Long,
            Kind::Float => Self::Float,
            Kind::Double => Self::Double,
            Kind::Reference => Self::OBJECT,
        }
    }

    /// The same for a type that may be narrower than `int`. `void` gives `Top`.
    pub fn of_basic(ty: BasicType) -> Self {
        Kind::of(ty).map_or(Self::Top, Self::of)
    }

    #[inline]
    pub fn is_category2(self) -> bool {
        matches!(self, Self::Long | Self::Double)
    }

    pub fn is_uninitialized(self) -> bool {
        matches!(self, Self::UninitializedThis | Self::Uninitialized(_))
    }

    /// Whether it is `null`, or an object that may be used.
    #[inline]
    pub fn is_initialized_reference(self) -> bool {
        matches!(self, Self::Null | Self::Object { .. } | Self::PrimitiveArray { .. })
    }

    #[inline]
    pub fn is_reference(self) -> bool {
        self.is_initialized_reference() || self.is_uninitialized()
    }

    pub fn dimensions(self) -> u8 {
        match self {
            Self::Object { dimensions, .. } | Self::PrimitiveArray { dimensions, .. } => dimensions,
            _ => 0,
        }
    }

    /// The type of the components, if it is an array of references.
    pub fn component(self) -> Option<Self> {
        match self {
            Self::Object { dimensions: n @ 1.., name } => Some(Self::Object { dimensions: n - 1, name }),
            Self::PrimitiveArray { dimensions: n @ 2.., element } => {
                Some(Self::PrimitiveArray { dimensions: n - 1, element })
            }
            _ => None,
        }
    }

    /// An array of this reference type, unless it would have too many dimensions.
    pub fn array(mut self) -> Option<Self> {
        let (Self::Object { dimensions, .. } | Self::PrimitiveArray { dimensions, .. }) = &mut self else {
            return None;
        };
        *dimensions = dimensions.checked_add(1)?;
        Some(self)
    }

    /// A class or array type as dimensions of a named element. To a primitive array, `int[]` is an `Object`.
    pub fn as_objects(self) -> Option<(u8, Name)> {
        match self {
            Self::Object { dimensions, name } => Some((dimensions, name)),
            Self::PrimitiveArray { dimensions, .. } => Some((dimensions - 1, Name::OBJECT)),
            _ => None,
        }
    }
}
