//! Making the archive.

use std::collections::HashSet;
use std::path::PathBuf;

use bromo_classfile::mutf8;
use bromo_engine::classes::{self, symbol};
use bromo_engine::compilation::{CodeTarget, Training};
use bromo_engine::execution::exceptions::Error;
use bromo_engine::{Handle, JavaResult, Thread, Value};
use bromo_layout::{BasicType, ClassId, FieldId};
use bromo_runtime::{MethodName, MethodProfile, Section, Sections};

use super::application::{self, Kind, Shelf};
use super::plan::Plan;
use super::{ModuleOptions, accessors, audit, call_sites, class_path, initialization, inventory, repair, security};
use crate::known::NamedFields;
use crate::{JavaThread, Settings, boot, jdk, known, launch, release, threads};

/// Stands in every made-up property, so that a string which comes from one can be told.
pub(super) const MARK: &str = "@dump@";
/// The same for the number of processors.
pub(super) const MARKED_PROCESSORS: usize = 0x0bad_c0de;

/// The starts of the names of classes that find and load a main class. They are laid out together, on few pages.
const LAUNCH_CLASSES: &[&str] = &[
    "java/io/File",
    "java/io/RandomAccessFile",
    "java/lang/Named",
    "java/lang/PublicMethods",
    "java/lang/Runtime",
    "java/lang/Shutdown",
    "java/lang/ThreadLocal",
    "java/net/URL",
    "java/nio/ByteBufferAs",
    "java/nio/CharBuffer",
    "java/nio/HeapCharBuffer",
    "java/nio/LongBuffer",
    "java/nio/file/",
    "java/security/",
    "java/util/ArrayDeque",
    "java/util/IdentityHashMap",
    "java/util/Locale",
    "java/util/concurrent/ConcurrentHashMap",
    "java/util/concurrent/TimeUnit",
    "java/util/jar/",
    "java/util/zip/",
    "jdk/internal/loader/",
    "jdk/internal/misc/",
    "jdk/internal/perf/",
    "jdk/internal/util/",
    "sun/launcher/",
    "sun/net/",
    "sun/nio/cs/",
    "sun/nio/fs/",
    "sun/security/",
    "sun/util/locale/BaseLocale",
    "sun/util/locale/LocaleUtils",
];

/// What to have ready, beyond what booting needs.
#[derive(Default)]
pub struct Contents<'a> {
    pub class_path: &'a std::ffi::OsStr,
    pub modules: ModuleOptions,
    pub classes: Vec<&'a str>,
    /// The classes that the program defines itself, which are left out.
    pub defined: Vec<&'a str>,
    /// The class that has it, and the name and descriptor of its call site.
    pub lambdas: Vec<[&'a str; 3]>,
    /// The same for calls of signature-polymorphic methods.
    pub invokers: Vec<[&'a str; 3]>,
    /// Class files, each with the number of its custom loader.
    pub custom_classes: Vec<(u32, &'a [u8])>,
    pub profiles: Vec<(&'a MethodName, &'a MethodProfile)>,
    /// Without one, the archive has profiles but no code.
    pub code_target: Option<CodeTarget<'a>>,
}

/// The settings of a VM that is to dump. Its process must have no environment but `JAVA_HOME`, and no terminal.
pub fn dump_settings(home: PathBuf, release: u32) -> Settings {
    let marked =
        ["user.dir", "user.home", "user.name", "java.io.tmpdir", "java.library.path", "java.class.path", "os.version"];
    let mut properties: Vec<_> = marked.map(|name| (name.into(), format!("/{MARK}").into())).into();
    properties.extend(["user.language", "user.country", "user.timezone"].map(|name| (name.into(), MARK.into())));
    Settings { properties, processors: MARKED_PROCESSORS, is_dumping: true, ..Settings::new(home, release) }
}

/// Boots the library, gets `contents` ready, and makes the archive.
pub fn dump(thread: &mut Thread, contents: &Contents<'_>) -> Result<Sections, String> {
    jdk().open_libjava().map_err(|cause| cause.0)?;
    let Prepared { root, mut properties, first_used, orphans, code } =
        prepare(thread, contents).map_err(|_| launch::describe_exception(thread))?;
    let mut shelf = std::mem::take(&mut *jdk().shelf.lock());
    shelf.finish(&thread.loaded_classes());
    let (jars, classes) = (class_path::encode(shelf.needed_jars()), inventory::take(thread, &shelf.sources, &orphans));
    if shelf.sources.iter().any(|source| source.kind != Kind::Module && !source.classes.is_empty()) {
        properties.push(security::PROPERTY.into());
    }
    let (initializers, packages) = (audit::native_initializers(thread), jdk().boot_loader.package_symbols());
    let plan = Plan { initializers, packages, sources: shelf.sources }.to_bytes();
    audit::check_natives(thread)?;
    let mut sections = thread.save_archive(root, &plan, &first_used, &mut audit::inspect)?;
    sections[Section::Properties as usize] = properties.join("\n").into();
    sections[Section::ClassPath as usize] = jars;
    sections[Section::ModulePath as usize] = contents.modules.signature();
    sections[Section::Inventory as usize] = classes;
    sections[Section::Code as usize] = code;
    Ok(sections)
}

struct Prepared<'s> {
    /// Of the image.
    root: Handle<'s>,
    /// Those that may have been read.
    properties: Vec<String>,
    /// The classes that boot the library and launch a program.
    first_used: Vec<ClassId>,
    /// The classes of custom loaders.
    orphans: Vec<ClassId>,
    code: Vec<u8>,
}

fn prepare<'s>(thread: &mut Thread<'s>, contents: &Contents<'_>) -> JavaResult<Prepared<'s>> {
    if !thread.scope(boot::run_first_phases)? {
        return Err(thread.throw(Error::INTERNAL, "the module system did not start"));
    }
    let loader = repair::application_loader(thread).and_then(|object| thread.loader_id(Some(object)))?;
    *jdk().shelf.lock() = Shelf::new(contents.class_path, contents.modules.jars(), &contents.defined, loader);
    let load = |thread: &mut Thread, name: &str| {
        if !application::exists(thread, name)? {
            return Ok(None);
        }
        let class = classes::load(thread, loader, symbol(mutf8::from_str(name)))?;
        class.map(|class| classes::link(thread, class).map(|()| class)).transpose()
    };
    let (early, late): (Vec<_>, Vec<_>) =
        contents.classes.iter().partition(|name| LAUNCH_CLASSES.iter().any(|start| name.starts_with(start)));
    for name in repair::CLASSES.iter().chain(early) {
        attempt(thread, |thread| load(thread, name).map(drop))?;
    }
    let first_used = thread.loaded_classes();
    for name in late {
        attempt(thread, |thread| load(thread, name).map(drop))?;
    }
    initialization::run_self_contained(thread)?;
    let has_manager = security::was_installed(&contents.classes);
    let own_classes = thread.loaded_classes().into_iter().filter(|class| class.loader == loader);
    let installers: HashSet<_> = own_classes.filter(|&class| security::may_install(class)).collect();
    let is_unchecked = |class: &ClassId| class.loader != loader || !has_manager && !installers.contains(class);
    // What the application may access depends on the modules, and a dump has only the usual ones.
    let is_settled = |class: &ClassId| (contents.modules.is_empty() || class.loader != loader) && is_unchecked(class);
    for &[class, name, descriptor] in &contents.lambdas {
        attempt(thread, |thread| {
            let class = load(thread, class)?.filter(is_unchecked);
            class.map_or(Ok(()), |class| call_sites::link_lambdas(thread, class, name, descriptor))
        })?;
    }
    for &[class, name, descriptor] in &contents.invokers {
        attempt(thread, |thread| {
            let class = load(thread, class)?.filter(is_settled);
            class.map_or(Ok(()), |class| call_sites::link_invokers(thread, class, name, descriptor))
        })?;
    }
    thread.scope(call_sites::warm_up_concatenation)?;
    thread.scope(accessors::warm_up)?;
    initialization::run_self_contained(thread)?;
    let remade = forget_environment(thread)?;
    let properties = audit::consulted_properties(thread);
    initialization::run_trivial(thread)?;
    let training = Training::new(thread, &contents.profiles)?;
    thread.loaded_classes().into_iter().filter(is_settled).for_each(|class| thread.link_quiet_instructions(class));
    let compile = |target| training.compile(thread, target, &remade, |body| is_settled(&body.class));
    let code = contents.code_target.map(compile).transpose()?.unwrap_or_default();
    let orphans = thread.add_orphans(&contents.custom_classes, loader)?;
    let all = [thread.java_thread()].into_iter().chain(threads::held_back(thread)).collect::<Vec<_>>();
    let root = thread.new_object_array(known().classes.thread, all)?;
    thread.java_thread().into_iter().for_each(|main| JavaThread(main).set_data(thread, None));
    Ok(Prepared { root, properties, first_used, orphans, code })
}

/// The first phase decodes the real user's name, home and working folder before it drops them for the made-up ones.
/// One with an accent takes another way through the code, which must leave no trace.
pub(crate) fn rehearse_decoding(thread: &mut Thread) -> JavaResult<()> {
    thread.call_static(known().classes.system, "setJavaLangAccess", "()V", &[])?;
    for text in ["e", "eé"] {
        let bytes = thread.new_primitive_array(BasicType::Byte, text.as_bytes())?;
        let arguments = [bytes.into(), thread.new_string("US-ASCII")?.into()];
        thread.construct(thread.vm.known().classes.string, "([BLjava/lang/String;)V", &arguments)?;
    }
    Ok(())
}

/// A list may be out of date, or name classes that cannot be linked. The run that needs one will meet the error itself.
fn attempt(thread: &mut Thread, work: impl FnOnce(&mut Thread) -> JavaResult<()>) -> JavaResult<()> {
    thread.scope(|thread| {
        let failure = work(thread).or_else(|thrown| thread.catch(thrown, Error::LINKAGE).map(drop));
        failure.or_else(|thrown| thread.catch(thrown, Error::SECURITY).map(drop))
    })
}

/// Clears what [`repair`] makes again, and returns the statics among that.
fn forget_environment(thread: &mut Thread) -> JavaResult<Vec<FieldId>> {
    let mut cleared = Vec::new();
    let mut clear = |thread: &Thread, field: FieldId| {
        cleared.push(field);
        thread.mirror(field.class).set_value(thread, field.offset, field.basic_type, Value::Long(0));
    };
    for (class, name) in repair::REMADE_STATICS.iter().chain(release().remade_statics) {
        let class = thread.boot_class(class)?;
        let field = class.field_named(name).ok_or_else(|| thread.throw(Error::NO_SUCH_FIELD, name))?;
        clear(thread, field);
    }
    for class in repair::REINITIALIZED {
        let class = thread.boot_class(class)?;
        classes::initialize(thread, class)?;
        let statics = class.fields.ids().filter(|field| field.flags.is_static() && field.constant_value == 0);
        statics.for_each(|field| clear(thread, field));
    }
    repair::application_loader(thread)?.write(thread, "ucp", Value::NULL);
    if release().groups_list_threads {
        remove_main_from_group(thread)?;
    }
    Ok(cleared)
}

/// The first phase adds it again.
fn remove_main_from_group(thread: &mut Thread) -> JavaResult<()> {
    let main = thread.java_thread().ok_or_else(|| thread.throw_null_pointer())?;
    let group = JavaThread(main).group(thread).ok_or_else(|| thread.throw_null_pointer())?;
    group.write(thread, "threads", Value::NULL);
    group.write(thread, "nthreads", 0);
    group.write(thread, "nUnstartedThreads", group.read(thread, "nUnstartedThreads").int() + 1);
    Ok(())
}
