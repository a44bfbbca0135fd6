//! Code from an archive.
//!
//! A dump compiles what a training run found hot. Metadata and cells have the same addresses in every run, so the code
//! needs no relocation. It is copied out when its method gets warm, if what it assumes holds by then.

mod dumping;
mod encoding;
mod foresight;
mod profiles;
mod sampler;

use std::sync::OnceLock;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};

use bromo_interpreter::BaselineCode;
use bromo_layout::{Bci, BodyId, ClassId, MethodId};
use bromo_runtime::{Budget, Compiler, FastPaths, OsrEntry, TrapReason};
pub use dumping::{CodeTarget, Training};
use encoding::Entry;
pub(super) use foresight::Foresight;
pub use sampler::Sampler;
pub(super) use sampler::Standing;

use super::tiering::History;
use super::{Optimized, installation};
use crate::snapshot::words::Reader;
use crate::{ExecutionMode, Set, Thread, Vm};

/// The calls and loop trips after which a method takes its archived code. One that runs less is cheaper to interpret.
pub(crate) const COUNTDOWN: u32 = 10;

struct Section {
    signature: &'static [u8],
    /// Pairs of words in order: a method, and where its entry lies.
    index: &'static [[[u8; 4]; 2]],
    entries: &'static [u8],
}

#[derive(Default)]
pub(crate) struct Archived {
    section: OnceLock<Section>,
    fits: OnceLock<bool>,
    /// A class has been redefined, and any of the code may have inlined it.
    is_closed: AtomicBool,
    /// The archived classes that this run does without.
    dropped: OnceLock<Set<ClassId>>,
    /// How much provisional code has been installed.
    provisional: AtomicUsize,
}

/// All that code depends on apart from the classes. `None` if the compiler cannot tell.
fn signature(compiler: &dyn Compiler, fast_paths: FastPaths) -> Option<String> {
    Some(format!("{fast_paths:?}\n{}", compiler.signature()?))
}

impl Archived {
    /// # Safety
    /// The bytes are empty, or from the dump of the metadata that is mapped.
    pub unsafe fn restore(&self, vm: &Vm, bytes: &'static [u8]) {
        if bytes.is_empty() {
            return;
        }
        // SAFETY: the caller's contract.
        let mut words = unsafe { Reader::new(bytes) };
        let (signature, index) = (words.bytes(), words.bytes().as_chunks().0.as_chunks().0);
        self.section.get_or_init(|| Section { signature, index, entries: words.bytes() });
        if log::log_enabled!(target: "cds", log::Level::Info) {
            self.fits(vm);
        }
    }

    pub fn close(&self) {
        if self.section.get().is_some() && !self.is_closed.swap(true, Ordering::Relaxed) {
            log::info!(target: "cds", "No more archived code is used, since a class has been redefined");
        }
    }

    pub fn do_without(&self, classes: Set<ClassId>) {
        self.dropped.get_or_init(|| classes);
    }

    fn obstacle(vm: &Vm, section: &Section) -> Option<&'static str> {
        let options = &vm.options;
        let Some(compiler) = vm.compilation.compiler.as_deref() else { return Some("the optimiser is off") };
        let is_restricted = !options.compile_only.is_unset() || !options.compile_exclude.is_unset();
        if options.mode != ExecutionMode::Mixed || options.budget != Budget::Full || is_restricted {
            return Some("an option chooses what is compiled");
        }
        let own = signature(compiler, vm.fast_paths).unwrap_or_default();
        match own.as_bytes() {
            own if own == section.signature => None,
            _ if !section.signature.starts_with(format!("{:?}\n", vm.fast_paths).as_bytes()) => {
                Some("it has another collector's barriers")
            }
            _ => Some("it is for other CPU features, or another compiler or its options"),
        }
    }

    fn fits(&self, vm: &Vm) -> bool {
        let Some(section) = self.section.get() else { return false };
        *self.fits.get_or_init(|| {
            let (obstacle, count) = (Self::obstacle(vm, section), section.index.len());
            match obstacle {
                None => log::info!(target: "cds", "Using the archived profiles and code of {count} methods"),
                Some(why) => log::info!(target: "cds", "Using the archived profiles but not the code, since {why}"),
            }
            obstacle.is_none()
        })
    }

    fn find(&self, method: MethodId) -> Option<Entry> {
        let section = self.section.get().filter(|_| !self.is_closed.load(Ordering::Relaxed))?;
        let found = section.index.binary_search_by_key(&method.bits(), |[key, _]| u32::from_le_bytes(*key)).ok()?;
        let offset = u32::from_le_bytes(section.index[found][1]) as usize;
        // SAFETY: the contract of `restore`, and the index says that an entry starts there.
        Some(Entry::read(&mut unsafe { Reader::new(&section.entries[offset..]) }))
    }

    /// The speculations that failed in the training run.
    pub(super) fn traps(&self, method: MethodId) -> Vec<((Bci, TrapReason), u32)> {
        self.find(method).map(|entry| entry.traps).unwrap_or_default()
    }

    pub(super) fn baseline(&self, vm: &Vm, method: MethodId) -> Option<BaselineCode> {
        self.find(method).filter(|_| self.fits(vm)).map(|entry| entry.baseline())
    }

    /// Installs the optimised code for an entry point, the first time that it is asked for. Returns whether it has.
    pub(super) fn install(&self, thread: &Thread, body: BodyId, osr: Option<OsrEntry>) -> bool {
        let (compilation, method) = (&thread.vm.compilation, body.method);
        let piece = self.find(method).and_then(|entry| entry.optimized.into_iter().find(|piece| piece.osr == osr));
        let Some(piece) = piece.filter(|_| self.fits(thread.vm)) else { return false };
        let is_first = |history: &mut History| history.note_wanted(osr);
        if !is_first(compilation.state.lock().history(compilation, method)) {
            return false;
        }
        let (code, sources) = piece.decode();
        let is_stale = self.dropped.get().is_some_and(|dropped| sources.iter().any(|class| dropped.contains(class)));
        let standing = if piece.is_provisional { Standing::provisional() } else { Standing::default() };
        let build = |start, code, _: &[_]| Optimized::new(method, osr, start, code, Box::default(), sources, standing);
        match (!is_stale).then(|| installation::install(thread, code, build)) {
            Some(Ok(Some(code))) => {
                self.provisional.fetch_add(piece.is_provisional.into(), Ordering::Relaxed);
                compilation.report.archived(&code);
                return true;
            }
            Some(Ok(None)) => compilation.report.left_out(method, "the classes differ from what it assumes"),
            Some(Err(failure)) => compilation.report.left_out(method, &failure.0),
            None => compilation.report.left_out(method, "it has inlined a class from a jar that has changed"),
        }
        false
    }
}
