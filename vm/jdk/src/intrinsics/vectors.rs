//! The methods of `VectorSupport`, and the classes of `jdk.incubator.vector`.

use bromo_classfile::descriptor;
use bromo_layout::{BasicType, ClassId, LoaderId};
use bromo_runtime::vector_intrinsics::{
    OperatorNumbers, VectorClass, VectorIntrinsic, VectorOperation, VectorOperator, VectorParameter, VectorRole,
};

use crate::release;

pub(super) const SUPPORT: &str = "jdk/internal/vm/vector/VectorSupport";
const PACKAGE: &str = "jdk/incubator/vector/";

pub(super) fn find(name: &str, descriptor: &str) -> Option<VectorIntrinsic> {
    use VectorOperation as Op;
    // Each letter stands for a parameter, so that the rows can be read beside the methods' declarations.
    use VectorParameter::{Class as C, Mask as M, MaskClass as K, Operand as X, Operator as O};
    use VectorParameter::{Function as F, SecondClass as D, Unused as U};

    let reduce = Op::Reduce { is_ordered: release().vectors.orders_sums };
    let count = descriptor::parameters(descriptor.as_bytes()).count();
    let (operation, parameters): (_, &[VectorParameter]) = match (name, count) {
        ("broadcastCoerced", 6) => (Op::Broadcast, &[C, U, U, X]),
        ("fromBitsCoerced", 7) => (Op::Broadcast, &[C, U, U, X, X]),
        ("indexPartiallyInUpperRange", 6) => (Op::FirstLanes, &[C, U, U, X, X]),
        ("shuffleIota", 8) => (Op::Progression, &[U, C, U, U, X, X, X]),
        ("indexVector", 7) => (Op::AddIndex, &[C, U, U, X, X]),
        ("shuffleToVector", 6) => (Op::Convert, &[D, U, C, X]),
        ("convert", 10) => (Op::Convert, &[O, C, U, U, D, U, U, X]),
        ("reductionCoerced", 6) => (reduce, &[O, C, U, U, X]),
        ("reductionCoerced", 8) => (reduce, &[O, C, K, U, U, X, M]),
        ("extract", 6) => (Op::Extract, &[C, U, U, X, X]),
        ("insert", 7) => (Op::Insert, &[C, U, U, X, X, X]),
        ("unaryOp", 6) => (Op::Lanewise, &[O, C, U, U, X]),
        ("unaryOp", 8) => (Op::Lanewise, &[O, C, K, U, U, X, M]),
        ("binaryOp", 7) => (Op::Lanewise, &[O, C, U, U, X, X]),
        ("binaryOp", 9) => (Op::Lanewise, &[O, C, K, U, U, X, X, M]),
        ("libraryUnaryOp", 7) => (Op::Lanewise, &[F, C, U, U, U, X]),
        ("libraryBinaryOp", 8) => (Op::Lanewise, &[F, C, U, U, U, X, X]),
        ("ternaryOp", 8) => (Op::Lanewise, &[O, C, U, U, X, X, X]),
        ("ternaryOp", 10) => (Op::Lanewise, &[O, C, K, U, U, X, X, X, M]),
        ("broadcastInt", 7) => (Op::Shift, &[O, C, U, U, X, X]),
        ("broadcastInt", 9) => (Op::Shift, &[O, C, K, U, U, X, X, M]),
        ("load", 9 | 10) => (Op::Load, &[C, U, U, X, X]),
        ("loadMasked", 12) => (Op::Load, &[C, K, U, U, X, X, M, X]),
        ("loadMasked", 13) => (Op::Load, &[C, K, U, U, X, X, U, M, X]),
        ("store", 9) => (Op::Store, &[C, U, U, X, X, X]),
        ("store", 10) => (Op::Store, &[C, U, U, X, X, U, X]),
        ("storeMasked", 11) => (Op::Store, &[C, K, U, U, X, X, X, M]),
        ("storeMasked", 12) => (Op::Store, &[C, K, U, U, X, X, U, X, M]),
        ("loadWithMap", 13) => (Op::Gather, &[C, U, U, D, X, X, X]),
        ("loadWithMap", 15) => (Op::Gather, &[C, K, U, U, D, X, X, X, M]),
        ("storeWithMap", 13) => (Op::Scatter, &[C, U, U, D, X, X, X, X]),
        ("storeWithMap", 15) => (Op::Scatter, &[C, K, U, U, D, X, X, X, X, M]),
        ("compare", 8) => (Op::Compare, &[O, C, K, U, U, X, X]),
        ("compare", 9) => (Op::Compare, &[O, C, K, U, U, X, X, M]),
        ("test", 7) | ("maskReductionCoerced", 6) => (Op::ReduceMask, &[O, C, U, U, X]),
        ("rearrangeOp", 7) => (Op::Rearrange, &[C, D, U, U, X, X]),
        ("rearrangeOp", 9) => (Op::Rearrange, &[C, D, K, U, U, X, X, M]),
        ("selectFromOp", 8) => (Op::Select, &[C, K, U, U, X, X, M]),
        ("selectFromTwoVectorOp", 7) => (Op::Select, &[C, U, U, X, X, X]),
        ("blend", 8) => (Op::Blend, &[C, K, U, U, X, X, M]),
        ("compressExpandOp", 8) => (Op::Compress, &[O, C, K, U, U, X, M]),
        _ => return None,
    };
    Some(VectorIntrinsic { operation, parameters, operators: operators_of(name) })
}

fn operators_of(method: &str) -> OperatorNumbers {
    use VectorOperator::*;
    const FIRST: &[VectorOperator] =
        &[Abs, Neg, Sqrt, BitCount, Add, Sub, Mul, Div, Min, Max, And, Or, Xor, Fma, Shl, Shr, Ushr, Cast];
    const FUNCTIONS: &[VectorOperator] = &[
        Function("tan"),
        Function("tanh"),
        Function("sin"),
        Function("sinh"),
        Function("cos"),
        Function("cosh"),
        Function("asin"),
        Function("acos"),
        Function("atan"),
        Function("atan2"),
        Function("cbrt"),
        Function("log"),
        Function("log10"),
        Function("log1p"),
        Function("pow"),
        Function("exp"),
        Function("expm1"),
        Function("hypot"),
    ];
    match method {
        "test" => &[(2, &[AllTrue]), (4, &[AnyTrue])],
        "compare" => &[
            (0, &[Equal, Greater]),
            (3, &[Less, NotEqual, LessOrEqual]),
            (7, &[GreaterOrEqual]),
            (17, &[Above]),
            (19, &[Below]),
            (21, &[BelowOrEqual]),
            (23, &[AboveOrEqual]),
        ],
        _ if release().vectors.has_unsigned_casts => &[
            (0, FIRST),
            (18, &[UnsignedCast, Reinterpret, TrueCount, FirstTrue, LastTrue, ToLong, RotateLeft, RotateRight]),
            (26, &[Compress, Expand, CompressMask, TrailingZeros, LeadingZeros, ReverseBits, ReverseBytes]),
            (33, &[CompressBits, ExpandBits]),
            (101, FUNCTIONS),
            (119, &[SaturatingAdd, SaturatingSub, SaturatingUnsignedAdd, SaturatingUnsignedSub]),
            (123, &[UnsignedMin, UnsignedMax]),
        ],
        _ => &[(0, FIRST), (18, &[Reinterpret, TrueCount, FirstTrue, LastTrue]), (101, FUNCTIONS)],
    }
}

/// The classes have names such as `Int256Vector` and `Int256Vector$Int256Mask`.
pub(crate) fn describe(class: ClassId) -> Option<VectorClass> {
    use BasicType::*;
    const LANES: [(&str, BasicType); 6] =
        [("Byte", Byte), ("Short", Short), ("Int", Int), ("Long", Long), ("Float", Float), ("Double", Double)];
    let name = class.name.bytes().strip_prefix(PACKAGE.as_bytes()).filter(|_| class.loader == LoaderId::BOOT)?;
    let &(_, lane) = LANES.iter().find(|(prefix, _)| name.starts_with(prefix.as_bytes()))?;
    let (role, lane) = match lane {
        _ if name.ends_with(b"Vector") => (VectorRole::Vector, lane),
        _ if name.ends_with(b"Mask") => (VectorRole::Mask, lane),
        _ if release().vectors.shuffles_bytes => (VectorRole::Shuffle, Byte),
        Float => (VectorRole::Shuffle, Int),
        Double => (VectorRole::Shuffle, Long),
        _ => (VectorRole::Shuffle, lane),
    };
    let payload = class.ancestry().find_map(|ancestor| ancestor.field_named("payload"))?;
    Some(VectorClass { role, lane, payload, length: class.field_named("VLENGTH")? })
}
