//! The assumptions of optimised code, and its invalidation when one fails.

use std::sync::Arc;

use bromo_layout::ClassId;
use bromo_runtime::Assumption;

use super::Optimized;
use crate::classes::hierarchy::{Hierarchy, is_instantiable};
use crate::execution::frames::{self, FrameKind};
use crate::resolution::selection;
use crate::{Handle, Map, Thread};

type Dependent = (Assumption, Arc<Optimized>);

#[derive(Default)]
pub(super) struct Dependents {
    on_subtypes_of: Map<ClassId, Vec<Dependent>>,
    on_call_sites: Vec<Dependent>,
}

impl Dependents {
    pub fn add(&mut self, code: &Arc<Optimized>, assumptions: &[Assumption]) {
        for &assumption in assumptions {
            let list = match assumption {
                Assumption::UniqueTarget { class, .. } | Assumption::UniqueSubtype { class, .. } => {
                    self.on_subtypes_of.entry(class).or_default()
                }
                Assumption::CallSiteTarget { .. } => &mut self.on_call_sites,
            };
            list.push((assumption, code.clone()));
        }
    }

    pub fn drop_broken(&mut self) {
        let lists = self.on_subtypes_of.values_mut().chain([&mut self.on_call_sites]);
        lists.for_each(|list| list.retain(|(_, code)| code.holds()));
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
        Assumption::CallSiteTarget { site, target } => thread.load(site.0.slot()).is_some_and(|site| {
            site.field_slot(thread, thread.vm.known().fields.call_site_target).load() == target.0.slot().load()
        }),
    }
}

/// Makes a class known to class-hierarchy analysis, before it can have instances.
pub(crate) fn admit_to_hierarchy(thread: &mut Thread, class: ClassId) {
    thread.vm.classes.hierarchy.admit(class);
    if !is_instantiable(class) {
        return;
    }
    let is_broken = |(assumption, code): &&Dependent| {
        code.holds()
            && match *assumption {
                Assumption::UniqueTarget { method, target, .. } => {
                    selection::select(class, method).ok() != Some(target)
                }
                Assumption::UniqueSubtype { only, .. } => only != class,
                Assumption::CallSiteTarget { .. } => false,
            }
    };
    let state = thread.vm.compilation.state.lock();
    let supertypes = class.ancestry().chain(class.all_interfaces.iter().copied());
    let dependents = supertypes.filter_map(|parent| state.dependents.on_subtypes_of.get(&parent)).flatten();
    let broken: Vec<_> = dependents.filter(is_broken).map(|(_, code)| code.clone()).collect();
    drop(state);
    if !broken.is_empty() {
        thread.stop_the_world(|thread, threads| {
            invalidate(thread, threads, &broken, format_args!("{class} has been linked"))
        });
    }
}

/// Stores the target of a `java.lang.invoke.CallSite`. No code that has inlined the old one runs afterwards.
pub fn set_call_site_target(thread: &mut Thread, site: Handle, target: Option<Handle>) {
    let (compilation, field) = (&thread.vm.compilation, thread.vm.known().fields.call_site_target);
    let state = compilation.state.lock();
    site.set_object(thread, field, target);
    let is_broken = |(assumption, code): &&Dependent| match assumption {
        Assumption::CallSiteTarget { site: known, target: assumed } if code.holds() => {
            known.0.slot().load() == site.slot().load()
                && assumed.0.slot().load() != site.field_slot(thread, field).load()
        }
        _ => false,
    };
    let broken: Vec<_> =
        state.dependents.on_call_sites.iter().filter(is_broken).map(|(_, code)| code.clone()).collect();
    drop(state);
    if !broken.is_empty() {
        thread.stop_the_world(|thread, threads| {
            invalidate(thread, threads, &broken, format_args!("a call site has changed"))
        });
    }
}

/// Deoptimises the frames of retired code, which would otherwise go on for as long as they like.
pub(crate) fn abandon(thread: &mut Thread, code: &Optimized) {
    let state = thread.vm.compilation.state.lock();
    let broken: Vec<_> = state.installed.iter().filter(|installed| installed.start == code.start).cloned().collect();
    drop(state);
    thread.stop_the_world(|thread, threads| invalidate(thread, threads, &broken, format_args!("it is too slow")));
}

pub(super) fn invalidate(
    thread: &Thread,
    threads: &[&crate::threads::ThreadData],
    broken: &[Arc<Optimized>],
    why: std::fmt::Arguments<'_>,
) {
    let compilation = &thread.vm.compilation;
    for code in broken.iter().filter(|code| code.holds()) {
        code.set_broken();
        compilation.retire(&mut compilation.state.lock(), code, why);
    }
    for frame in threads.iter().flat_map(|thread| frames::walk(thread)) {
        if matches!(frame.kind(), FrameKind::Optimized(code, _) if !code.holds()) {
            frame.deoptimize_on_return();
        }
    }
}
