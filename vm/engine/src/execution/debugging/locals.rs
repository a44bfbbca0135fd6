//! Reading and setting the local variables of any frame.

use bromo_classfile::bytecode::Kind;
use bromo_layout::frame::unoptimized;
use bromo_layout::{BasicType, Slot};
use bromo_runtime::{Location, VirtualId};

use super::edits::{self, Held};
use super::stacks::Found;
use super::{FrameError, Frozen, Shape, Stack};
use crate::code::Optimized;
use crate::execution::materialization::{self, Materialized};
use crate::stack::frames::FrameKind;
use crate::stack::stack_maps::state_at;
use crate::stack::stack_trace::Activation;
use crate::{Handle, HandleScope, Thread, Value};

/// The computational type that the local has before the instruction. A native method shows only its receiver.
fn type_of(Activation { body, bci }: Activation, index: u16) -> Result<BasicType, FrameError> {
    if body.flags.is_native() {
        return (index == 0 && !body.flags.is_static()).then_some(BasicType::Reference).ok_or(FrameError::Opaque);
    }
    let kind = state_at(body, bci).locals.get(usize::from(index)).and_then(|slot| slot.kind());
    kind.map(Kind::basic_type).ok_or(FrameError::NoLocal)
}

impl<'s> Thread<'s> {
    /// A local of the activation at `depth`. `blanks` are the objects that an earlier call has asked for.
    pub fn local_in(&self, stack: Stack, depth: usize, index: u16, blanks: &[Handle]) -> Result<Value<'s>, FrameError> {
        let found @ Found { frame, place, .. } = self.find_in(stack, depth)?;
        let basic_type = type_of(place, index)?;
        let FrameKind::Optimized(code, offset) = frame.kind() else {
            let offset = unoptimized::slot(index.into());
            return match frame.pointer.word(offset).get() {
                unoptimized::DROPPED => Err(FrameError::Dropped),
                bits => Ok(self.value_in(stack, basic_type, bits, Some(frame.pointer.reference(offset)))),
            };
        };
        let edited = stack.runner().and_then(|runner| {
            let is_wanted = |edit: &&(_, _, _)| (edit.0, edit.1) == (found.height, index);
            edits::with(&runner, |edits| edits.locals.iter().rfind(is_wanted).map(|(.., value)| value.get(self)))
        });
        if let Some(value) = edited {
            return Ok(value);
        }
        let scope = code.safepoint(offset).scopes().nth(found.scope);
        match scope.and_then(|scope| scope.slots().nth(index.into())).unwrap_or(Location::Dead) {
            Location::Dead => Err(FrameError::Dropped),
            Location::Virtual(id) => self.virtual_object(stack, found, (code, offset), id, blanks),
            location => Ok(self.value_in(stack, basic_type, frame.read(location), frame.reference_at(location))),
        }
    }

    /// `slot` is where a frame has `bits`, unless they are a constant.
    fn value_in(&self, stack: Stack, basic_type: BasicType, bits: u64, slot: Option<&Slot>) -> Value<'s> {
        match (stack, basic_type, slot) {
            (Stack::Frozen(Frozen(continuation)), BasicType::Reference, Some(slot)) => {
                self.frozen_reference(continuation, slot).into()
            }
            // SAFETY: the bytecode gives the local this type, and the references of a stopped thread are up to date.
            _ => unsafe { Value::from_bits(self, basic_type, bits) },
        }
    }

    /// Once a debugger has seen one, all of a frame's virtual objects are real, and the frame will deoptimise with them.
    fn virtual_object(
        &self,
        stack: Stack,
        Found { frame, frame_height, .. }: Found,
        (code, offset): (&Optimized, u32),
        id: VirtualId,
        blanks: &[Handle],
    ) -> Result<Value<'s>, FrameError> {
        let runner = stack.runner().ok_or(FrameError::Dropped)?;
        let is_wanted = |seen: &&(_, _, _)| (seen.0, seen.1) == (frame_height, id);
        if let Some(seen) = edits::with(&runner, |edits| edits.objects.iter().find(is_wanted).map(|it| it.2.get(self)))
        {
            return Ok(seen);
        }
        let scopes = code.safepoint(offset).scopes();
        let locations = scopes.flat_map(|scope| scope.slots().chain(scope.elided().map(|lock| lock.object)));
        let objects = materialization::reachable(code, locations);
        let shapes: Vec<_> = objects.iter().map(|(_, object)| Shape::of(object)).collect();
        if shapes.len() != blanks.len() || !shapes.iter().zip(blanks).all(|(shape, &blank)| shape.fits(self, blank)) {
            return Err(FrameError::NotAllocated(shapes));
        }
        let blanks: Vec<_> = blanks.iter().map(|&blank| self.new_handle(blank)).collect();
        let filled = Materialized::fill(self, &frame, &objects, &blanks);
        let hold = |&(id, object): &(_, Handle)| Ok((frame_height, id, Held::new(self, object.into())?));
        let held = filled.0.iter().map(hold).collect::<Result<Vec<_>, _>>()?;
        edits::with(&runner, |edits| edits.objects.extend(held));
        frame.deoptimize_on_return();
        Ok(filled.find(Location::Virtual(id)).into())
    }

    /// Sets a local of the activation at `depth`. It needs [`Thread::compile_for_debugging`].
    ///
    /// # Safety
    /// An object is of a class that the method's code can take there.
    pub unsafe fn set_local_in(&self, stack: Stack, depth: usize, index: u16, value: Value) -> Result<(), FrameError> {
        let Found { frame, place, height, .. } = self.find_in(stack, depth)?;
        let runner = stack.runner().filter(|_| self.vm.compilation.is_for_debugging()).ok_or(FrameError::Opaque)?;
        if !value.has_type(type_of(place, index)?) {
            return Err(FrameError::WrongType);
        }
        // Compiled code does not check its receiver for null.
        if index == 0 && !place.body.flags.is_static() && matches!(value, Value::Object(None)) {
            return Err(FrameError::WrongType);
        }
        if let FrameKind::Optimized(..) = frame.kind() {
            let held = Held::new(self, value)?;
            edits::with(&runner, |edits| edits.locals.push((height, index, held)));
        } else {
            frame.pointer.word(unoptimized::slot(index.into())).set(value.to_bits(self));
        }
        // Baseline code too knows things about its locals.
        frame.switch_to_debug_interpreter();
        Ok(())
    }
}
