//! What the commands do. Those that run no Java code work even when the heap is full.

use bromo_engine::{JavaResult, Thread};
use bromo_jdk::management::agent;
use bromo_jdk::management::diagnostics::{self, Properties, ThreadDumpFormat};
use bromo_jdk::{FlagOrigin, VM_NAME, VmFlag, jdk};
use bromo_runtime::Cause;

use super::grammar::Arguments;
use super::{Answer, Command, Source, text};
use crate::flags;
use crate::heap_dump::{self, Request};
use crate::histogram::histogram;
use crate::management::pools::{Pool, Sample};
use crate::management::thread_dump::{Extras, thread_dump};

/// The listener's thread joins the program only when it has to.
pub(super) fn prepare_for_java(thread: &mut Thread) -> JavaResult<()> {
    bromo_jdk::threads::attach_service(thread, "Attach Listener")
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

pub(super) fn help(thread: &mut Thread, arguments: &Arguments, source: Source) -> Answer {
    if let Some(name) = arguments.get("command name") {
        let own = describe(super::find(name, source)?);
        return match super::recorder::library_name(name) {
            Some(library_name) => Ok(own + &super::recorder::help(thread, &library_name)?),
            None => Ok(own),
        };
    }
    let names: String = super::all(source).map(|command| format!("{}\n", command.name())).collect();
    Ok(format!("The following commands are available:\n{names}\n'help <command>' describes one.\n"))
}

pub(super) fn version(thread: &mut Thread, _: &Arguments, _: Source) -> Answer {
    prepare_for_java(thread)?;
    let version = diagnostics::java_version(thread)?;
    Ok(format!("{VM_NAME} version {}\nJDK {version}\n", jdk().settings.version))
}

pub(super) fn command_line(_: &mut Thread, _: &Arguments, _: Source) -> Answer {
    let settings = &jdk().settings;
    let (arguments, command, class_path) =
        (settings.vm_arguments(), settings.java_command(), settings.class_path().display());
    let launcher = Some(settings.property("sun.java.launcher")).filter(|name| !name.is_empty());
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

pub(crate) fn properties(thread: &mut Thread, which: Properties) -> Answer {
    prepare_for_java(thread)?;
    Ok(diagnostics::properties(thread, which)?)
}

pub(super) fn dump_threads(thread: &mut Thread, arguments: &Arguments, _: Source) -> Answer {
    let format = match arguments.get("-format") {
        None | Some("plain") => ThreadDumpFormat::Plain,
        Some("json") => ThreadDumpFormat::Json,
        Some(other) => return Err(format!("The format {other:?} is neither plain nor json").into()),
    };
    prepare_for_java(thread)?;
    let path = arguments.get("filepath").unwrap_or_default();
    let reply = diagnostics::dump_threads(thread, path, format, arguments.is_on("-overwrite"))?;
    reply.ok_or_else(|| String::from("Thread.dump_to_file needs JDK 21 or later").into())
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
    let system = thread.boot_class("java/lang/System")?;
    thread.call_static(system, "runFinalization", "()V", &[])?;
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

pub(super) fn call_agent(thread: &mut Thread, request: agent::Request<'_>) -> Answer {
    prepare_for_java(thread)?;
    Ok(agent::call(thread, request)?.map(|text| text + "\n").unwrap_or_default())
}

pub(super) fn start_agent(thread: &mut Thread, arguments: &Arguments, _: Source) -> Answer {
    // The agent splits its settings at commas, and has no way to quote one.
    if let Some((name, _)) = arguments.iter().find(|(_, value)| value.contains(',')) {
        return Err(format!("The value of {name} cannot hold a comma; give it in a config.file").into());
    }
    let settings: Vec<_> = arguments.iter().map(|(name, value)| format!("com.sun.management.{name}={value}")).collect();
    call_agent(thread, agent::Request::StartRemote(&settings.join(",")))
}
