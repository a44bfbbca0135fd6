//! Changes to a thread's frames that only the thread itself can make, once it goes on in them.

use bromo_layout::{BasicType, Strength};
use bromo_runtime::VirtualId;

use super::FrameError;
use crate::execution::materialization::Materialized;
use crate::objects::Global;
use crate::stack::frames::Frame;
use crate::stack::stack_trace;
use crate::threads::ThreadData;
use crate::{HandleScope, Thread, Value};

/// A value outside any scope. It is dropped only by a running thread.
pub(super) struct Held {
    primitive: Option<(BasicType, u64)>,
    object: Option<Global>,
}

impl Held {
    pub fn new(thread: &Thread, value: Value) -> Result<Self, FrameError> {
        let basic_type = match value {
            Value::Void => BasicType::Void,
            Value::Int(_) => BasicType::Int,
            Value::Long(_) => BasicType::Long,
            Value::Float(_) => BasicType::Float,
            Value::Double(_) => BasicType::Double,
            Value::Object(object) => {
                let cell = thread.new_cell(object, Strength::Strong).map_err(|_| FrameError::OutOfMemory)?;
                // SAFETY: the cell has just been made.
                return Ok(Self { primitive: None, object: Some(unsafe { Global::from_cell(cell) }) });
            }
        };
        Ok(Self { primitive: Some((basic_type, value.to_bits(thread))), object: None })
    }

    pub fn get<'s>(&self, thread: &Thread<'s>) -> Value<'s> {
        match self.primitive {
            Some((basic_type, bits)) => Value::primitive(basic_type, bits),
            None => self.object.as_ref().and_then(|object| object.get(thread)).into(),
        }
    }
}

impl Drop for Held {
    fn drop(&mut self) {
        if let Some(object) = self.object.take() {
            object.free();
        }
    }
}

/// How an activation is to be left.
pub(super) enum Exit {
    /// Its caller makes the call again.
    Pop,
    Return(Held),
}

/// Activations are known by their heights.
#[derive(Default)]
pub(super) struct Edits {
    /// New values of locals in optimised frames, with their indices.
    pub locals: Vec<(usize, u16, Held)>,
    /// The virtual objects that a debugger has seen, by the outermost activation of their frame.
    pub objects: Vec<(usize, VirtualId, Held)>,
    pub exit: Option<(usize, Exit)>,
}

/// Runs `change` on the edits of the Java thread that `runner` is running. It is the calling thread, or is stopped.
pub(super) fn with<R>(runner: &ThreadData, change: impl FnOnce(&mut Edits) -> R) -> R {
    let id = runner.debugging.mode.get().thread_id;
    let mut all = runner.vm.execution.debugging.edits.lock();
    let edits = all.entry(id).or_default();
    let result = change(edits);
    let is_empty = edits.locals.is_empty() && edits.objects.is_empty() && edits.exit.is_none();
    runner.debugging.has_edits.set(!is_empty);
    runner.debugging.has_exit.set(edits.exit.is_some());
    if is_empty {
        all.remove(&id);
    }
    result
}

/// Lets `runner` know whether there are any.
pub(super) fn note_in(runner: &ThreadData) {
    with(runner, |_| ());
}

pub(in crate::execution) struct LocalEdit<'s> {
    /// Which of the frame's scopes it is for.
    pub from_outermost: usize,
    pub index: u16,
    pub value: Value<'s>,
}

/// What a debugger has done to an optimised frame.
#[derive(Default)]
pub(in crate::execution) struct FrameEdits<'s> {
    /// All of its virtual objects, if the debugger has seen one.
    pub objects: Option<Materialized<'s>>,
    pub locals: Vec<LocalEdit<'s>>,
}

/// For a frame that deoptimises. The edits of newer frames go too, since those are being left.
#[inline]
pub(in crate::execution) fn take_frame_edits<'s>(thread: &Thread<'s>, frame: &Frame) -> FrameEdits<'s> {
    if !thread.debugging.has_edits.get() {
        return FrameEdits::default();
    }
    let outermost = stack_trace::height_of(thread, frame) + 1 - frame.activations();
    with(thread, |edits| {
        let locals = edits.locals.extract_if(.., |(height, ..)| *height >= outermost);
        let edit = |(height, index, value): (_, _, Held)| LocalEdit {
            from_outermost: height - outermost,
            index,
            value: value.get(thread),
        };
        let locals = locals.map(edit).collect();
        let objects = edits.objects.extract_if(.., |(height, ..)| *height >= outermost);
        let own = objects.filter(|&(height, ..)| height == outermost);
        let objects: Vec<_> = own.filter_map(|(_, id, object)| Some((id, object.get(thread).object()?))).collect();
        FrameEdits { objects: (!objects.is_empty()).then_some(Materialized(objects)), locals }
    })
}
