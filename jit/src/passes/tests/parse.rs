//! Reads the text form of a graph over the [`World`]. Values and blocks keep their numbers.

use bromo_layout::BasicType;
use bromo_runtime::TrapReason;
use cranelift_entity::EntityRef;

use super::world::World;
use crate::ir::*;

struct Parser<'a> {
    graph: Graph,
    world: &'a World,
    /// All that can be written, each with its text.
    operations: Vec<(String, Op)>,
}

pub fn graph(text: &str, world: &World) -> Graph {
    let operations = operations(world).into_iter().map(|op| (op.to_string(), op)).collect();
    let mut parser = Parser { graph: Graph::default(), world, operations };
    for _ in 0..=highest_number(text, 'v') {
        parser.graph.new_node(Op::Param, &[], Stamp::Void, None);
    }
    for _ in 0..=highest_number(text, 'b') {
        parser.graph.new_block();
    }

    let mut block = Graph::ENTRY;
    for line in text.lines().filter(|line| !line.is_empty()) {
        let (code, note) = line.split_once("  ; ").unwrap_or((line, ""));
        match code.strip_prefix("    ") {
            Some(statement) => parser.statement(block, statement, note),
            None => block = parser.label(code),
        }
    }
    parser.graph
}

fn operations(world: &World) -> Vec<Op> {
    use Binary::*;
    let mut all = vec![Op::Poll, Op::Checkpoint, Op::MonitorEnter, Op::MonitorExit, Op::Convert(BasicType::Long)];
    all.extend([Op::New(world.cell), Op::Call(Callee::Direct(world.method)), Op::Load(Access::LENGTH)]);
    all.extend([Add, Sub, Mul, Div, Rem, And, Or, Xor, Shl, Shr, Ushr, Min, Max].map(Op::Binary));
    all.extend([Relation::Equal, Relation::Less, Relation::Below].map(Op::Compare));
    all.extend([world.cell, world.ints].map(|class| Op::InstanceOf {
        class,
        is_exact: true,
        null: OnNull::Impossible,
    }));
    let fields = world.cell.instance_fields().map(Access::field);
    for access in fields.chain([Access::plain(Place::Element, BasicType::Int)]) {
        for order in [MemoryOrder::Plain, MemoryOrder::Acquire, MemoryOrder::Release, MemoryOrder::Volatile] {
            all.extend([Op::Load, Op::Store].map(|op| op(Access { order, ..access })));
        }
    }
    all.extend([Fence::Acquire, Fence::Publication].map(Op::Fence));
    for reason in [TrapReason::NullCheck, TrapReason::RangeCheck, TrapReason::Unreached] {
        let speculation = Speculation { reason, method: world.method, bci: 0 };
        all.extend([true, false].map(|expected| Op::Guard { expected, speculation }));
    }
    all
}

fn highest_number(text: &str, prefix: char) -> usize {
    let words = text.split(|letter: char| !letter.is_alphanumeric());
    words.filter_map(|word| word.strip_prefix(prefix)?.parse().ok()).max().unwrap_or(0)
}

fn numbered<T: EntityRef>(name: &str) -> T {
    T::new(name[1..].parse().unwrap_or_else(|_| panic!("{name} is no value or block")))
}

/// `name(list)`
fn application(text: &str) -> (&str, &str) {
    text.trim_end_matches([':', ')']).split_once('(').unwrap_or_else(|| panic!("{text} has no list"))
}

impl Parser<'_> {
    fn label(&mut self, text: &str) -> Block {
        let (name, params) = application(text);
        let block = numbered(name);
        // A range has a comma too, but no value follows that.
        for param in params.replace(", v", ";v").split_terminator(';') {
            let param = self.declare(param);
            self.graph[param].block = Some(block);
            self.graph[block].params.push(param);
        }
        block
    }

    /// `value: stamp`
    fn declare(&mut self, text: &str) -> Value {
        let (name, stamp) = text.split_once(": ").unwrap_or_else(|| panic!("{text} has no stamp"));
        let value: Value = numbered(name);
        self.graph[value].stamp = self.stamp(stamp);
        value
    }

    fn stamp(&self, text: &str) -> Stamp {
        let bounds = text.strip_suffix(']').and_then(|text| text.split_once('['));
        if let Some((kind, (min, max))) = bounds.and_then(|(kind, range)| Some((kind, range.split_once(", ")?))) {
            return self.stamp(kind).with_range(Range::new(min.parse().unwrap(), max.parse().unwrap()));
        }
        let objects = [self.world.cell, self.world.ints].map(ObjectType::exactly).into_iter().chain([ObjectType::ANY]);
        let references = objects.flat_map(|object| [object, object.non_null()]).map(Stamp::Reference);
        let mut stamps = references.chain([Stamp::INT, Stamp::LONG]);
        stamps.find(|stamp| stamp.to_string() == text).unwrap_or_else(|| panic!("{text} is no stamp"))
    }

    fn statement(&mut self, block: Block, text: &str, note: &str) {
        self.graph[block].exit = match text.split_once(' ').unwrap_or((text, "")) {
            ("Return", result) => Exit::Return(self.operands(result).pop()),
            ("Goto", target) => Exit::Goto(numbered(application(target).0), self.operands(application(target).1)),
            ("Branch", choice) => {
                let [condition, "?", yes, ":", no] = choice.split(' ').collect::<Vec<_>>()[..] else {
                    panic!("{text} is malformed");
                };
                let (targets, probability) = ([yes, no].map(numbered), note.parse().expect("a probability"));
                Exit::Branch { condition: numbered(condition), targets, probability }
            }
            _ => return self.instruction(block, text, note),
        };
    }

    fn instruction(&mut self, block: Block, text: &str, state: &str) {
        let (value, text) = match text.split_once(" = ") {
            Some((result, text)) => (self.declare(result), text),
            None => (self.graph.new_node(Op::Param, &[], Stamp::Void, None), text),
        };
        let matches = self.operations.iter().filter_map(|(name, op)| Some((*op, text.strip_prefix(name)?)));
        let (op, rest) = matches.min_by_key(|(_, rest)| rest.len()).unwrap_or_else(|| panic!("{text} is unknown"));
        let (args, state) = (self.operands(rest.trim()), (!state.is_empty()).then(|| self.state(state)));
        let node = &mut self.graph[value];
        (node.op, node.args, node.state) = (op, args, state);
        self.graph.append(block, value);
    }

    /// `f@bci [slots]`, and perhaps `locks count`.
    fn state(&mut self, text: &str) -> State {
        let [_, bci, slots, rest] = text.split(['@', '[', ']']).map(str::trim).collect::<Vec<_>>()[..] else {
            panic!("{text} is no state");
        };
        let slots = slots.split_whitespace().map(|slot| (slot != "_").then(|| self.operand(slot))).collect();
        let locks = rest.strip_prefix("locks ").map_or(0, |count| count.parse().unwrap());
        let body = self.world.method.body();
        self.graph.states.push(FrameState { caller: None, body, bci: bci.parse().unwrap(), slots, locks, elided: 0 })
    }

    fn operands(&mut self, text: &str) -> Values {
        text.split_terminator(", ").map(|operand| self.operand(operand)).collect()
    }

    fn operand(&mut self, text: &str) -> Value {
        let literal = match text.strip_suffix('L') {
            _ if text.starts_with('v') => return numbered(text),
            _ if text == "null" => Literal::Null,
            Some(long) => Literal::Long(long.parse().unwrap()),
            None => Literal::Int(text.parse().unwrap()),
        };
        self.graph.constant(literal)
    }
}
