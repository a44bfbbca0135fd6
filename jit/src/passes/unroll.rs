//! Unrolling of counted loops.
//!
//! Iterations are copied in front of the loop, which stays for the rest. So no value that is used after the loop gets a
//! second definition. A copy that would leave early, as in a search, goes to the loop instead, which does that
//! iteration again and leaves. Nothing observable may therefore come before such an exit.

use bromo_classfile::bytecode::Kind;
use foldhash::HashMap;

use super::copy::{Copier, jump_to};
use crate::analysis::{Cfg, CountedLoop, Frequencies, Loop};
use crate::ir::{Binary, Block, Exit, Fence, Graph, Literal, Op, Range, Relation, Stamp, Value, Values, VectorOp};

/// A loop with a constant count disappears if it has at most so many iterations, and so many instructions in all.
const MAX_FULL_TRIPS: i64 = 8;
const MAX_FULL_SIZE: usize = 128;
/// Other loops are unrolled up to this factor and size, if they usually go round so often.
const MAX_FACTOR: usize = 4;
const MAX_PARTIAL_SIZE: usize = 56;
const MIN_TRIPS: f32 = 9.0;
/// The probability that the loop which is left for the rest does another iteration.
const REMAINDER_STAYS: f32 = 0.6;

struct Candidate {
    header: Block,
    preheader: Block,
    counted: CountedLoop,
    /// The rest of the loop, then the blocks in which it deoptimises.
    blocks: Vec<Block>,
    early_exits: Vec<EarlyExit>,
    size: usize,
}

#[derive(Clone, Copy)]
struct EarlyExit {
    from: Block,
    to: Block,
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
        let [start, limit] = [start, limit].map(|end| graph.integer(end).filter(|&end| Range::INT.contains(end)));
        let distance = (limit? + candidate.counted.limit_adjustment() - start?) * stride.signum();
        let trips = Some(distance.div_euclid(stride.abs()) + 1).filter(|trips| (1..=MAX_FULL_TRIPS).contains(trips))?;
        (trips as usize * candidate.size <= MAX_FULL_SIZE && candidate.early_exits.is_empty()).then(|| {
            let args = graph[candidate.preheader].exit.args().into();
            candidate.repeat(graph, trips as usize, (candidate.preheader, args), [candidate.header; 2]);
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
        let has_call = instructions
            .any(|&value| matches!(graph[value].op, Op::Call(_) | Op::Math(_) | Op::Vector(VectorOp::Function, _)));
        let is_hot = trips >= MIN_TRIPS && frequencies[candidate.header] >= MIN_TRIPS;
        let has_room = candidate.counted.stride.abs() < i64::from(u16::MAX);
        (is_hot && has_room && !has_call).then(|| {
            candidate.add_main_loop(graph, factor, trips);
            candidate.shorten(graph, &frequencies);
        })
    };
    candidates.into_iter().filter_map(unroll).count() > 0
}

impl Candidate {
    fn new(graph: &Graph, cfg: &Cfg, region: &Loop, counted: CountedLoop) -> Option<Self> {
        let mut blocks = cfg.blocks_of(region)[1..].to_vec();
        let edges = |&from: &Block| graph[from].exit.successors().iter().map(move |&to| EarlyExit { from, to });
        let exits = blocks.iter().flat_map(edges).filter(|exit| !cfg.contains(region, exit.to));
        let (failures, early_exits): (Vec<_>, Vec<_>) =
            exits.partition(|exit| matches!(graph[exit.to].exit, Exit::Unreachable));
        let may_repeat = |exit: &EarlyExit| {
            let before = &cfg.order()[region.span.start..=cfg.position(exit.from)];
            before.iter().flat_map(|&block| &graph[block].body).all(|&value| !graph[value].op.has_side_effect())
        };
        let is_simple = early_exits.last().is_none_or(may_repeat)
            && cfg.predecessors(counted.body) == [region.header]
            && graph[region.header].exit.successors().iter().any(|&next| !cfg.contains(region, next))
            && graph[counted.limit].block.is_none_or(|block| !cfg.contains(region, block));
        blocks.extend(failures.iter().map(|failure| failure.to));
        let instructions = blocks.iter().chain([&region.header]).flat_map(|&block| &graph[block].body);
        let size = instructions.filter(|&&value| graph[value].op != Op::Fence(Fence::Publication)).count();
        is_simple.then(|| Self {
            header: region.header,
            preheader: cfg.preheader(region),
            counted,
            blocks,
            early_exits,
            size,
        })
    }

    /// Appends copies of an iteration to `block`, which has these values for the header's parameters, and goes on to
    /// `next`. Early exits go to `rest`.
    fn repeat(&self, graph: &mut Graph, times: usize, start: (Block, Values), [next, rest]: [Block; 2]) {
        let (end, args) = (0..times).fold(start, |(block, args), _| self.copy_iteration(graph, block, &args, rest));
        graph[end].exit = Exit::Goto(next, args);
    }

    fn copy_iteration(&self, graph: &mut Graph, start: Block, args: &[Value], rest: Block) -> (Block, Values) {
        let mut copier = Copier::default();
        let end = Copier::default().twin(graph, self.header);
        copier.values.extend(graph[self.header].params.iter().copied().zip(args.iter().copied()));
        copier.instructions(graph, self.header, start, |op| op != Op::Poll);

        let mut twins: HashMap<_, _> = [(self.header, end)].into_iter().collect();
        twins.extend(self.blocks.iter().map(|&block| (block, copier.twin(graph, block))));
        twins.extend(self.early_exits.iter().map(|exit| (exit.to, jump_to(graph, rest, args))));
        copier.blocks(graph, &self.blocks, &twins);
        graph[start].exit = Exit::Goto(twins[&self.counted.body], Values::new());
        (end, graph[end].params[..].into())
    }

    /// Puts a loop in front that does `factor` iterations at a time, for as long as there are so many left.
    fn add_main_loop(&self, graph: &mut Graph, factor: usize, trips: f32) {
        let (mut copier, CountedLoop { counter, kind, stride, limit, .. }) = (Copier::default(), self.counted);
        let (header, body) = (copier.twin(graph, self.header), graph.new_block());
        copier.instructions(graph, self.header, header, |op| op == Op::Poll);
        let mut append = |block, op, args: &[Value], constant: Option<i64>, stamp| {
            let literal = |number| if kind == Kind::Int { Literal::Int(number as i32) } else { Literal::Long(number) };
            let constant = constant.map(|number| graph.constant(literal(number)));
            let args: Values = args.iter().copied().chain(constant).collect();
            let value = graph.new_node(op, &args, stamp, None);
            graph.append(block, value);
            value
        };

        // The limit is clamped first, so that drawing it in cannot wrap.
        let (margin, all, stamp) = (stride * (factor as i64 - 1), Range::of_kind(kind), Stamp::of_kind(kind));
        let (clamp, extreme) = if stride > 0 { (Binary::Max, all.min) } else { (Binary::Min, all.max) };
        let clamped = append(self.preheader, Op::Binary(clamp), &[limit], Some(extreme + margin), stamp);
        let bound = append(self.preheader, Op::Binary(Binary::Add), &[clamped], Some(-margin), stamp);
        let order = if stride > 0 { [copier.copy_of(counter), bound] } else { [bound, copier.copy_of(counter)] };
        let condition = append(header, Op::Compare(Relation::Less), &order, None, Stamp::CONDITION);

        let params: Values = graph[header].params[..].into();
        graph[self.preheader].exit.successors_mut()[0] = header;
        let rest = Copier::default().twin(graph, self.header);
        graph[rest].exit = Exit::Goto(self.header, graph[rest].params[..].into());
        let targets = [body, jump_to(graph, rest, &params)];
        graph[header].exit = Exit::Branch { condition, targets, probability: 1.0 - factor as f32 / trips };
        self.repeat(graph, factor, (body, params), [header, rest]);
    }

    /// Says that the loop now goes round only a few times, and is still left by each exit as often as before.
    fn shorten(&self, graph: &mut Graph, frequencies: &Frequencies) {
        let mut staying = REMAINDER_STAYS;
        for &EarlyExit { from, to } in &self.early_exits {
            let share = (frequencies[to] / frequencies[self.preheader]).min(REMAINDER_STAYS);
            graph[from].exit.set_probability(to, share);
            staying += share * (1.0 - staying);
        }
        graph[self.header].exit.set_probability(self.counted.body, staying);
    }
}
