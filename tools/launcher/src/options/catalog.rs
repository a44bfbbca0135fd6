//! The flags that HotSpot has in the supported releases. `scripts/hotspot-flags` writes the list.

use bromo_jdk::VmFlagValue;

use super::flag_value::Setting;
use crate::text::parse_size;

/// In order of name.
const LIST: &str = include_str!("hotspot_flags.txt");

/// One flag, in the releases that agree about it.
#[derive(Clone, Copy)]
pub(super) struct Entry {
    pub name: &'static str,
    /// Such as `bool`, `uintx` or `ccstr`.
    pub type_name: &'static str,
    /// Such as `product`, `manageable` or `C2 diagnostic`.
    pub category: &'static str,
    /// `least..largest`, or empty.
    range: &'static str,
    pub default: &'static str,
    releases: &'static str,
}

pub(super) fn all() -> impl Iterator<Item = Entry> {
    LIST.lines().filter_map(Entry::from_line)
}

pub(super) fn named(name: &str) -> impl Iterator<Item = Entry> {
    let start = if LIST.starts_with(&format!("{name};")) { Some(0) } else { LIST.find(&format!("\n{name};")) };
    let rest = start.map_or("", |start| &LIST[start..]);
    rest.lines().filter_map(Entry::from_line).take_while(move |entry| entry.name == name)
}

impl Entry {
    fn from_line(line: &'static str) -> Option<Self> {
        let mut fields = line.split(';');
        Some(Self {
            name: fields.next()?,
            type_name: fields.next()?,
            category: fields.next()?,
            range: fields.next()?,
            default: fields.next()?,
            releases: fields.next()?,
        })
    }

    pub fn is_in(&self, release: u32) -> bool {
        self.releases.split(' ').any(|number| number.parse() == Ok(release))
    }

    /// The error says what is expected.
    pub fn check(&self, setting: Setting) -> Result<(), String> {
        if self.type_name == "bool" {
            return setting.switch().map(drop);
        }
        let value = parse_value(self.type_name, setting.value()?)
            .ok_or_else(|| format!("it needs a number of the type {}", self.type_name))?;
        let Some((least, largest)) = self.range.split_once("..") else { return Ok(()) };
        let is_within = match value {
            VmFlagValue::Number(number) => {
                least.parse().is_ok_and(|least| number >= least) && largest.parse().is_ok_and(|most| number <= most)
            }
            VmFlagValue::Fraction(number) => {
                least.parse().is_ok_and(|least| number >= least) && largest.parse().is_ok_and(|most| number <= most)
            }
            VmFlagValue::Switch(_) | VmFlagValue::Text(_) => true,
        };
        if is_within { Ok(()) } else { Err(format!("it must be from {least} to {largest}")) }
    }
}

/// `None` if the text is no value of that type.
pub(super) fn parse_value(type_name: &str, text: &str) -> Option<VmFlagValue> {
    let range = match type_name {
        "bool" => return text.parse().ok().map(VmFlagValue::Switch),
        "ccstr" | "ccstrlist" => return Some(VmFlagValue::Text(text.into())),
        "double" => {
            let fraction = text.parse().ok().or_else(|| parse_size(text).map(|whole| whole as f64));
            return fraction.filter(|fraction: &f64| fraction.is_finite()).map(VmFlagValue::Fraction);
        }
        "int" => i32::MIN.into()..=i32::MAX.into(),
        "uint" => 0..=u32::MAX.into(),
        "intx" => i64::MIN.into()..=i64::MAX.into(),
        _ => 0..=u64::MAX.into(),
    };
    let number = match text.strip_prefix('-') {
        Some(magnitude) => -i128::from(parse_size(magnitude)?),
        None => parse_size(text)?.into(),
    };
    range.contains(&number).then_some(VmFlagValue::Number(number))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_line_is_found_and_has_a_default_of_its_type() {
        assert_eq!(all().count(), LIST.lines().count());
        for entry in all() {
            assert!(named(entry.name).any(|found| found.releases == entry.releases), "{}", entry.name);
            assert!(parse_value(entry.type_name, entry.default).is_some(), "{}", entry.name);
        }
    }
}
