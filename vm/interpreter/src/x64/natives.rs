//! The stubs of native methods that have become warm.
//!
//! A stub builds the method's unoptimised frame. Below that it lays the words by which a stack walk knows the frame of
//! a slow path, so the runtime cannot tell the call from one through [`SlowPath::CallNative`].

use bromo_arch::frame::{RETURN_ADDRESS, exit};
use bromo_arch::x64::sequences::{ARGUMENTS, C_ARGUMENTS, FRAME, METHOD, RECEIVER, RESULT, THREAD, root_cell, thread};
use bromo_arch::x64::*;
use bromo_layout::frame::{SLOT_SIZE, unoptimized};
use bromo_layout::thread::LockEntry;
use bromo_layout::{Address, BasicType, Body, BodyId, Bytes, Method, Slot, ThreadBlock};
use bromo_runtime::{ForeignPlace, InterpreterFacts, Intrinsic, JniCall, NativeCall, NativeTarget, SlowPath, Stub};

use super::c_calls::{self, keeping_result};
use super::intrinsics::intrinsic_in_front;
use super::{SCRATCH, SPARE, in_frame, member};

/// What the thread had before the call. C preserves these three, and Java expects none of them back.
const OUTER_TOP: Reg = RBX;
const OUTER_FLOOR: Reg = R13;
const OUTER_PUSHED: Reg = R14;

/// See [`bromo_runtime::StubGenerator::native`].
pub fn native_stub(body: BodyId, call: NativeCall, intrinsic: Option<Intrinsic>, facts: &InterpreterFacts) -> Vec<u8> {
    let mut asm = intrinsic.and_then(|intrinsic| intrinsic_in_front(body, intrinsic, facts)).unwrap_or_default();
    let [generic, overflow, attend] = [(); _].map(|()| asm.new_label());
    asm.cmp(W32, member!(METHOD, Method, binding), call.binding as i32);
    asm.jcc(Cond::NotEqual, generic);

    let mut stub = NativeEmitter { asm, body, call, facts, generic, overflow, attend };
    match call.target {
        &NativeTarget::Runtime { function, context } => stub.call_runtime(function, context),
        NativeTarget::Jni(jni) => stub.call_jni(jni),
    }

    let mut asm = stub.asm;
    asm.bind(attend);
    asm.call_slow_path(SlowPath::NativeReturned, &[RESULT.into()]);
    asm.mov(W64, RESULT, thread::SLOW_RESULT);
    asm.epilogue();
    asm.bind(overflow);
    asm.jump_to_slow_path(SlowPath::MethodEntry);
    asm.bind(generic);
    asm.jump_to_stub(Stub::Native);
    asm.finish().bytes
}

struct NativeEmitter<'a> {
    asm: Assembler,
    body: BodyId,
    call: NativeCall<'a>,
    facts: &'a InterpreterFacts,
    /// This and the next are reached with the registers of the call as they were.
    generic: Label,
    overflow: Label,
    /// Is reached with the method's frame on top, and its result, if there is an exception or a poll is pending.
    attend: Label,
}

fn in_thread(offset: i32) -> Mem {
    Mem::base(THREAD, offset)
}

fn in_slot(slot: usize) -> Mem {
    in_frame(unoptimized::slot(slot as i32))
}

/// It reaches no safepoint, since the monitor is held.
fn unlock_newest(asm: &mut Assembler) {
    let [slow, done] = [(); _].map(|()| asm.new_label());
    asm.mov(W32, SPARE, thread::LOCK_TOP);
    asm.add(W64, SPARE, thread::LOCK_STACK);
    asm.mov(W32, SPARE, Mem::base(SPARE, -(size_of::<LockEntry>() as i32)));
    asm.monitor_exit(SPARE, SCRATCH, slow);
    asm.jmp(done);
    asm.bind(slow);
    asm.call_slow_path(SlowPath::MonitorExit, &[SPARE.into()]);
    asm.bind(done);
}

impl NativeEmitter<'_> {
    /// `outgoing` is the room for C's arguments on the stack.
    fn build_frames(&mut self, outgoing: Bytes) {
        let (asm, body) = (&mut self.asm, self.body);
        let link = -(unoptimized::size(body.max_locals, body.max_stack).0 as i32) - RETURN_ADDRESS - SLOT_SIZE;
        let size = (Bytes(-(link + exit::SLOW_PATH) as usize) + outgoing).align_up(Bytes(16));
        asm.check_stack(size, self.overflow);
        asm.mov(W32, RAX, thread::LOCK_TOP);
        if body.flags.is_synchronized() {
            let owner: RegMem =
                if body.flags.is_static() { root_cell(body.class.mirror).into() } else { RECEIVER.into() };
            asm.mov(W32, SPARE, owner);
            asm.monitor_enter(SPARE, SCRATCH, self.generic);
        }
        asm.enter_frame(size);
        asm.mov(W32, in_frame(unoptimized::LOCK_BASE), RAX);

        // The body is not a constant, since the stub outlasts a redefinition.
        asm.mov(W32, SPARE, member!(METHOD, Method, body));
        asm.mov(W32, in_frame(unoptimized::BODY), SPARE);
        asm.mov(W32, SPARE, member!(SPARE, Body, code));
        asm.mov(W32, in_frame(unoptimized::POSITION), SPARE);
        for slot in 0..usize::from(body.argument_slots) {
            let register = ARGUMENTS.get(slot).copied().unwrap_or_else(|| {
                asm.mov(W64, SCRATCH, thread::argument(slot));
                SCRATCH
            });
            asm.mov(W64, in_slot(slot), register);
        }

        // Nothing returns through this address. It tells a stack walk what kind of frame the method's is.
        let here = asm.here();
        asm.lea_label(SCRATCH, here);
        asm.mov(W64, in_frame(link + RETURN_ADDRESS), SCRATCH);
        asm.mov(W64, in_frame(link), FRAME);
        asm.mov(W64, in_frame(link + exit::SLOW_PATH), SlowPath::CallNative as u8);
        asm.lea(W64, SCRATCH, in_frame(link));
        asm.mov(W64, thread::EXIT_FRAME, SCRATCH);
    }

    fn call_c(&mut self, function: Address) {
        self.asm.mov(W64, RAX, function.0);
        self.asm.call(RAX);
    }

    fn leave_exit_frame(&mut self) {
        self.asm.mov(W64, thread::EXIT_FRAME, 0);
        if self.body.flags.is_synchronized() {
            keeping_result(&mut self.asm, unlock_newest);
        }
        self.asm.cmp(W32, in_thread(self.call.roots.exception), 0);
        self.asm.jcc(Cond::NotEqual, self.attend);
    }

    fn return_result(&mut self) {
        self.asm.poll(self.attend);
        self.asm.epilogue();
    }

    fn call_runtime(&mut self, function: Address, context: Address) {
        self.build_frames(Bytes::ZERO);
        self.asm.mov(W64, C_ARGUMENTS[0], THREAD);
        self.asm.mov(W64, C_ARGUMENTS[1], context.0);
        self.asm.mov(W64, C_ARGUMENTS[2], FRAME);
        self.call_c(function);
        self.leave_exit_frame();
        self.return_result();
    }

    fn call_jni(&mut self, jni: &JniCall) {
        let roots = self.call.roots;
        if jni.class.is_some() {
            self.asm.test(W32, in_thread(roots.handle_top), roots.segment_size as i32 - 1);
            self.asm.jcc(Cond::ZERO, self.generic);
        }
        self.build_frames(c_calls::stack_room(jni.arguments.iter().map(|&(_, place)| place)));
        self.open_handles(jni);
        self.pass_arguments(jni);

        self.asm.mov(W64, in_thread(jni.is_mode_kept), i32::from(jni.keeps_float_mode));
        self.asm.mov(W32, thread::STATE, ThreadBlock::SAFE);
        self.call_c(jni.function);
        if jni.keeps_float_mode {
            self.asm.mov(W64, in_thread(jni.is_mode_kept), 0);
        } else {
            c_calls::reset_float_mode(&mut self.asm);
        }
        c_calls::convert_result(&mut self.asm, self.body.result);

        let waiting = c_calls::start_running(&mut self.asm);
        let [abandon, abandoned] = [(); _].map(|()| self.asm.new_label());
        self.asm.cmp(W64, in_thread(jni.pushed_frames), 0);
        self.asm.jcc(Cond::NotEqual, abandon);
        self.asm.bind(abandoned);
        self.close_handles(jni);
        self.leave_exit_frame();
        if self.body.result == BasicType::Reference {
            self.resolve_handle();
        }
        self.return_result();

        waiting.emit(&mut self.asm);
        self.asm.bind(abandon);
        keeping_result(&mut self.asm, |asm| {
            asm.mov(W64, C_ARGUMENTS[0], THREAD);
            asm.mov(W64, RAX, jni.abandon_frames.0);
            asm.call(RAX);
        });
        self.asm.jmp(abandoned);
    }

    /// The handle of a static method's class is at [`OUTER_TOP`], below the new floor.
    fn open_handles(&mut self, jni: &JniCall) {
        let (asm, roots) = (&mut self.asm, self.call.roots);
        asm.mov(W64, OUTER_TOP, in_thread(roots.handle_top));
        asm.mov(W64, OUTER_FLOOR, in_thread(roots.handle_floor));
        asm.mov(W64, OUTER_PUSHED, in_thread(jni.pushed_frames));
        asm.mov(W64, in_thread(jni.pushed_frames), 0);
        if jni.class.is_none() {
            return asm.mov(W64, in_thread(roots.handle_floor), OUTER_TOP);
        }
        asm.mov(W32, SCRATCH, root_cell(self.body.class.mirror));
        asm.mov(W32, Mem::base(OUTER_TOP, 0), SCRATCH);
        asm.lea(W64, SCRATCH, Mem::base(OUTER_TOP, size_of::<Slot>() as i32));
        asm.mov(W64, in_thread(roots.handle_top), SCRATCH);
        asm.mov(W64, in_thread(roots.handle_floor), SCRATCH);
    }

    fn close_handles(&mut self, jni: &JniCall) {
        let (asm, roots) = (&mut self.asm, self.call.roots);
        asm.mov(W64, in_thread(roots.handle_top), OUTER_TOP);
        asm.mov(W64, in_thread(roots.handle_floor), OUTER_FLOOR);
        asm.mov(W64, in_thread(jni.pushed_frames), OUTER_PUSHED);
    }

    fn pass_arguments(&mut self, jni: &JniCall) {
        self.pass(jni.env, |asm, register| asm.mov(W64, register, THREAD));
        if let Some(place) = jni.class {
            self.pass(place, |asm, register| asm.mov(W64, register, OUTER_TOP));
        }
        let mut slot = 0;
        for &(basic_type, place) in &jni.arguments {
            self.pass(place, |asm, register| match basic_type {
                // The frame's own slot serves as the handle.
                BasicType::Reference => {
                    asm.mov(W32, register, in_slot(slot));
                    asm.lea(W64, SPARE, in_slot(slot));
                    asm.test(W32, register, register);
                    asm.cmov(Cond::NOT_ZERO, W64, register, SPARE);
                }
                _ => asm.mov(W64, register, in_slot(slot)),
            });
            slot += basic_type.slots();
        }
    }

    fn pass(&mut self, place: ForeignPlace, load: impl FnOnce(&mut Assembler, Reg)) {
        c_calls::pass(&mut self.asm, place, load);
    }

    /// The handle may have just been dropped, but there has been no safepoint since. It may also be a weak one.
    fn resolve_handle(&mut self) {
        let null = self.asm.new_label();
        self.asm.test(W64, RESULT, RESULT);
        self.asm.jcc(Cond::ZERO, null);
        self.asm.mov(W32, RESULT, Mem::base(RESULT, 0));
        self.asm.referent_barrier(self.facts.fast_paths, RESULT);
        self.asm.bind(null);
    }
}
