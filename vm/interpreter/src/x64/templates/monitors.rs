//! The monitor instructions, and the monitor of a synchronized method.

use bromo_arch::x64::sequences::thread;
use bromo_arch::x64::*;
use bromo_layout::frame::unoptimized::LOCK_BASE;
use bromo_layout::thread::LockEntry;
use bromo_runtime::SlowPath;

use crate::x64::emitter::Emitter;
use crate::x64::{SCRATCH, SPARE, in_frame};

impl Emitter<'_> {
    pub fn monitor_enter(&mut self) {
        self.spill_all();
        let object = self.pop_object();
        self.lock(object);
    }

    pub fn monitor_exit(&mut self) {
        self.spill_all();
        self.reserve(&[RAX]);
        let object = self.pop_object();
        self.unlock(object);
    }

    /// The operands are in their slots.
    pub fn lock(&mut self, object: Reg) {
        let slow = self.slow_call(SlowPath::MonitorEnter, &[object.into()], None);
        self.asm.monitor_enter(object, SCRATCH, slow.entry);
        self.asm.bind(slow.back);
    }

    fn unlock(&mut self, object: Reg) {
        let slow = self.slow_call(SlowPath::MonitorExit, &[object.into()], None);
        self.asm.monitor_exit(object, SCRATCH, slow.entry);
        self.asm.bind(slow.back);
    }

    /// Part of every prologue. Changes RAX.
    pub fn store_lock_base(&mut self) {
        self.asm.mov(W32, RAX, thread::LOCK_TOP);
        self.asm.mov(W32, in_frame(LOCK_BASE), RAX);
    }

    /// Throws unless the method has released every monitor that it entered.
    pub fn check_monitors_released(&mut self) {
        self.asm.mov(W32, SCRATCH, in_frame(LOCK_BASE));
        self.asm.cmp(W32, SCRATCH, thread::LOCK_TOP);
        self.throw_if(Cond::NotEqual, SlowPath::ThrowUnbalancedMonitors, &[]);
    }

    /// Releases the monitor of a synchronized method, and throws unless that is the only one it holds.
    pub fn unlock_method(&mut self) {
        self.spill_all();
        self.asm.mov(W32, SPARE, in_frame(LOCK_BASE));
        self.asm.lea(W32, SCRATCH, Mem::base(SPARE, size_of::<LockEntry>() as i32));
        self.asm.cmp(W32, SCRATCH, thread::LOCK_TOP);
        self.throw_if(Cond::NotEqual, SlowPath::ThrowUnbalancedMonitors, &[]);
        self.asm.add(W64, SPARE, thread::LOCK_STACK);
        self.asm.mov(W32, SPARE, Mem::base(SPARE, 0));
        self.unlock(SPARE);
    }
}
