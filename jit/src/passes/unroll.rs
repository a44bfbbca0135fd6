//! Unrolling of counted loops that are left only at their header, or by deoptimising.
//!
//! Iterations that are sure to run are copied in front of the loop, which stays for the rest. So no value that is used
//! after the loop gets a second definition.

use foldhash::HashMap;

use crate::analysis::{Cfg, CountedLoop, Loop};
use crate::ir::{Binary, Block, Exit, Graph, Literal, Op, Range, Relation, Stamp, Substitution, Value, Values};

/// A loop with a constant count disappears if it has at most so many iterations, and so many instructions in all.
const MAX_FULL_TRIPS: i64 = 8;
const MAX_FULL_SIZE: usize = 128;
/// Other loops are unrolled up to this factor and size, if they usually go round so often.
const MAX_FACTOR: usize = 4;
const MAX_PARTIAL_SIZE: usize = 56;
const MIN_TRIPS: f32 = 9.0;

struct Candidate {
    header: Block,
    preheader: Block,
    counted: CountedLoop,
    /// The rest of the loop, then the blocks in which it deoptimises.
    blocks: Vec<Block>,
    size: usize,
}

fn candidates(graph: &Graph, cfg: &Cfg) -> Vec<Candidate> {
    if cfg.loops().is_empty() {
        return Vec::new();
    }
    let dominators = cfg.dominators();
    let candidate =
        |region: &Loop| Candidate::new(graph, cfg, region, CountedLoop::find(graph, cfg, &dominators, region)?);
    cfg.loops().iter().filter(|region| region.is_innermost).filter_map(candidate).collect()
}

/// What is left of such a loop folds away in the next simplification.
pub fn unroll_fully(graph: &mut Graph, cfg: &Cfg) -> bool {
    let candidates = candidates(graph, cfg);
    let unroll = |candidate: Candidate| {
        let CountedLoop { start, limit, stride, .. } = candidate.counted;
        let last = graph.integer(limit)? + candidate.counted.limit_adjustment();
        let distance = (last - graph.integer(start)?) * stride.signum();
        let trips = Some(distance.div_euclid(stride.abs()) + 1).filter(|trips| (1..=MAX_FULL_TRIPS).contains(trips))?;
        (trips as usize * candidate.size <= MAX_FULL_SIZE).then(|| {
            let args = graph[candidate.preheader].exit.args().into();
            candidate.repeat(graph, trips as usize, (candidate.preheader, args), candidate.header);
        })
    };
    candidates.into_iter().filter_map(unroll).count() > 0
}

pub fn unroll_partly(graph: &mut Graph, cfg: &Cfg) -> bool {
    let candidates = candidates(graph, cfg);
    if candidates.is_empty() {
        return false;
    }
    let frequencies = cfg.frequencies(graph);
    let unroll = |candidate: Candidate| {
        let trips = frequencies[candidate.header] / frequencies[candidate.preheader];
        let factor = [MAX_FACTOR, 2].into_iter().find(|factor| factor * candidate.size <= MAX_PARTIAL_SIZE)?;
        let mut instructions = candidate.blocks.iter().flat_map(|&block| &graph[block].body);
        let has_call = instructions.any(|&value| matches!(graph[value].op, Op::Call(_) | Op::Math(_)));
        let is_hot = trips >= MIN_TRIPS && frequencies[candidate.header] >= MIN_TRIPS;
        let has_room = candidate.counted.stride.abs() < i64::from(u16::MAX);
        (is_hot && has_room && !has_call).then(|| candidate.add_main_loop(graph, factor, trips))
    };
    candidates.into_iter().filter_map(unroll).count() > 0
}

impl Candidate {
    fn new(graph: &Graph, cfg: &Cfg, region: &Loop, counted: CountedLoop) -> Option<Self> {
        let mut blocks = cfg.blocks_of(region)[1..].to_vec();
        let successors = blocks.iter().flat_map(|&block| graph[block].exit.successors());
        let exits: Vec<_> = successors.copied().filter(|&next| !cfg.contains(region, next)).collect();
        let is_simple = exits.iter().all(|&exit| matches!(graph[exit].exit, Exit::Unreachable))
            && cfg.predecessors(counted.body) == [region.header]
            && graph[region.header].exit.successors().iter().any(|&next| !cfg.contains(region, next))
            && graph[counted.limit].block.is_none_or(|block| !cfg.contains(region, block));
        blocks.extend(exits);
        let size = blocks.iter().chain([&region.header]).map(|&block| graph[block].body.len()).sum();
        is_simple.then(|| Self { header: region.header, preheader: cfg.preheader(region), counted, blocks, size })
    }

    /// Appends copies of an iteration to `block`, which has these values for the header's parameters, and goes on to
    /// `next`.
    fn repeat(&self, graph: &mut Graph, times: usize, start: (Block, Values), next: Block) {
        let (end, args) = (0..times).fold(start, |(block, args), _| self.copy_iteration(graph, block, &args));
        graph[end].exit = Exit::Goto(next, args);
    }

    fn copy_iteration(&self, graph: &mut Graph, start: Block, args: &[Value]) -> (Block, Values) {
        let mut copier = Copier::default();
        let end = Copier::default().twin(graph, self.header);
        copier.values.extend(graph[self.header].params.iter().copied().zip(args.iter().copied()));
        copier.instructions(graph, self.header, start, |op| op != Op::Poll);

        let mut twins: HashMap<_, _> = [(self.header, end)].into_iter().collect();
        twins.extend(self.blocks.iter().map(|&block| (block, copier.twin(graph, block))));
        for block in &self.blocks {
            copier.instructions(graph, *block, twins[block], |_| true);
            let mut exit = graph[*block].exit.clone();
            exit.args_mut().iter_mut().for_each(|arg| *arg = copier.copy_of(*arg));
            exit.successors_mut().iter_mut().for_each(|next| *next = twins[next]);
            graph[twins[block]].exit = exit;
        }
        graph[start].exit = Exit::Goto(twins[&self.counted.body], Values::new());
        (end, graph[end].params[..].into())
    }

    /// Puts a loop in front that does `factor` iterations at a time, for as long as there are so many left.
    fn add_main_loop(&self, graph: &mut Graph, factor: usize, trips: f32) {
        let (mut copier, CountedLoop { counter, stride, limit, .. }) = (Copier::default(), self.counted);
        let (header, body, rest) = (copier.twin(graph, self.header), graph.new_block(), graph.new_block());
        copier.instructions(graph, self.header, header, |op| op == Op::Poll);
        let mut append = |block, op, args: &[Value], constant: Option<i64>, stamp| {
            let constant = constant.map(|number| graph.constant(Literal::Int(number as i32)));
            let args: Values = args.iter().copied().chain(constant).collect();
            let value = graph.new_node(op, &args, stamp, None);
            graph.append(block, value);
            value
        };

        // The limit is clamped first, so that drawing it in cannot wrap.
        let margin = stride * (factor as i64 - 1);
        let (clamp, extreme) = if stride > 0 { (Binary::Max, Range::INT.min) } else { (Binary::Min, Range::INT.max) };
        let clamped = append(self.preheader, Op::Binary(clamp), &[limit], Some(extreme + margin), Stamp::INT);
        let bound = append(self.preheader, Op::Binary(Binary::Add), &[clamped], Some(-margin), Stamp::INT);
        let order = if stride > 0 { [copier.copy_of(counter), bound] } else { [bound, copier.copy_of(counter)] };
        let condition = append(header, Op::Compare(Relation::Less), &order, None, Stamp::CONDITION);

        let params: Values = graph[header].params[..].into();
        graph[self.preheader].exit.successors_mut()[0] = header;
        graph[header].exit =
            Exit::Branch { condition, targets: [body, rest], probability: 1.0 - factor as f32 / trips };
        graph[rest].exit = Exit::Goto(self.header, params.clone());
        self.repeat(graph, factor, (body, params), header);
        graph[self.header].exit.set_probability(self.counted.body, 0.6);
    }
}

#[derive(Default)]
struct Copier {
    values: HashMap<Value, Value>,
    substitution: Substitution,
}

impl Copier {
    fn copy_of(&self, value: Value) -> Value {
        self.values.get(&value).copied().unwrap_or(value)
    }

    /// An empty block, whose parameters stand for those of `block` from now on.
    fn twin(&mut self, graph: &mut Graph, block: Block) -> Block {
        let twin = graph.new_block();
        for param in graph[block].params.clone() {
            self.values.insert(param, graph.add_param(twin, graph[param].stamp));
        }
        twin
    }

    fn instructions(&mut self, graph: &mut Graph, from: Block, to: Block, is_wanted: impl Fn(Op) -> bool) {
        for original in graph[from].body.clone() {
            let mut node = graph[original].clone();
            if is_wanted(node.op) {
                node.args.iter_mut().for_each(|arg| *arg = self.copy_of(*arg));
                let map = &mut |_: &mut Graph, value| self.values.get(&value).copied();
                node.state = node.state.map(|state| self.substitution.apply(graph, state, map));
                let copy = graph.nodes.push(node);
                graph.append(to, copy);
                self.values.insert(original, copy);
            }
        }
    }
}
