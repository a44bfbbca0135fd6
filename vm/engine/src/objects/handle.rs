//! References that survive a safepoint.

use std::marker::PhantomData;
use std::ptr::NonNull;

use bromo_layout::object::ARRAY_ELEMENTS;
use bromo_layout::{Address, Bytes, Cell, ClassId, ClassKind, FieldOffset, ObjectRef, Slot, Strength};
use bromo_runtime::PreBarrier;

use super::HandleMark;
use crate::{JavaResult, Thread};

/// An object, held through a root. Java's null is `None`, and an `Option<Handle>` is the same as JNI's `jobject`.
///
/// `'s` is the [`Thread::scope`] that it was made in, which it cannot outlive. Each call from Java code is a scope.
#[derive(Clone, Copy)]
#[repr(transparent)]
pub struct Handle<'s>(NonNull<Slot>, PhantomData<&'s Slot>);

/// The types of primitive fields and elements, for which any bits are valid. Booleans are `u8`, and chars `u16`.
pub trait Primitive: Copy + Default + 'static {}

macro_rules! primitives {
    ($($type:ty)*) => { $(impl Primitive for $type {})* };
}

primitives!(u8 i8 u16 i16 u32 i32 u64 i64 f32 f64);

impl<'s> Thread<'s> {
    #[inline]
    pub(crate) fn handle(&self, object: Option<ObjectRef>) -> Option<Handle<'s>> {
        object.map(|object| self.local(object))
    }

    #[inline]
    pub(crate) fn local(&self, object: ObjectRef) -> Handle<'s> {
        Self::fill(self.handles.push(), object)
    }

    #[inline]
    fn fill(slot: &Slot, object: ObjectRef) -> Handle<'s> {
        slot.store(Some(object));
        // SAFETY: the callers pass a slot that lies below the top of the local handles, which are roots.
        unsafe { Handle::of_root(slot) }
    }

    /// A local handle to what a root, field or element holds now.
    #[inline]
    pub fn load(&self, slot: &Slot) -> Option<Handle<'s>> {
        self.handle(slot.load())
    }

    /// A handle in this scope to the same object.
    #[inline]
    pub fn new_handle(&self, object: Handle) -> Handle<'s> {
        self.local(object.raw(self))
    }

    /// As [`load`](Self::load), for a slot that does not keep its object alive.
    pub fn load_weak(&self, slot: &Slot) -> Option<Handle<'s>> {
        self.keep_alive(slot.load());
        self.load(slot)
    }

    /// The snapshot barrier.
    #[inline]
    pub(crate) fn keep_alive(&self, object: Option<ObjectRef>) {
        if self.vm.fast_paths.before_store == PreBarrier::Snapshot && self.block.is_marking.get() != 0 {
            object.into_iter().for_each(|object| self.vm.collector.keep_alive(&self.block, object));
        }
    }

    /// Stores into a field or element, with the collector's barriers.
    #[inline]
    pub(crate) fn store(&self, slot: &Slot, value: Option<ObjectRef>) {
        self.keep_alive(slot.load());
        slot.store(value);
        self.vm.collector.after_store(std::slice::from_ref(slot));
    }

    /// Runs `work`, and then drops the local handles that it made.
    #[inline]
    pub fn scope<R>(&mut self, work: impl FnOnce(&mut Thread<'_>) -> R) -> R {
        let mark = self.handle_mark();
        let result = work(self);
        self.handles.truncate(mark);
        result
    }

    /// A [`Thread::scope`] from which one handle escapes.
    pub fn scope_with(
        &mut self,
        work: impl for<'i> FnOnce(&mut Thread<'i>) -> JavaResult<Option<Handle<'i>>>,
    ) -> JavaResult<Option<Handle<'s>>> {
        let result = self.scope(|thread| work(thread).map(|handle| handle.map(|handle| handle.raw(thread))));
        result.map(|object| self.handle(object))
    }

    /// The top of the local handles, for scopes that native code opens and closes.
    #[inline]
    pub fn handle_mark(&self) -> HandleMark {
        self.handles.top()
    }

    /// Starts a frame of native code at `floor`, or goes back to an older one. Returns the floor of the frame so far.
    ///
    /// # Safety
    /// `floor` is a mark of this thread, and is replaced before the handles below it are dropped.
    #[inline]
    pub unsafe fn replace_handle_floor(&self, floor: HandleMark) -> HandleMark {
        self.handles.replace_floor(floor)
    }

    /// Drops the local handles made since `mark`, except `kept`, which then belongs to the newest frame of native code.
    ///
    /// # Safety
    /// `mark` is this thread's, no handle below it has been dropped since, and none above it is used again.
    #[inline]
    pub unsafe fn release_handles(&mut self, mark: HandleMark, kept: Option<Handle>) -> Option<Handle<'s>> {
        let kept = kept.map(|handle| handle.raw(self));
        self.handles.truncate(mark);
        kept.map(|object| Self::fill(self.handles.push_or_reuse(), object))
    }

    /// Drops all local handles.
    ///
    /// # Safety
    /// No scope is open, and none of them is used again.
    pub unsafe fn release_all_handles(&mut self) {
        self.handles.clear();
    }

    /// Drops one local handle, whose room can then serve again.
    ///
    /// # Safety
    /// It is not used again, and no open scope began after it was made.
    pub unsafe fn delete_handle(&mut self, handle: Handle) {
        self.handles.delete(handle.slot());
    }
}

impl Handle<'_> {
    /// # Safety
    /// For as long as the handle is used, `slot` is a root and is not null.
    #[inline]
    pub unsafe fn of_root(slot: &Slot) -> Self {
        Self(NonNull::from(slot), PhantomData)
    }

    /// The root itself. That of a JNI weak reference may be null.
    #[inline]
    pub fn slot<'a>(self) -> &'a Slot {
        // SAFETY: roots lie in memory that stays mapped.
        unsafe { self.0.as_ref() }
    }

    #[inline]
    pub(crate) fn raw(self, _running: &Thread) -> ObjectRef {
        self.slot().load().expect("a handle is not used after it is deleted")
    }

    /// The reference as generated code has it. It is stale after the next safepoint.
    #[inline]
    pub fn bits(self, thread: &Thread) -> u32 {
        self.raw(thread).bits()
    }

    /// Where the object is now. It is stale after the next safepoint, unless the object is pinned.
    #[inline]
    pub fn address(self, thread: &Thread) -> Address {
        self.raw(thread).address()
    }

    pub fn pin(self, thread: &Thread) {
        thread.vm.collector.pin(self.raw(thread));
    }

    pub fn unpin(self, thread: &Thread) {
        thread.vm.collector.unpin(self.raw(thread));
    }

    #[inline]
    pub fn class(self, thread: &Thread) -> ClassId {
        self.raw(thread).class()
    }

    #[inline]
    pub fn is_instance_of(self, thread: &Thread, class: ClassId) -> bool {
        self.class(thread).is_subtype_of(class)
    }

    #[inline]
    pub fn is_same(self, thread: &Thread, other: Handle) -> bool {
        self.raw(thread) == other.raw(thread)
    }

    pub fn identity_hash(self, thread: &Thread) -> i32 {
        super::identity_hash(thread, self.raw(thread))
    }

    pub fn size(self, thread: &Thread) -> Bytes {
        self.raw(thread).size()
    }

    /// The class that a `java.lang.Class` stands for.
    #[inline]
    pub fn mirrored_class(self, thread: &Thread) -> Option<ClassId> {
        self.raw(thread).mirrored_class()
    }

    /// The offset comes from a field of the object's class, or from `Unsafe`, whose callers answer for it.
    #[inline]
    fn place<T>(self, thread: &Thread, offset: FieldOffset) -> *mut T {
        // A new mirror has no size until that has been written.
        debug_assert!(offset.bytes() + Bytes(size_of::<T>()) <= self.size(thread) || self.size(thread) == Bytes::ZERO);
        (self.address(thread) + offset.bytes()).as_ptr()
    }

    #[inline]
    pub fn get<T: Primitive>(self, thread: &Thread, offset: FieldOffset) -> T {
        // SAFETY: see `place`.
        unsafe { self.place::<T>(thread, offset).read_volatile() }
    }

    #[inline]
    pub fn set<T: Primitive>(self, thread: &Thread, offset: FieldOffset, value: T) {
        // SAFETY: see `place`.
        unsafe { self.place::<T>(thread, offset).write_volatile(value) }
    }

    #[inline]
    pub fn field_slot<'t>(self, thread: &'t Thread, offset: FieldOffset) -> &'t Slot {
        // SAFETY: see `place`.
        unsafe { &*self.place(thread, offset) }
    }

    #[inline]
    pub fn get_object<'s>(self, thread: &Thread<'s>, offset: FieldOffset) -> Option<Handle<'s>> {
        thread.load(self.field_slot(thread, offset))
    }

    #[inline]
    pub fn set_object<'v>(self, thread: &Thread, offset: FieldOffset, value: impl Into<Option<Handle<'v>>>) {
        thread.store(self.field_slot(thread, offset), value.into().map(|value| value.raw(thread)));
    }

    /// Compares and exchanges a reference field. Returns whether it did, and what was there.
    pub fn exchange_object_if<'s>(
        self,
        thread: &Thread<'s>,
        offset: FieldOffset,
        expected: Option<Handle>,
        value: Option<Handle>,
    ) -> (bool, Option<Handle<'s>>) {
        let slot = self.field_slot(thread, offset);
        let [expected, value] = [expected, value].map(|handle| handle.map(|handle| handle.raw(thread)));
        thread.keep_alive(expected);
        let found = slot.exchange_if(expected, value);
        thread.vm.collector.after_store(std::slice::from_ref(slot));
        (found == expected, thread.handle(found))
    }

    /// The length of an array, and zero for any other object.
    #[inline]
    pub fn length(self, thread: &Thread) -> usize {
        self.raw(thread).length()
    }

    /// The contents of a primitive array, as items of type `T`. Empty for any other object.
    #[inline]
    pub fn elements<'t, T: Primitive>(self, thread: &'t Thread) -> &'t [T] {
        // SAFETY: the array stays where it is while the thread is borrowed.
        unsafe { &*self.contents(thread) }
    }

    #[inline]
    pub fn elements_mut<'t, T: Primitive>(self, thread: &'t mut Thread) -> &'t mut [T] {
        // SAFETY: as above. Races with other threads are the Java program's own, and any bits are valid.
        unsafe { &mut *self.contents(thread) }
    }

    fn contents<T>(self, thread: &Thread) -> *mut [T] {
        let class = self.class(thread);
        let bytes =
            if class.kind == ClassKind::PrimitiveArray { self.length(thread) << class.element_shift } else { 0 };
        let start = self.address(thread) + ARRAY_ELEMENTS.bytes();
        std::ptr::slice_from_raw_parts_mut(start.as_ptr(), bytes / size_of::<T>())
    }

    /// An element of an array of references. The index must be in range.
    #[inline]
    pub fn element<'s>(self, thread: &Thread<'s>, index: usize) -> Option<Handle<'s>> {
        thread.load(&self.raw(thread).packed_slots()[index])
    }

    /// Stores without a type check. The index must be in range.
    #[inline]
    pub fn set_element<'v>(self, thread: &Thread, index: usize, value: impl Into<Option<Handle<'v>>>) {
        thread.store(&self.raw(thread).packed_slots()[index], value.into().map(|value| value.raw(thread)));
    }
}

/// An object that any thread can use, held by a root cell until it is freed.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Global(pub Cell);

impl Global {
    pub fn new(thread: &mut Thread, object: Option<Handle>, strength: Strength) -> JavaResult<Self> {
        let cell = Cell::new(object.map(|object| object.raw(thread)), strength);
        thread.metadata(cell).map(Self)
    }

    /// `None` if it was null, or is weak and has been cleared.
    pub fn get<'s>(self, thread: &Thread<'s>) -> Option<Handle<'s>> {
        thread.load_weak(self.0.slot())
    }

    pub fn set(self, thread: &Thread, object: Option<Handle>) {
        self.0.slot().store(object.map(|object| object.raw(thread)));
    }

    pub fn free(self) {
        self.0.free();
    }
}
