//! The assumptions of optimised code, and its invalidation when one fails.

use std::fmt::Arguments;
use std::sync::Arc;

use bromo_layout::ClassId;
use bromo_runtime::Assumption;
use parking_lot::MutexGuard;

use super::State;
use crate::classes::hierarchy::{Hierarchy, is_instantiable};
use crate::classes::selection;
use crate::code::Optimized;
use crate::stack::frames::{self, FrameKind};
use crate::threads::StoppedThread;
use crate::{Handle, HandleScope, Map, Thread, Value};

type Dependent = (Assumption, Arc<Optimized>);

#[derive(Default)]
pub(super) struct Dependents {
    on_subtypes_of: Map<ClassId, Vec<Dependent>>,
    /// By the identity hash of the call site.
    on_call_sites: Map<i32, Vec<Dependent>>,
}

impl Dependents {
    pub fn add(&mut self, thread: &Thread, code: &Arc<Optimized>, assumptions: &[Assumption]) {
        for &assumption in assumptions {
            let list = match assumption {
                Assumption::UniqueTarget { class, .. } | Assumption::UniqueSubtype { class, .. } => {
                    self.on_subtypes_of.entry(class).or_default()
                }
                Assumption::CallSiteTarget { site, .. } => {
                    let Some(site) = thread.load_cell(site.0) else { continue };
                    self.on_call_sites.entry(site.identity_hash(thread)).or_default()
                }
            };
            list.push((assumption, code.clone()));
        }
    }

    pub fn drop_broken(&mut self) {
        let keeps_any = |list: &mut Vec<Dependent>| {
            list.retain(|(_, code)| !code.is_deoptimized());
            !list.is_empty()
        };
        self.on_subtypes_of.retain(|_, list| keeps_any(list));
        self.on_call_sites.retain(|_, list| keeps_any(list));
    }

    pub fn forget(&mut self, is_dead: &dyn Fn(ClassId) -> bool) {
        self.on_subtypes_of.retain(|&class, _| !is_dead(class));
        self.drop_broken();
    }
}

pub(super) fn holds(thread: &Thread, hierarchy: &Hierarchy, assumption: Assumption) -> bool {
    match assumption {
        Assumption::UniqueTarget { class, method, target } => hierarchy.unique_target(class, method) == Some(target),
        Assumption::UniqueSubtype { class, only } => hierarchy.unique_subtype(class) == Some(only),
        Assumption::CallSiteTarget { site, target } => thread.load_cell(site.0).is_some_and(|site| {
            site.refers_to(thread, thread.vm.known().fields.call_site_target, thread.load_cell(target.0))
        }),
    }
}

/// Stores the target of a `java.lang.invoke.CallSite`. No code that has inlined the old one runs afterwards.
pub fn set_call_site_target(thread: &mut Thread, site: Handle, target: Option<Handle>) {
    let (compilation, field) = (&thread.vm.compilation, thread.vm.known().fields.call_site_target);
    let state = compilation.state.lock();
    site.set_object(thread, field, target);
    let is_broken = |(assumption, code): &&Dependent| match assumption {
        Assumption::CallSiteTarget { site: known, target: assumed } if !code.is_deoptimized() => {
            known.0.contents() == site.bits(thread)
                && assumed.0.contents() != Value::from(target).to_bits(thread) as u32
        }
        _ => false,
    };
    // Installing a dependent gives the site a hash.
    let hash = site.existing_hash(thread);
    let dependents = hash.and_then(|hash| state.dependents.on_call_sites.get(&hash)).into_iter().flatten();
    let broken: Vec<_> = dependents.filter(is_broken).map(|(_, code)| code.clone()).collect();
    invalidate(thread, state, &broken, format_args!("a call site has changed"));
}

/// Deoptimises the frames of retired code, which would otherwise go on for as long as they like.
pub(crate) fn abandon(thread: &mut Thread, code: &Optimized) {
    let state = thread.vm.compilation.state.lock();
    let broken: Vec<_> = state.installed.iter().filter(|installed| installed.start == code.start).cloned().collect();
    invalidate(thread, state, &broken, format_args!("it is too slow"));
}

/// Returns once no thread can go on in the code. Two threads may find the same code broken, and then both see to that.
fn invalidate(thread: &mut Thread, mut state: MutexGuard<State>, broken: &[Arc<Optimized>], why: Arguments) {
    if broken.is_empty() {
        return;
    }
    retire_all(thread, &mut state, broken, why);
    drop(state);
    thread.handshake(|_, handshakes| handshakes.with_each(|_| true, deoptimize_broken_frames));
    for code in broken {
        code.set_deoptimized();
    }
}

/// As [`invalidate`], for a caller that has stopped the world.
pub(super) fn invalidate_at_safepoint(
    thread: &Thread,
    all: &[StoppedThread],
    broken: &[Arc<Optimized>],
    why: Arguments,
) {
    retire_all(thread, &mut thread.vm.compilation.state.lock(), broken, why);
    for &other in all {
        deoptimize_broken_frames(other);
    }
    for code in broken {
        code.set_deoptimized();
    }
}

fn retire_all(thread: &Thread, state: &mut State, broken: &[Arc<Optimized>], why: Arguments) {
    for code in broken.iter().filter(|code| code.holds()) {
        code.set_broken();
        thread.vm.compilation.retire(state, code, why);
    }
}

/// Frames in the heap are checked as they thaw.
fn deoptimize_broken_frames(thread: StoppedThread) {
    for frame in frames::walk(&thread) {
        if matches!(frame.kind(), FrameKind::Optimized(code, _) if !code.holds()) {
            frame.deoptimize_on_return();
        }
    }
}

impl Thread<'_> {
    /// Makes a class known to class-hierarchy analysis, before it can have instances.
    pub(crate) fn admit_to_hierarchy(&mut self, class: ClassId) {
        self.vm.classes.hierarchy.admit(class);
        if !is_instantiable(class) {
            return;
        }
        let is_broken = |(assumption, code): &&Dependent| {
            !code.is_deoptimized()
                && match *assumption {
                    Assumption::UniqueTarget { method, target, .. } => {
                        selection::select(class, method).ok() != Some(target)
                    }
                    Assumption::UniqueSubtype { only, .. } => only != class,
                    Assumption::CallSiteTarget { .. } => false,
                }
        };
        let state = self.vm.compilation.state.lock();
        let supertypes = class.ancestry().chain(class.all_interfaces.iter().copied());
        let dependents = supertypes.filter_map(|parent| state.dependents.on_subtypes_of.get(&parent)).flatten();
        let broken: Vec<_> = dependents.filter(is_broken).map(|(_, code)| code.clone()).collect();
        invalidate(self, state, &broken, format_args!("{class} has been linked"));
    }
}
