//! The functions about threads and their groups.

use bromo_engine::debugging::Stack;
use bromo_engine::stack::stack_trace::Part;
use bromo_engine::{Handle, Thread, ThreadStatus};
use bromo_jdk::stack::{Sighting, runner_of};
use bromo_jdk::{JavaThread, ThreadGroup, threads, virtual_thread_status};
use bromo_layout::Address;

use crate::environment::Jvmti;
use crate::error::{Code, Outcome, or_code, require};
use crate::posting::{Listener, Word};
use crate::results::{Item, Text, Visitor};
use crate::target::Target;

const SUSPENDED: i32 = 0x10_0000;
const INTERRUPTED: i32 = 0x20_0000;
const IN_NATIVE: i32 = 0x40_0000;
/// What a carrier does while a virtual thread is mounted on it.
const WAITING_INDEFINITELY: i32 = 0x91;

pub fn current<'s>(thread: &mut Thread<'s>) -> Outcome<Option<Handle<'s>>> {
    Ok(Target::current(thread).map(|target| target.object))
}

pub fn all<'s>(thread: &mut Thread<'s>) -> Outcome<Vec<Handle<'s>>> {
    Ok(threads::all(thread))
}

/// `status` with the bits that only agents see.
fn with_flags(thread: &Thread, object: Handle, status: i32) -> i32 {
    let is_suspended = super::suspension::is_suspended(thread, Target::new(thread, object));
    let is_interrupted = object.get_boolean(thread, thread.vm.known().fields.thread_interrupted);
    status | if is_suspended { SUSPENDED } else { 0 } | if is_interrupted { INTERRUPTED } else { 0 }
}

pub fn state_of(thread: &Thread, sighting: Sighting) -> i32 {
    let is_in_native = || thread.activations_in(sighting.stack, 1).iter().any(|newest| newest.body.flags.is_native());
    let status = match sighting.stack {
        Stack::Stopped(runner, Part::Carrier) if thread.virtual_thread_of(runner).is_some() => WAITING_INDEFINITELY,
        Stack::Stopped(..) if sighting.status == ThreadStatus::Runnable as i32 && is_in_native() => {
            sighting.status | IN_NATIVE
        }
        _ => sighting.status,
    };
    with_flags(thread, sighting.object, status)
}

/// For a thread that has no frames on any stack.
pub fn state_at_rest(thread: &Thread, target: Target) -> i32 {
    let status = match target.is_virtual(thread) {
        true => virtual_thread_status(thread, target.object) as i32,
        false => JavaThread(target.object).status(thread),
    };
    let is_alive = status & 1 != 0;
    if is_alive { with_flags(thread, target.object, status) } else { status }
}

pub fn state<'s>(thread: &mut Thread<'s>, object: Option<Handle<'s>>) -> Outcome<i32> {
    let target = Target::dead_or_alive(thread, object)?;
    let look = |thread: &Thread, sighting: Sighting| Ok(state_of(thread, sighting));
    let seen = runner_of(thread, target.object).and_then(|_| target.inspect(thread, look).ok());
    Ok(seen.unwrap_or_else(|| state_at_rest(thread, target)))
}

/// `jvmtiThreadInfo`
#[repr(C)]
pub struct ThreadInfo<'s> {
    name: Text,
    priority: i32,
    is_daemon: bool,
    group_and_loader: [Option<Handle<'s>>; 2],
}

impl<'s> Item<'s> for ThreadInfo<'s> {
    fn objects(&mut self, visit: Visitor<'_, 's>) {
        self.group_and_loader.iter_mut().flatten().for_each(visit);
    }
}

pub fn info<'s>(thread: &mut Thread<'s>, object: Option<Handle<'s>>) -> Outcome<ThreadInfo<'s>> {
    const NORMAL_PRIORITY: i32 = 5;
    let target = Target::dead_or_alive(thread, object)?;
    let java_thread = JavaThread(target.object);
    let name = target.object.get_object(thread, thread.vm.known().fields.thread_name);
    let (priority, is_daemon, group) = match target.is_virtual(thread) {
        true => (NORMAL_PRIORITY, true, ThreadGroup::of_virtual_threads(thread)),
        false => (java_thread.priority(thread), java_thread.is_daemon(thread), java_thread.group(thread)),
    };
    let group = group.filter(|_| state_at_rest(thread, target) != ThreadStatus::Terminated as i32);
    let name = Text::new(name.map(|name| name.to_mutf8(thread)).unwrap_or_default())?;
    Ok(ThreadInfo { name, priority, is_daemon, group_and_loader: [group, java_thread.context_class_loader(thread)] })
}

pub fn stop<'s>(thread: &mut Thread<'s>, object: Option<Handle<'s>>, exception: Option<Handle>) -> Outcome {
    let target = Target::named(thread, object)?;
    let is_throwable = |exception: &Handle| exception.is_instance_of(thread, thread.vm.known().classes.throwable);
    let exception = Some(exception.ok_or(Code::NULL_POINTER)?).filter(is_throwable).ok_or(Code::INVALID_OBJECT)?;
    if target.is_virtual(thread) {
        super::suspension::require_still(thread, target)?;
    }
    let runner = runner_of(thread, target.object).ok_or(Code::OPAQUE_FRAME)?;
    let platform_thread = thread.java_thread_of(runner).ok_or(Code::THREAD_NOT_ALIVE)?;
    thread.stop_thread(runner, platform_thread, exception);
    Ok(())
}

pub fn interrupt<'s>(thread: &mut Thread<'s>, object: Option<Handle<'s>>) -> Outcome {
    let target = Target::named(thread, object)?;
    if let Some(data) = threads::data_of(thread, target.object) {
        target.object.set(thread, thread.vm.known().fields.thread_interrupted, true);
        data.interrupt();
        return Ok(());
    }
    or_code(thread, Code::INTERNAL, |thread| {
        let method = thread.method(thread.vm.known().classes.thread, "interrupt", "()V")?;
        thread.call_virtual(method, &[target.object.into()]).map(drop)
    })
}

pub fn run_agent_thread<'s>(
    thread: &mut Thread<'s>,
    environment: Jvmti,
    object: Option<Handle<'s>>,
    callback: Address,
    argument: Address,
    priority: i32,
) -> Outcome {
    require(callback != Address::NULL, Code::NULL_POINTER)?;
    let target = Target::dead_or_alive(thread, Some(object.ok_or(Code::INVALID_THREAD)?))?;
    require(!target.is_virtual(thread), Code::UNSUPPORTED_OPERATION)?;
    require((1..=10).contains(&priority), Code::INVALID_PRIORITY)?;
    require(state_at_rest(thread, target) == ThreadStatus::New as i32, Code::INVALID_THREAD)?;
    let run = move |thread: &mut Thread| {
        // SAFETY: these are the arguments of a `jvmtiStartFunction`.
        unsafe { Listener { environment, callback }.call(thread, &[Word::Jni, argument.into()]) }
    };
    let start = |thread: &mut Thread| threads::start_for_agent(thread, target.object, priority, Box::new(run));
    or_code(thread, Code::OUT_OF_MEMORY, start)
}

pub fn storage(_: &mut Thread, environment: Jvmti, target: Target) -> Outcome<Address> {
    Ok(environment.state.lock().storage_by_thread.get(&target.id).copied().unwrap_or_default())
}

pub fn set_storage(_: &mut Thread, environment: Jvmti, target: Target, data: Address) -> Outcome {
    let storage = &mut environment.state.lock().storage_by_thread;
    match data {
        Address::NULL => storage.remove(&target.id),
        _ => storage.insert(target.id, data),
    };
    Ok(())
}

pub fn top_groups<'s>(thread: &mut Thread<'s>) -> Outcome<Vec<Handle<'s>>> {
    Ok(Vec::from_iter(threads::system_group(thread)))
}

/// `jvmtiThreadGroupInfo`
#[repr(C)]
pub struct GroupInfo<'s> {
    parent: Option<Handle<'s>>,
    name: Text,
    max_priority: i32,
    is_daemon: bool,
}

impl<'s> Item<'s> for GroupInfo<'s> {
    fn objects(&mut self, visit: Visitor<'_, 's>) {
        self.parent.objects(visit);
    }
}

pub fn group_info<'s>(thread: &mut Thread<'s>, group: ThreadGroup) -> Outcome<GroupInfo<'s>> {
    Ok(GroupInfo {
        parent: group.parent(thread),
        name: Text::or_null(group.name(thread).map(|name| name.to_mutf8(thread)))?,
        max_priority: group.max_priority(thread),
        is_daemon: group.is_daemon(thread),
    })
}

/// Its threads, and its groups.
pub fn group_children<'s>(thread: &mut Thread<'s>, group: ThreadGroup) -> Outcome<(Vec<Handle<'s>>, Vec<Handle<'s>>)> {
    let mut members = threads::all(thread);
    members.retain(|&member| JavaThread(member).group(thread).is_some_and(|own| own.is_same(thread, group.0)));
    Ok((members, group.subgroups(thread)))
}
