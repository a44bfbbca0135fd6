//! The tables that go with the code: safepoints, frame states, and the objects that it names.

use bromo_classfile::bytecode::Kind;

use bromo_layout::frame::optimized::ORIGINAL_PC;
use bromo_runtime::{
    BoxCache, CompiledCode, ElidedLock, Location, ObjectConstant, Scope, ScopeId, VirtualId, VirtualObject,
};
use cranelift_entity::SecondaryMap;
use foldhash::HashSet;
use smallvec::SmallVec;

use super::lir::{Home, bits};
use crate::analysis::Cfg;
use crate::ir::{Graph, Literal, Op, Shape, State, Value};

/// Below the frame pointer come the engine's word, the exception that a landing pad has caught, and then the slots.
pub const CAUGHT_EXCEPTION: i32 = ORIGINAL_PC - 8;

pub fn slot_offset(slot: u32) -> i32 {
    CAUGHT_EXCEPTION - 8 * (slot as i32 + 1)
}

pub fn location(home: Home, kind: Kind) -> Location {
    match (home, kind) {
        (Home::General(number), _) => Location::Register(number),
        (Home::Float(number), Kind::Float) => Location::FloatRegister(number),
        (Home::Float(number), _) => Location::DoubleRegister(number),
        (Home::Slot(slot), Kind::Long | Kind::Double) => Location::WideStack(slot_offset(slot)),
        (Home::Slot(slot), _) => Location::Stack(slot_offset(slot)),
    }
}

pub struct Records<'a> {
    graph: &'a Graph,

    pub code: CompiledCode,
    named: HashSet<ObjectConstant>,
    /// The scope that each state last became, which serves again if no value has moved.
    latest_scopes: SecondaryMap<State, Option<ScopeId>>,
    /// The same for objects that were never allocated.
    latest_objects: SecondaryMap<Value, Option<VirtualId>>,
}

impl<'a> Records<'a> {
    pub fn new(graph: &'a Graph, cfg: &Cfg) -> Self {
        let mut records = Self {
            graph,
            code: CompiledCode::default(),
            named: HashSet::default(),
            latest_scopes: SecondaryMap::new(),
            latest_objects: SecondaryMap::new(),
        };
        for &block in cfg.order() {
            let operands = graph[block].body.iter().flat_map(|&value| &graph[value].args);
            operands.chain(graph[block].exit.args()).for_each(|&operand| records.name_in(operand));
        }
        records
    }

    fn name_in(&mut self, value: Value) {
        if let Some(Literal::Object(object, _)) = self.graph.literal(value) {
            self.name_object(object);
        }
    }

    fn name_object(&mut self, object: ObjectConstant) {
        if self.named.insert(object) {
            self.code.objects.push(object);
        }
    }

    pub fn scope(&mut self, state: State, home_of: &impl Fn(Value) -> Home) -> ScopeId {
        let frame = &self.graph[state];
        let caller = frame.caller.map(|caller| self.scope(caller, home_of));
        let locate = |slot: &Option<Value>| slot.map_or(Location::Dead, |value| self.locate(value, home_of));
        let slots: SmallVec<[Location; 32]> = frame.slots.iter().map(locate).collect();
        let (slots, objects) = slots.split_at(slots.len() - frame.elided.count_ones() as usize);
        let elided = bits(frame.elided.into()).zip(objects);
        let elided: Box<[_]> = elided.map(|(index, &object)| ElidedLock { index: index as u16, object }).collect();
        let is_same = |scope: &Scope| scope.caller == caller && *scope.slots == *slots && scope.elided == elided;
        if let Some(id) = self.latest_scopes[state].filter(|id| is_same(&self.code.scopes[id.0 as usize])) {
            return id;
        }
        let id = ScopeId(self.code.scopes.len() as u32);
        self.code.scopes.push(Scope {
            caller,
            body: frame.body,
            bci: frame.bci,
            slots: slots.into(),
            locks: frame.locks,
            elided,
        });
        self.latest_scopes[state] = Some(id);
        id
    }

    fn virtual_object(&mut self, value: Value, shape: Shape, home_of: &impl Fn(Value) -> Home) -> VirtualId {
        let mut fields: Box<[_]> = self.graph[value].args.iter().map(|&field| self.locate(field, home_of)).collect();
        let (class, mut cache) = (shape.class(), None);
        if let (Shape::Box(_), &[number, Location::Object(boxes), Location::Narrow(first)]) = (shape, &*fields) {
            (fields, cache) = (Box::new([number]), Some(BoxCache { boxes, first: first as i32 }));
        }
        let objects = &mut self.code.virtual_objects;
        self.latest_objects[value].filter(|id| objects[id.0 as usize].fields == fields).unwrap_or_else(|| {
            objects.push(VirtualObject { class, fields, cache });
            *self.latest_objects[value].insert(VirtualId(objects.len() as u32 - 1))
        })
    }

    fn locate(&mut self, value: Value, home_of: &impl Fn(Value) -> Home) -> Location {
        let wide = |bits: u64| Location::Wide([bits as u32, (bits >> 32) as u32]);
        match self.graph.literal(value) {
            None => match self.graph[value].op {
                Op::Virtual(shape) => Location::Virtual(self.virtual_object(value, shape, home_of)),
                _ => location(home_of(value), self.graph.kind(value)),
            },
            Some(Literal::Int(number)) => Location::Narrow(number as u32),
            Some(Literal::Float(bits)) => Location::Narrow(bits),
            Some(Literal::Class(class)) => Location::Narrow(class.bits()),
            Some(Literal::Null) => Location::Narrow(0),
            Some(Literal::Long(number)) => wide(number as u64),
            Some(Literal::Double(bits)) => wide(bits),
            Some(Literal::Object(object, _)) => {
                self.name_object(object);
                Location::Object(object)
            }
        }
    }
}
