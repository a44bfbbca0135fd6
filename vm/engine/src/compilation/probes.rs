//! Probes: the instructions that a debugger wants to hear of, whichever thread runs them.
//!
//! A method that has one runs in the debug interpreter, and is inlined nowhere. All other code stays as fast as it was.

use std::sync::atomic::{AtomicBool, AtomicU8, Ordering};
use std::sync::{Arc, OnceLock};

use bromo_layout::{Bci, BodyId, ClassId, GroupId, LoaderId, MethodId};
use bromo_runtime::events::RetirementCause;
use bromo_runtime::{ProbeFilter, SlowPath};
use parking_lot::Mutex;

use super::{Compilation, dependencies, preparation};
use crate::code::Optimized;
use crate::stack::frames::{self, FrameKind};
use crate::stack::stack_trace::Activation;
use crate::stub_table::slow_path_address;
use crate::threads::StoppedThread;
use crate::{Map, Set, Thread, Vm};

static FILTER: ProbeFilter = [const { AtomicU8::new(0) }; _];

#[derive(Default)]
pub(crate) struct Probes {
    /// How often each has been added.
    counts: Mutex<Map<BodyId, Map<Bci, usize>>>,
    has_any: AtomicBool,
    has_interpreter: OnceLock<bool>,
    is_for_debugging: AtomicBool,
}

fn filter_index(body: BodyId, bci: Bci) -> usize {
    usize::from((body.code.address() + bci) as u16)
}

impl Probes {
    /// Whether the body has any. It gets its first only while the world is stopped.
    #[inline]
    pub fn is_in(&self, body: BodyId) -> bool {
        self.has_any.load(Ordering::Relaxed) && self.counts.lock().contains_key(&body)
    }

    pub fn is_in_class(&self, class: ClassId) -> bool {
        self.has_any.load(Ordering::Relaxed) && self.counts.lock().keys().any(|body| body.class == class)
    }

    pub fn is_at(&self, Activation { body, bci }: Activation) -> bool {
        FILTER[filter_index(body, bci)].load(Ordering::Relaxed) != 0
            && self.counts.lock().get(&body).is_some_and(|bcis| bcis.contains_key(&bci))
    }

    fn add(&self, places: &[Activation]) {
        let mut counts = self.counts.lock();
        for &Activation { body, bci } in places {
            *counts.entry(body).or_default().entry(bci).or_default() += 1;
            FILTER[filter_index(body, bci)].store(1, Ordering::Relaxed);
        }
        self.has_any.store(!counts.is_empty(), Ordering::Relaxed);
    }

    /// The bodies are only compared, so they may have been unloaded.
    fn remove(&self, places: &[Activation]) {
        let mut counts = self.counts.lock();
        for Activation { body, bci } in places {
            if let Some(count) = counts.get_mut(body).and_then(|bcis| bcis.get_mut(bci)) {
                *count = count.saturating_sub(1);
            }
        }
        let (mut unused, mut used) = (Vec::new(), Set::default());
        counts.retain(|&body, bcis| {
            unused.extend(bcis.extract_if(|_, count| *count == 0).map(|(bci, _)| filter_index(body, bci)));
            used.extend(bcis.keys().map(|&bci| filter_index(body, bci)));
            !bcis.is_empty()
        });
        for index in unused.into_iter().filter(|index| !used.contains(index)) {
            FILTER[index].store(0, Ordering::Relaxed);
        }
        self.has_any.store(!counts.is_empty(), Ordering::Relaxed);
    }

    pub(super) fn forget(&self, dead: &Set<GroupId>) {
        self.counts.lock().retain(|body, _| !dead.contains(&body.group()));
    }
}

impl Compilation {
    /// Whether optimised code is made so that a debugger can see into it.
    pub fn is_for_debugging(&self) -> bool {
        self.probes.is_for_debugging.load(Ordering::Relaxed)
    }
}

impl Vm {
    /// Whether there is a debug interpreter. The first call generates it.
    pub fn can_debug(&self) -> bool {
        let compilation = &self.compilation;
        *compilation.probes.has_interpreter.get_or_init(|| {
            let generated = compilation.interpreter.generate_for_debugging(self, self.fast_paths, &FILTER);
            generated.inspect(|code| compilation.install_in_table(code, "debug interpreter")).is_some()
        })
    }

    /// The body that runs when `method` is called. `None` if it cannot be prepared. It is good until the next safepoint.
    pub fn body_to_run(&self, method: MethodId) -> Option<BodyId> {
        preparation::prepared_body(self, method).ok()
    }
}

impl Thread<'_> {
    /// From now on, optimised code lets a debugger see all its locals, calls and exceptions. What there is so far is
    /// thrown away. It does nothing unless the VM [can debug](Vm::can_debug).
    pub fn compile_for_debugging(&mut self) {
        let compilation = &self.vm.compilation;
        if compilation.is_for_debugging() || !self.vm.can_debug() {
            return;
        }
        self.stop_the_world(|thread, threads| {
            compilation.probes.is_for_debugging.store(true, Ordering::Relaxed);
            abandon_compilations(compilation);
            discard_code(thread, threads, |_| true);
        });
    }

    /// Has the [debugger](crate::debugging::Debugger) hear of these instructions, until each has been removed as often.
    /// The caller keeps the bodies in memory during the call.
    ///
    /// An intrinsic with a stub gets none, since its bytecode lacks what the stub does for the collector.
    pub fn add_probes(&mut self, places: &[Activation]) {
        self.compile_for_debugging();
        let (vm, probes) = (self.vm, &self.vm.compilation.probes);
        let is_interpreted = |place: &&Activation| preparation::intrinsic_stub(vm, place.body).is_none();
        let places: Vec<_> = places.iter().filter(is_interpreted).copied().collect();
        if places.is_empty() || !vm.can_debug() {
            return;
        }
        self.stop_the_world(|thread, threads| {
            let bodies: Set<_> = places.iter().map(|place| place.body).filter(|&body| !probes.is_in(body)).collect();
            probes.add(&places);
            leave_other_tiers(thread, threads, &bodies);
        });
    }

    /// A method that has none left is compiled again once it is hot.
    pub fn remove_probes(&self, places: &[Activation]) {
        self.vm.compilation.probes.remove(places);
    }
}

/// The world is stopped.
fn leave_other_tiers(thread: &Thread, threads: &[StoppedThread], bodies: &Set<BodyId>) {
    let classes: Set<_> = bodies.iter().map(|body| body.class).collect();
    // Code does not record which intrinsics it has expanded.
    let has_intrinsic = bodies.iter().any(|body| {
        body.class.loader == LoaderId::BOOT && thread.vm.library.intrinsic(body.method, &|_| None).is_some()
    });
    if has_intrinsic {
        abandon_compilations(&thread.vm.compilation);
        thread.vm.compilation.archived.stop_using_code("a debugger watches an intrinsic");
    }
    discard_code(thread, threads, |code| has_intrinsic || code.sources.iter().any(|class| classes.contains(class)));
    for body in bodies.iter().filter(|body| !body.is_obsolete()) {
        body.method.set_entry(slow_path_address(SlowPath::FirstCall));
    }
    for frame in threads.iter().flat_map(|thread| frames::walk(thread)) {
        if matches!(frame.kind(), FrameKind::Unoptimized) && bodies.contains(&frame.body()) {
            frame.switch_to_debug_interpreter();
        }
    }
}

fn abandon_compilations(compilation: &Compilation) {
    for roots in compilation.in_progress.lock().iter() {
        roots.lock().is_stale = true;
    }
}

/// It does not count against the methods, however often it happens.
fn discard_code(thread: &Thread, threads: &[StoppedThread], is_affected: impl Fn(&Optimized) -> bool) {
    const REASON: &str = "a debugger needs to see into it";
    let compilation = &thread.vm.compilation;
    let mut state = compilation.state.lock();
    let affected: Vec<Arc<_>> = state.installed.iter().filter(|code| is_affected(code)).cloned().collect();
    for code in &affected {
        compilation.withdraw(&mut state, code, RetirementCause::Other(format_args!("{REASON}")));
    }
    drop(state);
    dependencies::invalidate_at_safepoint(thread, threads, &affected, format_args!("{REASON}"));
}
