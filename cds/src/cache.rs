//! Archives that are made without being asked for: the files beside each, and the folder that many of them share.
//!
//! Every file is replaced by renaming, and the only lock is the system's, so a process that is killed harms no other.

use std::collections::{BTreeMap, HashSet};
use std::fs::{self, File};
use std::io;
use std::os::unix::fs::DirBuilderExt;
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use bromo_layout::Bytes;
use xxhash_rust::xxh3::xxh3_128;

use crate::class_list;

/// A run that has used so many classes and lambdas which the record lacks has the archive made again.
const MANY_NEW_ENTRIES: usize = 100;
/// A dump that has failed is not tried again for so long.
const PAUSE_AFTER_FAILURE: Duration = Duration::from_secs(24 * 60 * 60);
/// A temporary file of this age is from a process that was killed.
const ABANDONED_AFTER: Duration = Duration::from_secs(60 * 60);

/// The place of one application's archive.
#[derive(Clone)]
pub struct CacheEntry {
    pub archive: PathBuf,
}

fn age(path: &Path) -> Option<Duration> {
    fs::metadata(path).ok()?.modified().ok()?.elapsed().ok()
}

impl CacheEntry {
    /// `key` is any bytes that tell applications apart.
    pub fn in_folder(folder: &Path, key: &[u8]) -> Self {
        Self { archive: folder.join(format!("{:032x}.jsa", xxh3_128(key))) }
    }

    fn beside(&self, extension: &str) -> PathBuf {
        self.archive.with_added_extension(extension)
    }

    /// The record that the archive was made from. Like an archive, it counts only if nobody else can have written it.
    fn record(&self) -> Option<String> {
        let file = File::open(self.beside("list")).ok()?;
        file.metadata().is_ok_and(|status| crate::ownership::is_own(&status)).then(|| io::read_to_string(file).ok())?
    }

    fn set_record(&self, text: &str) -> io::Result<()> {
        crate::replacement::replace(&self.beside("list"), text.as_bytes(), 0o600)
    }

    /// Moves it to the back of the queue for eviction. Touching the archive itself would void its stamp.
    pub fn note_use(&self) {
        let _ = File::open(self.beside("list")).and_then(|file| file.set_modified(SystemTime::now()));
    }

    /// The right to write it, for as long as the file is open. `None` if another process has that.
    fn claim(&self) -> io::Result<Option<File>> {
        let file = File::options().append(true).create(true).open(self.beside("lock"))?;
        Ok(file.try_lock().is_ok().then_some(file))
    }

    /// Why the last dump failed, if that was lately.
    pub fn recent_failure(&self) -> Option<String> {
        let path = self.beside("failed");
        age(&path).filter(|&age| age < PAUSE_AFTER_FAILURE).and_then(|_| fs::read_to_string(path).ok())
    }

    /// Whether the record of a run has enough that the archive lacks for a new dump to be worth its time.
    pub fn lacks_much_of(&self, record: &str) -> bool {
        let mut missing: HashSet<_> = record.lines().filter(|line| !line.starts_with("@custom")).collect();
        if missing.len() >= MANY_NEW_ENTRIES {
            for line in self.record().unwrap_or_default().lines() {
                missing.remove(line);
            }
        }
        missing.len() >= MANY_NEW_ENTRIES
    }

    /// Has `dump` make the archive again, from its record and that of a `newer` run, unless another process is doing so.
    /// If it has no record yet, `default_list` stands in. With a `cache_limit`, its folder is made, and trimmed to that.
    ///
    /// The error of `dump` is kept for [`recent_failure`](Self::recent_failure), and returned.
    pub fn refresh(
        &self,
        default_list: &str,
        newer: &str,
        cache_limit: Option<Bytes>,
        dump: impl FnOnce(&str) -> Result<(), String>,
    ) -> Result<(), String> {
        let unwritable = |cause: io::Error| format!("Cannot write beside {}: {cause}", self.archive.display());
        let cache = self.archive.parent().zip(cache_limit);
        if let Some((folder, _)) = cache {
            fs::DirBuilder::new().recursive(true).mode(0o700).create(folder).map_err(unwritable)?;
        }
        let Some(_claim) = self.claim().map_err(unwritable)? else { return Ok(()) };
        let record = class_list::merge(self.record().as_deref().unwrap_or(default_list), newer);
        let outcome = dump(&record).and_then(|()| self.set_record(&record).map_err(unwritable));
        if let Err(failure) = &outcome {
            // Without the note, the next run merely tries again.
            let _ = fs::write(self.beside("failed"), failure);
        }
        if let Some((folder, limit)) = cache {
            trim(folder, limit).map_err(unwritable)?;
        }
        outcome
    }
}

/// Removes the applications that were used longest ago, until the folder is within the limit. A process that has one of
/// their archives mapped goes on with it.
fn trim(folder: &Path, limit: Bytes) -> io::Result<()> {
    let mut entries = BTreeMap::<_, (Option<SystemTime>, u64, Vec<PathBuf>)>::new();
    for file in fs::read_dir(folder)?.flatten() {
        let (path, name, Ok(status)) = (file.path(), file.file_name(), file.metadata()) else { continue };
        match name.to_string_lossy().split_once(".jsa") {
            Some((key, _)) => {
                let (used, size, files) = entries.entry(key.to_owned()).or_default();
                *used = status.modified().ok().max(*used);
                *size += status.len();
                files.push(path);
            }
            None if age(&path) > Some(ABANDONED_AFTER) => _ = fs::remove_file(path),
            None => {}
        }
    }
    let mut entries = Vec::from_iter(entries.into_values());
    entries.sort();
    let mut total = 0;
    for (_, size, files) in entries.into_iter().rev() {
        total += size;
        if total > limit.0 as u64 {
            for path in files {
                let _ = fs::remove_file(path);
            }
        }
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_archives_that_were_used_longest_ago_go_first() {
        let folder = tempfile::tempdir().unwrap();
        let entries = [b"a", b"b", b"c"].map(|key| CacheEntry::in_folder(folder.path(), key));
        for (days, entry) in (1..).zip(&entries) {
            fs::write(&entry.archive, [0; 90]).unwrap();
            entry.set_record("ten bytes\n").unwrap();
            for path in [entry.archive.clone(), entry.beside("list")] {
                File::open(path).unwrap().set_modified(SystemTime::now() - PAUSE_AFTER_FAILURE * days).unwrap();
            }
        }
        entries[2].note_use();
        trim(folder.path(), Bytes(299)).unwrap();
        assert_eq!(
            entries.map(|entry| (entry.archive.exists(), entry.record().is_some())),
            [true, false, true].map(|it| (it, it))
        );
    }

    #[test]
    fn one_process_at_a_time_has_the_claim() {
        let folder = tempfile::tempdir().unwrap();
        let entry = CacheEntry::in_folder(folder.path(), b"key");
        let first = entry.claim().unwrap();
        assert!(first.is_some() && entry.claim().unwrap().is_none());
        drop(first);
        assert!(entry.claim().unwrap().is_some());
    }
}
