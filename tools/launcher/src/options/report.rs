//! The options as HotSpot would list them, for `-XX:+PrintFlagsFinal`, `jcmd` and the management beans.

use std::collections::BTreeMap;

use bromo_arch::CpuFeatures;
use bromo_gc::REGION_SIZE;
use bromo_jdk::{FlagOrigin, VmFlag, VmFlagValue};
use bromo_layout::{Bytes, object};

use super::flags::TABLE;
use super::{ExecutionMode, Flags, GivenFlag, Sharing, Verification, VmOptions, catalog, x64};

/// What the VM has made of the options that leave it a choice.
#[derive(Clone, Copy)]
pub(crate) struct Choices {
    pub least_heap: Bytes,
    pub initial_heap: Bytes,
    pub largest_heap: Bytes,
    pub initial_eden: Bytes,
    pub parallel_workers: usize,
    pub concurrent_workers: usize,
    pub compiler_threads: usize,
    pub baseline_threshold: u32,
    pub compile_threshold: u32,
    pub uses_archive: bool,
}

/// Cheap to make, since every start has one and few ask for its list.
#[derive(Clone)]
pub(crate) struct FlagReport {
    release: u32,
    flags: Flags,
    given: Vec<GivenFlag>,
    execution: ExecutionMode,
    verification: Verification,
    sharing: Sharing,
    reduce_signal_usage: bool,
    choices: Choices,
}

type Listing = BTreeMap<&'static str, VmFlag>;

impl FlagReport {
    pub fn new(release: u32, options: &VmOptions, choices: Choices) -> Self {
        Self {
            release,
            flags: options.flags.clone(),
            given: options.given_flags.clone(),
            execution: options.execution,
            verification: options.verification,
            sharing: options.sharing,
            reduce_signal_usage: options.reduce_signal_usage,
            choices,
        }
    }

    /// In order of name.
    pub fn list(&self) -> Vec<VmFlag> {
        let mut listing = declared(self.release, &self.flags);
        for given in &self.given {
            let Some(flag) = listing.get_mut(given.name.as_str()) else { continue };
            let is_own = TABLE.iter().any(|own| own.name == flag.name);
            if !is_own && let Some(value) = catalog::parse_value(flag.type_name, &given.value) {
                flag.value = value;
            }
            flag.origin = given.origin;
        }
        let numbers = self.numbers().into_iter().map(|(name, number)| (name, VmFlagValue::Number(number as i128)));
        let switches = self.switches().into_iter().map(|(name, is_on)| (name, VmFlagValue::Switch(is_on)));
        for (name, value) in numbers.chain(switches) {
            if let Some(flag) = listing.get_mut(name).filter(|flag| flag.value != value) {
                flag.value = value;
                if flag.origin == FlagOrigin::Default {
                    flag.origin = FlagOrigin::Ergonomic;
                }
            }
        }
        // Tools learn the collector from the flags that are not at their defaults.
        if let Some(flag) = listing.get_mut("UseG1GC").filter(|flag| flag.origin == FlagOrigin::Default)
            && self.flags.use_g1_gc
        {
            flag.origin = FlagOrigin::Ergonomic;
        }
        listing.into_values().collect()
    }

    /// What the optimiser uses.
    fn cpu(&self) -> CpuFeatures {
        let all = if self.flags.use_cpu_features { CpuFeatures::detect() } else { CpuFeatures::default() };
        all.with_vectors_up_to(self.flags.max_vector_size)
    }

    /// These hold whatever has been asked for.
    fn numbers(&self) -> Vec<(&'static str, usize)> {
        let (flags, choices) = (&self.flags, &self.choices);
        let largest_young = flags.max_new_size.unwrap_or(u64::MAX).min(choices.largest_heap.0 as u64);
        let mut numbers = vec![
            ("MinHeapSize", choices.least_heap.max(REGION_SIZE).0),
            ("InitialHeapSize", choices.initial_heap.0),
            ("MaxHeapSize", choices.largest_heap.0),
            ("NewSize", choices.initial_eden.0),
            ("MaxNewSize", largest_young as usize),
            ("G1HeapRegionSize", if flags.use_g1_gc { REGION_SIZE.0 } else { 0 }),
            ("ParallelGCThreads", choices.parallel_workers),
            ("ConcGCThreads", choices.concurrent_workers),
            ("CICompilerCount", choices.compiler_threads),
            ("BaselineThreshold", choices.baseline_threshold as usize),
            ("CompileThreshold", choices.compile_threshold as usize),
            ("ObjectAlignmentInBytes", object::ALIGNMENT.0),
        ];
        numbers.extend(x64::numbers(self.cpu()));
        if self.given.iter().all(|given| given.name != "SoftMaxHeapSize") {
            numbers.push(("SoftMaxHeapSize", choices.largest_heap.0));
        }
        numbers
    }

    /// So do these.
    fn switches(&self) -> Vec<(&'static str, bool)> {
        let mut switches = vec![
            ("UseSerialGC", false),
            ("UseParallelGC", false),
            ("UseShenandoahGC", false),
            ("UseZGC", false),
            ("UseCompressedOops", true),
            ("UseCompressedClassPointers", true),
            ("CompactStrings", true),
            ("SegmentedCodeCache", false),
            ("UseCompiler", self.execution != ExecutionMode::Interpret),
            ("UseInterpreter", self.execution != ExecutionMode::Compile),
            ("TieredCompilation", self.execution != ExecutionMode::Interpret),
            ("BytecodeVerificationLocal", self.verification == Verification::All),
            ("BytecodeVerificationRemote", self.verification != Verification::None),
            ("UseSharedSpaces", self.choices.uses_archive),
            ("RequireSharedSpaces", self.sharing == Sharing::On),
            ("ReduceSignalUsage", self.reduce_signal_usage),
            ("UseAES", CpuFeatures::detect().has_aes()),
            ("UseFMA", self.cpu().has_fused_multiply_add()),
        ];
        switches.extend(x64::switches());
        switches
    }
}

/// The answer to `-XX:+PrintFlagsInitial`.
pub fn initial_flags(release: u32) -> String {
    VmFlag::table(declared(release, &Flags::default()).values())
}

/// HotSpot's flags that are not locked, at their defaults, and bromo's as `flags` has them.
fn declared(release: u32, flags: &Flags) -> Listing {
    let is_locked = |category: &str| {
        (category.ends_with("diagnostic") && !flags.unlock_diagnostic_vm_options)
            || (category.ends_with("experimental") && !flags.unlock_experimental_vm_options)
    };
    let mut listing = Listing::new();
    for entry in catalog::all().filter(|entry| entry.is_in(release) && !is_locked(entry.category)) {
        let flag = new_flag(entry.name, entry.type_name, entry.category, entry.default);
        listing.extend(flag.map(|flag| (flag.name, flag)));
    }
    for own in TABLE {
        let text = (own.show)(flags);
        let theirs = listing.get(own.name).map(|flag| (flag.type_name, flag.category));
        let (type_name, category) = theirs.unwrap_or((own.type_name(), "product"));
        let flag = new_flag(own.name, type_name, category, &text)
            .or_else(|| new_flag(own.name, own.type_name(), category, &text));
        match flag {
            Some(flag) => _ = listing.insert(own.name, flag),
            // It is left to the VM, which HotSpot's default says too.
            None if theirs.is_some() => {}
            None => listing.extend(new_flag(own.name, type_name, category, "0").map(|flag| (own.name, flag))),
        }
    }
    listing
}

fn new_flag(name: &'static str, type_name: &'static str, category: &'static str, text: &str) -> Option<VmFlag> {
    let value = catalog::parse_value(type_name, text)?;
    Some(VmFlag { name, type_name, category, value, origin: FlagOrigin::Default })
}
