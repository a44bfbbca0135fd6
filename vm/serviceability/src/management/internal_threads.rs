//! The threads of the collector and the compiler, which Java code does not see.

use bromo_engine::Handle;
use bromo_os::thread::{self, KernelId};

use super::cpu_time;

/// As the kernel knows them.
const NAMES: [&str; 3] = ["Compiler", "GC Concurrent", "GC Worker"];

/// Each one's name, made unique by a number, and its id in the kernel.
pub(super) fn list() -> Vec<(String, KernelId)> {
    let mut found = Vec::new();
    for id in thread::all().unwrap_or_default() {
        let name = thread::name(id).unwrap_or_default();
        found.extend(NAMES.into_iter().find(|&known| known == name).map(|name| (name, id)));
    }
    found.sort_unstable();
    let kinds = found.chunk_by(|one, other| one.0 == other.0);
    kinds.flat_map(|kind| kind.iter().enumerate()).map(|(index, &(name, id))| (format!("{name}#{index}"), id)).collect()
}

entries! {
    /// Returns how many places of the two arrays it has filled.
    fn GetInternalThreadTimes(thread, names: Handle<'s>, times: Handle<'s>) -> i32 {
        let mut all = thread.blocked(list);
        all.truncate(names.length(thread).min(times.length(thread)));
        for (index, (name, id)) in all.iter().enumerate() {
            let name = thread.new_string(name)?;
            names.set_element(thread, index, name);
            times.elements(thread).set(index, cpu_time::read_kernel_clock(*id, true).unwrap_or(cpu_time::NO_SUCH_THREAD));
        }
        Ok(all.len() as i32)
    }
}
