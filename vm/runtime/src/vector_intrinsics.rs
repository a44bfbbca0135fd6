//! The Vector API as a compiler sees it: the methods that all of its operations come down to, and the classes of its
//! values. Which of their parameters is which differs between releases, so each method says so itself.

use bromo_layout::{BasicType, FieldId};

/// A final class whose instances never change, and hold their lanes in an array.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct VectorClass {
    pub role: VectorRole,
    /// For a mask, that of the vectors that it goes with.
    pub lane: BasicType,
    /// The instance field with the array.
    pub payload: FieldId,
    /// A static field with the number of lanes.
    pub length: FieldId,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum VectorRole {
    Vector,
    /// Its array has booleans.
    Mask,
    /// Each lane is the index of a lane, or such an index less the number of lanes.
    Shuffle,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct VectorIntrinsic {
    pub operation: VectorOperation,
    /// What the first parameters are for. The others serve only the method's own code.
    pub parameters: &'static [VectorParameter],
    pub operators: OperatorNumbers,
}

/// Runs of operators, each with the number of its first.
pub type OperatorNumbers = &'static [(i64, &'static [VectorOperator])];

impl VectorIntrinsic {
    pub fn operator(&self, number: i64) -> Option<VectorOperator> {
        let find = |&(first, run): &(i64, &[VectorOperator])| run.get(usize::try_from(number - first).ok()?).copied();
        self.operators.iter().find_map(find)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum VectorParameter {
    /// The number of a [`VectorOperator`].
    Operator,
    /// That of the vectors, and of the result unless the operation says otherwise.
    Class,
    SecondClass,
    MaskClass,
    /// The next of the operation's operands.
    Operand,
    /// The lanes that take part, or null for all.
    Mask,
    /// The address of a C function on vectors, in place of an operator.
    Function,
    Unused,
}

/// The operands are in brackets. A lane that travels as `bits` is a long, and has the raw bits of a float.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum VectorOperation {
    /// `[bits]`, or `[bits, mode]` where a mode of one makes a mask with a bit for each lane.
    Broadcast,
    /// `[offset, limit]`: a mask of as many lanes as lie between the two, which is fewer than all.
    FirstLanes,
    /// `[start, step, whether to wrap]`: a shuffle.
    Progression,
    /// `[vector, step]`: adds the step times the index of each lane.
    AddIndex,
    /// `[vector]`, to the second class. Without an operator it is a cast.
    Convert,
    /// `[vector]`, giving bits. If it `is_ordered`, floats are combined from the first lane to the last.
    Reduce { is_ordered: bool },
    /// `[vector, index]`, giving bits.
    Extract,
    /// `[vector, index, bits]`
    Insert,
    /// `[vectors…]`. Lanes outside the mask are those of the first.
    Lanewise,
    /// `[vector, count]`
    Shift,
    /// `[object or null, long offset]`. With a mask, a third operand says whether all lanes lie within the object.
    Load,
    /// `[object or null, long offset, vector]`
    Store,
    /// `[array, long offset, indices]`, which are of the second class and all lie within the array.
    Gather,
    /// The same, and then the vector.
    Scatter,
    /// `[vector, vector]`, giving a mask.
    Compare,
    /// `[mask]`, giving a number or a boolean.
    ReduceMask,
    /// `[vector, shuffle]`, which is of the second class. Lanes outside the mask are zero.
    Rearrange,
    /// `[indices, vector]`, or `[indices, vector, vector]` to take from both.
    Select,
    /// `[vector, vector]`: the second within the mask.
    Blend,
    /// `[vector]`, or for a mask nothing.
    Compress,
}

/// Those of `VectorOperators`, and what a mask can be asked.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum VectorOperator {
    Abs,
    Neg,
    Sqrt,
    BitCount,
    TrailingZeros,
    LeadingZeros,
    ReverseBits,
    ReverseBytes,

    Add,
    Sub,
    Mul,
    Div,
    Min,
    Max,
    And,
    Or,
    Xor,
    Shl,
    Shr,
    Ushr,
    RotateLeft,
    RotateRight,
    CompressBits,
    ExpandBits,
    SaturatingAdd,
    SaturatingSub,
    SaturatingUnsignedAdd,
    SaturatingUnsignedSub,
    UnsignedMin,
    UnsignedMax,
    Fma,
    /// A transcendental function, by its name in C.
    Function(&'static str),

    Equal,
    NotEqual,
    Less,
    LessOrEqual,
    Greater,
    GreaterOrEqual,
    Below,
    BelowOrEqual,
    Above,
    AboveOrEqual,

    Cast,
    UnsignedCast,
    Reinterpret,

    AnyTrue,
    AllTrue,
    TrueCount,
    FirstTrue,
    LastTrue,
    ToLong,

    Compress,
    Expand,
    CompressMask,
}
