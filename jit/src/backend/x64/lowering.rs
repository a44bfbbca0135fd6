//! Walks the graph, and gives each instruction to the part that selects code for it.

use bromo_arch::CpuFeatures;
use bromo_runtime::{FastPaths, Leaf, Resumption};
use cranelift_entity::{EntitySet, SecondaryMap};
use smallvec::SmallVec;

use super::emitter::{Emitter, Generator, Generators, Site};
use super::operands::Homes;
use crate::analysis::Cfg;
use crate::backend::layout::Layout;
use crate::backend::lir::{Category, Constraint, Instruction, Lir, LirBlock, Operand, Registers, Role, Variable};
use crate::compilation::Compilation;
use crate::ir::{Block, Fence, Graph, Op, Routine, Speculation, State, Unary, Value};

pub struct Lowering<'a> {
    pub graph: &'a Graph,
    pub cfg: &'a Cfg,
    pub cpu: CpuFeatures,
    pub paths: FastPaths,
    pub lir: Lir,
    generators: Vec<Option<Generator>>,
    pub variables: SecondaryMap<Value, Option<Variable>>,
    /// Those of the next instruction.
    pub operands: SmallVec<[Operand; 8]>,
    /// For each variable, the last instruction whose frame state named it.
    listed_in: SecondaryMap<Variable, Option<usize>>,
    /// The conditions whose values are needed, and not only their flags.
    pub materialized: EntitySet<Value>,
    /// A null check that the next access to its object can make by faulting.
    pub null_check: Option<NullCheck>,
    /// An object that has been allocated since the last safepoint.
    pub fresh: Option<Value>,
    /// Whether the instruction being lowered is followed by [`Op::Caught`].
    pub is_caught: bool,
}

#[derive(Clone, Copy)]
pub struct NullCheck {
    pub object: Value,
    pub state: State,
    pub speculation: Speculation,
}

pub fn lower(graph: &Graph, cfg: &Cfg, layout: &Layout, compilation: &Compilation<'_>) -> (Lir, Generators) {
    let mut lowering = Lowering {
        graph,
        cfg,
        cpu: compilation.cpu,
        paths: compilation.view.fast_paths(),
        lir: Lir::default(),
        generators: Vec::new(),
        variables: SecondaryMap::with_capacity(graph.nodes.len()),
        operands: SmallVec::new(),
        listed_in: SecondaryMap::new(),
        materialized: EntitySet::new(),
        null_check: None,
        fresh: None,
        is_caught: false,
    };
    lowering.find_materialized_conditions();
    for (&block, &is_rare) in cfg.order().iter().zip(&layout.is_rare) {
        lowering.block(block, is_rare);
    }
    lowering.lir.drop_unused();
    (lowering.lir, Generators { closures: lowering.generators, variables: lowering.variables })
}

impl Lowering<'_> {
    fn block(&mut self, block: Block, is_cold: bool) {
        let (graph, cfg, start) = (self.graph, self.cfg, self.lir.instructions.len());
        let mut params = SmallVec::new();
        match block == Graph::ENTRY {
            true => self.parameters(&graph[block].params),
            false => params.extend(graph[block].params.iter().map(|&param| self.variable(param))),
        }
        self.fresh = None;
        let body = &graph[block].body;
        for (index, &value) in body.iter().enumerate() {
            self.is_caught = body.get(index + 1).is_some_and(|&next| matches!(graph[next].op, Op::Caught));
            self.instruction(value);
        }
        let args = self.exit(block);
        self.lir.blocks.push(LirBlock {
            instructions: start..self.lir.instructions.len(),
            params,
            args,
            predecessors: cfg.predecessors(block).iter().map(|&from| cfg.position(from)).collect(),
            successors: graph[block].exit.successors().iter().map(|&to| cfg.position(to)).collect(),
            is_cold,
        });
    }

    fn instruction(&mut self, value: Value) {
        let node = &self.graph[value];
        let (op, args) = (node.op, &node.args[..]);
        if self.is_condition(value) && !self.materialized.contains(value) {
            return;
        }
        // The processor keeps stores in order, so not even a pending null check need notice this one.
        if op == Op::Fence(Fence::Publication) {
            return;
        }
        let is_arithmetic =
            matches!(op, Op::Unary(_) | Op::Binary(_) | Op::Convert(_) | Op::ZeroExtend | Op::Compare(_));
        let may_absorb = matches!(op, Op::Load(_) | Op::Store(_) | Op::Guard { .. });
        if !is_arithmetic && !may_absorb {
            self.check_null_now();
        }
        match op {
            _ if self.is_condition(value) => self.condition_value(value),
            Op::Unary(op @ (Unary::ToHalf | Unary::FromHalf)) => self.half_float(op, value, args[0]),
            Op::Unary(op) if self.is_float(args[0]) => self.float_unary(op, value, args[0]),
            Op::Unary(op) => self.integer_unary(op, value, args[0]),
            Op::Binary(op) if self.is_float(value) => self.float_binary(op, value, args[0], args[1]),
            Op::Binary(op) => self.integer_binary(op, value, args[0], args[1]),
            Op::FusedMultiplyAdd => self.fused_multiply_add(value, args),
            Op::Convert(_) if self.is_float(value) || self.is_float(args[0]) => self.float_conversion(value, args[0]),
            Op::Convert(to) => self.integer_conversion(to, value, args[0]),
            Op::ZeroExtend => self.alias(value, args[0]),
            Op::Reinterpret => self.reinterpret(value, args[0]),
            Op::Math(leaf) => self.math(leaf, value, args),
            Op::Order { unordered } => self.order(unordered, value, args[0], args[1]),
            Op::Select => self.select(value, args[0], args[1], args[2]),

            Op::Load(access) => self.load(access, value, args),
            Op::Store(access) => self.store(access, args),
            // A locked instruction has the strongest order.
            Op::Atomic(atomic, ty, _) => self.atomic(atomic, ty, value, args),
            Op::Fence(Fence::Full) => self.effect(|a, _| a.full_fence()),
            // The processor only ever lets a load overtake a store.
            Op::Fence(_) => {}
            Op::SpinWait => self.effect(|a, _| a.pause()),
            Op::CopyElements(ty) => self.copy_elements(ty, args),
            Op::TryArrayCopy => self.leaf(Leaf::ArrayCopy, value, args),
            Op::Bulk(bulk) => self.bulk(bulk, value, args),
            Op::Routine(Routine::Leaf(leaf)) => self.leaf(leaf, value, args),
            Op::Routine(routine) => self.routine(routine, value, args),
            Op::CopyMemory => self.copy_memory(args),
            Op::ElementAddress(ty) => self.element_address(ty, value, args),
            Op::Vector(op, lanes) => self.vector(op, lanes, value, args),
            Op::Gather(lanes) => self.gather(lanes, value, args),
            Op::LoadVector(lanes) => self.load_vector(lanes, value, args),
            Op::StoreVector(lanes) => self.store_vector(lanes, args),
            Op::TryNew => self.try_new(value, args[0]),
            Op::CopyInstance => self.copy_instance(args),
            Op::KeepReachable => {
                self.read(args[0]);
                self.effect(|_, _| {});
            }

            Op::New(_) | Op::NewArray(_) | Op::NewDynamicArray | Op::NewMultiArray(_) => self.allocate(value),
            Op::Box(class) => self.make_box(class, value, args),
            Op::MonitorEnter => self.monitor_enter(value),
            Op::MonitorExit => self.monitor_exit(args[0]),
            Op::LockedObject => self.locked_object(value),
            Op::Call(callee) => self.call(callee, value),
            Op::Raise(path) => self.raise(path, value),
            Op::Caught => self.caught(value),
            Op::Guard { expected, speculation } => self.guard(value, expected, speculation),
            Op::Deoptimize(speculation) => self.deoptimize(value, speculation),
            Op::Stress(period, speculation) => self.stress(value, period, speculation),
            Op::Poll => self.poll(value),
            _ => unreachable!("{op:?} is in a block"),
        }
    }

    /// `value` has the same bits as `other`.
    pub(super) fn alias(&mut self, value: Value, other: Value) {
        self.variables[value] = Some(self.variable(other));
    }

    /// Ends the instruction whose operands have been declared.
    pub(super) fn finish(
        &mut self,
        category: Category,
        mut clobbers: Registers,
        generator: impl FnOnce(&mut Emitter<'_>, Homes<'_>) + 'static,
    ) {
        for operand in self.operands.iter().filter(|operand| operand.is_result()) {
            if let Constraint::Fixed(number) = operand.constraint {
                let set = if self.lir.is_float(operand.variable) { &mut clobbers.float } else { &mut clobbers.general };
                *set &= !(1 << number);
            }
        }
        if category == Category::Safepoint {
            self.fresh = None;
        }
        let start = self.lir.operands.len();
        self.lir.operands.extend_from_slice(&self.operands);
        self.operands.clear();
        let operands = start..self.lir.operands.len();
        self.lir.instructions.push(Instruction {
            operands,
            passes_vectors: false,
            clobbers,
            category,
            generator: Some(self.generators.len()),
        });
        self.generators.push(Some(Box::new(generator)));
    }

    pub(super) fn pure(&mut self, generator: impl FnOnce(&mut Emitter<'_>, Homes<'_>) + 'static) {
        self.finish(Category::Pure, Registers::default(), generator);
    }

    pub(super) fn effect(&mut self, generator: impl FnOnce(&mut Emitter<'_>, Homes<'_>) + 'static) {
        self.finish(Category::Effect, Registers::default(), generator);
    }

    /// The last operands: those of the state of `value`, which must outlive the call that it makes.
    pub(super) fn safepoint(&mut self, value: Value, resumption: Resumption) -> Site {
        let state = self.state_of(value);
        self.list_state(state, Role::LateUse);
        Site { state, resumption, speculation: None, is_caught: self.is_caught }
    }

    /// The last operands: those of a state in which to deoptimise before any result is written.
    pub(super) fn trap(&mut self, state: State, speculation: Speculation) -> Site {
        self.list_state(state, Role::Use);
        Site { state, resumption: Resumption::Reexecute, speculation: Some(speculation), is_caught: false }
    }

    pub(super) fn state_of(&self, value: Value) -> State {
        self.graph[value].state.expect("instructions that leave the code have a state")
    }

    fn list_state(&mut self, state: State, role: Role) {
        let graph = self.graph;
        graph.state_values(state).for_each(|value| self.list_value(value, role));
    }

    fn list_value(&mut self, value: Value, role: Role) {
        match self.graph[value].op {
            Op::Constant(_) => {}
            Op::Virtual(_) => self.graph[value].args.iter().for_each(|&field| self.list_value(field, role)),
            _ => {
                let (variable, instruction) = (self.variable(value), self.lir.instructions.len());
                if self.listed_in[variable].replace(instruction) != Some(instruction) {
                    self.declare(variable, role, Constraint::Anywhere);
                }
            }
        }
    }
}
