//! Version 2.0 of the format that `jdk.internal.jvmstat` reads: a prologue, and then entries that describe themselves.

use bromo_layout::Bytes;

/// Readers map the file once, so it never grows.
pub(super) const FILE_SIZE: Bytes = Bytes::kib(32);
const LONGEST_TEXT: usize = 4095;
const CHANGING_TEXT_SIZE: usize = 160;

const PROLOGUE_SIZE: usize = 32;
const ENTRY_HEADER_SIZE: usize = 20;
const ALIGNMENT: usize = 8;

const MAGIC: [u8; 4] = [0xca, 0xfe, 0xc0, 0xc0];
const LITTLE_ENDIAN: u8 = 1;
const VERSION: [u8; 2] = [2, 0];
const IS_READY: u8 = 1;

const CONSTANT: u8 = 1;
const VARIABLE: u8 = 3;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Units {
    None = 1,
    Bytes,
    Ticks,
    Events,
    Text,
    Hertz,
}

#[derive(Default)]
pub(super) struct Image {
    entries: Vec<u8>,
    count: u32,
    /// The size of the entries that had no room.
    overflow: u32,
}

impl Image {
    pub fn number(&mut self, name: &str, units: Units, value: u64) {
        self.entry(name, units, VARIABLE, &value.to_le_bytes());
    }

    /// A long text is cut short.
    pub fn text(&mut self, name: &str, value: &str) {
        let kept = &value.as_bytes()[..value.floor_char_boundary(LONGEST_TEXT)];
        self.entry(name, Units::Text, CONSTANT, &[kept, &[0]].concat());
    }

    /// It takes the same room whatever its value.
    pub fn changing_text(&mut self, name: &str, value: &str) {
        let mut data = value.as_bytes()[..value.floor_char_boundary(CHANGING_TEXT_SIZE - 1)].to_vec();
        data.resize(CHANGING_TEXT_SIZE, 0);
        self.entry(name, Units::Text, VARIABLE, &data);
    }

    fn entry(&mut self, name: &str, units: Units, variability: u8, data: &[u8]) {
        let data_offset = (ENTRY_HEADER_SIZE + name.len() + 1).next_multiple_of(ALIGNMENT);
        let (start, size) = (self.entries.len(), (data_offset + data.len()).next_multiple_of(ALIGNMENT));
        if PROLOGUE_SIZE + start + size > FILE_SIZE.0 {
            self.overflow = self.overflow.saturating_add(size as u32);
            return;
        }
        let (length, type_code) = if units == Units::Text { (data.len(), b'B') } else { (0, b'J') };
        let is_public = name.starts_with("java.");
        self.entries.extend([size, ENTRY_HEADER_SIZE, length].into_iter().flat_map(|word| (word as u32).to_le_bytes()));
        self.entries.extend([type_code, is_public.into(), units as u8, variability]);
        self.entries.extend((data_offset as u32).to_le_bytes());
        self.entries.extend(name.bytes());
        self.entries.resize(start + data_offset, 0);
        self.entries.extend(data);
        self.entries.resize(start + size, 0);
        self.count += 1;
    }

    /// The prologue, and the entries that follow it.
    pub fn finish(self) -> (Vec<u8>, Vec<u8>) {
        let (used, time_of_change) = ((PROLOGUE_SIZE + self.entries.len()) as u32, 0u64);
        let parts: [&[u8]; _] = [
            &MAGIC,
            &[LITTLE_ENDIAN],
            &VERSION,
            &[IS_READY],
            &used.to_le_bytes(),
            &self.overflow.to_le_bytes(),
            &time_of_change.to_le_bytes(),
            &(PROLOGUE_SIZE as u32).to_le_bytes(),
            &self.count.to_le_bytes(),
        ];
        (parts.concat(), self.entries)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_file_never_outgrows_its_size() {
        let mut image = Image::default();
        (0..20).for_each(|_| image.text("long", &"é".repeat(5000)));
        assert_eq!(image.count, 7);
        let (prologue, entries) = image.finish();
        assert_eq!(prologue.len(), PROLOGUE_SIZE);
        assert!(prologue.len() + entries.len() <= FILE_SIZE.0);
    }
}
