//! The director's decisions, an event that the JDK does not know.

use bromo_engine::Thread;
use bromo_runtime::Decision;
use bromo_runtime::events::DirectorDecided;

use crate::event::Event;
use crate::settings::Kind;
use crate::types::{FieldType, Type, Types};

/// An event type for the library to add to its metadata. It has a start time, and then only strings.
pub struct EventDescription {
    pub name: &'static str,
    pub id: u64,
    pub label: &'static str,
    pub description: &'static str,
    pub category: &'static [&'static str],
    /// Each field's name and label.
    pub fields: &'static [(&'static str, &'static str)],
}

pub const DIRECTOR_DECISION: EventDescription = EventDescription {
    name: Kind::DirectorDecision.name(),
    // The last of the ids that the library leaves to the VM. It passes the settings of such a type on to the VM.
    id: 499,
    label: "Director Decision",
    description: "A decision on the heap's size or on when to collect, with its reason and the facts that it rests on",
    category: &["Java Virtual Machine", "GC", "Director"],
    fields: &[
        ("question", "Question"),
        ("rule", "Rule"),
        ("reason", "Reason"),
        ("outcome", "Outcome"),
        ("facts", "Facts"),
    ],
};

impl Types {
    /// Adds [`DIRECTOR_DECISION`] to the JDK's list.
    pub fn with_director_decision(mut self) -> Self {
        let string = |&(name, _): &(&str, &str)| FieldType {
            name: name.into(),
            type_name: "java.lang.String".into(),
            is_key: false,
            is_array: false,
        };
        let EventDescription { name, id, fields, .. } = DIRECTOR_DECISION;
        self.insert(name, Type { id, fields: fields.iter().map(string).collect(), ..Type::default() });
        self
    }
}

pub(super) fn follow(thread: &mut Thread) {
    thread.vm.events.director_decided.subscribe(|decided| match decided {
        DirectorDecided::Workload(facts, decision) => record("workload", facts, decision),
        DirectorDecided::HeapSize(facts, decision) => record("heap size", facts, decision),
        DirectorDecided::Young(facts, decision) => record("young generation", facts, decision),
        DirectorDecided::Cycle(facts, decision) => record("marking cycle", facts, decision),
    });
}

fn record(question: &str, facts: &impl ToString, decision: &Decision<impl ToString>) {
    // No settings file names this event, so it is on by default. A recording that asks for nothing must still be empty.
    let Some(event) = Event::now(Kind::GarbageCollection).and(Event::now(Kind::DirectorDecision)) else { return };
    event.commit_without_heap(fields! {
        question: question,
        rule: decision.rule,
        reason: decision.reason,
        outcome: &decision.outcome.to_string(),
        facts: &facts.to_string(),
    });
}
