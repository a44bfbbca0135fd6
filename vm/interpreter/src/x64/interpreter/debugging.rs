//! The debug interpreter: the same templates, each after a test of whether a debugger wants to hear of the instruction.

use bromo_arch::x64::sequences::{METHOD, thread};
use bromo_arch::x64::*;
use bromo_classfile::bytecode::op;
use bromo_layout::{AccessFlags, Address, Body};
use bromo_runtime::{Generated, InterpreterFacts, SlowPath, Stub};

use super::entries::BODY;
use super::{Generator, PC};
use crate::x64::{SCRATCH, member};

/// See [`bromo_runtime::Interpreter::generate_for_debugging`].
pub fn debug_interpreter(facts: &InterpreterFacts, probes: Address) -> Generated {
    let mut generator = Generator::new(facts);
    let [templates] = generator.emitter.labels();
    generator.debug_entry();
    generator.calls_and_returns([Stub::DebugReturn3, Stub::DebugReturn5], Stub::DebugResume);
    generator.other_resumptions(templates);
    generator.emit_back_edge();
    let handlers = generator.handlers(|generator, opcode| generator.report_instruction(opcode, probes));
    generator.emit_table(generator.table, handlers.iter().map(|handler| handler.start));
    generator.emit_table(templates, handlers.iter().map(|handler| handler.template));
    generator.finish()
}

impl Generator<'_> {
    fn debug_entry(&mut self) {
        let [native] = self.emitter.labels();
        self.start(Stub::DebugEnter);
        self.asm().mov(W32, METHOD, thread::SLOW_RESULT);
        self.build_frame(None);
        self.asm().test(W16, member!(BODY, Body, flags), AccessFlags::NATIVE);
        self.asm().jcc(Cond::NOT_ZERO, native);
        self.start_interpreting(Self::report_entry);

        self.asm().bind(native);
        self.report_entry();
        self.call_native();
    }

    /// `templates` is the dispatch table that leaves out the report.
    fn other_resumptions(&mut self, templates: Label) {
        self.define(Stub::DebugEntered);
        self.reload_state();
        self.report_entry();
        self.dispatch(0);

        self.define(Stub::DebugRepeat);
        self.reload_state();
        self.asm().lea_label(SCRATCH, templates);
        self.dispatch_through(SCRATCH, 0);

        self.define(Stub::DebugLocked);
        self.reload_state();
        self.dispatch(1);

        self.define(Stub::DebugLeave);
        self.asm().call_slow_path(SlowPath::LeaveFrame, &[]);
        self.asm().ud2();
    }

    fn report_entry(&mut self) {
        let report = self.emitter.slow_call(SlowPath::Debug, &[1u8.into()], None);
        self.asm().poll(report.entry);
        self.asm().bind(report.back);
    }

    fn report_instruction(&mut self, opcode: u8, probes: Address) {
        let report = self.emitter.slow_call(SlowPath::Debug, &[0u8.into()], None);
        let asm = self.asm();
        if (op::IRETURN..=op::RETURN).contains(&opcode) {
            asm.cmp(W8, thread::REPORTS_RETURNS, 0);
            asm.jcc(Cond::NotEqual, report.entry);
        }
        asm.cmp(W8, thread::IS_STEPPING, 0);
        asm.jcc(Cond::NotEqual, report.entry);
        asm.movzx(W16, RAX, PC);
        asm.mov(W64, SCRATCH, probes.0);
        asm.cmp(W8, Mem::indexed(SCRATCH, RAX, Scale::X1, 0), 0);
        asm.jcc(Cond::NotEqual, report.entry);
        asm.bind(report.back);
    }
}
