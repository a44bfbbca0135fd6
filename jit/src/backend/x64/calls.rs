//! Parameters, calls to Java code, throwing, and copying by leaf functions.

use bromo_arch::x64::sequences::{ARGUMENTS, C_ARGUMENTS, RESULT, thread};
use bromo_arch::x64::{Mem, Operand, R12, RAX, RBX, RCX, RDI, RDX, RSI, RSP, Scale, W8, W16, W32, W64};
use bromo_layout::BasicType;
use bromo_layout::object::{REFERENCE_SHIFT, size_shift};
use bromo_runtime::{Leaf, Resumption, SlowPath};
use smallvec::SmallVec;

use super::emitter::CAUGHT;
use super::lowering::Lowering;
use super::operands::load_literal;
use super::{ALL, SCRATCH, VOLATILE, mask};
use crate::backend::lir::{Category, Constraint, Registers, Role};
use crate::ir::{Callee, Stamp, Value};

impl Lowering<'_> {
    /// Each value with its first argument slot.
    fn by_slot(&self, values: &[Value]) -> SmallVec<[(usize, Value); 8]> {
        let mut next = 0;
        let place = |&value: &Value| {
            let slot = next;
            next += self.graph.kind(value).slots();
            (slot, value)
        };
        values.iter().map(place).collect()
    }

    pub(super) fn parameters(&mut self, params: &[Value]) {
        let params = self.by_slot(params);
        let (in_registers, in_thread) = params.split_at(params.partition_point(|&(slot, _)| slot < ARGUMENTS.len()));
        let arrived: Vec<_> =
            in_registers.iter().map(|&(slot, param)| (param, self.write_bits_in(param, ARGUMENTS[slot]))).collect();
        self.effect(|_, _| {});
        for (param, bits) in arrived {
            self.receive(param, bits);
        }

        for &(slot, param) in in_thread {
            if self.is_float(param) {
                let result = self.write_float(param);
                self.pure(move |a, r| a.movsd(r[result], thread::argument(slot)));
            } else {
                let result = self.write(param);
                self.pure(move |a, r| a.mov(W64, r[result], thread::argument(slot)));
            }
        }
    }

    pub(super) fn call(&mut self, callee: Callee, value: Value) {
        let mut literals = SmallVec::<[_; 2]>::new();
        for (slot, arg) in self.by_slot(&self.graph[value].args) {
            match (ARGUMENTS.get(slot), self.graph.literal(arg)) {
                (None, _) => self.aside(|this| this.pass_in_thread(slot, arg)),
                (Some(&register), Some(literal)) => literals.push((register, literal)),
                (Some(&register), None) => {
                    let bits = self.bits_of(arg);
                    self.declare(bits, Role::Use, Constraint::Fixed(register.number()));
                }
            }
        }
        let result = (self.graph[value].stamp != Stamp::Void).then(|| self.write_bits_in(value, RESULT));
        let site = self.safepoint(value, Resumption::AfterCall);
        self.finish(Category::Safepoint, ALL, move |a, _| {
            for (register, literal) in literals {
                load_literal(a, register, literal);
            }
            a.prepare_to_catch(site);
            a.call_throwing(
                site,
                |a| match callee {
                    Callee::Direct(method) => a.call_direct(method),
                    Callee::Virtual(method) => a.call_virtual(u32::from(method.body().vtable_index)),
                    Callee::Interface(selector) => a.call_interface(selector),
                },
                |_| {},
            );
        });
        if let Some(bits) = result {
            self.receive(value, bits);
        }
    }

    pub(super) fn raise(&mut self, path: SlowPath, value: Value) {
        let args: SmallVec<[_; 2]> = self.graph[value].args.iter().map(|&arg| self.read(arg)).collect();
        let site = self.safepoint(value, Resumption::Reexecute);
        let clobbers = if site.is_caught { ALL } else { Default::default() };
        self.finish(Category::Safepoint, clobbers, move |a, r| {
            let args: SmallVec<[Operand; 2]> = args.iter().map(|&arg| r[arg].into()).collect();
            a.call_throwing(site, |a| a.call_slow_path(path, &args), |_| {});
        });
    }

    pub(super) fn caught(&mut self, value: Value) {
        let result = self.write(value);
        self.effect(move |a, r| a.mov(W32, r[result], CAUGHT));
    }

    pub(super) fn copy_elements(&mut self, ty: BasicType, args: &[Value]) {
        match self.graph.integer(args[4]).map(|count| count << size_shift(ty)) {
            Some(0) => return,
            Some(bytes @ 1..=16) if ty != BasicType::Reference => return self.copy_few(ty, args, bytes as i32),
            _ => {}
        }
        for (&arg, register) in args.iter().zip([RSI, RAX, RDI, RCX, RDX]) {
            self.read_in(arg, register);
        }
        let (shift, paths, kept) = (size_shift(ty), self.paths, [RBX, R12]);
        let also_changed = if ty == BasicType::Reference { mask(&kept) } else { 0 };
        self.finish(
            Category::Effect,
            Registers { general: VOLATILE.general | also_changed, ..VOLATILE },
            move |a, _| {
                for (array, index) in [(RSI, RAX), (RDI, RCX)] {
                    let first = a.array_element(array, index, shift, array);
                    a.lea(W64, array, first);
                }
                if ty == BasicType::Reference {
                    return a.copy_references(paths, kept);
                }
                if shift > 0 {
                    a.shl(W64, RDX, shift);
                }
                a.call_leaf(Leaf::MoveMemory);
            },
        );
    }

    /// Moves a word from each end, which may overlap. Both are read first, since the arrays may be the same.
    fn copy_few(&mut self, ty: BasicType, args: &[Value], bytes: i32) {
        let [source, from, target, to] = [0, 1, 2, 3].map(|index| self.read_late(args[index]));
        let width = [W8, W16, W32, W64][(bytes.ilog2() as usize).min(3)];
        let last = bytes - width.bytes() as i32;
        let words: SmallVec<[_; 2]> =
            [0, last][usize::from(last == 0)..].iter().map(|&at| (at, self.temporary())).collect();
        self.effect(move |a, r| {
            let first = a.array_element(r[source], r[from], size_shift(ty), SCRATCH);
            words.iter().for_each(|&(offset, word)| a.movzx(width, r[word], first.offset(offset)));
            let first = a.array_element(r[target], r[to], size_shift(ty), SCRATCH);
            words.iter().for_each(|&(offset, word)| a.mov(width, first.offset(offset), r[word]));
        });
    }

    pub(super) fn copy_memory(&mut self, args: &[Value]) {
        for (&arg, register) in args.iter().zip([RSI, RAX, RDI, RCX, RDX]) {
            self.read_in(arg, register);
        }
        self.finish(Category::Effect, VOLATILE, |a, _| {
            for (object, offset) in [(RSI, RAX), (RDI, RCX)] {
                a.lea(W64, object, Mem::indexed(offset, object, Scale::from_shift(REFERENCE_SHIFT), 0));
            }
            a.call_leaf(Leaf::MoveMemory);
        });
    }

    /// A seventh operand goes on the stack. Any result is an int.
    pub(super) fn leaf(&mut self, leaf: Leaf, value: Value, args: &[Value]) {
        for (&arg, register) in args.iter().zip(C_ARGUMENTS.into_iter().chain([RAX])) {
            self.read_in(arg, register);
        }
        if self.graph[value].stamp != Stamp::Void {
            self.write_in(value, RAX);
        }
        let uses_stack = args.len() > C_ARGUMENTS.len();
        self.finish(Category::Effect, VOLATILE, move |a, _| {
            if uses_stack {
                // Twice, to keep the stack aligned.
                a.push(RAX);
                a.push(RAX);
            }
            a.call_leaf(leaf);
            if uses_stack {
                a.add(W64, RSP, 16);
            }
            // C leaves the upper half undefined.
            a.mov(W32, RAX, RAX);
        });
    }
}
