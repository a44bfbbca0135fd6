//! The stacks of other threads.

use std::io::Write;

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

/// What `SIGQUIT` prints.
pub(crate) fn print_all(thread: &mut Thread) {
    let objects: Vec<_> = threads::all(thread).into_iter().map(Some).collect();
    let mut text = String::from("Full thread dump bromo:\n");
    for (stack, object) in snapshot(thread, &objects).into_iter().zip(objects) {
        let name = object.and_then(|object| object.get_object(thread, thread.vm.known().fields.thread_name));
        text += &format!("\n{:?}\n", name.map(|name| name.to_text(thread)).unwrap_or_default());
        for Activation { body, bci } in stack.into_iter().flatten().filter(|&it| !super::is_hidden(it)) {
            let place = match (body.class.attributes.and_then(|it| it.source_file), body.line_at(bci)) {
                _ if body.flags.is_native() => "Native Method".into(),
                (Some(file), Some(line)) => format!("{file}:{line}"),
                _ => "Unknown Source".into(),
            };
            text += &format!("\tat {}.{}({place})\n", body.class, body.method.name);
        }
    }
    let _ = thread.blocked(|| writeln!(std::io::stdout(), "{text}"));
}

exports! {
    fn JVM_DumpThreads(thread, _class: Handle, array: Handle) -> Handle {
        let objects: Vec<_> = (0..array.length(thread)).map(|index| array.element(thread, index)).collect();
        let stacks = snapshot(thread, &objects);
        let trace = bromo_engine::classes::array_of(thread, known().classes.stack_trace_element)?;
        thread.new_array_from(trace, stacks, |thread, stack| stack.map(|stack| super::stack_trace(thread, &stack)).transpose())
    }
}
