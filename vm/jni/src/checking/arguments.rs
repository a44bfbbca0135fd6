//! Checking the arguments of a call.

use std::ffi::CStr;

use bromo_classfile::{descriptor, mutf8};
use bromo_engine::Thread;
use bromo_layout::{Address, BasicType, ClassId, ClassKind};
use jni_sys::{JNI_ABORT, JNI_COMMIT};

use super::functions::{Form, Function, Invocation, Parameter, Role};
use super::references::{self, Kind};
use super::{Checked, ids};
use crate::calls::{Array, Source};
use crate::reporting;
use crate::x64::calling_convention::VaList;

fn require(holds: bool, mistake: impl FnOnce() -> String) -> Checked<()> {
    if holds { Ok(()) } else { Err(mistake()) }
}

fn class_of(thread: &mut Thread, bits: usize) -> Checked<ClassId> {
    Ok(references::object(thread, bits)?.class(thread))
}

fn mirrored_class(thread: &mut Thread, bits: usize) -> Checked<ClassId> {
    let object = references::object(thread, bits)?;
    object.mirrored_class(thread).ok_or_else(|| format!("an instance of {} is not a class", object.class(thread)))
}

fn check_instance(thread: &mut Thread, bits: usize, wanted: &str, fits: impl Fn(ClassId) -> bool) -> Checked<()> {
    let class = class_of(thread, bits)?;
    require(fits(class), || {
        format!("an instance of {} is not {wanted}", descriptor::external_class_name(class.name.bytes()))
    })
}

fn check_kind(thread: &Thread, bits: usize, wanted: Kind) -> Checked<()> {
    match references::kind(thread, bits)? {
        Some(found) if found != wanted => Err(format!("the reference is {}, not {}", found.name(), wanted.name())),
        _ => Ok(()),
    }
}

fn check_class_name(thread: &Thread, name: &[u8]) -> Checked<()> {
    if name.starts_with(b"L") && name.ends_with(b";") {
        reporting::warn(thread, format_args!("FindClass takes a name, and {} is a descriptor", name.escape_ascii()));
    }
    require(mutf8::is_valid(name, true), || format!("the name {} is not in modified UTF-8", name.escape_ascii()))
}

/// # Safety
/// A name is null or terminated.
unsafe fn check_one(thread: &mut Thread, parameter: Parameter, bits: usize) -> Checked<()> {
    let known = &thread.vm.known().classes;
    match parameter {
        Parameter::Unchecked => Ok(()),
        Parameter::ObjectOrNull => references::kind(thread, bits).map(drop),
        Parameter::Object => references::object(thread, bits).map(drop),
        Parameter::AnyClass => mirrored_class(thread, bits).map(drop),
        Parameter::Class => {
            let class = mirrored_class(thread, bits)?;
            require(!class.is_primitive(), || format!("{class} is a primitive type"))
        }
        Parameter::ThrowableClass => {
            let class = mirrored_class(thread, bits)?;
            require(!class.is_primitive() && class.is_subtype_of(known.throwable), || {
                format!("{class} is not throwable")
            })
        }
        Parameter::Throwable => check_instance(thread, bits, "throwable", |class| class.is_subtype_of(known.throwable)),
        Parameter::Text => check_instance(thread, bits, "a string", |class| class == known.string),
        Parameter::Array => check_instance(thread, bits, "an array", |class| class.is_array()),
        Parameter::ObjectArray => {
            check_instance(thread, bits, "an array of objects", |class| class.kind == ClassKind::ObjectArray)
        }
        Parameter::PrimitiveArray(None) => check_instance(thread, bits, "an array of a primitive type", |class| {
            class.component.is_some_and(|component| component.is_primitive())
        }),
        Parameter::PrimitiveArray(Some(element)) => {
            let wanted = thread.vm.known().array_of(element);
            check_instance(thread, bits, &format!("an array of {}", element.name()), |class| class == wanted)
        }
        Parameter::LocalOrNull => check_kind(thread, bits, Kind::Local),
        Parameter::GlobalOrNull => check_kind(thread, bits, Kind::Global),
        Parameter::WeakOrNull => check_kind(thread, bits, Kind::Weak),
        Parameter::AnyMethod => ids::method(bits).map(drop),
        Parameter::AnyField => ids::field(bits).map(drop),
        Parameter::ClassName if bits == 0 => Ok(()),
        // SAFETY: the caller's contract.
        Parameter::ClassName => check_class_name(thread, unsafe { CStr::from_ptr(Address(bits).as_ptr()) }.to_bytes()),
        Parameter::ReleaseMode => {
            let mode = bits as i32;
            require([0, JNI_COMMIT, JNI_ABORT].contains(&mode), || format!("{mode} is no mode of release"))
        }
    }
}

fn static_or_instance(is_static: bool) -> &'static str {
    if is_static { "a static" } else { "an instance" }
}

fn check_field(thread: &mut Thread, is_static: bool, wanted: BasicType, [holder, id, ..]: [usize; 4]) -> Checked<()> {
    let field = ids::field(id)?;
    require(field.flags.is_static() == is_static, || {
        format!("{field} is not {} field", static_or_instance(is_static))
    })?;
    let class = if is_static { mirrored_class(thread, holder) } else { class_of(thread, holder) }?;
    require(class.is_subtype_of(field.class), || format!("{class} does not have the field {field}"))?;
    require(field.basic_type == wanted, || {
        format!("{field} has the type {}", descriptor::external_name(field.descriptor.bytes()))
    })
}

/// # Safety
/// The arguments of the method are in this form, and are as many as it takes.
unsafe fn check_call(thread: &mut Thread, invocation: Invocation, form: Form, words: [usize; 4]) -> Checked<()> {
    let (classes, id, arguments) = match invocation {
        Invocation::Virtual => ([class_of(thread, words[0])?; 2], words[1], words[2]),
        Invocation::Nonvirtual => {
            ([class_of(thread, words[0])?, mirrored_class(thread, words[1])?], words[2], words[3])
        }
        Invocation::Static | Invocation::Constructor => ([mirrored_class(thread, words[0])?; 2], words[1], words[2]),
    };
    let (method, is_static) = (ids::method(id)?, invocation == Invocation::Static);
    let kind = static_or_instance(is_static);
    require(method.flags().is_static() == is_static, || format!("{method} is not {kind} method"))?;
    for class in classes {
        require(class.is_subtype_of(method.class()), || format!("{class} does not have the method {method}"))?;
    }

    let source: &mut dyn Source = match form {
        Form::Values => &mut Array(Address(arguments).as_ptr()),
        // SAFETY: the caller's contract. The list is copied, since the call still needs it.
        Form::Variadic | Form::List => &mut unsafe { (*Address(arguments).as_ptr::<VaList>()).clone() },
    };
    for parameter in descriptor::parameters(method.descriptor.bytes()) {
        require(arguments != 0, || format!("the arguments of {method} are null"))?;
        let bits = source.next(parameter.basic_type);
        if parameter.basic_type == BasicType::Reference {
            references::kind(thread, bits as usize)?;
        }
    }
    Ok(())
}

/// # Safety
/// The pointers among `words` that are neither references nor ids are what the function takes.
pub(super) unsafe fn check(thread: &mut Thread, function: &Function, words: [usize; 4]) -> Checked<()> {
    for (&parameter, bits) in function.parameters.iter().zip(words) {
        // SAFETY: the caller's contract.
        unsafe { check_one(thread, parameter, bits) }?;
    }
    match function.role {
        Role::AccessesField { is_static, basic_type } => check_field(thread, is_static, basic_type, words),
        // SAFETY: the caller's contract.
        Role::Calls(invocation, form) => unsafe { check_call(thread, invocation, form, words) },
        _ => Ok(()),
    }
}
