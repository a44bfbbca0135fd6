//! Safepoints and handshakes.

use std::sync::atomic::Ordering::Relaxed;

use bromo_os::Address;
use loom::thread::{JoinHandle, spawn};

use super::{Guarded, check, leak};
use crate::sync::{AtomicU32, AtomicUsize};
use crate::{Control, ControlData, LockedList, Member, Stopped, ThreadList};

#[derive(Default)]
struct Thread {
    state: AtomicU32,
    poll: AtomicU32,
    stack_limit: AtomicUsize,
    data: ControlData,
    /// The thread changes them while it runs, and others while it is stopped.
    frames: Guarded,
}

impl Thread {
    fn control(&self) -> Control<'_> {
        Control { state: &self.state, poll: &self.poll, stack_limit: &self.stack_limit, data: &self.data }
    }
}

// SAFETY: the words are fields of the record, and the models check the rest.
unsafe impl Member for Thread {
    unsafe fn control(&self) -> Control<'_> {
        Self::control(self)
    }
}

type List = &'static ThreadList<Thread>;

fn threads<const N: usize>() -> (List, [&'static Thread; N]) {
    let (list, threads): (List, _) = (leak(), std::array::from_fn(|_| leak()));
    for thread in threads {
        list.lock().add(thread);
    }
    (list, threads)
}

fn run(thread: &'static Thread, work: impl FnOnce(Control<'static>) + 'static) -> JoinHandle<()> {
    spawn(move || {
        thread.control().start_running();
        work(thread.control());
        thread.control().stop_running();
    })
}

/// Takes the lock while it is safe, as the VM's threads do.
fn with_list(list: List, own: &'static Thread, work: impl FnOnce(&LockedList<Thread>, Stopped<Thread>)) {
    let locked = list.lock();
    own.control().start_running();
    // SAFETY: it is the calling thread.
    work(&locked, unsafe { Stopped::assume(own) });
    drop(locked);
    own.control().stop_running();
}

fn touch(stopped: &[Stopped<Thread>]) {
    for thread in stopped {
        thread.frames.add_one();
    }
}

#[test]
fn a_safepoint_stops_a_thread_that_polls_or_comes_back_from_native_code() {
    check(4, || {
        let (list, [own, other]) = threads();
        let mutator = run(other, |control| {
            other.frames.add_one();
            control.poll();
            other.frames.add_one();
            control.stop_running();
            control.start_running();
            other.frames.add_one();
        });
        with_list(list, own, |list, own| list.stop_all(own, |all, _| touch(all)));
        mutator.join().unwrap();
        assert_eq!([own.frames.get(), other.frames.get()], [1, 4]);
    });
}

#[test]
fn a_safepoint_stops_a_thread_that_comes_back_from_a_wait() {
    check(4, || {
        let (list, [own, other]) = threads();
        let mutator = run(other, |control| {
            control.block();
            control.start_running();
            other.frames.add_one();
        });
        with_list(list, own, |list, own| list.stop_all(own, |all, _| touch(all)));
        mutator.join().unwrap();
        assert_eq!(other.frames.get(), 2);
    });
}

#[test]
fn a_thread_stays_stopped_for_a_handshake_that_follows_a_safepoint() {
    check(3, || {
        let (list, [own, other]) = threads();
        let mutator = run(other, |control| {
            control.poll();
            other.frames.add_one();
        });
        with_list(list, own, |list, own| {
            list.stop_all(own, |all, _| touch(all));
            list.handshake(own, &[other], touch);
        });
        mutator.join().unwrap();
        assert_eq!(other.frames.get(), 3);
    });
}

#[test]
fn two_threads_can_ask_about_each_other() {
    check(3, || {
        let (list, [first, second]) = threads();
        let ask =
            move |own, other| with_list(list, own, |list, own| list.handshake(own, &[own.member(), other], touch));
        let asker = spawn(move || ask(second, first));
        ask(first, second);
        asker.join().unwrap();
        assert_eq!([first.frames.get(), second.frames.get()], [2, 2]);
    });
}

#[test]
fn other_threads_run_during_a_handshake() {
    check(2, || {
        let (list, [own, target, other]) = threads();
        let mutator = run(target, |_| target.frames.add_one());
        with_list(list, own, |list, own| {
            list.handshake(own, &[target], |stopped| {
                run(other, |_| other.frames.add_one()).join().unwrap();
                touch(stopped);
            });
        });
        mutator.join().unwrap();
        assert_eq!([target.frames.get(), other.frames.get()], [2, 1]);
    });
}

#[test]
fn a_handshake_with_each_thread_reaches_each_once() {
    check(2, || {
        let (list, all @ [own, first, second]) = threads();
        let mutators = [first, second].map(|thread| run(thread, |_| thread.frames.add_one()));
        with_list(list, own, |list, own| list.handshake_each(own, |_| true, |stopped| touch(&[stopped])));
        for mutator in mutators {
            mutator.join().unwrap();
        }
        assert_eq!(all.map(|thread| thread.frames.get()), [1, 2, 2]);
    });
}

#[test]
fn a_nested_handshake_leaves_the_outer_one_in_force() {
    check(3, || {
        let (list, [own, other]) = threads();
        let mutator = run(other, |_| other.frames.add_one());
        with_list(list, own, |list, own| {
            list.handshake(own, &[other], |stopped| {
                list.handshake(own, &[other], touch);
                touch(stopped);
            });
        });
        mutator.join().unwrap();
        assert_eq!(other.frames.get(), 3);
    });
}

#[test]
fn a_poll_through_the_stack_limit_is_never_taken_for_an_overflow() {
    const LIMIT: Address = Address(0x1000);
    check(3, || {
        let (list, [own, other]) = threads();
        other.control().raise_request();
        let mutator = run(other, |control| {
            control.set_stack_limit(LIMIT);
            control.clear_request();
            if control.stack_limit.load(Relaxed) != LIMIT.0 {
                // Generated code enters the slow path here, whose loads are ordered after that one.
                loom::sync::atomic::fence(std::sync::atomic::Ordering::Acquire);
                assert!(control.is_polled());
            }
        });
        with_list(list, own, |list, own| list.handshake(own, &[other], touch));
        mutator.join().unwrap();
        assert_eq!((other.stack_limit.load(Relaxed), other.poll.load(Relaxed)), (LIMIT.0, 0));
    });
}

#[test]
fn a_request_outlasts_the_handshake_that_has_raised_it() {
    check(3, || {
        let (list, [own, other]) = threads();
        let mutator = run(other, Control::poll);
        with_list(list, own, |list, own| list.handshake(own, &[other], |_| other.control().raise_request()));
        mutator.join().unwrap();
        assert!(other.control().has_request());
        assert_eq!(other.stack_limit.load(Relaxed), usize::MAX);
    });
}
