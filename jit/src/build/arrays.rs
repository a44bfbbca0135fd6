//! Elements and allocation of arrays.

use std::mem::offset_of;

use bromo_layout::{BasicType, Class, ClassId};
use bromo_runtime::{SlowPath, TrapReason};

use super::{Builder, Flow};
use crate::ir::{Access, Literal, ObjectType, OnNull, Op, Place, Range, Stamp, Value, Values};

const MAX_INLINE_ROWS: i64 = 6;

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

    /// A few rows are allocated one by one, which needs no call to the runtime.
    fn allocate_array(&mut self, class: ClassId, lengths: &[Value]) -> Flow<Value> {
        let rows =
            self.ir.graph.integer(lengths[0]).filter(|rows| lengths.len() == 2 && (1..=MAX_INLINE_ROWS).contains(rows));
        let Some((rows, row_class)) = rows.zip(class.component) else {
            let op = if lengths.len() == 1 { Op::NewArray(class) } else { Op::NewMultiArray(class) };
            return self.allocate(op, lengths, Stamp::instance(class));
        };
        let rows = (0..rows).map(|_| self.allocate_array(row_class, &lengths[1..])).collect::<Flow<Values>>()?;
        let array = self.allocate_array(class, &lengths[..1])?;
        for (index, row) in (0..).zip(rows) {
            let index = self.ir.int(index);
            self.perform(Op::Store(Access::plain(Place::Element, BasicType::Reference)), &[array, index, row]);
        }
        Ok(array)
    }

    pub(super) fn new_array(&mut self, class: ClassId, dimensions: u8) -> Flow<Value> {
        let lengths = self.pop_many(dimensions.into())?;
        let array = self.allocate_array(class, &lengths)?;
        lengths.iter().take(1).for_each(|&length| self.ir.refine(length, Stamp::LENGTH));
        Ok(array)
    }
}
