//! The steps of quicksort. They avoid branches on comparisons of elements, which could not be predicted.
//!
//! # Safety
//! `items` leads to `count` elements, which overlap nothing else.

use std::slice;

use bytemuck::Pod;

use super::x64::level::{Level, vectorized};
use super::x64::sorting as vectors;

/// Up to so many are sorted without vectors, which would take longer to set up.
const FEW: usize = 4;
const MOST_LANES: usize = 16;
/// For the ranges that the class library leaves to a small sort, with their padding.
const USUAL_ROOM: usize = 80;

/// The steps that have a version for each [`Level`]. To call one, the processor must have its level.
#[derive(Clone, Copy)]
pub(super) struct Steps<T> {
    /// Moves the items that have keys less than a bound to the front, and counts them. One is for integers, and the
    /// second for floats.
    pub move_less: [unsafe fn(&mut [T], T) -> usize; 2],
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

/// An integer with the item's order, and the other way round. The class library has set any NaN aside.
#[inline(always)]
pub(super) fn key_of<T: Key, const ARE_FLOATS: bool>(item: T) -> T {
    if ARE_FLOATS { item.flip_if_negative() } else { item }
}

#[inline(always)]
fn copy_keys<T: Key, const ARE_FLOATS: bool>(target: &mut [T], source: &[T]) {
    target.iter_mut().zip(source).for_each(|(key, &item)| *key = key_of::<T, ARE_FLOATS>(item));
}

pub(super) unsafe extern "C" fn sort<T: Key, const ARE_FLOATS: bool>(items: *mut T, count: u32) {
    // SAFETY: the module's contract.
    let items = unsafe { slice::from_raw_parts_mut(items, count as usize) };
    // A copy can be padded, and no other thread writes to it.
    let (mut usual, mut large);
    let copy = if items.len() + MOST_LANES <= USUAL_ROOM {
        usual = [T::GREATEST; USUAL_ROOM];
        &mut usual[..]
    } else {
        large = vec![T::GREATEST; items.len() + MOST_LANES];
        &mut large[..]
    };
    vectorized(
        #[inline(always)]
        || copy_keys::<T, ARE_FLOATS>(copy, items),
    );
    match vector_steps::<T>().filter(|_| items.len() > FEW) {
        // SAFETY: the processor has the level of these steps.
        Some(steps) => unsafe { (steps.sort)(&mut copy[..items.len() + steps.lanes - 1]) },
        None => copy[..items.len()].sort_unstable(),
    }
    vectorized(
        #[inline(always)]
        || copy_keys::<T, ARE_FLOATS>(items, copy),
    );
}

#[inline]
pub(super) fn move_less_singly<T: Key, const ARE_FLOATS: bool>(items: &mut [T], bound: T) -> usize {
    let mut less = 0;
    for index in 0..items.len() {
        let is_less = key_of::<T, ARE_FLOATS>(items[index]) < bound;
        items.swap(less, index);
        less += usize::from(is_less);
    }
    less
}

fn move_less<T: Key, const ARE_FLOATS: bool>(items: &mut [T], bound: T) -> usize {
    match vector_steps() {
        // SAFETY: the processor has the level of these steps.
        Some(steps) => unsafe { steps.move_less[usize::from(ARE_FLOATS)](items, bound) },
        None => move_less_singly::<T, ARE_FLOATS>(items, bound),
    }
}

/// Moves the items from `low` to `high` inclusive between the others. Gives where they start and end.
fn split<T: Key, const ARE_FLOATS: bool>(items: &mut [T], low: T, high: T) -> [usize; 2] {
    let [low, high] = [low, high].map(key_of::<T, ARE_FLOATS>);
    let end = high.successor().map_or(items.len(), |bound| move_less::<T, ARE_FLOATS>(items, bound));
    [move_less::<T, ARE_FLOATS>(&mut items[..end], low), end]
}

/// Gives the indices at which the two pivots end up.
fn split_at_pivots<T: Key, const ARE_FLOATS: bool>(items: &mut [T], first: usize, second: usize) -> [usize; 2] {
    let last = items.len() - 1;
    items.swap(0, first);
    items.swap(last, if second == 0 { first } else { second });
    let (low, high) = (items[0], items[last]);
    let [start, end] = split::<T, ARE_FLOATS>(&mut items[1..last], low, high);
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
    let pivot = items[first];
    let found = if first == second {
        split::<T, ARE_FLOATS>(items, pivot, pivot)
    } else {
        split_at_pivots::<T, ARE_FLOATS>(items, first, second)
    };
    *indices = found.map(|index| offset + index as u32);
}
