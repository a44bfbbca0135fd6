//! Describing virtual objects and their monitors in frame states.

use cranelift_entity::SecondaryMap;
use foldhash::HashMap;

use super::Walk;
use super::heap::{Form, Heap, Object};
use crate::ir::{Block, Graph, Op, Stamp, State, Substitution, Value, Values};

/// What has been translated since an object last changed.
#[derive(Default)]
pub struct Translation {
    substitution: Substitution,
    descriptions: HashMap<Value, Value>,
}

impl Translation {
    pub fn clear(&mut self) {
        self.substitution.clear();
        self.descriptions.clear();
    }
}

struct Describer<'a> {
    heap: &'a Heap,
    forms: &'a SecondaryMap<Value, Option<Form>>,
    /// One for each object, whatever name it goes by.
    descriptions: &'a mut HashMap<Value, Value>,
}

impl Describer<'_> {
    fn describe(&mut self, graph: &mut Graph, value: Value) -> Value {
        let Some(Form { shape, .. }) = self.forms[value] else { return value };
        match self.heap.get(value) {
            None => value,
            Some(&Object::Real(real)) => real,
            Some(Object::Virtual(fields)) => self.descriptions.get(&value).copied().unwrap_or_else(|| {
                let fields: Values = fields.iter().map(|&field| self.describe(graph, field)).collect();
                let description = graph.new_node(Op::Virtual(shape), &fields, Stamp::instance(shape.class()), None);
                self.descriptions.insert(value, description);
                description
            }),
        }
    }
}

impl Walk<'_> {
    /// `state`, with the objects as they are at the end of `block` so far.
    pub(super) fn translate(&mut self, block: Block, state: State) -> State {
        let heap = &self.drafts[block].heap;
        let is_affected = || self.graph.state_values(state).any(|value| self.is_affected(value));
        let is_untouched = self.objects.is_empty() && !self.has_removed;
        if is_untouched || (heap.locks.is_empty() && !is_affected()) {
            return state;
        }
        let Translation { substitution, descriptions } = &mut self.translation;
        let mut describer = Describer { heap, forms: &self.forms, descriptions };
        let mut state = substitution.apply(self.graph, state, &mut |graph, value| {
            Some(describer.describe(graph, self.aliases[value].unwrap_or(value)))
        });
        for &(depth, object) in &heap.locks {
            let description = describer.describe(self.graph, object);
            state = elide(self.graph, state, depth, description);
        }
        state
    }

    fn is_affected(&self, value: Value) -> bool {
        let node = &self.graph[value];
        self.forms[value].is_some()
            || self.aliases[value].is_some()
            || (matches!(node.op, Op::Virtual(_)) && node.args.iter().any(|&field| self.is_affected(field)))
    }
}

/// A copy of `state` in which the monitor at `depth` is that of `object`, and has not been entered.
fn elide(graph: &mut Graph, state: State, depth: u16, object: Value) -> State {
    let mut frame = graph[state].clone();
    let outside: u16 = graph.frames(state).skip(1).map(|caller| graph[caller].locks).sum();
    match depth.checked_sub(outside) {
        Some(index) => frame.elide(index, object),
        None => frame.caller = frame.caller.map(|caller| elide(graph, caller, depth, object)),
    }
    graph.states.push(frame)
}
