//! Keccak-f\[1600\], the permutation of SHA-3 (FIPS 202). The lane at (x, y) has the index x + 5y.

use super::x64::keccak::Pair;
use super::x64::level::{Level, vectorized};

type State = [u64; 25];

/// A lane of one state, or the same lane of several.
pub(super) trait Lane: Copy {
    fn repeat(bits: u64) -> Self;
    fn xor(self, other: Self) -> Self;
    /// `!self & other`
    fn and_not(self, other: Self) -> Self;
    fn rotate(self, bits: u32) -> Self;
}

impl Lane for u64 {
    #[inline(always)]
    fn repeat(bits: u64) -> Self {
        bits
    }

    #[inline(always)]
    fn xor(self, other: Self) -> Self {
        self ^ other
    }

    #[inline(always)]
    fn and_not(self, other: Self) -> Self {
        !self & other
    }

    #[inline(always)]
    fn rotate(self, bits: u32) -> Self {
        self.rotate_left(bits)
    }
}

/// The offsets of the step ρ.
const ROTATIONS: [u32; 25] = {
    let (mut rotations, mut x, mut y, mut step) = ([0; 25], 1, 0, 1);
    while step <= 24 {
        rotations[x + 5 * y] = step * (step + 1) / 2 % 64;
        (x, y, step) = (y, (2 * x + 3 * y) % 5, step + 1);
    }
    rotations
};

/// The constants of the step ι. A shift register gives seven bits of each.
const ROUND_CONSTANTS: [u64; 24] = {
    let (mut constants, mut register, mut step) = ([0; 24], 1u8, 0);
    while step < 7 * 24 {
        constants[step / 7] |= (register as u64 & 1) << ((1 << (step % 7)) - 1);
        register = register << 1 ^ if register < 0x80 { 0 } else { 0x71 };
        step += 1;
    }
    constants
};

/// An array with an element for each coordinate. Unlike a loop it is sure to be unrolled, so lanes stay in registers.
macro_rules! for_five {
    ($coordinate:ident => $element:expr) => {
        for_five!($coordinate => $element; 0 1 2 3 4)
    };
    ($coordinate:ident => $element:expr; $($value:literal)*) => {
        [$({
            let $coordinate: usize = $value;
            $element
        }),*]
    };
}

#[inline(always)]
fn permute<L: Lane>(mut rows: [[L; 5]; 5]) -> [[L; 5]; 5] {
    for &constant in &ROUND_CONSTANTS {
        let parities = for_five!(x => rows[0][x].xor(rows[1][x]).xor(rows[2][x]).xor(rows[3][x]).xor(rows[4][x]));
        let effects = for_five!(x => parities[(x + 4) % 5].xor(parities[(x + 1) % 5].rotate(1)));
        rows = for_five!(y => {
            let moved = for_five!(x => {
                let column = (x + 3 * y) % 5;
                rows[x][column].xor(effects[column]).rotate(ROTATIONS[column + 5 * x])
            });
            for_five!(x => moved[x].xor(moved[(x + 1) % 5].and_not(moved[(x + 2) % 5])))
        });
        rows[0][0] = rows[0][0].xor(L::repeat(constant));
    }
    rows
}

pub(super) extern "C" fn keccak(state: &mut State) {
    // Only at the highest level are there enough registers for all lanes, and then they are vectors.
    if Level::current() == Level::Bits512 {
        return keccak_twice(state, &mut [0; 25]);
    }
    vectorized(
        #[inline(always)]
        || *state = bytemuck::must_cast(permute::<u64>(bytemuck::must_cast(*state))),
    );
}

pub(super) extern "C" fn keccak_twice(first: &mut State, second: &mut State) {
    vectorized(
        #[inline(always)]
        || {
            let rows = permute(for_five!(y => for_five!(x => Pair::new([first[x + 5 * y], second[x + 5 * y]]))));
            for (index, pair) in rows.as_flattened().iter().enumerate() {
                [first[index], second[index]] = pair.lanes();
            }
        },
    );
}
