//! The archive's section of code. It is read piece by piece and not mapped, so that only the copies are resident.

use bromo_runtime::SectionReader;

use crate::archive::words::{Reader, Writer};

/// Where a piece lies.
#[derive(Clone, Copy)]
#[repr(C)]
pub(super) struct Extent {
    offset: u32,
    size: u32,
    /// Native code could close the file, and open another in its place.
    checksum: u32,
}

impl Extent {
    /// Adds what `write` gives to the section, and returns its extent.
    pub fn append(section: &mut Vec<u8>, write: impl FnOnce(&mut Writer)) -> Self {
        let mut words = Writer::default();
        write(&mut words);
        let bytes = words.finish();
        let extent = Self { offset: section.len() as u32, size: bytes.len() as u32, checksum: crc32fast::hash(&bytes) };
        section.extend(bytes);
        extent
    }

    pub fn write(self, directory: &mut Writer) {
        directory.words([self.offset, self.size, self.checksum]);
    }

    pub fn read(directory: &mut Reader<'_>) -> Self {
        Self { offset: directory.word(), size: directory.word(), checksum: directory.word() }
    }

    /// `None` if the file no longer has the piece.
    pub fn decode<T>(self, section: &SectionReader, decode: impl FnOnce(&mut Reader<'_>) -> T) -> Option<T> {
        let mut bytes = vec![0; self.size as usize];
        let is_whole = section(self.offset.into(), &mut bytes).is_ok() && crc32fast::hash(&bytes) == self.checksum;
        // SAFETY: these are the bytes that `append` was given, in the dump of the metadata that is mapped.
        is_whole.then(|| decode(&mut unsafe { Reader::new(&bytes) }))
    }
}
