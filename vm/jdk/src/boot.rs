//! The first two phases of the class library's boot, in the order that it expects. An archive is taken after them.

use bromo_engine::classes::{Known, initialize};
use bromo_engine::errors::Error;
use bromo_engine::{JavaResult, Thread};
use bromo_os::page_size;

use crate::{known, signals, threads};

/// Calls `prepare` just before the first phase. Returns whether the module system has started.
pub(crate) fn run_first_phases(thread: &mut Thread, prepare: fn(&mut Thread) -> JavaResult<()>) -> JavaResult<bool> {
    known::load(thread)?;
    if let Some(services) = crate::services::get() {
        services.note_boot_begun(thread);
    }
    let (classes, core) = (&known().classes, &thread.vm.known().classes);
    for class in [core.string, classes.system, core.class, classes.thread_group] {
        initialize(thread, class)?;
    }
    let system_group = thread.construct(classes.thread_group, "()V", &[])?;
    let arguments = [system_group.into(), thread.new_string("main")?.into()];
    let main_group =
        thread.construct(classes.thread_group, "(Ljava/lang/ThreadGroup;Ljava/lang/String;)V", &arguments)?;
    threads::attach_main(thread, main_group)?;
    initialize(thread, core.module)?;
    set_machine_constants(thread)?;
    for class in [classes.method, core.finalizer] {
        initialize(thread, class)?;
    }
    prepare(thread)?;
    thread.call_static(classes.system, "initPhase1", "()V", &[])?;
    threads::drop_those_of_first_phase();
    // Some of these are made without a constructor, and others where there is little stack left to load them.
    for error in [Error::NULL_POINTER, Error::CLASS_CAST, Error::ARITHMETIC, Error::ILLEGAL_MONITOR_STATE] {
        thread.boot_class(error.0).and_then(|class| initialize(thread, class))?;
    }
    for class in [core.out_of_memory_error, core.stack_overflow_error] {
        initialize(thread, class)?;
    }
    signals::start();
    for class in [core.method_handle, classes.member_name, classes.method_handle_natives] {
        initialize(thread, class)?;
    }
    start_module_system(thread)
}

/// The second phase. If it fails, the library has said why.
pub(crate) fn start_module_system(thread: &mut Thread) -> JavaResult<bool> {
    Ok(thread.call_static(known().classes.system, "initPhase2", "(ZZ)I", &[false.into(), false.into()])?.int() == 0)
}

/// The class's own initialiser only sets placeholders.
fn set_machine_constants(thread: &mut Thread) -> JavaResult<()> {
    let class = thread.boot_class("jdk/internal/misc/UnsafeConstants")?;
    initialize(thread, class)?;
    let statics = thread.mirror(class);
    statics.set(thread, Known::field(class, "ADDRESS_SIZE0"), size_of::<usize>() as i32);
    statics.set(thread, Known::field(class, "PAGE_SIZE"), page_size().0 as i32);
    statics.set(thread, Known::field(class, "UNALIGNED_ACCESS"), true);
    Ok(())
}
