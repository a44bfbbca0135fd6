//! The frameless methods through which lambda forms reach their targets.

use bromo_arch::x64::sequences::{METHOD, RECEIVER, object_field};
use bromo_arch::x64::*;
use bromo_layout::{FieldOffset, Polymorphic};
use bromo_runtime::{InterpreterFacts, SlowPath};

use super::SCRATCH;
use super::templates::argument_place;

/// See [`bromo_runtime::StubGenerator::polymorphic`].
pub fn polymorphic_stub(kind: Polymorphic, argument_slots: usize, facts: &InterpreterFacts) -> Vec<u8> {
    let mut asm = Assembler::new();
    let null = asm.new_label();
    if kind != Polymorphic::LinkToStatic {
        asm.test(W32, RECEIVER, RECEIVER);
        asm.jcc_short(Cond::ZERO, null);
    }

    let (fields, member) = (facts.fields, SCRATCH);
    if kind == Polymorphic::InvokeBasic {
        asm.mov(W32, member, object_field(RECEIVER, fields.form));
        asm.mov(W32, member, object_field(member, fields.vmentry));
    } else {
        asm.mov(W32, member, argument_place(argument_slots.saturating_sub(1)));
    }

    let mut target = Mem::base(METHOD, 0);
    match kind {
        Polymorphic::InvokeBasic | Polymorphic::LinkToStatic | Polymorphic::LinkToSpecial => {
            asm.mov(W32, METHOD, object_field(member, fields.vmtarget));
        }
        Polymorphic::LinkToVirtual => {
            asm.mov(W32, SCRATCH, object_field(member, fields.vmindex));
            let by_index = asm.new_label();
            asm.cmp(W32, SCRATCH, i32::from(u16::MAX));
            asm.jcc(Cond::BelowEqual, by_index);
            let selected = asm.select_interface(SCRATCH);
            asm.jmp(selected);
            asm.bind(by_index);
            asm.select_virtual(SCRATCH);
        }
        Polymorphic::LinkToNative => unreachable!("it has a stub of its own"),
        Polymorphic::LinkToInterface => {
            asm.mov(W32, SCRATCH, object_field(member, fields.vmindex));
            target = asm.select_interface(SCRATCH);
        }
    }
    asm.jmp(target);

    // A jump, so that the exception is thrown at the caller's call.
    asm.bind(null);
    asm.jump_to_slow_path(SlowPath::ThrowNullPointer);
    asm.finish().bytes
}

/// See [`bromo_runtime::StubGenerator::native_linker`].
pub fn native_linker_stub(argument_slots: usize, field: FieldOffset) -> Vec<u8> {
    let mut asm = Assembler::new();
    asm.mov(W32, SCRATCH, argument_place(argument_slots.saturating_sub(1)));
    asm.jmp(object_field(SCRATCH, field));
    asm.finish().bytes
}
