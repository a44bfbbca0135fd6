//! Sorts the words into the launcher's own options, the VM's options, the main class and its arguments.

use std::ffi::{OsStr, OsString};
use std::path::Path;

use bromo_jdk::tools::SOURCE_LAUNCHER;

use super::class_path::{check_jar, expand_wildcards};
use super::words::{Word, Words};
use super::{Action, CommandLine, Main, MainKind, Stream};
use crate::Environment;
use crate::error::{Result, error};
use crate::text::{prefixed, split_at_first, strip_prefix};

pub(super) fn parse(words: Words, environment: &Environment) -> Result<CommandLine> {
    let mut parser = Parser { words, line: CommandLine::default(), kind: None, has_class_path: false };
    if let Some(class_path) = &environment.classpath {
        parser.set_class_path(class_path);
    }
    while let Some(word) = parser.words.next()? {
        if strip_prefix(&word.text, "-").is_none() {
            if word.from_environment {
                return Err(error!("Cannot specify main class in environment variable JDK_JAVA_OPTIONS"));
            }
            return parser.finish_with_main(word.text);
        }
        match parser.option(&word)? {
            Step::Continue => {}
            Step::Module(name) => return parser.finish_with_main(name),
            Step::Stop(action) => return Ok(parser.finish(action)),
        }
    }
    match parser.kind {
        Some(MainKind::Jar) => Err(error!("-jar requires jar file specification")),
        Some(MainKind::Source) => Err(error!("--source requires a source file")),
        _ => {
            let action = std::mem::take(&mut parser.line.action);
            Ok(parser.finish(action))
        }
    }
}

struct Parser {
    words: Words,
    line: CommandLine,
    /// What an option has said about the first word that is not one.
    kind: Option<MainKind>,
    has_class_path: bool,
}

/// What follows from an option.
enum Step {
    Continue,
    /// The options end, and this module is the program.
    Module(OsString),
    /// The rest of the line is ignored.
    Stop(Action),
}

impl Parser {
    fn option(&mut self, word: &Word) -> Result<Step> {
        let is_long = strip_prefix(&word.text, "--").is_some();
        let (name, attached) = if is_long { split_at_first(&word.text, b'=') } else { (&*word.text, None) };
        let name = &*name.to_string_lossy();
        let stream = if is_long { Stream::Stdout } else { Stream::Stderr };
        let mut value = |what: &str| {
            let value = match attached {
                Some(value) => Some(value.to_owned()).filter(|value| !value.is_empty()),
                None => self.words.next()?.map(|word| word.text).filter(|value| strip_prefix(value, "-").is_none()),
            };
            value.ok_or_else(|| error!("{name} requires {what}"))
        };

        let mut step = Step::Continue;
        match name {
            "-cp" | "-classpath" | "--class-path" => {
                let class_path = value("class path specification")?;
                self.set_class_path(&class_path);
            }
            "-p" | "--module-path" => {
                let path = value("module path specification")?;
                self.pass(prefixed("--module-path=", path));
            }
            "--upgrade-module-path"
            | "--add-modules"
            | "--limit-modules"
            | "--add-exports"
            | "--add-opens"
            | "--add-reads"
            | "--patch-module"
            | "--enable-native-access" => {
                let modules = value("modules to be specified")?;
                self.pass(prefixed(&format!("{name}="), modules));
            }
            "-m" | "--module" => {
                step = Step::Module(value("module name")?);
                self.set_kind(MainKind::Module, name)?;
            }
            "--source" => {
                let version = value("source version")?;
                self.set_kind(MainKind::Source, name)?;
                self.pass(prefixed("-Djdk.internal.javac.source=", version));
            }
            "-d" | "--describe-module" => {
                self.line.action = Action::DescribeModule(value("module name")?.to_string_lossy().into_owned());
            }
            "--create-jdk" => step = Step::Stop(Action::CreateJdk(value("a folder")?.into())),
            // None of the launcher's other options takes a value.
            _ if attached.is_some() => self.pass(&word.text),
            "-jar" => self.set_kind(MainKind::Jar, name)?,
            "-version" | "--version" => step = Step::Stop(Action::Version(stream)),
            "-fullversion" | "--full-version" => step = Step::Stop(Action::FullVersion(stream)),
            "-h" | "-?" | "-help" | "--help" => step = Step::Stop(Action::Help(stream)),
            "-X" | "--help-extra" => step = Step::Stop(Action::ExtraHelp(stream)),
            "-showversion" | "--show-version" => self.line.show_version = Some(stream),
            "--dry-run" => self.line.dry_run = true,
            "--list-modules" => self.line.action = Action::ListModules,
            "--validate-modules" => {
                self.line.action = Action::ValidateModules;
                self.pass("-Djdk.module.validation=true");
            }
            "--disable-@files" => self.words.expand_files = false,
            // There is one VM to choose from.
            "-server" | "-client" | "-XXaltjvm=server" => {}
            // The JDK's launcher accepts these, and they do nothing.
            "-checksource" | "-cs" | "-noasyncgc" | "--show-resolved-modules" => {}
            _ if name == "-XshowSettings" || name.starts_with("-XshowSettings:") => {
                self.line.show_settings = Some(name.to_owned());
            }
            _ => {
                self.has_class_path |= name.starts_with("-Djava.class.path=");
                self.pass(vm_spelling(name).map_or_else(|| word.text.clone(), OsString::from));
            }
        }

        let decides_what_runs = !matches!(step, Step::Continue) || matches!(name, "-jar" | "--dry-run");
        if word.from_environment && decides_what_runs {
            return Err(error!("Option {name} is not allowed in environment variable JDK_JAVA_OPTIONS"));
        }
        Ok(step)
    }

    fn pass(&mut self, option: impl Into<OsString>) {
        self.line.vm_options.push(option.into());
    }

    fn set_class_path(&mut self, class_path: &OsStr) {
        self.has_class_path = true;
        self.pass(prefixed("-Djava.class.path=", expand_wildcards(class_path)));
    }

    fn set_kind(&mut self, kind: MainKind, option: &str) -> Result<()> {
        match self.kind.replace(kind) {
            Some(MainKind::Jar) if kind != MainKind::Jar => Err(error!("option {option} is not allowed with -jar")),
            Some(MainKind::Source) if kind != MainKind::Source => {
                Err(error!("option {option} is not allowed with --source"))
            }
            _ => Ok(()),
        }
    }

    fn finish_with_main(mut self, mut name: OsString) -> Result<CommandLine> {
        if self.kind.is_none() && !self.has_class_path {
            self.set_class_path(".".as_ref());
        }
        let is_source_file = || name.as_encoded_bytes().ends_with(b".java") && Path::new(&name).exists();
        let kind = self.kind.unwrap_or_else(|| if is_source_file() { MainKind::Source } else { MainKind::Class });
        match kind {
            MainKind::Class => {}
            MainKind::Jar => {
                check_jar(Path::new(&name))?;
                self.pass(prefixed("-Djava.class.path=", &name));
            }
            MainKind::Module => self.pass(prefixed("-Djdk.module.main=", split_at_first(&name, b'/').0)),
            MainKind::Source => {
                self.pass("--add-modules=ALL-DEFAULT");
                self.line.arguments.push(std::mem::replace(&mut name, SOURCE_LAUNCHER.into()));
            }
        }
        self.line.arguments.extend(self.words.rest());

        let mut command = prefixed("-Dsun.java.command=", &name);
        for argument in &self.line.arguments {
            command.push(prefixed(" ", argument));
        }
        self.pass(command);

        // A question about modules is answered in place of running the program.
        let action = match std::mem::take(&mut self.line.action) {
            Action::Missing => Action::Run(Main { kind, name }),
            question => question,
        };
        Ok(self.finish(action))
    }

    fn finish(mut self, action: Action) -> CommandLine {
        self.pass("-Dsun.java.launcher=SUN_STANDARD");
        CommandLine { action, ..self.line }
    }
}

/// The VM's name for an option that only the launcher knows by `name`.
fn vm_spelling(name: &str) -> Option<String> {
    let is_old_size = |prefix: &&str| name.strip_prefix(prefix).is_some_and(|size| size.starts_with(char::is_numeric));
    let option = match name {
        "-noclassgc" => "-Xnoclassgc",
        "-debug" => "-Xdebug",
        "-verbosegc" => "-verbose:gc",
        "-verify" | "-Xfuture" => "-Xverify:all",
        "-verifyremote" => "-Xverify:remote",
        "-noverify" => "-Xverify:none",
        "-Xdiag" => "-Dsun.java.launcher.diag=true",
        "--show-module-resolution" => "-Djdk.module.showModuleResolution=true",
        _ => return ["-ms", "-mx", "-ss"].iter().any(is_old_size).then(|| name.replacen('-', "-X", 1)),
    };
    Some(option.to_owned())
}
