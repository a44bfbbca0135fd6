//! What the launcher does to a class path before the VM sees it.

use std::ffi::{OsStr, OsString};
use std::fs::{self, File};
use std::io::{self, Read, Seek, SeekFrom};
use std::os::unix::ffi::{OsStrExt, OsStringExt};
use std::path::Path;

use crate::error::{Result, error};

/// Replaces each `dir/*` with the jars in that folder, in the order of their names. One that finds none stays.
pub(super) fn expand_wildcards(class_path: &OsStr) -> OsString {
    let entries = class_path.as_bytes().split(|&byte| byte == b':');
    let expanded: Vec<_> =
        entries.flat_map(|entry| jars_matching(entry).unwrap_or_else(|| vec![entry.to_vec()])).collect();
    OsString::from_vec(expanded.join(&b':'))
}

fn jars_matching(entry: &[u8]) -> Option<Vec<Vec<u8>>> {
    let folder = entry.strip_suffix(b"*").filter(|folder| folder.is_empty() || folder.ends_with(b"/"))?;
    let listing = fs::read_dir(Path::new(".").join(OsStr::from_bytes(folder))).ok()?;
    let mut jars: Vec<_> = listing
        .flatten()
        .map(|file| file.file_name().into_vec())
        .filter(|name| (name.ends_with(b".jar") || name.ends_with(b".JAR")) && !name.contains(&b':'))
        .map(|name| [folder, &name].concat())
        .collect();
    jars.sort();
    (!jars.is_empty()).then_some(jars)
}

/// Names the two commonest faults of `-jar` before a VM starts. The JDK reads the manifest, and finds the others.
pub(super) fn check_jar(jar: &Path) -> Result<()> {
    let mut file = File::open(jar).map_err(|cause| error!("Unable to access jarfile {}: {cause}", jar.display()))?;
    match has_zip_directory(&mut file) {
        Ok(true) => Ok(()),
        Ok(false) | Err(_) => Err(error!("Invalid or corrupt jarfile {}", jar.display())),
    }
}

/// A zip file ends with a 22-byte record and a comment of up to 64 KiB.
fn has_zip_directory(file: &mut File) -> io::Result<bool> {
    let length = file.metadata()?.len();
    file.seek(SeekFrom::Start(length.saturating_sub(22 + 0xFFFF)))?;
    let mut tail = Vec::new();
    file.take(length).read_to_end(&mut tail)?;
    Ok(tail.windows(22).rev().any(|record| record.starts_with(b"PK\x05\x06")))
}
