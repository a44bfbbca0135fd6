//! Unloading (JLS 12.7), after a collection has found loaders, hidden classes and replaced versions of classes dead.

use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};

use bromo_layout::{Bytes, ClassId};
use bromo_runtime::Cause;
use bromo_runtime::events::ClassUnloaded;

use crate::{Set, Thread, Vm};

/// At least this much of unloadable classes is defined between two collections that are made for their sake.
const LEAST_GROWTH: Bytes = Bytes::mib(24);
/// What a class takes beyond the size of its file.
const CLASS_OVERHEAD: Bytes = Bytes::kib(2);

#[derive(Default)]
pub(super) struct Growth {
    since_unloading: AtomicUsize,
    /// Doubles whenever nothing was unloaded between two requests for a collection.
    patience: AtomicUsize,
    is_request_open: AtomicBool,
}

/// Classes can fill their own space while the heap stays quiet, so their growth must prompt collections too.
pub(crate) fn note_growth(thread: &mut Thread, file_size: usize) {
    let classes = &thread.vm.classes;
    let Growth { since_unloading, patience, is_request_open } = &classes.growth;
    let grown = since_unloading.fetch_add(file_size + CLASS_OVERHEAD.0, Ordering::Relaxed);
    if grown > LEAST_GROWTH.0 << patience.load(Ordering::Relaxed) {
        since_unloading.store(0, Ordering::Relaxed);
        let was_in_vain = is_request_open.swap(true, Ordering::Relaxed);
        patience.store(if was_in_vain { (patience.load(Ordering::Relaxed) + 1).min(3) } else { 0 }, Ordering::Relaxed);
        thread.collect(Cause::Metadata);
    }
}

/// The world is stopped.
pub(crate) fn unload(vm: &Vm) {
    let classes = &vm.classes;
    let groups = classes.groups.take_dead();
    let dead: Set<_> = groups.iter().map(|&(id, _)| id).collect();
    let is_dead = |class: ClassId| class.is_unloadable && dead.contains(&class.group);
    vm.compilation.forget(&dead, &is_dead);
    if groups.is_empty() {
        return;
    }
    classes.growth.since_unloading.store(0, Ordering::Relaxed);
    classes.growth.is_request_open.store(false, Ordering::Relaxed);
    vm.classes.link_failures.forget(&dead);
    vm.resolution.forget(&dead);
    vm.execution.natives.forget(&is_dead);
    vm.execution.forget_stack_maps();
    classes.hierarchy.lock().forget(is_dead);
    classes.verification_constraints.lock().retain(|&class, _| !is_dead(class));
    classes.unverified.lock().retain(|&class, _| !is_dead(class));
    classes.initial_files.lock().retain(|&class, _| !is_dead(class));
    classes.initializations.failures.lock().retain(|&class, _| !is_dead(class));
    classes.groups.classes().iter().for_each(|class| class.cache.clear());
    let loaders: Set<_> = classes.loaders.take_dead().into_iter().collect();
    if !loaders.is_empty() {
        classes.constraints.lock().forget(&loaders);
        classes.modules.forget(&loaders);
    }
    for class in groups.iter().flat_map(|(_, group)| &group.classes).filter(|class| !class.is_array()) {
        vm.events.class_unloaded.publish(|| ClassUnloaded { class: *class });
        classes.unloaded_count.fetch_add(1, Ordering::Relaxed);
    }
    for (_, group) in groups {
        classes.unloaded_bytes.fetch_add(group.arena.size().0, Ordering::Relaxed);
        // SAFETY: no object, frame or compilation names these classes, and every table has just forgotten them.
        unsafe { group.free() };
    }
}
