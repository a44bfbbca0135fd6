//! Giving the methods of a loaded class new code, as an agent asks.
//!
//! Each method keeps its id and gets a new body, with a new pool. Frames of the old bodies go on. Declarations cannot
//! change, so they keep their old pool.

use std::sync::Arc;
use std::sync::atomic::Ordering;

use bromo_classfile::{ClassFile, ErrorKind, ParseOptions};
use bromo_layout::{Arena, Body, BodyId, ClassId, ConstantLink, LoaderId, MethodAttributes, MethodId, Slice};

use super::building::Blueprint;
use super::members::Members;
use super::symbols::HeldSymbols;
use super::{definition, find_symbol, link, linking, reconstitution};
use crate::compilation::{self, PreparationFailure};
use crate::resolution::Context;
use crate::{Thread, Verification};

pub struct Redefinition {
    pub class: ClassId,
    pub bytes: Vec<u8>,
    /// What a later retransformation is to start from.
    pub initial: Arc<[u8]>,
}

/// Why a class cannot be redefined.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Refusal {
    Unmodifiable,
    /// The class as it stands cannot be linked.
    Unlinkable,
    Malformed,
    UnsupportedVersion,
    OtherName,
    Unverifiable,
    HierarchyChanged,
    ModifiersChanged,
    FieldsChanged,
    /// Its nest, its permitted subclasses or its record components.
    AttributeChanged,
    MethodAdded,
    MethodDeleted,
    MethodModifiersChanged,
    OutOfMetadata,
}

pub fn is_modifiable(class: ClassId) -> bool {
    class.pool.is_some() && !class.is_hidden
}

/// The class file that a retransformation starts from. The class is modifiable.
pub fn initial_file(thread: &Thread, class: ClassId) -> Arc<[u8]> {
    let kept = thread.vm.classes.initial_files.lock().get(&class).cloned();
    let found = || (class.loader == LoaderId::BOOT).then(|| thread.vm.library.find_boot_class(class.name.bytes()))?;
    kept.or_else(|| found().map(|file| file.bytes.into())).unwrap_or_else(|| reconstitution::class_file(class).into())
}

/// Redefines all of the classes at once, or none. The caller keeps them loaded.
pub fn redefine(thread: &mut Thread, redefinitions: &[Redefinition]) -> Result<(), Refusal> {
    let mut bodies = Vec::new();
    for Redefinition { class, bytes, .. } in redefinitions {
        bodies.extend(thread.scope(|thread| new_bodies(thread, *class, bytes))?);
    }
    thread.stop_the_world(|thread, threads| {
        for Redefinition { class, initial, .. } in redefinitions {
            thread.vm.classes.initial_files.lock().insert(*class, initial.clone());
            log::info!(target: "class+redefine", "redefined {class}");
        }
        compilation::replace_bodies(thread, threads, &bodies);
    });
    Ok(())
}

fn new_bodies(thread: &mut Thread, class: ClassId, bytes: &[u8]) -> Result<Vec<BodyId>, Refusal> {
    if !is_modifiable(class) {
        return Err(Refusal::Unmodifiable);
    }
    link(thread, class).map_err(|_| instead_of_exception(thread, Refusal::Unlinkable))?;
    let options = ParseOptions { trusted: false, ..definition::parse_options(thread, class.loader, Some(class.name)) };
    let file = ClassFile::parse(bytes, &options).map_err(|error| match error.kind() {
        ErrorKind::UnsupportedClassVersion => Refusal::UnsupportedVersion,
        ErrorKind::NoClassDefFound => Refusal::OtherName,
        ErrorKind::ClassFormat | ErrorKind::Verify => Refusal::Malformed,
    })?;
    check_declarations(class, &file)?;
    let methods = match_methods(class, &file)?;
    // An agent's code is not trusted as the JDK's is, whichever the loader.
    if thread.vm.options.verification != Verification::None && !thread.is_reflection_loader(class.loader) {
        linking::verify_file(thread, class, &file).map_err(|_| instead_of_exception(thread, Refusal::Unverifiable))?;
    }
    let (interfaces, is_privileged) = (class.interfaces.to_vec(), definition::is_privileged(thread, class.loader));
    let blueprint =
        Blueprint::new(&file, class.name, class.loader, class.super_class, interfaces, false, is_privileged);
    let (mut group, mut symbols) = (thread.vm.classes.groups.lock(class.group), HeldSymbols::default());
    let built = build(&mut group.arena, &mut symbols, &blueprint, class, &methods);
    group.hold(symbols);
    built.map_err(|failure| match failure {
        PreparationFailure::OutOfMetadata => Refusal::OutOfMetadata,
        PreparationFailure::Subroutines(_) => Refusal::Unverifiable,
    })
}

fn instead_of_exception(thread: &mut Thread, refusal: Refusal) -> Refusal {
    thread.take_exception();
    refusal
}

fn check_declarations(class: ClassId, file: &ClassFile<'_>) -> Result<(), Refusal> {
    let require = |holds: bool, refusal| if holds { Ok(()) } else { Err(refusal) };
    let name = |class: &ClassId| class.name.bytes();
    let has_same_interfaces = class.interfaces.iter().map(name).eq(file.interface_names());
    require(
        class.super_class.as_ref().map(name) == file.super_name() && has_same_interfaces,
        Refusal::HierarchyChanged,
    )?;
    require(class.flags == file.access_flags, Refusal::ModifiersChanged)?;

    let old = class.fields.iter().filter(|field| !field.injected);
    let old = old.map(|field| (field.name.bytes(), field.descriptor.bytes(), field.flags));
    let new = file.fields.iter().map(|field| (file.utf8(field.name), file.utf8(field.descriptor), field.access_flags));
    require(old.eq(new), Refusal::FieldsChanged)?;

    let (pool, old) = (Context::from(class).pool, class.attributes.ok_or(Refusal::Unmodifiable)?);
    let are_same = |old: &[u16], new: Vec<u16>| {
        let old = old.iter().filter_map(|&index| Some(pool.optional_symbol(index)?.bytes()));
        let new = new.into_iter().filter_map(|index| file.constant_pool.class_name(index));
        old.collect::<crate::Set<_>>() == new.collect()
    };
    let old_components = old.record_components.iter().map(|it| (it.name.bytes(), it.descriptor.bytes()));
    let new_components =
        file.record_components.iter().flatten().map(|it| (file.utf8(it.name), file.utf8(it.descriptor)));
    let has_same_attributes = are_same(&[old.nest_host], file.nest_host.into_iter().collect())
        && are_same(&old.nest_members, file.nest_members.iter().collect())
        && are_same(&old.permitted_subclasses, file.permitted_subclasses.unwrap_or_default().iter().collect())
        && old.has_record_attribute == file.record_components.is_some()
        && old_components.eq(new_components);
    require(has_same_attributes, Refusal::AttributeChanged)
}

/// The class's method for each of the file's.
fn match_methods(class: ClassId, file: &ClassFile<'_>) -> Result<Vec<MethodId>, Refusal> {
    let mut old: crate::Map<_, _> =
        class.methods.ids().map(|method| ((method.name, method.descriptor), method)).collect();
    let mut methods = Vec::new();
    for new in &file.methods {
        let key = find_symbol(file.utf8(new.name)).zip(find_symbol(file.utf8(new.descriptor)));
        let method = key.and_then(|key| old.remove(&key)).ok_or(Refusal::MethodAdded)?;
        if method.flags() != new.access_flags {
            return Err(Refusal::MethodModifiersChanged);
        }
        methods.push(method);
    }
    if old.is_empty() { Ok(methods) } else { Err(Refusal::MethodDeleted) }
}

/// The bodies are prepared, since a thread that is already entering the interpreter may find one.
fn build(
    arena: &mut Arena,
    symbols: &mut HeldSymbols,
    blueprint: &Blueprint<'_>,
    class: ClassId,
    methods: &[MethodId],
) -> Result<Vec<BodyId>, PreparationFailure> {
    let (pool, file) = (blueprint.pool(arena, symbols)?, blueprint.file);
    pool.links[usize::from(file.this_class)].store(ConstantLink::of_class(class).0, Ordering::Release);
    let mut bodies = Vec::new();
    for (&method, parsed) in methods.iter().zip(&file.methods).filter(|(_, parsed)| parsed.code.is_some()) {
        let old = method.body();
        let new = Members { blueprint, arena, pool, class }.body(method, parsed, old.vtable_index)?;
        let attributes = MethodAttributes {
            local_variables: new.attributes.map(|attributes| attributes.local_variables).unwrap_or_default(),
            original_bcis: Slice::EMPTY,
            with_subroutines: None,
            ..old.attributes.map(|attributes| attributes.get().clone()).unwrap_or_default()
        };
        let body = Body { attributes: Some(arena.constant(attributes)?), ..new };
        let body = arena.constant(body)?;
        bodies.push(compilation::prepare(arena, body)?);
    }
    Ok(bodies)
}
