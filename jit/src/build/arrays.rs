//! Elements and allocation of arrays.

use std::mem::offset_of;

use bromo_layout::{BasicType, Class, ClassId};
use bromo_runtime::{SlowPath, TrapReason};

use super::{Builder, Flow};
use crate::ir::{Access, Binary, Exit, Literal, ObjectType, OnNull, Op, Place, Range, Relation, Stamp, Value, Values};
use crate::reduce::Clobber;

const MAX_INLINE_DIMENSIONS: usize = 4;
/// The probability that a new array has yet another row.
const MORE_ROWS: f32 = 0.75;

impl Builder<'_> {
    pub(super) fn load_element(&mut self, ty: BasicType) -> Flow<Value> {
        let (array, index) = self.pop_pair()?;
        self.check_index(array, index)?;
        let component = self.ir.object_type(array).class.and_then(|class| class.component);
        let stamp = match component.filter(|_| ty == BasicType::Reference) {
            Some(class) if !class.is_primitive() => Stamp::Reference(ObjectType::subtype_of(class)),
            _ => Stamp::of_type(ty),
        };
        Ok(self.ir.load(Access::plain(Place::Element, ty), &[array, index], stamp))
    }

    pub(super) fn store_element(&mut self, ty: BasicType) -> Flow {
        let mut value = self.pop()?;
        let (array, index) = self.pop_pair()?;
        self.check_index(array, index)?;
        match ty {
            BasicType::Reference => self.check_store(array, value)?,
            BasicType::Byte => value = self.byte_or_boolean(array, value),
            _ => value = self.ir.narrow(value, ty),
        }
        self.perform(Op::Store(Access::plain(Place::Element, ty)), &[array, index, value]);
        Ok(())
    }

    /// What `bastore` writes, which depends on the array.
    fn byte_or_boolean(&mut self, array: Value, value: Value) -> Value {
        if self.ir.range(value).is_within(Range::new(0, 1)) {
            return value;
        }
        let holds_bytes = self.ir.instance_of(array, self.array_class(BasicType::Byte), true, OnNull::Impossible);
        let [byte, boolean] = [BasicType::Byte, BasicType::Boolean].map(|ty| self.ir.narrow(value, ty));
        self.ir.select(holds_bytes, byte, boolean)
    }

    fn check_store(&mut self, array: Value, value: Value) -> Flow {
        if self.ir.object_type(value).is_null || self.is_loaded_from(value, array) {
            return Ok(());
        }
        let declared = self.ir.object_type(array).class.filter(|class| class.is_array());
        if let Some(class) = declared.filter(|_| self.may_speculate(TrapReason::TypeProfile)) {
            let is_as_declared = self.ir.instance_of(array, class, true, OnNull::Impossible);
            self.guard(is_as_declared, TrapReason::TypeProfile)?;
        }
        let class = self.ir.class_of(array);
        let component = self.component_of(class);
        let fits = self.ir.pure(Op::InstanceOfDynamic(OnNull::True), &[value, component]);
        self.check(self.ir.condition(fits), (TrapReason::Cast, SlowPath::ThrowArrayStore), |builder| {
            Values::from_slice(&[builder.ir.class_of(value)])
        })
    }

    fn is_loaded_from(&self, value: Value, array: Value) -> bool {
        let node = &self.ir.graph[value];
        matches!(node.op, Op::Load(Access { place: Place::Element, .. })) && node.args[0] == array
    }

    /// Zero if the class is no array class.
    pub(super) fn component_of(&mut self, class: Value) -> Value {
        self.linked_class(class, offset_of!(Class, component), |class| class.component)
    }

    /// The class that another links to at `offset`, or zero. `read` does the same for a constant.
    pub(super) fn linked_class(&mut self, class: Value, offset: usize, read: fn(ClassId) -> Option<ClassId>) -> Value {
        match self.ir.class_constant(class).map(read) {
            Some(Some(linked)) => self.ir.graph.constant(Literal::Class(linked)),
            Some(None) => self.ir.int(0),
            None => self.load_metadata(class, offset, BasicType::Int),
        }
    }

    pub(super) fn load_metadata(&mut self, record: Value, offset: usize, ty: BasicType) -> Value {
        self.ir.load(Access::plain(Place::Metadata(offset as u32), ty), &[record], Stamp::of_type(ty))
    }

    /// Rows are allocated in a loop. If that deoptimises, the whole instruction runs again.
    fn allocate_array(&mut self, class: ClassId, lengths: &[Value]) -> Flow<Value> {
        let array = self.allocate(Op::NewArray(class), &lengths[..1], Stamp::instance(class))?;
        let Some(row_class) = class.component.filter(|_| lengths.len() > 1) else { return Ok(array) };

        let (header, zero) = (self.new_successor(), self.ir.int(0));
        let (block, index) = (header.block, self.ir.graph.add_param(header.block, Stamp::LENGTH));
        self.set_exit(Exit::Goto(block, Values::from_slice(&[zero])));
        self.resume(header);
        self.ir.memory.clobber(Clobber::Elements(BasicType::Reference));
        let state = self.state_before();
        self.ir.emit(Op::Poll, &[], Stamp::Void, Some(state));
        let has_more = self.ir.compare(Relation::Less, index, lengths[0]);
        self.fork(has_more, MORE_ROWS, |builder| {
            let row = builder.allocate_array(row_class, &lengths[1..])?;
            builder.perform(Op::Store(Access::plain(Place::Element, BasicType::Reference)), &[array, index, row]);
            let next = builder.ir.binary_with(Binary::Add, index, 1);
            builder.set_exit(Exit::Goto(block, Values::from_slice(&[next])));
            Ok(())
        })?;
        Ok(array)
    }

    /// A negative length throws even if there are no rows to have it, so that case is left to the runtime.
    fn allocate_arrays(&mut self, class: ClassId, lengths: &[Value]) -> Flow<Value> {
        if lengths.len() > MAX_INLINE_DIMENSIONS || (lengths.len() > 1 && self.failures(TrapReason::Intrinsic) > 0) {
            return self.allocate(Op::NewMultiArray(class), lengths, Stamp::instance(class));
        }
        for &length in &lengths[1..] {
            let is_negative = self.ir.is_negative(length);
            self.guard(!is_negative, TrapReason::Intrinsic)?;
        }
        self.allocate_array(class, lengths)
    }

    pub(super) fn new_array(&mut self, class: ClassId, dimensions: u8) -> Flow<Value> {
        let lengths = self.pop_many(dimensions.into())?;
        let array = self.allocate_arrays(class, &lengths)?;
        lengths.iter().take(1).for_each(|&length| self.ir.refine(length, Stamp::LENGTH));
        Ok(array)
    }
}
