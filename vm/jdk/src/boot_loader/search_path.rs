//! Folders and jars that the boot loader searches.

use std::fs::File;
use std::io::Read;
use std::path::{Path, PathBuf};
use std::sync::OnceLock;

use parking_lot::{Mutex, RwLock};
use zip::ZipArchive;

struct Entry {
    path: PathBuf,
    /// Opened when it is first searched. `None` for a folder, and for what cannot be read.
    jar: OnceLock<Option<Mutex<ZipArchive<File>>>>,
}

impl Entry {
    fn open_jar(&self) -> Option<Mutex<ZipArchive<File>>> {
        let opened = ZipArchive::new(File::open(&self.path).ok().filter(|_| self.path.is_file())?);
        let warn =
            |cause: &_| log::warn!(target: "class+path", "{} is not a readable jar: {cause}", self.path.display());
        opened.inspect_err(warn).ok().map(Mutex::new)
    }

    fn read(&self, file: &str) -> Option<Vec<u8>> {
        let Some(jar) = self.jar.get_or_init(|| self.open_jar()) else {
            return std::fs::read(self.path.join(file)).ok();
        };
        let mut bytes = Vec::new();
        jar.lock().by_name(file).ok()?.read_to_end(&mut bytes).ok()?;
        Some(bytes)
    }
}

pub(crate) struct SearchPath(RwLock<Vec<Entry>>);

impl SearchPath {
    pub fn new(paths: &[PathBuf]) -> Self {
        Self(RwLock::new(paths.iter().map(|path| Entry { path: path.clone(), jar: OnceLock::new() }).collect()))
    }

    pub fn push(&self, path: &Path) {
        self.0.write().push(Entry { path: path.into(), jar: OnceLock::new() });
    }

    /// Returns false if it is not a readable jar.
    pub fn push_jar(&self, path: &Path) -> bool {
        let entry = Entry { path: path.into(), jar: OnceLock::new() };
        let is_usable = entry.jar.get_or_init(|| entry.open_jar()).is_some();
        self.0.write().extend(is_usable.then_some(entry));
        is_usable
    }

    /// The file's bytes, and the entry that has it.
    pub fn find(&self, file: &str) -> Option<(Vec<u8>, String)> {
        // No class has such a name, and it would lead out of a folder.
        if file.starts_with('/') || file.contains("..") {
            return None;
        }
        self.0.read().iter().find_map(|entry| Some((entry.read(file)?, entry.path.display().to_string())))
    }
}
