//! Array elements and lengths.

use bromo_arch::x64::sequences::{Word, object_field};
use bromo_arch::x64::*;
use bromo_classfile::bytecode::Kind;
use bromo_layout::object::{ARRAY_ELEMENTS, size_shift};
use bromo_layout::{BasicType, Class, FieldOffset};
use bromo_runtime::SlowPath;

use crate::x64::emitter::Emitter;
use crate::x64::operands::Value;
use crate::x64::{SCRATCH, SPARE, member};

/// A constant index below this fits a displacement, whatever the element.
const SMALL_INDEX: u64 = 1 << 24;

impl Emitter<'_> {
    pub fn array_length(&mut self) {
        let (array, length) = (self.pop_object(), self.temp());
        self.asm.mov(W32, length, Mem::array_length(array));
        self.operands.push_register(Kind::Int, length);
    }

    pub fn array_load(&mut self, element: BasicType) {
        let (array, index) = self.pop_checked_index();
        let place = self.element(array, index, element);
        self.push_from_heap(element, place);
    }

    pub fn array_store(&mut self, element: BasicType) {
        let mut value = self.operands.pop(Kind::of(element).unwrap_or(Kind::Int));
        let (array, index) = self.pop_checked_index();
        match (element, value) {
            (BasicType::Reference, Value::Constant(0)) | (BasicType::Byte, Value::Constant(0 | 1)) => {}
            (BasicType::Reference, _) => value = self.check_array_store(array, value),
            (BasicType::Byte, _) => value = self.narrow_if_boolean(array, value),
            _ => {}
        }
        let place = self.element(array, index, element);
        self.store_to_heap(element, place, value);
    }

    /// Pops an array and an index, and throws unless the one has the other.
    fn pop_checked_index(&mut self) -> (Reg, Word) {
        let index = match self.operands.pop(Kind::Int) {
            Value::Constant(index @ ..SMALL_INDEX) => Word::Constant(index as u32),
            index => Word::In(self.in_register(index, W32)),
        };
        let array = self.pop_object();
        let length = Mem::array_length(array);
        self.asm.cmp(W32, length, index);
        self.throw_if(Cond::BelowEqual, SlowPath::ThrowIndexOutOfBounds, &[index.into(), length.into()]);
        (array, index)
    }

    fn element(&mut self, array: Reg, index: Word, element: BasicType) -> Mem {
        let shift = size_shift(element);
        match index {
            Word::Constant(index) => object_field(array, FieldOffset(ARRAY_ELEMENTS.0 + (index << shift))),
            Word::In(index) => self.asm.array_element(array, index, shift, SPARE),
        }
    }

    fn check_array_store(&mut self, array: Reg, value: Value) -> Value {
        let (object, class, component) = (self.in_register(value, W32), self.temp(), self.temp());
        let [miss, done] = self.labels();
        self.asm.test(W32, object, object);
        self.asm.jcc_short(Cond::ZERO, done);
        self.asm.load_class(class, object);
        self.asm.load_class(component, array);
        self.asm.mov(W32, component, member!(component, Class, component));
        self.asm.test_dynamic_subtype(class, component, SPARE, miss);
        self.rejoin_subtype_test(miss, class, component.into(), SPARE);
        self.throw_if(Cond::NotEqual, SlowPath::ThrowArrayStore, &[class.into()]);
        self.asm.bind(done);
        Value::Register(object)
    }

    /// `bastore` keeps only the lowest bit for an array of booleans.
    fn narrow_if_boolean(&mut self, array: Reg, value: Value) -> Value {
        let narrowed = self.copy_to_temp(value, W32);
        let done = self.asm.new_label();
        self.asm.load_class(SCRATCH, array);
        self.asm.cmp(W32, SCRATCH, self.primitive_array(BasicType::Boolean).bits());
        self.asm.jcc_short(Cond::NotEqual, done);
        self.asm.and(W32, narrowed, 1);
        self.asm.bind(done);
        Value::Register(narrowed)
    }
}
