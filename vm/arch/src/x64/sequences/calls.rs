//! Frames, polls, and calls to Java code and to the runtime.

use std::mem::offset_of;

use bromo_layout::{Bytes, Class, ClassCache, MethodId};
use bromo_runtime::{Leaf, SlowPath, Stub};

use super::subtypes::Word;
use super::{FRAME, METHOD, RECEIVER, table_cell, thread};
use crate::x64::{Assembler, Cond, Label, Mem, Operand, R10, RAX, RSP, Reg, W32, W64};

/// The stack limit leaves so much slack that a frame up to this size need not be counted.
const SMALL_FRAME: Bytes = Bytes(1024);

const _: () = assert!(offset_of!(bromo_layout::Method, entry) == 0);

impl Assembler {
    /// Jumps to `overflow`, where the caller puts [`jump_to_slow_path`](Self::jump_to_slow_path) with `MethodEntry`,
    /// unless a frame of `size` fits and no poll is pending. Changes RAX.
    pub fn check_stack(&mut self, size: Bytes, overflow: Label) {
        if size <= SMALL_FRAME {
            self.cmp(W64, RSP, thread::STACK_LIMIT);
        } else {
            self.lea(W64, RAX, Mem::base(RSP, -(size.0 as i32)));
            self.cmp(W64, RAX, thread::STACK_LIMIT);
        }
        self.jcc(Cond::Below, overflow);
    }

    /// Builds a frame with `size` bytes below the frame pointer, a multiple of 16.
    pub fn enter_frame(&mut self, size: Bytes) {
        self.push(FRAME);
        self.mov(W64, FRAME, RSP);
        if size > Bytes::ZERO {
            self.sub(W64, RSP, size.0);
        }
    }

    /// [`check_stack`](Self::check_stack), then [`enter_frame`](Self::enter_frame).
    pub fn prologue(&mut self, size: Bytes, overflow: Label) {
        self.check_stack(size, overflow);
        self.enter_frame(size);
    }

    pub fn epilogue(&mut self) {
        self.leave();
        self.ret();
    }

    /// Jumps to `slow` if the thread is wanted at a safepoint.
    pub fn poll(&mut self, slow: Label) {
        self.cmp(W32, thread::POLL, 0);
        self.jcc(Cond::NotEqual, slow);
    }

    /// Stores `arguments`, which are whole registers or immediates, and calls. The return address is the next offset.
    /// A result is in [`thread::SLOW_RESULT`].
    pub fn call_slow_path(&mut self, path: SlowPath, arguments: &[Operand]) {
        for (index, &argument) in arguments.iter().enumerate() {
            self.mov(W64, thread::slow_argument(index), argument);
        }
        if let Some(keeper) = self.vector_keeper() {
            self.call(keeper.save);
        }
        self.call(table_cell(path.cell()));
    }

    /// Follows a slow path from which code that keeps vectors goes on. It leaves the flags alone.
    pub fn restore_vectors(&mut self) {
        if let Some(keeper) = self.vector_keeper() {
            self.call(keeper.restore);
        }
    }

    /// For the entry paths, which take the place of a callee.
    pub fn jump_to_slow_path(&mut self, path: SlowPath) {
        self.jmp(table_cell(path.cell()));
    }

    pub fn call_stub(&mut self, stub: Stub) {
        self.call(table_cell(stub.cell()));
    }

    pub fn jump_to_stub(&mut self, stub: Stub) {
        self.jmp(table_cell(stub.cell()));
    }

    /// The caller has set up the C arguments, and the stack is 16-aligned.
    pub fn call_leaf(&mut self, leaf: Leaf) {
        self.call(table_cell(leaf.cell()));
    }

    /// Calls the method in the method register.
    pub fn call_method(&mut self) {
        self.call(Mem::base(METHOD, 0));
    }

    pub fn call_direct(&mut self, method: MethodId) {
        self.mov(W32, METHOD, method.bits());
        self.call_method();
    }

    /// Puts entry `index` of the receiver's vtable in the method register. The first instruction faults on null.
    /// An index in a register must not be in the method register.
    pub fn select_virtual(&mut self, index: impl Into<Word>) {
        const VTABLE: i32 = Class::VTABLE_OFFSET as i32;
        self.load_class(METHOD, RECEIVER);
        let entry = match index.into() {
            Word::Constant(index) => Mem::base(METHOD, VTABLE + 4 * index as i32),
            Word::In(index) => Mem::indexed(METHOD, index, crate::x64::Scale::X4, VTABLE),
        };
        self.mov(W32, METHOD, entry);
    }

    /// The first instruction faults on a null receiver.
    pub fn call_virtual(&mut self, index: impl Into<Word>) {
        self.select_virtual(index);
        self.call_method();
    }

    /// Probes the receiver's cache once for `selector`, and returns the memory to call or jump through: the method's
    /// entry, or on a miss [`Stub::InterfaceDispatch`]. The method register is set up for either.
    ///
    /// Changes RAX and R10, which must not hold the selector. The first instruction faults on a null receiver.
    #[must_use]
    pub fn select_interface(&mut self, selector: impl Into<Word>) -> Mem {
        const ENTRY: Reg = RAX;
        let selector = selector.into();
        self.load_class(R10, RECEIVER);
        self.find_home_entry(ENTRY, R10, selector);
        if selector != Word::In(METHOD) {
            self.mov(W32, METHOD, selector);
        }
        self.cmp(W32, METHOD, Mem::base(ENTRY, ClassCache::KEY));
        self.cmov(Cond::Equal, W32, METHOD, Mem::base(ENTRY, ClassCache::VALUE));
        self.mov(W32, RAX, Stub::InterfaceDispatch.cell());
        self.cmov(Cond::Equal, W32, RAX, METHOD);
        Mem::base(RAX, 0)
    }

    /// [`select_interface`](Self::select_interface), and the one call.
    pub fn call_interface(&mut self, selector: impl Into<Word>) {
        let target = self.select_interface(selector);
        self.call(target);
    }
}
