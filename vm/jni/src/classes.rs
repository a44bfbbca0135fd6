//! Finding, defining and comparing classes.

use bromo_engine::classes::{self, Definition};
use bromo_engine::errors::Error;
use bromo_engine::{Handle, JavaResult, Thread};
use bromo_layout::ClassId;

use super::exceptions::with_none_pending;
use super::library::library;
use super::table::Table;
use super::types::CArray;

pub(super) fn install(table: &mut Table) {
    install!(table, FindClass, DefineClass, GetSuperclass, IsAssignableFrom, GetModule);
}

/// Initialises a class, or for an array class its element type, as JNI's functions do.
pub(super) fn initialize(thread: &mut Thread, class: ClassId) -> JavaResult<()> {
    let class = class.element();
    if class.is_primitive() || class.is_initialized() {
        return Ok(());
    }
    with_none_pending(thread, |thread| classes::initialize(thread, class))
}

fn find(thread: &mut Thread, name: &[u8]) -> JavaResult<ClassId> {
    // Libraries in the wild pass a descriptor where a name belongs.
    let name = name.strip_prefix(b"L").and_then(|name| name.strip_suffix(b";")).unwrap_or(name);
    let name = thread.checked_symbol(name)?;
    let caller = thread.find_activation(|_| true).map(|newest| newest.body.class);
    let loader = library().context_loader(thread, caller)?;
    let class = classes::resolve_name(thread, loader, *name)?;
    initialize(thread, class)?;
    Ok(class)
}

entries! {
    fn FindClass(thread, name: Option<&'s [u8]>) -> Option<ClassId> {
        let name = name.ok_or_else(|| thread.throw(Error::NO_CLASS_DEF_FOUND, "No class name given"))?;
        with_none_pending(thread, |thread| find(thread, name)).map(Some)
    }

    fn DefineClass(
        thread,
        name: Option<&'s [u8]>,
        loader: Option<Handle<'s>>,
        bytes: CArray<u8>,
        length: i32,
    ) -> Option<ClassId> {
        with_none_pending(thread, |thread| {
            let name = name.map(|name| thread.checked_symbol(name)).transpose()?;
            let definition = Definition {
                loader: thread.loader_id(loader)?,
                name: name.as_deref().copied(),
                source: "JNI DefineClass",
                ..Definition::default()
            };
            // SAFETY: C code vouches for a class that it gives to a trusted loader.
            unsafe { classes::define(thread, bytes.items(length.max(0) as usize), definition) }.map(Some)
        })
    }

    fn GetSuperclass(_, class: ClassId) -> Option<ClassId> {
        Ok(class.super_class.filter(|_| !class.is_interface()))
    }

    fn IsAssignableFrom(_, class: ClassId, target: ClassId) -> bool {
        Ok(class == target || !class.is_primitive() && !target.is_primitive() && class.is_subtype_of(target))
    }

    fn GetModule(thread, class: ClassId) -> Option<Handle<'s>> {
        Ok(thread.mirror(class).get_object(thread, thread.vm.known().fields.class_module))
    }
}
