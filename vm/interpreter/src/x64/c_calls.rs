//! The parts of a call to C that downcalls and native methods share.

use bromo_arch::x64::mxcsr;
use bromo_arch::x64::sequences::{C_ARGUMENTS, RESULT, THREAD, thread};
use bromo_arch::x64::*;
use bromo_layout::frame::SLOT_SIZE;
use bromo_layout::{Address, BasicType, Bytes, ThreadBlock};
use bromo_runtime::{ForeignPlace, Leaf};

use super::SCRATCH;
use super::templates::narrow_result;

/// C preserves it, and Java does not expect it back.
const KEPT_RESULT: Reg = R12;

pub fn general(number: u8) -> Reg {
    Reg::ALL[usize::from(number)]
}

pub fn float(number: u8) -> Xmm {
    Xmm::ALL[usize::from(number)]
}

/// What the arguments take of the stack. It is at least one word, for [`reset_float_mode`].
pub fn stack_room(places: impl Iterator<Item = ForeignPlace>) -> Bytes {
    let offset = |place| if let ForeignPlace::Stack(offset) = place { usize::from(offset) } else { 0 };
    Bytes(places.map(offset).max().unwrap_or(0) + SLOT_SIZE as usize)
}

/// Puts in a register or on the stack what `load` leaves in the register that it is given.
pub fn pass(asm: &mut Assembler, place: ForeignPlace, load: impl FnOnce(&mut Assembler, Reg)) {
    load(asm, if let ForeignPlace::Integer(number) = place { general(number) } else { SCRATCH });
    match place {
        ForeignPlace::Float(number) => asm.mov_to_xmm(W64, float(number), SCRATCH),
        ForeignPlace::Stack(offset) => asm.mov(W64, Mem::base(RSP, offset.into()), SCRATCH),
        _ => {}
    }
}

/// The function may have changed it. Its arguments on the stack are dead.
pub fn reset_float_mode(asm: &mut Assembler) {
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

/// Turns a primitive result of C's into Java's.
pub fn convert_result(asm: &mut Assembler, result: BasicType) {
    match result {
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

pub fn keeping_result(asm: &mut Assembler, emit: impl FnOnce(&mut Assembler)) {
    asm.mov(W64, KEPT_RESULT, RESULT);
    emit(asm);
    asm.mov(W64, RESULT, KEPT_RESULT);
}

/// The cold parts of [`start_running`], which go after the stub's return.
#[must_use]
pub struct Waiting {
    fence: Label,
    fenced: Label,
    polled: Label,
    running: Label,
}

/// The thread publishes its state before it reads its `poll`, so it or the one that stops the world sees the other.
/// Where the kernel can, that other thread has it do the fence between the two.
pub fn start_running(asm: &mut Assembler) -> Waiting {
    let [fence, polled] = [(); _].map(|()| asm.new_label());
    asm.mov(W32, thread::STATE, ThreadBlock::RUNNING);
    asm.mov(W64, SCRATCH, Address::of(bromo_os::fence::is_asymmetric()).0);
    asm.cmp(W8, Mem::base(SCRATCH, 0), 0);
    asm.jcc(Cond::Equal, fence);
    let fenced = asm.here();
    asm.poll(polled);
    Waiting { fence, fenced, polled, running: asm.here() }
}

impl Waiting {
    pub fn emit(self, asm: &mut Assembler) {
        asm.bind(self.fence);
        asm.full_fence();
        asm.jmp(self.fenced);

        asm.bind(self.polled);
        keeping_result(asm, |asm| {
            asm.mov(W64, C_ARGUMENTS[0], THREAD);
            asm.call_leaf(Leaf::AwaitWorld);
        });
        asm.jmp(self.running);
    }
}
