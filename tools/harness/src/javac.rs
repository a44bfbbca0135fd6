//! javac, with a cache of its results. All compilations of a run share one HotSpot, started on the first miss.

use std::ffi::OsString;
use std::fs;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::io::{self, Read, Write};
use std::path::{Path, PathBuf};
use std::process::{Child, ChildStdin, ChildStdout, Stdio};
use std::sync::{Mutex, PoisonError};

use anyhow::{Context, Result, ensure};
use tempfile::TempDir;

use crate::Jdk;

const COMMON_OPTIONS: [&str; 4] = ["-encoding", "UTF-8", "-proc:none", "-XDignore.symbol.file"];

/// Nothing here is serialised for keeps, Debian's jars name others that need not be installed, and previews are tested.
const LINT_OPTIONS: [&str; 1] = ["-Xlint:all,-serial,-path,-preview"];

pub struct Javac {
    jdk: Jdk,
    cache: PathBuf,
    lint: bool,
    server: Mutex<Option<Server>>,
}

impl Javac {
    pub fn new(jdk: &Jdk, work: &Path, lint: bool) -> Self {
        Self { jdk: jdk.clone(), cache: work.join("classes"), lint, server: Mutex::default() }
    }

    /// The folder that `build` fills. It is built once for each `key` and content of `inputs`.
    pub fn cached(
        &self,
        key: impl Hash,
        inputs: &[PathBuf],
        build: impl FnOnce(&Path) -> Result<()>,
    ) -> Result<PathBuf> {
        let mut hasher = DefaultHasher::new();
        (key, &self.jdk, self.lint, COMMON_OPTIONS, LINT_OPTIONS, inputs).hash(&mut hasher);
        for input in inputs {
            fs::read(input).with_context(|| format!("cannot read {}", input.display()))?.hash(&mut hasher);
        }
        let folder = self.cache.join(format!("{:016x}", hasher.finish()));
        if !folder.exists() {
            fs::create_dir_all(&self.cache)?;
            let unfinished = TempDir::new_in(&self.cache)?;
            build(unfinished.path())?;
            // If another run has got there first, its classes are as good.
            let renamed = fs::rename(unfinished.path(), &folder);
            ensure!(folder.exists(), "cannot create {}: {renamed:?}", folder.display());
        }
        Ok(folder)
    }

    /// Compiles into `classes`. The inner error holds javac's messages about a program that it refuses.
    pub fn compile(&self, classes: &Path, arguments: &[OsString]) -> Result<Result<(), String>> {
        let lint_options = LINT_OPTIONS.iter().filter(|_| self.lint);
        let mut all: Vec<OsString> = COMMON_OPTIONS.iter().chain(lint_options).map(OsString::from).collect();
        all.extend(["-d".into(), classes.into()]);
        all.extend_from_slice(arguments);

        let mut slot = self.server.lock().unwrap_or_else(PoisonError::into_inner);
        let mut server = slot.take().map_or_else(|| Server::start(&self.jdk), Ok)?;
        let (code, messages) = server.ask(&all).context("javac stopped")?;
        *slot = Some(server);
        let is_refused = code != 0 || (self.lint && messages.lines().any(is_warning));
        Ok(if is_refused { Err(messages) } else { Ok(()) })
    }
}

/// This stands in for `-Werror`, since JDK 17 cannot be kept from warning about an incubating module.
fn is_warning(line: &str) -> bool {
    line.contains("warning: ") && !line.contains("using incubating module")
}

/// A running `CompileServer.java`.
struct Server {
    process: Child,
    requests: ChildStdin,
    answers: ChildStdout,
    _source: TempDir,
}

impl Server {
    fn start(jdk: &Jdk) -> Result<Self> {
        let source = TempDir::new()?;
        let file = source.path().join("CompileServer.java");
        fs::write(&file, include_str!("CompileServer.java"))?;
        let mut command = jdk.command(&jdk.java());
        command.args(["-XX:TieredStopAtLevel=1", "-XX:+UseSerialGC", "-Xlog:disable", "-Duser.language=en"]).arg(file);
        let started = command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn();
        let mut process = started.with_context(|| format!("cannot start {}", jdk.java().display()))?;
        let (requests, answers) = process.stdin.take().zip(process.stdout.take()).context("no pipes")?;
        Ok(Self { process, requests, answers, _source: source })
    }

    fn ask(&mut self, arguments: &[OsString]) -> io::Result<(u32, String)> {
        let mut request = Vec::from((arguments.len() as u32).to_be_bytes());
        for argument in arguments {
            request.extend((argument.len() as u32).to_be_bytes());
            request.extend(argument.as_encoded_bytes());
        }
        self.requests.write_all(&request)?;

        let code = self.number()?;
        let mut messages = vec![0; self.number()? as usize];
        self.answers.read_exact(&mut messages)?;
        Ok((code, String::from_utf8_lossy(&messages).into_owned()))
    }

    fn number(&mut self) -> io::Result<u32> {
        let mut bytes = [0; 4];
        self.answers.read_exact(&mut bytes)?;
        Ok(u32::from_be_bytes(bytes))
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        // It may have ended already.
        let _ = self.process.kill();
        let _ = self.process.wait();
    }
}
