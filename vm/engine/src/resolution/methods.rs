//! Resolving methods (JVMS 5.4.3.3 and 5.4.3.4), and how each kind of call reaches them.

use bromo_classfile::descriptor::external_method_name;
use bromo_layout::{AccessFlags, Body, CallKind, ClassId, Dispatch, MethodId, Selector, Symbol};

use super::polymorphic;
use crate::classes::{access, constraints, lookup, selection};
use crate::errors::Error;
use crate::{JavaResult, Thread, Thrown};

/// A reference to a method, whose class is resolved.
#[derive(Clone, Copy)]
pub struct MethodRef {
    pub class: ClassId,
    pub name: Symbol,
    pub descriptor: Symbol,
    /// Whether the reference is an `InterfaceMethodref`.
    pub names_interface: bool,
}

impl MethodRef {
    fn external_name(&self) -> String {
        external_method_name(self.class.name.bytes(), self.name.bytes(), self.descriptor.bytes())
    }

    fn missing(&self, thread: &mut Thread) -> Thrown {
        thread.throw(Error::NO_SUCH_METHOD, format_args!("'{}'", self.external_name()))
    }
}

pub(super) fn visibility(flags: AccessFlags) -> &'static str {
    match flags {
        flags if flags.is_protected() => "protected ",
        flags if flags.is_private() => "private ",
        _ => "",
    }
}

/// Finds a method for a call of `kind`. If there is a `caller`, checks that it may use the method.
/// For a signature-polymorphic method, the result is its declaration.
pub fn resolve(
    thread: &mut Thread,
    caller: Option<ClassId>,
    reference: MethodRef,
    kind: CallKind,
) -> JavaResult<MethodId> {
    let MethodRef { class, name, descriptor, .. } = reference;
    check_class_kind(thread, reference, kind)?;
    let declaration = polymorphic::declaration(class, name);
    let method =
        declaration.or_else(|| lookup::method(class, name, descriptor)).ok_or_else(|| reference.missing(thread))?;
    if let Some(caller) = caller {
        check_access(thread, caller, class, method)?;
        if declaration.is_none() {
            let occasion = constraints::Occasion::Method(&|| reference.external_name());
            constraints::impose(thread, descriptor, [caller, method.class()], occasion)?;
        }
    }
    if method.is_constructor() && method.class() != class {
        return Err(thread
            .throw(Error::NO_SUCH_METHOD, format_args!("{class}: method '{}' not found", reference.external_name())));
    }
    let expected = match kind {
        _ if method.flags().is_static() == (kind == CallKind::Static) => return Ok(method),
        CallKind::Static => "Expected static",
        CallKind::Virtual => "Expecting non-static",
        CallKind::Special | CallKind::Interface => "Expected instance not static",
    };
    Err(thread
        .throw(Error::INCOMPATIBLE_CLASS_CHANGE, format_args!("{expected} method '{}'", lookup::external_name(method))))
}

fn check_class_kind(thread: &mut Thread, reference: MethodRef, kind: CallKind) -> JavaResult<()> {
    let class = reference.class;
    let message = match (class.is_interface(), reference.names_interface) {
        (true, false) if kind == CallKind::Virtual => format!("Found interface {class}, but class was expected"),
        (true, false) => format!("Method '{}' must be InterfaceMethodref constant", reference.external_name()),
        (false, true) => format!("Found class {class}, but interface was expected"),
        _ => return Ok(()),
    };
    Err(thread.throw(Error::INCOMPATIBLE_CLASS_CHANGE, message))
}

fn check_access(thread: &mut Thread, caller: ClassId, class: ClassId, method: MethodId) -> JavaResult<()> {
    let (flags, is_array_clone) = (method.flags(), class.is_array() && method.name.is("clone"));
    if is_array_clone || access::is_member_accessible(thread, caller, class, method.class(), flags)? {
        return Ok(());
    }
    let message = format!(
        "class {caller} tried to access {}{}method '{}' {}",
        if flags.is_abstract() { "abstract " } else { "" },
        visibility(flags),
        lookup::external_name(method),
        access::explain_refusal(thread, caller, method.class(), flags),
    );
    Err(thread.throw(Error::ILLEGAL_ACCESS_ERROR, message))
}

/// Whether no subclass of `class` can override `method`.
pub fn is_statically_bound(class: ClassId, method: MethodId) -> bool {
    let (flags, holder) = (method.flags(), method.class());
    let is_closed = flags.is_final() || class.flags.is_final() || method.body().vtable_index == Body::NOT_IN_VTABLE;
    flags.is_private()
        || !holder.is_interface() && is_closed && (holder == class || flags.is_final() || class.is_array())
}

/// How a virtual or interface call of `method`, named through `class`, finds its callee.
pub fn dispatch(thread: &mut Thread, class: ClassId, method: MethodId) -> JavaResult<Dispatch> {
    let is_private_in_class = method.flags().is_private() && !class.is_interface();
    if (class.is_interface() || method.class().is_interface()) && !is_private_in_class {
        return selector(thread, class, method).map(Dispatch::Interface);
    }
    Ok(if is_statically_bound(class, method) { Dispatch::Direct(method) } else { Dispatch::Vtable(method) })
}

fn selector(thread: &mut Thread, class: ClassId, method: MethodId) -> JavaResult<bromo_layout::Meta<Selector>> {
    let selectors = &thread.vm.resolution.selectors;
    if let Some(&known) = selectors.lock().get(&(class, method)) {
        return Ok(known);
    }
    let made = thread.in_arena_of(class, |arena| arena.constant(Selector { class, method, is_special: false }))?;
    Ok(*selectors.lock().entry((class, method)).or_insert(made))
}

/// The method that `invokespecial` calls (JVMS 6.5).
pub fn special_target(
    thread: &mut Thread,
    caller: Option<ClassId>,
    class: ClassId,
    method: MethodId,
) -> JavaResult<MethodId> {
    if method.is_constructor() {
        return Ok(method);
    }
    let is_above = |caller: &ClassId| !class.is_interface() && *caller != class && caller.is_subtype_of(class);
    let start = caller.filter(is_above).and_then(|caller| caller.super_class).unwrap_or(class);
    if let Some(caller) = caller.filter(|&caller| class.is_interface() && caller != class)
        && !caller.interfaces.contains(&class)
        && !thread.is_reflection_loader(caller.loader)
    {
        let name = lookup::external_name(method);
        let message = format!("Interface method reference: '{name}', is in an indirect superinterface of {caller}");
        return Err(thread.throw(Error::INCOMPATIBLE_CLASS_CHANGE, message));
    }
    selection::select_special(start, method).map_err(|failure| match failure {
        selection::Failure::Abstract => {
            thread.throw(Error::ABSTRACT_METHOD, format_args!("'{}'", lookup::external_name(method)))
        }
        other => other.throw(thread, start, class, method),
    })
}
