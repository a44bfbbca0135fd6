//! What the engine knows of optimised code at its safepoints: the references, and the frames that it stands for.
//!
//! As a compiler returns them, these tables are several times the size of the code, and few entries are ever read. So
//! they are packed into one run of records, which is read in place. An archive holds the same bytes.

mod location;
mod packing;
mod record;
#[cfg(test)]
mod tests;

use bromo_layout::{Bci, BodyId};
use bromo_runtime::{BoxCache, ElidedLock, Location, Resumption, Trap, TrapReason, VirtualId, VirtualObject};
use record::Reader;
use serde::{Deserialize, Serialize};

#[derive(Serialize, Deserialize)]
pub(crate) struct DebugInfo {
    /// In order: the offset of a return address, and its record.
    safepoints: Box<[(u32, Position)]>,
    virtual_objects: Box<[Position]>,
    #[serde(with = "serde_bytes")]
    records: Box<[u8]>,
}

/// The offset of a record. None lies at zero.
#[derive(Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
struct Position(u32);

/// The bits below a safepoint's scope, in the same word.
const AFTER_CALL: u32 = 1;
const HAS_TRAP: u32 = 2;

impl DebugInfo {
    #[inline]
    fn record(&self, position: Position) -> Reader<'_> {
        // SAFETY: each kind of record is read as it was packed, and code keeps the metadata that it names.
        unsafe { Reader::new(&self.records[position.0 as usize..]) }
    }

    #[inline]
    fn list<'a, T>(
        &'a self,
        position: Position,
        read: impl Fn(&mut Reader<'a>) -> T,
    ) -> impl ExactSizeIterator<Item = T> {
        let mut words = self.record(position);
        (0..words.word()).map(move |_| read(&mut words))
    }

    pub fn safepoint_near(&self, offset: u32) -> Option<Safepoint<'_>> {
        let index = self.safepoints.partition_point(|&(at, _)| at < offset);
        self.safepoint(self.safepoints.get(index).or(self.safepoints.last())?.0)
    }

    /// `offset` is that of a return address.
    #[inline]
    pub fn safepoint(&self, offset: u32) -> Option<Safepoint<'_>> {
        let index = self.safepoints.binary_search_by_key(&offset, |&(at, _)| at).ok()?;
        let mut words = self.record(self.safepoints[index].1);
        let (state, references, landing_pad) = (words.word(), Position(words.word()), words.word());
        let trap = || Trap { reason: TrapReason::ALL[words.word() as usize], method: words.id(), bci: words.word() };
        Some(Safepoint {
            info: self,
            innermost: Position(state & !(AFTER_CALL | HAS_TRAP)),
            references,
            resumption: if state & AFTER_CALL == 0 { Resumption::Reexecute } else { Resumption::AfterCall },
            landing_pad: landing_pad.checked_sub(1),
            trap: (state & HAS_TRAP != 0).then(trap),
        })
    }

    #[inline]
    fn scope(&self, position: Position) -> Scope<'_> {
        let mut words = self.record(position);
        Scope {
            info: self,
            caller: Some(Position(words.word())).filter(|caller| caller.0 != 0),
            body: words.id(),
            bci: words.word(),
            slots: Position(words.word()),
            monitors: Position(words.word()),
        }
    }

    pub fn virtual_object(&self, id: VirtualId) -> VirtualObject {
        let mut words = self.record(self.virtual_objects[id.0 as usize]);
        VirtualObject {
            class: words.id(),
            fields: (0..words.word()).map(|_| location::read(&mut words)).collect(),
            cache: (words.word() != 0).then(|| BoxCache { boxes: words.constant(), first: words.word() as i32 }),
        }
    }
}

/// See [`bromo_runtime::Safepoint`].
#[derive(Clone, Copy)]
pub(crate) struct Safepoint<'a> {
    info: &'a DebugInfo,
    innermost: Position,
    references: Position,
    pub resumption: Resumption,
    pub landing_pad: Option<u32>,
    pub trap: Option<Trap>,
}

impl<'a> Safepoint<'a> {
    #[inline]
    pub fn references(self) -> impl Iterator<Item = Location> {
        self.info.list(self.references, location::read)
    }

    #[inline]
    pub fn innermost(self) -> Scope<'a> {
        self.info.scope(self.innermost)
    }

    /// The innermost, and then its callers.
    #[inline]
    pub fn scopes(self) -> impl Iterator<Item = Scope<'a>> {
        std::iter::successors(Some(self.innermost()), |inner| inner.caller.map(|caller| inner.info.scope(caller)))
    }
}

/// See [`bromo_runtime::Scope`].
#[derive(Clone, Copy)]
pub(crate) struct Scope<'a> {
    info: &'a DebugInfo,
    caller: Option<Position>,
    pub body: BodyId,
    pub bci: Bci,
    slots: Position,
    monitors: Position,
}

impl Scope<'_> {
    pub fn slots(self) -> impl Iterator<Item = Location> {
        self.info.list(self.slots, location::read)
    }

    pub fn locks(self) -> usize {
        self.info.record(self.monitors).word() as usize
    }

    pub fn elided(self) -> impl ExactSizeIterator<Item = ElidedLock> {
        let list = Position(self.monitors.0 + size_of::<u32>() as u32);
        self.info.list(list, |words| ElidedLock { index: words.word() as u16, object: location::read(words) })
    }

    /// How many entries of the lock stack are this method's.
    pub fn entered_locks(self) -> usize {
        self.locks() - self.elided().len()
    }
}
