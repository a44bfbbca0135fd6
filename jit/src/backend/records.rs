//! The tables that go with the code: safepoints, frame states, and the objects that it names.

use bromo_classfile::bytecode::Kind;
use bromo_layout::ClassId;
use bromo_runtime::{CompiledCode, CompilerView, Constant, Location, ObjectConstant, Scope, ScopeId};
use cranelift_entity::SecondaryMap;
use foldhash::HashSet;
use smallvec::SmallVec;

use super::lir::Home;
use crate::analysis::Cfg;
use crate::ir::{Callee, Graph, Literal, Op, State, Value};

/// Below the frame pointer come the engine's word, the exception that a landing pad has caught, and then the slots.
pub const CAUGHT_EXCEPTION: i32 = bromo_layout::frame::optimized::ORIGINAL_PC - 8;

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
    view: &'a dyn CompilerView,
    pub code: CompiledCode,
    named: HashSet<ObjectConstant>,
    /// The scope that each state last became, which serves again if no value has moved.
    latest: SecondaryMap<State, Option<ScopeId>>,
}

impl<'a> Records<'a> {
    pub fn new(graph: &'a Graph, cfg: &Cfg, view: &'a dyn CompilerView) -> Self {
        let mut records =
            Self { graph, view, code: CompiledCode::default(), named: HashSet::default(), latest: SecondaryMap::new() };
        for &block in cfg.order() {
            graph[block].body.iter().for_each(|&value| records.name_operands(value));
            graph[block].exit.args().iter().for_each(|&arg| records.name_in(graph[arg].op));
        }
        records
    }

    fn name_operands(&mut self, value: Value) {
        let node = &self.graph[value];
        self.name_in(node.op);
        node.args.iter().for_each(|&arg| self.name_in(self.graph[arg].op));
    }

    fn name_in(&mut self, op: Op) {
        match op {
            Op::Constant(Literal::Object(object, _)) => self.name_object(object),
            Op::Constant(Literal::Class(class)) | Op::InstanceOf { class, .. } => self.name_class(class),
            Op::New(class) | Op::NewArray(class) | Op::NewMultiArray(class) => self.name_class(class),
            Op::Call(Callee::Direct(method)) => self.name_class(method.class()),
            _ => {}
        }
    }

    fn name_object(&mut self, object: ObjectConstant) {
        if self.named.insert(object) {
            self.code.objects.push(object);
        }
    }

    /// Code that holds the address of a class must go when the class does.
    fn name_class(&mut self, class: ClassId) {
        if class.is_unloadable
            && let Constant::Object(mirror) = self.view.object_in(class.mirror)
        {
            self.name_object(mirror);
        }
    }

    pub fn scope(&mut self, state: State, home_of: &impl Fn(Value) -> Home) -> ScopeId {
        let frame = &self.graph[state];
        let caller = frame.caller.map(|caller| self.scope(caller, home_of));
        let locate = |slot: &Option<Value>| slot.map_or(Location::Dead, |value| self.locate(value, home_of));
        let slots: SmallVec<[Location; 32]> = frame.slots.iter().map(locate).collect();
        match self.latest[state].map(|id| (id, &self.code.scopes[id.0 as usize])) {
            Some((id, scope)) if scope.caller == caller && *scope.slots == *slots => return id,
            Some(_) => {}
            None => self.name_class(frame.body.class),
        }
        let id = ScopeId(self.code.scopes.len() as u32);
        self.code.scopes.push(Scope {
            caller,
            body: frame.body,
            bci: frame.bci,
            slots: slots[..].into(),
            locks: frame.locks,
        });
        self.latest[state] = Some(id);
        id
    }

    fn locate(&mut self, value: Value, home_of: &impl Fn(Value) -> Home) -> Location {
        let wide = |bits: u64| Location::Wide([bits as u32, (bits >> 32) as u32]);
        match self.graph.literal(value) {
            None => location(home_of(value), self.graph.kind(value)),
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
