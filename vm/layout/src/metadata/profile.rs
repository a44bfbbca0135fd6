//! What baseline code counts for the optimiser. Updates are not atomic: a lost count does no harm.

use std::sync::atomic::{AtomicU32, Ordering};

use crate::{Bci, ClassId, Meta, Slice};

#[repr(C)]
pub struct Profile {
    pub invocations: AtomicU32,
    /// Ordered by bytecode index.
    pub sites: Slice<Site>,
    pub counters: Slice<AtomicU32>,
}

/// The counters of one instruction.
#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub struct Site {
    pub bci: Bci,
    /// The index of its first counter.
    pub first: u32,
    pub kind: SiteKind,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(u8)]
pub enum SiteKind {
    /// Conditional branches. Two counters: taken, not taken.
    Branch,
    /// Switches. The default's counter, then one for each case in the instruction's order.
    Switch,
    /// `invokestatic`, `invokespecial`, `invokedynamic` and backward `goto`. One counter.
    Count,
    /// Receivers of `invokevirtual` and `invokeinterface`; operands of `checkcast` and `instanceof`.
    /// [`TYPE_ROWS`] pairs of a class and its count, then a count of [`OTHERS`], then one of [`NULLS`].
    /// A call that needs no dispatch may count everything as others.
    Types,
}

pub const TYPE_ROWS: usize = 3;
pub const OTHERS: usize = 2 * TYPE_ROWS;
pub const NULLS: usize = OTHERS + 1;
pub const TYPE_COUNTERS: usize = NULLS + 1;

/// A copy of the counts of a [`SiteKind::Types`] site.
#[derive(Clone, Debug, Default)]
pub struct TypeCounts {
    /// The most frequent first.
    pub classes: Vec<(ClassId, u32)>,
    pub others: u32,
    pub nulls: u32,
}

impl TypeCounts {
    /// How often the site saw an object.
    pub fn total(&self) -> u64 {
        self.classes.iter().map(|&(_, count)| u64::from(count)).sum::<u64>() + u64::from(self.others)
    }
}

impl Profile {
    pub fn site(&self, bci: Bci) -> Option<Site> {
        self.sites.binary_search_by_key(&bci, |site| site.bci).ok().map(|index| self.sites[index])
    }

    pub fn count(&self, site: Site, index: usize) -> u32 {
        self.counters[site.first as usize + index].load(Ordering::Relaxed)
    }

    /// The address of a counter, for generated code.
    pub fn counter_address(&self, site: Site, index: usize) -> u32 {
        self.counters.address() + (site.first + index as u32) * 4
    }

    pub fn row_class(&self, site: Site, row: usize) -> Option<ClassId> {
        // SAFETY: the word is zero or a class, and unloading clears the rows of dead classes.
        unsafe { Meta::from_bits(self.count(site, 2 * row)) }
    }

    pub fn types(&self, bci: Bci) -> Option<TypeCounts> {
        let site = self.site(bci).filter(|site| site.kind == SiteKind::Types)?;
        let row = |row| Some((self.row_class(site, row)?, self.count(site, 2 * row + 1)));
        let mut classes: Vec<_> = (0..TYPE_ROWS).filter_map(row).collect();
        classes.sort_by_key(|&(_, count)| std::cmp::Reverse(count));
        Some(TypeCounts { classes, others: self.count(site, OTHERS), nulls: self.count(site, NULLS) })
    }

    /// Clears the rows of classes that are being unloaded.
    pub fn forget(&self, is_dead: impl Fn(ClassId) -> bool) {
        for &site in self.sites.iter().filter(|site| site.kind == SiteKind::Types) {
            for row in (0..TYPE_ROWS).filter(|&row| self.row_class(site, row).is_some_and(&is_dead)) {
                let first = site.first as usize + 2 * row;
                for word in &self.counters[first..first + 2] {
                    word.store(0, Ordering::Relaxed);
                }
            }
        }
    }
}
