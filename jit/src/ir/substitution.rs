//! Rewriting frame states. States are shared, so they are copied and never changed.

use foldhash::HashMap;

use super::{Graph, Op, State, Value, Values};

/// Remembers its results, so that what was shared stays shared, and an object that was never allocated stays one
/// object.
#[derive(Default)]
pub struct Substitution {
    values: HashMap<Value, Value>,
    states: HashMap<State, State>,
}

impl Substitution {
    pub fn clear(&mut self) {
        self.values.clear();
        self.states.clear();
    }

    /// `state` with other values where `map` gives one. It is asked once about each.
    pub fn apply(
        &mut self,
        graph: &mut Graph,
        state: State,
        map: &mut impl FnMut(&mut Graph, Value) -> Option<Value>,
    ) -> State {
        if let Some(&known) = self.states.get(&state) {
            return known;
        }
        let mut frame = graph[state].clone();
        frame.caller = frame.caller.map(|caller| self.apply(graph, caller, map));
        frame.slots.iter_mut().flatten().for_each(|slot| *slot = self.value(graph, *slot, map));
        let is_unchanged = frame.caller == graph[state].caller && frame.slots == graph[state].slots;
        let result = if is_unchanged { state } else { graph.states.push(frame) };
        self.states.insert(state, result);
        result
    }

    fn value(
        &mut self,
        graph: &mut Graph,
        value: Value,
        map: &mut impl FnMut(&mut Graph, Value) -> Option<Value>,
    ) -> Value {
        let value = graph.resolve(value);
        if let Some(&known) = self.values.get(&value) {
            return known;
        }
        let mut result = map(graph, value).unwrap_or(value);
        if let op @ Op::Virtual(_) = graph[result].op {
            let fields: Values =
                graph[result].args.clone().into_iter().map(|field| self.value(graph, field, map)).collect();
            if fields != graph[result].args {
                result = graph.new_node(op, &fields, graph[result].stamp, None);
            }
        }
        self.values.insert(value, result);
        result
    }
}
