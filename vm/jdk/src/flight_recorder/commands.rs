//! The library's diagnostic commands, which also serve the options of the command line.

use bromo_engine::{Handle, JavaResult, Thread, Value};
use bromo_layout::{BasicType, ClassId};

use crate::known::NamedFields;
use crate::{agents, boxes, release};

/// Who asks. The library words its answers for each.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Asker {
    CommandLine,
    Tool,
    Bean,
}

/// What `JFR.configure` and `-XX:FlightRecorderOptions` change. Sizes are in bytes.
#[derive(Default)]
pub struct Configuration {
    pub repository: Option<String>,
    pub dump_path: Option<String>,
    pub stack_depth: Option<i32>,
    pub global_buffers: Option<i64>,
    pub global_buffer_size: Option<i64>,
    pub thread_buffer_size: Option<i64>,
    pub memory_size: Option<i64>,
    pub chunk_size: Option<i64>,
    pub samples_threads: Option<bool>,
    pub preserves_repository: Option<bool>,
}

/// `name` is such as `Start`.
fn command<'s>(thread: &mut Thread<'s>, name: &str) -> JavaResult<(ClassId, Handle<'s>)> {
    agents::load_module(thread, "jdk.jfr")?;
    let class = thread.boot_class(&format!("jdk/jfr/internal/dcmd/DCmd{name}"))?;
    Ok((class, thread.construct(class, "()V", &[])?))
}

fn lines(thread: &Thread, array: Value) -> Vec<String> {
    let all = |array: Handle| {
        (0..array.length(thread)).filter_map(|at| Some(array.element(thread, at)?.to_text(thread))).collect()
    };
    array.object().map(all).unwrap_or_default()
}

/// A mistake in the arguments is an exception.
pub fn execute(thread: &mut Thread, name: &str, arguments: &str, asker: Asker) -> JavaResult<Vec<String>> {
    let (source, delimiter) = match asker {
        Asker::CommandLine => ("internal", b','),
        Asker::Tool => ("attach", b' '),
        Asker::Bean => ("mbean", b' '),
    };
    let (class, command) = command(thread, name)?;
    let method = thread.method(class, "execute", "(Ljava/lang/String;Ljava/lang/String;C)[Ljava/lang/String;")?;
    let (source, arguments) = (thread.new_string(source)?, thread.new_string(arguments)?);
    let answer =
        thread.call(method, &[command.into(), source.into(), arguments.into(), u16::from(delimiter).into()])?;
    Ok(lines(thread, answer))
}

/// What the library says of a command's options.
pub fn help(thread: &mut Thread, name: &str) -> JavaResult<Vec<String>> {
    let (class, command) = command(thread, name)?;
    let method = thread.method(class, release().recorder.help_method, "()[Ljava/lang/String;")?;
    thread.call(method, &[command.into()]).map(|answer| lines(thread, answer))
}

pub fn configure(thread: &mut Thread, wanted: &Configuration, asker: Asker) -> JavaResult<Vec<String>> {
    const DESCRIPTOR: &str = "(ZLjava/lang/String;Ljava/lang/String;Ljava/lang/Integer;Ljava/lang/Long;Ljava/lang/Long;\
        Ljava/lang/Long;Ljava/lang/Long;Ljava/lang/Long;Ljava/lang/Boolean;)[Ljava/lang/String;";
    let (class, command) = command(thread, "Configure")?;
    let mut arguments = vec![command.into(), (asker != Asker::CommandLine).into()];
    for text in [&wanted.repository, &wanted.dump_path] {
        arguments.push(text.as_ref().map(|text| thread.new_string(text)).transpose()?.into());
    }
    let sizes = [
        wanted.global_buffers,
        wanted.global_buffer_size,
        wanted.thread_buffer_size,
        wanted.memory_size,
        wanted.chunk_size,
    ];
    let switch =
        if release().recorder.can_preserve_repository { wanted.preserves_repository } else { wanted.samples_threads };
    let numbers = [(BasicType::Int, wanted.stack_depth.map(Value::from))].into_iter();
    let numbers = numbers.chain(sizes.map(|size| (BasicType::Long, size.map(Value::from))));
    for (basic_type, value) in numbers.chain([(BasicType::Boolean, switch.map(Value::from))]) {
        arguments.push(value.map(|value| boxes::boxed(thread, basic_type, value)).transpose()?.flatten().into());
    }
    let method = thread.method(class, "execute", DESCRIPTOR)?;
    thread.call(method, &arguments).map(|answer| lines(thread, answer))
}

/// The message of the pending exception, if that says why a command was refused. Any other stays pending.
pub fn take_refusal(thread: &mut Thread, thrown: bromo_engine::Thrown) -> JavaResult<String> {
    let refusal = thread.catch(thrown, bromo_engine::errors::Error("jdk/jfr/internal/dcmd/DCmdException"))?;
    Ok(refusal.read(thread, "detailMessage").object().map(|message| message.to_text(thread)).unwrap_or_default())
}
