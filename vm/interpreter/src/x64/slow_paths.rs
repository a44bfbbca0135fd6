//! The stubs between generated code and the runtime, in both directions.

use std::mem::offset_of;

use bromo_arch::frame::exit;
use bromo_arch::x64::sequences::{ARGUMENTS, C_ARGUMENTS, FRAME, METHOD, RECEIVER, RESULT, THREAD, thread};
use bromo_arch::x64::*;
use bromo_layout::frame::{SLOT_SIZE, entry};
use bromo_layout::{Address, Bytes, Slot, ThreadBlock};
use bromo_runtime::{Generated, SlowPath, Stub};

use super::in_frame;

const SNAPSHOT_TOP: Mem = thread::field(offset_of!(ThreadBlock, snapshot_buffer.top));
const SNAPSHOT_END: Mem = thread::field(offset_of!(ThreadBlock, snapshot_buffer.end));
const RESUME_PC: Mem = thread::field(offset_of!(ThreadBlock, resume.pc));
const RESUME_STACK_POINTER: Mem = thread::field(offset_of!(ThreadBlock, resume.stack_pointer));
const RESUME_FRAME_POINTER: Mem = thread::field(offset_of!(ThreadBlock, resume.frame_pointer));
const RESUME_VALUE: Mem = thread::field(offset_of!(ThreadBlock, resume.value));
const RESUME_IMAGE: Mem = thread::field(offset_of!(ThreadBlock, resume.image));
const RESUME_IMAGE_WORDS: Mem = thread::field(offset_of!(ThreadBlock, resume.image_words));

/// Which registers a slow path keeps in its frame.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Saved {
    All,
    /// Those of a Java call, which goes on afterwards.
    Arguments,
    Nothing,
}

impl Saved {
    fn by(path: SlowPath) -> Self {
        match path {
            SlowPath::CallNative | SlowPath::NativeReturned | SlowPath::Thaw | SlowPath::Downcall => Self::Nothing,
            _ if path.is_entry() => Self::Arguments,
            _ => Self::All,
        }
    }

    fn registers(self) -> impl Iterator<Item = Reg> {
        Reg::ALL.into_iter().filter(move |register| match self {
            Self::All => ![RSP, FRAME, THREAD].contains(register),
            Self::Arguments => *register == METHOD || ARGUMENTS.contains(register),
            Self::Nothing => false,
        })
    }

    fn float_registers(self) -> impl Iterator<Item = Xmm> {
        Xmm::ALL.into_iter().filter(move |_| self == Self::All)
    }
}

/// See [`bromo_runtime::StubGenerator::slow_paths`].
pub fn slow_path_stubs(handler: Address) -> Generated {
    let mut asm = Assembler::with_capacity(2048);
    let mut entries = Vec::new();
    let resume = asm.here();
    resume_elsewhere(&mut asm);

    for saved in [Saved::Nothing, Saved::Arguments, Saved::All] {
        let shared = asm.new_label();
        let mut paths = SlowPath::ALL.iter().filter(|&&path| Saved::by(path) == saved).peekable();
        while let Some(&path) = paths.next() {
            entries.push((path.cell(), asm.offset()));
            match path {
                SlowPath::DeoptimizeOnReturn | SlowPath::ThawOnReturn => asm.push(0),
                SlowPath::KeepAlive => append_to_snapshot_buffer(&mut asm),
                _ => {}
            }
            asm.enter_frame(Bytes::ZERO);
            asm.push(path as u8);
            if paths.peek().is_some() {
                asm.jmp(shared);
            }
        }
        asm.bind(shared);
        save_registers(&mut asm, saved);
        entries.extend((saved == Saved::All).then(|| (Stub::RepeatSlowPath.cell(), asm.offset())));
        call_handler(&mut asm, handler, saved, resume);
    }

    call_java(&mut asm, &mut entries);
    Generated { bytes: asm.finish().bytes, entries }
}

/// Returns from the stub unless the buffer is full, which spares most calls the saving of all registers.
fn append_to_snapshot_buffer(asm: &mut Assembler) {
    let full = asm.new_label();
    asm.push(RAX);
    asm.mov(W64, RAX, SNAPSHOT_TOP);
    asm.cmp(W64, RAX, SNAPSHOT_END);
    asm.jcc_short(Cond::Equal, full);
    asm.push(RCX);
    asm.mov(W32, RCX, thread::slow_argument(0));
    asm.mov(W32, Mem::base(RAX, 0), RCX);
    asm.add(W64, RAX, size_of::<Slot>() as i32);
    asm.mov(W64, SNAPSHOT_TOP, RAX);
    asm.pop(RCX);
    asm.pop(RAX);
    asm.ret();
    asm.bind(full);
    asm.pop(RAX);
}

fn home(register: Reg) -> Mem {
    in_frame(exit::register(register.number()))
}

fn float_home(register: Xmm) -> Mem {
    in_frame(exit::float_register(register.number()))
}

fn save_registers(asm: &mut Assembler, saved: Saved) {
    asm.lea(W64, RSP, float_home(XMM0));
    asm.and(W64, RSP, -16);
    for register in saved.registers() {
        asm.mov(W64, home(register), register);
    }
    for register in saved.float_registers() {
        asm.movsd(float_home(register), register);
    }
}

fn call_handler(asm: &mut Assembler, handler: Address, saved: Saved, resume: Label) {
    asm.mov(W64, thread::EXIT_FRAME, FRAME);
    asm.mov(W64, C_ARGUMENTS[0], THREAD);
    asm.mov(W64, RAX, handler.0);
    asm.call(RAX);
    asm.mov(W64, thread::EXIT_FRAME, 0);
    asm.cmp(W64, RESUME_PC, 0);
    asm.jcc(Cond::NotEqual, resume);

    for register in saved.registers() {
        asm.mov(W64, register, home(register));
    }
    for register in saved.float_registers() {
        asm.movsd(register, float_home(register));
    }
    asm.leave();
    match saved {
        Saved::Arguments => asm.jmp(Mem::base(METHOD, 0)),
        Saved::All | Saved::Nothing => asm.ret(),
    }
}

/// Carries out the thread's [`Resume`](bromo_layout::thread::Resume).
fn resume_elsewhere(asm: &mut Assembler) {
    let copied = asm.new_label();
    asm.mov(W64, RSP, RESUME_STACK_POINTER);
    asm.mov(W64, RCX, RESUME_IMAGE_WORDS);
    asm.test(W64, RCX, RCX);
    asm.jcc_short(Cond::ZERO, copied);
    asm.mov(W64, RSI, RESUME_IMAGE);
    // Images are short, and a string instruction is slow to start.
    let next = asm.here();
    asm.mov(W64, RAX, Mem::indexed(RSI, RCX, Scale::X8, -SLOT_SIZE));
    asm.mov(W64, Mem::indexed(RSP, RCX, Scale::X8, -SLOT_SIZE), RAX);
    asm.dec(W64, RCX);
    asm.jcc(Cond::NOT_ZERO, next);
    asm.mov(W64, RESUME_IMAGE_WORDS, 0);
    asm.bind(copied);

    asm.mov(W64, FRAME, RESUME_FRAME_POINTER);
    asm.mov(W64, RESULT, RESUME_VALUE);
    asm.mov(W64, RECEIVER, RESULT);
    asm.mov(W64, RCX, RESUME_PC);
    asm.mov(W64, RESUME_PC, 0);
    asm.jmp(RCX);
}

fn call_java(asm: &mut Assembler, entries: &mut Vec<(u32, u32)>) {
    const CALLEE_SAVED: [Reg; 5] = [RBX, R12, R13, R14, R15];
    let homes = || (1..).map(|index| in_frame(entry::PREVIOUS_EXIT - index * SLOT_SIZE)).zip(CALLEE_SAVED);
    let [block, method, arguments, ..] = C_ARGUMENTS;

    asm.align(16);
    entries.push((Stub::CallJava.cell(), asm.offset()));
    asm.enter_frame(Bytes((1 + CALLEE_SAVED.len()) * SLOT_SIZE as usize).align_up(Bytes(16)));
    for (home, register) in homes() {
        asm.mov(W64, home, register);
    }
    asm.mov(W64, THREAD, block);
    asm.mov(W64, RAX, thread::EXIT_FRAME);
    asm.mov(W64, in_frame(entry::PREVIOUS_EXIT), RAX);
    asm.mov(W64, thread::EXIT_FRAME, 0);

    asm.mov(W32, METHOD, method);
    asm.mov(W64, RAX, arguments);
    for (index, register) in (0..).zip(ARGUMENTS) {
        asm.mov(W64, register, Mem::base(RAX, index * SLOT_SIZE));
    }
    asm.call_method();

    // An uncaught exception comes here too, with only the frame pointer to go by.
    entries.push((Stub::CallJavaReturn.cell(), asm.offset()));
    asm.mov(W64, RCX, in_frame(entry::PREVIOUS_EXIT));
    asm.mov(W64, thread::EXIT_FRAME, RCX);
    for (home, register) in homes() {
        asm.mov(W64, register, home);
    }
    asm.epilogue();
}
