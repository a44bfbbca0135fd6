//! Soft, weak, final and phantom references, and weak roots, for any kind of collection.
//!
//! A trace *discovers* a `java.lang.ref.Reference` in place of following its referent. When the trace is complete, the
//! references are settled from the strongest kind to the weakest.

use std::sync::atomic::{AtomicI64, Ordering::Relaxed};

use bromo_layout::{FieldOffset, ObjectRef, ReferenceKind, Slot, Strength};
use bromo_runtime::{ReferenceLayout, StoppedWorld};

/// A collection's search for live objects.
pub trait Trace {
    /// Whether the trace has reached the object, or takes it for live without looking.
    fn is_live(&self, object: ObjectRef) -> bool;

    /// Reaches the object in a field, and brings the field up to date.
    fn keep_field(&mut self, field: &'static Slot);

    /// The same for a root.
    fn keep_root(&mut self, root: &Slot);

    /// Reaches all that the objects reached so far refer to.
    fn complete(&mut self);

    fn discovered(&mut self) -> &mut Discovered;
}

/// Which softly reachable objects a collection keeps.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum SoftPolicy {
    KeepAll,
    /// Those used within so many milliseconds.
    KeepRecent {
        millis: i64,
    },
    ClearAll,
}

pub struct Discovered {
    layout: ReferenceLayout,
    policy: SoftPolicy,
    /// Soft references that the policy gives up are as weak ones.
    weak: Vec<ObjectRef>,
    finalizable: Vec<ObjectRef>,
    phantom: Vec<ObjectRef>,
    /// Whether a collection that clears all soft references might free more.
    pub has_kept_soft: bool,
}

fn slot_at(reference: ObjectRef, offset: FieldOffset) -> &'static Slot {
    // SAFETY: the offset is that of a reference field of `Reference`, and the caller has checked the object's class.
    unsafe { reference.field(offset) }
}

/// The referent field, if the object is a `Reference`.
#[inline]
pub fn referent_of(object: ObjectRef, layout: &ReferenceLayout) -> Option<&'static Slot> {
    object.class().reference_kind.map(|_| slot_at(object, layout.referent))
}

impl Discovered {
    pub fn new(layout: ReferenceLayout, policy: SoftPolicy) -> Self {
        let (weak, finalizable, phantom) = Default::default();
        Self { layout, policy, weak, finalizable, phantom, has_kept_soft: false }
    }

    /// An empty one for another worker.
    pub fn fork(&self) -> Self {
        Self::new(self.layout, self.policy)
    }

    pub fn absorb(&mut self, mut other: Self) {
        self.weak.append(&mut other.weak);
        self.finalizable.append(&mut other.finalizable);
        self.phantom.append(&mut other.phantom);
        self.has_kept_soft |= other.has_kept_soft;
    }

    pub fn layout(&self) -> &ReferenceLayout {
        &self.layout
    }

    /// Notes a reference that the trace has reached, once. Returns its referent field if that is to count as strong.
    pub fn discover(&mut self, reference: ObjectRef, kind: ReferenceKind) -> Option<&'static Slot> {
        let referent = slot_at(reference, self.layout.referent);
        referent.load()?;
        match kind {
            ReferenceKind::Soft if self.keeps_soft(reference) => {
                self.has_kept_soft = true;
                return Some(referent);
            }
            ReferenceKind::Final if slot_at(reference, self.layout.next).load().is_some() => return Some(referent),
            ReferenceKind::Soft | ReferenceKind::Weak => self.weak.push(reference),
            ReferenceKind::Final => self.finalizable.push(reference),
            ReferenceKind::Phantom => self.phantom.push(reference),
        }
        None
    }

    fn keeps_soft(&self, reference: ObjectRef) -> bool {
        let SoftPolicy::KeepRecent { millis } = self.policy else { return self.policy == SoftPolicy::KeepAll };
        // SAFETY: a `SoftReference` has this field.
        let last_use = unsafe { reference.field::<AtomicI64>(self.layout.timestamp) }.load(Relaxed);
        self.layout.soft_clock.saturating_sub(last_use) <= millis
    }
}

/// Completes the trace and settles what it discovered. Returns the references that are to be enqueued.
pub fn settle(trace: &mut impl Trace) -> Vec<ObjectRef> {
    let mut pending = Vec::new();
    // Reviving an object for its finalizer can reach further references.
    loop {
        trace.complete();
        let weak = std::mem::take(&mut trace.discovered().weak);
        clear_dead(trace, weak, &mut pending);
        let finalizable = std::mem::take(&mut trace.discovered().finalizable);
        if finalizable.is_empty() {
            break;
        }
        revive(trace, &finalizable, &mut pending);
    }
    let phantom = std::mem::take(&mut trace.discovered().phantom);
    clear_dead(trace, phantom, &mut pending);
    pending
}

fn holds_dead(trace: &impl Trace, slot: &Slot) -> bool {
    slot.load().is_some_and(|object| !trace.is_live(object))
}

fn clear_dead(trace: &mut impl Trace, references: Vec<ObjectRef>, pending: &mut Vec<ObjectRef>) {
    let layout = trace.discovered().layout;
    for reference in references {
        let referent = slot_at(reference, layout.referent);
        if holds_dead(trace, referent) {
            referent.store(None);
            pending.push(reference);
        } else {
            trace.keep_field(referent);
        }
    }
}

/// All are judged before any is revived, so that objects which die together are finalized together.
fn revive(trace: &mut impl Trace, references: &[ObjectRef], pending: &mut Vec<ObjectRef>) {
    let layout = trace.discovered().layout;
    for &reference in references {
        if holds_dead(trace, slot_at(reference, layout.referent)) {
            slot_at(reference, layout.next).store(Some(reference));
            pending.push(reference);
        }
    }
    for &reference in references {
        trace.keep_field(slot_at(reference, layout.referent));
    }
}

/// Clears the roots of one strength whose objects are dead, and brings the others up to date.
pub fn sweep_roots(trace: &mut impl Trace, world: &dyn StoppedWorld, strength: Strength) {
    world.for_each_root(strength, &mut |root| sweep_root(trace, root));
}

#[inline]
pub fn sweep_root(trace: &mut impl Trace, root: &Slot) {
    if holds_dead(trace, root) { root.store(None) } else { trace.keep_root(root) }
}
