//! The events that the library asks for at intervals, or at the ends of each chunk.

use std::sync::atomic::Ordering;
use std::time::SystemTime;

use bromo_engine::Thread;
use bromo_jdk::{FlagOrigin, JavaThread, VM_NAME, VmFlag, VmFlagValue, initial_properties, jdk, threads};
use bromo_jfr::{Event, Field, Kind, Recorder, Value, fields};

use super::system;
use crate::flags;

use crate::management::pools::{Pool, Sample};
use crate::management::thread_dump::{Extras, thread_dump};

pub(crate) fn record(thread: &mut Thread, kind: Kind) {
    let (Some(event), Some(recorder)) = (Event::now(kind), Recorder::get()) else { return };
    let (vm, settings, commit) = (thread.vm, &jdk().settings, |fields: &[Field]| event.commit_without_heap(fields));
    match kind {
        Kind::JVMInformation => {
            let started = SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default().saturating_sub(vm.started.elapsed());
            commit(fields! {
                jvmName: VM_NAME,
                jvmVersion: &format!("{VM_NAME} ({})", settings.version),
                jvmArguments: &settings.vm_arguments(),
                javaArguments: &*settings.java_command(),
                jvmStartTime: started.as_millis() as u64,
                pid: std::process::id(),
            });
        }
        Kind::InitialSystemProperty => {
            let properties: std::collections::BTreeMap<_, _> = initial_properties(vm).into_iter().collect();
            properties.iter().for_each(|(key, value)| commit(fields! { key: key, value: &*value.to_string_lossy() }));
        }
        Kind::BooleanFlag | Kind::LongFlag | Kind::UnsignedLongFlag | Kind::DoubleFlag | Kind::StringFlag => {
            for flag in flags::all() {
                if let (own, value) = describe(&flag)
                    && own == kind
                {
                    commit(fields! { name: flag.name, value: value, origin: origin_name(flag.origin) });
                }
            }
        }
        Kind::GCConfiguration => commit(fields! {
            youngCollector: "G1New",
            oldCollector: "G1Old",
            parallelGCThreads: flag_number("ParallelGCThreads"),
            concurrentGCThreads: flag_number("ConcGCThreads"),
            usesDynamicGCThreads: true,
            isExplicitGCConcurrent: settings.is_explicit_gc_concurrent,
            isExplicitGCDisabled: settings.disable_explicit_gc,
            pauseTarget: flag_number("MaxGCPauseMillis"),
            gcTimeRatio: flag_number("GCTimeRatio"),
        }),
        Kind::GCHeapConfiguration => commit(fields! {
            minSize: flag_number("MinHeapSize"),
            maxSize: vm.heap().usage().maximum,
            initialSize: settings.initial_heap.total,
            usesCompressedOops: true,
            compressedOopsMode: "Zero based",
            objectAlignment: bromo_layout::object::ALIGNMENT,
            heapAddressBits: u32::BITS,
        }),
        Kind::GCHeapMemoryUsage => {
            let heap = Sample::now(thread)[Pool::Heap];
            commit(fields! { used: heap.used, committed: heap.committed, max: vm.heap().usage().maximum });
        }
        Kind::ClassLoadingStatistics => commit(fields! {
            loadedClassCount: vm.classes.loaded_count.load(Ordering::Relaxed),
            unloadedClassCount: vm.classes.unloaded_count.load(Ordering::Relaxed),
        }),
        Kind::JavaThreadStatistics => {
            let (all, counts) = (threads::all(thread), &vm.threads.counts);
            commit(fields! {
                activeCount: all.len(),
                daemonCount: all.iter().filter(|&&object| JavaThread(object).is_daemon(thread)).count(),
                accumulatedCount: counts.started(),
                peakCount: counts.peak(),
            });
        }
        Kind::ThreadAllocationStatistics => {
            for object in threads::all(thread) {
                let allocated = threads::data_of(thread, object).map(|data| thread.allocated_by(data));
                commit(fields! { allocated: allocated, thread: recorder.thread_key(thread, object) });
            }
        }
        Kind::ThreadCPULoad => {
            let alive = threads::all(thread).into_iter().filter_map(|object| threads::data_of(thread, object));
            system::record_thread_loads(event, alive.map(|data| data.statistics.kernel_id()));
        }
        Kind::ThreadDump => commit(fields! { result: &thread_dump(thread, Extras::default()) }),
        _ => thread.blocked(|| system::record(kind, commit)),
    }
}

fn flag_number(name: &str) -> Option<i64> {
    if let VmFlagValue::Number(number) = flags::find(name).ok()?.value { Some(number as i64) } else { None }
}

fn describe(flag: &VmFlag) -> (Kind, Value<'_>) {
    match &flag.value {
        &VmFlagValue::Switch(is_on) => (Kind::BooleanFlag, is_on.into()),
        &VmFlagValue::Number(number) if flag.type_name.starts_with("int") => (Kind::LongFlag, (number as i64).into()),
        &VmFlagValue::Number(number) => (Kind::UnsignedLongFlag, (number as i64).into()),
        &VmFlagValue::Fraction(fraction) => (Kind::DoubleFlag, fraction.into()),
        VmFlagValue::Text(text) => (Kind::StringFlag, text.into()),
    }
}

fn origin_name(origin: FlagOrigin) -> &'static str {
    match origin {
        FlagOrigin::Default => "Default",
        FlagOrigin::CommandLine => "Command line",
        FlagOrigin::Management => "Management",
        FlagOrigin::Environment => "Environment variable",
        FlagOrigin::ConfigFile => "Config file",
        FlagOrigin::Ergonomic => "Ergonomic",
        FlagOrigin::Attach => "Attach on demand",
    }
}
