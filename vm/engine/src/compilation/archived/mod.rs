//! Code from an archive.
//!
//! A dump compiles what a training run found hot. Metadata and cells have the same addresses in every run, so the code
//! needs no relocation. It is copied out when its method gets warm, if what it assumes holds by then.

mod dump_context;
mod dumping;
mod encoding;
mod profiles;
mod sampler;
mod store;

use std::io;
use std::sync::OnceLock;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};

use bromo_layout::saved::{self, Saved};
use bromo_layout::{AtomicMeta, Bci, BodyId, ClassId, MethodId, Slice};
use bromo_runtime::events::{ArchivedCodeRejected, CodeInstalled, CodeOrigin};
use bromo_runtime::{
    Archive, BaselineCode, Budget, Compiler, FastPaths, Generated, Interpreter, OsrEntry, Section, SectionReader,
    TrapReason,
};
pub(super) use dump_context::DumpContext;
pub use dumping::Training;
use encoding::{Entry, Piece};
pub use sampler::Sampler;
use store::Extent;

use super::installation;
use crate::code::{Optimized, SampleCount};
use crate::{ExecutionMode, Set, Thread, Vm};

#[repr(C)]
pub(crate) struct Directory {
    signature: Slice<u8>,
    interpreter: Extent,
    /// In order: a method, and where its entry starts.
    index: Slice<[u32; 2]>,
    entries: Slice<u8>,
}

#[derive(Default)]
pub(crate) struct Archived {
    directory: AtomicMeta<Directory>,
    /// Not set in a dump.
    section: OnceLock<SectionReader>,
    fits: OnceLock<bool>,
    /// A method has ceased to be an intrinsic, and any of the code may have expanded it.
    is_closed: AtomicBool,
    /// The archived classes that this run does without.
    dropped: OnceLock<Set<ClassId>>,
    /// How much provisional code has been installed.
    provisional: AtomicUsize,
}

/// All that code depends on apart from the classes, in three lines. `None` if the interpreter or the compiler cannot tell.
fn signature(fast_paths: FastPaths, interpreter: &dyn Interpreter, compiler: &dyn Compiler) -> Option<String> {
    Some(format!("{fast_paths:?}\n{:?}\n{}", interpreter.signature()?, compiler.signature()?))
}

fn is_redefined(class: ClassId) -> bool {
    class.version.load().is_some()
}

impl Archived {
    pub fn save(&self) -> Option<Saved<Directory>> {
        self.directory.load().map(Saved::from)
    }

    /// # Safety
    /// `saved` is from `archive`, whose metadata is mapped.
    pub unsafe fn restore(&self, vm: &Vm, saved: Option<Saved<Directory>>, archive: &dyn Archive) -> io::Result<()> {
        // SAFETY: the caller's contract.
        let Some(directory) = saved.map(|it| unsafe { it.get() }) else { return Ok(()) };
        let section = archive.reader(Section::Code)?;
        self.directory.store(directory);
        self.section.get_or_init(|| section);
        if log::log_enabled!(target: "cds", log::Level::Info) {
            self.code(vm);
        }
        Ok(())
    }

    /// For a dump: after how many calls and loop trips the method takes its code, if it has any. Copying the code takes
    /// about as long as interpreting that many, which is fewer for a long method.
    pub fn countdown(&self, method: MethodId) -> Option<u32> {
        const BYTECODES: usize = 3000;
        let least = if self.find(method)?.optimized.is_empty() { 40 } else { 10 };
        Some((BYTECODES / method.body().code.len().max(1)).clamp(least, 100) as u32)
    }

    pub fn stop_using_code(&self, reason: &str) {
        if self.section.get().is_some() && !self.is_closed.swap(true, Ordering::Relaxed) {
            log::info!(target: "cds", "No more archived code is used, since {reason}");
        }
    }

    pub fn set_dropped_classes(&self, classes: Set<ClassId>) {
        self.dropped.get_or_init(|| classes);
    }

    fn obstacle(vm: &Vm, directory: &Directory) -> Option<&'static str> {
        let options = &vm.options;
        let Some(compiler) = vm.compilation.compiler.as_deref() else { return Some("the optimiser is off") };
        let is_restricted = !options.compile_only.is_unset() || !options.compile_exclude.is_unset();
        if options.mode != ExecutionMode::Mixed || options.budget != Budget::Full || is_restricted {
            return Some("an option chooses what is compiled");
        }
        let interpreter = &*vm.compilation.interpreter;
        if signature(vm.fast_paths, interpreter, compiler).is_some_and(|own| *own.as_bytes() == *directory.signature) {
            return None;
        }
        let mut lines = directory.signature.split(|&byte| byte == b'\n');
        let mut next_is = |own: String| lines.next() == Some(own.as_bytes());
        if !next_is(format!("{:?}", vm.fast_paths)) {
            Some("it has another collector's barriers")
        } else if !interpreter.signature().is_some_and(|own| next_is(format!("{own:?}"))) {
            Some("it is for another interpreter")
        } else {
            Some("it is for other CPU features, or another compiler or its options")
        }
    }

    /// The section, if its code suits this run.
    fn code(&self, vm: &Vm) -> Option<&SectionReader> {
        let (directory, section) = self.directory.load().zip(self.section.get())?;
        let fits = self.fits.get_or_init(|| {
            let (obstacle, count) = (Self::obstacle(vm, &directory), directory.index.len());
            match obstacle {
                None => log::info!(target: "cds", "Using the archived profiles and code of {count} methods"),
                Some(why) => log::info!(target: "cds", "Using the archived profiles but not the code, since {why}"),
            }
            obstacle.is_none()
        });
        fits.then_some(section)
    }

    fn find(&self, method: MethodId) -> Option<Entry> {
        let is_current = !self.is_closed.load(Ordering::Relaxed) && !is_redefined(method.class());
        let directory = self.directory.load().filter(|_| is_current)?;
        let found = directory.index.binary_search_by_key(&method.bits(), |&[key, _]| key).ok()?;
        let [_, offset] = directory.index[found];
        saved::decode(directory.entries.get(offset as usize..)?)
    }

    /// The speculations that failed in the training run.
    pub(super) fn traps(&self, method: MethodId) -> Vec<((Bci, TrapReason), u32)> {
        self.find(method).map(|entry| entry.traps).unwrap_or_default()
    }

    pub(super) fn interpreter(&self, vm: &Vm) -> Option<Generated> {
        self.directory.load()?.interpreter.read(self.code(vm)?)
    }

    pub(super) fn baseline(&self, vm: &Vm, method: MethodId) -> Option<BaselineCode> {
        self.find(method)?.baseline(self.code(vm)?)
    }

    /// Why code that was made from the bytecode of `class` cannot be used.
    fn change_to(&self, vm: &Vm, class: ClassId) -> Option<&'static str> {
        if self.dropped.get().is_some_and(|dropped| dropped.contains(&class)) {
            Some("it has inlined a class from a jar that has changed")
        } else if is_redefined(class) {
            Some("it has inlined a class that has been redefined")
        } else if vm.compilation.probes.is_in_class(class) {
            Some("it has inlined a class that a debugger watches")
        } else {
            None
        }
    }

    /// Installs the optimised code for an entry point, the first time that it is asked for. Returns whether it has.
    pub(super) fn install(&self, thread: &Thread, body: BodyId, osr: Option<OsrEntry>) -> bool {
        let (compilation, method) = (&thread.vm.compilation, body.method);
        let is_wanted = |piece: &Piece| piece.osr == osr && piece.is_for_debugging == compilation.is_for_debugging();
        let piece = self.find(method).and_then(|entry| entry.optimized.into_iter().find(is_wanted));
        let Some((piece, section)) = piece.and_then(|piece| Some((piece, self.code(thread.vm)?))) else { return false };
        if !compilation.state.lock().history(compilation, method).note_wanted(osr) {
            return false;
        }
        let events = &thread.vm.events;
        let reject = |reason: &str| events.archived_code_rejected.publish(|| ArchivedCodeRejected { method, reason });
        // SAFETY: there is a section only once the directory has been restored from an archive.
        let Some((code, sources)) = (unsafe { piece.decode(section) }) else {
            reject("the archive can no longer be read");
            return false;
        };
        if let Some(change) = sources.iter().find_map(|&class| self.change_to(thread.vm, class)) {
            reject(change);
            return false;
        }
        let sample_count = if piece.is_provisional { SampleCount::provisional() } else { SampleCount::default() };
        let build =
            |start, code, _: &[_]| Optimized::new(method, osr, start, code, Box::default(), sources, sample_count);
        match installation::install(thread, code, build) {
            Ok(Some(code)) => {
                self.provisional.fetch_add(piece.is_provisional.into(), Ordering::Relaxed);
                let origin = CodeOrigin::Archived(code.entry_point());
                events.code_installed.publish(|| CodeInstalled { start: code.start, size: code.size, origin });
                return true;
            }
            Ok(None) => reject("the classes differ from what it assumes"),
            Err(failure) => reject(&failure.0),
        }
        false
    }
}
