//! Finding threads that wait for each other in a cycle.

use bromo_engine::{Handle, JavaResult, Thread, ThreadStatus};

use super::snapshot::{self, ThreadState};

/// The nodes that lie on cycles, in a graph where each node leads to at most one other.
fn on_cycles(successors: &[Option<usize>]) -> Vec<usize> {
    let path_from = |start: usize| std::iter::successors(successors[start], |&node| successors[node]);
    let is_on_cycle = |&start: &usize| path_from(start).take(successors.len()).any(|node| node == start);
    (0..successors.len()).filter(is_on_cycle).collect()
}

/// The deadlocked threads, or null if there are none.
fn find(thread: &mut Thread, only_monitors: bool) -> JavaResult<Option<Handle>> {
    let all = snapshot::take(thread, |_| false)?;
    let waits_for = |state: &ThreadState| {
        let obstacle = state.obstacle?;
        let counts = if obstacle.is_parked { !only_monitors } else { state.has_status(ThreadStatus::Blocked) };
        let owner = obstacle.owner.filter(|_| counts)?;
        all.iter().position(|other| other.object.is_same(thread, owner))
    };
    let deadlocked = on_cycles(&all.iter().map(waits_for).collect::<Vec<_>>());
    if deadlocked.is_empty() {
        return Ok(None);
    }
    let class = thread.vm.known().classes.thread;
    thread.new_array_from(class, deadlocked, |_, index| Ok(Some(all[index].object))).map(Some)
}

entries! {
    fn FindMonitorDeadlockedThreads(thread) -> Option<Handle> {
        find(thread, true)
    }

    fn FindDeadlockedThreads(thread, only_monitors: bool) -> Option<Handle> {
        find(thread, only_monitors)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_path_into_a_cycle_is_not_part_of_it() {
        assert_eq!(on_cycles(&[Some(1), Some(2), Some(1), None, Some(3), Some(5)]), [1, 2, 5]);
    }
}
