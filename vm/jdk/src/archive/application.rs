//! The classes of the platform and application loaders.
//!
//! A dump reads them itself, since the library would open files. They count as loaded from the start of a run, which gives
//! them what their loader would have: protection domains and packages.

use std::collections::{BTreeSet, HashMap, HashSet};
use std::ffi::OsStr;
use std::path::PathBuf;
use std::sync::{Arc, LazyLock};

use bromo_engine::classes::modules::ModuleInfo;
use bromo_engine::classes::{self, Definition, find_symbol, symbol};
use bromo_engine::{Handle, JavaResult, Thread, Value};
use bromo_layout::{BasicType, ClassId, LoaderId, Symbol};
use bromo_runtime::ClassSource;
use parking_lot::Mutex;
use serde::{Deserialize, Serialize};

use super::class_path::{self, Entry, Jar};
use super::repair::application_loader;
use crate::jdk;
use crate::libjava::platform_string;

/// A module or jar, and what has come from it.
pub(super) struct Source {
    /// A module's URL, or the name of a jar in another's manifest. `None` for a jar on the class path itself.
    pub name: Option<Symbol>,
    pub kind: Kind,
    pub loader: LoaderId,
    pub manifest: Option<Symbol>,
    /// With dots. A module defines its own.
    pub packages: Vec<Symbol>,
    pub classes: Vec<ClassId>,
}

#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
pub(super) enum Kind {
    Module,
    OnClassPath,
    NamedBy(usize),
    /// The dump has its classes in the unnamed module, and a start moves them to their own.
    OnModulePath,
}

impl Source {
    fn new(kind: Kind, name: Option<Symbol>, loader: LoaderId) -> Self {
        Self { name, kind, loader, manifest: None, packages: Vec::new(), classes: Vec::new() }
    }

    pub fn list_packages(&mut self) {
        let packages = self.classes.iter().filter_map(|class| class.package).filter(|_| self.is_on_class_path());
        let packages: BTreeSet<_> = packages.map(|package| package.to_string().replace('/', ".")).collect();
        self.packages = packages.into_iter().map(symbol).collect();
    }

    pub fn is_on_class_path(&self) -> bool {
        matches!(self.kind, Kind::OnClassPath | Kind::NamedBy(_))
    }
}

/// What a dump has read so far. Its first sources are the jars: those of the class path, and then of the module path.
#[derive(Default)]
pub(crate) struct DumpSources {
    jars: Vec<Jar>,
    /// The files of the classes that the program defines itself.
    excluded: BTreeSet<String>,
    pub(super) sources: Vec<Source>,
}

pub(super) static DUMP_SOURCES: LazyLock<Mutex<DumpSources>> = LazyLock::new(Mutex::default);

impl DumpSources {
    pub(super) fn new(class_path: &OsStr, module_path: Vec<PathBuf>, defined: &[&str], loader: LoaderId) -> Self {
        let mut inputs =
            Self { excluded: defined.iter().map(|name| format!("{name}.class")).collect(), ..Self::default() };
        for mut jar in class_path::open(class_path) {
            let (index, name) = jar.entry.named_by.clone().unzip();
            let source = Source::new(index.map_or(Kind::OnClassPath, Kind::NamedBy), name.map(symbol), loader);
            inputs.sources.push(Source { manifest: jar.manifest().map(symbol), ..source });
            inputs.jars.push(jar);
        }
        for jar in module_path.into_iter().map_while(|path| Jar::open(path, None).ok()) {
            inputs.sources.push(Source::new(Kind::OnModulePath, None, loader));
            inputs.jars.push(jar);
        }
        inputs
    }

    /// The class path up to the last jar that a class has come from. Those after it cannot matter.
    pub(super) fn needed_jars(&self) -> impl Iterator<Item = Entry> {
        let last = self.sources.iter().rposition(|source| source.is_on_class_path() && !source.classes.is_empty());
        self.jars[..last.map_or(0, |last| last + 1)].iter().map(|jar| jar.entry.clone())
    }

    /// The index of the source, and the class file. A class that is signed is left to the library.
    fn find_in_jars(&mut self, file: &str) -> Option<(usize, Vec<u8>)> {
        let mut holders = (0..self.jars.len()).filter(|&index| self.jars[index].has_class(file));
        let index = holders.next().filter(|_| !self.excluded.contains(file))?;
        // Which jar it comes from would depend on which modules are resolved.
        let is_contested = holders.any(|other| self.sources[other].kind == Kind::OnModulePath);
        let jar = &mut self.jars[index];
        (!is_contested && !jar.is_signed)
            .then(|| jar.read_class(file, jdk().settings.release))?
            .map(|bytes| (index, bytes))
    }

    fn find_in_module(&mut self, module: &str, loader: LoaderId, file: &str) -> Option<(usize, Vec<u8>)> {
        let (bytes, url) = jdk().boot_loader.find_in_module(module, file)?;
        let name = Some(symbol(url));
        let known = self.sources.iter().position(|source| source.kind == Kind::Module && source.name == name);
        let index = known.unwrap_or(self.sources.len());
        self.sources.extend(known.is_none().then(|| Source::new(Kind::Module, name, loader)));
        Some((index, bytes))
    }

    /// The loaded classes and interfaces, each with where it has come from.
    pub(super) fn describe(&self, thread: &Thread) -> Vec<(ClassId, ClassSource)> {
        let mut from_jars = HashMap::new();
        for (index, source) in self.sources.iter().filter(|source| source.is_on_class_path()).enumerate() {
            from_jars.extend(source.classes.iter().map(|&class| (class, ClassSource::ClassPath(index))));
        }
        for (index, source) in self.sources.iter().filter(|source| source.kind == Kind::OnModulePath).enumerate() {
            from_jars.extend(source.classes.iter().map(|&class| (class, ClassSource::ModulePath(index))));
        }
        let modules = &thread.vm.classes.modules;
        let source_of = |class: ClassId| match (from_jars.get(&class), modules.info(modules.module_of(class))) {
            (Some(jar), _) if !class.is_hidden => jar.clone(),
            (_, Some(module)) if !class.is_hidden => ClassSource::Module(module.name.clone()),
            _ => ClassSource::Generated,
        };
        let classes = thread.loaded_classes().into_iter().filter(|class| class.pool.is_some());
        classes.map(|class| (class, source_of(class))).collect()
    }

    /// Adds the lambdas' classes to the sources of their hosts, and lists the jars' packages.
    pub(super) fn finish(&mut self, all: &[ClassId]) {
        for source in &mut self.sources {
            let hosts: HashSet<_> = source.classes.iter().copied().collect();
            let is_nestmate =
                |class: &&ClassId| class.is_hidden && class.nest_host.load().is_some_and(|host| hosts.contains(&host));
            source.list_packages();
            source.classes.extend(all.iter().filter(is_nestmate));
        }
    }
}

/// As the built-in loaders have it: a package in a module is that module's, and any other is on the class path.
fn home_of(thread: &mut Thread, name: &str) -> JavaResult<(LoaderId, Option<Arc<ModuleInfo>>)> {
    let (modules, application) = (&thread.vm.classes.modules, application_loader(thread)?);
    let platform = application.get_object(thread, thread.vm.known().fields.loader_parent);
    let loaders = [LoaderId::BOOT, thread.loader_id(platform)?, thread.loader_id(Some(application))?];
    let package = name.rsplit_once('/').and_then(|(package, _)| find_symbol(package));
    let module = loaders.iter().find_map(|&loader| modules.info(modules.with_package(loader, package?)?));
    Ok((module.as_ref().map_or(loaders[2], |module| module.loader), module))
}

/// Asking leaves no trace, not even a symbol.
pub(super) fn exists(thread: &mut Thread, name: &str) -> JavaResult<bool> {
    let file = format!("{name}.class");
    Ok(match home_of(thread, name)?.1 {
        Some(module) => jdk().boot_loader.find_in_module(&module.name, &file).is_some(),
        None => DUMP_SOURCES.lock().jars.iter().any(|jar| jar.has_class(&file)),
    })
}

pub(crate) fn load(thread: &mut Thread, initiator: LoaderId, name: Symbol) -> JavaResult<Option<ClassId>> {
    let (inputs, file) = (&DUMP_SOURCES, format!("{name}.class"));
    let (loader, module) = home_of(thread, &name.to_string())?;
    let found = match module {
        None if initiator != loader => None,
        Some(_) if initiator != loader => return classes::load(thread, loader, name),
        Some(module) => inputs.lock().find_in_module(&module.name, loader, &file),
        None => inputs.lock().find_in_jars(&file),
    };
    let Some((source, bytes)) = found else { return Ok(None) };
    let definition = Definition { loader, name: Some(name), ..Definition::default() };
    // SAFETY: it is the class file that the loader itself would define.
    let class = unsafe { classes::define(thread, &bytes, definition) }?;
    inputs.lock().sources[source].classes.push(class);
    Ok(Some(class))
}

/// Gives the classes of each source their protection domain, and defines the packages of jars.
pub(super) fn adopt(thread: &mut Thread, sources: &[Source], class_path: &OsStr) -> JavaResult<()> {
    let (mut given, mut urls) = (std::env::split_paths(class_path), Vec::new());
    let is_needed =
        |index: usize| sources[index..].iter().any(|source| source.is_on_class_path() && !source.classes.is_empty());
    for (index, source) in sources.iter().enumerate() {
        let name = source.name.map(|name| thread.new_string(&String::from_utf8_lossy(name.bytes()))).transpose()?;
        let url_class = thread.boot_class("java/net/URL")?;
        let url = match source.kind {
            Kind::Module => thread.construct(url_class, "(Ljava/lang/String;)V", &[name.into()])?.into(),
            Kind::OnModulePath => module_location(thread, source)?,
            _ if !is_needed(index) => Value::NULL,
            Kind::NamedBy(parent) => {
                thread.construct(url_class, "(Ljava/net/URL;Ljava/lang/String;)V", &[urls[parent], name.into()])?.into()
            }
            Kind::OnClassPath => {
                let path = platform_string(thread, given.next().unwrap_or_default().as_os_str())?;
                let class = thread.boot_class("jdk/internal/loader/URLClassPath")?;
                thread.call_static(class, "toFileURL", "(Ljava/lang/String;)Ljava/net/URL;", &[path.into()])?
            }
        };
        urls.push(url);
        if let Some(loader) = thread.loader_object(source.loader).filter(|_| !source.classes.is_empty()) {
            thread.scope(|thread| {
                define_packages(thread, source, loader, url)?;
                protect(thread, source, loader, url)
            })?;
        }
    }
    Ok(())
}

fn module_location<'s>(thread: &mut Thread<'s>, source: &Source) -> JavaResult<Value<'s>> {
    const MODULE: &str = "jdk/internal/loader/BuiltinClassLoader$LoadedModule";
    let Some(class) = source.classes.first() else { return Ok(Value::NULL) };
    let (loader, name) = (application_loader(thread)?, thread.new_string(&class.to_string())?);
    let find = thread.method(loader.class(thread), "findLoadedModule", &format!("(Ljava/lang/String;)L{MODULE};"))?;
    let module = thread.call(find, &[loader.into(), name.into()])?;
    let location =
        thread.boot_class(MODULE).and_then(|class| thread.method(class, "codeSourceURL", "()Ljava/net/URL;"))?;
    thread.call_virtual(location, &[module])
}

fn define_packages(thread: &mut Thread, source: &Source, loader: Handle, url: Value) -> JavaResult<()> {
    let manifest = source.manifest.filter(|_| !source.packages.is_empty()).map(|text| {
        let (bytes, stream) = (
            thread.new_primitive_array(BasicType::Byte, text.bytes())?,
            thread.boot_class("java/io/ByteArrayInputStream")?,
        );
        let (stream, class) =
            (thread.construct(stream, "([B)V", &[bytes.into()])?, thread.boot_class("java/util/jar/Manifest")?);
        thread.construct(class, "(Ljava/io/InputStream;)V", &[stream.into()])
    });
    let (manifest, descriptor) =
        (manifest.transpose()?, "(Ljava/lang/String;Ljava/util/jar/Manifest;Ljava/net/URL;)Ljava/lang/Package;");
    let define = thread.method(loader.class(thread), "defineOrCheckPackage", descriptor)?;
    for package in &source.packages {
        let name = thread.new_string(&String::from_utf8_lossy(package.bytes()))?;
        thread.call(define, &[loader.into(), name.into(), manifest.into(), url])?;
    }
    Ok(())
}

fn protect(thread: &mut Thread, source: &Source, loader: Handle, url: Value) -> JavaResult<()> {
    let class = thread.boot_class("java/security/CodeSource")?;
    let code_source = thread.construct(class, "(Ljava/net/URL;[Ljava/security/CodeSigner;)V", &[url, Value::NULL])?;
    let descriptor = "(Ljava/security/CodeSource;)Ljava/security/ProtectionDomain;";
    let get = thread.method(loader.class(thread), "getProtectionDomain", descriptor)?;
    let (domain, field) = (
        thread.call(get, &[loader.into(), code_source.into()])?.object(),
        thread.vm.known().fields.class_protection_domain,
    );
    for &class in &source.classes {
        thread.mirror(class).set_object(thread, field, domain);
    }
    Ok(())
}
