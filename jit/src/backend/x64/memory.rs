//! Loads, stores and atomic updates, with the collector's barriers.

use std::mem::offset_of;

use bromo_arch::x64::sequences::{object_field, thread};
use bromo_arch::x64::{Cond, Mem, RAX, Scale, W8, W16, W32, W64, Width};
use bromo_layout::object::{ARRAY_ELEMENTS, ARRAY_LENGTH, REFERENCE_SHIFT, mirror, size_shift};
use bromo_layout::{BasicType, Class, FieldOffset, Header};
use bromo_runtime::{FastPaths, PreBarrier};

use super::emitter::Emitter;
use super::lowering::Lowering;
use super::operands::{Gpr, Homes, Source};
use super::{SCRATCH, mask};
use crate::backend::lir::{Category, Registers};
use crate::ir::{Access, Atomic, Binary, Literal, MemoryOrder, Op, Place, Value};

/// An access at a larger offset from null may not fault.
const GUARD_PAGE_SIZE: u32 = 60 << 10;
/// Constants up to this size are folded into displacements.
const MAX_DISPLACEMENT: i64 = 1 << 24;

#[derive(Clone, Copy)]
pub enum Address {
    InObject(Gpr, i32),
    Element { array: Gpr, index: Gpr, shift: u8, displacement: i32 },
    Raw { object: Gpr, offset: Gpr, displacement: i32 },
    Pointer(Gpr, i32),
    Indexed { base: Gpr, index: Gpr, scale: Scale, displacement: i32 },
    Fixed(Mem),
}

impl Address {
    /// May use the scratch register.
    pub fn emit(self, a: &mut Emitter<'_>, r: Homes<'_>) -> Mem {
        match self {
            Self::InObject(object, offset) => object_field(r[object], FieldOffset(0)).offset(offset),
            Self::Element { array, index, shift, displacement } => {
                a.array_element(r[array], r[index], shift, SCRATCH).offset(displacement)
            }
            Self::Raw { object, offset, displacement } => {
                Mem::indexed(r[offset], r[object], Scale::from_shift(REFERENCE_SHIFT), displacement)
            }
            Self::Pointer(base, offset) => Mem::base(r[base], offset),
            Self::Indexed { base, index, scale, displacement } => Mem::indexed(r[base], r[index], scale, displacement),
            Self::Fixed(address) => address,
        }
    }

    /// Goes before a reference here is overwritten.
    fn pre_barrier(self, a: &mut Emitter<'_>, paths: FastPaths) {
        if paths.before_store == PreBarrier::None {
            return;
        }
        let test = |a: &mut Emitter<'_>, marking| {
            a.cmp(W32, thread::IS_MARKING, 0);
            a.jcc(Cond::NotEqual, marking);
        };
        a.with_slow_path(test, move |a, r| {
            let slot = self.emit(a, r);
            a.mov(W32, SCRATCH, slot);
            a.referent_barrier(paths, SCRATCH);
        });
    }
}

fn width_of(ty: BasicType) -> Width {
    [W8, W16, W32, W64][usize::from(size_shift(ty))]
}

/// The offset of a place that lies at a fixed one in its object.
fn offset_in_object(place: Place) -> Option<FieldOffset> {
    match place {
        Place::Field(field) | Place::Referent(field) => Some(field.offset),
        Place::Length => Some(ARRAY_LENGTH),
        Place::Class => Some(FieldOffset(0)),
        Place::MirroredClass => Some(mirror::CLASS),
        _ => None,
    }
}

impl Lowering<'_> {
    /// `value` as a variable part and a small constant.
    fn split_offset(&self, value: Value) -> (Option<Value>, i32) {
        let small = |value| self.graph.integer(value).filter(|number| number.unsigned_abs() < MAX_DISPLACEMENT as u64);
        let node = &self.graph[value];
        match (small(value), node.op) {
            (Some(number), _) => (None, number as i32),
            (None, Op::Binary(Binary::Add)) => {
                small(node.args[1]).map_or((Some(value), 0), |number| (Some(node.args[0]), number as i32))
            }
            _ => (Some(value), 0),
        }
    }

    fn address(&mut self, access: Access, args: &[Value]) -> Address {
        if let Some(offset) = offset_in_object(access.place) {
            return Address::InObject(self.read(args[0]), offset.0 as i32);
        }
        match access.place {
            Place::Element => self.indexed_address(size_shift(access.ty), args[0], args[1]),
            Place::Mirror => Address::Pointer(self.read(args[0]), offset_of!(Class, mirror) as i32),
            Place::Metadata(offset) => Address::Pointer(self.read(args[0]), offset as i32),
            Place::CurrentThread => Address::Fixed(thread::CURRENT_THREAD),
            _ => self.raw_address(args[0], args[1], Self::read),
        }
    }

    fn indexed_address(&mut self, shift: u8, array: Value, index: Value) -> Address {
        let (index, constant) = match self.split_offset(index) {
            (None, constant) => {
                return Address::InObject(self.read(array), ARRAY_ELEMENTS.0 as i32 + (constant << shift));
            }
            // A negative part would be zero-extended.
            (Some(part), constant) if self.graph[part].stamp.range().min >= 0 => (part, constant),
            _ => (index, 0),
        };
        Address::Element { array: self.read(array), index: self.read(index), shift, displacement: constant << shift }
    }

    pub(super) fn raw_address(&mut self, object: Value, offset: Value, read: fn(&mut Self, Value) -> Gpr) -> Address {
        match self.split_offset(offset) {
            (None, constant) => Address::InObject(read(self, object), constant),
            (Some(part), constant) if self.graph.literal(object) == Some(Literal::Null) => {
                self.absolute_address(part, constant, read)
            }
            (Some(part), displacement) => {
                Address::Raw { object: read(self, object), offset: read(self, part), displacement }
            }
        }
    }

    fn absolute_address(&mut self, pointer: Value, displacement: i32, read: fn(&mut Self, Value) -> Gpr) -> Address {
        let graph = self.graph;
        let (Op::Binary(Binary::Add), &[left, right]) = (graph[pointer].op, &graph[pointer].args[..]) else {
            return Address::Pointer(read(self, pointer), displacement);
        };
        let (base, (index, scale)) = match (self.as_scaled(left, pointer), self.as_scaled(right, pointer)) {
            (_, Some(index)) => (left, index),
            (Some(index), _) => (right, index),
            _ if graph[left].block == graph[pointer].block => (right, (left, Scale::X1)),
            _ => (left, (right, Scale::X1)),
        };
        let (index, further) = match self.split_offset(index) {
            (Some(part), constant) => (part, constant * scale.bytes() as i32),
            (None, _) => (index, 0),
        };
        Address::Indexed {
            base: read(self, base),
            index: read(self, index),
            scale,
            displacement: displacement + further,
        }
    }

    pub(super) fn element_address(&mut self, ty: BasicType, value: Value, args: &[Value]) {
        let (array, index, result) = (self.read(args[0]), self.read(args[1]), self.write(value));
        self.effect(move |a, r| {
            let element = a.array_element(r[array], r[index], size_shift(ty), SCRATCH);
            a.lea(W64, r[result], element);
        });
    }

    /// The object that an access faults on if it is null.
    fn faults_on(access: Access, args: &[Value]) -> Option<Value> {
        offset_in_object(access.place).filter(|offset| offset.0 < GUARD_PAGE_SIZE).map(|_| args[0])
    }

    pub(super) fn load(&mut self, access: Access, value: Value, args: &[Value]) {
        let absorbed = self.absorb_null_check(Self::faults_on(access, args));
        let (address, paths) = (self.address(access, args), self.paths);
        if self.is_float(value) {
            let (precision, result, fault) =
                (self.precision(value), self.write_float(value), self.fault_site(absorbed));
            return self.effect(move |a, r| {
                let source = address.emit(a, r);
                a.may_fault(fault);
                a.movs(precision, r[result], source);
            });
        }
        let (result, fault) = (self.write(value), self.fault_site(absorbed));
        self.effect(move |a, r| {
            let (source, result) = (address.emit(a, r), r[result]);
            a.may_fault(fault);
            match access.ty {
                BasicType::Byte | BasicType::Short => a.movsx(W32, width_of(access.ty), result, source),
                ty => a.movzx(width_of(ty), result, source),
            }
            match access.place {
                Place::Class => a.and(W32, result, Header::CLASS_MASK as i32),
                Place::Mirror => a.mov(W32, result, Mem::base(result, 0)),
                Place::Referent(_) => a.referent_barrier(paths, result),
                _ => {}
            }
        });
    }

    pub(super) fn store(&mut self, access: Access, args: &[Value]) {
        let (width, paths) = (width_of(access.ty), self.paths);
        let has_barriers = access.ty == BasicType::Reference && self.fresh != Some(args[0]);
        let absorbed = self.absorb_null_check(Self::faults_on(access, args).filter(|_| !has_barriers));
        let (address, value) = (self.address(access, args), self.without_narrowing(args[args.len() - 1], width));
        let source = match self.is_float(value) {
            true => Err(self.read_float(value)),
            false => Ok(self
                .immediate(value)
                .map_or_else(|| Source::Register(self.read(value)), |number| Source::Immediate(wrap(number, width)))),
        };
        let (precision, fault) = (self.precision(value), self.fault_site(absorbed));
        self.effect(move |a, r| {
            if has_barriers {
                address.pre_barrier(a, paths);
            }
            let target = address.emit(a, r);
            a.may_fault(fault);
            match source {
                Ok(integer) => a.mov(width, target, r.get(integer)),
                Err(float) => a.movs(precision, target, r[float]),
            }
            if has_barriers && matches!(source, Ok(Source::Register(_))) {
                a.post_barrier(paths, target, SCRATCH);
            }
            if access.order == MemoryOrder::Volatile {
                a.full_fence();
            }
        });
    }

    /// A narrow store ignores the upper bits anyway.
    fn without_narrowing(&self, value: Value, width: Width) -> Value {
        match self.graph[value].op {
            Op::Convert(to) if width < W32 && width_of(to) == width => self.graph[value].args[0],
            _ => value,
        }
    }

    pub(super) fn atomic(&mut self, atomic: Atomic, ty: BasicType, value: Value, args: &[Value]) {
        let (width, paths, is_reference) = (width_of(ty), self.paths, ty == BasicType::Reference);
        let (address, operand) =
            (self.raw_address(args[0], args[1], Self::read_late), self.read_late(args[args.len() - 1]));
        if args.len() == 4 {
            self.read_in(args[2], RAX);
        }
        self.write_in(value, RAX);
        self.finish(Category::Effect, Registers { general: mask(&[RAX]), float: 0 }, move |a, r| {
            if is_reference {
                address.pre_barrier(a, paths);
            }
            let target = address.emit(a, r);
            match atomic {
                Atomic::CompareAndSet | Atomic::CompareAndExchange => a.lock().cmpxchg(width, target, r[operand]),
                Atomic::Exchange | Atomic::Add => {
                    a.mov(width, RAX, r[operand]);
                    if atomic == Atomic::Add { a.lock().xadd(width, target, RAX) } else { a.xchg(width, target, RAX) }
                }
            }
            if atomic == Atomic::CompareAndSet {
                a.setcc(Cond::Equal, RAX);
                a.movzx(W8, RAX, RAX);
            } else if width < W32 {
                a.movsx(W32, width, RAX, RAX);
            }
            if is_reference {
                a.post_barrier(paths, target, SCRATCH);
            }
        });
    }
}

/// The low bits of `number`, as an immediate of that width.
fn wrap(number: i32, width: Width) -> i32 {
    match width {
        W8 => (number as i8).into(),
        W16 => (number as i16).into(),
        _ => number,
    }
}
