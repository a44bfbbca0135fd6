//! Reading links, and resolving those that are not ready.

use bromo_arch::x64::sequences::thread;
use bromo_arch::x64::*;
use bromo_runtime::SlowPath;

use crate::x64::emitter::Emitter;

/// The link of the current instruction.
#[derive(Clone, Copy)]
pub enum Link<T> {
    /// It was ready when the code was generated.
    Ready(T),
    /// The running code reads it from here. The address uses no register that operands can have.
    At(Mem),
}

/// Each of these is a safepoint, so the operands must be in their slots, and none popped.
impl Emitter<'_> {
    /// Loads a field or call link that has the bit `ready`.
    pub fn load_member_link(&mut self, link: Reg, place: Mem, ready: u8) {
        self.asm.mov(W64, link, place);
        self.asm.test(W8, link, ready);
        self.slow_call_if(Cond::ZERO, SlowPath::Resolve, &[], Some(link));
    }

    /// Loads the class that a constant link names.
    pub fn load_linked_class(&mut self, class: Reg, place: Mem) {
        self.asm.mov(W32, class, place);
        self.asm.test(W32, class, class);
        self.slow_call_if(Cond::ZERO, SlowPath::Resolve, &[], Some(class));
        self.asm.mov(W32, class, class);
    }

    /// Loads the object that a constant link names, or jumps to `absent`.
    pub fn load_linked_object(&mut self, object: Reg, place: Mem, absent: Label) {
        self.asm.mov(W32, object, place.offset(4));
        self.asm.test(W32, object, object);
        self.asm.jcc(Cond::ZERO, absent);
        self.asm.mov(W32, object, Mem::base(object, 0));
    }

    /// Asks the engine what the current `ldc` pushes.
    pub fn ask_for_constant(&mut self, result: Reg) {
        self.store_position();
        self.asm.call_slow_path(SlowPath::LoadConstant, &[]);
        self.asm.mov(W64, result, thread::SLOW_RESULT);
    }
}
