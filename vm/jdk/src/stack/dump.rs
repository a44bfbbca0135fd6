//! The stacks of other threads.

use bromo_engine::stack::stack_trace::Activation;
use bromo_engine::{Handle, Thread};

use super::inspection::{part_of, runner_of};
use crate::known;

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
