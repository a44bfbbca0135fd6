//! The module graph (JVMS 5.3.6), as far as access checks need it. The class library decides what is in it.

use std::sync::{Arc, OnceLock};

use bromo_layout::saved::{self, SavedSymbol};
use bromo_layout::{Cell, ClassId, LoaderId, Strength, Symbol};
use bromo_threads::startup_tasks;
use parking_lot::RwLock;
use serde::{Deserialize, Serialize};

use super::symbols::HeldSymbols;
use crate::{Handle, HandleScope, JavaResult, Map, Set, Thread};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
pub enum ModuleId {
    Named(u32),
    Unnamed(LoaderId),
}

/// To whom a package is exported, or what a module reads.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
pub enum Audience {
    Everyone,
    AllUnnamed,
    One(ModuleId),
}

#[derive(Clone, Serialize, Deserialize)]
pub struct ModuleInfo {
    pub name: String,
    pub version: Option<String>,
    pub location: Option<String>,
    pub loader: LoaderId,
    pub is_open: bool,
}

struct Module {
    info: Arc<ModuleInfo>,
    object: Cell,
    reads: Set<Audience>,
    is_transformed: bool,
}

#[derive(Clone, Serialize, Deserialize)]
struct Package {
    module: u32,
    exported_to: Vec<Audience>,
}

#[derive(Default)]
struct Graph {
    modules: Map<u32, Module>,
    packages: Map<(LoaderId, Symbol), Package>,
    last_id: u32,
    boot_unnamed: Option<Cell>,
}

#[derive(Default)]
pub struct Modules {
    graph: OnceLock<RwLock<Graph>>,
    /// An archive's graph, which is read when it is first needed, or ahead of that by a start-up task.
    archived: OnceLock<Box<[u8]>>,
}

/// `java.base` is defined first, and has every boot class until then.
const BASE: u32 = 1;

/// Why a public class is not accessible from another module.
pub(super) enum Barrier {
    NotRead,
    NotExported,
}

fn includes(has: impl Fn(&Audience) -> bool, module: ModuleId) -> bool {
    has(&Audience::Everyone)
        || has(&Audience::One(module))
        || matches!(module, ModuleId::Unnamed(_)) && has(&Audience::AllUnnamed)
}

#[derive(Serialize, Deserialize)]
struct SavedModule {
    id: u32,
    info: ModuleInfo,
    object: Cell,
    reads: Vec<Audience>,
}

#[derive(Serialize, Deserialize)]
struct SavedGraph {
    modules: Vec<SavedModule>,
    packages: Vec<(LoaderId, SavedSymbol, Package)>,
    last_id: u32,
    boot_unnamed: Option<Cell>,
}

impl Graph {
    fn remove_modules(&mut self, is_gone: impl Fn(u32, &Module) -> bool) -> Set<ModuleId> {
        let mut gone = Set::default();
        for (id, module) in self.modules.extract_if(|&id, module| is_gone(id, module)) {
            // SAFETY: only the record had the cell.
            unsafe { module.object.free() };
            gone.insert(ModuleId::Named(id));
        }
        gone
    }

    fn package_of(&self, class: ClassId) -> Option<&Package> {
        self.packages.get(&(class.loader, class.package?))
    }

    fn module_of(&self, class: ClassId) -> ModuleId {
        match self.package_of(class) {
            Some(package) => ModuleId::Named(package.module),
            None if self.last_id == 0 || class.element().is_primitive() => ModuleId::Named(BASE),
            None => ModuleId::Unnamed(class.loader),
        }
    }

    fn save(&self) -> SavedGraph {
        let mut modules = Vec::new();
        for (&id, module) in &self.modules {
            let mut reads = Vec::from_iter(module.reads.iter().copied());
            reads.sort();
            modules.push(SavedModule { id, info: ModuleInfo::clone(&module.info), object: module.object, reads });
        }
        modules.sort_by_key(|module| module.id);
        let mut packages = Vec::new();
        for (&(loader, name), package) in &self.packages {
            packages.push((loader, SavedSymbol::from(name.0), package.clone()));
        }
        packages.sort_by_key(|&(loader, name, _)| (loader, name));
        SavedGraph { modules, packages, last_id: self.last_id, boot_unnamed: self.boot_unnamed }
    }

    /// # Safety
    /// `saved` is from the dump whose metadata is mapped.
    unsafe fn restore(saved: SavedGraph) -> Self {
        let modules = saved.modules.into_iter().map(|SavedModule { id, info, object, reads }| {
            (id, Module { info: Arc::new(info), object, reads: Set::from_iter(reads), is_transformed: false })
        });
        // SAFETY: the caller's contract.
        let packages = saved.packages.into_iter().map(|(loader, name, it)| ((loader, unsafe { name.symbol() }), it));
        Self {
            modules: modules.collect(),
            packages: packages.collect(),
            last_id: saved.last_id,
            boot_unnamed: saved.boot_unnamed,
        }
    }
}

impl Modules {
    fn graph(&self) -> &RwLock<Graph> {
        self.graph.get_or_init(|| {
            let Some(bytes) = self.archived.get() else { return RwLock::default() };
            let saved = saved::decode(bytes).unwrap_or_else(|| crate::fatal("the archive's module graph is damaged"));
            // SAFETY: the contract of `Modules::restore`.
            RwLock::new(unsafe { Graph::restore(saved) })
        })
    }

    pub fn module_of(&self, class: ClassId) -> ModuleId {
        self.graph().read().module_of(class)
    }

    /// `None` for an unnamed module, and for `java.base` until it is defined.
    pub fn info(&self, module: ModuleId) -> Option<Arc<ModuleInfo>> {
        let ModuleId::Named(id) = module else { return None };
        self.graph().read().modules.get(&id).map(|module| module.info.clone())
    }

    /// The named module that has this package in this loader.
    pub fn with_package(&self, loader: LoaderId, package: Symbol) -> Option<ModuleId> {
        self.graph().read().packages.get(&(loader, package)).map(|package| ModuleId::Named(package.module))
    }

    /// Whether every module may use the class's package.
    pub fn is_exported_to_all(&self, class: ClassId) -> bool {
        let graph = self.graph().read();
        let ModuleId::Named(id) = graph.module_of(class) else { return true };
        let package = class.package.and_then(|package| graph.packages.get(&(class.loader, package)));
        graph.modules.get(&id).is_some_and(|module| module.info.is_open)
            || package.is_some_and(|package| package.exported_to.contains(&Audience::Everyone))
    }

    pub fn is_base_defined(&self) -> bool {
        self.graph().read().last_id >= BASE
    }

    /// Forgets the boot layer of an archive, so that the library can define another.
    pub fn keep_only_base(&self) {
        let graph = &mut *self.graph().write();
        graph.remove_modules(|id, _| id != BASE);
        graph.packages.retain(|_, package| package.module == BASE);
        graph.packages.values_mut().for_each(|package| package.exported_to.clear());
    }

    /// Whether `java.base` is the only module.
    pub fn has_only_base(&self) -> bool {
        self.graph().read().modules.len() == 1
    }

    pub fn has_module(&self, loader: LoaderId, name: &str) -> bool {
        self.graph().read().modules.values().any(|module| module.info.loader == loader && module.info.name == name)
    }

    pub fn add_reads(&self, from: ModuleId, to: Audience) {
        if let ModuleId::Named(id) = from {
            self.graph().write().modules.entry(id).and_modify(|module| _ = module.reads.insert(to));
        }
    }

    pub fn add_exports(&self, loader: LoaderId, package: Symbol, to: Audience) {
        self.graph().write().packages.entry((loader, package)).and_modify(|package| package.exported_to.push(to));
    }

    pub(super) fn barrier(&self, from: ClassId, to: ClassId) -> Option<Barrier> {
        let graph = self.graph().read();
        let (reader, owner) = (graph.module_of(from), graph.module_of(to));
        if reader == owner {
            return None;
        }
        if let ModuleId::Named(id) = reader
            && owner != ModuleId::Named(BASE)
            && !includes(|audience| graph.modules.get(&id).is_some_and(|module| module.reads.contains(audience)), owner)
        {
            return Some(Barrier::NotRead);
        }
        let package = graph.package_of(to)?;
        let is_open = graph.modules.get(&package.module).is_some_and(|module| module.info.is_open);
        (!is_open && !includes(|audience| package.exported_to.contains(audience), reader))
            .then_some(Barrier::NotExported)
    }

    /// The graph is encoded by itself, so that a start need not wait for it.
    pub(super) fn save(&self) -> Vec<u8> {
        saved::encode(&self.graph().read().save())
    }

    /// # Safety
    /// `saved` is from the dump whose metadata is mapped.
    pub(super) unsafe fn restore(&'static self, saved: &[u8]) {
        self.archived.get_or_init(|| saved.into());
        startup_tasks::offer(|| _ = self.graph());
    }

    pub(super) fn forget(&self, dead: &Set<LoaderId>) {
        let graph = &mut *self.graph().write();
        let mut gone = graph.remove_modules(|_, module| dead.contains(&module.info.loader));
        gone.extend(dead.iter().map(|&loader| ModuleId::Unnamed(loader)));
        let is_live = |audience: &Audience| !matches!(audience, Audience::One(module) if gone.contains(module));
        graph.packages.retain(|(loader, _), _| !dead.contains(loader));
        graph.packages.values_mut().for_each(|package| package.exported_to.retain(is_live));
        graph.modules.values_mut().for_each(|module| module.reads.retain(is_live));
    }
}

impl<'s> Thread<'s> {
    /// Defines a named module. The caller has checked that its loader has none of these packages.
    pub fn define_module(&mut self, object: Handle, info: ModuleInfo, packages: &[Symbol]) -> JavaResult<()> {
        let (fields, loader) = (&self.vm.known().fields, info.loader);
        let is_built_in = super::loaders::is_built_in(loader);
        if !is_built_in {
            self.keep_object_with_loader(loader, object)?;
        }
        let cell = self.new_cell(Some(object), if is_built_in { Strength::Strong } else { Strength::Unloadable });
        let module =
            Module { info: Arc::new(info), object: self.metadata(cell)?, reads: Set::default(), is_transformed: false };
        let mut symbols = HeldSymbols::default();
        for package in packages {
            symbols.hold(package.bytes());
        }
        self.vm.classes.groups.lock(self.vm.classes.loaders.get(loader).identity().group).hold(symbols);
        let mut graph = self.vm.classes.modules.graph().write();
        graph.last_id += 1;
        let id = graph.last_id;
        graph.modules.insert(id, module);
        graph
            .packages
            .extend(packages.iter().map(|&name| ((loader, name), Package { module: id, exported_to: Vec::new() })));
        drop(graph);
        object.set(self, fields.module_id, id);
        if id == BASE {
            for class in self.loaded_classes() {
                self.scope(|thread| thread.mirror(class).set_object(thread, fields.class_module, object));
            }
        }
        Ok(())
    }

    pub fn set_boot_unnamed_module(&mut self, object: Handle) -> JavaResult<()> {
        let cell = self.metadata(self.new_cell(Some(object), Strength::Strong))?;
        self.vm.classes.modules.graph().write().boot_unnamed = Some(cell);
        Ok(())
    }

    /// The module that a `java.lang.Module` stands for.
    pub fn module_id(&mut self, object: Handle) -> JavaResult<ModuleId> {
        let fields = &self.vm.known().fields;
        match object.get(self, fields.module_id) {
            0 => self.loader_id(object.get_object(self, fields.module_loader)).map(ModuleId::Unnamed),
            id => Ok(ModuleId::Named(id)),
        }
    }

    /// The `java.lang.Module` of a class. `None` until that module is defined.
    pub fn module_object(&self, class: ClassId) -> Option<Handle<'s>> {
        let graph = self.vm.classes.modules.graph().read();
        match graph.module_of(class) {
            ModuleId::Named(id) => self.load_cell(graph.modules.get(&id)?.object),
            ModuleId::Unnamed(LoaderId::BOOT) => self.load_cell(graph.boot_unnamed?),
            ModuleId::Unnamed(loader) => {
                self.loader_object(loader)?.get_object(self, self.vm.known().fields.loader_unnamed_module)
            }
        }
    }

    /// The named modules, and the unnamed ones of the loaders that have classes or named modules.
    pub fn all_modules(&self) -> Vec<Handle<'s>> {
        let mut loaders: Set<_> = self.loaded_classes().into_iter().map(|class| class.loader).collect();
        let unnamed =
            |loader| self.loader_object(loader)?.get_object(self, self.vm.known().fields.loader_unnamed_module);
        let graph = self.vm.classes.modules.graph().read();
        loaders.extend(graph.packages.keys().map(|&(loader, _)| loader));
        let cells = graph.modules.values().map(|module| module.object).chain(graph.boot_unnamed);
        cells.filter_map(|cell| self.load_cell(cell)).chain(loaders.into_iter().filter_map(unnamed)).collect()
    }

    /// The `java.lang.Module` of the loader that has this package, if it is a named one.
    pub fn named_module_object(&self, loader: LoaderId, package: Symbol) -> Option<Handle<'s>> {
        let graph = self.vm.classes.modules.graph().read();
        self.load_cell(graph.modules.get(&graph.packages.get(&(loader, package))?.module)?.object)
    }

    /// Notes that an agent has changed a class of this package. True if it is the first of a named module.
    pub fn note_transformed(&self, loader: LoaderId, package: Symbol) -> bool {
        let mut graph = self.vm.classes.modules.graph().write();
        let id = graph.packages.get(&(loader, package)).map(|package| package.module);
        let module = id.and_then(|id| graph.modules.get_mut(&id));
        module.is_some_and(|module| !std::mem::replace(&mut module.is_transformed, true))
    }

    fn describe_module_and_loader(&self, class: ClassId) -> String {
        let modules = &self.vm.classes.modules;
        let module = match modules.module_of(class) {
            ModuleId::Named(BASE) => "module java.base".into(),
            id => modules.info(id).map_or_else(
                || "unnamed module".into(),
                |info| match info.version.as_ref().filter(|_| !info.is_part_of_jdk()) {
                    Some(version) => format!("module {}@{version}", info.name),
                    None => format!("module {}", info.name),
                },
            ),
        };
        format!("{module} of loader {}", self.describe_loader(class.loader))
    }

    /// As in `java.lang.String is in module java.base of loader 'bootstrap'`.
    pub fn describe_place(&self, class: ClassId) -> String {
        format!("{class} is in {}", self.describe_module_and_loader(class))
    }

    /// The same, with the parent of a loader that is not built in.
    pub(crate) fn describe_lineage(&self, class: ClassId) -> String {
        let is_custom = |loader: &Handle| !super::loaders::is_class_of_built_in(loader.class(self));
        let parent = self.loader_object(class.loader).filter(is_custom).map(|loader| {
            let parent = loader.get_object(self, self.vm.known().fields.loader_parent);
            format!(", parent loader {}", self.describe_loader_object(parent))
        });
        self.describe_place(class) + &parent.unwrap_or_default()
    }

    /// Where two classes are, for the end of an error message.
    pub fn describe_places(&self, one: ClassId, other: ClassId) -> String {
        let modules = &self.vm.classes.modules;
        if modules.module_of(one) == modules.module_of(other) {
            return format!("{one} and {other} are in {}", self.describe_module_and_loader(one));
        }
        [one, other].map(|class| self.describe_place(class)).join("; ")
    }
}

impl ModuleInfo {
    fn is_part_of_jdk(&self) -> bool {
        self.location
            .as_ref()
            .is_some_and(|location| location.starts_with("jrt:/java.") || location.starts_with("jrt:/jdk."))
    }
}
