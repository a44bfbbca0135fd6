//! The table of symbols, and their counts of references.
//!
//! A symbol is *held* by a [`CountedSymbol`], or for good. A plain [`Symbol`] is only borrowed: from the class whose
//! metadata has it, from a `CountedSymbol`, or else until the next safepoint. A symbol that nothing holds is freed
//! while the world is stopped, so only a running thread may search the table.

use std::borrow::Borrow;
use std::hash::{BuildHasher, Hash, Hasher};
use std::ops::Deref;
use std::sync::atomic::{AtomicUsize, Ordering};

use bromo_layout::{Bytes, Meta, Symbol, SymbolArena, SymbolRecord};
use foldhash::fast::FixedState;
use parking_lot::Mutex;

use super::id_table::IdTable;
use crate::{Thread, Vm};

/// The bits of [`SymbolRecord::references`] above the count. A permanent symbol is not written to, so the pages of an
/// archive stay shared.
const PERMANENT: u32 = 1 << 31;
/// It is on the list of those whose count has been zero.
const LISTED: u32 = 1 << 30;

/// So much on that list is worth stopping the world for.
const SWEEP_THRESHOLD: Bytes = Bytes::mib(1);

#[derive(Default)]
pub(super) struct SymbolTable {
    pub table: IdTable<SymbolRecord>,
    /// Its lock also keeps apart the writers of the table.
    arena: Mutex<SymbolArena>,
    /// The symbols whose count has fallen to zero since the last sweep. It may have risen again.
    released: Mutex<Vec<Meta<SymbolRecord>>>,
    released_bytes: AtomicUsize,
}

fn hash(bytes: &[u8]) -> u32 {
    FixedState::default().hash_one(bytes) as u32
}

impl SymbolTable {
    fn find(&self, hash: u32, bytes: &[u8]) -> Option<Meta<SymbolRecord>> {
        self.table.find(hash, |known| known.symbol().bytes() == bytes)
    }

    /// The caller holds the result before it reaches a safepoint.
    fn intern(&self, bytes: &[u8]) -> Meta<SymbolRecord> {
        let hash = hash(bytes);
        self.find(hash, bytes).unwrap_or_else(|| {
            let mut arena = self.arena.lock();
            self.find(hash, bytes).unwrap_or_else(|| {
                let made = arena.allocate(bytes, if Vm::get().options.is_dumping { PERMANENT } else { 0 });
                let record =
                    made.unwrap_or_else(|_| crate::fatal("the space for classes is full, and has no room for a name"));
                self.table.insert(hash, record);
                record
            })
        })
    }

    /// The world is stopped.
    fn sweep(&self) {
        let mut dead = std::mem::take(&mut *self.released.lock());
        self.released_bytes.store(0, Ordering::Relaxed);
        dead.retain(|record| record.references.fetch_and(!LISTED, Ordering::AcqRel) == LISTED);
        let mut arena = self.arena.lock();
        for &record in &dead {
            self.table.remove(hash(record.symbol().bytes()), record);
        }
        // SAFETY: each was listed once. Nothing holds it, no thread can still borrow it, and the table has lost it.
        unsafe { arena.free(dead) };
    }
}

/// Keeps a symbol from being freed.
pub struct CountedSymbol {
    symbol: Symbol,
    record: Meta<SymbolRecord>,
}

impl CountedSymbol {
    /// The symbol with these bytes of modified UTF-8.
    pub fn new(bytes: impl AsRef<[u8]>) -> Self {
        let record = Vm::get().classes.symbols.intern(bytes.as_ref());
        let counted = Self { symbol: record.symbol(), record };
        if !counted.is_permanent() {
            record.references.fetch_add(1, Ordering::Relaxed);
        }
        counted
    }

    /// A symbol of an archive is permanent, so its page need not be touched.
    pub(super) fn archived(record: Meta<SymbolRecord>) -> Self {
        Self { symbol: record.symbol(), record }
    }

    pub(super) fn record(&self) -> Meta<SymbolRecord> {
        self.record
    }

    fn is_permanent(&self) -> bool {
        self.record.references.load(Ordering::Relaxed) & PERMANENT != 0
    }

    fn into_permanent(self) -> Symbol {
        if !self.is_permanent() {
            self.record.references.fetch_or(PERMANENT, Ordering::Relaxed);
        }
        self.symbol
    }
}

impl Drop for CountedSymbol {
    /// The count and the mark change in one step, since a thread that is safe may drop this during a sweep.
    fn drop(&mut self) {
        let release = |references: u32| match references {
            _ if references & PERMANENT != 0 => None,
            1 => Some(LISTED),
            _ => Some(references - 1),
        };
        if self.record.references.fetch_update(Ordering::AcqRel, Ordering::Relaxed, release) == Ok(1) {
            let symbols = &Vm::get().classes.symbols;
            symbols.released_bytes.fetch_add(self.record.size().0, Ordering::Relaxed);
            symbols.released.lock().push(self.record);
        }
    }
}

impl Deref for CountedSymbol {
    type Target = Symbol;

    fn deref(&self) -> &Symbol {
        &self.symbol
    }
}

/// So that it can be the key of a map that is searched by [`Symbol`].
impl Borrow<Symbol> for CountedSymbol {
    fn borrow(&self) -> &Symbol {
        &self.symbol
    }
}

impl PartialEq for CountedSymbol {
    fn eq(&self, other: &Self) -> bool {
        self.symbol == other.symbol
    }
}

impl Eq for CountedSymbol {}

impl Hash for CountedSymbol {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.symbol.hash(state);
    }
}

/// The symbols that some metadata names.
#[derive(Default)]
pub(crate) struct HeldSymbols(Vec<CountedSymbol>);

impl HeldSymbols {
    /// The symbol with these bytes, which is good for as long as these are held.
    pub fn hold(&mut self, bytes: &[u8]) -> Symbol {
        let counted = CountedSymbol::new(bytes);
        let symbol = *counted;
        if !counted.is_permanent() {
            self.0.push(counted);
        }
        symbol
    }

    pub fn append(&mut self, mut others: Self) {
        self.0.append(&mut others.0);
    }

    pub fn make_permanent(self) {
        for counted in self.0 {
            counted.into_permanent();
        }
    }
}

/// The symbol with these bytes of modified UTF-8, if there is one already. It is good until the next safepoint.
pub fn find_symbol(bytes: impl AsRef<[u8]>) -> Option<Symbol> {
    Vm::get().classes.symbols.find(hash(bytes.as_ref()), bytes.as_ref()).map(Meta::symbol)
}

/// The symbol with these bytes of modified UTF-8, which is never freed. A name that a program can make up needs a
/// [`CountedSymbol`] instead.
pub fn symbol(bytes: impl AsRef<[u8]>) -> Symbol {
    CountedSymbol::new(bytes).into_permanent()
}

impl Thread<'_> {
    /// Frees the symbols that nothing holds, if they take enough room. It may reach a safepoint.
    pub(super) fn sweep_symbols_if_due(&mut self) {
        let symbols = &self.vm.classes.symbols;
        let threshold = if self.vm.options.stress_gc == 0 { SWEEP_THRESHOLD.0 } else { 0 };
        if symbols.released_bytes.load(Ordering::Relaxed) > threshold && self.vm.known.get().is_some() {
            self.at_safepoint(|_| symbols.sweep());
        }
    }
}
