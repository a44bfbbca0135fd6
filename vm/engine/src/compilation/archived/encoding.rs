//! How an archive stores one method's code, with the tables that go with it.

use bromo_layout::{Bci, ClassId};
use bromo_runtime::{Assumption, BaselineCode, Generated, OsrEntry, SectionReader, TrapReason};

use super::store::Extent;
use crate::archive::words::{Reader, Writer};
use crate::compilation::debug_info::{DebugInfo, read_constant};
use crate::compilation::installation::PackedCode;

/// A method's part of the directory.
pub(super) struct Entry {
    pub traps: Vec<((Bci, TrapReason), u32)>,
    pub optimized: Vec<Piece>,
    baseline: Extent,
}

/// The optimised code for one entry point.
pub(super) struct Piece {
    pub osr: Option<OsrEntry>,
    pub is_provisional: bool,
    contents: Extent,
}

/// What a dump has compiled for one entry point. Its constants are in cells that last.
pub(super) struct Compiled {
    pub osr: Option<OsrEntry>,
    pub is_provisional: bool,
    pub code: PackedCode,
    pub sources: Box<[ClassId]>,
}

impl Entry {
    pub fn write(
        (directory, section): (&mut Writer, &mut Vec<u8>),
        traps: &[(Bci, TrapReason, u32)],
        optimized: &[Compiled],
        baseline: &BaselineCode,
    ) {
        directory.list(traps, |words, &(bci, reason, count)| words.words([bci, reason as u32, count]));
        directory.list(optimized, |directory, piece| {
            directory.list(piece.osr, |words, osr| words.words([osr.bci, osr.locks.into()]));
            directory.word(piece.is_provisional.into());
            let contents = Extent::append(section, |words| {
                write_code(words, &piece.code);
                words.sorted(&piece.sources, |words, &class| words.id(class));
            });
            contents.write(directory);
        });
        let contents = Extent::append(section, |words| {
            words.bytes(&baseline.bytes);
            words.list(&baseline.entries, |words, &(bci, offset)| words.words([bci, offset]));
        });
        contents.write(directory);
    }

    pub fn read(directory: &mut Reader<'_>) -> Self {
        let piece = |words: &mut Reader<'_>| Piece {
            osr: words.optional(|words| OsrEntry { bci: words.word(), locks: words.word() as u16 }),
            is_provisional: words.word() != 0,
            contents: Extent::read(words),
        };
        Self {
            traps: directory.list(|words| ((words.word(), read_reason(words)), words.word())),
            optimized: directory.list(piece),
            baseline: Extent::read(directory),
        }
    }

    pub fn baseline(&self, section: &SectionReader) -> Option<BaselineCode> {
        self.baseline.decode(section, |words| BaselineCode {
            bytes: words.bytes().to_vec(),
            entries: words.list(|words| (words.word(), words.word())),
        })
    }
}

impl Piece {
    /// The code, and the classes whose bytecode it was made from.
    pub fn decode(&self, section: &SectionReader) -> Option<(PackedCode, Box<[ClassId]>)> {
        self.contents.decode(section, |words| (read_code(words), words.list(Reader::id)))
    }
}

pub(super) fn write_generated(words: &mut Writer, code: &Generated) {
    words.bytes(&code.bytes);
    words.list(&code.entries, |words, &(cell, offset)| words.words([cell, offset]));
}

pub(super) fn read_generated(words: &mut Reader<'_>) -> Generated {
    Generated { bytes: words.bytes().to_vec(), entries: words.list(|words| (words.word(), words.word())) }
}

fn read_reason(words: &mut Reader<'_>) -> TrapReason {
    TrapReason::ALL[words.word() as usize]
}

fn write_code(words: &mut Writer, code: &PackedCode) {
    words.bytes(&code.bytes);
    code.debug_info.save(words);
    words.list(&code.null_checks, |words, &(at, target)| words.words([at, target]));
    words.list(&code.assumptions, |words, assumption| match *assumption {
        Assumption::UniqueTarget { class, method, target } => {
            words.words([0, class.bits(), method.bits(), target.bits()])
        }
        Assumption::UniqueSubtype { class, only } => words.words([1, class.bits(), only.bits()]),
        Assumption::CallSiteTarget { site, target } => words.words([2, site.0.bits(), target.0.bits()]),
    });
}

fn read_code(words: &mut Reader<'_>) -> PackedCode {
    PackedCode {
        bytes: words.bytes().to_vec(),
        debug_info: DebugInfo::restore(words),
        null_checks: words.list(|words| (words.word(), words.word())),
        assumptions: words.list(|words| match words.word() {
            0 => Assumption::UniqueTarget { class: words.id(), method: words.id(), target: words.id() },
            1 => Assumption::UniqueSubtype { class: words.id(), only: words.id() },
            _ => Assumption::CallSiteTarget { site: read_constant(words), target: read_constant(words) },
        }),
        objects: Vec::new(),
    }
}
