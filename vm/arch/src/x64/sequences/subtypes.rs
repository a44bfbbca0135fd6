//! Subtype tests. Each leaves its answer in the flags: `Equal` means "is a subtype".

use std::mem::offset_of;

use bromo_layout::{Class, ClassCache, ClassId, Meta};
use bromo_runtime::SlowPath;

use super::{class_field, thread};
use crate::x64::{Assembler, Cond, Label, Mem, Operand, Reg, Scale, W8, W32};

const DISPLAY: usize = offset_of!(Class, display);
const MASK: usize = offset_of!(Class, cache.mask);
const TABLE: usize = offset_of!(Class, cache.table);

/// An id, index or length that is known now, or is in a register.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Word {
    Constant(u32),
    In(Reg),
}

impl From<Reg> for Word {
    fn from(register: Reg) -> Self {
        Self::In(register)
    }
}

impl From<u32> for Word {
    fn from(value: u32) -> Self {
        Self::Constant(value)
    }
}

impl<T> From<Meta<T>> for Word {
    fn from(id: Meta<T>) -> Self {
        Self::Constant(id.bits())
    }
}

impl From<Word> for Operand {
    fn from(word: Word) -> Self {
        match word {
            Word::Constant(value) => value.into(),
            Word::In(register) => register.into(),
        }
    }
}

impl Assembler {
    /// Tests `class` against a known `target`. If it returns true, the code may jump to `miss`, where the caller puts
    /// [`finish_subtype_test`](Self::finish_subtype_test) and a jump back to the next instruction.
    #[must_use]
    pub fn test_subtype(&mut self, class: Reg, target: ClassId, temp: Reg, miss: Label) -> bool {
        if target.has_no_subtypes() {
            self.cmp(W32, class, target.bits());
        } else if target.depth != Class::NOT_IN_DISPLAY {
            self.cmp(W32, class_field(class, DISPLAY + 4 * usize::from(target.depth)), target.bits());
        } else {
            self.find_home_entry(temp, class, target.into());
            self.cmp(W32, Mem::base(temp, ClassCache::KEY), target.bits());
            self.jcc(Cond::NotEqual, miss);
            self.cmp(W32, Mem::base(temp, ClassCache::VALUE), 1);
            return true;
        }
        false
    }

    /// Tests `class` against the class in `target`. The code may jump to `miss`, as that of
    /// [`test_subtype`](Self::test_subtype) does.
    pub fn test_dynamic_subtype(&mut self, class: Reg, target: Reg, temp: Reg, miss: Label) {
        self.movzx(W8, temp, class_field(target, offset_of!(Class, depth)));
        self.cmp(W32, temp, Class::DISPLAY_SIZE);
        self.jcc(Cond::AboveEqual, miss);
        self.cmp(W32, target, Mem::indexed(class, temp, Scale::X4, DISPLAY as i32));
    }

    /// Answers from the class's cache, or else from the runtime. It is no safepoint, and changes only `temp`.
    pub fn finish_subtype_test(&mut self, class: Reg, target: impl Into<Word>, temp: Reg) {
        let target = target.into();
        let [absent, done] = [(); 2].map(|()| self.new_label());
        self.search_class_cache(temp, class, target, absent);
        self.cmp(W32, Mem::base(temp, ClassCache::VALUE), 1);
        self.jmp_short(done);
        self.bind(absent);
        self.call_slow_path(SlowPath::IsSubtype, &[class.into(), target.into()]);
        self.restore_vectors();
        self.cmp(W32, thread::SLOW_RESULT, 1);
        self.bind(done);
    }

    /// Leaves in `entry` the address of the entry for `key` in the class's cache, or jumps to `absent`.
    pub fn search_class_cache(&mut self, entry: Reg, class: Reg, key: impl Into<Word>, absent: Label) {
        let key = key.into();
        let compare = self.new_label();
        self.find_home_entry(entry, class, key);
        self.jmp_short(compare);
        let next = self.here();
        self.cmp(W32, Mem::base(entry, ClassCache::KEY), 0);
        self.jcc(Cond::Equal, absent);
        // If the table has grown meanwhile this lands anywhere in the new one, which at worst reports a false absence.
        self.sub(W32, entry, class_field(class, TABLE));
        self.add(W32, entry, 8);
        self.wrap_into_table(entry, class);
        self.bind(compare);
        self.cmp(W32, Mem::base(entry, ClassCache::KEY), key);
        self.jcc(Cond::NotEqual, next);
    }

    pub(super) fn find_home_entry(&mut self, entry: Reg, class: Reg, key: Word) {
        match key {
            Word::Constant(key) => self.mov(W32, entry, ClassCache::hash(key)),
            Word::In(key) => {
                self.imul_imm(W32, entry, key, ClassCache::HASH_MULTIPLIER as i32);
                self.shr(W32, entry, ClassCache::HASH_SHIFT);
            }
        }
        self.wrap_into_table(entry, class);
    }

    fn wrap_into_table(&mut self, entry: Reg, class: Reg) {
        self.and(W32, entry, class_field(class, MASK));
        self.add(W32, entry, class_field(class, TABLE));
    }
}
