//! `Field`, `Method`, `Constructor`, `Parameter` and `RecordComponent` objects. A member's slot is its index in its class.
//! The methods that redefinitions have added follow the others.

use std::sync::{LazyLock, OnceLock};

use bromo_classfile::descriptor;
use bromo_engine::classes::{self, Known, class_at, class_for_descriptor};
use bromo_engine::errors::Error;
use bromo_engine::{Handle, JavaResult, Thread};
use bromo_layout::{BodyId, ClassId, FieldId, MethodId, RecordComponent, Reflective, Tag};
use bromo_objects::{Field, Reference};

use super::{attribute_bytes, class_array, optional_string};
use crate::known;

/// The fields that `Method` and `Constructor` both have.
pub(super) struct ExecutableFields {
    class: Field<Reference>,
    slot: Field<i32>,
    pub(super) parameter_types: Field<Reference>,
    exception_types: Field<Reference>,
    modifiers: Field<i32>,
    signature: Field<Reference>,
    annotations: Field<Reference>,
    parameter_annotations: Field<Reference>,
}

impl ExecutableFields {
    fn find(class: ClassId) -> Self {
        Self {
            class: Known::field(class, "clazz"),
            slot: Known::field(class, "slot"),
            parameter_types: Known::field(class, "parameterTypes"),
            exception_types: Known::field(class, "exceptionTypes"),
            modifiers: Known::field(class, "modifiers"),
            signature: Known::field(class, "signature"),
            annotations: Known::field(class, "annotations"),
            parameter_annotations: Known::field(class, "parameterAnnotations"),
        }
    }

    pub(super) fn of(thread: &Thread, executable: Handle) -> &'static Self {
        static METHOD: LazyLock<ExecutableFields> = LazyLock::new(|| ExecutableFields::find(known().classes.method));
        static CONSTRUCTOR: LazyLock<ExecutableFields> =
            LazyLock::new(|| ExecutableFields::find(known().classes.constructor));
        if executable.class(thread) == known().classes.method { &METHOD } else { &CONSTRUCTOR }
    }
}

fn declaring_class(thread: &Thread, member: Handle, field: Field<Reference>) -> ClassId {
    member.get_object(thread, field).and_then(|mirror| mirror.mirrored_class(thread)).expect("a member has a class")
}

pub(crate) fn method_of(thread: &Thread, executable: Handle) -> MethodId {
    let fields = ExecutableFields::of(thread, executable);
    let class = declaring_class(thread, executable, fields.class);
    let slot = executable.get(thread, fields.slot) as usize;
    let added = || class.version.load()?.added_methods.get(slot - class.methods.len()).copied();
    class.methods.id(slot).or_else(added).expect("the VM chose the slot")
}

fn slot_of(method: MethodId) -> usize {
    let class = method.class();
    let added = class.version.load().and_then(|version| version.added_methods.iter().position(|&it| it == method));
    added.map_or_else(|| class.methods.index_of(method), |index| class.methods.len() + index)
}

/// It stays in memory until the current scope ends, even if its class is redefined.
fn body_of(thread: &Thread, method: MethodId) -> BodyId {
    thread.hold_body(method.body());
    method.body()
}

pub(crate) fn field_of(thread: &Thread, field: Handle) -> FieldId {
    let fields = declaring_class(thread, field, known().fields.field_class).fields;
    fields.id(field.get(thread, known().fields.field_slot) as usize).expect("the VM chose the slot")
}

fn type_mirror<'s>(thread: &mut Thread<'s>, context: ClassId, descriptor: &[u8]) -> JavaResult<Option<Handle<'s>>> {
    class_for_descriptor(thread, context, descriptor).map(|class| Some(thread.mirror(class)))
}

/// A `Method`, or a `Constructor`.
pub(crate) fn new_executable<'s>(thread: &mut Thread<'s>, method: MethodId) -> JavaResult<Handle<'s>> {
    let (known, class, signature) = (known(), method.class(), method.descriptor.bytes());
    let body = body_of(thread, method);
    let attributes = body.attributes.map(|attributes| attributes.get().clone()).unwrap_or_default();
    let parameters = descriptor::parameters(signature).map(|it| class_for_descriptor(thread, class, it.descriptor));
    let parameters = parameters.collect::<JavaResult<Vec<_>>>()?;
    let exceptions = attributes.exceptions.iter().map(|&index| class_at(thread, body, index));
    let exceptions = exceptions.collect::<JavaResult<Vec<_>>>()?;
    let object =
        thread.new_instance(if method.is_constructor() { known.classes.constructor } else { known.classes.method })?;
    let fields = ExecutableFields::of(thread, object);
    let values = [
        (fields.class, Some(thread.mirror(class))),
        (fields.parameter_types, Some(class_array(thread, parameters)?)),
        (fields.exception_types, Some(class_array(thread, exceptions)?)),
        (fields.signature, optional_string(thread, attributes.reflective.signature)?),
        (fields.annotations, attribute_bytes(thread, attributes.reflective.annotations)?),
        (fields.parameter_annotations, attribute_bytes(thread, attributes.parameter_annotations)?),
    ];
    let fill = |thread: &Thread, values: &[_]| {
        values.iter().for_each(|&(field, value)| object.set_object(thread, field, value));
    };
    fill(thread, &values);
    if !method.is_constructor() {
        let values = [
            (known.fields.method_name, Some(thread.intern_mutf8(method.name.bytes())?)),
            (
                known.fields.method_return_type,
                type_mirror(thread, class, descriptor::return_type(signature).descriptor)?,
            ),
            (known.fields.method_annotation_default, attribute_bytes(thread, attributes.annotation_default)?),
        ];
        fill(thread, &values);
    }
    object.set(thread, fields.slot, slot_of(method) as i32);
    object.set(thread, fields.modifiers, i32::from(method.flags().0));
    Ok(object)
}

fn is_record(class: ClassId) -> bool {
    class.attributes.is_some_and(|attributes| attributes.has_record_attribute)
        && class.flags.is_final()
        && class.super_class.is_some_and(|parent| parent.name.is("java/lang/Record"))
}

/// Whether not even reflection may change the field.
pub(crate) fn is_trusted_final(field: FieldId) -> bool {
    field.flags.is_final() && (field.flags.is_static() || field.class.is_hidden || is_record(field.class))
}

/// As on HotSpot, a redefinition changes a field's annotations but not its signature.
fn reflective_of(thread: &Thread, field: FieldId) -> Reflective {
    let first = field.reflective.map(|reflective| *reflective).unwrap_or_default();
    let version = thread.latest_version(field.class);
    let latest = version.and_then(|version| version.fields.get(field.class.fields.index_of(field)).copied());
    Reflective { signature: first.signature, ..latest.unwrap_or(first) }
}

pub(crate) fn new_field<'s>(thread: &mut Thread<'s>, field: FieldId) -> JavaResult<Handle<'s>> {
    let (fields, reflective) = (&known().fields, reflective_of(thread, field));
    let values = [
        (fields.field_class, Some(thread.mirror(field.class))),
        (fields.field_name, Some(thread.intern_mutf8(field.name.bytes())?)),
        (fields.field_type, type_mirror(thread, field.class, field.descriptor.bytes())?),
        (fields.field_signature, optional_string(thread, reflective.signature)?),
        (fields.field_annotations, attribute_bytes(thread, reflective.annotations)?),
    ];
    let object = thread.new_instance(known().classes.field)?;
    for (field, value) in values {
        object.set_object(thread, field, value);
    }
    object.set(thread, fields.field_slot, field.class.fields.index_of(field) as i32);
    object.set(thread, fields.field_modifiers, i32::from(field.flags.0));
    object.set(thread, fields.field_is_trusted, is_trusted_final(field));
    Ok(object)
}

fn executables<'s>(
    thread: &mut Thread<'s>,
    class: ClassId,
    kind: ClassId,
    public_only: bool,
) -> JavaResult<Handle<'s>> {
    classes::link(thread, class)?;
    let is_wanted = |method: &MethodId| {
        let is_of_kind = if kind == known().classes.method {
            !method.name.bytes().starts_with(b"<")
        } else {
            method.is_constructor()
        };
        is_of_kind && (method.flags().is_public() || !public_only)
    };
    let methods: Vec<_> = class.declared_methods().filter(is_wanted).collect();
    thread.new_array_from(kind, methods, |thread, method| new_executable(thread, method).map(Some))
}

fn new_record_component<'s>(
    thread: &mut Thread<'s>,
    kind: ClassId,
    class: ClassId,
    component: &RecordComponent,
) -> JavaResult<Handle<'s>> {
    const NAMES: [&str; 7] = ["clazz", "name", "type", "accessor", "signature", "annotations", "typeAnnotations"];
    static FIELDS: OnceLock<[Field<Reference>; 7]> = OnceLock::new();
    let fields = FIELDS.get_or_init(|| NAMES.map(|name| Known::field(kind, name)));
    let descriptor = classes::find_symbol([b"()", component.descriptor.bytes()].concat());
    let accessor = descriptor.and_then(|descriptor| class.method(component.name, descriptor));
    let values = [
        Some(thread.mirror(class)),
        Some(thread.intern_mutf8(component.name.bytes())?),
        type_mirror(thread, class, component.descriptor.bytes())?,
        accessor.map(|accessor| new_executable(thread, accessor)).transpose()?,
        optional_string(thread, component.reflective.signature)?,
        attribute_bytes(thread, component.reflective.annotations)?,
        attribute_bytes(thread, component.reflective.type_annotations)?,
    ];
    let object = thread.new_instance(kind)?;
    for (&field, value) in fields.iter().zip(values) {
        object.set_object(thread, field, value);
    }
    Ok(object)
}

exports! {
    fn JVM_GetClassDeclaredFields(thread, class: ClassId, public_only: bool) -> Handle<'s> {
        classes::link(thread, class)?;
        let fields: Vec<_> = class.fields.ids().filter(|field| !field.injected && (field.flags.is_public() || !public_only)).collect();
        thread.new_array_from(known().classes.field, fields, |thread, field| new_field(thread, field).map(Some))
    }

    fn JVM_GetClassDeclaredMethods(thread, class: ClassId, public_only: bool) -> Handle<'s> {
        executables(thread, class, known().classes.method, public_only)
    }

    fn JVM_GetClassDeclaredConstructors(thread, class: ClassId, public_only: bool) -> Handle<'s> {
        executables(thread, class, known().classes.constructor, public_only)
    }

    fn JVM_IsRecord(_, class: ClassId) -> bool {
        Ok(is_record(class))
    }

    fn JVM_GetRecordComponents(thread, class: ClassId) -> Option<Handle<'s>> {
        let Some(attributes) = class.attributes.filter(|attributes| attributes.has_record_attribute) else { return Ok(None) };
        let kind = thread.boot_class("java/lang/reflect/RecordComponent")?;
        let components = thread.new_array_from(kind, attributes.record_components.items(), |thread, component| {
            new_record_component(thread, kind, class, component).map(Some)
        });
        components.map(Some)
    }

    fn JVM_GetFieldTypeAnnotations(thread, field: Handle<'s>) -> Option<Handle<'s>> {
        attribute_bytes(thread, reflective_of(thread, field_of(thread, field)).type_annotations)
    }

    fn JVM_GetMethodTypeAnnotations(thread, method: Handle<'s>) -> Option<Handle<'s>> {
        let attributes = body_of(thread, method_of(thread, method)).attributes;
        attribute_bytes(thread, attributes.map(|attributes| attributes.reflective.type_annotations).unwrap_or_default())
    }

    fn JVM_GetMethodParameters(thread, executable: Handle<'s>) -> Option<Handle<'s>> {
        let body = body_of(thread, method_of(thread, executable));
        let Some(attributes) = body.attributes.filter(|attributes| attributes.has_parameters) else { return Ok(None) };
        let (kind, pool) = (thread.boot_class("java/lang/reflect/Parameter")?, body.pool);
        let parameters = thread.new_array_from(kind, attributes.parameters.iter().enumerate(), |thread, (index, parameter)| {
            if parameter.name != 0 && pool.tag(parameter.name) != Tag::Utf8 {
                return Err(thread.throw(Error::ILLEGAL_ARGUMENT, "Wrong type at constant pool index"));
            }
            let name = optional_string(thread, pool.optional_symbol(parameter.name))?;
            let arguments = [name.into(), i32::from(parameter.access_flags).into(), executable.into(), (index as i32).into()];
            thread.construct(kind, "(Ljava/lang/String;ILjava/lang/reflect/Executable;I)V", &arguments).map(Some)
        });
        parameters.map(Some)
    }
}
