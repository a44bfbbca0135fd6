//! Resolving fields (JVMS 5.4.3.2), and the checks of the instructions that use them.

use std::sync::atomic::Ordering;

use bromo_classfile::Version;
use bromo_classfile::bytecode::op;
use bromo_layout::{BodyId, ClassId, FieldAccess, FieldId, FieldLink, LoaderId, MethodId, Symbol};

use super::pending::{self, Linked};
use crate::classes::{self, access, class_at, constraints, lookup};
use crate::errors::Error;
use crate::{JavaResult, Thread};

/// Finds a field from `class`. If there is a `caller`, checks that it may use the field.
pub fn resolve_field(
    thread: &mut Thread,
    caller: Option<ClassId>,
    class: ClassId,
    name: Symbol,
    descriptor: Symbol,
) -> JavaResult<FieldId> {
    let field = lookup::field(class, name, descriptor).ok_or_else(|| thread.throw(Error::NO_SUCH_FIELD, name))?;
    let Some(caller) = caller else { return Ok(field) };
    if !access::is_member_accessible(thread, caller, class, field.class, field.flags)? {
        let (kind, places) = (
            super::methods::visibility(field.flags),
            access::explain_refusal(thread, caller, field.class, field.flags),
        );
        let message = format!("class {caller} tried to access {kind}field {field} {places}");
        return Err(thread.throw(Error::ILLEGAL_ACCESS_ERROR, message));
    }
    constraints::impose(thread, descriptor, [caller, field.class], constraints::Occasion::Field(name))?;
    Ok(field)
}

pub(super) fn link(
    thread: &mut Thread,
    body: BodyId,
    index: u16,
    access: FieldAccess,
    is_hot: bool,
) -> JavaResult<Linked> {
    let (caller, member) = (body.class, body.pool.member(index));
    let class = class_at(thread, body, member.class)?;
    let field = resolve_field(thread, Some(caller), class, member.name, member.descriptor)?;
    if field.flags.is_static() != access.is_static() {
        let message = format!("Expected {} field {class}.{}", staticness(access.is_static()), field.name);
        return Err(thread.throw(Error::INCOMPATIBLE_CLASS_CHANGE, message));
    }
    let mut is_lasting = true;
    if access.is_put() && field.flags.is_final() {
        check_final_update(thread, body.method, class, field)?;
        is_lasting = caller.loader == LoaderId::BOOT || !is_updated_unlawfully(field, index);
    }
    if access.is_static() {
        classes::initialize(thread, field.class)?;
    }
    let awaits = Some(field.class).filter(|&class| {
        let is_private = || pending::is_behind_barrier(body, class, &[op::GETSTATIC, op::PUTSTATIC], index);
        access.is_static() && !class.is_initialized() && !(is_hot && is_private())
    });
    let mirror = access.is_static().then_some(field.class.mirror);
    let link = FieldLink::new(field.offset, field.basic_type, field.flags.is_volatile(), mirror).0 | access as u64;
    if is_lasting && awaits.is_none() {
        body.links[usize::from(index)].fetch_or(link, Ordering::Release);
    }
    Ok(Linked { link, awaits })
}

fn staticness(is_static: bool) -> &'static str {
    if is_static { "static" } else { "non-static" }
}

fn initializer_name(field: FieldId) -> &'static str {
    if field.flags.is_static() { "<clinit>" } else { "<init>" }
}

fn may_update(method: MethodId, field: FieldId) -> bool {
    field.class.major_version() < Version::JAVA_9 || method.name.is(initializer_name(field))
}

fn check_final_update(thread: &mut Thread, method: MethodId, class: ClassId, field: FieldId) -> JavaResult<()> {
    let source = if method.class() != field.class {
        format!("class ({}) than the field's declaring class", method.class())
    } else if !may_update(method, field) {
        format!("method ({}) than the initializer method {} ", method.name, initializer_name(field))
    } else {
        return Ok(());
    };
    let (kind, name) = (staticness(field.flags.is_static()), field.name);
    let message = format!("Update to {kind} final field {class}.{name} attempted from a different {source}");
    Err(thread.throw(Error::ILLEGAL_ACCESS_ERROR, message))
}

/// Whether a method that may not do so stores through the same pool entry. A ready link would let it.
fn is_updated_unlawfully(field: FieldId, index: u16) -> bool {
    let mut others = field.class.declared_methods().filter(|&method| !may_update(method, field));
    others.any(|method| pending::uses_entry(method, &[op::PUTFIELD, op::PUTSTATIC], index))
}
