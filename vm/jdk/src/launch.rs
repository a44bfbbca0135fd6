//! Running a program's `main` method, and the library's part in the launcher's other actions.

use std::ffi::{OsStr, OsString};

use bromo_engine::classes::{self, Known, symbol};
use bromo_engine::{Handle, JavaResult, Thread, Thrown, Value};
use bromo_layout::ClassId;

use crate::libjava::{platform_string, platform_strings};
use crate::release::MainReport;
use crate::{jdk, release};

const HELPER: &str = "sun/launcher/LauncherHelper";

fn call_helper<'s>(
    thread: &mut Thread<'s>,
    name: &str,
    descriptor: &str,
    arguments: &[Value],
) -> JavaResult<Value<'s>> {
    let helper = thread.boot_class(HELPER)?;
    thread.call_static(helper, name, descriptor, arguments)
}

/// Loads and checks the main class. `mode` is `LauncherHelper`'s number for a class, jar, module or source file.
/// If there is something wrong with the class, the library says what, and exits.
pub fn load_main_class(thread: &mut Thread, mode: i32, name: &OsStr) -> JavaResult<ClassId> {
    const SOURCE_FILE: i32 = 4;
    let name = if mode == SOURCE_FILE { release().source_launcher.as_ref() } else { name };
    let arguments = [true.into(), mode.into(), platform_string(thread, name)?.into()];
    let mirror = call_helper(thread, "checkAndLoadMain", "(ZILjava/lang/String;)Ljava/lang/Class;", &arguments)?;
    mirror.object().and_then(|mirror| mirror.mirrored_class(thread)).ok_or_else(|| thread.throw_null_pointer())
}

/// Whether the `main` that the library has found is static, and whether it takes the arguments.
fn main_kind(thread: &mut Thread) -> JavaResult<(bool, bool)> {
    let helper = thread.boot_class(HELPER)?;
    let statics = thread.mirror(helper);
    let is_on = |name| statics.get_boolean(thread, Known::field(helper, name));
    Ok(match release().main_report {
        MainReport::None => (true, true),
        MainReport::Switches => (is_on("isStaticMain"), !is_on("noArgMain")),
        MainReport::Bits => {
            let bits: i32 = statics.get(thread, Known::field(helper, "mainType"));
            (bits & 2 == 0, bits & 1 == 0)
        }
    })
}

/// Runs the `main` of the class that [`load_main_class`] has given.
pub fn call_main(thread: &mut Thread, class: ClassId, arguments: &[OsString]) -> JavaResult<()> {
    let (is_static, takes_arguments) = main_kind(thread)?;
    let descriptor = if takes_arguments { "([Ljava/lang/String;)V" } else { "()V" };
    let arguments =
        Vec::from_iter(takes_arguments.then(|| platform_strings(thread, arguments)).transpose()?.map(Value::from));
    if is_static {
        return thread.call_static(class, "main", descriptor, &arguments).map(drop);
    }
    let (receiver, main) = (thread.construct(class, "()V", &[])?, thread.method(class, "main", descriptor)?);
    thread.call_virtual(main, &[&[receiver.into()], &arguments[..]].concat()).map(drop)
}

/// Loads a class through the application's class loader. The name has dots.
pub fn find_class(thread: &mut Thread, name: &str) -> JavaResult<ClassId> {
    let loader = jdk().system_loader(thread)?;
    classes::resolve_name(thread, loader, symbol(bromo_classfile::mutf8::from_str(&name.replace('.', "/"))))
}

pub fn print_version(thread: &mut Thread, to_stderr: bool) -> JavaResult<()> {
    let version = thread.boot_class("java/lang/VersionProps")?;
    thread.call_static(version, "print", "(Z)V", &[to_stderr.into()]).map(drop)
}

/// `option` is the whole of `-XshowSettings…`. A size of zero is one that was not set.
pub fn show_settings(
    thread: &mut Thread,
    option: &str,
    [initial_heap, maximum_heap, stack]: [u64; 3],
) -> JavaResult<()> {
    let sizes = [initial_heap, maximum_heap, stack].map(|size| Value::Long(size as i64));
    let arguments = [&[true.into(), thread.new_string(option)?.into()], &sizes[..]].concat();
    call_helper(thread, "showSettings", "(ZLjava/lang/String;JJJ)V", &arguments).map(drop)
}

pub fn list_modules(thread: &mut Thread) -> JavaResult<()> {
    call_helper(thread, "listModules", "()V", &[]).map(drop)
}

/// If there is no such module, the library says so, and exits.
pub fn describe_module(thread: &mut Thread, name: &str) -> JavaResult<()> {
    let name = thread.new_string(name)?;
    call_helper(thread, "describeModule", "(Ljava/lang/String;)V", &[name.into()]).map(drop)
}

/// Takes the pending exception, and tells its class and message, and those of its causes.
pub fn describe_exception(thread: &mut Thread) -> String {
    const MAX_CAUSES: usize = 8;
    let (fields, first) = (&thread.vm.known().fields, thread.take_exception());
    let cause = |exception: &Handle| {
        exception.get_object(thread, fields.throwable_cause).filter(|it| !it.is_same(thread, *exception))
    };
    let describe = |exception: Handle| {
        let message =
            exception.get_object(thread, fields.throwable_message).map(|text| format!(": {}", text.to_text(thread)));
        let place = crate::stack::backtrace::read(thread, exception).first().map(|top| format!(" (in {})", top.body));
        format!("{}{}{}", exception.class(thread), message.unwrap_or_default(), place.unwrap_or_default())
    };
    std::iter::successors(first, cause).take(MAX_CAUSES).map(describe).collect::<Vec<_>>().join("\nCaused by: ")
}

/// Ends the main thread as `java` does: reports its exception, waits for the other threads, and runs the shutdown hooks.
pub fn finish(thread: Thread, outcome: Result<bool, Thrown>) -> ! {
    crate::threads::exit(thread);
    let mut thread =
        Thread::attach().unwrap_or_else(|error| bromo_engine::fatal(format_args!("cannot shut down: {error}")));
    crate::threads::shut_down(&mut thread);
    bromo_jni::invocation::exit_process(&mut thread, i32::from(outcome != Ok(true)))
}
