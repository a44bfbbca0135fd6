//! How an archive stores one method's code, with the tables that go with it.

use bromo_interpreter::BaselineCode;
use bromo_layout::{Bci, ClassId};
use bromo_runtime::{
    Assumption, BoxCache, CompiledCode, ElidedLock, FrameState, Location, ObjectConstant, OsrEntry, Resumption,
    Safepoint, Scope, ScopeId, SectionReader, Trap, TrapReason, VirtualId, VirtualObject,
};

use super::store::Extent;
use crate::snapshot::words::{Reader, Writer};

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
    pub code: CompiledCode,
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
            Extent::append(section, directory, |words| {
                write_code(words, &piece.code);
                words.sorted(&piece.sources, |words, &class| words.id(class));
            });
        });
        Extent::append(section, directory, |words| {
            words.bytes(&baseline.bytes);
            words.list(&baseline.entries, |words, &(bci, offset)| words.words([bci, offset]));
        });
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
    pub fn decode(&self, section: &SectionReader) -> Option<(CompiledCode, Box<[ClassId]>)> {
        self.contents.decode(section, |words| (read_code(words), words.list(Reader::id)))
    }
}

fn read_reason(words: &mut Reader<'_>) -> TrapReason {
    TrapReason::ALL[words.word() as usize]
}

fn read_constant(words: &mut Reader<'_>) -> ObjectConstant {
    ObjectConstant(words.cell().expect("a constant has a cell"))
}

fn write_code(words: &mut Writer, code: &CompiledCode) {
    words.bytes(&code.bytes);
    words.list(&code.safepoints, write_safepoint);
    words.list(&code.scopes, write_scope);
    words.list(&code.virtual_objects, |words, object| {
        words.id(object.class);
        words.list(&object.fields, write_location);
        words.list(object.cache, |words, cache| words.words([cache.boxes.0.bits(), cache.first as u32]));
    });
    words.list(&code.implicit_null_checks, |words, &(at, target)| words.words([at, target]));
    words.list(&code.assumptions, |words, assumption| match *assumption {
        Assumption::UniqueTarget { class, method, target } => {
            words.words([0, class.bits(), method.bits(), target.bits()])
        }
        Assumption::UniqueSubtype { class, only } => words.words([1, class.bits(), only.bits()]),
        Assumption::CallSiteTarget { site, target } => words.words([2, site.0.bits(), target.0.bits()]),
    });
}

fn read_code(words: &mut Reader<'_>) -> CompiledCode {
    CompiledCode {
        bytes: words.bytes().to_vec(),
        safepoints: words.list(read_safepoint),
        scopes: words.list(read_scope),
        virtual_objects: words.list(|words| VirtualObject {
            class: words.id(),
            fields: words.list(read_location),
            cache: words.optional(|words| BoxCache { boxes: read_constant(words), first: words.word() as i32 }),
        }),
        implicit_null_checks: words.list(|words| (words.word(), words.word())),
        assumptions: words.list(|words| match words.word() {
            0 => Assumption::UniqueTarget { class: words.id(), method: words.id(), target: words.id() },
            1 => Assumption::UniqueSubtype { class: words.id(), only: words.id() },
            _ => Assumption::CallSiteTarget { site: read_constant(words), target: read_constant(words) },
        }),
        objects: Vec::new(),
    }
}

fn write_safepoint(words: &mut Writer, safepoint: &Safepoint) {
    words.word(safepoint.return_offset);
    words.list(&safepoint.references, write_location);
    words.word(safepoint.state.innermost.0 << 1 | u32::from(safepoint.state.resumption == Resumption::AfterCall));
    words.list(safepoint.landing_pad, Writer::word);
    words.list(safepoint.trap, |words, trap| words.words([trap.reason as u32, trap.method.bits(), trap.bci]));
}

fn read_safepoint(words: &mut Reader<'_>) -> Safepoint {
    let state = |word: u32| FrameState {
        innermost: ScopeId(word >> 1),
        resumption: if word & 1 == 0 { Resumption::Reexecute } else { Resumption::AfterCall },
    };
    Safepoint {
        return_offset: words.word(),
        references: words.list(read_location),
        state: state(words.word()),
        landing_pad: words.optional(Reader::word),
        trap: words.optional(|words| Trap { reason: read_reason(words), method: words.id(), bci: words.word() }),
    }
}

fn write_scope(words: &mut Writer, scope: &Scope) {
    words.words([scope.caller.map_or(0, |caller| caller.0 + 1), scope.body.bits(), scope.bci, scope.locks.into()]);
    words.list(&scope.slots, write_location);
    words.list(&scope.elided, |words, lock| {
        words.word(lock.index.into());
        write_location(words, &lock.object);
    });
}

fn read_scope(words: &mut Reader<'_>) -> Scope {
    Scope {
        caller: words.word().checked_sub(1).map(ScopeId),
        body: words.id(),
        bci: words.word(),
        locks: words.word() as u16,
        slots: words.list(read_location),
        elided: words.list(|words| ElidedLock { index: words.word() as u16, object: read_location(words) }),
    }
}

/// A location's first word has its kind in so many low bits, and any small operand above them.
const KIND_BITS: u32 = 4;

fn write_location(words: &mut Writer, location: &Location) {
    let (kind, operand, rest): (u32, i32, &[u32]) = match *location {
        Location::Dead => (0, 0, &[]),
        Location::Register(number) => (1, number.into(), &[]),
        Location::NarrowRegister(number) => (2, number.into(), &[]),
        Location::FloatRegister(number) => (3, number.into(), &[]),
        Location::DoubleRegister(number) => (4, number.into(), &[]),
        Location::Stack(offset) => (5, offset, &[]),
        Location::WideStack(offset) => (6, offset, &[]),
        Location::Virtual(id) => (7, id.0 as i32, &[]),
        Location::Narrow(bits) => (8, 0, &[bits]),
        Location::Wide(ref halves) => (9, 0, halves),
        Location::Object(constant) => (10, 0, &[constant.0.bits()]),
    };
    words.word((operand as u32) << KIND_BITS | kind);
    words.words(rest.iter().copied());
}

fn read_location(words: &mut Reader<'_>) -> Location {
    let word = words.word();
    let operand = word as i32 >> KIND_BITS;
    match word % (1 << KIND_BITS) {
        0 => Location::Dead,
        1 => Location::Register(operand as u8),
        2 => Location::NarrowRegister(operand as u8),
        3 => Location::FloatRegister(operand as u8),
        4 => Location::DoubleRegister(operand as u8),
        5 => Location::Stack(operand),
        6 => Location::WideStack(operand),
        7 => Location::Virtual(VirtualId(operand as u32)),
        8 => Location::Narrow(words.word()),
        9 => Location::Wide([words.word(), words.word()]),
        _ => Location::Object(read_constant(words)),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn locations_come_back_as_they_were() {
        use Location::*;
        let all = [Dead, Register(15), NarrowRegister(1), FloatRegister(2), DoubleRegister(3), Stack(-4096)];
        let all = [&all[..], &[WideStack(-8), Virtual(VirtualId(199)), Narrow(u32::MAX), Wide([1, u32::MAX])]].concat();
        let mut words = Writer::default();
        words.list(&all, write_location);
        let bytes = words.finish();
        // SAFETY: the bytes have just been written, and name no metadata.
        assert_eq!(unsafe { Reader::new(&bytes) }.list::<_, Vec<_>>(read_location), all);
    }
}
