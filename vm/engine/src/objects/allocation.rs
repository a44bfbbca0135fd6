//! Making objects.

use std::sync::atomic::Ordering;

use bromo_layout::object::{ARRAY_LENGTH, HEADER_SIZE, MAX_ARRAY_LENGTH, array_size};
use bromo_layout::{BasicType, Bytes, ClassId, ClassKind, Header, ObjectRef};

use super::Primitive;
use crate::errors::Error;
use crate::{Handle, HandleScope, JavaResult, Thread, Value, classes, collection};

/// The most that the engine asks a collector for when it means to put several objects there.
pub(crate) const LARGEST_CHUNK: Bytes = Bytes::kib(256);

impl<'s> Thread<'s> {
    /// A zeroed object with its header. The caller sets an array's length or a mirror's size before the next safepoint.
    #[inline]
    pub(crate) fn allocate(&mut self, class: ClassId, size: Bytes) -> JavaResult<Handle<'s>> {
        let address = match self.block.tlab.allocate(size) {
            Some(address) => address,
            None => collection::allocate_slowly(self, size).inspect(|_| self.count_towards_sample(size))?,
        };
        // SAFETY: the memory is fresh, and becomes an object with the store below.
        let object = unsafe { ObjectRef::at(address) };
        object.header_word().store(Header::prototype(class).0, Ordering::Release);
        Ok(self.local(object))
    }

    /// The `new` instruction: checks that the class can be instantiated, and initialises it. No constructor runs.
    pub fn new_instance(&mut self, class: ClassId) -> JavaResult<Handle<'s>> {
        self.check_instantiable(class, Error::INSTANTIATION_ERROR)?;
        classes::initialize(self, class)?;
        self.allocate(class, Bytes(class.instance_size as usize)).inspect(|&object| self.publish_allocation(object))
    }

    /// Throws `error` for a class that has no instances of its own, and refuses `java.lang.Class`.
    pub fn check_instantiable(&mut self, class: ClassId, error: Error) -> JavaResult<()> {
        match class.kind {
            ClassKind::Instance if !class.flags.is_abstract() && !class.is_interface() => Ok(()),
            ClassKind::Mirror if error == Error::INSTANTIATION => Err(self.throw(Error::ILLEGAL_ACCESS, class)),
            ClassKind::Mirror => Err(self.throw(Error::ILLEGAL_ACCESS_ERROR, class)),
            _ => Err(self.throw(error, class)),
        }
    }

    fn register_finalizer(&mut self, object: Handle<'s>) -> JavaResult<Handle<'s>> {
        if object.class(self).has_finalizer && self.vm.options.finalizes {
            let (finalizer, register) = (self.vm.known().classes.finalizer, self.vm.library.names().register_finalizer);
            self.call_static(finalizer, register, "(Ljava/lang/Object;)V", &[object.into()])?;
        }
        Ok(object)
    }

    /// An instance on which the constructor with this descriptor has run.
    pub fn construct(&mut self, class: ClassId, descriptor: &str, arguments: &[Value]) -> JavaResult<Handle<'s>> {
        let object = self.new_instance(class)?;
        let constructor = self.method(class, "<init>", descriptor)?;
        self.call(constructor, &[&[object.into()], arguments].concat())?;
        Ok(object)
    }

    /// `class` is the array's own class.
    #[inline]
    pub fn new_array(&mut self, class: ClassId, length: usize) -> JavaResult<Handle<'s>> {
        if !class.is_array() {
            return Err(self.throw(Error::ILLEGAL_ARGUMENT, format_args!("{class} is not an array class")));
        }
        if length > MAX_ARRAY_LENGTH as usize {
            return Err(self.throw_out_of_memory("Requested array size exceeds VM limit"));
        }
        let array = self.allocate(class, array_size(class.element_shift, length))?;
        // SAFETY: every array has this word, and this one has room for that many elements.
        unsafe { array.set_at(self, ARRAY_LENGTH, length as u32) };
        self.publish_allocation(array);
        Ok(array)
    }

    /// A length that Java code gave, or `NegativeArraySizeException`.
    pub fn array_length(&mut self, length: i32) -> JavaResult<usize> {
        usize::try_from(length).map_err(|_| self.throw(Error::NEGATIVE_ARRAY_SIZE, length))
    }

    /// An array whose elements are of class `component`, which may be primitive.
    pub fn new_array_of(&mut self, component: ClassId, length: usize) -> JavaResult<Handle<'s>> {
        let class = classes::array_of(self, component)?;
        self.new_array(class, length)
    }

    /// An array of `element` that holds the bytes of `items`.
    pub fn new_primitive_array<T: Primitive>(&mut self, element: BasicType, items: &[T]) -> JavaResult<Handle<'s>> {
        let class = self.vm.known().array_of(element);
        let array = self.new_array(class, size_of_val(items) >> class.element_shift)?;
        array.elements(self).copy_from(items);
        Ok(array)
    }

    /// An array of references that holds `objects`.
    pub fn new_object_array<'o>(
        &mut self,
        component: ClassId,
        objects: impl IntoIterator<Item: Into<Option<Handle<'o>>>, IntoIter: ExactSizeIterator>,
    ) -> JavaResult<Handle<'s>> {
        self.new_array_from(component, objects, |thread, object| Ok(object.into().map(|it| thread.new_handle(it))))
    }

    /// An array of references with one element for each item. The handles that `make` creates are dropped as it goes.
    pub fn new_array_from<T>(
        &mut self,
        component: ClassId,
        items: impl IntoIterator<Item = T, IntoIter: ExactSizeIterator>,
        mut make: impl for<'i> FnMut(&mut Thread<'i>, T) -> JavaResult<Option<Handle<'i>>>,
    ) -> JavaResult<Handle<'s>> {
        let items = items.into_iter();
        let array = self.new_array_of(component, items.len())?;
        for (index, item) in items.enumerate() {
            self.scope(|thread| make(thread, item).map(|element| array.set_element(thread, index, element)))?;
        }
        Ok(array)
    }

    /// `multianewarray`. `class` has at least as many dimensions as there are lengths, and there is at least one.
    pub fn new_multi_array(&mut self, class: ClassId, lengths: &[i32]) -> JavaResult<Handle<'s>> {
        lengths.iter().try_for_each(|&length| self.array_length(length).map(drop))?;
        self.new_nested_array(class, lengths)
    }

    /// No length is negative.
    fn new_nested_array(&mut self, class: ClassId, lengths: &[i32]) -> JavaResult<Handle<'s>> {
        match (lengths, class.component) {
            ([length, inner @ ..], Some(component)) if !inner.is_empty() => {
                self.new_array_from(component, 0..*length, |thread, _| {
                    thread.new_nested_array(component, inner).map(Some)
                })
            }
            _ => self.new_array(class, lengths[0] as usize),
        }
    }

    /// A shallow copy of an array or an ordinary instance, whether or not it is `Cloneable`.
    pub fn copy_of(&mut self, original: Handle) -> JavaResult<Handle<'s>> {
        let (class, size) = (original.class(self), original.size(self));
        if class.kind == ClassKind::Mirror {
            return Err(self.throw(Error::ILLEGAL_ARGUMENT, "a class cannot be copied"));
        }
        let copy = self.allocate(class, size)?;
        let (from, to) = (original.address(self) + HEADER_SIZE, copy.address(self) + HEADER_SIZE);
        // SAFETY: the objects have the same size, and the barrier follows.
        unsafe { super::copying::move_memory(to.as_ptr(), from.as_ptr(), (size - HEADER_SIZE).0) };
        // SAFETY: there is no safepoint before the last use.
        let object = unsafe { copy.raw(self) };
        self.vm.collector.after_store(object.packed_slots());
        for &offset in class.reference_offsets.iter() {
            // SAFETY: the class lists the offsets of its reference fields.
            self.vm.collector.after_store(std::slice::from_ref(unsafe { object.field(offset) }));
        }
        self.publish_allocation(copy);
        self.register_finalizer(copy)
    }
}
