//! Taking the snapshot.

use std::path::PathBuf;

use bromo_classfile::bytecode::{self, Instruction, InvokeKind};
use bromo_classfile::{descriptor, mutf8};
use bromo_engine::classes::{self, Known, symbol};
use bromo_engine::execution::exceptions::Error;
use bromo_engine::{Handle, JavaResult, Thread, Value};
use bromo_layout::{BasicType, ClassId, LoaderId};
use bromo_runtime::{Section, Snapshot};

use super::application::{self, Shelf};
use super::plan::Plan;
use super::{ModuleOptions, audit, class_path, initialization, inventory, repair};
use crate::known::NamedFields;
use crate::{JavaThread, Settings, boot, jdk, known, launch, reflection, release, threads};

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
pub struct Contents<'a> {
    pub class_path: &'a std::ffi::OsStr,
    pub modules: ModuleOptions,
    pub classes: Vec<&'a str>,
    /// The class that has it, and the name and descriptor of its call site.
    pub lambdas: Vec<[&'a str; 3]>,
}

/// The settings of a VM that is to dump. Its process must have no environment but `JAVA_HOME`, and no terminal.
pub fn dump_settings(home: PathBuf, release: u32) -> Settings {
    let marked =
        ["user.dir", "user.home", "user.name", "java.io.tmpdir", "java.library.path", "java.class.path", "os.version"];
    let mut properties: Vec<_> = marked.map(|name| (name.into(), format!("/{MARK}").into())).into();
    properties.extend(["user.language", "user.country", "user.timezone"].map(|name| (name.into(), MARK.into())));
    Settings { properties, processors: MARKED_PROCESSORS, is_dumping: true, ..Settings::new(home, release) }
}

/// Boots the library, gets `contents` ready, and takes the snapshot.
pub fn dump(thread: &mut Thread, contents: &Contents<'_>) -> Result<Snapshot, String> {
    jdk().open_libjava().map_err(|cause| cause.0)?;
    let Prepared { root, properties, first_used } =
        prepare(thread, contents).map_err(|_| launch::describe_exception(thread))?;
    let mut shelf = std::mem::take(&mut *jdk().shelf.lock());
    shelf.finish(&thread.loaded_classes());
    let (jars, classes) = (class_path::encode(shelf.needed_jars()), inventory::take(thread, &shelf.sources));
    let (initializers, packages) = (audit::native_initializers(thread), jdk().boot_loader.package_symbols());
    let plan = Plan { initializers, packages, sources: shelf.sources }.to_bytes();
    audit::check_natives(thread)?;
    let mut snapshot = thread.take_snapshot(root, &plan, &first_used, &mut audit::inspect)?;
    snapshot[Section::Properties as usize] = properties.join("\n").into();
    snapshot[Section::ClassPath as usize] = jars;
    snapshot[Section::ModulePath as usize] = contents.modules.signature();
    snapshot[Section::Inventory as usize] = classes;
    Ok(snapshot)
}

struct Prepared {
    /// Of the image.
    root: Handle,
    /// Those that may have been read.
    properties: Vec<String>,
    /// The classes that boot the library and launch a program.
    first_used: Vec<ClassId>,
}

fn prepare(thread: &mut Thread, contents: &Contents<'_>) -> JavaResult<Prepared> {
    if !thread.scope(boot::run_first_phases)? {
        return Err(thread.throw(Error::INTERNAL, "the module system did not start"));
    }
    let loader = repair::application_loader(thread).and_then(|object| thread.loader_id(Some(object)))?;
    *jdk().shelf.lock() = Shelf::new(contents.class_path, contents.modules.jars(), loader);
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
    for &[class, name, descriptor] in &contents.lambdas {
        attempt(thread, |thread| {
            load(thread, class)?.map_or(Ok(()), |class| link_lambdas(thread, class, name, descriptor))
        })?;
    }
    thread.scope(warm_up_concatenation)?;
    initialization::run_self_contained(thread)?;
    forget_environment(thread)?;
    let properties = audit::consulted_properties(thread);
    initialization::run_trivial(thread)?;
    // What the application may access depends on the modules, and a dump has only the usual ones.
    let is_settled = |class: &ClassId| contents.modules.is_empty() || class.loader != loader;
    thread.loaded_classes().into_iter().filter(is_settled).for_each(|class| thread.link_quiet_instructions(class));
    let all = [thread.java_thread()].into_iter().chain(threads::held_back(thread)).collect::<Vec<_>>();
    let root = thread.new_array_from(known().classes.thread, all, |_, object| Ok(object))?;
    thread.java_thread().into_iter().for_each(|main| JavaThread(main).set_data(thread, None));
    Ok(Prepared { root, properties, first_used })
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

/// Whether linking the call site runs only the JDK's code, and none that the application could notice.
fn is_quiet_site(thread: &mut Thread, class: ClassId, index: u16) -> JavaResult<bool> {
    let Some(pool) = class.pool else { return Ok(false) };
    let site = pool.member(index);
    let bootstrap = pool.member(pool.pair(pool.bootstraps[usize::from(site.class)].method).1);
    match (pool.symbol(bootstrap.class).bytes(), bootstrap.name.bytes()) {
        (b"java/lang/invoke/StringConcatFactory" | b"java/lang/runtime/ObjectMethods", _) => Ok(true),
        // Making a lambda initialises those of its interfaces that have default methods.
        (b"java/lang/invoke/LambdaMetafactory", name) if name == b"metafactory" || class.loader == LoaderId::BOOT => {
            let made = classes::class_for_descriptor(
                thread,
                class,
                descriptor::return_type(site.descriptor.bytes()).descriptor,
            )?;
            Ok(!initialization::runs_code(made))
        }
        _ => Ok(false),
    }
}

fn link_lambdas(thread: &mut Thread, class: ClassId, name: &str, descriptor: &str) -> JavaResult<()> {
    for method in class.methods.ids() {
        let body = method.body();
        for (bci, instruction) in bytecode::instructions(body.code.items()) {
            if let Instruction::Invoke(InvokeKind::Dynamic, index) = instruction
                && body.pool.member(index).name.is(name)
                && body.pool.member(index).descriptor.is(descriptor)
                && is_quiet_site(thread, class, index)?
            {
                thread.link_call_site_ahead(method, bci)?;
            }
        }
    }
    Ok(())
}

/// The JDK's own classes do not concatenate through `invokedynamic`, so the forms for the usual shapes are made here.
fn warm_up_concatenation(thread: &mut Thread) -> JavaResult<()> {
    use BasicType::{Boolean, Char, Double, Int, Long, Reference};
    const KINDS: [BasicType; 6] = [Reference, Int, Long, Char, Boolean, Double];
    let (core, factory) = (thread.vm.known(), thread.boot_class("java/lang/invoke/StringConcatFactory")?);
    let lookups = thread.boot_class("java/lang/invoke/MethodHandles$Lookup")?;
    let lookup = thread.mirror(lookups).get_object(thread, Known::offset(lookups, "IMPL_LOOKUP"));
    let make = factory.methods.ids().find(|method| method.name.is("makeConcatWithConstants"));
    let make = make.ok_or_else(|| thread.throw(Error::NO_SUCH_METHOD, "makeConcatWithConstants"))?;
    classes::initialize(thread, factory)?;
    let singles = KINDS.map(|kind| vec![kind]);
    let pairs = KINDS[..3].iter().flat_map(|&first| KINDS[..3].iter().map(move |&second| vec![first, second]));
    let triples = (0..8).map(|bits: usize| (0..3).map(|at| KINDS[bits >> at & 1]).collect());
    for shape in singles.into_iter().chain(pairs).chain(triples).chain([vec![Reference; 4]]) {
        let class_of = |&kind: &BasicType| if kind == Reference { core.classes.string } else { core.class_of(kind) };
        let types = [
            thread.mirror(core.classes.string).into(),
            reflection::class_array(thread, shape.iter().map(class_of))?.into(),
        ];
        let descriptor = "(Ljava/lang/Class;[Ljava/lang/Class;)Ljava/lang/invoke/MethodType;";
        let shape_type = thread.call_static(known().classes.method_type, "methodType", descriptor, &types)?;
        for recipe in ["\u{1}".repeat(shape.len()), "-\u{1}".repeat(shape.len()), "-\u{1}".repeat(shape.len()) + "-"] {
            let (recipe, constants) =
                (thread.new_string(&recipe)?.into(), thread.new_array_of(core.classes.object, 0)?);
            thread.call(make, &[lookup.into(), recipe, shape_type, recipe, constants.into()])?;
        }
    }
    Ok(())
}

/// Clears what [`repair`] makes again.
fn forget_environment(thread: &mut Thread) -> JavaResult<()> {
    let clear = |thread: &Thread, field: bromo_layout::FieldId| {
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
    if release().groups_list_threads { remove_main_from_group(thread) } else { Ok(()) }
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
