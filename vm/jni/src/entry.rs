//! Entering the VM from C: the glue that JNI and the `JVM_*` functions share.

use std::ffi::{CStr, c_char};
use std::marker::PhantomData;

use bromo_engine::errors::Error;
use bromo_engine::threads::ThreadData;
use bromo_engine::{Handle, HandleScope, JavaResult, Thread};
use bromo_layout::{Address, Cell, ClassId};

/// A `JNIEnv*`, which is the address of the thread's block. C code has one only on its own thread, while that is safe.
///
/// It is the right to enter the VM once. `'s` is that call from C, and the scope of the handles that go in and out.
#[repr(transparent)]
pub struct Env<'s>(Address, PhantomData<Handle<'s>>);

impl<'s> Env<'s> {
    /// # Safety
    /// It is used only on that thread, while the thread is safe.
    pub unsafe fn of(thread: &ThreadData) -> Self {
        Self(thread.block_address(), PhantomData)
    }

    /// For the functions that C calls without one.
    ///
    /// # Safety
    /// The calling thread is safe, and `'s` ends with the call from C.
    pub unsafe fn current() -> Option<Self> {
        // SAFETY: the caller's contract.
        ThreadData::current().map(|thread| unsafe { Self::of(thread) })
    }

    /// Runs `work` with the thread running. The local handles that it makes stay.
    #[inline]
    pub fn running<R>(self, work: impl FnOnce(&mut Thread<'s>) -> R) -> R {
        // SAFETY: the contract of the type, and the functions that C calls only pass the result on.
        unsafe {
            crate::x64::float_mode::entering_vm(ThreadData::from_block(self.0), || self.running_in_callers_mode(work))
        }
    }

    /// The same under the caller's floating-point mode, which takes time to check. It is for work that only moves bits.
    #[inline(always)]
    pub fn running_in_callers_mode<R>(self, work: impl FnOnce(&mut Thread<'s>) -> R) -> R {
        // SAFETY: the contract of the type.
        let mut thread = unsafe { ThreadData::from_block(self.0).resume() };
        let result = work(&mut thread);
        thread.suspend();
        result
    }

    /// The same for work that only reads, and makes no handle. It does not use up the right to enter.
    #[inline(always)]
    pub(crate) fn peek<R>(&mut self, work: impl FnOnce(&Thread<'s>) -> R) -> R {
        Self(self.0, PhantomData).running_in_callers_mode(|thread| work(thread))
    }

    /// Runs `work` in a scope of its own. If it throws, the exception stays pending and C gets zero.
    #[inline]
    pub fn enter<R: IntoC<'s>>(self, work: impl FnOnce(&mut Thread<'s>) -> JavaResult<R>) -> R::C {
        self.running(|thread| in_scope(thread, work))
    }

    /// The same for work that only moves bits, unless the caller has made a mistake.
    #[inline]
    pub fn enter_in_callers_mode<R: IntoC<'s>>(self, work: impl FnOnce(&mut Thread<'s>) -> JavaResult<R>) -> R::C {
        self.running_in_callers_mode(|thread| in_scope(thread, work))
    }
}

#[inline(always)]
fn in_scope<'s, R: IntoC<'s>>(thread: &mut Thread<'s>, work: impl FnOnce(&mut Thread<'s>) -> JavaResult<R>) -> R::C {
    let mark = thread.local_handles().top();
    let result = work(thread).ok();
    let mut value = R::into_c(result, thread);
    let mut none = None;
    let kept = value.as_handle().unwrap_or(&mut none);
    // SAFETY: the mark is that of this call from C, whose `Env` has been used up, and only `kept` goes back.
    *kept = unsafe { thread.release_handles(mark, *kept) };
    value
}

/// A pointer or an id, of which C code has promised that it is valid. Other crates cannot make one.
#[derive(Clone, Copy)]
#[repr(transparent)]
pub struct Trusted<T>(pub(crate) T);

/// A parameter of a function that C calls.
pub trait FromC<'s>: Sized {
    type C;

    fn from_c(thread: &mut Thread<'s>, value: Self::C) -> JavaResult<Self>;
}

/// Its result.
pub trait IntoC<'s>: Sized {
    type C: CResult<'s>;

    /// Zero if there is no result.
    fn into_c(result: Option<Self>, thread: &Thread<'s>) -> Self::C;
}

/// A result as C gets it.
pub trait CResult<'s>: Sized {
    /// The local handle that it is, which must outlive the call's others.
    #[inline]
    fn as_handle(&mut self) -> Option<&mut Option<Handle<'s>>> {
        None
    }
}

impl<'s> CResult<'s> for Option<Handle<'s>> {
    #[inline]
    fn as_handle(&mut self) -> Option<&mut Self> {
        Some(self)
    }
}

macro_rules! plain {
    ($($(#[$generic:ident])? $type:ty = $zero:expr;)*) => {$(
        impl<'s, $($generic)?> FromC<'s> for $type {
            type C = Self;

            #[inline]
            fn from_c(_: &mut Thread<'s>, value: Self) -> JavaResult<Self> {
                Ok(value)
            }
        }

        impl<$($generic)?> CResult<'_> for $type {}

        impl<'s, $($generic)?> IntoC<'s> for $type {
            type C = Self;

            #[inline]
            fn into_c(result: Option<Self>, _: &Thread<'s>) -> Self {
                result.unwrap_or($zero)
            }
        }
    )*};
}

plain! {
    () = ();
    u8 = 0;
    i8 = 0;
    u16 = 0;
    i16 = 0;
    i32 = 0;
    i64 = 0;
    usize = 0;
    f32 = 0.0;
    f64 = 0.0;
    #[T] *const T = std::ptr::null();
    #[T] *mut T = std::ptr::null_mut();
}

impl<'s> FromC<'s> for bool {
    type C = u8;

    #[inline]
    fn from_c(_: &mut Thread<'s>, value: u8) -> JavaResult<Self> {
        Ok(value != 0)
    }
}

impl<'s> IntoC<'s> for bool {
    type C = u8;

    #[inline]
    fn into_c(result: Option<Self>, _: &Thread<'s>) -> u8 {
        result.map_or(0, u8::from)
    }
}

/// A global reference is copied to a local one, since a weak one may be cleared at any safepoint.
impl<'s> FromC<'s> for Option<Handle<'s>> {
    type C = Self;

    #[inline]
    fn from_c(thread: &mut Thread<'s>, value: Self) -> JavaResult<Self> {
        Ok(value.and_then(|handle| match Cell::from_address(handle.root_address()) {
            Some(cell) => thread.load_cell(cell),
            None => Some(handle).filter(|handle| !handle.is_cleared()),
        }))
    }
}

impl<'s> IntoC<'s> for Option<Handle<'s>> {
    type C = Self;

    #[inline]
    fn into_c(result: Option<Self>, _: &Thread<'s>) -> Self {
        result.flatten()
    }
}

/// Null is a `NullPointerException`.
impl<'s> FromC<'s> for Handle<'s> {
    type C = Option<Self>;

    #[inline]
    fn from_c(thread: &mut Thread<'s>, value: Option<Self>) -> JavaResult<Self> {
        Option::from_c(thread, value)?.ok_or_else(|| thread.throw_null_pointer())
    }
}

impl<'s> IntoC<'s> for Handle<'s> {
    type C = Option<Self>;

    #[inline]
    fn into_c(result: Option<Self>, _: &Thread<'s>) -> Option<Self> {
        result
    }
}

/// A `jclass`.
impl<'s> FromC<'s> for ClassId {
    type C = Option<Handle<'s>>;

    #[inline]
    fn from_c(thread: &mut Thread<'s>, value: Option<Handle<'s>>) -> JavaResult<Self> {
        let mirror = Handle::from_c(thread, value)?;
        mirror.mirrored_class(thread).ok_or_else(|| thread.throw(Error::ILLEGAL_ARGUMENT, "not a class"))
    }
}

impl<'s> IntoC<'s> for Option<ClassId> {
    type C = Option<Handle<'s>>;

    #[inline]
    fn into_c(result: Option<Self>, thread: &Thread<'s>) -> Self::C {
        result.flatten().map(|class| thread.mirror(class))
    }
}

/// A C string without its terminator, for the length of the call.
impl<'s> FromC<'s> for Option<&'s [u8]> {
    type C = Trusted<*const c_char>;

    fn from_c(_: &mut Thread<'s>, Trusted(value): Self::C) -> JavaResult<Self> {
        // SAFETY: the functions that take one are documented to want null or a terminated string.
        Ok((!value.is_null()).then(|| unsafe { CStr::from_ptr(value) }.to_bytes()))
    }
}

/// Defines functions that C calls with a `JNIEnv*`. Each body has the running thread, and gives a [`JavaResult`].
/// The scope of its handles is `'s`. A first line of `enter_in_callers_mode:` has them all enter that way.
#[macro_export]
macro_rules! entries {
    ($enter:ident: $(
        $(#[$attribute:meta])*
        fn $name:ident($thread:pat_param $(, $parameter:ident: $type:ty)* $(,)?) -> $result:ty $body:block
    )*) => {$(
        $(#[$attribute])*
        #[allow(non_snake_case, clippy::too_many_arguments)]
        pub(crate) extern "C" fn $name<'s>(
            env: $crate::entry::Env<'s>,
            $($parameter: <$type as $crate::entry::FromC<'s>>::C),*
        ) -> <$result as $crate::entry::IntoC<'s>>::C {
            env.$enter::<$result>(|thread| {
                $(let $parameter = <$type as $crate::entry::FromC<'s>>::from_c(thread, $parameter)?;)*
                let $thread = thread;
                $body
            })
        }
    )*};
    ($($functions:tt)*) => {
        $crate::entries! { enter: $($functions)* }
    };
}

/// The same, for functions that the JDK's libraries find by name.
#[macro_export]
macro_rules! exports {
    ($($(#[$attribute:meta])* fn $name:ident $parameters:tt -> $result:ty $body:block)*) => {
        $crate::entries! { $($(#[$attribute])* #[unsafe(no_mangle)] fn $name $parameters -> $result $body)* }
    };
}
