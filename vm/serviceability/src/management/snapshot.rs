//! What threads are doing at one moment, and who holds the locks that they wait for.

use bromo_engine::monitors::{self, Involvement};
use bromo_engine::stack::stack_trace::{Activation, Part};
use bromo_engine::threads::{Handshakes, StoppedThread, ThreadData};
use bromo_engine::{Handle, Thread, ThreadStatus};
use bromo_jdk::stack::lock_depths::Stack;
use bromo_jdk::{JavaThread, threads};
use bromo_layout::{Address, Bytes, ClassId};
use bromo_objects::{Field, Reference};
use bromo_threads::Contention;
use foldhash::HashMap;

/// The locks of `java.util.concurrent` that have an owner: their class and its field, if that class is loaded.
#[derive(Clone, Copy)]
pub(super) struct Synchronizers(Option<(ClassId, Field<Reference>)>);

impl Synchronizers {
    pub fn find() -> Self {
        Self(bromo_jdk::management::diagnostics::synchronizer_owner())
    }

    /// The thread that holds `object`, if that is a synchronizer.
    fn owner<'s>(self, thread: &Thread<'s>, object: Handle) -> Option<Handle<'s>> {
        let (_, owner) = self.0.filter(|&(class, _)| object.is_instance_of(thread, class))?;
        object.get_object(thread, owner)
    }

    /// Every synchronizer that has an owner, with that owner.
    pub fn owned<'s>(self, thread: &mut Thread<'s>) -> Vec<(Handle<'s>, Handle<'s>)> {
        let found = thread.find_objects(|thread, object| self.owner(thread, object).is_some());
        found.into_iter().filter_map(|object| Some((object, self.owner(thread, object)?))).collect()
    }
}

/// What keeps a thread from running.
#[derive(Clone, Copy)]
pub(super) struct Blocker<'s> {
    pub lock: Handle<'s>,
    /// The `java.lang.Thread` that holds it.
    pub owner: Option<Handle<'s>>,
    /// Whether the thread parks on it. Otherwise it is a monitor.
    pub is_parked: bool,
}

/// A virtual thread that is mounted.
pub(super) struct MountedThread<'s> {
    pub object: Handle<'s>,
    pub id: i64,
    pub activations: Vec<Activation>,
    pub elided: Vec<usize>,
    pub monitors: Vec<Handle<'s>>,
}

pub(super) struct ThreadState<'s> {
    pub object: Handle<'s>,
    pub id: i64,
    pub status: i32,
    pub monitors: Involvement<'s>,
    pub blocker: Option<Blocker<'s>>,
    /// The class that another thread is initialising. A handle holds it.
    pub awaited_class: Option<ClassId>,
    /// Newest first. Their classes are held by handles.
    pub activations: Vec<Activation>,
    /// For each activation, how many monitors the optimiser has elided.
    pub elided: Vec<usize>,
    pub mounted: Option<MountedThread<'s>>,
    /// It is known even if the activations were not wanted.
    pub is_in_native_method: bool,
    pub newest_frame: Address,
    pub contention: Contention,
    pub allocated: Bytes,
    pub data: &'static ThreadData,
}

impl<'s> ThreadState<'s> {
    /// `None` for a thread that Java code does not know, or that has ended.
    fn read(thread: &Thread<'s>, other: StoppedThread, wants_stack: bool) -> Option<Self> {
        let object = thread.java_thread_of(&other)?;
        let (id, status) = (JavaThread(object).id(thread), JavaThread(object).status(thread));
        if status == ThreadStatus::Terminated as i32 || id == 0 {
            return None;
        }
        let activations = if wants_stack { thread.activations_of(other, Part::Carrier) } else { Vec::new() };
        bromo_jdk::stack::keep_loaded(thread, &activations);
        let elided = |part| if wants_stack { thread.elided_monitors_of(other, part) } else { Vec::new() };
        let mounted = thread.virtual_thread_of(other).map(|current| MountedThread {
            object: current,
            id: JavaThread(current).id(thread),
            activations: if wants_stack { thread.activations_of(other, Part::Current) } else { Vec::new() },
            elided: elided(Part::Current),
            monitors: monitors::involvement(thread, other, Part::Current).entered,
        });
        if let Some(mounted) = &mounted {
            bromo_jdk::stack::keep_loaded(thread, &mounted.activations);
        }
        Some(Self {
            object,
            id,
            status,
            monitors: monitors::involvement(thread, other, Part::Carrier),
            mounted,
            blocker: None,
            awaited_class: thread.class_awaited_by(other),
            activations,
            elided: elided(Part::Carrier),
            is_in_native_method: thread
                .newest_activation_of(other, Part::Carrier)
                .is_some_and(|newest| newest.body.flags.is_native()),
            newest_frame: thread.newest_frame_of(other),
            contention: other.statistics.contention(),
            allocated: thread.allocated_by(&other),
            data: other.member(),
        })
    }

    pub fn stack(&self) -> Stack<'_> {
        Stack {
            activations: &self.activations,
            elided: &self.elided,
            monitors: &self.monitors.entered,
            is_blocked: self.has_status(ThreadStatus::Blocked),
        }
    }

    pub fn has_status(&self, status: ThreadStatus) -> bool {
        self.status == status as i32
    }

    pub fn awaits(&self, thread: &Thread, monitor: Handle) -> bool {
        self.monitors.awaited.is_some_and(|awaited| awaited.is_same(thread, monitor))
    }

    /// The owner of a monitor is left to find.
    fn find_blocker(&self, thread: &Thread<'s>, synchronizers: Synchronizers) -> Option<Blocker<'s>> {
        if self.has_status(ThreadStatus::Parked) || self.has_status(ThreadStatus::TimedParked) {
            let lock = JavaThread(self.object).park_blocker(thread)?;
            return Some(Blocker { lock, owner: synchronizers.owner(thread, lock), is_parked: true });
        }
        let lock = self.monitors.awaited.filter(|_| !self.has_status(ThreadStatus::Runnable))?;
        Some(Blocker { lock, owner: None, is_parked: false })
    }
}

/// The monitors whose owners are sought, by their addresses, which hold since no collection runs meanwhile.
struct OwnerSearch<'s> {
    owners: HashMap<Address, Option<Handle<'s>>>,
    missing: usize,
}

impl<'s> OwnerSearch<'s> {
    fn new(thread: &Thread, states: &[ThreadState]) -> Self {
        let blockers = states.iter().filter_map(|state| state.blocker);
        let locked = blockers.filter(|blocker| !blocker.is_parked && blocker.lock.is_locked(thread));
        let owners: HashMap<_, _> = locked.map(|blocker| (blocker.lock.address(thread), None)).collect();
        Self { missing: owners.len(), owners }
    }

    fn look_at(&mut self, thread: &Thread<'s>, other: StoppedThread) {
        let Involvement { entered, entered_through_jni, awaited } = monitors::involvement(thread, other, Part::Carrier);
        for monitor in entered.into_iter().chain(entered_through_jni) {
            let is_released = awaited.is_some_and(|awaited| awaited.is_same(thread, monitor));
            if let Some(owner @ None) = self.owners.get_mut(&monitor.address(thread)).filter(|_| !is_released) {
                *owner = thread.java_thread_of(&other);
                self.missing -= usize::from(owner.is_some());
            }
        }
    }

    /// Stops one thread at a time. Those that are not running go first, since it costs them nothing.
    fn look_elsewhere(&mut self, thread: &Thread<'s>, handshakes: &Handshakes) {
        if self.missing == 0 {
            return;
        }
        let (running, safe): (Vec<&ThreadData>, Vec<_>) = handshakes.threads().iter().partition(|it| it.is_running());
        for other in safe.into_iter().chain(running) {
            handshakes.with(&[other], |stopped| self.look_at(thread, stopped[0]));
            if self.missing == 0 {
                break;
            }
        }
    }
}

/// `handshakes` serves to find owners among the threads that are not stopped.
fn read_all<'s>(
    thread: &Thread<'s>,
    stopped: &[StoppedThread],
    wants_stacks: bool,
    handshakes: Option<&Handshakes>,
) -> Vec<ThreadState<'s>> {
    let synchronizers = Synchronizers::find();
    let mut states: Vec<_> =
        stopped.iter().filter_map(|&other| ThreadState::read(thread, other, wants_stacks)).collect();
    for state in &mut states {
        state.blocker = state.find_blocker(thread, synchronizers);
    }
    let mut search = OwnerSearch::new(thread, &states);
    if search.missing > 0 {
        for &other in stopped {
            search.look_at(thread, other);
        }
    }
    if let Some(handshakes) = handshakes {
        search.look_elsewhere(thread, handshakes);
    }
    for blocker in states.iter_mut().filter_map(|state| state.blocker.as_mut()).filter(|it| !it.is_parked) {
        blocker.owner = search.owners.get(&blocker.lock.address(thread)).copied().flatten();
    }
    states
}

/// Stops the world to look at every thread.
pub(super) fn of_all<'s>(thread: &mut Thread<'s>, wants_stacks: bool) -> Vec<ThreadState<'s>> {
    thread.stop_the_world(|thread, all| read_all(thread, all, wants_stacks, None))
}

/// Looks at the threads with these ids, while the others run on. The result is by id.
pub(super) fn of_some<'s>(thread: &mut Thread<'s>, ids: &[i64], wants_stacks: bool) -> HashMap<i64, ThreadState<'s>> {
    let targets: Vec<_> = ids.iter().filter_map(|&id| threads::find_by_id(id)).collect();
    let states = thread.handshake(|thread, handshakes| {
        handshakes.with(&targets, |stopped| read_all(thread, stopped, wants_stacks, Some(handshakes)))
    });
    states.into_iter().map(|state| (state.id, state)).collect()
}
