//! The files of counters. They lie where any user can write, so nothing is taken on trust from its name.
//!
//! HotSpot shares the folder, and its rule holds: a VM keeps a lock on its file, and anyone may remove a file that has
//! neither a lock nor a process.

use std::ffi::CStr;
use std::fs::{self, DirBuilder, File};
use std::io::{self, ErrorKind};
use std::os::unix::fs::{DirBuilderExt, MetadataExt, OpenOptionsExt};
use std::path::{Path, PathBuf};

use bromo_layout::Bytes;
use memmap2::Mmap;

use crate::shared_folder::{SHARED_FOLDER, own_user};

const FOLDER_PREFIX: &str = "hsperfdata_";

fn user_name() -> Option<String> {
    let (mut room, mut found) = (vec![0; 16 << 10], std::ptr::null_mut());
    // SAFETY: zero is a valid `passwd`. If one is found, its name is a C string in `room`.
    unsafe {
        let mut entry: libc::passwd = std::mem::zeroed();
        libc::getpwuid_r(own_user(), &mut entry, room.as_mut_ptr(), room.len(), &mut found);
        (!found.is_null()).then(|| CStr::from_ptr(entry.pw_name).to_string_lossy().into_owned())
    }
}

/// The owner of a folder that is no link, and that nobody else can change.
fn sole_writer(folder: &Path) -> Option<libc::uid_t> {
    let found = fs::symlink_metadata(folder).ok()?;
    (found.is_dir() && found.mode() & 0o022 == 0).then(|| found.uid())
}

fn open_plain_file(path: &Path) -> Option<File> {
    let file = File::options().read(true).custom_flags(libc::O_NOFOLLOW | libc::O_NONBLOCK).open(path).ok()?;
    file.metadata().ok()?.is_file().then_some(file)
}

/// Removes what VMs have left that were killed.
fn remove_stale_files(folder: &Path) {
    for entry in fs::read_dir(folder).into_iter().flatten().flatten() {
        let Some(process) = entry.file_name().to_str().and_then(|name| name.parse().ok()) else { continue };
        let is_orphan = process == std::process::id() as libc::pid_t || !bromo_os::process::exists(process);
        if is_orphan && open_plain_file(&entry.path()).is_some_and(|file| file.try_lock().is_ok()) {
            let _ = fs::remove_file(entry.path());
        }
    }
}

fn prepare_folder(folder: &Path) -> io::Result<()> {
    let made = DirBuilder::new().mode(0o755).create(folder);
    made.or_else(|cause| if cause.kind() == ErrorKind::AlreadyExists { Ok(()) } else { Err(cause) })?;
    if sole_writer(folder) != Some(own_user()) {
        return Err(io::Error::other(format!("{} is not a folder of this user alone", folder.display())));
    }
    remove_stale_files(folder);
    Ok(())
}

/// Where this process's file goes.
pub(super) fn prepare_path() -> io::Result<PathBuf> {
    let user = user_name().ok_or_else(|| io::Error::other("the user has no name"))?;
    let folder = Path::new(SHARED_FOLDER).join(format!("{FOLDER_PREFIX}{user}"));
    prepare_folder(&folder).map(|()| folder.join(std::process::id().to_string()))
}

/// Fails if a VM with the same id in another container shares the folder.
pub(super) fn create(path: &Path, size: Bytes) -> io::Result<File> {
    let file = File::options().write(true).create_new(true).mode(0o600).open(path)?;
    // Another VM may hold the lock for an instant, to see whether the file is stale. It is not, since its process lives.
    let _ = file.try_lock();
    file.set_len(size.0 as u64).map(|()| file).inspect_err(|_| _ = fs::remove_file(path))
}

/// The counters of a running VM, for a tool that runs on this one.
pub(crate) fn map_file_of(user: Option<&str>, process: libc::pid_t) -> Result<Mmap, String> {
    let is_wanted = |name: &str| name.strip_prefix(FOLDER_PREFIX).is_some_and(|name| user.is_none_or(|it| it == name));
    let is_trusted = |owner| owner == own_user() || own_user() == 0;
    let file = (fs::read_dir(SHARED_FOLDER).into_iter().flatten().flatten())
        .filter(|entry| entry.file_name().to_str().is_some_and(is_wanted))
        .filter(|entry| sole_writer(&entry.path()).is_some_and(is_trusted))
        .find_map(|entry| open_plain_file(&entry.path().join(process.to_string())));
    let file = file
        .filter(|_| bromo_os::process::exists(process))
        .ok_or_else(|| format!("Process {process} has no counters"))?;
    // SAFETY: Rust never reads the mapping, which changes under its Java readers by design.
    let mapping =
        unsafe { Mmap::map(&file) }.map_err(|cause| format!("Cannot map the counters of {process}: {cause}"))?;
    let is_usable = (1..=i32::MAX as usize).contains(&mapping.len());
    is_usable.then_some(mapping).ok_or_else(|| format!("The counters of process {process} have an invalid size"))
}

#[cfg(test)]
mod tests {
    use std::os::unix::fs::{PermissionsExt, symlink};

    use super::*;

    #[test]
    fn only_a_private_folder_is_used_and_only_stale_files_are_removed() {
        let root = std::env::temp_dir().join(format!("bromo-counters-{}", std::process::id()));
        let (folder, link) = (root.join("folder"), root.join("link"));
        fs::create_dir(&root).unwrap();
        prepare_folder(&folder).unwrap();

        // No process has an id this high.
        let [stale, locked, living, other] = ["2000000000", "2000000001", "1", "notes"].map(|name| folder.join(name));
        let _lock = create(&locked, Bytes::kib(4)).unwrap();
        for path in [&stale, &living, &other] {
            fs::write(path, "").unwrap();
        }
        prepare_folder(&folder).unwrap();
        assert_eq!([&stale, &locked, &living, &other].map(|path| path.exists()), [false, true, true, true]);
        assert!(create(&locked, Bytes::kib(4)).is_err());

        symlink(&folder, &link).unwrap();
        assert!(prepare_folder(&link).is_err());
        fs::set_permissions(&folder, fs::Permissions::from_mode(0o777)).unwrap();
        assert!(prepare_folder(&folder).is_err());
        fs::remove_dir_all(root).unwrap();
    }
}
