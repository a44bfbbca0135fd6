//! The options, as `HotSpotDiagnosticMXBean` shows and changes them.

use bromo_engine::errors::Error;
use bromo_engine::{Handle, JavaResult, Thread};
use bromo_jdk::{FlagOrigin, VmFlag, VmFlagValue};
use bromo_jni::entry::{Env, FromC};
use bromo_jni::types::CArray;
use bromo_layout::Address;

use crate::flags;

/// `jmmVMGlobal`. Without a name, it stands for an option that does not exist.
#[derive(Default)]
#[repr(C)]
pub(crate) struct Description<'s> {
    name: Option<Handle<'s>>,
    /// A `jvalue`.
    value: u64,
    kind: u32,
    origin: u32,
    access: u32,
    reserved: [Address; 2],
}

impl<'s> Description<'s> {
    const BOOLEAN: u32 = 1;
    const STRING: u32 = 2;
    const LONG: u32 = 3;
    const DOUBLE: u32 = 4;
    const WRITABLE: u32 = 1 << 0;
    const PUBLIC: u32 = 1 << 1;

    fn of(thread: &mut Thread<'s>, flag: &VmFlag) -> JavaResult<Self> {
        let (kind, value) = match &flag.value {
            VmFlagValue::Switch(is_on) => (Self::BOOLEAN, u64::from(*is_on)),
            VmFlagValue::Number(number) => (Self::LONG, *number as u64),
            VmFlagValue::Fraction(fraction) => (Self::DOUBLE, fraction.to_bits()),
            VmFlagValue::Text(text) => (Self::STRING, thread.new_string(text)?.root_address().0 as u64),
        };
        Ok(Self {
            name: Some(thread.new_string(flag.name)?),
            value,
            kind,
            origin: flag.origin as u32,
            access: Self::PUBLIC | if flag.is_writable() { Self::WRITABLE } else { 0 },
            ..Self::default()
        })
    }
}

fn describe<'s>(thread: &mut Thread<'s>, names: Option<Handle<'s>>, count: usize) -> JavaResult<Vec<Description<'s>>> {
    let all = flags::all();
    let wanted: Vec<_> = match Option::<Handle>::from_c(thread, names)? {
        Some(names) => {
            let named = |index| {
                let name = names.element(thread, index)?.to_text(thread);
                all.iter().find(|flag| flag.name == name)
            };
            (0..count.min(names.length(thread))).map(named).collect()
        }
        None => all.iter().take(count).map(Some).collect(),
    };
    let describe =
        |flag: Option<&VmFlag>| flag.map_or(Ok(Description::default()), |flag| Description::of(thread, flag));
    wanted.into_iter().map(describe).collect()
}

/// Describes the options that are named, or all. Returns how many exist. The strings' handles outlive the call.
pub(crate) extern "C" fn GetVMGlobals<'s>(
    env: Env<'s>,
    names: Option<Handle<'s>>,
    results: CArray<Description<'s>>,
    count: i32,
) -> i32 {
    let descriptions = env.running(|thread| describe(thread, names, count.max(0) as usize)).unwrap_or_default();
    let found = descriptions.iter().filter(|description| description.name.is_some()).count();
    results.write(descriptions);
    found as i32
}

entries! {
    fn GetVMGlobalNames(thread) -> Handle<'s> {
        let string = thread.vm.known().classes.string;
        thread.new_array_from(string, flags::all(), |thread, flag| thread.new_string(flag.name).map(Some))
    }

    /// `value` is a `jvalue` of the option's type.
    fn SetVMGlobal(thread, name: Handle<'s>, value: usize) -> () {
        let name = name.to_text(thread);
        let text = match flags::find(&name).map(|flag| flag.value) {
            Ok(VmFlagValue::Text(_)) => {
                // SAFETY: for an option of this type, the library passes a string.
                let string = unsafe { bromo_jni::local_from_bits(thread, value as u64) };
                string.ok_or_else(|| thread.throw_null_pointer())?.to_text(thread)
            }
            Ok(VmFlagValue::Number(_)) => (value as i64).to_string(),
            Ok(VmFlagValue::Fraction(_)) => f64::from_bits(value as u64).to_string(),
            _ => (value as u8).to_string(),
        };
        flags::set(thread, &name, &text, FlagOrigin::Management).map_err(|cause| thread.throw(Error::ILLEGAL_ARGUMENT, cause))
    }
}
