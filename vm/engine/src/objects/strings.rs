//! `java.lang.String`: making, reading and interning.

use std::hash::BuildHasher;

use bromo_classfile::mutf8;
use bromo_layout::{Arena, BasicType, Bytes, Cell, OutOfMetadata, Slot, Strength};
use bromo_objects::Coder;
use foldhash::fast::FixedState;
use hashbrown::HashTable;
use parking_lot::{Mutex, MutexGuard};
use smallvec::SmallVec;

use crate::classes::id_table::{IdTable, SavedTable};
use crate::{Handle, HandleScope, JavaResult, Thread};

const SHARDS: usize = 128;

/// Strings, held weakly, with their hashes. The dead ones stay until their room is needed.
type Entries = HashTable<(u32, Cell)>;

/// Interned strings.
pub(crate) struct StringTable {
    /// A safepoint waits while a table grows, so there are many small ones.
    shards: [Mutex<Entries>; SHARDS],
    /// An archive's are found where they lie, and live for good.
    archived: IdTable<Slot>,
}

type Key<'a> = (Coder, &'a [u8]);

fn hash_of(key: Key) -> u32 {
    FixedState::default().hash_one(key) as u32
}

fn spread(hash: u32) -> u64 {
    u64::from(hash) << 32 | u64::from(hash)
}

impl StringTable {
    pub fn save(&self) -> Result<SavedTable, OutOfMetadata> {
        self.sweep_all();
        let mut entries: Vec<_> = self.shards.iter().flat_map(|it| std::mem::take(&mut *it.lock())).collect();
        entries.sort_by_key(|(_, cell)| cell.bits());
        for (hash, cell) in entries {
            // SAFETY: the table owns the cell, which from here on is never freed or written.
            unsafe {
                cell.set_strength(Strength::Strong);
                self.archived.insert(hash, cell.id());
            }
        }
        self.archived.freeze(&mut Arena::default()).map(SavedTable::from)
    }

    /// # Safety
    /// `saved` is from the dump whose metadata is mapped.
    pub unsafe fn restore(&self, saved: SavedTable) {
        // SAFETY: the caller's contract.
        self.archived.adopt(unsafe { saved.get() });
    }

    /// The table itself goes by the lowest and the highest bits.
    fn shard(&self, hash: u32) -> MutexGuard<'_, Entries> {
        self.shards[(hash >> 18) as usize % SHARDS].lock()
    }

    /// Frees the cells of all dead strings.
    pub fn sweep_all(&self) {
        self.shards.iter().for_each(|entries| sweep(&mut entries.lock()));
    }
}

impl Default for StringTable {
    fn default() -> Self {
        Self { shards: [const { Mutex::new(HashTable::new()) }; _], archived: IdTable::default() }
    }
}

/// Drops the entries that collections have cleared.
fn sweep(entries: &mut Entries) {
    entries.retain(|&mut (_, cell)| {
        let is_live = !cell.is_empty();
        if !is_live {
            // SAFETY: the table owns the cell, and drops its entry.
            unsafe { cell.free() };
        }
        is_live
    });
}

/// Leaves room for as many entries again as are alive, so that sweeps cost little for each new one.
fn make_room(entries: &mut Entries) {
    sweep(entries);
    let (room, rehash) = (entries.len() + 1, |&(hash, _): &(u32, Cell)| spread(hash));
    entries.shrink_to(2 * room, rehash);
    entries.reserve(room, rehash);
}

impl<'s> Thread<'s> {
    pub fn new_string(&mut self, text: &str) -> JavaResult<Handle<'s>> {
        if text.is_ascii() {
            return self.wrap_string(text.as_bytes(), Coder::Latin1);
        }
        self.new_string_from_units(&text.encode_utf16().collect::<Vec<_>>())
    }

    pub fn new_string_from_mutf8(&mut self, bytes: &[u8]) -> JavaResult<Handle<'s>> {
        if bytes.is_ascii() {
            return self.wrap_string(bytes, Coder::Latin1);
        }
        self.new_string_from_units(&mutf8::to_utf16(bytes))
    }

    pub fn new_string_from_units(&mut self, units: &[u16]) -> JavaResult<Handle<'s>> {
        if units.iter().any(|&unit| unit > u8::MAX.into()) {
            return self.wrap_string(units, Coder::Utf16);
        }
        let bytes: SmallVec<[u8; 128]> = units.iter().map(|&unit| unit as u8).collect();
        self.wrap_string(&bytes, Coder::Latin1)
    }

    fn wrap_string<T: super::Primitive>(&mut self, contents: &[T], coder: Coder) -> JavaResult<Handle<'s>> {
        let known = self.vm.known();
        let value = self.new_primitive_array(BasicType::Byte, contents)?;
        let string = self.allocate(known.classes.string, Bytes(known.classes.string.instance_size as usize))?;
        string.set_object(self, known.fields.string_value, value);
        string.set(self, known.fields.string_coder, coder as i8);
        Ok(string)
    }

    fn string_key(&self, string: Handle) -> Key<'_> {
        let (coder, bytes) = string.string_contents(self);
        // SAFETY: a string does not change.
        (coder, unsafe { bytes.as_slice() })
    }

    /// `slot` is a cell's.
    fn has_key(&self, slot: &Slot, key: Key) -> bool {
        // SAFETY: a cell is a root, and nothing moves or is cleared while the thread is borrowed.
        slot.load().is_some() && self.string_key(unsafe { Handle::of_root(slot) }) == key
    }

    fn find_archived(&self, hash: u32, key: Key) -> Option<Handle<'s>> {
        self.load(self.vm.strings.archived.find(hash, |slot| self.has_key(&slot, key))?.get())
    }

    fn find_interned(&self, table: &Entries, hash: u32, key: Key) -> Option<Handle<'s>> {
        // SAFETY: the slot is only read.
        let is_entry = |&(known, cell): &(u32, Cell)| known == hash && self.has_key(unsafe { cell.slot() }, key);
        self.load_cell(table.find(spread(hash), is_entry)?.1)
    }

    /// `String.intern`
    pub fn intern(&mut self, string: Handle<'s>) -> JavaResult<Handle<'s>> {
        let key = self.string_key(string);
        let hash = hash_of(key);
        if let Some(found) = self.find_archived(hash, key) {
            return Ok(found);
        }
        let mut table = self.vm.strings.shard(hash);
        if let Some(found) = self.find_interned(&table, hash, key) {
            return Ok(found);
        }
        if table.len() == table.capacity() {
            make_room(&mut table);
        }
        let cell = self.new_cell(Some(string), Strength::Weak).or_else(|_| {
            sweep(&mut table);
            self.new_cell(Some(string), Strength::Weak)
        });
        if let Ok(cell) = cell {
            table.insert_unique(spread(hash), (hash, cell), |&(hash, _)| spread(hash));
        }
        drop(table);
        self.metadata(cell).map(|_| string)
    }

    /// The strings that have been interned in this run.
    pub fn interned_strings(&self) -> Vec<String> {
        let mut texts = Vec::new();
        for entries in &self.vm.strings.shards {
            texts.extend(entries.lock().iter().filter_map(|&(_, cell)| Some(self.load_cell(cell)?.to_text(self))));
        }
        texts
    }

    pub fn intern_mutf8(&mut self, bytes: &[u8]) -> JavaResult<Handle<'s>> {
        // Most are there already, and need no string to be compared with.
        if bytes.is_ascii() {
            let key = (Coder::Latin1, bytes);
            let hash = hash_of(key);
            let in_table = || self.find_interned(&self.vm.strings.shard(hash), hash, key);
            if let Some(found) = self.find_archived(hash, key).or_else(in_table) {
                return Ok(found);
            }
        }
        let string = self.new_string_from_mutf8(bytes)?;
        self.intern(string)
    }
}
