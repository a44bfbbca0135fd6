//! Condition codes.

/// A test of the flags. `Below` and `Above` compare without sign, `Less` and `Greater` with it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[repr(u8)]
pub enum Cond {
    Overflow,
    NoOverflow,
    Below,
    AboveEqual,
    Equal,
    NotEqual,
    BelowEqual,
    Above,
    Sign,
    NoSign,
    /// After a floating-point comparison: an operand was NaN.
    Parity,
    NoParity,
    Less,
    GreaterEqual,
    LessEqual,
    Greater,
}

impl Cond {
    pub const ZERO: Self = Self::Equal;
    pub const NOT_ZERO: Self = Self::NotEqual;
    pub const CARRY: Self = Self::Below;
    pub const NO_CARRY: Self = Self::AboveEqual;

    /// Every condition, in the order of their codes.
    pub const ALL: [Self; 16] = [
        Self::Overflow,
        Self::NoOverflow,
        Self::Below,
        Self::AboveEqual,
        Self::Equal,
        Self::NotEqual,
        Self::BelowEqual,
        Self::Above,
        Self::Sign,
        Self::NoSign,
        Self::Parity,
        Self::NoParity,
        Self::Less,
        Self::GreaterEqual,
        Self::LessEqual,
        Self::Greater,
    ];

    /// The condition that holds exactly when this one does not.
    #[must_use]
    pub const fn negate(self) -> Self {
        Self::ALL[self as usize ^ 1]
    }

    /// The condition that gives the same answer after the operands of the comparison change places.
    ///
    /// Overflow and sign have no such counterpart, and panic.
    #[must_use]
    pub const fn swap(self) -> Self {
        match self {
            Self::Below => Self::Above,
            Self::Above => Self::Below,
            Self::BelowEqual => Self::AboveEqual,
            Self::AboveEqual => Self::BelowEqual,
            Self::Less => Self::Greater,
            Self::Greater => Self::Less,
            Self::LessEqual => Self::GreaterEqual,
            Self::GreaterEqual => Self::LessEqual,
            Self::Equal | Self::NotEqual | Self::Parity | Self::NoParity => self,
            Self::Overflow | Self::NoOverflow | Self::Sign | Self::NoSign => panic!("not a comparison"),
        }
    }
}
