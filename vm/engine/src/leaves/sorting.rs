//! The steps of quicksort. None branches on a comparison of elements, which could not be predicted.
//!
//! # Safety
//! `items` leads to `count` elements, which overlap nothing else.

use std::ops::AddAssign;
use std::slice;

use smallvec::SmallVec;

use super::x64::level::{Level, vectorized};
use super::x64::partition as wide;

/// So many elements are ranked at once.
const RUN: usize = 16;

pub(super) trait Key: Copy + Ord + AddAssign + From<bool> + Into<i64> {
    const LEAST: Self;
    /// Needs [`Level::Avx512`].
    const PARTITION_WIDE: unsafe fn(&mut [Self], Self) -> Option<usize>;

    fn successor(self) -> Option<Self>;
}

impl Key for i32 {
    const LEAST: Self = Self::MIN;
    const PARTITION_WIDE: unsafe fn(&mut [Self], Self) -> Option<usize> = wide::ints;

    fn successor(self) -> Option<Self> {
        self.checked_add(1)
    }
}

impl Key for i64 {
    const LEAST: Self = Self::MIN;
    const PARTITION_WIDE: unsafe fn(&mut [Self], Self) -> Option<usize> = wide::longs;

    fn successor(self) -> Option<Self> {
        self.checked_add(1)
    }
}

/// An element belongs after as many as are less than it. That takes quadratic time, but vectors do the counting.
pub(super) unsafe extern "C" fn sort<T: Key>(items: *mut T, count: u32) {
    // SAFETY: the module's contract.
    let items = unsafe { slice::from_raw_parts_mut(items, count as usize) };
    let mut padded = SmallVec::<[T; 128]>::from_slice(items);
    padded.extend_from_slice(&[T::LEAST; RUN]);
    let (unsorted, runs) = (&padded[..items.len()], padded.as_chunks::<RUN>().0);
    vectorized(
        #[inline(always)]
        || {
            items.fill(T::LEAST);
            for (run, elements) in runs.iter().zip(unsorted.chunks(RUN)) {
                for (&element, &rank) in elements.iter().zip(&ranks(run, unsorted)) {
                    items[rank.into() as usize] = element;
                }
            }
        },
    );
    // Equal elements have all gone to the first of their places.
    let mut greatest = T::LEAST;
    for item in items {
        greatest = greatest.max(*item);
        *item = greatest;
    }
}

#[inline(always)]
fn ranks<T: Key>(run: &[T; RUN], all: &[T]) -> [T; RUN] {
    let mut ranks = [T::from(false); RUN];
    for &other in all {
        // Without this the optimiser spreads the outer loop over the lanes, which leaves a long remainder.
        std::hint::black_box(());
        for (rank, &element) in ranks.iter_mut().zip(run) {
            *rank += T::from(other < element);
        }
    }
    ranks
}

/// Moves the items that are less than `bound` to the front, and counts them.
fn move_less<T: Key>(items: &mut [T], bound: T) -> usize {
    if Level::current() == Level::Avx512 {
        // SAFETY: the processor has this level.
        if let Some(less) = unsafe { T::PARTITION_WIDE(items, bound) } {
            return less;
        }
    }
    let mut less = 0;
    for index in 0..items.len() {
        let is_less = items[index] < bound;
        items.swap(less, index);
        less += usize::from(is_less);
    }
    less
}

/// Moves the items from `low` to `high` inclusive between the others. Gives where they start and end.
fn split<T: Key>(items: &mut [T], low: T, high: T) -> [usize; 2] {
    let end = high.successor().map_or(items.len(), |bound| move_less(items, bound));
    [move_less(&mut items[..end], low), end]
}

/// Gives the indices at which the two pivots end up.
fn split_at_pivots<T: Key>(items: &mut [T], first: usize, second: usize) -> [usize; 2] {
    let last = items.len() - 1;
    items.swap(0, first);
    items.swap(last, if second == 0 { first } else { second });
    let (low, high) = (items[0], items[last]);
    let [start, end] = split(&mut items[1..last], low, high);
    items.swap(0, start);
    items.swap(last, end + 1);
    [start, end + 1]
}

/// `first` and `second` are less than `count`. `offset` is added to the resulting `indices`.
pub(super) unsafe extern "C" fn partition<T: Key>(
    items: *mut T,
    indices: &mut [u32; 2],
    count: u32,
    first: u32,
    second: u32,
    offset: u32,
) {
    // SAFETY: the module's contract.
    let items = unsafe { slice::from_raw_parts_mut(items, count as usize) };
    let (first, second) = (first as usize, second as usize);
    let pivot = items[first];
    let found = if first == second { split(items, pivot, pivot) } else { split_at_pivots(items, first, second) };
    *indices = found.map(|index| offset + index as u32);
}
