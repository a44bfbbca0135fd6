//! Vectorisation of counted loops whose body is one block without checks.
//!
//! A [`Kernel`] before the loop does as many whole vectors as it can, and the loop itself goes on from there.

use bromo_classfile::bytecode::Kind;
use bromo_layout::BasicType;
use bromo_layout::object::size_shift;
use bromo_runtime::CompilerView;
use foldhash::HashMap;

use crate::analysis::{Cfg, CountedLoop, Loop};
use crate::ir::{Access, Binary, Block, Graph, Kernel, Op, Place, Range, Relation, Stamp, Step, Unary, Value, Vector};
use crate::reduce::Reducer;

/// Shorter loops would spend more on entering the kernel than it saves.
const MIN_TRIPS: f32 = 9.0;
/// A kernel does not poll, so it does no more than this.
const MAX_TRIPS: i64 = 1 << 24;
/// These keep a kernel within the registers.
const MAX_OPERANDS: usize = 9;
const MAX_VECTORS: usize = 7;
const MAX_STEPS: usize = 64;

pub fn vectorize(graph: &mut Graph, cfg: &Cfg, view: &dyn CompilerView) -> bool {
    let mut simple = cfg.loops().iter().filter(|region| region.span.len() == 2).peekable();
    if simple.peek().is_none() {
        return false;
    }
    let (dominators, frequencies) = (cfg.dominators(), cfg.frequencies(graph));
    let long = simple.filter(|region| frequencies[region.header] >= MIN_TRIPS * frequencies[cfg.preheader(region)]);
    let plan = |region| Plan::new(graph, cfg, region, CountedLoop::find(graph, cfg, &dominators, region)?);
    let plans: Vec<_> = long.filter_map(plan).collect();

    let mut ir = Reducer::new(graph, view);
    ir.dominators = dominators;
    for plan in &plans {
        plan.emit(&mut ir);
    }
    !plans.is_empty()
}

/// The elements of an array from `counter + base + offset` on.
#[derive(Clone, Copy, PartialEq)]
struct Stream {
    array: Value,
    base: Option<Value>,
    offset: i64,
    ty: BasicType,
}

#[derive(Clone, Copy, PartialEq)]
enum Operand {
    Count,
    Scalar(Value),
    Constant(i64),
    /// The bits of it that count in the shift of an int.
    ShiftCount(Value),
    Stream(Stream),
}

struct Plan {
    counted: CountedLoop,
    header: Block,
    preheader: Block,
    /// The positions of the counter and of the accumulator among the header's parameters.
    counter: usize,
    accumulator: Option<usize>,
    kernel: Kernel,
    operands: Vec<Operand>,
    /// The kernel is skipped if one of these pairs is the same array.
    must_differ: Vec<(Value, Value)>,
}

struct Planner<'a> {
    graph: &'a Graph,
    blocks: &'a [Block],
    plan: Plan,
    vectors: HashMap<Value, Vector>,
    /// The newest value of the accumulator. No other can be used.
    sum: Option<Value>,
    /// In order, with whether each is a store.
    accesses: Vec<(Stream, bool)>,
}

impl Plan {
    fn new(graph: &Graph, cfg: &Cfg, region: &Loop, counted: CountedLoop) -> Option<Self> {
        let (header, body) = (&graph[region.header], &graph[counted.body]);
        let only_tests = header.body.iter().all(|&value| matches!(graph[value].op, Op::Poll | Op::Compare(_)));
        let is_dense = counted.kind == Kind::Int && counted.stride.abs() == 1;
        if !is_dense || !only_tests || header.params.len() > 2 || body.body.len() > MAX_STEPS {
            return None;
        }
        let (preheader, counter) =
            (cfg.preheader(region), header.params.iter().position(|&param| param == counted.counter)?);
        let accumulator = (header.params.len() == 2).then(|| 1 - counter);
        let sum = accumulator.map(|index| header.params[index]);

        let stored = body
            .body
            .iter()
            .find_map(|&value| if let Op::Store(access) = graph[value].op { Some(access.ty) } else { None });
        let lane = sum.map(|sum| graph.kind(sum).basic_type()).or(stored).filter(|&ty| ty != BasicType::Reference)?;
        let kernel = Kernel { lane_shift: size_shift(lane), is_descending: counted.stride < 0, ..Kernel::default() };
        let initial = accumulator.map(|index| Operand::Scalar(graph[preheader].exit.args()[index]));
        let operands = [Operand::Count].into_iter().chain(initial).collect();
        let plan = Self {
            counted,
            header: region.header,
            preheader,
            counter,
            accumulator,
            kernel,
            operands,
            must_differ: Vec::new(),
        };

        let blocks = cfg.blocks_of(region);
        let mut planner = Planner { graph, blocks, plan, vectors: HashMap::default(), sum, accesses: Vec::new() };
        body.body.iter().try_for_each(|&value| planner.instruction(value))?;
        let is_closed =
            planner.sum == accumulator.map(|index| body.exit.args()[index]) && (sum.is_none() || planner.sum != sum);
        let fits =
            planner.plan.operands.len() <= MAX_OPERANDS && planner.plan.kernel.assign_registers().1 <= MAX_VECTORS;
        (is_closed && fits && planner.is_invariant(counted.limit)).then_some(planner.plan)
    }

    fn emit(&self, ir: &mut Reducer<'_>) {
        ir.enter(self.preheader);
        let (count, is_descending) = (self.count(ir), self.kernel.is_descending);
        let rest = ir.binary(if is_descending { Binary::Sub } else { Binary::Add }, self.counted.start, count);
        let lowest = if is_descending { ir.binary_with(Binary::Add, rest, 1) } else { self.counted.start };
        let mut args = Vec::new();
        for &operand in &self.operands {
            args.push(match operand {
                Operand::Count => count,
                Operand::Scalar(value) => value,
                Operand::Constant(bits) => ir.long(bits),
                Operand::ShiftCount(count) => ir.binary_with(Binary::And, count, 31),
                Operand::Stream(Stream { array, base, offset, ty }) => {
                    let first = base.map_or(lowest, |base| ir.binary(Binary::Add, lowest, base));
                    let first = ir.binary_with(Binary::Add, first, offset);
                    ir.emit(Op::ElementAddress(ty), &[array, first], Stamp::LONG, None)
                }
            });
        }
        let stamp = self.accumulator.map_or(Stamp::Void, |_| ir.graph[args[1]].stamp.unrestricted());
        let kernel = ir.graph.kernels.push(self.kernel.clone());
        let result = ir.emit(Op::VectorLoop(kernel), &args, stamp, None);

        ir.graph[self.header].exit.set_probability(self.counted.body, 0.8);
        let passed = ir.graph[self.preheader].exit.args_mut();
        passed[self.counter] = rest;
        if let Some(index) = self.accumulator {
            passed[index] = result;
        }
    }

    /// How many iterations the kernel takes over. It stops short of the limit, so the counter cannot wrap.
    fn count(&self, ir: &mut Reducer<'_>) -> Value {
        let [start, limit] = [self.counted.start, self.counted.limit].map(|end| ir.convert(end, BasicType::Long));
        let [low, high] = if self.kernel.is_descending { [limit, start] } else { [start, limit] };
        let all = ir.binary(Binary::Sub, high, low);
        let some = ir.binary_with(Binary::Max, all, 0);
        let bounded = ir.binary_with(Binary::Min, some, MAX_TRIPS);
        let whole = ir.binary_with(Binary::And, bounded, -self.kernel.lanes());
        let (count, none) = (ir.convert(whole, BasicType::Int), ir.int(0));
        self.must_differ.iter().fold(count, |count, &(a, b)| {
            let is_same = ir.compare(Relation::Equal, a, b);
            ir.select(is_same, none, count)
        })
    }
}

impl Planner<'_> {
    fn is_invariant(&self, value: Value) -> bool {
        self.graph[value].block.is_none_or(|block| !self.blocks.contains(&block))
    }

    fn lane_shift(&self) -> u8 {
        self.plan.kernel.lane_shift
    }

    fn operand(&mut self, operand: Operand) -> usize {
        let operands = &mut self.plan.operands;
        operands.iter().position(|&known| known == operand).unwrap_or_else(|| {
            operands.push(operand);
            operands.len() - 1
        })
    }

    fn step(&mut self, step: Step) -> Vector {
        self.plan.kernel.steps.push(step);
        self.plan.kernel.steps.len() - 1
    }

    /// Whether a lane holds such a value, or as much of it as matters.
    fn fits_lane(&self, value: Value) -> bool {
        match self.graph.kind(value) {
            Kind::Int => self.lane_shift() <= 2,
            Kind::Reference => false,
            other => size_shift(other.basic_type()) == self.lane_shift(),
        }
    }

    fn broadcast(&mut self, operand: Operand) -> Vector {
        let step = Step::Broadcast(self.operand(operand));
        self.plan.kernel.steps.iter().position(|&known| known == step).unwrap_or_else(|| self.step(step))
    }

    fn vector(&mut self, value: Value) -> Option<Vector> {
        if self.is_invariant(value) && !self.vectors.contains_key(&value) {
            let broadcast = self.broadcast(Operand::Scalar(value));
            self.vectors.insert(value, broadcast);
        }
        self.vectors.get(&value).copied().filter(|_| self.fits_lane(value))
    }

    /// An index as the counter, an invariant and a constant.
    fn index(&self, value: Value) -> Option<(Option<Value>, i64)> {
        let node = &self.graph[value];
        match node.op {
            _ if value == self.plan.counted.counter => Some((None, 0)),
            Op::Binary(Binary::Add) => {
                let (varying, fixed) = if self.is_invariant(node.args[1]) { (0, 1) } else { (1, 0) };
                let fixed = Some(node.args[fixed]).filter(|&fixed| self.is_invariant(fixed))?;
                match (self.index(node.args[varying])?, self.graph.integer(fixed)) {
                    ((base, offset), Some(constant)) => Some((base, offset + constant)),
                    ((None, offset), None) => Some((Some(fixed), offset)),
                    _ => None,
                }
            }
            _ => None,
        }
    }

    /// Gives the operand with its address.
    fn access(&mut self, access: Access, args: &[Value], is_store: bool) -> Option<usize> {
        let is_plain =
            access.place == Place::Element && access.ty != BasicType::Reference && self.is_invariant(args[0]);
        let (base, offset) = is_plain.then(|| self.index(args[1])).flatten()?;
        let stream = Stream { array: args[0], base, offset, ty: access.ty };
        for &(earlier, was_store) in &self.accesses {
            // The order holds unless this access reaches what the earlier one does in a later iteration.
            let keeps_order = earlier.base == base && (earlier.offset - offset) * self.plan.counted.stride >= 0;
            if (is_store || was_store) && earlier.ty == stream.ty && !keeps_order {
                self.plan.must_differ.push((earlier.array != stream.array).then_some((earlier.array, stream.array))?);
            }
        }
        self.accesses.push((stream, is_store));
        Some(self.operand(Operand::Stream(stream)))
    }

    /// `None` if the loop cannot be vectorised.
    fn instruction(&mut self, value: Value) -> Option<()> {
        let node = &self.graph[value];
        let (args, lane) = (&node.args[..], self.lane_shift());
        let step = match node.op {
            _ if self.index(value).is_some() => return Some(()),
            Op::Binary(op) if args.iter().any(|&arg| Some(arg) == self.sum) => return self.accumulate(op, value, args),
            Op::Load(access) if size_shift(access.ty) == lane || widens(access.ty, lane) => {
                Step::Load(self.access(access, args, false)?, access.ty)
            }
            Op::Store(access) if size_shift(access.ty) == lane => {
                Step::Store(self.access(access, args, true)?, self.vector(*args.last()?)?)
            }
            Op::Convert(to) => return self.convert(to, value, args[0]),
            Op::Unary(op) => self.unary(op, args[0])?,
            Op::Binary(op) => self.binary(op, value, args)?,
            _ => return None,
        };
        let vector = self.step(step);
        self.vectors.insert(value, vector);
        Some(())
    }

    fn convert(&mut self, to: BasicType, value: Value, operand: Value) -> Option<()> {
        let (lane, is_load) = (self.lane_shift(), matches!(self.graph[operand].op, Op::Load(_)));
        let vector = match (self.graph.kind(operand), to) {
            (Kind::Int, BasicType::Byte | BasicType::Char | BasicType::Short) if size_shift(to) >= lane => {
                self.vector(operand)?
            }
            // The load has already widened it.
            (Kind::Int, BasicType::Long) if is_load && lane == 3 => *self.vectors.get(&operand)?,
            (Kind::Int, BasicType::Float) if lane == 2 => {
                self.vector(operand).map(|ints| self.step(Step::IntToFloat(ints)))?
            }
            _ => return None,
        };
        self.vectors.insert(value, vector);
        Some(())
    }

    fn unary(&mut self, op: Unary, operand: Value) -> Option<Step> {
        let (vector, kind) = (self.vector(operand)?, self.graph.kind(operand));
        let sign = 1i64 << ((8 << self.lane_shift()) - 1);
        let is_float = matches!(kind, Kind::Float | Kind::Double);
        Some(match op {
            Unary::Sqrt => Step::SquareRoot(vector),
            Unary::Neg if is_float => Step::Integers(Binary::Xor, vector, self.broadcast(Operand::Constant(sign))),
            Unary::Abs if is_float => Step::Integers(Binary::And, vector, self.broadcast(Operand::Constant(!sign))),
            Unary::Neg => Step::Integers(Binary::Sub, self.broadcast(Operand::Constant(0)), vector),
            Unary::Abs if self.lane_shift() == 2 => Step::Magnitude(vector),
            _ => return None,
        })
    }

    fn binary(&mut self, op: Binary, value: Value, args: &[Value]) -> Option<Step> {
        use Binary::*;
        let left = self.vector(args[0])?;
        let is_float = matches!(self.graph.kind(value), Kind::Float | Kind::Double);
        Some(match (op, self.lane_shift()) {
            (Add | Sub | Mul | Div, _) if is_float => Step::Floats(op, left, self.vector(args[1])?),
            _ if is_float => return None,
            (Shl | Shr | Ushr, 2) if self.graph.integer(args[1]).is_none() && self.is_invariant(args[1]) => {
                Step::Integers(op, left, self.broadcast(Operand::ShiftCount(args[1])))
            }
            (Mul, 3) if args.iter().all(|&arg| self.graph[arg].stamp.range().is_within(Range::INT)) => {
                Step::WideProduct(left, self.vector(args[1])?)
            }
            (Shl, 1..) | (Ushr, 2..) | (Shr, 2) => Step::Shift(op, left, self.graph.integer(args[1])? as u8),
            (Add | Sub | And | Or | Xor, _) | (Mul, 1 | 2) | (Min | Max, 2) => {
                Step::Integers(op, left, self.vector(args[1])?)
            }
            _ => return None,
        })
    }

    /// Floats are left alone, since their sums depend on the order.
    fn accumulate(&mut self, op: Binary, value: Value, args: &[Value]) -> Option<()> {
        use Binary::*;
        let is_on_left = Some(args[0]) == self.sum;
        let combination = match (op, self.graph.kind(value)) {
            (Sub, Kind::Int | Kind::Long) if is_on_left => Add,
            (Add | And | Or | Xor, Kind::Int | Kind::Long) | (Min | Max, Kind::Int) => op,
            _ => return None,
        };
        let term = self.vector(args[usize::from(is_on_left)])?;
        self.step(Step::Accumulate(op, term));
        self.sum = Some(value);
        (*self.plan.kernel.reduction.get_or_insert(combination) == combination).then_some(())
    }
}

/// Whether a load can widen elements of this type to fill such lanes.
fn widens(ty: BasicType, lane_shift: u8) -> bool {
    matches!((ty, lane_shift), (BasicType::Byte | BasicType::Char | BasicType::Short, 2) | (BasicType::Int, 3))
}
