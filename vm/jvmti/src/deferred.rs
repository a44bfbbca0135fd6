//! The events that happen where no callback may run: objects die in a pause, and code comes and goes under the
//! compiler's locks. A thread of their own posts them soon after.

use std::ffi::CString;
use std::sync::mpsc::{self, Receiver, Sender};
use std::sync::{LazyLock, Once};

use bromo_engine::{Thread, Vm};
use bromo_layout::{Address, Bytes, address_space};
use bromo_runtime::events::CodeOrigin;
use foldhash::HashMap;
use parking_lot::{Mutex, ReentrantMutex};

use super::environment::{self, Jvmti};
use super::event::Event;
use super::ids::JMethod;
use super::posting::{Listener, Word, listeners};

enum Work {
    SweepTags,
    Method(JMethod, Address, Bytes),
    Stub(CString, Address, Bytes),
    Freed(Address),
}

/// The method of each piece of code that agents have heard of.
static METHODS: LazyLock<Mutex<HashMap<Address, JMethod>>> = LazyLock::new(Mutex::default);

/// Those that agents have heard of. They are never freed.
static STUBS: Mutex<Vec<(CString, Address, Bytes)>> = Mutex::new(Vec::new());

fn submit(work: Work) {
    static QUEUE: LazyLock<Sender<Work>> = LazyLock::new(|| {
        let (sender, receiver) = mpsc::channel();
        if let Err(cause) = bromo_threads::spawn(Vm::get().options.stack_size, move || serve(&receiver)) {
            log::warn!(target: "jvmti", "Agents will not hear of code and freed objects, for lack of a thread: {cause}");
        }
        sender
    });
    let _ = QUEUE.send(work);
}

fn serve(receiver: &Receiver<Work>) {
    let _ = bromo_os::thread::set_name(b"JVMTI events");
    let mut thread = Thread::attach_patiently();
    while let Ok(work) = thread.blocked(|| receiver.recv()) {
        thread.scope(|thread| match work {
            Work::SweepTags => post_freed_objects(thread),
            Work::Method(method, start, size) => post_method(thread, None, method, start, size),
            Work::Stub(name, start, size) => {
                post_stub(thread, None, &name, start, size);
                STUBS.lock().push((name, start, size));
            }
            Work::Freed(start) => post_unload(thread, start),
        });
    }
}

pub(crate) fn sweep_tags_after_pauses(vm: &Vm) {
    static SUBSCRIPTION: Once = Once::new();
    SUBSCRIPTION.call_once(|| _ = vm.events.pause_ended.subscribe(|_| submit(Work::SweepTags)));
}

/// When it returns, the agents have heard of all tagged objects that have died so far.
pub(crate) fn post_freed_objects(thread: &mut Thread) {
    static POSTING: ReentrantMutex<()> = ReentrantMutex::new(());
    let _posting = thread.blocked(|| POSTING.lock());
    for environment in environment::all() {
        let tags = environment.tags.lock().sweep(thread);
        for listener in listeners_in(Event::ObjectFree, Some(environment)).filter(|_| !tags.is_empty()) {
            // SAFETY: that is the callback's argument.
            tags.iter().for_each(|&tag| unsafe { listener.call(thread, &[tag.into()]) });
        }
    }
}

/// Those of one environment, or of all.
fn listeners_in(event: Event, only: Option<Jvmti>) -> impl Iterator<Item = Listener> {
    listeners(event, None, |_| true).filter(move |it| only.is_none_or(|only| std::ptr::eq(only, it.environment)))
}

pub(crate) fn follow_code(vm: &Vm) {
    vm.events.code_installed.subscribe(|code| {
        let (start, size) = (code.start.address(), code.size);
        submit(match code.origin {
            CodeOrigin::Stub { name } => Work::Stub(CString::new(name.to_string()).unwrap_or_default(), start, size),
            CodeOrigin::Baseline(body) => Work::Method(body.method.into(), start, size),
            CodeOrigin::Optimized { entry, .. } | CodeOrigin::Archived(entry) => {
                Work::Method(entry.body.method.into(), start, size)
            }
        });
    });
    vm.events.code_freed.subscribe(|code| submit(Work::Freed(code.start.address())));
}

fn post_method(thread: &mut Thread, only: Option<Jvmti>, method: JMethod, start: Address, size: Bytes) {
    // Its class may have been unloaded meanwhile.
    if method.body(thread).is_none() {
        return;
    }
    METHODS.lock().insert(start, method);
    let none = Word::from(Address::NULL);
    for listener in listeners_in(Event::CompiledMethodLoad, only) {
        // SAFETY: these are the callback's arguments, with no map of locations and no other details.
        unsafe { listener.call(thread, &[method.into(), size.0.into(), start.into(), none, none, none]) };
    }
}

fn post_unload(thread: &mut Thread, start: Address) {
    let Some(method) = METHODS.lock().remove(&start) else { return };
    for listener in listeners_in(Event::CompiledMethodUnload, None) {
        // SAFETY: these are the callback's arguments.
        unsafe { listener.call(thread, &[method.into(), start.into()]) };
    }
}

fn post_stub(thread: &mut Thread, only: Option<Jvmti>, name: &std::ffi::CStr, start: Address, size: Bytes) {
    for listener in listeners_in(Event::DynamicCodeGenerated, only) {
        // SAFETY: these are the callback's arguments.
        unsafe { listener.call(thread, &[Address::of(name.as_ptr()).into(), start.into(), size.0.into()]) };
    }
}

pub(crate) fn replay_methods(thread: &mut Thread, environment: Jvmti) {
    for (method, start, size) in thread.vm.compilation.code_of_methods() {
        thread.scope(|thread| post_method(thread, Some(environment), method.into(), start.address(), size));
    }
}

/// The interpreter is there before any agent.
pub(crate) fn replay_stubs(thread: &mut Thread, environment: Jvmti) {
    if let Ok(range) = address_space::reserve().map(|memory| memory.interpreter.range()) {
        post_stub(thread, Some(environment), c"Interpreter", range.start, range.end - range.start);
    }
    let stubs = STUBS.lock().clone();
    stubs.iter().for_each(|(name, start, size)| post_stub(thread, Some(environment), name, *start, *size));
}
