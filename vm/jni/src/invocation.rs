//! The invocation interface: the `JavaVM`, through which C code attaches its own threads.

#![allow(non_snake_case)]

use std::ffi::c_char;
use std::sync::atomic::{AtomicBool, Ordering};

use bromo_engine::threads::ThreadData;
use bromo_engine::{Handle, JavaResult, Thread, Vm};
use bromo_layout::{Address, Bytes};
use jni_sys::{
    JNI_EDETACHED, JNI_ENOMEM, JNI_ERR, JNI_EVERSION, JNI_OK, JNI_VERSION_1_1, JNI_VERSION_1_2, JNI_VERSION_1_4,
    JNI_VERSION_1_6, JNI_VERSION_1_8, JNI_VERSION_9, JNI_VERSION_10, JNI_VERSION_19, JNI_VERSION_20, JNI_VERSION_21,
    JNI_VERSION_24,
};

use super::local_frames;
use super::table::Table;
use super::types::Out;
use crate::entry::{Env, FromC, Trusted};
use crate::library::{library, try_library};
use crate::tool_interface;
use crate::x64::float_mode::with_default_float_mode;

const VERSIONS: [i32; 11] = [
    JNI_VERSION_1_1,
    JNI_VERSION_1_2,
    JNI_VERSION_1_4,
    JNI_VERSION_1_6,
    JNI_VERSION_1_8,
    JNI_VERSION_9,
    JNI_VERSION_10,
    JNI_VERSION_19,
    JNI_VERSION_20,
    JNI_VERSION_21,
    JNI_VERSION_24,
];

/// Before a JDK has been opened, any release's will do.
pub(crate) fn is_supported(version: i32) -> bool {
    VERSIONS.contains(&version) && try_library().is_none_or(|library| version <= library.jni_version())
}

pub(super) fn install(table: &mut Table) {
    install!(table, GetVersion, GetJavaVM);
}

/// A `JavaVM*`.
type JavaVm = &'static &'static Functions;

/// `JNIInvokeInterface_`
#[repr(C)]
struct Functions {
    reserved: [Address; 3],
    destroy: extern "C" fn(JavaVm) -> i32,
    attach: extern "C" fn(JavaVm, Out<Address>, Option<&AttachArguments>) -> i32,
    detach: extern "C" fn(JavaVm) -> i32,
    get_env: extern "C" fn(JavaVm, Out<Address>, i32) -> i32,
    attach_as_daemon: extern "C" fn(JavaVm, Out<Address>, Option<&AttachArguments>) -> i32,
}

static JAVA_VM: &Functions = &Functions {
    reserved: [Address::NULL; 3],
    destroy: DestroyJavaVM,
    attach: AttachCurrentThread::<false>,
    detach: DetachCurrentThread,
    get_env: GetEnv,
    attach_as_daemon: AttachCurrentThread::<true>,
};

/// The `JavaVM*` of this process.
pub fn java_vm() -> Address {
    Address::of(&JAVA_VM)
}

static IS_DESTROYED: AtomicBool = AtomicBool::new(false);

/// `JavaVMAttachArgs`
#[repr(C)]
struct AttachArguments<'s> {
    version: i32,
    name: Trusted<*const c_char>,
    group: Option<Handle<'s>>,
}

/// Ends the process. C's exit handlers find the VM gone, since no Java code can run any more.
pub fn exit_process(thread: &mut Thread, status: i32) -> ! {
    IS_DESTROYED.store(true, Ordering::Release);
    bromo_engine::exit_process(thread, status)
}

fn is_alive() -> bool {
    Vm::try_get().is_some() && !IS_DESTROYED.load(Ordering::Acquire)
}

fn current() -> Option<&'static ThreadData> {
    ThreadData::current().filter(|_| is_alive())
}

fn introduce(thread: &mut Thread, arguments: Option<&AttachArguments>, is_daemon: bool) -> JavaResult<()> {
    let Some(arguments) = arguments.filter(|arguments| is_supported(arguments.version)) else {
        return library().attach_thread(thread, None, None, is_daemon);
    };
    let name = FromC::from_c(thread, arguments.name)?;
    let group = arguments.group.and_then(|group| group.upgrade(thread));
    library().attach_thread(thread, name, group, is_daemon)
}

/// The calling thread's record. If it has none, it is attached first. A failure is one of JNI's codes.
fn attached(arguments: Option<&AttachArguments>, is_daemon: bool) -> Result<&'static ThreadData, i32> {
    if !is_alive() {
        return Err(JNI_ERR);
    }
    if let Some(data) = current() {
        return Ok(data);
    }
    // SAFETY: all callers are on their way back to C, or into the VM again.
    unsafe { with_default_float_mode(|| attach(arguments, is_daemon)) }
}

fn attach(arguments: Option<&AttachArguments>, is_daemon: bool) -> Result<&'static ThreadData, i32> {
    let mut thread = Thread::attach().map_err(|_| JNI_ENOMEM)?;
    if thread.scope(|thread| introduce(thread, arguments, is_daemon)).is_err() {
        thread.detach();
        return Err(JNI_ERR);
    }
    let data = thread.data();
    thread.suspend();
    Ok(data)
}

/// For an upcall, which may come on any thread. One that the VM does not know stays attached, as a daemon, until it ends.
pub fn attached_for_good() -> Option<&'static ThreadData> {
    struct Detachment;
    impl Drop for Detachment {
        fn drop(&mut self) {
            DetachCurrentThread(&JAVA_VM);
        }
    }
    thread_local!(static DETACHMENT: Detachment = const { Detachment });

    ThreadData::current().or_else(|| {
        DETACHMENT.try_with(|_| ()).ok()?;
        attached(None, true).ok()
    })
}

/// Lets the calling thread run for the last time. `None` if it cannot leave, because Java code called the C code.
fn resume_to_leave(data: &'static ThreadData) -> Option<Thread<'static>> {
    // SAFETY: the record is the calling thread's, which is in C code.
    let thread = unsafe { data.resume() };
    if thread.find_activation(|_| true).is_some() {
        thread.suspend();
        return None;
    }
    local_frames::abandon_pushed(&thread);
    // SAFETY: no scope is open without a Java frame, and JNI ends local references with their thread.
    unsafe { thread.local_handles().clear() };
    Some(thread)
}

extern "C" fn AttachCurrentThread<const IS_DAEMON: bool>(
    _: JavaVm,
    env: Out<Address>,
    arguments: Option<&AttachArguments>,
) -> i32 {
    let result = attached(arguments, IS_DAEMON);
    env.set(result.map_or(Address::NULL, |data| data.block_address()));
    result.err().unwrap_or(JNI_OK)
}

extern "C" fn DetachCurrentThread(_: JavaVm) -> i32 {
    let Some(data) = current() else { return if is_alive() { JNI_OK } else { JNI_ERR } };
    let Some(thread) = resume_to_leave(data) else { return JNI_ERR };
    // SAFETY: nothing follows but the return.
    unsafe { with_default_float_mode(|| library().exit_thread(thread)) };
    JNI_OK
}

extern "C" fn DestroyJavaVM(_: JavaVm) -> i32 {
    // SAFETY: nothing follows but the return.
    unsafe { with_default_float_mode(destroy) }
}

fn destroy() -> i32 {
    let arguments = AttachArguments { version: JNI_VERSION_1_2, name: Trusted(c"DestroyJavaVM".as_ptr()), group: None };
    let Some(mut thread) = attached(Some(&arguments), false).ok().and_then(resume_to_leave) else { return JNI_ERR };
    library().shut_down(&mut thread);
    library().exit_thread(thread);
    IS_DESTROYED.store(true, Ordering::Release);
    log::logger().flush();
    freeze();
    JNI_OK
}

/// Stops the daemon threads for good, since the host may now free what their native code uses, or exit.
fn freeze() {
    let (stopped, wait) = std::sync::mpsc::channel();
    let _ = bromo_threads::spawn(Bytes::ZERO, move || {
        let Ok(mut thread) = Thread::attach() else { return };
        thread.stop_the_world(|_, _| {
            let _ = stopped.send(());
            loop {
                std::thread::park();
            }
        })
    });
    // If there is no thread to be had, the sender is gone too.
    let _ = wait.recv();
}

extern "C" fn GetEnv(_: JavaVm, env: Out<Address>, version: i32) -> i32 {
    let (address, status) = match current() {
        None => (Address::NULL, JNI_EDETACHED),
        Some(_) if let Some(environment) = tool_interface::new_environment(version) => (environment, JNI_OK),
        Some(_) if !is_supported(version) => (Address::NULL, JNI_EVERSION),
        Some(data) => (data.block_address(), JNI_OK),
    };
    env.set(address);
    status
}

extern "C" fn GetVersion(_: Env) -> i32 {
    library().jni_version()
}

extern "C" fn GetJavaVM(_: Env, vm: Out<JavaVm>) -> i32 {
    vm.set(&JAVA_VM);
    JNI_OK
}

#[unsafe(no_mangle)]
extern "C" fn JNI_GetCreatedJavaVMs(vms: Out<JavaVm>, capacity: i32, count: Out<i32>) -> i32 {
    count.set(is_alive().into());
    if is_alive() && capacity > 0 {
        vms.set(&JAVA_VM);
    }
    JNI_OK
}

#[unsafe(no_mangle)]
extern "C" fn JVM_IsSupportedJNIVersion(version: i32) -> bool {
    is_supported(version)
}
