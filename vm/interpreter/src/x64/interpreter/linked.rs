//! The interpreter's instructions that name a constant, a class or a field.

use std::mem::offset_of;

use bromo_arch::x64::sequences::THREAD;
use bromo_arch::x64::*;
use bromo_classfile::bytecode::{Instruction, Kind};
use bromo_layout::frame::{SLOT_SIZE, unoptimized};
use bromo_layout::{BasicType, Body, FieldAccess, FieldLink, Pool, Tag, ThreadBlock};

use super::{Generator, PC, TOP};
use crate::x64::templates::{FieldPlace, Link};
use crate::x64::{SCRATCH, SPARE, in_frame, member};

/// Holds the instruction's index into the constant pool.
const INDEX: Reg = SPARE;

impl Generator<'_> {
    /// The link of the pool entry that the instruction names by an operand of `width`.
    pub(super) fn link_operand(&mut self, width: Width) -> Mem {
        self.read_unsigned(INDEX, 1, width);
        self.asm().mov(W32, SCRATCH, in_frame(unoptimized::BODY));
        self.asm().mov(W32, SCRATCH, member!(SCRATCH, Body, links));
        Mem::indexed(SCRATCH, INDEX, Scale::X8, 0)
    }

    pub(super) fn load_constant(&mut self, index: Width) {
        let (link, value) = (self.link_operand(index), self.emitter.temp());
        let [no_object, done] = self.emitter.labels();
        self.emitter.load_linked_object(value, link, no_object);
        self.asm().jmp_short(done);
        self.asm().bind(no_object);
        self.load_number(value, Tag::Integer, W32, done);
        self.emitter.operands.push_register(Kind::Int, value);
    }

    pub(super) fn load_wide_constant(&mut self) {
        let (value, done) = (self.emitter.temp(), self.asm().new_label());
        self.read_unsigned(INDEX, 1, W16);
        self.load_number(value, Tag::Long, W64, done);
        self.emitter.operands.push_register(Kind::Long, value);
    }

    /// Reads the entry if its tag is `integral` or the floating-point one after it, and else asks the engine.
    fn load_number(&mut self, value: Reg, integral: Tag, width: Width, done: Label) {
        let (asm, pool) = (self.asm(), SCRATCH);
        let other = asm.new_label();
        asm.mov(W32, pool, in_frame(unoptimized::BODY));
        asm.mov(W32, pool, member!(pool, Body, pool));
        asm.mov(W32, value, member!(pool, Pool, tags));
        asm.movzx(W8, value, Mem::indexed(value, INDEX, Scale::X1, 0));
        asm.sub(W32, value, integral as u8);
        asm.cmp(W32, value, 1);
        asm.jcc_short(Cond::Above, other);
        asm.mov(W32, value, member!(pool, Pool, entries));
        asm.mov(width, value, Mem::indexed(value, INDEX, Scale::X4, 0));
        asm.jmp_short(done);
        asm.bind(other);
        self.emitter.ask_for_constant(value);
        self.asm().bind(done);
    }

    pub(super) fn class_instruction(&mut self, instruction: &Instruction<'_>) {
        let place = self.link_operand(W16);
        match instruction {
            Instruction::New(_) => self.emitter.new_instance(Link::At(place)),
            Instruction::CheckCast(_) => self.emitter.check_cast(Link::At(place), None),
            Instruction::InstanceOf(_) => self.emitter.instance_of(Link::At(place), None),
            _ => self.emitter.new_object_array(Link::At(place), place),
        }
    }

    pub(super) fn new_primitive_array(&mut self) {
        let (class, classes) = (self.emitter.temp(), self.emitter.facts.primitive_arrays);
        let [table, loaded] = self.emitter.labels();
        let asm = self.asm();
        asm.movzx(W8, class, Mem::base(PC, 1));
        asm.lea_label(SCRATCH, table);
        asm.mov(W32, class, Mem::indexed(SCRATCH, class, Scale::X4, -4 * BasicType::Boolean as i32));
        asm.jmp_short(loaded);
        asm.bind(table);
        for class in classes.iter() {
            asm.emit_u32(class.bits());
        }
        asm.bind(loaded);
        self.emitter.new_array_of(class);
    }

    pub(super) fn new_multi_array(&mut self) {
        let place = self.link_operand(W16);
        let class = self.emitter.load_class_operand(Link::At(place));
        let (dimensions, index) = (self.emitter.temp(), self.emitter.temp());
        let asm = self.asm();
        asm.movzx(W8, dimensions, Mem::base(PC, 3));
        asm.mov(W32, index, dimensions);
        let next = asm.here();
        asm.mov(W32, SCRATCH, Mem::base(TOP, 0));
        asm.add(W64, TOP, SLOT_SIZE);
        asm.dec(W32, index);
        asm.mov(W64, indexed_argument(index), SCRATCH);
        asm.jcc(Cond::NOT_ZERO, next);
        let array = self.emitter.new_multi_array(class, dimensions.into());
        self.emitter.operands.push_register(Kind::Reference, array);
    }

    pub(super) fn field(&mut self, access: FieldAccess) {
        let place = self.link_operand(W16);
        let field = self.emitter.resolve_field(access, Link::At(place));
        let FieldPlace::In(link) = field else { unreachable!("the interpreter knows no links") };
        let type_bits = self.emitter.temp();
        self.asm().mov(W32, type_bits, link);
        self.asm().and(W32, type_bits, FieldLink::TYPE_MASK << FieldLink::TYPE_SHIFT);

        // A reference is read just as an int is, and comes before it in the order of types.
        let resolved = self.emitter.operands.clone();
        for (code, value_type) in FieldLink::TYPES.into_iter().enumerate().skip(usize::from(!access.is_put())) {
            let later = self.asm().new_label();
            self.asm().cmp(W32, type_bits, code << FieldLink::TYPE_SHIFT);
            self.asm().jcc(Cond::Above, later);
            self.emitter.operands = resolved.clone();
            self.emitter.access_field(access, field, value_type);
            self.next(3);
            self.asm().bind(later);
        }
        self.asm().ud2();
    }
}

/// The element of the thread's `arguments` whose index is in a register.
pub(super) fn indexed_argument(index: Reg) -> Mem {
    Mem::indexed(THREAD, index, Scale::X8, offset_of!(ThreadBlock, arguments) as i32)
}
