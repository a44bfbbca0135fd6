//! HotSpot's options that are not in bromo's table: what stands for them, and which are ignored or refused.

use super::flag_value::Setting;

/// Names alone. Those of switches start with `+`.
const TUNING_FLAGS: &str = include_str!("hotspot_tuning.txt");

/// It is `-Xverify:none`, unless local classes are verified, which takes in the others.
pub(super) const UNVERIFIED_REMOTE: &str = "-Xverify:none";

/// Switches, and the option that each means when it is on, and when it is off.
const SYNONYMS: [(&str, Option<&str>, Option<&str>); 11] = [
    ("PrintGC", Some("-Xlog:gc"), None),
    ("PrintGCDetails", Some("-Xlog:gc*"), None),
    ("UseSharedSpaces", None, Some("-Xshare:off")),
    ("RequireSharedSpaces", Some("-Xshare:on"), None),
    ("DumpSharedSpaces", Some("-Xshare:dump"), None),
    ("ReduceSignalUsage", Some("-Xrs"), None),
    ("UseCompiler", None, Some("-Xint")),
    ("UseInterpreter", None, Some("-Xcomp")),
    ("BytecodeVerificationLocal", Some("-Xverify:all"), None),
    ("BytecodeVerificationRemote", None, Some(UNVERIFIED_REMOTE)),
    ("TraceClassLoading", Some("-Xlog:class+load"), None),
];

/// Those that turn on what bromo does not have. To ignore them would hide that they do nothing.
const FEATURES: [(&str, &str); 14] = [
    ("StartFlightRecording", "recording with JFR"),
    ("EnableJVMCI", "JVMCI"),
    ("EnableJVMCIProduct", "JVMCI"),
    ("UseJVMCICompiler", "JVMCI"),
    ("WhiteBoxAPI", "HotSpot's WhiteBox"),
    ("NativeMemoryTracking", "native memory tracking"),
    ("LogCompilation", "HotSpot's compilation log"),
    ("CompilerDirectivesFile", "compiler directives"),
    ("AllocateHeapAt", "a heap in a file"),
    ("OnError", "commands at a crash"),
    ("ShowMessageBoxOnError", "waiting for a debugger at a crash"),
    ("HeapDumpBeforeFullGC", "heap dumps at full collections"),
    ("HeapDumpAfterFullGC", "heap dumps at full collections"),
    ("SelfDestructTimer", "ending the VM on a timer"),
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
    Improper(&'static str),
}

/// `None` for a name that HotSpot does not know either.
pub(super) fn treatment(name: &str, setting: Setting) -> Option<Treatment> {
    const NEEDS_SIGN: Treatment = Treatment::Improper("it needs + or -, and no value");
    if let Some(&(_, feature)) = FEATURES.iter().find(|(known, _)| *known == name) {
        let is_off = matches!(setting, Setting::Switch(false) | Setting::Value("off"));
        return Some(if is_off { Treatment::Satisfied } else { Treatment::Refused(feature) });
    }
    if let Some(&(_, on, off)) = SYNONYMS.iter().find(|(known, ..)| *known == name) {
        let Setting::Switch(is_on) = setting else { return Some(NEEDS_SIGN) };
        return Some(if is_on { on } else { off }.map_or(Treatment::Satisfied, Treatment::Synonym));
    }
    let listed = TUNING_FLAGS.split_ascii_whitespace().find(|listed| listed.trim_start_matches('+') == name)?;
    Some(match (listed.starts_with('+'), setting) {
        (true, Setting::Switch(_)) | (false, Setting::Value(_)) => Treatment::Ignored,
        (true, _) => NEEDS_SIGN,
        (false, _) => Treatment::Improper("it needs a value"),
    })
}

pub(super) fn names() -> impl Iterator<Item = &'static str> {
    let tuning = TUNING_FLAGS.split_ascii_whitespace().map(|listed| listed.trim_start_matches('+'));
    tuning.chain(SYNONYMS.map(|(name, ..)| name)).chain(FEATURES.map(|(name, _)| name))
}
