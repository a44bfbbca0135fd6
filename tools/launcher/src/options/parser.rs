//! Applies VM options one after the other.

use std::env::{join_paths, split_paths};
use std::ffi::{OsStr, OsString};
use std::io::Write;

use super::agents;
use super::flag_value::Setting;
use super::flags::{MAX_STACK_KB, TABLE};
use super::hotspot::{self, Treatment};
use super::{
    AssertionRule, CompileCommands, ExecutionMode, FlagOrigin, GivenFlag, Sharing, Verification, VmOptions,
    option_files,
};
use crate::error::{LaunchError, Result, error};
use crate::text::{parse_size, prefixed, split_at_first, strip_prefix, suggestion};
use crate::usage::nearest_long_option;

/// The properties through which the module system learns of an option. Those that end in a dot are numbered.
const MODULE_OPTIONS: [(&str, &str); 10] = [
    ("--module-path=", "jdk.module.path"),
    ("--upgrade-module-path=", "jdk.module.upgrade.path"),
    ("--limit-modules=", "jdk.module.limitmods"),
    ("--add-modules=", "jdk.module.addmods."),
    ("--add-reads=", "jdk.module.addreads."),
    ("--add-exports=", "jdk.module.addexports."),
    ("--add-opens=", "jdk.module.addopens."),
    ("--patch-module=", "jdk.module.patch."),
    ("--enable-native-access=", "jdk.module.enable.native.access."),
    ("--illegal-native-access=", "jdk.module.illegal.native.access"),
];

/// The launcher's own additions, which HotSpot does not count among the input arguments.
const LAUNCHER_PROPERTIES: [&str; 3] = ["-Djava.class.path", "-Dsun.java.command", "-Dsun.java.launcher"];

const DIRECT_MEMORY: &str = "sun.nio.MaxDirectMemorySize";
const OPTIONS_FILE: &str = "-XX:VMOptionsFile=";

/// Options, and where they come from.
type Source<'a> = (&'a [OsString], FlagOrigin);

pub(super) fn parse(sources: &[Source], class_path: &OsStr, notices: &mut dyn Write) -> Result<VmOptions> {
    let mut parser = Parser {
        options: VmOptions::default(),
        origin: FlagOrigin::ConfigFile,
        gc_log: None,
        ignored: Vec::new(),
        tuning: Vec::new(),
        first_unknown: None,
    };
    parser.options.properties.set("java.class.path", class_path);
    let mut all = Vec::new();
    for &(options, origin) in sources {
        for option in options {
            let expanded = match strip_prefix(option, OPTIONS_FILE) {
                Some(file) => option_files::read(file.as_ref())?,
                None => vec![option.clone()],
            };
            all.extend(expanded.into_iter().map(|option| (option, origin)));
        }
    }
    for file in all.iter().filter_map(|(option, _)| strip_prefix(option, "-XX:Flags=")).filter(|file| !file.is_empty())
    {
        for flag in option_files::read(file.as_ref())? {
            parser.take(&prefixed("-XX:", flag))?;
        }
    }
    for (option, origin) in &all {
        parser.origin = *origin;
        parser.take(option)?;
    }
    parser.finish(notices)
}

struct Parser {
    options: VmOptions,
    /// Of the option in hand.
    origin: FlagOrigin,
    /// The file of `-Xloggc`. What goes there depends on flags that may follow.
    gc_log: Option<String>,
    /// Each with its reason.
    ignored: Vec<String>,
    /// HotSpot's options that mean nothing here. They share one line.
    tuning: Vec<String>,
    /// Held back, since an option to ignore it may follow.
    first_unknown: Option<LaunchError>,
}

impl Parser {
    fn take(&mut self, option: &OsStr) -> Result<()> {
        if strip_prefix(option, OPTIONS_FILE).is_some() {
            return Err(error!("An options file cannot name another: {}", option.display()));
        }
        if LAUNCHER_PROPERTIES.iter().all(|prefix| strip_prefix(option, prefix).is_none()) {
            self.options.input_arguments.push(option.to_owned());
        }
        self.apply(option)
    }

    /// Takes the options that carry paths or free text, which need not be UTF-8.
    fn apply(&mut self, option: &OsStr) -> Result<()> {
        if let Some(definition) = strip_prefix(option, "-D") {
            let (name, value) = split_at_first(definition, b'=');
            self.define(&name.to_string_lossy(), value.unwrap_or_default());
        } else if let Some(path) = strip_prefix(option, "-Xbootclasspath/a:") {
            self.options.boot_class_path_append.extend(split_paths(path));
        } else if let Some(agent) = agents::parse(option) {
            if agent.is_for_java() {
                self.module_option("jdk.module.addmods.", "java.instrument".as_ref())?;
            }
            self.options.agents.push(agent);
        } else if let Some((property, value)) =
            MODULE_OPTIONS.iter().find_map(|&(prefix, property)| Some((property, strip_prefix(option, prefix)?)))
        {
            self.module_option(property, value)?;
        } else if let Some(mode) = strip_prefix(option, "--sun-misc-unsafe-memory-access=") {
            if !["allow", "warn", "debug", "deny"].iter().any(|known| mode == *known) {
                return Err(error!("{}: expected allow, warn, debug or deny", option.display()));
            }
            self.options.properties.set("sun.misc.unsafe.memory.access", mode);
        } else {
            self.apply_text(&option.to_string_lossy())?;
        }
        Ok(())
    }

    fn apply_text(&mut self, option: &str) -> Result<()> {
        let options = &mut self.options;
        let size = |what| parse_size(&option[4..]).ok_or_else(|| error!("Invalid {what} size: {option}"));
        let (name, argument) = option.split_once(':').map_or((option, None), |(name, rest)| (name, Some(rest)));
        match (name, argument) {
            ("-XX", Some(flag)) => self.flag(flag)?,
            ("-ea" | "-enableassertions", scope) => self.assertions(scope, true),
            ("-da" | "-disableassertions", scope) => self.assertions(scope, false),
            ("-esa" | "-enablesystemassertions", None) => options.assertions.system = true,
            ("-dsa" | "-disablesystemassertions", None) => options.assertions.system = false,
            ("--enable-preview", None) => options.enable_preview = true,
            ("--finalization=enabled", None) => options.disable_finalization = false,
            ("--finalization=disabled", None) => options.disable_finalization = true,
            ("-Xint", None) => options.execution = ExecutionMode::Interpret,
            ("-Xmixed", None) => options.execution = ExecutionMode::Mixed,
            ("-Xcomp", None) => options.execution = ExecutionMode::Compile,
            ("-Xbatch", None) => self.flag("-BackgroundCompilation")?,
            ("-Xinternalversion", None) => options.wants_internal_version = true,
            ("-Xrs", None) => options.reduce_signal_usage = true,
            ("-Xverify", None | Some("all")) => options.verification = Verification::All,
            ("-Xverify", Some("remote")) => options.verification = Verification::Remote,
            ("-Xverify", Some("none")) => options.verification = Verification::None,
            ("-Xlog", what) => options.log.apply(what.unwrap_or_default())?,
            ("-Xloggc", Some(file)) => self.gc_log = Some(file.to_owned()),
            ("-verbose", None | Some("class")) => options.log.print("class+load,class+unload")?,
            ("-verbose", Some("gc")) => options.log.print("gc")?,
            ("-verbose", Some("module")) => options.log.print("module+load,module+unload")?,
            ("-verbose", Some("jni")) => options.log.print("jni+resolve=debug")?,
            ("-verbose", Some(_)) => self.ignored.push(format!("{option}, which is none of class, gc, jni and module")),
            ("-splash", Some(_)) => self.ignored.push(format!("{option}, since bromo shows no splash screen")),
            ("-Xshare", Some("auto")) => options.sharing = Sharing::Auto,
            ("-Xshare", Some("on")) => options.sharing = Sharing::On,
            ("-Xshare", Some("off")) => options.sharing = Sharing::Off,
            ("-Xshare", Some("dump")) => options.sharing = Sharing::Dump,
            // Each asks for what is so anyway.
            ("-server" | "-native" | "-Xdebug" | "-Xnoagent", None) => {}
            ("-Xnoclassgc" | "-Xprof", None) => self.ignore_tuning(option),
            ("-Xcheck", Some("jni")) => self.flag("+CheckJNICalls")?,
            _ if name.starts_with("-Xminf") => self.free_ratio("MinHeapFreeRatio", option)?,
            _ if name.starts_with("-Xmaxf") => self.free_ratio("MaxHeapFreeRatio", option)?,
            _ if let Some(size) = option.strip_prefix("-Xmaxjitcodesize") => {
                self.flag(&format!("ReservedCodeCacheSize={size}"))?;
            }
            _ if name.starts_with("-Xmx") => {
                options.flags.max_heap_size = Some(size("maximum heap")?);
                self.note_given(&["MaxHeapSize"], "");
            }
            _ if name.starts_with("-Xms") => {
                options.flags.initial_heap_size = Some(size("initial heap")?);
                options.flags.min_heap_size = None;
                self.note_given(&["InitialHeapSize", "MinHeapSize"], "");
            }
            _ if name.starts_with("-Xmn") => {
                options.flags.max_new_size = Some(size("young generation")?);
                self.note_given(&["MaxNewSize"], "");
            }
            _ if name.starts_with("-Xss") => {
                options.flags.thread_stack_size_kb = size("thread stack")?.div_ceil(1024);
                if options.flags.thread_stack_size_kb > MAX_STACK_KB {
                    return Err(error!("Invalid thread stack size: {option}. Specify at most 1g"));
                }
                self.note_given(&["ThreadStackSize"], "");
            }
            _ if name.starts_with("--illegal-access=") => self.ignored.push(format!("{option}, which JDK 17 removed")),
            _ => {
                let nearest = option.starts_with("--").then(|| nearest_long_option(option)).flatten();
                let hint = nearest.map(|nearest| format!(". Did you mean '{nearest}'?")).unwrap_or_default();
                self.first_unknown.get_or_insert(error!("Unrecognized option: {option}{hint}"));
            }
        }
        Ok(())
    }

    /// `option` is `-Xminf` or `-Xmaxf`, with a share.
    fn free_ratio(&mut self, name: &str, option: &str) -> Result<()> {
        let share = option["-Xminf".len()..].parse::<f64>().ok().filter(|share| (0.0..=1.0).contains(share));
        let share = share.ok_or_else(|| error!("Bad heap free share: {option}. It must be from 0 to 1"))?;
        self.flag(&format!("{name}={}", (share * 100.0) as u32))
    }

    fn note_given(&mut self, names: &[&str], value: &str) {
        for &name in names {
            self.options.given_flags.push(GivenFlag { name: name.into(), value: value.into(), origin: self.origin });
        }
    }

    fn flag(&mut self, text: &str) -> Result<()> {
        let (name, mut setting) = split_flag(text);
        let name = hotspot::present_name(name);
        match setting {
            Setting::Switch(is_on) => self.note_given(&[name], &is_on.to_string()),
            _ => self.note_given(&[name], setting.value().unwrap_or_default()),
        }
        let is_negative = |value: &str| value.parse::<i32>().is_ok_and(i32::is_negative);
        if name == "ActiveProcessorCount" && setting.value().is_ok_and(is_negative) {
            setting = Setting::Value("0");
        }
        if name == "StartFlightRecording" {
            self.options.recordings.push(setting.value().unwrap_or_default().into());
            self.options.log.show_by_default("jfr+startup");
            return Ok(());
        }
        let Some(flag) = TABLE.iter().find(|flag| flag.name == name) else {
            return self.foreign_flag(text, name, setting);
        };
        (flag.set)(&mut self.options.flags, setting)
            .map_err(|expected| error!("Improperly specified VM option '{text}': {expected} ({})", flag.syntax()))
    }

    fn foreign_flag(&mut self, text: &str, name: &str, setting: Setting) -> Result<()> {
        match hotspot::treatment(name, setting) {
            Some(Treatment::Synonym(hotspot::UNVERIFIED_REMOTE)) if self.options.verification == Verification::All => {}
            Some(Treatment::Synonym(option)) => self.apply_text(option)?,
            Some(Treatment::Satisfied) => {}
            Some(Treatment::Ignored) => self.ignore_tuning(&format!("-XX:{text}")),
            Some(Treatment::Refused(feature)) => return Err(error!("-XX:{text}: bromo does not support {feature}")),
            Some(Treatment::Improper(expected)) => {
                return Err(error!("Improperly specified VM option '{text}': {expected}"));
            }
            // Only the first is reported, and a search for the nearest name is slow.
            None if self.first_unknown.is_some() => {}
            None => {
                let hint = suggestion(name, hotspot::names().chain(TABLE.iter().map(|flag| flag.name)));
                self.first_unknown = Some(error!("Unrecognized VM option '{name}'{hint}"));
            }
        }
        Ok(())
    }

    fn ignore_tuning(&mut self, option: &str) {
        self.tuning.push(option.to_owned());
    }

    fn define(&mut self, name: &str, value: &OsStr) {
        let is_reserved = |&(_, property): &(&str, &str)| {
            name == property.trim_end_matches('.') || (property.ends_with('.') && name.starts_with(property))
        };
        if MODULE_OPTIONS.iter().any(is_reserved) {
            self.ignored.push(format!("the property {name}, which only a module option can set"));
        } else if name == DIRECT_MEMORY {
            self.ignored.push(format!("the property {name}, which only -XX:MaxDirectMemorySize can set"));
        } else {
            self.options.properties.set(name, value);
        }
    }

    fn module_option(&mut self, property: &str, value: &OsStr) -> Result<()> {
        if property == "jdk.module.patch." {
            let (module, Some(path)) = split_at_first(value, b'=') else {
                return Err(error!("Missing '=' after module name in --patch-module={}", value.display()));
            };
            self.options.patched_modules.push((module.to_string_lossy().into_owned(), split_paths(path).collect()));
        }
        let properties = &mut self.options.properties;
        if property.ends_with('.') {
            let number = properties.iter().filter(|(name, _)| name.starts_with(property)).count();
            properties.set(&format!("{property}{number}"), value);
        } else {
            properties.set(property, value);
        }
        Ok(())
    }

    fn assertions(&mut self, scope: Option<&str>, enabled: bool) {
        let assertions = &mut self.options.assertions;
        match scope {
            None | Some("") => assertions.user = enabled,
            Some(scope) => {
                let package = scope.strip_suffix("...");
                let name = package.unwrap_or(scope).replace('/', ".");
                assertions.rules.push(AssertionRule { name, is_package: package.is_some(), enabled });
            }
        }
    }

    fn finish(self, notices: &mut dyn Write) -> Result<VmOptions> {
        let (mut options, mut ignored) = (self.options, self.ignored);
        if let Some(unknown) = self.first_unknown.filter(|_| !options.flags.ignore_unrecognized_vm_options) {
            return Err(unknown);
        }
        options.flags = options.flags.settled(&options.given_flags)?;
        let selection = if options.flags.print_gc_details { "gc*" } else { "gc" };
        match self.gc_log {
            Some(file) => options.log.apply(&format!("{selection}:file=\"{file}\""))?,
            None if options.flags.print_gc || options.flags.print_gc_details => options.log.print(selection)?,
            None => {}
        }
        super::aot::translate(&mut options.flags, &mut options.sharing)?;
        options.compile_commands = CompileCommands::new(&options.flags, &mut |what| ignored.push(what.into()))?;
        let tuning = (!self.tuning.is_empty()).then(|| format!("HotSpot's tuning: {}", self.tuning.join(" ")));
        for what in ignored.iter().chain(&tuning).filter(|_| options.flags.print_warnings) {
            // A closed standard error must not keep the program from running.
            let _ = writeln!(notices, "Warning: ignoring {what}");
        }

        if options.flags.tiered_stop_at_level == 0 || options.flags.compile_threshold_scaling.0 == 0.0 {
            options.execution = ExecutionMode::Interpret;
        }
        if options.execution == ExecutionMode::Compile {
            options.flags.background_compilation = false;
        }
        if !options.flags.dump_loaded_class_list.is_empty() {
            options.log.list_classes_to(&options.flags.dump_loaded_class_list);
        }
        if !options.flags.record_run.is_empty() {
            options.log.record_to(&options.flags.record_run);
        }
        if let Some(limit) = options.flags.max_direct_memory_size {
            options.properties.set(DIRECT_MEMORY, limit.to_string());
        }
        if let Some(largest) = options.flags.auto_box_cache_max {
            options.properties.set("java.lang.Integer.IntegerCache.high", largest.to_string());
        }
        if let Some(path) = join_paths(&options.boot_class_path_append).ok().filter(|path| !path.is_empty()) {
            options.properties.set("jdk.boot.class.path.append", path);
        }
        Ok(options)
    }
}

/// Takes apart what follows `-XX:`.
fn split_flag(text: &str) -> (&str, Setting<'_>) {
    // JFR's options may have a colon in place of the first `=`.
    if let Some((name @ ("StartFlightRecording" | "FlightRecorderOptions"), value)) = text.split_once(':') {
        return (name, Setting::Value(value));
    }
    let signed = text.strip_prefix(['+', '-']);
    match (signed, signed.unwrap_or(text).split_once('=')) {
        (Some(name), None) => (name, Setting::Switch(text.starts_with('+'))),
        (None, Some((name, value))) => match name.strip_suffix(':') {
            Some(name) => (name, Setting::Replacement(value)),
            None => (name, Setting::Value(value)),
        },
        // With both a sign and a value, or with neither, it suits no type.
        (Some(_), Some((name, _))) => (name, Setting::Bare),
        (None, None) => (text, Setting::Bare),
    }
}
