//! Fields, and the typed heap accesses that arrays share with them.

use bromo_arch::x64::sequences::{object_field, root_cell};
use bromo_arch::x64::*;
use bromo_classfile::bytecode::Kind;
use bromo_layout::{BasicType, FieldAccess, FieldLink};

use super::{Link, load_typed, width_of};
use crate::x64::emitter::Emitter;
use crate::x64::operands::{Value, precision};
use crate::x64::{SCRATCH, SPARE};

/// A field's link, once it is known to be ready.
#[derive(Clone, Copy)]
pub enum FieldPlace {
    Known(FieldLink),
    In(Reg),
}

impl Emitter<'_> {
    /// The first half of a field instruction. The interpreter then branches on the type, and emits the second for each.
    pub fn resolve_field(&mut self, access: FieldAccess, link: Link<FieldLink>) -> FieldPlace {
        match link {
            Link::Ready(link) => FieldPlace::Known(link),
            Link::At(place) => {
                self.spill_all();
                let link = self.temp();
                self.load_member_link(link, place, access as u8);
                FieldPlace::In(link)
            }
        }
    }

    pub fn access_field(&mut self, access: FieldAccess, field: FieldPlace, value_type: BasicType) {
        if !access.is_put() {
            let place = self.field_address(access, field);
            return self.push_from_heap(value_type, place);
        }
        let value = self.operands.pop(Kind::of(value_type).unwrap_or(Kind::Int));
        let place = self.field_address(access, field);
        self.store_to_heap(value_type, place, value);
        match field {
            FieldPlace::Known(link) if link.is_volatile() => self.asm.full_fence(),
            FieldPlace::Known(_) => {}
            FieldPlace::In(link) => {
                let done = self.asm.new_label();
                self.asm.test(W8, link, FieldLink::VOLATILE);
                self.asm.jcc_short(Cond::ZERO, done);
                self.asm.full_fence();
                self.asm.bind(done);
            }
        }
    }

    /// Pops the object, unless the field is static.
    fn field_address(&mut self, access: FieldAccess, field: FieldPlace) -> Mem {
        let holder = if access.is_static() { self.temp() } else { self.pop_object() };
        match field {
            FieldPlace::Known(link) => {
                if let Some(mirror) = link.mirror().filter(|_| access.is_static()) {
                    self.asm.mov(W32, holder, root_cell(mirror));
                }
                object_field(holder, link.offset())
            }
            FieldPlace::In(link) => {
                if access.is_static() {
                    self.asm.mov(W64, holder, link);
                    self.asm.shr(W64, holder, 32);
                    self.asm.mov(W32, holder, Mem::base(holder, 0));
                }
                self.asm.mov(W32, SPARE, link);
                self.asm.shr(W32, SPARE, FieldLink::OFFSET_SHIFT);
                Mem::indexed(SPARE, holder, Scale::X8, 0)
            }
        }
    }

    pub(super) fn push_from_heap(&mut self, value_type: BasicType, place: Mem) {
        let kind = Kind::of(value_type).unwrap_or(Kind::Int);
        if matches!(kind, Kind::Float | Kind::Double) {
            let register = self.float_temp();
            self.asm.movs(precision(kind), register, place);
            self.operands.push(kind, Value::Float(register, precision(kind)));
        } else {
            let register = self.temp();
            load_typed(&mut self.asm, value_type, register, place);
            self.operands.push_register(kind, register);
        }
    }

    pub(super) fn store_to_heap(&mut self, value_type: BasicType, place: Mem, value: Value) {
        let width = width_of(value_type);
        match (value_type, value) {
            (_, Value::Float(register, precision)) => self.asm.movs(precision, place, register),
            (BasicType::Reference, _) => {
                let value = self.as_source(value, W32);
                self.asm.store_reference(self.facts.fast_paths, place, value, SCRATCH);
            }
            (BasicType::Boolean, Value::Constant(bits)) => self.asm.mov(W8, place, bits & 1),
            (BasicType::Boolean, _) => {
                let bit = self.copy_to_temp(value, W32);
                self.asm.and(W32, bit, 1);
                self.asm.mov(W8, place, bit);
            }
            (_, Value::Constant(bits)) if width < W32 => self.asm.mov(width, place, bits % (1 << width.bits())),
            _ => {
                let value = self.as_source(value, width.max(W32));
                self.asm.mov(width, place, value);
            }
        }
    }
}
