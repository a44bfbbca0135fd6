//! The collector's barriers, from its description of them. None is a safepoint.

use bromo_layout::BasicType;
use bromo_layout::object::size_shift;
use bromo_runtime::{FastPaths, Leaf, PostBarrier, PreBarrier, SlowPath};

use super::{C_ARGUMENTS, thread};
use crate::x64::{Assembler, Cond, Mem, Operand, Reg, Scale, W8, W32, W64};

impl Assembler {
    /// Goes before a store to `slot`, whose address must not use `temp`.
    pub fn pre_barrier(&mut self, paths: FastPaths, slot: Mem, temp: Reg) {
        self.keep_alive_while_marking(paths, temp, Some(slot));
    }

    /// Goes after reading `referent` from a `java.lang.ref.Reference`.
    pub fn referent_barrier(&mut self, paths: FastPaths, referent: Reg) {
        self.keep_alive_while_marking(paths, referent, None);
    }

    /// Goes after a store to `slot`, whose address may use `temp`.
    pub fn post_barrier(&mut self, paths: FastPaths, slot: Mem, temp: Reg) {
        if let PostBarrier::Card { shift, dirty } = paths.after_store {
            self.lea(W64, temp, slot);
            self.shr(W64, temp, shift);
            self.add(W64, temp, thread::CARD_TABLE);
            self.mark_card(temp, dirty);
        }
    }

    /// One cache line holds the cards of many objects, so threads that always wrote it would hold each other up.
    fn mark_card(&mut self, card: Reg, dirty: u8) {
        let done = self.new_label();
        self.cmp(W8, Mem::base(card, 0), dirty);
        self.jcc_short(Cond::Equal, done);
        self.mov(W8, Mem::base(card, 0), dirty);
        self.bind(done);
    }

    /// Stores a register or null, with both barriers. Neither `slot` nor `value` may use `temp`.
    pub fn store_reference(&mut self, paths: FastPaths, slot: Mem, value: impl Into<Operand>, temp: Reg) {
        let value = value.into();
        self.pre_barrier(paths, slot, temp);
        self.mov(W32, slot, value);
        if value != Operand::Imm(0) {
            self.post_barrier(paths, slot, temp);
        }
    }

    /// Copies RDX references from the address in RSI to that in RDI, with both barriers. Changes what a C function
    /// does, and the two registers that are given, which must survive one.
    pub fn copy_references(&mut self, paths: FastPaths, [first, last]: [Reg; 2]) {
        let ([to, _, count, ..], [plain, done]) = (C_ARGUMENTS, [(); 2].map(|()| self.new_label()));
        self.test(W32, count, count);
        self.jcc_short(Cond::ZERO, done);
        if paths.before_store != PreBarrier::None {
            self.cmp(W32, thread::IS_MARKING, 0);
            self.jcc_short(Cond::Equal, plain);
            self.call_leaf(Leaf::CopyReferences);
            self.jmp_short(done);
        }
        self.bind(plain);
        self.shl(W64, count, size_shift(BasicType::Reference));
        self.mov(W64, first, to);
        self.lea(W64, last, Mem::indexed(to, count, Scale::X1, -1));
        self.call_leaf(Leaf::MoveMemory);
        if let PostBarrier::Card { shift, dirty } = paths.after_store {
            for end in [first, last] {
                self.shr(W64, end, shift);
                self.add(W64, end, thread::CARD_TABLE);
            }
            let again = self.here();
            self.mark_card(first, dirty);
            self.add(W64, first, 1);
            self.cmp(W64, first, last);
            self.jcc(Cond::BelowEqual, again);
        }
        self.bind(done);
    }

    fn keep_alive_while_marking(&mut self, paths: FastPaths, object: Reg, from: Option<Mem>) {
        if paths.before_store == PreBarrier::None {
            return;
        }
        let done = self.new_label();
        self.cmp(W32, thread::IS_MARKING, 0);
        self.jcc_short(Cond::Equal, done);
        if let Some(slot) = from {
            self.mov(W32, object, slot);
        }
        self.test(W32, object, object);
        self.jcc_short(Cond::ZERO, done);
        self.call_slow_path(SlowPath::KeepAlive, &[object.into()]);
        self.restore_vectors();
        self.bind(done);
    }
}
