//! Making room for new code by evicting what was used longest ago. A method that gets hot again is compiled again.
//!
//! Baseline code reports its use. Optimised code does not, so it counts as used when it was installed.

use std::sync::{Arc, Once};
use std::time::{Duration, Instant};

use bromo_layout::{Bytes, MethodId};
use bromo_runtime::events::{CodeEvicted, RetirementCause};
use bromo_runtime::{Cause, Stub};

use super::{Compilation, State, code_limit, tiering};
use crate::code::Optimized;
use crate::stack::frames::{self, FrameKind};
use crate::stub_table::stub_address;
use crate::threads::StoppedThread;
use crate::{Set, Thread, collection};

/// Where the hot code itself does not fit, evicting and compiling it again take at most one part in so many of the time.
const TIME_SHARE: u32 = 5;

#[derive(Default)]
pub(super) struct Eviction {
    /// Counts the uses of code, and so orders them.
    clock: u64,
    /// The methods that may have unoptimised frames in the heap, whose return addresses keep their baseline code.
    pub frozen: Set<MethodId>,
    /// When the last eviction ended, and how long it took.
    last: Option<(Instant, Duration)>,
    /// How long the optimiser had run by then.
    time_spent: Duration,
}

impl Eviction {
    pub fn now(&mut self) -> u64 {
        self.clock += 1;
        self.clock
    }
}

enum Victim {
    Baseline(MethodId),
    Optimized(Arc<Optimized>),
}

/// Brings the code in memory down to `target` as far as it can, unless it has done so too lately.
pub(crate) fn evict_if_due(thread: &mut Thread, target: Bytes) {
    let compilation = &thread.vm.compilation;
    if !compilation.is_eviction_due() {
        return;
    }
    let has_fallen_short = thread.stop_the_world(|thread, threads| {
        if !compilation.is_eviction_due() {
            return false;
        }
        let (start, before) = (Instant::now(), compilation.code_size());
        // Retired code is freed at the end of a stop.
        collection::in_stopped_world(thread, threads, start, |_| compilation.evict(thread, threads, target));
        thread.vm.events.code_evicted.publish(|| CodeEvicted { before, after: compilation.code_size() });
        let eviction = &mut compilation.state.lock().eviction;
        (eviction.last, eviction.time_spent) = (Some((Instant::now(), start.elapsed())), compilation.time_spent());
        !code_limit::has_room_for_baseline(thread.vm)
    });
    if has_fallen_short {
        static WARNING: Once = Once::new();
        WARNING.call_once(|| {
            log::warn!(target: "codecache", "CodeCache is full, so some methods stay slow. See -XX:ReservedCodeCacheSize");
        });
        // What is left has frames, and only marking can tell which of those in the heap are dead.
        thread.collect(Cause::Metadata);
    }
}

impl Compilation {
    fn is_eviction_due(&self) -> bool {
        let eviction = &self.state.lock().eviction;
        let compiling = self.time_spent() - eviction.time_spent;
        eviction.last.is_none_or(|(end, pause)| end.elapsed() >= (pause * TIME_SHARE + compiling) * TIME_SHARE)
    }

    /// The world is stopped.
    fn evict(&self, thread: &Thread, threads: &[StoppedThread], target: Bytes) {
        let state = &mut *self.state.lock();
        let mut excess = self.code_size().0.saturating_sub(target.0);
        for (_, size, victim) in candidates(state, threads) {
            if excess == 0 {
                break;
            }
            excess = excess.saturating_sub(size.0);
            match victim {
                Victim::Optimized(code) => {
                    _ = self.withdraw(state, &code, RetirementCause::Other(format_args!("{}", code_limit::FULL)))
                }
                Victim::Baseline(method) => {
                    let Some(code) = state.history(self, method).baseline.take() else { continue };
                    if method.entry() == code.start {
                        method.set_entry(stub_address(Stub::Interpret));
                    }
                    tiering::restart_countdown(thread.vm, method);
                    self.unoptimized_space.lock().free(code.start, code.size);
                }
            }
        }
    }

    /// For a method of which an unoptimised frame is about to move to the heap.
    pub(crate) fn note_frozen(&self, method: MethodId) {
        self.state.lock().eviction.frozen.insert(method);
    }
}

/// The code that no frame is in, with the time of its last use and its size. The longest unused comes first.
fn candidates(state: &State, threads: &[StoppedThread]) -> Vec<(u64, Bytes, Victim)> {
    let (mut running, mut running_optimized) = (state.eviction.frozen.clone(), Set::default());
    for frame in threads.iter().flat_map(|thread| frames::walk(thread)) {
        match frame.kind() {
            FrameKind::Entry => {}
            FrameKind::Unoptimized => _ = running.insert(frame.body().method),
            FrameKind::Optimized(code, _) => _ = running_optimized.insert(code.start),
        }
    }
    let mut candidates = Vec::new();
    for (&method, history) in &state.methods {
        if let Some(code) = history.baseline.as_ref().filter(|_| !running.contains(&method)) {
            candidates.push((history.last_use, code.size, Victim::Baseline(method)));
        }
        for code in history.installed().filter(|code| !running_optimized.contains(&code.start)) {
            // Its method's baseline code is idle by now, and goes first.
            candidates.push((history.last_use + 1, code.size, Victim::Optimized(code.clone())));
        }
    }
    candidates.sort_unstable_by_key(|&(last_use, ..)| last_use);
    candidates
}
