//! The functions about the process: properties, search paths, timers, logs and JNI's table.

use std::ffi::{OsStr, OsString};
use std::os::unix::ffi::OsStrExt;
use std::sync::atomic::Ordering;

use bromo_engine::{Thread, Vm};
use bromo_jdk::{agents, initial_properties, jdk, threads};
use bromo_layout::Address;
use bromo_os::thread::KernelId;

use crate::arguments::{CText, Pointer};
use crate::error::{Code, Outcome, or_code, require};
use crate::phase::Phase;
use crate::results::{Array, Item, Text};
use crate::target::Target;

fn find_property(name: &[u8]) -> Option<OsString> {
    initial_properties(Vm::get()).into_iter().rfind(|(other, _)| other.as_bytes() == name).map(|(_, value)| value)
}

pub fn property_names() -> Outcome<Vec<Text>> {
    let mut names: Vec<_> = initial_properties(Vm::get()).into_iter().map(|(name, _)| name).collect();
    names.sort();
    names.dedup();
    names.into_iter().map(Text::new).collect()
}

pub fn property(name: CText) -> Outcome<Text> {
    Text::new(find_property(name.bytes()?).ok_or(Code::NOT_AVAILABLE)?.as_bytes())
}

/// Without a value, it only asks whether the property can be set.
pub fn set_property(name: CText, value: CText) -> Outcome {
    let name = String::from_utf8_lossy(name.bytes()?).into_owned();
    jdk().agent_properties.lock().extend(value.bytes().map(|value| (name, OsStr::from_bytes(value).to_owned())));
    Ok(())
}

fn append_to_property(name: &str, path: &OsStr) {
    let earlier = find_property(name.as_bytes()).filter(|value| !value.is_empty());
    let value = earlier.iter().map(OsString::as_os_str).chain([path]).collect::<Vec<_>>().join(":".as_ref());
    jdk().agent_properties.lock().push((name.into(), value));
}

/// What is added before the program starts is like `-Xbootclasspath/a`. Later, only a jar will do, and only its classes
/// are found.
pub fn add_to_boot_path(path: CText) -> Outcome {
    let path = OsStr::from_bytes(path.bytes()?);
    if Phase::current(|| false) != Phase::OnLoad {
        return require(agents::append_boot_jar(path), Code::ILLEGAL_ARGUMENT);
    }
    agents::append_to_boot_loader(path);
    append_to_property("jdk.boot.class.path.append", path);
    Ok(())
}

pub fn add_to_class_path(thread: &mut Thread, path: CText) -> Outcome {
    let path = OsStr::from_bytes(path.bytes()?);
    if Phase::current(|| false) == Phase::OnLoad {
        append_to_property("java.class.path", path);
        return Ok(());
    }
    require(std::path::Path::new(path).is_file(), Code::ILLEGAL_ARGUMENT)?;
    let is_appended = or_code(thread, Code::INTERNAL, |thread| agents::append_to_class_path(thread, path))?;
    require(is_appended, Code::CLASS_LOADER_UNSUPPORTED)
}

/// `jvmtiTimerInfo`
#[repr(C)]
pub struct TimerInfo {
    highest: i64,
    may_skip: [bool; 2],
    kind: i32,
    reserved: [i64; 2],
}

impl Item<'_> for TimerInfo {}

pub fn cpu_timer_info() -> Outcome<TimerInfo> {
    const TOTAL_CPU: i32 = 31;
    Ok(TimerInfo { highest: -1, may_skip: [false; 2], kind: TOTAL_CPU, reserved: [0; 2] })
}

pub fn timer_info() -> Outcome<TimerInfo> {
    const ELAPSED: i32 = 32;
    Ok(TimerInfo { kind: ELAPSED, ..cpu_timer_info()? })
}

pub fn time() -> Outcome<i64> {
    Ok(bromo_os::clock::monotonic_nanos())
}

fn cpu_time_of(thread: KernelId) -> Outcome<i64> {
    // No thread of the system runs it yet.
    let time = if thread == 0 { Ok(Default::default()) } else { bromo_os::thread::cpu_time(thread) };
    time.map(|time| time.as_nanos() as i64).map_err(|_| Code::THREAD_NOT_ALIVE)
}

pub fn own_cpu_time() -> Outcome<i64> {
    cpu_time_of(bromo_os::thread::current_id())
}

pub fn cpu_time(thread: &mut Thread, target: Target) -> Outcome<i64> {
    cpu_time_of(threads::data_of(thread, target.object).ok_or(Code::UNSUPPORTED_OPERATION)?.statistics.kernel_id())
}

pub fn processors() -> Outcome<i32> {
    Ok(jdk().settings.processors as i32)
}

pub fn set_verbose(flag: i32, is_on: bool) -> Outcome {
    let all_tags: &[&str] = match flag {
        0 => &[],
        1 => &["gc"],
        2 => &["class+load", "class+unload"],
        4 => &["jni+resolve"],
        _ => return Err(Code::ILLEGAL_ARGUMENT),
    };
    if let Some(verbosity) = jdk().settings.verbosity {
        all_tags.iter().for_each(|tags| (verbosity.set)(tags, is_on));
    }
    Ok(())
}

pub fn jni_functions() -> Outcome<Array<Address>> {
    Ok(Array(bromo_jni::function_table().iter().map(|entry| Address(entry.load(Ordering::Relaxed))).collect()))
}

/// An agent's table is as long as its release's, which may lack the newest functions.
pub fn set_jni_functions(functions: Pointer<Address>) -> Outcome {
    let functions = functions.items(bromo_jdk::release().jni_functions as i32)?;
    bromo_jni::tool_interface::note_new_table(&jni_functions()?.0, functions);
    for (entry, function) in bromo_jni::function_table().iter().zip(functions) {
        entry.store(function.0, Ordering::Relaxed);
    }
    Ok(())
}
