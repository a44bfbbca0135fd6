//! Linking instructions before they first run, for an archive. None of it loads or initialises a class.

use std::sync::atomic::Ordering;

use bromo_classfile::bytecode::{self, Instruction, InvokeKind};
use bromo_layout::{
    Arena, Bci, Body, BodyId, CallKind, CallLink, ClassId, ClassState, Dispatch, FieldLink, LoaderId, MethodId, Tag,
};

use crate::classes::{Context, class_at, find_loaded, lookup};
use crate::resolution::methods::{self, MethodRef};
use crate::resolution::{calls, constant_at, is_polymorphic, polymorphic, resolve_field, resolve_instruction};
use crate::{JavaResult, Thread, compilation};

/// How much of an instruction can be linked.
enum Reach {
    Whole,
    /// It names a static of a class that is not initialised, at this index.
    Checks(u16),
    /// It is an `ldc`, whose object would add to the heap.
    Constant(u16),
}

/// `None` if resolving it would load a class, run code, or fail for want of a member.
fn reach(body: &Body, instruction: Instruction<'_>) -> Option<Reach> {
    let class_at = |index| {
        let name = body.pool.symbol(index);
        let own = Some(body.class).filter(|class| class.name == name);
        own.or_else(|| find_loaded(body.class.loader, name)).or_else(|| find_loaded(LoaderId::BOOT, name))
    };
    let of_member = |index, is_static: bool, holder: ClassId| {
        if is_static && !holder.is_initialized() { Reach::Checks(index) } else { Reach::Whole }
    };
    match instruction {
        Instruction::New(index)
        | Instruction::CheckCast(index)
        | Instruction::InstanceOf(index)
        | Instruction::ANewArray(index)
        | Instruction::MultiANewArray(index, _) => class_at(index).map(|_| Reach::Whole),
        Instruction::GetField(index)
        | Instruction::PutField(index)
        | Instruction::GetStatic(index)
        | Instruction::PutStatic(index) => {
            let member = body.pool.member(index);
            let field = lookup::field(class_at(member.class)?, member.name, member.descriptor)?;
            Some(of_member(index, field.flags.is_static(), field.class))
        }
        Instruction::Invoke(kind, index) if kind != InvokeKind::Dynamic => {
            let member = body.pool.member(index);
            let class = class_at(member.class)?;
            if polymorphic::is_linker(class, member.name) {
                return Some(Reach::Whole);
            }
            let method = lookup::method(class, member.name, member.descriptor)?;
            (!is_polymorphic(method)).then(|| of_member(index, method.flags().is_static(), method.class()))
        }
        Instruction::Ldc(index) => match body.pool.tag(index) {
            Tag::String => Some(Reach::Constant(index)),
            Tag::Class => class_at(index).map(|_| Reach::Whole),
            _ => None,
        },
        _ => None,
    }
}

/// Leaves a link that only awaits the initialisation of its class.
fn pass_checks(thread: &mut Thread, body: BodyId, index: u16) -> JavaResult<()> {
    let (member, caller) = (body.pool.member(index), Some(body.class));
    let class = class_at(thread, body, member.class)?;
    let link = if body.pool.tag(index) == Tag::Field {
        let field = resolve_field(thread, caller, class, member.name, member.descriptor)?;
        FieldLink::new(field.offset, field.basic_type, field.flags.is_volatile(), Some(field.class.mirror)).0
    } else {
        let names_interface = body.pool.tag(index) == Tag::InterfaceMethod;
        let reference = MethodRef { class, name: member.name, descriptor: member.descriptor, names_interface };
        let method = methods::resolve(thread, caller, reference, CallKind::Static)?;
        calls::encode(Dispatch::Direct(method), member.descriptor, CallKind::Static) & !CallLink::READY_MASK
    };
    body.links[usize::from(index)].store(link, Ordering::Release);
    Ok(())
}

fn link(thread: &mut Thread, body: BodyId, bci: Bci, instruction: Instruction<'_>, is_warm: bool) -> JavaResult<()> {
    match (reach(&body, instruction), instruction) {
        (Some(Reach::Checks(index)), _) => pass_checks(thread, body, index),
        (Some(Reach::Constant(index)), _) if is_warm => constant_at(thread, body.into(), index).map(drop),
        (Some(Reach::Whole), Instruction::Ldc(index)) => class_at(thread, body, index).map(drop),
        (Some(Reach::Whole), Instruction::ANewArray(_)) if !is_warm => Ok(()),
        (Some(Reach::Whole), _) => resolve_instruction(thread, body, bci).map(drop),
        _ => Ok(()),
    }
}

/// Clears the links that have come from resolving another class.
fn unlink(class: ClassId) {
    let pool = Context::from(class).pool;
    for (index, link) in (0..=u16::MAX).zip(pool.links.iter()) {
        let stays = match pool.tag(index) {
            Tag::Class => pool.symbol(index) == class.name,
            // A dynamic constant is computed only once, and never by a dump.
            tag => matches!(tag, Tag::String | Tag::Dynamic),
        };
        if !stays {
            link.store(0, Ordering::Release);
        }
    }
    for site in class.methods.iter().flat_map(|method| method.body().call_sites.items()) {
        let dispatch = CallLink(site.load(Ordering::Acquire)).dispatch(CallKind::Static);
        if matches!(dispatch, Some(Dispatch::Site(linked)) if Arena::is_archived(linked)) {
            site.store(0, Ordering::Release);
        }
    }
}

impl Thread<'_> {
    /// Has the references that a dump has resolved for classes outside the boot loader resolved again, and drops the code
    /// that was made from them. It cannot tell which of them the run has used already.
    pub fn unlink_archived_classes(&mut self) {
        let is_affected = |class: &ClassId| {
            class.loader != LoaderId::BOOT
                && class.pool.is_some()
                && class.version.load().is_none()
                && class.has_archived_links.load(Ordering::Relaxed)
        };
        self.stop_the_world(|thread, threads| {
            let mut bodies = Vec::new();
            for class in thread.loaded_classes().into_iter().filter(is_affected) {
                unlink(class);
                bodies.extend(class.methods.iter().map(|method| method.body()));
            }
            if !bodies.is_empty() {
                compilation::replace_bodies(thread, threads, &bodies, &[]);
            }
        });
    }

    /// Links an `invokedynamic` of a linked class, or its call of a signature-polymorphic method.
    pub fn link_call_site_ahead(&mut self, method: MethodId, bci: Bci) -> JavaResult<()> {
        method.class().has_archived_links.store(true, Ordering::Relaxed);
        compilation::make_callable(self, method)?;
        self.scope(|thread| resolve_instruction(thread, method.body(), bci)).map(drop)
    }

    /// Prepares a class's methods, and links all instructions for which no program could tell the difference. Only methods that have a
    /// profile, and initialisers that have yet to run, get their strings and array classes, since those take room.
    pub fn resolve_instructions_ahead(&mut self, class: ClassId) {
        class.has_archived_links.store(true, Ordering::Relaxed);
        let (vm, methods) = (self.vm, class.methods.ids().filter(|_| class.state() >= ClassState::Linked));
        for body in methods.filter_map(|method| compilation::prepared_body(vm, method).ok()) {
            let is_warm =
                body.method.profile.load().is_some() || body.method.name.is("<clinit>") && !class.is_initialized();
            for (bci, instruction) in bytecode::instructions(body.code.items()) {
                if self.scope(|thread| link(thread, body, bci, instruction, is_warm)).is_err() {
                    self.take_exception();
                }
            }
        }
    }
}
