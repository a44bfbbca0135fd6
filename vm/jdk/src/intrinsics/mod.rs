//! Which of the library's methods are intrinsics.

mod bulk;
mod unsafe_methods;
pub(crate) mod vectors;

use bromo_layout::{Annotations, ClassId, FieldId, MethodId};
use bromo_runtime::intrinsics::{BitIntrinsic, ClassIntrinsic, MathIntrinsic, ThreadIntrinsic};
use bromo_runtime::{Intrinsic, Leaf};

/// Finds a class that is loaded already, by its descriptor.
type LoadedClass<'a> = &'a dyn Fn(&[u8]) -> Option<ClassId>;

/// A method that may be an intrinsic.
#[derive(Clone, Copy)]
struct Candidate<'a> {
    method: MethodId,
    class: &'a str,
    name: &'a str,
    descriptor: &'a str,
    loaded_class: LoadedClass<'a>,
}

impl Candidate<'_> {
    /// A field of the method's class, or of a superclass.
    fn field(self, name: &str) -> Option<FieldId> {
        self.method.class().ancestry().find_map(|class| class.field_named(name))
    }
}

/// The library marks the methods that a VM may replace, which tells them from their overloads. A few of the intrinsics
/// have no mark in some release.
fn may_be_intrinsic(method: MethodId) -> bool {
    let body = method.body();
    let is_unmarked_one = || {
        matches!(
            method.name.bytes(),
            b"<init>"
                | b"get"
                | b"keccak"
                | b"floorMod"
                | b"hashCode"
                | b"reachabilityFence"
                | b"isArray"
                | b"isInterface"
                | b"isPrimitive"
        )
    };
    body.annotations.has(Annotations::INTRINSIC_CANDIDATE) || body.flags.is_native() || is_unmarked_one()
}

/// `method` is of the boot loader.
pub(crate) fn find(method: MethodId, loaded_class: LoadedClass<'_>) -> Option<Intrinsic> {
    if !may_be_intrinsic(method) {
        return None;
    }
    let [class, name, descriptor] = [method.class().name, method.name, method.descriptor]
        .map(|text| str::from_utf8(text.bytes()).unwrap_or_default());
    let candidate = Candidate { method, class, name, descriptor, loaded_class };
    match class {
        "java/lang/Thread" | "jdk/internal/vm/Continuation" => thread(name).map(Intrinsic::Thread),
        vectors::SUPPORT if name == "maybeRebox" => Some(Intrinsic::Identity),
        vectors::SUPPORT => vectors::find(name, descriptor).map(Intrinsic::Vector),
        "java/lang/Class" => class_query(name).map(Intrinsic::Class),
        "java/lang/Math" => exact_math(name).or_else(|| other_math(name)).map(Intrinsic::Math),
        "java/lang/StrictMath" => exact_math(name).map(Intrinsic::Math),
        "java/lang/Integer" if name == "valueOf" => boxing(loaded_class(b"Ljava/lang/Integer$IntegerCache;")?),
        "java/lang/Long" if name == "valueOf" => boxing(loaded_class(b"Ljava/lang/Long$LongCache;")?),
        "java/lang/Integer" | "java/lang/Long" | "java/lang/Float" | "java/lang/Double" => {
            bits(name).map(Intrinsic::Bits)
        }
        "jdk/internal/misc/Unsafe" => unsafe_methods::find(name, descriptor).map(Intrinsic::Unsafe),
        _ => language(candidate).or_else(|| bulk::find(candidate)),
    }
}

fn language(candidate: Candidate<'_>) -> Option<Intrinsic> {
    Some(match (candidate.class, candidate.name) {
        ("java/lang/Object", "<init>") => Intrinsic::ConstructObject,
        ("java/lang/Object", "getClass") => Intrinsic::GetClass,
        ("java/lang/Object", "hashCode") => Intrinsic::ObjectHashCode,
        ("java/lang/Object", "clone") => Intrinsic::Clone,
        ("java/lang/System", "identityHashCode") => Intrinsic::IdentityHashCode,
        ("java/lang/System", "arraycopy") => Intrinsic::ArrayCopy,
        ("java/lang/System", "nanoTime") => Intrinsic::NanoTime,
        ("java/lang/System", "currentTimeMillis") => Intrinsic::CurrentTimeMillis,
        ("java/lang/VirtualThread", name) if name.starts_with("notifyJvmti") => Intrinsic::NoOperation,
        ("java/lang/invoke/MethodHandleImpl", "isCompileConstant") => Intrinsic::IsCompileConstant,
        ("java/lang/invoke/MethodHandleImpl", "profileBoolean") => Intrinsic::Identity,
        ("java/lang/ref/Reference", "reachabilityFence") => Intrinsic::ReachabilityFence,
        ("java/lang/ref/Reference", "get") => Intrinsic::ReferenceGet(candidate.field("referent")?),
        ("java/lang/ref/Reference" | "java/lang/ref/PhantomReference", "refersTo0") => {
            Intrinsic::RefersTo(candidate.field("referent")?)
        }
        ("java/lang/ref/Reference" | "java/lang/ref/PhantomReference", "clear0") => {
            Intrinsic::ReferenceClear(candidate.field("referent")?)
        }
        ("java/lang/reflect/Array", "newArray") => Intrinsic::NewArray,
        ("java/lang/reflect/Array", "getLength") => Intrinsic::ArrayLength,
        ("jdk/internal/reflect/Reflection", "getCallerClass") => Intrinsic::CallerClass,
        ("jdk/internal/util/Preconditions", "checkIndex") => Intrinsic::CheckIndex,
        _ => return None,
    })
}

fn boxing(holder: ClassId) -> Option<Intrinsic> {
    holder.field_named("cache").map(|cache| Intrinsic::Box { cache })
}

fn thread(name: &str) -> Option<ThreadIntrinsic> {
    Some(match name {
        "currentThread" => ThreadIntrinsic::Current,
        "currentCarrierThread" => ThreadIntrinsic::CurrentCarrier,
        "setCurrentThread" => ThreadIntrinsic::SetCurrent,
        "scopedValueCache" => ThreadIntrinsic::ScopedValueCache,
        "setScopedValueCache" => ThreadIntrinsic::SetScopedValueCache,
        "ensureMaterializedForStackWalk" => ThreadIntrinsic::EnsureMaterialized,
        "onSpinWait" => ThreadIntrinsic::SpinWait,
        "holdsLock" => ThreadIntrinsic::HoldsLock,
        "pin" => ThreadIntrinsic::Pin,
        "unpin" => ThreadIntrinsic::Unpin,
        _ => return None,
    })
}

fn class_query(name: &str) -> Option<ClassIntrinsic> {
    Some(match name {
        "isInstance" => ClassIntrinsic::IsInstance,
        "cast" => ClassIntrinsic::Cast,
        "isAssignableFrom" => ClassIntrinsic::IsAssignableFrom,
        "getSuperclass" => ClassIntrinsic::GetSuperclass,
        "isArray" => ClassIntrinsic::IsArray,
        "isPrimitive" => ClassIntrinsic::IsPrimitive,
        "isInterface" => ClassIntrinsic::IsInterface,
        "isHidden" => ClassIntrinsic::IsHidden,
        "getModifiers" => ClassIntrinsic::GetModifiers,
        _ => return None,
    })
}

/// Those that are the same in `Math` and `StrictMath`.
fn exact_math(name: &str) -> Option<MathIntrinsic> {
    Some(match name {
        "abs" => MathIntrinsic::Abs,
        "sqrt" => MathIntrinsic::Sqrt,
        "min" => MathIntrinsic::Min,
        "max" => MathIntrinsic::Max,
        _ => return None,
    })
}

fn other_math(name: &str) -> Option<MathIntrinsic> {
    Some(match name {
        "floor" => MathIntrinsic::Floor,
        "ceil" => MathIntrinsic::Ceil,
        "rint" => MathIntrinsic::Rint,
        "fma" => MathIntrinsic::Fma,
        "multiplyHigh" => MathIntrinsic::MultiplyHigh,
        "unsignedMultiplyHigh" => MathIntrinsic::UnsignedMultiplyHigh,
        "round" => MathIntrinsic::Round,
        "signum" => MathIntrinsic::Signum,
        "addExact" => MathIntrinsic::AddExact,
        "subtractExact" => MathIntrinsic::SubtractExact,
        "floorMod" => MathIntrinsic::FloorMod,
        "multiplyExact" => MathIntrinsic::MultiplyExact,
        "sin" => MathIntrinsic::Transcendental(Leaf::Sin),
        "cos" => MathIntrinsic::Transcendental(Leaf::Cos),
        "tan" => MathIntrinsic::Transcendental(Leaf::Tan),
        "log" => MathIntrinsic::Transcendental(Leaf::Log),
        "log10" => MathIntrinsic::Transcendental(Leaf::Log10),
        "exp" => MathIntrinsic::Transcendental(Leaf::Exp),
        "cbrt" => MathIntrinsic::Transcendental(Leaf::Cbrt),
        "pow" => MathIntrinsic::Transcendental(Leaf::Pow),
        _ => return None,
    })
}

fn bits(name: &str) -> Option<BitIntrinsic> {
    Some(match name {
        "numberOfLeadingZeros" => BitIntrinsic::LeadingZeros,
        "numberOfTrailingZeros" => BitIntrinsic::TrailingZeros,
        "bitCount" => BitIntrinsic::BitCount,
        "reverseBytes" => BitIntrinsic::ReverseBytes,
        "reverse" => BitIntrinsic::Reverse,
        "floatToRawIntBits" | "intBitsToFloat" | "doubleToRawLongBits" | "longBitsToDouble" => {
            BitIntrinsic::Reinterpret
        }
        "compress" => BitIntrinsic::Compress,
        "expand" => BitIntrinsic::Expand,
        "floatToFloat16" => BitIntrinsic::FloatToHalf,
        "float16ToFloat" => BitIntrinsic::HalfToFloat,
        "floatToIntBits" => BitIntrinsic::FloatToIntBits,
        "doubleToLongBits" => BitIntrinsic::DoubleToLongBits,
        _ => return None,
    })
}
