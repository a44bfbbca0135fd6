//! Root cells: the only place outside threads where the VM keeps references.
//!
//! A cell has a fixed address below 2 GiB, so code reads a movable object with one load and is never patched.

use std::sync::atomic::{AtomicU8, Ordering};

use parking_lot::Mutex;

use crate::address_space::{self, CELL_STRENGTHS, CELLS};
use crate::{Address, Bytes, Meta, ObjectRef, OutOfMetadata, Slot};

/// What a cell does for its object.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(u8)]
pub enum Strength {
    /// Keeps it alive.
    Strong = 1,
    /// Keeps it alive, except in a collection that unloads classes. For mirrors, and for what classes and code name.
    Unloadable,
    /// Is cleared once it is dead.
    Weak,
}

const FREE: u8 = 0;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
#[repr(transparent)]
pub struct Cell(Meta<Slot>);

struct Table {
    used: usize,
    free: Vec<Cell>,
}

static TABLE: Mutex<Table> = Mutex::new(Table { used: 0, free: Vec::new() });

impl Cell {
    pub fn new(object: Option<ObjectRef>, strength: Strength) -> Result<Self, OutOfMetadata> {
        address_space::reserve_metadata().map_err(|_| OutOfMetadata)?;
        let mut table = TABLE.lock();
        let cell = match table.free.pop() {
            Some(cell) => cell,
            None => {
                let cell = Self::at(table.used).ok_or(OutOfMetadata)?;
                table.used += 1;
                cell
            }
        };
        cell.slot().store(object);
        cell.set_strength(strength);
        Ok(cell)
    }

    /// Makes the first cells from an archive's copy: the bits of each one's reference, and its strength or zero.
    ///
    /// # Safety
    /// No other cell has been made, the slices are equally long, and [`Cell::index`] gave their indices. The references are
    /// null or lead to objects.
    pub unsafe fn restore(references: &[u32], strengths: &[u8]) {
        TABLE.lock().used = references.len();
        // SAFETY: the caller's contract.
        unsafe {
            CELLS.start.as_ptr::<u32>().copy_from_nonoverlapping(references.as_ptr(), references.len());
            CELL_STRENGTHS.start.as_ptr::<u8>().copy_from_nonoverlapping(strengths.as_ptr(), strengths.len());
        }
    }

    /// Its place among all cells.
    pub fn index(self) -> usize {
        (self.bits() as usize - CELLS.start.0) / size_of::<Slot>()
    }

    fn at(index: usize) -> Option<Self> {
        Self::from_address(CELLS.start + Bytes(index * size_of::<Slot>()))
    }

    /// The cell at `address`, if that is the address of one.
    #[inline]
    pub fn from_address(address: Address) -> Option<Self> {
        let is_cell = CELLS.contains(address) && address.0.is_multiple_of(size_of::<Slot>());
        // SAFETY: the whole range holds slots, and is never unmapped.
        is_cell.then(|| unsafe { Meta::from_bits(address.0 as u32) }).flatten().map(Self)
    }

    #[inline]
    pub fn bits(self) -> u32 {
        self.0.bits()
    }

    pub fn id(self) -> Meta<Slot> {
        self.0
    }

    #[inline]
    pub fn slot(self) -> &'static Slot {
        self.0.get()
    }

    fn tag(self) -> &'static AtomicU8 {
        // SAFETY: `CELL_STRENGTHS` has a byte for each cell, and is never unmapped.
        unsafe { &*(CELL_STRENGTHS.start + Bytes(self.index())).as_ptr() }
    }

    pub fn has_strength(self, strength: Strength) -> bool {
        self.tag().load(Ordering::Relaxed) == strength as u8
    }

    pub fn set_strength(self, strength: Strength) {
        self.tag().store(strength as u8, Ordering::Relaxed);
    }

    /// Releases the cell. Doing so twice is harmless until it is handed out again.
    pub fn free(self) {
        if self.tag().swap(FREE, Ordering::Relaxed) != FREE {
            self.slot().store(None);
            TABLE.lock().free.push(self);
        }
    }

    /// Visits each cell of one strength.
    pub fn for_each(strength: Strength, mut visit: impl FnMut(&Slot)) {
        let used = TABLE.lock().used;
        (0..used).filter_map(Self::at).filter(|cell| cell.has_strength(strength)).for_each(|cell| visit(cell.slot()));
    }
}

impl std::fmt::Debug for Cell {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "cell@{:#x}", self.bits())
    }
}
