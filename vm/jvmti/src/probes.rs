//! The engine's probes for one breakpoint or watch.

use bromo_engine::stack::stack_trace::Activation;
use bromo_engine::{Handle, Thread};
use bromo_layout::Strength;
use bromo_objects::Global;

use super::error::{Code, Outcome, or_code};

/// They keep their classes loaded, as on HotSpot.
#[derive(Default)]
#[must_use]
pub(crate) struct Probes {
    places: Vec<Activation>,
    anchors: Vec<Global>,
}

impl Probes {
    /// The bodies are in memory, and there has been no safepoint since they were found. `kept` stays alive too.
    pub fn add(thread: &mut Thread, places: Vec<Activation>, kept: Handle) -> Outcome<Self> {
        let anchors: Vec<_> = places.iter().filter_map(|place| thread.hold_body(place.body)).collect();
        let hold = |thread: &mut Thread| {
            anchors.iter().chain([&kept]).map(|&anchor| Global::new(thread, Some(anchor), Strength::Strong)).collect()
        };
        let anchors = or_code(thread, Code::OUT_OF_MEMORY, hold)?;
        thread.add_probes(&places);
        Ok(Self { places, anchors })
    }

    pub fn append(&mut self, mut others: Self) {
        self.places.append(&mut others.places);
        self.anchors.append(&mut others.anchors);
    }

    pub fn remove(self, thread: &Thread) {
        thread.remove_probes(&self.places);
        self.anchors.into_iter().for_each(Global::free);
    }
}
