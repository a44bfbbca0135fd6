//! The functions about the monitors of objects.

use bromo_engine::{Handle, Thread, ThreadStatus};
use bromo_jdk::stack::{Sighting, lock_depths, sight};

use crate::arguments::Words;
use crate::error::Outcome;
use crate::results::{Array, Item, Results, Visitor};
use crate::target::Target;

/// `jvmtiMonitorStackDepthInfo`
#[repr(C)]
pub struct OwnedMonitor<'s> {
    object: Handle<'s>,
    depth: i32,
}

impl<'s> Item<'s> for OwnedMonitor<'s> {
    fn objects(&mut self, visit: Visitor<'_, 's>) {
        visit(&mut self.object);
    }
}

/// Each once, with the newest frame that has entered it.
fn owned_by<'s>(thread: &Thread<'s>, sighting: Sighting) -> Vec<OwnedMonitor<'s>> {
    let (monitors, activations) = (sighting.monitors(thread), sighting.activations(thread, usize::MAX));
    let is_blocked = sighting.status == ThreadStatus::Blocked as i32;
    let stack = lock_depths::Stack {
        activations: &activations,
        elided: &monitors.elided,
        monitors: &monitors.entered,
        is_blocked,
    };
    let depths = stack.depths_among(|_| true);
    let through_jni = monitors.entered_through_jni.iter().map(|&object| (object, lock_depths::NO_FRAME));
    let mut owned: Vec<OwnedMonitor> = Vec::new();
    for (object, depth) in monitors.entered.iter().copied().zip(depths).rev().chain(through_jni) {
        let mut others = owned.iter().map(|other| other.object).chain(monitors.awaited);
        if !others.any(|other| other.is_same(thread, object)) {
            owned.push(OwnedMonitor { object, depth });
        }
    }
    owned
}

pub fn owned_with_depths<'s>(thread: &mut Thread<'s>, target: Target) -> Outcome<Vec<OwnedMonitor<'s>>> {
    target.inspect(thread, |thread, sighting| Ok(owned_by(thread, sighting)))
}

pub fn owned<'s>(thread: &mut Thread<'s>, target: Target) -> Outcome<Vec<Handle<'s>>> {
    Ok(owned_with_depths(thread, target)?.into_iter().map(|monitor| monitor.object).collect())
}

pub fn contended<'s>(thread: &mut Thread<'s>, target: Target) -> Outcome<Option<Handle<'s>>> {
    target.inspect(thread, |thread, sighting| {
        let counts = sighting.status == ThreadStatus::Blocked as i32 || bromo_jdk::release().waiters_contend;
        Ok(sighting.monitors(thread).awaited.filter(|_| counts))
    })
}

#[derive(Default)]
pub struct Usage<'s> {
    owner: Option<Handle<'s>>,
    entries: i32,
    blocked: Vec<Handle<'s>>,
    waiting: Vec<Handle<'s>>,
}

/// `jvmtiMonitorUsage`
#[repr(C)]
struct CUsage<'s> {
    owner: Option<Handle<'s>>,
    entries: i32,
    blocked_count: i32,
    blocked: *const Handle<'s>,
    waiting_count: i32,
    waiting: *const Handle<'s>,
}

impl<'s> Item<'s> for CUsage<'s> {}

impl<'s> Results<'s> for Usage<'s> {
    fn objects(&mut self, visit: Visitor<'_, 's>) {
        self.owner.iter_mut().chain(&mut self.blocked).chain(&mut self.waiting).for_each(visit);
    }

    fn write(self, words: &mut Words) -> Outcome {
        let Self { owner, entries, blocked, waiting } = self;
        let (blocked_count, waiting_count) = (blocked.len() as i32, waiting.len() as i32);
        let (blocked, waiting) = (Array(blocked).hand_over(0)?.as_ptr(), Array(waiting).hand_over(0)?.as_ptr());
        CUsage { owner, entries, blocked_count, blocked, waiting_count, waiting }.write(words)
    }
}

/// It knows only of platform threads, as the specification has it.
pub fn usage<'s>(thread: &mut Thread<'s>, object: Handle) -> Outcome<Usage<'s>> {
    let mut usage = Usage::default();
    thread.stop_the_world(|thread, stopped| {
        for (index, other) in stopped.iter().enumerate() {
            let Some(java_thread) = thread.java_thread_of(other) else { continue };
            // SAFETY: a platform thread has its own frames.
            let Some(sighting) = (unsafe { sight(thread, &stopped[index..=index], java_thread) }) else { continue };
            let (monitors, is_it) = (sighting.monitors(thread), |other: &&Handle| other.is_same(thread, object));
            let entries = monitors.entered.iter().chain(&monitors.entered_through_jni).filter(is_it).count();
            if monitors.awaited.as_ref().filter(is_it).is_some() {
                let is_blocked = sighting.status == ThreadStatus::Blocked as i32;
                usage.blocked.extend((is_blocked || bromo_jdk::release().waiters_contend).then_some(java_thread));
                usage.waiting.extend((!is_blocked).then_some(java_thread));
            } else if entries > 0 {
                (usage.owner, usage.entries) = (Some(java_thread), entries as i32);
            }
        }
    });
    Ok(usage)
}
