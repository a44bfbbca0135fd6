//! The reducer, through which every instruction enters a block.
//!
//! It folds constants, numbers values, forwards stores to loads, and remembers what guards and branches have shown. The
//! graph builder and the passes share it. Blocks must be filled so that each comes after its dominators.

mod arithmetic;
mod conditions;
mod evaluate;
mod facts;
mod loads;
mod memory;
mod ranges;
mod vectors;

use bromo_classfile::bytecode::Kind;
use bromo_layout::BasicType;
use bromo_runtime::{CompilerView, Constant};
use foldhash::HashMap;

use crate::analysis::Dominators;
use crate::ir::{Binary, Block, Graph, Literal, Op, Relation, Stamp, State, Value};
pub use conditions::Condition;
use facts::Facts;
pub use memory::{Clobber, Memory};

pub struct Reducer<'a> {
    pub graph: &'a mut Graph,
    pub view: &'a dyn CompilerView,
    pub dominators: Dominators,
    /// What is known to be in memory at the end of the current block.
    pub memory: Memory,
    block: Block,
    facts: Facts,
    numbered: HashMap<Expression, Value>,
    /// For constant arrays from `@Stable` fields, how many of their dimensions are stable.
    stable_arrays: HashMap<Value, usize>,
}

#[derive(PartialEq, Eq, Hash)]
struct Expression(Op, [Option<Value>; 3]);

impl Expression {
    fn new(op: Op, args: &[Value]) -> Self {
        Self(op, std::array::from_fn(|index| args.get(index).copied()))
    }
}

impl<'a> Reducer<'a> {
    /// Starts in the entry block.
    pub fn new(graph: &'a mut Graph, view: &'a dyn CompilerView) -> Self {
        let mut dominators = Dominators::default();
        dominators.focus(Graph::ENTRY);
        let numbered = HashMap::with_capacity_and_hasher(graph.nodes.len().max(64), Default::default());
        Self {
            graph,
            view,
            dominators,
            memory: Memory::default(),
            block: Graph::ENTRY,
            facts: Facts::default(),
            numbered,
            stable_arrays: HashMap::default(),
        }
    }

    pub fn block(&self) -> Block {
        self.block
    }

    /// Goes on at the end of a block that is in the dominator tree. The caller sets [`memory`](Self::memory).
    pub fn enter(&mut self, block: Block) {
        self.block = block;
        self.dominators.focus(block);
    }

    /// An operation whose stamp follows from its operands.
    pub fn pure(&mut self, op: Op, args: &[Value]) -> Value {
        self.emit(op, args, Stamp::Void, None)
    }

    /// Appends an instruction, unless a value that is at hand will do.
    pub fn emit(&mut self, op: Op, args: &[Value], stamp: Stamp, state: Option<State>) -> Value {
        self.reduce(op, args).unwrap_or_else(|| {
            let value = self.graph.new_node(op, args, stamp, state);
            self.place(value)
        })
    }

    /// The same for an instruction that has been taken out of its block. If another value will do, it is replaced.
    pub fn reinsert(&mut self, value: Value) -> Value {
        self.graph.resolve_args(value);
        let (op, args) = (self.graph[value].op, self.graph[value].args.clone());
        let result = self.reduce(op, &args).unwrap_or_else(|| self.place(value));
        if result != value {
            self.graph.replace(value, result);
        }
        result
    }

    fn reduce(&mut self, op: Op, args: &[Value]) -> Option<Value> {
        let folded = match op {
            Op::Unary(op) => self.fold_unary(op, args[0]),
            Op::Binary(op) => self.fold_binary(op, args[0], args[1]),
            Op::Convert(to) => self.fold_convert(to, args[0]),
            Op::ZeroExtend | Op::Reinterpret => self.fold_bits(op, args[0]),
            Op::Order { unordered } => self.fold_order(unordered, args[0], args[1]),
            Op::Select => self.fold_select(args[0], args[1], args[2]),
            Op::Compare(relation) => self.fold_compare(relation, args[0], args[1]),
            Op::InstanceOf { class, is_exact, null } => self.fold_instance_of(args[0], class, is_exact, null),
            Op::InstanceOfDynamic(null) => self.fold_dynamic_instance_of(args[0], args[1], null),
            Op::IsSubclass => self.fold_is_subclass(args[0], args[1]),
            Op::Load(access) => self.fold_load(access, args),
            Op::Vector(op, lanes) => self.fold_vector(op, lanes, args),
            Op::UnboxVector(boxed) => self.fold_unbox(boxed, args[0]),
            _ => None,
        };
        folded.or_else(|| op.is_pure().then(|| self.find(op, args)).flatten())
    }

    /// An instruction that computes the same, and dominates this place.
    fn find(&self, op: Op, args: &[Value]) -> Option<Value> {
        let value = *self.numbered.get(&Expression::new(op, args))?;
        let node = &self.graph[value];
        let is_available = node.op == op && node.block.is_some_and(|block| self.dominators.dominates_focus(block));
        is_available.then_some(value)
    }

    fn place(&mut self, value: Value) -> Value {
        let op = self.graph[value].op;
        if let Some(stamp) = self.infer_stamp(op, &self.graph[value].args) {
            if let Some((kind, number)) = stamp.kind().zip(stamp.range().single()) {
                return self.integer(kind, number);
            }
            self.graph[value].stamp = stamp;
        }
        self.graph.append(self.block, value);
        if op.is_pure() {
            self.numbered.insert(Expression::new(op, &self.graph[value].args), value);
        } else if let Op::Guard { expected, .. } = op {
            self.assume(Condition { value: self.graph[value].args[0], holds: expected });
        } else {
            self.track_memory(value);
        }
        value
    }

    pub fn int(&mut self, number: i32) -> Value {
        self.graph.constant(Literal::Int(number))
    }

    pub fn long(&mut self, number: i64) -> Value {
        self.graph.constant(Literal::Long(number))
    }

    /// An int, which wraps, or a long.
    pub fn integer(&mut self, kind: Kind, number: i64) -> Value {
        if kind == Kind::Int { self.int(number as i32) } else { self.long(number) }
    }

    pub fn null(&mut self) -> Value {
        self.graph.constant(Literal::Null)
    }

    pub fn constant(&mut self, constant: Constant) -> Value {
        let literal = match constant {
            Constant::Int(number) => Literal::Int(number),
            Constant::Long(number) => Literal::Long(number),
            Constant::Float(number) => Literal::Float(number.to_bits()),
            Constant::Double(number) => Literal::Double(number.to_bits()),
            Constant::Null => Literal::Null,
            Constant::Object(object) => Literal::Object(object, self.view.class_of(object)),
        };
        self.graph.constant(literal)
    }

    pub fn binary(&mut self, op: Binary, left: Value, right: Value) -> Value {
        self.pure(Op::Binary(op), &[left, right])
    }

    /// With a constant on the right.
    pub fn binary_with(&mut self, op: Binary, left: Value, right: i64) -> Value {
        let kind = if op.is_shift() { Kind::Int } else { self.graph.kind(left) };
        let right = self.integer(kind, right);
        self.binary(op, left, right)
    }

    pub fn convert(&mut self, value: Value, to: BasicType) -> Value {
        self.pure(Op::Convert(to), &[value])
    }

    /// Cuts an int down to what a variable of type `ty` can hold.
    pub fn narrow(&mut self, value: Value, ty: BasicType) -> Value {
        match ty {
            BasicType::Boolean => self.binary_with(Binary::And, value, 1),
            BasicType::Byte | BasicType::Char | BasicType::Short => self.convert(value, ty),
            _ => value,
        }
    }

    pub fn compare(&mut self, relation: Relation, left: Value, right: Value) -> Condition {
        let value = self.pure(Op::Compare(relation), &[left, right]);
        self.condition(value)
    }

    pub fn is_null(&mut self, object: Value) -> Condition {
        let null = self.null();
        self.compare(Relation::Equal, object, null)
    }

    pub fn is_zero(&mut self, number: Value) -> Condition {
        let zero = self.integer(self.graph.kind(number), 0);
        self.compare(Relation::Equal, number, zero)
    }

    pub fn is_negative(&mut self, number: Value) -> Condition {
        let zero = self.integer(self.graph.kind(number), 0);
        self.compare(Relation::Less, number, zero)
    }

    pub fn select(&mut self, condition: Condition, yes: Value, no: Value) -> Value {
        let (yes, no) = if condition.holds { (yes, no) } else { (no, yes) };
        self.pure(Op::Select, &[condition.value, yes, no])
    }

    /// The operands of `value`, if it is that operation.
    fn operands_of(&self, value: Value, op: Binary) -> Option<(Value, Value)> {
        let node = &self.graph[value];
        (node.op == Op::Binary(op)).then(|| (node.args[0], node.args[1]))
    }

    /// The same, if the right one is a constant.
    pub fn with_constant(&self, value: Value, op: Binary) -> Option<(Value, i64)> {
        self.operands_of(value, op).and_then(|(left, right)| Some((left, self.graph.integer(right)?)))
    }
}
