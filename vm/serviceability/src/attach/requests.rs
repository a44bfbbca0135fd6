//! The attach protocol. A request is a version, an operation and three arguments, each ended by a zero byte. The answer
//! is a status on a line of its own, and then text.

use std::io::{BufRead, BufReader, Read, Write};
use std::os::unix::net::UnixStream;
use std::time::Duration;

use bromo_engine::Thread;
use bromo_jdk::management::diagnostics::Properties;
use bromo_jdk::{FlagOrigin, launch};

use crate::commands::{self, Answer, Failure, Source};
use crate::histogram::histogram;
use crate::management::thread_dump::{Extras, thread_dump};
use crate::{flags, heap_dump};

const VERSION: &str = "1";
const LONGEST_REQUEST: u64 = 64 << 10;
/// Tools are served one at a time, so one that stalls for this long is dropped.
const PATIENCE: Duration = Duration::from_secs(60);

const DONE: i32 = 0;
const FAILED: i32 = -1;
const WRONG_VERSION: i32 = 101;

/// `None` if it is cut short or too long.
fn read_request(stream: impl Read) -> Option<[String; 5]> {
    let (mut reader, mut words) = (BufReader::new(stream.take(LONGEST_REQUEST)), <[String; 5]>::default());
    for word in &mut words {
        let mut bytes = Vec::new();
        reader.read_until(0, &mut bytes).ok()?;
        *word = String::from_utf8_lossy(bytes.strip_suffix(&[0])?).into_owned();
    }
    Some(words)
}

pub(super) fn answer(thread: &mut Thread, mut stream: &UnixStream) {
    let _ = stream.set_read_timeout(Some(PATIENCE)).and(stream.set_write_timeout(Some(PATIENCE)));
    let (status, text) = match thread.blocked(|| read_request(stream)) {
        None => (FAILED, format!("The request is incomplete, or longer than {LONGEST_REQUEST} bytes\n")),
        Some([version, ..]) if version != VERSION => (WRONG_VERSION, String::new()),
        Some([_, operation, arguments @ ..]) => thread.scope(|thread| match perform(thread, &operation, &arguments) {
            Ok(text) => (DONE, text),
            Err(Failure::Refused(cause)) => (FAILED, cause + "\n"),
            Err(Failure::Thrown(_)) => (FAILED, launch::describe_exception(thread) + "\n"),
        }),
    };
    let _ = thread.blocked(|| stream.write_all(format!("{status}\n{text}").as_bytes()));
}

fn perform(thread: &mut Thread, operation: &str, [first, second, third]: &[String; 3]) -> Answer {
    match operation {
        "jcmd" => commands::execute(thread, first, Source::Tool),
        "threaddump" => {
            Ok(thread_dump(thread, Extras { synchronizers: first.contains('l'), allocation: first.contains('e') }))
        }
        "datadump" => {
            let text = thread_dump(thread, Extras::default());
            crate::output::print(thread, &text);
            bromo_jvmti::request_data_dump(thread);
            Ok(String::new())
        }
        "dumpheap" => {
            let compression = Some(third).filter(|level| !level.is_empty()).map(|level| heap_dump::level(level));
            let request = heap_dump::Request {
                collects_first: second != "-all",
                compression: compression.transpose()?,
                ..heap_dump::Request::new(first.into())
            };
            commands::dump_heap(thread, &request)
        }
        "inspectheap" => inspect_heap(thread, first != "-all", second),
        "properties" => commands::properties(thread, Properties::System),
        "agentProperties" => commands::properties(thread, Properties::Agent),
        "printflag" => Ok(format!("{}\n", flags::find(first)?)),
        "setflag" => Ok(flags::set(thread, first, second, FlagOrigin::Attach).map(|()| String::new())?),
        "load" => load_agent(thread, first, second == "true", third),
        _ => Err(format!("bromo has no attach operation {operation:?}").into()),
    }
}

/// `VirtualMachine.loadAgent` asks for the library `instrument`, with the jar and its options as the options.
fn load_agent(thread: &mut Thread, library: &str, is_path: bool, options: &str) -> Answer {
    let agent = bromo_jdk::Agent { library: library.into(), is_path, options: Some(options.into()) };
    Ok(format!("return code: {}\n", bromo_jvmti::attach_agent(thread, &agent)?))
}

/// To a new file, if there is a path.
fn inspect_heap(thread: &mut Thread, collects_first: bool, path: &str) -> Answer {
    let text = histogram(thread, collects_first);
    if path.is_empty() {
        return Ok(text);
    }
    let written = thread.blocked(|| std::fs::File::create_new(path)?.write_all(text.as_bytes()));
    written.map_err(|cause| format!("Unable to create {path}: {cause}"))?;
    Ok(format!("Heap inspection file created: {path}\n"))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_request_has_five_words_and_an_end() {
        let words = ["1", "jcmd", "help", "", ""].map(String::from);
        assert_eq!(read_request(&b"1\0jcmd\0help\0\0\0"[..]), Some(words));
        assert_eq!(read_request(&b"1\0jcmd\0help\0\0"[..]), None);
        assert_eq!(read_request(std::io::repeat(b'x')), None);
    }
}
