//! The contract with whatever stores an archive of a booted VM.

use std::io::{self, Read};

use bromo_layout::{Address, Bytes};

/// No archived object straddles a multiple of this, or takes as much as half of it.
pub const IMAGE_CHUNK: Bytes = Bytes::mib(1);

/// The parts of an archive. Only the VM knows what is in them.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Section {
    /// The arenas, which are used where they lie.
    Metadata,
    /// Objects, which are used where they lie, at the start of the heap.
    Heap,
    /// What the VM keeps outside the arenas and the heap.
    Tables,
    /// The system properties that the archive has depended on, one on each line.
    Properties,
    /// The jars that it has depended on.
    ClassPath,
    /// The module options and jars that it has depended on.
    ModulePath,
    /// A list of its classes, for tools.
    Inventory,
    /// Compiled code. The arenas have its directory.
    Code,
}

impl Section {
    pub const ALL: [Self; 8] = [
        Self::Metadata,
        Self::Heap,
        Self::Tables,
        Self::Properties,
        Self::ClassPath,
        Self::ModulePath,
        Self::Inventory,
        Self::Code,
    ];
}

/// The bytes of each [`Section`], in order.
pub type Sections = [Vec<u8>; Section::ALL.len()];

/// Fills a buffer from an offset in a section.
pub type SectionReader = Box<dyn Fn(u64, &mut [u8]) -> io::Result<()> + Send + Sync>;

/// The stored state of a booted VM.
///
/// # Safety
/// The VM maps the sections and runs their code without checks. They must be the very bytes that a dump has made, in
/// this build of the VM and on this JDK.
pub unsafe trait Archive: Send + Sync {
    fn section(&self, section: Section) -> &[u8];

    /// For reading parts of a section when the archive itself is gone.
    fn reader(&self, section: Section) -> io::Result<SectionReader> {
        let bytes = self.section(section).to_vec();
        Ok(Box::new(move |offset, buffer| bytes.get(offset as usize..).unwrap_or_default().read_exact(buffer)))
    }

    /// Maps a section at `start`, for good. Writes to it stay in this process.
    ///
    /// # Safety
    /// The caller has reserved the whole pages that the section will take, and they hold nothing.
    unsafe fn map(&self, section: Section, start: Address) -> io::Result<()>;
}
