//! What all threads are doing at one moment, and who holds the locks that they wait for.

use bromo_engine::execution::stack_trace::{Activation, Part};
use bromo_engine::threads::monitor::{self, Involvement};
use bromo_engine::threads::{Contention, ThreadData};
use bromo_engine::{Handle, Thread, ThreadStatus};
use bromo_jdk::JavaThread;
use bromo_jdk::stack::lock_depths::Stack;
use bromo_layout::{Address, Bytes, ClassId, FieldOffset};

/// The locks of `java.util.concurrent` that have an owner: their class and its field, if that class is loaded.
#[derive(Clone, Copy)]
pub(super) struct Synchronizers(Option<(ClassId, FieldOffset)>);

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
pub(super) struct Obstacle<'s> {
    pub lock: Handle<'s>,
    /// The `java.lang.Thread` that holds it.
    pub owner: Option<Handle<'s>>,
    /// Whether the thread parks on it. Otherwise it is a monitor.
    pub is_parked: bool,
}

/// A virtual thread that is mounted.
pub(super) struct Passenger<'s> {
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
    pub obstacle: Option<Obstacle<'s>>,
    /// The class that another thread is initialising. A handle holds it.
    pub awaited_class: Option<ClassId>,
    /// Newest first. Their classes are held by handles.
    pub activations: Vec<Activation>,
    /// For each activation, how many monitors the optimiser has elided.
    pub elided: Vec<usize>,
    pub passenger: Option<Passenger<'s>>,
    pub newest_frame: Address,
    pub contention: Contention,
    pub allocated: Bytes,
    pub data: &'static ThreadData,
}

impl<'s> ThreadState<'s> {
    /// `None` for a thread that Java code does not know, or that has ended.
    fn read(thread: &Thread<'s>, other: &'static ThreadData, wants_stack: impl Fn(i64) -> bool) -> Option<Self> {
        let object = thread.load(&other.block.thread_object)?;
        let (id, status) = (JavaThread(object).id(thread), JavaThread(object).status(thread));
        if status == ThreadStatus::Terminated as i32 || id == 0 {
            return None;
        }
        let activations = if wants_stack(id) { thread.activations_of(other, Part::Carrier) } else { Vec::new() };
        bromo_jdk::stack::keep_loaded(thread, &activations);
        let elided = |part| if wants_stack(id) { thread.elided_monitors_of(other, part) } else { Vec::new() };
        let passenger =
            thread.load(&other.block.current_thread).filter(|_| other.is_carrying()).map(|current| Passenger {
                object: current,
                id: JavaThread(current).id(thread),
                activations: if wants_stack(id) { thread.activations_of(other, Part::Current) } else { Vec::new() },
                elided: elided(Part::Current),
                monitors: monitor::involvement(thread, other, Part::Current).entered,
            });
        passenger.iter().for_each(|passenger| bromo_jdk::stack::keep_loaded(thread, &passenger.activations));
        Some(Self {
            object,
            id,
            status,
            monitors: monitor::involvement(thread, other, Part::Carrier),
            passenger,
            obstacle: None,
            awaited_class: other.awaited_class.load().inspect(|&class| _ = thread.mirror(class)),
            activations,
            elided: elided(Part::Carrier),
            newest_frame: other.block.exit_frame.get(),
            contention: other.statistics.contention(),
            allocated: super::allocation::allocated_by(other),
            data: other,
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

    fn owns(&self, thread: &Thread, monitor: Handle) -> bool {
        let mut entered = self.monitors.entered.iter().chain(&self.monitors.entered_through_jni);
        !self.awaits(thread, monitor) && entered.any(|entered| entered.is_same(thread, monitor))
    }

    fn find_obstacle(&self, thread: &Thread<'s>, all: &[Self], synchronizers: Synchronizers) -> Option<Obstacle<'s>> {
        if self.has_status(ThreadStatus::Parked) || self.has_status(ThreadStatus::TimedParked) {
            let lock = JavaThread(self.object).park_blocker(thread)?;
            return Some(Obstacle { lock, owner: synchronizers.owner(thread, lock), is_parked: true });
        }
        let lock = self.monitors.awaited.filter(|_| !self.has_status(ThreadStatus::Runnable))?;
        let owner = all.iter().find(|other| other.owns(thread, lock)).map(|owner| owner.object);
        Some(Obstacle { lock, owner, is_parked: false })
    }
}

/// Stops the world to look at every thread, and at the stacks of those whose ids `wants_stack` accepts.
pub(super) fn take<'s>(thread: &mut Thread<'s>, wants_stack: impl Fn(i64) -> bool) -> Vec<ThreadState<'s>> {
    thread.stop_the_world(|thread, others| {
        let synchronizers = Synchronizers::find();
        let mut all: Vec<_> =
            others.iter().filter_map(|other| ThreadState::read(thread, other, &wants_stack)).collect();
        for index in 0..all.len() {
            all[index].obstacle = all[index].find_obstacle(thread, &all, synchronizers);
        }
        all
    })
}
