//! The steps of quicksort. They avoid branches on comparisons of elements, which could not be predicted.
//!
//! # Safety
//! `items` leads to `count` elements, which overlap nothing else.

use std::slice;

use bytemuck::Pod;
use smallvec::SmallVec;

use super::x64::level::{Level, vectorized};
use super::x64::sorting as vectors;

/// Up to so many are sorted without vectors, which would take longer to set up.
const FEW: usize = 4;
const MOST_LANES: usize = 16;

/// The steps that have a version for each [`Level`]. To call one, the processor must have its level.
#[derive(Clone, Copy)]
pub(super) struct Steps<T> {
    /// Moves the items that are less than a bound to the front, and counts them.
    pub move_less: unsafe fn(&mut [T], T) -> usize,
    /// Sorts as many items as fill whole vectors.
    pub sort: unsafe fn(&mut [T]),
    pub lanes: usize,
}

pub(super) trait Key: Pod + Ord {
    const GREATEST: Self;
    const VECTOR_STEPS: [Steps<Self>; 2];

    fn successor(self) -> Option<Self>;

    /// Turns the bits of a floating-point number into an integer with the same order, and back.
    fn flip_if_negative(self) -> Self;
}

impl Key for i32 {
    const GREATEST: Self = Self::MAX;
    const VECTOR_STEPS: [Steps<Self>; 2] = vectors::INTS;

    fn successor(self) -> Option<Self> {
        self.checked_add(1)
    }

    fn flip_if_negative(self) -> Self {
        self ^ (self >> 31 & Self::MAX)
    }
}

impl Key for i64 {
    const GREATEST: Self = Self::MAX;
    const VECTOR_STEPS: [Steps<Self>; 2] = vectors::LONGS;

    fn successor(self) -> Option<Self> {
        self.checked_add(1)
    }

    fn flip_if_negative(self) -> Self {
        self ^ (self >> 63 & Self::MAX)
    }
}

fn vector_steps<T: Key>() -> Option<Steps<T>> {
    match Level::current() {
        Level::Bits128 => None,
        Level::Bits256 => Some(T::VECTOR_STEPS[0]),
        Level::Bits512 => Some(T::VECTOR_STEPS[1]),
    }
}

/// The class library has set any NaN aside.
#[inline]
fn flip_floats<T: Key, const ARE_FLOATS: bool>(items: &mut [T]) {
    if ARE_FLOATS {
        vectorized(
            #[inline(always)]
            || items.iter_mut().for_each(|item| *item = item.flip_if_negative()),
        );
    }
}

pub(super) unsafe extern "C" fn sort<T: Key, const ARE_FLOATS: bool>(items: *mut T, count: u32) {
    // SAFETY: the module's contract.
    let items = unsafe { slice::from_raw_parts_mut(items, count as usize) };
    // A copy can be padded, and no other thread writes to it.
    let mut copy = SmallVec::<[T; 256]>::new();
    copy.extend_from_slice(items);
    flip_floats::<T, ARE_FLOATS>(&mut copy);
    match vector_steps::<T>().filter(|_| items.len() > FEW) {
        Some(steps) => {
            copy.extend_from_slice(&[T::GREATEST; MOST_LANES - 1]);
            // SAFETY: the processor has the level of these steps.
            unsafe { (steps.sort)(&mut copy[..items.len() + steps.lanes - 1]) };
        }
        None => copy.sort_unstable(),
    }
    flip_floats::<T, ARE_FLOATS>(&mut copy);
    items.copy_from_slice(&copy[..items.len()]);
}

#[inline]
pub(super) fn move_less_singly<T: Key>(items: &mut [T], bound: T) -> usize {
    let mut less = 0;
    for index in 0..items.len() {
        let is_less = items[index] < bound;
        items.swap(less, index);
        less += usize::from(is_less);
    }
    less
}

fn move_less<T: Key>(items: &mut [T], bound: T) -> usize {
    match vector_steps() {
        // SAFETY: the processor has the level of these steps.
        Some(steps) => unsafe { (steps.move_less)(items, bound) },
        None => move_less_singly(items, bound),
    }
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
pub(super) unsafe extern "C" fn partition<T: Key, const ARE_FLOATS: bool>(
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
    flip_floats::<T, ARE_FLOATS>(items);
    let pivot = items[first];
    let found = if first == second { split(items, pivot, pivot) } else { split_at_pivots(items, first, second) };
    flip_floats::<T, ARE_FLOATS>(items);
    *indices = found.map(|index| offset + index as u32);
}
