//! Finding a class by name (JVMS 5.3).

use bromo_classfile::descriptor;
use bromo_layout::{Address, BasicType, ClassId, LoaderId, Symbol};

use super::placeholders::Placeholder;
use super::{CountedSymbol, Definition, array_of, constraints, define};
use crate::errors::Error;
use crate::{Handle, JavaResult, Thread, Vm, monitors};

/// The class that `loader` has already defined or initiated under this internal name.
pub fn find_loaded(loader: LoaderId, name: Symbol) -> Option<ClassId> {
    let vm = Vm::get();
    let [b'[', component @ ..] = name.bytes() else { return vm.classes.loaders.get(loader).find(name) };
    let component = match descriptor::class_name(component) {
        Some(name) => find_loaded(loader, super::find_symbol(name)?)?,
        None => primitive(component)?,
    };
    component.array_class.load()
}

fn primitive(field: &[u8]) -> Option<ClassId> {
    let basic_type = descriptor::field_type(field);
    let is_primitive = field.len() == 1 && BasicType::PRIMITIVES.contains(&basic_type);
    is_primitive.then(|| Vm::get().known().class_of(basic_type))
}

/// Loads a class through `loader`. If there is none, the result is `None` or the loader's own `ClassNotFoundException`.
pub fn load(thread: &mut Thread, loader: LoaderId, name: Symbol) -> JavaResult<Option<ClassId>> {
    if let Some(class) = find_loaded(loader, name) {
        return Ok(Some(class));
    }
    if let [b'[', component @ ..] = name.bytes() {
        let component = match descriptor::class_name(component) {
            Some(name) => load(thread, loader, *CountedSymbol::new(name))?,
            None => primitive(component),
        };
        return component.map(|component| array_of(thread, component)).transpose();
    }
    thread.scope(|thread| match thread.loader_object(loader) {
        None => load_from_boot(thread, name),
        Some(_) if thread.vm.options.is_dumping => {
            let found = thread.vm.library.load_for_dump(thread, loader, name)?;
            found.map(|class| constraints::record(thread, loader, class)).transpose()
        }
        Some(object) if object.get_object(thread, thread.vm.known().fields.loader_parallel_locks).is_some() => {
            ask_loader(thread, loader, object, name)
        }
        Some(object) => monitors::synchronized_without_frame(thread, object, |thread| {
            ask_locked_loader(thread, loader, object, name)
        }),
    })
}

fn load_from_boot(thread: &mut Thread, name: Symbol) -> JavaResult<Option<ClassId>> {
    let Some(found) = thread.vm.library.find_boot_class(name.bytes()) else { return Ok(None) };
    let definition = Definition { name: Some(name), source: &found.source, may_race: true, ..Definition::default() };
    // SAFETY: the contract of `ClassLibrary`.
    unsafe { define(thread, &found.bytes, definition) }.map(Some)
}

/// For a loader that is not parallel capable, whose monitor the thread holds.
fn ask_locked_loader(
    thread: &mut Thread,
    loader: LoaderId,
    object: Handle,
    name: Symbol,
) -> JavaResult<Option<ClassId>> {
    let placeholders = &thread.vm.classes.placeholders;
    let own = Placeholder { loader, name, thread: Address::of(thread.data()) };
    loop {
        if let Some(class) = find_loaded(loader, name) {
            return Ok(Some(class));
        }
        if placeholders.contains(own) {
            return Err(thread.throw(Error::CLASS_CIRCULARITY, name));
        }
        if !(placeholders.is_loading(own) && thread.vm.library.awaits_other_loads()) {
            return placeholders.holding(own, || ask_loader(thread, loader, object, name));
        }
        // The thread that has asked first is waiting on the monitor, and must get it back to finish.
        monitors::notify(thread, object, usize::MAX)?;
        monitors::released_during(thread, object, || placeholders.await_loading(own))?;
    }
}

fn ask_loader(thread: &mut Thread, loader: LoaderId, object: Handle, name: Symbol) -> JavaResult<Option<ClassId>> {
    let dotted: Vec<u8> = name.bytes().iter().map(|&byte| if byte == b'/' { b'.' } else { byte }).collect();
    let arguments = [object.into(), thread.new_string_from_mutf8(&dotted)?.into()];
    let load_class =
        thread.method(thread.vm.known().classes.class_loader, "loadClass", "(Ljava/lang/String;)Ljava/lang/Class;")?;
    let found = thread.call_virtual(load_class, &arguments)?.object().and_then(|mirror| mirror.mirrored_class(thread));
    let Some(class) = found.filter(|class| class.name == name && !class.is_primitive()) else { return Ok(None) };
    if find_loaded(loader, name) == Some(class) {
        return Ok(Some(class));
    }
    match thread.record_with_loader(loader, class)? {
        recorded if recorded == class => Ok(Some(class)),
        _ => Err(constraints::duplicate(thread, loader, class)),
    }
}

/// Loads a class that a symbolic reference names, or throws `NoClassDefFoundError`.
pub fn resolve_name(thread: &mut Thread, loader: LoaderId, name: Symbol) -> JavaResult<ClassId> {
    let cause = match load(thread, loader, name) {
        Ok(Some(class)) => return Ok(class),
        Ok(None) => None,
        Err(thrown) => Some(thread.catch(thrown, Error::CLASS_NOT_FOUND)?),
    };
    Err(thread.throw_with(Error::NO_CLASS_DEF_FOUND, Some(&name.to_string()), cause))
}

/// The class that a field descriptor, or `V`, stands for in `context`.
pub fn class_for_descriptor(thread: &mut Thread, context: ClassId, field: &[u8]) -> JavaResult<ClassId> {
    match descriptor::class_name(field) {
        Some(name) => resolve_name(thread, context.loader, *CountedSymbol::new(name)),
        None => Ok(thread.vm.known().class_of(descriptor::field_type(field))),
    }
}
