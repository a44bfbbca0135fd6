//! Where the boot loader finds classes.

mod image;
mod search_path;

use std::borrow::Cow;
use std::collections::BTreeMap;

use bromo_engine::classes::find_symbol;
use bromo_engine::{BootClass, StartError, Vm};
use bromo_layout::{LoaderId, Symbol};
pub use image::Image;
use parking_lot::{Mutex, MutexGuard};
use search_path::SearchPath;

use crate::Settings;

pub(crate) struct BootLoader {
    pub image: Image,
    patches: Vec<(String, SearchPath)>,
    /// From `-Xbootclasspath/a` and from agents.
    pub appended: SearchPath,
    /// The packages from which a class has been loaded, each with its location.
    packages: Mutex<BTreeMap<String, String>>,
    /// More of them, in modules, whose classes came from an archive.
    archived_packages: Mutex<Vec<Symbol>>,
}

impl BootLoader {
    pub fn open(settings: &Settings) -> Result<Self, StartError> {
        let path = settings.home.join("lib/modules");
        Ok(Self {
            image: Image::open(&path)
                .map_err(|cause| StartError(format!("cannot read {}: {cause}", path.display())))?,
            patches: settings
                .patched_modules
                .iter()
                .map(|(name, path)| (name.clone(), SearchPath::new(path)))
                .collect(),
            appended: SearchPath::new(&settings.boot_class_path_append),
            packages: Mutex::default(),
            archived_packages: Mutex::default(),
        })
    }

    pub fn find(&self, name: &[u8]) -> Option<BootClass> {
        let (modules, name) = (&Vm::get().classes.modules, bromo_classfile::mutf8::to_str_lossy(name));
        let (package, file) = (name.rsplit_once('/').map_or("", |(package, _)| package), format!("{name}.class"));
        let module =
            find_symbol(package).and_then(|package| modules.info(modules.with_package(LoaderId::BOOT, package)?));
        let (bytes, source) = match module {
            Some(module) => self.find_in_module(&module.name, &file)?,
            None if modules.is_base_defined() => self.appended.find(&file)?,
            None => self.find_in_module("java.base", &file)?,
        };
        let mut packages = self.packages.lock();
        if !package.is_empty() && !packages.contains_key(package) {
            packages.insert(package.into(), source.clone());
        }
        Some(BootClass { bytes: Cow::Owned(bytes), source: source.into() })
    }

    pub fn find_in_module(&self, module: &str, file: &str) -> Option<(Vec<u8>, String)> {
        let patched = self.patches.iter().filter(|(name, _)| name == module).find_map(|(_, path)| path.find(file));
        patched.or_else(|| {
            let found = self.image.read(module, file).unwrap_or_else(|cause| {
                bromo_engine::fatal(format_args!("cannot read {file} from the JDK's lib/modules: {cause}"))
            });
            Some((found?, format!("jrt:/{module}")))
        })
    }

    fn all_packages(&self) -> MutexGuard<'_, BTreeMap<String, String>> {
        let (modules, mut packages) = (&Vm::get().classes.modules, self.packages.lock());
        let location =
            |package| Some(format!("jrt:/{}", modules.info(modules.with_package(LoaderId::BOOT, package)?)?.name));
        packages.extend(
            self.archived_packages.lock().drain(..).filter_map(|name| Some((name.to_string(), location(name)?))),
        );
        packages
    }

    /// `package` has slashes.
    pub fn location_of(&self, package: &str) -> Option<String> {
        self.all_packages().get(package).cloned()
    }

    pub fn packages(&self) -> Vec<String> {
        self.all_packages().keys().cloned().collect()
    }

    pub fn package_symbols(&self) -> Vec<Symbol> {
        self.packages().iter().filter_map(find_symbol).collect()
    }

    pub fn set_archived_packages(&self, packages: Vec<Symbol>) {
        *self.archived_packages.lock() = packages;
    }
}
