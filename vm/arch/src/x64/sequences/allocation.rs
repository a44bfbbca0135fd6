//! Allocation from the thread's buffer, which is already zero.

use std::mem::offset_of;

use bromo_layout::object::{ALIGNMENT, ARRAY_ELEMENTS, ARRAY_LENGTH, REFERENCE_SHIFT, array_size};
use bromo_layout::{Class, ClassId};

use super::{Word, class_field, thread};
use crate::x64::{Assembler, Cond, Label, Mem, Reg, Scale, W8, W32, W64};

/// Longer arrays, and those of negative length, are left to the slow path.
pub const MAX_INLINE_ARRAY_LENGTH: u32 = 1 << 20;

/// What to add to the bytes of the elements before rounding down.
const ARRAY_OVERHEAD: i32 = (ARRAY_ELEMENTS.0 as usize + ALIGNMENT.0 - 1) as i32;

impl Assembler {
    /// `class` is initialised, and allocates plainly.
    pub fn allocate_instance(&mut self, object: Reg, class: ClassId, temp: Reg, slow: Label) {
        self.mov(W64, object, thread::TLAB_TOP);
        self.lea(W64, temp, Mem::base(object, class.instance_size as i32));
        self.claim(object, temp, class.into(), None, slow);
    }

    /// Also goes to `slow` if the class in the register has no `allocation_size`.
    pub fn allocate_dynamic_instance(&mut self, object: Reg, class: Reg, temp: Reg, slow: Label) {
        self.mov(W32, temp, class_field(class, offset_of!(Class, allocation_size)));
        self.test(W32, temp, temp);
        self.jcc(Cond::ZERO, slow);
        self.mov(W64, object, thread::TLAB_TOP);
        self.add(W64, temp, object);
        self.claim(object, temp, class.into(), None, slow);
    }

    /// Allocates an array whose elements take `1 << shift` bytes.
    pub fn allocate_array(
        &mut self,
        array: Reg,
        (class, shift): (impl Into<Word>, u8),
        length: impl Into<Word>,
        temp: Reg,
        slow: Label,
    ) {
        let length = length.into();
        self.mov(W64, array, thread::TLAB_TOP);
        match length {
            Word::Constant(length) if length > MAX_INLINE_ARRAY_LENGTH => return self.jmp(slow),
            Word::Constant(length) => {
                self.lea(W64, temp, Mem::base(array, array_size(shift, length as usize).0 as i32));
            }
            Word::In(length) => {
                self.check_length(length, slow);
                self.lea(W64, temp, Mem::indexed(array, length, Scale::from_shift(shift.into()), ARRAY_OVERHEAD));
                self.and(W64, temp, -(ALIGNMENT.0 as i32));
            }
        }
        self.claim(array, temp, class.into(), Some(length), slow);
    }

    /// Allocates an array of whatever array class is in the register.
    pub fn allocate_dynamic_array(&mut self, array: Reg, class: Reg, length: Reg, temp: Reg, slow: Label) {
        self.check_length(length, slow);
        // A multiplication, since a shift would want its count in CL.
        self.movzx(W8, array, class_field(class, offset_of!(Class, element_shift)));
        self.xor(W32, temp, temp);
        self.bts(W32, temp, array);
        self.imul(W32, temp, length);
        self.mov(W64, array, thread::TLAB_TOP);
        self.lea(W64, temp, Mem::indexed(array, temp, Scale::X1, ARRAY_OVERHEAD));
        self.and(W64, temp, -(ALIGNMENT.0 as i32));
        self.claim(array, temp, class.into(), Some(length.into()), slow);
    }

    fn check_length(&mut self, length: Reg, slow: Label) {
        self.cmp(W32, length, MAX_INLINE_ARRAY_LENGTH);
        self.jcc(Cond::Above, slow);
    }

    /// Takes the memory from `start` to `end`, and leaves a reference to it in `start`.
    fn claim(&mut self, start: Reg, end: Reg, class: Word, length: Option<Word>, slow: Label) {
        self.cmp(W64, end, thread::TLAB_END);
        self.jcc(Cond::Above, slow);
        self.mov(W64, thread::TLAB_TOP, end);
        self.mov(W32, Mem::base(start, 0), class);
        if let Some(length) = length {
            self.mov(W32, Mem::base(start, ARRAY_LENGTH.0 as i32), length);
        }
        self.shr(W64, start, REFERENCE_SHIFT);
    }
}
