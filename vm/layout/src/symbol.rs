//! Names, descriptors and string constants.

use std::fmt;
use std::ops::Range;
use std::sync::atomic::AtomicU32;

use crate::bump::Bump;
use crate::{Address, Bytes, Meta, OutOfMetadata, Slice};

/// Interned modified UTF-8. Symbols with the same bytes are the same symbol.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
#[repr(transparent)]
pub struct Symbol(pub Meta<Slice<u8>>);

impl Symbol {
    /// The bytes, for as long as the symbol is held.
    #[inline]
    pub fn bytes(self) -> &'static [u8] {
        self.0.items()
    }

    #[inline]
    pub fn is(self, text: &str) -> bool {
        self.bytes() == text.as_bytes()
    }
}

impl fmt::Display for Symbol {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&bromo_classfile::mutf8::to_str_lossy(self.bytes()))
    }
}

impl fmt::Debug for Symbol {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

/// A symbol as its table has it. The bytes follow the record.
#[repr(C)]
pub struct SymbolRecord {
    text: Slice<u8>,
    /// For the table's count of references.
    pub references: AtomicU32,
}

impl SymbolRecord {
    fn size_for(length: usize) -> usize {
        (size_of::<Self>() + length).next_multiple_of(align_of::<Self>())
    }

    pub fn size(&self) -> Bytes {
        Bytes(Self::size_for(self.text.len()))
    }
}

impl Meta<SymbolRecord> {
    #[inline]
    pub fn symbol(self) -> Symbol {
        // SAFETY: the record starts with its text.
        Symbol(unsafe { Meta::from_bits(self.bits()) }.expect("an id is not zero"))
    }
}

/// Memory for symbols, which are freed one by one. It may use [`symbol_reserve`](crate::symbol_reserve).
pub struct SymbolArena(Bump);

impl Default for SymbolArena {
    fn default() -> Self {
        Self(Bump::for_symbols())
    }
}

impl SymbolArena {
    pub fn allocate(&mut self, bytes: &[u8], references: u32) -> Result<Meta<SymbolRecord>, OutOfMetadata> {
        let start = self.0.allocate(SymbolRecord::size_for(bytes.len()), align_of::<SymbolRecord>())?;
        let text = Address(start + size_of::<SymbolRecord>());
        // SAFETY: this fresh, aligned memory has room for the record and the bytes.
        unsafe {
            text.as_ptr::<u8>().copy_from_nonoverlapping(bytes.as_ptr(), bytes.len());
            let text = Slice::from_parts(text.0 as u32, bytes.len() as u32);
            Address(start).as_ptr::<SymbolRecord>().write(SymbolRecord { text, references: references.into() });
            Meta::from_bits(start as u32).ok_or(OutOfMetadata)
        }
    }

    /// # Safety
    /// The records are this arena's and distinct, and neither they nor their symbols are followed again.
    pub unsafe fn free(&mut self, mut records: Vec<Meta<SymbolRecord>>) {
        // Symbols that were made together tend to die together, and make one hole.
        records.sort_unstable_by_key(|record| record.bits());
        let mut ranges: Vec<Range<usize>> = Vec::new();
        for record in records {
            let start = record.bits() as usize;
            match ranges.last_mut() {
                Some(last) if last.end == start => last.end += record.size().0,
                _ => ranges.push(start..start + record.size().0),
            }
        }
        // SAFETY: the caller's contract.
        unsafe { self.0.give_back(ranges) };
    }
}
