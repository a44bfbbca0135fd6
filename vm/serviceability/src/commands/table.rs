//! The commands, under HotSpot's names and with its parameters.

use std::ffi::CStr;

use bromo_engine::Thread;
use bromo_jdk::management::agent;
use bromo_jdk::management::diagnostics::Properties;

use super::agents;
use super::grammar::{Arguments, Form, Parameter};
use super::{Answer, Command, Source, actions, code, logging, memory, process};
use crate::class_loaders;
use crate::recording::CONFIGURABLE;

const MONITOR: &[&CStr] = &[c"java.lang.management.ManagementPermission", c"monitor"];
const CONTROL: &[&CStr] = &[c"java.lang.management.ManagementPermission", c"control"];
const READ_PROPERTIES: &[&CStr] = &[c"java.util.PropertyPermission", c"*", c"read"];

const STOPS_FOR_HEAP: &CStr = c"High: Stops the program for a time that grows with the heap.";

type Run = fn(&mut Thread, &Arguments, Source) -> Answer;

const fn command(name: &'static CStr, help: &'static CStr, run: Run) -> Command {
    Command { name, help, impact: c"Low", permission: MONITOR, parameters: &[], is_only_for_tools: false, run }
}

const fn tool_command(name: &'static CStr, help: &'static CStr, run: Run) -> Command {
    Command { is_only_for_tools: true, ..command(name, help, run) }
}

const fn parameter(form: Form, name: &'static CStr, help: &'static CStr) -> Parameter {
    Parameter { name, help, form }
}

const fn agent_setting(name: &'static CStr) -> Parameter {
    parameter(Form::Setting, name, c"As the property of this name under com.sun.management")
}

/// The library reads its options, so it is run in another way than the others.
const fn recorder_command(name: &'static CStr, help: &'static CStr) -> Command {
    command(name, help, |_, _, _| Ok(String::new()))
}

const RECORDER_SETTINGS: [Parameter; CONFIGURABLE.len()] = {
    let (mut all, mut index) = ([PARALLEL; _], 0);
    while index < all.len() {
        all[index] = parameter(Form::Setting, CONFIGURABLE[index].0, CONFIGURABLE[index].1);
        index += 1;
    }
    all
};

const ALL_OBJECTS: Parameter = parameter(Form::Switch, c"-all", c"Do not collect first");
const PARALLEL: Parameter = parameter(Form::Setting, c"-parallel", c"The most threads to use; one is used");

const SHOW_CLASSES: Parameter = parameter(Form::Switch, c"show-classes", c"List the classes of each loader");
const GROWS_WITH_CLASSES: &CStr = c"Medium: Holds up collections for a time that grows with the number of classes.";

const AGENT_SETTINGS: &[Parameter] = &[
    agent_setting(c"config.file"),
    agent_setting(c"jmxremote.host"),
    agent_setting(c"jmxremote.port"),
    agent_setting(c"jmxremote.rmi.port"),
    agent_setting(c"jmxremote.ssl"),
    agent_setting(c"jmxremote.registry.ssl"),
    agent_setting(c"jmxremote.authenticate"),
    agent_setting(c"jmxremote.password.file"),
    agent_setting(c"jmxremote.access.file"),
    agent_setting(c"jmxremote.login.config"),
    agent_setting(c"jmxremote.ssl.enabled.cipher.suites"),
    agent_setting(c"jmxremote.ssl.enabled.protocols"),
    agent_setting(c"jmxremote.ssl.need.client.auth"),
    agent_setting(c"jmxremote.ssl.config.file"),
];

pub(super) const COMMANDS: &[Command] = &[
    command(c"Compiler.codecache", c"Show how full the spaces for code are.", |thread, _, _| {
        Ok(code::code_cache(thread))
    }),
    Command {
        parameters: &[parameter(Form::Optional, c"filename", c"The file to write; /tmp/perf-%p.map by default")],
        ..tool_command(c"Compiler.perfmap", c"Write the names of compiled code for perf.", code::write_perf_map)
    },
    Command {
        impact: STOPS_FOR_HEAP,
        parameters: &[ALL_OBJECTS, PARALLEL],
        ..command(c"GC.class_histogram", c"Count the reachable objects of each class.", actions::class_histogram)
    },
    Command {
        impact: STOPS_FOR_HEAP,
        parameters: &[
            parameter(Form::Required, c"filename", c"The file to write"),
            ALL_OBJECTS,
            parameter(Form::Setting, c"-gz", c"Compress with gzip, at a level from 1 to 9"),
            parameter(Form::Switch, c"-overwrite", c"Replace the file if it exists"),
        ],
        ..tool_command(c"GC.heap_dump", c"Write the reachable objects to a file in HPROF format.", actions::heap_dump)
    },
    command(c"GC.heap_info", c"Show how full the memory pools are.", |thread, _, _| Ok(actions::heap_summary(thread))),
    Command { impact: STOPS_FOR_HEAP, ..command(c"GC.run", c"Collect the whole heap.", actions::collect) },
    Command {
        impact: c"Medium: Runs code of the program.",
        ..command(c"GC.run_finalization", c"Run the finalizers that are due.", actions::run_finalizers)
    },
    recorder_command(c"JFR.check", c"List the recordings."),
    Command {
        parameters: &RECORDER_SETTINGS,
        ..command(c"JFR.configure", c"Show or change the settings of Flight Recorder.", super::recorder::configure)
    },
    recorder_command(c"JFR.dump", c"Copy a recording to a file."),
    recorder_command(c"JFR.start", c"Start a recording."),
    recorder_command(c"JFR.stop", c"Stop a recording."),
    recorder_command(c"JFR.view", c"Show a table of what has been recorded."),
    Command {
        impact: c"Medium: Runs the agent's code.",
        parameters: &[
            parameter(Form::Required, c"library path", c"A native agent, or the jar of a Java agent"),
            parameter(Form::Optional, c"agent option", c"Its options"),
        ],
        ..tool_command(c"JVMTI.agent_load", c"Load an agent.", agents::load)
    },
    command(c"JVMTI.data_dump", c"Ask the agents to write what they have gathered.", agents::request_dump),
    Command {
        parameters: AGENT_SETTINGS,
        ..tool_command(c"ManagementAgent.start", c"Serve the beans over remote JMX.", actions::start_agent)
    },
    tool_command(c"ManagementAgent.start_local", c"Serve the beans to local tools.", |thread, _, _| {
        actions::call_agent(thread, agent::Request::StartLocal)
    }),
    tool_command(c"ManagementAgent.status", c"Show where the beans are served.", |thread, _, _| {
        actions::call_agent(thread, agent::Request::Status)
    }),
    tool_command(c"ManagementAgent.stop", c"Stop serving the beans over remote JMX.", |thread, _, _| {
        actions::call_agent(thread, agent::Request::StopRemote)
    }),
    Command {
        impact: c"Medium: Stops the program briefly for each thread.",
        parameters: &[
            parameter(Form::Required, c"filepath", c"The file to write"),
            parameter(Form::Switch, c"-overwrite", c"Replace the file if it exists"),
            parameter(Form::Setting, c"-format", c"plain or json"),
        ],
        ..tool_command(
            c"Thread.dump_to_file",
            c"Write the stacks of all threads, virtual ones too.",
            actions::dump_threads,
        )
    },
    Command {
        impact: c"Medium: Stops the program for a time that grows with its stacks, and under -l with the heap.",
        parameters: &[
            parameter(Form::Switch, c"-l", c"Show the locks of java.util.concurrent that each thread owns"),
            parameter(Form::Switch, c"-e", c"Show the bytes that each thread has allocated"),
        ],
        ..command(c"Thread.print", c"Show every thread with its stack and locks, and deadlocks.", actions::threads)
    },
    Command {
        impact: GROWS_WITH_CLASSES,
        ..command(c"VM.classloader_stats", c"Show the classes and metaspace of each loader.", |thread, _, _| {
            Ok(class_loaders::statistics(thread))
        })
    },
    Command {
        impact: GROWS_WITH_CLASSES,
        parameters: &[
            SHOW_CLASSES,
            parameter(Form::Switch, c"verbose", c"Show the address of each loader, and count its classes"),
            parameter(Form::Switch, c"fold", c"Show loaders that look the same as one; true by default"),
        ],
        ..command(c"VM.classloaders", c"Show the class loaders, each under its parent.", memory::class_loaders)
    },
    command(c"VM.command_line", c"Show how the VM was started.", actions::command_line),
    command(c"VM.dynlibs", c"Show the libraries and all else that the process has mapped.", process::mappings),
    Command {
        parameters: &[parameter(Form::Switch, c"-all", c"Show those that have their defaults too")],
        ..command(c"VM.flags", c"Show the -XX options that were given, or that the VM chose.", actions::list_flags)
    },
    command(c"VM.info", c"Show the settings and state of the VM, and its machine.", process::info),
    Command {
        permission: CONTROL,
        parameters: &[
            parameter(Form::Setting, c"output", c"stdout (the default), stderr, a file, or # and a number of the list"),
            parameter(Form::Setting, c"output_options", c"As for -Xlog, such as filecount=5,filesize=20m"),
            parameter(Form::Setting, c"what", c"Tags and levels, as for -Xlog; all by default"),
            parameter(Form::Setting, c"decorators", c"As for -Xlog; uptime,level,tags by default"),
            parameter(Form::Switch, c"disable", c"Turn all logging off"),
            parameter(Form::Switch, c"list", c"Show the outputs and their settings"),
            parameter(Form::Switch, c"rotate", c"Set each file aside, and start a new one"),
        ],
        ..command(c"VM.log", c"Show or change what is logged.", logging::log)
    },
    Command {
        impact: GROWS_WITH_CLASSES,
        parameters: &[
            parameter(Form::Switch, c"basic", c"Show only the totals, and count no classes"),
            parameter(Form::Switch, c"show-loaders", c"Show what each loader has"),
            SHOW_CLASSES,
            parameter(Form::Setting, c"scale", c"1, KB, MB, GB or dynamic (the default)"),
        ],
        ..command(c"VM.metaspace", c"Show how much memory class metadata takes.", memory::metaspace)
    },
    Command {
        impact: c"Medium: Stops each thread briefly.",
        parameters: &[
            parameter(Form::Switch, c"summary", c"Show what each part has reserved and committed; the default"),
            parameter(Form::Switch, c"detail", c"Also list the ranges of addresses"),
            parameter(Form::Switch, c"baseline", c"Remember the figures"),
            parameter(Form::Switch, c"summary.diff", c"Show the summary with the changes since the baseline"),
            parameter(Form::Setting, c"scale", c"1, KB (the default), MB or GB"),
        ],
        ..command(c"VM.native_memory", c"Show native memory, under -XX:NativeMemoryTracking.", memory::native_memory)
    },
    Command {
        permission: CONTROL,
        parameters: &[
            parameter(Form::Required, c"flag name", c"One that is manageable, such as HeapDumpPath"),
            parameter(Form::Required, c"string value", c"Its new value"),
        ],
        ..command(c"VM.set_flag", c"Change a -XX option.", actions::set_flag)
    },
    Command {
        impact: c"High: Compiles the program again, so that a debugger can see into it.",
        parameters: &[parameter(
            Form::Optional,
            c"address",
            c"A port on loopback, or host:port. Any free port by default",
        )],
        ..tool_command(c"VM.start_java_debugging", c"Listen for a debugger.", agents::start_debugging)
    },
    Command {
        permission: READ_PROPERTIES,
        ..command(c"VM.system_properties", c"Show the system properties.", |thread, _, _| {
            actions::properties(thread, Properties::System)
        })
    },
    command(c"VM.uptime", c"Show the seconds since the VM started.", |thread, _, _| {
        Ok(format!("{:.3} s\n", thread.vm.started.elapsed().as_secs_f64()))
    }),
    command(c"VM.version", c"Show the versions of the VM and the JDK.", actions::version),
    Command {
        permission: &[],
        parameters: &[parameter(Form::Optional, c"command name", c"The command to describe")],
        ..command(c"help", c"List the commands, or describe one.", actions::help)
    },
];
