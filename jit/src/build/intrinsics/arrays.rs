//! Copying, cloning and reflective creation of arrays. `Arrays.copyOf` is inlined down to these.

use std::mem::offset_of;

use bromo_layout::object::ARRAY_LENGTH;
use bromo_layout::{BasicType, Class, ClassId};

use super::{Builder, Candidate, Expansion, Flow, Outcomes};
use crate::build::paths::RARE;
use crate::ir::{Access, Callee, ObjectType, Op, Place, Region, Stamp, Value};

impl Builder<'_> {
    pub(super) fn array_copy(&mut self, Candidate { method, call, args, .. }: Candidate<'_>) -> Flow<Outcomes> {
        let (source, target, count) = (args[0], args[2], args[4]);
        if let Some(element) = self.common_element(source, target).filter(|_| self.may_require()) {
            for (array, start) in [(source, args[1]), (target, args[3])] {
                self.require_not_null(array)?;
                let length = self.ir.length(array);
                self.require_span(start, count, length)?;
            }
            self.copy_elements(element, args);
            return self.complete(None);
        }
        let has_copied = self.effect(Op::TryArrayCopy, args, Stamp::CONDITION, None);
        let throw = |builder: &mut Self| builder.call_out(Callee::Direct(method), call);
        self.either((!self.ir.condition(has_copied), RARE), throw, |builder| builder.complete(None))
    }

    fn copy_elements(&mut self, element: BasicType, args: &[Value]) {
        let accessed_as = if element == BasicType::Boolean { BasicType::Byte } else { element };
        self.perform(Op::CopyElements(accessed_as), args);
    }

    /// The type of the elements, if both are arrays and those of `source` are sure to fit `target`.
    fn common_element(&self, source: Value, target: Value) -> Option<BasicType> {
        let class = self.array_bound(source)?;
        let fits = source == target
            || self.ir.object_type(target).exact_class().is_some_and(|to| class.is_subtype_of(to) && to.is_array());
        fits.then_some(class.element_type)
    }

    /// The array class that `value` is known to be an instance of.
    fn array_bound(&self, value: Value) -> Option<ClassId> {
        self.ir.object_type(value).class.filter(|class| class.is_array())
    }

    pub(super) fn clone_array(&mut self, array: Value) -> Expansion {
        let Some(bound) = self.array_bound(array) else { return Ok(None) };
        let (class, length, zero) = (self.ir.class_of(array), self.ir.length(array), self.ir.int(0));
        let copy = self.new_array_of(class, length, ObjectType::subtype_of(bound))?;
        self.copy_elements(bound.element_type, &[array, zero, copy, zero, length]);
        self.expand_to(copy)
    }

    fn new_array_of(&mut self, class: Value, length: Value, bound: ObjectType) -> Flow<Value> {
        match self.ir.class_constant(class) {
            Some(class) => self.allocate(Op::NewArray(class), &[length], Stamp::instance(class)),
            None => self.allocate(Op::NewDynamicArray, &[class, length], Stamp::Reference(bound.non_null())),
        }
    }

    pub(super) fn reflective_array(&mut self, component: Value, length: Value) -> Flow<Value> {
        self.require_not_null(component)?;
        self.require_not_negative(length)?;
        let element = self.ir.class_in_mirror(component);
        let class = self.linked_class(element, offset_of!(Class, array_class), |class| class.array_class.load());
        let is_missing = self.ir.is_zero(class);
        self.require(!is_missing)?;
        self.new_array_of(class, length, ObjectType::ANY)
    }

    pub(super) fn reflective_length(&mut self, Candidate { args, .. }: Candidate<'_>) -> Expansion {
        let class = self.ir.class_of(args[0]);
        let is_array = self.is_array_class(class);
        self.require(is_array)?;
        // A raw load, which stays behind this test.
        let address = [args[0], self.ir.long(ARRAY_LENGTH.0.into())];
        let length = self.ir.load(Access::plain(Place::Raw(Region::Anywhere), BasicType::Int), &address, Stamp::LENGTH);
        self.expand_to(length)
    }
}
