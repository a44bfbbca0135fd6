//! The jars whose classes an archive has: the start of the class path, in the order that the loader searches it.
//!
//! It ends at the first folder, since what that will hold is not known.

use std::ffi::OsStr;
use std::fs::File;
use std::io::{self, Read};
use std::os::unix::fs::FileExt;
use std::path::{Path, PathBuf};

use xxhash_rust::xxh3::xxh3_128;
use zip::ZipArchive;

/// An entry of the class path, or of a manifest's `Class-Path`.
#[derive(Clone, Debug, PartialEq)]
pub struct Entry {
    /// The index of the entry whose manifest names it, and the name there.
    pub named_by: Option<(usize, String)>,
    /// `None` if there is no such file.
    fingerprint: Option<u128>,
}

/// A hash of the jar's directory, which has the name and CRC of each entry. It is the same if the jar is touched or moved.
pub(super) fn fingerprint(path: &Path) -> io::Result<Option<u128>> {
    /// The record that ends a zip file, without and with the longest comment.
    const END: [u64; 2] = [22, 22 + u16::MAX as u64];
    let status = match path.metadata() {
        Err(cause) if cause.kind() == io::ErrorKind::NotFound => return Ok(None),
        status => status?,
    };
    if !status.is_file() {
        return Err(io::ErrorKind::IsADirectory.into());
    }
    let file = File::open(path)?;
    let tail = |size: u64| {
        let mut bytes = vec![0; size.min(status.len()) as usize];
        file.read_exact_at(&mut bytes, status.len().saturating_sub(size)).map(|()| bytes)
    };
    for bytes in END.map(|size| move || tail(size)) {
        let bytes = bytes()?;
        if let Some(end) = bytes.windows(END[0] as usize).rposition(|record| record.starts_with(b"PK\x05\x06")) {
            let directory = u32::from_le_bytes(*bytes[end + 12..].first_chunk().unwrap_or(&[0; 4]));
            // The slack takes in the records of Zip64, which lie between the two.
            return Ok(Some(xxh3_128(&tail((bytes.len() - end) as u64 + u64::from(directory) + 128)?)));
        }
    }
    Err(io::ErrorKind::InvalidData.into())
}

fn top_level(entry: &Path) -> PathBuf {
    let entry = Path::new(".").join(entry);
    entry.canonicalize().unwrap_or(entry)
}

pub(super) fn encode(entries: impl Iterator<Item = Entry>) -> Vec<u8> {
    let line = |Entry { named_by, fingerprint }| {
        let origin = named_by.map(|(index, name)| format!(" {index} {name}")).unwrap_or_default();
        format!("{}{origin}\n", fingerprint.map_or("missing".into(), |hash: u128| format!("{hash:032x}")))
    };
    entries.map(line).collect::<String>().into()
}

pub fn decode(section: &[u8]) -> Vec<Entry> {
    let entry = |line: &str| {
        let mut words = line.split(' ');
        let fingerprint = words.next().and_then(|hash| u128::from_str_radix(hash, 16).ok());
        Entry {
            fingerprint,
            named_by: words.next().and_then(|index| index.parse().ok()).zip(words.next().map(String::from)),
        }
    };
    String::from_utf8_lossy(section).lines().map(entry).collect()
}

/// Where the entries are now. The error says how `class_path` differs from the one that they came from.
pub fn locate(entries: &[Entry], class_path: &OsStr) -> Result<Vec<PathBuf>, String> {
    let (mut given, mut paths) = (std::env::split_paths(class_path), Vec::<PathBuf>::new());
    for entry in entries {
        let path = match &entry.named_by {
            Some((index, name)) => paths[*index].parent().unwrap_or(Path::new("/")).join(name),
            None => top_level(&given.next().ok_or("it is for a longer class path")?),
        };
        if fingerprint(&path).ok() != Some(entry.fingerprint) {
            return Err(format!("it is for another class path, or {} has changed", path.display()));
        }
        paths.push(path);
    }
    Ok(paths)
}

/// An entry while it is being archived.
pub struct Jar {
    pub entry: Entry,
    pub(super) is_signed: bool,
    is_multi_release: bool,
    pub(super) path: PathBuf,
    contents: Option<ZipArchive<File>>,
    /// The entries of the manifest's `Class-Path`.
    references: Vec<String>,
}

impl Jar {
    pub fn open(path: PathBuf, named_by: Option<(usize, String)>) -> io::Result<Self> {
        let entry = Entry { named_by, fingerprint: fingerprint(&path)? };
        let contents = entry.fingerprint.map(|_| io::Result::Ok(ZipArchive::new(File::open(&path)?)?)).transpose()?;
        let is_signature =
            |name: &str| name.to_uppercase().strip_prefix("META-INF/").is_some_and(|rest| rest.ends_with(".SF"));
        let is_signed = contents.as_ref().is_some_and(|contents| contents.file_names().any(is_signature));
        let mut jar = Self { entry, is_signed, is_multi_release: false, path, contents, references: Vec::new() };
        let manifest = unfold(&jar.manifest().unwrap_or_default());
        jar.is_multi_release = attribute(&manifest, "Multi-Release").eq_ignore_ascii_case("true");
        jar.references = attribute(&manifest, "Class-Path").split_whitespace().map(String::from).collect();
        Ok(jar)
    }

    fn read(&mut self, name: &str) -> Option<Vec<u8>> {
        let mut bytes = Vec::new();
        self.contents.as_mut()?.by_name(name).ok()?.read_to_end(&mut bytes).ok()?;
        Some(bytes)
    }

    fn has(&self, name: &str) -> bool {
        self.contents.as_ref().is_some_and(|contents| contents.index_for_name(name).is_some())
    }

    /// The entry that the library would read for a class file on this release of the JDK.
    fn entry_for(&self, file: &str, release: u32) -> Option<String> {
        const OLDEST: u32 = 8;
        let versions = (OLDEST..=release).rev().filter(|_| self.is_multi_release);
        let names = versions.map(|version| format!("META-INF/versions/{version}/{file}"));
        names.chain([file.into()]).find(|name| self.has(name))
    }

    pub fn read_class(&mut self, file: &str, release: u32) -> Option<Vec<u8>> {
        self.read(&self.entry_for(file, release)?)
    }

    pub(super) fn has_class(&self, file: &str) -> bool {
        self.entry_for(file, crate::jdk().settings.release).is_some()
    }

    pub(super) fn manifest(&mut self) -> Option<Vec<u8>> {
        let name = self
            .contents
            .as_ref()?
            .file_names()
            .find(|name| name.eq_ignore_ascii_case("META-INF/MANIFEST.MF"))?
            .to_owned();
        self.read(&name)
    }
}

/// A manifest with one line for each attribute.
fn unfold(manifest: &[u8]) -> String {
    String::from_utf8_lossy(manifest).replace("\r\n", "\n").replace('\r', "\n").replace("\n ", "")
}

/// The value of one of the main attributes, or nothing.
fn attribute<'a>(unfolded: &'a str, wanted: &str) -> &'a str {
    let attributes = unfolded.lines().take_while(|line| !line.is_empty()).filter_map(|line| line.split_once(": "));
    attributes.filter(|(name, _)| name.eq_ignore_ascii_case(wanted)).last().map_or("", |(_, value)| value)
}

/// Adds a jar and those that it names. `None` at the first entry that cannot be archived.
fn add(jars: &mut Vec<Jar>, path: PathBuf, named_by: Option<(usize, String)>) -> Option<()> {
    // This also ends a circle through symbolic links.
    const MAX_JARS: usize = 4096;
    let is_repeated = jars.iter().any(|jar| jar.path == path);
    let jar = Jar::open(path.clone(), named_by)
        .ok()
        .filter(|jar| !jar.has("META-INF/INDEX.LIST") && jars.len() < MAX_JARS)?;
    let (references, index) = (if is_repeated { Vec::new() } else { jar.references.clone() }, jars.len());
    jars.push(jar);
    for name in references {
        let is_plain = !name.contains(['%', ':', '?', '#']) && !name.contains("..") && !name.ends_with('/');
        add(jars, path.parent().filter(|_| is_plain)?.join(&name), Some((index, name)))?;
    }
    Some(())
}

pub(super) fn open(class_path: &OsStr) -> Vec<Jar> {
    let mut jars = Vec::new();
    for entry in std::env::split_paths(class_path) {
        if add(&mut jars, top_level(&entry), None).is_none() {
            break;
        }
    }
    jars
}
