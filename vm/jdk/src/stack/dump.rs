//! The stacks of other threads.

use bromo_engine::execution::stack_trace::{Activation, Part};
use bromo_engine::threads::ThreadData;
use bromo_engine::{Handle, Thread};

use crate::{known, threads};

/// Where a thread's frames are, unless it has ended or is a virtual thread that is not mounted. The world is stopped.
pub(super) fn locate(
    thread: &Thread,
    all: &[&'static ThreadData],
    object: Handle,
) -> Option<(&'static ThreadData, Part)> {
    let carries =
        |other: &&ThreadData| other.is_carrying() && other.block.current_thread.load() == object.slot().load();
    let own = threads::data_of(thread, object).map(|data| (data, Part::Carrier));
    own.or_else(|| all.iter().copied().find(carries).map(|carrier| (carrier, Part::Current)))
}

/// The stack of each thread that is alive, all at one moment. The classes stay loaded until the current scope ends.
fn snapshot(thread: &mut Thread, objects: &[Option<Handle>]) -> Vec<Option<Vec<Activation>>> {
    thread.stop_the_world(|thread, all| {
        let stack = |object: &Option<Handle>| {
            locate(thread, all, (*object)?).map(|(data, part)| thread.activations_of(data, part))
        };
        let stacks: Vec<_> = objects.iter().map(stack).collect();
        stacks.iter().flatten().for_each(|stack| super::elements::keep_loaded(thread, stack));
        stacks
    })
}

exports! {
    fn JVM_GetStackTrace(thread, object: Handle<'s>) -> Option<Handle<'s>> {
        let stack = snapshot(thread, &[Some(object)]).pop().flatten();
        stack.map(|stack| super::stack_trace(thread, &stack)).transpose()
    }

    fn JVM_DumpThreads(thread, _class: Handle<'s>, array: Handle<'s>) -> Handle<'s> {
        let objects: Vec<_> = (0..array.length(thread)).map(|index| array.element(thread, index)).collect();
        let stacks = snapshot(thread, &objects);
        let trace = bromo_engine::classes::array_of(thread, known().classes.stack_trace_element)?;
        thread.new_array_from(trace, stacks, |thread, stack| stack.map(|stack| super::stack_trace(thread, &stack)).transpose())
    }
}
