//! The types that cross between C and the VM, beside those of [`crate::entry`].

use bromo_engine::errors::Error;
use bromo_engine::objects::Primitive;
use bromo_engine::{Handle, JavaResult, Thread, Value};
use bromo_layout::{Field, Meta, Method};
use bromo_objects::Elements;
use jni_sys::{JNI_ERR, JNI_OK};

use crate::entry::{FromC, IntoC, Trusted};

/// A type that a family of JNI functions has a member for.
pub(super) trait JavaType<'s>: IntoC<'s> + Into<Value<'s>> {
    /// A value of another type, which only faulty C code asks for, is zero.
    fn of(value: Value<'s>) -> Self;
}

macro_rules! java_types {
    ($($type:ty: $pattern:pat => $result:expr;)*) => {$(
        impl<'s> JavaType<'s> for $type {
            #[inline]
            fn of(value: Value<'s>) -> Self {
                if let $pattern = value { $result } else { Self::default() }
            }
        }
    )*};
}

java_types! {
    Option<Handle<'s>>: Value::Object(object) => object;
    bool: Value::Int(value) => value != 0;
    i8: Value::Int(value) => value as i8;
    u16: Value::Int(value) => value as u16;
    i16: Value::Int(value) => value as i16;
    i32: Value::Int(value) => value;
    i64: Value::Long(value) => value;
    f32: Value::Float(value) => value;
    f64: Value::Double(value) => value;
}

impl JavaType<'_> for () {
    fn of(_: Value) {}
}

macro_rules! member_ids {
    ($($member:ty),*) => {$(
        impl<'s> FromC<'s> for Meta<$member> {
            type C = Trusted<usize>;

            #[inline]
            fn from_c(thread: &mut Thread<'s>, Trusted(id): Self::C) -> JavaResult<Self> {
                // SAFETY: C code may pass only an id that it was given, and only while the class is loaded.
                unsafe { Self::from_bits(id as u32) }.ok_or_else(|| thread.throw_null_pointer())
            }
        }

        impl<'s> IntoC<'s> for Meta<$member> {
            type C = usize;

            #[inline]
            fn into_c(result: Option<Self>, _: &Thread<'s>) -> usize {
                result.map_or(0, |member| member.bits() as usize)
            }
        }
    )*};
}

member_ids!(Method, Field);

/// The result of a function that reports failure as `JNI_ERR`.
pub(crate) struct Status;

impl<'s> IntoC<'s> for Status {
    type C = i32;

    fn into_c(result: Option<Self>, _: &Thread<'s>) -> i32 {
        result.map_or(JNI_ERR, |Status| JNI_OK)
    }
}

/// Where C code wants a result. It is null or can be written to.
#[repr(transparent)]
pub struct Out<T>(*mut T);

impl<T> Out<T> {
    pub fn set(self, value: T) {
        if !self.0.is_null() {
            // SAFETY: the contract of the type.
            unsafe { self.0.write(value) }
        }
    }
}

/// An array in C's memory, which the function's contract requires to be as long as its other arguments say.
#[repr(transparent)]
pub struct CArray<T>(*mut T);

impl<T> CArray<T> {
    pub fn items(&self, length: usize) -> &[T] {
        if self.0.is_null() {
            return &[];
        }
        // SAFETY: the contract of the type.
        unsafe { std::slice::from_raw_parts(self.0, length) }
    }

    /// Fills the array from its start. Null takes nothing.
    pub fn write(self, items: impl IntoIterator<Item = T>) {
        if self.0.is_null() {
            return;
        }
        for (index, item) in items.into_iter().enumerate() {
            // SAFETY: the contract of the type.
            unsafe { self.0.add(index).write(item) }
        }
    }

    /// The same for a slice, with a zero after it.
    pub fn write_terminated(self, items: &[T])
    where
        T: Primitive,
    {
        if !self.0.is_null() {
            // SAFETY: the contract of the type.
            unsafe {
                self.0.copy_from(items.as_ptr(), items.len());
                self.0.add(items.len()).write(T::default());
            }
        }
    }

    /// The same for the elements of a Java array.
    pub fn fill(self, elements: Elements<T>)
    where
        T: Primitive,
    {
        if !self.0.is_null() {
            // SAFETY: the contract of the type.
            unsafe { self.0.copy_from(elements.as_ptr(), elements.len()) }
        }
    }

    /// Frees what [`copy_for_c`] made. Its contract is that C code gives back no other pointer.
    pub fn free(self) {
        // SAFETY: see above.
        unsafe { libc::free(self.0.cast()) }
    }
}

macro_rules! passed_as_they_are {
    ($($type:ident),*) => {$(
        impl<'s, T> FromC<'s> for $type<T> {
            type C = Self;

            #[inline]
            fn from_c(_: &mut Thread<'s>, value: Self) -> JavaResult<Self> {
                Ok(value)
            }
        }
    )*};
}

passed_as_they_are!(Out, CArray);

/// A copy of `items` with a zero after them, which C code keeps until it releases it. `None` if there is no memory.
pub fn copy_for_c<T: Primitive>(items: &[T]) -> Option<*mut T> {
    // SAFETY: the slice has that many items.
    unsafe { copy_from_pointer(items.as_ptr(), items.len()) }
}

/// The same for the elements of a Java array.
pub(super) fn copy_elements_for_c<T: Primitive>(elements: Elements<T>) -> Option<*mut T> {
    // SAFETY: the array has that many elements.
    unsafe { copy_from_pointer(elements.as_ptr(), elements.len()) }
}

/// # Safety
/// `count` items can be read at `first`.
unsafe fn copy_from_pointer<T: Primitive>(first: *const T, count: usize) -> Option<*mut T> {
    // SAFETY: the block has room for the items and the terminator, and is aligned for any primitive.
    unsafe {
        let copy = std::ptr::NonNull::new(libc::malloc((count + 1) * size_of::<T>()).cast::<T>())?.as_ptr();
        copy.copy_from_nonoverlapping(first, count);
        copy.add(count).write(T::default());
        Some(copy)
    }
}

/// Hands over the result of [`copy_for_c`].
pub(super) fn lend<T>(thread: &mut Thread, copy: Option<*mut T>, is_copy: Out<bool>) -> JavaResult<*mut T> {
    is_copy.set(true);
    copy.ok_or_else(|| thread.throw(Error::OUT_OF_MEMORY, "no native memory for a copy"))
}
