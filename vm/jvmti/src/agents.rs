//! Loading agents, and taking them through the phases of the VM's life.

use std::ffi::{CStr, CString, c_char, c_void};
use std::os::unix::ffi::OsStrExt;
use std::sync::atomic::{AtomicBool, Ordering};

use bromo_engine::{Handle, StartError, Thread};
use bromo_jdk::agents::{self, Library};
use bromo_jdk::{Agent, jdk, launch, threads};
use bromo_jni::invocation::java_vm;
use bromo_layout::Address;
use parking_lot::Mutex;

use super::capabilities::Capability;
use super::deferred;
use super::environment;
use super::event::Event;
use super::phase::Phase;
use super::posting::{Word, listeners, natively, post};
use super::target::Target;

/// Those that have started, for `Agent_OnUnload`.
static LIBRARIES: Mutex<Vec<Library>> = Mutex::new(Vec::new());
static HAS_DEBUGGER: AtomicBool = AtomicBool::new(false);

/// Returns the entry point's status. The error is a message for the user.
fn enter(thread: &mut Thread, agent: &Agent, entry_point: &CStr) -> Result<i32, String> {
    type EntryPoint = extern "C" fn(Address, *const c_char, *mut c_void) -> i32;
    let library = thread.blocked(|| Library::open(agent));
    let library =
        library.map_err(|cause| format!("Could not find agent library {}: {cause}", agent.library.display()))?;
    let function = library.find(entry_point).ok_or_else(|| format!("it has no {}", entry_point.to_string_lossy()))?;
    // SAFETY: that is the signature of both entry points in `jvmti.h`.
    let function = unsafe { std::mem::transmute::<usize, EntryPoint>(function.0) };
    let options = agent.options.as_ref().map(|options| CString::new(options.as_bytes()));
    // An agent may keep the pointer.
    let options =
        options.transpose().map_err(|cause| cause.to_string())?.map_or(std::ptr::null_mut(), CString::into_raw);
    let status = natively(thread, |thread| thread.blocked(|| function(java_vm(), options, std::ptr::null_mut())));
    if status == 0 {
        follow_exit(thread.vm);
        LIBRARIES.lock().push(library);
        HAS_DEBUGGER.fetch_or(agent.is_debugger(), Ordering::Relaxed);
    }
    Ok(status)
}

/// Loads the agents of the command line, before the class library boots.
pub fn load_agents(thread: &mut Thread) -> Result<(), StartError> {
    Phase::OnLoad.enter();
    for agent in &jdk().settings.agents {
        let failure = match enter(thread, agent, c"Agent_OnLoad") {
            Ok(0) => continue,
            // The library has said why.
            Ok(_) => String::new(),
            Err(cause) => format!(": {cause}"),
        };
        return Err(StartError(format!("{agent} could not be loaded{failure}")));
    }
    Phase::Primordial.enter();
    Ok(())
}

/// It is early until the module system has started.
pub fn enter_start_phase(thread: &mut Thread, is_early: bool) {
    if is_early { Phase::EarlyStart } else { Phase::Start }.enter();
    for listener in
        listeners(Event::VmStart, None, |state| state.capabilities.has(Capability::EarlyVmStart) == is_early)
    {
        // SAFETY: that is the callback's argument.
        unsafe { listener.call(thread, &[Word::Jni]) };
    }
    for listener in listeners(Event::DynamicCodeGenerated, None, |_| !is_early) {
        deferred::replay_stubs(thread, listener.environment);
    }
}

pub fn enter_live_phase() {
    Phase::Live.enter();
}

/// A Java agent's `premain` method runs now, and a debugging agent may wait for its debugger.
pub fn start_agents(thread: &mut Thread) {
    // SAFETY: this event has no more arguments.
    thread.scope(|thread| unsafe { post(thread, Event::VmInit, &[]) });
}

/// For an agent, or for an environment that other native code has made.
pub(crate) fn follow_exit(vm: &bromo_engine::Vm) {
    static SUBSCRIPTION: std::sync::Once = std::sync::Once::new();
    SUBSCRIPTION.call_once(|| _ = vm.thread_events.vm_exiting.subscribe(|thread, _| enter_dead_phase(thread)));
}

/// Only the first thread that ends the VM does this.
fn enter_dead_phase(thread: &mut Thread) {
    static HAS_BEGUN: AtomicBool = AtomicBool::new(false);
    if HAS_BEGUN.swap(true, Ordering::Relaxed) {
        return;
    }
    deferred::post_freed_objects(thread);
    for listener in listeners(Event::VmDeath, None, |_| true) {
        // SAFETY: that is the callback's argument.
        unsafe { listener.call(thread, &[Word::Jni]) };
    }
    Phase::Dead.enter();
    let libraries = std::mem::take(&mut *LIBRARIES.lock());
    for function in libraries.into_iter().filter_map(|library| library.find(c"Agent_OnUnload")) {
        // SAFETY: that is its signature in `jvmti.h`.
        let function = unsafe { std::mem::transmute::<usize, extern "C" fn(Address)>(function.0) };
        natively(thread, |thread| thread.blocked(|| function(java_vm())));
    }
}

fn prepare_to_attach(thread: &mut Thread) -> Result<(), String> {
    threads::attach_service(thread, "Attach Listener").map_err(|_| launch::describe_exception(thread))
}

/// Loads an agent into the running program. Returns its status.
pub fn attach_agent(thread: &mut Thread, agent: &Agent) -> Result<i32, String> {
    if !jdk().settings.allows_late_agents {
        return Err("Dynamic agent loading is not enabled. Use -XX:+EnableDynamicAgentLoading".into());
    }
    prepare_to_attach(thread)?;
    if agent.is_for_java() {
        agents::load_module(thread, "java.instrument").map_err(|_| launch::describe_exception(thread))?;
    }
    let name = agent.library.display();
    enter(thread, agent, c"Agent_OnAttach").map_err(|cause| format!("{name} was not loaded: {cause}"))
}

/// Where the debugging agent listens, and whether it has only now begun to.
pub struct Listening {
    pub transport: String,
    pub address: String,
    pub is_new: bool,
}

/// For an agent that was loaded with `onjcmd=y`, and waits to be told to listen. `None` if there is no such agent.
pub fn wake_debugger(thread: &mut Thread) -> Result<Option<Listening>, String> {
    type Start =
        extern "C" fn(Address, Option<Handle>, &mut *const c_char, &mut *const c_char, &mut bool) -> *const c_char;
    let waits = |agent: &&Agent| agent.options.as_ref().is_some_and(|it| it.to_string_lossy().contains("onjcmd=y"));
    let Some(agent) = jdk().settings.agents.iter().filter(|agent| agent.is_debugger()).find(waits) else {
        return Ok(None);
    };
    let Some(function) = Library::open(agent)?.find(c"debugInit_startDebuggingViaCommand") else { return Ok(None) };
    prepare_to_attach(thread)?;
    // SAFETY: that is its signature in the JDK.
    let start = unsafe { std::mem::transmute::<usize, Start>(function.0) };
    let (mut transport, mut address, mut is_new) = (std::ptr::null(), std::ptr::null(), false);
    let failure = natively(thread, |thread| {
        let (jni, current) = (thread.block_address(), thread.java_thread_of(thread));
        thread.blocked(|| start(jni, current, &mut transport, &mut address, &mut is_new))
    });
    // SAFETY: each is null, or a string that the agent keeps.
    let text =
        |it: *const c_char| (!it.is_null()).then(|| unsafe { CStr::from_ptr(it) }.to_string_lossy().into_owned());
    let (transport, address) = (text(transport).unwrap_or_default(), text(address).unwrap_or_default());
    text(failure).map_or(Ok(Some(Listening { transport, address, is_new })), Err)
}

/// Starts the JDK's debugging agent in the running program, to listen at `address`.
///
/// It has no `Agent_OnAttach`, but it needs nothing of the earlier phases, so it is taken through them alone.
pub fn start_debugging(thread: &mut Thread, address: &str) -> Result<(), String> {
    if HAS_DEBUGGER.load(Ordering::Relaxed) {
        return Err("The debugging agent has been started already".into());
    }
    prepare_to_attach(thread)?;
    let options = format!("transport=dt_socket,server=y,suspend=n,quiet=y,address={address}");
    let (agent, earlier) =
        (Agent { library: Agent::DEBUGGER.into(), is_path: false, options: Some(options.into()) }, environment::all());
    match enter(thread, &agent, c"Agent_OnLoad")? {
        0 => {}
        status => return Err(format!("The debugging agent has failed with the code {status}")),
    }
    let is_new = |environment| !earlier.iter().any(|&other| std::ptr::eq(other, environment));
    let current = Target::current(thread).map(|target| target.object);
    for listener in listeners(Event::VmInit, None, |_| true).filter(|listener| is_new(listener.environment)) {
        // SAFETY: these are the callback's arguments.
        unsafe { listener.call(thread, &[Word::Jni, current.into()]) };
    }
    Ok(())
}
