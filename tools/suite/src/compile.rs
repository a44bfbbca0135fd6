//! Compiles a test, with the libraries that it uses, into one cached folder.

use std::collections::HashSet;
use std::env::join_paths;
use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result, bail, ensure};
use bromo_harness::{Javac, Jdk};

use crate::description::{Compilation, Description};
use crate::discovery::{Test, files, read};

pub struct Sources<'a> {
    description: &'a Description,
    /// The test's folder, and then its libraries.
    pub roots: Vec<PathBuf>,
}

impl<'a> Sources<'a> {
    pub fn of(test: &Test, description: &'a Description, suite_root: &Path) -> Result<Self> {
        let mut roots = vec![test.folder().to_owned()];
        for library in &description.libraries {
            let folder = library.strip_prefix('/').map_or_else(|| roots[0].join(library), |it| suite_root.join(it));
            roots.push(folder.canonicalize().with_context(|| format!("@library {library}"))?);
        }
        Ok(Self { description, roots })
    }

    /// The folder of classes, which also holds the native libraries.
    pub fn compile(&self, javac: &Javac, jdk: &Jdk) -> Result<PathBuf> {
        let Description { compilations, runs, enable_preview, .. } = self.description;
        let mut options = self.description.module_options(false);
        options
            .extend(enable_preview.then(|| ["-source".into(), jdk.feature_release.to_string()]).into_iter().flatten());
        let mut native = Vec::new();
        if runs.iter().any(|run| run.is_native) {
            native = [files(&self.roots[0], "c")?, files(&self.roots[0], "h")?].concat();
        }

        let inputs = [self.reachable()?, native.clone()].concat();
        javac.cached((&options, compilations, &self.roots), &inputs, |classes| {
            for compilation in compilations {
                let Some(own) = self.arguments(compilation, classes)? else { continue };
                let paths = ["-cp".into(), classes.into(), "-sourcepath".into(), join_paths(&self.roots)?];
                let arguments: Vec<_> = options.iter().map(OsString::from).chain(paths).chain(own).collect();
                let must_fail = matches!(compilation, Compilation::Compile { must_fail: true, .. });
                match javac.compile(classes, &arguments)? {
                    Ok(()) if must_fail => bail!("javac accepts what @compile/fail gives it"),
                    Err(messages) if !must_fail => bail!("it does not compile\n{messages}"),
                    _ => {}
                }
            }
            native.iter().try_for_each(|file| compile_native(file, classes, jdk))
        })
    }

    /// What to tell javac, or `None` if the classes are there already.
    fn arguments(&self, compilation: &Compilation, classes: &Path) -> Result<Option<Vec<OsString>>> {
        let arguments: Vec<_> = match compilation {
            Compilation::Compile { arguments, .. } => {
                let resolve =
                    |it: &String| if it.ends_with(".java") { self.roots[0].join(it).into() } else { it.into() };
                arguments.iter().map(resolve).collect()
            }
            Compilation::Build(names) => {
                let mut sources = Vec::new();
                for name in names.iter().filter(|name| !classes.join(name.replace('.', "/") + ".class").exists()) {
                    let found = self.named(name)?;
                    ensure!(!found.is_empty(), "no source file for the class {name}");
                    sources.extend(found.into_iter().map(OsString::from));
                }
                sources
            }
        };
        Ok(Some(arguments).filter(|arguments| !arguments.is_empty()))
    }

    /// The source of a class, or the sources of `package.*`.
    fn named(&self, name: &str) -> Result<Vec<PathBuf>> {
        let path = name.replace('.', "/");
        let Some(package) = path.strip_suffix('*') else {
            let mut candidates = self.roots.iter().map(|root| root.join(format!("{path}.java")));
            return Ok(Vec::from_iter(candidates.find(|file| file.is_file())));
        };
        let mut sources = Vec::new();
        for folder in self.roots.iter().map(|root| root.join(package)).filter(|folder| folder.is_dir()) {
            sources.extend(files(&folder, "java")?.into_iter().filter(|file| file.parent() == Some(&folder)));
        }
        Ok(sources)
    }

    /// Every source that javac may read. It finds a class by the name of its file, so only names that occur count.
    fn reachable(&self) -> Result<Vec<PathBuf>> {
        let mut reached = Vec::new();
        for compilation in &self.description.compilations {
            match compilation {
                Compilation::Build(names) => {
                    names.iter().try_for_each(|name| self.named(name).map(|found| reached.extend(found)))?;
                }
                Compilation::Compile { arguments, .. } => {
                    reached
                        .extend(arguments.iter().filter(|it| it.ends_with(".java")).map(|it| self.roots[0].join(it)));
                }
            }
        }
        let mut others = self.roots.iter().map(|root| files(root, "java")).collect::<Result<Vec<_>>>()?.concat();
        let mut scanned = 0;
        while let Some(file) = reached.get(scanned) {
            let source = read(file)?;
            let words: HashSet<_> = source.split(|c: char| !c.is_alphanumeric() && c != '_' && c != '$').collect();
            let is_named =
                |file: &mut PathBuf| words.contains(&*file.file_stem().unwrap_or_default().to_string_lossy());
            reached.extend(others.extract_if(.., is_named));
            scanned += 1;
        }
        Ok(reached)
    }
}

/// Turns `libName.c` into `libName.so`, and leaves other files alone.
fn compile_native(file: &Path, folder: &Path, jdk: &Jdk) -> Result<()> {
    let name = file.file_name().unwrap_or_default().to_string_lossy();
    let Some(library) = name.strip_suffix(".c").filter(|stem| stem.starts_with("lib")) else { return Ok(()) };
    let mut command = Command::new("cc");
    command.args(["-shared", "-fPIC", "-pthread", "-O1", "-g", "-Wall", "-Werror"]);
    command.arg("-I").arg(jdk.home.join("include")).arg("-I").arg(jdk.home.join("include/linux"));
    let output =
        command.arg("-o").arg(folder.join(format!("{library}.so"))).arg(file).output().context("cannot run cc")?;
    ensure!(output.status.success(), "{name} does not compile\n{}", String::from_utf8_lossy(&output.stderr));
    Ok(())
}
