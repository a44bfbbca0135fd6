//! Adding the samples of one chunk to a flame graph.

use std::collections::HashMap;

use anyhow::Result;

use super::budget::Budget;
use super::names::Names;
use super::value::{Place, Value};
use crate::flame::{FlameGraph, NameId, NodeId};

pub struct Samples<'a> {
    graph: &'a mut FlameGraph,
    budget: &'a Budget,
    /// The newest frame of each stack trace.
    traces: HashMap<Option<Place>, NodeId>,
    /// `None` for a hidden method.
    methods: HashMap<Option<Place>, Option<NameId>>,
}

impl<'a> Samples<'a> {
    pub fn new(graph: &'a mut FlameGraph, budget: &'a Budget) -> Self {
        Self { graph, budget, traces: HashMap::new(), methods: HashMap::new() }
    }

    pub fn add_execution(&mut self, event: Value, names: &mut Names) -> Result<()> {
        let node = self.trace(event.get("stackTrace")?, names)?;
        self.graph.add_weight(node, 1);
        Ok(())
    }

    /// The class of the object lies on top of the stack.
    pub fn add_allocation(&mut self, event: Value, names: &mut Names) -> Result<()> {
        let weight = (event.integer("weight")? as i64).max(0) as u64;
        let caller = self.trace(event.get("stackTrace")?, names)?;
        let class = self.name(&names.class(event.get("objectClass")?)?)?;
        let node = self.child(caller, class)?;
        self.graph.add_weight(node, weight);
        Ok(())
    }

    fn trace(&mut self, trace: Option<Value>, names: &mut Names) -> Result<NodeId> {
        let place = trace.map(Value::place);
        if let Some(&known) = self.traces.get(&place) {
            return Ok(known);
        }
        let frames = match trace {
            Some(trace) => self.frames(trace, names)?,
            None => vec![self.name("[no stack trace]")?],
        };
        let node = frames.into_iter().rev().try_fold(NodeId::ROOT, |caller, name| self.child(caller, name))?;
        self.budget.cache(0)?;
        self.traces.insert(place, node);
        Ok(node)
    }

    /// The newest first.
    fn frames(&mut self, trace: Value, names: &mut Names) -> Result<Vec<NameId>> {
        let mut frames = Vec::new();
        trace.for_each("frames", |frame| {
            frames.extend(self.method(frame.get("method")?, names)?);
            Ok(())
        })?;
        if trace.flag("truncated")? {
            frames.push(self.name("[truncated]")?);
        }
        Ok(frames)
    }

    fn method(&mut self, value: Option<Value>, names: &mut Names) -> Result<Option<NameId>> {
        let place = value.map(Value::place);
        if let Some(&known) = self.methods.get(&place) {
            return Ok(known);
        }
        let method = names.method(value)?;
        let name = if method.is_hidden { None } else { Some(self.name(&method.to_string())?) };
        self.methods.insert(place, name);
        Ok(name)
    }

    fn name(&mut self, text: &str) -> Result<NameId> {
        if let Some(known) = self.graph.find_name(text) {
            return Ok(known);
        }
        self.budget.keep(text.len())?;
        Ok(self.graph.add_name(text))
    }

    fn child(&mut self, caller: NodeId, name: NameId) -> Result<NodeId> {
        let before = self.graph.node_count();
        let node = self.graph.child(caller, name);
        if self.graph.node_count() > before {
            self.budget.keep(0)?;
        }
        Ok(node)
    }
}
