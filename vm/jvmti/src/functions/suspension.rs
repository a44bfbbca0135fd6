//! The functions that suspend and resume threads.

use bromo_engine::{Handle, Thread, ThreadData};
use bromo_jdk::threads;

use crate::arguments::{JObject, Pointer};
use crate::debugger::{self, SUSPENSIONS};
use crate::error::{Code, Outcome, require};
use crate::target::Target;

/// Its record, if `Thread.suspend` has been called on it.
fn suspended_by_program(thread: &Thread, target: Target) -> Option<&'static ThreadData> {
    threads::data_of(thread, target.object).filter(|data| data.is_suspended_by_program())
}

pub fn is_suspended(thread: &Thread, target: Target) -> bool {
    SUSPENSIONS.lock().has(target.id, target.is_virtual(thread)) || suspended_by_program(thread, target).is_some()
}

/// For what can be done only to the current thread or a suspended one.
pub fn require_still(thread: &Thread, target: Target) -> Outcome {
    require(is_suspended(thread, target) || target.is_current(thread), Code::THREAD_NOT_SUSPENDED)
}

fn change(thread: &mut Thread, target: Target, is_suspended: bool) -> Outcome {
    let by_program = suspended_by_program(thread, target);
    require(!is_suspended || by_program.is_none(), Code::THREAD_SUSPENDED)?;
    by_program.into_iter().for_each(ThreadData::end_suspension);
    let is_changed = SUSPENSIONS.lock().set(target.id, target.is_virtual(thread), is_suspended) || by_program.is_some();
    require(is_changed, if is_suspended { Code::THREAD_SUSPENDED } else { Code::THREAD_NOT_SUSPENDED })?;
    debugger::update(thread, target);
    Ok(())
}

pub fn suspend(thread: &mut Thread, target: Target) -> Outcome {
    change(thread, target, true)?;
    if target.is_current(thread) {
        thread.wait_while_suspended();
    }
    Ok(())
}

pub fn resume<'s>(thread: &mut Thread<'s>, object: Option<Handle<'s>>) -> Outcome {
    change(thread, Target::named(thread, object)?, false)
}

fn change_each(thread: &mut Thread, objects: &[JObject], codes: Pointer<Code>, is_suspended: bool) -> Outcome {
    require(!codes.is_null(), Code::NULL_POINTER)?;
    let mut has_current = false;
    let change_one = |object: &JObject| {
        thread.scope(|thread| {
            let object = object.local(thread);
            let target = Target::named(thread, object)?;
            has_current |= target.is_current(thread);
            change(thread, target, is_suspended)
        })
    };
    codes.write(&objects.iter().map(change_one).map(Code::from).collect::<Vec<_>>())?;
    if has_current {
        thread.wait_while_suspended();
    }
    Ok(())
}

pub fn suspend_list(thread: &mut Thread, count: i32, objects: Pointer<JObject>, codes: Pointer<Code>) -> Outcome {
    change_each(thread, objects.items(count)?, codes, true)
}

pub fn resume_list(thread: &mut Thread, count: i32, objects: Pointer<JObject>, codes: Pointer<Code>) -> Outcome {
    change_each(thread, objects.items(count)?, codes, false)
}

fn change_virtual(thread: &mut Thread, count: i32, spared: Pointer<JObject>, is_suspended: bool) -> Outcome {
    let id_of = |object: &JObject| {
        let object = object.local(thread).ok_or(Code::INVALID_THREAD)?;
        let target = Target::dead_or_alive(thread, Some(object))?;
        require(target.is_virtual(thread), Code::INVALID_THREAD).map(|()| target.id)
    };
    let spared = if count == 0 { &[] } else { spared.items(count)? };
    let spared = spared.iter().map(id_of).collect::<Outcome<Vec<_>>>()?;
    SUSPENSIONS.lock().set_virtual(is_suspended, &spared);
    debugger::update_all(thread);
    if Target::current(thread).is_some_and(|current| current.is_virtual(thread)) {
        thread.wait_while_suspended();
    }
    Ok(())
}

pub fn suspend_virtual(thread: &mut Thread, count: i32, spared: Pointer<JObject>) -> Outcome {
    change_virtual(thread, count, spared, true)
}

pub fn resume_virtual(thread: &mut Thread, count: i32, spared: Pointer<JObject>) -> Outcome {
    change_virtual(thread, count, spared, false)
}
