//! The commands that describe the whole process. They run no Java code, so they work when the heap is full.

use bromo_engine::Thread;
use bromo_jdk::{LogRequest, VM_NAME, VmFlag, jdk};
use bromo_os::{Bytes, machine, usage};

use super::grammar::Arguments;
use super::{Answer, Source, actions, code, logging, memory};
use crate::flags;
use crate::native_memory::{self, Request};
use crate::scale::Scale;

pub(super) fn mappings(thread: &mut Thread, _: &Arguments, _: Source) -> Answer {
    let list = thread.blocked(usage::mappings).map_err(|cause| format!("Cannot list the mappings: {cause}"))?;
    Ok(format!("Dynamic libraries:\n{list}"))
}

/// What the system does not tell is left out.
fn system() -> String {
    let size = |size: Bytes| format!("{}K", size.0 >> 10);
    let kernel = std::fs::read_to_string("/proc/sys/kernel/osrelease");
    let figures = [
        ("Linux", kernel.ok().map(|release| release.trim().into())),
        ("Processors", machine::physical_processors().ok().map(|count| count.to_string())),
        ("Container's processors", machine::processor_limit().map(|count| count.to_string())),
        ("Memory", machine::physical_memory().ok().map(size)),
        ("Container's memory", machine::memory_limit().map(size)),
        ("Virtual Size", machine::process_memory_figure("VmSize").ok().map(size)),
        ("Resident Set Size", machine::process_memory_figure("VmRSS").ok().map(size)),
        ("Peak Resident Set Size", machine::process_memory_figure("VmHWM").ok().map(size)),
    ];
    figures.into_iter().filter_map(|(name, value)| Some(format!("{name}: {}\n", value?))).collect()
}

pub(super) fn info(thread: &mut Thread, arguments: &Arguments, source: Source) -> Answer {
    let (vm, settings) = (thread.vm, &jdk().settings);
    let logs = logging::perform(thread, LogRequest::List).unwrap_or_default();
    let outputs = logs.lines().filter(|line| line.starts_with(" #")).map(|line| format!("{line}\n"));
    let sections = [
        format!("# Java VM: {VM_NAME} ({}, {})\n", settings.version, bromo_jdk::vm_info(vm)),
        format!(
            "Java home: {}\nProcess: {}\nElapsed time: {:.3} s\nLive threads: {}\n",
            settings.home.display(),
            std::process::id(),
            vm.started.elapsed().as_secs_f64(),
            vm.threads.counts.live()
        ),
        actions::command_line(thread, arguments, source)?,
        format!("Flags:\n{}", VmFlag::command_line(&flags::all())),
        format!("Heap:\n{}", actions::heap_summary(thread)),
        format!("Metaspace:\n{}", memory::metaspace_summary(thread, None)),
        code::code_cache(thread),
        format!("Logging:\n{}", outputs.collect::<String>()),
        native_memory::answer(thread, Request::Summary, Scale::KB)?,
        mappings(thread, arguments, source)?,
        format!("System:\n{}", thread.blocked(system)),
    ];
    Ok(sections.join("\n") + "\nEND.\n")
}
