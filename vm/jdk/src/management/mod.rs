//! The management interface, behind `java.lang.management`: the table of functions that `libmanagement` calls.

#![allow(non_snake_case)]

mod allocation;
mod attributes;
mod collections;
mod cpu_time;
mod deadlocks;
mod diagnostics;
mod flags;
mod internal_threads;
pub(crate) mod ledger;
pub(crate) mod lock_depths;
mod memory;
mod notifications;
pub(crate) mod pools;
mod snapshot;
pub(crate) mod thread_dump;
mod thread_info;
mod thresholds;

use std::sync::LazyLock;

use bromo_engine::execution::exceptions::Error;
use bromo_engine::{Thread, Thrown};
use bromo_layout::Address;

use crate::entry::Env;

/// From this version on, one function lies earlier in the table, and leaves its old slot empty.
const REORDERED: i32 = 0x2004_0000;

fn unsupported(thread: &mut Thread, feature: &str) -> Thrown {
    thread.throw(Error::UNSUPPORTED_OPERATION, format_args!("{feature} is not supported by this VM"))
}

extern "C" fn GetVersion(_: Env) -> i32 {
    crate::release().management_version
}

fn table() -> Vec<Address> {
    let reserved = std::ptr::null::<()>();
    let mut table = vec![
        reserved,
        reserved,
        GetVersion as _,
        attributes::GetOptionalSupport as _,
        thread_info::GetThreadInfo as _,
        memory::GetMemoryPools as _,
        memory::GetMemoryManagers as _,
        memory::GetMemoryPoolUsage as _,
        memory::GetPeakMemoryPoolUsage as _,
        allocation::GetOneThreadAllocatedMemory as _,
        allocation::GetThreadAllocatedMemory as _,
        memory::GetMemoryUsage as _,
        attributes::GetLongAttribute as _,
        attributes::GetBoolAttribute as _,
        attributes::SetBoolAttribute as _,
        attributes::GetLongAttributes as _,
        deadlocks::FindMonitorDeadlockedThreads as _,
        cpu_time::GetThreadCpuTime as _,
        flags::GetVMGlobalNames as _,
        flags::GetVMGlobals as _,
        internal_threads::GetInternalThreadTimes as _,
        attributes::ResetStatistic as _,
        thresholds::SetPoolSensor as _,
        thresholds::SetPoolThreshold as _,
        memory::GetPoolCollectionUsage as _,
        collections::GetGCExtAttributeInfo as _,
        collections::GetLastGCStat as _,
        cpu_time::GetThreadCpuTimeWithKind as _,
        cpu_time::GetThreadCpuTimesWithKind as _,
        diagnostics::DumpHeap0 as _,
        deadlocks::FindDeadlockedThreads as _,
        flags::SetVMGlobal as _,
        allocation::GetTotalThreadAllocatedMemory as _,
        thread_info::DumpThreads as _,
        notifications::SetGCNotificationEnabled as _,
        diagnostics::GetDiagnosticCommands as _,
        diagnostics::GetDiagnosticCommandInfo as _,
        diagnostics::GetDiagnosticCommandArgumentsInfo as _,
        diagnostics::ExecuteDiagnosticCommand as _,
        diagnostics::SetDiagnosticFrameworkNotificationEnabled as _,
    ];
    if crate::release().management_version >= REORDERED {
        let total_allocation = std::mem::replace(&mut table[32], reserved);
        table.insert(9, total_allocation);
    }
    table.into_iter().map(Address::of::<()>).collect()
}

/// Null for a version whose table has another layout.
#[unsafe(no_mangle)]
extern "C" fn JVM_GetManagement(version: i32) -> Address {
    static TABLE: LazyLock<Vec<Address>> = LazyLock::new(table);
    if version == crate::release().management_version { Address::of(TABLE.as_ptr()) } else { Address::NULL }
}
