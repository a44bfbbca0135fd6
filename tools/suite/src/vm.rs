//! The VM under test: how to start it, and what `@requires` can ask about it.

use std::collections::HashMap;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::{Mutex, PoisonError};
use std::time::Duration;

use anyhow::{Context, Result, anyhow, bail, ensure};
use bromo_harness::{Javac, Jdk, execute};

use crate::discovery::read;

const WRAPPER: &str = include_str!("SuiteMain.java");

pub struct Vm {
    pub jdk: Jdk,
    pub options: Vec<String>,
    /// A folder whose `bin/java` is the VM, for tests that start it.
    pub image: PathBuf,
    /// The folder that holds `SuiteMain`.
    pub wrapper: PathBuf,
    executable: PathBuf,
    /// The system properties that `TEST.ROOT` offers to `@requires`, with those values that have been asked for.
    properties: Mutex<HashMap<String, Option<String>>>,
}

impl Vm {
    pub fn new(executable: PathBuf, options: &[String], jdk: &Jdk, javac: &Javac, root: &Path) -> Result<Self> {
        let configuration = read(&root.join("TEST.ROOT"))?;
        let settings = configuration.lines().filter_map(|line| line.split_once('='));
        let offered = settings.filter(|(key, _)| key.trim() == "requires.properties").map(|(_, names)| names);
        let properties = offered.flat_map(str::split_whitespace).map(|name| (name.to_owned(), None)).collect();

        let wrapper = javac.cached(WRAPPER, &[], |classes| {
            let source = classes.join("SuiteMain.java");
            fs::write(&source, WRAPPER)?;
            javac.compile(classes, &[source.into()])?.map_err(|messages| anyhow!(messages))
        })?;
        let image = javac.cached(&executable, &[], |image| {
            fs::create_dir(image.join("bin"))?;
            Ok(std::os::unix::fs::symlink(&executable, image.join("bin/java"))?)
        })?;
        let (jdk, options) = (jdk.clone(), options.to_vec());
        Ok(Self { jdk, options, image, wrapper, executable, properties: Mutex::new(properties) })
    }

    /// Without the options under test.
    pub fn command(&self) -> Command {
        self.jdk.command(&self.executable)
    }

    /// The value of a name in `@requires`.
    pub fn look_up(&self, name: &str) -> Result<String> {
        let mut options = self.options.iter().rev();
        Ok(match name {
            "os.family" => std::env::consts::OS.into(),
            "os.simpleArch" => std::env::consts::ARCH.replace("x86_64", "x64"),
            "os.processors" => std::thread::available_parallelism()?.to_string(),
            "jdk.version.major" => self.jdk.feature_release.to_string(),
            "vm.compMode" => options
                .find(|it| ["-Xint", "-Xcomp", "-Xmixed"].contains(&it.as_str()))
                .map_or("null", |it| &it[1..])
                .into(),
            _ => match name.strip_prefix("vm.opt.") {
                Some(flag) => options.find_map(|option| flag_value(option, flag)).unwrap_or("null").into(),
                None => self.property(name)?,
            },
        })
    }

    fn property(&self, name: &str) -> Result<String> {
        let mut properties = self.properties.lock().unwrap_or_else(PoisonError::into_inner);
        let Some(known) = properties.get_mut(name) else { bail!("unknown name '{name}'") };
        if known.is_none() {
            let mut command = self.command();
            command.arg("-cp").arg(&self.wrapper).args(["SuiteMain$Property", name]);
            let outcome = execute(command, Duration::from_secs(60))?;
            ensure!(outcome.ending.code() == Some(0), "cannot ask the VM for {name}: {}", outcome.ending);
            *known = Some(outcome.stdout);
        }
        known.clone().context("no value")
    }
}

/// The value that `option` gives to the `-XX` flag `name`.
fn flag_value<'a>(option: &'a str, name: &str) -> Option<&'a str> {
    let setting = option.strip_prefix("-XX:")?;
    match setting.strip_suffix(name) {
        Some("+") => Some("true"),
        Some("-") => Some("false"),
        _ => setting.strip_prefix(name)?.strip_prefix('='),
    }
}
