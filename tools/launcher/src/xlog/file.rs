//! Log files that do not grow without bound.

use std::fs::{self, File};
use std::io::{self, Write};

use super::decorators::{Timestamp, Zone, host_name};

/// A file that reaches `size` bytes is set aside, under one of `files` numbered names. 0 for either turns this off.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Rotation {
    pub files: u64,
    pub size: u64,
}

impl Default for Rotation {
    fn default() -> Self {
        Self { files: 5, size: 20 << 20 }
    }
}

pub(super) struct LogFile {
    path: String,
    file: File,
    written: u64,
    rotation: Rotation,
}

impl LogFile {
    /// Sets an earlier run's log aside, rather than overwriting it.
    pub fn create(pattern: &str, mut rotation: Rotation) -> io::Result<Self> {
        let path = pattern
            .replace("%p", &std::process::id().to_string())
            .replace("%t", &Timestamp::now(Zone::Local).for_file_name())
            .replace("%hn", &host_name());
        match fs::symlink_metadata(&path) {
            Ok(existing) if existing.is_file() => set_aside(&path, rotation)?,
            // A pipe, or a link such as /dev/stdout, must keep its name.
            Ok(_) => rotation.files = 0,
            Err(_) => {}
        }
        Ok(Self { file: File::create(&path)?, path, written: 0, rotation })
    }

    pub fn append(&mut self, lines: &str) -> io::Result<()> {
        self.file.write_all(lines.as_bytes())?;
        self.written += lines.len() as u64;
        if (1..=self.written).contains(&self.rotation.size) { self.rotate() } else { Ok(()) }
    }

    /// Sets the file aside and starts a new one, unless none are kept.
    pub fn rotate(&mut self) -> io::Result<()> {
        if self.rotation.files != 0 {
            set_aside(&self.path, self.rotation)?;
            self.file = File::create(&self.path)?;
            self.written = 0;
        }
        Ok(())
    }
}

/// Takes the first free number, or else the place of the oldest file.
fn set_aside(path: &str, rotation: Rotation) -> io::Result<()> {
    let digits = rotation.files.saturating_sub(1).to_string().len();
    let names = (0..rotation.files).map(|number| format!("{path}.{number:0digits$}"));
    match names.min_by_key(|name| fs::metadata(name).and_then(|file| file.modified()).ok()) {
        Some(name) => fs::rename(path, name),
        None => Ok(()),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn earlier_and_full_files_are_set_aside() {
        let folder = tempfile::tempdir().unwrap();
        let path = format!("{}/gc.log", folder.path().display());
        fs::write(&path, "earlier run").unwrap();

        let mut log = LogFile::create(&path, Rotation { files: 2, size: 6 }).unwrap();
        for line in ["one\n", "two\n", "new\n"] {
            log.append(line).unwrap();
        }

        let contents = [".0", ".1", ""].map(|suffix| fs::read_to_string(format!("{path}{suffix}")).unwrap());
        assert_eq!(contents, ["earlier run", "one\ntwo\n", "new\n"]);
    }
}
