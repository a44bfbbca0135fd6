//! Tiering: when methods move between tiers, and when optimised code stops being valid.

pub(crate) mod archived;
pub mod code_limit;
mod constants;
mod dependencies;
mod eviction;
pub mod foreign;
mod installation;
mod native_stubs;
mod preparation;
mod probes;
mod queue;
mod replacement;
mod statistics;
mod tiering;
mod view;

use std::io;
use std::sync::atomic::Ordering;
use std::sync::{Arc, OnceLock};
use std::time::Duration;

pub use archived::{Sampler, Training};
use bromo_layout::address_space::{self, LowMemory};
use bromo_layout::{
    Address, BasicType, Bci, BodyId, Bytes, Cell, ClassId, CodeAddress, GroupId, MethodId, Polymorphic,
};
use bromo_runtime::events::{CodeFreed, CodeInstalled, CodeOrigin, CompilationCancelled};
use bromo_runtime::{Compiler, Generated, Interpreter, InterpreterFacts, KnownFields, StubGenerator};
pub(crate) use dependencies::abandon;
pub use dependencies::set_call_site_target;
pub(crate) use eviction::evict_if_due;
pub(crate) use native_stubs::give_native_stub;
use parking_lot::Mutex;
pub(crate) use preparation::{Failure as PreparationFailure, is_plain, make_callable, prepare, prepared_body};
pub(crate) use replacement::replace_bodies;
pub use statistics::{Refused, Statistics};
pub(crate) use tiering::{record_trap, report_hot};
pub use view::member_name_dispatch;
pub(crate) use view::with_view;

pub use crate::code::CodeUsage;
use crate::code::{self, CodeSpace, Optimized};
use crate::stub_table::table_cell;
use crate::{Map, Options, Set, Vm};

pub struct Compilation {
    interpreter: Box<dyn Interpreter>,
    compiler: Option<Box<dyn Compiler>>,
    interpreter_space: Mutex<CodeSpace>,
    unoptimized_space: Mutex<CodeSpace>,
    optimized_space: Mutex<CodeSpace>,
    pub(crate) archived: archived::Archived,
    pub(crate) index: code::Index,
    pub(crate) probes: probes::Probes,
    facts: OnceLock<InterpreterFacts>,
    polymorphic_entries: Mutex<Map<(Polymorphic, usize), CodeAddress>>,
    foreign: Mutex<foreign::Stubs>,
    native_stubs: Mutex<native_stubs::NativeStubs>,
    state: Mutex<State>,
    queue: queue::Queue,
    /// What the compilations in progress have been shown.
    in_progress: Mutex<Vec<Arc<Mutex<view::CompilationRoots>>>>,
    statistics: Mutex<Statistics>,
}

/// Where both are held, the lock of the class hierarchy is taken first.
#[derive(Default)]
struct State {
    /// The methods that have code of their own.
    methods: Map<MethodId, tiering::History>,
    /// The baseline code of bodies that have been replaced. Frames may be in it until their group is freed.
    obsolete: Vec<(GroupId, tiering::Baseline)>,
    /// All optimised code that is still in memory.
    installed: Vec<Arc<Optimized>>,
    dependents: dependencies::Dependents,
    requests: Vec<queue::Request>,
    eviction: eviction::Eviction,
}

impl State {
    fn note_use(&mut self, compilation: &Compilation, method: MethodId) {
        self.history(compilation, method).last_use = self.eviction.now();
    }

    fn history(&mut self, compilation: &Compilation, method: MethodId) -> &mut tiering::History {
        self.methods.entry(method).or_insert_with(|| tiering::History::new(compilation, method))
    }
}

fn publish_stub(start: CodeAddress, bytes: &[u8], name: std::fmt::Arguments<'_>) {
    let (size, origin) = (Bytes(bytes.len()), CodeOrigin::Stub { name });
    Vm::get().events.code_installed.publish(|| CodeInstalled { start, size, origin });
}

pub(crate) fn is_generated(pc: Address) -> bool {
    let Ok(memory) = address_space::reserve() else { return false };
    [&memory.interpreter, &memory.unoptimized_code, &memory.optimized_code].iter().any(|part| part.range().contains(pc))
}

impl Compilation {
    pub(crate) fn new(
        memory: &'static LowMemory,
        interpreter: Box<dyn Interpreter>,
        compiler: Option<Box<dyn Compiler>>,
        options: &Options,
    ) -> io::Result<Self> {
        Ok(Self {
            interpreter,
            compiler: compiler.filter(|_| options.mode != crate::ExecutionMode::Interpret),
            interpreter_space: Mutex::new(CodeSpace::new(&memory.interpreter, Bytes(32))),
            unoptimized_space: Mutex::new(CodeSpace::new(&memory.unoptimized_code, Bytes(32))),
            optimized_space: Mutex::new(CodeSpace::new(&memory.optimized_code, code::GRANULE)),
            archived: archived::Archived::default(),
            index: code::Index::new()?,
            probes: probes::Probes::default(),
            facts: OnceLock::new(),
            polymorphic_entries: Mutex::default(),
            foreign: Mutex::default(),
            native_stubs: Mutex::default(),
            state: Mutex::default(),
            queue: queue::Queue::default(),
            in_progress: Mutex::default(),
            statistics: Mutex::default(),
        })
    }

    fn install_stub(&self, bytes: &[u8], name: std::fmt::Arguments<'_>) -> CodeAddress {
        self.install_stub_in(&self.unoptimized_space, bytes, name)
    }

    fn install_stub_in(&self, space: &Mutex<CodeSpace>, bytes: &[u8], name: std::fmt::Arguments<'_>) -> CodeAddress {
        let start = space.lock().place(bytes).unwrap_or_else(|| crate::fatal(code_limit::FULL));
        publish_stub(start, bytes, name);
        start
    }

    fn place_optimized(&self, bytes: &[u8]) -> Option<CodeAddress> {
        let (mut space, size) = (self.optimized_space.lock(), Bytes(bytes.len()));
        let start = space.place(bytes)?;
        if self.index.commit(start.address() + size).is_err() {
            space.free(start, size);
            return None;
        }
        Some(start)
    }

    fn install_in_table(&self, generated: &Generated, name: &str) {
        let start = self.install_stub_in(&self.interpreter_space, &generated.bytes, format_args!("{name}"));
        for &(cell, offset) in &generated.entries {
            table_cell(cell).store(start.plus(offset).0.into(), Ordering::Release);
        }
    }

    /// `handler` is the function that every slow path's stub calls.
    pub(crate) fn install_slow_paths(&self, handler: Address) {
        self.install_in_table(&self.stubs().slow_paths(handler), "slow path stubs");
    }

    pub(crate) fn install_interpreter(&self, vm: &Vm) {
        let (known, fields) = (vm.known(), &vm.known().fields);
        let facts = self.facts.get_or_init(|| InterpreterFacts {
            fast_paths: vm.fast_paths,
            fields: KnownFields {
                form: fields.handle_form.offset(),
                vmentry: fields.form_entry.offset(),
                vmtarget: fields.member_target.offset(),
                vmindex: fields.member_index.offset(),
            },
            primitive_arrays: BasicType::PRIMITIVES.map(|element| known.array_of(element)),
            referent: fields.reference_referent.offset(),
            register_finalizer: known
                .classes
                .finalizer
                .methods
                .ids()
                .find(|it| it.name.is(vm.library.names().register_finalizer) && vm.options.finalizes),
        });
        let interpreter =
            self.archived.interpreter(vm).unwrap_or_else(|| self.interpreter.generate(vm, facts.fast_paths));
        self.install_in_table(&interpreter, "interpreter");
    }

    pub(crate) fn start_compiler(&self, vm: &'static Vm) {
        if let Some(compiler) = &self.compiler {
            compiler.start(vm);
        }
    }

    fn stubs(&self) -> &dyn StubGenerator {
        self.interpreter.stubs()
    }

    pub(crate) fn facts(&self) -> &InterpreterFacts {
        self.facts.get().expect("the interpreter is installed before Java code runs")
    }

    fn polymorphic_entry(&self, kind: Polymorphic, slots: usize, generate: impl FnOnce() -> Vec<u8>) -> CodeAddress {
        let install = || self.install_stub(&generate(), format_args!("{kind:?} stub"));
        *self.polymorphic_entries.lock().entry((kind, slots)).or_insert_with(install)
    }

    /// Where baseline code goes on from a loop header or a handler.
    pub(crate) fn baseline_entry(&self, body: BodyId, bci: Bci) -> Option<CodeAddress> {
        self.state.lock().methods.get(&body.method).filter(|_| !body.is_obsolete())?.baseline.as_ref()?.entry_at(bci)
    }

    /// Whether there is an optimising compiler.
    pub fn is_optimizing(&self) -> bool {
        self.compiler.is_some()
    }

    /// See [`Compiler::vector_size`]. Without one it is the processor's, so that `-Xint` does not change a program's sums.
    pub fn vector_size(&self) -> u32 {
        let of_processor = || bromo_arch::CpuFeatures::detect().vector_size();
        self.compiler.as_ref().map_or_else(of_processor, |compiler| compiler.vector_size())
    }

    /// The extensions of the processor that those vectors use, as the JDK names them.
    pub fn vector_extensions(&self) -> &'static str {
        bromo_arch::CpuFeatures::names_for_vectors(self.vector_size())
    }

    /// How long the compilers have run.
    pub fn time_spent(&self) -> Duration {
        self.statistics.lock().time
    }

    pub fn statistics(&self) -> Statistics {
        self.statistics.lock().clone()
    }

    /// For the interpreter, for baseline code and stubs, and for optimised code.
    pub fn code_usage(&self) -> [CodeUsage; 3] {
        [&self.interpreter_space, &self.unoptimized_space, &self.optimized_space].map(|space| space.lock().usage())
    }

    /// The bytes of code in memory.
    pub fn code_size(&self) -> Bytes {
        self.unoptimized_space.lock().used() + self.optimized_space.lock().used()
    }

    /// The baseline and optimised code that is in memory, with its methods. They are good until the next safepoint.
    pub fn code_of_methods(&self) -> Vec<(MethodId, CodeAddress, Bytes)> {
        let state = self.state.lock();
        let baseline = state
            .methods
            .iter()
            .filter_map(|(&method, history)| history.baseline.as_ref().map(|code| (method, code.start, code.size)));
        let optimized = state.installed.iter().filter(|code| code.holds());
        baseline.chain(optimized.map(|code| (code.method, code.start, code.size))).collect()
    }

    /// Visits the cells that keep in memory what the compilations in progress may read.
    pub(crate) fn for_each_anchor_in_use(&self, mut visit: impl FnMut(Cell)) {
        for roots in self.in_progress.lock().iter() {
            let roots = roots.lock();
            roots.for_each_class(|class| visit(class.mirror));
            for &anchor in &roots.replaced {
                visit(anchor);
            }
        }
    }

    /// Drops all that names a class which is being unloaded, or a constant that has died. The world is stopped.
    pub(crate) fn forget(&self, dead: &Set<GroupId>, is_dead: &dyn Fn(ClassId) -> bool) {
        self.forget_native_stubs(is_dead);
        let state = &mut *self.state.lock();
        let is_stale = |code: &&Arc<Optimized>| code.cells().any(|cell| cell.is_empty());
        for code in state.installed.iter().filter(is_stale).cloned().collect::<Vec<_>>() {
            code.set_deoptimized();
            self.retire(state, &code, "something that it names has been unloaded");
        }
        for request in state.requests.extract_if(.., |request| is_dead(request.method.class())) {
            Vm::get().events.compilation_cancelled.publish(|| CompilationCancelled { method: request.method });
        }
        self.probes.forget(dead);
        state.dependents.forget(is_dead);
        state.eviction.frozen.retain(|method| !is_dead(method.class()));
        let current =
            state.methods.extract_if(|method, _| is_dead(method.class())).filter_map(|(_, history)| history.baseline);
        for code in
            state.obsolete.extract_if(.., |(group, _)| dead.contains(group)).map(|(_, code)| code).chain(current)
        {
            self.unoptimized_space.lock().free(code.start, code.size);
        }
        for profile in state.methods.keys().filter_map(|method| method.profile.load()) {
            profile.forget(is_dead);
        }
    }

    /// Frees the retired code of which a collection found no frame, on a stack or in the heap. The world is stopped.
    pub(crate) fn sweep(&self) {
        let state = &mut *self.state.lock();
        let count = state.installed.len();
        for code in state.installed.extract_if(.., |code| code.is_retired() && !code.is_in_use() && !code.is_anchored())
        {
            code.set_deoptimized();
            Vm::get().events.code_freed.publish(|| CodeFreed { start: code.start, size: code.size });
            self.index.remove(&code);
            self.optimized_space.lock().free(code.start, code.size);
            for cell in code.objects.iter().map(|constant| constant.0).chain(code.anchor.get().copied()) {
                // SAFETY: the cells are the code's own, and it has no frames left.
                unsafe { cell.free() };
            }
        }
        if state.installed.len() < count {
            state.dependents.drop_broken();
        }
    }
}
