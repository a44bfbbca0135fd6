//! The regions, and which of them are free.

use std::collections::BTreeSet;
use std::io;
use std::ops::{Index, IndexMut};

use bromo_layout::address_space::{self, HEAP, Range};
use bromo_layout::{Address, Bytes, ObjectRef};

use crate::MAX_HEAP;
use crate::memory::{HeapMemory, SideTable, Zeroable};

const REGION_SHIFT: u32 = 20;
pub const REGION_SIZE: Bytes = Bytes(1 << REGION_SHIFT);
/// How many regions there would be if they started at address zero.
const ADDRESSABLE: usize = HEAP.end.0 >> REGION_SHIFT;
/// The reserve has at least one region for what earlier uses have left alive, and one to allocate in.
const LEAST_RESERVE: usize = 2;

/// A region's address, shifted right.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct RegionId(u32);

impl RegionId {
    #[inline]
    fn first() -> Self {
        Self::of(address_space::heap().start)
    }

    #[inline]
    pub const fn of(address: Address) -> Self {
        Self((address.0 >> REGION_SHIFT) as u32)
    }

    pub fn covering(range: Range) -> impl Iterator<Item = Self> {
        (Self::of(range.start).0..Self::of(range.end.align_up(REGION_SIZE)).0).map(Self)
    }

    #[inline]
    pub fn range(self) -> Range {
        Range::new(Address((self.0 as usize) << REGION_SHIFT), REGION_SIZE)
    }

    fn at(index: usize) -> Self {
        Self(Self::first().0 + index as u32)
    }

    /// Counts from the start of the heap.
    pub fn index(self) -> usize {
        self.0.wrapping_sub(Self::first().0) as usize
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    Free,
    Eden,
    Survivor,
    Old,
    /// Holds all or part of this one object.
    Humongous(ObjectRef),
}

impl Role {
    pub fn is_young(self) -> bool {
        matches!(self, Self::Eden | Self::Survivor)
    }
}

#[derive(Clone, Copy, Debug)]
pub struct Region {
    pub role: Role,
    /// Where the used part ends.
    pub top: Address,
    /// While this is not zero, nothing in the region moves.
    pub pins: u32,
    /// Whether the memory came straight from the system, and so is zero above `top`.
    pub is_fresh: bool,
}

/// A value for each region, which can be looked up by any address that a reference can hold, without a bounds check.
pub struct RegionMap<T>(SideTable<T>);

impl<T: Zeroable> RegionMap<T> {
    pub fn new() -> io::Result<Self> {
        SideTable::new(ADDRESSABLE).map(Self)
    }

    #[inline(always)]
    pub fn at(&self, address: Address) -> &T {
        // SAFETY: the table has `ADDRESSABLE` entries.
        unsafe { self.0.get_unchecked((address.0 >> REGION_SHIFT) % ADDRESSABLE) }
    }

    #[inline]
    pub fn of(&self, id: RegionId) -> &T {
        &self.0[id.0 as usize]
    }

    pub fn reset(&self) {
        self.0.reset();
    }
}

pub struct Regions {
    /// Twice the largest heap where that fits, so that a humongous object seldom lacks a run of free regions.
    pub memory: HeapMemory,
    /// Those that have ever been used, which are the lowest.
    table: Vec<Region>,
    /// Free regions that still have their memory, and those that gave it back.
    resident: BTreeSet<RegionId>,
    released: BTreeSet<RegionId>,
    /// The most regions that may have memory at once.
    limit: usize,
    /// The regions below this may still be mapped from an archive.
    file_end: Address,
    /// Eden leaves so much resident memory to the next pause, which should not have to wait for page faults.
    pub copy_reserve: Bytes,
}

impl Regions {
    pub fn new(maximum: Bytes) -> io::Result<Self> {
        let needed = maximum + Bytes(LEAST_RESERVE * REGION_SIZE.0);
        let memory = HeapMemory::new((maximum + maximum).min(MAX_HEAP), needed.min(MAX_HEAP))?;
        let (table, resident, released) = Default::default();
        let limit = maximum.0 / REGION_SIZE.0;
        let file_end = memory.range().start;
        Ok(Self { memory, table, resident, released, limit, file_end, copy_reserve: Bytes::ZERO })
    }

    pub fn get(&self, id: RegionId) -> Option<&Region> {
        self.table.get(id.index())
    }

    /// The regions that are not free, in order of address.
    pub fn in_use(&self) -> impl Iterator<Item = (RegionId, &Region)> {
        let all = self.table.iter().enumerate().map(|(index, region)| (RegionId::at(index), region));
        all.filter(|(_, region)| region.role != Role::Free)
    }

    pub fn with_role(&self, is_wanted: impl Fn(Role) -> bool) -> Vec<RegionId> {
        self.in_use().filter(|(_, region)| is_wanted(region.role)).map(|(id, _)| id).collect()
    }

    /// Each humongous object.
    pub fn humongous(&self) -> impl Iterator<Item = ObjectRef> {
        self.in_use().filter_map(|(id, region)| match region.role {
            Role::Humongous(object) if object.address() == id.range().start => Some(object),
            _ => None,
        })
    }

    pub fn used_part(&self, id: RegionId) -> Range {
        Range { start: id.range().start, end: self[id].top }
    }

    /// The bytes below the tops of some regions.
    pub fn used(&self, is_counted: impl Fn(Role) -> bool) -> Bytes {
        let counted = self.in_use().filter(|(_, region)| is_counted(region.role));
        Bytes(counted.map(|(id, region)| (region.top - id.range().start).0).sum())
    }

    /// The size of all regions that are not free.
    pub fn occupied(&self) -> Bytes {
        Bytes(self.count_in_use() * REGION_SIZE.0)
    }

    /// The size of all regions that have memory.
    pub fn committed(&self) -> Bytes {
        self.occupied() + Bytes(self.resident.len() * REGION_SIZE.0)
    }

    /// The size of the regions that may still be taken.
    pub fn available(&self) -> Bytes {
        Bytes(self.limit.saturating_sub(self.count_in_use()) * REGION_SIZE.0)
    }

    fn count_in_use(&self) -> usize {
        self.table.len() - self.resident.len() - self.released.len()
    }

    /// Takes a free region, if possible one that has its memory.
    pub(super) fn take(&mut self, role: Role) -> Option<RegionId> {
        self.take_within(self.limit, role)
    }

    /// Takes a region for eden, even if the heap is at its limit. A deep stack may have done without many objects.
    pub(super) fn take_reserve(&mut self) -> Option<RegionId> {
        self.take_within(self.limit + LEAST_RESERVE.max(self.limit / 2), Role::Eden)
    }

    fn take_within(&mut self, limit: usize, role: Role) -> Option<RegionId> {
        if self.count_in_use() >= limit {
            return None;
        }
        let may_grow = self.count_in_use() + self.resident.len() < self.limit;
        let is_reserved = role == Role::Eden && may_grow && self.resident.len() * REGION_SIZE.0 <= self.copy_reserve.0;
        let resident = self.resident.first().filter(|_| !is_reserved);
        let untouched = || Some(RegionId::at(self.table.len())).filter(|id| self.memory.commit(id.range().end).is_ok());
        let id = resident.or(self.released.first()).copied().or_else(untouched).or(self.resident.first().copied())?;
        self.occupy(id, role, id.range().start);
        Some(id)
    }

    /// The first of enough adjacent free regions for `size`. They are committed.
    pub fn find_run(&self, size: Bytes) -> Option<RegionId> {
        let count = size.0.div_ceil(REGION_SIZE.0);
        if self.count_in_use() + count > self.limit {
            return None;
        }
        let mut start = 0;
        for (index, region) in self.table.iter().enumerate() {
            if index - start == count {
                break;
            } else if region.role != Role::Free {
                start = index + 1;
            }
        }
        let end = RegionId::at(start + count).range().start;
        self.memory.commit(end).is_ok().then(|| RegionId::at(start))
    }

    /// Takes the regions for a humongous object.
    pub(super) fn take_run(&mut self, size: Bytes) -> Option<RegionId> {
        let first = self.find_run(size)?;
        let range = Range::new(first.range().start, size);
        // SAFETY: the thread that asked makes an object here before its next safepoint.
        let role = Role::Humongous(unsafe { ObjectRef::at(range.start) });
        RegionId::covering(range).for_each(|id| self.occupy(id, role, range.end.min(id.range().end)));
        self.release_beyond(Bytes(self.limit * REGION_SIZE.0));
        Some(first)
    }

    fn occupy(&mut self, id: RegionId, role: Role, top: Address) {
        let region = Region { role, top, pins: 0, is_fresh: !self.resident.remove(&id) };
        self.released.remove(&id);
        match self.table.get_mut(id.index()) {
            Some(entry) => *entry = region,
            None => self.table.push(region),
        }
    }

    /// A file is about to be mapped over the region, up to `top`.
    pub(super) fn fill_from_file(&mut self, id: RegionId, top: Address) {
        (self[id].top, self[id].is_fresh, self.file_end) = (top, false, id.range().end);
    }

    /// Nothing refers into the region any more.
    pub(super) fn free(&mut self, id: RegionId) {
        self[id].role = Role::Free;
        self.resident.insert(id);
    }

    /// Gives the memory of free regions back to the system, the highest first, until the heap has no more than `size`.
    /// Memory that a program has locked stays. Returns whether all went well.
    pub fn release_beyond(&mut self, size: Bytes) -> bool {
        let spare = (size.0 / REGION_SIZE.0).saturating_sub(self.count_in_use());
        let Some(&lowest) = self.resident.iter().nth(spare) else { return true };
        let surplus: Vec<_> = self.resident.split_off(&lowest).into_iter().collect();
        for run in surplus.chunk_by(|low, high| low.0 + 1 == high.0) {
            let range = Range::new(run[0].range().start, Bytes(run.len() * REGION_SIZE.0));
            let of_file = Range { start: range.start.min(self.file_end), end: range.end.min(self.file_end) };
            // SAFETY: the regions are free, and lie in the heap.
            if unsafe {
                range.discard().is_ok() && (of_file.start == of_file.end || of_file.replace_with_zeros().is_ok())
            } {
                self.released.extend(run);
            } else {
                self.resident.extend(run);
            }
        }
        self.resident.len() <= spare
    }
}

impl Index<RegionId> for Regions {
    type Output = Region;

    fn index(&self, id: RegionId) -> &Region {
        &self.table[id.index()]
    }
}

impl IndexMut<RegionId> for Regions {
    fn index_mut(&mut self, id: RegionId) -> &mut Region {
        &mut self.table[id.index()]
    }
}
