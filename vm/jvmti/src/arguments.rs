//! Reading and checking the arguments of a call from C.
//!
//! Linux passes integers and floating-point numbers in separate registers. So one signature, with five integers and a
//! double, receives the arguments of every function of the interface.

use std::ffi::CStr;

use bromo_engine::{Handle, Thread};
use bromo_jdk::ThreadGroup;
use bromo_layout::{Address, BodyId, ClassId, FieldId};

use super::environment::Jvmti;
use super::error::{Code, Outcome, require};
use super::ids::JMethod;
use super::target::Target;

/// The arguments that have yet to be read.
#[derive(Clone)]
pub(crate) struct Words {
    pub environment: Jvmti,
    integers: std::array::IntoIter<usize, 5>,
    float: f64,
}

impl Words {
    /// # Safety
    /// They are read as the types that `jvmti.h` gives them, and their pointers are null or valid during the call.
    pub unsafe fn new(environment: Jvmti, integers: [usize; 5], float: f64) -> Self {
        Self { environment, integers: integers.into_iter(), float }
    }

    pub fn next(&mut self) -> Address {
        Address(self.integers.next().unwrap_or(0))
    }
}

/// An argument that can be read outside the VM.
pub(crate) trait Plain: Sized {
    fn take(words: &mut Words) -> Outcome<Self>;
}

macro_rules! plain {
    ($($type:ty = |$words:ident| $value:expr;)*) => {$(
        impl Plain for $type {
            fn take($words: &mut Words) -> Outcome<Self> {
                Ok($value)
            }
        }
    )*};
}

plain! {
    Jvmti = |words| words.environment;
    Address = |words| words.next();
    bool = |words| words.next().0 as u8 != 0;
    i32 = |words| words.next().0 as i32;
    i64 = |words| words.next().0 as i64;
    f32 = |words| f32::from_bits(words.float.to_bits() as u32);
    f64 = |words| words.float;
}

/// A string in C's memory, which is good during the call.
#[derive(Clone, Copy)]
#[repr(transparent)]
pub(crate) struct CText(Address);

impl CText {
    pub fn bytes(&self) -> Outcome<&[u8]> {
        require(self.0 != Address::NULL, Code::NULL_POINTER)?;
        // SAFETY: the contract of `Words`.
        Ok(unsafe { CStr::from_ptr(self.0.as_ptr()) }.to_bytes())
    }
}

impl Plain for CText {
    fn take(words: &mut Words) -> Outcome<Self> {
        Ok(Self(words.next()))
    }
}

/// Items in C's memory, which are good during the call. Other arguments say how many there are.
#[repr(transparent)]
pub(crate) struct Pointer<T>(*mut T);

impl<T: Copy> Pointer<T> {
    pub fn is_null(&self) -> bool {
        self.0.is_null()
    }

    pub fn first(&self) -> Outcome<T> {
        Ok(self.items(1)?[0])
    }

    pub fn items(&self, count: i32) -> Outcome<&[T]> {
        let count = usize::try_from(count).map_err(|_| Code::ILLEGAL_ARGUMENT)?;
        require(!self.is_null(), Code::NULL_POINTER)?;
        // SAFETY: the contract of `Words`.
        Ok(unsafe { std::slice::from_raw_parts(self.0, count) })
    }

    /// Fills it from its start.
    pub fn write(&self, items: &[T]) -> Outcome {
        require(!self.is_null(), Code::NULL_POINTER)?;
        // SAFETY: the contract of `Words`.
        unsafe { self.0.copy_from_nonoverlapping(items.as_ptr(), items.len()) };
        Ok(())
    }
}

impl Pointer<u8> {
    /// For memory that the agent has been given, and gives back.
    pub fn free(self) {
        // SAFETY: the contract of `Words`, and all such memory is from `malloc`.
        unsafe { libc::free(self.0.cast()) };
    }
}

impl<T> Clone for Pointer<T> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<T> Copy for Pointer<T> {}

impl<T> Plain for Pointer<T> {
    fn take(words: &mut Words) -> Outcome<Self> {
        Ok(Self(words.next().as_ptr()))
    }
}

/// A `jobject` that lies in C's memory.
#[derive(Clone, Copy)]
#[repr(transparent)]
pub(crate) struct JObject(Address);

impl JObject {
    pub fn local<'s>(self, thread: &mut Thread<'s>) -> Option<Handle<'s>> {
        // SAFETY: the contract of `Words`.
        unsafe { bromo_jni::local_from_bits(thread, self.0.0 as u64) }
    }

    /// It stays loaded until the current scope ends.
    pub fn class(self, thread: &mut Thread) -> Outcome<ClassId> {
        self.local(thread).and_then(|mirror| mirror.mirrored_class(thread)).ok_or(Code::INVALID_CLASS)
    }
}

/// An argument of a function that enters the VM.
pub(crate) trait Argument<'s>: Sized {
    fn take(thread: &mut Thread<'s>, words: &mut Words) -> Outcome<Self>;
}

impl<'s, T: Plain> Argument<'s> for T {
    fn take(_: &mut Thread<'s>, words: &mut Words) -> Outcome<Self> {
        <T as Plain>::take(words)
    }
}

impl<'s> Argument<'s> for Option<Handle<'s>> {
    fn take(thread: &mut Thread<'s>, words: &mut Words) -> Outcome<Self> {
        Ok(JObject(words.next()).local(thread))
    }
}

impl<'s> Argument<'s> for Handle<'s> {
    fn take(thread: &mut Thread<'s>, words: &mut Words) -> Outcome<Self> {
        JObject(words.next()).local(thread).ok_or(Code::INVALID_OBJECT)
    }
}

impl<'s> Argument<'s> for ClassId {
    fn take(thread: &mut Thread<'s>, words: &mut Words) -> Outcome<Self> {
        JObject(words.next()).class(thread)
    }
}

impl<'s> Argument<'s> for BodyId {
    fn take(thread: &mut Thread<'s>, words: &mut Words) -> Outcome<Self> {
        JMethod(words.next().0).body(thread).ok_or(Code::INVALID_METHODID)
    }
}

/// A class, and then the id of a field that it has.
impl<'s> Argument<'s> for FieldId {
    fn take(thread: &mut Thread<'s>, words: &mut Words) -> Outcome<Self> {
        let (class, id) = (JObject(words.next()).class(thread)?, words.next());
        let mut fields = class.ancestry().chain(class.all_interfaces.iter().copied()).flat_map(|it| it.fields.ids());
        fields.find(|field| field.bits() as usize == id.0).ok_or(Code::INVALID_FIELDID)
    }
}

/// One that is alive. Null stands for the current thread.
impl<'s> Argument<'s> for Target<'s> {
    fn take(thread: &mut Thread<'s>, words: &mut Words) -> Outcome<Self> {
        let object = JObject(words.next()).local(thread);
        Self::alive(thread, object)
    }
}

impl<'s> Argument<'s> for ThreadGroup<'s> {
    fn take(thread: &mut Thread<'s>, words: &mut Words) -> Outcome<Self> {
        let object = JObject(words.next()).local(thread);
        object.and_then(|object| Self::new(thread, object)).ok_or(Code::INVALID_THREAD_GROUP)
    }
}
