//! What `SIGQUIT` does.

use bromo_engine::Thread;
use bromo_jdk::jdk;

use crate::attach::listener;
use crate::management::thread_dump::{Extras, thread_dump};
use crate::output::print;
use crate::{commands, flags, histogram};

/// The signal is a tool's request to listen if the tool has left its mark, and otherwise one for a thread dump.
pub(crate) fn answer(thread: &mut Thread) {
    if jdk().settings.allows_attach && thread.blocked(listener::is_requested) {
        return listener::start(thread);
    }
    let wanted = jdk().settings.on_quit;
    let synchronizers = flags::switch("PrintConcurrentLocks", wanted.synchronizers);
    let mut text = thread_dump(thread, Extras { synchronizers, allocation: wanted.allocation });
    if wanted.heap {
        text += &format!("Heap\n{}\n", commands::heap_summary(thread));
    }
    if flags::switch("PrintClassHistogram", wanted.histogram) {
        text += &histogram::histogram(thread, true);
    }
    print(thread, &text);
    bromo_jvmti::request_data_dump(thread);
}
