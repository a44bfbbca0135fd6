//! `StackWalker`, which takes frames in batches.

use bromo_engine::errors::Error;
use bromo_engine::execution::natives::{Argument, Arguments, NativeCode};
use bromo_engine::stack::stack_trace::Activation;
use bromo_engine::{Handle, JavaResult, Thread, Value};
use bromo_layout::{Annotations, BodyId, LoaderId, Meta};

use super::frame_fields::{FrameFields, Member};
use crate::invoke::member_name;
use crate::release;
use crate::release::StackWalks;

const CLASSES_ONLY: i64 = 0x2;
const FOR_CALLER_CLASS: i64 = 0x4;
const SHOW_HIDDEN: i64 = 0x20;
const LIVE_FRAMES: i64 = 0x100;
/// The bits of a `ClassFrameInfo`'s flags that are the VM's to set.
const MEMBER_FLAGS: u32 = 0x00ff_ffff;

/// A walk in progress, whose frames stay where they are. Java code holds its address as the "anchor".
struct Walk<'s> {
    mode: i64,
    /// Those that have yet to be looked at.
    activations: Box<dyn Iterator<Item = Activation> + 's>,
    is_at_start: bool,
}

/// Where the library wants the next frames.
#[derive(Clone, Copy)]
struct Batch<'s> {
    /// How many, or in later releases the end of the room for them.
    size: i32,
    start: i32,
    frames: Handle<'s>,
}

impl Argument for Batch<'_> {
    type In<'s> = Batch<'s>;

    fn take<'s>(thread: &mut Thread<'s>, arguments: &mut Arguments<'s>) -> JavaResult<Batch<'s>> {
        let [size, start] = [i32::take(thread, arguments)?, i32::take(thread, arguments)?];
        Ok(Batch { size, start, frames: Handle::take(thread, arguments)? })
    }
}

fn has_class_frames() -> bool {
    release().stack_walks == StackWalks::WithClassFrames
}

/// Whether it is one of the frames that start a walk.
fn is_walker(activation: &Activation) -> bool {
    let (class, name) = (activation.body.class, activation.body.class.name.bytes());
    class.loader == LoaderId::BOOT
        && (name == b"java/lang/StackWalker" || name.starts_with(b"java/lang/StackStreamFactory"))
}

impl Walk<'_> {
    fn next_shown(&mut self) -> Option<Activation> {
        let shows_hidden = self.mode & SHOW_HIDDEN != 0 && self.mode & FOR_CALLER_CLASS == 0;
        let activation = self.activations.find(|&activation| shows_hidden || !super::is_hidden(activation));
        self.is_at_start = false;
        activation
    }

    fn take_frozen_stack(&mut self, thread: &Thread, continuation: Handle) {
        // SAFETY: the library keeps the continuation from going on.
        let stack = unsafe { thread.frozen_stack(continuation) };
        self.activations = Box::new(stack.unwrap_or_default().activations.into_iter());
        self.is_at_start = true;
    }

    /// Returns where the frames end, or in later releases how many they are.
    fn fill(&mut self, thread: &mut Thread, Batch { size, start, frames }: Batch) -> JavaResult<i32> {
        let origin = if has_class_frames() { start } else { 0 };
        let (mut index, limit) = (start as usize, ((start + size - origin) as usize).min(frames.length(thread)));
        while index < limit {
            let is_first = self.is_at_start;
            let Some(activation) = self.next_shown() else { break };
            let body = activation.body;
            if self.mode & FOR_CALLER_CLASS != 0 && is_first && body.annotations.has(Annotations::CALLER_SENSITIVE) {
                let message = format!("StackWalker::getCallerClass called from @CallerSensitive '{body}' method");
                return Err(thread.throw(Error::UNSUPPORTED_OPERATION, message));
            }
            if self.mode & CLASSES_ONLY != 0 && !has_class_frames() {
                frames.set_element(thread, index, thread.mirror(body.class));
            } else if let Some(info) = frames.element(thread, index) {
                thread.scope(|thread| self.describe(thread, info, activation))?;
            }
            index += 1;
        }
        Ok(index as i32 - origin)
    }

    fn describe(
        &self,
        thread: &mut Thread,
        info: Handle,
        activation @ Activation { body, bci }: Activation,
    ) -> JavaResult<()> {
        let (wants_method, fields) = (self.mode & CLASSES_ONLY == 0, FrameFields::get(thread)?);
        match fields.member {
            Member::ClassOrMethod { field, flags, holder } => {
                let mut member = thread.mirror(body.class);
                if wants_method {
                    let name = thread.new_instance(holder.id().class)?;
                    name.set_object(thread, holder, std::mem::replace(&mut member, name));
                }
                let is_sensitive = body.annotations.has(Annotations::CALLER_SENSITIVE);
                let sensitivity = if is_sensitive { member_name::CALLER_SENSITIVE } else { 0 };
                let visibility = if super::is_hidden(activation) { member_name::HIDDEN } else { 0 };
                let kept = info.get(thread, flags) & !MEMBER_FLAGS;
                info.set(thread, flags, kept | u32::from(body.flags.0) | sensitivity | visibility);
                info.set_object(thread, field, member);
            }
            Member::Name(field) => {
                if let Some(member) = info.get_object(thread, field) {
                    member_name::name_directly(thread, member, body.method);
                }
            }
        }
        if wants_method {
            info.set(thread, fields.original_bci, body.original_bci(bci));
            info.set(thread, fields.bci, bci);
            info.set(thread, fields.body, body.bits());
            if body.version().is_some() {
                info.set_object(thread, fields.anchor, thread.hold_body(body));
            }
        }
        Ok(())
    }
}

fn walk<'s>(
    thread: &mut Thread<'s>,
    stream: Handle,
    mode: i64,
    skipped: i32,
    continuation: Option<Handle>,
    batch: Batch,
) -> JavaResult<Option<Handle<'s>>> {
    if mode & LIVE_FRAMES != 0 {
        return Err(thread.throw(Error::UNSUPPORTED_OPERATION, "live stack frames are not supported"));
    }
    let mut walk = Walk { mode, activations: Box::new(thread.activations().skip_while(is_walker)), is_at_start: true };
    if let Some(continuation) = continuation {
        walk.take_frozen_stack(thread, continuation);
    }
    for _ in 0..skipped {
        walk.next_shown();
    }
    let filled = walk.fill(thread, batch)?;
    let [count, end] = if has_class_frames() { [filled, batch.start + filled] } else { [batch.size, filled] };
    let anchor = (&raw mut walk).expose_provenance() as i64;
    let consume = FrameFields::get(thread)?.consume;
    let arguments = [stream.into(), anchor.into(), skipped.into(), count.into(), batch.start.into(), end.into()];
    // SAFETY: the method is private, and of the class whose native method this is.
    unsafe { thread.call_unchecked(consume, &arguments) }.map(Value::object)
}

/// # Safety
/// The library has passed the anchor back, which it does only on the same thread, and only until `doStackWalk` returns.
unsafe fn anchored<'a>(anchor: i64) -> &'a mut Walk<'a> {
    // SAFETY: the caller's contract.
    unsafe { &mut *std::ptr::with_exposed_provenance_mut::<Walk>(anchor as usize) }
}

fn activation_of(thread: &mut Thread, info: Handle) -> JavaResult<Activation> {
    let fields = FrameFields::get(thread)?;
    // SAFETY: `describe` has stored a body there, along with a class or an anchor that keeps it in memory.
    let body: Option<BodyId> = unsafe { Meta::from_bits(info.get(thread, fields.body)) };
    let body = body.ok_or_else(|| thread.throw(Error::INTERNAL, "the frame is not filled in"))?;
    Ok(Activation { body, bci: info.get(thread, fields.bci) })
}

/// `callStackWalk`, whose mode is a long or an int.
fn walk_in_scope<'s, Mode: Into<i64>>(
    thread: &mut Thread<'s>,
    stream: Handle,
    mode: Mode,
    skipped: i32,
    _scope: Option<Handle>,
    continuation: Option<Handle>,
    batch: Batch,
) -> JavaResult<Option<Handle<'s>>> {
    walk(thread, stream, mode.into(), skipped, continuation, batch)
}

/// The natives of `AbstractStackWalker`, in the releases where their `JVM_*` functions take more parameters.
pub(crate) fn find(name: &str) -> Option<NativeCode> {
    use crate::native_methods::native;
    match (release().stack_walks, name) {
        (StackWalks::WithContinuations, "callStackWalk") => native(walk_in_scope::<i64>),
        (StackWalks::WithClassFrames, "callStackWalk") => native(walk_in_scope::<i32>),
        (StackWalks::WithClassFrames, "fetchStackFrames") => {
            native(|thread: &mut Thread, _: Handle, _mode: i32, anchor, _last: i32, batch: Batch| {
                // SAFETY: the caller is the library.
                unsafe { anchored(anchor) }.fill(thread, batch)
            })
        }
        _ => None,
    }
}

exports! {
    fn JVM_CallStackWalk(
        thread,
        stream: Handle<'s>,
        mode: i64,
        skipped: i32,
        size: i32,
        start: i32,
        frames: Handle<'s>,
    ) -> Option<Handle<'s>> {
        walk(thread, stream, mode, skipped, None, Batch { size, start, frames })
    }

    fn JVM_MoreStackWalk(
        thread,
        _stream: Handle<'s>,
        _mode: i64,
        anchor: i64,
        size: i32,
        start: i32,
        frames: Handle<'s>,
    ) -> i32 {
        // SAFETY: the caller is the library.
        unsafe { anchored(anchor) }.fill(thread, Batch { size, start, frames })
    }

    fn JVM_SetStackWalkContinuation(
        thread,
        _stream: Handle<'s>,
        anchor: i64,
        _frames: Handle<'s>,
        continuation: Handle<'s>,
    ) -> () {
        // SAFETY: the caller is the library.
        unsafe { anchored(anchor) }.take_frozen_stack(thread, continuation);
        Ok(())
    }

    fn JVM_InitStackTraceElement(thread, element: Handle<'s>, info: Handle<'s>) -> () {
        activation_of(thread, info).and_then(|activation| super::elements::describe(thread, element, activation))
    }

    fn JVM_ExpandStackFrameInfo(thread, info: Handle<'s>) -> () {
        let method = activation_of(thread, info)?.body.method;
        let Some(fields) = FrameFields::get(thread)?.texts else { return Ok(()) };
        for (field, text) in fields.into_iter().zip([method.name, method.descriptor]) {
            if info.refers_to(thread, field, None) {
                let text = thread.intern_mutf8(text.bytes())?;
                info.set_object(thread, field, text);
            }
        }
        Ok(())
    }
}
