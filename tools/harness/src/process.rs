//! Runs a child to its end or to a time limit, and leaves nothing of it running.

use std::ffi::OsStr;
use std::fs::File;
use std::io::{self, Read, Seek};
use std::os::unix::process::{CommandExt, ExitStatusExt};
use std::process::{Command, ExitStatus, Stdio};
use std::sync::mpsc::{self, RecvTimeoutError};
use std::time::{Duration, Instant};
use std::{fmt, mem, thread};

use anyhow::{Context, Result};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Bytes(pub u64);

/// How much of each stream is kept.
const MAX_OUTPUT: Bytes = Bytes(16 << 20);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Ending {
    Exited(ExitStatus),
    TimedOut(Duration),
}

impl Ending {
    /// The exit code, unless a signal or the time limit ended the process.
    pub fn code(self) -> Option<i32> {
        match self {
            Self::Exited(status) => status.code(),
            Self::TimedOut(_) => None,
        }
    }
}

impl fmt::Display for Ending {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Exited(status) => status.fmt(f),
            Self::TimedOut(limit) => write!(f, "timed out after {limit:?}"),
        }
    }
}

#[derive(Debug)]
pub struct Outcome {
    pub ending: Ending,
    pub stdout: String,
    pub stderr: String,
    pub elapsed: Duration,
    /// The peak resident size.
    pub memory: Bytes,
}

/// Runs `command` with no input. A panic in the optimiser, which a VM would survive, crashes any VM that it starts.
pub fn execute(mut command: Command, limit: Duration) -> Result<Outcome> {
    command.env("BROMO_FATAL_COMPILER_PANICS", "1");
    let (stdout, stderr) = (tempfile::tempfile()?, tempfile::tempfile()?);
    command.stdin(Stdio::null()).stdout(stdout.try_clone()?).stderr(stderr.try_clone()?).process_group(0);
    // In a group of its own, the child would not see the Ctrl-C that ends the runner.
    // SAFETY: `prctl` is a plain system call, which is safe between `fork` and `exec`.
    unsafe { command.pre_exec(|| check(libc::prctl(libc::PR_SET_PDEATHSIG, libc::SIGKILL))) };

    let start = Instant::now();
    let id = command.spawn().with_context(|| format!("cannot start {}", command.get_program().display()))?.id();
    let group = Group(id.cast_signed());
    let (finished, waiting) = mpsc::channel::<()>();
    let (elapsed, timed_out) = thread::scope(|scope| {
        let watchdog = scope.spawn(move || {
            let timed_out = waiting.recv_timeout(limit) == Err(RecvTimeoutError::Timeout);
            group.kill();
            timed_out
        });
        let elapsed = group.wait_for_leader().map(|()| start.elapsed());
        drop(finished);
        (elapsed, watchdog.join().unwrap_or(false))
    });

    let (status, memory) = group.reap_leader()?;
    let ending = if timed_out { Ending::TimedOut(limit) } else { Ending::Exited(status) };
    Ok(Outcome { ending, stdout: text(stdout)?, stderr: text(stderr)?, elapsed: elapsed?, memory })
}

/// The process group that a child leads. Its id is ours until the leader is reaped.
#[derive(Clone, Copy)]
struct Group(libc::pid_t);

impl Group {
    fn wait_for_leader(self) -> io::Result<()> {
        let mut info = mem::MaybeUninit::uninit();
        let options = libc::WEXITED | libc::WNOWAIT;
        // SAFETY: `info` has room for the result.
        check(unsafe { libc::waitid(libc::P_PID, self.0.cast_unsigned(), info.as_mut_ptr(), options) })
    }

    fn kill(self) {
        // SAFETY: the call takes no pointers.
        unsafe { libc::killpg(self.0, libc::SIGKILL) };
    }

    fn reap_leader(self) -> io::Result<(ExitStatus, Bytes)> {
        let mut status = 0;
        // SAFETY: `rusage` holds only integers.
        let mut usage: libc::rusage = unsafe { mem::zeroed() };
        // SAFETY: both pointers are to live locals.
        check(unsafe { libc::wait4(self.0, &mut status, 0, &mut usage) })?;
        Ok((ExitStatus::from_raw(status), Bytes(usage.ru_maxrss.cast_unsigned() * 1024)))
    }
}

fn check(result: libc::c_int) -> io::Result<()> {
    if result == -1 { Err(io::Error::last_os_error()) } else { Ok(()) }
}

fn text(mut file: File) -> io::Result<String> {
    let mut bytes = Vec::new();
    file.rewind()?;
    file.take(MAX_OUTPUT.0).read_to_end(&mut bytes)?;
    Ok(String::from_utf8_lossy(&bytes).into_owned())
}

/// `command` as a line to paste into a shell.
pub fn shell_line(command: &Command) -> String {
    let quote = |word: &OsStr| {
        let word = word.to_string_lossy();
        // Only a NUL cannot be quoted, and no command can hold one.
        shlex::try_quote(&word).unwrap_or_default().into_owned()
    };
    let variables =
        command.get_envs().filter_map(|(name, value)| Some(format!("{}={}", name.display(), quote(value?))));
    let words = std::iter::once(command.get_program()).chain(command.get_args()).map(quote);
    let line = variables.chain(words).collect::<Vec<_>>().join(" ");
    match command.get_current_dir() {
        Some(folder) => format!("(cd {} && {line})", quote(folder.as_os_str())),
        None => line,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn shell(script: &str) -> Command {
        let mut command = Command::new("sh");
        command.args(["-c", script]);
        command
    }

    #[test]
    fn the_outcome_has_both_streams_and_the_code() {
        let outcome = execute(shell("echo out; echo err >&2; exit 3"), Duration::from_secs(60)).unwrap();
        assert_eq!((outcome.ending.code(), &*outcome.stdout, &*outcome.stderr), (Some(3), "out\n", "err\n"));
        assert!(outcome.memory > Bytes(0));
    }

    #[test]
    fn a_child_is_ended_at_the_limit() {
        let limit = Duration::from_millis(50);
        assert_eq!(execute(shell("sleep 600"), limit).unwrap().ending, Ending::TimedOut(limit));
    }

    #[test]
    fn a_shell_line_keeps_arguments_as_text() {
        let text = "é 'a' \"b\" $(c); *";
        let mut command = Command::new("printf");
        command.args(["%s", text]).env("NAME", text).current_dir("/");
        assert_eq!(execute(shell(&shell_line(&command)), Duration::from_secs(60)).unwrap().stdout, text);
    }
}
