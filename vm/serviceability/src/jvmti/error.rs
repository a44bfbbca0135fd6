//! `jvmtiError`

use bromo_engine::redefinition::Refusal;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(transparent)]
pub(super) struct Code(u32);

pub(super) type Outcome<T = ()> = Result<T, Code>;

impl Code {
    pub const NONE: Self = Self(0);
    pub const INVALID_CLASS: Self = Self(21);
    pub const UNMODIFIABLE_CLASS: Self = Self(79);
    pub const NOT_AVAILABLE: Self = Self(98);
    pub const MUST_POSSESS_CAPABILITY: Self = Self(99);
    pub const NULL_POINTER: Self = Self(100);
    pub const ILLEGAL_ARGUMENT: Self = Self(103);
    pub const CLASS_LOADER_UNSUPPORTED: Self = Self(106);
    pub const OUT_OF_MEMORY: Self = Self(110);
    pub const INTERNAL: Self = Self(113);
    pub const UNATTACHED_THREAD: Self = Self(115);
}

impl From<Outcome> for Code {
    fn from(outcome: Outcome) -> Self {
        outcome.err().unwrap_or(Self::NONE)
    }
}

impl From<Refusal> for Code {
    fn from(refusal: Refusal) -> Self {
        match refusal {
            Refusal::Unmodifiable => Self::UNMODIFIABLE_CLASS,
            Refusal::Unlinkable => Self::INVALID_CLASS,
            Refusal::OutOfMetadata => Self::OUT_OF_MEMORY,
            Refusal::Malformed => Self(60),
            Refusal::Unverifiable => Self(62),
            Refusal::MethodAdded => Self(63),
            Refusal::FieldsChanged => Self(64),
            Refusal::HierarchyChanged => Self(66),
            Refusal::MethodDeleted => Self(67),
            Refusal::UnsupportedVersion => Self(68),
            Refusal::OtherName => Self(69),
            Refusal::ModifiersChanged => Self(70),
            Refusal::MethodModifiersChanged => Self(71),
            Refusal::AttributeChanged => Self(72),
        }
    }
}
