//! The stubs of `java.lang.foreign`: downcalls from Java to C, and upcalls the other way.

use bromo_arch::frame::exit;
use bromo_arch::x64::sequences::{ARGUMENTS, C_ARGUMENTS, FRAME, thread};
use bromo_arch::x64::*;
use bromo_layout::frame::SLOT_SIZE;
use bromo_layout::{Address, BasicType, Bytes, ThreadBlock};
use bromo_runtime::{ForeignPlace, ForeignSignature, Leaf, SlowPath};

use super::c_calls::{self, float, general, keeping_result};
use super::{SCRATCH, SPARE, in_frame};

/// C preserves these two, and Java expects neither back.
const RETURN_BUFFER: Reg = RBX;
const CAPTURED_STATE: Reg = R14;
const TARGET: Reg = SPARE;

/// See [`bromo_runtime::StubGenerator::downcall`].
pub fn downcall_stub(signature: &ForeignSignature) -> Vec<u8> {
    let mut asm = Assembler::new();
    let outgoing = c_calls::stack_room(signature.arguments.iter().filter_map(|&(_, place)| place));
    asm.enter_frame((outgoing + Bytes(SLOT_SIZE as usize)).align_up(Bytes(16)));
    pass_arguments(&mut asm, signature);
    if !signature.is_critical {
        asm.mov(W64, in_frame(exit::SLOW_PATH), SlowPath::Downcall as u8);
        asm.mov(W64, thread::EXIT_FRAME, FRAME);
        asm.mov(W32, thread::STATE, ThreadBlock::SAFE);
    }
    asm.call(TARGET);
    // Reading the mode can take longer than all of a critical function.
    if !signature.is_critical {
        c_calls::reset_float_mode(&mut asm);
    }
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
        let load = |asm: &mut Assembler, register: Reg| {
            asm.mov(W64, register, thread::argument(slot));
            if basic_type == BasicType::Reference {
                asm.shl(W64, register, bromo_layout::object::REFERENCE_SHIFT);
                asm.add(W64, register, thread::argument(slot + 1));
            }
        };
        match place {
            None => {}
            Some(ForeignPlace::Target) => load(asm, TARGET),
            Some(ForeignPlace::ReturnBuffer) => load(asm, RETURN_BUFFER),
            Some(ForeignPlace::CapturedState) => load(asm, CAPTURED_STATE),
            Some(place) => c_calls::pass(asm, place, load),
        }
    }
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
    c_calls::convert_result(asm, signature.result);
}

fn return_running(asm: &mut Assembler) {
    let waiting = c_calls::start_running(asm);
    asm.mov(W64, thread::EXIT_FRAME, 0);
    asm.epilogue();
    waiting.emit(asm);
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
