//! The functions that read and set locals, and that watch or end activations.

use bromo_classfile::LocalVariable;
use bromo_classfile::descriptor;
use bromo_engine::debugging::{FrameError, Stack};
use bromo_engine::stack::stack_trace::Activation;
use bromo_engine::{Handle, Thread, Value};
use bromo_layout::{BasicType, BodyId};
use bromo_objects::is_assignable;

use super::stacks::natural;
use super::suspension::require_still;
use crate::debugger;
use crate::environment::Jvmti;
use crate::error::{Code, Outcome, or_code, require};
use crate::target::Target;

/// A type that there is a function for in each family.
pub trait Variant<'s>: Into<Value<'s>> {
    const TYPE: BasicType;

    fn of(value: Value<'s>) -> Outcome<Self>;
}

macro_rules! variants {
    ($($type:ty: $variant:ident as $basic_type:ident,)*) => {$(
        impl<'s> Variant<'s> for $type {
            const TYPE: BasicType = BasicType::$basic_type;

            fn of(value: Value<'s>) -> Outcome<Self> {
                if let Value::$variant(value) = value { Ok(value) } else { Err(Code::TYPE_MISMATCH) }
            }
        }
    )*};
}

variants! {
    Option<Handle<'s>>: Object as Reference,
    i32: Int as Int,
    i64: Long as Long,
    f32: Float as Float,
    f64: Double as Double,
}

fn any_activation_at(thread: &Thread, stack: Stack, depth: usize) -> Outcome<Activation> {
    thread.activations_in(stack, depth + 1).get(depth).copied().ok_or(Code::NO_MORE_FRAMES)
}

/// One that has bytecode.
fn activation_at(thread: &Thread, stack: Stack, depth: usize) -> Outcome<Activation> {
    let activation = any_activation_at(thread, stack, depth)?;
    require(!activation.body.flags.is_native(), Code::OPAQUE_FRAME).map(|()| activation)
}

/// Whether a variable of `body` with this descriptor takes the value.
fn fits(thread: &Thread, body: BodyId, descriptor: &[u8], value: Value) -> bool {
    let basic_type = descriptor.first().copied().and_then(BasicType::from_descriptor);
    value.has_type(basic_type.unwrap_or(BasicType::Reference))
        && value.object().is_none_or(|it| is_assignable(thread, it.class(thread), descriptor, body.class.loader))
}

/// Checks a value against the method's table of local variables, if it has one. Returns the slot's index.
fn check_slot(thread: &Thread, Activation { body, bci }: Activation, slot: i32, value: Value) -> Outcome<u16> {
    require(!body.flags.is_native(), Code::OPAQUE_FRAME)?;
    let is_in_frame = |index: &u16| usize::from(*index) + value.slots() <= usize::from(body.max_locals);
    let index = u16::try_from(slot).ok().filter(is_in_frame).ok_or(Code::INVALID_SLOT)?;
    let table = body.attributes.map(|attributes| attributes.local_variables).unwrap_or_default();
    if !table.is_empty() {
        let is_wanted = |variable: &&LocalVariable| {
            let start = u32::from(variable.start_pc);
            variable.index == index && (start..=start + u32::from(variable.length)).contains(&body.original_bci(bci))
        };
        let variable = table.iter().filter(is_wanted).max_by_key(|variable| variable.start_pc);
        let descriptor = body.pool.symbol(variable.ok_or(Code::INVALID_SLOT)?.descriptor);
        require(fits(thread, body, descriptor.bytes(), value), Code::TYPE_MISMATCH)?;
    }
    Ok(index)
}

/// Reads the local that `choose` names. An object that optimised code has done without is allocated first.
fn read<'s>(
    thread: &mut Thread<'s>,
    target: Target,
    depth: i32,
    choose: impl Fn(&Thread, Activation) -> Outcome<u16>,
) -> Outcome<Value<'s>> {
    let (depth, mut blanks) = (natural(depth)?, Vec::new());
    loop {
        let found = target.inspect(thread, |thread, sighting| {
            let index = choose(thread, any_activation_at(thread, sighting.stack, depth)?)?;
            Ok(thread.local_in(sighting.stack, depth, index, &blanks))
        })?;
        let Err(FrameError::NotAllocated(shapes)) = found else { return Ok(found?) };
        let allocate = |thread: &mut Thread<'s>| shapes.iter().map(|shape| shape.allocate(thread)).collect();
        blanks = or_code(thread, Code::OUT_OF_MEMORY, allocate)?;
    }
}

pub fn local<'s, T: Variant<'s>>(thread: &mut Thread<'s>, target: Target, depth: i32, slot: i32) -> Outcome<T> {
    T::of(read(thread, target, depth, |thread, place| check_slot(thread, place, slot, Value::primitive(T::TYPE, 0)))?)
}

pub fn receiver<'s>(thread: &mut Thread<'s>, target: Target, depth: i32) -> Outcome<Option<Handle<'s>>> {
    let choose = |_: &Thread, place: Activation| require(!place.body.flags.is_static(), Code::INVALID_SLOT).map(|()| 0);
    Variant::of(read(thread, target, depth, choose)?)
}

pub fn set_local<'s, T: Variant<'s>>(thread: &mut Thread, target: Target, depth: i32, slot: i32, value: T) -> Outcome {
    let (depth, value) = (natural(depth)?, value.into());
    target.inspect(thread, |thread, sighting| {
        let index = check_slot(thread, activation_at(thread, sighting.stack, depth)?, slot, value)?;
        // SAFETY: the class has been checked, or there is no table and the interface leaves that to the agent.
        Ok(unsafe { thread.set_local_in(sighting.stack, depth, index, value) }?)
    })
}

pub fn notify_pop(thread: &mut Thread, environment: Jvmti, target: Target, depth: i32) -> Outcome {
    let depth = natural(depth)?;
    require_still(thread, target)?;
    let height = target.inspect(thread, |thread, sighting| {
        activation_at(thread, sighting.stack, depth).map(|_| thread.height_of(sighting.stack) - depth)
    })?;
    environment.state.lock().frame_pops.entry(target.id).or_default().insert(height);
    debugger::update(thread, target);
    Ok(())
}

pub fn clear_pops(thread: &mut Thread, environment: Jvmti, target: Target) -> Outcome {
    require_still(thread, target)?;
    environment.state.lock().frame_pops.remove(&target.id);
    debugger::update(thread, target);
    Ok(())
}

pub fn pop<'s>(thread: &mut Thread<'s>, object: Option<Handle<'s>>) -> Outcome {
    let target = Target::named(thread, object)?;
    require_still(thread, target)?;
    let height = target.inspect(thread, |thread, sighting| {
        thread.pop_frame(sighting.stack)?;
        Ok(thread.height_of(sighting.stack))
    })?;
    debugger::forget_frame_pops(target.id, height);
    debugger::update(thread, target);
    Ok(())
}

pub fn force_return<'s, T: Into<Value<'s>>>(thread: &mut Thread, target: Target, value: T) -> Outcome {
    let value = value.into();
    require_still(thread, target)?;
    target.inspect(thread, |thread, sighting| {
        let body = activation_at(thread, sighting.stack, 0)?.body;
        let result = descriptor::return_type(body.method.descriptor.bytes());
        require(fits(thread, body, result.descriptor, value), Code::TYPE_MISMATCH)?;
        // SAFETY: the class has just been checked.
        Ok(unsafe { thread.force_return(sighting.stack, value) }?)
    })
}

pub fn force_void_return(thread: &mut Thread, target: Target) -> Outcome {
    force_return(thread, target, ())
}
