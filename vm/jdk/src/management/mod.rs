//! The management interface, behind `java.lang.management`: the table of functions that `libmanagement` calls.

#![allow(non_snake_case)]

mod attributes;
mod cpu_time;
mod deadlocks;
mod flags;
mod memory;
mod snapshot;
mod thread_info;

use std::sync::LazyLock;

use bromo_engine::execution::exceptions::Error;
use bromo_engine::{Thread, Thrown};
use bromo_layout::Address;

use crate::entry::Env;

/// The layout of the table that JDK 17 asks for.
const VERSION: i32 = 0x2003_0000;

fn unsupported(thread: &mut Thread, feature: &str) -> Thrown {
    thread.throw(Error::UNSUPPORTED_OPERATION, format_args!("{feature} is not supported by this VM"))
}

/// A function that throws, whatever its other parameters are. It returns zero.
macro_rules! unsupported {
    ($feature:literal) => {{
        extern "C" fn refuse(env: Env) -> usize {
            env.enter(|thread| Err::<usize, _>(unsupported(thread, $feature)))
        }
        refuse as *const ()
    }};
}

extern "C" fn GetVersion(_: Env) -> i32 {
    VERSION
}

fn table() -> [Address; 40] {
    let reserved = std::ptr::null();
    let allocated_memory = unsupported!("Counting the memory that a thread allocates");
    let thresholds = unsupported!("A memory usage threshold");
    let diagnostic_commands = unsupported!("A diagnostic command");
    [
        reserved,
        reserved,
        GetVersion as _,
        attributes::GetOptionalSupport as _,
        thread_info::GetThreadInfo as _,
        memory::GetMemoryPools as _,
        memory::GetMemoryManagers as _,
        memory::GetMemoryPoolUsage as _,
        memory::GetPeakMemoryPoolUsage as _,
        allocated_memory,
        allocated_memory,
        memory::GetMemoryUsage as _,
        attributes::GetLongAttribute as _,
        attributes::GetBoolAttribute as _,
        attributes::SetBoolAttribute as _,
        attributes::GetLongAttributes as _,
        deadlocks::FindMonitorDeadlockedThreads as _,
        cpu_time::GetThreadCpuTime as _,
        flags::GetVMGlobalNames as _,
        flags::GetVMGlobals as _,
        unsupported!("Timing the VM's own threads"),
        attributes::ResetStatistic as _,
        thresholds,
        thresholds,
        memory::GetPoolCollectionUsage as _,
        memory::GetGCExtAttributeInfo as _,
        memory::GetLastGCStat as _,
        cpu_time::GetThreadCpuTimeWithKind as _,
        cpu_time::GetThreadCpuTimesWithKind as _,
        unsupported!("Dumping the heap"),
        deadlocks::FindDeadlockedThreads as _,
        unsupported!("Changing an option at run time"),
        allocated_memory,
        thread_info::DumpThreads as _,
        memory::SetGCNotificationEnabled as _,
        diagnostic_commands,
        diagnostic_commands,
        diagnostic_commands,
        diagnostic_commands,
        diagnostic_commands,
    ]
    .map(Address::of::<()>)
}

/// Null for a version whose table has another layout.
#[unsafe(no_mangle)]
extern "C" fn JVM_GetManagement(version: i32) -> Address {
    static TABLE: LazyLock<[Address; 40]> = LazyLock::new(table);
    if version == VERSION { Address::of(&*TABLE) } else { Address::NULL }
}
