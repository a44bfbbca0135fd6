//! If-conversion: a branch that only chooses between cheap values becomes a [`Op::Select`], if it is hard to predict.

use crate::analysis::Cfg;
use crate::ir::{Binary, Block, Exit, Graph, Literal, Op, Relation, Stamp, Unary, Value, Values};

/// A branch that goes each way at least this often is taken to be unpredictable.
const MIN_SHARE: f32 = 0.18;
const MAX_SPECULATED: usize = 3;
const MAX_SELECTS: usize = 2;

pub fn convert_diamonds(graph: &mut Graph, cfg: &Cfg) -> bool {
    cfg.order().iter().rev().filter_map(|&block| convert(graph, block)).count() > 0
}

fn convert(graph: &mut Graph, block: Block) -> Option<()> {
    let Exit::Branch { condition, targets, probability } = graph[block].exit else { return None };
    let [Exit::Goto(merge, yes), Exit::Goto(other, no)] = targets.map(|arm| &graph[arm].exit) else { return None };
    let speculated = || targets.iter().flat_map(|&arm| graph[arm].body.iter().copied());
    if merge != other || speculated().count() > MAX_SPECULATED || !speculated().all(|value| is_cheap(graph, value)) {
        return None;
    }
    let choices = || yes.iter().copied().zip(no.iter().copied()).filter(|(yes, no)| yes != no);
    let is_idiom = |choice| as_truth(graph, choice).is_some() || as_clamp(graph, condition, choice).is_some();
    let is_free = speculated().next().is_none() && choices().all(is_idiom);
    let is_unpredictable = (MIN_SHARE..=1.0 - MIN_SHARE).contains(&probability);
    let fits = choices().count() <= MAX_SELECTS && !choices().any(|(value, _)| is_float(graph, value));
    if !(is_free || (is_unpredictable && fits)) {
        return None;
    }

    let (merge, choices) = (*merge, yes.iter().copied().zip(no.iter().copied()).collect::<Vec<_>>());
    for value in speculated().collect::<Vec<_>>() {
        graph.append(block, value);
    }
    let args: Values = choices.into_iter().map(|choice| choose(graph, block, condition, choice)).collect();
    graph[block].exit = Exit::Goto(merge, args);
    Some(())
}

/// Whether it lives in a float register, which has no conditional move.
fn is_float(graph: &Graph, value: Value) -> bool {
    matches!(graph[value].stamp, Stamp::Float | Stamp::Double | Stamp::Vector(_))
}

fn is_cheap(graph: &Graph, value: Value) -> bool {
    let is_simple = match graph[value].op {
        Op::Binary(op) => !matches!(op, Binary::Div | Binary::Rem | Binary::MulHigh | Binary::UnsignedMulHigh),
        op => matches!(op, Op::Unary(Unary::Neg) | Op::Convert(_) | Op::ZeroExtend | Op::Select | Op::Compare(_)),
    };
    is_simple && !is_float(graph, value)
}

/// For a choice between one and zero, whether the one comes first.
fn as_truth(graph: &Graph, (yes, no): (Value, Value)) -> Option<bool> {
    match (graph.literal(yes)?, graph.literal(no)?) {
        (Literal::Int(1), Literal::Int(0)) => Some(true),
        (Literal::Int(0), Literal::Int(1)) => Some(false),
        _ => None,
    }
}

/// For a choice between the operands of the condition, of which one is a constant integer: the minimum or the maximum.
fn as_clamp(graph: &Graph, condition: Value, (yes, no): (Value, Value)) -> Option<Binary> {
    let node = &graph[condition];
    graph.integer(yes).or(graph.integer(no)).filter(|_| node.op == Op::Compare(Relation::Less))?;
    let choices = [([yes, no], Binary::Min), ([no, yes], Binary::Max)];
    choices.into_iter().find(|(order, _)| node.args[..] == order[..]).map(|(_, op)| op)
}

fn choose(graph: &mut Graph, block: Block, condition: Value, (yes, no): (Value, Value)) -> Value {
    let choice = match as_truth(graph, (yes, no)) {
        _ if yes == no => return yes,
        Some(true) => return condition,
        Some(false) => graph.new_node(Op::Binary(Binary::Xor), &[condition, no], Stamp::CONDITION, None),
        None => {
            let stamp = graph[yes].stamp.union(graph[no].stamp);
            match as_clamp(graph, condition, (yes, no)) {
                Some(op) => graph.new_node(Op::Binary(op), &[yes, no], stamp, None),
                None => graph.new_node(Op::Select, &[condition, yes, no], stamp, None),
            }
        }
    };
    graph.append(block, choice);
    choice
}
