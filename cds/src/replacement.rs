//! Replacing a file in one step, so that no reader sees half of it and a writer that is killed leaves nothing behind.
//!
//! The new file has no name while it is written. It needs one only to be renamed over the old, or throughout where the
//! file system has no nameless files. Its writer keeps a lock on it, so the next can tell that it was abandoned.

use std::fs::{self, File};
use std::io::{self, Write};
use std::os::fd::AsRawFd;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::OpenOptionsExt;
use std::path::Path;

use rustix::fs::{AtFlags, CWD, linkat};

const SUFFIX: &str = ".bromo-tmp";

fn folder_of(path: &Path) -> &Path {
    path.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(Path::new("."))
}

pub(crate) fn replace(path: &Path, bytes: &[u8], mode: u32) -> io::Result<()> {
    let folder = folder_of(path);
    remove_abandoned(folder);
    let mut options = File::options();
    options.write(true).mode(mode);
    let fill = |mut file: File| {
        // Not every file system has locks, and there nothing is taken for abandoned.
        let _ = file.try_lock();
        file.write_all(bytes).map(|()| file)
    };
    let mut builder = tempfile::Builder::new();
    builder.suffix(SUFFIX);
    let nameless = options.clone().custom_flags(libc::O_TMPFILE).open(folder).and_then(fill);
    let linked = nameless.and_then(|file| {
        let source = format!("/proc/self/fd/{}", file.as_raw_fd());
        builder.make_in(folder, |name| {
            linkat(CWD, &source, CWD, name, AtFlags::SYMLINK_FOLLOW)?;
            file.try_clone()
        })
    });
    let staged = linked.or_else(|_| builder.make_in(folder, |name| fill(options.create_new(true).open(name)?)))?;
    staged.persist(path).map(drop).map_err(|failure| failure.error)
}

fn remove_abandoned(folder: &Path) {
    for entry in fs::read_dir(folder).into_iter().flatten().flatten() {
        if !entry.file_name().as_bytes().ends_with(SUFFIX.as_bytes()) {
            continue;
        }
        let opened = File::options().read(true).custom_flags(libc::O_NOFOLLOW | libc::O_NONBLOCK).open(entry.path());
        if opened.is_ok_and(|file| file.try_lock().is_ok()) {
            let _ = fs::remove_file(entry.path());
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_writer_removes_what_a_killed_one_has_left_and_nothing_else() {
        let folder = tempfile::tempdir().unwrap();
        let [target, abandoned, in_use, other] =
            ["a.jsa", ".1.bromo-tmp", ".2.bromo-tmp", "b.tmp"].map(|name| folder.path().join(name));
        for path in [&target, &abandoned, &in_use, &other] {
            fs::write(path, "old").unwrap();
        }
        let writer = File::open(&in_use).unwrap();
        writer.lock().unwrap();
        replace(&target, b"new", 0o600).unwrap();
        assert_eq!(fs::read(&target).unwrap(), b"new");
        assert!(in_use.exists() && other.exists() && !abandoned.exists());
        assert_eq!(fs::read_dir(folder.path()).unwrap().count(), 3);
    }
}
