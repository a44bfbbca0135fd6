//! The objects of the Vector API, before and after escape analysis.
//!
//! That analysis keeps an object virtual past a merge only if each way brings a virtual object of its own. Vectors have
//! no identity, so each way can be given one. What is left afterwards becomes ordinary allocations and loads.

use bromo_arch::CpuFeatures;
use bromo_layout::BasicType;
use bromo_layout::object::ARRAY_ELEMENTS;
use bromo_runtime::{CompilerView, TrapReason};
use foldhash::HashMap;

use crate::analysis::Cfg;
use crate::ir::{
    Access, Block, Graph, ObjectType, OnNull, Op, Place, Speculation, Stamp, State, Substitution, Value, VectorBox,
};
use crate::reduce::Reducer;
use crate::vectors::Vectors;

/// Tells whether the graph has any such object.
pub fn rebox_at_merges(graph: &mut Graph, cfg: &Cfg, view: &dyn CompilerView) -> bool {
    let mut instructions = cfg.order().iter().flat_map(|&block| &graph[block].body);
    if !instructions.any(|&value| matches!(graph[value].op, Op::BoxVector(_) | Op::UnboxVector(_))) {
        return false;
    }
    let params = vector_params(graph, cfg, view);
    for &block in cfg.order() {
        for (index, param) in graph[block].params.clone().into_iter().enumerate() {
            let Some(&boxed) = params.get(&param) else { continue };
            for &from in cfg.predecessors(block) {
                let object = graph[from].exit.args()[index];
                if !params.contains_key(&object) && !is_instance(graph, object, boxed) {
                    require_class(graph, [from, block], object, boxed);
                }
                let fresh = graph.new_node(Op::Rebox(boxed), &[object], Stamp::instance(boxed.class), None);
                graph.append(from, fresh);
                graph[from].exit.args_mut()[index] = fresh;
            }
        }
    }
    true
}

fn is_instance(graph: &Graph, value: Value, boxed: VectorBox) -> bool {
    graph[value].stamp == Stamp::instance(boxed.class)
}

/// The parameters that some way passes a new box, and the others nothing but objects of that class.
fn vector_params(graph: &Graph, cfg: &Cfg, view: &dyn CompilerView) -> HashMap<Value, VectorBox> {
    let all = || cfg.order()[1..].iter().flat_map(|&block| (0..graph[block].params.len()).map(move |at| (block, at)));
    let passed = |(block, at): (Block, usize)| {
        cfg.predecessors(block).iter().map(move |&from| (from, graph[from].exit.args()[at]))
    };
    let mut params = HashMap::default();
    loop {
        let known = params.len();
        for place @ (block, at) in all() {
            let boxed = passed(place).find_map(|(_, arg)| match graph[arg].op {
                Op::BoxVector(boxed) => Some(boxed),
                _ => params.get(&arg).copied(),
            });
            if let Some(boxed) = boxed {
                params.entry(graph[block].params[at]).or_insert(boxed);
            }
        }
        if params.len() == known {
            break;
        }
    }
    loop {
        let known = params.len();
        for place @ (block, at) in all() {
            let Some(&boxed) = params.get(&graph[block].params[at]) else { continue };
            let fits = |(from, arg): (Block, Value)| {
                let is_entry = cfg.is_loop_header(block) && cfg.position(from) < cfg.position(block);
                let may_be = graph[arg].stamp.object().is_instance(boxed.class, true) != Some(false);
                let may_test = || {
                    speculation_at(graph, block)
                        .is_some_and(|(_, at)| view.trap_count(at.method, at.bci, at.reason) == 0)
                };
                match params.get(&arg) {
                    Some(&other) => other == boxed,
                    None => {
                        is_instance(graph, arg, boxed)
                            || is_entry && may_be && graph.literal(arg).is_none() && may_test()
                    }
                }
            };
            if !passed(place).all(fits) {
                params.remove(&graph[block].params[at]);
            }
        }
        if params.len() == known {
            return params;
        }
    }
}

/// The state at a loop's header, and what a wrong guess about the classes there counts against.
fn speculation_at(graph: &Graph, header: Block) -> Option<(State, Speculation)> {
    let poll = graph[header].body.first().filter(|&&first| graph[first].op == Op::Poll)?;
    let state = graph[*poll].state?;
    Some((
        state,
        Speculation { reason: TrapReason::TypeProfile, method: graph[state].body.method, bci: graph[state].bci },
    ))
}

/// Guards the class of an object that enters a loop, as a parameter or by on-stack replacement.
fn require_class(graph: &mut Graph, [preheader, header]: [Block; 2], object: Value, boxed: VectorBox) {
    let Some((state, speculation)) = speculation_at(graph, header) else { return };
    let state = Substitution::default().apply(graph, state, &mut |graph, value| {
        let index = graph[header].params.iter().position(|&param| param == value)?;
        Some(graph[preheader].exit.args()[index])
    });
    let test = Op::InstanceOf { class: boxed.class, is_exact: true, null: OnNull::False };
    let test = graph.new_node(test, &[object], Stamp::CONDITION, None);
    let guard = graph.new_node(Op::Guard { expected: true, speculation }, &[test], Stamp::Void, Some(state));
    graph.append(preheader, test);
    graph.append(preheader, guard);
}

pub fn expand(graph: &mut Graph, cfg: &Cfg, view: &dyn CompilerView, cpu: CpuFeatures) {
    let mut ir = Reducer::new(graph, view);
    ir.dominators = cfg.dominators();
    for &block in cfg.order() {
        ir.enter(block);
        for value in std::mem::take(&mut ir.graph[block].body) {
            ir.graph.resolve_args(value);
            // The other instructions pass the reducer by, so nothing is known of memory.
            ir.memory = Default::default();
            let (node, ir) = (ir.graph[value].clone(), &mut ir);
            let result = match node.op {
                Op::Rebox(_) => node.args[0],
                Op::BoxVector(it) => allocate(Vectors { ir, cpu, lanes: it.lanes }, it, node.args[0], node.state),
                Op::UnboxVector(it) => read(Vectors { ir, cpu, lanes: it.lanes }, it, node.args[0]),
                _ => {
                    ir.graph.append(block, value);
                    continue;
                }
            };
            ir.graph.replace(value, result);
        }
    }
}

fn payload(boxed: VectorBox) -> Access {
    Access::plain(Place::Field(boxed.payload), BasicType::Reference)
}

fn allocate(mut vectors: Vectors<'_, '_>, boxed: VectorBox, vector: Value, state: Option<State>) -> Value {
    let (length, first) = (vectors.ir.int(boxed.lanes.count.into()), vectors.ir.long(ARRAY_ELEMENTS.0.into()));
    let array = vectors.ir.emit(Op::NewArray(boxed.array), &[length], Stamp::instance(boxed.array), state);
    if boxed.is_mask() {
        let booleans = vectors.mask_to_booleans(vector);
        vectors.with(boxed.lanes.of(BasicType::Byte)).store([array, first], booleans, None);
    } else {
        vectors.store([array, first], vector, None);
    }
    let object = vectors.ir.emit(Op::New(boxed.class), &[], Stamp::instance(boxed.class), state);
    vectors.ir.emit(Op::Store(payload(boxed)), &[object, array], Stamp::Void, None);
    object
}

fn read(mut vectors: Vectors<'_, '_>, boxed: VectorBox, object: Value) -> Value {
    let stamp = Stamp::Reference(ObjectType::exactly(boxed.array).non_null());
    let address = [vectors.ir.load(payload(boxed), &[object], stamp), vectors.ir.long(ARRAY_ELEMENTS.0.into())];
    if !boxed.is_mask() {
        return vectors.load(address, None);
    }
    let booleans = vectors.with(boxed.lanes.of(BasicType::Byte)).load(address, None);
    vectors.mask_from_booleans(booleans)
}
