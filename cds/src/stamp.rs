//! Remembering that a file has been checked in full, which takes as long as the rest of a start.
//!
//! A stamp lies beside the archive. It has the file's change time, which the system moves on at every write.

use std::fs::{self, File};
use std::io::Read;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

/// A file that has changed this recently could change again within the same tick of the file system's clock.
const SETTLING_TIME: Duration = Duration::from_millis(50);
/// The same where the clock has only whole seconds.
const COARSE_SETTLING_TIME: Duration = Duration::from_secs(3);

pub(crate) struct FileStamp {
    path: PathBuf,
    text: String,
    is_settled: bool,
}

impl FileStamp {
    /// `status` is taken before the file is checked.
    pub fn of(archive: &Path, status: &fs::Metadata) -> Self {
        let changed = Duration::new(status.ctime().max(0) as u64, status.ctime_nsec() as u32);
        let settling = if changed.subsec_nanos() == 0 { COARSE_SETTLING_TIME } else { SETTLING_TIME };
        Self {
            path: archive.with_added_extension("checked"),
            text: format!("{} {} {} {}\n", status.dev(), status.ino(), status.len(), changed.as_nanos()),
            is_settled: SystemTime::UNIX_EPOCH.elapsed().is_ok_and(|now| now > changed + settling),
        }
    }

    pub fn is_on_disk(&self) -> bool {
        let mut text = String::new();
        fs::metadata(&self.path).is_ok_and(|status| status.is_file() && crate::ownership::is_own(&status))
            && File::open(&self.path).and_then(|file| file.take(256).read_to_string(&mut text)).is_ok()
            && text == self.text
    }

    /// Where it cannot be written, the archive is simply checked at every start.
    pub fn write(&self) {
        if self.is_settled {
            let _ = crate::replacement::replace(&self.path, self.text.as_bytes(), 0o600);
        }
    }
}
