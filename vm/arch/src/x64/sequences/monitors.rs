//! The fast paths of locking. [`LockEntry`] describes the protocol.

use std::mem::offset_of;

use bromo_layout::Header;
use bromo_layout::thread::LockEntry;

use super::thread;
use crate::x64::{Assembler, Cond, Label, Mem, RAX, Reg, W8, W32, W64};

const ENTRY_SIZE: i32 = size_of::<LockEntry>() as i32;
const IS_RECURSIVE: i32 = offset_of!(LockEntry, is_recursive) as i32;

impl Assembler {
    /// `object` is not null.
    pub fn monitor_enter(&mut self, object: Reg, temp: Reg, slow: Label) {
        let [recursive, pushed] = [(); 2].map(|()| self.new_label());
        let entry = Mem::base(temp, 0);
        self.mov(W32, temp, thread::LOCK_TOP);
        self.cmp(W32, temp, thread::LOCK_LIMIT);
        self.jcc(Cond::AboveEqual, slow);
        self.add(W64, temp, thread::LOCK_STACK);
        // All 64 bits, which clears its flags. The entry does not count until the top has moved.
        self.mov(W64, entry, object);
        self.cmp(W32, object, entry.offset(-ENTRY_SIZE));
        self.jcc_short(Cond::Equal, recursive);
        self.lock().bts(W32, Mem::header(object), Header::LOCKED.trailing_zeros());
        self.jcc_short(Cond::NO_CARRY, pushed);
        self.jmp(slow);
        self.bind(recursive);
        self.mov(W8, entry.offset(IS_RECURSIVE), 1);
        self.bind(pushed);
        self.add(W32, thread::LOCK_TOP, ENTRY_SIZE);
    }

    /// `object` is not null. Also changes RAX, which is neither of the two.
    pub fn monitor_exit(&mut self, object: Reg, temp: Reg, slow: Label) {
        let released = self.new_label();
        let entry = Mem::base(temp, -ENTRY_SIZE);
        self.mov(W32, temp, thread::LOCK_TOP);
        self.add(W64, temp, thread::LOCK_STACK);
        self.cmp(W32, object, entry);
        self.jcc(Cond::NotEqual, slow);
        self.cmp(W8, entry.offset(IS_RECURSIVE), 0);
        self.jcc_short(Cond::NotEqual, released);
        self.mov(W32, RAX, Mem::header(object));
        self.and(W32, RAX, !Header::PARKED as i32);
        self.lea(W32, temp, Mem::base(RAX, -(Header::LOCKED as i32)));
        self.lock().cmpxchg(W32, Mem::header(object), temp);
        self.jcc(Cond::NotEqual, slow);
        self.bind(released);
        self.sub(W32, thread::LOCK_TOP, ENTRY_SIZE);
    }

    /// Orders earlier stores before later loads, as after a volatile store. Faster than `mfence`.
    pub fn full_fence(&mut self) {
        self.lock().add(W32, Mem::base(crate::x64::RSP, -64), 0);
    }
}
