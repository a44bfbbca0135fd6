//! The addresses of the VM's data.

use bromo_layout::object::{ARRAY_ELEMENTS, ARRAY_LENGTH, REFERENCE_SHIFT};
use bromo_layout::{Cell, FieldOffset, Header};

use crate::x64::{Assembler, Mem, Reg, Scale, W32, W64};

const DECOMPRESS: Scale = Scale::from_shift(REFERENCE_SHIFT);

/// The fields of the current thread's block.
pub mod thread {
    use std::mem::offset_of;

    use bromo_layout::ThreadBlock;

    use crate::x64::Mem;
    use crate::x64::sequences::THREAD;

    /// The field at `offset`, as `offset_of!` gives it.
    pub const fn field(offset: usize) -> Mem {
        Mem::base(THREAD, offset as i32)
    }

    pub const STACK_LIMIT: Mem = field(offset_of!(ThreadBlock, stack_limit));
    pub const POLL: Mem = field(offset_of!(ThreadBlock, poll));
    pub const IS_STEPPING: Mem = field(offset_of!(ThreadBlock, is_stepping));
    pub const REPORTS_RETURNS: Mem = field(offset_of!(ThreadBlock, reports_returns));
    pub const TLAB_TOP: Mem = field(offset_of!(ThreadBlock, tlab.top));
    pub const TLAB_END: Mem = field(offset_of!(ThreadBlock, tlab.end));
    pub const CARD_TABLE: Mem = field(offset_of!(ThreadBlock, card_table));
    pub const IS_MARKING: Mem = field(offset_of!(ThreadBlock, is_marking));
    pub const STATE: Mem = field(offset_of!(ThreadBlock, state));
    pub const CURRENT_THREAD: Mem = field(offset_of!(ThreadBlock, current_thread));
    pub const PINS: Mem = field(offset_of!(ThreadBlock, pins));
    pub const SCOPED_VALUES: Mem = field(offset_of!(ThreadBlock, scoped_values));
    pub const THREAD_OBJECT: Mem = field(offset_of!(ThreadBlock, thread_object));
    pub const LOCK_TOP: Mem = field(offset_of!(ThreadBlock, lock_top));
    pub const LOCK_STACK: Mem = field(offset_of!(ThreadBlock, lock_stack));
    pub const LOCK_LIMIT: Mem = field(offset_of!(ThreadBlock, lock_limit));
    pub const EXIT_FRAME: Mem = field(offset_of!(ThreadBlock, exit_frame));
    pub const SLOW_RESULT: Mem = field(offset_of!(ThreadBlock, slow_result));
    pub const STRESS_COUNTDOWN: Mem = field(offset_of!(ThreadBlock, stress_countdown));

    pub const fn slow_argument(index: usize) -> Mem {
        field(offset_of!(ThreadBlock, slow_arguments) + index * 8)
    }

    /// Where argument slot `index` of a Java call travels if it has no register.
    pub const fn argument(index: usize) -> Mem {
        field(offset_of!(ThreadBlock, arguments) + index * 8)
    }
}

/// Metadata at a fixed address, which lies below 2 GiB.
pub const fn at(address: u32) -> Mem {
    Mem::absolute(address as i32)
}

/// The 64-bit entry of the stub table that `cell()` of a slow path, stub or leaf names.
pub const fn table_cell(cell: u32) -> Mem {
    at(cell)
}

/// The 32-bit reference in a root cell.
pub fn root_cell(cell: Cell) -> Mem {
    at(cell.bits())
}

pub const fn object_field(object: Reg, offset: FieldOffset) -> Mem {
    Mem::scaled(object, DECOMPRESS, offset.0 as i32)
}

/// The field at `offset`, as `offset_of!` gives it, of the class or other metadata record in `class`.
pub const fn class_field(class: Reg, offset: usize) -> Mem {
    Mem::base(class, offset as i32)
}

impl Mem {
    /// The low half of the header.
    pub const fn header(object: Reg) -> Self {
        object_field(object, FieldOffset(0))
    }

    pub const fn array_length(array: Reg) -> Self {
        object_field(array, ARRAY_LENGTH)
    }
}

impl Assembler {
    /// The first instruction faults if `object` is null. The registers may be the same.
    pub fn load_class(&mut self, class: Reg, object: Reg) {
        self.mov(W32, class, Mem::header(object));
        self.and(W32, class, Header::CLASS_MASK as i32);
    }

    /// The address of an element of `1 << shift` bytes. It lasts until the next safepoint, and keeps the flags.
    /// `temp` may be `array` or `index`, and is not used for bytes.
    #[must_use]
    pub fn array_element(&mut self, array: Reg, index: Reg, shift: u8, temp: Reg) -> Mem {
        let (shift, elements) = (u32::from(shift), ARRAY_ELEMENTS.0 as i32);
        if shift == 0 {
            return Mem::indexed(index, array, DECOMPRESS, elements);
        }
        self.lea(W64, temp, Mem::indexed(index, array, Scale::from_shift(REFERENCE_SHIFT - shift), 0));
        Mem::scaled(temp, Scale::from_shift(shift), elements)
    }
}
