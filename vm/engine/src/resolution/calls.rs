//! Linking the invoke instructions.

use std::sync::atomic::{AtomicU64, Ordering};

use bromo_classfile::bytecode::{InvokeKind, op};
use bromo_classfile::descriptor;
use bromo_layout::{Address, Bci, BodyId, CallKind, CallLink, CallSite, Dispatch, MethodId, Selector, Symbol, Tag};

use super::methods::{self, MethodRef};
use super::pending::{self, Linked};
use super::{polymorphic, polymorphic_method};
use crate::classes::link_failures::link_once;
use crate::classes::{self, class_at};
use crate::{Handle, JavaResult, Thread, Vm};

/// A static method that stands for a dynamic call, and the extra last argument that it takes, if any.
#[derive(Clone, Copy)]
pub struct LinkedCall<'s> {
    pub method: MethodId,
    pub appendix: Option<Handle<'s>>,
    /// An object that keeps the method's class loaded.
    pub anchor: Handle<'s>,
}

/// The word that holds the link of the invoke instruction at `bci`, and the instruction's ready bit.
pub(crate) fn link_word<'a>(body: BodyId, bci: Bci, kind: InvokeKind, index: u16) -> (&'a AtomicU64, CallKind) {
    let kind = match kind {
        InvokeKind::Virtual => CallKind::Virtual,
        InvokeKind::Special => CallKind::Special,
        InvokeKind::Static => CallKind::Static,
        InvokeKind::Interface => CallKind::Interface,
        InvokeKind::Dynamic => {
            let site = u16::from_le_bytes([body.code[bci as usize + 3], body.code[bci as usize + 4]]);
            return (&body.call_sites.items()[usize::from(site)], CallKind::Static);
        }
    };
    (&body.links.items()[usize::from(index)], kind)
}

/// The lasting link for an instruction of `kind`, if it has one.
pub(crate) fn call_link(word: &AtomicU64, kind: CallKind) -> Option<CallLink> {
    match word.load(Ordering::Acquire) {
        0 => None,
        link if link & kind as u64 != 0 => Some(CallLink(link)),
        _ => Vm::get().resolution.displaced.lock().get(&(Address::of(word), kind)).map(|&(_, link)| CallLink(link)),
    }
}

pub(crate) fn encode(dispatch: Dispatch, descriptor: Symbol, kind: CallKind) -> u64 {
    let slots = descriptor::parameter_slots(descriptor.bytes()) + usize::from(kind != CallKind::Static);
    CallLink::new(dispatch, slots, descriptor::return_type(descriptor.bytes()).basic_type).0 | kind as u64
}

pub(super) fn link(
    thread: &mut Thread,
    body: BodyId,
    bci: Bci,
    invoke: InvokeKind,
    index: u16,
    is_hot: bool,
) -> JavaResult<Linked> {
    let (caller, member) = (body.class, body.pool.member(index));
    let (word, kind) = link_word(body, bci, invoke, index);
    if let Some(link) = call_link(word, kind) {
        return Ok(Linked { link: link.0, awaits: None });
    }
    if invoke == InvokeKind::Dynamic {
        let link = link_once(thread, body.into(), word, |thread| {
            let call = thread.vm.library.link_call_site(thread, body.into(), index)?;
            Ok(encode(call_site(thread, body, call)?, member.descriptor, kind))
        })?;
        return Ok(Linked { link, awaits: None });
    }
    let class = class_at(thread, body, member.class)?;
    let names_interface = body.pool.tag(index) == Tag::InterfaceMethod;
    let reference = MethodRef { class, name: member.name, descriptor: member.descriptor, names_interface };
    let method = methods::resolve(thread, Some(caller), reference, kind)?;
    let link = encode(dispatch(thread, body, reference, method, kind)?, member.descriptor, kind);
    let awaits = Some(method.class()).filter(|&class| {
        let is_private = || pending::is_behind_barrier(body, class, &[op::INVOKESTATIC], index);
        kind == CallKind::Static && !class.is_initialized() && !(is_hot && is_private())
    });
    if awaits.is_none() {
        let differs = |old: u64| old != 0 && (old ^ link) & !CallLink::READY_MASK != 0;
        let merged =
            word.fetch_update(Ordering::AcqRel, Ordering::Acquire, |old| (!differs(old)).then_some(old | link));
        if merged.is_err_and(|old| old & kind as u64 == 0) {
            thread.vm.resolution.displaced.lock().insert((Address::of(word), kind), (body.group(), link));
        }
    }
    Ok(Linked { link, awaits })
}

fn dispatch(
    thread: &mut Thread,
    body: BodyId,
    reference: MethodRef,
    method: MethodId,
    kind: CallKind,
) -> JavaResult<Dispatch> {
    let caller = body.class;
    if kind == CallKind::Static {
        classes::initialize(thread, method.class())?;
    }
    if polymorphic::is_polymorphic(method) {
        if let Some(linker) = polymorphic_method(thread, method, reference.descriptor)? {
            return Ok(Dispatch::Direct(linker));
        }
        let call = thread.vm.library.link_polymorphic(thread, caller, method, reference.descriptor)?;
        return call_site(thread, body, call);
    }
    match kind {
        CallKind::Static => Ok(Dispatch::Direct(method)),
        CallKind::Virtual | CallKind::Interface => methods::dispatch(thread, reference.class, method),
        CallKind::Special => {
            let target = methods::special_target(thread, Some(caller), reference.class, method)?;
            // The verifier lets any object pass for an interface, so the call has to check its receiver.
            if caller.is_interface() && !target.is_constructor() {
                let selector = Selector { class: caller, method: target, is_special: true };
                return thread.in_arena_of(caller, |arena| arena.constant(selector)).map(Dispatch::Interface);
            }
            // If it can be, the link is the one that `invokevirtual` makes, so that the two can share the entry.
            let is_shared = target == method && !methods::is_statically_bound(reference.class, method);
            Ok(if is_shared && !method.class().is_interface() {
                Dispatch::Vtable(target)
            } else {
                Dispatch::Direct(target)
            })
        }
    }
}

fn call_site(thread: &mut Thread, caller: BodyId, call: LinkedCall) -> JavaResult<Dispatch> {
    classes::initialize(thread, call.method.class())?;
    thread.keep_with_class(caller, call.anchor)?;
    let appendix = call.appendix.map(|appendix| thread.cell_of(caller, Some(appendix))).transpose()?;
    thread.in_arena_of(caller, |arena| arena.constant(CallSite { method: call.method, appendix })).map(Dispatch::Site)
}
