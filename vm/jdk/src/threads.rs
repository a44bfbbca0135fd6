//! The life cycle of a `java.lang.Thread`: starting, attaching and ending.

use std::sync::LazyLock;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering};

use bromo_engine::classes::Known;
use bromo_engine::errors::Error;
use bromo_engine::events::{ThreadEnded, ThreadRefused, ThreadStarted, VmExiting};
use bromo_engine::objects::Global;
use bromo_engine::threads::{ThreadData, ThreadRegistration};
use bromo_engine::{Handle, JavaResult, Thread, ThreadStatus, Thrown, Vm, monitors};
use bromo_layout::Strength;
use bromo_threads::spawn_with;
use parking_lot::{Condvar, Mutex};

use crate::{JavaThread, ThreadGroup, jdk, known, release};

const NORMAL_PRIORITY: i32 = 5;
const NO_THREAD: &str = "unable to create native thread: possibly out of memory or process/resource limits reached";

/// The threads that keep the VM alive.
#[derive(Default)]
struct ThreadLifecycle {
    non_daemons: Mutex<usize>,
    changed: Condvar,
    /// The platform threads that are alive.
    by_id: Mutex<foldhash::HashMap<i64, &'static ThreadData>>,
    /// The threads that a dump has kept from starting.
    held_back: Mutex<Vec<Global>>,
    /// The same threads, after a start from the archive.
    dormant: Mutex<Vec<ThreadRegistration>>,
    starts_dormant: AtomicBool,
    main_group: std::sync::OnceLock<Global>,
}

static LIFECYCLE: LazyLock<ThreadLifecycle> = LazyLock::new(ThreadLifecycle::default);

impl ThreadLifecycle {
    fn add(&self, is_daemon: bool) {
        *self.non_daemons.lock() += usize::from(!is_daemon);
    }

    fn remove(&self, is_daemon: bool) {
        *self.non_daemons.lock() -= usize::from(!is_daemon);
        self.changed.notify_all();
    }
}

fn is_daemon(thread: &Thread, object: Handle) -> bool {
    JavaThread(object).is_daemon(thread)
}

/// The record of a platform thread that is alive.
pub fn data_of(thread: &Thread, java_thread: Handle) -> Option<&'static ThreadData> {
    JavaThread(java_thread).data(thread)
}

/// The platform thread with this id. It may end at any time, and its record then go to another: see [`has_id`].
pub fn find_by_id(id: i64) -> Option<&'static ThreadData> {
    LIFECYCLE.by_id.lock().get(&id).copied()
}

pub fn has_id(thread: &Thread, other: &ThreadData, id: i64) -> bool {
    thread.java_thread_of(other).is_some_and(|object| JavaThread(object).id(thread) == id)
}

/// Brings [`find_by_id`] up to date, for a thread that has been constructed.
fn index(thread: &Thread, object: Handle) {
    let (id, mut by_id) = (JavaThread(object).id(thread), LIFECYCLE.by_id.lock());
    match data_of(thread, object) {
        Some(data) => by_id.insert(id, data),
        None => by_id.remove(&id),
    };
}

/// Every thread that is alive.
pub fn all<'s>(thread: &mut Thread<'s>) -> Vec<Handle<'s>> {
    let mut all = thread.all_java_threads();
    all.retain(|&object| data_of(thread, object).is_some());
    all
}

/// Makes `object` the calling thread's, and alive.
fn adopt(thread: &Thread, object: Handle) {
    thread.set_java_thread(Some(object));
    JavaThread(object).set_data(thread, Some(thread.data()));
}

/// The constructor asks the current thread for its priority, so the object is current before it is constructed.
fn construct_current<'s>(
    thread: &mut Thread<'s>,
    group: Handle,
    name: Option<&[u8]>,
    is_daemon: bool,
) -> JavaResult<Handle<'s>> {
    let class = known().classes.thread;
    let object = thread.new_instance(class)?;
    JavaThread(object).set_priority(thread, NORMAL_PRIORITY);
    adopt(thread, object);
    let descriptor = match name {
        Some(_) => "(Ljava/lang/ThreadGroup;Ljava/lang/String;)V",
        None => "(Ljava/lang/ThreadGroup;Ljava/lang/Runnable;)V",
    };
    let constructed = thread.method(class, "<init>", descriptor).and_then(|constructor| {
        let name = name.map(|name| thread.new_string_from_mutf8(name)).transpose()?;
        thread.call(constructor, &[object.into(), group.into(), name.into()])
    });
    constructed.inspect_err(|_| thread.set_java_thread(None))?;
    JavaThread(object).set_daemon(thread, is_daemon);
    JavaThread(object).set_status(thread, ThreadStatus::Runnable);
    index(thread, object);
    LIFECYCLE.add(is_daemon);
    Ok(object)
}

/// The library adds this thread to its group itself.
pub(crate) fn attach_main(thread: &mut Thread, group: Handle) -> JavaResult<()> {
    let global = Global::new(thread, Some(group), Strength::Strong)?;
    LIFECYCLE.main_group.get_or_init(|| global);
    construct_current(thread, group, Some(b"main"), false).map(drop)
}

/// Makes the main thread of an archive the calling thread's.
pub(crate) fn resume_main(thread: &mut Thread, object: Handle) -> JavaResult<()> {
    let group = Global::new(thread, JavaThread(object).group(thread), Strength::Strong)?;
    LIFECYCLE.main_group.get_or_init(|| group);
    adopt(thread, object);
    index(thread, object);
    LIFECYCLE.add(false);
    Ok(())
}

pub(crate) fn held_back<'s>(thread: &Thread<'s>) -> Vec<Option<Handle<'s>>> {
    LIFECYCLE.held_back.lock().iter().map(|global| global.get(thread)).collect()
}

/// The counter from which the library takes the ids of threads. It is metadata, so an archive has it.
pub(crate) fn new_id_counter(thread: &mut Thread) -> JavaResult<&'static AtomicU64> {
    let counter = &thread.in_arena_of(known().classes.thread, |arena| arena.words(1))?.items()[0];
    counter.store(second_id(), Ordering::Relaxed);
    Ok(counter)
}

fn second_id() -> u64 {
    release().first_thread_id.map_or(0, |first| first + 1)
}

/// For a dump, after the first phase. Each start runs that phase again, and so makes its threads anew.
pub(crate) fn drop_those_of_first_phase() {
    if release().first_phase_starts_threads {
        LIFECYCLE.held_back.lock().drain(..).for_each(Global::free);
    }
}

/// Runs the first phase again. The threads that it starts are dormant, and have the ids that they had the first time.
pub(crate) fn repeat_first_phase(
    thread: &mut Thread,
    run: impl FnOnce(&mut Thread) -> JavaResult<()>,
) -> JavaResult<()> {
    if !release().first_phase_starts_threads {
        return run(thread);
    }
    let class = thread.boot_class("java/lang/Thread$ThreadIdentifiers")?;
    let address: u64 = thread.mirror(class).get(thread, Known::field(class, "NEXT_TID_OFFSET"));
    // SAFETY: the library has kept there what `new_id_counter` gave it.
    let counter = unsafe { AtomicU64::from_ptr(bromo_layout::Address(address as usize).as_ptr()) };
    let next = counter.swap(second_id(), Ordering::Relaxed);
    LIFECYCLE.starts_dormant.store(true, Ordering::Relaxed);
    let result = run(thread);
    LIFECYCLE.starts_dormant.store(false, Ordering::Relaxed);
    counter.fetch_max(next, Ordering::Relaxed);
    result
}

/// Gives a `java.lang.Thread` to a thread that [`Thread::attach`] has attached. The name is in modified UTF-8.
pub fn attach(thread: &mut Thread, name: Option<&[u8]>, group: Option<Handle>, is_daemon: bool) -> JavaResult<()> {
    thread.scope(|thread| {
        let group =
            group.or_else(|| LIFECYCLE.main_group.get()?.get(thread)).ok_or_else(|| thread.throw_null_pointer())?;
        let object = construct_current(thread, group, name, is_daemon)?;
        if release().groups_list_threads {
            let add = thread.method(known().classes.thread_group, "add", "(Ljava/lang/Thread;)V")?;
            thread.call(add, &[group.into(), object.into()])?;
        }
        thread.vm.thread_events.thread_started.publish(thread, || ThreadStarted);
        Ok(())
    })
}

/// Gives one of the VM's own threads a daemon `java.lang.Thread` in the system group, unless it has one.
pub fn attach_service(thread: &mut Thread, name: &str) -> JavaResult<()> {
    if thread.java_thread().is_some() {
        return Ok(());
    }
    attach(thread, Some(name.as_bytes()), system_group(thread), true)
}

/// The group that all others descend from.
pub fn system_group<'s>(thread: &Thread<'s>) -> Option<Handle<'s>> {
    ThreadGroup(LIFECYCLE.main_group.get()?.get(thread)?).parent(thread)
}

/// `Thread.start`
pub(crate) fn start(thread: &mut Thread, object: Handle) -> JavaResult<()> {
    if JavaThread(object).status(thread) != ThreadStatus::New as i32 {
        return Err(thread.throw_with(Error::ILLEGAL_THREAD_STATE, None, None));
    }
    if jdk().settings.is_dumping {
        return Global::new(thread, Some(object), Strength::Strong)
            .map(|global| LIFECYCLE.held_back.lock().push(global));
    }
    if LIFECYCLE.starts_dormant.load(Ordering::Relaxed) {
        return start_dormant(thread, object);
    }
    spawn(thread, object, None)
}

/// What a thread does in place of its `run` method.
pub type Work = Box<dyn FnOnce(&mut Thread) + Send>;

/// Starts a new `java.lang.Thread` as a daemon that does `work`.
pub fn start_for_agent(thread: &mut Thread, object: Handle, priority: i32, work: Work) -> JavaResult<()> {
    if JavaThread(object).status(thread) != ThreadStatus::New as i32 {
        return Err(thread.throw_with(Error::ILLEGAL_THREAD_STATE, None, None));
    }
    JavaThread(object).set_priority(thread, priority);
    JavaThread(object).set_daemon(thread, true);
    spawn(thread, object, Some(work))
}

fn spawn(thread: &mut Thread, object: Handle, work: Option<Work>) -> JavaResult<()> {
    let registration = register(thread, object)?;
    let stack_size = JavaThread(object).stack_size(thread).unwrap_or(thread.vm.options.stack_size);
    spawn_with(stack_size, (registration, work), run).map_err(|(_, (registration, _))| {
        set_state(thread, object, ThreadStatus::New, None);
        LIFECYCLE.remove(is_daemon(thread, object));
        registration.withdraw(thread);
        throw_no_thread(thread)
    })
}

/// Starts a thread that a dump has held back. It is alive from now on, but takes no step before [`wake_dormant`].
pub(crate) fn start_dormant(thread: &mut Thread, object: Handle) -> JavaResult<()> {
    register(thread, object).map(|registration| LIFECYCLE.dormant.lock().push(registration))
}

/// Tells whether all are awake. Those for which the system has no thread stay dormant.
pub(crate) fn wake_dormant() -> bool {
    let mut dormant = LIFECYCLE.dormant.lock();
    let wake = |registration| spawn_with(Vm::get().options.stack_size, (registration, None), run).err();
    *dormant = dormant.drain(..).filter_map(wake).map(|(_, (registration, _))| registration).collect();
    dormant.is_empty()
}

fn register(thread: &mut Thread, object: Handle) -> JavaResult<ThreadRegistration> {
    let registration = ThreadRegistration::of(thread, object).map_err(|_| throw_no_thread(thread))?;
    set_state(thread, object, ThreadStatus::Runnable, Some(registration.data()));
    LIFECYCLE.add(is_daemon(thread, object));
    Ok(registration)
}

fn throw_no_thread(thread: &mut Thread) -> Thrown {
    thread.vm.thread_events.thread_refused.publish(thread, || ThreadRefused { message: NO_THREAD });
    thread.throw(Error::OUT_OF_MEMORY, NO_THREAD)
}

fn set_state(thread: &Thread, object: Handle, status: ThreadStatus, data: Option<&'static ThreadData>) {
    JavaThread(object).set_status(thread, status);
    JavaThread(object).set_data(thread, data);
    index(thread, object);
}

fn run((registration, work): (ThreadRegistration, Option<Work>)) {
    let mut thread = registration.attach();
    thread.scope(|thread| {
        let is_wanted =
            |object: &Handle| known().thread_is_stillborn.is_none_or(|field| !object.get_boolean(thread, field));
        if let Some(object) = thread.java_thread().filter(is_wanted) {
            name_natively(thread, object);
            thread.vm.thread_events.thread_started.publish(thread, || ThreadStarted);
            // An exception stays pending, for `exit` to report.
            match work {
                Some(work) => work(thread),
                None => _ = call_on(thread, object, "run"),
            }
        }
    });
    exit(thread);
}

fn call_on(thread: &mut Thread, object: Handle, name: &str) -> JavaResult<()> {
    let method = thread.method(known().classes.thread, name, "()V")?;
    thread.call_virtual(method, &[object.into()]).map(drop)
}

/// Shows the calling thread's name to tools such as `top`, as far as it fits.
pub(crate) fn name_natively(thread: &Thread, object: Handle) {
    let name = object.get_object(thread, thread.vm.known().fields.thread_name).map(|name| name.to_mutf8(thread));
    // The name is only for monitoring.
    let _ = bromo_os::thread::set_name(&name.unwrap_or_default());
}

/// Ends the calling thread's `java.lang.Thread`, after reporting any pending exception, and detaches it.
pub fn exit(mut thread: Thread) {
    thread.scope(terminate);
    thread.detach();
}

fn terminate(thread: &mut Thread) {
    let Some(object) = thread.java_thread() else { return };
    if let Some(exception) = thread.take_exception() {
        report_uncaught(thread, object, exception);
    }
    let _ = call_on(thread, object, "exit");
    thread.take_exception();
    thread.vm.thread_events.thread_ended.publish(thread, || ThreadEnded);
    let _ = monitors::synchronized(thread, object, |thread| {
        set_state(thread, object, ThreadStatus::Terminated, None);
        monitors::notify(thread, object, usize::MAX)
    });
    LIFECYCLE.remove(is_daemon(thread, object));
}

fn report_uncaught(thread: &mut Thread, object: Handle, exception: Handle) {
    let dispatch = thread.method(known().classes.thread, "dispatchUncaughtException", "(Ljava/lang/Throwable;)V");
    let _ = dispatch.and_then(|dispatch| thread.call(dispatch, &[object.into(), exception.into()]));
    if let Some(failure) = thread.take_exception() {
        let name = object.get_object(thread, thread.vm.known().fields.thread_name).map(|name| name.to_text(thread));
        let (class, name) = (failure.class(thread), name.unwrap_or_default());
        eprintln!("\nException: {class} thrown from the UncaughtExceptionHandler in thread \"{name}\"");
    }
}

/// Waits until the calling thread is the last that is no daemon, and runs the shutdown hooks.
pub fn shut_down(thread: &mut Thread) {
    if thread.java_thread().is_none() && attach(thread, Some(b"DestroyJavaVM"), None, false).is_err() {
        thread.take_exception();
    }
    let own = usize::from(thread.java_thread().is_some_and(|object| !is_daemon(thread, object)));
    thread.blocked(|| LIFECYCLE.changed.wait_while(&mut LIFECYCLE.non_daemons.lock(), |count| *count > own));
    let _ = thread.boot_class("java/lang/Shutdown").and_then(|class| thread.call_static(class, "shutdown", "()V", &[]));
    thread.take_exception();
    thread.vm.thread_events.vm_exiting.publish(thread, || VmExiting);
}
