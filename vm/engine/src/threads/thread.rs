//! A thread that is attached to the VM.

use std::cell::{Cell, RefCell};
use std::io;
use std::marker::PhantomData;
use std::mem::offset_of;
use std::ops::Deref;
use std::time::Duration;

use bromo_layout::address_space::Range;
use bromo_layout::thread::LockEntry;
use bromo_layout::{Address, AtomicMeta, Bytes, Class, ClassId, LoaderId, ObjectRef, Slot, Symbol, ThreadBlock};
use bromo_objects::{HandleScope, LocalHandles, Mutator, Root};
use bromo_runtime::ThreadRoots;
use bromo_threads::monitor::Signal;
use bromo_threads::{ControlData, Parker, Stack, ThreadStatistics};
use corosensei::stack::DefaultStack;

use super::requests::Requests;
use super::{StoppedThread, ThreadRegistration};
use crate::code::CodeInUse;
use crate::continuations::{Backlog, Mount, RecentMaps};
use crate::execution::debugging::ThreadDebugging;
use crate::monitors::lock_stack::LockIndex;
use crate::objects::sampling::Sampling;
use crate::resolution::pending::PendingLinks;
use crate::{Handle, Vm};

/// Where faults are handled, so that an overflow of the thread's own stack in native code can be reported.
const SIGNAL_STACK_SIZE: Bytes = Bytes::kib(128);
/// What one more thread must leave of a limit on memory, so that the threads can still allocate.
const SLACK: Bytes = Bytes::mib(8);
const RETRY_DELAY: Duration = Duration::from_millis(20);

/// All that the VM keeps for a thread. Its signal stack comes before it in memory.
///
/// What is not atomic belongs to the thread itself, and to whoever has stopped it.
#[repr(C)]
pub struct ThreadData {
    pub vm: &'static Vm,
    pub(crate) mutator: Mutator,
    pub(crate) exception: Root,
    /// The object whose monitor the thread is blocked or waiting on.
    pub(crate) awaited: Root,
    /// The class whose initialisation by another thread it is waiting for.
    pub(crate) awaited_class: AtomicMeta<Class>,
    pub(super) requests: Requests,
    pub(crate) debugging: ThreadDebugging,
    pub(crate) sampling: Sampling,
    pub(super) control_data: ControlData,
    /// The memory of the lock stack.
    pub(crate) lock_memory: RefCell<Vec<LockEntry>>,
    pub(crate) lock_index: RefCell<LockIndex>,
    /// Monitors entered through JNI, which need not nest with frames.
    pub(crate) jni_locks: RefCell<Vec<LockEntry>>,
    /// The continuations that it is running, outermost first.
    pub(crate) mounts: RefCell<Vec<Mount>>,
    pub(crate) backlog: Cell<Option<Backlog>>,
    /// An empty buffer for the next yield.
    pub(crate) frozen_entries: Cell<Vec<(Address, Option<ObjectRef>)>>,
    pub(crate) recent_maps: RefCell<RecentMaps>,
    /// The optimised code that had frames here at the last collection.
    pub(crate) code_in_use: RefCell<Vec<CodeInUse>>,
    /// Wakes sleeps and monitor waits.
    pub(crate) signal: Signal,
    /// For `LockSupport.park`.
    pub(super) permit: Parker,
    /// The stack that it is running on.
    pub(crate) stack: Cell<Stack>,
    /// A larger one, which a deep continuation has needed and may need again before the next collection.
    pub(crate) stack_segment: Cell<Option<DefaultStack>>,
    /// Classes whose supertypes this thread is loading, to find cycles.
    pub(crate) defining: RefCell<Vec<(LoaderId, Symbol)>>,
    pub(crate) pending_links: RefCell<PendingLinks>,
    /// The frames that deoptimisation builds, or the locals for on-stack replacement.
    pub(crate) transfer: RefCell<Vec<u64>>,
    pub(crate) is_out_of_memory: Cell<bool>,
    pub(crate) may_use_heap_reserve: Cell<bool>,
    pub statistics: ThreadStatistics,
    /// On the thread that has started a VM from an archive, for the class library to take.
    pub(crate) restored: RefCell<Option<crate::archive::Restored>>,
    /// For the class library's own use.
    library_data: [Cell<usize>; 4],
    pub(crate) block: ThreadBlock,
}

// SAFETY: other threads touch only the atomics and parkers, unless they have stopped this one.
unsafe impl Sync for ThreadData {}

thread_local! {
    pub(super) static CURRENT: Cell<Option<&'static ThreadData>> = const { Cell::new(None) };
}

impl ThreadData {
    pub(crate) const ROOTS: ThreadRoots = ThreadRoots {
        exception: Self::beside_block(offset_of!(Self, exception)),
        handle_top: Self::beside_block(offset_of!(Self, mutator.handles) + LocalHandles::TOP_OFFSET),
        handle_floor: Self::beside_block(offset_of!(Self, mutator.handles) + LocalHandles::FLOOR_OFFSET),
        segment_size: LocalHandles::SEGMENT_SIZE as u32,
    };

    const fn beside_block(offset: usize) -> i32 {
        offset as i32 - offset_of!(Self, block) as i32
    }

    /// Where generated code finds a word of the [`library_data`](Self::library_data), from the thread's block.
    pub const fn library_data_offset(index: usize) -> i32 {
        Self::beside_block(offset_of!(Self, library_data) + index * size_of::<usize>())
    }

    pub(super) fn allocate(vm: &'static Vm) -> io::Result<&'static Self> {
        let with_slack = Range::map_anywhere(SLACK + SIGNAL_STACK_SIZE + Bytes(size_of::<Self>()))?;
        // SAFETY: that part has just been mapped, and is not used. If the system refuses, it merely stays mapped.
        let _ = unsafe { Range::new(with_slack.start, SLACK).unmap() };
        let memory = Range { start: with_slack.start + SLACK, end: with_slack.end };
        let place = (memory.start + SIGNAL_STACK_SIZE).as_ptr::<Self>();
        // SAFETY: the record is written to `place` below. Its registration attaches the block, and `for_each_root` visits
        // the handles and these roots.
        let (mutator, [exception, awaited, requested]) =
            unsafe { (Mutator::new(&*vm.collector, &raw const (*place).block), [(); _].map(|()| Root::new())) };
        let data = Self {
            vm,
            mutator,
            exception,
            awaited,
            awaited_class: AtomicMeta::default(),
            requests: Requests::new(requested),
            debugging: ThreadDebugging::default(),
            sampling: Sampling::default(),
            control_data: ControlData::default(),
            lock_memory: RefCell::default(),
            lock_index: RefCell::default(),
            jni_locks: RefCell::default(),
            mounts: RefCell::default(),
            backlog: Cell::default(),
            frozen_entries: Cell::default(),
            recent_maps: RefCell::default(),
            code_in_use: RefCell::default(),
            signal: Signal::default(),
            permit: Parker::default(),
            stack: Cell::new(Stack::with_whole_reserve(memory)),
            stack_segment: Cell::default(),
            defining: RefCell::default(),
            pending_links: RefCell::default(),
            transfer: RefCell::default(),
            is_out_of_memory: Cell::new(false),
            may_use_heap_reserve: Cell::new(false),
            statistics: ThreadStatistics::default(),
            restored: RefCell::default(),
            library_data: Default::default(),
            block: ThreadBlock::default(),
        };
        data.reset_lock_stack();
        // SAFETY: the mapping is fresh, aligned, large enough, and never unmapped.
        unsafe {
            place.write(data);
            Ok(&*place)
        }
    }

    /// The calling thread's record, if it is attached.
    #[inline]
    pub fn current() -> Option<&'static Self> {
        CURRENT.get()
    }

    /// # Safety
    /// `block` is the address of an attached thread's block, which is also its `JNIEnv*`.
    #[inline]
    pub unsafe fn from_block(block: Address) -> &'static Self {
        // SAFETY: the caller's contract.
        unsafe { &*(block - Bytes(offset_of!(Self, block))).as_ptr() }
    }

    pub(super) fn signal_stack(&self) -> Range {
        Range::new(Address::of(self) - SIGNAL_STACK_SIZE, SIGNAL_STACK_SIZE)
    }

    /// Visits the thread's references that are not in frames.
    /// The thread is the caller or is stopped.
    pub(crate) fn for_each_root(&self, mut visit: impl FnMut(&Slot)) {
        let own = [&self.exception, &self.awaited, &self.requests.exception];
        for root in [self.thread_object(), self.current_thread_root(), self.scoped_values()].into_iter().chain(own) {
            visit(root.slot());
        }
        for entry in self.locks().iter().chain(self.jni_locks.borrow().iter()) {
            visit(&entry.object);
        }
        // SAFETY: the visitors are collections and searches, during which the world is stopped.
        unsafe { self.mutator.handles.for_each(visit) };
    }

    #[inline]
    pub(crate) fn thread_object(&self) -> &Root {
        // SAFETY: `for_each_root` visits it.
        unsafe { Root::of(&self.block.thread_object) }
    }

    #[inline]
    pub(super) fn current_thread_root(&self) -> &Root {
        // SAFETY: `for_each_root` visits it.
        unsafe { Root::of(&self.block.current_thread) }
    }

    fn scoped_values(&self) -> &Root {
        // SAFETY: `for_each_root` visits it.
        unsafe { Root::of(&self.block.scoped_values) }
    }

    /// The address of the thread's block, which is also its `JNIEnv*`.
    #[inline]
    pub fn block_address(&self) -> Address {
        Address::of(&raw const self.block)
    }

    /// A few words for JNI's own use. They are zero when a thread attaches.
    ///
    /// # Safety
    /// This is the calling thread's record, and only JNI changes the words.
    #[inline]
    pub unsafe fn library_data(&self) -> &[Cell<usize>; 4] {
        &self.library_data
    }
}

/// The right to touch the heap, which the current thread has while it is *running*: not blocked or in native code.
/// `&mut Thread` is also the right to reach a safepoint.
///
/// `'s` is the scope that its new [`Handle`]s belong to. The outermost is `'static`, and ends when the thread detaches.
pub struct Thread<'s> {
    data: &'static ThreadData,
    /// A pointer, so that a `Thread` stays on its own thread.
    scope: PhantomData<*const &'s ()>,
}

impl Deref for Thread<'_> {
    type Target = ThreadData;

    #[inline]
    fn deref(&self) -> &ThreadData {
        self.data
    }
}

impl<'s> Thread<'s> {
    /// # Safety
    /// `data` is the calling thread's, it is running, and no other `Thread` is used while this one lives.
    /// The local handles that it makes are not dropped while `'s` lasts.
    #[inline]
    pub unsafe fn assume_running(data: &'static ThreadData) -> Self {
        Self { data, scope: PhantomData }
    }

    #[inline]
    pub fn data(&self) -> &'static ThreadData {
        self.data
    }

    /// Attaches the calling thread, which has no `java.lang.Thread` yet. It is running when this returns.
    pub fn attach() -> io::Result<Self> {
        if ThreadData::current().is_some() {
            return Err(io::ErrorKind::AlreadyExists.into());
        }
        let stack = Stack::current()?;
        if !stack.has_room_to_attach() {
            return Err(io::Error::other("its stack is too small"));
        }
        ThreadRegistration::new().map(|registration| registration.attach_on(stack))
    }

    /// Detaches the calling thread, which has no Java frames. It releases the monitors that it entered through JNI.
    pub fn detach(mut self) {
        let data = self.data;
        crate::monitors::release_jni_locks(&mut self);
        self.set_java_thread(None);
        self.follow_debugger(self.as_stopped());
        data.drop_requests();
        // SAFETY: a thread is taken by value only in its outermost scope.
        unsafe { data.mutator.handles.retire() };
        data.reset_lock_stack();
        data.stack_segment.take();
        data.code_in_use.take();
        data.sampling.restart();
        data.for_each_root(|root| root.store(None));
        data.library_data.iter().for_each(|word| word.set(0));
        self.suspend();
        CURRENT.set(None);
        if let Err(cause) = bromo_os::signal::withdraw_stack(data.signal_stack()) {
            // The next thread to get this record would share the stack.
            crate::fatal(format_args!("a thread cannot give up its signal stack as it detaches: {cause}"));
        }
        ThreadRegistration::unregister(data);
    }

    /// As [`Thread::attach`], for the VM's own threads. If the process is out of memory, it waits until there is some.
    pub fn attach_patiently() -> Self {
        patiently(Self::attach)
    }

    /// Runs `work` on the calling thread, attached for that long.
    pub(crate) fn with_attached(work: impl FnOnce(&mut Thread)) {
        let mut thread = Self::attach_patiently();
        thread.scope(work);
        thread.detach();
    }

    /// The `java.lang.Thread`, once the class library has given it one.
    pub fn java_thread(&self) -> Option<Handle<'s>> {
        // SAFETY: the slot is a root for as long as the thread is attached.
        self.block.thread_object.load().map(|_| unsafe { Handle::of_root(&self.block.thread_object) })
    }

    /// The virtual thread that is mounted here, or else the [`java_thread`](Self::java_thread).
    pub fn current_thread(&self) -> Option<Handle<'s>> {
        self.current_thread_root().get(self)
    }

    /// Generated code trusts these objects, so anything but a `java.lang.Thread` is a bug in the caller.
    pub fn set_current_thread(&self, object: Option<Handle>) {
        assert!(object.is_none_or(|object| object.is_instance_of(self, self.vm.known().classes.thread)));
        self.current_thread_root().set(self, object);
    }

    /// Gives the thread its `java.lang.Thread`, or takes that away.
    pub fn set_java_thread(&self, object: Option<Handle>) {
        self.set_current_thread(object);
        self.vm.threads.counts.note(self.java_thread().is_some(), object.is_some());
        self.thread_object().set(self, object);
    }

    /// The library's cache of scoped values.
    pub fn scoped_value_cache(&self) -> Option<Handle<'s>> {
        self.scoped_values().get(self)
    }

    /// `cache` is an array of objects.
    pub fn set_scoped_value_cache(&self, cache: Option<Handle>) {
        assert!(cache.is_none_or(|cache| cache.can_hold(self, None)));
        self.scoped_values().set(self, cache);
    }

    /// On the thread that has started a VM from an archive, once.
    pub fn take_restored(&self) -> Option<crate::archive::Restored> {
        self.restored.take()
    }

    /// The class whose initialisation a thread is waiting for. It stays loaded until this scope ends.
    pub fn class_awaited_by(&self, other: StoppedThread) -> Option<ClassId> {
        other.awaited_class.load().inspect(|&class| _ = self.mirror(class))
    }

    /// The stack that a thread is running on, and the one for its signal handlers.
    pub fn stacks_of(&self, other: StoppedThread) -> [Range; 2] {
        [other.stack.get().range(), other.signal_stack()]
    }

    /// The frame pointer of a thread's newest call into the VM, or null.
    pub fn newest_frame_of(&self, other: StoppedThread) -> Address {
        other.block.exit_frame.get()
    }

    /// The `java.lang.Thread` of every attached thread that has one.
    pub fn all_java_threads(&mut self) -> Vec<Handle<'s>> {
        self.handshake(|thread, all| all.threads().iter().filter_map(|other| thread.java_thread_of(other)).collect())
    }

    /// The `java.lang.Thread` that another thread has at this moment.
    pub fn java_thread_of(&self, other: &ThreadData) -> Option<Handle<'s>> {
        other.thread_object().get(self)
    }

    /// What `Thread.currentThread` gives on another thread at this moment.
    pub fn current_thread_of(&self, other: &ThreadData) -> Option<Handle<'s>> {
        other.current_thread_root().get(self)
    }

    /// The virtual thread whose frames a thread has.
    pub fn virtual_thread_of(&self, other: StoppedThread) -> Option<Handle<'s>> {
        Some(self.new_handle(other.virtual_mount()?.virtual_thread?))
    }

    /// The bytes that a thread has allocated since it attached.
    pub fn allocated_by(&self, other: &ThreadData) -> Bytes {
        other.statistics.allocated.total(&other.block.tlab)
    }

    /// The bytes that all threads have allocated, those that have ended too.
    pub fn allocated_by_all(&mut self) -> Bytes {
        self.handshake(|thread, all| {
            let by_ended = thread.vm.threads.counts.allocated_by_ended();
            all.threads().iter().fold(by_ended, |total, other| total + thread.allocated_by(other))
        })
    }
}

/// Repeats a step of attaching for as long as the process is out of memory.
pub(super) fn patiently<T>(step: impl Fn() -> io::Result<T>) -> T {
    loop {
        match step() {
            Ok(result) => return result,
            Err(error) if error.kind() == io::ErrorKind::OutOfMemory => std::thread::sleep(RETRY_DELAY),
            Err(error) => crate::fatal(format!("cannot attach a thread: {error}")),
        }
    }
}
