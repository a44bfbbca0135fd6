//! HotSpot's options that are not in bromo's table: what stands for them, and which are ignored or refused.

use super::catalog::{self, Entry};
use super::flag_value::Setting;
use super::x64;

/// It is `-Xverify:none`, unless local classes are verified, which takes in the others.
pub(super) const UNVERIFIED_REMOTE: &str = "-Xverify:none";

/// Switches, and the option that each means when it is on, and when it is off.
const SYNONYMS: [(&str, Option<&str>, Option<&str>); 10] = [
    ("UseSharedSpaces", None, Some("-Xshare:off")),
    ("RequireSharedSpaces", Some("-Xshare:on"), None),
    ("DumpSharedSpaces", Some("-Xshare:dump"), None),
    ("ReduceSignalUsage", Some("-Xrs"), None),
    ("UseCompiler", None, Some("-Xint")),
    ("UseInterpreter", None, Some("-Xcomp")),
    ("BytecodeVerificationLocal", Some("-Xverify:all"), None),
    ("BytecodeVerificationRemote", None, Some(UNVERIFIED_REMOTE)),
    ("DumpPerfMapAtExit", Some("-XX:+PerfMap"), None),
    ("TraceClassLoading", Some("-Xlog:class+load"), None),
];

/// Former names, and the present ones.
const ALIASES: [(&str, &str); 2] =
    [("CreateMinidumpOnCrash", "CreateCoredumpOnCrash"), ("DefaultMaxRAMFraction", "MaxRAMFraction")];

/// Those that ask for a compiler that bromo does not have. To go on would hide that.
const FEATURES: [(&str, &str); 4] = [
    ("EnableJVMCI", "JVMCI"),
    ("EnableJVMCIProduct", "JVMCI"),
    ("UseJVMCICompiler", "JVMCI"),
    ("UseGraalJIT", "JVMCI"),
];

/// Those that HotSpot no longer lists, but that it or older scripts still know.
const OBSOLETE: [&str; 12] = [
    "AssertOnSuspendWaitFailure",
    "CMSClassUnloadingEnabled",
    "EnableWaitForParallelLoad",
    "MaxPermSize",
    "PermSize",
    "SuspendRetryCount",
    "SuspendRetryDelay",
    "TraceClassUnloading",
    "TraceSuspendWaitFailures",
    "UseConcMarkSweepGC",
    "UseParNewGC",
    "UseParallelOldGC",
];

#[derive(Debug, PartialEq, Eq)]
pub(super) enum Treatment {
    /// It means this option.
    Synonym(&'static str),
    /// It asks for what is so anyway.
    Satisfied,
    /// It tunes something that bromo does not have.
    Ignored,
    /// It asks for this feature.
    Refused(&'static str),
    /// It is spelt wrongly for its type. This says what is expected.
    Improper(String),
}

pub(super) fn present_name(name: &str) -> &str {
    ALIASES.iter().find(|(former, _)| *former == name).map_or(name, |(_, present)| present)
}

/// `None` for a name that HotSpot does not know either.
pub(super) fn treatment(name: &str, setting: Setting) -> Option<Treatment> {
    if let Some(&(_, feature)) = FEATURES.iter().find(|(known, _)| *known == name) {
        let is_off = matches!(setting, Setting::Switch(false) | Setting::Value("" | "off"));
        return Some(if is_off { Treatment::Satisfied } else { Treatment::Refused(feature) });
    }
    if let Some(&(_, on, off)) = SYNONYMS.iter().find(|(known, ..)| *known == name) {
        return Some(match setting.switch() {
            Ok(is_on) => if is_on { on } else { off }.map_or(Treatment::Satisfied, Treatment::Synonym),
            Err(expected) => Treatment::Improper(expected),
        });
    }
    if OBSOLETE.contains(&name) {
        return Some(Treatment::Ignored);
    }
    // The JDK is not known yet, so what any release accepts will do.
    let verdict = catalog::named(name).map(|entry| entry.check(setting)).reduce(Result::or)?;
    Some(verdict.map_or_else(Treatment::Improper, |()| x64::treatment(name, setting).unwrap_or(Treatment::Ignored)))
}

pub(super) fn names() -> impl Iterator<Item = &'static str> {
    catalog::all().map(|Entry { name, .. }| name)
}
