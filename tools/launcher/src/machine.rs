//! How much of the machine the VM sizes itself for.

use bromo_layout::Bytes;
use bromo_os::machine;
use bromo_runtime::ProcessMemory;

/// What is assumed if a sandbox hides the machine's memory.
const ASSUMED_MEMORY: Bytes = Bytes::mib(1024);

pub(crate) fn physical_memory() -> Bytes {
    machine::physical_memory().unwrap_or(ASSUMED_MEMORY)
}

pub(crate) fn physical_processors() -> usize {
    machine::physical_processors().unwrap_or(1)
}

/// The machine's processors, or the quota of a control group, whichever is less.
pub(crate) fn processors() -> usize {
    machine::usable_processors()
}

/// The machine's memory, or the limit of a control group, whichever is less.
pub(crate) fn memory() -> Bytes {
    physical_memory().min(machine::memory_limit().unwrap_or(Bytes(usize::MAX)))
}

/// The limit as it is now, and what counts against it.
pub(crate) fn process_memory() -> ProcessMemory {
    ProcessMemory { limit: memory(), resident: machine::anonymous_resident_size().unwrap_or_default() }
}
