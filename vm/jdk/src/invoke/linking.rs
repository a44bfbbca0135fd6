//! Call sites and constants that the library links (JVMS 5.4.3.5 and 5.4.3.6).

use bromo_classfile::{ReferenceKind, descriptor};
use bromo_engine::classes::{Context, access, class_at, class_for_descriptor};
use bromo_engine::errors::Error;
use bromo_engine::{Handle, JavaResult, LinkedCall, Thread, Thrown, Value, resolution};
use bromo_layout::{BasicType, ClassId, MethodId, Symbol, Tag};

use super::member_name;
use crate::{boxes, known, reflection, release};

fn upcall<'s>(thread: &mut Thread<'s>, name: &str, arguments: &[Value]) -> JavaResult<Option<Handle<'s>>> {
    let class = known().classes.method_handle_natives;
    let method = class.methods.ids().find(|method| method.name.is(name));
    let method = method.ok_or_else(|| thread.throw(Error::NO_SUCH_METHOD, format_args!("{class}.{name}")))?;
    thread.call(method, arguments).map(Value::object)
}

fn accessible_class(thread: &mut Thread, caller: ClassId, descriptor: &[u8]) -> JavaResult<ClassId> {
    let class = class_for_descriptor(thread, caller, descriptor)?;
    access::check_class(thread, caller, class).map(|()| class)
}

/// A `MethodType` for a method descriptor, or a `Class` for a field descriptor.
fn type_for<'s>(thread: &mut Thread<'s>, caller: ClassId, signature: Symbol) -> JavaResult<Value<'s>> {
    let signature = signature.bytes();
    if !signature.starts_with(b"(") {
        return accessible_class(thread, caller, signature).map(|class| thread.mirror(class).into());
    }
    let parameters =
        descriptor::parameters(signature).map(|parameter| accessible_class(thread, caller, parameter.descriptor));
    let parameters = parameters.collect::<JavaResult<Vec<_>>>()?;
    let result = accessible_class(thread, caller, descriptor::return_type(signature).descriptor)?;
    let arguments = [thread.mirror(result).into(), reflection::class_array(thread, parameters)?.into()];
    upcall(thread, "findMethodHandleType", &arguments).map(Value::from)
}

fn method_handle<'s>(thread: &mut Thread<'s>, context: Context, index: u16) -> JavaResult<Option<Handle<'s>>> {
    let Context { class: caller, pool } = context;
    let (kind, reference) = pool.pair(index);
    let member = pool.member(reference);
    let class = class_at(thread, context, member.class)?;
    if pool.tag(reference) != Tag::Field && class.is_interface() != (pool.tag(reference) == Tag::InterfaceMethod) {
        let message = format!(
            "Inconsistent constant pool data in classfile for class {class}. Method '{}{}' has the wrong kind of reference",
            member.name, member.descriptor
        );
        return Err(thread.throw(Error::INCOMPATIBLE_CLASS_CHANGE, message));
    }
    // The library resolves it again, but would turn most errors into an `IllegalAccessError`.
    let reference_kind = ReferenceKind::from_u8(kind as u8).expect("the parser has checked the kind");
    member_name::find(thread, Some(caller), reference_kind, class, member.name, member.descriptor)?;
    let arguments = [
        thread.mirror(caller).into(),
        i32::from(kind).into(),
        thread.mirror(class).into(),
        thread.intern_mutf8(member.name.bytes())?.into(),
        type_for(thread, caller, member.descriptor)?,
    ];
    upcall(thread, "linkMethodHandleConstant", &arguments)
}

/// What both kinds of dynamic entry pass: the caller, perhaps the index, the bootstrap method, the name, the type, and the
/// static arguments. Those are null if there are none, and otherwise an array.
fn bootstrap_arguments<'s>(thread: &mut Thread<'s>, context: Context, index: u16) -> JavaResult<Vec<Value<'s>>> {
    let Context { class: caller, pool } = context;
    let entry = pool.member(index);
    let bootstrap = &pool.bootstraps[usize::from(entry.class)];
    let method = resolution::constant_at(thread, context, bootstrap.method)?;
    let (name, entry_type) = (thread.intern_mutf8(entry.name.bytes())?, type_for(thread, caller, entry.descriptor)?);
    let statics =
        thread.new_array_from(thread.vm.known().classes.object, bootstrap.arguments.iter(), |thread, &index| {
            let value = resolution::constant_at(thread, context, index)?;
            boxes::boxed(thread, pool.value_type(index), value)
        })?;
    let statics = Some(statics).filter(|_| !bootstrap.arguments.is_empty());
    let mut arguments = vec![thread.mirror(caller).into()];
    arguments.extend(release().links_with_pool_index.then_some(Value::Int(index.into())));
    arguments.extend([method, name.into(), entry_type, statics.into()]);
    Ok(arguments)
}

pub(crate) fn link_constant<'s>(
    thread: &mut Thread<'s>,
    context: Context,
    index: u16,
) -> JavaResult<Option<Handle<'s>>> {
    let Context { class, pool } = context;
    match pool.tag(index) {
        Tag::MethodType => type_for(thread, class, pool.symbol(index)).map(Value::object),
        Tag::MethodHandle => method_handle(thread, context, index),
        _ => {
            let arguments = bootstrap_arguments(thread, context, index).map_err(|thrown| as_error(thread, thrown))?;
            upcall(thread, "linkDynamicConstant", &arguments)
        }
    }
}

/// Resolving the arguments of a bootstrap method can meet an exception, as from a class loader or a security manager.
fn as_error(thread: &mut Thread, thrown: Thrown) -> Thrown {
    let Ok(exception) = thread.catch(thrown, Error("java/lang/Exception")) else { return Thrown };
    let class = thread.boot_class("java/lang/BootstrapMethodError");
    let error = class.and_then(|class| thread.construct(class, "(Ljava/lang/Throwable;)V", &[exception.into()]));
    error.map_or(Thrown, |error| thread.throw_object(error))
}

/// Calls a method that returns the invoker's `MemberName`, and leaves the appendix in an array that it is given last.
fn link<'s>(thread: &mut Thread<'s>, name: &str, mut arguments: Vec<Value<'s>>) -> JavaResult<LinkedCall<'s>> {
    let appendix = thread.new_array(thread.vm.known().array_of(BasicType::Reference), 1)?;
    arguments.push(appendix.into());
    let invoker = upcall(thread, name, &arguments)?;
    let linked = invoker.and_then(|anchor| {
        Some(LinkedCall { method: member_name::target(thread, anchor)?, appendix: appendix.element(thread, 0), anchor })
    });
    linked.ok_or_else(|| thread.throw(Error::LINKAGE, format_args!("{name} gave no method")))
}

pub(crate) fn link_call_site<'s>(thread: &mut Thread<'s>, context: Context, index: u16) -> JavaResult<LinkedCall<'s>> {
    let Context { class, pool } = context;
    if !class.is_unloadable && !class.is_hidden {
        let site = pool.member(index);
        log::info!(target: "cds+record", "@lambda-proxy {} {} {}", class.name, site.name, site.descriptor);
    }
    let arguments = bootstrap_arguments(thread, context, index).map_err(|thrown| as_error(thread, thrown))?;
    link(thread, "linkCallSite", arguments)
}

pub(crate) fn link_polymorphic<'s>(
    thread: &mut Thread<'s>,
    caller: ClassId,
    method: MethodId,
    descriptor: Symbol,
) -> JavaResult<LinkedCall<'s>> {
    if !caller.is_unloadable && !caller.is_hidden {
        log::info!(target: "cds+record", "@invoker {} {} {descriptor}", caller.name, method.name);
    }
    let arguments = vec![
        thread.mirror(caller).into(),
        (ReferenceKind::InvokeVirtual as i32).into(),
        thread.mirror(method.class()).into(),
        thread.intern_mutf8(method.name.bytes())?.into(),
        type_for(thread, caller, descriptor)?,
    ];
    link(thread, "linkMethod", arguments)
}
