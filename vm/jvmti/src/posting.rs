//! Calling the agents' callbacks.

use bromo_engine::{Handle, HandleScope, Thread, Value};
use bromo_jni::local_frames::NativeFrame;
use bromo_layout::Address;

use super::environment::{self, Jvmti, State, ThreadId};
use super::error::keeping_exception;
use super::event::Event;
use super::ids::JMethod;
use super::phase::Phase;
use super::target::Target;

/// The most that any callback takes, after its environment.
const MOST_ARGUMENTS: usize = 9;

/// An argument of a callback. Each travels in an integer register or a word of the stack, a `jvalue` too.
#[derive(Clone, Copy)]
pub(crate) enum Word<'a> {
    Bits(usize),
    Object(Option<Handle<'a>>),
    /// The thread's `JNIEnv*`.
    Jni,
}

macro_rules! words {
    ($($type:ty = |$value:ident| $word:expr;)*) => {$(
        impl<'a> From<$type> for Word<'a> {
            fn from($value: $type) -> Self {
                $word
            }
        }
    )*};
}

words! {
    bool = |value| Self::Bits(value.into());
    i64 = |value| Self::Bits(value as usize);
    usize = |value| Self::Bits(value);
    Address = |value| Self::Bits(value.0);
    JMethod = |value| Self::Bits(value.0);
    Handle<'a> = |value| Self::Object(Some(value));
    Option<Handle<'a>> = |value| Self::Object(value);
}

impl<'a> Word<'a> {
    /// A `jvalue`.
    pub fn of(thread: &Thread, value: Value<'a>) -> Self {
        match value {
            Value::Object(object) => Self::Object(object),
            primitive => Self::Bits(primitive.to_bits(thread) as usize),
        }
    }
}

/// A function of an agent.
#[derive(Clone, Copy)]
pub(crate) struct Listener {
    pub environment: Jvmti,
    pub callback: Address,
}

impl Listener {
    /// # Safety
    /// These are the arguments that `jvmti.h` gives the callback after its environment.
    pub unsafe fn call_directly(self, arguments: &[usize]) {
        type Callback = unsafe extern "C" fn(Jvmti, usize, usize, usize, usize, usize, usize, usize, usize, usize);
        let [a, b, c, d, e, f, g, h, i]: [_; MOST_ARGUMENTS] =
            std::array::from_fn(|index| arguments.get(index).copied().unwrap_or(0));
        // SAFETY: the caller's contract. A C function never sees the arguments beyond its own.
        unsafe { std::mem::transmute::<usize, Callback>(self.callback.0)(self.environment, a, b, c, d, e, f, g, h, i) };
    }

    /// Calls it as a native method would be called, with local references of its own.
    ///
    /// # Safety
    /// As for [`call_directly`](Self::call_directly).
    pub unsafe fn call(self, thread: &mut Thread, arguments: &[Word]) {
        natively(thread, |thread| {
            let bits = |&word| match word {
                Word::Bits(bits) => bits,
                Word::Object(object) => object.map_or(0, |object| thread.new_handle(object).root_address().0),
                Word::Jni => thread.block_address().0,
            };
            let arguments: Vec<_> = arguments.iter().map(bits).collect();
            // SAFETY: the caller's contract.
            thread.blocked(|| unsafe { self.call_directly(&arguments) });
        });
    }
}

/// Gives `work` a frame of local references, and keeps it apart from any pending exception.
pub(crate) fn natively<R>(thread: &mut Thread, work: impl FnOnce(&mut Thread) -> R) -> R {
    thread.scope(|thread| {
        keeping_exception(thread, |thread| {
            let frame = NativeFrame::open(thread);
            let result = work(thread);
            frame.close(thread);
            result
        })
    })
}

/// The environments that want the event, oldest first. Each is asked only once the one before it has been called.
pub(crate) fn listeners(
    event: Event,
    thread: Option<ThreadId>,
    mut is_wanted: impl FnMut(&mut State) -> bool,
) -> impl Iterator<Item = Listener> {
    let all = if environment::is_wanted(event) { environment::all() } else { Vec::new() };
    all.into_iter().filter(move |environment| event.phases().contains(&environment.phase())).filter_map(
        move |environment| {
            let mut state = environment.state.lock();
            let callback = state.callback(event, thread).filter(|_| is_wanted(&mut state))?;
            Some(Listener { environment, callback })
        },
    )
}

/// Posts an event whose callback takes a `JNIEnv*` and the current thread, and then `details`.
///
/// # Safety
/// These are the rest of the arguments that `jvmti.h` gives it.
pub(crate) unsafe fn post(thread: &mut Thread, event: Event, details: &[Word]) {
    // SAFETY: the caller's contract.
    unsafe { post_if(thread, event, |_| true, details) }
}

/// The same, to the environments that `is_wanted` accepts.
///
/// # Safety
/// As for [`post`].
pub(crate) unsafe fn post_if(
    thread: &mut Thread,
    event: Event,
    is_wanted: impl FnMut(&mut State) -> bool,
    details: &[Word],
) {
    if !environment::is_wanted(event) {
        return;
    }
    // The first classes are loaded before there is a main thread.
    let current = Target::current(thread);
    if current.is_none() && Phase::current(|| false) != Phase::Primordial {
        return;
    }
    for listener in listeners(event, current.map(|it| it.id), is_wanted) {
        // SAFETY: the caller's contract.
        unsafe { listener.call(thread, &[&[Word::Jni, current.map(|it| it.object).into()], details].concat()) };
    }
}
