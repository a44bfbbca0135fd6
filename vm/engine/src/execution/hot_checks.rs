//! Finds the checks that fail so often in optimised code that it should throw for them by itself.

use bromo_layout::{Bci, MethodId};
use bromo_runtime::TrapReason;
use foldhash::HashMap;
use parking_lot::Mutex;

use crate::stack::frames::{Frame, FrameKind};
use crate::{Thread, compilation};

/// By then a program has shown its stack traces to whoever wants them, and has spent milliseconds on making them.
const HOT_FAILURES: u64 = 5_000;
/// Each method that had inlined the check before it got hot is compiled again in its turn, up to so many.
const MAX_RECOMPILATIONS: u64 = 8;

#[derive(Default)]
pub(super) struct FailedChecks(Mutex<HashMap<(MethodId, Bci), u64>>);

impl FailedChecks {
    pub fn clear(&self) {
        self.0.lock().clear();
    }

    /// Whether this failure should be the last that its code leaves to the runtime.
    fn count(&self, method: MethodId, bci: Bci) -> bool {
        let mut counts = self.0.lock();
        let count = counts.entry((method, bci)).or_default();
        *count += 1;
        count.is_multiple_of(HOT_FAILURES) && *count / HOT_FAILURES <= MAX_RECOMPILATIONS
    }
}

/// `frame` is throwing for a check that has failed. It may never return, so it does not go on in the old code.
pub(super) fn note_failure(thread: &mut Thread, frame: &Frame) {
    if thread.vm.options.omits_hot_traces
        && let FrameKind::Optimized(code, offset) = frame.kind()
        && let scope = code.safepoint(offset).innermost()
        && thread.vm.execution.failed_checks.count(scope.body.method, scope.bci)
    {
        compilation::record_trap(thread, code, scope.body.method, scope.bci, TrapReason::HotException);
        compilation::abandon(thread, code);
    }
}
