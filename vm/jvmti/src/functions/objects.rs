//! The functions about single objects, their tags and their allocation.

use bromo_engine::{Handle, Thread};
use bromo_layout::Bytes;
use bromo_runtime::Cause;

use super::stacks::natural;
use crate::arguments::Pointer;
use crate::deferred;
use crate::environment::Jvmti;
use crate::error::{Code, Outcome, require};
use crate::results::{Array, Optional};

pub fn size(thread: &mut Thread, object: Handle) -> Outcome<i64> {
    Ok(object.size(thread).0 as i64)
}

pub fn hash(thread: &mut Thread, object: Handle) -> Outcome<i32> {
    Ok(object.identity_hash(thread))
}

pub fn tag(thread: &mut Thread, environment: Jvmti, object: Handle) -> Outcome<i64> {
    Ok(environment.tags.lock().get(thread, object))
}

pub fn set_tag(thread: &mut Thread, environment: Jvmti, object: Handle, tag: i64) -> Outcome {
    environment.tags.lock().set(thread, object, tag)
}

/// A count, the objects and their tags.
type Tagged<'s> = (i32, Optional<Array<Handle<'s>>>, Optional<Array<i64>>);

pub fn with_tags<'s>(
    thread: &mut Thread<'s>,
    environment: Jvmti,
    count: i32,
    tags: Pointer<i64>,
) -> Outcome<Tagged<'s>> {
    let wanted: foldhash::HashSet<_> = tags.items(count)?.iter().collect();
    require(!wanted.contains(&0), Code::ILLEGAL_ARGUMENT)?;
    let found = environment.tags.lock().find(thread, |tag| wanted.contains(&tag));
    let (objects, tags): (Vec<_>, _) = found.into_iter().unzip();
    Ok((objects.len() as i32, Optional(Array(objects)), Optional(Array(tags))))
}

pub fn collect(thread: &mut Thread) -> Outcome {
    thread.collect(Cause::Explicit);
    deferred::post_freed_objects(thread);
    Ok(())
}

pub fn set_sampling_interval(thread: &mut Thread, interval: i32) -> Outcome {
    thread.set_sampling_interval(Bytes(natural(interval)?));
    Ok(())
}
