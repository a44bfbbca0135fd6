//! Calls in baseline code.

use bromo_arch::x64::sequences::{METHOD, RECEIVER, RESULT, root_cell};
use bromo_arch::x64::*;
use bromo_classfile::bytecode::{InvokeKind, Kind};
use bromo_classfile::descriptor;
use bromo_layout::{CallLink, Dispatch, MemberRef};

use super::Compiler;
use super::linked::read_link;
use crate::x64::SCRATCH;
use crate::x64::operands::{Entry, Value};
use crate::x64::templates::{CALL_TARGET, LINK, argument_place, call_kind, select_by_link};

/// The invoke instruction that is being compiled.
#[derive(Clone, Copy)]
struct Invocation {
    kind: InvokeKind,
    callee: MemberRef,
    argument_slots: usize,
}

impl Invocation {
    fn is_dispatched(self) -> bool {
        matches!(self.kind, InvokeKind::Virtual | InvokeKind::Interface)
    }
}

impl Compiler<'_> {
    pub(super) fn invoke(&mut self, kind: InvokeKind, index: u16) -> Option<()> {
        let (link, place) = if kind == InvokeKind::Dynamic {
            let site = self.body.code.get(self.bci as usize + 3..)?.first_chunk()?;
            read_link(self.body.call_sites, u16::from_le_bytes(*site))?
        } else {
            read_link(self.body.links, index)?
        };
        let callee = self.body.pool.member(index);
        let mut parameters = descriptor::parameters(callee.descriptor.bytes());
        let parameter_slots: usize = parameters.by_ref().map(|parameter| parameter.basic_type.slots()).sum();
        let call = Invocation { kind, callee, argument_slots: parameter_slots + usize::from(kind.has_receiver()) };

        match CallLink(link).dispatch(call_kind(kind)) {
            Some(dispatch) => self.linked_call(call, dispatch),
            None => self.unlinked_call(call, place),
        }
        if let Some(result) = Kind::of(parameters.return_type().basic_type) {
            self.emitter.operands.push_register(result, RESULT);
        }
        Some(())
    }

    fn linked_call(&mut self, call: Invocation, dispatch: Dispatch) {
        self.pass_arguments(call);
        self.profile_call(call, matches!(dispatch, Dispatch::Vtable(_) | Dispatch::Interface(_)));
        self.emitter.store_position();
        match dispatch {
            Dispatch::Direct(method) => self.asm().call_direct(method),
            Dispatch::Vtable(method) => self.asm().call_virtual(u32::from(method.body().vtable_index)),
            Dispatch::Interface(selector) => self.asm().call_interface(selector),
            Dispatch::Site(site) => {
                if let Some(appendix) = site.appendix {
                    self.pass(call.argument_slots, Value::Memory(root_cell(appendix), W32));
                }
                self.asm().call_direct(site.method);
            }
        }
    }

    fn unlinked_call(&mut self, call: Invocation, link: Mem) {
        self.emitter.spill_all();
        self.emitter.load_member_link(LINK, link, call_kind(call.kind) as u8);
        self.pass_arguments(call);
        self.profile_call(call, true);
        if self.may_be_call_site(call) {
            let place = argument_place(call.argument_slots);
            self.emitter.unwrap_call_site(|asm, appendix| asm.mov(W64, place, appendix));
        }
        self.emitter.store_position();
        // In an interface, `invokespecial` checks its receiver through a selector.
        if call.is_dispatched() || call.kind == InvokeKind::Special && self.body.class.is_interface() {
            let dispatcher = *self.dispatcher.get_or_insert_with(|| self.emitter.asm.new_label());
            self.asm().call(dispatcher);
        } else {
            select_by_link(self.asm(), InvokeKind::Static, |asm| asm.call(Mem::base(METHOD, 0)));
        }
    }

    /// Most calls that are unlinked in warm code never run, so they share the code that selects.
    pub(super) fn emit_dispatcher(&mut self) {
        if let Some(dispatcher) = self.dispatcher {
            self.asm().bind(dispatcher);
            select_by_link(self.asm(), InvokeKind::Virtual, |asm| asm.jmp(CALL_TARGET));
        }
    }

    /// Whether it is `invokedynamic`, or could be of a signature-polymorphic method (JVMS 2.9.3).
    fn may_be_call_site(&self, call: Invocation) -> bool {
        match call.kind {
            InvokeKind::Dynamic => true,
            InvokeKind::Special | InvokeKind::Interface => false,
            InvokeKind::Virtual | InvokeKind::Static => {
                let class = self.body.pool.optional_symbol(call.callee.class);
                class.is_some_and(|name| name.bytes().starts_with(b"java/lang/invoke/"))
            }
        }
    }

    fn profile_call(&mut self, call: Invocation, depends_on_receiver: bool) {
        match self.type_profile() {
            Some(_) if !call.is_dispatched() => self.count(0),
            Some(profile) if depends_on_receiver => profile.record(self.asm(), RECEIVER),
            Some(profile) => profile.count_other(self.asm()),
            None => {}
        }
    }

    /// Pops the arguments into their places, puts the other operands in their slots, and checks the receiver.
    fn pass_arguments(&mut self, call: Invocation) {
        let mut arguments: Vec<Entry> = (0..call.argument_slots).map(|_| self.emitter.operands.pop_slot()).collect();
        arguments.reverse();
        self.emitter.spill_all();

        // No register may be overwritten while an argument still needs it.
        let mut moves = Vec::new();
        for (index, argument) in arguments.iter().enumerate() {
            match (argument_place(index), argument.value) {
                (RegMem::Mem(place), value) => self.emitter.store(place, value),
                (RegMem::Reg(to), Value::Register(from)) if to != from => moves.push((to, from)),
                _ => {}
            }
        }
        move_in_parallel(self.asm(), moves);
        for (index, argument) in arguments.iter().enumerate() {
            if let RegMem::Reg(to) = argument_place(index)
                && !matches!(argument.value, Value::Register(_))
            {
                self.emitter.load(to, argument.value, W64);
            }
        }

        // What a constructor is called on is never null.
        if call.kind.has_receiver() && !call.callee.name.is("<init>") {
            self.emitter.check_not_null(arguments[0], RECEIVER);
        }
    }

    fn pass(&mut self, index: usize, value: Value) {
        match argument_place(index) {
            RegMem::Reg(register) => self.emitter.load(register, value, W64),
            RegMem::Mem(place) => self.emitter.store(place, value),
        }
    }
}

/// Makes all `(to, from)` moves as if at once.
fn move_in_parallel(asm: &mut Assembler, mut moves: Vec<(Reg, Reg)>) {
    while let Some(&(_, blocked)) = moves.first() {
        match moves.iter().position(|&(to, _)| moves.iter().all(|&(_, from)| from != to)) {
            Some(free) => {
                let (to, from) = moves.swap_remove(free);
                asm.mov(W64, to, from);
            }
            // Only cycles are left. Opening one frees all of its moves, so the scratch register is soon free again.
            None => {
                asm.mov(W64, SCRATCH, blocked);
                for (_, from) in moves.iter_mut().filter(|(_, from)| *from == blocked) {
                    *from = SCRATCH;
                }
            }
        }
    }
}
