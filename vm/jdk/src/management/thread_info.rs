//! Making `ThreadInfo` objects.

use bromo_classfile::bytecode::Instruction;
use bromo_classfile::flow::{Blocks, Monitors};
use bromo_engine::execution::stack_trace::Activation;
use bromo_engine::{Handle, JavaResult, Thread, ThreadStatus, Value};
use bromo_layout::BasicType;

use super::snapshot::{self, Synchronizers, ThreadState};
use crate::stack;

const THREAD_INFO: &str = "java/lang/management/ThreadInfo";
const CONSTRUCTOR: &str = "(Ljava/lang/Thread;ILjava/lang/Object;Ljava/lang/Thread;JJJJ[Ljava/lang/StackTraceElement;\
                           [Ljava/lang/Object;[I[Ljava/lang/Object;)V";

/// A flag beside the thread's status.
const IN_NATIVE_CODE: i32 = 0x0040_0000;
const TIME_NOT_KEPT: i64 = -1;
/// The depth of a monitor that is not known to belong to any frame.
const NO_FRAME: i32 = -1;

/// How much is wanted about each thread.
struct Request {
    max_depth: usize,
    wants_monitors: bool,
    /// Every synchronizer that has an owner, with that owner; or none if they are not wanted.
    synchronizers: Vec<(Handle, Handle)>,
}

/// How many monitors the activation has entered. `None` if its locking does not nest.
fn monitors_entered(Activation { body, bci }: Activation) -> Option<usize> {
    let own = usize::from(body.flags.is_synchronized());
    if body.code.is_empty() {
        return Some(own);
    }
    let blocks = Blocks::new(&body.code, &body.handlers);
    let block = blocks.containing(bci)?;
    let at_start = Monitors::balanced(&body.flow_body(), &blocks)?.at_block(block)? as usize;
    let before = blocks[block].instructions(&body.code).take_while(|&(index, _)| index < bci);
    Some(before.fold(own + at_start, |count, (_, instruction)| match instruction {
        Instruction::MonitorEnter => count + 1,
        Instruction::MonitorExit => count - 1,
        _ => count,
    }))
}

/// The activations that a stack trace has.
fn shown(state: &ThreadState) -> impl Iterator<Item = Activation> {
    state.activations.iter().copied().filter(|&activation| !stack::is_hidden(activation))
}

/// For each entry on the lock stack, the depth of the frame that made it.
///
/// The lock stack does not record this. It follows from the bytecode, unless the VM itself took or elided a lock.
fn frame_depths(state: &ThreadState) -> Option<Vec<i32>> {
    let mut depths = Vec::new();
    let mut remaining = shown(state).count() as i32;
    for &activation in state.activations.iter().rev() {
        let is_shown = !stack::is_hidden(activation);
        remaining -= i32::from(is_shown);
        let depth = if is_shown { remaining } else { NO_FRAME };
        depths.extend(std::iter::repeat_n(depth, monitors_entered(activation)?));
    }
    let count = state.monitors.entered.len();
    let is_entering_method = state.has_status(ThreadStatus::Blocked) && depths.last() == Some(&0);
    if is_entering_method && depths.len() == count + 1 {
        depths.pop();
    }
    (depths.len() == count).then_some(depths)
}

/// The monitors that the thread owns, newest first, with their depths. Those of frames that are cut off are left out.
fn locked_monitors(thread: &Thread, state: &ThreadState, frames: usize) -> (Vec<Handle>, Vec<i32>) {
    let entered = &state.monitors.entered;
    let depths = if entered.is_empty() { None } else { frame_depths(state) };
    let depths = depths.unwrap_or_else(|| vec![NO_FRAME; entered.len()]);
    let through_jni = state.monitors.entered_through_jni.iter().map(|&monitor| (monitor, NO_FRAME));
    let all = entered.iter().copied().zip(depths).rev().chain(through_jni);
    all.filter(|&(monitor, depth)| depth < frames as i32 && !state.awaits(thread, monitor)).unzip()
}

fn object_array(thread: &mut Thread, objects: Vec<Handle>) -> JavaResult<Handle> {
    thread.new_array_from(thread.vm.known().classes.object, objects, |_, object| Ok(Some(object)))
}

fn is_in_native_code(thread: &Thread, state: &ThreadState) -> bool {
    state.has_status(ThreadStatus::Runnable)
        && state.activations.first().is_some_and(|newest| newest.body.flags.is_native())
        && thread.java_thread().is_none_or(|current| !current.is_same(thread, state.object))
}

fn new_info(thread: &mut Thread, state: &ThreadState, request: &Request) -> JavaResult<Handle> {
    let trace = stack::stack_trace(thread, &shown(state).take(request.max_depth).collect::<Vec<_>>())?;
    let (monitors, depths) =
        if request.wants_monitors { locked_monitors(thread, state, trace.length(thread)) } else { Default::default() };
    let owned = request.synchronizers.iter().filter(|(_, owner)| owner.is_same(thread, state.object));
    let synchronizers = owned.map(|&(synchronizer, _)| synchronizer).collect();
    let flags = if is_in_native_code(thread, state) { IN_NATIVE_CODE } else { 0 };
    let arguments: [Value; _] = [
        state.object.into(),
        (state.status | flags).into(),
        state.obstacle.map(|obstacle| obstacle.lock).into(),
        state.obstacle.and_then(|obstacle| obstacle.owner).into(),
        (state.times_blocked as i64).into(),
        TIME_NOT_KEPT.into(),
        (state.times_waited as i64).into(),
        TIME_NOT_KEPT.into(),
        trace.into(),
        object_array(thread, monitors)?.into(),
        thread.new_primitive_array(BasicType::Int, &depths)?.into(),
        object_array(thread, synchronizers)?.into(),
    ];
    let class = thread.boot_class(THREAD_INFO)?;
    thread.construct(class, CONSTRUCTOR, &arguments)
}

/// A `ThreadInfo[]` for the threads with these ids, with null for any that is not alive; or for all threads.
fn describe(thread: &mut Thread, ids: Option<Handle>, request: &Request) -> JavaResult<Handle> {
    let ids = ids.map(|ids| ids.elements::<i64>(thread).to_vec());
    let wants_stack = |id| request.max_depth > 0 && ids.as_ref().is_none_or(|ids| ids.contains(&id));
    let all = snapshot::take(thread, wants_stack)?;
    let states: Vec<_> = match &ids {
        Some(ids) => ids.iter().map(|&id| all.iter().find(|state| state.id == id)).collect(),
        None => all.iter().map(Some).collect(),
    };
    let class = thread.boot_class(THREAD_INFO)?;
    thread
        .new_array_from(class, states, |thread, state| state.map(|state| new_info(thread, state, request)).transpose())
}

fn owned_synchronizers(thread: &mut Thread) -> JavaResult<Vec<(Handle, Handle)>> {
    let synchronizers = Synchronizers::load(thread)?;
    let found = thread.find_objects(|thread, object| synchronizers.owner(thread, object).is_some());
    Ok(found.into_iter().filter_map(|object| Some((object, synchronizers.owner(thread, object)?))).collect())
}

/// A negative depth asks for the whole stack.
fn depth_limit(max_depth: i32) -> usize {
    usize::try_from(max_depth).unwrap_or(usize::MAX)
}

entries! {
    fn GetThreadInfo(thread, ids: Handle, max_depth: i32, results: Handle) -> i32 {
        let request = Request { max_depth: depth_limit(max_depth), wants_monitors: false, synchronizers: Vec::new() };
        let infos = describe(thread, Some(ids), &request)?;
        bromo_engine::objects::arrays::copy(thread, infos, 0, results, 0, infos.length(thread) as i32)?;
        Ok(0)
    }

    fn DumpThreads(
        thread,
        ids: Option<Handle>,
        wants_monitors: bool,
        wants_synchronizers: bool,
        max_depth: i32,
    ) -> Handle {
        let synchronizers = if wants_synchronizers { owned_synchronizers(thread)? } else { Vec::new() };
        describe(thread, ids, &Request { max_depth: depth_limit(max_depth), wants_monitors, synchronizers })
    }
}
