//! Native methods: binding them, reading their arguments, and calling them.

use std::marker::PhantomData;
use std::sync::atomic::Ordering;

use bromo_classfile::descriptor;
use bromo_layout::frame::unoptimized;
use bromo_layout::{Address, BasicType, BodyId, ClassId, LoaderId, MethodId};
pub use bromo_runtime::{ForeignPlace, JniCall};
use bromo_runtime::{NativeCall, NativeTarget};

use crate::errors::Error;
use crate::stack::frames::{self, Frame, FrameKind, FramePointer};
use crate::{Handle, JavaResult, Thread, ThreadData, Thrown, Value, Vm, compilation, monitors};

/// What a native method is bound to.
pub struct NativeCode {
    closure: Box<dyn Send + Sync>,
    /// [`enter`], for the closure's type.
    entry: unsafe extern "C" fn(Address, Address, Address) -> u64,
    /// What a stub calls, if the method may have one.
    target: Option<NativeTarget>,
}

impl NativeCode {
    pub fn new<Closure>(closure: Closure) -> Self
    where
        Closure: for<'s> Fn(&mut Thread<'s>, Arguments<'s>) -> JavaResult<Value<'s>> + Send + Sync + 'static,
    {
        let closure = Box::new(closure);
        let (function, context) = (Address::of(enter::<Closure> as *const ()), Address::of(&raw const *closure));
        Self { closure, entry: enter::<Closure>, target: Some(NativeTarget::Runtime { function, context }) }
    }

    /// For code that may move its caller's frames to the heap, which only the slow path allows for.
    pub fn without_stub(self) -> Self {
        Self { target: None, ..self }
    }

    /// Has a stub call C itself.
    ///
    /// # Safety
    /// The closure makes the same call.
    pub unsafe fn with_direct_call(self, call: JniCall) -> Self {
        Self { target: Some(NativeTarget::Jni(call)), ..self }
    }

    /// The method of `frame` is bound to this code.
    #[inline]
    fn run<'s>(&self, thread: &mut Thread<'s>, frame: &Frame) -> JavaResult<Value<'s>> {
        let closure = Address::of((&raw const *self.closure).cast::<()>());
        // SAFETY: the entry is this closure's, and returns the method's result with no safepoint after it.
        unsafe {
            let bits = (self.entry)(thread.block_address(), closure, frame.pointer.0);
            outcome(thread, frame.body(), bits)
        }
    }
}

/// See [`NativeTarget::Runtime`].
///
/// # Safety
/// The thread of `block` is the calling one, and is running. Its newest frame is at `frame`, and its method is bound to
/// the `Closure` at `closure`.
unsafe extern "C" fn enter<Closure>(block: Address, closure: Address, frame: Address) -> u64
where
    Closure: for<'s> Fn(&mut Thread<'s>, Arguments<'s>) -> JavaResult<Value<'s>>,
{
    // SAFETY: the caller's contract.
    let (mut thread, closure) =
        unsafe { (Thread::assume_running(ThreadData::from_block(block)), &*closure.as_ptr::<Closure>()) };
    thread.scope(|thread| {
        let arguments = Arguments { frame: FramePointer(frame), next: 0, scope: PhantomData };
        closure(thread, arguments).map_or(0, |result| result.to_bits(thread))
    })
}

/// How a call of a native method has ended.
///
/// # Safety
/// Unless an exception is pending, `bits` is the result, and no safepoint has made it stale.
#[inline]
pub(super) unsafe fn outcome<'s>(thread: &Thread<'s>, body: BodyId, bits: u64) -> JavaResult<Value<'s>> {
    // SAFETY: the caller's contract.
    if thread.has_exception() { Err(Thrown) } else { Ok(unsafe { Value::from_bits(thread, body.result, bits) }) }
}

/// The arguments of a native method, the receiver first, as they lie in its frame. They are read in order, by type.
pub struct Arguments<'s> {
    frame: FramePointer,
    next: i32,
    scope: PhantomData<Handle<'s>>,
}

impl<'s> Arguments<'s> {
    #[inline]
    fn advance(&mut self, basic_type: BasicType) -> i32 {
        let offset = unoptimized::slot(self.next);
        self.next += basic_type.slots() as i32;
        offset
    }

    #[inline]
    pub fn next_bits(&mut self, basic_type: BasicType) -> u64 {
        self.frame.word(self.advance(basic_type)).get()
    }

    /// The frame's own slot serves as the handle.
    #[inline]
    pub fn next_object(&mut self) -> Option<Handle<'s>> {
        let slot = self.frame.reference(self.advance(BasicType::Reference));
        // SAFETY: the references among a native frame's locals are roots until it returns.
        slot.load().map(|_| unsafe { Handle::of_root(slot) })
    }
}

/// A type that a native method written in Rust can take.
pub trait Argument {
    /// The same type, with its handles in scope `'s`.
    type In<'s>;

    fn take<'s>(thread: &mut Thread<'s>, arguments: &mut Arguments<'s>) -> JavaResult<Self::In<'s>>;
}

/// A type that it can return.
pub trait Returned {
    /// The same type, with its handles in scope `'s`.
    type In<'s>: Into<Value<'s>>;
}

macro_rules! returned_types {
    ($($type:ty => $scoped:ty,)*) => {$(
        impl Returned for $type {
            type In<'s> = $scoped;
        }
    )*};
}

returned_types! {
    () => (),
    bool => bool,
    i32 => i32,
    i64 => i64,
    Handle<'_> => Handle<'s>,
    Option<Handle<'_>> => Option<Handle<'s>>,
    Value<'_> => Value<'s>,
}

macro_rules! primitive_arguments {
    ($($type:ty: $basic_type:ident, $convert:expr;)*) => {$(
        impl Argument for $type {
            type In<'s> = Self;

            #[inline]
            fn take<'s>(_: &mut Thread<'s>, arguments: &mut Arguments<'s>) -> JavaResult<Self> {
                Ok($convert(arguments.next_bits(BasicType::$basic_type)))
            }
        }
    )*};
}

primitive_arguments! {
    bool: Boolean, |bits| bits as u8 != 0;
    i32: Int, |bits| bits as i32;
    i64: Long, |bits| bits as i64;
}

impl Argument for Option<Handle<'_>> {
    type In<'s> = Option<Handle<'s>>;

    #[inline]
    fn take<'s>(_: &mut Thread<'s>, arguments: &mut Arguments<'s>) -> JavaResult<Self::In<'s>> {
        Ok(arguments.next_object())
    }
}

/// Null is a `NullPointerException`.
impl Argument for Handle<'_> {
    type In<'s> = Handle<'s>;

    #[inline]
    fn take<'s>(thread: &mut Thread<'s>, arguments: &mut Arguments<'s>) -> JavaResult<Self::In<'s>> {
        arguments.next_object().ok_or_else(|| thread.throw_null_pointer())
    }
}

/// A `java.lang.Class`.
impl Argument for ClassId {
    type In<'s> = Self;

    #[inline]
    fn take<'s>(thread: &mut Thread<'s>, arguments: &mut Arguments<'s>) -> JavaResult<Self> {
        let mirror = Handle::take(thread, arguments)?;
        mirror.mirrored_class(thread).ok_or_else(|| thread.throw(Error::ILLEGAL_ARGUMENT, "not a class"))
    }
}

/// A function of a thread and [`Argument`]s, which match the first of a native method's.
pub trait NativeFunction<Signature> {
    fn into_code(self) -> NativeCode;
}

/// The same for the handles of one scope. A function that suits every scope cannot keep a handle beyond its call.
pub trait ScopedFunction<'s, Signature> {
    fn call_in(&self, thread: &mut Thread<'s>, arguments: Arguments<'s>) -> JavaResult<Value<'s>>;
}

macro_rules! native_functions {
    ($(($($parameter:ident)*))*) => {$(
        impl<'s, Function, Output, $($parameter: Argument),*> ScopedFunction<'s, (Output, $($parameter),*)> for Function
        where
            Function: Fn(&mut Thread<'s>, $($parameter::In<'s>),*) -> JavaResult<Output::In<'s>>,
            Output: Returned,
        {
            #[allow(non_snake_case, unused_mut, unused_variables)]
            #[inline]
            fn call_in(&self, thread: &mut Thread<'s>, mut arguments: Arguments<'s>) -> JavaResult<Value<'s>> {
                $(let $parameter = $parameter::take(thread, &mut arguments)?;)*
                self(thread, $($parameter),*).map(Into::into)
            }
        }

        impl<Function, Output, $($parameter),*> NativeFunction<(Output, $($parameter),*)> for Function
        where
            // This bound only lets the signature be inferred.
            Function: Fn(&mut Thread<'static>, $($parameter),*) -> JavaResult<Output>,
            Function: for<'s> ScopedFunction<'s, (Output, $($parameter),*)> + Send + Sync + 'static,
        {
            fn into_code(self) -> NativeCode {
                NativeCode::new(move |thread, arguments| self.call_in(thread, arguments))
            }
        }
    )*};
}

native_functions!(() (A) (A B) (A B C) (A B C D) (A B C D E) (A B C D E F) (A B C D E F G));

/// Binds a native method, in place of what it was bound to.
///
/// # Safety
/// `code` reads only the method's own arguments, each as its declared type, and returns a value of the declared type. If
/// the method is the JDK's, `code` does what the JDK relies on.
pub unsafe fn bind(method: MethodId, code: NativeCode) {
    method.binding.store(Vm::get().execution.natives.add(method.class(), code), Ordering::Release);
}

/// The same for a C function that a library registers. `make` is not called again for the same one.
///
/// # Safety
/// As for [`bind`], for the code that `make` returns.
pub unsafe fn register(method: MethodId, function: Address, make: impl FnOnce() -> NativeCode) {
    // The JDK registers its own once, at every start.
    if method.class().loader == LoaderId::BOOT && method.binding.load(Ordering::Acquire) == 0 {
        // SAFETY: the caller's contract.
        return unsafe { bind(method, make()) };
    }
    method.binding.store(Vm::get().execution.natives.add_once(method, function, make), Ordering::Release);
}

/// Has the method looked up again when it is next called.
pub fn unbind(method: MethodId) {
    method.binding.store(0, Ordering::Release);
}

/// Whether `root` is the handle of an argument of a native method that the thread is in.
pub fn is_argument(thread: &Thread, root: Address) -> bool {
    let is_native = |frame: &Frame| matches!(frame.kind(), FrameKind::Unoptimized) && frame.body().flags.is_native();
    frames::walk(thread).filter(is_native).any(|frame| {
        let (body, mut arguments) = (frame.body(), Arguments { frame: frame.pointer, next: 0, scope: PhantomData });
        let receiver = (!body.flags.is_static()).then_some(BasicType::Reference);
        let parameters = descriptor::parameters(body.method.descriptor.bytes()).map(|parameter| parameter.basic_type);
        receiver.into_iter().chain(parameters).any(|basic_type| {
            let slot = frame.pointer.reference(arguments.advance(basic_type));
            basic_type == BasicType::Reference && slot.address() == root && slot.load().is_some()
        })
    })
}

/// Runs the native method whose frame this is.
#[inline]
pub(super) fn call<'s>(thread: &mut Thread<'s>, frame: &Frame) -> JavaResult<Value<'s>> {
    let body = frame.body();
    let (binding, code) = loop {
        match body.method.binding.load(Ordering::Acquire) {
            0 => {
                let code = thread.vm.library.bind_native(thread, body.method)?;
                // SAFETY: the contract of `ClassLibrary`.
                unsafe { bind(body.method, code) }
            }
            // SAFETY: the frame keeps the class loaded.
            binding => break (binding, unsafe { thread.vm.execution.natives.get(binding) }),
        }
    };
    count_call(thread, body, binding, code);
    if !body.flags.is_synchronized() {
        return code.run(thread, frame);
    }
    let mut arguments = Arguments { frame: frame.pointer, next: 0, scope: PhantomData };
    let owner = if body.flags.is_static() { thread.mirror(body.class) } else { Handle::take(thread, &mut arguments)? };
    monitors::synchronized(thread, owner, |thread| code.run(thread, frame))
}

/// A method gets a stub when another would get baseline code.
#[inline]
fn count_call(thread: &Thread, body: BodyId, binding: u32, code: &NativeCode) {
    let Some(target) = &code.target else { return };
    let left = body.method.countdown.load(Ordering::Relaxed);
    if left > 0 {
        body.method.countdown.store(left - 1, Ordering::Relaxed);
    } else if body == body.method.body() {
        compilation::give_native_stub(thread.vm, body, NativeCall { binding, target, roots: ThreadData::ROOTS });
    }
}
