//! Making an archive of a VM that has only interpreted, on one thread, and starting another VM from it.
//!
//! Metadata is stored as it lies, since it has the same addresses in every process. Nothing that is written depends on an
//! address outside it, or on the order of a hash table.

mod dependents;
mod entries;
mod heap;
mod prefault;
pub mod words;

use bromo_layout::address_space::{Range, arenas, suits_archives};
use bromo_layout::{Arena, Bytes, ClassId, MethodId};
use bromo_os::page_size;
use bromo_runtime::{Archive, DumpRequest, Dumper, Section, Sections};
pub use heap::Inspection;
use words::{Reader, Writer};

use crate::{Handle, StartError, Thread, Vm};

const ADDRESSES_TAKEN: &str = "something else in the process has the addresses that an archive needs";

/// What the class library gave to [`Thread::save_archive`].
pub struct Restored {
    pub root: Option<Handle<'static>>,
    pub data: Vec<u8>,
}

impl Thread<'_> {
    /// Has `dumper` make an archive of this VM, which the calling thread has just started for that.
    pub fn run_dumper(&mut self, dumper: &dyn Dumper, request: &DumpRequest<'_>) -> Result<Sections, String> {
        let vm = self.vm;
        self.blocked(|| dumper.dump(vm, request))
    }

    /// The VM cannot go on afterwards. `inspect` may object to any object that is kept; the error then has a path to it.
    /// `first_used` are the classes that every start will use.
    pub fn save_archive(
        &mut self,
        root: Handle,
        data: &[u8],
        first_used: &[ClassId],
        inspect: Inspection<'_>,
    ) -> Result<Sections, String> {
        if !suits_archives() {
            return Err(ADDRESSES_TAKEN.into());
        }
        let (vm, mut tables, mut sections) = (self.vm, Writer::default(), Sections::default());
        let end_of_classes = arenas().start + Arena::high_water_mark();
        vm.classes.save(&mut tables)?;
        vm.resolution.save(&mut tables);
        vm.strings.save(&mut tables).map_err(|_| "the space for classes is full")?;
        let lookup_tables = Range { start: end_of_classes, end: arenas().start + Arena::high_water_mark() };
        let mut head = Writer::default();
        prefault::save(first_used, lookup_tables, &mut head);
        vm.known().save(&mut tables);
        vm.compilation.archived.save(&mut tables);
        entries::save(self, &mut tables);
        tables.bytes(data);
        let image = heap::save(self, root, inspect, &mut tables)?;
        // SAFETY: the arenas are mapped up to there, and no other thread is attached.
        let metadata = unsafe { std::slice::from_raw_parts(arenas().start.as_ptr(), Arena::high_water_mark().0) };
        sections[Section::Metadata as usize] = metadata.to_vec();
        sections[Section::Heap as usize] = image;
        sections[Section::Tables as usize] = [head.finish(), tables.finish()].concat();
        Ok(sections)
    }

    /// Whether the method has been called, in a VM that has not started from an archive.
    pub fn has_called(&self, method: MethodId) -> bool {
        method.entry() != entries::first_call()
    }
}

fn misfit() -> StartError {
    StartError("the archive does not fit this VM".into())
}

fn unmapped(cause: std::io::Error) -> StartError {
    StartError(format!("cannot map the archive: {cause}"))
}

/// Takes the place of loading the core classes and installing the interpreter, in a VM that has no metadata yet.
pub(crate) fn restore(thread: &mut Thread<'static>, archive: &dyn Archive) -> Result<Restored, StartError> {
    if !suits_archives() {
        return Err(StartError(ADDRESSES_TAKEN.into()));
    }
    let vm: &'static Vm = thread.vm;
    let size = Bytes(archive.section(Section::Metadata).len()).align_up(page_size());
    // SAFETY: the archive is whole and from this build, so its tables are what `save_archive` wrote.
    let mut tables = unsafe { Reader::new(archive.section(Section::Tables)) };
    if !Arena::set_aside(size) {
        return Err(misfit());
    }
    // SAFETY: that much has just been set aside.
    unsafe { archive.map(Section::Metadata, arenas().start) }.map_err(unmapped)?;
    prefault::start(&mut tables);
    vm.classes.restore(&mut tables);
    vm.resolution.restore(&mut tables);
    vm.strings.restore(&mut tables);
    crate::classes::Known::restore(thread, &mut tables)
        .map_err(|_| StartError("the archive lacks a core class".into()))?;
    vm.compilation.archived.restore(vm, &mut tables, archive).map_err(unmapped)?;
    vm.compilation.install_interpreter(vm);
    entries::restore(thread, &mut tables)?;
    let data = tables.bytes().to_vec();
    let root = heap::restore(thread, archive, &mut tables)?;
    // The archived objects have had the first hashes of this sequence.
    thread.mutator.seed_hashes(u64::MAX);
    Ok(Restored { root, data })
}
