//! Intrinsics: methods of the class library whose meaning a compiler may rely on, in place of their code.
//!
//! The class library's side of the VM says which method is which, so that no compiler knows the JDK's private classes.
//! The operands of an intrinsic are the arguments of its method, in the order that is given here.

use bromo_layout::{BasicType, FieldId};

use crate::Leaf;
use crate::vector_intrinsics::VectorIntrinsic;

/// What a method does. A compiler may ignore any intrinsic but [`ConstructObject`](Self::ConstructObject) and
/// [`ReferenceGet`](Self::ReferenceGet), and call the method.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Intrinsic {
    /// `Object.<init>`, which has to register an object that has a finalizer.
    ConstructObject,
    GetClass,
    /// `Object.hashCode`
    ObjectHashCode,
    Clone,
    IdentityHashCode,
    ArrayCopy,
    NanoTime,
    CurrentTimeMillis,
    /// The class of the method that has called the caller, past frames that only pass a call on.
    CallerClass,
    /// `(component class, length)`
    NewArray,
    /// `(any object)`
    ArrayLength,
    /// `(index, length, ...)`: the index, or an exception if it is out of bounds.
    CheckIndex,
    /// `(value)`: whether the compiler knows it. It is false in unoptimised code.
    IsCompileConstant,
    /// `(value, ...)`: the value.
    Identity,
    /// A native method without an effect in this VM.
    NoOperation,
    ReachabilityFence,
    /// `(reference)`: the referent in this field, through the collector's barrier.
    ReferenceGet(FieldId),
    /// `(reference, object)`: whether this field holds the object.
    RefersTo(FieldId),
    /// `(reference)`: clears this field, without the barrier that would keep the referent alive.
    ReferenceClear(FieldId),
    /// `Integer.valueOf` or `Long.valueOf`. The static field has the array of cached boxes, which starts at -128.
    Box {
        cache: FieldId,
    },
    Thread(ThreadIntrinsic),
    Vector(VectorIntrinsic),
    Class(ClassIntrinsic),
    Math(MathIntrinsic),
    Bits(BitIntrinsic),
    Unsafe(UnsafeIntrinsic),
    String(StringIntrinsic),
    Arrays(ArraysIntrinsic),
    BigInteger(BigIntegerIntrinsic),
    Digest(DigestIntrinsic),
    Cipher(CipherIntrinsic),
    Polynomial(PolynomialIntrinsic),
    Sort(SortIntrinsic),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ThreadIntrinsic {
    Current,
    CurrentCarrier,
    /// `(carrier, thread)`
    SetCurrent,
    ScopedValueCache,
    /// `(cache)`
    SetScopedValueCache,
    /// `(object)`: does nothing, but a stack walk may have read the object from the frame, so it must exist.
    EnsureMaterialized,
    SpinWait,
    /// `(object)`
    HoldsLock,
    /// Keeps the current virtual thread on its carrier until the matching `Unpin`.
    Pin,
    Unpin,
}

/// The public methods of `java.lang.Class` with these names.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ClassIntrinsic {
    IsInstance,
    Cast,
    IsAssignableFrom,
    GetSuperclass,
    IsArray,
    IsPrimitive,
    IsInterface,
    IsHidden,
    GetModifiers,
}

/// The methods of `java.lang.Math` with these names, for whichever type the operands have.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum MathIntrinsic {
    Abs,
    Sqrt,
    Min,
    Max,
    Floor,
    Ceil,
    Rint,
    Fma,
    Signum,
    Round,
    MultiplyHigh,
    UnsignedMultiplyHigh,
    AddExact,
    SubtractExact,
    MultiplyExact,
    FloorMod,
    /// One that a leaf function computes, such as [`Leaf::Sin`] or [`Leaf::Pow`].
    Transcendental(Leaf),
}

/// The static methods of `Integer`, `Long`, `Float` and `Double` that work on bits.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum BitIntrinsic {
    LeadingZeros,
    TrailingZeros,
    BitCount,
    ReverseBytes,
    Reverse,
    /// Between a floating-point number and its raw bits, in either direction.
    Reinterpret,
    /// Like `Reinterpret`, but all NaNs give the same bits.
    FloatToIntBits,
    DoubleToLongBits,
    /// `(value, mask)`, as `Integer.compress` and `expand`.
    Compress,
    Expand,
    /// Between a float and the bits of one with half its precision, in a short.
    FloatToHalf,
    HalfToFloat,
}

/// Unchecked access to memory. The first operand of each is a receiver that plays no part.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum UnsafeIntrinsic {
    LoadFence,
    StoreFence,
    StoreStoreFence,
    FullFence,
    /// `(class)`: an instance on which no constructor has run.
    AllocateInstance,
    /// `(object, offset, object, offset, bytes)`
    CopyMemory,
    /// The same, and then the size of the elements, whose bytes it reverses.
    CopySwapped,
    /// `(object or null, offset, bytes, value)`
    SetMemory,
    /// `(object, offset, ...)`. A null object makes the offset an address.
    Access(MemoryOperation, BasicType, MemoryOrder),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum MemoryOperation {
    Get,
    /// With a value.
    Put,
    /// With the expected value and the new one. It gives whether it has stored.
    CompareAndSet,
    /// The same, but it gives what it has found.
    CompareAndExchange,
    /// With a value.
    GetAndSet,
    /// With a value.
    GetAndAdd,
}

/// The memory orders of `VarHandle`'s access modes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum MemoryOrder {
    Plain,
    /// The access happens, and is whole, but orders no other.
    Opaque,
    /// No later access moves before it.
    Acquire,
    /// No earlier access moves after it.
    Release,
    /// A load acquires and a store releases, and all threads see such accesses in one order.
    Volatile,
}

/// How the characters of a string lie in its `byte[]`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Coder {
    Latin1,
    Utf16,
}

/// The type of an array that holds UTF-16.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Utf16Array {
    Bytes,
    Chars,
}

/// The helpers behind `String`. A text is a `byte[]`, and indices and counts are in characters.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum StringIntrinsic {
    /// `(UTF-16 text, index)`. The caller has checked the index.
    GetChar,
    /// `(UTF-16 text, index, character)`. The same.
    PutChar,
    /// `(UTF-16 text, from, to, char[], start)`
    GetChars,
    /// `(char[], start, count)`: a new UTF-16 text.
    ToBytes,
    /// `(text)`
    HashCode(Coder),
    /// `(text, text)`, in one coder.
    Equals,
    /// `(text, text)`
    CompareTo(Coder),
    /// `(text in this coder, text in the other)`
    CompareToOther(Coder),
    /// `(text, character, from, to)`
    IndexOfChar(Coder),
    /// `(Latin-1 text, its length, Latin-1 pattern, its length, from)`
    IndexOfInLatin1,
    /// `(UTF-16 text, its length, pattern, its length, from)`
    IndexOfInUtf16 { pattern: Coder },
    /// `(UTF-16 text, pattern)`
    IndexOfInWholeUtf16 { pattern: Coder },
    /// `(bytes, start, count)`
    HasNegatives,
    /// `(bytes, start, count)`: how many come before the first negative one.
    CountPositives,
    /// `(Latin-1 text, start, target, start, count)`
    Inflate(Utf16Array),
    /// `(source, start, Latin-1 text, start, count)`: how many characters it has copied before one did not fit.
    Compress(Utf16Array),
    /// The same, but it gives zero unless all have fitted.
    CompressOrZero(Utf16Array),
    /// As `Compress`, but only ASCII fits.
    CompressAscii(Utf16Array),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ArraysIntrinsic {
    /// `(byte[], byte[])`
    EqualBytes,
    /// `(object, offset, object, offset, count, log2 of the element size)`
    Mismatch,
    /// `(array, start, count, hash so far, type)`
    HashCode,
    /// `(array of this type)`: `Arrays.hashCode`.
    HashCodeOfAll(BasicType),
}

/// The loops of `BigInteger`, on magnitudes in `int[]`s.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum BigIntegerIntrinsic {
    /// `(a, its length, b, its length, product)`
    Multiply,
    /// `(a, its length, product, its length)`
    Square,
    /// `(sum, a, offset, length, factor)`
    MultiplyAdd,
    /// `(a, b, modulus, length, inverse, product)`
    MontgomeryMultiply,
    /// `(a, modulus, length, inverse, product)`
    MontgomerySquare,
    /// `(target, source, start in the target, bits, count)`, and so is the next.
    ShiftLeft,
    ShiftRight,
}

/// Checksums, message digests and Base64.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum DigestIntrinsic {
    /// `(checksum, array or address, offset, count)`
    Crc32,
    /// The same.
    Adler32,
    /// `(checksum, array or address, offset, end)`
    Crc32c,
    /// `(checksum, byte)`, and so is the next.
    Crc32OfByte,
    Adler32OfByte,
    /// `(state)`: the permutation of SHA-3, on 25 longs.
    Keccak,
    /// `(state, state)`: the same on both. It gives one.
    KeccakTwice,
    /// `(this, array, offset)`: takes one block into the array in a field of `this`. So do the next three.
    Md5 {
        state: FieldId,
    },
    Sha1 {
        state: FieldId,
    },
    Sha256 {
        state: FieldId,
        round_constants: FieldId,
    },
    Sha512 {
        state: FieldId,
    },
    /// `(this, data, from, to, text, offset, whether it is for a URL)`
    EncodeBase64,
    /// `(this, text, from, to, data, offset, whether it is for a URL)`
    DecodeBase64,
}

/// Ciphers and their authenticators. The modes of AES take `(this, input, offset, count, output, offset)`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum CipherIntrinsic {
    /// `(data, offset, blocks, state, key)`
    Ghash,
    /// `(state, array for the key stream)`: how many bytes of that it has made, in whole blocks.
    ChaCha20,
    /// `(this, data, offset, count, limbs of the sum, limbs of the key)`
    Poly1305,
    /// `(this, limbs, limbs, limbs of the product)`, in the field of the curve P-256.
    MultiplyP256,
    /// `(this, input, offset, output, offset)`, where a field of `this` has the round keys. So has the next.
    AesEncrypt {
        keys: FieldId,
    },
    AesDecrypt {
        keys: FieldId,
    },
    /// `pad` has the encrypted counter, of which `used` bytes are spent.
    Counter {
        cipher: EmbeddedCipher,
        counter: FieldId,
        pad: FieldId,
        used: FieldId,
    },
    /// Electronic codebook mode, as is the next.
    EncryptBlocks(EmbeddedCipher),
    DecryptBlocks(EmbeddedCipher),
    /// Cipher block chaining. `chain` has the previous block.
    EncryptChained {
        cipher: EmbeddedCipher,
        chain: FieldId,
    },
    DecryptChained {
        cipher: EmbeddedCipher,
        chain: FieldId,
    },
}

/// The fields that lead from a mode to its round keys. The cipher is AES only if it is of the class of `keys`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct EmbeddedCipher {
    pub embedded: FieldId,
    pub keys: FieldId,
}

/// A step of ML-KEM or ML-DSA that a leaf function takes. It gives one.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct PolynomialIntrinsic {
    pub leaf: Leaf,
    pub coefficient: BasicType,
    /// So many operands come first that are arrays of 256 coefficients.
    pub polynomials: u8,
    /// So many ints follow. Any other operand plays no part.
    pub ints: u8,
}

/// The steps of quicksort, on `(class of the elements, array, offset of those, from, to, ...)`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum SortIntrinsic {
    /// Sorts a short range.
    Sort,
    /// With the indices of two pivots, the lesser first. It gives a new `int[]` of the indices at which they end up.
    /// If both are one pivot, it gives the range of the elements that are equal to that.
    Partition,
}
