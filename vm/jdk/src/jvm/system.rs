//! `System` and `Runtime`: time, memory, and the end of the process.

use std::sync::LazyLock;
use std::time::{Duration, SystemTime};

use bromo_engine::events::VmExiting;
use bromo_engine::objects::arrays;
use bromo_engine::{Handle, Heap, Thread, Vm};
use bromo_jfr::{Kind, Span, fields};
use bromo_jni::entry::Env;
use bromo_layout::Bytes;
use bromo_runtime::Cause;

use crate::jdk;

fn since_epoch() -> Duration {
    SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default()
}

/// The same clock as HotSpot's, so that times from two processes can be compared.
pub(crate) fn nano_time() -> i64 {
    bromo_os::clock::monotonic_nanos()
}

/// For the functions here that C calls without a `JNIEnv*`. `None` if the thread is not attached.
fn running<R>(work: impl FnOnce(&mut Thread) -> R) -> Option<R> {
    // SAFETY: C code has called, so the thread is safe, and no handle leaves `work`.
    unsafe { Env::current() }.map(|env| env.running(work))
}

fn heap_size(measure: impl FnOnce(Heap) -> Bytes) -> usize {
    running(|thread| measure(thread.vm.heap()).0).unwrap_or_default()
}

#[unsafe(no_mangle)]
extern "C" fn JVM_NanoTime() -> i64 {
    nano_time()
}

#[unsafe(no_mangle)]
extern "C" fn JVM_CurrentTimeMillis() -> i64 {
    since_epoch().as_millis() as i64
}

/// The nanoseconds since `base` seconds after the epoch, or -1 if that is too far from now.
#[unsafe(no_mangle)]
extern "C" fn JVM_GetNanoTimeAdjustment<'s>(_: Env<'s>, _class: Option<Handle<'s>>, base: i64) -> i64 {
    let now = since_epoch();
    let seconds = (now.as_secs() as i64).checked_sub(base).filter(|seconds| seconds.unsigned_abs() < 1 << 32);
    seconds.map_or(-1, |seconds| seconds * 1_000_000_000 + i64::from(now.subsec_nanos()))
}

#[unsafe(no_mangle)]
extern "C" fn JVM_TotalMemory() -> usize {
    heap_size(|heap| heap.capacity())
}

#[unsafe(no_mangle)]
extern "C" fn JVM_FreeMemory() -> usize {
    heap_size(|heap| heap.unused())
}

#[unsafe(no_mangle)]
extern "C" fn JVM_MaxMemory() -> usize {
    static MAXIMUM: LazyLock<usize> = LazyLock::new(|| Vm::get().heap().usage().maximum.0);
    *MAXIMUM
}

fn collect_explicitly(thread: &mut bromo_engine::Thread) {
    let span = Span::begin(Kind::SystemGC);
    if !(jdk().settings.is_explicit_gc_concurrent && thread.vm.heap().run_cycle(thread)) {
        thread.collect(Cause::Explicit);
    }
    if let Some(event) = span.and_then(Span::end) {
        event.commit(thread, fields! { invokedConcurrent: jdk().settings.is_explicit_gc_concurrent });
    }
}

#[unsafe(no_mangle)]
extern "C" fn JVM_GC() {
    if !jdk().settings.disable_explicit_gc {
        running(collect_explicitly);
    }
}

/// An upper bound on the milliseconds since the whole heap was last looked at.
#[unsafe(no_mangle)]
extern "C" fn JVM_MaxObjectInspectionAge() -> i64 {
    Vm::get().started.elapsed().as_millis() as i64
}

#[unsafe(no_mangle)]
extern "C" fn JVM_ActiveProcessorCount() -> i32 {
    if jdk().settings.is_dumping {
        running(|thread| crate::archive::process_state::note_processor_query(thread));
    }
    let settings = &jdk().settings;
    settings.count_processors.map_or(settings.processors, |count| count()) as i32
}

#[unsafe(no_mangle)]
extern "C" fn JVM_IsUseContainerSupport() -> u8 {
    jdk().settings.follows_container.into()
}

/// Outside a container, the library then finds no limits.
#[unsafe(no_mangle)]
extern "C" fn JVM_IsContainerized() -> u8 {
    JVM_IsUseContainerSupport()
}

#[unsafe(no_mangle)]
extern "C" fn JVM_IsPreviewEnabled() -> u8 {
    Vm::get().options.enable_preview.into()
}

#[unsafe(no_mangle)]
extern "C" fn JVM_IsFinalizationEnabled() -> u8 {
    Vm::get().options.finalizes.into()
}

/// It is for JFR's statistics.
#[unsafe(no_mangle)]
extern "C" fn JVM_ReportFinalizationComplete() {}

#[unsafe(no_mangle)]
extern "C" fn JVM_PrintWarningAtDynamicAgentLoad() -> u8 {
    (!jdk().settings.input_arguments.iter().any(|option| option == "-XX:+EnableDynamicAgentLoading")).into()
}

#[unsafe(no_mangle)]
extern "C" fn JVM_SupportsCX8() -> u8 {
    true.into()
}

#[unsafe(no_mangle)]
extern "C" fn JVM_BeforeHalt() {
    log::logger().flush();
}

#[unsafe(no_mangle)]
extern "C" fn JVM_Halt(status: i32) {
    running(|thread| thread.vm.thread_events.vm_exiting.publish(thread, || VmExiting));
    bromo_jni::hosting::run_exit_hook(status);
    running(|thread| bromo_jni::invocation::exit_process(thread, status));
}

exports! {
    fn JVM_IHashCode(thread, object: Option<Handle<'s>>) -> i32 {
        Ok(object.map_or(0, |object| object.identity_hash(thread)))
    }

    fn JVM_InternString(thread, string: Handle<'s>) -> Handle<'s> {
        thread.intern(string)
    }

    fn JVM_ArrayCopy(
        thread,
        _class: Handle<'s>,
        source: Handle<'s>,
        source_start: i32,
        target: Handle<'s>,
        target_start: i32,
        length: i32,
    ) -> () {
        arrays::copy(thread, source, source_start, target, target_start, length)
    }
}
