//! Starting from an archive under other module options: the usual boot layer is taken apart, and the library resolves
//! another. Only `java.base` keeps its `Module`.

use std::collections::HashSet;

use bromo_engine::classes::Known;
use bromo_engine::classes::modules::ModuleId;
use bromo_engine::{Handle, JavaResult, Thread, Value};
use bromo_layout::ClassId;

use super::application::{Kind, Source};
use crate::known::NamedFields;
use crate::{boot, known};

const LOADERS: [&str; 3] = ["BOOT_LOADER", "PLATFORM_LOADER", "APP_LOADER"];

/// The statics that lead to the old layer.
const LAYER_STATICS: [(&str, &str); 3] = [
    ("java/lang/System", "bootLayer"),
    ("jdk/internal/module/ArchivedBootLayer", "archivedBootLayer"),
    ("jdk/internal/module/ArchivedModuleGraph", "archivedModuleGraph"),
];

fn read_static<'s>(thread: &mut Thread<'s>, class: &str, name: &str) -> JavaResult<Handle<'s>> {
    let class = thread.boot_class(class)?;
    thread.mirror(class).get_object(thread, Known::field(class, name)).ok_or_else(|| thread.throw_null_pointer())
}

fn clear(thread: &mut Thread, map: Value) -> JavaResult<()> {
    let Some(map) = map.object() else { return Ok(()) };
    let clear = thread.method(map.class(thread), "clear", "()V")?;
    thread.call(clear, &[map.into()]).map(drop)
}

fn forget_layer(thread: &mut Thread) -> JavaResult<()> {
    for (class, name) in LAYER_STATICS {
        let class = thread.boot_class(class)?;
        thread.mirror(class).set_object(thread, Known::field(class, name), None);
    }
    for name in LOADERS {
        let loader = read_static(thread, "jdk/internal/loader/ClassLoaders", name)?;
        for map in ["nameToModule", "moduleToReader", "classLoaderValueMap"] {
            clear(thread, loader.read(thread, map))?;
        }
    }
    let packages = read_static(thread, "jdk/internal/loader/BuiltinClassLoader", "packageToModule")?;
    clear(thread, packages.into())?;
    thread.vm.classes.modules.keep_only_base();
    Ok(())
}

/// Returns whether the module system has started. Archived classes that the new layer has no place for cannot be found
/// afterwards, and are taken out of `sources`.
pub(super) fn resolve_again(thread: &mut Thread, sources: &mut [Source]) -> JavaResult<bool> {
    let (modules, classes) = (&thread.vm.classes.modules, thread.loaded_classes());
    let base = modules.module_of(known().classes.system);
    let classes: Vec<_> = classes.into_iter().filter(|&class| modules.module_of(class) != base).collect();
    let is_named = |class: ClassId| matches!(modules.module_of(class), ModuleId::Named(_));
    let of_module_path = sources.iter().filter(|source| source.kind == Kind::OnModulePath);
    let mut named: HashSet<_> = of_module_path.flat_map(|source| source.classes.iter().copied()).collect();
    named.extend(classes.iter().filter(|&&class| is_named(class)));

    thread.scope(forget_layer)?;
    if !boot::start_module_system(thread)? {
        return Ok(false);
    }
    let is_misplaced = |&class: &ClassId| is_named(class) != named.contains(&class.element());
    let misplaced: HashSet<_> = classes.iter().copied().filter(is_misplaced).collect();
    let is_kept = |class: ClassId| {
        !class.ancestry().chain(class.all_interfaces.iter().copied()).any(|it| misplaced.contains(&it))
    };
    // SAFETY: the VM is still booting, and has used only the classes of `java.base`, which are kept.
    unsafe { thread.vm.classes.retain_archived(is_kept) };
    for source in sources.iter_mut() {
        source.classes.retain(|&class| is_kept(class));
    }
    let field = thread.vm.known().fields.class_module;
    for class in classes {
        thread.scope(|thread| thread.mirror(class).set_object(thread, field, thread.module_object(class)));
    }
    Ok(true)
}
