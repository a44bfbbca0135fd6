//! What `java.lang.Class` asks about itself.

use bromo_classfile::InnerClass;
use bromo_engine::classes::{Context, access, class_at};
use bromo_engine::errors::Error;
use bromo_engine::{Handle, JavaResult, Thread};
use bromo_layout::{BasicType, ClassAttributes, ClassId, LoaderId, Reflective, Slice};

use crate::known::NamedFields;
use crate::reflection::{attribute_bytes, class_array, name_of, optional_string};
use crate::{AssertionRule, jdk, known};

/// An attribute that no redefinition can change. Its indices are into the class's first pool.
fn attribute<T: Default>(class: ClassId, pick: impl FnOnce(&ClassAttributes) -> T) -> T {
    class.attributes.map(|attributes| pick(&attributes)).unwrap_or_default()
}

fn reflective(thread: &Thread, class: ClassId) -> Reflective {
    thread.latest_attributes(class).map(|(attributes, _)| attributes.reflective).unwrap_or_default()
}

/// Whether the pool entry is a reference to `class`, by name.
fn names(context: Context, index: u16, class: ClassId) -> bool {
    context.pool.optional_symbol(index) == Some(class.name)
}

fn own_entry(thread: &Thread, class: ClassId) -> Option<(InnerClass, Context)> {
    let (attributes, context) = thread.latest_attributes(class)?;
    let entry = attributes.inner_classes.iter().find(|entry| names(context, entry.inner_class, class))?;
    Some((*entry, context))
}

fn check_nesting(thread: &mut Thread, outer: ClassId, inner: ClassId) -> JavaResult<()> {
    let is_listed = thread.latest_attributes(outer).is_some_and(|(attributes, context)| {
        let mut entries = attributes.inner_classes.iter();
        entries.any(|entry| names(context, entry.inner_class, inner) && names(context, entry.outer_class, outer))
    });
    if is_listed {
        return Ok(());
    }
    Err(thread.throw(
        Error::INCOMPATIBLE_CLASS_CHANGE,
        format_args!("{outer} and {inner} disagree on InnerClasses attribute"),
    ))
}

/// The classes at these pool indices, without those that cannot be loaded.
fn loadable(thread: &mut Thread, class: ClassId, indices: Slice<u16>) -> JavaResult<Vec<ClassId>> {
    let mut found = Vec::with_capacity(indices.len());
    for &index in indices.iter() {
        match class_at(thread, class, index) {
            Ok(class) => found.push(class),
            Err(thrown) => _ = thread.catch(thrown, Error::LINKAGE)?,
        }
    }
    Ok(found)
}

fn rule_arrays<'s>(thread: &mut Thread<'s>, is_package: bool) -> JavaResult<[Handle<'s>; 2]> {
    let rules: Vec<&AssertionRule> =
        jdk().settings.assertions.rules.iter().filter(|rule| rule.is_package == is_package).collect();
    let string = thread.vm.known().classes.string;
    let names = thread.new_array_from(string, &rules, |thread, rule| thread.new_string(&rule.name).map(Some))?;
    let switches: Vec<_> = rules.iter().map(|rule| u8::from(rule.enabled)).collect();
    Ok([names, thread.new_primitive_array(BasicType::Boolean, &switches)?])
}

exports! {
    fn JVM_InitClassName(thread, class: ClassId) -> Handle<'s> {
        name_of(thread, class)
    }

    fn JVM_IsInterface(_, class: ClassId) -> bool {
        Ok(class.is_interface())
    }

    fn JVM_IsArrayClass(_, class: ClassId) -> bool {
        Ok(class.is_array())
    }

    fn JVM_IsPrimitiveClass(_, class: ClassId) -> bool {
        Ok(class.is_primitive())
    }

    fn JVM_IsHiddenClass(_, class: ClassId) -> bool {
        Ok(class.is_hidden)
    }

    fn JVM_GetClassModifiers(_, class: ClassId) -> i32 {
        Ok(class.modifiers.into())
    }

    fn JVM_GetClassAccessFlags(_, class: ClassId) -> i32 {
        Ok(class.flags.0.into())
    }

    /// The minor version lies above the major. A primitive type has the newest.
    fn JVM_GetClassFileVersion(thread, class: ClassId) -> i32 {
        let version = |it: &ClassAttributes| i32::from(it.minor_version) << 16 | i32::from(it.major_version);
        Ok(thread.latest_attributes(class).map_or(thread.vm.library.class_file_version().into(), |(attributes, _)| version(&attributes)))
    }

    fn JVM_GetClassInterfaces(thread, class: ClassId) -> Handle<'s> {
        class_array(thread, class.interfaces.iter().copied())
    }

    fn JVM_GetClassSigners(thread, mirror: Handle<'s>) -> Option<Handle<'s>> {
        mirror.get_object(thread, known().fields.class_signers).map(|signers| thread.copy_of(signers)).transpose()
    }

    fn JVM_SetClassSigners(thread, class: ClassId, signers: Option<Handle<'s>>) -> () {
        thread.mirror(class).set_object(thread, known().fields.class_signers, signers.filter(|_| class.pool.is_some()));
        Ok(())
    }

    fn JVM_GetProtectionDomain(thread, class: ClassId) -> Option<Handle<'s>> {
        Ok(thread.mirror(class.element()).get_object(thread, thread.vm.known().fields.class_protection_domain))
    }

    fn JVM_GetClassSignature(thread, class: ClassId) -> Option<Handle<'s>> {
        optional_string(thread, reflective(thread, class).signature)
    }

    fn JVM_GetClassAnnotations(thread, class: ClassId) -> Option<Handle<'s>> {
        attribute_bytes(thread, reflective(thread, class).annotations)
    }

    fn JVM_GetClassTypeAnnotations(thread, class: ClassId) -> Option<Handle<'s>> {
        attribute_bytes(thread, reflective(thread, class).type_annotations)
    }

    fn JVM_GetDeclaredClasses(thread, class: ClassId) -> Handle<'s> {
        let mut members = Vec::new();
        if let Some((attributes, context)) = thread.latest_attributes(class) {
            for entry in attributes.inner_classes.iter().filter(|entry| names(context, entry.outer_class, class)) {
                members.push(class_at(thread, context, entry.inner_class)?);
            }
        }
        class_array(thread, members)
    }

    fn JVM_GetDeclaringClass(thread, class: ClassId) -> Option<ClassId> {
        let Some((entry, context)) = own_entry(thread, class).filter(|(entry, _)| entry.outer_class != 0) else { return Ok(None) };
        let outer = class_at(thread, context, entry.outer_class)?;
        check_nesting(thread, outer, class).map(|()| Some(outer))
    }

    fn JVM_GetSimpleBinaryName(thread, class: ClassId) -> Option<Handle<'s>> {
        let name = own_entry(thread, class).and_then(|(entry, context)| context.pool.optional_symbol(entry.inner_name));
        name.map(|name| thread.intern_mutf8(name.bytes())).transpose()
    }

    fn JVM_GetEnclosingMethodInfo(thread, class: ClassId) -> Option<Handle<'s>> {
        let Some((attributes, context)) = thread.latest_attributes(class) else { return Ok(None) };
        let Some(entry) = attributes.enclosing_method.first() else { return Ok(None) };
        let outer = class_at(thread, context, entry.class)?;
        let (name, descriptor) = (entry.method != 0).then(|| context.pool.name_and_type(entry.method)).unzip();
        let parts = [Some(thread.mirror(outer)), optional_string(thread, name)?, optional_string(thread, descriptor)?];
        thread.new_object_array(thread.vm.known().classes.object, parts).map(Some)
    }

    fn JVM_GetNestHost(thread, class: ClassId) -> Option<ClassId> {
        access::nest_host(thread, class).map(Some)
    }

    fn JVM_AreNestMates(thread, one: ClassId, other: ClassId) -> bool {
        access::are_nestmates(thread, one, other)
    }

    fn JVM_GetNestMembers(thread, class: ClassId) -> Handle<'s> {
        let host = access::nest_host(thread, class)?;
        let listed = loadable(thread, host, attribute(host, |it| it.nest_members))?;
        let mut members = Vec::with_capacity(1 + listed.len());
        members.push(host);
        for member in listed {
            members.extend((access::nest_host(thread, member)? == host).then_some(member));
        }
        class_array(thread, members)
    }

    fn JVM_GetPermittedSubclasses(thread, class: ClassId) -> Option<Handle<'s>> {
        if !attribute(class, |it| it.is_sealed) {
            return Ok(None);
        }
        let permitted = loadable(thread, class, attribute(class, |it| it.permitted_subclasses))?;
        class_array(thread, permitted).map(Some)
    }

    fn JVM_DesiredAssertionStatus(_, _unused: Option<Handle<'s>>, class: ClassId) -> bool {
        Ok(class.pool.is_some() && jdk().settings.assertions.are_enabled(class, class.loader == LoaderId::BOOT))
    }

    fn JVM_AssertionStatusDirectives(thread) -> Handle<'s> {
        let directives = thread.boot_class("java/lang/AssertionStatusDirectives").and_then(|class| thread.new_instance(class))?;
        let arrays = [rule_arrays(thread, false)?, rule_arrays(thread, true)?].concat();
        for (name, array) in ["classes", "classEnabled", "packages", "packageEnabled"].into_iter().zip(arrays) {
            directives.write(thread, name, array);
        }
        directives.write(thread, "deflt", jdk().settings.assertions.user);
        Ok(directives)
    }
}
