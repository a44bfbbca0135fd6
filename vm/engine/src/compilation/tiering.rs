//! When a method moves from the interpreter to baseline code, to optimised code, and back.

use std::sync::Arc;
use std::sync::atomic::Ordering;

use bromo_arch::frame::RETURN_ADDRESS;
use bromo_classfile::flow::{self, Blocks};
use bromo_layout::frame::unoptimized;
use bromo_layout::{Address, Bci, BodyId, Bytes, CodeAddress, Meta, MethodId, OutOfMetadata, Profile};
use bromo_runtime::events::{CodeInstalled, CodeOrigin, CodeRetired, RetirementCause};
use bromo_runtime::{OsrEntry, Stub, TrapReason};

use super::{Compilation, State, queue};
use crate::code::Optimized;
use crate::stack::frames::Frame;
use crate::stack::stack_maps::state_at;
use crate::stub_table::stub_address;
use crate::{ExecutionMode, Map, Options, Thread, Vm};

/// How many calls and loop trips baseline code runs between two reports.
const PERIOD: u32 = 500;
/// A method whose code has been thrown away this often stays in the baseline tier.
const MAX_INVALIDATIONS: u32 = 100;
/// Past so many traps at one unresolved instruction, new code is unlikely to find it resolved.
const MAX_UNRESOLVED_TRAPS: u32 = 8;
/// How often archived code may meet a class before the end of its initialisation, at one instruction.
const MAX_UNINITIALIZED_TRAPS: u32 = 100;

pub(super) struct Baseline {
    pub start: CodeAddress,
    pub size: Bytes,
    entries: Box<[(Bci, u32)]>,
}

impl Baseline {
    fn contains(&self, pc: Address) -> bool {
        bromo_layout::address_space::Range::new(self.start.address(), self.size).contains(pc)
    }

    pub fn entry_at(&self, bci: Bci) -> Option<CodeAddress> {
        let index = self.entries.binary_search_by_key(&bci, |&(at, _)| at).ok()?;
        Some(self.start.plus(self.entries[index].1))
    }
}

/// Where the optimised code for one entry point stands.
#[derive(Clone, Default)]
pub(super) enum Stage {
    #[default]
    Absent,
    Requested,
    Installed(Arc<Optimized>),
    /// Refused for a reason that may pass. It can be requested again once the method has so many ticks.
    Deferred(u64),
    Refused,
}

/// What is known about a method that has code of its own.
pub(super) struct History {
    /// Archived optimised code may do without it.
    pub baseline: Option<Baseline>,
    /// The entry points that have ever been worth optimising.
    pub wanted: Vec<Option<OsrEntry>>,
    /// For calls under `None`, and for on-stack replacement by loop header.
    stages: Vec<(Option<Bci>, Stage)>,
    /// Calls and loop trips in baseline code since optimised code was last thrown away.
    pub ticks: u64,
    /// The profile's count of calls at that time.
    earlier_calls: u32,
    pub invalidations: u32,
    /// When its baseline code last reported, or it was last given code, on the clock of evictions.
    pub last_use: u64,
    pub traps: Map<(Bci, TrapReason), u32>,
    /// The optimiser has panicked on it, and is not asked again for any entry.
    pub has_panicked: bool,
}

impl History {
    /// It goes on from what a training run has learnt, if there was one.
    pub fn new(compilation: &Compilation, method: MethodId) -> Self {
        Self {
            baseline: None,
            wanted: Vec::new(),
            stages: Vec::new(),
            ticks: 0,
            earlier_calls: calls_of(method),
            invalidations: 0,
            last_use: 0,
            has_panicked: false,
            traps: compilation.archived.traps(method).into_iter().collect(),
        }
    }

    /// Returns whether it was not wanted before.
    pub fn note_wanted(&mut self, entry: Option<OsrEntry>) -> bool {
        let is_new = !self.wanted.contains(&entry);
        if is_new {
            self.wanted.push(entry);
        }
        is_new
    }

    /// Where calls go while there is no optimised code.
    fn unoptimized_entry(&self) -> CodeAddress {
        self.baseline.as_ref().map_or(stub_address(Stub::Interpret), |baseline| baseline.start)
    }

    pub fn stage(&mut self, entry: Option<Bci>) -> &mut Stage {
        let index = self.stages.iter().position(|&(at, _)| at == entry).unwrap_or_else(|| {
            self.stages.push((entry, Stage::Absent));
            self.stages.len() - 1
        });
        &mut self.stages[index].1
    }

    pub fn installed(&self) -> impl Iterator<Item = &Arc<Optimized>> {
        self.stages.iter().filter_map(|(_, stage)| if let Stage::Installed(code) = stage { Some(code) } else { None })
    }

    /// What follows a failed compilation. An instruction that did not resolve may yet do so, as when its class is being
    /// initialised, and a full code space may get room. Such a method is tried again each time that it has run twice as long.
    pub fn refuse(&mut self, entry: Option<Bci>, is_space_full: bool) {
        let may_pass = is_space_full || self.traps.keys().any(|&(_, reason)| reason == TrapReason::Unresolved);
        *self.stage(entry) =
            if may_pass && !self.has_panicked { Stage::Deferred(2 * self.ticks) } else { Stage::Refused };
    }

    fn may_request(&mut self, entry: Option<Bci>) -> bool {
        if self.has_panicked {
            return false;
        }
        match *self.stage(entry) {
            Stage::Absent => true,
            Stage::Deferred(until) => self.ticks > until,
            _ => false,
        }
    }

    /// Whether the method is hot enough to be optimised for calls, and for a loop that is running.
    fn is_hot(&self, method: MethodId, options: &Options) -> (bool, bool) {
        let calls = u64::from(calls_of(method).wrapping_sub(self.earlier_calls));
        let threshold = u64::from(threshold(options));
        let has_hot_loop = self.ticks.saturating_sub(calls) >= threshold * 8;
        let for_calls =
            calls >= threshold || calls >= threshold / 8 && self.ticks >= threshold * 3 || calls >= 2 && has_hot_loop;
        (for_calls, has_hot_loop)
    }
}

fn calls_of(method: MethodId) -> u32 {
    method.profile.load().map_or(0, |profile| profile.invocations.load(Ordering::Relaxed))
}

/// Under `-Xcomp` it counts only after a failed speculation, which needs a little profiling to be put right.
fn threshold(options: &Options) -> u32 {
    if options.mode == ExecutionMode::Compile { options.compile_threshold / 100 } else { options.compile_threshold }
}

fn period(options: &Options) -> u32 {
    PERIOD.min(threshold(options)).max(1)
}

pub(super) fn first_countdown(options: &Options) -> i32 {
    match options.mode {
        ExecutionMode::Interpret => i32::MAX,
        _ => options.baseline_threshold.try_into().unwrap_or(i32::MAX),
    }
}

/// For a method that has lost its baseline code.
pub(super) fn restart_countdown(vm: &Vm, method: MethodId) {
    method.countdown.store(first_countdown(&vm.options), Ordering::Relaxed);
}

pub(super) fn is_excluded(options: &Options, method: MethodId) -> bool {
    options.compile_exclude.contains(method)
}

fn may_optimize(vm: &Vm, method: MethodId) -> bool {
    let only = &vm.options.compile_only;
    vm.compilation.is_optimizing() && !is_excluded(&vm.options, method) && (only.is_unset() || only.contains(method))
}

pub(super) fn ensure_profile(vm: &Vm, body: BodyId) -> Result<Meta<Profile>, OutOfMetadata> {
    if let Some(profile) = body.method.profile.load() {
        return Ok(profile);
    }
    let (sites, counters) = bromo_runtime::plan_profile(&body);
    let arena = &mut vm.classes.groups.lock(body.group()).arena;
    let profile = Profile {
        invocations: Default::default(),
        sites: arena.constants(sites)?,
        counters: arena.counters(counters)?,
    };
    Ok(body.method.profile.publish(arena.changing(profile)?))
}

/// Returns whether the method now has baseline code.
fn ensure_baseline(vm: &Vm, body: BodyId) -> bool {
    let (compilation, method) = (&vm.compilation, body.method);
    if body.is_obsolete() {
        return false;
    }
    let has_code = |state: &State| state.methods.get(&method).is_some_and(|history| history.baseline.is_some());
    let mut state = compilation.state.lock();
    if has_code(&state) {
        // A method whose probes have been removed starts again in the interpreter.
        if method.entry() == stub_address(Stub::Interpret) {
            method.set_entry(state.history(compilation, method).unoptimized_entry());
        }
        return true;
    }
    drop(state);
    let Ok(profile) = compilation.is_optimizing().then(|| ensure_profile(vm, body)).transpose() else { return false };
    let compile = || {
        let started = std::time::Instant::now();
        let code = compilation.interpreter.compile_baseline(body, profile, vm, vm.fast_paths);
        compilation.statistics.lock().note_compilation(started.elapsed());
        code
    };
    let Some(code) = compilation.archived.baseline(vm, method).or_else(compile) else { return false };
    let mut state = compilation.state.lock();
    if has_code(&state) {
        return true;
    }
    let Some(start) = compilation.unoptimized_space.lock().place(&code.bytes) else { return false };
    let size = Bytes(code.bytes.len());
    vm.events.code_installed.publish(|| CodeInstalled { start, size, origin: CodeOrigin::Baseline(body) });
    let baseline = Baseline { start, size, entries: code.entries.into() };
    state.history(compilation, method).baseline = Some(baseline);
    state.note_use(compilation, method);
    // An intrinsic's stub stays in front.
    if method.entry() == stub_address(Stub::Interpret) {
        method.set_entry(start);
    }
    true
}

/// Under `-Xcomp`, compiles a method that is about to be called for the first time.
pub(super) fn compile_if_eager(thread: &mut Thread, body: BodyId) {
    let vm = thread.vm;
    let is_wanted = vm.options.mode == ExecutionMode::Compile && super::code_limit::has_room_for_baseline(vm);
    if is_wanted && ensure_baseline(vm, body) && !body.method.name.is("<clinit>") {
        body.method.countdown.store(period(&vm.options) as i32, Ordering::Relaxed);
        request(thread, body, None);
    }
}

/// The method's countdown has run out in this unoptimised frame.
pub(crate) fn report_hot(thread: &mut Thread, frame: &Frame, is_at_loop: bool) {
    let (vm, body, bci) = (thread.vm, frame.body(), frame.bci());
    let (method, period) = (body.method, period(&vm.options));
    if body.is_obsolete() || thread.is_watching(frame) {
        return method.countdown.store(period as i32, Ordering::Relaxed);
    }
    if take_archived_code(thread, frame, is_at_loop) {
        return method.countdown.store(period as i32, Ordering::Relaxed);
    }
    if vm.options.mode == ExecutionMode::Interpret || !ensure_baseline(vm, body) {
        return method.countdown.store(i32::MAX, Ordering::Relaxed);
    }
    method.countdown.store(period as i32, Ordering::Relaxed);
    thread.stress();
    let mut state = vm.compilation.state.lock();
    let now = state.eviction.now();
    let Some(history) = state.methods.get_mut(&method).filter(|_| !body.is_obsolete()) else { return };
    history.last_use = now;
    let (for_calls, for_loop) = history.is_hot(method, &vm.options);
    let is_interpreted = !history.baseline.as_ref().is_some_and(|it| it.contains(frame.callee.return_address().get()));
    history.ticks += u64::from(period);
    drop(state);
    if for_loop && is_at_loop {
        request(thread, body, Some(OsrEntry { bci, locks: thread.locks_of(frame) as u16 }));
    }
    if for_calls {
        request(thread, body, None);
    }
    // Waiting for the compiler is a safepoint, at which the class may have been redefined or a debugger have come.
    if !is_at_loop || body.is_obsolete() || thread.is_watching(frame) {
        return;
    }
    if !enter_loop(thread, frame) && is_interpreted && vm.compilation.baseline_entry(body, bci).is_some() {
        // Baseline code knows the depth of its own stack.
        thread.resume_unoptimized(frame, bci, 0);
    }
}

/// Returns whether the frame has no need of baseline code for now.
fn take_archived_code(thread: &Thread, frame: &Frame, is_at_loop: bool) -> bool {
    let (compilation, body) = (&thread.vm.compilation, frame.body());
    let is_entered_anew = compilation.archived.install(thread, body, None);
    if !is_at_loop {
        return is_entered_anew;
    }
    let osr = OsrEntry { bci: frame.bci(), locks: thread.locks_of(frame) as u16 };
    compilation.archived.install(thread, body, Some(osr)) && enter_loop(thread, frame)
}

/// Has the frame go on in the optimised code for its loop, if there is any.
fn enter_loop(thread: &Thread, frame: &Frame) -> bool {
    // Code that keeps every local would take a dropped one for zero.
    if thread.vm.compilation.is_for_debugging() && has_dropped_locals(frame) {
        return false;
    }
    let mut state = thread.vm.compilation.state.lock();
    let stage = state.methods.get_mut(&frame.body().method).map(|history| history.stage(Some(frame.bci())));
    let Some(Stage::Installed(code)) = stage else { return false };
    replace_on_stack(thread, frame, code);
    true
}

fn has_dropped_locals(frame: &Frame) -> bool {
    let is_dropped = |index| frame.pointer.word(unoptimized::slot(index)).get() == unoptimized::DROPPED;
    // The analysis is slow, and is needed only to tell a dropped local from a stale one.
    if !(0..frame.body().max_locals.into()).any(is_dropped) {
        return false;
    }
    let mut locals = (0..).zip(state_at(frame.body(), frame.bci()).locals);
    locals.any(|(index, kind)| kind != flow::Slot::Unusable && is_dropped(index))
}

pub(super) fn has_empty_stack(body: BodyId, bci: Bci) -> bool {
    let method = body.flow_body();
    let blocks = Blocks::new(method.code, method.handlers);
    blocks.containing(bci).is_some_and(|block| flow::stack_depths(&method, &blocks)[block] == Some(0))
}

fn request(thread: &mut Thread, body: BodyId, osr: Option<OsrEntry>) {
    let (vm, method, entry) = (thread.vm, body.method, osr.map(|entry| entry.bci));
    let mut state = vm.compilation.state.lock();
    let Some(history) = state.methods.get_mut(&method).filter(|_| !body.is_obsolete()) else { return };
    if !history.may_request(entry) {
        return;
    }
    let is_behind_stub = entry.is_none() && method.entry() != history.unoptimized_entry();
    let is_possible = may_optimize(vm, method) && !is_behind_stub && entry.is_none_or(|bci| has_empty_stack(body, bci));
    if !is_possible || history.invalidations >= MAX_INVALIDATIONS {
        *history.stage(entry) = Stage::Refused;
        return;
    }
    *history.stage(entry) = Stage::Requested;
    history.note_wanted(osr);
    queue::submit(vm, &mut state, method, osr);
    drop(state);
    if !vm.options.background_compilation || vm.options.mode == ExecutionMode::Compile {
        queue::await_result(thread, method, entry);
    }
}

fn replace_on_stack(thread: &Thread, frame: &Frame, code: &Optimized) {
    let mut locals = thread.transfer.borrow_mut();
    locals.clear();
    locals.extend((0..frame.body().max_locals).map(|index| frame.pointer.word(unoptimized::slot(index.into())).get()));
    let stack_pointer = frame.pointer.0.offset(RETURN_ADDRESS as isize);
    thread.resume_at(
        code.start.address(),
        stack_pointer,
        frame.pointer.caller(),
        Address::of(locals.as_ptr()).0 as u64,
    );
}

/// A speculation of `code` about an instruction of `method` has failed.
pub(crate) fn record_trap(thread: &Thread, code: &Optimized, method: MethodId, bci: Bci, reason: TrapReason) {
    let compilation = &thread.vm.compilation;
    // Its bodies may be obsolete by now.
    if !code.holds() {
        return;
    }
    // An inlined method needs a history for the count, and a profile for the path that it is about to take.
    if reason != TrapReason::Uninitialized {
        ensure_baseline(thread.vm, method.body());
    }
    let state = &mut *compilation.state.lock();
    if reason == TrapReason::Uninitialized {
        state.history(compilation, method);
    }
    if let Some(history) = state.methods.get_mut(&method) {
        let count = history.traps.entry((bci, reason)).or_default();
        // Other frames of retired code meet the same failure, which says nothing new.
        if code.is_retired() && *count > 0 && reason == TrapReason::Predicate {
            return;
        }
        *count = count.saturating_add(1);
        // The code is kept, and replaced ever more seldom in case the instruction has resolved or become hot.
        if reason == TrapReason::Unresolved && *count > MAX_UNRESOLVED_TRAPS && !count.is_power_of_two() {
            return;
        }
        if reason == TrapReason::Uninitialized && *count <= MAX_UNINITIALIZED_TRAPS {
            return;
        }
    }
    compilation.retire_for(state, code, RetirementCause::Trap { reason, method, bci });
}

impl Compilation {
    /// Sends calls back to baseline code. Frames of `code` go on.
    pub(super) fn retire(&self, state: &mut State, code: &Optimized, why: impl std::fmt::Display) {
        self.retire_for(state, code, RetirementCause::Other(format_args!("{why}")));
    }

    fn retire_for(&self, state: &mut State, code: &Optimized, cause: RetirementCause<'_>) {
        if let Some(history) = self.withdraw(state, code, cause) {
            history.invalidations += 1;
        }
    }

    /// The same, through no fault of the code. Returns its method's history, unless it was retired already.
    pub(super) fn withdraw<'a>(
        &self,
        state: &'a mut State,
        code: &Optimized,
        cause: RetirementCause<'_>,
    ) -> Option<&'a mut History> {
        let history = state.methods.get_mut(&code.method).filter(|_| code.set_retired())?;
        Vm::get().events.code_retired.publish(|| CodeRetired { entry: code.entry_point(), cause });
        *history.stage(code.osr.map(|osr| osr.bci)) = Stage::Absent;
        (history.ticks, history.earlier_calls) = (0, calls_of(code.method));
        if code.osr.is_none() {
            code.method.set_entry(history.unoptimized_entry());
        }
        Some(history)
    }
}
