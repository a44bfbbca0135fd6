//! The agents, as the one debugger that the engine knows.

use std::sync::{LazyLock, Once};

use bromo_engine::debugging::{DebugEvent, Debugger, Mode, Stack};
use bromo_engine::events::VirtualThreadEvent;
use bromo_engine::stack::stack_trace::{Activation, Part};
use bromo_engine::{Handle, Thread, Value, Vm};
use bromo_jdk::JavaThread;
use bromo_jdk::stack::runner_of;
use bromo_layout::FieldId;
use foldhash::HashSet;
use parking_lot::Mutex;

use super::environment::{self, State, ThreadId, Watch};
use super::event::Event;
use super::ids::{self, Location};
use super::posting::{Word, post, post_if};
use super::target::Target;

/// The threads that agents have suspended.
#[derive(Default)]
pub(crate) struct Suspensions {
    platform: HashSet<ThreadId>,
    /// Whether virtual threads are suspended as a rule, those that have yet to start too.
    are_virtual_suspended: bool,
    /// The virtual threads to which that rule does not apply.
    exceptions: HashSet<ThreadId>,
}

pub(crate) static SUSPENSIONS: LazyLock<Mutex<Suspensions>> = LazyLock::new(Mutex::default);

impl Suspensions {
    pub fn has(&self, id: ThreadId, is_virtual: bool) -> bool {
        if is_virtual {
            self.are_virtual_suspended != self.exceptions.contains(&id)
        } else {
            self.platform.contains(&id)
        }
    }

    /// Returns whether that is a change.
    pub fn set(&mut self, id: ThreadId, is_virtual: bool, is_suspended: bool) -> bool {
        let (listed, is_listed) = match is_virtual {
            true => (&mut self.exceptions, is_suspended != self.are_virtual_suspended),
            false => (&mut self.platform, is_suspended),
        };
        if is_listed { listed.insert(id) } else { listed.remove(&id) }
    }

    /// For all virtual threads but those of `spared`, which stay as they are.
    pub fn set_virtual(&mut self, is_suspended: bool, spared: &[ThreadId]) {
        self.exceptions = spared.iter().copied().filter(|&id| self.has(id, true) != is_suspended).collect();
        self.are_virtual_suspended = is_suspended;
    }
}

struct Agents;

impl Debugger for Agents {
    fn mode_of(&self, thread: &Thread, java_thread: Handle) -> Mode {
        let thread_id = JavaThread(java_thread).id(thread);
        let is_suspended = SUSPENSIONS.lock().has(thread_id, JavaThread(java_thread).is_virtual(thread));
        let mut mode = Mode { thread_id, is_suspended, ..Mode::default() };
        for environment in environment::all() {
            let state = environment.state.lock();
            let wants = |event| state.callback(event, Some(thread_id)).is_some();
            mode.is_stepping |= wants(Event::SingleStep);
            mode.is_traced |= wants(Event::MethodEntry) || wants(Event::MethodExit);
            mode.reports_exceptions |= wants(Event::Exception) || wants(Event::ExceptionCatch);
            let highest = state.frame_pops.get(&thread_id).and_then(|heights| heights.last());
            mode.watched_height = mode.watched_height.max(highest.copied().unwrap_or(0));
        }
        mode
    }

    fn report(&self, thread: &mut Thread, place: Activation, event: DebugEvent<'_>) {
        let Location { method, index } = Location::of(thread, place);
        let (method, index) = (method.into(), index.into());
        // SAFETY: each event has the arguments that `jvmti.h` gives it.
        unsafe {
            match event {
                DebugEvent::MethodEntry => post(thread, Event::MethodEntry, &[method]),
                DebugEvent::Instruction => {
                    post(thread, Event::SingleStep, &[method, index]);
                    let key = (place.body.method, place.body.original_bci(place.bci));
                    let is_set = |state: &mut State| state.breakpoints.contains_key(&key);
                    if !ids::is_obsolete(&place.body) {
                        post_if(thread, Event::Breakpoint, is_set, &[method, index]);
                    }
                }
                DebugEvent::Field { field, object, new_value } => post_field(thread, place, field, object, new_value),
                DebugEvent::MethodExit(result) => {
                    let is_thrown = result.is_none().into();
                    post(
                        thread,
                        Event::MethodExit,
                        &[method, is_thrown, Word::of(thread, result.unwrap_or(Value::Void))],
                    );
                    post_frame_pop(thread, [method, is_thrown]);
                }
                DebugEvent::Exception { exception, handler } => {
                    let handler = handler.map(|handler| Location::of(thread, handler)).unwrap_or_default();
                    let details = [method, index, exception.into(), handler.method.into(), handler.index.into()];
                    post(thread, Event::Exception, &details);
                }
                DebugEvent::ExceptionCatch(exception) => {
                    post(thread, Event::ExceptionCatch, &[method, index, exception.into()]);
                }
            }
        }
    }
}

/// `place` is about to read the field, or to write `new_value`.
pub(crate) fn post_field(
    thread: &mut Thread,
    place: Activation,
    field: FieldId,
    object: Option<Handle>,
    new_value: Option<Value>,
) {
    let watch = Watch { field, is_for_writes: new_value.is_some() };
    let event = if watch.is_for_writes { Event::FieldModification } else { Event::FieldAccess };
    let Location { method, index } = Location::of(thread, place);
    let details = [
        method.into(),
        index.max(0).into(),
        thread.mirror(field.class).into(),
        object.into(),
        Word::Bits(field.bits() as usize),
        Word::Bits(field.descriptor.bytes().first().map_or(0, |&kind| if kind == b'[' { b'L' } else { kind }).into()),
        Word::of(thread, new_value.unwrap_or(Value::Void)),
    ];
    // SAFETY: these are the arguments of a modification, and an access has all but the last two.
    unsafe { post_if(thread, event, |state| state.watches.contains_key(&watch), &details) };
}

/// `details` are the newest activation's method, and whether an exception ends it.
fn post_frame_pop(thread: &mut Thread, details: [Word; 2]) {
    let Some(Target { id, .. }) = Target::current(thread) else { return };
    if !environment::all().iter().any(|environment| environment.state.lock().frame_pops.contains_key(&id)) {
        return;
    }
    let height = thread.height_of(Stack::Stopped(thread.as_stopped(), Part::Current));
    let is_asked = |state: &mut State| state.frame_pops.get(&id).is_some_and(|heights| heights.contains(&height));
    // SAFETY: these are the event's arguments.
    unsafe { post_if(thread, Event::FramePop, is_asked, &details) };
    forget_frame_pops(id, height);
    thread.follow_debugger(thread.as_stopped());
}

/// For a thread whose activations from `height` up are ending.
pub(crate) fn forget_frame_pops(id: ThreadId, height: usize) {
    for environment in environment::all() {
        let frame_pops = &mut environment.state.lock().frame_pops;
        frame_pops.entry(id).and_modify(|heights| heights.retain(|&lower| lower < height));
        if frame_pops.get(&id).is_some_and(|heights| heights.is_empty()) {
            frame_pops.remove(&id);
        }
    }
}

/// Has the engine follow the agents from now on. That costs a little at each mount of a virtual thread.
pub(crate) fn install(thread: &mut Thread) {
    static INSTALLATION: Once = Once::new();
    let (vm, mut is_new): (&Vm, _) = (thread.vm, false);
    INSTALLATION.call_once(|| {
        vm.set_debugger(&Agents);
        vm.thread_events.virtual_thread.subscribe(|thread, &event| note_virtual_thread(thread, event));
        is_new = true;
    });
    if is_new {
        update_all(thread);
    }
}

fn note_virtual_thread(thread: &mut Thread, event: VirtualThreadEvent) {
    match event {
        // SAFETY: this event has no more arguments.
        VirtualThreadEvent::Started => unsafe { post(thread, Event::VirtualThreadStart, &[]) },
        VirtualThreadEvent::Ended => note_end(thread, Event::VirtualThreadEnd),
        VirtualThreadEvent::Mounted | VirtualThreadEvent::Unmounted => {}
    }
}

/// `event` is the one for the end of the current thread.
pub(crate) fn note_end(thread: &mut Thread, event: Event) {
    // SAFETY: neither event has more arguments.
    unsafe { post(thread, event, &[]) };
    thread.wait_while_suspended();
    if let Some(Target { id, .. }) = Target::current(thread) {
        environment::forget_thread(id);
        let mut suspensions = SUSPENSIONS.lock();
        suspensions.platform.remove(&id);
        suspensions.exceptions.remove(&id);
    }
}

/// Puts a change to what the agents want of one thread into effect. One that is not mounted learns of it as it mounts.
pub(crate) fn update(thread: &mut Thread, target: Target) {
    if target.is_current(thread) {
        return thread.follow_debugger(thread.as_stopped());
    }
    thread.handshake(|thread, handshakes| {
        if let Some(runner) = runner_of(thread, target.object) {
            handshakes.with(&[runner], |stopped| stopped.iter().for_each(|&runner| thread.follow_debugger(runner)));
        }
    });
}

/// The same for all threads.
pub(crate) fn update_all(thread: &mut Thread) {
    thread.handshake(|thread, handshakes| handshakes.with_each(|_| true, |other| thread.follow_debugger(other)));
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn spared_virtual_threads_stay_as_they_are() {
        let mut suspensions = Suspensions::default();
        assert!(suspensions.set(1, true, true) && !suspensions.set(1, true, true));
        let states = |all: &Suspensions| [1, 2, 3].map(|id| all.has(id, true));
        suspensions.set_virtual(true, &[1, 2]);
        assert_eq!(states(&suspensions), [true, false, true]);
        suspensions.set_virtual(false, &[2, 3]);
        assert_eq!(states(&suspensions), [false, false, true]);
        assert!(!suspensions.has(3, false));
    }
}
