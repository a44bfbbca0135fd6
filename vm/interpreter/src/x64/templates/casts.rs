//! `checkcast` and `instanceof`, and the profile of classes that they share with calls.

use bromo_arch::x64::sequences::{Word, at};
use bromo_arch::x64::*;
use bromo_classfile::bytecode::Kind;
use bromo_layout::ClassId;
use bromo_layout::profile::{NULLS, OTHERS, TYPE_ROWS};
use bromo_runtime::{SlowPath, Stub};

use super::Link;
use crate::x64::emitter::Emitter;
use crate::x64::operands::{Entry, Value};
use crate::x64::{SCRATCH, SPARE};

/// Where the class is while it is recorded, and the address of its row.
const CLASS: Reg = SPARE;
const ROW: Reg = SCRATCH;
const ROW_SIZE: i32 = 8;
const ROW_COUNT: i32 = 4;

/// The address of the counters of a [`Types`](bromo_layout::profile::SiteKind::Types) site.
#[derive(Clone, Copy)]
pub struct TypeProfile(pub u32);

impl TypeProfile {
    fn counter(self, index: usize) -> Mem {
        at(self.0 + 4 * index as u32)
    }

    pub fn count_other(self, asm: &mut Assembler) {
        asm.inc(W32, self.counter(OTHERS));
    }

    /// Counts the class of `object`, which is not null, and leaves it in [`SPARE`].
    pub fn record(self, asm: &mut Assembler, object: Reg) {
        let found = asm.new_label();
        asm.load_class(CLASS, object);
        asm.mov(W32, ROW, self.0);
        asm.cmp(W32, CLASS, Mem::base(ROW, 0));
        asm.jcc_short(Cond::Equal, found);
        asm.call_stub(Stub::ProfileType);
        asm.bind(found);
        asm.inc(W32, Mem::base(ROW, ROW_COUNT));
    }

    /// [`Stub::ProfileType`]: moves on to the row that has the class, or claims a free one. If there is none, the row's
    /// count is that of the others.
    pub fn emit_row_search(asm: &mut Assembler) {
        let rows = [(); TYPE_ROWS].map(|()| (asm.new_label(), asm.new_label()));
        let class_of = |row: usize| Mem::base(ROW, row as i32 * ROW_SIZE);
        for (row, &(_, found)) in rows.iter().enumerate().skip(1) {
            asm.cmp(W32, class_of(row), CLASS);
            asm.jcc(Cond::Equal, found);
        }
        for (row, &(free, _)) in rows.iter().enumerate() {
            asm.cmp(W32, class_of(row), 0);
            asm.jcc(Cond::Equal, free);
        }
        asm.add(W32, ROW, 4 * OTHERS as i32 - ROW_COUNT);
        asm.ret();
        for (row, (free, found)) in rows.into_iter().enumerate() {
            asm.bind(free);
            asm.mov(W32, class_of(row), CLASS);
            asm.bind(found);
            asm.lea(W32, ROW, class_of(row));
            asm.ret();
        }
    }
}

impl Emitter<'_> {
    pub fn check_cast(&mut self, link: Link<ClassId>, profile: Option<TypeProfile>) {
        let (entry, object) = self.pop_for_type_test(link);
        let done = self.asm.new_label();
        let target = self.test_type(object, link, profile, done);
        self.throw_if(Cond::NotEqual, SlowPath::ThrowClassCast, &[CLASS.into(), target.into()]);
        self.asm.bind(done);
        let value = if matches!(entry.value, Value::Memory(..)) { entry.value } else { Value::Register(object) };
        self.operands.push(Kind::Reference, Entry { value, ..entry });
    }

    pub fn instance_of(&mut self, link: Link<ClassId>, profile: Option<TypeProfile>) {
        let (_, object) = self.pop_for_type_test(link);
        let (result, done) = (self.temp(), self.asm.new_label());
        self.asm.xor(W32, result, result);
        self.test_type(object, link, profile, done);
        self.asm.setcc(Cond::Equal, result);
        self.asm.bind(done);
        self.operands.push_register(Kind::Int, result);
    }

    fn pop_for_type_test(&mut self, link: Link<ClassId>) -> (Entry, Reg) {
        if let Link::At(_) = link {
            self.spill_all();
        }
        let entry = self.operands.pop_slot();
        (entry, self.in_register(entry.value, W32))
    }

    /// Jumps to `null`, or leaves the answer in the flags and the object's class in [`CLASS`]. Returns the target.
    fn test_type(&mut self, object: Reg, link: Link<ClassId>, profile: Option<TypeProfile>, null: Label) -> Word {
        self.asm.test(W32, object, object);
        if let Some(profile) = profile {
            let is_object = self.asm.new_label();
            self.asm.jcc_short(Cond::NOT_ZERO, is_object);
            self.asm.inc(W32, profile.counter(NULLS));
            self.asm.jmp(null);
            self.asm.bind(is_object);
        } else {
            self.asm.jcc(Cond::ZERO, null);
        }

        // A null leaves the class unresolved (JVMS 6.5). With the operands in their slots, a register is free.
        let target = match link {
            Link::Ready(target) => Word::from(target),
            Link::At(_) => {
                let target = self.load_class_operand(link);
                self.asm.mov(W32, object, self.operands.next_slot());
                Word::In(target)
            }
        };
        match profile {
            Some(profile) => profile.record(&mut self.asm, object),
            None => self.asm.load_class(CLASS, object),
        }

        let miss = self.asm.new_label();
        let may_miss = match (link, target) {
            (Link::Ready(target), _) => self.asm.test_subtype(CLASS, target, SCRATCH, miss),
            (Link::At(_), Word::In(target)) => {
                self.asm.test_dynamic_subtype(CLASS, target, SCRATCH, miss);
                true
            }
            (Link::At(_), Word::Constant(_)) => unreachable!("a linked class is in a register"),
        };
        if may_miss {
            self.rejoin_subtype_test(miss, CLASS, target, SCRATCH);
        }
        target
    }
}
