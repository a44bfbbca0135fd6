//! `Throwable.backtrace`: a stack as it is recorded, cheaply, when an exception is made.
//!
//! It is an `int[]` of bodies and bytecode indices, in pairs. If any of the bodies can be freed, it is an `Object[]` of
//! that array and of their anchors.

use std::ops::ControlFlow;

use bromo_engine::stack::stack_trace::Activation;
use bromo_engine::{Handle, HandleScope, JavaResult, Thread};
use bromo_layout::{BasicType, ClassKind, Meta};

use crate::{jdk, known};

/// Marks the first index if the frame that made the exception is hidden, and so is not the first one recorded.
const FOLLOWS_HIDDEN: u32 = 1 << 31;

pub(crate) fn fill_in(thread: &mut Thread, throwable: Handle) -> JavaResult<()> {
    if jdk().settings.max_trace_depth == 0 {
        return Ok(());
    }
    let (fields, class) = (&known().fields, throwable.class(thread));
    let (mut words, mut anchors) = (Vec::<u32>::with_capacity(128), Vec::new());
    let (mut is_being_made, mut mark) = (true, 0);
    thread.walk_stack(|activation @ Activation { body, bci }| {
        is_being_made &= class.is_subtype_of(body.class)
            && (body.method.is_constructor() || body.method.name.is("fillInStackTrace"));
        if is_being_made {
            return ControlFlow::Continue(());
        }
        if super::is_hidden(activation) && !crate::jdk().settings.shows_hidden_frames {
            mark = if words.is_empty() { FOLLOWS_HIDDEN } else { 0 };
            return ControlFlow::Continue(());
        }
        words.extend([body.bits(), bci | std::mem::take(&mut mark)]);
        if let Some(anchor) = body.anchor().filter(|anchor| anchors.last() != Some(anchor)) {
            anchors.push(anchor);
        }
        if words.len() / 2 < jdk().settings.max_trace_depth {
            ControlFlow::Continue(())
        } else {
            ControlFlow::Break(())
        }
    });
    let mut backtrace = thread.new_primitive_array(BasicType::Int, &words)?;
    if !anchors.is_empty() {
        let holder = thread.new_array(thread.vm.known().array_of(BasicType::Reference), anchors.len() + 1)?;
        holder.set_element(thread, 0, backtrace);
        for (index, anchor) in (1..).zip(anchors) {
            holder.set_element(thread, index, thread.load_cell(anchor));
        }
        backtrace = holder;
    }
    throwable.set_object(thread, fields.backtrace, backtrace);
    throwable.set(thread, fields.backtrace_depth, (words.len() / 2) as i32);
    throwable.set_object(thread, fields.stack_trace, None);
    Ok(())
}

fn backtrace_of<'s>(thread: &Thread<'s>, throwable: Handle) -> Option<Handle<'s>> {
    throwable.get_object(thread, known().fields.backtrace)
}

fn words_of<'t>(thread: &'t Thread<'t>, backtrace: Option<Handle<'t>>) -> Vec<u32> {
    let unwrap = |held: Handle<'t>| {
        if held.class(thread).kind == ClassKind::ObjectArray { held.element(thread, 0) } else { Some(held) }
    };
    backtrace.and_then(unwrap).map(|words| words.elements(thread).to_vec()).unwrap_or_default()
}

/// Their classes stay loaded for as long as the throwable keeps this backtrace.
pub(crate) fn read(thread: &Thread, throwable: Handle) -> Vec<Activation> {
    decode(thread, backtrace_of(thread, throwable))
}

pub(super) fn decode(thread: &Thread, backtrace: Option<Handle>) -> Vec<Activation> {
    // SAFETY: `fill_in` stored the ids of bodies, whose anchors the backtrace holds.
    let body = |bits| unsafe { Meta::from_bits(bits) };
    let activation = |pair: &[u32]| Some(Activation { body: body(pair[0])?, bci: pair[1] & !FOLLOWS_HIDDEN });
    words_of(thread, backtrace).chunks_exact(2).filter_map(activation).collect()
}

/// Where the throwable was made, unless that frame is hidden.
pub(super) fn origin(thread: &Thread, throwable: Handle) -> Option<Activation> {
    let is_recorded = words_of(thread, backtrace_of(thread, throwable)).get(1)? & FOLLOWS_HIDDEN == 0;
    read(thread, throwable).first().copied().filter(|_| is_recorded)
}

exports! {
    fn JVM_FillInStackTrace(thread, throwable: Handle<'s>) -> () {
        fill_in(thread, throwable)
    }
}
