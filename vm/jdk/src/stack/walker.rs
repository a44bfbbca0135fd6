//! `StackWalker`, which takes frames in batches.

use std::ops::ControlFlow;

use bromo_engine::execution::exceptions::Error;
use bromo_engine::execution::stack_trace::Activation;
use bromo_engine::{Handle, JavaResult, Thread};
use bromo_layout::{Annotations, LoaderId};

use crate::invoke::member_name;
use crate::known::NamedFields;

const CLASSES_ONLY: i64 = 0x2;
const FOR_CALLER_CLASS: i64 = 0x4;
const SHOW_HIDDEN: i64 = 0x20;
const LIVE_FRAMES: i64 = 0x100;

/// A walk in progress, whose frames stay on the stack. Java code holds its address as the "anchor".
struct Walk {
    activations: Vec<Activation>,
    position: usize,
}

impl Walk {
    /// With a `limit`, only so many frames are ever asked for.
    fn begin(thread: &Thread, mode: i64, limit: usize) -> Self {
        let (mut activations, mut is_walker) = (Vec::new(), true);
        thread.walk_stack(|activation| {
            let class = activation.body.class;
            let name = class.name.bytes();
            is_walker &= class.loader == LoaderId::BOOT
                && (name == b"java/lang/StackWalker" || name.starts_with(b"java/lang/StackStreamFactory"));
            if !is_walker && (mode & SHOW_HIDDEN != 0 && mode & FOR_CALLER_CLASS == 0 || !super::is_hidden(activation))
            {
                activations.push(activation);
            }
            if activations.len() < limit { ControlFlow::Continue(()) } else { ControlFlow::Break(()) }
        });
        Self { activations, position: 0 }
    }

    /// Fills `frames` from `start`, and returns where that ended.
    fn fill(&mut self, thread: &mut Thread, mode: i64, count: i32, start: i32, frames: Handle) -> JavaResult<i32> {
        let (mut index, limit) = (start as usize, (start as usize + count as usize).min(frames.length(thread)));
        while let Some(&Activation { body, bci }) = self.activations.get(self.position).filter(|_| index < limit) {
            if mode & FOR_CALLER_CLASS != 0 && self.position == 0 && body.annotations.has(Annotations::CALLER_SENSITIVE)
            {
                let message = format!("StackWalker::getCallerClass called from @CallerSensitive '{body}' method");
                return Err(thread.throw(Error::UNSUPPORTED_OPERATION, message));
            }
            if mode & CLASSES_ONLY != 0 {
                frames.set_element(thread, index, thread.mirror(body.class));
            } else if let Some(info) = frames.element(thread, index) {
                info.read(thread, "memberName")
                    .object()
                    .into_iter()
                    .for_each(|member| member_name::name_directly(thread, member, body.method));
                info.write(thread, "bci", body.original_bci(bci) as i32);
                info.write(thread, "vmbci", bci as i32);
            }
            (index, self.position) = (index + 1, self.position + 1);
        }
        Ok(index as i32)
    }
}

exports! {
    fn JVM_CallStackWalk(thread, stream: Handle, mode: i64, skipped: i32, count: i32, start: i32, frames: Handle) -> Option<Handle> {
        /// A caller is within this many frames, even through reflection.
        const CALLER_DEPTH: usize = 256;
        if mode & LIVE_FRAMES != 0 {
            return Err(thread.throw(Error::UNSUPPORTED_OPERATION, "live stack frames are not supported"));
        }
        let mut walk = Walk::begin(thread, mode, if mode & FOR_CALLER_CLASS != 0 { CALLER_DEPTH } else { usize::MAX });
        walk.position = skipped as usize;
        let end = walk.fill(thread, mode, count, start, frames)?;
        let anchor = (&raw mut walk).expose_provenance() as i64;
        let consume = thread.method(stream.class(thread), "doStackWalk", "(JIIII)Ljava/lang/Object;")?;
        let arguments = [stream.into(), anchor.into(), skipped.into(), count.into(), start.into(), end.into()];
        Ok(thread.call(consume, &arguments)?.object())
    }

    fn JVM_MoreStackWalk(thread, _stream: Handle, mode: i64, anchor: i64, count: i32, start: i32, frames: Handle) -> i32 {
        // SAFETY: the library passes back the anchor only on the same thread, and only until `doStackWalk` returns.
        let walk = unsafe { &mut *std::ptr::with_exposed_provenance_mut::<Walk>(anchor as usize) };
        walk.fill(thread, mode, count, start, frames)
    }

    fn JVM_InitStackTraceElement(thread, element: Handle, info: Handle) -> () {
        let method = info.read(thread, "memberName").object().and_then(|member| member_name::target(thread, member));
        let body = method.ok_or_else(|| thread.throw(Error::INTERNAL, "the frame is not filled in"))?.body();
        super::elements::describe(thread, element, Activation { body, bci: info.read(thread, "vmbci").int() as u32 })
    }
}
