//! The stacks of other threads.

use bromo_engine::stack::stack_trace::{Activation, Part};
use bromo_engine::threads::{StoppedThread, ThreadData};
use bromo_engine::{Handle, Thread};

use crate::{JavaThread, known, threads};

/// The platform thread itself, or the carrier that a virtual thread has at this moment.
pub(super) fn runner_of(thread: &Thread, object: Handle) -> Option<&'static ThreadData> {
    let carrier = || JavaThread(object).carrier(thread);
    threads::data_of(thread, object).or_else(|| threads::data_of(thread, carrier()?))
}

/// Which of `runner`'s frames are those of the thread `object`. `None` if that has ended, or has left this carrier.
pub(super) fn part_of(thread: &Thread, runner: StoppedThread, object: Handle) -> Option<Part> {
    if threads::data_of(thread, object).is_some_and(|data| std::ptr::eq(data, runner.member())) {
        return Some(Part::Carrier);
    }
    thread.virtual_thread_of(runner).filter(|mounted| mounted.is_same(thread, object)).map(|_| Part::Current)
}

/// The stack of each thread that is alive, all at one moment. The classes stay loaded until the current scope ends.
fn stacks_of(thread: &mut Thread, objects: &[Option<Handle>]) -> Vec<Option<Vec<Activation>>> {
    thread.handshake(|thread, handshakes| {
        let own = thread.data();
        let runners: Vec<_> =
            objects.iter().map(|&object| object.and_then(|it| runner_of(thread, it)).unwrap_or(own)).collect();
        handshakes.with(&runners, |runners| {
            let stack = |(&object, &runner): (&Option<Handle>, _)| {
                let stack = thread.activations_of(runner, part_of(thread, runner, object?)?);
                super::elements::keep_loaded(thread, &stack);
                Some(stack)
            };
            objects.iter().zip(runners).map(stack).collect()
        })
    })
}

exports! {
    fn JVM_GetStackTrace(thread, object: Handle<'s>) -> Option<Handle<'s>> {
        let stack = stacks_of(thread, &[Some(object)]).pop().flatten();
        stack.map(|stack| super::stack_trace(thread, &stack)).transpose()
    }

    fn JVM_DumpThreads(thread, _class: Handle<'s>, array: Handle<'s>) -> Handle<'s> {
        let objects: Vec<_> = (0..array.length(thread)).map(|index| array.element(thread, index)).collect();
        let stacks = stacks_of(thread, &objects);
        let trace = bromo_engine::classes::array_of(thread, known().classes.stack_trace_element)?;
        thread.new_array_from(trace, stacks, |thread, stack| stack.map(|stack| super::stack_trace(thread, &stack)).transpose())
    }
}
