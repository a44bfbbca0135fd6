//! Root cells: the only place outside threads where the VM keeps references.
//!
//! A cell has a fixed address below 2 GiB, so code reads a movable object with one load and is never patched.

use std::sync::atomic::{AtomicU8, Ordering};

use parking_lot::Mutex;

use crate::address_space::{self, cell_strengths, cells};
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
/// How many cells are kept for [`Cell::from_reserve`].
const RESERVE: usize = 1 << 16;

/// So many cells share a card.
const CARD_CELLS: usize = 512;

/// A card has a bit for each strength, which is set if such a cell on it is a young root.
static CARDS: [AtomicU8; address_space::MOST_CELLS / CARD_CELLS] = [const { AtomicU8::new(0) }; _];

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
#[repr(transparent)]
pub struct Cell(Meta<Slot>);

struct Table {
    used: usize,
    free: Vec<Cell>,
}

static TABLE: Mutex<Table> = Mutex::new(Table { used: 0, free: Vec::new() });

/// Makes memory for the first `count` cells.
fn commit(count: usize) -> Result<(), OutOfMetadata> {
    let memory = address_space::reserve().map_err(|_| OutOfMetadata)?;
    memory.cells.commit(cells().start + Bytes(count * size_of::<Slot>())).map_err(|_| OutOfMetadata)?;
    memory.cell_strengths.commit(cell_strengths().start + Bytes(count)).map_err(|_| OutOfMetadata)
}

impl Cell {
    pub fn new(object: Option<ObjectRef>, strength: Strength) -> Result<Self, OutOfMetadata> {
        Self::allocate(object, strength, RESERVE)
    }

    /// A strong cell for a compilation, which cannot fail in the middle. It is to start only if [`Cell::has_room`].
    pub fn from_reserve(object: Option<ObjectRef>) -> Result<Self, OutOfMetadata> {
        Self::allocate(object, Strength::Strong, 0)
    }

    /// Whether [`Cell::new`] would succeed.
    pub fn has_room() -> bool {
        let table = TABLE.lock();
        commit((table.used + RESERVE + 1).saturating_sub(table.free.len())).is_ok()
    }

    /// Fails unless there is room for `spare` more.
    fn allocate(object: Option<ObjectRef>, strength: Strength, spare: usize) -> Result<Self, OutOfMetadata> {
        let mut table = TABLE.lock();
        let cell = match table.free.pop() {
            Some(cell) => cell,
            None => {
                commit(table.used + 1 + spare)?;
                let cell = Self::at(table.used).ok_or(OutOfMetadata)?;
                table.used += 1;
                cell
            }
        };
        cell.0.store(object);
        cell.tag().store(strength as u8, Ordering::Relaxed);
        cell.note_store();
        Ok(cell)
    }

    /// Makes the first cells from an archive's copy: the bits of each one's reference, and its strength or zero.
    ///
    /// # Safety
    /// No other cell has been made, the slices are equally long, and [`Cell::index`] gave their indices. The references are
    /// null or lead to objects.
    pub unsafe fn restore(references: &[u32], strengths: &[u8]) -> Result<(), OutOfMetadata> {
        commit(references.len())?;
        TABLE.lock().used = references.len();
        CARDS[..references.len().div_ceil(CARD_CELLS)].iter().for_each(|card| card.store(u8::MAX, Ordering::Relaxed));
        // SAFETY: the caller's contract.
        unsafe {
            cells().start.as_ptr::<u32>().copy_from_nonoverlapping(references.as_ptr(), references.len());
            cell_strengths().start.as_ptr::<u8>().copy_from_nonoverlapping(strengths.as_ptr(), strengths.len());
        }
        Ok(())
    }

    /// Its place among all cells.
    pub fn index(self) -> usize {
        (self.bits() as usize - cells().start.0) / size_of::<Slot>()
    }

    fn at(index: usize) -> Option<Self> {
        Self::from_address(cells().start + Bytes(index * size_of::<Slot>()))
    }

    /// The cell at `address`, if that is the address of one.
    #[inline]
    pub fn from_address(address: Address) -> Option<Self> {
        let is_cell = cells().contains(address) && address.0.is_multiple_of(size_of::<Slot>());
        // SAFETY: the whole range holds slots, and is never unmapped.
        is_cell.then(|| unsafe { Meta::from_bits(address.0 as u32) }).flatten().map(Self)
    }

    #[inline]
    pub fn bits(self) -> u32 {
        self.0.bits()
    }

    /// # Safety
    /// As for [`slot`](Self::slot).
    pub unsafe fn id(self) -> Meta<Slot> {
        self.0
    }

    /// # Safety
    /// The caller is running or has stopped the world, and keeps no reference from it across a safepoint. It stores only
    /// into a cell that it owns, and calls [`note_store`](Self::note_store) after storing an object.
    #[inline]
    pub unsafe fn slot(self) -> &'static Slot {
        self.0.get()
    }

    /// Makes it a young root, which the next collection of young objects visits.
    #[inline]
    pub fn note_store(self) {
        let (card, bit) = (&CARDS[self.index() / CARD_CELLS], 1 << self.tag().load(Ordering::Relaxed));
        if card.load(Ordering::Relaxed) & bit == 0 {
            card.fetch_or(bit, Ordering::Relaxed);
        }
    }

    /// Its reference as generated code has it: zero for null, and stale after the next safepoint.
    #[inline]
    pub fn contents(self) -> u32 {
        self.0.load().map_or(0, ObjectRef::bits)
    }

    /// Whether it is null, as it is once a collection has cleared it.
    #[inline]
    pub fn is_empty(self) -> bool {
        self.contents() == 0
    }

    fn tag(self) -> &'static AtomicU8 {
        // SAFETY: the table of strengths has a byte for each cell, and is never unmapped.
        unsafe { &*(cell_strengths().start + Bytes(self.index())).as_ptr() }
    }

    /// Whether it has ever been handed out. The memory of any other may not be committed.
    pub fn has_been_used(self) -> bool {
        self.index() < TABLE.lock().used
    }

    pub fn has_strength(self, strength: Strength) -> bool {
        self.tag().load(Ordering::Relaxed) == strength as u8
    }

    /// # Safety
    /// The cell has not been freed, and whoever reads it copes with what the new strength allows.
    pub unsafe fn set_strength(self, strength: Strength) {
        self.tag().store(strength as u8, Ordering::Relaxed);
        self.note_store();
    }

    /// Releases the cell. Doing so twice is harmless until it is handed out again.
    ///
    /// # Safety
    /// The caller owns it, and no code or metadata that names it will be used again.
    pub unsafe fn free(self) {
        if self.tag().swap(FREE, Ordering::Relaxed) != FREE {
            self.0.store(None);
            TABLE.lock().free.push(self);
        }
    }

    /// Visits each cell of one strength.
    ///
    /// # Safety
    /// The world is stopped. Only a collector changes the slots.
    pub unsafe fn for_each(strength: Strength, mut visit: impl FnMut(&Slot)) {
        let (slots, tags) = used_cells();
        with_strength(slots, tags, strength).for_each(&mut visit);
    }

    /// Visits the young roots of one strength with their neighbours, or all its cells. Those for which `visit` returns
    /// true stay young roots.
    ///
    /// # Safety
    /// As for [`for_each`](Self::for_each).
    pub unsafe fn for_each_young(strength: Strength, wants_all: bool, mut visit: impl FnMut(&Slot) -> bool) {
        let ((slots, tags), bit) = (used_cells(), 1 << strength as u8);
        for (card, (slots, tags)) in CARDS.iter().zip(slots.chunks(CARD_CELLS).zip(tags.chunks(CARD_CELLS))) {
            if wants_all || card.load(Ordering::Relaxed) & bit != 0 {
                card.fetch_and(!bit, Ordering::Relaxed);
                if with_strength(slots, tags, strength).fold(false, |is_young, slot| visit(slot) | is_young) {
                    card.fetch_or(bit, Ordering::Relaxed);
                }
            }
        }
    }
}

/// The slots and the strengths of all cells that have been handed out.
fn used_cells() -> (&'static [Slot], &'static [AtomicU8]) {
    let used = TABLE.lock().used;
    // SAFETY: both tables are committed for the cells that have been used, and are never unmapped.
    unsafe {
        (
            std::slice::from_raw_parts(cells().start.as_ptr(), used),
            std::slice::from_raw_parts(cell_strengths().start.as_ptr(), used),
        )
    }
}

fn with_strength<'a>(slots: &'a [Slot], tags: &[AtomicU8], strength: Strength) -> impl Iterator<Item = &'a Slot> {
    slots.iter().zip(tags).filter(move |(_, tag)| tag.load(Ordering::Relaxed) == strength as u8).map(|(slot, _)| slot)
}

impl std::fmt::Debug for Cell {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "cell@{:#x}", self.bits())
    }
}
