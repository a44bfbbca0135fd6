//! The JDK's tools, each of which is `java` with a fixed main class.

use std::ffi::{OsStr, OsString};
use std::io::Write;

use super::CommandLine;
use super::class_path::expand_wildcards;
use crate::Environment;
use crate::error::Result;
use crate::text::{prefixed, strip_prefix};

pub struct Tool {
    pub name: &'static str,
    main: &'static str,
    options: &'static [&'static str],
}

const fn tool(name: &'static str, main: &'static str, options: &'static [&'static str]) -> Tool {
    Tool { name, main, options }
}

/// For the tools that load plug-ins, which may need any module.
const ALL_MODULES: &[&str] = &["--add-modules=ALL-DEFAULT"];
const CONSOLE: &[&str] = &[
    "--add-modules=ALL-DEFAULT",
    "--add-opens=java.base/java.io=jdk.jconsole",
    "-Djconsole.showOutputViewer",
    "-Djdk.attach.allowAttachSelf=true",
];

/// `jhsdb` is left out, since it reads HotSpot's memory.
const TOOLS: &[Tool] = &[
    tool("jar", "jdk.jartool/sun.tools.jar.Main", &[]),
    tool("jarsigner", "jdk.jartool/sun.security.tools.jarsigner.Main", &[]),
    tool("javac", "jdk.compiler/com.sun.tools.javac.Main", ALL_MODULES),
    tool("javadoc", "jdk.javadoc/jdk.javadoc.internal.tool.Main", ALL_MODULES),
    tool("javap", "jdk.jdeps/com.sun.tools.javap.Main", &[]),
    tool("jcmd", "jdk.jcmd/sun.tools.jcmd.JCmd", &[]),
    tool("jconsole", "jdk.jconsole/sun.tools.jconsole.JConsole", CONSOLE),
    tool("jdb", "jdk.jdi/com.sun.tools.example.debug.tty.TTY", &[]),
    tool("jdeprscan", "jdk.jdeps/com.sun.tools.jdeprscan.Main", &[]),
    tool("jdeps", "jdk.jdeps/com.sun.tools.jdeps.Main", &[]),
    tool("jfr", "jdk.jfr/jdk.jfr.internal.tool.Main", &[]),
    tool("jimage", "jdk.jlink/jdk.tools.jimage.Main", &[]),
    tool("jinfo", "jdk.jcmd/sun.tools.jinfo.JInfo", &[]),
    tool("jlink", "jdk.jlink/jdk.tools.jlink.internal.Main", ALL_MODULES),
    tool("jmap", "jdk.jcmd/sun.tools.jmap.JMap", &[]),
    tool("jmod", "jdk.jlink/jdk.tools.jmod.Main", &[]),
    tool("jnativescan", "jdk.jdeps/com.sun.tools.jnativescan.Main", ALL_MODULES),
    tool("jpackage", "jdk.jpackage/jdk.jpackage.main.Main", &[]),
    tool("jps", "jdk.jcmd/sun.tools.jps.Jps", &[]),
    tool("jrunscript", "java.scripting/com.sun.tools.script.shell.Main", ALL_MODULES),
    tool("jshell", "jdk.jshell/jdk.internal.jshell.tool.JShellToolProvider", &[]),
    tool("jstack", "jdk.jcmd/sun.tools.jstack.JStack", &[]),
    tool("jstat", "jdk.jcmd/sun.tools.jstat.Jstat", &[]),
    tool("jstatd", "jdk.jstatd/sun.tools.jstatd.Jstatd", &[]),
    tool("jwebserver", "jdk.httpserver/sun.net.httpserver.simpleserver.JWebServer", &[]),
    tool("keytool", "java.base/sun.security.tools.keytool.Main", &[]),
    tool("rmiregistry", "java.rmi/sun.rmi.registry.RegistryImpl", &[]),
    tool("serialver", "jdk.compiler/sun.tools.serialver.SerialVer", &[]),
];

impl Tool {
    pub fn named(name: &OsStr) -> Option<&'static Self> {
        TOOLS.iter().find(|tool| tool.name == name)
    }

    /// The tool that the executable's file is named after.
    pub fn run_as(environment: &Environment) -> Option<&'static Self> {
        Self::named(environment.executable.as_ref()?.file_name()?)
    }

    /// Arguments that start with `-J` are the VM's, and the others the tool's.
    pub fn command_line(
        &self,
        arguments: impl IntoIterator<Item = OsString>,
        environment: &Environment,
        notices: &mut dyn Write,
    ) -> Result<CommandLine> {
        let (mut words, mut own) = (Vec::from_iter(self.options.iter().map(OsString::from)), Vec::new());
        let home = environment.executable.as_ref().and_then(|executable| executable.ancestors().nth(2));
        words.extend(home.map(|home| prefixed("-Dapplication.home=", home)));
        words.extend(environment.classpath.as_ref().map(|path| prefixed("-Denv.class.path=", expand_wildcards(path))));
        for argument in arguments {
            match strip_prefix(&argument, "-J") {
                Some(option) => words.push(option.to_owned()),
                None => own.push(argument),
            }
        }
        match self.name {
            "javac" | "javadoc" => expand_class_paths(&mut own),
            "jshell" => execute_locally(&mut own),
            _ => {}
        }
        words.extend(["-m", self.main].map(OsString::from));
        let environment = Environment { jdk_java_options: None, classpath: None, ..environment.clone() };
        CommandLine::parse(words.into_iter().chain(own), &environment, notices)
    }
}

/// The compiler leaves `dir/*` to its launcher.
fn expand_class_paths(arguments: &mut [OsString]) {
    let mut is_class_path = false;
    for argument in arguments {
        if is_class_path {
            *argument = expand_wildcards(argument);
        } else if let Some(path) = strip_prefix(argument, "--class-path=") {
            *argument = prefixed("--class-path=", expand_wildcards(path));
        }
        is_class_path = ["-cp", "-classpath", "--class-path"].iter().any(|option| argument == option);
    }
}

/// By default jshell runs its snippets in a second VM, which it drives as a debugger would.
fn execute_locally(arguments: &mut Vec<OsString>) {
    if !arguments
        .iter()
        .any(|argument| ["--execution", "-execution"].iter().any(|it| strip_prefix(argument, it).is_some()))
    {
        arguments.insert(0, "--execution=local".into());
    }
}
