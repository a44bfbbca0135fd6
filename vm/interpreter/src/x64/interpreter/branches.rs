//! Branches and switches in the interpreter.

use bromo_arch::x64::*;
use bromo_layout::frame::{SLOT_SIZE, unoptimized};
use bromo_layout::{Body, Method};
use bromo_runtime::SlowPath;

use super::{Generator, PC, TOP};
use crate::x64::{in_frame, member};

/// While a switch runs: its key, and the address of the aligned words that follow the opcode.
const KEY: Reg = RCX;
const WORDS: Reg = RSI;

impl Generator<'_> {
    pub(super) fn branch(&mut self, taken: Cond) {
        let not_taken = self.asm().new_label();
        self.end_template();
        self.asm().jcc_short(taken.negate(), not_taken);
        self.goto(W16);
        self.asm().bind(not_taken);
        self.dispatch(3);
    }

    pub(super) fn goto(&mut self, offset: Width) {
        self.read_signed(RAX, 1, offset);
        self.jump_by(RAX);
    }

    fn jump_by(&mut self, offset: Reg) {
        let back_edge = self.back_edge;
        self.asm().add(W32, PC, offset);
        self.asm().test(W32, offset, offset);
        self.asm().jcc(Cond::LessEqual, back_edge);
        self.dispatch(0);
    }

    /// What a backward jump does once it is at its target.
    pub(super) fn emit_back_edge(&mut self) {
        let emitter = &mut self.emitter;
        emitter.asm.align(16);
        emitter.asm.bind(self.back_edge);
        emitter.asm.mov(W32, RAX, in_frame(unoptimized::BODY));
        emitter.asm.mov(W32, RAX, member!(RAX, Body, method));
        emitter.count_down(member!(RAX, Method, countdown), true);
        let poll = emitter.slow_call(SlowPath::Poll, &[], None);
        emitter.asm.poll(poll.entry);
        emitter.asm.bind(poll.back);
        self.dispatch(0);
    }

    fn start_switch(&mut self) {
        let asm = self.asm();
        asm.mov(W32, KEY, Mem::base(TOP, 0));
        asm.add(W64, TOP, SLOT_SIZE);
        // The padding counts from the start of the code, which may lie anywhere.
        asm.mov(W32, RAX, in_frame(unoptimized::BODY));
        asm.mov(W32, RAX, member!(RAX, Body, code));
        asm.lea(W32, WORDS, Mem::base(PC, 4));
        asm.sub(W32, WORDS, RAX);
        asm.and(W32, WORDS, -4);
        asm.add(W32, WORDS, RAX);
    }

    fn jump_by_word(&mut self, word: Mem) {
        read_word(self.asm(), RAX, word);
        self.jump_by(RAX);
    }

    /// The words are `default`, `low`, `high`, and the offsets.
    pub(super) fn table_switch(&mut self) {
        self.start_switch();
        let (asm, low, span) = (self.asm(), RAX, RDX);
        let chosen = asm.new_label();
        read_word(asm, low, Mem::base(WORDS, 4));
        read_word(asm, span, Mem::base(WORDS, 8));
        asm.sub(W32, KEY, low);
        asm.sub(W32, span, low);
        asm.cmp(W32, KEY, span);
        asm.jcc_short(Cond::Above, chosen);
        asm.lea(W32, WORDS, Mem::indexed(WORDS, KEY, Scale::X4, 12));
        asm.bind(chosen);
        self.jump_by_word(Mem::base(WORDS, 0));
    }

    /// The words are `default`, `npairs`, and the pairs, which are searched by bisection.
    pub(super) fn lookup_switch(&mut self) {
        self.start_switch();
        let (asm, low, high, middle) = (self.asm(), RDI, RDX, RBX);
        let [found, chosen] = [(); 2].map(|()| asm.new_label());
        let pair = Mem::indexed(WORDS, middle, Scale::X8, 8);
        asm.xor(W32, low, low);
        read_word(asm, high, Mem::base(WORDS, 4));

        let search = asm.here();
        asm.cmp(W32, low, high);
        asm.jcc_short(Cond::AboveEqual, chosen);
        asm.lea(W32, middle, Mem::indexed(low, high, Scale::X1, 0));
        asm.shr(W32, middle, 1);
        read_word(asm, RAX, pair);
        asm.cmp(W32, KEY, RAX);
        asm.jcc_short(Cond::Equal, found);
        asm.cmov(Cond::Less, W32, high, middle);
        asm.lea(W32, middle, Mem::base(middle, 1));
        asm.cmov(Cond::Greater, W32, low, middle);
        asm.jmp(search);

        asm.bind(found);
        asm.lea(W32, WORDS, pair.offset(4));
        asm.bind(chosen);
        self.jump_by_word(Mem::base(WORDS, 0));
    }
}

fn read_word(asm: &mut Assembler, register: Reg, word: Mem) {
    asm.mov(W32, register, word);
    asm.bswap(W32, register);
}
