//! `libjvm.so`: the part of JNI's invocation interface that starts a VM.

#![allow(non_snake_case)]

use std::ffi::{CStr, OsStr, OsString, c_int, c_void};
use std::io::{self, Write};
use std::os::unix::ffi::OsStrExt;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Instant;

use bromo::engine::{Thread, Vm};
use bromo::installation::Installation;
use bromo::jdk::{SUPPORTED_RELEASES, hosting};
use bromo::options::{Sharing, VmOptions};
use bromo::{Environment, LaunchError, assembly, module_file, sharing};
use jni_sys::{JNI_EEXIST, JNI_EINVAL, JNI_ERR, JNI_EVERSION, JNI_OK, JavaVMInitArgs, JavaVMOption};

/// A process can start one VM, and cannot try again once a start has got as far as opening the JDK.
static IS_TAKEN: AtomicBool = AtomicBool::new(false);

/// # Safety
/// As the JNI specification has it.
#[unsafe(no_mangle)]
unsafe extern "C" fn JNI_CreateJavaVM(
    vm: &mut *const c_void,
    env: &mut *const c_void,
    arguments: &JavaVMInitArgs,
) -> i32 {
    // SAFETY: the caller's contract, and nothing follows but the return.
    unsafe { hosting::with_default_float_mode(|| create(vm, env, arguments)) }
}

/// # Safety
/// As for [`JNI_CreateJavaVM`].
unsafe fn create(vm: &mut *const c_void, env: &mut *const c_void, arguments: &JavaVMInitArgs) -> i32 {
    (*vm, *env) = (std::ptr::null(), std::ptr::null());
    if !hosting::is_jni_version(arguments.version) {
        return JNI_EVERSION;
    }
    if Vm::try_get().is_some() {
        return JNI_EEXIST;
    }
    bromo::engine::abort_on_panic();
    bromo::standard_streams::occupy_closed();
    let (started, environment) = (Instant::now(), Environment::of_process());
    // SAFETY: the caller's contract.
    let words = unsafe { read_options(arguments) };
    let options = match VmOptions::parse(&words, &environment, &mut io::stderr()) {
        Ok(options) => options,
        Err(error) => return report(&error, JNI_EINVAL),
    };
    if IS_TAKEN.swap(true, Ordering::SeqCst) {
        return JNI_EEXIST;
    }
    match start(options, &environment, started) {
        Ok(thread) => (*vm, *env) = hosting::hand_over(thread),
        Err(error) => return report(&error, JNI_ERR),
    }
    JNI_OK
}

/// Installs the hook for `exit`, and leaves out the options that name hooks.
///
/// # Safety
/// The arguments hold as many options as they say, each with a C string.
unsafe fn read_options(arguments: &JavaVMInitArgs) -> Vec<OsString> {
    let mut words = Vec::from_iter(arguments.ignoreUnrecognized.then(|| "-XX:+IgnoreUnrecognizedVMOptions".into()));
    for index in 0..arguments.nOptions.max(0) as usize {
        // SAFETY: the caller's contract. JNI gives the hook its signature.
        unsafe {
            let JavaVMOption { optionString: text, extraInfo: hook } = *arguments.options.add(index);
            match CStr::from_ptr(text).to_bytes() {
                b"exit" => {
                    hosting::set_exit_hook(std::mem::transmute::<*mut c_void, Option<extern "C" fn(c_int)>>(hook))
                }
                name @ (b"abort" | b"vfprintf") => {
                    _ = writeln!(io::stderr(), "Warning: ignoring the {} hook", name.escape_ascii());
                }
                word => words.push(OsStr::from_bytes(word).to_owned()),
            }
        }
    }
    words
}

fn start(mut options: VmOptions, environment: &Environment, started: Instant) -> Result<Thread<'static>, LaunchError> {
    module_file::note_library();
    let jdk = match options.properties.get("java.home") {
        Some(home) => Installation::open(home.as_ref(), SUPPORTED_RELEASES)?,
        None => Installation::find(environment, SUPPORTED_RELEASES)?,
    };
    if let Some(answer) = assembly::answer(&jdk, &options) {
        std::process::exit(i32::from(io::stdout().write_all(answer.as_bytes()).is_err()));
    }
    if options.sharing == Sharing::Dump {
        sharing::dump(&jdk, &options)?;
        std::process::exit(0);
    }
    assembly::prepare(&jdk, &mut options, started)?;
    assembly::start(assembly::parts(&jdk, &options)?)
}

/// An empty message is one that the class library has printed already.
fn report(LaunchError(message): &LaunchError, status: i32) -> i32 {
    if !message.is_empty() {
        let _ = writeln!(io::stderr(), "Error: {message}");
    }
    status
}
