//! Where paths meet.
//!
//! An object stays virtual if it is so on every way in. A parameter becomes a virtual object of its own if each way passes
//! one of the same form that has no other name afterwards, since nothing can then tell which it was. A loop header goes by
//! the way in from outside, and its latches check that.

use bromo_classfile::bytecode::Kind;

use super::Walk;
use super::heap::{Form, Object};
use crate::ir::{Block, Op, Stamp, Value, Values};

/// Something that each way into a block has its own value for.
#[derive(Clone, Copy, PartialEq)]
enum Owner {
    /// The argument at this index.
    Argument(usize),
    Object(Value),
}

/// What a parameter of the new block is passed.
#[derive(Clone, Copy, PartialEq)]
enum Column {
    Whole(Owner),
    Field(Owner, usize),
}

#[derive(Clone, Default)]
pub struct MergePlan {
    /// The objects from before that are used afterwards.
    kept: Vec<Value>,
    /// Those of them that stay virtual, and the parameters that become so.
    virtuals: Vec<Owner>,
    columns: Vec<Column>,
}

impl Walk<'_> {
    pub(super) fn enter(&mut self, block: Block) {
        let sources: Vec<_> = self.cfg.forward_predecessors(block).collect();
        let Some(&first) = sources.first() else {
            return self.drafts[block].params.clone_from(&self.graph[block].params);
        };
        if self.cfg.predecessors(block).len() == 1 && self.graph[block].params.is_empty() {
            return self.drafts[block].heap = self.drafts[first].heap.clone();
        }

        let roots = self.live_objects(block, &sources);
        let merge_plan = loop {
            let merge_plan = self.plan(block, &sources, &roots);
            // One object takes others along when it is materialised, which may upset the plan.
            if !sources.iter().fold(false, |has_changed, &from| self.pass(from, &merge_plan) | has_changed) {
                break merge_plan;
            }
        };
        self.join(block, &sources, &merge_plan);
        if self.cfg.is_loop_header(block) {
            self.headers.insert(block, merge_plan);
        }
    }

    /// The objects that may be used in or after `block`, other than through its parameters.
    fn live_objects(&mut self, block: Block, sources: &[Block]) -> Vec<Value> {
        let heap = &self.drafts[sources[0]].heap;
        let mut objects: Vec<_> = heap.objects.iter().map(|&(object, _)| object).collect();
        // Keeping all is harmless if nothing is to be done about them.
        if !heap.has_virtual() && sources[1..].iter().all(|&from| self.drafts[from].heap.objects == heap.objects) {
            return objects;
        }
        objects.retain(|&object| {
            let others = self.other_names.iter().copied().filter(|&name| self.aliases[name] == Some(object));
            let is_live = |name| self.liveness.is_live_in(self.graph, self.cfg, name, block);
            heap.is_locked(object) || others.chain([object]).any(is_live)
        });
        objects
    }

    fn owner_in(&self, from: Block, owner: Owner) -> Value {
        match owner {
            Owner::Argument(index) => self.name(self.graph[from].exit.args()[index]),
            Owner::Object(object) => object,
        }
    }

    fn fields_in(&self, from: Block, owner: Owner) -> Option<&Values> {
        self.drafts[from].heap.fields(self.owner_in(from, owner))
    }

    /// `None` for a field of an object that has been materialised.
    fn value_in(&self, from: Block, column: Column) -> Option<Value> {
        match column {
            Column::Whole(owner) => Some(self.owner_in(from, owner)),
            Column::Field(owner, index) => self.fields_in(from, owner)?.get(index).copied(),
        }
    }

    /// The value of a column, if all ways agree on it.
    fn common_value(&self, sources: &[Block], column: Column) -> Option<Value> {
        let first = self.value_in(sources[0], column);
        first.filter(|_| sources[1..].iter().all(|&from| self.value_in(from, column) == first))
    }

    fn plan(&self, block: Block, sources: &[Block], roots: &[Value]) -> MergePlan {
        let mut merge_plan = MergePlan { kept: roots.to_vec(), ..MergePlan::default() };
        let is_header = self.cfg.is_loop_header(block);
        for (index, &param) in self.graph[block].params.iter().enumerate() {
            let owner = Owner::Argument(index);
            let form = self.forms[self.owner_in(sources[0], owner)];
            let can_merge = |form| sources.iter().all(|&from| self.passes_alone(from, index, form, roots));
            if let Some(value) = self.common_value(sources, Column::Whole(owner)).filter(|_| !is_header) {
                self.keep(&mut merge_plan, value);
            } else if !self.rules.real_params.contains(param) && form.is_some_and(can_merge) {
                self.plan_fields(block, sources, owner, &mut merge_plan);
            } else {
                merge_plan.columns.push(Column::Whole(owner));
            }
        }

        let mut next = 0;
        while let Some(&object) = merge_plan.kept.get(next) {
            let (owner, first) = (Owner::Object(object), self.drafts[sources[0]].heap.get(object));
            let is_virtual = |&from: &Block| self.fields_in(from, owner).is_some();
            let is_as_in_first = |&from: &Block| self.drafts[from].heap.get(object) == first;
            if sources.iter().all(is_virtual) && !self.rules.real_before.contains(&(block, object)) {
                self.plan_fields(block, sources, owner, &mut merge_plan);
            } else if sources.iter().any(is_virtual) || !sources.iter().all(is_as_in_first) {
                merge_plan.columns.push(Column::Whole(owner));
            }
            next += 1;
        }
        merge_plan
    }

    fn keep(&self, merge_plan: &mut MergePlan, value: Value) {
        if self.forms[value].is_some() && !merge_plan.kept.contains(&value) {
            merge_plan.kept.push(value);
        }
    }

    /// Whether an argument is a virtual object of this form, to which nothing else that is live leads.
    fn passes_alone(&self, from: Block, index: usize, form: Form, roots: &[Value]) -> bool {
        let (heap, args) = (&self.drafts[from].heap, self.graph[from].exit.args());
        let object = self.name(args[index]);
        let other_args = (0..args.len()).filter(|&other| other != index).map(|other| self.name(args[other]));
        self.forms[object] == Some(form)
            && heap.fields(object).is_some()
            && !heap.reaches(other_args.chain(roots.iter().copied()), object)
    }

    fn plan_fields(&self, block: Block, sources: &[Block], owner: Owner, merge_plan: &mut MergePlan) {
        merge_plan.virtuals.push(owner);
        let (object, heap) = (self.owner_in(sources[0], owner), &self.drafts[sources[0]].heap);
        // A loop is taken to change every field, but those that hold a virtual object in another from before it.
        let may_change = |index: usize, value: Value| match owner {
            _ if !self.cfg.is_loop_header(block) => false,
            Owner::Argument(_) => index == 0 || !self.is_box(object),
            Owner::Object(_) => !self.is_box(object) && heap.fields(value).is_none(),
        };
        for index in 0..self.form(object).field_count {
            let column = Column::Field(owner, index);
            match self.common_value(sources, column).filter(|&value| !may_change(index, value)) {
                Some(value) => self.keep(merge_plan, value),
                None => merge_plan.columns.push(column),
            }
        }
    }

    /// Sets the arguments of a jump. Says whether that has materialised anything.
    fn pass(&mut self, from: Block, merge_plan: &MergePlan) -> bool {
        let length = self.drafts[from].body.len();
        let values: Values = merge_plan.columns.iter().filter_map(|&column| self.value_in(from, column)).collect();
        self.drafts[from].exit_args = values.into_iter().map(|value| self.materialize(from, value)).collect();
        self.drafts[from].body.len() != length
    }

    /// Makes the parameters of `block`, and the objects at its start.
    fn join(&mut self, block: Block, sources: &[Block], merge_plan: &MergePlan) {
        let params = (0..merge_plan.columns.len()).map(|index| self.param_for(block, sources, merge_plan, index));
        let params: Vec<_> = params.collect();
        let param_of = |column| merge_plan.columns.iter().position(|&other| other == column).map(|index| params[index]);

        let first = self.drafts[sources[0]].heap.clone();
        let restart =
            first.restart.filter(|_| sources.iter().all(|&from| self.drafts[from].heap.restart == first.restart));
        for &object in &merge_plan.kept {
            let real = param_of(Column::Whole(Owner::Object(object))).map(Object::Real);
            self.drafts[block].heap.objects.extend(real.or_else(|| first.get(object).cloned()).map(|it| (object, it)));
        }
        for &owner in &merge_plan.virtuals {
            let object = self.owner_in(sources[0], owner);
            let fields = first.fields(object).into_iter().flatten().enumerate();
            let fields = fields.map(|(index, &field)| param_of(Column::Field(owner, index)).unwrap_or(field)).collect();
            match owner {
                Owner::Argument(index) => self.track(block, self.graph[block].params[index], self.form(object), fields),
                Owner::Object(object) => self.drafts[block].heap.set_virtual(object, fields),
            }
        }
        for (index, param) in self.graph[block].params.clone().into_iter().enumerate() {
            if !params.contains(&param) && self.forms[param].is_none() {
                self.alias(param, self.owner_in(sources[0], Owner::Argument(index)));
            }
        }
        let draft = &mut self.drafts[block];
        (draft.params, draft.heap.locks, draft.heap.restart) = (params, first.locks, restart);
    }

    fn param_for(&mut self, block: Block, sources: &[Block], merge_plan: &MergePlan, index: usize) -> Value {
        if let Column::Whole(Owner::Argument(original)) = merge_plan.columns[index] {
            return self.graph[block].params[original];
        }
        let stamps = sources.iter().map(|&from| self.graph[self.drafts[from].exit_args[index]].stamp);
        let stamp = stamps.reduce(Stamp::union).unwrap_or(Stamp::of_kind(Kind::Reference));
        let stamp = if self.cfg.is_loop_header(block) { stamp.unrestricted() } else { stamp };
        self.graph.new_node(Op::Param, &[], stamp, None)
    }

    /// Passes the values that the header expects, and checks what it has assumed.
    pub(super) fn close_loop(&mut self, latch: Block, header: Block) {
        let merge_plan = self.headers[&header].clone();
        self.pass(latch, &merge_plan);
        for &owner in &merge_plan.virtuals {
            match owner {
                Owner::Argument(index) => {
                    let param = self.graph[header].params[index];
                    if !self.passes_alone(latch, index, self.form(param), &merge_plan.kept) {
                        self.pin(param);
                    }
                }
                Owner::Object(object) => self.check_unchanged(latch, header, object, &merge_plan),
            }
        }
    }

    fn check_unchanged(&mut self, latch: Block, header: Block, object: Value, merge_plan: &MergePlan) {
        let preheader = self.cfg.forward_predecessors(header).next().unwrap_or(latch);
        let owner = Owner::Object(object);
        let wrong: Values = match (self.fields_in(preheader, owner), self.fields_in(latch, owner)) {
            (Some(before), Some(after)) => {
                let is_carried = |index: usize| merge_plan.columns.contains(&Column::Field(owner, index));
                let changed = (0..before.len()).filter(|&index| before[index] != after[index] && !is_carried(index));
                changed.map(|index| before[index]).collect()
            }
            _ => Values::from_slice(&[object]),
        };
        self.has_failed |= !wrong.is_empty();
        self.rules.real_before.extend(wrong.into_iter().map(|object| (header, object)));
    }
}
