//! The table through which generated code reaches the runtime.
//!
//! It lies below 2 GiB, so code calls through it with `call [cell]` and needs no relocation.

use bromo_layout::address_space::stub_table;

macro_rules! table {
    ($(#[$about:meta])* $name:ident from $first:literal { $($(#[$doc:meta])* $variant:ident,)* }) => {
        $(#[$about])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        #[repr(u8)]
        pub enum $name {
            $($(#[$doc])* $variant,)*
        }

        impl $name {
            pub const ALL: &[Self] = &[$(Self::$variant,)*];

            /// The address of the 64-bit cell that holds this entry's address.
            #[inline]
            pub fn cell(self) -> u32 {
                stub_table().start.0 as u32 + ($first + self as u32) * 8
            }
        }
    };
}

table! {
    /// A call into the engine. Arguments and the result are in the thread block, and **every register is preserved**,
    /// floating-point ones in their low 64 bits; the flags are not.
    ///
    /// Unless it says "leaf", a slow path may collect, deoptimise its caller or throw, so an optimised caller needs a
    /// [`Safepoint`](crate::Safepoint) there. "Throws" never returns.
    ///
    /// The *entry* paths stand in for a callee that has no frame yet: they are entered with a Java call's registers and
    /// return address, and end with a jump through the `entry` of what is then in the method register.
    SlowPath from 0 {
        /// Entry: the prologue's stack check failed, for a poll or for an overflow.
        MethodEntry,
        /// Entry: the method has never been called. Also throws for an abstract one.
        FirstCall,
        /// Entry: the method register holds a `Selector` that the receiver's cache lacks.
        SelectMethod,
        /// The thread's `poll` is set.
        Poll,
        /// Unoptimised frames: resolves the current instruction, and returns its link. For `anewarray` the element class
        /// then has its `array_class`.
        Resolve,
        /// Unoptimised frames: returns what the current `ldc` pushes.
        LoadConstant,
        /// Unoptimised frames: the countdown ran out. `(0)` just after entry, `(1)` at a back edge, with the position
        /// already at the loop header. The engine may resume the frame in other code.
        Hot,
        /// Unoptimised frames: runs the native method whose arguments are the frame's locals, and returns its result.
        /// It locks for a synchronized one, and need not preserve registers.
        CallNative,
        /// `(result)`: the stub of a native method has made its call, and found an exception or a poll pending. It goes
        /// on as `CallNative` does after the call.
        NativeReturned,
        /// `(class)`: initialises the class if need be, and returns an instance.
        NewInstance,
        /// `(array class, length)`, for any length, negative ones too.
        NewArray,
        /// `(array class, dimensions)`, with the lengths in the thread's `arguments`, outermost first.
        NewMultiArray,
        /// `(object)`, not null. On return the monitor is held.
        MonitorEnter,
        /// `(object)`, not null. Leaf if the monitor is held, as it always is in optimised code.
        MonitorExit,
        /// Leaf. `(class, target)`: whether the one is a subtype of the other. Fills the class's cache.
        IsSubtype,
        /// Leaf. `(object)`, not null: see [`PreBarrier::Snapshot`](crate::PreBarrier).
        KeepAlive,
        /// Throws `(exception)`, not null, from the caller's current instruction.
        Throw,
        /// Throws `(exception)` from the caller's caller. The caller has no handler for it, and has released its monitors.
        /// It needs no safepoint record.
        Unwind,
        /// Throws.
        ThrowNullPointer,
        /// Throws. `(index, length)`
        ThrowIndexOutOfBounds,
        /// Throws.
        ThrowDivisionByZero,
        /// Throws. `(class of the object, target class)`
        ThrowClassCast,
        /// Throws. `(class of the value)`
        ThrowArrayStore,
        /// Throws. Unoptimised frames: at a return, `lock_top` is not what it was at entry.
        ThrowUnbalancedMonitors,
        /// Never returns. Replaces the optimised caller by unoptimised frames, as its safepoint's `trap` says.
        Deoptimize,
        /// Never called, but returned to: the engine puts it in place of the return address into an invalid frame. The stub
        /// pushes a dummy return address, so that it looks like any other.
        DeoptimizeOnReturn,
        /// Called by the runtime in place of a method: puts back the frames of the continuation that has just been mounted.
        Thaw,
        /// Returned to in the same way, in place of a frame that is still in the heap.
        ThawOnReturn,
        /// Never called. It marks the frame of a downcall stub, which stands in for a callee.
        Downcall,
        /// The debug interpreter is at an instruction that a debugger may want to hear of `(0)`, or has entered a method
        /// and its monitor `(1)`.
        Debug,
        /// Throws, or never returns. An unoptimised frame that has lost its operands is to be left: by the pending
        /// exception, or as a debugger has asked.
        LeaveFrame,
    }
}

impl SlowPath {
    /// Whether its caller may have no stack map there.
    pub const fn is_leaf(self) -> bool {
        matches!(self, Self::MonitorExit | Self::IsSubtype | Self::KeepAlive | Self::ThawOnReturn)
    }

    pub const fn is_entry(self) -> bool {
        matches!(self, Self::MethodEntry | Self::FirstCall | Self::SelectMethod)
    }
}

table! {
    /// Generated code that all tiers share.
    Stub from 64 {
        /// `extern "C" fn(thread, method, arguments: *const u64) -> u64`: calls Java code from the runtime. `arguments` has
        /// at least eight words, for the registers; the caller has put any further ones in the thread block.
        CallJava,
        /// The return address within `CallJava`, by which a stack walk knows its frame.
        CallJavaReturn,
        /// Jumped to with a slow path's frame on top: takes that path again, and then restores every register.
        RepeatSlowPath,
        /// Method entry: builds an unoptimised frame, and interprets.
        Interpret,
        /// Method entry: builds an unoptimised frame, and takes [`SlowPath::CallNative`].
        Native,
        /// Method entry, with a `Selector` in the method register and a receiver that is not null: searches the receiver's
        /// cache and goes on to the method, or else to [`SlowPath::SelectMethod`].
        InterfaceDispatch,
        /// Jumped to with an unoptimised frame on top: interprets from its `POSITION` and `TOP`.
        ResumeInterpreter,
        /// The return address into an interpreted frame that is at a three-byte invoke instruction.
        ReturnToInterpreter3,
        /// The same for a five-byte one.
        ReturnToInterpreter5,
        /// Internal to baseline code: records a class that is not in the first row of a type profile.
        ProfileType,
        /// This and the rest are the debug interpreter's. Method entry, with the method in the thread's `slow_result`:
        /// builds an unoptimised frame with no check of the stack, and runs the method, native or not.
        DebugEnter,
        /// Jumped to with an unoptimised frame on top, as are the rest. It has just entered its method's monitor.
        DebugEntered,
        /// As `ResumeInterpreter`.
        DebugResume,
        /// The same, but the first instruction is not reported.
        DebugRepeat,
        /// The same, from the instruction after the `monitorenter` that is at `POSITION`.
        DebugLocked,
        /// As `ReturnToInterpreter3`.
        DebugReturn3,
        /// As `ReturnToInterpreter5`.
        DebugReturn5,
        /// Takes [`SlowPath::LeaveFrame`].
        DebugLeave,
    }
}

table! {
    /// Functions with the C calling convention that never reach a safepoint, throw, or look at the stack.
    Leaf from 128 {
        /// `(to, from, bytes)`, as C's `memmove`, but never tearing an aligned element.
        MoveMemory,
        /// `(to, from, count)`: moves references between slots that may overlap, with barriers and without type checks.
        CopyReferences,
        /// `(source, source index, target, target index, length) -> u32`: all of `System.arraycopy`, on references that may
        /// be null. Returns zero if the call would throw, having copied at most what that would.
        ArrayCopy,
        /// `(f32, f32) -> f32`, as `frem`.
        FloatRemainder,
        /// `(f64, f64) -> f64`, as `drem`.
        DoubleRemainder,
        /// `() -> i64`, as `System.nanoTime`.
        NanoTime,
        /// `() -> i64`, as `System.currentTimeMillis`.
        CurrentTimeMillis,
        /// `(data, count of bytes, checksum so far) -> u32`, and so are the next two.
        Crc32,
        Crc32c,
        Adler32,
        /// `(checksum so far, byte) -> u32`
        Crc32OfByte,
        /// `(block, state)`, and so are the next two.
        Md5,
        Sha1,
        Sha512,
        /// `(25 lanes)`: the permutation of SHA-3.
        Keccak,
        /// `(25 lanes, 25 other lanes)`: the same on both.
        KeccakTwice,
        /// `(items, count, hash so far) -> u32`, as `String.hashCode`, and so are the next five.
        HashLatin1,
        HashUtf16,
        HashBytes,
        HashShorts,
        HashInts,
        HashLongs,
        /// `(UTF-16 text, pattern, count of places where it may start, its length) -> i32`: the first such place at
        /// which it does, or minus one. And so is the next.
        FindLatin1,
        FindUtf16,
        /// `(Latin-1 text, UTF-16 text, length, length) -> i32`, as `String.compareTo`.
        CompareLatin1WithUtf16,
        /// `(data, text, count of groups of three bytes, whether it is for a URL)`
        EncodeBase64,
        /// `(text, data, count of groups, whether it is for a URL) -> u32`, the count of bytes that were decoded.
        DecodeBase64,
        /// `(product, factor, factor, length, length)`, on the magnitudes of `BigInteger`.
        Multiply,
        /// `(sum, term, length, int factor) -> u32`: adds a multiple of the term, and returns the carry.
        MultiplyAdd,
        /// `(product, factor, factor, modulus, even length, negated inverse of the modulus)`
        MontgomeryMultiply,
        /// `(target, source, count, bits)`: each int of the target gets one of the source, shifted left by 1 to 31 bits
        /// and filled from the next. The source has one int more.
        ShiftMagnitude,
        /// `(factor, factor, product)`: the Montgomery product in the field of the curve P-256, on five limbs of 52
        /// bits.
        MultiplyP256,
        /// `(input, output, counter, its last encryption, array of round keys, count of bytes, bytes used of that
        /// encryption) -> u32`, the new such number. This and the next four need instructions for AES.
        AesCounterMode,
        /// `(input, output, last block of ciphertext, array of round keys, count of bytes)`, and so is the next.
        AesEncryptChained,
        AesDecryptChained,
        /// `(input, output, array of round keys, count of bytes)`, and so is the next.
        AesEncryptBlocks,
        AesDecryptBlocks,
        /// `(data, state, key, count of blocks)`. It needs carry-less multiplication.
        Ghash,
        /// `(state, room for 1,024 bytes of key stream) -> u32`, the count of bytes that it has made.
        ChaCha20,
        /// `(data, sum, key, count of blocks)`. The sum and the key have five limbs of 26 bits.
        Poly1305,
        /// `(polynomial)`, of 256 shorts, and so are the next two. An NTT is a number-theoretic transform.
        MlKemNtt,
        MlKemInverseNtt,
        MlKemReduce,
        /// `(product, factor, factor)`
        MlKemMultiply,
        /// `(polynomial)`, of 256 ints, and so is the next.
        MlDsaNtt,
        MlDsaInverseNtt,
        /// `(product, factor, factor)`
        MlDsaMultiply,
        /// `(polynomial, int factor)`
        MlDsaScale,
        /// `(elements, count)`, for a few hundred at most. And so are the next three.
        SortInts,
        SortLongs,
        SortFloats,
        SortDoubles,
        /// `(elements, room for two indices, count, index of a pivot, index of a pivot, index of the first element)`,
        /// as [`SortIntrinsic::Partition`](crate::intrinsics::SortIntrinsic::Partition). And so are the next three.
        PartitionInts,
        PartitionLongs,
        PartitionFloats,
        PartitionDoubles,
        /// `(object or null, offset, object or null, offset, bytes, element size)`: copies from the first place to the
        /// second, and reverses the bytes of each element.
        CopySwapped,
        /// `(object or null, offset, bytes, value)`
        SetMemory,
        /// `(object) -> i32`, as `Thread.holdsLock`, or minus one if that takes a long search.
        HoldsLock,
        /// `() -> *mut i32`, the address of the thread's `errno`.
        Errno,
        /// `(thread)`: waits until the world starts again. Unlike the rest, it is for a thread whose frames can be walked.
        AwaitWorld,
        /// This and the rest are the methods of `java.lang.Math`, on `f64`. Every tier uses them, so that results agree.
        Sin,
        Cos,
        Tan,
        Log,
        Log10,
        Exp,
        Cbrt,
        Pow,
    }
}
