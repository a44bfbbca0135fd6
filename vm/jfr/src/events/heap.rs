//! Collections and allocations, under the names of G1's.

use std::cell::Cell;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::time::{Duration, Instant};

use bromo_engine::Thread;
use bromo_layout::{Bytes, address_space};
use bromo_runtime::Generations;
use bromo_runtime::events::{CycleEnded, PauseEnded, PauseKind};

use crate::event::Event;
use crate::recorder::{Recorder, ticks};
use crate::settings::Kind;

/// That of the marking cycle in progress, in nanoseconds.
static REMARK_TIME: AtomicU64 = AtomicU64::new(0);

pub(super) fn follow_collections(thread: &mut Thread) {
    thread.vm.events.pause_ended.subscribe(record_pause);
    thread.vm.events.cycle_ended.subscribe(record_cycle);
}

fn record_collection(number: u64, (start, end): (Instant, Instant), name: &str, cause: &str, pause: Duration) {
    if let Some(event) = Event::between(Kind::GarbageCollection, start, end) {
        event.commit_without_heap(
            fields! { gcId: number, name: name, cause: cause, sumOfPauses: pause, longestPause: pause },
        );
    }
    let kind = if name == "G1New" { Kind::YoungGarbageCollection } else { Kind::OldGarbageCollection };
    if let Some(event) = Event::between(kind, start, end) {
        event.commit_without_heap(fields! { gcId: number });
    }
}

fn record_pause(&PauseEnded { pause, end, before, after, capacity, .. }: &PauseEnded) {
    let (time, is_remark) = (end - pause.start, pause.kind == PauseKind::Remark);
    if let Some(event) = Event::between(Kind::GCPhasePause, pause.start, end) {
        event.commit_without_heap(
            fields! { gcId: pause.number, name: if is_remark { "Pause Remark" } else { "GC Pause" } },
        );
    }
    if is_remark {
        REMARK_TIME.store(time.as_nanos() as u64, Relaxed);
    } else {
        let name = if pause.kind == PauseKind::Full { "G1Full" } else { "G1New" };
        record_collection(pause.number, (pause.start, end), name, pause.cause, time);
    }
    let young_kind = match pause.kind {
        PauseKind::Young => Some("Normal"),
        PauseKind::ConcurrentStart => Some("Concurrent Start"),
        PauseKind::Mixed => Some("Mixed"),
        PauseKind::Full | PauseKind::Remark => None,
    };
    if let Some((kind, event)) = young_kind.zip(Event::between(Kind::G1GarbageCollection, pause.start, end)) {
        event.commit_without_heap(fields! { gcId: pause.number, type: kind });
    }
    record_heap(pause.number, pause.start, "Before GC", before, capacity);
    record_heap(pause.number, end, "After GC", after, capacity);
}

fn record_heap(number: u64, time: Instant, when: &str, heap: Generations, capacity: Bytes) {
    if let Some(event) = Event::at(Kind::GCHeapSummary, time) {
        let (start, reserved) = (address_space::heap().start.0, bromo_engine::Vm::get().heap().usage().maximum);
        let space = fields! {
            start: start,
            committedEnd: start + capacity.0,
            committedSize: capacity,
            reservedEnd: start + reserved.0,
            reservedSize: reserved,
        };
        event.commit_without_heap(fields! { gcId: number, when: when, heapSpace: space, heapUsed: heap.used() });
    }
    if let Some(event) = Event::at(Kind::G1HeapSummary, time) {
        event.commit_without_heap(fields! {
            gcId: number,
            when: when,
            edenUsedSize: heap.eden.used,
            edenTotalSize: heap.eden.committed,
            survivorUsedSize: heap.survivors.used,
            oldGenUsedSize: heap.old.used,
        });
    }
}

fn record_cycle(&CycleEnded { number, time, .. }: &CycleEnded) {
    let (end, remark) = (Instant::now(), Duration::from_nanos(REMARK_TIME.swap(0, Relaxed)));
    record_collection(number, (end - time, end), "G1Old", "G1 Evacuation Pause", remark);
    if let Some(event) = Event::between(Kind::GCPhaseConcurrent, end - time, end) {
        event.commit_without_heap(fields! { gcId: number, name: "Concurrent Mark" });
    }
}

pub(super) fn follow_allocations(thread: &mut Thread) {
    thread_local! {
        /// What the thread had allocated at its last event, or when it was first sampled.
        static COUNTED: Cell<Option<Bytes>> = const { Cell::new(None) };
    }
    thread.vm.thread_events.allocation_sampled.subscribe(|thread, sample| {
        let total = thread.allocated_by(thread);
        let counted = COUNTED.get().unwrap_or(total - sample.object.size(thread)).min(total);
        let passes =
            |recorder: &Recorder| recorder.setting(Kind::ObjectAllocationSample).pass_throttle(ticks(Instant::now()));
        match Event::now(Kind::ObjectAllocationSample) {
            None => COUNTED.set(None),
            Some(event) if Recorder::get().is_some_and(passes) => {
                COUNTED.set(Some(total));
                event.commit(thread, fields! { objectClass: sample.object.class(thread), weight: total - counted });
            }
            Some(_) => COUNTED.set(Some(counted)),
        }
    });
    thread.restart_sampling();
}
