//! Finding threads that wait for each other in a cycle.

use bromo_engine::{Handle, JavaResult, Thread, ThreadStatus};

use super::snapshot::{self, ThreadState};

/// The cycles of a graph where each node leads to at most one other. Each starts at its lowest node.
fn cycles(successors: &[Option<usize>]) -> Vec<Vec<usize>> {
    let cycle_from = |start: usize| {
        let later = |&node: &usize| successors[node].filter(|&next| next > start);
        let path: Vec<_> = std::iter::successors(Some(start), later).take(successors.len()).collect();
        (successors[*path.last()?] == Some(start)).then_some(path)
    };
    (0..successors.len()).filter_map(cycle_from).collect()
}

/// In each cycle, a thread waits for the next.
pub(super) fn find<'s, 'a>(
    thread: &Thread,
    all: &'a [ThreadState<'s>],
    only_monitors: bool,
) -> Vec<Vec<&'a ThreadState<'s>>> {
    let waits_for = |state: &ThreadState| {
        let blocker = state.blocker?;
        let counts = if blocker.is_parked { !only_monitors } else { state.has_status(ThreadStatus::Blocked) };
        let owner = blocker.owner.filter(|_| counts)?;
        all.iter().position(|other| other.object.is_same(thread, owner))
    };
    let found = cycles(&all.iter().map(waits_for).collect::<Vec<_>>());
    found.into_iter().map(|cycle| cycle.into_iter().map(|index| &all[index]).collect()).collect()
}

/// The deadlocked threads, or null if there are none.
fn deadlocked<'s>(thread: &mut Thread<'s>, only_monitors: bool) -> JavaResult<Option<Handle<'s>>> {
    let all = snapshot::of_all(thread, false);
    let deadlocked = find(thread, &all, only_monitors).concat();
    if deadlocked.is_empty() {
        return Ok(None);
    }
    let class = thread.vm.known().classes.thread;
    thread.new_object_array(class, deadlocked.iter().map(|state| state.object)).map(Some)
}

entries! {
    fn FindMonitorDeadlockedThreads(thread) -> Option<Handle<'s>> {
        deadlocked(thread, true)
    }

    fn FindDeadlockedThreads(thread, only_monitors: bool) -> Option<Handle<'s>> {
        deadlocked(thread, only_monitors)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_path_into_a_cycle_is_not_part_of_it() {
        assert_eq!(cycles(&[Some(1), Some(2), Some(1), None, Some(3), Some(5)]), [vec![1, 2], vec![5]]);
    }
}
