//! The `-XX` options as they stand now. Those that HotSpot calls manageable can be changed.

use std::num::NonZeroU64;
use std::sync::LazyLock;
use std::sync::atomic::Ordering;
use std::time::Duration;

use bromo_engine::Thread;
use bromo_jdk::{FlagOrigin, VmFlag, VmFlagValue, jdk};
use bromo_runtime::FreeRatios;
use parking_lot::Mutex;

/// As they were at the start, in order of name.
static INITIAL: LazyLock<Vec<VmFlag>> = LazyLock::new(|| jdk().settings.flags.list());
/// No thread holds it across a safepoint.
static CHANGED: Mutex<Vec<VmFlag>> = Mutex::new(Vec::new());

fn current(changed: &[VmFlag], initial: &VmFlag) -> VmFlag {
    changed.iter().find(|flag| flag.name == initial.name).unwrap_or(initial).clone()
}

/// In order of name.
pub(crate) fn all() -> Vec<VmFlag> {
    let changed = CHANGED.lock().clone();
    INITIAL.iter().map(|initial| current(&changed, initial)).collect()
}

pub(crate) fn find(name: &str) -> Result<VmFlag, String> {
    let initial = INITIAL.iter().find(|flag| flag.name == name);
    initial.map(|initial| current(&CHANGED.lock(), initial)).ok_or_else(|| format!("There is no VM option '{name}'"))
}

pub(crate) fn set(thread: &Thread, name: &str, text: &str, origin: FlagOrigin) -> Result<(), String> {
    let flag = find(name)?;
    if !flag.is_writable() {
        return Err(format!("The VM option '{name}' cannot be changed at run time"));
    }
    let value = match flag.value {
        VmFlagValue::Text(_) => Ok(VmFlagValue::Text(text.into())),
        VmFlagValue::Switch(_) => match text {
            "1" | "true" => Ok(VmFlagValue::Switch(true)),
            "0" | "false" => Ok(VmFlagValue::Switch(false)),
            _ => Err("be true or false".into()),
        },
        VmFlagValue::Fraction(_) => match text.parse() {
            Ok(fraction @ 0.0..=f64::MAX) => Ok(VmFlagValue::Fraction(fraction)),
            _ => Err("be a number that is not negative".into()),
        },
        VmFlagValue::Number(_) => apply_number(thread, name, text).map(|number| VmFlagValue::Number(number.into())),
    };
    let value = value.map_err(|expected: String| format!("The VM option '{name}' must {expected}, not '{text}'"))?;
    let mut changed = CHANGED.lock();
    if name == "ShowCodeDetailsInExceptionMessages" {
        jdk().explains_null_pointers.store(value == VmFlagValue::Switch(true), Ordering::Relaxed);
    }
    changed.retain(|earlier| earlier.name != name);
    changed.push(VmFlag { value, origin, ..flag });
    Ok(())
}

/// Checks the number, and tells the collector if it is one of its own. The error says what is expected.
fn apply_number(thread: &Thread, name: &str, text: &str) -> Result<u64, String> {
    let collector = thread.vm.heap();
    let largest = match name {
        "MinHeapFreeRatio" | "MaxHeapFreeRatio" => 100,
        "HeapDumpGzipLevel" => 9,
        "SoftMaxHeapSize" => collector.usage().maximum.0 as u64,
        "FullGCHeapDumpLimit" => u32::MAX.into(),
        _ => u64::MAX,
    };
    let number = text.parse().ok().filter(|&number| number <= largest);
    let number = number.ok_or_else(|| format!("be from 0 to {largest}"))?;
    let mut are_in_order = true;
    let mut change_ratios = |change: fn(FreeRatios, Option<u32>) -> FreeRatios| {
        collector.change_free_ratios(&mut |ratios| {
            let changed = change(*ratios, Some(number as u32));
            are_in_order = changed.are_in_order();
            if are_in_order {
                *ratios = changed;
            }
        });
    };
    match name {
        "MinHeapFreeRatio" => change_ratios(|ratios, least| FreeRatios { least, ..ratios }),
        "MaxHeapFreeRatio" => change_ratios(|ratios, most| FreeRatios { most, ..ratios }),
        "G1PeriodicGCInterval" => {
            collector.set_cycle_interval(NonZeroU64::new(number).map(|millis| Duration::from_millis(millis.get())));
        }
        _ => {}
    }
    if are_in_order { Ok(number) } else { Err("keep MinHeapFreeRatio at most MaxHeapFreeRatio".into()) }
}

/// What the option has been changed to, if it has been. Unlike [`find`], this never has the options listed.
fn changed(name: &str) -> Option<VmFlagValue> {
    CHANGED.lock().iter().find(|flag| flag.name == name).map(|flag| flag.value.clone())
}

pub(super) fn switch(name: &str, initial: bool) -> bool {
    changed(name).map_or(initial, |value| value == VmFlagValue::Switch(true))
}

pub(super) fn number(name: &str, initial: u32) -> u32 {
    if let Some(VmFlagValue::Number(number)) = changed(name) { number as u32 } else { initial }
}

pub(super) fn text(name: &str, initial: &str) -> String {
    changed(name).map_or_else(|| initial.to_owned(), |value| value.to_string())
}
