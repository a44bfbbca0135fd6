//! Reading `lib/modules`, which is in the jimage format.
//!
//! ```text
//! header     magic, version, flags, resource count, table length, size of locations, size of strings
//! redirects  a perfect hash: for each bucket, a seed to hash again with, or the complement of an index
//! offsets    for each index, where its location starts
//! locations  runs of attributes, each a byte of kind and length, and a big-endian number
//! strings    terminated by zero
//! resources
//! ```

use std::fs::File;
use std::io;
use std::os::unix::fs::FileExt;
use std::path::Path;

use memmap2::Mmap;

const MAGIC: u32 = 0xcafe_dada;
const VERSION: u32 = 1 << 16;
const HEADER_SIZE: usize = 28;
const HASH_MULTIPLIER: u32 = 0x0100_0193;

/// A JDK's `lib/modules`.
pub struct Image {
    file: File,
    /// The VM reads only the index through the mapping. Classes are copied anyway, and their pages would stay resident.
    mapping: Mmap,
    table_length: usize,
    locations: usize,
    strings: usize,
    resources: usize,
}

/// The attributes of a resource, in the order of their kinds. The first four are offsets of strings.
struct Location {
    module: usize,
    parent: usize,
    base: usize,
    extension: usize,
    offset: usize,
    compressed_size: usize,
    size: usize,
}

fn invalid(message: &str) -> io::Error {
    io::Error::new(io::ErrorKind::InvalidData, message)
}

fn word(bytes: &[u8], offset: usize) -> Option<u32> {
    bytes.get(offset..)?.first_chunk().copied().map(u32::from_le_bytes)
}

impl Image {
    pub fn open(path: &Path) -> io::Result<Self> {
        let file = File::open(path)?;
        // SAFETY: an installed JDK is replaced by renaming, and not changed in place.
        let mapping = unsafe { Mmap::map(&file) }?;
        let header = |index: usize| word(&mapping, index * 4).unwrap_or(0);
        if (header(0), header(1)) != (MAGIC, VERSION) {
            return Err(invalid("it is not a module image of a known version"));
        }
        let [table_length, locations_size, strings_size] = [4, 5, 6].map(|index| header(index) as usize);
        let locations = HEADER_SIZE + table_length * 8;
        let (strings, resources) = (locations + locations_size, locations + locations_size + strings_size);
        if table_length == 0 || resources > mapping.len() {
            return Err(invalid("it is cut short"));
        }
        Ok(Self { file, mapping, table_length, locations, strings, resources })
    }

    pub fn bytes(&self) -> &[u8] {
        &self.mapping
    }

    pub fn read(&self, module: &str, file: &str) -> io::Result<Option<Vec<u8>>> {
        let name = format!("/{module}/{file}");
        let Some(location) = self.locate(name.as_bytes()).filter(|location| self.name_of(location) == name.as_bytes())
        else {
            return Ok(None);
        };
        if location.compressed_size != 0 {
            return Err(invalid("compressed images, from jlink --compress, are not supported"));
        }
        let start = self.resources.saturating_add(location.offset);
        if start.saturating_add(location.size) > self.mapping.len() {
            return Err(invalid("it is cut short"));
        }
        let mut bytes = vec![0; location.size];
        self.file.read_exact_at(&mut bytes, start as u64).map(|()| Some(bytes))
    }

    /// The only location that can have this name.
    fn locate(&self, name: &[u8]) -> Option<Location> {
        let bucket = |seed: u32| {
            let hash = name.iter().fold(seed, |hash, &byte| hash.wrapping_mul(HASH_MULTIPLIER) ^ u32::from(byte));
            (hash & i32::MAX as u32) as usize % self.table_length
        };
        let index = match word(&self.mapping, HEADER_SIZE + bucket(HASH_MULTIPLIER) * 4)? as i32 {
            0 => return None,
            seed @ 1.. => bucket(seed as u32),
            complement => !complement as usize,
        };
        let start = self.locations + word(&self.mapping, HEADER_SIZE + (self.table_length + index) * 4)? as usize;
        let (mut bytes, mut values) = (self.mapping.get(start..)?, [0; 8]);
        while let [head @ 8..=u8::MAX, rest @ ..] = bytes {
            let (number, rest) = rest.split_at_checked(usize::from(head & 7) + 1)?;
            *values.get_mut(usize::from(head >> 3))? =
                number.iter().fold(0, |value, &byte| value << 8 | usize::from(byte));
            bytes = rest;
        }
        let [_, module, parent, base, extension, offset, compressed_size, size] = values;
        Some(Location { module, parent, base, extension, offset, compressed_size, size })
    }

    fn name_of(&self, location: &Location) -> Vec<u8> {
        let string = |offset: usize| {
            let rest = self.mapping.get(self.strings.saturating_add(offset)..).unwrap_or_default();
            rest.split(|&byte| byte == 0).next().unwrap_or_default()
        };
        let [module, parent, base, extension] =
            [location.module, location.parent, location.base, location.extension].map(string);
        let separator: &[u8] = if parent.is_empty() { b"" } else { b"/" };
        [b"/", module, b"/", parent, separator, base, b".", extension].concat()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn another_kind_of_file_is_refused() {
        let error = Image::open(&std::env::current_exe().unwrap()).err().unwrap();
        assert_eq!(error.to_string(), "it is not a module image of a known version");
    }
}
