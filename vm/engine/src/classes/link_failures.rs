//! A reference that fails to resolve with a `LinkageError` always fails in the same way (JVMS 5.4.3).

use std::sync::atomic::{AtomicU64, Ordering};

use bromo_layout::{Address, Cell, GroupId};
use parking_lot::Mutex;

use super::Owner;
use crate::errors::Error;
use crate::{Handle, HandleScope, JavaResult, Map, Set, Thread, Thrown};

/// By the address of a link: the group that it is in, and why it could not be made.
#[derive(Default)]
pub(crate) struct LinkFailures(Mutex<Map<Address, (GroupId, Cell)>>);

impl LinkFailures {
    pub fn forget(&self, dead: &Set<GroupId>) {
        self.0.lock().retain(|_, (group, _)| !dead.contains(group));
    }
}

/// The link in `word`, which belongs to `owner` and is made by `resolve` if need be.
pub(crate) fn link_once(
    thread: &mut Thread,
    owner: Owner,
    word: &AtomicU64,
    resolve: impl FnOnce(&mut Thread) -> JavaResult<u64>,
) -> JavaResult<u64> {
    if let link @ 1.. = word.load(Ordering::Acquire) {
        return Ok(link);
    }
    let (failures, key) = (&thread.vm.classes.link_failures.0, Address::of(word));
    let earlier = failures.lock().get(&key).and_then(|&(_, cell)| thread.load_cell(cell));
    if let Some(error) = earlier {
        return Err(throw_again(thread, error));
    }
    let outcome = match thread.scope(resolve) {
        Ok(link) => Ok(link),
        Err(thrown) => {
            let error = thread.catch(thrown, Error::LINKAGE)?;
            let copy = copy_error(thread, error)?;
            Err((error, thread.cell_of(owner, Some(copy))?))
        }
    };
    // Of threads that race, the first to get here decides for all.
    let mut failures = failures.lock();
    let earlier = failures.get(&key).and_then(|&(_, cell)| thread.load_cell(cell));
    let error = match (word.load(Ordering::Acquire), earlier, outcome) {
        (link @ 1.., ..) => return Ok(link),
        (_, Some(earlier), _) => {
            drop(failures);
            return Err(throw_again(thread, earlier));
        }
        (_, None, Ok(link)) => {
            word.store(link, Ordering::Release);
            return Ok(link);
        }
        (_, None, Err((error, cell))) => {
            failures.insert(key, (owner.group(), cell));
            error
        }
    };
    drop(failures);
    Err(thread.throw_object(error))
}

/// A throwable without a cause has itself in that field.
fn copy_error<'s>(thread: &mut Thread<'s>, error: Handle) -> JavaResult<Handle<'s>> {
    let (copy, cause) = (thread.copy_of(error)?, thread.vm.known().fields.throwable_cause);
    if copy.get_object(thread, cause).is_some_and(|cause| cause.is_same(thread, error)) {
        copy.set_object(thread, cause, copy);
    }
    Ok(copy)
}

fn throw_again(thread: &mut Thread, error: Handle) -> Thrown {
    let fresh =
        copy_error(thread, error).and_then(|copy| thread.vm.library.fill_in_stack_trace(thread, copy).map(|()| copy));
    fresh.map_or_else(|thrown| thrown, |copy| thread.throw_object(copy))
}
