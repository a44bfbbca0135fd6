//! What a redefinition may not change.

use bromo_classfile::ClassFile;
use bromo_layout::{AccessFlags, ClassId, MethodId, Symbol};

use super::Refusal;
use crate::Map;
use crate::classes::Context;

pub(super) fn check_declarations(class: ClassId, file: &ClassFile<'_>) -> Result<(), Refusal> {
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
    let old_components = old.record_components.iter();
    let old_components =
        old_components.map(|it| (it.name.bytes(), it.descriptor.bytes(), it.reflective.signature.map(Symbol::bytes)));
    let new_components = file.record_components.iter().flatten();
    let new_components =
        new_components.map(|it| (file.utf8(it.name), file.utf8(it.descriptor), it.signature.map(|it| file.utf8(it))));
    let has_same_attributes = are_same(&[old.nest_host], file.nest_host.into_iter().collect())
        && are_same(&old.nest_members, file.nest_members.iter().collect())
        && are_same(&old.permitted_subclasses, file.permitted_subclasses.unwrap_or_default().iter().collect())
        && old.has_record_attribute == file.record_components.is_some()
        && old_components.eq(new_components);
    require(has_same_attributes, Refusal::AttributeChanged)
}

/// How the methods of a file correspond to those that its class has.
pub(super) struct MethodMatch {
    /// For each of the file's, the class's. `None` for one that is added.
    pub counterparts: Vec<Option<MethodId>>,
    pub deleted: Vec<MethodId>,
}

/// A method may become native or cease to be. Only one that is in no vtable can ever be added or deleted.
pub(super) fn match_methods(class: ClassId, file: &ClassFile<'_>, may_add: bool) -> Result<MethodMatch, Refusal> {
    let is_optional = |flags: AccessFlags| may_add && flags.is_private() && (flags.is_static() || flags.is_final());
    let key = |method: MethodId| (method.name.bytes(), method.descriptor.bytes());
    let mut unmatched: Map<_, _> = class.declared_methods().map(|method| (key(method), method)).collect();
    let mut counterparts = Vec::new();
    for new in &file.methods {
        let old = unmatched.remove(&(file.utf8(new.name), file.utf8(new.descriptor)));
        match old {
            Some(old) if (old.flags().0 ^ new.access_flags.0) & !AccessFlags::NATIVE != 0 => {
                return Err(Refusal::MethodModifiersChanged);
            }
            None if !is_optional(new.access_flags) => return Err(Refusal::MethodAdded),
            _ => counterparts.push(old),
        }
    }
    let deleted: Vec<_> = unmatched.into_values().collect();
    if !deleted.iter().all(|method| is_optional(method.flags())) {
        return Err(Refusal::MethodDeleted);
    }
    Ok(MethodMatch { counterparts, deleted })
}
