//! The table of functions that a `jvmtiEnv*` leads to.

use std::sync::LazyLock;
use std::sync::atomic::AtomicUsize;

use bromo_engine::{Handle, Thread, ThreadData};
use bromo_jni::entry::Env;
use bromo_layout::Address;

use super::arguments::{Argument, Plain, Words};
use super::capabilities::{Capabilities, Capability};
use super::environment::Jvmti;
use super::error::{Code, Outcome, require};
use super::functions::*;
use super::phase::{self, Phases};
use super::results::{self, Results};

const LENGTH: usize = 156;

type Function = extern "C" fn(Jvmti, usize, usize, usize, usize, usize, f64) -> Code;

fn admit(environment: Jvmti, phases: Phases, needed: &[Capability]) -> Outcome {
    require(phases.contains(&environment.phase()), Code::WRONG_PHASE)?;
    require(!environment.is_disposed(), Code::INVALID_ENVIRONMENT)?;
    let is_capable = needed.is_empty() || environment.state.lock().capabilities.has_all(Capabilities::of(needed));
    require(is_capable, Code::MUST_POSSESS_CAPABILITY)
}

/// The local references that `work` makes stay, for C. A thread that is running is in a pause's callback.
fn enter_vm<'s>(work: impl FnOnce(&mut Thread<'s>) -> Outcome) -> Outcome {
    let data = ThreadData::current().filter(|data| !data.is_running()).ok_or(Code::UNATTACHED_THREAD)?;
    // SAFETY: this is a call from C on that thread, which is safe.
    unsafe { Env::of(data) }.running(work)
}

/// Each line has a function's number and name in the specification, its phases and its capability, and what it calls.
/// The arguments are only named here: their types, and those of the results, are that function's.
macro_rules! functions {
    ($kind:ident: $($number:literal $name:ident in $phases:ident $(with $needed:ident)? => $function:path [$($argument:ident),*];)*) => {
        [$({
            #[allow(non_snake_case)]
            extern "C" fn $name(environment: Jvmti, a: usize, b: usize, c: usize, d: usize, e: usize, float: f64) -> Code {
                // SAFETY: the function's types are those that `jvmti.h` has for this number.
                let words = &mut unsafe { Words::new(environment, [a, b, c, d, e], float) };
                let admitted = admit(environment, phase::$phases, &[$(Capability::$needed)?]);
                admitted.and_then(|()| functions!(@$kind words $function [$($argument),*])).into()
            }
            ($number, $name as Function)
        }),*]
    };
    (@outside $words:ident $function:path [$($argument:ident),*]) => {{
        $(let $argument = Plain::take($words)?;)*
        results::checked($words, || $function($($argument),*))?.write($words)
    }};
    (@inside $words:ident $function:path [$($argument:ident),*]) => {
        enter_vm(|thread| {
            results::answer(thread, $words, |thread, words| {
                $(let $argument = Argument::take(thread, words)?;)*
                results::checked(words, || $function(thread, $($argument),*))
            })
        })
    };
}

/// Any thread can call these, attached or not.
const OUTSIDE_VM: &[(usize, Function)] = &functions! { outside:
    31 CreateRawMonitor in ON_LOAD_OR_LIVE => raw_monitors::create[name];
    32 DestroyRawMonitor in ON_LOAD_OR_LIVE => raw_monitors::destroy[monitor];
    33 RawMonitorEnter in ANY => raw_monitors::enter[monitor];
    34 RawMonitorExit in ANY => raw_monitors::exit[monitor];
    35 RawMonitorWait in ANY => raw_monitors::wait[monitor, millis];
    36 RawMonitorNotify in ANY => raw_monitors::notify[monitor];
    37 RawMonitorNotifyAll in ANY => raw_monitors::notify_all[monitor];
    46 Allocate in ANY => general::allocate[size];
    47 Deallocate in ANY => general::deallocate[memory];
    73 SetNativeMethodPrefix in ANY with NativePrefix => general::set_prefix[env, prefix];
    74 SetNativeMethodPrefixes in ANY with NativePrefix => general::set_prefixes[env, count, prefixes];
    88 GetVersionNumber in ANY => general::version[];
    89 GetCapabilities in ANY => general::capabilities[env];
    120 SetJNIFunctionTable in STARTED => system::set_jni_functions[functions];
    121 GetJNIFunctionTable in STARTED => system::jni_functions[];
    124 GetExtensionFunctions in ON_LOAD_OR_LIVE => general::extensions[];
    125 GetExtensionEvents in ON_LOAD_OR_LIVE => general::extensions[];
    126 SetExtensionEventCallback in ON_LOAD_OR_LIVE => general::set_extension_callback[];
    128 GetErrorName in ANY => general::error_name[code];
    129 GetJLocationFormat in ANY => general::location_format[];
    130 GetSystemProperties in ON_LOAD_OR_LIVE => system::property_names[];
    131 GetSystemProperty in ON_LOAD_OR_LIVE => system::property[name];
    132 SetSystemProperty in ON_LOAD => system::set_property[name, value];
    133 GetPhase in ANY => general::phase[env];
    134 GetCurrentThreadCpuTimerInfo in STARTED with OwnCpuTime => system::cpu_timer_info[];
    135 GetCurrentThreadCpuTime in STARTED with OwnCpuTime => system::own_cpu_time[];
    136 GetThreadCpuTimerInfo in LIVE with CpuTime => system::cpu_timer_info[];
    138 GetTimerInfo in ANY => system::timer_info[];
    139 GetTime in ANY => system::time[];
    140 GetPotentialCapabilities in ON_LOAD_OR_LIVE => general::potential_capabilities[];
    143 RelinquishCapabilities in ON_LOAD_OR_LIVE => general::relinquish_capabilities[env, unwanted];
    144 GetAvailableProcessors in ANY => system::processors[];
    147 GetEnvironmentLocalStorage in ANY => general::storage[env];
    148 SetEnvironmentLocalStorage in ANY => general::set_storage[env, data];
    149 AddToBootstrapClassLoaderSearch in ON_LOAD_OR_LIVE => system::add_to_boot_path[path];
    150 SetVerboseFlag in ANY => system::set_verbose[flag, is_on];
};

const INSIDE_VM: &[(usize, Function)] = &functions! { inside:
    2 SetEventNotificationMode in ON_LOAD_OR_LIVE => general::set_event_mode[env, mode, event, target];
    3 GetAllModules in LIVE => modules::all[];
    4 GetAllThreads in LIVE => threads::all[];
    5 SuspendThread in LIVE with Suspend => suspension::suspend[target];
    6 ResumeThread in LIVE with Suspend => suspension::resume[target];
    7 StopThread in LIVE with SignalThread => threads::stop[target, exception];
    8 InterruptThread in LIVE with SignalThread => threads::interrupt[target];
    9 GetThreadInfo in LIVE => threads::info[target];
    10 GetOwnedMonitorInfo in LIVE with OwnedMonitors => monitors::owned[target];
    11 GetCurrentContendedMonitor in LIVE with ContendedMonitor => monitors::contended[target];
    12 RunAgentThread in LIVE => threads::run_agent_thread[env, target, function, argument, priority];
    13 GetTopThreadGroups in LIVE => threads::top_groups[];
    14 GetThreadGroupInfo in LIVE => threads::group_info[group];
    15 GetThreadGroupChildren in LIVE => threads::group_children[group];
    16 GetFrameCount in LIVE => stacks::frame_count[target];
    17 GetThreadState in LIVE => threads::state[target];
    18 GetCurrentThread in STARTED => threads::current[];
    19 GetFrameLocation in LIVE => stacks::frame_location[target, depth];
    20 NotifyFramePop in LIVE with FramePops => frames::notify_pop[env, target, depth];
    21 GetLocalObject in LIVE with Locals => frames::local::<Option<Handle>>[target, depth, slot];
    22 GetLocalInt in LIVE with Locals => frames::local::<i32>[target, depth, slot];
    23 GetLocalLong in LIVE with Locals => frames::local::<i64>[target, depth, slot];
    24 GetLocalFloat in LIVE with Locals => frames::local::<f32>[target, depth, slot];
    25 GetLocalDouble in LIVE with Locals => frames::local::<f64>[target, depth, slot];
    26 SetLocalObject in LIVE with Locals => frames::set_local::<Option<Handle>>[target, depth, slot, value];
    27 SetLocalInt in LIVE with Locals => frames::set_local::<i32>[target, depth, slot, value];
    28 SetLocalLong in LIVE with Locals => frames::set_local::<i64>[target, depth, slot, value];
    29 SetLocalFloat in LIVE with Locals => frames::set_local::<f32>[target, depth, slot, value];
    30 SetLocalDouble in LIVE with Locals => frames::set_local::<f64>[target, depth, slot, value];
    38 SetBreakpoint in LIVE with Breakpoints => breakpoints::set[env, method, location];
    39 ClearBreakpoint in LIVE with Breakpoints => breakpoints::clear[env, method, location];
    40 GetNamedModule in LIVE => modules::named[loader, package];
    41 SetFieldAccessWatch in LIVE with FieldAccesses => breakpoints::set_watch::<false>[env, field];
    42 ClearFieldAccessWatch in LIVE with FieldAccesses => breakpoints::clear_watch::<false>[env, field];
    43 SetFieldModificationWatch in LIVE with FieldModifications => breakpoints::set_watch::<true>[env, field];
    44 ClearFieldModificationWatch in LIVE with FieldModifications => breakpoints::clear_watch::<true>[env, field];
    45 IsModifiableClass in STARTED => classes::is_modifiable[class];
    48 GetClassSignature in STARTED => classes::signature[class];
    49 GetClassStatus in STARTED => classes::status[class];
    50 GetSourceFileName in STARTED with SourceFileName => classes::source_file[class];
    51 GetClassModifiers in STARTED => classes::modifiers[class];
    52 GetClassMethods in STARTED => classes::methods[class];
    53 GetClassFields in STARTED => classes::fields[class];
    54 GetImplementedInterfaces in STARTED => classes::interfaces[class];
    55 IsInterface in STARTED => classes::is_interface[class];
    56 IsArrayClass in STARTED => classes::is_array[class];
    57 GetClassLoader in STARTED => classes::loader[class];
    58 GetObjectHashCode in STARTED => objects::hash[object];
    59 GetObjectMonitorUsage in LIVE with MonitorUsage => monitors::usage[object];
    60 GetFieldName in STARTED => members::field_name[field];
    61 GetFieldDeclaringClass in STARTED => members::field_class[field];
    62 GetFieldModifiers in STARTED => members::field_modifiers[field];
    63 IsFieldSynthetic in STARTED with SyntheticAttribute => members::is_field_synthetic[field];
    64 GetMethodName in STARTED => members::method_name[method];
    65 GetMethodDeclaringClass in STARTED => members::method_class[method];
    66 GetMethodModifiers in STARTED => members::method_modifiers[method];
    67 ClearAllFramePops in LIVE with FramePops => frames::clear_pops[env, target];
    68 GetMaxLocals in STARTED => members::max_locals[method];
    69 GetArgumentsSize in STARTED => members::argument_slots[method];
    70 GetLineNumberTable in STARTED with LineNumbers => members::lines[method];
    71 GetMethodLocation in STARTED => members::locations[method];
    72 GetLocalVariableTable in LIVE with Locals => members::variables[method];
    75 GetBytecodes in STARTED with Bytecodes => members::bytecode[method];
    76 IsMethodNative in STARTED => members::is_native[method];
    77 IsMethodSynthetic in STARTED with SyntheticAttribute => members::is_method_synthetic[method];
    78 GetLoadedClasses in LIVE => classes::loaded[];
    79 GetClassLoaderClasses in LIVE => classes::initiated_by[loader];
    80 PopFrame in LIVE with PopFrame => frames::pop[target];
    81 ForceEarlyReturnObject in LIVE with EarlyReturn => frames::force_return::<Option<Handle>>[target, value];
    82 ForceEarlyReturnInt in LIVE with EarlyReturn => frames::force_return::<i32>[target, value];
    83 ForceEarlyReturnLong in LIVE with EarlyReturn => frames::force_return::<i64>[target, value];
    84 ForceEarlyReturnFloat in LIVE with EarlyReturn => frames::force_return::<f32>[target, value];
    85 ForceEarlyReturnDouble in LIVE with EarlyReturn => frames::force_return::<f64>[target, value];
    86 ForceEarlyReturnVoid in LIVE with EarlyReturn => frames::force_void_return[target];
    87 RedefineClasses in LIVE with Redefine => redefinition::redefine[count, definitions];
    90 GetSourceDebugExtension in STARTED with SourceDebugExtension => classes::debug_extension[class];
    91 IsMethodObsolete in STARTED => members::is_obsolete[method];
    92 SuspendThreadList in LIVE with Suspend => suspension::suspend_list[count, targets, codes];
    93 ResumeThreadList in LIVE with Suspend => suspension::resume_list[count, targets, codes];
    94 AddModuleReads in LIVE => modules::add_reads[module, other];
    95 AddModuleExports in LIVE => modules::add_exports[module, package, other];
    96 AddModuleOpens in LIVE => modules::add_opens[module, package, other];
    97 AddModuleUses in LIVE => modules::add_uses[module, service];
    98 AddModuleProvides in LIVE => modules::add_provides[module, service, provider];
    99 IsModifiableModule in LIVE => modules::is_modifiable[module];
    100 GetAllStackTraces in LIVE => stacks::all_traces[limit];
    101 GetThreadListStackTraces in LIVE => stacks::listed_traces[count, targets, limit];
    102 GetThreadLocalStorage in STARTED => threads::storage[env, target];
    103 SetThreadLocalStorage in STARTED => threads::set_storage[env, target, data];
    104 GetStackTrace in LIVE => stacks::trace[target, start, limit, buffer];
    106 GetTag in STARTED with Tags => objects::tag[env, object];
    107 SetTag in STARTED with Tags => objects::set_tag[env, object, tag];
    108 ForceGarbageCollection in LIVE => objects::collect[];
    109 IterateOverObjectsReachableFromObject in LIVE with Tags =>
        heap::original::over_reachable_from[env, start, callback, data];
    110 IterateOverReachableObjects in LIVE with Tags => heap::original::over_reachable[env, root, stack, reference, data];
    111 IterateOverHeap in LIVE with Tags => heap::original::over_heap[env, filter, callback, data];
    112 IterateOverInstancesOfClass in LIVE with Tags => heap::original::over_instances[env, class, filter, callback, data];
    114 GetObjectsWithTags in LIVE with Tags => objects::with_tags[env, count, tags];
    115 FollowReferences in LIVE with Tags => heap::follow_references[env, filter, class, start, callbacks, data];
    116 IterateThroughHeap in LIVE with Tags => heap::iterate[env, filter, class, callbacks, data];
    118 SuspendAllVirtualThreads in LIVE with VirtualThreads => suspension::suspend_virtual[count, spared];
    119 ResumeAllVirtualThreads in LIVE with VirtualThreads => suspension::resume_virtual[count, spared];
    122 SetEventCallbacks in ON_LOAD_OR_LIVE => general::set_callbacks[env, callbacks, size];
    123 GenerateEvents in LIVE => general::generate_events[env, event];
    127 DisposeEnvironment in ANY => general::dispose[env];
    137 GetThreadCpuTime in LIVE with CpuTime => system::cpu_time[target];
    142 AddCapabilities in ON_LOAD_OR_LIVE => general::add_capabilities[env, wanted];
    145 GetClassVersionNumbers in STARTED => classes::versions[class];
    146 GetConstantPool in STARTED with ConstantPool => classes::constant_pool[class];
    151 AddToSystemClassLoaderSearch in ON_LOAD_OR_LIVE => system::add_to_class_path[path];
    152 RetransformClasses in LIVE with Retransform => redefinition::retransform[count, classes];
    153 GetOwnedMonitorStackDepthInfo in LIVE with MonitorDepths => monitors::owned_with_depths[target];
    154 GetObjectSize in STARTED => objects::size[object];
    155 GetLocalInstance in LIVE with Locals => frames::receiver[target, depth];
    156 SetHeapSamplingInterval in ON_LOAD_OR_LIVE with SampledAllocations => objects::set_sampling_interval[interval];
};

/// The specification numbers them from one.
fn entries() -> [usize; LENGTH] {
    let mut table = [0; LENGTH];
    OUTSIDE_VM.iter().chain(INSIDE_VM).for_each(|&(number, function)| table[number - 1] = function as usize);
    table
}

/// Some profilers write their own functions into the table.
pub(crate) fn functions() -> Address {
    static TABLE: LazyLock<[AtomicUsize; LENGTH]> = LazyLock::new(|| entries().map(AtomicUsize::new));
    Address::of(&*TABLE)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_reserved_slots_are_empty() {
        let empty: Vec<_> = (1..).zip(entries()).filter(|&(_, entry)| entry == 0).map(|(number, _)| number).collect();
        assert_eq!(empty, [1, 105, 113, 117, 141]);
        assert_eq!(OUTSIDE_VM.len() + INSIDE_VM.len(), LENGTH - empty.len());
    }
}
