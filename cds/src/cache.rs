//! Archives that are made without being asked for: the files beside each, and the folder that many of them share.
//!
//! Every file is replaced by renaming, and the only lock is the system's, so a process that is killed harms no other.

use std::collections::BTreeMap;
use std::fs::{self, File};
use std::io;
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use bromo_layout::Bytes;
use xxhash_rust::xxh3::xxh3_128;

/// A dump that has failed is not tried again for so long.
const PAUSE_AFTER_FAILURE: Duration = Duration::from_secs(24 * 60 * 60);
/// A temporary file of this age is from a process that was killed.
const ABANDONED_AFTER: Duration = Duration::from_secs(60 * 60);

/// The place of one application's archive.
#[derive(Clone)]
pub struct Slot {
    pub archive: PathBuf,
}

fn age(path: &Path) -> Option<Duration> {
    fs::metadata(path).ok()?.modified().ok()?.elapsed().ok()
}

impl Slot {
    /// `key` is any bytes that tell applications apart.
    pub fn in_folder(folder: &Path, key: &[u8]) -> Self {
        Self { archive: folder.join(format!("{:032x}.jsa", xxh3_128(key))) }
    }

    fn beside(&self, extension: &str) -> PathBuf {
        self.archive.with_added_extension(extension)
    }

    /// The record that the archive was made from. Like an archive, it counts only if nobody else can have written it.
    pub fn record(&self) -> Option<String> {
        let file = File::open(self.beside("list")).ok()?;
        file.metadata().is_ok_and(|status| crate::file::is_own(&status)).then(|| io::read_to_string(file).ok())?
    }

    pub fn set_record(&self, text: &str) -> io::Result<()> {
        crate::replacement::replace(&self.beside("list"), text.as_bytes(), 0o600)
    }

    /// Moves it to the back of the queue for eviction. Touching the archive itself would void its receipt.
    pub fn note_use(&self) {
        let _ = File::open(self.beside("list")).and_then(|file| file.set_modified(SystemTime::now()));
    }

    /// The right to write it, for as long as the file is open. `None` if another process has that.
    pub fn claim(&self) -> io::Result<Option<File>> {
        let file = File::options().append(true).create(true).open(self.beside("lock"))?;
        Ok(file.try_lock().is_ok().then_some(file))
    }

    /// Why the last dump failed, if that was lately.
    pub fn recent_failure(&self) -> Option<String> {
        let path = self.beside("failed");
        age(&path).filter(|&age| age < PAUSE_AFTER_FAILURE).and_then(|_| fs::read_to_string(path).ok())
    }

    pub fn note_failure(&self, why: &str) {
        let _ = fs::write(self.beside("failed"), why);
    }
}

/// Removes the applications that were used longest ago, until the folder is within the limit. A process that has one of
/// their archives mapped goes on with it.
pub fn trim(folder: &Path, limit: Bytes) -> io::Result<()> {
    let mut slots = BTreeMap::<_, (Option<SystemTime>, u64, Vec<PathBuf>)>::new();
    for entry in fs::read_dir(folder)?.flatten() {
        let (path, name, Ok(status)) = (entry.path(), entry.file_name(), entry.metadata()) else { continue };
        match name.to_string_lossy().split_once(".jsa") {
            Some((key, _)) => {
                let (used, size, files) = slots.entry(key.to_owned()).or_default();
                (*used, *size) = (status.modified().ok().max(*used), *size + status.len());
                files.push(path);
            }
            None if age(&path) > Some(ABANDONED_AFTER) => _ = fs::remove_file(path),
            None => {}
        }
    }
    let mut slots = Vec::from_iter(slots.into_values());
    slots.sort();
    let mut total = 0;
    for (_, size, files) in slots.into_iter().rev() {
        total += size;
        files.into_iter().filter(|_| total > limit.0 as u64).for_each(|path| _ = fs::remove_file(path));
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_archives_that_were_used_longest_ago_go_first() {
        let folder = tempfile::tempdir().unwrap();
        let slots = [b"a", b"b", b"c"].map(|key| Slot::in_folder(folder.path(), key));
        for (days, slot) in (1..).zip(&slots) {
            fs::write(&slot.archive, [0; 90]).unwrap();
            slot.set_record("ten bytes\n").unwrap();
            for path in [slot.archive.clone(), slot.beside("list")] {
                File::open(path).unwrap().set_modified(SystemTime::now() - PAUSE_AFTER_FAILURE * days).unwrap();
            }
        }
        slots[2].note_use();
        trim(folder.path(), Bytes(299)).unwrap();
        assert_eq!(
            slots.map(|slot| (slot.archive.exists(), slot.record().is_some())),
            [true, false, true].map(|it| (it, it))
        );
    }

    #[test]
    fn one_process_at_a_time_has_the_claim() {
        let folder = tempfile::tempdir().unwrap();
        let slot = Slot::in_folder(folder.path(), b"key");
        let first = slot.claim().unwrap();
        assert!(first.is_some() && slot.claim().unwrap().is_none());
        drop(first);
        assert!(slot.claim().unwrap().is_some());
    }
}
