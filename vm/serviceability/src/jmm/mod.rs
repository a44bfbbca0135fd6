//! The management interface, behind `java.lang.management`: the table of functions that `libmanagement` calls.

#![allow(non_snake_case)]

mod diagnostics;

use std::sync::LazyLock;

use bromo_jni::entry::Env;
use bromo_layout::Address;

use crate::management::{
    allocation, attributes, collections, cpu_time, deadlocks, flags, internal_threads, memory, notifications,
    thread_info, thresholds,
};

/// From this version on, one function lies earlier in the table, and leaves its old slot empty.
const REORDERED: i32 = 0x2004_0000;

extern "C" fn GetVersion(_: Env) -> i32 {
    bromo_jdk::release().management_version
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
    if bromo_jdk::release().management_version >= REORDERED {
        let total_allocation = std::mem::replace(&mut table[32], reserved);
        table.insert(9, total_allocation);
    }
    table.into_iter().map(Address::of::<()>).collect()
}

/// Null for a version whose table has another layout.
#[unsafe(no_mangle)]
extern "C" fn JVM_GetManagement(version: i32) -> Address {
    static TABLE: LazyLock<Vec<Address>> = LazyLock::new(table);
    if version == bromo_jdk::release().management_version { Address::of(TABLE.as_ptr()) } else { Address::NULL }
}
