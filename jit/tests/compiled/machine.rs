//! Runs compiled code. Every slow path abandons the call; after a trap, the program is compiled again and starts over.

use std::sync::LazyLock;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use bromo_arch::x64::sequences::{ARGUMENTS, METHOD, THREAD, thread};
use bromo_arch::x64::*;
use bromo_jit::{Optimizer, Options};
use bromo_layout::address_space::{self, HEAP, Reservation};
use bromo_layout::object::{ARRAY_ELEMENTS, ARRAY_LENGTH, REFERENCE_SHIFT};
use bromo_layout::{Address, Bytes, CodeAddress, MethodId, ThreadBlock};
use bromo_runtime::*;

use crate::evaluate::Outcome;
use crate::syntax::{Function, Number};
use crate::view::View;

const HEAP_SHARE: Bytes = Bytes::mib(4);
/// The shared array lies at the start of a machine's share, and the TLAB follows it.
const TLAB_START: Bytes = Bytes(1024);

type Trampoline = extern "C" fn(&ThreadBlock, MethodId) -> i64;

static TRAMPOLINE: LazyLock<Trampoline> = LazyLock::new(boot);

fn write<T>(address: Address, value: T) {
    // SAFETY: the tests write only to the ranges that `boot` has reserved, each to a part of its own.
    unsafe { address.as_ptr::<T>().write(value) }
}

fn read<T>(address: Address) -> T {
    // SAFETY: as for `write`.
    unsafe { address.as_ptr::<T>().read() }
}

fn install(bytes: &[u8]) -> CodeAddress {
    static USED: AtomicUsize = AtomicUsize::new(0);
    let start = address_space::optimized_code().start.0 + USED.fetch_add(bytes.len().next_multiple_of(64), Relaxed);
    for (index, &byte) in bytes.iter().enumerate() {
        write(Address(start + index), byte);
    }
    CodeAddress(start as u32)
}

/// A slow path leaves its number plus one in `slow_result`, and its return address in the first slow argument.
fn boot() -> Trampoline {
    let heap = Box::leak(Box::new(Reservation::at(HEAP).unwrap()));
    for memory in [&address_space::reserve().unwrap().optimized_code, heap] {
        memory.commit(memory.range().end).unwrap();
    }

    let (mut a, saved) = (Assembler::new(), [RBX, RBP, R12, R13, R14, R15, RAX]);
    for register in saved {
        a.push(register);
    }
    a.mov(W64, THREAD, RDI);
    a.mov(W32, METHOD, RSI);
    a.mov(W64, thread::EXIT_FRAME, RSP);
    for (slot, register) in ARGUMENTS.into_iter().enumerate() {
        a.mov(W64, register, thread::argument(slot));
    }
    a.call_method();
    let leave = a.here();
    a.mov(W64, RSP, thread::EXIT_FRAME);
    a.pop(RCX);
    for register in saved.into_iter().rev().skip(1) {
        a.pop(register);
    }
    a.ret();
    let stub = |&path: &SlowPath| {
        let offset = a.offset();
        a.pop(thread::slow_argument(0));
        a.mov(W64, thread::SLOW_RESULT, path as u32 + 1);
        a.jmp(leave);
        (path, offset)
    };
    let stubs: Vec<_> = SlowPath::ALL.iter().map(stub).collect();

    let start = install(&a.finish().bytes);
    for (path, offset) in stubs {
        write(Address(path.cell() as usize), start.plus(offset).address());
    }
    // SAFETY: the code follows the C convention.
    unsafe { std::mem::transmute::<Address, Trampoline>(start.address()) }
}

/// Inlines the first function of a program, and calls the others.
struct FirstOnly;

impl InlinePolicy for FirstOnly {
    fn decide(&self, site: &CallSiteFacts) -> InlineDecision {
        if site.callee.method.name.is("f0") { InlineDecision::Inline("first") } else { InlineDecision::Call("later") }
    }
}

pub struct Machine {
    pub traps: Vec<TrapReason>,
    view: View,
    thread: Box<ThreadBlock>,
    heap: Address,
    installed: Vec<(CodeAddress, CompiledCode)>,
}

impl Machine {
    pub fn new(functions: &[Function]) -> Self {
        static TOP: AtomicUsize = AtomicUsize::new(HEAP.start.0);
        LazyLock::force(&TRAMPOLINE);
        let heap = Address(TOP.fetch_add(HEAP_SHARE.0, Relaxed));
        let mut machine =
            Self { traps: Vec::new(), view: View::new(functions), thread: Box::default(), heap, installed: Vec::new() };
        machine.thread.tlab.top.set(heap + TLAB_START);
        machine.thread.tlab.end.set(heap + HEAP_SHARE);
        machine.compile();
        machine
    }

    pub fn has_allocated(&self) -> bool {
        self.thread.tlab.top.get() != self.heap + TLAB_START
    }

    fn compile(&mut self) {
        let compiler = Optimizer::new(Options { verify_ir: true, ..Options::default() }, Box::new(FirstOnly));
        for method in &self.view.methods {
            let request = CompileRequest { body: method.body(), osr: None, budget: Budget::Full };
            let code = compiler.compile(&request, &self.view).unwrap();
            method.set_entry(install(&code.bytes));
            self.installed.push((method.entry(), code));
        }
    }

    /// Calls the last function. Also gives what the shared array holds afterwards.
    pub fn call(&mut self, arguments: [Number; 3], elements: &[i32]) -> (Outcome, Vec<i32>) {
        let element = |index: usize| self.heap + ARRAY_ELEMENTS.bytes() + Bytes(4 * index);
        write(self.heap, self.view.int_array);
        write(self.heap + ARRAY_LENGTH.bytes(), elements.len());
        for (index, &value) in elements.iter().enumerate() {
            write(element(index), value);
        }
        let bits = arguments.map(|argument| match argument {
            Number::Int(int) => u64::from(int as u32),
            Number::Long(long) => long as u64,
            Number::Double(double) => double.to_bits(),
        });
        let slots = [bits[0], bits[1], 0, bits[2], 0, self.heap.0 as u64 >> REFERENCE_SHIFT];
        for (slot, bits) in self.thread.arguments.iter().zip(slots) {
            slot.set(bits);
        }

        let result = TRAMPOLINE(&self.thread, *self.view.methods.last().unwrap());
        let outcome = match self.thread.slow_result.take().checked_sub(1).map(|path| SlowPath::ALL[path as usize]) {
            None => Ok(result),
            Some(SlowPath::Deoptimize) => {
                self.count_trap();
                return self.call(arguments, elements);
            }
            Some(path) => Err(path),
        };
        (outcome, (0..elements.len()).map(|index| read(element(index))).collect())
    }

    fn count_trap(&mut self) {
        let pc = self.thread.slow_arguments[0].get() as u32;
        let (start, code) = self.installed.iter().rfind(|(start, _)| start.0 < pc).unwrap();
        let safepoint = code.safepoints.iter().find(|safepoint| start.0 + safepoint.return_offset == pc);
        let Trap { reason, method, bci } = safepoint.unwrap().trap.unwrap();
        let count = self.view.traps.entry((method, bci, reason)).or_default();
        *count += 1;
        let limit = if reason == TrapReason::Predicate { 4 } else { 2 };
        assert!(*count <= limit, "{reason:?} keeps failing at {method} @ {bci}");
        self.traps.push(reason);
        self.compile();
    }
}
