//! How an archive stores one method's code, with the tables that go with it.

use bromo_layout::saved::Saved;
use bromo_layout::{Bci, Cell, Class, ClassId, Method};
use bromo_runtime::{Assumption, BaselineCode, ObjectConstant, OsrEntry, SectionReader, TrapReason};
use serde::{Deserialize, Serialize};

use super::store::Extent;
use crate::code::PackedCode;
use crate::code::debug_info::DebugInfo;

/// A method's part of the directory.
#[derive(Serialize, Deserialize)]
pub(super) struct Entry {
    pub traps: Vec<((Bci, TrapReason), u32)>,
    pub optimized: Vec<Piece>,
    baseline: Extent,
}

/// The optimised code for one entry point.
#[derive(Serialize, Deserialize)]
pub(super) struct Piece {
    pub osr: Option<OsrEntry>,
    pub is_provisional: bool,
    pub is_for_debugging: bool,
    contents: Extent,
}

/// What a dump has compiled for one entry point. Its constants are in cells that last.
pub(super) struct Compiled {
    pub osr: Option<OsrEntry>,
    pub is_provisional: bool,
    pub is_for_debugging: bool,
    pub code: PackedCode,
    pub sources: Box<[ClassId]>,
}

#[derive(Serialize, Deserialize)]
struct SavedCode {
    #[serde(with = "serde_bytes")]
    bytes: Vec<u8>,
    debug_info: DebugInfo,
    null_checks: Box<[(u32, u32)]>,
    assumptions: Vec<SavedAssumption>,
    sources: Vec<Saved<Class>>,
}

#[derive(Serialize, Deserialize)]
enum SavedAssumption {
    UniqueTarget { class: Saved<Class>, method: Saved<Method>, target: Saved<Method> },
    UniqueSubtype { class: Saved<Class>, only: Saved<Class> },
    CallSiteTarget { site: Cell, target: Cell },
}

impl Entry {
    /// Appends the method's code to `section`.
    pub fn store(
        section: &mut Vec<u8>,
        traps: &[(Bci, TrapReason, u32)],
        optimized: Vec<Compiled>,
        baseline: &BaselineCode,
    ) -> Self {
        Self {
            traps: traps.iter().map(|&(bci, reason, count)| ((bci, reason), count)).collect(),
            optimized: optimized.into_iter().map(|compiled| Piece::store(section, compiled)).collect(),
            baseline: Extent::append(section, baseline),
        }
    }

    pub fn baseline(&self, section: &SectionReader) -> Option<BaselineCode> {
        self.baseline.read(section)
    }
}

impl Piece {
    fn store(section: &mut Vec<u8>, compiled: Compiled) -> Self {
        let Compiled { osr, is_provisional, is_for_debugging, code, sources } = compiled;
        let saved = SavedCode {
            bytes: code.bytes,
            debug_info: code.debug_info,
            null_checks: code.null_checks,
            assumptions: code.assumptions.into_iter().map(SavedAssumption::new).collect(),
            sources: Saved::sorted(sources),
        };
        Self { osr, is_provisional, is_for_debugging, contents: Extent::append(section, &saved) }
    }

    /// The code, and the classes whose bytecode it was made from.
    ///
    /// # Safety
    /// The piece is from the dump whose metadata is mapped.
    pub unsafe fn decode(&self, section: &SectionReader) -> Option<(PackedCode, Box<[ClassId]>)> {
        let SavedCode { bytes, debug_info, null_checks, assumptions, sources } = self.contents.read(section)?;
        // SAFETY: the caller's contract, and the checksum has shown these to be the piece's bytes.
        let (assumptions, sources) =
            unsafe { (assumptions.into_iter().map(|it| it.restore()).collect(), Saved::get_all(sources)) };
        Some((PackedCode { bytes, debug_info, null_checks, assumptions, objects: Vec::new() }, sources.into()))
    }
}

impl SavedAssumption {
    fn new(assumption: Assumption) -> Self {
        match assumption {
            Assumption::UniqueTarget { class, method, target } => {
                Self::UniqueTarget { class: class.into(), method: method.into(), target: target.into() }
            }
            Assumption::UniqueSubtype { class, only } => Self::UniqueSubtype { class: class.into(), only: only.into() },
            Assumption::CallSiteTarget { site, target } => Self::CallSiteTarget { site: site.0, target: target.0 },
        }
    }

    /// # Safety
    /// It is from the dump whose metadata is mapped.
    unsafe fn restore(self) -> Assumption {
        // SAFETY: the caller's contract.
        unsafe {
            match self {
                Self::UniqueTarget { class, method, target } => {
                    Assumption::UniqueTarget { class: class.get(), method: method.get(), target: target.get() }
                }
                Self::UniqueSubtype { class, only } => {
                    Assumption::UniqueSubtype { class: class.get(), only: only.get() }
                }
                Self::CallSiteTarget { site, target } => {
                    Assumption::CallSiteTarget { site: ObjectConstant(site), target: ObjectConstant(target) }
                }
            }
        }
    }
}
