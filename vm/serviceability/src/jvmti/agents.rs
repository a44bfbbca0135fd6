//! Starting Java agents, through the JDK's `libinstrument`.

use std::ffi::{CStr, CString, OsStr, c_char, c_void};
use std::os::unix::ffi::OsStrExt;
use std::sync::atomic::Ordering;

use bromo_engine::{Handle, HandleScope, StartError, Thread};
use bromo_jdk::{agents, jdk, launch};
use bromo_jni::entry::Env;
use bromo_jni::invocation::java_vm;
use bromo_jni::local_frames::NativeFrame;
use bromo_layout::Address;

use super::environment::{Event, IS_LOADING, Jvmti, listeners};

/// Runs C code as a native method would be run.
fn natively<R>(thread: &mut Thread, work: impl FnOnce() -> R) -> R {
    thread.scope(|thread| {
        let frame = NativeFrame::open(thread);
        let result = thread.blocked(work);
        frame.close(thread);
        result
    })
}

/// `agent` is a jar, and after `=` its options. Returns the entry point's status.
fn enter(thread: &mut Thread, entry_point: &CStr, agent: &OsStr) -> Result<i32, String> {
    type EntryPoint = extern "C" fn(Address, *const c_char, *mut c_void) -> i32;
    thread
        .scope(|thread| agents::load_module(thread, "java.instrument"))
        .map_err(|_| launch::describe_exception(thread))?;
    let agent = CString::new(agent.as_bytes()).map_err(|cause| cause.to_string())?;
    natively(thread, || {
        let function = agents::find_in_libinstrument(entry_point)?;
        // SAFETY: that is the signature of both entry points in `jvmti.h`.
        let function = unsafe { std::mem::transmute::<usize, EntryPoint>(function.0) };
        Ok(function(java_vm(), agent.as_ptr(), std::ptr::null_mut()))
    })
}

/// Loads the agents of the command line, and runs their `premain` methods.
pub(crate) fn start_agents(thread: &mut Thread) -> Result<(), StartError> {
    type VmInit = extern "C" fn(Jvmti, Env, Option<Handle>);
    IS_LOADING.store(true, Ordering::Release);
    for agent in &jdk().settings.agents {
        let failure = match enter(thread, c"Agent_OnLoad", agent) {
            Ok(0) => continue,
            // The library has said why.
            Ok(_) => String::new(),
            Err(cause) => format!(": {cause}"),
        };
        return Err(StartError(format!("-javaagent:{} could not be loaded{failure}", agent.display())));
    }
    IS_LOADING.store(false, Ordering::Release);
    for (environment, callback) in listeners(Event::VmInit) {
        // SAFETY: that is the callback's signature in `jvmti.h`.
        let callback = unsafe { std::mem::transmute::<usize, VmInit>(callback.0) };
        thread.scope(|thread| {
            // SAFETY: only the callback gets it, which runs while this thread is safe.
            let env = unsafe { Env::of(thread) };
            let current = thread.java_thread().map(|object| thread.new_handle(object));
            natively(thread, || callback(environment, env, current));
        });
    }
    Ok(())
}

/// Loads an agent into the running program, and runs its `agentmain` method. Returns `libinstrument`'s status.
pub(crate) fn attach_agent(thread: &mut Thread, agent: &OsStr) -> Result<i32, String> {
    bromo_jdk::threads::attach_service(thread, "Attach Listener").map_err(|_| launch::describe_exception(thread))?;
    let status = enter(thread, c"Agent_OnAttach", agent);
    thread.take_exception();
    status
}
