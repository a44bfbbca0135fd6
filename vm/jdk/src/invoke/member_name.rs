//! `MemberName`: a field or method as method handles name it, and what the VM records in it once it is resolved.

use bromo_classfile::ReferenceKind;
use bromo_engine::classes::{self, class_for_descriptor, constraints, find_symbol};
use bromo_engine::errors::Error;
use bromo_engine::resolution::methods::{self, MethodRef};
use bromo_engine::resolution::{self};
use bromo_engine::{Handle, JavaResult, Thread};
use bromo_layout::{Annotations, CallKind, ClassId, Dispatch, FieldId, Meta, MethodId, Symbol};

use crate::{known, reflection};

const IS_METHOD: u32 = 1 << 16;
const IS_CONSTRUCTOR: u32 = 1 << 17;
const IS_FIELD: u32 = 1 << 18;
pub(crate) const CALLER_SENSITIVE: u32 = 1 << 20;
const TRUSTED_FINAL: u32 = 1 << 21;
pub(crate) const HIDDEN: u32 = 1 << 22;
const KIND_SHIFT: u32 = 24;
/// The mode of the public lookup, whose class is only nominal.
const UNCONDITIONAL: i32 = 0x20;

fn flags(thread: &Thread, member: Handle) -> u32 {
    member.get(thread, thread.vm.known().fields.member_flags)
}

fn class_of(thread: &Thread, member: Handle) -> Option<ClassId> {
    member.get_object(thread, known().fields.member_class)?.mirrored_class(thread)
}

/// The method that it has been resolved to.
pub(crate) fn target(thread: &Thread, member: Handle) -> Option<MethodId> {
    // SAFETY: only `record` stores there, along with a class that keeps the method loaded.
    unsafe { Meta::from_bits(member.get(thread, thread.vm.known().fields.member_target)) }
}

/// A field's offset, a vtable index, or a selector.
pub(crate) fn index(thread: &Thread, member: Handle) -> u32 {
    member.get(thread, thread.vm.known().fields.member_index)
}

fn record(thread: &Thread, member: Handle, class: ClassId, flags: u32, target: Option<MethodId>, index: u32) {
    let fields = &thread.vm.known().fields;
    member.set_object(thread, known().fields.member_class, thread.mirror(class));
    member.set(thread, fields.member_flags, flags);
    member.set(thread, fields.member_target, target.map_or(0, MethodId::bits));
    member.set(thread, fields.member_index, index);
}

fn record_method(thread: &Thread, member: Handle, class: ClassId, method: MethodId, kind: ReferenceKind, index: u32) {
    let sort = if method.is_constructor() { IS_CONSTRUCTOR } else { IS_METHOD };
    let sensitivity = if method.body().annotations.has(Annotations::CALLER_SENSITIVE) { CALLER_SENSITIVE } else { 0 };
    let flags = u32::from(method.flags().0) | sort | sensitivity | (kind as u32) << KIND_SHIFT;
    record(thread, member, class, flags, Some(method), index);
}

/// Makes it name exactly `method`, with no dispatch.
pub(crate) fn name_directly(thread: &Thread, member: Handle, method: MethodId) {
    let kind = if method.flags().is_static() { ReferenceKind::InvokeStatic } else { ReferenceKind::InvokeSpecial };
    record_method(thread, member, method.class(), method, kind, 0);
}

/// The virtual method of `Object` that an interface declares again, as `CharSequence` does with `toString`.
fn redeclared_from_object(method: MethodId) -> Option<MethodId> {
    let object =
        method.class().super_class.filter(|_| method.class().is_interface() && method.flags().is_abstract())?;
    object.method(method.name, method.descriptor).filter(|found| found.flags().is_public() && !found.flags().is_final())
}

/// Makes it name a virtual or interface call of `method`, which was found from `class`.
fn name_with_dispatch(thread: &mut Thread, member: Handle, class: ClassId, method: MethodId) -> JavaResult<()> {
    // HotSpot names `Object`, which shows in the type of an unreflected handle and in serialised lambdas.
    if let Some(inherited) = redeclared_from_object(method) {
        let flags = u32::from(method.flags().0) | IS_METHOD | (ReferenceKind::InvokeVirtual as u32) << KIND_SHIFT;
        record(thread, member, inherited.class(), flags, Some(inherited), inherited.body().vtable_index.into());
        return Ok(());
    }
    let holder = if method.class().is_interface() && !class.is_interface() { class } else { method.class() };
    let kind = if holder.is_interface() { ReferenceKind::InvokeInterface } else { ReferenceKind::InvokeVirtual };
    let is_direct = method.flags().is_static() || method.flags().is_private() || method.is_constructor();
    match if is_direct { Dispatch::Direct(method) } else { methods::dispatch(thread, holder, method)? } {
        Dispatch::Vtable(_) => record_method(thread, member, holder, method, kind, method.body().vtable_index.into()),
        Dispatch::Interface(selector) => record_method(thread, member, holder, method, kind, selector.bits()),
        Dispatch::Direct(_) | Dispatch::Site(_) => name_directly(thread, member, method),
    }
    Ok(())
}

fn name_field(thread: &Thread, member: Handle, field: FieldId, is_setter: bool) {
    let kind = match (field.flags.is_static(), is_setter) {
        (false, false) => ReferenceKind::GetField,
        (true, false) => ReferenceKind::GetStatic,
        (false, true) => ReferenceKind::PutField,
        (true, true) => ReferenceKind::PutStatic,
    };
    let trust = if reflection::is_trusted_final(field) { TRUSTED_FINAL } else { 0 };
    let flags = u32::from(field.flags.0) | IS_FIELD | trust | (kind as u32) << KIND_SHIFT;
    record(thread, member, field.class, flags, None, field.offset.0);
}

/// `MethodHandleNatives.init`: from a `Field`, `Method` or `Constructor`.
pub(crate) fn init(thread: &mut Thread, member: Handle, reflected: Handle) -> JavaResult<()> {
    if reflected.class(thread) == known().classes.field {
        name_field(thread, member, reflection::field_of(thread, reflected), false);
        return Ok(());
    }
    let method = reflection::method_of(thread, reflected);
    // A signature-polymorphic method stays unresolved, until it has a type.
    if resolution::is_polymorphic(method) {
        return Ok(());
    }
    classes::link(thread, method.class())?;
    name_with_dispatch(thread, member, method.class(), method)
}

/// `MethodHandleNatives.expand`: fills in the name and type from what the VM has recorded.
pub(crate) fn expand(thread: &mut Thread, member: Handle) -> JavaResult<()> {
    let is_static = flags(thread, member) as u16 & bromo_layout::AccessFlags::STATIC != 0;
    let is_named = |field: &FieldId| field.offset.0 == index(thread, member) && field.flags.is_static() == is_static;
    let field = class_of(thread, member).and_then(|class| class.fields.ids().find(is_named));
    let (name, member_type) = match (target(thread, member), field) {
        (Some(method), _) => (method.name, thread.new_string_from_mutf8(method.descriptor.bytes())?),
        (None, Some(field)) => {
            let class = class_for_descriptor(thread, field.class, field.descriptor.bytes())?;
            (field.name, thread.mirror(class))
        }
        (None, None) => return Err(thread.throw(Error::INTERNAL, "nothing to expand")),
    };
    let name = thread.intern_mutf8(name.bytes())?;
    for (field, value) in [(known().fields.member_name, name), (known().fields.member_type, member_type)] {
        member.set_object_if(thread, field, None, Some(value));
    }
    Ok(())
}

fn push_descriptor(text: &mut Vec<u8>, class: ClassId) {
    match class {
        _ if class.is_primitive() => text.push(class.element_type.descriptor()),
        _ if class.is_array() => text.extend(class.name.bytes()),
        _ => text.extend([b"L", class.name.bytes(), b";"].into_iter().flatten()),
    }
}

/// The descriptor of a `MethodType`, a `Class` or a `String`.
fn descriptor_of(thread: &Thread, member_type: Handle) -> Option<Vec<u8>> {
    let mut text = Vec::new();
    if member_type.class(thread) == known().classes.method_type {
        let parameters = member_type.get_object(thread, known().fields.parameter_types)?;
        text.push(b'(');
        for index in 0..parameters.length(thread) {
            push_descriptor(&mut text, parameters.element(thread, index)?.mirrored_class(thread)?);
        }
        text.push(b')');
        push_descriptor(&mut text, member_type.get_object(thread, known().fields.return_type)?.mirrored_class(thread)?);
    } else if member_type.class(thread) == thread.vm.known().classes.string {
        text = member_type.to_mutf8(thread);
    } else {
        push_descriptor(&mut text, member_type.mirrored_class(thread)?);
    }
    Some(text)
}

/// `MethodHandleNatives.resolve`. A speculative one gives null in place of an error.
pub(crate) fn resolve<'s>(
    thread: &mut Thread<'s>,
    member: Handle<'s>,
    caller: Option<Handle>,
    mode: i32,
    is_speculative: bool,
) -> JavaResult<Option<Handle<'s>>> {
    if target(thread, member).is_some() {
        return Ok(Some(member));
    }
    let caller = caller.and_then(|mirror| mirror.mirrored_class(thread)).filter(|_| mode & UNCONDITIONAL == 0);
    match resolve_or_throw(thread, member, caller, is_speculative) {
        Ok(is_found) => Ok(is_found.then_some(member)),
        Err(thrown) if is_speculative => thread.catch(thrown, Error::LINKAGE).map(|_| None),
        Err(thrown) => Err(thrown),
    }
}

fn resolve_or_throw(
    thread: &mut Thread,
    member: Handle,
    caller: Option<ClassId>,
    is_speculative: bool,
) -> JavaResult<bool> {
    let parts = || {
        let name = member.get_object(thread, known().fields.member_name)?.to_mutf8(thread);
        let descriptor = descriptor_of(thread, member.get_object(thread, known().fields.member_type)?)?;
        Some((
            class_of(thread, member)?,
            name,
            descriptor,
            ReferenceKind::from_u8((flags(thread, member) >> KIND_SHIFT & 15) as u8)?,
        ))
    };
    let (class, name, descriptor, kind) =
        parts().ok_or_else(|| thread.throw(Error::ILLEGAL_ARGUMENT, "nothing to resolve"))?;
    // The library asks for many lambda forms that were not generated ahead, and an error for each would be slow.
    if is_speculative && find_symbol(&name).is_none() {
        return Ok(false);
    }
    let held = [thread.counted_symbol(&name)?, thread.counted_symbol(&descriptor)?];
    let (name, descriptor) = (*held[0], *held[1]);
    let is_field = flags(thread, member) & IS_FIELD != 0;
    if !is_field && (name.is("<clinit>") || name.is("<init>") != (flags(thread, member) & IS_CONSTRUCTOR != 0)) {
        return Err(thread.throw(Error::NO_SUCH_METHOD, name));
    }
    match find(thread, caller, kind, class, name, descriptor)? {
        Member::Field(field) => {
            name_field(thread, member, field, matches!(kind, ReferenceKind::PutField | ReferenceKind::PutStatic));
        }
        Member::Method(method) if resolution::is_polymorphic(method) => {
            let linker = resolution::polymorphic_method(thread, method, descriptor)?;
            let linker = linker.ok_or_else(|| thread.throw(Error::NO_SUCH_METHOD, "method resolution failed"))?;
            name_directly(thread, member, linker);
        }
        Member::Method(method) if matches!(kind, ReferenceKind::InvokeSpecial | ReferenceKind::NewInvokeSpecial) => {
            name_directly(thread, member, method);
        }
        Member::Method(method) => name_with_dispatch(thread, member, class, method)?,
    }
    Ok(true)
}

pub(super) enum Member {
    Field(FieldId),
    /// For `invokespecial`, the one that it calls.
    Method(MethodId),
}

/// Resolves what a method handle of `kind` names (JVMS 5.4.3.5). Access to a field is for the library to check.
pub(super) fn find(
    thread: &mut Thread,
    caller: Option<ClassId>,
    kind: ReferenceKind,
    class: ClassId,
    name: Symbol,
    descriptor: Symbol,
) -> JavaResult<Member> {
    classes::link(thread, class)?;
    let call_kind = match kind {
        ReferenceKind::InvokeVirtual if class.is_interface() => CallKind::Interface,
        ReferenceKind::InvokeVirtual => CallKind::Virtual,
        ReferenceKind::InvokeStatic => CallKind::Static,
        ReferenceKind::InvokeInterface => CallKind::Interface,
        ReferenceKind::InvokeSpecial | ReferenceKind::NewInvokeSpecial => CallKind::Special,
        _ => {
            let field = resolution::resolve_field(thread, None, class, name, descriptor)?;
            if let Some(caller) = caller {
                constraints::impose(thread, descriptor, [caller, field.class], constraints::Occasion::Field(name))?;
            }
            return Ok(Member::Field(field));
        }
    };
    // The library tries `invokeinterface` on `Object` for each default method, and relies on that failing.
    let names_interface = class.is_interface() || call_kind == CallKind::Interface;
    let method = methods::resolve(thread, caller, MethodRef { class, name, descriptor, names_interface }, call_kind)?;
    if call_kind == CallKind::Special && !resolution::is_polymorphic(method) {
        return methods::special_target(thread, caller, class, method).map(Member::Method);
    }
    Ok(Member::Method(method))
}

/// The mirror that holds a static field.
pub(crate) fn static_base<'s>(thread: &mut Thread<'s>, member: Handle) -> JavaResult<Option<Handle<'s>>> {
    Ok(member.get_object(thread, known().fields.member_class))
}

/// `MethodHandleNatives.getMemberVMInfo`, which only assertions use: the index, and the class or the member itself.
pub(crate) fn vm_info<'s>(thread: &mut Thread<'s>, member: Handle) -> JavaResult<Handle<'s>> {
    let flags = flags(thread, member);
    let kind = ReferenceKind::from_u8((flags >> KIND_SHIFT & 15) as u8);
    let has_index =
        flags & IS_FIELD != 0 || matches!(kind, Some(ReferenceKind::InvokeVirtual | ReferenceKind::InvokeInterface));
    let number = if has_index { index(thread, member).into() } else { -1i64 };
    let number = crate::boxes::boxed(thread, bromo_layout::BasicType::Long, number.into())?;
    let target = if flags & IS_FIELD != 0 { static_base(thread, member)? } else { Some(member) };
    thread.new_object_array(thread.vm.known().classes.object, [number, target])
}
