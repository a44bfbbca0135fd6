//! The JDK, and the VM under test.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result};

/// The options that both runners have.
#[derive(clap::Args, Debug)]
pub struct Setup {
    /// The VM under test
    #[arg(long, env = "BROMO", value_name = "FILE", default_value = "target/release/bromo")]
    vm: PathBuf,
    /// Test the JDK's own VM instead
    #[arg(long)]
    hotspot: bool,
    /// A flag for the VM under test, such as -Xint; may be repeated
    #[arg(short = 'o', long = "vm-option", value_name = "FLAG", allow_hyphen_values = true)]
    pub vm_options: Vec<String>,
    /// The JDK to compile with and to run [default: that of javac on PATH]
    #[arg(long, env = "JAVA_HOME", value_name = "FOLDER")]
    jdk: Option<PathBuf>,
    /// The folder of tests
    #[arg(long, value_name = "FOLDER", default_value = "tests")]
    root: PathBuf,
    /// Where compiled classes and scratch folders go
    #[arg(long, value_name = "FOLDER", default_value = "target/java")]
    work: PathBuf,
    /// Run nothing: only compile, with javac's warnings as errors
    #[arg(long)]
    pub lint: bool,
}

impl Setup {
    pub fn jdk(&self) -> Result<Jdk> {
        match &self.jdk {
            Some(home) => Jdk::open(home),
            None => Jdk::on_path(),
        }
    }

    /// The executable of the VM under test.
    pub fn vm(&self, jdk: &Jdk) -> Result<PathBuf> {
        if self.hotspot {
            return Ok(jdk.java());
        }
        self.vm.canonicalize().with_context(|| format!("no VM at {}: run make, or give --vm", self.vm.display()))
    }

    pub fn root(&self) -> Result<PathBuf> {
        self.root.canonicalize().with_context(|| format!("no tests in {}: give --root", self.root.display()))
    }

    pub fn work(&self) -> Result<PathBuf> {
        let created = fs::create_dir_all(&self.work).and_then(|()| self.work.canonicalize());
        created.with_context(|| format!("cannot create {}", self.work.display()))
    }
}

#[derive(Clone, Debug, Hash)]
pub struct Jdk {
    pub home: PathBuf,
    /// Such as `17.0.9`.
    pub version: String,
    /// Such as 17.
    pub feature_release: u32,
}

impl Jdk {
    fn open(home: &Path) -> Result<Self> {
        let read = || {
            let release = fs::read_to_string(home.join("release"))?;
            let version = release.lines().find_map(|line| line.strip_prefix("JAVA_VERSION=")).context("no version")?;
            let version = version.trim().trim_matches('"').to_owned();
            let feature_release = version.split(['.', '-', '+']).next().unwrap_or_default().parse()?;
            anyhow::Ok(Self { home: home.canonicalize()?, version, feature_release })
        };
        read().with_context(|| format!("{} is not a JDK: cannot read its release file", home.display()))
    }

    fn on_path() -> Result<Self> {
        let path = std::env::var_os("PATH").unwrap_or_default();
        let javac = std::env::split_paths(&path).find_map(|folder| folder.join("javac").canonicalize().ok());
        Self::open(javac.as_deref().and_then(|javac| javac.ancestors().nth(2)).context("no JDK: set JAVA_HOME")?)
    }

    /// HotSpot's launcher.
    pub fn java(&self) -> PathBuf {
        self.home.join("bin/java")
    }

    /// Runs `vm` on this JDK, free of the caller's locale and Java options.
    pub fn command(&self, vm: &Path) -> Command {
        let mut command = Command::new(vm);
        command.env("JAVA_HOME", &self.home).env("LC_ALL", "C.UTF-8");
        for name in ["CLASSPATH", "JAVA_TOOL_OPTIONS", "JDK_JAVA_OPTIONS", "_JAVA_OPTIONS"] {
            command.env_remove(name);
        }
        command
    }
}
