//! The contract with the unoptimised tiers: the interpreter, the baseline compiler, and the stubs around them.
//!
//! All methods return position-independent machine code, which the VM installs. That code reaches the VM through the
//! [`SlowPath`](crate::SlowPath)s.

use std::sync::atomic::AtomicU8;

use bromo_layout::{Address, Bci, BodyId, ClassId, FieldOffset, Meta, MethodId, Polymorphic, Profile};
use serde::{Deserialize, Serialize};

use crate::{FastPaths, ForeignSignature, Intrinsic, KnownFields, NativeCall, Runtime};

/// Runs the bytecode that has no optimised code.
///
/// # Safety
/// The VM runs the code as it is, and reads and rewrites its frames. So the code must do what the bytecode means, build
/// [unoptimised frames](bromo_layout::frame::unoptimized), keep to the calling convention of [`bromo_layout::frame`],
/// and have the barriers of the [`FastPaths`] that it is given. Two interpreters with one signature must be able to run
/// each other's code.
pub unsafe trait Interpreter: Send + Sync {
    /// Text that differs whenever the generated code might. An archive holds an interpreter and baseline code, and a run
    /// uses those only if its own interpreter has the signature of the one that made them. `None` matches nothing.
    fn signature(&self) -> Option<String> {
        None
    }

    /// The interpreter, with an entry for each [`Stub`](crate::Stub) that [`StubGenerator::slow_paths`] does not make.
    ///
    /// `fast_paths` are those of the collector that the code will run with. In a dump, that is not this VM's.
    fn generate(&self, runtime: &dyn Runtime, fast_paths: FastPaths) -> Generated;

    /// Compiles a prepared body that has become warm. If there is a `profile`, laid out by
    /// [`plan_profile`](crate::plan_profile), the code fills it and counts the method down.
    ///
    /// After `None` the method stays in the interpreter, and so is not optimised either.
    fn compile_baseline(
        &self,
        _body: BodyId,
        _profile: Option<Meta<Profile>>,
        _runtime: &dyn Runtime,
        _fast_paths: FastPaths,
    ) -> Option<BaselineCode> {
        None
    }

    /// A second interpreter, with an entry for each `Debug` [`Stub`](crate::Stub). It runs the frames that a debugger
    /// is watching. Without one, the VM offers no debugging.
    ///
    /// It takes [`SlowPath::Debug`](crate::SlowPath) before an instruction if the thread `is_stepping` or `probes`
    /// marks the instruction, before a return if the thread `reports_returns`, and on entry if its `poll` is set.
    fn generate_for_debugging(
        &self,
        _runtime: &dyn Runtime,
        _fast_paths: FastPaths,
        _probes: &'static ProbeFilter,
    ) -> Option<Generated> {
        None
    }

    /// The stubs that go with this interpreter.
    fn stubs(&self) -> &dyn StubGenerator;
}

/// Makes the code that all tiers share, and that runs no bytecode.
///
/// # Safety
/// The VM runs the code as it is, so it must do what each method says.
pub unsafe trait StubGenerator: Send + Sync {
    /// A stub for each [`SlowPath`](crate::SlowPath), and [`Stub::CallJava`](crate::Stub) with its return address.
    ///
    /// `handler` is an `extern "C" fn(*const ThreadBlock)`, which finds all else through the thread's `exit_frame`.
    fn slow_paths(&self, handler: Address) -> Generated;

    /// An entry for `body`, if its intrinsic is worth one. What the entry cannot handle, it passes on to the method.
    fn intrinsic(&self, body: BodyId, intrinsic: Intrinsic, facts: &InterpreterFacts) -> Option<Vec<u8>>;

    /// An entry for a native method. It tries the method's `intrinsic` first, and leaves to
    /// [`Stub::Native`](crate::Stub) whatever it cannot handle, such as a contended monitor.
    /// It serves every body that the method has while native.
    fn native(&self, body: BodyId, call: NativeCall, intrinsic: Option<Intrinsic>, facts: &InterpreterFacts)
    -> Vec<u8>;

    /// The entry of a signature-polymorphic method. `argument_slots` includes the trailing `MemberName` of a `linkTo…`.
    fn polymorphic(&self, kind: Polymorphic, argument_slots: usize, facts: &InterpreterFacts) -> Vec<u8>;

    /// The entry of `linkToNative`. Its last argument has the address of the downcall stub in `field`.
    fn native_linker(&self, argument_slots: usize, field: FieldOffset) -> Vec<u8>;

    /// A method entry that calls the C function which its arguments name.
    fn downcall(&self, signature: &ForeignSignature) -> Vec<u8>;

    /// A C function that calls `handler`, an `extern "C" fn(context, arguments: *const u64) -> u64`, with a word for each
    /// argument. Only as much of a word is defined as its type takes.
    fn upcall(&self, signature: &ForeignSignature, handler: Address, context: Address) -> Vec<u8>;
}

/// A byte for each value of the low 16 bits of an instruction's address. It is not zero if a debugger wants to hear of some
/// instruction that has those bits.
pub type ProbeFilter = [AtomicU8; 1 << u16::BITS];

/// What generated code needs to know about the running VM.
#[derive(Clone, Copy, Debug)]
pub struct InterpreterFacts {
    pub fast_paths: FastPaths,
    pub fields: KnownFields,
    /// The array classes of the primitive types, by the operand of `newarray` less four.
    pub primitive_arrays: [ClassId; 8],
    /// `java.lang.ref.Reference.referent`
    pub referent: FieldOffset,
    /// The static method that `Object.<init>` passes an object with a finalizer to, unless those never run.
    pub register_finalizer: Option<MethodId>,
}

/// Code for the stub table.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Generated {
    #[serde(with = "serde_bytes")]
    pub bytes: Vec<u8>,
    /// Each is a cell of the stub table, and the offset of the code that it should point to.
    pub entries: Vec<(u32, u32)>,
}

/// One method's baseline code. Its entry is at offset zero.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct BaselineCode {
    #[serde(with = "serde_bytes")]
    pub bytes: Vec<u8>,
    /// The offsets of loop headers and exception handlers, in order of bci. An unoptimised frame whose operands are all
    /// in their slots may go on from one.
    pub entries: Vec<(Bci, u32)>,
}
