//! Baseline code for the instructions that name a constant, a class or a field.

use std::sync::atomic::{AtomicU64, Ordering};

use bromo_arch::x64::sequences::{Word, at, root_cell, thread};
use bromo_arch::x64::*;
use bromo_classfile::bytecode::{Instruction, Kind};
use bromo_layout::{ClassId, ConstantLink, FieldAccess, FieldLink, Slice, Tag};
use bromo_runtime::SlowPath;

use super::Compiler;
use crate::x64::operands::Value;
use crate::x64::templates::Link;

/// A link as it is now, and where the running code finds it.
pub(super) fn read_link(links: Slice<AtomicU64>, index: u16) -> Option<(u64, Mem)> {
    let link = links.id(index.into())?;
    Some((link.load(Ordering::Acquire), at(link.bits())))
}

impl Compiler<'_> {
    pub(super) fn load_constant(&mut self, index: u16) -> Option<()> {
        let (link, place) = read_link(self.body.links, index)?;
        let (pool, emitter) = (self.body.pool, &mut self.emitter);
        let kind = Kind::of(pool.value_type(index))?;
        match (pool.tag(index), ConstantLink(link).cell()) {
            (Tag::Integer | Tag::Float, _) => emitter.operands.push(kind, Value::Constant(pool.word(index).into())),
            (Tag::Long | Tag::Double, _) => emitter.operands.push(kind, Value::Constant(pool.double_word(index))),
            (Tag::Dynamic, Some(cell)) => emitter.operands.push(kind, Value::Memory(root_cell(cell), W32)),
            (_, Some(cell)) => emitter.operands.push_non_null(Value::Memory(root_cell(cell), W32)),
            (_, None) => {
                emitter.spill_all();
                let value = emitter.temp();
                let slow = emitter.slow_call(SlowPath::LoadConstant, &[], Some(value));
                emitter.load_linked_object(value, place, slow.entry);
                emitter.asm.bind(slow.back);
                emitter.operands.push_register(kind, value);
            }
        }
        Some(())
    }

    pub(super) fn field(&mut self, access: FieldAccess, index: u16) -> Option<()> {
        let (link, place) = read_link(self.body.links, index)?;
        let link = if FieldLink(link).is_ready(access) { Link::Ready(FieldLink(link)) } else { Link::At(place) };
        let field = self.emitter.resolve_field(access, link);
        self.emitter.access_field(access, field, self.body.pool.value_type(index));
        Some(())
    }

    fn class_link(&self, index: u16) -> Option<(Link<ClassId>, Mem)> {
        let (link, place) = read_link(self.body.links, index)?;
        Some((ConstantLink(link).class().map_or(Link::At(place), Link::Ready), place))
    }

    pub(super) fn class_instruction(&mut self, instruction: &Instruction<'_>, index: u16) -> Option<()> {
        let (link, place) = self.class_link(index)?;
        match instruction {
            Instruction::New(_) => self.emitter.new_instance(link),
            Instruction::CheckCast(_) => self.emitter.check_cast(link, self.type_profile()),
            Instruction::InstanceOf(_) => self.emitter.instance_of(link, self.type_profile()),
            _ => self.emitter.new_object_array(link, place),
        }
        Some(())
    }

    pub(super) fn new_multi_array(&mut self, index: u16, dimensions: u8) -> Option<()> {
        let (link, _) = self.class_link(index)?;
        let emitter = &mut self.emitter;
        emitter.spill_all();
        let class = emitter.load_class_operand(link);
        for dimension in (0..dimensions).rev() {
            let length = emitter.operands.pop(Kind::Int);
            emitter.store(thread::argument(dimension.into()), length);
        }
        let array = emitter.new_multi_array(class, Word::Constant(dimensions.into()));
        emitter.operands.push_non_null(Value::Register(array));
        Some(())
    }
}
