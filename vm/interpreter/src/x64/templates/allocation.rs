//! `new` and the instructions that make arrays.

use std::sync::atomic::Ordering;

use bromo_arch::x64::sequences::{Word, thread};
use bromo_arch::x64::*;
use bromo_classfile::bytecode::Kind;
use bromo_layout::{BasicType, Class, ClassId};
use bromo_runtime::SlowPath;

use super::Link;
use crate::x64::emitter::Emitter;
use crate::x64::operands::Value;
use crate::x64::{SPARE, member};

impl Emitter<'_> {
    pub fn primitive_array(&self, element: BasicType) -> ClassId {
        self.facts.primitive_arrays[element as usize - BasicType::Boolean as usize]
    }

    /// Takes a register for the class.
    pub fn load_class_operand(&mut self, link: Link<ClassId>) -> Reg {
        let class = self.temp();
        match link {
            Link::Ready(known) => self.asm.mov(W32, class, known.bits()),
            Link::At(place) => self.load_linked_class(class, place),
        }
        class
    }

    pub fn new_instance(&mut self, link: Link<ClassId>) {
        self.spill_all();
        let (object, end) = (self.temp(), self.temp());
        let slow = match link {
            Link::Ready(class) if class.allocation_size.load(Ordering::Acquire) != 0 => {
                let slow = self.slow_call(SlowPath::NewInstance, &[class.bits().into()], Some(object));
                self.asm.allocate_instance(object, class, end, slow.entry);
                slow
            }
            _ => {
                let class = self.load_class_operand(link);
                let slow = self.slow_call(SlowPath::NewInstance, &[class.into()], Some(object));
                self.asm.allocate_dynamic_instance(object, class, end, slow.entry);
                slow
            }
        };
        self.asm.bind(slow.back);
        self.operands.push_non_null(Value::Register(object));
    }

    /// `anewarray`, whose link names the class of the elements.
    pub fn new_object_array(&mut self, link: Link<ClassId>, place: Mem) {
        if let Link::Ready(element) = link
            && let Some(class) = element.array_class.load()
        {
            return self.new_known_array(class);
        }
        self.spill_all();
        let (element, class) = (self.temp(), self.temp());
        let slow = self.slow_call(SlowPath::Resolve, &[], Some(element));
        self.asm.mov(W32, element, place);
        self.asm.test(W32, element, element);
        self.asm.jcc(Cond::ZERO, slow.entry);
        self.asm.bind(slow.back);
        self.asm.mov(W32, element, element);
        self.asm.mov(W32, class, member!(element, Class, array_class));
        self.asm.test(W32, class, class);
        self.asm.jcc(Cond::ZERO, slow.entry);
        self.new_array_of(class);
    }

    pub fn new_known_array(&mut self, class: ClassId) {
        let length = self.pop_length();
        let (array, end) = (self.temp(), self.temp());
        let slow = self.slow_call(SlowPath::NewArray, &[class.bits().into(), length.into()], Some(array));
        self.asm.allocate_array(array, (class, class.element_shift), length, end, slow.entry);
        self.asm.bind(slow.back);
        self.operands.push_non_null(Value::Register(array));
    }

    /// Makes an instance of the array class in the register.
    pub fn new_array_of(&mut self, class: Reg) {
        let (length, array) = (self.pop_length(), self.temp());
        let slow = self.slow_call(SlowPath::NewArray, &[class.into(), length.into()], Some(array));
        self.asm.allocate_dynamic_array(array, class, length, SPARE, slow.entry);
        self.asm.bind(slow.back);
        self.operands.push_non_null(Value::Register(array));
    }

    fn pop_length(&mut self) -> Reg {
        self.spill_all();
        let length = self.operands.pop(Kind::Int);
        self.in_register(length, W32)
    }

    /// The end of `multianewarray`, once the tier has passed the lengths. Returns the array's register.
    pub fn new_multi_array(&mut self, class: Reg, dimensions: Word) -> Reg {
        self.store_position();
        self.asm.call_slow_path(SlowPath::NewMultiArray, &[class.into(), dimensions.into()]);
        self.asm.mov(W32, class, thread::SLOW_RESULT);
        class
    }
}
