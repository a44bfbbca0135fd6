//! What the commands do. Those that run no Java code work even when the heap is full.

use bromo_engine::classes::{self, Known, symbol};
use bromo_engine::{JavaResult, Thread, Value};
use bromo_layout::LoaderId;
use bromo_runtime::Cause;

use super::grammar::Arguments;
use super::{Answer, Command, Source, text};
use crate::jvm::properties::VM_NAME;
use crate::management::pools::{Pool, Sample};
use crate::management::thread_dump::{Extras, thread_dump};
use crate::operating::heap_dump::{self, Request};
use crate::operating::histogram::histogram;
use crate::operating::{agent, flags, java_command, vm_arguments};
use crate::{FlagOrigin, VmFlag, jdk, known};

/// The listener's thread joins the program only when it has to.
fn prepare_for_java(thread: &mut Thread) -> JavaResult<()> {
    crate::threads::attach_service(thread, "Attach Listener")
}

fn describe(command: &Command) -> String {
    let (mut syntax, mut details) = (command.name().to_owned(), String::new());
    for parameter in command.parameters {
        let name = text(parameter.name);
        syntax += &if parameter.is_required() { format!(" <{name}>") } else { format!(" [{name}]") };
        details += &format!("\t{name} : {} ({})\n", text(parameter.help), text(parameter.type_name()));
    }
    format!(
        "{}\n{}\n\nImpact: {}\n\nSyntax: {syntax}\n{details}",
        command.name(),
        text(command.help),
        text(command.impact)
    )
}

pub(super) fn help(_: &mut Thread, arguments: &Arguments, source: Source) -> Answer {
    if let Some(name) = arguments.get("command name") {
        return Ok(describe(super::find(name, source)?));
    }
    let names: String = super::all(source).map(|command| format!("{}\n", command.name())).collect();
    Ok(format!("The following commands are available:\n{names}\n'help <command>' describes one.\n"))
}

pub(super) fn version(thread: &mut Thread, _: &Arguments, _: Source) -> Answer {
    prepare_for_java(thread)?;
    let class = thread.boot_class("java/lang/VersionProps")?;
    let version = thread.mirror(class).get_object(thread, Known::offset(class, "java_version"));
    let version = version.map(|version| version.to_text(thread)).unwrap_or_default();
    Ok(format!("{VM_NAME} version {}\nJDK {version}\n", jdk().settings.version))
}

pub(super) fn command_line(_: &mut Thread, _: &Arguments, _: Source) -> Answer {
    let (arguments, command, class_path) = (vm_arguments(), java_command(), jdk().settings.class_path().display());
    let launcher = Some(jdk().settings.property("sun.java.launcher")).filter(|name| !name.is_empty());
    let launcher = launcher.unwrap_or("generic".as_ref()).display();
    Ok(format!(
        "VM Arguments:\njvm_args: {arguments}\njava_command: {command}\njava_class_path (initial): {class_path}\n\
         Launcher Type: {launcher}\n"
    ))
}

pub(super) fn list_flags(_: &mut Thread, arguments: &Arguments, _: Source) -> Answer {
    Ok(if arguments.is_on("-all") { VmFlag::table(&flags::all()) } else { VmFlag::command_line(&flags::all()) })
}

pub(super) fn set_flag(thread: &mut Thread, arguments: &Arguments, _: Source) -> Answer {
    let [name, value] = ["flag name", "string value"].map(|name| arguments.get(name).unwrap_or_default());
    flags::set(thread, name, value, FlagOrigin::Management)?;
    Ok(String::new())
}

/// `method` is the one of `VMSupport` that writes them out.
pub(crate) fn properties(thread: &mut Thread, method: &str) -> Answer {
    prepare_for_java(thread)?;
    let support = thread.boot_class("jdk/internal/vm/VMSupport")?;
    let bytes = thread.call_static(support, method, "()[B", &[])?;
    Ok(as_text(thread, bytes))
}

fn as_text(thread: &Thread, bytes: Value) -> String {
    bytes.object().map(|bytes| String::from_utf8_lossy(bytes.elements(thread)).into_owned()).unwrap_or_default()
}

pub(super) fn dump_threads(thread: &mut Thread, arguments: &Arguments, _: Source) -> Answer {
    let method = match arguments.get("-format") {
        None | Some("plain") => "dumpThreads",
        Some("json") => "dumpThreadsToJson",
        Some(other) => return Err(format!("The format {other:?} is neither plain nor json").into()),
    };
    prepare_for_java(thread)?;
    let Some(dumper) = classes::load(thread, LoaderId::BOOT, symbol("jdk/internal/vm/ThreadDumper"))? else {
        return Err(String::from("Thread.dump_to_file needs JDK 21 or later").into());
    };
    let file = thread.new_string(arguments.get("filepath").unwrap_or_default())?;
    let reply = thread.call_static(
        dumper,
        method,
        "(Ljava/lang/String;Z)[B",
        &[file.into(), arguments.is_on("-overwrite").into()],
    )?;
    Ok(as_text(thread, reply))
}

pub(super) fn threads(thread: &mut Thread, arguments: &Arguments, _: Source) -> Answer {
    Ok(thread_dump(thread, Extras { synchronizers: arguments.is_on("-l"), allocation: arguments.is_on("-e") }))
}

/// As on HotSpot, `-XX:+DisableExplicitGC` does not hold it back.
pub(super) fn collect(thread: &mut Thread, _: &Arguments, _: Source) -> Answer {
    thread.collect(Cause::Explicit);
    Ok(String::new())
}

pub(super) fn run_finalizers(thread: &mut Thread, _: &Arguments, _: Source) -> Answer {
    prepare_for_java(thread)?;
    thread.call_static(known().classes.system, "runFinalization", "()V", &[])?;
    Ok(String::new())
}

pub(crate) fn heap_summary(thread: &Thread) -> String {
    let sample = Sample::now(thread);
    let (total, used) = (sample[Pool::Heap].committed.0 >> 10, sample[Pool::Heap].used.0 >> 10);
    let line = |&pool: &Pool| {
        let (used, committed) = (sample[pool].used.0 >> 10, sample[pool].committed.0 >> 10);
        let indent = if pool.is_heap() { "  " } else { " " };
        format!("{:19} used {used}K, committed {committed}K\n", format!("{indent}{}", pool.name()))
    };
    format!("{:19} total {total}K, used {used}K\n", " heap") + &Pool::all().iter().map(line).collect::<String>()
}

pub(super) fn class_histogram(thread: &mut Thread, arguments: &Arguments, _: Source) -> Answer {
    Ok(histogram(thread, !arguments.is_on("-all")))
}

pub(super) fn heap_dump(thread: &mut Thread, arguments: &Arguments, _: Source) -> Answer {
    let request = Request {
        path: arguments.get("filename").unwrap_or_default().into(),
        collects_first: !arguments.is_on("-all"),
        compression: arguments.get("-gz").map(heap_dump::level).transpose()?,
        replaces_file: arguments.is_on("-overwrite"),
    };
    dump_heap(thread, &request)
}

pub(crate) fn dump_heap(thread: &mut Thread, request: &Request) -> Answer {
    Ok(request.announcement() + &heap_dump::write(thread, request)? + "\n")
}

/// The answer is the method's string, if it returns one.
pub(super) fn call_agent(thread: &mut Thread, method: &str, descriptor: &str, arguments: &[Value]) -> Answer {
    prepare_for_java(thread)?;
    let result = agent::call(thread, method, descriptor, arguments)?;
    Ok(result.object().map(|text| text.to_text(thread) + "\n").unwrap_or_default())
}

pub(super) fn start_agent(thread: &mut Thread, arguments: &Arguments, _: Source) -> Answer {
    // The agent splits its settings at commas, and has no way to quote one.
    if let Some((name, _)) = arguments.iter().find(|(_, value)| value.contains(',')) {
        return Err(format!("The value of {name} cannot hold a comma; give it in a config.file").into());
    }
    let settings: Vec<_> = arguments.iter().map(|(name, value)| format!("com.sun.management.{name}={value}")).collect();
    let settings = thread.new_string(&settings.join(","))?;
    call_agent(thread, "startRemoteManagementAgent", "(Ljava/lang/String;)V", &[settings.into()])
}
