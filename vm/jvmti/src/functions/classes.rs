//! The functions that list and describe classes.

use bromo_engine::classes::{loaders, reconstitution};
use bromo_engine::{Handle, Thread, redefinition};
use bromo_layout::{AccessFlags, Address, ClassId, ClassState, Symbol};

use crate::error::{Code, Outcome, or_code, require};
use crate::ids::JMethod;
use crate::results::{Array, Optional, Text};

fn mirrors<'s>(thread: &Thread<'s>, classes: impl IntoIterator<Item = ClassId>) -> Vec<Handle<'s>> {
    let shown = classes.into_iter().filter(|class| !class.is_primitive() && !class.mirror.is_empty());
    shown.map(|class| thread.mirror(class)).collect()
}

pub fn loaded<'s>(thread: &mut Thread<'s>) -> Outcome<Vec<Handle<'s>>> {
    Ok(mirrors(thread, thread.loaded_classes()))
}

pub fn initiated_by<'s>(thread: &mut Thread<'s>, loader: Option<Handle>) -> Outcome<Vec<Handle<'s>>> {
    let is_loader = |object: Handle| object.is_instance_of(thread, thread.vm.known().classes.class_loader);
    require(loader.is_none_or(is_loader), Code::INVALID_OBJECT)?;
    let loader = or_code(thread, Code::OUT_OF_MEMORY, |thread| thread.loader_id(loader))?;
    let primitives = bromo_layout::BasicType::PRIMITIVES.map(|element| thread.vm.known().class_of(element));
    let with_arrays = |class| std::iter::successors(Some(class), |class: &ClassId| class.array_class.load());
    Ok(mirrors(thread, loaders::initiated_by(loader).into_iter().chain(primitives).flat_map(with_arrays)))
}

/// A hidden class has a dot before its suffix.
fn descriptor(class: ClassId) -> Vec<u8> {
    let mut name = class.name.bytes().to_vec();
    if let Some(plus) = name.iter_mut().rfind(|byte| **byte == b'+').filter(|_| class.element().is_hidden) {
        *plus = b'.';
    }
    match class {
        _ if class.is_primitive() => vec![class.element_type.descriptor()],
        _ if class.is_array() => name,
        _ => [b"L", &name[..], b";"].concat(),
    }
}

/// Its descriptor, and its generic signature.
pub fn signature(thread: &mut Thread, class: ClassId) -> Outcome<(Optional<Text>, Optional<Text>)> {
    let generic = thread.latest_attributes(class).and_then(|(attributes, _)| attributes.reflective.signature);
    Ok((Optional(Text::new(descriptor(class))?), Optional(Text::or_null(generic.map(Symbol::bytes))?)))
}

pub fn status(_: &mut Thread, class: ClassId) -> Outcome<i32> {
    const VERIFIED_AND_PREPARED: i32 = 3;
    const INITIALIZED: i32 = 4;
    const ERROR: i32 = 8;
    const ARRAY: i32 = 16;
    const PRIMITIVE: i32 = 32;
    Ok(match class.state() {
        _ if class.is_primitive() => PRIMITIVE,
        _ if class.is_array() => ARRAY,
        ClassState::Loaded => 0,
        ClassState::Linked | ClassState::BeingInitialized => VERIFIED_AND_PREPARED,
        ClassState::Initialized => VERIFIED_AND_PREPARED | INITIALIZED,
        ClassState::Erroneous => VERIFIED_AND_PREPARED | ERROR,
    })
}

pub fn source_file(thread: &mut Thread, class: ClassId) -> Outcome<Text> {
    let name = thread.latest_attributes(class).and_then(|(attributes, _)| attributes.source_file);
    Text::new(name.ok_or(Code::ABSENT_INFORMATION)?.bytes())
}

pub fn debug_extension(thread: &mut Thread, class: ClassId) -> Outcome<Text> {
    let extension = thread.latest_attributes(class).map(|(attributes, _)| attributes.source_debug_extension.items());
    Text::new(extension.filter(|bytes| !bytes.is_empty()).ok_or(Code::ABSENT_INFORMATION)?)
}

pub fn modifiers(_: &mut Thread, class: ClassId) -> Outcome<i32> {
    let is_super = if class.is_array() { 0 } else { class.flags.0 & AccessFlags::SUPER };
    Ok((class.modifiers | is_super).into())
}

/// Whether it has members to list. Arrays and primitive types have none.
fn has_members(class: ClassId) -> Outcome<bool> {
    let is_declared = !class.is_array() && !class.is_primitive();
    require(!is_declared || class.state() != ClassState::Loaded, Code::CLASS_NOT_PREPARED).map(|()| is_declared)
}

pub fn methods(_: &mut Thread, class: ClassId) -> Outcome<Vec<JMethod>> {
    Ok(if has_members(class)? { class.declared_methods().map(JMethod::from).collect() } else { Vec::new() })
}

pub fn fields(_: &mut Thread, class: ClassId) -> Outcome<Vec<Address>> {
    has_members(class)?;
    Ok(class.fields.ids().filter(|field| !field.injected).map(|field| Address(field.bits() as usize)).collect())
}

pub fn interfaces<'s>(thread: &mut Thread<'s>, class: ClassId) -> Outcome<Vec<Handle<'s>>> {
    Ok(if has_members(class)? { mirrors(thread, class.interfaces.iter().copied()) } else { Vec::new() })
}

/// The minor one first.
pub fn versions(thread: &mut Thread, class: ClassId) -> Outcome<(i32, i32)> {
    let (attributes, _) = thread.latest_attributes(class).ok_or(Code::ABSENT_INFORMATION)?;
    Ok((attributes.minor_version.into(), attributes.major_version.into()))
}

/// The count that the class file has, and the size and the bytes of the entries.
pub fn constant_pool(thread: &mut Thread, class: ClassId) -> Outcome<(i32, i32, Array<u8>)> {
    let (_, context) = thread.latest_attributes(class).ok_or(Code::ABSENT_INFORMATION)?;
    let bytes = reconstitution::constant_pool(context.pool);
    Ok((context.pool.tags.len() as i32, bytes.len() as i32, Array(bytes)))
}

pub fn is_interface(_: &mut Thread, class: ClassId) -> Outcome<bool> {
    Ok(class.is_interface())
}

pub fn is_array(_: &mut Thread, class: ClassId) -> Outcome<bool> {
    Ok(class.is_array())
}

pub fn is_modifiable(_: &mut Thread, class: ClassId) -> Outcome<bool> {
    Ok(redefinition::is_modifiable(class))
}

pub fn loader<'s>(thread: &mut Thread<'s>, class: ClassId) -> Outcome<Option<Handle<'s>>> {
    Ok(thread.loader_object(class.loader))
}
