//! The commands that report on generated code.

use std::fs::File;
use std::io::Write;
use std::os::unix::fs::OpenOptionsExt;

use bromo_engine::Thread;
use bromo_engine::compilation::{CodeUsage, code_limit};
use bromo_layout::Bytes;

use super::grammar::Arguments;
use super::{Answer, Source};
use crate::compilation_output::{perf_map_line, perf_map_path};

fn sizes(size: Bytes, used: Bytes, peak: Bytes) -> String {
    let [size, used, peak, free] = [size, used, peak, size - used.min(size)].map(|size| size.0 >> 10);
    format!("size={size}Kb used={used}Kb max_used={peak}Kb free={free}Kb")
}

/// The interpreter does not count towards the limit, and so not towards the total either.
pub(super) fn code_cache(thread: &Thread) -> String {
    let compilation = &thread.vm.compilation;
    let spaces @ [_, baseline, optimized] = compilation.code_usage();
    let mut text = String::new();
    for (name, CodeUsage { memory, used, peak }) in ["interpreter", "baseline", "optimised"].into_iter().zip(spaces) {
        let (range, committed) = (memory.range(), memory.committed());
        text += &format!("CodeHeap '{name}': {}\n", sizes(range.size(), used, peak));
        text += &format!(" bounds [{:#018x}, {:#018x}, {:#018x}]\n", range.start.0, committed.end.0, range.end.0);
    }
    let limit = code_limit::limit(&thread.vm.options);
    let total = sizes(limit, baseline.used + optimized.used, baseline.peak + optimized.peak);
    text + &format!("CodeCache: {total}\n nmethods={}\n", compilation.code_of_methods().len())
}

fn perf_map(thread: &Thread) -> String {
    let compilation = &thread.vm.compilation;
    let [interpreter, _, optimized] = compilation.code_usage();
    let mut text = perf_map_line(interpreter.memory.range().start, interpreter.used, "interpreter");
    for (method, start, size) in compilation.code_of_methods() {
        let tier = if optimized.memory.range().contains(start.address()) { "" } else { " (baseline)" };
        text += &perf_map_line(start.address(), size, &format!("{method}{tier}"));
    }
    text
}

pub(super) fn write_perf_map(thread: &mut Thread, arguments: &Arguments, _: Source) -> Answer {
    let given = arguments.get("filename").map(|name| name.replace("%p", &std::process::id().to_string()));
    let path = given.unwrap_or_else(perf_map_path);
    // That option keeps the file up to date.
    if thread.vm.options.perf_map && path == perf_map_path() {
        return Ok(String::new());
    }
    let text = perf_map(thread);
    // Any user can put a link under the usual name.
    let open = || File::options().write(true).create(true).truncate(true).custom_flags(libc::O_NOFOLLOW).open(&path);
    let written = thread.blocked(|| open()?.write_all(text.as_bytes()));
    written.map_err(|cause| format!("Cannot write {path}: {cause}"))?;
    Ok(String::new())
}
