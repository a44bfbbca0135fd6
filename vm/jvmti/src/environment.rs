//! An agent's connection to the VM, and all that it has asked for.

use std::collections::BTreeSet;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering};

use bromo_layout::{Address, Bci, FieldId, MethodId};
use foldhash::HashMap;
use parking_lot::{Mutex, RwLock};

use super::capabilities::{Capabilities, Capability};
use super::event::{Event, EventSet};
use super::phase::Phase;
use super::probes::Probes;
use super::tag_map::TagMap;

/// The bits of a version that say that it is one of this interface.
pub(crate) const VERSION_INTERFACE: i32 = 0x3000_0000;

/// `Thread.threadId`, which a virtual thread keeps from carrier to carrier.
pub(crate) type ThreadId = i64;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) struct Watch {
    pub field: FieldId,
    pub is_for_writes: bool,
}

/// Its lock is never held across a safepoint or a callback.
#[derive(Default)]
pub(crate) struct State {
    pub capabilities: Capabilities,
    /// By [`Event::index`].
    pub callbacks: Vec<Address>,
    pub enabled: EventSet,
    pub enabled_by_thread: HashMap<ThreadId, EventSet>,
    pub storage: Address,
    pub storage_by_thread: HashMap<ThreadId, Address>,
    /// The heights of the activations whose exits are wanted.
    pub frame_pops: HashMap<ThreadId, BTreeSet<usize>>,
    /// By the index that the class file has.
    pub breakpoints: HashMap<(MethodId, Bci), Probes>,
    pub watches: HashMap<Watch, Probes>,
    pub prefixes: Vec<Box<[u8]>>,
}

impl State {
    /// `None` unless the event is enabled, for all threads or for this one.
    pub fn callback(&self, event: Event, thread: Option<ThreadId>) -> Option<Address> {
        let own = thread.and_then(|thread| self.enabled_by_thread.get(&thread)).copied().unwrap_or(0);
        let callback = self.callbacks.get(event.index()).copied().filter(|&callback| callback != Address::NULL);
        callback.filter(|_| (self.enabled | own) & event.bit() != 0)
    }
}

/// A `jvmtiEnv`. It is never freed, since a callback may be running when it is disposed of.
#[repr(C)]
pub(crate) struct Environment {
    functions: Address,
    pub state: Mutex<State>,
    pub tags: Mutex<TagMap>,
    is_disposed: AtomicBool,
}

pub(crate) type Jvmti = &'static Environment;

static ALL: RwLock<Vec<Jvmti>> = RwLock::new(Vec::new());
/// The events that some environment has enabled for some thread.
static WANTED: AtomicU64 = AtomicU64::new(0);

impl Environment {
    pub fn create(functions: Address) -> Jvmti {
        let (state, tags, is_disposed) = Default::default();
        let environment = &*Box::leak(Box::new(Self { functions, state, tags, is_disposed }));
        ALL.write().push(environment);
        environment
    }

    /// Returns what it had asked for, which the caller undoes.
    pub fn dispose(&self) -> State {
        self.is_disposed.store(true, Ordering::Release);
        ALL.write().retain(|&other| !std::ptr::eq(other, self));
        self.change_events(std::mem::take)
    }

    pub fn is_disposed(&self) -> bool {
        self.is_disposed.load(Ordering::Acquire)
    }

    pub fn can(&self, capability: Capability) -> bool {
        self.state.lock().capabilities.has(capability)
    }

    pub fn phase(&self) -> Phase {
        Phase::current(|| self.can(Capability::EarlyVmStart))
    }

    /// For each change to the events that are enabled.
    pub fn change_events<R>(&self, change: impl FnOnce(&mut State) -> R) -> R {
        let all = ALL.write();
        let result = change(&mut self.state.lock());
        let enabled_in = |environment: &Jvmti| {
            let state = environment.state.lock();
            state.enabled_by_thread.values().fold(state.enabled, |set, own| set | own)
        };
        WANTED.store(all.iter().map(enabled_in).fold(0, |set, own| set | own), Ordering::Release);
        result
    }
}

/// Oldest first.
pub(crate) fn all() -> Vec<Jvmti> {
    ALL.read().clone()
}

/// Whether any environment may want the event now. It takes no lock.
pub(crate) fn is_wanted(event: Event) -> bool {
    WANTED.load(Ordering::Acquire) & event.bit() != 0 && event.phases().contains(&Phase::current(|| true))
}

/// The native method prefixes of all environments, in the order in which they are applied.
pub(crate) fn prefixes() -> Vec<Box<[u8]>> {
    ALL.read().iter().flat_map(|environment| environment.state.lock().prefixes.clone()).collect()
}

/// Drops what the environments have for a thread that has ended.
pub(crate) fn forget_thread(thread: ThreadId) {
    for environment in ALL.read().iter() {
        let mut state = environment.state.lock();
        state.enabled_by_thread.remove(&thread);
        state.storage_by_thread.remove(&thread);
        state.frame_pops.remove(&thread);
    }
}
