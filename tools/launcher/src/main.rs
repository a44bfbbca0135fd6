//! The `bromo` command.

#![no_main]

mod allocator;
mod run_path;

use std::ffi::c_int;
use std::io::{self, Write};
use std::process::ExitCode;
use std::time::Instant;

use bromo::command_line::{Action, CommandLine, MainKind, Stream, Tool, help};
use bromo::engine::{JavaResult, Thread};
use bromo::installation::Installation;
use bromo::jdk::{SUPPORTED_RELEASES, launch};
use bromo::layout::Bytes;
use bromo::options::{Sharing, VmOptions};
use bromo::{Environment, LaunchError, assembly, java_home, sharing};
use bromo_threads::startup_tasks::{self, StartupTasks};

/// Rust's own `main` would first read the process's whole memory map.
#[unsafe(no_mangle)]
extern "C" fn main() -> c_int {
    bromo::standard_streams::occupy_closed();
    // A preloaded library may have changed it.
    bromo::jdk::hosting::reset_float_mode();
    bromo::engine::abort_on_panic();
    allocator::set_reserve_aside();
    // It costs nothing while the process has one thread. The VM can do without.
    let _ = bromo_os::fence::prepare();
    let status = run().unwrap_or_else(|error| fail(&error));
    std::process::exit(c_int::from(status != ExitCode::SUCCESS))
}

/// Native libraries may be linked against it, but the process has its VM.
#[unsafe(no_mangle)]
extern "C" fn JNI_CreateJavaVM() -> c_int {
    const JNI_EEXIST: c_int = -5;
    JNI_EEXIST
}

/// An empty message is one that the class library has printed already.
fn fail(LaunchError(message): &LaunchError) -> ! {
    if !message.is_empty() {
        let _ = writeln!(io::stderr(), "Error: {message}");
    }
    std::process::exit(1)
}

fn print(stream: Stream, text: &str) -> ExitCode {
    let written = match stream {
        Stream::Stdout => io::stdout().write_all(text.as_bytes()),
        Stream::Stderr => io::stderr().write_all(text.as_bytes()),
    };
    written.map_or(ExitCode::FAILURE, |()| ExitCode::SUCCESS)
}

fn run() -> Result<ExitCode, LaunchError> {
    let (started, environment) = (Instant::now(), Environment::of_process());
    let arguments = std::env::args_os().skip(1);
    let command = match Tool::run_as(&environment) {
        Some(tool) => tool.command_line(arguments, &environment, &mut io::stderr())?,
        None => CommandLine::parse(arguments, &environment, &mut io::stderr())?,
    };
    let mut options = VmOptions::parse(&command.vm_options, &environment, &mut io::stderr())?;
    match command.action {
        _ if options.log.wants_help => return Ok(print(Stream::Stdout, &bromo::xlog::help())),
        Action::Help(stream) => return Ok(print(stream, &help::standard())),
        Action::ExtraHelp(stream) => return Ok(print(stream, &help::extra())),
        _ if options.sharing == Sharing::Dump => {
            return sharing::dump(&Installation::find(&environment, SUPPORTED_RELEASES)?, &options)
                .map(|()| ExitCode::SUCCESS);
        }
        // An agent may have something to say, as `-agentlib:jdwp=help` has.
        Action::Missing if !asks_for_output(&command, &options) && options.agents.is_empty() => {
            print(Stream::Stderr, &help::standard());
            return Ok(ExitCode::FAILURE);
        }
        _ => {}
    }
    let jdk = Installation::find(&environment, SUPPORTED_RELEASES)?;
    if let Some(answer) = assembly::answer(&jdk, &options) {
        return Ok(print(Stream::Stdout, &answer));
    }
    match command.action {
        Action::CreateJdk(folder) => {
            let home = java_home::create(&jdk, &folder)?;
            return Ok(print(Stream::Stdout, &format!("Created {}\n", home.display())));
        }
        Action::FullVersion(Stream::Stdout) => {
            return Ok(print(Stream::Stdout, &format!("openjdk {}\n", jdk.runtime_version)));
        }
        Action::FullVersion(stream) => {
            return Ok(print(stream, &format!("openjdk full version \"{}\"\n", jdk.runtime_version)));
        }
        _ => {}
    }
    run_path::set_jdk(&jdk.home);
    assembly::prepare(&jdk, &mut options, started)?;
    if let Action::Run(main) = &command.action {
        let name = if main.kind == MainKind::Source { command.arguments.first() } else { None };
        log::info!(target: "record", "program {}", name.unwrap_or(&main.name).display());
    }
    let (home, will_open_jar) = (jdk.home.clone(), sharing::will_open_jar(&options));
    let tasks = StartupTasks::open().expect("nothing else runs the tasks");
    startup_tasks::offer(move || bromo::jdk::prefetch(&home, will_open_jar));
    // The process's first thread has a stack of the system's choosing, so the program gets another.
    let spawned = bromo_threads::spawn(Bytes(options.flags.thread_stack_size() as usize), move || {
        startup_tasks::send_elsewhere();
        allocator::grow_own_arena();
        let mut parts = assembly::parts(&jdk, &options).unwrap_or_else(|error| fail(&error));
        parts.compiler = parts.compiler.map(|compiler| Box::new(allocator::InMimalloc(compiler)) as _);
        let mut thread = assembly::start(parts).unwrap_or_else(|error| fail(&error));
        let outcome = act(&mut thread, &command, &options);
        launch::finish(thread, outcome)
    });
    spawned.map_err(|cause| LaunchError(format!("Could not start the main thread: {cause}")))?;
    tasks.serve()
}

/// Whether something is to be printed even if no program is named.
fn asks_for_output(command: &CommandLine, options: &VmOptions) -> bool {
    let flags = &options.flags;
    let lists_flags = flags.print_flags_final || flags.print_flags_initial || flags.print_command_line_flags;
    lists_flags || options.wants_internal_version || command.show_settings.is_some() || command.show_version.is_some()
}

/// Returns whether the action succeeded.
fn act(thread: &mut Thread, command: &CommandLine, options: &VmOptions) -> JavaResult<bool> {
    if let Some(option) = &command.show_settings {
        let flags = &options.flags;
        let sizes = [flags.initial_heap_size, flags.max_heap_size, Some(flags.thread_stack_size())];
        launch::show_settings(thread, option, sizes.map(Option::unwrap_or_default))?;
    }
    if let Some(stream) = command.show_version {
        launch::print_version(thread, stream == Stream::Stderr)?;
    }
    match &command.action {
        Action::Run(main) => {
            let class = launch::load_main_class(thread, main.kind as i32, &main.name)?;
            if !command.dry_run {
                launch::call_main(thread, class, &command.arguments)?;
            }
        }
        Action::Version(stream) => launch::print_version(thread, *stream == Stream::Stderr)?,
        Action::ListModules => launch::list_modules(thread)?,
        Action::DescribeModule(name) => launch::describe_module(thread, name)?,
        Action::Missing => {
            print(Stream::Stderr, &help::standard());
            return Ok(false);
        }
        Action::ValidateModules
        | Action::CreateJdk(_)
        | Action::FullVersion(_)
        | Action::Help(_)
        | Action::ExtraHelp(_) => {}
    }
    Ok(true)
}
