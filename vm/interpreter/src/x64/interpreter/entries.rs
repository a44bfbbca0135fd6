//! The method entries that serve any method, and so read its body at run time.

use bromo_arch::frame::REGISTER_ARGUMENTS;
use bromo_arch::x64::sequences::{ARGUMENTS, FRAME, METHOD, RECEIVER, RESULT, thread};
use bromo_arch::x64::*;
use bromo_layout::frame::{SLOT_SIZE, unoptimized};
use bromo_layout::{AccessFlags, Body, Bytes, Class, ClassCache, Method};
use bromo_runtime::{SlowPath, Stub};

use super::linked::indexed_argument;
use super::{Generator, PC, TABLE, TOP};
use crate::x64::templates::TypeProfile;
use crate::x64::{SCRATCH, SPARE, in_frame, member};

pub(super) const BODY: Reg = SPARE;

impl Generator<'_> {
    pub(super) fn method_entries(&mut self) {
        let overflow = self.asm().here();
        self.asm().jump_to_slow_path(SlowPath::MethodEntry);

        self.start(Stub::Native);
        self.build_frame(Some(overflow));
        self.call_native();

        self.start(Stub::Interpret);
        self.build_frame(Some(overflow));
        self.start_interpreting(|generator| generator.emitter.count_down(member!(METHOD, Method, countdown), false));

        self.start(Stub::InterfaceDispatch);
        self.interface_dispatch();

        self.start(Stub::ProfileType);
        TypeProfile::emit_row_search(self.asm());
    }

    pub(super) fn start(&mut self, stub: Stub) {
        self.asm().align(16);
        self.define(stub);
    }

    pub(super) fn call_native(&mut self) {
        self.asm().call_slow_path(SlowPath::CallNative, &[]);
        self.asm().mov(W64, RESULT, thread::SLOW_RESULT);
        self.asm().epilogue();
    }

    /// Leaves the body in [`BODY`], and the start of its code in [`PC`]. Without `overflow`, it does not check the stack.
    pub(super) fn build_frame(&mut self, overflow: Option<Label>) {
        // `unoptimized::size`, before rounding down.
        let fixed_size = unoptimized::size(0, 0).0 as i32 + SLOT_SIZE;
        let (asm, end) = (self.asm(), SCRATCH);
        asm.mov(W32, BODY, member!(METHOD, Method, body));
        asm.movzx(W16, RAX, member!(BODY, Body, max_locals));
        asm.movzx(W16, end, member!(BODY, Body, max_stack));
        asm.add(W32, RAX, end);
        asm.lea(W32, RAX, Mem::scaled(RAX, Scale::X8, fixed_size));
        asm.and(W32, RAX, -16);
        if let Some(overflow) = overflow {
            asm.mov(W64, end, RSP);
            asm.sub(W64, end, RAX);
            asm.cmp(W64, end, thread::STACK_LIMIT);
            asm.jcc(Cond::Below, overflow);
        }
        asm.enter_frame(Bytes::ZERO);
        asm.sub(W64, RSP, RAX);

        asm.mov(W32, PC, member!(BODY, Body, code));
        asm.mov(W32, in_frame(unoptimized::BODY), BODY);
        self.emitter.store_position();
        self.emitter.store_lock_base();
        self.store_arguments();
    }

    fn store_arguments(&mut self) {
        let (asm, index) = (self.asm(), RAX);
        // Registers that carry nothing may land below a small frame, where nothing lives.
        for (slot, register) in (0..).zip(ARGUMENTS) {
            asm.mov(W64, in_frame(unoptimized::slot(slot)), register);
        }
        let stored = asm.new_label();
        asm.movzx(W16, index, member!(BODY, Body, argument_slots));
        let next = asm.here();
        asm.cmp(W32, index, REGISTER_ARGUMENTS);
        asm.jcc_short(Cond::BelowEqual, stored);
        asm.dec(W32, index);
        asm.mov(W64, RCX, indexed_argument(index));
        asm.mov(W64, RDX, index);
        asm.neg(W64, RDX);
        asm.mov(W64, Mem::indexed(FRAME, RDX, Scale::X8, unoptimized::slot(0)), RCX);
        asm.jmp(next);
        asm.bind(stored);
    }

    /// `entered` emits what follows the locking of a synchronized method.
    pub(super) fn start_interpreting(&mut self, entered: impl FnOnce(&mut Self)) {
        let [synchronized, locked, has_object] = self.emitter.labels();
        let asm = &mut self.emitter.asm;
        asm.movzx(W16, RAX, member!(BODY, Body, max_locals));
        asm.neg(W64, RAX);
        asm.lea(W64, TOP, Mem::indexed(FRAME, RAX, Scale::X8, unoptimized::slot(-1)));
        asm.lea_label(TABLE, self.table);
        asm.test(W8, member!(BODY, Body, flags), AccessFlags::SYNCHRONIZED);
        asm.jcc(Cond::NOT_ZERO, synchronized);
        asm.bind(locked);
        entered(self);
        self.dispatch(0);

        let (asm, object) = (self.asm(), RECEIVER);
        asm.bind(synchronized);
        asm.test(W8, member!(BODY, Body, flags), AccessFlags::STATIC);
        asm.jcc_short(Cond::ZERO, has_object);
        asm.mov(W32, object, member!(BODY, Body, class));
        asm.mov(W32, object, member!(object, Class, mirror));
        asm.mov(W32, object, Mem::base(object, 0));
        asm.bind(has_object);
        self.emitter.lock(object);
        self.asm().jmp(locked);
    }

    fn interface_dispatch(&mut self) {
        let (asm, class, entry) = (self.asm(), SPARE, RAX);
        let absent = asm.new_label();
        asm.load_class(class, RECEIVER);
        asm.search_class_cache(entry, class, METHOD, absent);
        asm.mov(W32, METHOD, Mem::base(entry, ClassCache::VALUE));
        asm.jmp(Mem::base(METHOD, 0));
        asm.bind(absent);
        asm.jump_to_slow_path(SlowPath::SelectMethod);
    }
}
