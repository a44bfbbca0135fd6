//! The tables that go with the code: safepoints, frame states, and the objects that it names.

use bromo_classfile::bytecode::Kind;

use bromo_layout::frame::optimized::ORIGINAL_PC;
use bromo_runtime::{
    BoxCache, CompiledCode, ElidedLock, Location, ObjectConstant, Scope, ScopeId, VirtualId, VirtualObject,
};
use cranelift_entity::SecondaryMap;
use foldhash::HashSet;
use smallvec::SmallVec;

use super::allocate::Allocation;
use super::lir::{Home, Lir, bits};
use crate::analysis::Cfg;
use crate::ir::{Graph, Literal, Op, Shape, State, Value, VectorBox};

/// Below the frame pointer come the engine's word, the exception that a landing pad has caught, and then the slots.
pub const CAUGHT_EXCEPTION: i32 = ORIGINAL_PC - 8;

pub fn slot_offset(slot: u32) -> i32 {
    CAUGHT_EXCEPTION - 8 * (slot as i32 + 1)
}

/// Below the slots: where the float registers of code with vectors are during a slow path.
#[derive(Clone, Copy)]
pub struct SaveArea {
    pub vector_size: u32,
    /// A bit for each that the code uses.
    registers: u32,
    slots: u32,
}

impl SaveArea {
    pub fn new(lir: &Lir, allocation: &Allocation) -> Self {
        let homes = allocation.homes.iter().chain(allocation.moves.iter().map(|step| &step.to));
        let bit = |home: &Home| if let Home::Float(number) = home { 1 << number } else { 0 };
        let registers = if lir.vector_size == 0 { 0 } else { homes.fold(0, |all, home| all | bit(home)) };
        Self { vector_size: lir.vector_size, registers, slots: allocation.slots }
    }

    pub fn registers(self) -> impl Iterator<Item = u8> {
        bits(self.registers.into()).map(|number| number as u8)
    }

    pub fn offset(self, register: u8) -> i32 {
        self.below(self.registers & (u32::MAX >> (31 - register)))
    }

    /// The offset of the lowest byte of the frame.
    pub fn end(self) -> i32 {
        self.below(self.registers)
    }

    fn below(self, registers: u32) -> i32 {
        slot_offset(self.slots) + 8 - (registers.count_ones() * self.vector_size) as i32
    }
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
    pub save_area: SaveArea,

    pub code: CompiledCode,
    named: HashSet<ObjectConstant>,
    /// The scope that each state last became, which serves again if no value has moved.
    latest_scopes: SecondaryMap<State, Option<ScopeId>>,
    /// The same for objects that were never allocated.
    latest_objects: SecondaryMap<Value, Option<VirtualId>>,
}

impl<'a> Records<'a> {
    pub fn new(graph: &'a Graph, cfg: &Cfg, save_area: SaveArea) -> Self {
        let mut records = Self {
            graph,
            save_area,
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
        self.share(value, VirtualObject { class, fields, cache })
    }

    fn vector_box(&mut self, value: Value, boxed: VectorBox, home_of: &impl Fn(Value) -> Home) -> VirtualId {
        let start = match home_of(self.graph[value].args[0]) {
            Home::Float(number) => self.save_area.offset(number),
            Home::Slot(slot) => slot_offset(slot),
            Home::General(_) => unreachable!("a vector is in a general register"),
        };
        let is_wide = boxed.lanes.shift() == 3 && !boxed.is_mask();
        let offsets = (0..i32::from(boxed.lanes.count)).map(|lane| start + (lane << boxed.lanes.shift()));
        let lanes = offsets.map(if is_wide { Location::WideStack } else { Location::Stack }).collect();
        let array = VirtualObject { class: boxed.array, fields: lanes, cache: None };

        // The array goes just before its box.
        let objects = &mut self.code.virtual_objects;
        if let Some(id) = self.latest_objects[value].filter(|id| objects[id.0 as usize - 1].fields == array.fields) {
            return id;
        }
        let payload = Location::Virtual(VirtualId(objects.len() as u32));
        objects.push(array);
        let locate = |field| if field == boxed.payload { payload } else { Location::Narrow(0) };
        let fields = boxed.class.instance_fields().map(locate).collect();
        self.share(value, VirtualObject { class: boxed.class, fields, cache: None })
    }

    /// Records what `value` stands for, unless nothing has moved since it was last recorded.
    fn share(&mut self, value: Value, object: VirtualObject) -> VirtualId {
        let objects = &mut self.code.virtual_objects;
        self.latest_objects[value].filter(|id| objects[id.0 as usize].fields == object.fields).unwrap_or_else(|| {
            objects.push(object);
            *self.latest_objects[value].insert(VirtualId(objects.len() as u32 - 1))
        })
    }

    fn locate(&mut self, value: Value, home_of: &impl Fn(Value) -> Home) -> Location {
        let wide = |bits: u64| Location::Wide([bits as u32, (bits >> 32) as u32]);
        match self.graph.literal(value) {
            None => match self.graph[value].op {
                Op::Virtual(Shape::Vector(boxed)) => Location::Virtual(self.vector_box(value, boxed, home_of)),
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
