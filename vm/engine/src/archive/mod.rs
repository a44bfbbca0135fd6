//! Making an archive of a VM that has only interpreted, on one thread, and starting another VM from it.
//!
//! Metadata is stored as it lies, since it has the same addresses in every process. Nothing that is written depends on an
//! address outside it, or on the order of a hash table.

mod dependents;
mod entries;
mod heap;
mod links;
mod prefault;

use bromo_layout::address_space::{Range, arenas, suits_archives};
use bromo_layout::saved::{self, Saved};
use bromo_layout::{Arena, Bytes, ClassId, MethodId};
use bromo_os::page_size;
use bromo_runtime::{Archive, DumpRequest, Dumper, Section, Sections};
pub use heap::Inspection;
use serde::{Deserialize, Serialize};

use crate::classes::id_table::SavedTable;
use crate::classes::saving::SavedClasses;
use crate::classes::{Known, SavedKnown};
use crate::compilation::archived::Directory;
use crate::resolution::SavedResolution;
use crate::{Handle, StartError, Thread, Vm};

const ADDRESSES_TAKEN: &str = "something else in the process has the addresses that an archive needs";

/// What each owner has saved. In the archive's section of tables, it follows the blocks to fault in.
#[derive(Serialize, Deserialize)]
struct Tables<'a> {
    #[serde(borrow)]
    classes: SavedClasses<'a>,
    resolution: SavedResolution,
    strings: SavedTable,
    known: SavedKnown,
    code: Option<Saved<Directory>>,
    entries: entries::SavedEntries,
    heap: heap::SavedHeap,
    library: &'a [u8],
}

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
        if !self.vm.options.is_dumping {
            return Err("this VM was not started for a dump".into());
        }
        if !suits_archives() {
            return Err(ADDRESSES_TAKEN.into());
        }
        let vm = self.vm;
        let end_of_classes = arenas().start + Arena::high_water_mark();
        let classes = vm.classes.save()?;
        let strings = vm.strings.save().map_err(|_| "the space for classes is full")?;
        let lookup_tables = Range { start: end_of_classes, end: arenas().start + Arena::high_water_mark() };
        let blocks = prefault::save(first_used, lookup_tables);
        let entries = entries::save(self);
        let (image, heap) = heap::save(self, root, inspect)?;
        let tables = Tables {
            classes,
            resolution: vm.resolution.save(),
            strings,
            known: vm.known().save(),
            code: vm.compilation.archived.save(),
            entries,
            heap,
            library: data,
        };

        let mut sections = Sections::default();
        // SAFETY: the arenas are mapped up to there, and no other thread is attached.
        let metadata = unsafe { std::slice::from_raw_parts(arenas().start.as_ptr(), Arena::high_water_mark().0) };
        sections[Section::Metadata as usize] = metadata.to_vec();
        sections[Section::Heap as usize] = image;
        sections[Section::Tables as usize] = saved::encode(&(blocks, tables));
        Ok(sections)
    }

    /// Whether the method has been called, in a VM that has not started from an archive.
    pub fn has_called(&self, method: MethodId) -> bool {
        method.entry() != entries::first_call()
    }
}

fn does_not_fit() -> StartError {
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
    if !Arena::set_aside(size) {
        return Err(does_not_fit());
    }
    // SAFETY: that much has just been set aside.
    unsafe { archive.map(Section::Metadata, arenas().start) }.map_err(unmapped)?;
    let (blocks, rest) = saved::decode_first(archive.section(Section::Tables)).ok_or_else(does_not_fit)?;
    prefault::start(blocks);
    let tables: Tables<'_> = saved::decode(rest).ok_or_else(does_not_fit)?;
    // SAFETY: by the contract of `Archive`, the tables are from the dump whose metadata has just been mapped.
    let root = unsafe {
        vm.classes.restore(tables.classes);
        vm.resolution.restore(tables.resolution);
        vm.strings.restore(tables.strings);
        Known::restore(thread, tables.known).map_err(|_| StartError("the archive lacks a core class".into()))?;
        vm.compilation.archived.restore(vm, tables.code, archive).map_err(unmapped)?;
        vm.compilation.install_interpreter(vm);
        entries::restore(thread, tables.entries)?;
        heap::restore(thread, archive, tables.heap)?
    };
    // The archived objects have had the first hashes of this sequence.
    thread.mutator.seed_hashes(u64::MAX);
    Ok(Restored { root, data: tables.library.to_vec() })
}
