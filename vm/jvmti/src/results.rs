//! Handing results to C, through the pointers that follow a function's arguments.

use std::ptr::NonNull;

use bromo_engine::{Handle, HandleScope, Thread};
use bromo_layout::Address;

use super::arguments::Words;
use super::capabilities::Capabilities;
use super::error::{Code, Outcome, require};
use super::ids::{JMethod, Location};

pub(crate) type Visitor<'v, 's> = &'v mut dyn FnMut(&mut Handle<'s>);

/// A type that has the layout of its counterpart in C.
pub(crate) trait Item<'s> {
    /// Visits the references in it.
    fn objects(&mut self, _: Visitor<'_, 's>) {}
}

macro_rules! items_without_objects {
    ($($type:ty),*) => {$(
        impl Item<'_> for $type {}
    )*};
}

items_without_objects!(bool, u8, i32, i64, f32, f64, Address, Capabilities, JMethod, Location, Text);

impl<'s> Item<'s> for Handle<'s> {
    fn objects(&mut self, visit: Visitor<'_, 's>) {
        visit(self);
    }
}

impl<'s> Item<'s> for Option<Handle<'s>> {
    fn objects(&mut self, visit: Visitor<'_, 's>) {
        self.iter_mut().for_each(visit);
    }
}

/// Memory for the agent, which frees it with `Deallocate`.
pub(crate) fn allocate(size: usize) -> Outcome<NonNull<u8>> {
    // SAFETY: any size may be asked for.
    NonNull::new(unsafe { libc::malloc(size.max(1)) }.cast()).ok_or(Code::OUT_OF_MEMORY)
}

/// A string for the agent, or null. It is freed unless it is handed over.
#[derive(Default)]
#[repr(transparent)]
pub(crate) struct Text(Option<NonNull<u8>>);

impl Text {
    pub fn new(bytes: impl AsRef<[u8]>) -> Outcome<Self> {
        let copy = bromo_jni::types::copy_for_c(bytes.as_ref()).ok_or(Code::OUT_OF_MEMORY)?;
        Ok(Self(NonNull::new(copy)))
    }

    pub fn or_null(bytes: Option<impl AsRef<[u8]>>) -> Outcome<Self> {
        bytes.map_or(Ok(Self(None)), Self::new)
    }
}

impl Drop for Text {
    fn drop(&mut self) {
        // SAFETY: it is null, or from `malloc` and still this one's own.
        unsafe { libc::free(self.0.map_or(std::ptr::null_mut(), NonNull::as_ptr).cast()) };
    }
}

/// All that a function gives back.
pub(crate) trait Results<'s>: Sized {
    /// Checks the pointers, before the function does anything.
    fn check(words: &mut Words) -> Outcome {
        require(words.next() != Address::NULL, Code::NULL_POINTER)
    }

    fn objects(&mut self, visit: Visitor<'_, 's>);

    /// The pointers have been checked.
    fn write(self, words: &mut Words) -> Outcome;
}

impl<'s, T: Item<'s>> Results<'s> for T {
    fn objects(&mut self, visit: Visitor<'_, 's>) {
        Item::objects(self, visit);
    }

    fn write(self, words: &mut Words) -> Outcome {
        let place = NonNull::new(words.next().as_ptr::<T>()).ok_or(Code::NULL_POINTER)?;
        // SAFETY: the contract of `Words`.
        unsafe { place.write(self) };
        Ok(())
    }
}

/// A new array, without its length.
pub(crate) struct Array<T>(pub Vec<T>);

impl<T> Array<T> {
    /// Moves the items to memory for the agent, which has `extra` bytes more.
    pub fn hand_over(self, extra: usize) -> Outcome<NonNull<T>> {
        let start = allocate(size_of_val(&self.0[..]) + extra)?.cast::<T>();
        for (index, item) in self.0.into_iter().enumerate() {
            // SAFETY: there is room for all items, and `malloc` aligns for any of them.
            unsafe { start.add(index).write(item) };
        }
        Ok(start)
    }
}

impl<'s, T: Item<'s>> Results<'s> for Array<T> {
    fn objects(&mut self, visit: Visitor<'_, 's>) {
        self.0.iter_mut().for_each(|item| Item::objects(item, visit));
    }

    fn write(self, words: &mut Words) -> Outcome {
        Address::of(self.hand_over(0)?.as_ptr()).write(words)
    }
}

/// A count, and then a new array.
impl<'s, T: Item<'s>> Results<'s> for Vec<T> {
    fn check(words: &mut Words) -> Outcome {
        <(i32, Array<T>)>::check(words)
    }

    fn objects(&mut self, visit: Visitor<'_, 's>) {
        self.iter_mut().for_each(|item| Item::objects(item, visit));
    }

    fn write(self, words: &mut Words) -> Outcome {
        (self.len() as i32, Array(self)).write(words)
    }
}

/// A result whose one pointer may be null.
pub(crate) struct Optional<T>(pub T);

impl<'s, T: Results<'s>> Results<'s> for Optional<T> {
    fn check(words: &mut Words) -> Outcome {
        words.next();
        Ok(())
    }

    fn objects(&mut self, visit: Visitor<'_, 's>) {
        self.0.objects(visit);
    }

    fn write(self, words: &mut Words) -> Outcome {
        if words.clone().next() == Address::NULL { Self::check(words) } else { self.0.write(words) }
    }
}

impl<'s> Results<'s> for () {
    fn check(_: &mut Words) -> Outcome {
        Ok(())
    }

    fn objects(&mut self, _: Visitor<'_, 's>) {}

    fn write(self, _: &mut Words) -> Outcome {
        Ok(())
    }
}

macro_rules! tuples {
    ($(($($type:ident $index:tt),*))*) => {$(
        impl<'s, $($type: Results<'s>),*> Results<'s> for ($($type,)*) {
            fn check(words: &mut Words) -> Outcome {
                $($type::check(words)?;)*
                Ok(())
            }

            fn objects(&mut self, visit: Visitor<'_, 's>) {
                $(self.$index.objects(visit);)*
            }

            fn write(self, words: &mut Words) -> Outcome {
                $(self.$index.write(words)?;)*
                Ok(())
            }
        }
    )*};
}

tuples!((A 0, B 1) (A 0, B 1, C 2));

/// Checks the pointers for the results of `work`, and then runs it.
pub(crate) fn checked<'s, R: Results<'s>>(words: &Words, work: impl FnOnce() -> Outcome<R>) -> Outcome<R> {
    R::check(&mut words.clone()).and_then(|()| work())
}

/// Runs a function, and writes its results. Of the local references that it has made, only those stay.
pub(crate) fn answer<'s, R: Results<'s>>(
    thread: &mut Thread<'s>,
    words: &mut Words,
    function: impl FnOnce(&mut Thread<'s>, &mut Words) -> Outcome<R>,
) -> Outcome {
    let mark = thread.local_handles().top();
    let (mut results, mut kept) = (function(thread, words), Vec::new());
    // SAFETY: there is no safepoint here, and each handle of the results is replaced before it is used again.
    unsafe {
        results.iter_mut().for_each(|results| results.objects(&mut |object| kept.push(object.raw(thread))));
        thread.local_handles().truncate(mark);
    }
    let (mut results, mut kept) = (results?, kept.into_iter());
    results.objects(&mut |object| {
        if let Some(next) = kept.next() {
            // SAFETY: the slot is a local handle of the agent's current frame.
            *object = unsafe { Handle::of_root(thread.mutator().handles.push_or_reuse(next)) };
        }
    });
    results.write(words)
}
