//! Native memory tracking. The figures are measured when a report is asked for.

mod measurement;
mod report;

use std::sync::atomic::{AtomicBool, Ordering};

use bromo_engine::{Thread, Vm};
use bromo_jdk::{MemoryTracking, jdk};
use measurement::Category;
use parking_lot::Mutex;

use crate::output;
use crate::scale::Scale;

static BASELINE: Mutex<Option<Vec<Category>>> = Mutex::new(None);

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Request {
    Summary,
    Detail,
    Baseline,
    Difference,
}

/// As on HotSpot, a request that the settings rule out is answered and does not fail.
pub(crate) fn answer(thread: &mut Thread, request: Request, scale: Scale) -> Result<String, String> {
    match jdk().settings.memory_tracking {
        MemoryTracking::Off => return Ok("Native memory tracking is not enabled\n".into()),
        MemoryTracking::Summary if request == Request::Detail => return Ok("Detail tracking is not enabled\n".into()),
        MemoryTracking::Summary | MemoryTracking::Detail => {}
    }
    let now = measurement::measure(thread).map_err(|cause| format!("Cannot measure native memory: {cause}"))?;
    Ok(match request {
        Request::Summary => report::summary(&now, &now, scale),
        Request::Detail => report::summary(&now, &now, scale) + &report::memory_map(&now, scale),
        Request::Baseline => {
            *BASELINE.lock() = Some(now);
            "Baseline taken\n".into()
        }
        Request::Difference => match &*BASELINE.lock() {
            Some(before) => report::summary(&now, before, scale),
            None => "No baseline for comparison\n".into(),
        },
    })
}

/// `-XX:+PrintNMTStatistics`
pub(crate) fn print_at_exit(vm: &Vm) {
    let request = match jdk().settings.memory_tracking {
        MemoryTracking::Off => return log::warn!(target: "nmt", "PrintNMTStatistics needs -XX:NativeMemoryTracking"),
        MemoryTracking::Summary => Request::Summary,
        MemoryTracking::Detail => Request::Detail,
    };
    // One thread may halt while another shuts down.
    let has_printed = AtomicBool::new(false);
    vm.thread_events.vm_exiting.subscribe(move |thread, _| {
        if !has_printed.swap(true, Ordering::Relaxed) {
            let text = answer(thread, request, Scale::BYTES).unwrap_or_else(|cause| cause + "\n");
            output::print(thread, &text);
        }
    });
}
