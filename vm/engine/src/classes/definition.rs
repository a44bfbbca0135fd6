//! Deriving a class from a class file (JVMS 5.3.5).

use std::sync::atomic::Ordering;
use std::time::Instant;

use bromo_classfile::{ClassFile, ParseOptions, mutf8};
use bromo_layout::{Bytes, ClassId, LoaderId, Symbol};
use bromo_runtime::events::ClassLoaded;

use super::building::{self, Blueprint};
use super::symbols::HeldSymbols;
use super::unpublished::Unpublished;
use super::{access, adoption, constraints, loaders, resolve_name, room, unloading, vtable};
use crate::errors::Error;
use crate::events::ClassDefined;
use crate::{Handle, JavaResult, Thread, Verification};

#[derive(Clone, Copy, Default)]
pub struct Definition<'a> {
    pub loader: LoaderId,
    /// The name that the class must have; or for a hidden class, the name to give it.
    pub name: Option<Symbol>,
    pub protection_domain: Option<Handle<'a>>,
    /// Where the bytes came from, for `-verbose:class`.
    pub source: &'a str,
    pub hidden: Option<Hidden<'a>>,
    /// If another thread defines the class first, that class is the result, and no error.
    pub may_race: bool,
}

/// The options of `Lookup.defineHiddenClass`.
#[derive(Clone, Copy, Default)]
pub struct Hidden<'s> {
    pub nest_host: Option<ClassId>,
    /// It is unloaded only with its loader.
    pub is_strong: bool,
    pub honours_annotations: bool,
    pub class_data: Option<Handle<'s>>,
}

/// Defines a class. Its mirror is left in a local handle, since nothing else may keep a hidden class loaded.
///
/// # Safety
/// The class file would pass verification, unless its loader's classes are verified. Those of the boot loader and of
/// reflection's loaders are not. Where the JDK's own annotations count, the class keeps what they promise.
pub unsafe fn define(thread: &mut Thread, bytes: &[u8], definition: Definition<'_>) -> JavaResult<ClassId> {
    let loader = definition.loader;
    // The time of a supertype is part of its subtype's.
    let started = thread.defining.borrow().is_empty().then(Instant::now);
    let transformed = thread.vm.library.transform(thread, bytes, &definition);
    let bytes = transformed.bytes.as_deref().unwrap_or(bytes);
    let (unpublished, extended) = match adoption::adopt(thread, bytes, &definition)? {
        Some(unpublished) => (unpublished, None),
        None => derive(thread, bytes, &definition)?,
    };
    let class = unpublished.class;
    if must_verify(thread, loader) {
        thread.vm.classes.unverified.lock().insert(class, extended.as_deref().unwrap_or(bytes).into());
    }
    // A class of the boot loader is otherwise read again from where it was found.
    let changed = transformed.bytes.as_deref().filter(|_| loader == LoaderId::BOOT);
    if let Some(initial) = transformed.initial.as_deref().or(changed) {
        thread.vm.classes.initial_files.lock().insert(class, initial.into());
    }
    match check(thread, class).and_then(|()| publish(thread, class, &definition)) {
        Ok(published) if published == class => unpublished.keep(thread),
        outcome => {
            // SAFETY: the class has been refused, or another has been recorded under its name.
            unsafe { unpublished.discard(thread) };
            return outcome;
        }
    }
    if let Some(started) = started {
        thread.vm.classes.defining_nanos.fetch_add(started.elapsed().as_nanos() as u64, Ordering::Relaxed);
    }
    thread.vm.classes.loaded_count.fetch_add(1, Ordering::Relaxed);
    thread.vm.events.class_loaded.publish(|| ClassLoaded { class, source: definition.source });
    if class.is_unloadable {
        adoption::record(thread, bytes, &definition);
        unloading::note_growth(thread, bytes.len());
    } else if !class.is_hidden {
        log::info!(target: "cds+record", "{}{}", if is_found_by_loader(thread, class) { "" } else { "@defined " }, class.name);
    }
    thread.vm.thread_events.class_defined.publish(thread, || ClassDefined { class });
    Ok(class)
}

/// Whether a built-in loader is defining a class that it has found itself. A program that defines one there, perhaps from
/// a changed file, would be refused if an archive had loaded that class first.
fn is_found_by_loader(thread: &Thread, class: ClassId) -> bool {
    const HELPERS: [&str; 2] = ["java/lang/ClassLoader", "java/security/SecureClassLoader"];
    class.loader == LoaderId::BOOT
        || thread
            .find_activation(|activation| !HELPERS.iter().any(|name| activation.body.class.name.is(name)))
            .is_some_and(|caller| caller.body.class.name.is(thread.vm.library.names().built_in_loader_base))
}

/// Also returns the class file, if the library has extended it.
fn derive(
    thread: &mut Thread,
    bytes: &[u8],
    definition: &Definition<'_>,
) -> JavaResult<(Unpublished, Option<Vec<u8>>)> {
    let Definition { loader, hidden, .. } = *definition;
    let options = parse_options(thread, loader, definition.name.filter(|_| hidden.is_none()));
    let file = ClassFile::parse(bytes, &options).map_err(|error| thread.throw_class_file_error(&error))?;
    room::make_room_for_class(thread, Bytes(bytes.len()))?;
    let mut names = HeldSymbols::default();
    let name = match hidden {
        None => names.hold(file.name()),
        Some(_) => names.hold(&hidden_name(definition.name.map_or(file.name(), |name| name.bytes()))),
    };
    check_package(thread, loader, name)?;
    let super_name = file.super_name().map(|name| names.hold(name));
    let interface_names = file.interface_names().map(|name| names.hold(name));
    let (super_class, interfaces) = load_supertypes(thread, loader, name, super_name, interface_names)?;
    let extended =
        super_class.and_then(|parent| thread.vm.library.extend(bytes, name, file.access_flags.is_abstract(), parent));
    let reparsed = extended.as_deref().map(|bytes| ClassFile::parse(bytes, &options));
    let file = reparsed.unwrap_or(Ok(file)).map_err(|error| thread.throw_class_file_error(&error))?;
    let is_privileged = is_privileged(thread, loader) || hidden.is_some_and(|hidden| hidden.honours_annotations);
    let blueprint = Blueprint::new(&file, name, loader, super_class, interfaces, hidden.is_some(), is_privileged);
    let unpublished =
        Unpublished::new(thread, blueprint.fields.statics, name, definition, |arena, symbols, placement| {
            blueprint.build(arena, symbols, placement)
        })?;
    Ok((unpublished, extended))
}

/// Whether the class may have its supertypes.
fn check(thread: &mut Thread, class: ClassId) -> JavaResult<()> {
    if !thread.is_reflection_loader(class.loader) {
        for &parent in class.super_class.iter().chain(class.interfaces.iter()) {
            thread.vm.library.check_package_access(thread, class, parent)?;
        }
        access::check_supertypes(thread, class)?;
    }
    if must_verify(thread, class.loader) {
        vtable::check_final_overrides(thread, class)?;
    }
    Ok(())
}

pub(super) fn must_verify(thread: &Thread, loader: LoaderId) -> bool {
    match thread.vm.options.verification {
        Verification::None => false,
        Verification::Remote if loader == LoaderId::BOOT => false,
        Verification::Remote | Verification::All => !thread.is_reflection_loader(loader),
    }
}

pub(crate) fn parse_options<'a>(thread: &Thread, loader: LoaderId, name: Option<Symbol>) -> ParseOptions<'a> {
    ParseOptions {
        max_major_version: thread.vm.library.class_file_version(),
        preview_enabled: thread.vm.options.enable_preview,
        trusted: !must_verify(thread, loader),
        relaxed_names: is_privileged(thread, loader),
        expected_name: name.map(Symbol::bytes),
    }
}

/// Whether the JDK's annotations count in the loader's classes.
pub(crate) fn is_privileged(thread: &Thread, loader: LoaderId) -> bool {
    loader == LoaderId::BOOT || is_platform_loader(thread, loader)
}

/// The suffix makes the name unique. `Class.getName` shows its `+` as `/`.
fn hidden_name(base: &[u8]) -> Vec<u8> {
    let serial = crate::Vm::get().classes.hidden_count.fetch_add(1, Ordering::Relaxed) + 1;
    [base, format!("+{serial:#018x}").as_bytes()].concat()
}

fn is_platform_loader(thread: &Thread, loader: LoaderId) -> bool {
    let is_platform = |object: Handle| object.class(thread).name.is(thread.vm.library.names().platform_loader);
    loaders::is_built_in(loader) && thread.loader_object(loader).is_some_and(is_platform)
}

pub(super) fn check_package(thread: &mut Thread, loader: LoaderId, name: Symbol) -> JavaResult<()> {
    if !name.bytes().starts_with(b"java/") || is_privileged(thread, loader) {
        return Ok(());
    }
    let package = mutf8::to_str_lossy(building::package_of(name).unwrap_or_default()).replace('/', ".");
    Err(thread.throw(Error::SECURITY, format_args!("Prohibited package name: {package}")))
}

pub(super) fn load_supertypes(
    thread: &mut Thread,
    loader: LoaderId,
    name: Symbol,
    super_name: Option<Symbol>,
    interface_names: impl Iterator<Item = Symbol>,
) -> JavaResult<(Option<ClassId>, Vec<ClassId>)> {
    if thread.defining.borrow().contains(&(loader, name)) {
        return Err(thread.throw(Error::CLASS_CIRCULARITY, name));
    }
    thread.check_native_stack()?;
    thread.defining.borrow_mut().push((loader, name));
    let mut resolve = |name| resolve_name(thread, loader, name);
    let interfaces = interface_names.map(&mut resolve).collect::<JavaResult<Vec<_>>>();
    let loaded = interfaces.and_then(|interfaces| Ok((super_name.map(resolve).transpose()?, interfaces)));
    thread.defining.borrow_mut().pop();
    let (super_class, interfaces) = loaded?;

    let shown = bromo_classfile::descriptor::binary_name(name.bytes());
    let problem = if let Some(class) = interfaces.iter().find(|class| !class.is_interface()) {
        let place = thread.describe_place(*class);
        format!("class {shown} can not implement {class}, because it is not an interface ({place})")
    } else if let Some(parent) = super_class.filter(|parent| parent.is_interface()) {
        format!("class {shown} has interface {parent} as super class")
    } else if let Some(parent) = super_class.filter(|parent| parent.flags.is_final()) {
        format!("class {shown} cannot inherit from final class {parent}")
    } else {
        return Ok((super_class, interfaces));
    };
    Err(thread.throw(Error::INCOMPATIBLE_CLASS_CHANGE, problem))
}

/// Returns the class that the loader has under the name. Unless that is `class`, nothing leads to `class` afterwards.
fn publish(thread: &mut Thread, class: ClassId, definition: &Definition<'_>) -> JavaResult<ClassId> {
    let Some(hidden) = definition.hidden else {
        return match thread.record_with_loader(class.loader, class)? {
            recorded if recorded == class || definition.may_race => Ok(recorded),
            recorded => Err(constraints::duplicate(thread, class.loader, recorded)),
        };
    };
    class.nest_host.store(hidden.nest_host.unwrap_or(class));
    if let Some(host) = hidden.nest_host.filter(|host| host.is_unloadable) {
        let host = thread.mirror(host);
        thread.keep_with_class(class, host)?;
    }
    if hidden.is_strong && class.is_unloadable {
        thread.keep_object_with_loader(class.loader, thread.mirror(class))?;
    }
    Ok(class)
}
