//! Removes stores that are overwritten before anything can tell: before a load of that field or type of element, and
//! before control can leave the block.

use smallvec::SmallVec;

use crate::analysis::Cfg;
use crate::ir::{Access, Fence, Graph, Op, Place, Value};

/// So many later stores are remembered.
const CAPACITY: usize = 16;

pub fn drop_overwritten_stores(graph: &mut Graph, cfg: &Cfg) -> bool {
    let mut has_changed = false;
    for &block in cfg.order() {
        let dead = overwritten(graph, &graph[block].body);
        has_changed |= !dead.is_empty();
        graph[block].body.retain(|value| !dead.contains(value));
    }
    has_changed
}

fn overwritten(graph: &Graph, body: &[Value]) -> Vec<Value> {
    let is_plain = |access: Access| matches!(access.place, Place::Field(_) | Place::Element) && access.is_plain();
    let (mut dead, mut later) = (Vec::new(), SmallVec::<[(Access, &[Value]); CAPACITY]>::new());
    for &value in body.iter().rev() {
        match (graph[value].op, &graph[value].args[..]) {
            (Op::Store(access), [address @ .., _]) if is_plain(access) => {
                if later.contains(&(access, address)) {
                    dead.push(value);
                } else if later.len() < CAPACITY {
                    later.push((access, address));
                }
            }
            (Op::Load(access), _) if is_plain(access) => later.retain(|(stored, _)| stored.place != access.place),
            // The end of a constructor promises nothing of its object's other fields.
            (Op::Fence(Fence::Publication), object) => later.retain(|&mut (stored, address)| {
                address == object && matches!(stored.place, Place::Field(field) if !field.flags.is_final())
            }),
            (op, _) if op.is_pure() => {}
            _ => later.clear(),
        }
    }
    dead
}
