//! Calls and returns in the interpreter.

use bromo_arch::frame::REGISTER_ARGUMENTS;
use bromo_arch::x64::sequences::{ARGUMENTS, FRAME, RECEIVER, RESULT};
use bromo_arch::x64::*;
use bromo_classfile::bytecode::{InvokeKind, Kind};
use bromo_layout::frame::{SLOT_SIZE, unoptimized};
use bromo_layout::{AccessFlags, BasicType, Body, CallLink};
use bromo_runtime::Stub;

use super::linked::indexed_argument;
use super::{Generator, PC, TABLE, TOP};
use crate::x64::templates::{CALL_TARGET, LINK, call_kind, narrow_result, select_by_link};
use crate::x64::{SCRATCH, SPARE, in_frame, member};

/// How many slots a call passes. The method register is free until the callee is selected.
const COUNT: Reg = RBX;
/// What the low bits of the frame's `TOP` hold during a call.
const RESULT_SLOTS: i32 = 3;

impl Generator<'_> {
    pub(super) fn invoke(&mut self, kind: InvokeKind) {
        let link = if kind == InvokeKind::Dynamic { self.call_site_operand() } else { self.link_operand(W16) };
        self.emitter.load_member_link(LINK, link, call_kind(kind) as u8);
        self.emitter.store_position();

        // Pops the arguments, and notes where the result will go.
        let asm = self.asm();
        asm.mov(W32, COUNT, LINK);
        asm.shr(W32, COUNT, CallLink::ARGUMENTS_SHIFT);
        asm.movzx(W8, COUNT, COUNT);
        asm.lea(W64, RDI, Mem::indexed(TOP, COUNT, Scale::X8, 0));
        asm.movzx(W8, RCX, LINK);
        asm.shr(W32, RCX, CallLink::RESULT_SHIFT);
        asm.add(W32, RCX, RDI);
        asm.sub(W32, RCX, FRAME);
        asm.mov(W32, in_frame(unoptimized::TOP), RCX);

        if kind != InvokeKind::Special {
            self.emitter.unwrap_call_site(|asm, appendix| {
                asm.mov(W64, Mem::base(TOP, -SLOT_SIZE), appendix);
                asm.inc(W32, COUNT);
            });
        }
        self.load_arguments(RDI);
        if kind.has_receiver() {
            self.emitter.throw_if_null(RECEIVER);
        }
        let is_long = matches!(kind, InvokeKind::Interface | InvokeKind::Dynamic);
        let call = if is_long { self.long_call } else { self.short_call };
        select_by_link(self.asm(), kind, |asm| asm.jmp(call));
    }

    fn call_site_operand(&mut self) -> Mem {
        let asm = self.asm();
        asm.movzx(W16, SPARE, Mem::base(PC, 3));
        asm.mov(W32, SCRATCH, in_frame(unoptimized::BODY));
        asm.mov(W32, SCRATCH, member!(SCRATCH, Body, call_sites));
        Mem::indexed(SCRATCH, SPARE, Scale::X8, 0)
    }

    /// Passes the [`COUNT`] slots that follow `top`. Loading every register is cheaper than asking how many are needed.
    fn load_arguments(&mut self, top: Reg) {
        let asm = self.asm();
        let in_registers = asm.new_label();
        asm.mov(W64, SCRATCH, top);
        asm.cmp(W32, COUNT, REGISTER_ARGUMENTS);
        asm.jcc_short(Cond::BelowEqual, in_registers);
        let next = asm.here();
        asm.mov(W64, RCX, COUNT);
        asm.neg(W64, RCX);
        asm.mov(W64, RCX, Mem::indexed(SCRATCH, RCX, Scale::X8, 0));
        asm.dec(W32, COUNT);
        asm.mov(W64, indexed_argument(COUNT), RCX);
        asm.cmp(W32, COUNT, REGISTER_ARGUMENTS);
        asm.jcc(Cond::Above, next);
        asm.bind(in_registers);
        for (slots, register) in (1..).zip(ARGUMENTS) {
            asm.mov(W64, register, Mem::base(SCRATCH, -slots * SLOT_SIZE));
        }
    }

    /// The two calls that the interpreter makes, each with the code that it returns to, and the way back in.
    pub(super) fn calls_and_returns(&mut self, [after_short, after_long]: [Stub; 2], resume: Stub) {
        let calls = [(self.short_call, after_short, 3), (self.long_call, after_long, 5)];
        for (call, stub, length) in calls {
            self.asm().align(16);
            self.asm().bind(call);
            self.asm().call(CALL_TARGET);
            self.define(stub);
            self.reload_state();
            // Without a result, this writes a spare slot.
            let asm = self.asm();
            asm.mov(W32, RCX, TOP);
            asm.and(W64, TOP, !RESULT_SLOTS);
            asm.mov(W64, Mem::base(TOP, -SLOT_SIZE), RESULT);
            asm.and(W32, RCX, RESULT_SLOTS);
            asm.shl(W32, RCX, SLOT_SIZE.ilog2());
            asm.sub(W64, TOP, RCX);
            self.dispatch(length);
        }

        self.define(resume);
        self.reload_state();
        self.dispatch(0);
    }

    pub(super) fn reload_state(&mut self) {
        let asm = &mut self.emitter.asm;
        asm.mov(W32, PC, in_frame(unoptimized::POSITION));
        asm.movsxd(TOP, in_frame(unoptimized::TOP));
        asm.add(W64, TOP, FRAME);
        asm.lea_label(TABLE, self.table);
    }

    pub(super) fn method_return(&mut self, kind: Option<Kind>) {
        let (emitter, body) = (&mut self.emitter, RCX);
        let [synchronized, unlocked] = emitter.labels();
        emitter.asm.mov(W32, body, in_frame(unoptimized::BODY));
        emitter.asm.test(W8, member!(body, Body, flags), AccessFlags::SYNCHRONIZED);
        emitter.asm.jcc(Cond::NOT_ZERO, synchronized);
        emitter.check_monitors_released();
        emitter.asm.bind(unlocked);

        let before = emitter.operands.clone();
        emitter.pop_result(kind);
        if kind == Some(Kind::Int) {
            narrow_and_return(&mut emitter.asm, member!(body, Body, result));
        } else {
            emitter.asm.epilogue();
        }

        emitter.operands = before;
        emitter.asm.bind(synchronized);
        emitter.unlock_method();
        emitter.asm.jmp(unlocked);
    }
}

fn narrow_and_return(asm: &mut Assembler, result_type: Mem) {
    for result in [BasicType::Int, BasicType::Boolean, BasicType::Char, BasicType::Byte, BasicType::Short] {
        let other = asm.new_label();
        asm.cmp(W8, result_type, result as u8);
        asm.jcc_short(Cond::NotEqual, other);
        narrow_result(asm, result);
        asm.epilogue();
        asm.bind(other);
    }
    asm.ud2();
}
