//! Optimised code as a value: what a compiler returns, and the engine checks and installs.

use bromo_layout::{Bci, BodyId, Cell, ClassId, MethodId};
use serde::{Deserialize, Serialize};

/// An object that a compilation names. Code loads it from the cell. Within one view, the same object is the same constant.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct ObjectConstant(pub Cell);

#[derive(Clone, Debug, Default)]
pub struct CompiledCode {
    /// Position-independent, never patched, entered at offset zero, and placed 64-aligned.
    pub bytes: Vec<u8>,
    /// Ordered by `return_offset`.
    pub safepoints: Vec<Safepoint>,
    pub scopes: Vec<Scope>,
    pub virtual_objects: Vec<VirtualObject>,
    /// Pairs of offsets, in order: an instruction that may fault on a null reference, and where to go on if it does,
    /// with every register as it was. The faulting address must lie below 64 KiB.
    pub implicit_null_checks: Vec<(u32, u32)>,
    /// Every constant whose cell the code or its states read. The code is discarded when one of them dies.
    pub objects: Vec<ObjectConstant>,
    pub assumptions: Vec<Assumption>,
}

/// Where a value is at a safepoint.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Location {
    /// Nothing reads it again. Also the second slot of a long or double.
    Dead,
    /// A general register, by hardware number. Registers hold values only at slow paths, not at Java calls.
    Register(u8),
    /// Four bytes of a general register, where the rest may be anything.
    NarrowRegister(u8),
    /// A float register: its low four bytes for a float, and eight for a double.
    FloatRegister(u8),
    DoubleRegister(u8),
    /// Four bytes at this offset from the frame pointer: an int, float or reference. A byte or short of a vector is
    /// aligned only to its own size.
    Stack(i32),
    /// Eight bytes there: a long or double.
    WideStack(i32),
    /// An int, float or null, to be zero-extended.
    Narrow(u32),
    /// A long or double, low half first.
    Wide([u32; 2]),
    Object(ObjectConstant),
    /// An object that was never allocated. Within one safepoint, the same id is the same object.
    Virtual(VirtualId),
}

/// An index into [`CompiledCode::virtual_objects`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct VirtualId(pub u32);

/// What deoptimisation allocates. The class is initialised and has no finalizer.
#[derive(Clone, Debug)]
pub struct VirtualObject {
    pub class: ClassId,
    /// The elements of an array, or one for each of the class's `instance_fields`.
    pub fields: Box<[Location]>,
    /// For a box of an int or a long, those that exist already.
    pub cache: Option<BoxCache>,
}

/// An array with the boxes of the numbers from `first` on.
#[derive(Clone, Copy, Debug)]
pub struct BoxCache {
    pub boxes: ObjectConstant,
    pub first: i32,
}

/// A call, to Java code or a slow path, during which the frame can be walked.
#[derive(Clone, Debug)]
pub struct Safepoint {
    /// The offset of the call's return address.
    pub return_offset: u32,
    /// **Every** register and stack word that holds a reference which the code or the frame state may read afterwards.
    /// Each is listed once.
    pub references: Box<[Location]>,
    pub state: FrameState,
    /// Where an exception from this call goes, with the exception in the result register and all other registers lost.
    ///
    /// Without one, the engine releases the frame's monitors and pops it; or, if a scope has a handler that catches the
    /// exception, deoptimises the frame and counts [`TrapReason::ExceptionCaught`] for the innermost instruction.
    pub landing_pad: Option<u32>,
    /// Why, if this is a call to [`SlowPath::Deoptimize`](crate::SlowPath).
    pub trap: Option<Trap>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct FrameState {
    pub innermost: ScopeId,
    pub resumption: Resumption,
}

/// How the innermost scope goes on after deoptimisation. The scopes around it always resume `AfterCall`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Resumption {
    /// The state is the one before the instruction, which runs again.
    Reexecute,
    /// The instruction is an invoke whose arguments are popped. Its result, in the result register, is pushed.
    AfterCall,
}

/// An index into [`CompiledCode::scopes`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct ScopeId(pub u32);

/// The state of one method, inlined or not. Safepoints may share scopes.
#[derive(Clone, Debug)]
pub struct Scope {
    pub caller: Option<ScopeId>,
    pub body: BodyId,
    pub bci: Bci,
    /// All `max_locals` locals, then the operand stack from the bottom, by slot.
    pub slots: Box<[Location]>,
    /// How many monitors the method holds, that of a synchronized method included. At a `MonitorEnter` slow path the
    /// state is the one just after the monitor is taken.
    pub locks: u16,
    /// Those of them that are not on the lock stack, oldest first.
    pub elided: Box<[ElidedLock]>,
}

impl Scope {
    /// How many entries of the lock stack are this method's.
    pub fn entered_locks(&self) -> usize {
        usize::from(self.locks) - self.elided.len()
    }
}

/// The monitor of an object that was never allocated, which deoptimisation enters.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct ElidedLock {
    /// Its place among the monitors of its scope, from the oldest.
    pub index: u16,
    pub object: Location,
}

/// A failed speculation.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Trap {
    pub reason: TrapReason,
    /// The instruction to count it against. For a hoisted check, that is not where execution resumes.
    pub method: MethodId,
    pub bci: Bci,
}

/// Every reason but `Stress` is counted. Most invalidate the code at once, and `Uninitialized` only when it recurs.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub enum TrapReason {
    /// A path that the profile never saw.
    Unreached,
    /// A constant, class or member that is not yet resolved or initialised.
    Unresolved,
    NullCheck,
    RangeCheck,
    DivisionByZero,
    /// A failed cast or array store check.
    Cast,
    /// A class that the type profile did not predict.
    TypeProfile,
    /// A check that was moved out of a loop.
    Predicate,
    /// A case that an intrinsic leaves to the method itself.
    Intrinsic,
    ExceptionCaught,
    /// A check that has failed thousands of times in optimised code.
    HotException,
    Stress,
    /// Archived code has met a class before its initialisation. The code is kept, unless that happens again and again.
    Uninitialized,
}

impl TrapReason {
    /// In the order of their numbers.
    pub const ALL: [Self; 13] = {
        use TrapReason::*;
        [
            Unreached,
            Unresolved,
            NullCheck,
            RangeCheck,
            DivisionByZero,
            Cast,
            TypeProfile,
            Predicate,
            Intrinsic,
            ExceptionCaught,
            HotException,
            Stress,
            Uninitialized,
        ]
    };
}

/// A fact that may stop being true. When it does, the code is invalidated before anything can tell.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Assumption {
    /// Every instantiable subtype of `class` selects `target` for `method`.
    UniqueTarget { class: ClassId, method: MethodId, target: MethodId },
    /// `only` is the one instantiable subtype of `class`, which may be `class` itself.
    UniqueSubtype { class: ClassId, only: ClassId },
    /// The `java.lang.invoke.CallSite` has this target.
    CallSiteTarget { site: ObjectConstant, target: ObjectConstant },
}
