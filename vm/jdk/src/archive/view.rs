//! The VM as a dumper sees it. The dumper chooses the steps, and this knows what each means for the class library.

use std::marker::PhantomData;

use bromo_classfile::mutf8;
use bromo_engine::classes::{self, symbol};
use bromo_engine::compilation::Training;
use bromo_engine::errors::Error;
use bromo_engine::{Handle, JavaResult, Thread, serve_subsystem};
use bromo_layout::{Bci, BodyId, ClassId, FieldId, LoaderId, MethodId};
use bromo_runtime::{
    ArchivedObject, ClassSource, CodeTarget, DumpRequest, DumpView, MethodName, MethodProfile, Section, Sections,
    TrainingRun,
};

use super::application::{self, DUMP_SOURCES, DumpSources, Kind};
use super::tables::LibraryTables;
use super::{
    ModuleOptions, accessors, call_sites, class_path, environment, initialization, launcher_classes, process_state,
    repair, security,
};
use crate::{JavaThread, boot, jdk, known, launch, libjava, threads};

struct Dump {
    application_loader: LoaderId,
    modules: ModuleOptions,
    /// Whether the training run has installed a security manager.
    has_manager: bool,
    /// Only such an archive is used under a debugger.
    has_only_the_jdk: bool,
    cleared: Option<ClearedEnvironment>,
    training: Training,
    code: Option<Vec<u8>>,
    custom_classes: Option<Vec<ClassId>>,
    /// It stays on the thread that has booted the library.
    thread: PhantomData<*const ()>,
}

struct ClearedEnvironment {
    /// The statics that each start sets again.
    statics: Vec<FieldId>,
    /// The properties that may have been read until then.
    properties: Vec<String>,
}

/// Runs a step, and turns its exception into a message.
fn step<R>(work: impl FnOnce(&mut Thread) -> JavaResult<R>) -> Result<R, String> {
    serve_subsystem(|thread| work(thread).map_err(|_| launch::describe_exception(thread)))
}

/// A list may be out of date, or name classes that cannot be linked. The run that needs one will meet the error itself.
fn unless_unlinkable<R: Default>(thread: &mut Thread, outcome: JavaResult<R>) -> JavaResult<R> {
    outcome.or_else(|thrown| {
        thread.catch(thrown, Error::LINKAGE).or_else(|thrown| thread.catch(thrown, Error::SECURITY))?;
        Ok(R::default())
    })
}

/// Runs the library's first two phases.
pub(crate) fn start(
    thread: &mut Thread,
    request: &DumpRequest<'_>,
    training: TrainingRun<'_>,
) -> Result<Box<dyn DumpView>, String> {
    if !jdk().settings.is_dumping || known::try_known().is_some() {
        return Err("the class library was not opened for a dump, or has booted already".into());
    }
    libjava::open().map_err(|cause| cause.0)?;
    let application_loader = boot_library(thread).map_err(|_| launch::describe_exception(thread))?;
    let modules = ModuleOptions { path: request.module_path.map(Into::into), roots: request.root_modules.into() };
    *DUMP_SOURCES.lock() = DumpSources::new(request.class_path, modules.jars(), training.defined, application_loader);
    let dump = Dump {
        application_loader,
        modules,
        has_manager: security::was_installed(training.loaded),
        has_only_the_jdk: request.class_path.is_empty() && request.module_path.is_none(),
        cleared: None,
        training: Training::default(),
        code: None,
        custom_classes: None,
        thread: PhantomData,
    };
    for name in repair::CLASSES {
        dump.load(thread, name).map_err(|_| launch::describe_exception(thread))?;
    }
    Ok(Box::new(dump))
}

/// Returns the application's loader.
fn boot_library(thread: &mut Thread) -> JavaResult<LoaderId> {
    if !thread.scope(|thread| boot::run_first_phases(thread, environment::rehearse_decoding))? {
        return Err(thread.throw(Error::INTERNAL, "the module system did not start"));
    }
    let loader = repair::application_loader(thread)?;
    thread.loader_id(Some(loader))
}

/// An array of the main thread and then those that were held back. None of them belongs to this process any more.
fn release_threads<'s>(thread: &mut Thread<'s>) -> JavaResult<Handle<'s>> {
    let all: Vec<_> = [thread.java_thread()].into_iter().chain(threads::held_back(thread)).collect();
    let array = thread.new_object_array(known().classes.thread, all)?;
    if let Some(main) = thread.java_thread() {
        JavaThread(main).set_data(thread, None);
    }
    Ok(array)
}

impl Dump {
    fn load(&self, thread: &mut Thread, name: &str) -> JavaResult<Option<ClassId>> {
        if !application::exists(thread, name)? {
            return Ok(None);
        }
        let Some(class) = classes::load(thread, self.application_loader, symbol(mutf8::from_str(name)))? else {
            return Ok(None);
        };
        classes::link(thread, class)?;
        Ok(Some(class))
    }

    /// Whether a security manager may have to be asked about what the class refers to.
    fn needs_security_checks(&self, class: ClassId) -> bool {
        class.loader == self.application_loader && (self.has_manager || security::may_install(class))
    }

    /// What the application may access depends on the modules, and a dump has only the usual ones.
    fn may_resolve_for(&self, class: ClassId) -> bool {
        (self.modules.is_empty() || class.loader != self.application_loader) && !self.needs_security_checks(class)
    }

    /// Clears the environment, unless that has been done.
    fn ensure_cleared(&mut self) -> Result<&mut ClearedEnvironment, String> {
        let cleared = match self.cleared.take() {
            Some(cleared) => cleared,
            None => step(|thread| {
                let statics = environment::clear(thread)?;
                Ok(ClearedEnvironment { statics, properties: process_state::consulted_properties(thread) })
            })?,
        };
        Ok(self.cleared.insert(cleared))
    }
}

impl DumpView for Dump {
    fn is_launcher_class(&self, name: &str) -> bool {
        launcher_classes::contains(name)
    }

    fn load_class(&mut self, name: &str) -> Result<Option<ClassId>, String> {
        step(|thread| {
            let outcome = self.load(thread, name);
            unless_unlinkable(thread, outcome)
        })
    }

    fn has_self_contained_initializer(&self, class: ClassId) -> bool {
        initialization::is_self_contained(class)
    }

    fn has_observable_initializer(&self, class: ClassId) -> bool {
        initialization::is_observable(class)
    }

    fn initialize(&mut self, class: ClassId) -> Result<(), String> {
        // The properties that it reads would go unnoted.
        if self.cleared.is_some() && initialization::is_observable(class) {
            return Err(format!("{class} cannot be initialised once the environment is cleared"));
        }
        step(|thread| classes::initialize(thread, class))
    }

    fn link_call_site(&mut self, method: MethodId, bci: Bci) -> Result<(), String> {
        if self.cleared.is_some() {
            return Err(format!("a call site of {method} cannot be linked once the environment is cleared"));
        }
        if self.needs_security_checks(method.class()) {
            return Ok(());
        }
        step(|thread| {
            let outcome = call_sites::link(thread, method, bci, self.may_resolve_for(method.class()));
            unless_unlinkable(thread, outcome)
        })
    }

    fn warm_up_method_handles(&mut self) -> Result<(), String> {
        if self.cleared.is_some() {
            return Err("method handles cannot be made once the environment is cleared".into());
        }
        step(call_sites::warm_up_concatenation)?;
        step(accessors::warm_up)
    }

    fn clear_environment(&mut self) -> Result<(), String> {
        self.ensure_cleared().map(drop)
    }

    fn add_profiles(&mut self, profiles: &[(&MethodName, &MethodProfile)]) -> Result<(), String> {
        step(|thread| self.training.add(thread, profiles))
    }

    fn resolve_instructions(&mut self, class: ClassId) {
        if self.may_resolve_for(class) {
            serve_subsystem(|thread| thread.resolve_instructions_ahead(class));
        }
    }

    fn compile(&mut self, target: CodeTarget<'_>) -> Result<(), String> {
        if self.code.is_some() {
            return Err("the code has been compiled already".into());
        }
        let remade = self.ensure_cleared()?.statics.clone();
        let is_settled = |body: BodyId| self.may_resolve_for(body.class);
        let code = step(|thread| self.training.compile(thread, target, &remade, self.has_only_the_jdk, is_settled))?;
        self.code = Some(code);
        Ok(())
    }

    fn add_custom_classes(&mut self, files: &[(u32, &[u8])]) -> Result<(), String> {
        if self.custom_classes.is_some() {
            return Err("the classes of custom loaders have been added already".into());
        }
        self.custom_classes = Some(step(|thread| thread.add_custom_classes(files, self.application_loader))?);
        Ok(())
    }

    fn class_sources(&self) -> Vec<(ClassId, ClassSource)> {
        let custom = self.custom_classes.iter().flatten().map(|&class| (class, ClassSource::CustomLoader));
        custom.chain(serve_subsystem(|thread| DUMP_SOURCES.lock().describe(thread))).collect()
    }

    fn called_natives(&self) -> Vec<MethodId> {
        serve_subsystem(|thread| process_state::called_natives(thread).collect())
    }

    fn is_harmless_native(&self, method: MethodId) -> bool {
        process_state::is_harmless(method)
    }

    fn processor_count_reader(&self) -> Option<String> {
        process_state::processor_count_reader()
    }

    fn save(
        mut self: Box<Self>,
        first_used: &[ClassId],
        audit: &mut dyn FnMut(&ArchivedObject) -> Option<String>,
    ) -> Result<Sections, String> {
        let mut properties = std::mem::take(&mut self.ensure_cleared()?.properties);
        serve_subsystem(|thread| {
            let root = release_threads(thread).map_err(|_| launch::describe_exception(thread))?;
            let mut inputs = std::mem::take(&mut *DUMP_SOURCES.lock());
            inputs.finish(&thread.loaded_classes());
            let jars = class_path::encode(inputs.needed_jars());
            if inputs.sources.iter().any(|source| source.kind != Kind::Module && !source.classes.is_empty()) {
                properties.push(security::PROPERTY.into());
            }
            let tables = LibraryTables {
                initializers: process_state::native_initializers(thread),
                packages: jdk().boot_loader.package_symbols(),
                sources: inputs.sources,
            };
            let mut inspect = |thread: &Thread, object: Handle| audit(&process_state::describe_object(thread, object));
            let mut sections = thread.save_archive(root, &tables.encode(), first_used, &mut inspect)?;
            sections[Section::Properties as usize] = properties.join("\n").into();
            sections[Section::ClassPath as usize] = jars;
            sections[Section::ModulePath as usize] = self.modules.signature();
            sections[Section::Code as usize] = self.code.take().unwrap_or_default();
            Ok(sections)
        })
    }
}
