//! What an agent can ask to be able to do.

use bromo_engine::Vm;

/// The bits of `jvmtiCapabilities`. Those that are left out only say what the VM always does.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Capability {
    Tags = 0,
    FieldModifications,
    FieldAccesses,
    Bytecodes,
    SyntheticAttribute,
    OwnedMonitors,
    ContendedMonitor,
    MonitorUsage,
    PopFrame,
    Redefine,
    SignalThread,
    SourceFileName,
    LineNumbers,
    SourceDebugExtension,
    Locals,
    SingleSteps = 16,
    Exceptions,
    FramePops,
    Breakpoints,
    Suspend,
    OwnCpuTime = 22,
    CpuTime,
    MethodEntries,
    MethodExits,
    CompiledMethods = 27,
    MonitorEvents,
    VmAllocations,
    NativeBinds,
    Collections,
    ObjectFrees,
    EarlyReturn,
    MonitorDepths,
    ConstantPool,
    NativePrefix,
    Retransform,
    EarlyVmStart = 41,
    EarlyClassHooks,
    SampledAllocations,
    VirtualThreads,
}

/// `jvmtiCapabilities`
#[derive(Clone, Copy, Default, PartialEq, Eq)]
#[repr(C)]
pub(crate) struct Capabilities([u32; 4]);

impl Capabilities {
    /// Those that need the debug interpreter, and optimised code that a debugger can see into.
    pub const FOR_DEBUGGING: Self = {
        use Capability::*;
        Self::of(&[
            FieldModifications,
            FieldAccesses,
            PopFrame,
            Locals,
            SingleSteps,
            Exceptions,
            FramePops,
            Breakpoints,
            MethodEntries,
            MethodExits,
            EarlyReturn,
            OwnedMonitors,
            MonitorDepths,
        ])
    };

    const fn from_bits(bits: u64) -> Self {
        Self([bits as u32, (bits >> 32) as u32, 0, 0])
    }

    pub const fn of(capabilities: &[Capability]) -> Self {
        match capabilities {
            [] => Self::from_bits(0),
            [first, rest @ ..] => Self::from_bits(1 << *first as u32).with(Self::of(rest)),
        }
    }

    /// All of them can be had in any phase. The core classes are loaded before any agent, so no hook can see them.
    pub fn offered(vm: &Vm) -> Self {
        let known = Self::from_bits((2 << Capability::VirtualThreads as u32) - 1);
        let mut offered = known.without(Self::of(&[Capability::EarlyClassHooks]));
        if !bromo_jdk::release().has_virtual_threads {
            offered = offered.without(Self::of(&[Capability::VirtualThreads]));
        }
        if vm.can_debug() { offered } else { offered.without(Self::FOR_DEBUGGING) }
    }

    pub const fn with(self, others: Self) -> Self {
        let ([a, b, c, d], [e, f, g, h]) = (self.0, others.0);
        Self([a | e, b | f, c | g, d | h])
    }

    pub fn without(self, others: Self) -> Self {
        Self(std::array::from_fn(|index| self.0[index] & !others.0[index]))
    }

    pub fn has_all(self, others: Self) -> bool {
        self.with(others) == self
    }

    pub fn has_any(self, others: Self) -> bool {
        self.without(others) != self
    }

    pub fn has(self, capability: Capability) -> bool {
        self.has_all(Self::of(&[capability]))
    }
}
