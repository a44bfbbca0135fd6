//! Entering the VM from C: the glue that JNI and the `JVM_*` functions share.

use std::ffi::{CStr, c_char};

use bromo_engine::execution::exceptions::Error;
use bromo_engine::objects::HandleMark;
use bromo_engine::threads::ThreadData;
use bromo_engine::{Handle, JavaResult, Thread};
use bromo_layout::{Address, Cell, ClassId};

/// A `JNIEnv*`, which is the address of the thread's block. C code has one only on its own thread, while that is safe.
#[derive(Clone, Copy)]
#[repr(transparent)]
pub struct Env(Address);

impl Env {
    pub fn of(thread: &ThreadData) -> Self {
        Self(Address::of(&thread.block))
    }

    /// For the functions that C calls without one.
    pub fn current() -> Option<Self> {
        ThreadData::current().map(Self::of)
    }

    /// Runs `work` with the thread running. The local handles that it makes stay.
    #[inline]
    pub fn running<R>(self, work: impl FnOnce(&mut Thread) -> R) -> R {
        // SAFETY: the contract of the type, and the functions that C calls only pass the result on.
        unsafe { crate::x64::entering_vm(ThreadData::from_block(self.0), || self.running_in_callers_mode(work)) }
    }

    /// The same under the caller's floating-point mode, which takes time to check. It is for work that only moves bits.
    #[inline(always)]
    pub fn running_in_callers_mode<R>(self, work: impl FnOnce(&mut Thread) -> R) -> R {
        // SAFETY: the contract of the type.
        let mut thread = unsafe { ThreadData::from_block(self.0).resume() };
        let result = work(&mut thread);
        thread.suspend();
        result
    }

    /// Runs `work` in a scope of its own. If it throws, the exception stays pending and C gets zero.
    #[inline]
    pub fn enter<R: IntoC>(self, work: impl FnOnce(&mut Thread) -> JavaResult<R>) -> R::C {
        self.running(|thread| in_scope(thread, work))
    }

    /// The same for work that only moves bits, unless the caller has made a mistake.
    #[inline]
    pub fn enter_in_callers_mode<R: IntoC>(self, work: impl FnOnce(&mut Thread) -> JavaResult<R>) -> R::C {
        self.running_in_callers_mode(|thread| in_scope(thread, work))
    }
}

#[inline(always)]
fn in_scope<R: IntoC>(thread: &mut Thread, work: impl FnOnce(&mut Thread) -> JavaResult<R>) -> R::C {
    let mark = thread.handle_mark();
    let result = work(thread).ok();
    R::leave(result, thread, mark)
}

/// A parameter of a function that C calls.
pub trait FromC: Sized {
    type C;

    fn from_c(thread: &mut Thread, value: Self::C) -> JavaResult<Self>;
}

/// Its result.
pub trait IntoC: Sized {
    type C;

    /// Drops the local handles made since `mark`, but for the result's own.
    fn leave(result: Option<Self>, thread: &mut Thread, mark: HandleMark) -> Self::C;
}

macro_rules! plain {
    ($($(#[$generic:ident])? $type:ty = $zero:expr;)*) => {$(
        impl$(<$generic>)? FromC for $type {
            type C = Self;

            #[inline]
            fn from_c(_: &mut Thread, value: Self) -> JavaResult<Self> {
                Ok(value)
            }
        }

        impl$(<$generic>)? IntoC for $type {
            type C = Self;

            #[inline]
            fn leave(result: Option<Self>, thread: &mut Thread, mark: HandleMark) -> Self {
                thread.release_handles(mark, None);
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

impl FromC for bool {
    type C = u8;

    #[inline]
    fn from_c(_: &mut Thread, value: u8) -> JavaResult<Self> {
        Ok(value != 0)
    }
}

impl IntoC for bool {
    type C = u8;

    #[inline]
    fn leave(result: Option<Self>, thread: &mut Thread, mark: HandleMark) -> u8 {
        u8::leave(result.map(u8::from), thread, mark)
    }
}

/// A global reference is copied to a local one, since a weak one may be cleared at any safepoint.
impl FromC for Option<Handle> {
    type C = Self;

    #[inline]
    fn from_c(thread: &mut Thread, value: Self) -> JavaResult<Self> {
        Ok(value.and_then(|handle| match Cell::from_address(handle.slot().address()) {
            Some(cell) => thread.load_weak(cell.slot()),
            None => handle.slot().load().map(|_| handle),
        }))
    }
}

impl IntoC for Option<Handle> {
    type C = Self;

    #[inline]
    fn leave(result: Option<Self>, thread: &mut Thread, mark: HandleMark) -> Self {
        thread.release_handles(mark, result.flatten())
    }
}

/// Null is a `NullPointerException`.
impl FromC for Handle {
    type C = Option<Self>;

    #[inline]
    fn from_c(thread: &mut Thread, value: Option<Self>) -> JavaResult<Self> {
        Option::from_c(thread, value)?.ok_or_else(|| thread.throw_null_pointer())
    }
}

impl IntoC for Handle {
    type C = Option<Self>;

    #[inline]
    fn leave(result: Option<Self>, thread: &mut Thread, mark: HandleMark) -> Option<Self> {
        thread.release_handles(mark, result)
    }
}

/// A `jclass`.
impl FromC for ClassId {
    type C = Option<Handle>;

    #[inline]
    fn from_c(thread: &mut Thread, value: Option<Handle>) -> JavaResult<Self> {
        let mirror = Handle::from_c(thread, value)?;
        mirror.mirrored_class(thread).ok_or_else(|| thread.throw(Error::ILLEGAL_ARGUMENT, "not a class"))
    }
}

impl IntoC for Option<ClassId> {
    type C = Option<Handle>;

    #[inline]
    fn leave(result: Option<Self>, thread: &mut Thread, mark: HandleMark) -> Option<Handle> {
        let mirror = result.flatten().map(|class| thread.mirror(class));
        thread.release_handles(mark, mirror)
    }
}

/// A C string without its terminator, for the length of the call.
impl FromC for Option<&[u8]> {
    type C = *const c_char;

    fn from_c(_: &mut Thread, value: *const c_char) -> JavaResult<Self> {
        // SAFETY: the functions that take one are documented to want null or a terminated string.
        Ok((!value.is_null()).then(|| unsafe { CStr::from_ptr(value) }.to_bytes()))
    }
}

/// Defines functions that C calls with a `JNIEnv*`. Each body has the running thread, and gives a [`JavaResult`].
macro_rules! entries {
    ($(
        $(#[$attribute:meta])*
        fn $name:ident($thread:pat_param $(, $parameter:ident: $type:ty)* $(,)?) -> $result:ty $body:block
    )*) => {$(
        $(#[$attribute])*
        #[allow(non_snake_case, clippy::too_many_arguments)]
        pub(crate) extern "C" fn $name(
            env: $crate::entry::Env,
            $($parameter: <$type as $crate::entry::FromC>::C),*
        ) -> <$result as $crate::entry::IntoC>::C {
            env.enter::<$result>(|thread| {
                $(let $parameter = <$type as $crate::entry::FromC>::from_c(thread, $parameter)?;)*
                let $thread = thread;
                $body
            })
        }
    )*};
}

/// The same, for functions that the JDK's libraries find by name.
macro_rules! exports {
    ($($(#[$attribute:meta])* fn $name:ident $parameters:tt -> $result:ty $body:block)*) => {
        entries! { $($(#[$attribute])* #[unsafe(no_mangle)] fn $name $parameters -> $result $body)* }
    };
}
