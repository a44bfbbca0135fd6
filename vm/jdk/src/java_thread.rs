//! The fields of a `java.lang.Thread` and its group, wherever this release keeps them.

use bromo_engine::classes::{Known, find_loaded, find_symbol};
use bromo_engine::objects::Primitive;
use bromo_engine::threads::ThreadData;
use bromo_engine::{Handle, Thread, ThreadStatus};
use bromo_layout::{Address, Bytes, LoaderId};
use bromo_objects::{Field, FieldType};

use crate::known;
use crate::known::NamedFields;

/// A `java.lang.Thread`, virtual or not.
#[derive(Clone, Copy)]
pub struct JavaThread<'s>(pub Handle<'s>);

impl<'h> JavaThread<'h> {
    /// A virtual thread has none, nor has a platform thread whose constructor has yet to run.
    fn holder(self, thread: &Thread<'h>) -> Option<Handle<'h>> {
        known().thread_holder.map_or(Some(self.0), |field| self.0.get_object(thread, field))
    }

    fn held<T: FieldType<Bits = T> + Primitive>(self, thread: &Thread, field: Field<T>) -> T {
        self.holder(thread).map(|holder| holder.get(thread, field)).unwrap_or_default()
    }

    fn set_held<T: FieldType<Bits: Primitive + From<T>>>(self, thread: &Thread, field: Field<T>, value: T) {
        if let Some(holder) = self.holder(thread) {
            holder.set(thread, field, value);
        }
    }

    pub fn id(self, thread: &Thread) -> i64 {
        self.0.get(thread, known().fields.thread_id)
    }

    pub fn is_virtual(self, thread: &Thread) -> bool {
        self.0.class(thread).ancestry().any(|class| class.name.is("java/lang/BaseVirtualThread"))
    }

    /// The platform thread that a virtual one is mounted on.
    pub fn carrier<'s>(self, thread: &Thread<'s>) -> Option<Handle<'s>> {
        self.has_continuation(thread).then(|| self.0.read(thread, "carrierThread").object())?
    }

    /// One of [`ThreadStatus`].
    pub fn status(self, thread: &Thread) -> i32 {
        self.held(thread, known().fields.thread_status)
    }

    pub(crate) fn set_status(self, thread: &Thread, status: ThreadStatus) {
        self.set_held(thread, known().fields.thread_status, status as i32);
    }

    pub fn is_daemon(self, thread: &Thread) -> bool {
        self.holder(thread).is_some_and(|holder| holder.get_boolean(thread, known().fields.thread_daemon))
    }

    pub(crate) fn set_daemon(self, thread: &Thread, is_daemon: bool) {
        self.set_held(thread, known().fields.thread_daemon, is_daemon);
    }

    pub fn priority(self, thread: &Thread) -> i32 {
        self.held(thread, known().fields.thread_priority)
    }

    pub(crate) fn set_priority(self, thread: &Thread, priority: i32) {
        self.set_held(thread, known().fields.thread_priority, priority);
    }

    /// The object that it has parked on, if it says so.
    pub fn park_blocker<'s>(self, thread: &Thread<'s>) -> Option<Handle<'s>> {
        self.0.get_object(thread, known().fields.thread_park_blocker)
    }

    pub fn group<'s>(self, thread: &Thread<'s>) -> Option<Handle<'s>> {
        self.holder(thread)?.get_object(thread, known().fields.thread_group)
    }

    pub fn context_class_loader<'s>(self, thread: &Thread<'s>) -> Option<Handle<'s>> {
        self.0.read(thread, "contextClassLoader").object()
    }

    /// The continuation of a virtual thread.
    pub fn continuation<'s>(self, thread: &Thread<'s>) -> Option<Handle<'s>> {
        self.has_continuation(thread).then(|| self.0.read(thread, "cont").object())?
    }

    fn has_continuation(self, thread: &Thread) -> bool {
        let class = self.0.class(thread);
        class.loader == LoaderId::BOOT && class.name.is("java/lang/VirtualThread")
    }

    /// `None` leaves it to the VM.
    pub fn stack_size(self, thread: &Thread) -> Option<Bytes> {
        let size = self.held::<i64>(thread, known().fields.thread_stack_size);
        usize::try_from(size).ok().filter(|&size| size > 0).map(Bytes)
    }

    /// The record of a platform thread that is alive. If it ends, that may go to another thread, but stays in memory.
    pub fn data(self, thread: &Thread) -> Option<&'static ThreadData> {
        let address = Address(self.0.get(thread, known().fields.thread_data) as usize);
        // SAFETY: only `set_data` stores there, and records are never unmapped.
        unsafe { address.as_ptr::<ThreadData>().as_ref() }
    }

    pub(crate) fn set_data(self, thread: &Thread, data: Option<&'static ThreadData>) {
        self.0.set(thread, known().fields.thread_data, data.map_or(0, |data| Address::of(data).0 as u64));
    }
}

/// A `java.lang.ThreadGroup`. It is read without its lock, which a suspended thread may have.
#[derive(Clone, Copy)]
pub struct ThreadGroup<'s>(pub Handle<'s>);

impl<'h> ThreadGroup<'h> {
    /// `None` if the object is no group.
    pub fn new(thread: &Thread, object: Handle<'h>) -> Option<Self> {
        object.is_instance_of(thread, known().classes.thread_group).then_some(Self(object))
    }

    /// The group of all virtual threads, once there has been one.
    pub fn of_virtual_threads<'s>(thread: &Thread<'s>) -> Option<Handle<'s>> {
        let constants = find_loaded(LoaderId::BOOT, find_symbol("java/lang/Thread$Constants")?)?;
        thread.mirror(constants).get_object(thread, Known::field(constants, "VTHREAD_GROUP"))
    }

    pub fn parent<'s>(self, thread: &Thread<'s>) -> Option<Handle<'s>> {
        self.0.read(thread, "parent").object()
    }

    pub fn name<'s>(self, thread: &Thread<'s>) -> Option<Handle<'s>> {
        self.0.read(thread, "name").object()
    }

    pub fn max_priority(self, thread: &Thread) -> i32 {
        self.0.read(thread, "maxPriority").int()
    }

    pub fn is_daemon(self, thread: &Thread) -> bool {
        self.0.read(thread, "daemon").int() != 0
    }

    pub fn subgroups<'s>(self, thread: &Thread<'s>) -> Vec<Handle<'s>> {
        let listed = |array: &str, count: &str| {
            let (array, count) = (self.0.read(thread, array).object(), self.0.read(thread, count).int() as usize);
            let elements =
                |array: Handle<'s>| (0..count.min(array.length(thread))).map(move |at| array.element(thread, at));
            array.into_iter().flat_map(elements).flatten().collect::<Vec<_>>()
        };
        let mut groups = listed("groups", "ngroups");
        if !crate::release().groups_list_threads {
            let referent = thread.vm.known().fields.reference_referent;
            let weak = listed("weaks", "nweaks").into_iter();
            groups.extend(weak.filter_map(|reference| reference.get_object(thread, referent)?.upgrade(thread)));
        }
        groups
    }
}
