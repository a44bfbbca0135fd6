//! A thread that is attached to the VM.

use std::cell::{Cell, RefCell};
use std::io;
use std::marker::PhantomData;
use std::ops::Deref;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};
use std::time::Duration;

use bromo_layout::address_space::Range;
use bromo_layout::thread::LockEntry;
use bromo_layout::{Address, AtomicMeta, Bytes, Class, LoaderId, ObjectRef, Slot, Symbol, ThreadBlock};

use super::parker::Parker;
use super::spawn::current_stack;
use super::{Enlistment, ThreadStatistics};
use crate::continuations::{Backlog, Mount, RecentMaps};
use crate::execution::crash;
use crate::resolution::provisional::Provisional;
use crate::{Handle, Vm};

/// Stack below the limit, for the runtime and for native code.
pub(super) const NATIVE_RESERVE: Bytes = Bytes::kib(192);
/// The part of that reserve which Java code may borrow while the VM deals with an overflow.
const BORROWED_RESERVE: Bytes = Bytes::kib(96);
pub(super) const LOCK_STACK_SIZE: Bytes = Bytes::mib(4);
const HANDLE_AREA_SIZE: Bytes = Bytes::mib(16);
/// Where faults are handled, so that an overflow of the thread's own stack in native code can be reported.
const SIGNAL_STACK_SIZE: Bytes = Bytes::kib(256);
const RETRY_DELAY: Duration = Duration::from_millis(20);

/// All that the VM keeps for a thread. The lock stack, the local handles and the signal stack follow it in memory.
///
/// What is not atomic belongs to the thread itself, and to whoever has stopped the world.
#[repr(C)]
pub struct ThreadData {
    pub vm: &'static Vm,
    pub(crate) handle_top: Cell<Address>,
    pub(crate) exception: Slot,
    /// The object whose monitor the thread is blocked or waiting on.
    pub(crate) awaited: Slot,
    /// The class whose initialisation by another thread it is waiting for.
    pub awaited_class: AtomicMeta<Class>,
    pub(super) requests: super::requests::Requests,
    pub(super) is_signalled: AtomicBool,
    /// Monitors entered through JNI, which need not nest with frames.
    pub(crate) jni_locks: RefCell<Vec<LockEntry>>,
    /// The continuations that it is running, outermost first.
    pub(crate) mounts: RefCell<Vec<Mount>>,
    pub(crate) backlog: Cell<Option<Backlog>>,
    /// An empty buffer for the next yield.
    pub(crate) frozen_entries: Cell<Vec<(Address, Option<ObjectRef>)>>,
    pub(crate) recent_maps: RefCell<RecentMaps>,
    /// Wakes sleeps and monitor waits.
    pub(super) event: Parker,
    pub(super) permit: Parker,
    pub(crate) stack: Cell<Range>,
    /// What `stack_limit` is when it does not stand in for a poll.
    pub(super) real_stack_limit: AtomicUsize,
    /// Classes whose supertypes this thread is loading, to find cycles.
    pub(crate) defining: RefCell<Vec<(LoaderId, Symbol)>>,
    pub(crate) provisional: RefCell<Provisional>,
    /// The frames that deoptimisation builds, or the locals for on-stack replacement.
    pub(crate) transfer: RefCell<Vec<u64>>,
    pub(crate) hash_state: Cell<u64>,
    pub(crate) is_out_of_memory: Cell<bool>,
    pub statistics: ThreadStatistics,
    /// On the thread that has started a VM from an archive, for the class library to take.
    pub restored: RefCell<Option<crate::snapshot::Restored>>,
    /// For the class library's own use.
    pub library_data: [Cell<usize>; 4],
    pub block: ThreadBlock,
}

// SAFETY: other threads touch only the atomics and parkers, unless they have stopped this one.
unsafe impl Sync for ThreadData {}

thread_local! {
    pub(super) static CURRENT: Cell<Option<&'static ThreadData>> = const { Cell::new(None) };
}

impl ThreadData {
    const SIZE: Bytes = Bytes(size_of::<Self>() + size_of::<LockEntry>() + LOCK_STACK_SIZE.0);

    pub(super) fn allocate(vm: &'static Vm) -> io::Result<&'static Self> {
        let memory = Range::reserve_anywhere(Self::SIZE + HANDLE_AREA_SIZE + SIGNAL_STACK_SIZE)?;
        let data = Self {
            vm,
            handle_top: Cell::new(memory.start + Self::SIZE),
            exception: Slot::default(),
            awaited: Slot::default(),
            awaited_class: AtomicMeta::default(),
            requests: Default::default(),
            is_signalled: AtomicBool::new(false),
            jni_locks: RefCell::default(),
            mounts: RefCell::default(),
            backlog: Cell::default(),
            frozen_entries: Cell::default(),
            recent_maps: RefCell::default(),
            event: Parker::default(),
            permit: Parker::default(),
            stack: Cell::new(memory),
            real_stack_limit: AtomicUsize::new(0),
            defining: RefCell::default(),
            provisional: RefCell::default(),
            transfer: RefCell::default(),
            hash_state: Cell::new(0),
            is_out_of_memory: Cell::new(false),
            statistics: ThreadStatistics::default(),
            restored: RefCell::default(),
            library_data: Default::default(),
            block: ThreadBlock::default(),
        };
        // SAFETY: the mapping is fresh, aligned, large enough, and never unmapped.
        unsafe {
            memory.start.as_ptr::<Self>().write(data);
            Ok(&*memory.start.as_ptr())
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
        unsafe { &*(block - Bytes(std::mem::offset_of!(Self, block))).as_ptr() }
    }

    #[inline]
    pub(crate) fn handle_area(&self) -> Range {
        Range::new(Address::of(self) + Self::SIZE, HANDLE_AREA_SIZE)
    }

    pub(super) fn signal_stack(&self) -> Range {
        Range::new(self.handle_area().end, SIGNAL_STACK_SIZE)
    }

    /// The first `count` entries of the lock stack.
    #[inline]
    pub(crate) fn lock_entries(&self, count: usize) -> &[LockEntry] {
        let start = Address::of(&self.block) + Bytes(ThreadBlock::LOCKS_OFFSET);
        // SAFETY: the lock stack follows the block, and any bits are a valid entry.
        unsafe { std::slice::from_raw_parts(start.as_ptr(), count.min(LOCK_STACK_SIZE.0 / size_of::<LockEntry>())) }
    }

    /// The monitors that Java frames have entered, oldest first.
    #[inline]
    pub fn locks(&self) -> &[LockEntry] {
        self.lock_entries(self.block.lock_top.get() as usize / size_of::<LockEntry>())
    }

    /// Visits the thread's references that are not in frames.
    pub(crate) fn for_each_root(&self, mut visit: impl FnMut(&Slot)) {
        [&self.block.thread_object, &self.block.current_thread, &self.block.scoped_values]
            .into_iter()
            .for_each(&mut visit);
        [&self.exception, &self.awaited, &self.requests.exception].into_iter().for_each(&mut visit);
        self.locks().iter().chain(self.jni_locks.borrow().iter()).for_each(|entry| visit(&entry.object));
        let start = self.handle_area().start;
        let count = (self.handle_top.get() - start).0 / size_of::<Slot>();
        // SAFETY: the handle area holds slots up to its top.
        unsafe { std::slice::from_raw_parts(start.as_ptr::<Slot>(), count) }.iter().for_each(visit);
    }

    pub(super) fn set_stack_limit(&self, limit: Address) {
        let old = self.real_stack_limit.swap(limit.0, Ordering::SeqCst);
        // If this fails a poll is pending, and the real limit is put back after it.
        let _ = self.block.stack_limit.compare_exchange(old, limit.0, Ordering::SeqCst, Ordering::SeqCst);
    }

    pub(crate) fn stack_limit(&self) -> Address {
        Address(self.real_stack_limit.load(Ordering::Relaxed))
    }
}

/// The right to touch the heap, which the current thread has while it is *running*: not blocked or in native code.
/// `&mut Thread` is also the right to reach a safepoint.
pub struct Thread {
    data: &'static ThreadData,
    not_send: PhantomData<*const ()>,
}

impl Deref for Thread {
    type Target = ThreadData;

    #[inline]
    fn deref(&self) -> &ThreadData {
        self.data
    }
}

impl Thread {
    /// # Safety
    /// `data` is the calling thread's, it is running, and no other `Thread` is used while this one lives.
    #[inline]
    pub unsafe fn assume_running(data: &'static ThreadData) -> Self {
        Self { data, not_send: PhantomData }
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
        let stack = current_stack()?;
        Enlistment::new().map(|enlistment| enlistment.attach_on(stack))
    }

    /// Detaches the calling thread, which has no Java frames. It releases the monitors that it entered through JNI.
    pub fn detach(mut self) {
        let data = self.data;
        super::monitor::release_jni_locks(&mut self);
        self.set_java_thread(None);
        data.drop_requests();
        data.handle_top.set(data.handle_area().start);
        data.for_each_root(|root| root.store(None));
        data.library_data.iter().for_each(|word| word.set(0));
        data.vm.threads.census.inherit(&data.statistics, &data.block.tlab);
        self.suspend();
        CURRENT.set(None);
        crash::leave_signal_stack(data.signal_stack());
        Enlistment::discharge(data);
    }

    /// As [`Thread::attach`], for the VM's own threads. If the process is out of memory, it waits until there is some.
    pub fn attach_patiently() -> Self {
        loop {
            match Self::attach() {
                Ok(thread) => return thread,
                Err(error) if error.kind() == io::ErrorKind::OutOfMemory => std::thread::sleep(RETRY_DELAY),
                Err(error) => crate::fatal(format!("cannot attach a thread: {error}")),
            }
        }
    }

    /// Runs `work` on the calling thread, attached for that long.
    pub(crate) fn with_attached(work: impl FnOnce(&mut Self)) {
        let mut thread = Self::attach_patiently();
        work(&mut thread);
        thread.detach();
    }

    /// The `java.lang.Thread`, once the class library has given it one.
    pub fn java_thread(&self) -> Option<Handle> {
        // SAFETY: the slot is a root for as long as the thread is attached.
        self.block.thread_object.load().map(|_| unsafe { Handle::of_root(&self.block.thread_object) })
    }

    /// The virtual thread that is mounted here, or else the [`java_thread`](Self::java_thread).
    pub fn current_thread(&self) -> Option<Handle> {
        self.load(&self.block.current_thread)
    }

    pub fn set_current_thread(&self, object: Option<Handle>) {
        self.block.current_thread.store(object.map(|object| object.raw(self)));
    }

    pub fn set_java_thread(&self, object: Option<Handle>) {
        self.vm.threads.census.note(self.java_thread().is_some(), object.is_some());
        self.block.thread_object.store(object.map(|object| object.raw(self)));
        self.set_current_thread(object);
    }

    fn lowest_stack_limit(&self) -> Address {
        self.stack.get().start + (NATIVE_RESERVE - BORROWED_RESERVE)
    }

    /// Whether [`with_stack_reserve`](Self::with_stack_reserve) would make more room.
    pub(crate) fn has_stack_reserve(&self) -> bool {
        self.stack_limit() > self.lowest_stack_limit()
    }

    /// Lets Java code use part of the native reserve while `work` runs.
    pub fn with_stack_reserve<R>(&mut self, work: impl FnOnce(&mut Self) -> R) -> R {
        let limit = self.stack_limit();
        self.set_stack_limit(limit.min(self.lowest_stack_limit()));
        let result = work(self);
        self.set_stack_limit(limit);
        result
    }

    /// The `java.lang.Thread` of every attached thread that has one.
    pub fn all_java_threads(&mut self) -> Vec<Handle> {
        let threads = &self.vm.threads;
        let list = self.blocked(|| threads.list.lock());
        list.iter().filter_map(|other| self.handle(other.block.thread_object.load())).collect()
    }
}
