//! The functions that read stacks.

use bromo_engine::stack::stack_trace::Activation;
use bromo_engine::{Handle, Thread};
use bromo_jdk::stack::sight;
use bromo_layout::Address;

use super::threads::{state_at_rest, state_of};
use crate::arguments::{JObject, Pointer, Words};
use crate::error::{Code, Outcome, require};
use crate::ids::{JMethod, Location};
use crate::results::{Array, Results, Visitor};
use crate::target::Target;

/// A depth or a count.
pub fn natural(number: i32) -> Outcome<usize> {
    usize::try_from(number).map_err(|_| Code::ILLEGAL_ARGUMENT)
}

fn locations(thread: &Thread, activations: &[Activation]) -> Vec<Location> {
    activations.iter().map(|&activation| Location::of(thread, activation)).collect()
}

pub fn frame_count(thread: &mut Thread, target: Target) -> Outcome<i32> {
    target.inspect(thread, |thread, sighting| Ok(thread.height_of(sighting.stack) as i32))
}

pub fn frame_location(thread: &mut Thread, target: Target, depth: i32) -> Outcome<(JMethod, i64)> {
    let depth = natural(depth)?;
    target.inspect(thread, |thread, sighting| {
        let activation = *thread.activations_in(sighting.stack, depth + 1).get(depth).ok_or(Code::NO_MORE_FRAMES)?;
        let Location { method, index } = Location::of(thread, activation);
        Ok((method, index))
    })
}

/// A negative `start` counts from the oldest frame.
pub fn trace(thread: &mut Thread, target: Target, start: i32, limit: i32, buffer: Pointer<Location>) -> Outcome<i32> {
    let limit = natural(limit)?;
    require(!buffer.is_null(), Code::NULL_POINTER)?;
    let frames = target.inspect(thread, |thread, sighting| {
        let from_oldest = || thread.height_of(sighting.stack).checked_sub(start.unsigned_abs() as usize);
        let skipped = usize::try_from(start).ok().or_else(from_oldest).ok_or(Code::ILLEGAL_ARGUMENT)?;
        let activations = thread.activations_in(sighting.stack, skipped + limit.max(1));
        require(start <= 0 || skipped < activations.len(), Code::ILLEGAL_ARGUMENT)?;
        Ok(locations(thread, &activations[skipped..activations.len().min(skipped + limit)]))
    })?;
    buffer.write(&frames).map(|()| frames.len() as i32)
}

/// `jvmtiStackInfo`
#[repr(C)]
struct StackInfo<'s> {
    thread: Handle<'s>,
    state: i32,
    frames: *const Location,
    frame_count: i32,
}

/// They are handed over in one block, with all frames after the records.
pub struct Traces<'s> {
    records: Vec<StackInfo<'s>>,
    frames: Vec<Location>,
}

impl<'s> Results<'s> for Traces<'s> {
    fn objects(&mut self, visit: Visitor<'_, 's>) {
        self.records.iter_mut().for_each(|record| visit(&mut record.thread));
    }

    fn write(self, words: &mut Words) -> Outcome {
        let count = self.records.len();
        let block = Array(self.records).hand_over(size_of_val(&self.frames[..]))?.as_ptr();
        // SAFETY: the block has the records, and room for the frames that they count.
        unsafe {
            let mut next = block.add(count).cast::<Location>();
            next.copy_from_nonoverlapping(self.frames.as_ptr(), self.frames.len());
            for record in std::slice::from_raw_parts_mut(block, count) {
                record.frames = next;
                next = next.add(record.frame_count as usize);
            }
        }
        Address::of(block).write(words)
    }
}

/// All at one moment.
fn traces<'s>(thread: &mut Thread<'s>, targets: &[Target<'s>], limit: usize) -> Traces<'s> {
    thread.stop_the_world(|thread, stopped| {
        let mut frames = Vec::new();
        let describe = |&target: &Target<'s>| {
            // SAFETY: the world is stopped.
            let sighting = unsafe { sight(thread, stopped, target.object) };
            let activations = sighting.map(|it| thread.activations_in(it.stack, limit)).unwrap_or_default();
            frames.extend(locations(thread, &activations));
            let state = sighting.map_or_else(|| state_at_rest(thread, target), |it| state_of(thread, it));
            StackInfo { thread: target.object, state, frames: std::ptr::null(), frame_count: activations.len() as i32 }
        };
        Traces { records: targets.iter().map(describe).collect(), frames }
    })
}

pub fn all_traces<'s>(thread: &mut Thread<'s>, limit: i32) -> Outcome<(Traces<'s>, i32)> {
    let (limit, objects) = (natural(limit)?, bromo_jdk::threads::all(thread));
    let targets = objects.into_iter().map(|object| Target::dead_or_alive(thread, Some(object)));
    let targets = targets.collect::<Outcome<Vec<_>>>()?;
    Ok((traces(thread, &targets, limit), targets.len() as i32))
}

pub fn listed_traces<'s>(
    thread: &mut Thread<'s>,
    count: i32,
    objects: Pointer<JObject>,
    limit: i32,
) -> Outcome<Traces<'s>> {
    let target_of = |object: &JObject| {
        let object = object.local(thread).ok_or(Code::INVALID_THREAD)?;
        Target::dead_or_alive(thread, Some(object))
    };
    let targets = objects.items(count)?.iter().map(target_of).collect::<Outcome<Vec<_>>>()?;
    Ok(traces(thread, &targets, natural(limit)?))
}
