//! The programs to compare on.

use std::env::join_paths;
use std::ffi::OsString;
use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, anyhow, bail};
use bromo_harness::{Javac, Jdk};
use serde::Deserialize;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Suite {
    /// Programs that end at once.
    Startup,
    /// One skill of the compiler each.
    Kernels,
    /// Real libraries and tools.
    Apps,
    /// Large live heaps.
    Pauses,
    /// What the VM keeps once a program has gone quiet.
    Memory,
    /// Virtual threads and foreign functions.
    Modern,
    /// Single methods of the JDK.
    Operations,
    /// The same, of the latest JDK.
    ModernOperations,
}

impl Suite {
    pub const ALL: [Self; 8] = [
        Self::Startup,
        Self::Kernels,
        Self::Apps,
        Self::Pauses,
        Self::Memory,
        Self::Modern,
        Self::Operations,
        Self::ModernOperations,
    ];

    pub fn name(self) -> &'static str {
        match self {
            Self::Startup => "startup",
            Self::Kernels => "kernels",
            Self::Apps => "apps",
            Self::Pauses => "pauses",
            Self::Memory => "memory",
            Self::Modern => "modern",
            Self::Operations => "operations",
            Self::ModernOperations => "modern-operations",
        }
    }

    /// The oldest release of the JDK that has what its programs use.
    pub fn first_release(self) -> u32 {
        if matches!(self, Self::Modern | Self::ModernOperations) { 25 } else { 17 }
    }

    fn folder(self, root: &Path) -> PathBuf {
        if self == Self::Apps { root.join(self.name()) } else { root.join("bench").join(self.name()) }
    }

    /// Where the live heap is large, a fixed limit keeps the machine's size out of the result.
    fn heap_option(self) -> Option<&'static str> {
        matches!(self, Self::Apps | Self::Pauses).then_some("-Xmx1g")
    }
}

/// An application's `workload.toml`.
#[derive(Default, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Workload {
    main: String,
    #[serde(default)]
    pub packages: Vec<String>,
    #[serde(default)]
    classpath: Vec<PathBuf>,
    #[serde(default)]
    jvm_args: Vec<String>,
}

pub struct Program {
    /// Such as `kernels/Trees`.
    pub name: String,
    pub suite: Suite,
    pub workload: Workload,
    folder: PathBuf,
    sources: Vec<PathBuf>,
}

/// A program is a Java file in a suite's folder, or a folder there with a `workload.toml`.
pub fn find(root: &Path) -> Result<Vec<Program>> {
    let mut programs = Vec::new();
    for suite in Suite::ALL {
        for path in entries(&suite.folder(root))? {
            let stem = path.file_stem().unwrap_or_default().to_string_lossy().into_owned();
            let name = format!("{}/{stem}", suite.name());
            let (workload, folder, mut sources) = if path.is_dir() {
                (read_workload(&path.join("workload.toml"))?, path.clone(), entries(&path)?)
            } else {
                (Workload { main: stem, ..Workload::default() }, suite.folder(root), vec![path])
            };
            sources.retain(|file| file.extension().is_some_and(|extension| extension == "java"));
            if !sources.is_empty() {
                sources.extend(entries(&root.join("bench/lib"))?);
                programs.push(Program { name, suite, workload, folder, sources });
            }
        }
    }
    Ok(programs)
}

fn entries(folder: &Path) -> Result<Vec<PathBuf>> {
    let listing = fs::read_dir(folder).and_then(|listing| listing.map(|entry| Ok(entry?.path())).collect());
    let mut paths: Vec<_> = listing.with_context(|| format!("cannot list {}", folder.display()))?;
    paths.sort();
    Ok(paths)
}

fn read_workload(file: &Path) -> Result<Workload> {
    let read = || anyhow::Ok(toml::from_str(&fs::read_to_string(file)?)?);
    read().with_context(|| format!("cannot read {}", file.display()))
}

impl Program {
    /// Gives the folder of classes.
    pub fn compile(&self, javac: &Javac) -> Result<PathBuf> {
        let Workload { classpath, packages, jvm_args, .. } = &self.workload;
        if let Some(jar) = classpath.iter().find(|jar| !jar.exists()) {
            bail!("{} is missing: install {}", jar.display(), packages.join(" "));
        }
        javac.cached(classpath, &self.sources, |classes| {
            let mut arguments = vec!["-cp".into(), self.class_path(classes.to_owned())?];
            arguments.extend(jvm_args.iter().filter(|it| it.starts_with("--add-modules=")).map(OsString::from));
            arguments.extend(self.sources.iter().map(OsString::from));
            javac.compile(classes, &arguments)?.map_err(|messages| anyhow!("it does not compile\n{messages}"))
        })
    }

    /// Archives have classes only from jars.
    pub fn pack(classes: &Path, jdk: &Jdk, folder: &Path) -> Result<PathBuf> {
        let jar = folder.join("program.jar");
        let status =
            jdk.command(&jdk.home.join("bin/jar")).arg("-cf").arg(&jar).arg("-C").arg(classes).arg(".").status()?;
        if status.success() { Ok(jar) } else { bail!("jar has failed, with {status}") }
    }

    /// The command line, up to the main class.
    pub fn arguments(&self, classes: PathBuf) -> Result<Vec<OsString>> {
        let mut folder = OsString::from("-Dworkload.dir=");
        folder.push(&self.folder);
        let mut arguments = Vec::from_iter(self.suite.heap_option().map(OsString::from));
        arguments.extend(self.workload.jvm_args.iter().map(OsString::from));
        arguments.extend([folder, "-cp".into(), self.class_path(classes)?, (&self.workload.main).into()]);
        Ok(arguments)
    }

    fn class_path(&self, classes: PathBuf) -> Result<OsString> {
        Ok(join_paths([classes].iter().chain(&self.workload.classpath))?)
    }
}
