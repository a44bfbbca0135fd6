//! The protocols under `loom`, which tries their interleavings and the values that weak memory allows a load to see.
//!
//! Data that a protocol guards lies in `loom`'s cells, so a model fails on any race for it, as it does on a deadlock.

mod monitors;
mod stops;

/// Nearly all faults of such protocols show within two or three preemptions, and each further one costs tenfold.
fn check(preemptions: usize, model: impl Fn() + Send + Sync + 'static) {
    let mut builder = loom::model::Builder::new();
    builder.preemption_bound = Some(preemptions);
    builder.check(model);
}

/// A counter that is not atomic.
#[derive(Default)]
struct Guarded(loom::cell::Cell<u32>);

// SAFETY: `loom` runs one thread at a time, and fails a model in which two accesses are not ordered.
unsafe impl Sync for Guarded {}

impl Guarded {
    fn add_one(&self) {
        self.0.set(self.0.get() + 1);
    }

    fn get(&self) -> u32 {
        self.0.get()
    }
}

/// The protocols ask for records that are never freed.
fn leak<T: Default>() -> &'static T {
    Box::leak(Box::default())
}
