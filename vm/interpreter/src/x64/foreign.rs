//! The stubs of `java.lang.foreign`: downcalls from Java to C, and upcalls the other way.

use bromo_arch::frame::exit;
use bromo_arch::x64::mxcsr;
use bromo_arch::x64::sequences::{ARGUMENTS, C_ARGUMENTS, FRAME, RESULT, THREAD, thread};
use bromo_arch::x64::*;
use bromo_layout::frame::SLOT_SIZE;
use bromo_layout::{Address, BasicType, Bytes, ThreadBlock};
use bromo_runtime::{ForeignPlace, ForeignSignature, Leaf, SlowPath};

use super::templates::narrow_result;
use super::{SCRATCH, SPARE, in_frame};

/// C preserves these three, and Java expects none of them back.
const RETURN_BUFFER: Reg = RBX;
const CAPTURED_STATE: Reg = R14;
const KEPT_RESULT: Reg = R12;
const TARGET: Reg = SPARE;

fn general(number: u8) -> Reg {
    Reg::ALL[usize::from(number)]
}

fn float(number: u8) -> Xmm {
    Xmm::ALL[usize::from(number)]
}

/// See [`bromo_runtime::StubGenerator::downcall`].
pub fn downcall_stub(signature: &ForeignSignature) -> Vec<u8> {
    let mut asm = Assembler::new();
    let stack_end = |&(_, place): &(BasicType, _)| match place {
        Some(ForeignPlace::Stack(offset)) => usize::from(offset) + SLOT_SIZE as usize,
        _ => 0,
    };
    let outgoing = signature.arguments.iter().map(stack_end).max().unwrap_or(0);
    asm.enter_frame(Bytes(outgoing + SLOT_SIZE as usize).align_up(Bytes(16)));
    pass_arguments(&mut asm, signature);
    if !signature.is_critical {
        asm.mov(W64, in_frame(exit::SLOW_PATH), SlowPath::Downcall as u8);
        asm.mov(W64, thread::EXIT_FRAME, FRAME);
        asm.mov(W32, thread::STATE, ThreadBlock::SAFE);
    }
    asm.call(TARGET);
    reset_float_mode(&mut asm);
    take_result(&mut asm, signature);
    if signature.uses(ForeignPlace::CapturedState) {
        keeping_result(&mut asm, |asm| {
            asm.call_leaf(Leaf::Errno);
            asm.mov(W32, RAX, Mem::base(RAX, 0));
            asm.mov(W32, Mem::base(CAPTURED_STATE, 0), RAX);
        });
    }
    if signature.is_critical {
        asm.epilogue()
    } else {
        return_running(&mut asm)
    }
    asm.finish().bytes
}

/// The two conventions share registers, so all arguments go by way of the thread block.
fn pass_arguments(asm: &mut Assembler, signature: &ForeignSignature) {
    for (slot, &register) in signature.by_slot().filter_map(|(slot, ..)| Some((slot, ARGUMENTS.get(slot)?))) {
        asm.mov(W64, thread::argument(slot), register);
    }
    for (slot, basic_type, place) in signature.by_slot() {
        let Some(place) = place else { continue };
        let register = match place {
            ForeignPlace::Integer(number) => general(number),
            ForeignPlace::Target => TARGET,
            ForeignPlace::ReturnBuffer => RETURN_BUFFER,
            ForeignPlace::CapturedState => CAPTURED_STATE,
            ForeignPlace::Float(_) | ForeignPlace::Stack(_) => SCRATCH,
        };
        asm.mov(W64, register, thread::argument(slot));
        if basic_type == BasicType::Reference {
            asm.shl(W64, register, bromo_layout::object::REFERENCE_SHIFT);
            asm.add(W64, register, thread::argument(slot + 1));
        }
        match place {
            ForeignPlace::Float(number) => asm.mov_to_xmm(W64, float(number), register),
            ForeignPlace::Stack(offset) => asm.mov(W64, Mem::base(RSP, offset.into()), register),
            _ => {}
        }
    }
}

/// The function may have changed it. Its arguments on the stack are dead, and there is at least one word for them.
fn reset_float_mode(asm: &mut Assembler) {
    let (word, done) = (Mem::base(RSP, 0), asm.new_label());
    asm.stmxcsr(word);
    asm.mov(W32, SCRATCH, word);
    asm.and(W32, SCRATCH, mxcsr::CONTROL);
    asm.cmp(W32, SCRATCH, mxcsr::DEFAULT);
    asm.jcc_short(Cond::Equal, done);
    asm.mov(W32, word, mxcsr::DEFAULT);
    asm.ldmxcsr(word);
    asm.bind(done);
}

fn take_result(asm: &mut Assembler, signature: &ForeignSignature) {
    if signature.uses(ForeignPlace::ReturnBuffer) {
        for (offset, place) in signature.buffered_results() {
            match place {
                ForeignPlace::Integer(number) => asm.mov(W64, Mem::base(RETURN_BUFFER, offset), general(number)),
                ForeignPlace::Float(number) => asm.movsd(Mem::base(RETURN_BUFFER, offset), float(number)),
                _ => {}
            }
        }
    }
    match signature.result {
        BasicType::Float => asm.mov_from_xmm(W32, RESULT, XMM0),
        BasicType::Double => asm.mov_from_xmm(W64, RESULT, XMM0),
        BasicType::Int => asm.mov(W32, RESULT, RESULT),
        BasicType::Boolean => {
            asm.test(W8, RESULT, RESULT);
            asm.setcc(Cond::NOT_ZERO, RESULT);
            asm.movzx(W8, RESULT, RESULT);
        }
        other => narrow_result(asm, other),
    }
}

fn keeping_result(asm: &mut Assembler, emit: impl FnOnce(&mut Assembler)) {
    asm.mov(W64, KEPT_RESULT, RESULT);
    emit(asm);
    asm.mov(W64, RESULT, KEPT_RESULT);
}

/// The thread publishes its state before it reads its `poll`, so it or the one that stops the world sees the other.
fn return_running(asm: &mut Assembler) {
    let polled = asm.new_label();
    asm.mov(W32, thread::STATE, ThreadBlock::RUNNING);
    asm.full_fence();
    asm.poll(polled);
    let running = asm.here();
    asm.mov(W64, thread::EXIT_FRAME, 0);
    asm.epilogue();

    asm.bind(polled);
    keeping_result(asm, |asm| {
        asm.mov(W64, C_ARGUMENTS[0], THREAD);
        asm.call_leaf(Leaf::AwaitWorld);
    });
    asm.jmp(running);
}

/// See [`bromo_runtime::StubGenerator::upcall`].
pub fn upcall_stub(signature: &ForeignSignature, handler: Address, context: Address) -> Vec<u8> {
    /// Two registers of sixteen bytes.
    const BUFFER: i32 = -32;
    const CALLERS_STACK: i32 = 2 * SLOT_SIZE;
    let mut asm = Assembler::new();
    asm.enter_frame(Bytes((signature.arguments.len() as i32 * SLOT_SIZE - BUFFER) as usize).align_up(Bytes(16)));
    for (index, &(_, place)) in (0..).zip(&signature.arguments) {
        let word = Mem::base(RSP, index * SLOT_SIZE);
        match place {
            Some(ForeignPlace::Integer(number)) => asm.mov(W64, word, general(number)),
            Some(ForeignPlace::Float(number)) => asm.movsd(word, float(number)),
            Some(ForeignPlace::Stack(offset)) => {
                asm.mov(W64, SCRATCH, in_frame(CALLERS_STACK + i32::from(offset)));
                asm.mov(W64, word, SCRATCH);
            }
            _ => {
                asm.lea(W64, SCRATCH, in_frame(BUFFER));
                asm.mov(W64, word, SCRATCH);
            }
        }
    }
    asm.mov(W64, C_ARGUMENTS[0], context.0);
    asm.mov(W64, C_ARGUMENTS[1], RSP);
    asm.mov(W64, RAX, handler.0);
    asm.call(RAX);
    asm.mov_to_xmm(W64, XMM0, RAX);
    if signature.uses(ForeignPlace::ReturnBuffer) {
        for (offset, place) in signature.buffered_results() {
            match place {
                ForeignPlace::Integer(number) => asm.mov(W64, general(number), in_frame(BUFFER + offset)),
                ForeignPlace::Float(number) => asm.movsd(float(number), in_frame(BUFFER + offset)),
                _ => {}
            }
        }
    }
    asm.epilogue();
    asm.finish().bytes
}
