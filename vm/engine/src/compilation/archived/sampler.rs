//! Finds the provisional code that a run spends its time in, and has it compiled again with what is known by then.
//!
//! Archived code has no counters, so that it costs nothing where it is good enough.

use std::sync::atomic::Ordering;
use std::time::{Duration, Instant};

use bromo_arch::frame::exit;
use bromo_layout::Address;
use bromo_runtime::SlowPath;

use crate::code::{Optimized, code_at};
use crate::compilation::queue;
use crate::stack::frames::{Exit, FrameKind, FramePointer};
use crate::threads::{StoppedThread, ThreadData};
use crate::{Thread, Vm};

const SHORTEST: Duration = Duration::from_millis(4);
/// Each sample stops the running threads, and finds less as the hottest code is replaced. So the interval after a find grows to this.
const LONGEST_AFTER_FIND: Duration = Duration::from_millis(32);
const LONGEST: Duration = Duration::from_secs(1);
/// A run this old is taken to be a long one, in which a single sample makes code worth a compilation. Before, it takes two.
const LONG_RUN: Duration = Duration::from_secs(1);
/// Code that is still found after so many cannot be replaced, and is no reason to sample often.
const MAX_SAMPLES: u32 = 100;

/// It samples ever less often while it finds nothing.
pub struct Sampler {
    interval: Duration,
    due: Instant,
}

impl Default for Sampler {
    fn default() -> Self {
        Self { interval: SHORTEST, due: Instant::now() + SHORTEST }
    }
}

impl Sampler {
    /// `None` if this run has no use for it.
    pub fn due(&self) -> Option<Instant> {
        Vm::get().compilation.archived.section.get().map(|_| self.due)
    }

    pub fn sample_if_due(&mut self, thread: &mut Thread) {
        if self.due().is_none_or(|due| Instant::now() < due) {
            return;
        }
        let has_any = thread.vm.compilation.archived.provisional.load(Ordering::Relaxed) > 0;
        let has_found = has_any && sample_running_threads(thread);
        self.interval = if has_found {
            (thread.vm.started.elapsed() / 128).clamp(SHORTEST, LONGEST_AFTER_FIND)
        } else {
            (self.interval * 33 / 32).min(LONGEST)
        };
        self.due = Instant::now() + self.interval;
    }
}

/// Returns whether any was running provisional code that may yet be replaced.
fn sample_running_threads(thread: &mut Thread) -> bool {
    let (vm, mut has_found) = (thread.vm, false);
    thread.handshake(|_, all| all.with_each(ThreadData::is_running, |other| has_found |= sample(vm, other)));
    has_found
}

fn sample(vm: &'static Vm, thread: StoppedThread) -> bool {
    let Some(exit) = Some(thread.block.exit_frame.get()).filter(|&it| it != Address::NULL) else { return false };
    let exit = Exit(FramePointer(exit));
    let is_entering = match exit.path() {
        SlowPath::Poll => false,
        SlowPath::MethodEntry => true,
        _ => return false,
    };
    // SAFETY: at this path the register holds a method, which the caller keeps loaded.
    let callee = is_entering
        .then(|| unsafe { bromo_layout::MethodId::from_bits(exit.register(exit::METHOD_REGISTER).get() as u32) });
    let entered = callee.flatten().and_then(|method| code_at(method.entry().address()));
    let frame = exit.caller();
    let running = if let FrameKind::Optimized(code, _) = frame.kind() { Some(code) } else { None };
    // A frame that outlasts its code's replacement is in a long loop, which on-stack replacement can take from there.
    if running.is_some_and(|code| code.sample_count.samples.is_some() && code.is_retired()) {
        frame.deoptimize_on_return();
    }
    entered.into_iter().chain(running).filter(|code| count(vm, code)).count() > 0
}

fn count(vm: &'static Vm, code: &Optimized) -> bool {
    let Some(samples) = &code.sample_count.samples else { return false };
    let samples = samples.fetch_add(1, Ordering::Relaxed).wrapping_add(1);
    let is_hot = samples >= 2 || vm.started.elapsed() > LONG_RUN;
    if is_hot && !code.is_retired() && !code.sample_count.is_requested.swap(true, Ordering::Relaxed) {
        queue::submit(vm, &mut vm.compilation.state.lock(), code.method, code.osr);
    }
    samples <= MAX_SAMPLES
}
