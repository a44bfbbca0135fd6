//! The table of symbols, which are never freed.

use std::hash::BuildHasher;

use bromo_layout::{Arena, Slice, Symbol};
use foldhash::fast::FixedState;
use parking_lot::Mutex;

use super::id_table::IdTable;
use crate::Vm;

pub(super) struct SymbolTable {
    pub table: IdTable<Slice<u8>>,
    arena: Mutex<Arena>,
}

impl Default for SymbolTable {
    fn default() -> Self {
        Self { table: IdTable::default(), arena: Mutex::new(Arena::for_symbols()) }
    }
}

fn hash(bytes: &[u8]) -> u32 {
    FixedState::default().hash_one(bytes) as u32
}

impl SymbolTable {
    fn find(&self, hash: u32, bytes: &[u8]) -> Option<Symbol> {
        self.table.find(hash, |known| known.items() == bytes).map(Symbol)
    }
}

/// The symbol with these bytes of modified UTF-8, if there is one already.
pub fn find_symbol(bytes: impl AsRef<[u8]>) -> Option<Symbol> {
    Vm::get().classes.symbols.find(hash(bytes.as_ref()), bytes.as_ref())
}

/// The symbol with these bytes of modified UTF-8.
pub fn symbol(bytes: impl AsRef<[u8]>) -> Symbol {
    intern(&Vm::get().classes.symbols, bytes.as_ref())
}

fn intern(symbols: &SymbolTable, bytes: &[u8]) -> Symbol {
    let hash = hash(bytes);
    symbols.find(hash, bytes).unwrap_or_else(|| {
        let mut arena = symbols.arena.lock();
        symbols.find(hash, bytes).unwrap_or_else(|| {
            let made = arena.constants(bytes.iter().copied()).and_then(|text| arena.constant(text));
            let id = made.unwrap_or_else(|_| crate::fatal("the space for classes is full, and has no room for a name"));
            symbols.table.insert(hash, id);
            Symbol(id)
        })
    })
}
