//! Starting from an archive: making again what depends on this process.

use std::hash::{BuildHasher, RandomState};
use std::sync::atomic::Ordering;

use bromo_engine::archive::Restored;
use bromo_engine::classes::Known;
use bromo_engine::{Handle, JavaResult, Thread};
use bromo_runtime::events::ClassLoaded;

use super::tables::LibraryTables;
use super::{application, boot_layer, changed_jars};
use crate::known::NamedFields;
use crate::{jdk, known, signals, threads};

const VM: &str = "jdk/internal/misc/VM";
const COLLECTIONS: &str = "java/util/ImmutableCollections";
pub(super) const HASH_MAP: &str = "java/util/concurrent/ConcurrentHashMap";

/// The first phase sets these again, or the library does so when it needs them.
pub(super) const REMADE_STATICS: [(&str, &str); 12] = [
    ("java/lang/System", "props"),
    ("java/lang/System", "in"),
    ("java/lang/System", "out"),
    ("java/lang/System", "err"),
    ("java/lang/Terminator", "handler"),
    ("java/nio/charset/Charset", "defaultCharset"),
    (VM, "savedProps"),
    (VM, "directMemory"),
    (VM, "initLevel"),
    (HASH_MAP, "NCPU"),
    (COLLECTIONS, "SALT32L"),
    (COLLECTIONS, "REVERSE"),
];

/// Their initialisers run again: the first before the first phase, and the others after it.
pub(super) const REINITIALIZED: [&str; 3] =
    ["java/io/FileDescriptor", "jdk/internal/util/StaticProperty", "java/io/File"];

/// What every start needs, whatever the class list says.
pub(super) const CLASSES: [&str; 2] = ["jdk/internal/loader/URLClassPath", "java/lang/invoke/StringConcatFactory"];

pub(super) fn application_loader<'s>(thread: &mut Thread<'s>) -> JavaResult<Handle<'s>> {
    let loaders = thread.boot_class("jdk/internal/loader/ClassLoaders")?;
    thread
        .mirror(loaders)
        .get_object(thread, Known::field(loaders, "APP_LOADER"))
        .ok_or_else(|| thread.throw_null_pointer())
}

fn run_initializer(thread: &mut Thread, class: &str) -> JavaResult<()> {
    let class = thread.boot_class(class)?;
    thread.call_static(class, "<clinit>", "()V", &[]).map(drop)
}

fn set_static(thread: &mut Thread, class: &str, name: &str, value: i32) -> JavaResult<()> {
    thread.boot_class(class).map(|class| thread.mirror(class).set(thread, Known::field(class, name), value))
}

/// The order in which `Set.of` and `Map.of` iterate differs from run to run. Where they keep their elements does not.
fn choose_iteration_order(thread: &mut Thread) -> JavaResult<()> {
    let (class, salt) = (thread.boot_class(COLLECTIONS)?, RandomState::new().hash_one(()) as u32);
    thread.mirror(class).set(thread, Known::field(class, "SALT32L"), i64::from(salt));
    thread.mirror(class).set(thread, Known::field(class, "REVERSE"), salt.is_multiple_of(2));
    Ok(())
}

/// `--add-reads`, `--add-exports` and `--add-opens`, which come last in the second phase.
fn apply_module_options(thread: &mut Thread) -> JavaResult<()> {
    let (system, bootstrap) = (known().classes.system, thread.boot_class("jdk/internal/module/ModuleBootstrap")?);
    let layer = [thread.mirror(system).get_object(thread, Known::field(system, "bootLayer")).into()];
    thread.call_static(bootstrap, "addExtraReads", "(Ljava/lang/ModuleLayer;)V", &layer)?;
    thread.call_static(bootstrap, "addExtraExportsAndOpens", crate::release().extra_exports, &layer).map(drop)
}

/// They count as loaded from the start.
fn log_archived_classes(thread: &Thread) {
    if thread.vm.events.class_loaded.has_subscribers() {
        for class in thread.loaded_classes().into_iter().filter(|class| !class.is_array() && !class.is_primitive()) {
            thread.vm.events.class_loaded.publish(|| ClassLoaded { class, source: "shared objects file" });
        }
    }
}

/// Takes the place of the first two phases. Returns whether the module system has started.
pub(crate) fn run(thread: &mut Thread, restored: Restored) -> JavaResult<bool> {
    known::load(thread)?;
    // SAFETY: the engine has restored the archive that the data went with.
    let tables = unsafe { LibraryTables::decode(&restored.data) };
    let mut tables = tables.unwrap_or_else(|| bromo_engine::fatal("the archive's tables are damaged"));
    if !jdk().settings.changed_jars.is_empty() {
        let settings = &jdk().settings;
        changed_jars::drop_dependents(thread.vm, &mut tables.sources, &settings.changed_jars, settings.class_path());
    }
    log_archived_classes(thread);
    let all = restored.root.ok_or_else(|| thread.throw_null_pointer())?;
    let all: Vec<_> = (0..all.length(thread)).filter_map(|index| all.element(thread, index)).collect();
    let (&main, held_back) = all.split_first().ok_or_else(|| thread.throw_null_pointer())?;
    threads::resume_main(thread, main)?;
    jdk().boot_loader.set_archived_packages(tables.packages);
    for method in tables.initializers {
        thread.call(method, &[])?;
    }

    set_static(thread, HASH_MAP, "NCPU", jdk().settings.processors as i32)?;
    choose_iteration_order(thread)?;
    let [before, after @ ..] = REINITIALIZED;
    run_initializer(thread, before)?;
    threads::repeat_first_phase(thread, |thread| {
        thread.call_static(known().classes.system, "initPhase1", "()V", &[]).map(drop)
    })?;
    for class in after {
        run_initializer(thread, class)?;
    }
    thread.vm.is_restoring.store(false, Ordering::Release);
    for &object in held_back.iter() {
        threads::start_dormant(thread, object)?;
    }
    signals::start();

    let key = thread.new_string("java.class.path")?;
    let path = thread.call_static(
        known().classes.system,
        "getProperty",
        "(Ljava/lang/String;)Ljava/lang/String;",
        &[key.into()],
    )?;
    let class = thread.boot_class("jdk/internal/loader/URLClassPath")?;
    let path = thread.construct(class, "(Ljava/lang/String;Z)V", &[path, false.into()])?;
    application_loader(thread)?.write(thread, "ucp", path);
    if !jdk().settings.module_options().is_empty() {
        if !boot_layer::resolve_again(thread, &mut tables.sources)? {
            return Ok(false);
        }
    } else if jdk().settings.properties.iter().any(|(name, _)| name.starts_with("jdk.module.")) {
        apply_module_options(thread)?;
    }
    set_static(thread, VM, "initLevel", 2)?;
    application::adopt(thread, &tables.sources, jdk().settings.class_path()).map(|()| true)
}
