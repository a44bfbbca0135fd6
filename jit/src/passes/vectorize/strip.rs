//! The blocks that do a strip of iterations: tests, a loop over whole vectors, and one masked vector for the rest.

use bromo_arch::CpuFeatures;
use bromo_classfile::bytecode::Kind;
use bromo_layout::BasicType;
use bromo_layout::object::{ARRAY_ELEMENTS, size_shift};

use super::candidate::{Candidate, Dependence, Stream};
use super::lanes::{Body, Origin};
use super::reductions::Reduction;
use crate::ir::{Binary, Block, Exit, Op, Range, Relation, Stamp, Value, Values};
use crate::reduce::{Condition, Reducer};
use crate::vectors::has_cheap_masks;

/// A strip does not poll, so it has no more iterations than this.
const MAX_ITERATIONS: i64 = 1 << 20;
/// Fewer iterations are not worth a masked vector.
const MIN_MASKED: i64 = 6;
/// From so many vectors on, a short strip first aligns one stream.
const MIN_ALIGNED_VECTORS: i64 = 24;
/// The lanes with which a body is tried out. They fit for any type.
const TRIAL_LANES: u8 = 4;

struct Strip<'r, 'a> {
    ir: &'r mut Reducer<'a>,
    cpu: CpuFeatures,
    candidate: &'r Candidate<'r>,
    lanes: u8,
    reductions: Vec<Reduction>,
    /// Leads to the original body.
    scalar: Block,
}

/// `trips` is how often the loop usually goes round. Changes nothing that can be reached if it gives `None`.
pub fn add(ir: &mut Reducer<'_>, cpu: CpuFeatures, candidate: &Candidate<'_>, trips: f32) -> Option<()> {
    let scalar = ir.graph.new_block();
    let mut strip = Strip { ir, cpu, candidate, lanes: TRIAL_LANES, reductions: Vec::new(), scalar };
    let widest = strip.try_body()?;
    strip.lanes = (cpu.loop_vector_size() >> widest) as u8;
    let is_near = |(pair, dependence): ([usize; 2], Dependence)| matches!(dependence, Dependence::Distance(bytes) if (1..strip.vector_size(pair[0])).contains(&bytes));
    (!candidate.dependences().any(is_near)).then(|| strip.emit(trips))
}

impl<'a> Strip<'_, 'a> {
    /// Vectorises the body in a block that nothing reaches, and gives the shift of the widest lane.
    fn try_body(&mut self) -> Option<u8> {
        self.start_block(self.candidate.header);
        let (zero, candidate) = (self.ir.long(0), self.candidate);
        let inductions = candidate.inductions.iter().map(|&(param, _)| param).collect();
        let origin = Origin { addresses: vec![zero; candidate.streams.len()], inductions };
        let mut body = self.body(&origin, zero, None);
        let reductions = body.find_reductions()?;
        body.access_memory()?;
        for &reduction in &reductions {
            let identity = body.identity(reduction);
            body.accumulate(reduction, identity)?;
        }
        let widest = body.widest;
        let has_result = !reductions.is_empty() || candidate.streams.iter().any(|stream| stream.is_store);
        self.reductions = reductions;
        has_result.then_some(widest)
    }

    fn body<'s>(&'s mut self, origin: &'s Origin, position: Value, active: Option<Value>) -> Body<'s, 'a> {
        let (cpu, candidate, count, known) = (self.cpu, self.candidate, self.lanes, Default::default());
        Body { ir: self.ir, cpu, candidate, origin, position, count, active, widest: 0, known }
    }

    fn vector_size(&self, stream: usize) -> i64 {
        i64::from(self.lanes) << size_shift(self.candidate.streams[stream].ty)
    }

    fn emit(&mut self, trips: f32) {
        let (header, first, is_masked) =
            (self.candidate.header, self.candidate.counted.body, has_cheap_masks(self.cpu));
        let (start, lanes) = (self.start_block(header), i64::from(self.lanes));
        self.ir.graph[self.scalar].exit = Exit::Goto(first, Values::new());
        let exit = &mut self.ir.graph[header].exit;
        exit.successors_mut().iter_mut().filter(|next| **next == first).for_each(|next| *next = start);
        exit.set_probability(start, if is_masked { 0.6 } else { 0.8 });

        let (left, least) = (self.iterations_left(), if is_masked { MIN_MASKED.min(lanes) } else { lanes });
        let is_short = self.is_less(left, least);
        self.leave_if(is_short, if is_masked { 0.2 } else { 0.7 });

        let (mut count, mut origin) = (self.ir.binary_with(Binary::Min, left, MAX_ITERATIONS), self.origin());
        if !is_masked {
            count = self.ir.binary_with(Binary::And, count, -lanes);
        }
        if self.candidate.is_descending {
            self.move_to_last(&mut origin, count);
        } else if let Some(excess) = self.distance_to_alignment(&origin, count) {
            let is_aligned = self.ir.is_zero(excess);
            match is_masked {
                true => count = self.ir.select(is_aligned, count, excess),
                false => self.leave_if(!is_aligned, 0.3),
            }
        }
        self.test_dependences(&origin, count);

        let whole = self.ir.binary_with(Binary::And, count, -lanes);
        let mut totals = self.whole_vectors(&origin, [count, whole], trips);
        if is_masked {
            totals = self.masked_vector(&origin, [count, whole], &totals);
        }
        self.finish(count, &totals);
    }

    /// Goes on in a new block.
    fn start_block(&mut self, dominator: Block) -> Block {
        let block = self.ir.graph.new_block();
        self.ir.dominators.add(block, [dominator]);
        self.ir.enter(block);
        block
    }

    /// Goes on where the condition does not hold, and gives the block for where it does.
    fn branch(&mut self, condition: Condition, probability: f32) -> Block {
        let from = self.ir.block();
        let (taken, other) = (self.start_block(from), self.start_block(from));
        let (targets, probability) =
            if condition.holds { ([taken, other], probability) } else { ([other, taken], 1.0 - probability) };
        self.ir.graph[from].exit = Exit::Branch { condition: condition.value, targets, probability };
        taken
    }

    /// Leaves this iteration to the original body.
    fn leave_if(&mut self, condition: Condition, probability: f32) {
        let taken = self.branch(condition, probability);
        self.ir.graph[taken].exit = Exit::Goto(self.scalar, Values::new());
    }

    fn is_less(&mut self, number: Value, limit: i64) -> Condition {
        let limit = self.ir.long(limit);
        self.ir.compare(Relation::Less, number, limit)
    }

    /// A long, which is negative if it has overflowed.
    fn iterations_left(&mut self) -> Value {
        let counted = self.candidate.counted;
        let [counter, limit] = [counted.counter, counted.limit].map(|end| self.ir.convert(end, BasicType::Long));
        let [low, high] = if counted.stride > 0 { [counter, limit] } else { [limit, counter] };
        let distance = self.ir.binary(Binary::Sub, high, low);
        let to_last = self.ir.binary_with(Binary::Add, distance, -counted.limit_adjustment().abs());
        let strides = self.ir.binary_with(Binary::Shr, to_last, counted.stride.trailing_zeros().into());
        self.ir.binary_with(Binary::Add, strides, 1)
    }

    /// That of the iteration which is about to start.
    fn origin(&mut self) -> Origin {
        let candidate = self.candidate;
        let addresses = candidate.streams.iter().map(|stream| self.address(stream)).collect();
        Origin { addresses, inductions: candidate.inductions.iter().map(|&(param, _)| param).collect() }
    }

    /// An index is widened with its sign, since a conditional access may start outside its array.
    fn address(&mut self, stream: &Stream) -> Value {
        let (kind, shift) = if stream.is_raw { (Kind::Long, 0) } else { (Kind::Int, size_shift(stream.ty)) };
        let position = stream.position.emit(self.ir, self.candidate, kind);
        let (position, zero) = (self.ir.convert(position, BasicType::Long), self.ir.int(0));
        let offset = self.ir.binary_with(Binary::Shl, position, shift.into());
        let elements = self.ir.emit(Op::ElementAddress(BasicType::Byte), &[stream.object, zero], Stamp::LONG, None);
        let address = self.ir.binary(Binary::Add, elements, offset);
        self.ir.binary_with(Binary::Add, address, if stream.is_raw { -i64::from(ARRAY_ELEMENTS.0) } else { 0 })
    }

    fn move_to_last(&mut self, origin: &mut Origin, count: Value) {
        let others = self.ir.binary_with(Binary::Add, count, -1);
        for (address, stream) in origin.addresses.iter_mut().zip(&self.candidate.streams) {
            *address = self.advance(*address, others, -1 << size_shift(stream.ty));
        }
        for (value, &(_, stride)) in origin.inductions.iter_mut().zip(&self.candidate.inductions) {
            *value = self.advance(*value, others, stride);
        }
    }

    fn advance(&mut self, value: Value, iterations: Value, stride: i64) -> Value {
        let iterations = self.ir.convert(iterations, self.ir.graph.kind(value).basic_type());
        let change = self.ir.binary_with(Binary::Mul, iterations, stride);
        self.ir.binary(Binary::Add, value, change)
    }

    /// The iterations until no vector of the most costly stream straddles two cache lines. Zero in a short loop.
    fn distance_to_alignment(&mut self, origin: &Origin, count: Value) -> Option<Value> {
        let streams = &self.candidate.streams;
        let stream = (0..streams.len()).max_by_key(|&index| (self.vector_size(index), streams[index].is_store))?;
        let negated = self.ir.binary_with(Binary::Mul, origin.addresses[stream], -1);
        let bytes = self.ir.binary_with(Binary::And, negated, self.vector_size(stream) - 1);
        let elements = self.ir.binary_with(Binary::Ushr, bytes, size_shift(streams[stream].ty).into());
        let (is_short, none) = (self.is_less(count, MIN_ALIGNED_VECTORS * i64::from(self.lanes)), self.ir.long(0));
        Some(self.ir.select(is_short, none, elements))
    }

    /// A vector makes the earlier access of a pair for all its iterations, and only then the later one.
    fn test_dependences(&mut self, origin: &Origin, count: Value) {
        let candidate = self.candidate;
        for (pair, _) in candidate.dependences().filter(|(_, dependence)| matches!(dependence, Dependence::Unknown)) {
            let [earlier, later] = pair.map(|index| origin.addresses[index]);
            let shifts = pair.map(|index| size_shift(candidate.streams[index].ty));
            let distance = self.ir.binary(Binary::Sub, later, earlier);
            let (past_start, length) = if shifts[0] == shifts[1] {
                let ahead = self.ir.binary_with(Binary::Mul, distance, candidate.direction());
                (self.ir.binary_with(Binary::Add, ahead, -1), self.ir.long(self.vector_size(pair[0]) - 1))
            } else {
                // Streams of different sizes overtake each other, so they must be apart for the whole strip.
                let [first, second] = shifts.map(|shift| self.ir.binary_with(Binary::Shl, count, shift.into()));
                (self.ir.binary(Binary::Add, distance, second), self.ir.binary(Binary::Add, first, second))
            };
            let overlaps = self.ir.compare(Relation::Below, past_start, length);
            self.leave_if(overlaps, 0.02);
        }
    }

    /// Gives the totals of each lane.
    fn whole_vectors(&mut self, origin: &Origin, [count, whole]: [Value; 2], trips: f32) -> Values {
        let (lanes, zero, is_descending) = (i64::from(self.lanes), self.ir.long(0), self.candidate.is_descending);
        let mut args = Values::from_elem(if is_descending { count } else { zero }, 1);
        for reduction in self.reductions.clone() {
            args.push(self.body(origin, zero, None).identity(reduction));
        }
        let rest = self.ir.binary(Binary::Sub, count, whole);
        let preheader = self.ir.block();
        let header = self.start_block(preheader);
        let stamps = [Stamp::Long(Range::new(0, MAX_ITERATIONS))].into_iter();
        let stamps: Vec<_> = stamps.chain(args[1..].iter().map(|&arg| self.ir.graph[arg].stamp)).collect();
        let params: Values = stamps.into_iter().map(|stamp| self.ir.graph.add_param(header, stamp)).collect();
        self.ir.graph[preheader].exit = Exit::Goto(header, args);

        let [low, high] = if is_descending { [rest, params[0]] } else { [params[0], whole] };
        let goes_on = self.ir.compare(Relation::Less, low, high);
        let done = self.branch(!goes_on, 1.0 / (1.0 + trips / lanes as f32));
        let next = self.ir.binary_with(Binary::Add, params[0], lanes * self.candidate.direction());
        let totals = self.one_vector(origin, if is_descending { next } else { params[0] }, None, &params[1..]);
        let latch = self.ir.block();
        self.ir.graph[latch].exit = Exit::Goto(header, [next].into_iter().chain(totals).collect());
        self.ir.enter(done);
        params[1..].into()
    }

    fn masked_vector(&mut self, origin: &Origin, [count, whole]: [Value; 2], totals: &[Value]) -> Values {
        let (fork, rest) = (self.ir.block(), self.ir.binary_with(Binary::And, count, i64::from(self.lanes) - 1));
        let is_done = self.ir.is_zero(rest);
        let skipped = self.branch(is_done, 0.3);
        let position = if self.candidate.is_descending { self.ir.long(0) } else { whole };
        let active = self.ir.convert(rest, BasicType::Int);
        let (updated, end) = (self.one_vector(origin, position, Some(active), totals), self.ir.block());

        let merge = self.start_block(fork);
        self.ir.graph[skipped].exit = Exit::Goto(merge, totals.into());
        self.ir.graph[end].exit = Exit::Goto(merge, updated);
        totals.iter().map(|&total| self.ir.graph.add_param(merge, self.ir.graph[total].stamp)).collect()
    }

    fn one_vector(&mut self, origin: &Origin, position: Value, active: Option<Value>, totals: &[Value]) -> Values {
        let reductions = self.reductions.clone();
        let mut body = self.body(origin, position, active);
        let updated = body.access_memory().and_then(|()| {
            reductions.iter().zip(totals).map(|(&reduction, &total)| body.accumulate(reduction, total)).collect()
        });
        updated.expect("the body has been tried out")
    }

    /// Goes back to the header.
    fn finish(&mut self, count: Value, totals: &[Value]) {
        let candidate = self.candidate;
        for value in candidate.instructions(self.ir.graph) {
            if self.ir.graph[value].op == Op::KeepReachable {
                self.ir.emit(Op::KeepReachable, &[self.ir.graph[value].args[0]], Stamp::Void, None);
            }
        }
        let (mut args, origin) = (Values::new(), Origin { addresses: Vec::new(), inductions: Vec::new() });
        let mut reductions = self.reductions.clone().into_iter().zip(totals);
        for param in self.ir.graph[candidate.header].params.clone() {
            args.push(match candidate.stride_of(param) {
                Some(stride) => self.advance(param, count, stride),
                None => {
                    let (reduction, &totals) = reductions.next().expect("the other parameters are reductions");
                    let sum = self.body(&origin, count, None).vectors(reduction.ty).reduce(reduction.op, totals);
                    self.ir.binary(reduction.op, param, sum)
                }
            });
        }
        let end = self.ir.block();
        self.ir.graph[end].exit = Exit::Goto(candidate.header, args);
    }
}
