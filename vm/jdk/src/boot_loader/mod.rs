//! Where the boot loader finds classes.

mod image;
mod search_path;

use std::borrow::Cow;
use std::collections::BTreeMap;

use bromo_engine::classes::find_symbol;
use bromo_engine::{BootClass, StartError, Vm};
use bromo_layout::LoaderId;
use image::Image;
use parking_lot::Mutex;
use search_path::SearchPath;

use crate::Settings;

pub(crate) struct BootLoader {
    image: Image,
    patches: Vec<(String, SearchPath)>,
    appended: SearchPath,
    /// The packages from which a class has been loaded, each with its location.
    packages: Mutex<BTreeMap<String, String>>,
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

    fn find_in_module(&self, module: &str, file: &str) -> Option<(Vec<u8>, String)> {
        let patched = self.patches.iter().filter(|(name, _)| name == module).find_map(|(_, path)| path.find(file));
        patched.or_else(|| {
            let found = self.image.read(module, file).unwrap_or_else(|cause| {
                bromo_engine::fatal(format_args!("cannot read {file} from the JDK's lib/modules: {cause}"))
            });
            Some((found?, format!("jrt:/{module}")))
        })
    }

    /// `package` has slashes.
    pub fn location_of(&self, package: &str) -> Option<String> {
        self.packages.lock().get(package).cloned()
    }

    pub fn packages(&self) -> Vec<String> {
        self.packages.lock().keys().cloned().collect()
    }
}
