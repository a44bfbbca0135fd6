//! The `-XX` options as they stand now, for tools to list. Those about heap dumps can be changed.

use std::fmt;

use bromo_engine::Thread;
use bromo_layout::object;
use parking_lot::Mutex;

use crate::{VmFlagValue, jdk};

const DUMPS_HEAP: &str = "HeapDumpOnOutOfMemoryError";
const DUMP_PATH: &str = "HeapDumpPath";

/// Who chose a value, as the management interface numbers them.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Origin {
    Default = 1,
    CommandLine = 2,
    Management = 3,
    Vm = 6,
    Tool = 7,
}

#[derive(Clone)]
pub(crate) struct Flag {
    pub name: &'static str,
    pub value: VmFlagValue,
    pub origin: Origin,
}

impl Flag {
    pub fn is_writable(&self) -> bool {
        [DUMPS_HEAP, DUMP_PATH].contains(&self.name)
    }
}

/// As on a command line.
impl fmt::Display for Flag {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.value {
            VmFlagValue::Switch(is_on) => write!(f, "-XX:{}{}", if *is_on { '+' } else { '-' }, self.name),
            VmFlagValue::Number(number) => write!(f, "-XX:{}={number}", self.name),
            VmFlagValue::Fraction(fraction) => write!(f, "-XX:{}={fraction}", self.name),
            VmFlagValue::Text(text) => write!(f, "-XX:{}={text}", self.name),
        }
    }
}

static CHANGED: Mutex<Vec<Flag>> = Mutex::new(Vec::new());

/// What the VM has chosen for options that were left to it, and the facts that libraries read from HotSpot's options.
fn chosen(thread: &Thread) -> impl Iterator<Item = Flag> {
    let options = &thread.vm.options;
    let number = |number: usize| VmFlagValue::Number(number as u64);
    let values = [
        ("ActiveProcessorCount", number(jdk().settings.processors)),
        ("BaselineThreshold", number(options.baseline_threshold as usize)),
        ("CICompilerCount", number(options.compiler_threads)),
        ("CompileThreshold", number(options.compile_threshold as usize)),
        ("MaxHeapSize", number(thread.vm.collector.usage().maximum.0)),
        ("ObjectAlignmentInBytes", number(object::ALIGNMENT.0)),
        ("UseCompressedClassPointers", VmFlagValue::Switch(true)),
        ("UseCompressedOops", VmFlagValue::Switch(true)),
    ];
    values.into_iter().map(|(name, value)| Flag { name, value, origin: Origin::Vm })
}

/// In order of name.
pub(crate) fn all(thread: &Thread) -> Vec<Flag> {
    let listed = jdk().settings.flags.list().into_iter().map(|flag| {
        let origin = if flag.is_default { Origin::Default } else { Origin::CommandLine };
        Flag { name: flag.name, value: flag.value, origin }
    });
    let (defaults, given): (Vec<_>, Vec<_>) = listed.partition(|flag| flag.origin == Origin::Default);
    let changed = CHANGED.lock().clone();
    let mut all: Vec<_> = changed.into_iter().chain(given).chain(chosen(thread)).chain(defaults).collect();
    all.sort_by_key(|flag| flag.name);
    all.dedup_by_key(|flag| flag.name);
    all
}

pub(crate) fn find(thread: &Thread, name: &str) -> Result<Flag, String> {
    all(thread).into_iter().find(|flag| flag.name == name).ok_or_else(|| format!("There is no VM option '{name}'"))
}

pub(crate) fn set(thread: &Thread, name: &str, text: &str, origin: Origin) -> Result<(), String> {
    let flag = find(thread, name)?;
    let value = match (&flag.value, text) {
        _ if !flag.is_writable() => return Err(format!("The VM option '{name}' cannot be changed at run time")),
        (VmFlagValue::Text(_), _) => VmFlagValue::Text(text.into()),
        (_, "1" | "true") => VmFlagValue::Switch(true),
        (_, "0" | "false") => VmFlagValue::Switch(false),
        _ => return Err(format!("The VM option '{name}' must be true or false, not '{text}'")),
    };
    let mut changed = CHANGED.lock();
    changed.retain(|earlier| earlier.name != name);
    changed.push(Flag { value, origin, ..flag });
    Ok(())
}

/// The path that is given for a heap dump at an `OutOfMemoryError`, if there is to be one.
pub(super) fn out_of_memory_dump_path() -> Option<String> {
    let actions = &jdk().settings.on_out_of_memory;
    let (mut is_wanted, mut path) = (actions.dumps_heap, actions.dump_path.clone());
    for flag in CHANGED.lock().iter() {
        match (flag.name, &flag.value) {
            (DUMPS_HEAP, VmFlagValue::Switch(is_on)) => is_wanted = *is_on,
            (DUMP_PATH, VmFlagValue::Text(text)) => path.clone_from(text),
            _ => {}
        }
    }
    is_wanted.then_some(path)
}
