//! Allocating an object where it is first needed.

use bromo_layout::{BasicType, Bci, ClassId};

use super::Walk;
use super::heap::Object;
use crate::ir::{Access, Block, Literal, Op, Place, Shape, Stamp, State, Value, Values};

/// An object that would be allocated in more places than this stays where it is, to keep the code small. A
/// vector is exempt, as its box costs far more than the operation that gives it.
const MAX_COPIES: usize = 6;
/// The catch types that take an `OutOfMemoryError`.
const CATCH_EXHAUSTION: [&str; 4] =
    ["java/lang/OutOfMemoryError", "java/lang/VirtualMachineError", "java/lang/Error", "java/lang/Throwable"];

impl Walk<'_> {
    /// The value to use for `value` at the end of `block` so far. A virtual object is allocated after those that it
    /// holds, so that its fields are set without barriers.
    pub(super) fn materialize(&mut self, block: Block, value: Value) -> Value {
        let object = self.name(value);
        let fields = match self.forms[object].and_then(|_| self.drafts[block].heap.get(object)) {
            None => return object,
            Some(&Object::Real(real)) => return real,
            Some(Object::Virtual(fields)) => fields.clone(),
        };
        let copies = *self.objects.entry(object).and_modify(|count| *count += 1).or_default();
        let is_vector = matches!(self.form(object).shape, Shape::Vector(_));
        let state = self.state_to_allocate(block, object).filter(|_| copies <= MAX_COPIES || is_vector);
        if state.is_none() {
            self.pin(object);
        }
        let fields: Values = fields.into_iter().map(|field| self.materialize(block, field)).collect();
        let real = match self.form(object).shape {
            Shape::Box(class) => self.append(block, Op::Box(class), &fields, Stamp::instance(class), state),
            Shape::Vector(it) => self.append(block, Op::BoxVector(it), &fields, Stamp::instance(it.class), state),
            Shape::Object(class) if class.is_array() => self.build_array(block, class, &fields, state),
            Shape::Object(class) => self.build_instance(block, class, &fields, state),
        };
        self.drafts[block].heap.set(object, Object::Real(real));
        self.translation.clear();
        real
    }

    pub(super) fn append(&mut self, block: Block, op: Op, args: &[Value], stamp: Stamp, state: Option<State>) -> Value {
        let value = self.graph.new_node(op, args, stamp, state);
        self.drafts[block].body.push(value);
        value
    }

    fn build_instance(&mut self, block: Block, class: ClassId, fields: &[Value], state: Option<State>) -> Value {
        let object = self.append(block, Op::New(class), &[], Stamp::instance(class), state);
        for (field, &value) in class.instance_fields().zip(fields) {
            // No other thread can see the object yet, so a volatile field needs no fence.
            self.initialize(block, Access::plain(Place::Field(field), field.basic_type), &[object, value]);
        }
        object
    }

    fn build_array(&mut self, block: Block, class: ClassId, elements: &[Value], state: Option<State>) -> Value {
        let length = self.graph.constant(Literal::Int(elements.len() as i32));
        let array = self.append(block, Op::NewArray(class), &[length], Stamp::instance(class), state);
        let ty = if class.element_type == BasicType::Boolean { BasicType::Byte } else { class.element_type };
        for (index, &element) in (0..).zip(elements) {
            let index = self.graph.constant(Literal::Int(index));
            self.initialize(block, Access::plain(Place::Element, ty), &[array, index, element]);
        }
        array
    }

    fn initialize(&mut self, block: Block, access: Access, args: &[Value]) {
        if self.graph.literal(args[args.len() - 1]) != Some(Literal::zero(access.ty)) {
            self.append(block, Op::Store(access), args, Stamp::Void, None);
        }
    }

    /// `None` if the object cannot be allocated here. If memory runs out, the handler must be the one that the program
    /// has for that, and must not need further objects to be entered.
    fn state_to_allocate(&self, block: Block, object: Value) -> Option<State> {
        let heap = &self.drafts[block].heap;
        let state = heap.restart.filter(|_| !heap.is_locked(object))?.translated;
        let (handler, expected) = (self.error_handler(state), self.form(object).handler);
        let is_expected = expected.is_none() || expected == handler.map(|(frame, bci)| (self.graph[frame].body, bci));
        (is_expected && handler.is_none_or(|(frame, _)| !self.handler_needs_objects(frame))).then_some(state)
    }

    fn handler_needs_objects(&self, state: State) -> bool {
        let frame = &self.graph[state];
        let locals = frame.slots.iter().take(frame.body.max_locals.into()).flatten().copied();
        let mut kept = locals.chain(frame.caller.into_iter().flat_map(|caller| self.graph.state_values(caller)));
        frame.elided != 0 || kept.any(|value| matches!(self.graph[value].op, Op::Virtual(_)))
    }

    /// The frame that would catch an `OutOfMemoryError` in this state, and where.
    pub(super) fn error_handler(&self, state: State) -> Option<(State, Bci)> {
        self.graph.frames(state).find_map(|frame| {
            let (body, bci) = (self.graph[frame].body, self.graph[frame].bci);
            let takes_it = |catch_type| {
                catch_type == 0 || CATCH_EXHAUSTION.iter().any(|name| body.pool.symbol(catch_type).is(name))
            };
            body.get().handlers_at(bci).find(|entry| takes_it(entry.catch_type)).map(|entry| (frame, entry.handler))
        })
    }
}
