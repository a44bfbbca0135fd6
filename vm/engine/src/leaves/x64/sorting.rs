//! Partitioning in place (Bramas, 2017) and bitonic sorting (Batcher, 1968), in vectors.

use std::arch::x86_64::*;
use std::hint::select_unpredictable;
use std::ops::Range;

use bytemuck::{Pod, must_cast, must_cast_slice, pod_read_unaligned};

use crate::leaves::sorting::{Key, Steps, key_of, move_less_singly};

/// For each mask of eight ints, the order that puts those first that are in it. It has a byte for each.
static ARRANGEMENTS: [[u8; 8]; 256] = {
    let (mut orders, mut mask) = ([[0; 8]; 256], 0);
    while mask < orders.len() {
        let (mut next, mut lane) = ([mask.count_ones() as usize, 0], 0);
        while lane < 8 {
            let side = mask >> lane & 1;
            orders[mask][next[side]] = lane as u8;
            (next[side], lane) = (next[side] + 1, lane + 1);
        }
        mask += 1;
    }
    orders
};

/// For each int of a vector of items of so many ints, where it is in the item whose index differs by the bits of
/// `flip`.
const fn partners<const INTS: usize>(ints_in_item: usize, flip: usize) -> [u32; INTS] {
    let (mut order, mut int) = ([0; INTS], 0);
    while int < INTS {
        order[int] = (int ^ (flip * ints_in_item)) as u32;
        int += 1;
    }
    order
}

/// All ones for each int that comes after its partner.
const fn upper_partners<const INTS: usize>(ints_in_item: usize, flip: usize) -> [u32; INTS] {
    let (mut masks, mut int) = (partners(ints_in_item, flip), 0);
    while int < INTS {
        masks[int] = if (masks[int] as usize) < int { u32::MAX } else { 0 };
        int += 1;
    }
    masks
}

/// `$arrange` puts the items first whose keys are less than a bound, and counts them. `$permute` takes an order of ints.
macro_rules! define_steps {
    (
        $name:ident, $features:literal, $item:ty, $vector:ty,
        $xor:expr, $permute:expr, $select:expr, $min:expr, $max:expr, $arrange:expr
    ) => {
        mod $name {
            use super::*;

            const LANES: usize = size_of::<$vector>() / size_of::<$item>();
            const INTS: usize = size_of::<$vector>() / size_of::<u32>();
            pub const STEPS: Steps<$item> =
                Steps { move_less: [move_less::<false>, move_less::<true>], sort, lanes: LANES };

            #[inline]
            #[target_feature(enable = $features)]
            fn flip<const FLIP: usize>(vector: $vector) -> $vector {
                $permute(vector, must_cast(const { partners::<INTS>(INTS / LANES, FLIP) }))
            }

            /// Orders each pair of lanes whose indices differ by the bits of `FLIP`, if the vector has such pairs.
            #[inline]
            #[target_feature(enable = $features)]
            fn exchange<const FLIP: usize>(vector: $vector) -> $vector {
                if FLIP >= LANES {
                    return vector;
                }
                let other = flip::<FLIP>(vector);
                let is_upper = must_cast(const { upper_partners::<INTS>(INTS / LANES, FLIP) });
                $select(is_upper, $max(vector, other), $min(vector, other))
            }

            /// Sorts each group of four lanes, which is bitonic.
            #[inline]
            #[target_feature(enable = $features)]
            fn merge_fours(vector: $vector) -> $vector {
                exchange::<1>(exchange::<2>(vector))
            }

            #[inline]
            #[target_feature(enable = $features)]
            fn sort_lanes(vector: $vector) -> $vector {
                let fours = exchange::<1>(exchange::<3>(exchange::<1>(vector)));
                let eights = if LANES >= 8 { merge_fours(exchange::<7>(fours)) } else { fours };
                if LANES >= 16 { merge_fours(exchange::<4>(exchange::<15>(eights))) } else { eights }
            }

            /// Vectors that are missing from a power of two count as greater than all, so they would never move.
            #[target_feature(enable = $features)]
            fn sort(items: &mut [$item]) {
                let vectors = items.as_chunks_mut::<LANES>().0;
                for vector in vectors.iter_mut() {
                    *vector = must_cast(sort_lanes(must_cast(*vector)));
                }
                let mut half = 1;
                while half < vectors.len() {
                    let mut distance = half;
                    while distance > 0 {
                        let mut upper = distance;
                        while upper < vectors.len() {
                            // Two sorted halves are bitonic if the upper one is read backwards.
                            let high = must_cast(vectors[upper]);
                            let (lower, high) = match distance == half {
                                true => (upper ^ (2 * half - 1), flip::<{ LANES - 1 }>(high)),
                                false => (upper ^ distance, high),
                            };
                            let low = must_cast(vectors[lower]);
                            (vectors[lower], vectors[upper]) = (must_cast($min(low, high)), must_cast($max(low, high)));
                            upper = (upper + 1) | distance;
                        }
                        distance /= 2;
                    }
                    for vector in vectors.iter_mut() {
                        *vector = must_cast(merge_fours(exchange::<4>(exchange::<8>(must_cast(*vector)))));
                    }
                    half *= 2;
                }
            }

            /// More vectors at a time hide the wait for the choice of a side.
            #[target_feature(enable = $features)]
            fn move_less<const ARE_FLOATS: bool>(items: &mut [$item], bound: $item) -> usize {
                // Among floats of one sign, the bits that a negative bound has flipped give the same order. Those of
                // the other sign stay on their side.
                let flipped = if ARE_FLOATS && bound < 0 { <$item>::MAX } else { 0 };
                let is_less = |item: $item| key_of::<$item, ARE_FLOATS>(item) < bound;
                let arrange = |vector: $vector| {
                    let keys = if ARE_FLOATS { $xor(vector, must_cast([flipped; LANES])) } else { vector };
                    $arrange(vector, keys, must_cast([bound; LANES]))
                };
                match items.len() / LANES {
                    0..2 => move_less_singly::<_, ARE_FLOATS>(items, bound),
                    2..8 => partition::<_, _, 1>(items, is_less, arrange),
                    _ => partition::<_, _, 4>(items, is_less, arrange),
                }
            }
        }
    };
}

/// Where items are written and read. What lies between the ends of `gap` and those of `unread` is free.
struct Partition<T> {
    items: *mut T,
    gap: Range<usize>,
    unread: Range<usize>,
}

impl<T> Partition<T> {
    /// Reads on the side that has less free.
    ///
    /// # Safety
    /// So much is unread.
    #[inline(always)]
    unsafe fn read<V>(&mut self) -> V {
        let count = size_of::<V>() / size_of::<T>();
        let Range { start, end } = self.unread;
        let is_left = start - self.gap.start <= self.gap.end - end;
        let from = select_unpredictable(is_left, start, end - count);
        self.unread = select_unpredictable(is_left, start + count..end, start..end - count);
        // SAFETY: the caller's contract.
        unsafe { self.items.add(from).cast::<V>().read_unaligned() }
    }

    /// Writes to both sides, but keeps only the first `less` items on the left, and the others on the right.
    ///
    /// # Safety
    /// So much is free on each side.
    #[inline(always)]
    unsafe fn write<V: Copy>(&mut self, (arranged, less): (V, u32)) {
        let (count, less) = (size_of::<V>() / size_of::<T>(), less as usize);
        for to in [self.gap.start, self.gap.end - count] {
            // SAFETY: the caller's contract.
            unsafe { self.items.add(to).cast::<V>().write_unaligned(arranged) };
        }
        self.gap = self.gap.start + less..self.gap.end - (count - less);
    }
}

/// `N` vectors at each end are held back. That much is then free on the side that was last read, and on the other too.
#[inline(always)]
fn partition<T: Key, V: Pod, const N: usize>(
    items: &mut [T],
    is_less: impl Fn(T) -> bool,
    arrange: impl Fn(V) -> (V, u32),
) -> usize {
    let lanes = size_of::<V>() / size_of::<T>();
    let (length, margin) = (items.len(), N * lanes);
    let vector_at = |start: usize| pod_read_unaligned::<V>(must_cast_slice(&items[start..start + lanes]));
    let mut held = [[V::zeroed(); 2]; N];
    for (index, ends) in held.iter_mut().enumerate() {
        *ends = [vector_at(index * lanes), vector_at(length - margin + index * lanes)];
    }
    // Items that fill no vector come first, while there is room for all of them on the right.
    let singles = margin..margin + length % lanes;
    assert!(singles.end <= length - margin);
    let mut state = Partition { items: items.as_mut_ptr(), gap: 0..length, unread: singles.end..length - margin };
    // SAFETY: `2 * margin` items are free before each read, so both sides have room after it. At the end the whole gap
    // is free, and is whole vectors, so the two writes are apart or the same.
    unsafe {
        for index in singles {
            let item = *state.items.add(index);
            state.write((item, is_less(item).into()));
        }
        while state.unread.len() >= margin {
            for &vector in &state.read::<[V; N]>() {
                state.write(arrange(vector));
            }
        }
        while !state.unread.is_empty() {
            let vector = state.read();
            state.write(arrange(vector));
        }
        for &vector in held.as_flattened() {
            state.write(arrange(vector));
        }
    }
    state.gap.start
}

/// The mask has a bit for each int.
#[inline]
#[target_feature(enable = "avx2")]
fn arrange_by(vector: __m256i, is_less: __m256i, ints_in_item: u32) -> (__m256i, u32) {
    let mask = _mm256_movemask_ps(_mm256_castsi256_ps(is_less)) as u8;
    let order = _mm256_cvtepu8_epi32(_mm_cvtsi64_si128(must_cast(ARRANGEMENTS[usize::from(mask)])));
    (_mm256_permutevar8x32_epi32(vector, order), mask.count_ones() / ints_in_item)
}

#[inline]
#[target_feature(enable = "avx512f")]
fn arrange_ints(vector: __m512i, keys: __m512i, bound: __m512i) -> (__m512i, u32) {
    let is_less = _mm512_cmplt_epi32_mask(keys, bound);
    let (lesser, others) =
        (_mm512_maskz_compress_epi32(is_less, vector), _mm512_maskz_compress_epi32(!is_less, vector));
    let less = is_less.count_ones();
    (_mm512_mask_expand_epi32(lesser, (u32::MAX << less) as u16, others), less)
}

#[inline]
#[target_feature(enable = "avx512f")]
fn arrange_longs(vector: __m512i, keys: __m512i, bound: __m512i) -> (__m512i, u32) {
    let mask = _mm512_cmplt_epi64_mask(keys, bound);
    let order = _mm512_cvtepu8_epi64(_mm_cvtsi64_si128(must_cast(ARRANGEMENTS[usize::from(mask)])));
    (_mm512_permutexvar_epi64(order, vector), mask.count_ones())
}

#[inline]
#[target_feature(enable = "avx2")]
fn select_narrow(mask: __m256i, yes: __m256i, no: __m256i) -> __m256i {
    _mm256_blendv_epi8(no, yes, mask)
}

#[inline]
#[target_feature(enable = "avx512f")]
fn select_wide(mask: __m512i, yes: __m512i, no: __m512i) -> __m512i {
    _mm512_mask_blend_epi32(_mm512_test_epi32_mask(mask, mask), no, yes)
}

#[inline]
#[target_feature(enable = "avx512f")]
fn permute_wide(vector: __m512i, order: __m512i) -> __m512i {
    _mm512_permutexvar_epi32(order, vector)
}

define_steps! {
    narrow_ints, "avx2", i32, __m256i,
    _mm256_xor_si256, _mm256_permutevar8x32_epi32, select_narrow, _mm256_min_epi32, _mm256_max_epi32,
    |vector, keys, bound| arrange_by(vector, _mm256_cmpgt_epi32(bound, keys), 1)
}
define_steps! {
    narrow_longs, "avx2", i64, __m256i,
    _mm256_xor_si256, _mm256_permutevar8x32_epi32, select_narrow,
    |a, b| select_narrow(_mm256_cmpgt_epi64(a, b), b, a),
    |a, b| select_narrow(_mm256_cmpgt_epi64(a, b), a, b),
    |vector, keys, bound| arrange_by(vector, _mm256_cmpgt_epi64(bound, keys), 2)
}
define_steps! {
    wide_ints, "avx512f", i32, __m512i,
    _mm512_xor_si512, permute_wide, select_wide, _mm512_min_epi32, _mm512_max_epi32, arrange_ints
}
define_steps! {
    wide_longs, "avx512f", i64, __m512i,
    _mm512_xor_si512, permute_wide, select_wide, _mm512_min_epi64, _mm512_max_epi64, arrange_longs
}

/// For [`Level::Bits256`](super::level::Level::Bits256), and for the next level.
pub const INTS: [Steps<i32>; 2] = [narrow_ints::STEPS, wide_ints::STEPS];
pub const LONGS: [Steps<i64>; 2] = [narrow_longs::STEPS, wide_longs::STEPS];
