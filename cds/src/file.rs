//! The file: a header, and then the sections, each from the start of a page.

use std::fs::{self, File};
use std::io::{self, Read};
use std::os::unix::fs::FileExt;
use std::path::Path;
use std::{fmt, ops};

use bromo_layout::{Address, Bytes};
use bromo_os::page_size;
use bromo_runtime::{Archive, Section, SectionReader, Sections};
use memmap2::Mmap;
use xxhash_rust::xxh3::{Xxh3, xxh3_64};

use crate::ownership::is_own;
use crate::stamp::FileStamp;

/// The header is 64-bit words, little-endian. The first three stay as they are in every later build.
const MAGIC: u64 = u64::from_le_bytes(*b"bromoCDS");
mod word {
    pub const MAGIC: usize = 0;
    /// Of all that follows it in the file.
    pub const CHECKSUM: usize = 1;
    pub const BUILD: usize = 2;
    pub const JDK: usize = 3;
    /// One for each section.
    pub const SIZES: usize = 4;
}
const CHECKED_FROM: usize = (word::CHECKSUM + 1) * size_of::<u64>();

/// What an archive is good for. Each is any bytes that differ whenever the thing does.
pub struct Identity {
    pub build: Vec<u8>,
    pub jdk: Vec<u8>,
}

/// The hashes of an [`Identity`].
type Origin = [u64; 2];

impl Identity {
    fn hashes(&self) -> Origin {
        [xxh3_64(&self.build), xxh3_64(&self.jdk)]
    }
}

fn mismatch([build, jdk]: Origin, [other_build, other_jdk]: Origin) -> Option<Rejection> {
    (build != other_build).then_some(Rejection::OtherBuild).or((jdk != other_jdk).then_some(Rejection::OtherJdk))
}

/// Why a file cannot be used.
#[derive(Debug)]
pub enum Rejection {
    Unreadable(io::Error),
    NotAnArchive,
    OtherBuild,
    OtherJdk,
    Damaged,
    /// Something that it was made from has changed, as this says.
    Stale(String),
    /// Someone else could have written it.
    Untrusted,
}

impl fmt::Display for Rejection {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Unreadable(cause) => return write!(f, "it cannot be read: {cause}"),
            Self::NotAnArchive => "it is not one of bromo's archives",
            Self::OtherBuild => "it is from another build of bromo",
            Self::OtherJdk => "it is for another JDK",
            Self::Stale(difference) => difference,
            Self::Damaged => "it is damaged",
            Self::Untrusted => "another user could have written it",
        })
    }
}

impl From<io::Error> for Rejection {
    fn from(cause: io::Error) -> Self {
        Self::Unreadable(cause)
    }
}

/// Replaces `path` in one step, so that no reader sees half an archive.
pub fn write(path: &Path, identity: &Identity, sections: &Sections) -> io::Result<()> {
    let header =
        [MAGIC, 0].into_iter().chain(identity.hashes()).chain(sections.iter().map(|section| section.len() as u64));
    let mut bytes: Vec<u8> = header.flat_map(u64::to_le_bytes).collect();
    for section in sections {
        bytes.resize(bytes.len().next_multiple_of(page_size().0), 0);
        bytes.extend(section);
    }
    let checksum = xxh3_64(&bytes[CHECKED_FROM..]).to_le_bytes();
    bytes[CHECKED_FROM - checksum.len()..CHECKED_FROM].copy_from_slice(&checksum);

    if fs::metadata(path).is_ok_and(|existing| !existing.is_file()) {
        return Err(io::Error::other("it is not a regular file"));
    }
    crate::replacement::replace(path, &bytes, 0o644)
}

pub struct ArchiveFile {
    file: File,
    mapping: Mmap,
    origin: Origin,
    sections: [ops::Range<usize>; Section::ALL.len()],
    /// The sections that every start reads. Through the mapping, megabytes around each would become resident.
    copies: [Option<Vec<u8>>; Section::ALL.len()],
}

fn read(file: &File, range: ops::Range<usize>) -> io::Result<Vec<u8>> {
    let mut bytes = vec![0; range.len()];
    file.read_exact_at(&mut bytes, range.start as u64).map(|()| bytes)
}

impl ArchiveFile {
    /// An archive is as good as code. So one that the user has not named `must_be_own`: theirs or root's alone.
    pub fn open(path: &Path, identity: &Identity, must_be_own: bool) -> Result<Self, Rejection> {
        Self::open_checked(path, must_be_own, Some(identity.hashes()))
    }

    /// For looking into an archive, whatever it is for.
    pub fn open_any(path: &Path) -> Result<Self, Rejection> {
        Self::open_checked(path, false, None)
    }

    pub fn origin_differs_from(&self, other: &Self) -> Option<Rejection> {
        mismatch(self.origin, other.origin)
    }

    fn open_checked(path: &Path, must_be_own: bool, wanted: Option<Origin>) -> Result<Self, Rejection> {
        if !fs::metadata(path)?.is_file() {
            return Err(Rejection::NotAnArchive);
        }
        let file = File::open(path)?;
        let status = file.metadata()?;
        if must_be_own && !is_own(&status) {
            return Err(Rejection::Untrusted);
        }
        // SAFETY: archives are replaced by renaming, and not changed in place.
        let mapping = unsafe { Mmap::map(&file) }?;
        let words = read(&file, 0..mapping.len().min((word::SIZES + Section::ALL.len()) * size_of::<u64>()))?;
        let header = |index: usize| words.as_chunks().0.get(index).map_or(0, |&bytes| u64::from_le_bytes(bytes));
        if header(word::MAGIC) != MAGIC {
            return Err(Rejection::NotAnArchive);
        }
        let stamp = FileStamp::of(path, &status);
        if !stamp.is_on_disk() {
            if checksum(&file)? != header(word::CHECKSUM) {
                return Err(Rejection::Damaged);
            }
            stamp.write();
        }
        let origin = [header(word::BUILD), header(word::JDK)];
        wanted.and_then(|wanted| mismatch(wanted, origin)).map_or(Ok(()), Err)?;
        let mut end = page_size().0;
        let sections = Section::ALL.map(|section| {
            let start = end.next_multiple_of(page_size().0);
            end = start + (header(word::SIZES + section as usize) as usize).min(mapping.len());
            start..end
        });
        if end != mapping.len() {
            return Err(Rejection::Damaged);
        }
        let mut copies = Section::ALL.map(|_| None);
        for section in [Section::Tables, Section::Properties, Section::ClassPath, Section::ModulePath] {
            copies[section as usize] = Some(read(&file, sections[section as usize].clone())?);
        }
        Ok(Self { file, mapping, origin, sections, copies })
    }
}

/// Reads the file, since going through the mapping would leave all of it resident.
fn checksum(mut file: &File) -> io::Result<u64> {
    let (mut hasher, mut buffer) = (Xxh3::new(), vec![0; 64 << 10]);
    io::copy(&mut file.take(CHECKED_FROM as u64), &mut io::sink())?;
    while let count @ 1.. = file.read(&mut buffer)? {
        hasher.update(&buffer[..count]);
    }
    Ok(hasher.digest())
}

// SAFETY: opening the file has checked its checksum, and unless it is only looked into, its build and its JDK.
unsafe impl Archive for ArchiveFile {
    fn section(&self, section: Section) -> &[u8] {
        let mapped = || &self.mapping[self.sections[section as usize].clone()];
        self.copies[section as usize].as_deref().unwrap_or_else(mapped)
    }

    fn reader(&self, section: Section) -> io::Result<SectionReader> {
        let (file, start) = (self.file.try_clone()?, self.sections[section as usize].start as u64);
        Ok(Box::new(move |offset, buffer| file.read_exact_at(buffer, start + offset)))
    }

    unsafe fn map(&self, section: Section, start: Address) -> io::Result<()> {
        let range = &self.sections[section as usize];
        // SAFETY: the caller's contract.
        unsafe { bromo_os::Range::new(start, Bytes(range.len())).map_file(&self.file, range.start as u64) }
    }
}

#[cfg(test)]
mod tests {
    use std::os::unix::fs::PermissionsExt;

    use super::*;

    fn identity(build: &str, jdk: &str) -> Identity {
        Identity { build: build.into(), jdk: jdk.into() }
    }

    fn written() -> (tempfile::TempDir, std::path::PathBuf) {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("an é.jsa");
        write(&path, &identity("build", "jdk"), &[5000, 0, 3, 4096, 9, 0, 0, 1].map(|size| vec![size as u8; size]))
            .unwrap();
        (folder, path)
    }

    #[test]
    fn an_archive_opens_only_for_what_made_it() {
        let (_folder, path) = written();
        let open = |build, jdk| ArchiveFile::open(&path, &identity(build, jdk), true);
        assert_eq!(open("build", "jdk").unwrap().section(Section::Tables), [3, 3, 3]);
        assert!(matches!(open("other", "jdk"), Err(Rejection::OtherBuild)));
        assert!(matches!(open("build", "other"), Err(Rejection::OtherJdk)));
        fs::set_permissions(&path, fs::Permissions::from_mode(0o646)).unwrap();
        assert!(matches!(open("build", "jdk"), Err(Rejection::Untrusted)));
    }

    #[test]
    fn damage_is_found_even_after_the_file_has_passed() {
        let (_folder, path) = written();
        let (good, open) = (fs::read(&path).unwrap(), || ArchiveFile::open(&path, &identity("build", "jdk"), false));
        for at in (0..80).chain((80..good.len()).step_by(211)) {
            fs::write(&path, &good).unwrap();
            assert!(open().is_ok());
            let mut damaged = good.clone();
            damaged[at] ^= 1 << (at % 8);
            fs::write(&path, &damaged).unwrap();
            assert!(open().is_err(), "a flipped bit at {at}");
            fs::write(&path, &good[..at]).unwrap();
            assert!(open().is_err(), "cut at {at}");
        }
    }
}
