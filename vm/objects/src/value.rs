//! Arguments and results of Java methods.

use bromo_layout::{BasicType, ObjectRef};

use crate::handle::{Handle, HandleScope};

/// A value of any Java type. Booleans, bytes, chars and shorts are ints, as in the JVM.
#[derive(Clone, Copy)]
pub enum Value<'s> {
    Void,
    Int(i32),
    Long(i64),
    Float(f32),
    Double(f64),
    Object(Option<Handle<'s>>),
}

impl<'s> Value<'s> {
    pub const NULL: Self = Self::Object(None);

    /// The value as a slot or register has it. A reference's bits are stale after the next safepoint.
    #[inline]
    pub fn to_bits<'t>(self, scope: &impl HandleScope<'t>) -> u64 {
        match self {
            Self::Void => 0,
            Self::Int(value) => (value as u32).into(),
            Self::Long(value) => value as u64,
            Self::Float(value) => value.to_bits().into(),
            Self::Double(value) => value.to_bits(),
            Self::Object(object) => object.map_or(0, |object| object.bits(scope).into()),
        }
    }

    /// A primitive from the low bits of `bits`, narrowed to `basic_type`. For a reference type, null.
    #[inline]
    pub fn primitive(basic_type: BasicType, bits: u64) -> Self {
        match basic_type {
            BasicType::Void => Self::Void,
            BasicType::Boolean => Self::Int((bits as u8 != 0).into()),
            BasicType::Byte => Self::Int((bits as i8).into()),
            BasicType::Char => Self::Int((bits as u16).into()),
            BasicType::Short => Self::Int((bits as i16).into()),
            BasicType::Int => Self::Int(bits as i32),
            BasicType::Long => Self::Long(bits as i64),
            BasicType::Float => Self::Float(f32::from_bits(bits as u32)),
            BasicType::Double => Self::Double(f64::from_bits(bits)),
            BasicType::Reference => Self::NULL,
        }
    }

    /// # Safety
    /// If `basic_type` is a reference, `bits` is one that no safepoint has made stale.
    #[inline]
    pub unsafe fn from_bits(scope: &impl HandleScope<'s>, basic_type: BasicType, bits: u64) -> Self {
        match basic_type {
            BasicType::Reference => {
                // SAFETY: the caller's contract.
                Self::Object(unsafe { ObjectRef::from_bits(bits as u32) }.map(|object| scope.local(object)))
            }
            _ => Self::primitive(basic_type, bits),
        }
    }

    /// Whether it is of the computational type of `basic_type`.
    #[inline]
    pub fn has_type(self, basic_type: BasicType) -> bool {
        use BasicType::*;
        match self {
            Self::Void => basic_type == Void,
            Self::Int(_) => matches!(basic_type, Boolean | Byte | Char | Short | Int),
            Self::Long(_) => basic_type == Long,
            Self::Float(_) => basic_type == Float,
            Self::Double(_) => basic_type == Double,
            Self::Object(_) => basic_type == Reference,
        }
    }

    /// How many local variables it takes.
    #[inline]
    pub fn slots(self) -> usize {
        match self {
            Self::Void => 0,
            Self::Long(_) | Self::Double(_) => 2,
            _ => 1,
        }
    }

    /// The object, or `None` for null and for primitives.
    #[inline]
    pub fn object(self) -> Option<Handle<'s>> {
        if let Self::Object(object) = self { object } else { None }
    }

    /// The int, or zero for any other type.
    pub fn int(self) -> i32 {
        if let Self::Int(value) = self { value } else { 0 }
    }

    /// The long, or zero for any other type.
    pub fn long(self) -> i64 {
        if let Self::Long(value) = self { value } else { 0 }
    }
}

macro_rules! conversions {
    ($($type:ty => $variant:ident,)*) => {$(
        impl<'s> From<$type> for Value<'s> {
            #[inline]
            fn from(value: $type) -> Self {
                Self::$variant(value.into())
            }
        }
    )*};
}

conversions! {
    bool => Int,
    i8 => Int,
    u16 => Int,
    i16 => Int,
    i32 => Int,
    i64 => Long,
    f32 => Float,
    f64 => Double,
    Handle<'s> => Object,
    Option<Handle<'s>> => Object,
}

impl From<()> for Value<'_> {
    #[inline]
    fn from((): ()) -> Self {
        Self::Void
    }
}
