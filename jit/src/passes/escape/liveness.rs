//! Which references are used again from the start of a block on. It is worked out for those that are asked about.

use bromo_classfile::bytecode::Kind;
use cranelift_entity::{EntitySet, SecondaryMap};
use foldhash::HashMap;
use smallvec::SmallVec;

use crate::analysis::Cfg;
use crate::ir::{Block, Graph, Op, Value};

/// For each reference, the blocks other than its own that use it.
type Users = HashMap<Value, SmallVec<[Block; 4]>>;

#[derive(Default)]
pub struct Liveness {
    users: Option<Users>,
    live_in: HashMap<Value, EntitySet<Block>>,
}

impl Liveness {
    pub fn is_live_in(&mut self, graph: &Graph, cfg: &Cfg, value: Value, block: Block) -> bool {
        let users = self.users.get_or_insert_with(|| find_users(graph, cfg));
        let live_in = self.live_in.entry(value).or_insert_with(|| {
            let (mut live_in, mut pending) = (EntitySet::new(), users.remove(&value).unwrap_or_default());
            while let Some(user) = pending.pop() {
                if Some(user) != graph[value].block && live_in.insert(user) {
                    pending.extend_from_slice(cfg.predecessors(user));
                }
            }
            live_in
        });
        live_in.contains(block)
    }
}

fn find_users(graph: &Graph, cfg: &Cfg) -> Users {
    let (mut users, mut seen_in) = (Users::default(), SecondaryMap::new());
    for &block in cfg.order() {
        let mut note = |value: &Value| note_use(graph, &mut users, *value, block);
        for node in graph[block].body.iter().map(|&value| &graph[value]) {
            node.args.iter().for_each(&mut note);
            let frames = node.state.into_iter().flat_map(|state| graph.frames(state));
            for frame in frames.take_while(|&frame| Option::replace(&mut seen_in[frame], block) != Some(block)) {
                graph[frame].slots.iter().flatten().for_each(&mut note);
            }
        }
        graph[block].exit.args().iter().for_each(note);
    }
    users
}

fn note_use(graph: &Graph, users: &mut Users, value: Value, block: Block) {
    let node = &graph[value];
    match node.op {
        Op::Virtual(_) => node.args.iter().for_each(|&field| note_use(graph, users, field, block)),
        Op::New(_) | Op::NewArray(_) | Op::Box(_) | Op::BoxVector(_) | Op::Rebox(_) | Op::Param | Op::Load(_)
            if node.block != Some(block) && node.stamp.kind() == Some(Kind::Reference) =>
        {
            let blocks = users.entry(value).or_default();
            if blocks.last() != Some(&block) {
                blocks.push(block);
            }
        }
        _ => {}
    }
}
