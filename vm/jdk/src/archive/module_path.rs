//! The options that choose the boot layer's modules, and the jars on the module path whose classes an archive can have.

use std::ffi::{OsStr, OsString};
use std::fs;
use std::os::unix::ffi::OsStrExt;
use std::path::PathBuf;

use super::class_path::fingerprint;

const PATH: &str = "jdk.module.path";
/// The starts of the properties that name root modules.
const ROOTS: [&str; 3] = ["jdk.module.main", "jdk.module.addmods.", "jdk.module.limitmods"];

#[derive(Clone, Default, PartialEq)]
pub struct ModuleOptions {
    pub path: Option<OsString>,
    /// A line for each other option.
    pub roots: OsString,
}

pub(super) fn is_module_option(property: &str) -> bool {
    property == PATH || ROOTS.iter().any(|start| property.starts_with(start))
}

impl ModuleOptions {
    pub fn from_properties<'a>(properties: impl Iterator<Item = (&'a str, &'a OsStr)>) -> Self {
        let mut options = Self::default();
        for (name, value) in properties.filter(|(name, _)| is_module_option(name)) {
            match name {
                PATH => options.path = Some(value.into()),
                _ => options.roots.extend([name.as_ref(), "=".as_ref(), value, "\n".as_ref()]),
            }
        }
        options
    }

    /// Whether the boot layer is the usual one.
    pub fn is_empty(&self) -> bool {
        *self == Self::default()
    }

    /// The jars, up to the first entry that has a module of another kind, since what that will hold is not known.
    pub fn jars(&self) -> Vec<PathBuf> {
        let is_jar = |path: &PathBuf| path.is_file() && path.extension() == Some("jar".as_ref());
        let jars_of = |entry: PathBuf| {
            let Ok(listing) = fs::read_dir(&entry) else { return is_jar(&entry).then(|| vec![entry]) };
            let mut all: Vec<_> = listing.flatten().map(|file| file.path()).collect();
            all.sort();
            let is_exploded = all.iter().chain([&entry]).any(|path| path.join("module-info.class").exists());
            (!is_exploded).then(|| all.into_iter().filter(is_jar).collect())
        };
        self.path.iter().flat_map(std::env::split_paths).map_while(jars_of).flatten().collect()
    }

    /// What a run must have in common with the dump. A jar may be moved, but not renamed: that can rename its module.
    pub fn signature(&self) -> Vec<u8> {
        let line = |jar: PathBuf| format!("{:?} {:x?}\n", jar.file_name(), fingerprint(&jar).ok());
        [self.roots.as_bytes(), self.jars().into_iter().map(line).collect::<String>().as_bytes()].concat()
    }
}
