//! `java.lang.String`: making, reading and interning.

use std::hash::BuildHasher;

use bromo_classfile::mutf8;
use bromo_layout::{Arena, BasicType, Bytes, Cell, ObjectRef, OutOfMetadata, Slot, Strength};
use foldhash::fast::FixedState;
use hashbrown::HashTable;
use parking_lot::Mutex;
use smallvec::SmallVec;

use crate::archive::words::{Reader, Writer};
use crate::classes::id_table::IdTable;
use crate::{Handle, JavaResult, Thread};

const LATIN1: u8 = 0;
const UTF16: u8 = 1;

/// Interned strings.
#[derive(Default)]
pub(crate) struct StringTable {
    /// Held weakly, with their hashes.
    entries: Mutex<HashTable<(u32, Cell)>>,
    /// An archive's are found where they lie, and live for good.
    archived: IdTable<Slot>,
}

fn spread(hash: u32) -> u64 {
    u64::from(hash) << 32 | u64::from(hash)
}

impl StringTable {
    pub fn save(&self, tables: &mut Writer) -> Result<(), OutOfMetadata> {
        let mut entries: Vec<_> = self.entries.lock().drain().collect();
        entries.sort_by_key(|(_, cell)| cell.bits());
        for (hash, cell) in entries {
            cell.set_strength(Strength::Strong);
            self.archived.insert(hash, cell.id());
        }
        self.archived.freeze(&mut Arena::default()).map(|frozen| tables.id(frozen))
    }

    pub fn restore(&self, tables: &mut Reader<'_>) {
        self.archived.adopt(tables.id());
    }

    /// Drops the entries that a collection has cleared.
    pub fn sweep(&self) {
        self.entries.lock().retain(|&mut (_, cell)| {
            let is_live = cell.slot().load().is_some();
            if !is_live {
                cell.free();
            }
            is_live
        });
    }
}

impl<'s> Thread<'s> {
    pub fn new_string(&mut self, text: &str) -> JavaResult<Handle<'s>> {
        if text.is_ascii() {
            return self.wrap_string(text.as_bytes(), LATIN1);
        }
        self.new_string_from_units(&text.encode_utf16().collect::<Vec<_>>())
    }

    pub fn new_string_from_mutf8(&mut self, bytes: &[u8]) -> JavaResult<Handle<'s>> {
        if bytes.is_ascii() {
            return self.wrap_string(bytes, LATIN1);
        }
        self.new_string_from_units(&mutf8::to_utf16(bytes))
    }

    pub fn new_string_from_units(&mut self, units: &[u16]) -> JavaResult<Handle<'s>> {
        if units.iter().any(|&unit| unit > u8::MAX.into()) {
            return self.wrap_string(units, UTF16);
        }
        let bytes: SmallVec<[u8; 128]> = units.iter().map(|&unit| unit as u8).collect();
        self.wrap_string(&bytes, LATIN1)
    }

    fn wrap_string<T: super::Primitive>(&mut self, contents: &[T], coder: u8) -> JavaResult<Handle<'s>> {
        let known = self.vm.known();
        let value = self.new_primitive_array(BasicType::Byte, contents)?;
        let string = self.allocate(known.classes.string, Bytes(known.classes.string.instance_size as usize))?;
        string.set_object(self, known.fields.string_value, value);
        string.set(self, known.fields.string_coder, coder);
        Ok(string)
    }

    /// The coder and the bytes of a string.
    fn string_contents(&self, string: ObjectRef) -> (u8, &[u8]) {
        let fields = &self.vm.known().fields;
        // SAFETY: a string has these fields. Its array's slot is borrowed as a root only while the thread is.
        unsafe {
            let value = string.field::<Slot>(fields.string_value);
            let bytes = value.load().map_or(&[][..], |_| Handle::of_root(value).elements(self));
            (*string.field::<u8>(fields.string_coder), bytes)
        }
    }

    /// `String.intern`
    pub fn intern(&mut self, string: Handle<'s>) -> JavaResult<Handle<'s>> {
        let object = string.raw(self);
        let contents = self.string_contents(object);
        let hash = FixedState::default().hash_one(contents) as u32;
        let is_equal = |slot: &Slot| slot.load().is_some_and(|known| self.string_contents(known) == contents);
        if let Some(slot) = self.vm.strings.archived.find(hash, |slot| is_equal(&slot)) {
            return Ok(self.load(slot.get()).unwrap_or(string));
        }
        let mut table = self.vm.strings.entries.lock();
        if let Some(&(_, cell)) = table.find(spread(hash), |&(known, cell)| known == hash && is_equal(cell.slot())) {
            return Ok(self.load_weak(cell.slot()).unwrap_or(string));
        }
        let cell = Cell::new(Some(object), Strength::Weak);
        if let Ok(cell) = cell {
            table.insert_unique(spread(hash), (hash, cell), |&(hash, _)| spread(hash));
        }
        drop(table);
        self.metadata(cell).map(|_| string)
    }

    /// The strings that have been interned in this run.
    pub fn interned_strings(&self) -> Vec<String> {
        let strings = self.vm.strings.entries.lock();
        strings.iter().filter_map(|(_, cell)| self.load_weak(cell.slot())).map(|text| text.to_text(self)).collect()
    }

    pub fn intern_mutf8(&mut self, bytes: &[u8]) -> JavaResult<Handle<'s>> {
        let string = self.new_string_from_mutf8(bytes)?;
        self.intern(string)
    }
}

/// These expect a `java.lang.String`.
impl Handle<'_> {
    pub fn string_length(self, thread: &Thread) -> usize {
        let (coder, bytes) = thread.string_contents(self.raw(thread));
        bytes.len() >> coder
    }

    pub fn string_units(self, thread: &Thread) -> impl ExactSizeIterator<Item = u16> + Clone {
        let (coder, bytes) = thread.string_contents(self.raw(thread));
        bytes.chunks_exact(1 << coder).map(|unit| u16::from_le_bytes([unit[0], unit.get(1).copied().unwrap_or(0)]))
    }

    pub fn to_mutf8(self, thread: &Thread) -> Vec<u8> {
        mutf8::from_utf16(self.string_units(thread))
    }

    /// Lone surrogates become the replacement character.
    pub fn to_text(self, thread: &Thread) -> String {
        char::decode_utf16(self.string_units(thread)).map(|unit| unit.unwrap_or(char::REPLACEMENT_CHARACTER)).collect()
    }
}
