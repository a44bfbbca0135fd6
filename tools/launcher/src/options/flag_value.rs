//! The types that a `-XX` option can have, and how they are spelt.

use std::ops::RangeInclusive;

use bromo_jdk::MemoryTracking;

use crate::text::parse_size;

/// What a `-XX` option says besides the name.
#[derive(Clone, Copy)]
pub(super) enum Setting<'a> {
    /// `+Name` or `-Name`
    Switch(bool),
    /// `Name=value`
    Value(&'a str),
    /// `Name:=value`, which also drops what an option that accumulates has so far.
    Replacement(&'a str),
    Bare,
}

impl<'a> Setting<'a> {
    pub fn switch(self) -> Result<bool, String> {
        match self {
            Self::Switch(is_on) => Ok(is_on),
            _ => Err("it needs + or -, and no value".to_owned()),
        }
    }

    /// The value, for adding to `list`.
    fn addition(self, list: &mut Vec<String>) -> Result<&'a str, String> {
        if matches!(self, Self::Replacement(_)) {
            list.clear();
        }
        self.value()
    }

    pub fn value(self) -> Result<&'a str, String> {
        match self {
            Self::Value(value) | Self::Replacement(value) => Ok(value),
            Self::Switch(_) | Self::Bare => Err("it needs a value".to_owned()),
        }
    }
}

pub(super) trait FlagValue {
    /// The type's name in help.
    const KIND: &str;

    /// The error says what is expected.
    fn set(&mut self, setting: Setting) -> Result<(), String>;

    fn show(&self) -> String;

    /// What a range in the table applies to.
    fn number(&self) -> Option<u64> {
        None
    }
}

pub(super) fn no_limit(_: Option<u64>) -> Result<(), String> {
    Ok(())
}

pub(super) fn within(range: RangeInclusive<u64>) -> impl Fn(Option<u64>) -> Result<(), String> {
    move |number| match number {
        Some(number) if !range.contains(&number) => {
            Err(format!("it must be from {} to {}", range.start(), range.end()))
        }
        _ => Ok(()),
    }
}

impl FlagValue for bool {
    const KIND: &str = "bool";

    fn set(&mut self, setting: Setting) -> Result<(), String> {
        *self = setting.switch()?;
        Ok(())
    }

    fn show(&self) -> String {
        self.to_string()
    }
}

macro_rules! integer_flag_values {
    ($($type:ty),*) => {$(
        impl FlagValue for $type {
            const KIND: &str = "number";

            fn set(&mut self, setting: Setting) -> Result<(), String> {
                let number = parse_size(setting.value()?).ok_or("it needs a whole number of up to 64 bits")?;
                // HotSpot's types are often wider, and its largest numbers stand for no limit.
                *self = Self::try_from(number).unwrap_or(Self::MAX);
                Ok(())
            }

            fn show(&self) -> String {
                self.to_string()
            }

            fn number(&self) -> Option<u64> {
                Some(u64::from(*self))
            }
        }
    )*};
}

integer_flag_values!(u32, u64);

impl FlagValue for f64 {
    const KIND: &str = "percent";

    fn set(&mut self, setting: Setting) -> Result<(), String> {
        let share = setting.value()?.parse().ok().filter(|share| (0.0..=100.0).contains(share));
        *self = share.ok_or("it must be from 0 to 100")?;
        Ok(())
    }

    fn show(&self) -> String {
        self.to_string()
    }
}

/// A finite number that is not negative.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Ratio(pub f32);

impl FlagValue for Ratio {
    const KIND: &str = "ratio";

    fn set(&mut self, setting: Setting) -> Result<(), String> {
        let ratio = setting.value()?.parse::<f64>().ok().filter(|ratio| (0.0..=f64::MAX).contains(ratio));
        self.0 = (ratio.ok_or("it needs a number that is not negative")? as f32).min(f32::MAX);
        Ok(())
    }

    fn show(&self) -> String {
        self.0.to_string()
    }
}

impl FlagValue for MemoryTracking {
    const KIND: &str = "mode";

    fn set(&mut self, setting: Setting) -> Result<(), String> {
        let value = setting.value()?;
        let found = [Self::Off, Self::Summary, Self::Detail].into_iter().find(|mode| mode.show() == value);
        *self = found.ok_or("it must be off, summary or detail")?;
        Ok(())
    }

    fn show(&self) -> String {
        format!("{self:?}").to_lowercase()
    }
}

/// One text for each time that the option is given.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Repeated(pub Vec<String>);

impl FlagValue for Repeated {
    const KIND: &str = "text";

    fn set(&mut self, setting: Setting) -> Result<(), String> {
        let value = setting.addition(&mut self.0)?;
        self.0.extend((!value.is_empty()).then(|| value.to_owned()));
        Ok(())
    }

    fn show(&self) -> String {
        self.0.join("\n")
    }
}

/// Empty for none.
impl FlagValue for String {
    const KIND: &str = "file";

    fn set(&mut self, setting: Setting) -> Result<(), String> {
        setting.value().map(|value| value.clone_into(self))
    }

    fn show(&self) -> String {
        self.clone()
    }
}

/// Separated by commas. Giving the option again adds to the list.
impl FlagValue for Vec<String> {
    const KIND: &str = "list";

    fn set(&mut self, setting: Setting) -> Result<(), String> {
        let items = setting.addition(self)?;
        self.extend(items.split(',').map(str::trim).filter(|item| !item.is_empty()).map(str::to_owned));
        Ok(())
    }

    fn show(&self) -> String {
        self.join(",")
    }
}

/// Lines for the shell. Giving the option again adds one.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Commands(pub Vec<String>);

impl FlagValue for Commands {
    const KIND: &str = "command";

    fn set(&mut self, setting: Setting) -> Result<(), String> {
        let line = setting.addition(&mut self.0)?;
        self.0.extend((!line.is_empty()).then(|| line.to_owned()));
        Ok(())
    }

    fn show(&self) -> String {
        self.0.join("\n")
    }
}

impl<T: FlagValue + Default> FlagValue for Option<T> {
    const KIND: &str = T::KIND;

    fn set(&mut self, setting: Setting) -> Result<(), String> {
        self.get_or_insert_default().set(setting)
    }

    fn show(&self) -> String {
        self.as_ref().map_or_else(|| "automatic".to_owned(), T::show)
    }

    fn number(&self) -> Option<u64> {
        self.as_ref()?.number()
    }
}
