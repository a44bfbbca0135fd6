//! The operations. Arithmetic takes its type from its operands.

use std::fmt;

use bromo_layout::{BasicType, Bci, ClassId, FieldId, Meta, MethodId, Selector};
use bromo_runtime::{Leaf, ObjectConstant, SlowPath, TrapReason};

use super::{Fence, Lanes, MemoryOrder, VectorBox, VectorOp};

/// A *condition* is an int that is zero or one. The operands of each operation are in brackets.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Op {
    Constant(Literal),
    Param,
    /// `[replacement]`
    Replaced,
    /// In frame states, an object that was never allocated. It belongs to no block.
    Virtual(Shape),

    Unary(Unary),
    /// The divisor of an integer division is not zero. Shift counts are ints, and are masked as in Java.
    Binary(Binary),
    /// `[a, b, c]`: `a * b + c`, rounded once.
    FusedMultiplyAdd,
    /// As the conversion bytecodes do.
    Convert(BasicType),
    /// From int to long.
    ZeroExtend,
    /// Between a float and an int, or a double and a long.
    Reinterpret,
    /// A function of floats without effects.
    Math(Leaf),
    /// A condition.
    Compare(Relation),
    /// A condition: whether the sum, difference or product of two integers wraps around.
    Overflows(Binary),
    /// Minus one, zero or one, and `unordered` for NaN.
    Order {
        unordered: i8,
    },
    /// `[condition, if true, if false]`
    Select,
    /// `[object]`, a condition.
    InstanceOf {
        class: ClassId,
        is_exact: bool,
        null: OnNull,
    },
    /// `[object, class]`, a condition.
    InstanceOfDynamic(OnNull),
    /// `[class, target]`, a condition.
    IsSubclass,

    /// `[address…]`, as the place has it.
    Load(Access),
    /// `[address…, value]`
    Store(Access),
    /// `[object, offset, operands…]`
    Atomic(Atomic, BasicType, MemoryOrder),
    Fence(Fence),
    /// Tells the processor that this is a loop which waits for another thread. Memory is read anew after it.
    SpinWait,
    /// `[source, index, target, index, length]`: the ranges lie within the arrays, and the elements fit the target.
    CopyElements(BasicType),
    /// The same operands, unchecked. A condition: false if `System.arraycopy` would throw, and so has to be called.
    TryArrayCopy,
    /// A loop over raw array contents.
    Bulk(Bulk),
    Routine(Routine),
    /// `[object or null, long offset, the same for the target, long count of bytes]`
    CopyMemory,
    /// `[array, index]`, a long that is good until the next safepoint.
    ElementAddress(BasicType),
    Vector(VectorOp, Lanes),
    /// `[object or null, long offset]`, and then perhaps a mask. Lanes outside it are zero, and are not read.
    LoadVector(Lanes),
    /// `[object or null, long offset, vector]`, and then perhaps a mask.
    StoreVector(Lanes),
    /// `[array, long offset, vector of ints]`: the elements at those indices, counted from the offset.
    Gather(Lanes),
    /// `[object]`: keeps it reachable until here.
    KeepReachable,

    New(ClassId),
    /// `[length]`, of this array class.
    NewArray(ClassId),
    /// `[number, constant array of boxes, constant value of its first]`: a box from that array, or else a new one.
    Box(ClassId),
    /// `[vector]`: an object of the Vector API. It has no identity, so any other with the same lanes would do.
    BoxVector(VectorBox),
    /// `[object]`, of exactly that class: its lanes.
    UnboxVector(VectorBox),
    /// `[object]`: the same object, or one like it that escape analysis is free to leave unallocated.
    Rebox(VectorBox),
    /// `[class]`: an instance, or null where that would take the slow path.
    TryNew,
    /// `[source, target, size]`: copies all fields into an object that [`Op::TryNew`] has just given.
    CopyInstance,
    /// `[array class, length]`
    NewDynamicArray,
    /// `[lengths…]`
    NewMultiArray(ClassId),

    /// `[object]`
    MonitorEnter,
    /// `[object]`
    MonitorExit,
    /// The object whose monitor was entered last.
    LockedObject,

    /// `[arguments…]`
    Call(Callee),
    /// Takes a slow path that throws.
    Raise(SlowPath),
    /// `[thrower]`: what the instruction just before threw, or null. Without this, its exceptions are the engine's
    /// affair.
    Caught,

    /// `[condition]`: deoptimises unless the condition is as expected.
    Guard {
        expected: bool,
        speculation: Speculation,
    },
    Deoptimize(Speculation),
    /// Deoptimises once in so many times.
    Stress(u32, Speculation),
    /// Does nothing. It offers its state to allocations that escape analysis moves here, and then goes.
    Checkpoint,
    /// Comes first in each loop header, with the state there.
    Poll,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Shape {
    /// `[fields or elements…]`
    Object(ClassId),
    /// With the operands of [`Op::Box`].
    Box(ClassId),
    /// `[vector]`
    Vector(VectorBox),
}

impl Shape {
    pub fn class(self) -> ClassId {
        let (Self::Object(class) | Self::Box(class) | Self::Vector(VectorBox { class, .. })) = self;
        class
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Literal {
    Int(i32),
    Long(i64),
    /// The bits.
    Float(u32),
    Double(u64),
    Null,
    /// With its class.
    Object(ObjectConstant, ClassId),
    /// The address of a class's metadata, as an int.
    Class(ClassId),
}

impl Literal {
    /// What a new variable of this type holds.
    pub fn zero(ty: BasicType) -> Self {
        match ty {
            BasicType::Long => Self::Long(0),
            BasicType::Float => Self::Float(0),
            BasicType::Double => Self::Double(0),
            BasicType::Reference => Self::Null,
            _ => Self::Int(0),
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Unary {
    Neg,
    Abs,
    Sqrt,
    Floor,
    Ceil,
    Rint,
    /// This and the next two give an int.
    LeadingZeros,
    TrailingZeros,
    BitCount,
    ReverseBytes,
    ReverseBits,
    /// From a float to the short with the bits of one of half its precision, and back.
    ToHalf,
    FromHalf,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Binary {
    Add,
    Sub,
    Mul,
    Div,
    Rem,
    And,
    Or,
    Xor,
    Shl,
    Shr,
    Ushr,
    RotateLeft,
    Min,
    Max,
    /// The upper half of the signed product of two longs.
    MulHigh,
    UnsignedMulHigh,
    /// Gathers the bits of the left operand that the right one has, at the low end.
    CompressBits,
    /// The inverse.
    ExpandBits,
}

impl Binary {
    pub fn is_commutative(self) -> bool {
        use Binary::*;
        matches!(self, Add | Mul | And | Or | Xor | Min | Max | MulHigh | UnsignedMulHigh)
    }

    pub fn is_shift(self) -> bool {
        matches!(self, Self::Shl | Self::Shr | Self::Ushr | Self::RotateLeft)
    }
}

/// The other relations are these, negated or with the operands swapped. For NaN, none holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Relation {
    Equal,
    Less,
    /// Integers: less, without sign.
    Below,
    /// Floats.
    LessOrEqual,
}

/// What a type test answers for null.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum OnNull {
    Impossible,
    False,
    True,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Access {
    pub place: Place,
    pub ty: BasicType,
    pub order: MemoryOrder,
}

impl Access {
    pub const LENGTH: Self = Self::plain(Place::Length, BasicType::Int);
    pub const CLASS: Self = Self::plain(Place::Class, BasicType::Int);
    pub const MIRROR: Self = Self::plain(Place::Mirror, BasicType::Reference);
    pub const MIRRORED_CLASS: Self = Self::plain(Place::MirroredClass, BasicType::Int);

    pub const fn plain(place: Place, ty: BasicType) -> Self {
        Self { place, ty, order: MemoryOrder::Plain }
    }

    pub fn field(field: FieldId) -> Self {
        let order = if field.flags.is_volatile() { MemoryOrder::Volatile } else { MemoryOrder::Plain };
        Self { place: Place::Field(field), ty: field.basic_type, order }
    }

    pub fn is_plain(self) -> bool {
        self.order == MemoryOrder::Plain
    }
}

/// What an access reaches, and by which operands. Objects are not null unless it says so.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Place {
    /// `[object]`, which for a static is the mirror.
    Field(FieldId),
    /// `[array, index]`, within bounds.
    Element,
    /// `[reference]`: the referent of a `java.lang.ref.Reference`, which the collector may clear.
    Referent(FieldId),
    /// `[object or null, long offset]`
    Raw(Region),

    // These never change.
    /// `[array]`
    Length,
    /// `[object]`
    Class,
    /// `[class]`
    Mirror,
    /// `[mirror]`
    MirroredClass,
    /// `[address of a record]`, at this offset.
    Metadata(u32),
    /// `[]`
    CurrentThread,
}

impl Place {
    pub fn is_immutable(self) -> bool {
        !matches!(self, Self::Field(_) | Self::Element | Self::Referent(_) | Self::Raw(_))
    }
}

/// What a raw access may overlap.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Region {
    Anywhere,
    /// The elements of primitive arrays, or memory outside the heap.
    PrimitiveData,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Atomic {
    /// `[expected, new]`, a condition.
    CompareAndSet,
    /// `[expected, new]`. This and the rest give the old value.
    CompareAndExchange,
    Exchange,
    Add,
}

/// Each takes pairs of a primitive array and a long byte offset into it, and then an int count. All lies within bounds.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Bulk {
    /// Two pairs. How many of `count` bytes are equal before the first that is not.
    CommonPrefix,
    /// One pair. How many of `count` bytes come before the first negative one.
    PositivePrefix,
    /// One pair, and after the count a byte. How many of `count` bytes come before the first such byte.
    FindByte,
    /// The same for chars.
    FindChar,
    /// Two pairs. Widens `count` bytes to chars.
    Inflate,
    /// Two pairs. Narrows `count` chars to bytes, up to the first that does not fit, and gives how many did.
    Compress,
    /// The same, up to the first that is not ASCII.
    CompressAscii,
}

/// Algorithms of the class library, on addresses from [`Op::ElementAddress`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Routine {
    /// A function of the runtime, on up to seven integers and references.
    Leaf(Leaf),
    /// `[text, pattern, count of places where it may start, its length]`, in bytes, all positive. The first such place
    /// at which it does, or minus one.
    FindBytes,
    /// `[block, state, round constants]`
    Sha256,
    /// `[input, output, round keys, count of those]`
    AesEncrypt,
    AesDecrypt,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Callee {
    Direct(MethodId),
    Virtual(MethodId),
    Interface(Meta<Selector>),
}

impl fmt::Debug for Callee {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Direct(method) => write!(f, "{method}"),
            Self::Virtual(method) => write!(f, "virtual {method}"),
            Self::Interface(selector) => write!(f, "interface {}", selector.method),
        }
    }
}

/// The speculation that a deoptimisation counts against.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Speculation {
    pub reason: TrapReason,
    pub method: MethodId,
    pub bci: Bci,
}

impl fmt::Debug for Speculation {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:?} at {}@{}", self.reason, self.method, self.bci)
    }
}

impl Op {
    /// Whether the result depends on the operands alone. It may still rest on a check that came before.
    pub fn is_pure(self) -> bool {
        use Op::*;
        match self {
            Unary(_) | Binary(_) | FusedMultiplyAdd | Convert(_) | ZeroExtend | Reinterpret | Math(_) => true,
            Compare(_) | Overflows(_) | Order { .. } | Select => true,
            InstanceOf { .. } | InstanceOfDynamic(_) | IsSubclass => true,
            Vector(..) | UnboxVector(_) => true,
            Load(access) => access.place.is_immutable(),
            _ => false,
        }
    }

    /// Whether re-executing it after a deoptimisation could be noticed.
    pub fn has_side_effect(self) -> bool {
        use Op::*;
        match self {
            Store(_) | Atomic(..) | CopyElements(_) | TryArrayCopy | MonitorEnter | MonitorExit => true,
            CopyMemory | StoreVector(_) | Call(_) | Raise(_) => true,
            Bulk(bulk) => bulk.writes(),
            Routine(routine) => routine != self::Routine::FindBytes,
            New(class) => class.has_finalizer,
            _ => false,
        }
    }
}

impl Bulk {
    pub fn writes(self) -> bool {
        matches!(self, Self::Inflate | Self::Compress | Self::CompressAscii)
    }
}
