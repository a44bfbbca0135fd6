//! The types that the virtual machine tells apart.

/// A primitive type, `void`, or any reference. Primitives have their `newarray` codes (JVMS 6.5).
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[repr(u8)]
pub enum BasicType {
    Void = 0,
    Boolean = 4,
    Char = 5,
    Float = 6,
    Double = 7,
    Byte = 8,
    Short = 9,
    Int = 10,
    Long = 11,
    Reference = 12,
}

impl BasicType {
    /// The eight primitive types, without `void`.
    pub const PRIMITIVES: [Self; 8] =
        [Self::Boolean, Self::Char, Self::Float, Self::Double, Self::Byte, Self::Short, Self::Int, Self::Long];

    /// The type of a descriptor that starts with `tag`.
    pub const fn from_descriptor(tag: u8) -> Option<Self> {
        Some(match tag {
            b'V' => Self::Void,
            b'Z' => Self::Boolean,
            b'C' => Self::Char,
            b'F' => Self::Float,
            b'D' => Self::Double,
            b'B' => Self::Byte,
            b'S' => Self::Short,
            b'I' => Self::Int,
            b'J' => Self::Long,
            b'L' | b'[' => Self::Reference,
            _ => return None,
        })
    }

    /// The element type that a `newarray` operand stands for.
    pub fn from_array_code(code: u8) -> Option<Self> {
        Self::PRIMITIVES.get(usize::from(code).wrapping_sub(Self::Boolean as usize)).copied()
    }

    /// The letter that stands for this type in a descriptor.
    pub const fn descriptor(self) -> u8 {
        match self {
            Self::Void => b'V',
            Self::Boolean => b'Z',
            Self::Char => b'C',
            Self::Float => b'F',
            Self::Double => b'D',
            Self::Byte => b'B',
            Self::Short => b'S',
            Self::Int => b'I',
            Self::Long => b'J',
            Self::Reference => b'L',
        }
    }

    /// The Java keyword, or `object`.
    pub const fn name(self) -> &'static str {
        match self {
            Self::Void => "void",
            Self::Boolean => "boolean",
            Self::Char => "char",
            Self::Float => "float",
            Self::Double => "double",
            Self::Byte => "byte",
            Self::Short => "short",
            Self::Int => "int",
            Self::Long => "long",
            Self::Reference => "object",
        }
    }

    /// How many local variables or operand stack slots a value takes.
    #[inline]
    pub const fn slots(self) -> usize {
        match self {
            Self::Void => 0,
            Self::Long | Self::Double => 2,
            _ => 1,
        }
    }
}
