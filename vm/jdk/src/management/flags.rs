//! The options that `HotSpotDiagnosticMXBean` shows: those from which libraries work out sizes and limits.

use bromo_engine::{Handle, JavaResult, Thread, Vm};
use bromo_layout::{Address, object};

use crate::entry::{Env, FromC};
use crate::jni::types::CArray;

enum Setting {
    Switch(bool),
    Number(usize),
}

struct Flag {
    name: &'static str,
    read: fn(&Vm) -> Setting,
}

const FLAGS: &[Flag] = &[
    Flag { name: "BackgroundCompilation", read: |vm| Setting::Switch(vm.options.background_compilation) },
    Flag { name: "CICompilerCount", read: |vm| Setting::Number(vm.options.compiler_threads) },
    Flag { name: "CompileThreshold", read: |vm| Setting::Number(vm.options.compile_threshold as usize) },
    Flag { name: "MaxHeapSize", read: |vm| Setting::Number(vm.collector.usage().maximum.0) },
    Flag { name: "ObjectAlignmentInBytes", read: |_| Setting::Number(object::ALIGNMENT.0) },
    Flag { name: "PrintCompilation", read: |vm| Setting::Switch(vm.options.print_compilation) },
    Flag { name: "ThreadStackSize", read: |vm| Setting::Number(vm.options.stack_size.0 >> 10) },
    Flag { name: "UseCompressedClassPointers", read: |_| Setting::Switch(true) },
    Flag { name: "UseCompressedOops", read: |_| Setting::Switch(true) },
];

pub(super) fn count() -> usize {
    FLAGS.len()
}

/// `jmmVMGlobal`. Without a name, it stands for an option that does not exist.
#[derive(Default)]
#[repr(C)]
pub(crate) struct Description {
    name: Option<Handle>,
    value: u64,
    kind: u32,
    origin: u32,
    access: u32,
    reserved: [Address; 2],
}

impl Description {
    const BOOLEAN: u32 = 1;
    const LONG: u32 = 3;
    const OTHER_ORIGIN: u32 = 99;
    const PUBLIC_AND_READ_ONLY: u32 = 1 << 1;

    fn of(thread: &mut Thread, flag: &Flag) -> JavaResult<Self> {
        let (kind, value) = match (flag.read)(thread.vm) {
            Setting::Switch(is_on) => (Self::BOOLEAN, is_on.into()),
            Setting::Number(number) => (Self::LONG, number as u64),
        };
        let name = Some(thread.new_string(flag.name)?);
        Ok(Self {
            name,
            value,
            kind,
            origin: Self::OTHER_ORIGIN,
            access: Self::PUBLIC_AND_READ_ONLY,
            ..Self::default()
        })
    }
}

fn named(thread: &Thread, names: Handle, index: usize) -> Option<&'static Flag> {
    let name = names.element(thread, index)?.to_text(thread);
    FLAGS.iter().find(|flag| flag.name == name)
}

fn describe(thread: &mut Thread, names: Option<Handle>, count: usize) -> JavaResult<Vec<Description>> {
    let flags: Vec<_> = match Option::<Handle>::from_c(thread, names)? {
        Some(names) => (0..count.min(names.length(thread))).map(|index| named(thread, names, index)).collect(),
        None => FLAGS.iter().take(count).map(Some).collect(),
    };
    flags
        .into_iter()
        .map(|flag| flag.map_or(Ok(Description::default()), |flag| Description::of(thread, flag)))
        .collect()
}

/// Describes the options that are named, or all. Returns how many exist. The names' handles outlive the call.
pub(super) extern "C" fn GetVMGlobals(
    env: Env,
    names: Option<Handle>,
    results: CArray<Description>,
    count: i32,
) -> i32 {
    let descriptions = env.running(|thread| describe(thread, names, count.max(0) as usize)).unwrap_or_default();
    let found = descriptions.iter().filter(|description| description.name.is_some()).count();
    results.write(descriptions);
    found as i32
}

entries! {
    fn GetVMGlobalNames(thread) -> Handle {
        let string = thread.vm.known().classes.string;
        thread.new_array_from(string, FLAGS, |thread, flag| thread.new_string(flag.name).map(Some))
    }
}
