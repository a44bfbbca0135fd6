//! The virtual operand stack, and the registers that it hands out.
//!
//! An operand stays a constant, a register or a mention of a local variable until something needs it in its slot.
//! Locals are always in the frame, so a path that throws has nothing to write back.
//!
//! Taking a register may emit a spill, so a template takes all that it needs before its first branch.

use bromo_arch::x64::*;
use bromo_classfile::bytecode::{Kind, StackOp};
use bromo_layout::frame::SLOT_SIZE;

use super::SCRATCH;
use super::emitter::Emitter;

/// Those that need no prefix come first.
const REGISTERS: [Reg; 8] = [RAX, RCX, RDX, RSI, RDI, RBX, R8, R9];

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Value {
    /// Bits as a slot would hold them.
    Constant(u64),
    Register(Reg),
    Float(Xmm, Precision),
    /// A slot or root cell, with the width to read it at.
    Memory(Mem, Width),
    /// The second slot of a long or double.
    Padding,
}

#[derive(Clone, Copy)]
pub struct Entry {
    pub value: Value,
    pub is_non_null: bool,
    /// A local variable that holds the same reference, and so learns from a null check.
    pub local: Option<u16>,
}

impl From<Value> for Entry {
    fn from(value: Value) -> Self {
        Self { value, is_non_null: false, local: None }
    }
}

/// A set of registers of both kinds.
#[derive(Clone, Copy, Default)]
struct Registers(u32);

impl Registers {
    fn of(value: Value) -> Self {
        Self(match value {
            Value::Register(register) => 1 << register.number(),
            Value::Float(register, _) => 1 << (16 + register.number()),
            _ => 0,
        })
    }

    fn with(self, value: Value) -> Self {
        Self(self.0 | Self::of(value).0)
    }

    fn contains(self, value: Value) -> bool {
        self.0 & Self::of(value).0 != 0
    }
}

/// A set of the first few local variables.
#[derive(Clone, Copy, Default)]
pub struct Locals(u64);

impl Locals {
    fn bit(local: Option<u16>) -> u64 {
        local.and_then(|index| 1u64.checked_shl(index.into())).unwrap_or(0)
    }

    pub fn contains(self, local: Option<u16>) -> bool {
        self.0 & Self::bit(local) != 0
    }

    pub fn set(&mut self, local: Option<u16>, is_member: bool) {
        self.0 = if is_member { self.0 | Self::bit(local) } else { self.0 & !Self::bit(local) };
    }
}

#[derive(Clone)]
pub struct Operands {
    /// The slot of the deepest entry.
    bottom: Mem,
    entries: Vec<Entry>,
    /// What the current template has popped or taken.
    busy: Registers,
    pub non_null_locals: Locals,
    /// Set if the bytecode popped more than it pushed.
    pub has_underflowed: bool,
}

impl Operands {
    pub fn new(bottom: Mem) -> Self {
        let (busy, non_null_locals) = Default::default();
        Self { bottom, entries: Vec::with_capacity(8), busy, non_null_locals, has_underflowed: false }
    }

    /// Starts afresh, with `depth` operands in their slots.
    pub fn reset(&mut self, depth: usize) {
        self.entries.clear();
        for index in 0..depth {
            self.entries.push(self.in_slot(index).into());
        }
        self.release();
    }

    /// Ends a template, whose registers are then free unless they hold operands.
    pub fn release(&mut self) {
        self.busy = Registers::default();
    }

    pub fn depth(&self) -> usize {
        self.entries.len()
    }

    pub fn top(&self) -> Option<Value> {
        self.entries.last().map(|entry| entry.value)
    }

    /// The slot above the top operand: that of the one which was popped last.
    pub fn next_slot(&self) -> Mem {
        self.slot(self.depth())
    }

    fn slot(&self, index: usize) -> Mem {
        self.bottom.offset(-SLOT_SIZE * index as i32)
    }

    fn in_slot(&self, index: usize) -> Value {
        Value::Memory(self.slot(index), W64)
    }

    fn held(&self, others: Registers) -> Registers {
        self.entries.iter().fold(others, |set, entry| set.with(entry.value))
    }

    /// Whether an operand still on the stack uses the register of `value`.
    fn shares(&self, value: Value) -> bool {
        self.held(Registers::default()).contains(value)
    }

    /// Pops one slot. Its register stays reserved until the template ends.
    pub fn pop_slot(&mut self) -> Entry {
        self.has_underflowed |= self.entries.is_empty();
        let entry = self.entries.pop().unwrap_or(Value::Constant(0).into());
        self.busy = self.busy.with(entry.value);
        entry
    }

    pub fn pop_entry(&mut self, kind: Kind) -> Entry {
        if kind.slots() == 2 {
            self.pop_slot();
        }
        self.pop_slot()
    }

    pub fn pop(&mut self, kind: Kind) -> Value {
        self.pop_entry(kind).value
    }

    pub fn push(&mut self, kind: Kind, entry: impl Into<Entry>) {
        self.entries.push(entry.into());
        if kind.slots() == 2 {
            self.entries.push(Value::Padding.into());
        }
    }

    pub fn push_register(&mut self, kind: Kind, register: Reg) {
        self.push(kind, Value::Register(register));
    }

    pub fn push_non_null(&mut self, value: Value) {
        self.push(Kind::Reference, Entry { value, is_non_null: true, local: None });
    }

    pub fn is_non_null(&self, entry: Entry) -> bool {
        entry.is_non_null || self.non_null_locals.contains(entry.local)
    }
}

pub fn width(kind: Kind) -> Width {
    if kind.slots() == 2 { W64 } else { W32 }
}

pub fn precision(kind: Kind) -> Precision {
    if kind.slots() == 2 { F64 } else { F32 }
}

/// Registers.
impl Emitter<'_> {
    /// A register that is the template's own until it ends.
    pub fn temp(&mut self) -> Reg {
        REGISTERS[self.take(&REGISTERS.map(Value::Register))]
    }

    pub fn float_temp(&mut self) -> Xmm {
        Xmm::ALL[self.take(&Xmm::ALL.map(|register| Value::Float(register, F64)))]
    }

    /// Reserves one of `candidates`, and returns its index.
    fn take(&mut self, candidates: &[Value]) -> usize {
        let taken = self.operands.held(self.operands.busy);
        let index = candidates.iter().position(|&candidate| !taken.contains(candidate)).unwrap_or_else(|| {
            self.spill_all();
            let is_free = |&candidate: &Value| !self.operands.busy.contains(candidate);
            candidates.iter().position(is_free).expect("no template needs every register")
        });
        self.operands.busy = self.operands.busy.with(candidates[index]);
        index
    }

    /// Takes particular registers. A template does so before it pops anything.
    pub fn reserve(&mut self, registers: &[Reg]) {
        let wanted = || registers.iter().map(|&register| Value::Register(register));
        self.operands.busy = wanted().fold(self.operands.busy, Registers::with);
        for old in wanted() {
            if self.operands.shares(old) {
                let new = self.temp();
                self.load(new, old, W64);
                let holders = self.operands.entries.iter_mut().filter(|entry| entry.value == old);
                for entry in holders {
                    entry.value = Value::Register(new);
                }
            }
        }
    }

    /// Keeps the flags.
    pub fn load(&mut self, register: Reg, value: Value, width: Width) {
        match value {
            Value::Constant(bits) => self.asm.mov(W64, register, bits),
            Value::Register(source) if source != register => self.asm.mov(width, register, source),
            Value::Float(source, precision) => self.asm.mov_from_xmm(precision.width(), register, source),
            Value::Memory(source, stored) => self.asm.mov(width.min(stored), register, source),
            Value::Register(_) | Value::Padding => {}
        }
    }

    /// A register with `value`, which the template must not change.
    pub fn in_register(&mut self, value: Value, width: Width) -> Reg {
        match value {
            Value::Register(register) => register,
            _ => self.copy_to_temp(value, width),
        }
    }

    /// A register with `value`, to be overwritten once the template's other operands are read.
    pub fn in_own_register(&mut self, value: Value, width: Width) -> Reg {
        match value {
            Value::Register(register) if !self.operands.shares(value) => register,
            _ => self.copy_to_temp(value, width),
        }
    }

    pub fn copy_to_temp(&mut self, value: Value, width: Width) -> Reg {
        let register = self.temp();
        self.load(register, value, width);
        register
    }

    /// `value` as an immediate or a register.
    pub fn as_source(&mut self, value: Value, width: Width) -> Operand {
        match value {
            Value::Constant(bits) if width < W64 => (bits as i32).into(),
            Value::Constant(bits) if i32::try_from(bits as i64).is_ok() => bits.into(),
            _ => self.in_register(value, width).into(),
        }
    }

    /// `value` as an immediate, a register or memory.
    pub fn as_operand(&mut self, value: Value, width: Width) -> Operand {
        match value {
            Value::Memory(place, _) => place.into(),
            _ => self.as_source(value, width),
        }
    }

    pub fn as_register_or_memory(&mut self, value: Value, width: Width) -> RegMem {
        match value {
            Value::Memory(place, _) => place.into(),
            _ => self.in_register(value, width).into(),
        }
    }

    pub fn load_float(&mut self, register: Xmm, value: Value, precision: Precision) {
        match value {
            Value::Float(source, _) => self.asm.movaps(register, source),
            Value::Memory(source, _) => self.asm.movs(precision, register, source),
            Value::Register(source) => self.asm.mov_to_xmm(precision.width(), register, source),
            Value::Constant(0) | Value::Padding => self.asm.xorps(register, register),
            Value::Constant(bits) => {
                self.asm.mov(W64, SCRATCH, bits);
                self.asm.mov_to_xmm(precision.width(), register, SCRATCH);
            }
        }
    }

    /// As [`in_own_register`](Self::in_own_register).
    pub fn in_own_float_register(&mut self, value: Value, precision: Precision) -> Xmm {
        match value {
            Value::Float(register, _) if !self.operands.shares(value) => register,
            _ => {
                let register = self.float_temp();
                self.load_float(register, value, precision);
                register
            }
        }
    }

    pub fn as_float_operand(&mut self, value: Value, precision: Precision) -> XmmMem {
        match value {
            Value::Memory(place, _) => place.into(),
            Value::Float(register, _) => register.into(),
            _ => self.in_own_float_register(value, precision).into(),
        }
    }

    /// Pops a reference, and throws if it is null.
    pub fn pop_object(&mut self) -> Reg {
        let entry = self.operands.pop_slot();
        let object = self.in_register(entry.value, W32);
        self.check_not_null(entry, object);
        object
    }

    pub fn check_not_null(&mut self, entry: Entry, object: Reg) {
        if !self.operands.is_non_null(entry) {
            self.throw_if_null(object);
            self.operands.non_null_locals.set(entry.local, true);
        }
    }
}

/// Slots.
impl Emitter<'_> {
    /// Writes all 64 bits of a slot. Keeps the flags.
    pub fn store(&mut self, slot: Mem, value: Value) {
        match value {
            Value::Padding => {}
            Value::Memory(source, _) if source == slot => {}
            Value::Register(register) => self.asm.mov(W64, slot, register),
            Value::Float(register, F64) => self.asm.movsd(slot, register),
            Value::Constant(bits) if i32::try_from(bits as i64).is_ok() => self.asm.mov(W64, slot, bits),
            _ => {
                self.load(SCRATCH, value, W64);
                self.asm.mov(W64, slot, SCRATCH);
            }
        }
    }

    fn spill(&mut self, index: usize) {
        let value = self.operands.entries[index].value;
        if value != Value::Padding {
            self.store(self.operands.slot(index), value);
            self.operands.entries[index].value = self.operands.in_slot(index);
        }
    }

    /// Puts every operand in its slot, as a safepoint, a call or a branch needs. Keeps the flags.
    pub fn spill_all(&mut self) {
        for index in 0..self.operands.depth() {
            self.spill(index);
        }
    }

    /// Makes the operands independent of a local variable that is about to change.
    pub fn detach_from_local(&mut self, place: Mem, local: Option<u16>) {
        for index in 0..self.operands.depth() {
            if let Value::Memory(source, width) = self.operands.entries[index].value
                && source == place
            {
                let copy = self.copy_to_temp(Value::Memory(source, width), width);
                self.operands.entries[index].value = Value::Register(copy);
                // The copy is an operand like any other now, and may be spilled.
                self.operands.busy.0 &= !Registers::of(Value::Register(copy)).0;
            }
            let entry = &mut self.operands.entries[index];
            entry.local = entry.local.filter(|_| entry.local != local);
        }
    }

    /// `pop`, `dup`, `swap` and their kin.
    pub fn shuffle(&mut self, operation: StackOp) {
        let (count, order) = operation.shuffle();
        let mut popped = [Entry::from(Value::Padding); 4];
        for index in (0..count).rev() {
            popped[index] = self.operands.pop_slot();
        }

        // An operand that is in its slot must be read before another takes its place.
        let base = self.operands.depth();
        let mut moved = popped;
        for (index, entry) in moved.iter_mut().enumerate().filter(|(index, _)| order.contains(index)) {
            if entry.value == self.operands.in_slot(base + index) {
                entry.value = Value::Register(self.copy_to_temp(entry.value, W64));
            }
        }
        for (to, &from) in order.iter().enumerate() {
            self.operands.entries.push(if to == from { popped[from] } else { moved[from] });
        }
    }
}
