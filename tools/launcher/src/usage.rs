//! The standard options, for help and for hints about misspelt ones.
//!
//! clap knows the options that fit its grammar. It is built only here, since a normal start has no time for it.

use clap::error::ContextKind;
use clap::{Arg, ArgAction, Command};

const USAGE: &str = "\
bromo [OPTIONS] <CLASS> [ARGS]...
       bromo [OPTIONS] -jar <FILE> [ARGS]...
       bromo [OPTIONS] -m <MODULE[/CLASS]> [ARGS]...
       bromo [OPTIONS] <SOURCE.java> [ARGS]...";

const SINGLE_DASH_OPTIONS: &str = "\
Options with one dash:
  -D<NAME>=<VALUE>                 Set a system property
  -ea[:<PACKAGE>...|:<CLASS>]      Enable assertions; -da disables them
  -esa, -dsa                       Enable or disable assertions in the JDK's classes
  -javaagent:<JAR>[=<OPTIONS>]     Load a Java agent
  -agentlib:<NAME>[=<OPTIONS>]     Load a native agent, such as the debugger jdwp
  -agentpath:<FILE>[=<OPTIONS>]    Load a native agent from this file
  -XX:StartFlightRecording[=...]   Make a recording with Flight Recorder
  -verbose:class, -verbose:gc      Log each class that is loaded, or each collection
  -version, -showversion, -help    As with two dashes, but to standard error
  @<FILE>                          Read more arguments from a file

Environment:
  JAVA_HOME                        The JDK to run; otherwise that of `java` on PATH, or one in /usr/lib/jvm
  CLASSPATH                        The class path, unless an option gives one
  JDK_JAVA_OPTIONS                 Options to put before those of the command line
  JAVA_TOOL_OPTIONS, _JAVA_OPTIONS VM options to put before, and after, all others";

/// Long name, short name, the name of the value if there is one, and help.
const OPTIONS: &[(&str, Option<char>, Option<&str>, &str)] = &[
    ("class-path", None, Some("PATH"), "Folders, jars and dir/* for classes, joined by ':'; also -cp"),
    ("module-path", Some('p'), Some("PATH"), "Folders and jars for modules, joined by ':'"),
    ("upgrade-module-path", None, Some("PATH"), "Modules that replace upgradeable ones of the JDK"),
    ("module", Some('m'), Some("MODULE[/CLASS]"), "Run a module's main class"),
    ("add-modules", None, Some("MODULE,..."), "Resolve these modules too"),
    ("limit-modules", None, Some("MODULE,..."), "Observe only these modules and what they need"),
    ("add-reads", None, Some("MODULE=TARGET"), "Let a module read another"),
    ("add-exports", None, Some("MODULE/PKG=TARGET"), "Export a package to a module, or to ALL-UNNAMED"),
    ("add-opens", None, Some("MODULE/PKG=TARGET"), "Open a package to reflection"),
    ("patch-module", None, Some("MODULE=PATH"), "Override or add classes of a module"),
    ("enable-native-access", None, Some("MODULE,..."), "Let modules call restricted native operations"),
    ("illegal-native-access", None, Some("allow|warn|deny"), "What happens when other modules call them (JDK 25)"),
    (
        "sun-misc-unsafe-memory-access",
        None,
        Some("allow|warn|debug|deny"),
        "What happens at a use of sun.misc.Unsafe (JDK 25)",
    ),
    ("finalization", None, Some("enabled|disabled"), "Whether finalize methods run"),
    ("enable-preview", None, None, "Allow classes that use preview features"),
    ("source", None, Some("RELEASE"), "Run a source file of any name, as this release of Java"),
    ("list-modules", None, None, "List the observable modules"),
    ("describe-module", Some('d'), Some("MODULE"), "Describe a module"),
    ("validate-modules", None, None, "Check the module path for conflicts"),
    ("show-module-resolution", None, None, "Show how modules are resolved"),
    ("dry-run", None, None, "Load the main class, but do not run it"),
    ("disable-@files", None, None, "Stop expanding @files"),
    ("create-jdk", None, Some("DIR"), "Make a JAVA_HOME whose java, javac and other tools run on bromo"),
    ("version", None, None, "Print the version"),
    ("show-version", None, None, "Print the version, and go on"),
    ("help", Some('h'), None, "Print this help"),
    ("help-extra", Some('X'), None, "Print help on the -X and -XX options"),
];

pub(crate) fn command() -> Command {
    let arguments = OPTIONS.iter().map(|&(name, short, value, help)| {
        let argument = Arg::new(name).long(name).short(short).help(help);
        match value {
            Some(value) => argument.value_name(value),
            None => argument.action(ArgAction::SetTrue),
        }
    });
    Command::new("bromo")
        .about(env!("CARGO_PKG_DESCRIPTION"))
        .override_usage(USAGE)
        .disable_help_flag(true)
        .args(arguments)
        .after_help(SINGLE_DASH_OPTIONS)
}

/// The option with two dashes that the unknown `option` is likely meant to be.
pub(crate) fn nearest_long_option(option: &str) -> Option<String> {
    let refusal = command().try_get_matches_from(["bromo", option]).err()?;
    Some(refusal.get(ContextKind::SuggestedArg)?.to_string())
}
