//! An agent's connection to the VM: its capabilities, events, storage and memory.

use std::cell::RefCell;
use std::ffi::c_void;
use std::sync::atomic::{AtomicBool, Ordering};

use bromo_engine::Handle;
use bromo_jni::tool_interface::ToolInterface;
use bromo_jni::types::{CArray, Out};
use bromo_layout::Address;
use parking_lot::Mutex;

use super::error::Code;
use super::table;

const INTERFACE_MASK: i32 = 0x7000_0000;
const INTERFACE: i32 = 0x3000_0000;
const LOADING_PHASE: i32 = 1;
const LIVE_PHASE: i32 = 4;

/// `jvmtiCapabilities`
#[derive(Clone, Copy, Default)]
#[repr(C)]
pub(super) struct Capabilities([u32; 4]);

impl Capabilities {
    pub const REDEFINE: usize = 9;
    pub const NATIVE_METHOD_PREFIX: usize = 36;
    pub const RETRANSFORM: usize = 37;
    const ORIGINAL_METHOD_ORDER: usize = 15;

    fn offered() -> Self {
        let mut words = [0; 4];
        for bit in [Self::REDEFINE, Self::NATIVE_METHOD_PREFIX, Self::RETRANSFORM, Self::ORIGINAL_METHOD_ORDER] {
            words[bit / 32] |= 1 << (bit % 32);
        }
        Self(words)
    }

    pub fn has(self, bit: usize) -> bool {
        self.0[bit / 32] >> (bit % 32) & 1 != 0
    }
}

/// The numbers are the specification's.
#[derive(Clone, Copy)]
pub(super) enum Event {
    VmInit = 50,
    ClassFileLoadHook = 54,
}

const FIRST_EVENT: usize = Event::VmInit as usize;
const EVENTS: usize = Event::ClassFileLoadHook as usize + 1 - FIRST_EVENT;

#[derive(Default)]
struct State {
    capabilities: Capabilities,
    callbacks: [Address; EVENTS],
    is_enabled: [bool; EVENTS],
    storage: Address,
    prefixes: Vec<Box<[u8]>>,
}

/// A `jvmtiEnv`. It is never freed, since a callback may be running when it is disposed of.
#[repr(C)]
pub(super) struct Environment {
    functions: Address,
    state: Mutex<State>,
}

pub(super) type Jvmti = &'static Environment;

static ALL: Mutex<Vec<Jvmti>> = Mutex::new(Vec::new());
/// Spares the loading of a class that lock.
static HAS_ANY: AtomicBool = AtomicBool::new(false);
/// Whether the agents of the command line are being loaded. The class library has booted by then, but they must not know.
pub(super) static IS_LOADING: AtomicBool = AtomicBool::new(false);

thread_local! {
    /// What each environment has stored for this thread.
    static THREAD_STORAGE: RefCell<Vec<(Address, Address)>> = const { RefCell::new(Vec::new()) };
}

/// How JNI reaches this interface.
pub(crate) struct Interface;

impl ToolInterface for Interface {
    fn new_environment(&self, version: i32) -> Option<Address> {
        if version & INTERFACE_MASK != INTERFACE {
            return None;
        }
        let environment = Box::leak(Box::new(Environment { functions: table::functions(), state: Mutex::default() }));
        ALL.lock().push(environment);
        HAS_ANY.store(true, Ordering::Release);
        Some(Address::of(environment))
    }

    fn native_prefixes(&self) -> Vec<Box<[u8]>> {
        prefixes()
    }
}

/// The environments that want the event, oldest first, each with its callback.
pub(super) fn listeners(event: Event) -> Vec<(Jvmti, Address)> {
    if !HAS_ANY.load(Ordering::Acquire) {
        return Vec::new();
    }
    let listener = |&environment: &Jvmti| {
        let (state, index) = (environment.state.lock(), event as usize - FIRST_EVENT);
        (state.is_enabled[index] && state.callbacks[index] != Address::NULL)
            .then(|| (environment, state.callbacks[index]))
    };
    ALL.lock().iter().filter_map(listener).collect()
}

/// The native method prefixes of all environments, in the order in which they are applied.
pub(super) fn prefixes() -> Vec<Box<[u8]>> {
    ALL.lock().iter().flat_map(|environment| environment.state.lock().prefixes.clone()).collect()
}

impl Environment {
    pub fn set_prefixes(&self, prefixes: Vec<Box<[u8]>>) {
        self.state.lock().prefixes = prefixes;
    }

    pub fn can(&self, capability: usize) -> bool {
        self.state.lock().capabilities.has(capability)
    }
}

fn answer<T>(out: Out<T>, value: T) -> Code {
    out.set(value);
    Code::NONE
}

pub(super) extern "C" fn DisposeEnvironment(environment: Jvmti) -> Code {
    ALL.lock().retain(|&other| !std::ptr::eq(other, environment));
    Code::NONE
}

pub(super) extern "C" fn GetPhase(_: Jvmti, phase: Out<i32>) -> Code {
    answer(phase, if IS_LOADING.load(Ordering::Acquire) { LOADING_PHASE } else { LIVE_PHASE })
}

pub(super) extern "C" fn GetPotentialCapabilities(_: Jvmti, capabilities: Out<Capabilities>) -> Code {
    answer(capabilities, Capabilities::offered())
}

pub(super) extern "C" fn GetCapabilities(environment: Jvmti, capabilities: Out<Capabilities>) -> Code {
    answer(capabilities, environment.state.lock().capabilities)
}

pub(super) extern "C" fn AddCapabilities(environment: Jvmti, wanted: &Capabilities) -> Code {
    if wanted.0.iter().zip(Capabilities::offered().0).any(|(wanted, offered)| wanted & !offered != 0) {
        return Code::NOT_AVAILABLE;
    }
    environment.state.lock().capabilities.0.iter_mut().zip(wanted.0).for_each(|(held, wanted)| *held |= wanted);
    Code::NONE
}

pub(super) extern "C" fn SetEventCallbacks(environment: Jvmti, callbacks: CArray<Address>, size: i32) -> Code {
    let given = callbacks.items(size.max(0) as usize / size_of::<Address>());
    environment.state.lock().callbacks = std::array::from_fn(|index| given.get(index).copied().unwrap_or_default());
    Code::NONE
}

/// Events cannot be enabled for one thread alone.
pub(super) extern "C" fn SetEventNotificationMode(
    environment: Jvmti,
    mode: i32,
    event: u32,
    thread: Option<Handle>,
) -> Code {
    if thread.is_some() || ![Event::VmInit as u32, Event::ClassFileLoadHook as u32].contains(&event) {
        return Code::NOT_AVAILABLE;
    }
    environment.state.lock().is_enabled[event as usize - FIRST_EVENT] = mode != 0;
    Code::NONE
}

pub(super) extern "C" fn GetEnvironmentLocalStorage(environment: Jvmti, data: Out<Address>) -> Code {
    answer(data, environment.state.lock().storage)
}

pub(super) extern "C" fn SetEnvironmentLocalStorage(environment: Jvmti, data: Address) -> Code {
    environment.state.lock().storage = data;
    Code::NONE
}

/// This and the next are only for the current thread, which null stands for.
pub(super) extern "C" fn GetThreadLocalStorage(environment: Jvmti, thread: Option<Handle>, data: Out<Address>) -> Code {
    if thread.is_some() {
        return Code::NOT_AVAILABLE;
    }
    let find = |all: &RefCell<Vec<(Address, Address)>>| {
        all.borrow().iter().find(|(owner, _)| *owner == Address::of(environment)).map(|&(_, data)| data)
    };
    answer(data, THREAD_STORAGE.try_with(find).ok().flatten().unwrap_or_default())
}

pub(super) extern "C" fn SetThreadLocalStorage(environment: Jvmti, thread: Option<Handle>, data: Address) -> Code {
    if thread.is_some() {
        return Code::NOT_AVAILABLE;
    }
    let stored = THREAD_STORAGE.try_with(|all| {
        let all = &mut *all.borrow_mut();
        all.retain(|(owner, _)| *owner != Address::of(environment));
        all.push((Address::of(environment), data));
    });
    stored.map_err(|_| Code::UNATTACHED_THREAD).into()
}

pub(super) extern "C" fn Allocate(_: Jvmti, size: i64, memory: Out<*mut c_void>) -> Code {
    let Ok(size) = usize::try_from(size) else { return Code::ILLEGAL_ARGUMENT };
    // SAFETY: any size may be asked for.
    let allocated = unsafe { libc::malloc(size.max(1)) };
    if allocated.is_null() { Code::OUT_OF_MEMORY } else { answer(memory, allocated) }
}

pub(super) extern "C" fn Deallocate(_: Jvmti, memory: CArray<u8>) -> Code {
    memory.free();
    Code::NONE
}
