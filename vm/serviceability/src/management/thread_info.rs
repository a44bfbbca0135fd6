//! Making `ThreadInfo` objects.

use std::sync::atomic::Ordering::Relaxed;

use bromo_engine::{Handle, JavaResult, Thread, ThreadStatus, Value};
use bromo_jdk::stack;
use bromo_jdk::stack::lock_depths::NO_FRAME;
use bromo_layout::BasicType;
use bromo_threads::Waits;

use super::snapshot::{self, Synchronizers, ThreadState};

const THREAD_INFO: &str = "java/lang/management/ThreadInfo";

/// Flags beside the thread's status.
const SUSPENDED: i32 = 0x0010_0000;
const IN_NATIVE_CODE: i32 = 0x0040_0000;
const TIME_NOT_KEPT: i64 = -1;

/// How much is wanted about each thread.
struct Request<'s> {
    max_depth: usize,
    wants_monitors: bool,
    /// Every synchronizer that has an owner, with that owner; or none if they are not wanted.
    synchronizers: Vec<(Handle<'s>, Handle<'s>)>,
}

/// The monitors that the thread owns, newest first, with their depths. Of those whose frames are cut off,
/// HotSpot finds only the ones that other threads contend for, and gives them no frame.
fn locked_monitors<'a>(thread: &Thread, state: &'a ThreadState, frames: usize) -> (Vec<Handle<'a>>, Vec<i32>) {
    let through_jni = state.monitors.entered_through_jni.iter().map(|&monitor| (monitor, NO_FRAME));
    let all = state.stack().locks().into_iter().chain(through_jni);
    let shown = |(monitor, depth): (Handle<'a>, i32)| match depth < frames as i32 {
        true => Some((monitor, depth)),
        false => monitor.is_contended(thread).then_some((monitor, NO_FRAME)),
    };
    all.filter(|&(monitor, _)| !state.awaits(thread, monitor)).filter_map(shown).unzip()
}

fn object_array<'s>(thread: &mut Thread<'s>, objects: Vec<Handle>) -> JavaResult<Handle<'s>> {
    thread.new_object_array(thread.vm.known().classes.object, objects)
}

fn is_in_native_code(thread: &Thread, state: &ThreadState) -> bool {
    state.has_status(ThreadStatus::Runnable)
        && state.mounted.is_none()
        && state.is_in_native_method
        && thread.java_thread().is_none_or(|current| !current.is_same(thread, state.object))
}

fn new_info<'s>(thread: &mut Thread<'s>, state: &ThreadState, request: &Request) -> JavaResult<Handle<'s>> {
    let trace = stack::stack_trace(thread, &state.stack().shown().take(request.max_depth).collect::<Vec<_>>())?;
    let (monitors, depths) =
        if request.wants_monitors { locked_monitors(thread, state, trace.length(thread)) } else { Default::default() };
    let owned = request.synchronizers.iter().filter(|(_, owner)| owner.is_same(thread, state.object));
    let synchronizers = owned.map(|&(synchronizer, _)| synchronizer).collect();
    // A carrier counts as waiting for its virtual thread.
    let (status, lock, owner) = match (&state.mounted, state.blocker) {
        (Some(mounted), _) => (ThreadStatus::Waiting as i32, Some(mounted.object), Some(mounted.object)),
        (None, Some(blocker)) => (state.status, Some(blocker.lock), blocker.owner),
        (None, None) => (state.status, None, None),
    };
    let flags = if is_in_native_code(thread, state) { IN_NATIVE_CODE } else { 0 }
        | if state.data.is_suspended() { SUSPENDED } else { 0 };
    let is_timed = thread.vm.threads.counts.times_waits.load(Relaxed);
    let millis = |waits: Waits| if is_timed { waits.time.as_millis() as i64 } else { TIME_NOT_KEPT };
    let arguments: [Value; _] = [
        state.object.into(),
        (status | flags).into(),
        lock.into(),
        owner.into(),
        (state.contention.blocked.count as i64).into(),
        millis(state.contention.blocked).into(),
        (state.contention.waited.count as i64).into(),
        millis(state.contention.waited).into(),
        trace.into(),
        object_array(thread, monitors)?.into(),
        thread.new_primitive_array(BasicType::Int, &depths)?.into(),
        object_array(thread, synchronizers)?.into(),
    ];
    bromo_jdk::management::beans::new_thread_info(thread, &arguments)
}

/// A `ThreadInfo[]` for the threads with these ids, with null for any that is not alive; or for all threads.
fn describe<'s>(thread: &mut Thread<'s>, ids: Option<Handle>, request: &Request) -> JavaResult<Handle<'s>> {
    let ids = ids.map(|ids| ids.elements::<i64>(thread).to_vec());
    let wants_stacks = request.max_depth > 0 || request.wants_monitors;
    let (all, by_id);
    let states: Vec<_> = match &ids {
        Some(ids) => {
            by_id = snapshot::of_some(thread, ids, wants_stacks);
            ids.iter().map(|id| by_id.get(id)).collect()
        }
        None => {
            all = snapshot::of_all(thread, wants_stacks);
            all.iter().map(Some).collect()
        }
    };
    let class = thread.boot_class(THREAD_INFO)?;
    thread
        .new_array_from(class, states, |thread, state| state.map(|state| new_info(thread, state, request)).transpose())
}

/// A negative depth asks for the whole stack.
fn depth_limit(max_depth: i32) -> usize {
    usize::try_from(max_depth).unwrap_or(usize::MAX)
}

entries! {
    fn GetThreadInfo(thread, ids: Handle<'s>, max_depth: i32, results: Handle<'s>) -> i32 {
        let request = Request { max_depth: depth_limit(max_depth), wants_monitors: false, synchronizers: Vec::new() };
        let infos = describe(thread, Some(ids), &request)?;
        bromo_engine::objects::arrays::copy(thread, infos, 0, results, 0, infos.length(thread) as i32)?;
        Ok(0)
    }

    fn DumpThreads(
        thread,
        ids: Option<Handle<'s>>,
        wants_monitors: bool,
        wants_synchronizers: bool,
        max_depth: i32,
    ) -> Handle<'s> {
        let synchronizers = if wants_synchronizers { Synchronizers::find().owned(thread) } else { Vec::new() };
        describe(thread, ids, &Request { max_depth: depth_limit(max_depth), wants_monitors, synchronizers })
    }
}
