//! Partitioning in place, with the compression of AVX-512 (Bramas, 2017).

use std::arch::x86_64::*;

macro_rules! define_partition {
    ($name:ident, $item:ty, $mask:ty, $broadcast:ident, $load:ident, $less:ident, $compress:ident, $store:ident) => {
        /// Moves the items that are less than `bound` to the front, and counts them. `None` if there are too few items.
        #[target_feature(enable = "avx512f,bmi2,popcnt")]
        pub fn $name(items: &mut [$item], bound: $item) -> Option<usize> {
            const LANES: usize = <$mask>::BITS as usize;
            if items.len() < 2 * LANES {
                return None;
            }
            let (base, bound) = (items.as_mut_ptr(), $broadcast(bound));
            let first_lanes = |count: usize| ((1u32 << count) - 1) as $mask;
            // SAFETY: each item is read once, so all reads lie within the slice.
            let read = |start: usize, count| unsafe { $load(first_lanes(count), base.add(start)) };
            // SAFETY: as many items are written as were read, from both ends inwards.
            let write = |start: usize, count, vector| unsafe { $store(base.add(start), first_lanes(count), vector) };

            // The room between what is written and what is unread. Two vectors are held back to make some.
            let (mut room, mut unread) = (0..items.len(), LANES..items.len() - LANES);
            let held = [read(0, LANES), read(unread.end, LANES)];
            let place = |room: &mut std::ops::Range<usize>, vector, count: usize| {
                let is_less = $less(first_lanes(count), vector, bound);
                let less = is_less.count_ones() as usize;
                write(room.start, less, $compress(is_less, vector));
                *room = room.start + less..room.end - (count - less);
                write(room.end, count - less, $compress(!is_less, vector));
            };
            while unread.len() >= LANES {
                // After a read on the side with less room, a whole vector fits on either.
                let is_left = unread.start - room.start <= room.end - unread.end;
                let start = std::hint::select_unpredictable(is_left, unread.start, unread.end - LANES);
                unread = unread.start + LANES * usize::from(is_left)..unread.end - LANES * usize::from(!is_left);
                place(&mut room, read(start, LANES), LANES);
            }
            place(&mut room, read(unread.start, unread.len()), unread.len());
            for vector in held {
                place(&mut room, vector, LANES);
            }
            Some(room.start)
        }
    };
}

define_partition! {
    ints, i32, __mmask16, _mm512_set1_epi32, _mm512_maskz_loadu_epi32, _mm512_mask_cmplt_epi32_mask,
    _mm512_maskz_compress_epi32, _mm512_mask_storeu_epi32
}
define_partition! {
    longs, i64, __mmask8, _mm512_set1_epi64, _mm512_maskz_loadu_epi64, _mm512_mask_cmplt_epi64_mask,
    _mm512_maskz_compress_epi64, _mm512_mask_storeu_epi64
}
