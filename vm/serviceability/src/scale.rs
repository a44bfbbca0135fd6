//! The unit in which a report gives sizes.

use bromo_layout::Bytes;

#[derive(Clone, Copy)]
pub(crate) struct Scale {
    pub unit: &'static str,
    shift: u32,
}

impl Scale {
    pub const BYTES: Self = Self { unit: "", shift: 0 };
    pub const KB: Self = Self { unit: "KB", shift: 10 };
    pub const MB: Self = Self { unit: "MB", shift: 20 };
    pub const GB: Self = Self { unit: "GB", shift: 30 };

    pub fn parse(text: &str) -> Result<Self, String> {
        match &*text.to_ascii_uppercase() {
            "1" | "B" => Ok(Self::BYTES),
            "K" | "KB" => Ok(Self::KB),
            "M" | "MB" => Ok(Self::MB),
            "G" | "GB" => Ok(Self::GB),
            _ => Err(format!("The scale {text:?} is none of 1, KB, MB and GB")),
        }
    }

    /// To the nearest whole unit.
    pub fn round(self, size: Bytes) -> usize {
        (size.0 + (1 << self.shift) / 2) >> self.shift
    }

    /// With two decimals, and a space before the unit.
    pub fn exact(self, size: Bytes) -> String {
        match self.shift {
            0 => format!("{} bytes", size.0),
            shift => format!("{:.2} {}", size.0 as f64 / f64::from(1 << shift), self.unit),
        }
    }

    /// The largest of which `size` is at least one.
    pub fn fitting(size: Bytes) -> Self {
        [Self::GB, Self::MB, Self::KB].into_iter().find(|scale| size.0 >> scale.shift > 0).unwrap_or(Self::BYTES)
    }
}
