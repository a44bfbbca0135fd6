//! What the fields of an event or a constant can be given.

use std::time::Duration;

use bromo_layout::{Bytes, ClassId, LoaderId, MethodId};
use bromo_os::thread::KernelId;

/// Names the fields of an event as `jfr metadata` does. Those that a release does not have are left out, and those that
/// are not named are zero or null.
#[macro_export]
macro_rules! fields {
    ($($name:ident: $value:expr),* $(,)?) => {
        &[$((stringify!($name), $crate::Value::from($value))),*]
    };
}

pub type Field<'a> = (&'static str, Value<'a>);

/// The classes and methods that it names must be loaded.
#[derive(Clone, Copy)]
pub enum Value<'a> {
    Null,
    /// Also a boolean, or the key of a constant.
    Integer(i64),
    Fraction(f64),
    /// Also a constant that has nothing but a text, such as the cause of a collection.
    Text(&'a str),
    Class(ClassId),
    Method(MethodId),
    Loader(LoaderId),
    Thread(&'a ThreadDescription),
    Struct(&'a [Field<'a>]),
    /// Bytes that are already in the form that the field's type has.
    Encoded(&'a [u8]),
}

#[derive(Clone, Debug, Default)]
pub struct ThreadDescription {
    /// `None` for a thread of the VM that Java code does not see.
    pub java_id: Option<u64>,
    /// `None` for a virtual thread, and for one that is not alive.
    pub kernel_id: Option<KernelId>,
    pub name: String,
    pub is_virtual: bool,
    /// The names of its group and of that group's ancestors.
    pub groups: Vec<String>,
}

impl ThreadDescription {
    pub(crate) fn key(&self) -> u64 {
        const BEYOND_JAVA_IDS: u64 = 1 << 48;
        self.java_id.unwrap_or_else(|| BEYOND_JAVA_IDS + self.kernel_id.unwrap_or(0) as u64)
    }
}

macro_rules! conversions {
    ($($type:ty => $convert:expr,)*) => {$(
        impl<'a> From<$type> for Value<'a> {
            fn from(value: $type) -> Self {
                $convert(value)
            }
        }
    )*};
}

conversions! {
    bool => |value| Self::Integer(i64::from(value)),
    u16 => |value| Self::Integer(i64::from(value)),
    i32 => |value| Self::Integer(i64::from(value)),
    u32 => |value| Self::Integer(i64::from(value)),
    i64 => Self::Integer,
    u64 => |value| Self::Integer(value as i64),
    usize => |value| Self::Integer(value as i64),
    Bytes => |value: Bytes| Self::Integer(value.0 as i64),
    Duration => |ticks: Duration| Self::Integer(ticks.as_nanos() as i64),
    f64 => Self::Fraction,
    &'a str => Self::Text,
    &'a String => |text: &'a String| Self::Text(text),
    ClassId => Self::Class,
    MethodId => Self::Method,
    LoaderId => Self::Loader,
    &'a ThreadDescription => Self::Thread,
}

impl<'a, T: Into<Self>> From<Option<T>> for Value<'a> {
    fn from(value: Option<T>) -> Self {
        value.map_or(Self::Null, Into::into)
    }
}

impl<'a, const N: usize> From<&'a [Field<'a>; N]> for Value<'a> {
    fn from(fields: &'a [Field<'a>; N]) -> Self {
        Self::Struct(fields)
    }
}
