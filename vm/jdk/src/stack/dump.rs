//! The stacks of other threads.

use bromo_engine::execution::stack_trace::Activation;
use bromo_engine::{Handle, Thread};

use crate::{known, threads};

/// The stack of each thread that is alive, all at one moment. The classes stay loaded until the current scope ends.
fn snapshot(thread: &mut Thread, objects: &[Option<Handle>]) -> Vec<Option<Vec<Activation>>> {
    thread.stop_the_world(|thread, _| {
        let stack = |object: &Option<Handle>| Some(thread.activations_of(threads::data_of(thread, (*object)?)?));
        let stacks: Vec<_> = objects.iter().map(stack).collect();
        stacks.iter().flatten().for_each(|stack| super::elements::keep_loaded(thread, stack));
        stacks
    })
}

exports! {
    fn JVM_DumpThreads(thread, _class: Handle, array: Handle) -> Handle {
        let objects: Vec<_> = (0..array.length(thread)).map(|index| array.element(thread, index)).collect();
        let stacks = snapshot(thread, &objects);
        let trace = bromo_engine::classes::array_of(thread, known().classes.stack_trace_element)?;
        thread.new_array_from(trace, stacks, |thread, stack| stack.map(|stack| super::stack_trace(thread, &stack)).transpose())
    }
}
