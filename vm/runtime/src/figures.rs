//! The figures that a director reasons with, and their form in the log.
//!
//! A cast turns a bad float into a wrong integer silently, so none of these types can hold one: each is finite, not
//! negative, and rounded to a resolution, which makes the decayed remains of an average an honest zero.

use std::fmt;
use std::time::Duration;

use bromo_layout::Bytes;

/// One value in a [`Record`]. It is a plain number or word, and reads back exactly.
pub trait Figure: Sized {
    fn write(&self) -> String;

    fn read(text: &str) -> Option<Self>;
}

/// Named figures, displayed as `name=value name=value`.
pub trait Record: Sized + fmt::Display {
    /// Reads each figure from the text that `value_of` gives for its name.
    fn read<'a>(value_of: impl FnMut(&str) -> Option<&'a str>) -> Option<Self>;

    /// Reads what was displayed. Other names in `text` are ignored.
    fn parse(text: &str) -> Option<Self> {
        Self::read(|name| text.split(' ').find_map(|pair| pair.strip_prefix(name)?.strip_prefix('=')))
    }
}

macro_rules! measure {
    ($(#[$doc:meta])* $name:ident, largest: $largest:expr, steps: $steps:expr) => {
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, Default, PartialEq, PartialOrd)]
        pub struct $name(f64);

        impl $name {
            /// The nearest value in range. NaN is zero.
            pub const fn new(value: f64) -> Self {
                Self(if value > 0.0 { (value.min($largest) * $steps + 0.5) as u64 as f64 / $steps } else { 0.0 })
            }

            pub const fn get(self) -> f64 {
                self.0
            }
        }

        impl Figure for $name {
            fn write(&self) -> String {
                self.0.to_string()
            }

            fn read(text: &str) -> Option<Self> {
                text.parse().ok().map(Self::new)
            }
        }
    };
}

measure! {
    /// A time, to the microsecond.
    Seconds, largest: 1e8, steps: 1e6
}

measure! {
    /// Bytes in a second.
    Rate, largest: 1e15, steps: 1.0
}

measure! {
    /// A part of a whole, from 0 to 1.
    Share, largest: 1.0, steps: 1e4
}

impl From<Duration> for Seconds {
    fn from(time: Duration) -> Self {
        Self::new(time.as_secs_f64())
    }
}

impl Rate {
    pub fn during(self, time: Seconds) -> Bytes {
        Bytes((self.0 * time.0).min(1e15) as usize)
    }

    /// Very long if the rate is zero.
    pub fn time_for(self, amount: Bytes) -> Seconds {
        Seconds::new(amount.0 as f64 / self.0)
    }
}

impl Share {
    /// Nothing is no share of nothing.
    pub fn ratio(part: Bytes, whole: Bytes) -> Self {
        Self::new(part.0 as f64 / whole.0 as f64)
    }

    pub fn of(self, whole: Bytes) -> Bytes {
        Bytes((self.0 * whole.0 as f64) as usize)
    }
}

impl Figure for Bytes {
    fn write(&self) -> String {
        self.0.to_string()
    }

    fn read(text: &str) -> Option<Self> {
        text.parse().ok().map(Self)
    }
}

macro_rules! plain {
    ($($type:ty)*) => {$(
        impl Figure for $type {
            fn write(&self) -> String {
                self.to_string()
            }

            fn read(text: &str) -> Option<Self> {
                text.parse().ok()
            }
        }
    )*};
}

plain!(bool u8 usize);

/// Declares structs that are [`Record`]s.
macro_rules! records {
    ($($(#[$doc:meta])* pub struct $name:ident { $($(#[$about:meta])* pub $field:ident: $type:ty,)* })*) => {$(
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, Default, PartialEq)]
        pub struct $name {
            $($(#[$about])* pub $field: $type,)*
        }

        impl std::fmt::Display for $name {
            fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
                f.write_str(&[$(format!("{}={}", stringify!($field), self.$field.write())),*].join(" "))
            }
        }

        impl Record for $name {
            fn read<'a>(mut value_of: impl FnMut(&str) -> Option<&'a str>) -> Option<Self> {
                Some(Self { $($field: Figure::read(value_of(stringify!($field))?)?,)* })
            }
        }
    )*};
}

pub(crate) use records;
