//! Allocation and monitors: an inline fast path, and a call to the runtime out of line.

use bromo_arch::x64::sequences::{RESULT, Word, object_field, thread};
use bromo_arch::x64::{Cond, Label, Mem, RAX, Reg, Scale, W32, W64};
use bromo_layout::object::{HEADER_SIZE, REFERENCE_SHIFT, array_size, size_shift};
use bromo_layout::thread::LockEntry;
use bromo_layout::{BasicType, Bytes, ClassId, ClassKind, FieldOffset};
use bromo_runtime::{PostBarrier, Resumption, SlowPath};

use super::emitter::Emitter;
use super::lowering::Lowering;
use super::operands::{Gpr, Homes, load_literal};
use super::{ALL, SCRATCH};
use crate::backend::lir::{Category, Registers};
use crate::ir::{Literal, Op, Value};

#[derive(Clone, Copy)]
enum Request {
    Instance(ClassId),
    FixedArray(ClassId, u32),
    Array(ClassId, Gpr),
    DynamicArray(Gpr, Gpr),
    MultiArray(ClassId, usize),
}

impl Request {
    fn emit_fast(self, a: &mut Emitter<'_>, r: Homes<'_>, object: Reg, slow: Label) {
        match self {
            Self::Instance(class) if class.allocates_plainly() => {
                a.allocate_instance(object, class, SCRATCH, slow);
            }
            Self::FixedArray(class, length) => {
                a.allocate_array(object, (class, class.element_shift), length, SCRATCH, slow)
            }
            Self::Array(class, length) => {
                a.allocate_array(object, (class, class.element_shift), r[length], SCRATCH, slow)
            }
            Self::DynamicArray(class, length) => a.allocate_dynamic_array(object, r[class], r[length], SCRATCH, slow),
            Self::Instance(_) | Self::MultiArray(..) => a.jmp(slow),
        }
    }

    fn emit_slow(self, a: &mut Emitter<'_>, r: Homes<'_>) {
        let (path, class, count): (_, Word, Word) = match self {
            Self::Instance(class) => return a.call_slow_path(SlowPath::NewInstance, &[class.bits().into()]),
            Self::FixedArray(class, length) => (SlowPath::NewArray, class.into(), length.into()),
            Self::Array(class, length) => (SlowPath::NewArray, class.into(), r[length].into()),
            Self::DynamicArray(class, length) => (SlowPath::NewArray, r[class].into(), r[length].into()),
            Self::MultiArray(class, dimensions) => (SlowPath::NewMultiArray, class.into(), (dimensions as u32).into()),
        };
        a.call_slow_path(path, &[class.into(), count.into()]);
    }

    /// If it is known, and the object can hold references.
    fn size_with_references(self) -> Option<Bytes> {
        match self {
            Self::Instance(class) if !class.reference_offsets.is_empty() => Some(Bytes(class.instance_size as usize)),
            Self::FixedArray(class, length @ 1..) if class.kind == ClassKind::ObjectArray => {
                Some(array_size(class.element_shift, length as usize))
            }
            _ => None,
        }
    }
}

impl Lowering<'_> {
    fn request(&mut self, op: Op, args: &[Value]) -> Request {
        match op {
            Op::New(class) => Request::Instance(class),
            Op::NewArray(class) => match self.immediate(args[0]).and_then(|length| u32::try_from(length).ok()) {
                Some(length) => Request::FixedArray(class, length),
                None => Request::Array(class, self.read(args[0])),
            },
            Op::NewMultiArray(class) => {
                for (index, &length) in args.iter().enumerate() {
                    self.pass_in_thread(index, length);
                }
                Request::MultiArray(class, args.len())
            }
            _ => Request::DynamicArray(self.read(args[0]), self.read(args[1])),
        }
    }

    pub(super) fn allocate(&mut self, value: Value) {
        let (node, paths) = (&self.graph[value], self.paths);
        let request = self.request(node.op, &node.args);
        let object = if self.is_caught { self.write_early_in(value, RESULT) } else { self.write_early(value) };
        let site = self.safepoint(value, Resumption::Reexecute);

        // Stores into a new object go without barriers. One from the slow path may be old, so its cards are marked
        // there.
        let has_two_cards_at_most = |size: &Bytes| match paths.after_store {
            PostBarrier::Card { shift, .. } => size.0 <= 1 << shift,
            PostBarrier::None => size.0 <= 1 << 16,
        };
        let premarked = request.size_with_references().filter(has_two_cards_at_most);
        let clobbers = if site.is_caught { ALL } else { Registers::default() };
        self.finish(Category::Safepoint, clobbers, move |a, r| {
            let object = r[object];
            let receive = move |a: &mut Emitter<'_>| {
                a.mov(W32, object, thread::SLOW_RESULT);
                for offset in premarked.into_iter().flat_map(|size| [0, size.0 as u32 - 1]) {
                    a.post_barrier(paths, object_field(object, FieldOffset(offset)), SCRATCH);
                }
            };
            a.prepare_to_catch(site);
            a.with_slow_path(
                |a, slow| request.emit_fast(a, r, object, slow),
                move |a, r| a.call_throwing(site, |a| request.emit_slow(a, r), receive),
            );
        });
        self.fresh = premarked.map(|_| value);
    }

    pub(super) fn make_box(&mut self, class: ClassId, value: Value, args: &[Value]) {
        let (width, cache, first) =
            (self.width(args[0]), self.graph.literal(args[1]), self.immediate(args[2]).unwrap_or(0));
        let (request, field) = (Request::Instance(class), class.instance_fields().next().map(|field| field.offset));
        let object = if self.is_caught { self.write_early_in(value, RESULT) } else { self.write_early(value) };
        // Where the exception is caught every register is lost, but then the number is no longer needed.
        let number = self.read(args[0]);
        let site = self.safepoint(value, Resumption::Reexecute);
        let clobbers = if site.is_caught { ALL } else { Registers::default() };
        self.finish(Category::Safepoint, clobbers, move |a, r| {
            let (object, number, [uncached, done]) = (r[object], r[number], [(); 2].map(|()| a.new_label()));
            let fill = move |a: &mut Emitter<'_>| a.mov(width, object_field(object, field.unwrap_or_default()), number);
            a.prepare_to_catch(site);
            load_literal(a, object, cache.unwrap_or(Literal::Null));
            a.lea(width, SCRATCH, Mem::base(number, -first));
            if width == W64 {
                a.cmp(W64, SCRATCH, i32::MAX);
                a.jcc_short(Cond::Above, uncached);
            }
            a.cmp(W32, SCRATCH, Mem::array_length(object));
            a.jcc_short(Cond::AboveEqual, uncached);
            let cached = a.array_element(object, SCRATCH, size_shift(BasicType::Reference), SCRATCH);
            a.mov(W32, object, cached);
            a.jmp_short(done);

            a.bind(uncached);
            let fast = |a: &mut Emitter<'_>, slow| {
                request.emit_fast(a, r, object, slow);
                fill(a);
            };
            let receive = move |a: &mut Emitter<'_>| {
                a.mov(W32, object, thread::SLOW_RESULT);
                fill(a);
            };
            a.with_slow_path(fast, move |a, r| a.call_throwing(site, |a| request.emit_slow(a, r), receive));
            a.bind(done);
        });
    }

    pub(super) fn try_new(&mut self, value: Value, class: Value) {
        let (class, object) = (self.read(class), self.write_early(value));
        self.effect(move |a, r| {
            a.with_slow_path(
                |a, slow| a.allocate_dynamic_instance(r[object], r[class], SCRATCH, slow),
                move |a, r| a.xor(W32, r[object], r[object]),
            );
        });
    }

    /// Copies whole words, from the last down to the one after the header.
    pub(super) fn copy_instance(&mut self, args: &[Value]) {
        let [source, target, size] = [0, 1, 2].map(|index| self.read(args[index]));
        let word = self.temporary();
        self.effect(move |a, r| {
            let at = |object| Mem::indexed(SCRATCH, r[object], Scale::from_shift(REFERENCE_SHIFT), 0);
            let next = a.new_label();
            a.mov(W32, SCRATCH, r[size]);
            a.jmp_short(next);
            let again = a.here();
            a.mov(W64, r[word], at(source));
            a.mov(W64, at(target), r[word]);
            a.bind(next);
            a.sub(W32, SCRATCH, HEADER_SIZE.0);
            a.jcc(Cond::NOT_ZERO, again);
        });
    }

    pub(super) fn monitor_enter(&mut self, value: Value) {
        let (object, site) = (self.read(self.graph[value].args[0]), self.safepoint(value, Resumption::Reexecute));
        self.finish(Category::Safepoint, Registers::default(), move |a, r| {
            a.with_slow_path(
                |a, slow| a.monitor_enter(r[object], SCRATCH, slow),
                move |a, r| a.call_runtime(SlowPath::MonitorEnter, &[r[object].into()], site),
            );
        });
    }

    pub(super) fn monitor_exit(&mut self, object: Value) {
        let object = self.read(object);
        self.temporary_in(RAX);
        self.effect(move |a, r| {
            a.with_slow_path(
                |a, slow| a.monitor_exit(r[object], SCRATCH, slow),
                move |a, r| {
                    a.call_slow_path(SlowPath::MonitorExit, &[r[object].into()]);
                    a.restore_vectors();
                },
            );
        });
    }

    pub(super) fn locked_object(&mut self, value: Value) {
        let result = self.write(value);
        self.effect(move |a, r| {
            a.mov(W32, SCRATCH, thread::LOCK_TOP);
            a.add(W64, SCRATCH, thread::LOCK_STACK);
            a.mov(W32, r[result], Mem::base(SCRATCH, -(size_of::<LockEntry>() as i32)));
        });
    }

    /// Stores an argument that has no register.
    pub(super) fn pass_in_thread(&mut self, slot: usize, value: Value) {
        let bits = self.read_bits(value);
        self.effect(move |a, r| a.mov(W64, thread::argument(slot), r[bits]));
    }
}
