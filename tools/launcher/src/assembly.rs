//! Puts a VM together from its subsystems, as the options say.

use std::io::Write;
use std::num::NonZeroU32;
use std::sync::LazyLock;
use std::time::{Duration, Instant};

use bromo_arch::JDK_ARCHITECTURE;
use bromo_engine::{CrashActions, CrashReport, ExecutionMode, Options, Subsystems, Thread, VectorLevel, Vm};
use bromo_gc::{AdaptiveDirector, Epsilon, HeapOptions, RegionCollector, TlabOptions};
use bromo_jdk::{
    FlagSource, FullCollectionDumps, InitialHeap, Jdk, MemoryTracking, OutOfMemoryActions, QuitReport, Settings,
    Verbosity, VmFlag,
};
use bromo_layout::Bytes;
use bromo_runtime::{Budget, Collector, Compiler};

use crate::error::{Result, error};
use crate::heap_size::HeapSize;
use crate::installation::Installation;
use crate::optimizer::optimizer;
use crate::options::{Choices, FlagReport, Flags, VmOptions, initial_flags};
use crate::parts::Parts;
use crate::text::strip_prefix;
use crate::{machine, xlog};

/// Starts a VM on the calling thread, which becomes its main thread, and boots the class library.
pub fn start(parts: impl Into<Subsystems>) -> Result<Thread<'static>> {
    let mut thread = Vm::start_with(parts, bromo_serviceability::subscribe).map_err(|cause| error!("{cause}"))?;
    crate::jdk::boot(&mut thread).map_err(|cause| error!("{cause}"))?;
    Ok(thread)
}

/// Does what the options ask for before a VM starts: prints them, raises limits, and sets up logs and records.
pub fn prepare(jdk: &Installation, options: &mut VmOptions, started: Instant) -> Result<()> {
    let flags = &options.flags;
    if flags.print_vm_options {
        let given = options.input_arguments.iter().filter_map(|option| strip_prefix(option, "-XX:"));
        print(flags, &given.map(|flag| format!("VM option '{}'\n", flag.display())).collect::<String>());
    }
    if flags.max_fd_limit {
        // Java programs count on this, since HotSpot does it. If the system refuses, the limit stays.
        let _ = bromo_os::limits::raise_open_files();
    }
    if flags.native_memory_tracking != MemoryTracking::Off {
        bromo_os::tracking::enable();
    }
    crate::sharing::prepare(jdk, options)?;
    LazyLock::force(&crate::sharing::BUILD_ID);
    options.log.install(started)?;
    log::info!(target: "record", "format 1");
    Ok(())
}

/// The usual subsystems. Any of them can be replaced before [`start`].
pub fn parts(jdk: &Installation, options: &VmOptions) -> Result<Parts> {
    for line in &options.compile_commands.echo {
        // A closed stream must not keep the program from running.
        let _ = writeln!(std::io::stdout(), "{line}");
    }
    let mut settings = settings(jdk, options);
    let engine = engine_options(options, settings.processors);
    let heap = heap_options(&options.flags, settings.processors)?;
    let collector = collector(&options.flags, heap)?;
    let archive = crate::sharing::find(jdk, options, &mut settings)?;

    let usage = collector.usage();
    let eden = collector.generations().unwrap_or_default().eden.committed;
    settings.initial_heap = InitialHeap { total: usage.capacity, eden };
    settings.uses_archive = archive.is_some();
    let choices = Choices {
        least_heap: usage.initial,
        initial_heap: usage.capacity,
        largest_heap: usage.maximum,
        initial_eden: eden,
        parallel_workers: heap.parallel_workers,
        concurrent_workers: heap.concurrent_workers,
        compiler_threads: engine.compiler_threads,
        baseline_threshold: engine.baseline_threshold,
        compile_threshold: engine.compile_threshold,
        uses_archive: archive.is_some(),
    };
    settings.flags = FlagSource::new(FlagReport::new(jdk.feature_release, options, choices), FlagReport::list);
    if options.flags.print_command_line_flags {
        print(&options.flags, &VmFlag::command_line(&settings.flags.list()));
    }
    if options.flags.print_flags_final {
        print(&options.flags, &VmFlag::table(&settings.flags.list()));
    }

    widest_vectors(&options.flags).limit_to();
    let library = Jdk::open(settings).map_err(|cause| error!("{cause}"))?;
    Ok(Parts { options: engine, collector, compiler: compiler(options), archive, library })
}

fn widest_vectors(flags: &Flags) -> VectorLevel {
    match (flags.use_cpu_features, flags.max_vector_size) {
        (false, _) | (_, ..32) => VectorLevel::Bits128,
        (_, ..64) => VectorLevel::Bits256,
        _ => VectorLevel::Bits512,
    }
}

/// The text that the options ask for in place of a run, if they do.
pub fn answer(jdk: &Installation, options: &VmOptions) -> Option<String> {
    if options.wants_internal_version {
        let (own, theirs) = (env!("CARGO_PKG_VERSION"), &jdk.runtime_version);
        return Some(format!("{} ({own}) for linux-{JDK_ARCHITECTURE} JRE ({theirs})\n", bromo_jdk::VM_NAME));
    }
    options.flags.print_flags_initial.then(|| initial_flags(jdk.feature_release))
}

/// A closed stream must not keep the program from running.
fn print(flags: &Flags, text: &str) {
    let _ = match flags.display_vm_output_to_stderr {
        true => std::io::stderr().write_all(text.as_bytes()),
        false => std::io::stdout().write_all(text.as_bytes()),
    };
}

fn settings(jdk: &Installation, options: &VmOptions) -> Settings {
    let flags = &options.flags;
    let count_processors = if flags.use_container_support { machine::processors } else { machine::physical_processors };
    let given_processors = flags.active_processor_count.map(|count| count as usize);
    let processors = given_processors.unwrap_or_else(count_processors);
    let usual = Settings::with_processors(jdk.home.clone(), jdk.feature_release, processors);
    Settings {
        properties: options.properties.iter().map(|(name, value)| (name.into(), value.into())).collect(),
        input_arguments: options.input_arguments.clone(),
        count_processors: given_processors.is_none().then_some(count_processors),
        follows_container: flags.use_container_support,
        assertions: options.assertions.clone(),
        boot_class_path_append: options.boot_class_path_append.clone(),
        patched_modules: options.patched_modules.clone(),
        reduce_signal_usage: options.reduce_signal_usage,
        disable_explicit_gc: flags.disable_explicit_gc,
        is_explicit_gc_concurrent: flags.explicit_gc_invokes_concurrent,
        explain_null_pointers: flags.show_code_details_in_exception_messages,
        shows_hidden_frames: flags.show_hidden_frames,
        max_trace_depth: match flags.max_java_stack_trace_depth {
            _ if !flags.stack_trace_in_throwable => 0,
            0 => usize::MAX,
            depth => depth as usize,
        },
        on_out_of_memory: out_of_memory_actions(flags),
        agents: options.agents.clone(),
        allows_recording: flags.flight_recorder,
        recordings: options.recordings.clone(),
        recorder_options: flags.flight_recorder_options.clone(),
        allows_late_agents: flags.enable_dynamic_agent_loading,
        allows_attach: !flags.disable_attach_mechanism,
        listens_from_start: flags.start_attach_listener,
        starts_management_agent: flags.management_server,
        publishes_counters: flags.use_perf_data && !flags.perf_disable_shared_mem,
        memory_tracking: flags.native_memory_tracking,
        prints_native_memory: flags.print_nmt_statistics,
        checks_jni: flags.check_jni_calls,
        version: jdk.runtime_version.clone(),
        full_collection_dumps: FullCollectionDumps {
            before: flags.heap_dump_before_full_gc,
            after: flags.heap_dump_after_full_gc,
            limit: flags.full_gc_heap_dump_limit,
        },
        heap_dump_gzip_level: flags.heap_dump_gzip_level,
        on_quit: QuitReport {
            synchronizers: flags.print_concurrent_locks,
            allocation: flags.print_extended_thread_info,
            heap: flags.print_heap_at_quit,
            histogram: flags.print_class_histogram,
        },
        prints_to_stderr: flags.display_vm_output_to_stderr,
        lifetime: Duration::try_from_secs_f32(flags.self_destruct_minutes.0 * 60.0).ok().filter(|time| !time.is_zero()),
        verbosity: Some(Verbosity { is_on: xlog::is_printed, set: xlog::set_printed, perform: xlog::perform }),
        ..usual
    }
}

fn out_of_memory_actions(flags: &Flags) -> OutOfMemoryActions {
    OutOfMemoryActions {
        dumps_heap: flags.heap_dump_on_out_of_memory_error,
        dump_path: flags.heap_dump_path.clone(),
        commands: flags.on_out_of_memory_error.0.clone(),
        crashes: flags.crash_on_out_of_memory_error,
        exits: flags.exit_on_out_of_memory_error,
    }
}

fn engine_options(options: &VmOptions, processors: usize) -> Options {
    let (flags, usual) = (&options.flags, Options::default());
    let scaled = |threshold| scale_threshold(threshold, flags.compile_threshold_scaling.0);
    Options {
        mode: options.execution,
        verification: options.verification,
        enable_preview: options.enable_preview,
        contention: flags.contention(),
        finalizes: !options.disable_finalization,
        stack_size: Bytes(flags.thread_stack_size() as usize),
        baseline_threshold: scaled(flags.baseline_threshold.unwrap_or(usual.baseline_threshold)),
        compile_threshold: scaled(flags.compile_threshold.unwrap_or(usual.compile_threshold)),
        budget: if flags.tiered_stop_at_level < 4 { Budget::Small } else { Budget::Full },
        background_compilation: flags.background_compilation,
        compiler_threads: flags.compiler_count.map_or((processors / 2).clamp(1, 4), |count| count as usize),
        compile_only: options.compile_commands.compile_only.clone(),
        compile_exclude: options.compile_commands.exclude.clone(),
        print_compilation: flags.print_compilation,
        perf_map: flags.perf_map,
        stress_gc: flags.stress_gc,
        redefinition_adds_methods: flags.allow_redefinition_to_add_delete_methods,
        omits_hot_traces: flags.omit_stack_trace_in_fast_throw,
        metadata_limit: flags.max_metaspace_size.map(|size| Bytes(size as usize)),
        code_limit: Bytes(flags.reserved_code_cache_size as usize),
        process_memory: flags.use_container_support.then_some(machine::process_memory),
        error_file: flags.error_file.clone(),
        on_crash: crash_actions(flags),
        ..usual
    }
}

fn crash_actions(flags: &Flags) -> CrashActions {
    let report = match flags {
        Flags { suppress_fatal_error_message: true, .. } => CrashReport::None,
        Flags { error_file_to_stdout: true, .. } => CrashReport::Stdout,
        Flags { error_file_to_stderr: true, .. } => CrashReport::Stderr,
        _ => CrashReport::File,
    };
    CrashActions { report, commands: flags.on_error.0.clone(), avoids_core_dump: !flags.create_coredump_on_crash }
}

/// It saturates, and never rounds a threshold down to zero.
fn scale_threshold(threshold: u32, scale: f32) -> u32 {
    ((f64::from(threshold) * f64::from(scale)).round() as u32).max(threshold.min(1))
}

fn heap_options(flags: &Flags, processors: usize) -> Result<HeapOptions> {
    let bytes = |size: Option<u64>| size.map(|size| Bytes(size as usize));
    let memory = if flags.use_container_support { machine::memory } else { machine::physical_memory };
    let HeapSize { minimum, maximum } = HeapSize::new(flags, memory)?;
    let usual = HeapOptions::new(maximum, processors);
    let parallel_workers = flags.parallel_gc_threads.map_or(usual.parallel_workers, |count| count as usize);
    Ok(HeapOptions {
        minimum,
        maximum,
        maximum_young: bytes(flags.max_new_size),
        pause_goal: Duration::from_millis(flags.max_gc_pause_millis.into()),
        parallel_workers,
        concurrent_workers: flags.concurrent_gc_threads.map_or((parallel_workers / 2).max(1), |count| count as usize),
        cycle_interval: NonZeroU32::new(flags.periodic_gc_interval)
            .map(|time| Duration::from_millis(time.get().into())),
        free_ratios: flags.free_ratios(),
        pretouches: flags.always_pre_touch,
        soft_reference_millis_per_mib: flags.soft_reference_millis_per_mib,
        tlab: tlab_options(flags),
        verify: flags.verify_heap,
        failure_period: NonZeroU32::new(flags.stress_evacuation),
    })
}

fn collector(flags: &Flags, heap: HeapOptions) -> Result<Box<dyn Collector>> {
    let unreserved = |cause| error!("Could not reserve {} MiB for the heap: {cause}", heap.maximum.0 >> 20);
    Ok(match flags.use_epsilon_gc {
        true => Box::new(Epsilon::new(heap).map_err(unreserved)?),
        false => Box::new(RegionCollector::new(heap, Box::new(AdaptiveDirector)).map_err(unreserved)?),
    })
}

fn tlab_options(flags: &Flags) -> TlabOptions {
    TlabOptions {
        is_enabled: flags.use_tlab,
        is_resized: flags.resize_tlab,
        initial_size: Some(Bytes(flags.tlab_size as usize)).filter(|&size| size > Bytes::ZERO),
        smallest: Bytes(flags.min_tlab_size as usize),
        waste_percent: flags.tlab_waste_target_percent,
        allocation_weight: flags.tlab_allocation_weight,
        refill_waste_fraction: flags.tlab_refill_waste_fraction,
        waste_increment: Bytes(flags.tlab_waste_increment as usize * size_of::<usize>()),
    }
}

fn compiler(options: &VmOptions) -> Option<Box<dyn Compiler>> {
    let is_wanted = options.flags.use_optimizer && options.execution != ExecutionMode::Interpret;
    is_wanted.then(|| Box::new(optimizer(options)) as _)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn scaled_thresholds_stay_in_range() {
        assert_eq!(
            [1e-9, 0.001, 1.0, 2.5, 1e30].map(|scale| scale_threshold(5000, scale)),
            [1, 5, 5000, 12_500, u32::MAX]
        );
        assert_eq!(scale_threshold(0, 2.0), 0);
    }
}
