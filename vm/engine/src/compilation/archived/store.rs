//! The archive's section of code. It is read piece by piece and not mapped, so that only the copies are resident.

use bromo_layout::saved;
use bromo_runtime::SectionReader;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

/// Where a piece lies.
#[derive(Clone, Copy, Serialize, Deserialize)]
#[repr(C)]
pub(super) struct Extent {
    offset: u32,
    size: u32,
    /// Native code could close the file, and open another in its place.
    checksum: u32,
}

impl Extent {
    /// Adds a piece to the section, and returns its extent.
    pub fn append(section: &mut Vec<u8>, piece: &impl Serialize) -> Self {
        let bytes = saved::encode(piece);
        let extent = Self { offset: section.len() as u32, size: bytes.len() as u32, checksum: crc32fast::hash(&bytes) };
        section.extend(bytes);
        extent
    }

    /// `None` if the file no longer has the piece.
    pub fn read<T: DeserializeOwned>(self, section: &SectionReader) -> Option<T> {
        let mut bytes = vec![0; self.size as usize];
        let is_whole = section(self.offset.into(), &mut bytes).is_ok() && crc32fast::hash(&bytes) == self.checksum;
        if is_whole { saved::decode(&bytes) } else { None }
    }
}
