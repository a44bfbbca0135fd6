//! Loop-invariant code motion.
//!
//! A guard moves by speculation: before the loop it may fail where the original never would, and then the loop is
//! compiled again with more caution. A load moves only if that is safe. Its object must be known not to be null before
//! the loop, and must not have had its type tested within it, since that test may be what makes the load valid.

use bromo_runtime::TrapReason;
use smallvec::SmallVec;

use super::carry::CarriedField;
use super::simplify::Simplifier;
use crate::analysis::{CountedLoop, Loop, progression};
use crate::ir::{
    Access, Binary, Block, Exit, OnNull, Op, Place, Range, Relation, Speculation, Stamp, State, Substitution, Value,
};
use crate::reduce::{Clobber, Condition};

/// Code moves only if that makes it run less often by this factor.
const MIN_GAIN: f32 = 1.2;
/// The share of a loop's iterations that a guard must be part of, to be moved speculatively.
const SPECULATION_SHARE: f32 = 0.2;
/// After so many failed predicates, a loop keeps all its checks. One cause may count twice: in the code for the whole
/// method, and in that for on-stack replacement.
const MAX_FAILURES: u32 = 4;

pub struct OpenLoop<'a> {
    pub region: &'a Loop,
    pub preheader: Block,
    pub counted: Option<CountedLoop>,
    /// The parameters of the header that have a constant stride, each with its first value and that stride.
    pub progressions: Vec<(Value, (Value, i64))>,
    pub clobbers: SmallVec<[Clobber; 8]>,
    pub carried: Vec<CarriedField>,
    /// The objects whose types have been tested within the loop so far.
    tested: Vec<Value>,
    /// The state at the header, and what failed predicates count against.
    header_state: Option<(State, Speculation)>,
    entry_state: Option<State>,
    failures: u32,
}

impl<'a> Simplifier<'a> {
    pub(super) fn open_loop(&mut self, region: &'a Loop) {
        let graph = &*self.ir.graph;
        let mut clobbers = SmallVec::new();
        for &value in self.cfg.blocks_of(region).iter().flat_map(|&block| &graph[block].body) {
            clobbers.extend(Clobber::of(graph[value].op).filter(|clobber| !clobbers.contains(clobber)));
        }
        let poll = graph[region.header].body.first().filter(|&&first| graph[first].op == Op::Poll);
        let header_state = poll.and_then(|&poll| graph[poll].state).map(|state| {
            (
                state,
                Speculation { reason: TrapReason::Predicate, method: graph[state].body.method, bci: graph[state].bci },
            )
        });
        let failures = header_state.map_or(u32::MAX, |(_, at)| self.ir.view.trap_count(at.method, at.bci, at.reason));
        let with_progression = |&param: &Value| Some((param, progression(graph, self.cfg, region, param)?));
        let open = OpenLoop {
            region,
            preheader: self.cfg.preheader(region),
            counted: CountedLoop::find(graph, self.cfg, &self.dominators, region),
            progressions: graph[region.header].params.iter().filter_map(with_progression).collect(),
            clobbers,
            carried: Vec::new(),
            tested: Vec::new(),
            header_state,
            entry_state: None,
            failures,
        };
        for &clobber in &open.clobbers {
            self.ir.memory.clobber(clobber);
        }
        self.ir.enter(open.preheader);
        self.narrow_loop_params(&open);
        self.loops.push(open);
    }

    fn narrow_loop_params(&mut self, open: &OpenLoop<'_>) {
        let header = open.region.header;
        for (index, param) in self.ir.graph[header].params.clone().into_iter().enumerate() {
            let args = self.cfg.predecessors(header).iter().map(|&from| self.ir.graph[from].exit.args()[index]);
            let others = args.map(|arg| self.ir.graph.resolve(arg)).filter(|&arg| arg != param);
            if let Some(stamp) = others.map(|arg| self.ir.stamp(arg)).reduce(Stamp::union) {
                self.narrow_stamp(param, stamp);
            }
        }
        if let Some(counted) = open.counted
            && let Some(range) = counted.range(self.ir.range(counted.start), self.ir.range(counted.limit))
        {
            self.narrow_stamp(counted.counter, Stamp::of_kind(counted.kind).with_range(range));
        }
    }

    pub(super) fn is_invariant(&self, value: Value, depth: usize) -> bool {
        self.ir.graph[value].block.is_none_or(|block| !self.cfg.contains(self.loops[depth].region, block))
    }

    /// Runs `build` at the end of the block before a loop.
    pub(super) fn before_loop<T>(&mut self, depth: usize, build: impl FnOnce(&mut Self) -> T) -> T {
        let (here, preheader) = (self.ir.block(), self.loops[depth].preheader);
        let outside = self.memories[preheader].take().unwrap_or_default();
        let inside = std::mem::replace(&mut self.ir.memory, outside);
        self.ir.enter(preheader);
        let result = build(self);
        self.memories[preheader] = Some(std::mem::replace(&mut self.ir.memory, inside));
        self.ir.enter(here);
        result
    }

    pub(super) fn gains(&self, depth: usize) -> bool {
        self.frequencies[self.ir.block()] > MIN_GAIN * self.frequencies[self.loops[depth].preheader]
    }

    /// Puts an instruction before the outermost loop that it can leave, if there is one.
    pub(super) fn hoist(&mut self, value: Value) -> bool {
        let op = self.ir.graph[value].op;
        (op.is_pure() || matches!(op, Op::Load(_)))
            && (0..self.loops.len()).any(|depth| {
                let is_invariant = self.ir.graph[value].args.iter().all(|&arg| self.is_invariant(arg, depth));
                is_invariant
                    && self.gains(depth)
                    && self
                        .before_loop(depth, |this| this.is_safe(value, depth).then(|| this.place_early(value)))
                        .is_some()
            })
    }

    /// A type test may now come before the null check that it rested on.
    fn place_early(&mut self, value: Value) {
        let node = &self.ir.graph[value];
        if let Op::InstanceOf { class, is_exact, null: OnNull::Impossible } = node.op
            && !self.ir.object_type(node.args[0]).is_non_null
        {
            self.ir.graph[value].op = Op::InstanceOf { class, is_exact, null: OnNull::False };
        }
        self.ir.reinsert(value);
    }

    /// Whether `value` can be computed here, before the loop, with the same result.
    fn is_safe(&mut self, value: Value, depth: usize) -> bool {
        let node = &self.ir.graph[value];
        match node.op {
            Op::Binary(Binary::Div | Binary::Rem) => {
                matches!(node.stamp, Stamp::Float | Stamp::Double) || !self.ir.range(node.args[1]).contains(0)
            }
            Op::InstanceOfDynamic(_) | Op::IsSubclass => false,
            Op::UnboxVector(boxed) => {
                let object = self.ir.object_type(node.args[0]);
                object.is_non_null && object.exact_class() == Some(boxed.class)
            }
            Op::Select => !matches!(node.stamp, Stamp::Reference(_)),
            Op::Load(access) => self.is_safe_load(access, &node.args.clone(), depth),
            _ => true,
        }
    }

    /// Whether `object` is fit for the loads that the loop makes of it, here before the loop.
    pub(super) fn is_typed(&self, object: Value, depth: usize) -> bool {
        self.ir.object_type(object).is_non_null && !self.loops[depth].tested.contains(&object)
    }

    /// Whether a load of the field must stay behind the test that its class is initialised.
    pub(super) fn awaits_test(&self, field: bromo_layout::FieldId) -> bool {
        field.flags.is_static() && self.ir.view.must_test_initialization(field.class)
    }

    fn is_safe_load(&mut self, access: Access, address: &[Value], depth: usize) -> bool {
        let open = &self.loops[depth];
        let is_stable = access.place.is_immutable() || !open.clobbers.iter().any(|clobber| clobber.affects(access));
        let is_typed = || self.is_typed(address[0], depth);
        match access.place {
            _ if !access.is_plain() || !is_stable => false,
            Place::CurrentThread => true,
            Place::Field(field) if self.awaits_test(field) => false,
            Place::Class => self.ir.object_type(address[0]).is_non_null,
            Place::Metadata(_) | Place::Mirror => self.ir.graph[address[0]].op == Op::Load(Access::CLASS),
            Place::Field(_) | Place::Length | Place::MirroredClass => is_typed(),
            Place::Element if is_typed() => {
                let length = self.ir.length(address[0]);
                let is_inside = self.ir.compare(Relation::Below, address[1], length);
                self.ir.truth(is_inside) == Some(true)
            }
            Place::Element | Place::Referent(_) | Place::Raw(_) => false,
        }
    }

    /// Tells the open loops that control depends on `condition`.
    pub(super) fn note_test(&mut self, condition: Value) {
        self.note_test_in(self.loops.len(), condition);
    }

    /// The same for so many of the outermost.
    fn note_test_in(&mut self, loops: usize, condition: Value) {
        let node = &self.ir.graph[condition];
        if matches!(node.op, Op::InstanceOf { .. } | Op::InstanceOfDynamic(_)) {
            for open in &mut self.loops[..loops] {
                open.tested.push(node.args[0]);
            }
        }
    }

    /// Makes sure of `condition` before a loop, if that is possible and likely to pay.
    pub(super) fn hoist_guard(&mut self, condition: Condition, speculation: Speculation) -> bool {
        let is_condition = self.ir.graph[condition.value].stamp.range().is_within(Range::new(0, 1));
        if is_condition && (0..self.loops.len()).any(|depth| self.hoist_with_branch(depth, condition, speculation)) {
            // It does not hold before the loop, so it makes no load safe there.
            self.note_test(condition.value);
            return true;
        }
        let depth = (0..self.loops.len()).find(|&depth| {
            self.may_predicate(depth, self.ir.block(), speculation.reason)
                && match self.is_invariant(condition.value, depth) {
                    true => is_condition && self.before_loop(depth, |this| this.predicate(depth, &[condition])),
                    false => self.predicate_range(depth, condition),
                }
        });
        self.note_test_in(depth.unwrap_or(self.loops.len()), condition.value);
        depth.is_some()
    }

    /// An invariant guard behind an invariant branch becomes a guard that the one holds or the other is not taken.
    fn hoist_with_branch(&mut self, depth: usize, condition: Condition, speculation: Speculation) -> bool {
        let block = self.ir.block();
        let &[fork] = self.cfg.predecessors(block) else { return false };
        let Exit::Branch { condition: test, targets, .. } = self.ir.graph[fork].exit else { return false };
        let is_taken = Condition { value: test, holds: targets[0] == block };
        let is_movable = self.is_invariant(test, depth)
            && self.is_invariant(condition.value, depth)
            && self.ir.graph[test].stamp.range().is_within(Range::new(0, 1))
            && self.cfg.contains(self.loops[depth].region, fork)
            && self.may_predicate(depth, fork, speculation.reason);
        is_movable
            && self.before_loop(depth, |this| {
                let [is_skipped, holds] = [!is_taken, condition].map(|part| this.ir.materialize(part));
                let either = this.ir.binary(Binary::Or, is_skipped, holds);
                this.predicate(depth, &[this.ir.condition(either)])
            })
    }

    /// Whether every whole iteration passes through the block.
    pub(super) fn is_always_run(&self, depth: usize, block: Block) -> bool {
        let mut latches = self.cfg.latches(self.loops[depth].region.header);
        latches.all(|latch| self.dominators.dominates(block, latch))
    }

    fn may_predicate(&self, depth: usize, block: Block, reason: TrapReason) -> bool {
        let open = &self.loops[depth];
        let is_always_run = || self.is_always_run(depth, block);
        let is_frequent = self.frequencies[block] >= SPECULATION_SHARE * self.frequencies[open.region.header];
        match open.failures {
            _ if !self.gains(depth) => false,
            0 => is_frequent || is_always_run(),
            1 => reason != TrapReason::Predicate && is_always_run(),
            2..MAX_FAILURES => reason != TrapReason::Predicate && is_always_run() && self.has_one_exit(depth),
            _ => false,
        }
    }

    /// Then a predicate fails only if the loop is skipped, or its check would fail too. That often changes a profile, so
    /// that the next compilation does not make the same guess.
    fn has_one_exit(&self, depth: usize) -> bool {
        let (graph, region) = (&*self.ir.graph, self.loops[depth].region);
        let successors = self.cfg.blocks_of(region).iter().flat_map(|&block| graph[block].exit.successors());
        let leaves =
            |&&next: &&Block| !self.cfg.contains(region, next) && !matches!(graph[next].exit, Exit::Unreachable);
        successors.filter(leaves).count() <= 1
    }

    /// Guards the conditions here, before the loop. False if one of them is sure to fail.
    pub(super) fn predicate(&mut self, depth: usize, conditions: &[Condition]) -> bool {
        let Some((state, speculation)) = self.loops[depth].header_state else { return false };
        if conditions.iter().any(|&condition| self.ir.truth(condition) == Some(false)) {
            return false;
        }
        for &condition in conditions {
            if self.ir.truth(condition).is_none() {
                let state = self.entry_state(depth, state);
                self.ir.emit(
                    Op::Guard { expected: condition.holds, speculation },
                    &[condition.value],
                    Stamp::Void,
                    Some(state),
                );
            }
        }
        true
    }

    /// The state at the header, on the first iteration.
    fn entry_state(&mut self, depth: usize, header_state: State) -> State {
        let open = &mut self.loops[depth];
        let (header, preheader) = (open.region.header, open.preheader);
        *open.entry_state.get_or_insert_with(|| {
            Substitution::default().apply(self.ir.graph, header_state, &mut |graph, value| {
                let index = graph[header].params.iter().position(|&param| param == value)?;
                Some(graph[preheader].exit.args()[index])
            })
        })
    }
}
