//! Writing the records. Equal ones are stored once, as most lists of locations are equal to a neighbour's.

use bromo_runtime::{CompiledCode, Location, Resumption, Safepoint, ScopeId, VirtualObject};

use super::record::Writer;
use super::{AFTER_CALL, DebugInfo, HAS_TRAP, Position, location};
use crate::Map;

impl DebugInfo {
    pub fn new(code: &CompiledCode) -> Self {
        let mut packer = Packer {
            code,
            records: vec![0; size_of::<u32>()],
            known: Map::default(),
            scopes: vec![None; code.scopes.len()],
        };
        Self {
            safepoints: code.safepoints.iter().map(|it| (it.return_offset, packer.safepoint(it))).collect(),
            virtual_objects: code.virtual_objects.iter().map(|object| packer.virtual_object(object)).collect(),
            records: packer.records.as_slice().into(),
        }
    }
}

struct Packer<'a> {
    code: &'a CompiledCode,
    records: Vec<u8>,
    known: Map<Vec<u8>, Position>,
    scopes: Vec<Option<Position>>,
}

impl Packer<'_> {
    fn record(&mut self, write: impl FnOnce(&mut Writer)) -> Position {
        let mut words = Writer::default();
        write(&mut words);
        *self.known.entry(words.0).or_insert_with_key(|bytes| {
            let position = Position(self.records.len() as u32);
            self.records.extend(bytes);
            position
        })
    }

    fn locations(&mut self, locations: &[Location]) -> Position {
        self.record(|words| words.list(locations, location::write))
    }

    fn safepoint(&mut self, safepoint: &Safepoint) -> Position {
        let (scope, references) = (self.scope(safepoint.state.innermost), self.locations(&safepoint.references));
        let resumption = if safepoint.state.resumption == Resumption::AfterCall { AFTER_CALL } else { 0 };
        let state = scope.0 | resumption | safepoint.trap.map_or(0, |_| HAS_TRAP);
        self.record(|words| {
            words.words([state, references.0, safepoint.landing_pad.map_or(0, |pad| pad + 1)]);
            words.words(safepoint.trap.iter().flat_map(|trap| [trap.reason as u32, trap.method.bits(), trap.bci]));
        })
    }

    fn scope(&mut self, id: ScopeId) -> Position {
        if let Some(position) = self.scopes[id.0 as usize] {
            return position;
        }
        let scope = &self.code.scopes[id.0 as usize];
        let (caller, slots) = (scope.caller.map_or(0, |caller| self.scope(caller).0), self.locations(&scope.slots));
        let monitors = self.record(|words| {
            words.word(scope.locks.into());
            words.list(&scope.elided, |words, lock| {
                words.word(lock.index.into());
                location::write(words, &lock.object);
            });
        });
        let position = self.record(|words| words.words([caller, scope.body.bits(), scope.bci, slots.0, monitors.0]));
        *self.scopes[id.0 as usize].insert(position)
    }

    fn virtual_object(&mut self, object: &VirtualObject) -> Position {
        self.record(|words| {
            words.word(object.class.bits());
            words.list(&object.fields, location::write);
            words.list(object.cache.as_slice(), |words, cache| words.words([cache.boxes.0.bits(), cache.first as u32]));
        })
    }
}
