//! `-XX:+PrintCompilation` and `-XX:+PerfMap`.

use std::fmt;
use std::fs::File;
use std::io::{self, Write};

use bromo_engine::{StartError, Vm};
use bromo_layout::{Address, Bytes};
use bromo_runtime::events::{CodeInstalled, CodeOrigin, Events};
use bromo_runtime::{Bailout, one_line};

use crate::logs::code::describe_cause;

pub(crate) fn subscribe(vm: &'static Vm) -> Result<(), StartError> {
    if vm.options.perf_map {
        let path = perf_map_path();
        let file = File::create(&path).map_err(|cause| StartError(format!("cannot create {path}: {cause}")))?;
        vm.events.code_installed.subscribe(move |code| add_to_perf_map(&file, code));
    }
    if vm.options.print_compilation {
        print_compilations(&vm.events);
    }
    Ok(())
}

/// Where `perf` looks.
pub(crate) fn perf_map_path() -> String {
    format!("/tmp/perf-{}.map", std::process::id())
}

pub(crate) fn perf_map_line(start: Address, size: Bytes, name: &str) -> String {
    format!("{:x} {:x} {}\n", start.0, size.0, name.escape_debug())
}

fn add_to_perf_map(mut file: &File, code: &CodeInstalled<'_>) {
    let name = match code.origin {
        CodeOrigin::Stub { name } => name.to_string(),
        CodeOrigin::Baseline(body) => format!("{body} (baseline)"),
        CodeOrigin::Optimized { entry, .. } => entry.to_string(),
        CodeOrigin::Archived(entry) => format!("{entry} (archived)"),
    };
    // A full disk must not stop the program.
    let _ = file.write_all(perf_map_line(code.start.address(), code.size, &name).as_bytes());
}

fn print_compilations(events: &Events) {
    events.code_installed.subscribe(print_installed);
    events.compilation_failed.subscribe(|failed| match failed.bailout {
        Some(Bailout(reason)) => print("refused", format_args!("{}: {reason}", failed.entry)),
        None => print("dropped", format_args!("{}: an assumption failed meanwhile", failed.entry)),
    });
    events.compilation_cancelled.subscribe(|cancelled| {
        print("dropped", format_args!("{}: its class was unloaded while it waited", cancelled.method));
    });
    events.code_retired.subscribe(|retired| {
        print("retired", format_args!("{}: {}", retired.entry, describe_cause(retired.cause)));
    });
    events.code_freed.subscribe(|freed| print("freed", format_args!("{} bytes at {:#x}", freed.size.0, freed.start.0)));
}

fn print_installed(code: &CodeInstalled<'_>) {
    let size = code.size.0;
    match code.origin {
        CodeOrigin::Stub { .. } => {}
        CodeOrigin::Baseline(body) => print("baseline", format_args!("{body} ({} bytes to {size})", body.code.len())),
        CodeOrigin::Optimized { entry, compile_time } => {
            print("optimised", format_args!("{entry} ({} bytes to {size}, {compile_time:.1?})", entry.body.code.len()));
        }
        CodeOrigin::Archived(entry) => {
            print("archived", format_args!("{entry} ({} bytes to {size})", entry.body.code.len()));
        }
    }
}

fn print(what: &str, details: fmt::Arguments<'_>) {
    let uptime = Vm::get().started.elapsed().as_millis();
    // A closed stream must not stop the program.
    let _ = writeln!(io::stdout(), "{uptime:7} {what:9} {}", one_line(details));
}
