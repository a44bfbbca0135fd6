//! What becomes of generated code when a class is redefined.

use std::sync::atomic::Ordering;

use bromo_layout::{Annotations, BodyId, Meta, Version, address_space};
use bromo_runtime::SlowPath;

use super::dependencies;
use crate::stub_table::slow_path_address;
use crate::threads::StoppedThread;
use crate::{Set, Thread};

/// Makes each body its method's, which starts again in the interpreter. The world is stopped.
pub(crate) fn replace_bodies(
    thread: &Thread,
    threads: &[StoppedThread],
    bodies: &[BodyId],
    replaced: &[Meta<Version>],
) {
    let (vm, classes) = (thread.vm, bodies.iter().map(|body| body.class).collect::<Set<_>>());
    // Code does not record which intrinsics it has expanded.
    let is_instrumented = |body: BodyId| body.annotations.has(Annotations::INSTRUMENTED);
    let has_stale_intrinsics =
        bodies.iter().any(|&body| is_instrumented(body) != body.method.body.load().is_some_and(is_instrumented));
    if has_stale_intrinsics {
        vm.compilation.archived.stop_using_code("an intrinsic has been redefined");
    }
    for roots in vm.compilation.in_progress.lock().iter() {
        let mut roots = roots.lock();
        roots.replaced.extend(replaced.iter().map(|version| version.anchor));
        roots.is_stale |= has_stale_intrinsics;
    }
    let mut old_bodies = Vec::new();
    for &body in bodies {
        // A compiler thread may be preparing the old body.
        let _group = vm.classes.groups.lock(body.class.group);
        old_bodies.extend(body.method.body.load());
        body.method.body.store(body);
    }
    let installed = vm.compilation.state.lock().installed.clone();
    let stale = installed
        .into_iter()
        .filter(|code| has_stale_intrinsics || code.sources.iter().any(|class| classes.contains(class)));
    dependencies::invalidate_at_safepoint(
        thread,
        threads,
        &Vec::from_iter(stale),
        format_args!("a class has been redefined"),
    );

    let state = &mut *vm.compilation.state.lock();
    state.requests.retain(|request| !classes.contains(&request.method.class()));
    let stubs = address_space::reserve().ok().map(|memory| memory.unoptimized_code.range());
    for old in old_bodies {
        let method = old.method;
        let baseline = state.methods.remove(&method).and_then(|history| history.baseline);
        let is_in_baseline = baseline.as_ref().is_some_and(|code| code.start == method.entry());
        state.obsolete.extend(baseline.map(|code| (old.group(), code)));
        method.profile.take();
        // The stub of an intrinsic or a native method lasts as long as the class, and serves the new body too.
        let has_stub = !is_in_baseline && stubs.is_some_and(|stubs| stubs.contains(method.entry().address()));
        let new = method.body();
        if has_stub && (old.flags, old.annotations) == (new.flags, new.annotations) && !new.is_deleted() {
            continue;
        }
        method.countdown.store(0, Ordering::Relaxed);
        method.set_entry(slow_path_address(SlowPath::FirstCall));
    }
    vm.compilation.queue.finished.notify_all();
}
