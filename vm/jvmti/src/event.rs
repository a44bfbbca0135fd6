//! The kinds of event.

use super::capabilities::Capability;
use super::phase::{self, Phases};

macro_rules! events {
    ($($name:ident = $number:literal in $phases:ident $(with $capability:ident)?,)*) => {
        /// The numbers are the specification's.
        #[derive(Clone, Copy, PartialEq, Eq)]
        pub(crate) enum Event {
            $($name = $number,)*
        }

        impl Event {
            pub fn numbered(number: i32) -> Option<Self> {
                match number {
                    $($number => Some(Self::$name),)*
                    _ => None,
                }
            }

            pub fn phases(self) -> Phases {
                match self {
                    $(Self::$name => phase::$phases,)*
                }
            }

            /// What it takes to enable it.
            pub fn capabilities(self) -> &'static [Capability] {
                match self {
                    $(Self::$name => &[$(Capability::$capability)?],)*
                }
            }
        }
    };
}

events! {
    VmInit = 50 in LIVE,
    VmDeath = 51 in LIVE,
    ThreadStart = 52 in STARTED,
    ThreadEnd = 53 in STARTED,
    ClassFileLoadHook = 54 in STARTED,
    ClassLoad = 55 in STARTED,
    ClassPrepare = 56 in STARTED,
    VmStart = 57 in STARTED,
    Exception = 58 in LIVE with Exceptions,
    ExceptionCatch = 59 in LIVE with Exceptions,
    SingleStep = 60 in LIVE with SingleSteps,
    FramePop = 61 in LIVE with FramePops,
    Breakpoint = 62 in LIVE with Breakpoints,
    FieldAccess = 63 in LIVE with FieldAccesses,
    FieldModification = 64 in LIVE with FieldModifications,
    MethodEntry = 65 in LIVE with MethodEntries,
    MethodExit = 66 in LIVE with MethodExits,
    NativeMethodBind = 67 in BEFORE_DEATH with NativeBinds,
    CompiledMethodLoad = 68 in STARTED with CompiledMethods,
    CompiledMethodUnload = 69 in STARTED with CompiledMethods,
    DynamicCodeGenerated = 70 in BEFORE_DEATH,
    DataDumpRequest = 71 in LIVE,
    MonitorWait = 73 in LIVE with MonitorEvents,
    MonitorWaited = 74 in LIVE with MonitorEvents,
    MonitorContendedEnter = 75 in LIVE with MonitorEvents,
    MonitorContendedEntered = 76 in LIVE with MonitorEvents,
    ResourceExhausted = 80 in LIVE,
    GarbageCollectionStart = 81 in LIVE with Collections,
    GarbageCollectionFinish = 82 in LIVE with Collections,
    ObjectFree = 83 in LIVE with ObjectFrees,
    VmObjectAlloc = 84 in LIVE with VmAllocations,
    SampledObjectAlloc = 86 in LIVE with SampledAllocations,
    VirtualThreadStart = 87 in LIVE with VirtualThreads,
    VirtualThreadEnd = 88 in LIVE with VirtualThreads,
}

/// A bit for each event, by its [index](Event::index).
pub(crate) type EventSet = u64;

impl Event {
    /// Its place in `jvmtiEventCallbacks`.
    pub fn index(self) -> usize {
        self as usize - Self::VmInit as usize
    }

    pub fn bit(self) -> EventSet {
        1 << self.index()
    }

    /// Whether it cannot be enabled for one thread alone.
    pub fn is_global(self) -> bool {
        use Event::*;
        let of_the_vm = [VmInit, VmStart, VmDeath, DataDumpRequest];
        let of_code = [CompiledMethodLoad, CompiledMethodUnload, DynamicCodeGenerated];
        of_the_vm.contains(&self) || of_code.contains(&self) || [ThreadStart, VirtualThreadStart].contains(&self)
    }

    /// Whether it bears on a thread's [`Mode`](bromo_engine::debugging::Mode).
    pub fn changes_mode(self) -> bool {
        use Event::*;
        matches!(self, SingleStep | MethodEntry | MethodExit | Exception | ExceptionCatch)
    }
}
