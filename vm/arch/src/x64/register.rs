//! General-purpose and vector registers.

use std::fmt;

/// How many general registers there are, and how many for floats. Each kind is numbered from zero.
pub const REGISTERS_OF_A_KIND: u8 = 16;

macro_rules! register_file {
    ($(#[$doc:meta])* $kind:ident: $($name:ident = $number:literal),*) => {
        $(#[$doc])*
        #[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
        pub struct $kind(u8);

        $(pub const $name: $kind = $kind($number);)*

        impl $kind {
            /// Every register, in the order of their numbers.
            pub const ALL: [Self; 16] = [$($name),*];

            /// The register that the hardware knows by `number`, which must be below 16.
            pub const fn from_number(number: u8) -> Self {
                assert!(number < REGISTERS_OF_A_KIND, "x86-64 has sixteen registers of each kind");
                Self(number)
            }

            /// The number that the hardware knows this register by.
            pub const fn number(self) -> u8 {
                self.0
            }
        }

        impl fmt::Debug for $kind {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                f.write_str([$(stringify!($name)),*][usize::from(self.0)])
            }
        }
    };
}

register_file! {
    /// A general-purpose register. The instruction's width says how much of it is meant; AH to DH do not exist here.
    Reg: RAX = 0, RCX = 1, RDX = 2, RBX = 3, RSP = 4, RBP = 5, RSI = 6, RDI = 7,
        R8 = 8, R9 = 9, R10 = 10, R11 = 11, R12 = 12, R13 = 13, R14 = 14, R15 = 15
}

register_file! {
    /// A vector register. In a 256-bit instruction it stands for the YMM register of the same number.
    Xmm: XMM0 = 0, XMM1 = 1, XMM2 = 2, XMM3 = 3, XMM4 = 4, XMM5 = 5, XMM6 = 6, XMM7 = 7,
        XMM8 = 8, XMM9 = 9, XMM10 = 10, XMM11 = 11, XMM12 = 12, XMM13 = 13, XMM14 = 14, XMM15 = 15
}
