//! Tidies a graph: joins straight runs of blocks, and removes parameters and instructions that serve no purpose.

use cranelift_entity::EntitySet;

use crate::analysis::Cfg;
use crate::ir::{Block, Exit, Graph, Op, State, Value};

/// Gives the shape of the result.
pub fn clean(graph: &mut Graph) -> Cfg {
    let cfg = Cfg::new(graph);
    while replace_trivial_params(graph, &cfg) {}
    for &block in cfg.order().iter().filter(|&&block| !cfg.is_loop_header(block)) {
        if graph[block].body.first().is_some_and(|&first| graph[first].op == Op::Poll) {
            graph[block].body.remove(0);
        }
    }
    let cfg = if join_blocks(graph, &cfg) | discount_deoptimizations(graph, &cfg) { Cfg::new(graph) } else { cfg };
    graph.apply_replacements();
    let live = Marker::mark(graph, &cfg);
    sweep(graph, &cfg, &live);
    cfg
}

/// A parameter is trivial if it only ever gets one value, or itself.
fn replace_trivial_params(graph: &mut Graph, cfg: &Cfg) -> bool {
    let mut has_changed = false;
    for &block in &cfg.order()[1..] {
        for index in 0..graph[block].params.len() {
            let param = graph[block].params[index];
            if graph[param].op != Op::Param {
                continue;
            }
            let passed = cfg.predecessors(block).iter().map(|&from| graph.resolve(graph[from].exit.args()[index]));
            let mut others = passed.filter(|&arg| arg != param);
            if let Some(only) = others.next().filter(|&first| others.all(|arg| arg == first)) {
                graph.replace(param, only);
                has_changed = true;
            }
        }
    }
    has_changed
}

fn join_blocks(graph: &mut Graph, cfg: &Cfg) -> bool {
    let mut has_changed = false;
    for &block in cfg.order() {
        while let Exit::Goto(next, _) = graph[block].exit
            && cfg.predecessors(next).len() == 1
        {
            let next = std::mem::take(&mut graph[next]);
            for value in next.body {
                graph.append(block, value);
            }
            graph[block].exit = next.exit;
            has_changed = true;
        }
    }
    has_changed
}

/// Whatever the profile says, a way that can only deoptimise is taken about once.
fn discount_deoptimizations(graph: &mut Graph, cfg: &Cfg) -> bool {
    const SHARE: f32 = 1e-4;
    let mut has_changed = false;
    for &block in cfg.order() {
        let exit = &graph[block].exit;
        let Exit::Branch { targets, .. } = *exit else { continue };
        let deoptimizes =
            |target: Block| graph[target].body.last().is_some_and(|&last| matches!(graph[last].op, Op::Deoptimize(_)));
        let is_overrated = |&side: &usize| {
            deoptimizes(targets[side]) && !deoptimizes(targets[1 - side]) && exit.probability(side) > 2.0 * SHARE
        };
        if let Some(side) = (0..2).find(is_overrated) {
            graph[block].exit.set_probability(targets[side], SHARE);
            has_changed = true;
        }
    }
    has_changed
}

fn is_removable(graph: &Graph, value: Value) -> bool {
    let node = &graph[value];
    let is_short = |length| graph.integer(length).is_some_and(|length| (0..=1024).contains(&length));
    match node.op {
        Op::Load(access) => access.is_plain(),
        Op::New(class) => !class.has_finalizer && !class.flags.is_abstract(),
        Op::NewArray(_) => is_short(node.args[0]),
        Op::NewDynamicArray => is_short(node.args[1]),
        Op::Bulk(bulk) => !bulk.writes(),
        Op::Box(_) | Op::BoxVector(_) | Op::Rebox(_) | Op::LoadVector(_) | Op::Gather(_) | Op::LockedObject => true,
        op => op.is_pure(),
    }
}

struct Marker {
    live: EntitySet<Value>,
    seen_states: EntitySet<State>,
    pending: Vec<Value>,
}

impl Marker {
    fn mark(graph: &mut Graph, cfg: &Cfg) -> EntitySet<Value> {
        let live = EntitySet::with_capacity(graph.nodes.len());
        let mut marker = Self { live, seen_states: EntitySet::new(), pending: Vec::new() };
        for &block in cfg.order() {
            marker.add(graph[block].body.iter().copied().filter(|&value| !is_removable(graph, value)));
            if !matches!(graph[block].exit, Exit::Goto(..)) {
                marker.add(graph[block].exit.args().iter().copied());
            }
        }
        while let Some(value) = marker.pending.pop() {
            if matches!(graph[value].op, Op::Virtual(_)) {
                graph.resolve_args(value);
            }
            marker.visit(graph, cfg, value);
        }
        marker.live
    }

    fn add(&mut self, values: impl Iterator<Item = Value>) {
        self.pending.extend(values.filter(|&value| self.live.insert(value)));
    }

    fn visit(&mut self, graph: &Graph, cfg: &Cfg, value: Value) {
        let node = &graph[value];
        self.add(node.args.iter().copied());
        for state in node.state.into_iter().flat_map(|state| graph.frames(state)) {
            if !self.seen_states.insert(state) {
                break;
            }
            self.add(graph[state].slots.iter().flatten().copied());
        }
        if let (Op::Param, Some(block)) = (node.op, node.block)
            && let Some(index) = graph[block].params.iter().position(|&param| param == value)
        {
            self.add(cfg.predecessors(block).iter().map(|&from| graph[from].exit.args()[index]));
        }
    }
}

fn sweep(graph: &mut Graph, cfg: &Cfg, live: &EntitySet<Value>) {
    for &block in cfg.order() {
        graph[block].body.retain(|&value| live.contains(value));
        if block != Graph::ENTRY && !graph[block].params.iter().all(|&param| live.contains(param)) {
            drop_dead_params(graph, block, cfg.predecessors(block), live);
        }
    }
}

fn drop_dead_params(graph: &mut Graph, block: Block, predecessors: &[Block], live: &EntitySet<Value>) {
    let mut params = std::mem::take(&mut graph[block].params);
    for &from in predecessors {
        if let Exit::Goto(_, args) = &mut graph[from].exit {
            let mut params = params.iter();
            args.retain(|_| params.next().is_some_and(|&param| live.contains(param)));
        }
    }
    params.retain(|&param| live.contains(param));
    graph[block].params = params;
}
