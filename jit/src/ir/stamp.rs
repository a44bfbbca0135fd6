//! What is known of a value: its kind, and a range or a type.

use bromo_classfile::bytecode::Kind;
use bromo_layout::object::MAX_ARRAY_LENGTH;
use bromo_layout::{BasicType, ClassId};

use super::Literal;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Stamp {
    Void,
    Int(Range),
    Long(Range),
    Float,
    Double,
    Reference(ObjectType),
    /// Of so many bytes. Each operation says which lanes it sees in them.
    Vector(u8),
}

/// Both ends are included.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Range {
    pub min: i64,
    pub max: i64,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct ObjectType {
    /// Unless the value is null, it is an instance of this class. An interface is here only if that has been checked.
    pub class: Option<ClassId>,
    pub is_exact: bool,
    pub is_non_null: bool,
    pub is_null: bool,
}

impl Stamp {
    pub const INT: Self = Self::Int(Range::INT);
    pub const LONG: Self = Self::Long(Range::LONG);
    pub const CONDITION: Self = Self::Int(Range::new(0, 1));
    pub const LENGTH: Self = Self::Int(Range::new(0, MAX_ARRAY_LENGTH as i64));
    pub const NON_NULL: Self = Self::Reference(ObjectType::ANY.non_null());

    pub fn of_kind(kind: Kind) -> Self {
        Self::of_type(kind.basic_type())
    }

    pub fn of_type(ty: BasicType) -> Self {
        match ty {
            BasicType::Void => Self::Void,
            BasicType::Boolean => Self::CONDITION,
            BasicType::Byte => Self::Int(Range::new(-0x80, 0x7f)),
            BasicType::Char => Self::Int(Range::new(0, 0xffff)),
            BasicType::Short => Self::Int(Range::new(-0x8000, 0x7fff)),
            BasicType::Int => Self::INT,
            BasicType::Long => Self::LONG,
            BasicType::Float => Self::Float,
            BasicType::Double => Self::Double,
            BasicType::Reference => Self::Reference(ObjectType::ANY),
        }
    }

    pub fn of_literal(literal: Literal) -> Self {
        match literal {
            Literal::Int(number) => Self::Int(Range::exactly(number.into())),
            Literal::Long(number) => Self::Long(Range::exactly(number)),
            Literal::Float(_) => Self::Float,
            Literal::Double(_) => Self::Double,
            Literal::Null => Self::Reference(ObjectType::NULL),
            Literal::Object(_, class) => Self::instance(class),
            Literal::Class(_) => Self::Int(Range::new(1, i32::MAX.into())),
        }
    }

    /// An object of exactly this class.
    pub fn instance(class: ClassId) -> Self {
        Self::Reference(ObjectType::exactly(class).non_null())
    }

    /// A vector has none, since no frame holds one.
    pub fn kind(self) -> Option<Kind> {
        Some(match self {
            Self::Void | Self::Vector(_) => return None,
            Self::Int(_) => Kind::Int,
            Self::Long(_) => Kind::Long,
            Self::Float => Kind::Float,
            Self::Double => Kind::Double,
            Self::Reference(_) => Kind::Reference,
        })
    }

    /// Everything, unless this is an integer.
    pub fn range(self) -> Range {
        match self {
            Self::Int(range) | Self::Long(range) => range,
            _ => Range::LONG,
        }
    }

    /// The same kind of integer with another range.
    pub fn with_range(self, range: Range) -> Self {
        match self {
            Self::Int(_) => Self::Int(range),
            Self::Long(_) => Self::Long(range),
            other => other,
        }
    }

    /// Any object, unless this is a reference.
    pub fn object(self) -> ObjectType {
        match self {
            Self::Reference(object) => object,
            _ => ObjectType::ANY,
        }
    }

    /// The bytes of a vector, or else zero.
    pub fn vector_size(self) -> u32 {
        if let Self::Vector(bytes) = self { bytes.into() } else { 0 }
    }

    /// The same kind, with nothing else known.
    pub fn unrestricted(self) -> Self {
        self.kind().map_or(self, Self::of_kind)
    }

    /// What holds of a value that has one stamp or the other.
    pub fn union(self, other: Self) -> Self {
        match (self, other) {
            (Self::Reference(a), Self::Reference(b)) => Self::Reference(a.union(b)),
            _ => self.with_range(self.range().union(other.range())),
        }
    }

    /// What holds of a value that has both. If none can, the code is dead, and either stamp will do.
    pub fn intersection(self, other: Self) -> Self {
        match (self, other) {
            (Self::Reference(a), Self::Reference(b)) => Self::Reference(a.intersection(b)),
            _ => self.range().intersection(other.range()).map_or(self, |range| self.with_range(range)),
        }
    }
}

impl Range {
    pub const INT: Self = Self::new(i32::MIN as i64, i32::MAX as i64);
    pub const LONG: Self = Self::new(i64::MIN, i64::MAX);

    pub const fn new(min: i64, max: i64) -> Self {
        Self { min, max }
    }

    pub const fn exactly(number: i64) -> Self {
        Self::new(number, number)
    }

    pub fn of_kind(kind: Kind) -> Self {
        if kind == Kind::Int { Self::INT } else { Self::LONG }
    }

    pub fn single(self) -> Option<i64> {
        (self.min == self.max).then_some(self.min)
    }

    pub fn contains(self, number: i64) -> bool {
        (self.min..=self.max).contains(&number)
    }

    pub fn is_within(self, outer: Self) -> bool {
        outer.min <= self.min && self.max <= outer.max
    }

    pub fn union(self, other: Self) -> Self {
        Self::new(self.min.min(other.min), self.max.max(other.max))
    }

    pub fn intersection(self, other: Self) -> Option<Self> {
        let both = Self::new(self.min.max(other.min), self.max.min(other.max));
        (both.min <= both.max).then_some(both)
    }
}

impl ObjectType {
    pub const ANY: Self = Self { class: None, is_exact: false, is_non_null: false, is_null: false };
    pub const NULL: Self = Self { is_null: true, ..Self::ANY };

    pub fn subtype_of(class: ClassId) -> Self {
        Self { class: Some(class), is_exact: class.has_no_subtypes(), ..Self::ANY }
    }

    pub fn exactly(class: ClassId) -> Self {
        Self { class: Some(class), is_exact: true, ..Self::ANY }
    }

    pub const fn non_null(self) -> Self {
        Self { is_non_null: true, ..self }
    }

    pub fn exact_class(self) -> Option<ClassId> {
        self.class.filter(|_| self.is_exact)
    }

    /// Whether an object of this type is an instance of `target`, or of exactly `target`, if that is decided.
    pub fn is_instance(self, target: ClassId, exactly: bool) -> Option<bool> {
        let class = self.class?;
        if self.is_exact {
            Some(if exactly { class == target } else { class.is_subtype_of(target) })
        } else if exactly {
            (!target.is_subtype_of(class)).then_some(false)
        } else if class.is_subtype_of(target) {
            Some(true)
        } else {
            let may_overlap =
                target.is_subtype_of(class) || class.element().is_interface() || target.element().is_interface();
            (!may_overlap).then_some(false)
        }
    }

    fn union(self, other: Self) -> Self {
        if self.is_null || other.is_null {
            return Self { is_non_null: false, ..if self.is_null { other } else { self } };
        }
        let class = self.class.zip(other.class).and_then(|(a, b)| {
            if a.is_subtype_of(b) { Some(b) } else { a.ancestry().find(|&ancestor| b.is_subtype_of(ancestor)) }
        });
        Self {
            class,
            is_exact: self.is_exact && other.is_exact && self.class == other.class,
            is_non_null: self.is_non_null && other.is_non_null,
            is_null: false,
        }
    }

    fn intersection(self, other: Self) -> Self {
        let other_is_sharper = match (self.class, other.class) {
            _ if self.is_exact || other.is_exact => !self.is_exact,
            (Some(old), Some(new)) => new.is_subtype_of(old) || (old.is_interface() && !old.is_subtype_of(new)),
            (old, _) => old.is_none(),
        };
        Self {
            is_non_null: self.is_non_null || other.is_non_null,
            is_null: self.is_null || other.is_null,
            ..if other_is_sharper { other } else { self }
        }
    }
}
