//! Frameless entries for methods of the class library that are hot and simple, most of them native.

use bromo_arch::x64::sequences::{ARGUMENTS, C_ARGUMENTS, METHOD, RECEIVER, RESULT, object_field, thread};
use bromo_arch::x64::*;
use bromo_layout::object::mirror;
use bromo_layout::{AccessFlags, Annotations, BasicType, BodyId, Class, ClassKind, Header};
use bromo_runtime::intrinsics::{
    BitIntrinsic, ClassIntrinsic, MathIntrinsic, MemoryOperation, MemoryOrder, ThreadIntrinsic, UnsafeIntrinsic,
};
use bromo_runtime::{InterpreterFacts, Intrinsic, Leaf, PreBarrier, Stub};

use super::templates::{load_typed, width_of};
use super::{SCRATCH, SPARE, member};

/// See [`bromo_runtime::StubGenerator::intrinsic`].
pub fn intrinsic_stub(body: BodyId, intrinsic: Intrinsic, facts: &InterpreterFacts) -> Option<Vec<u8>> {
    let mut asm = intrinsic_in_front(body, intrinsic, facts)?;
    asm.jump_to_stub(if body.flags.is_native() { Stub::Native } else { Stub::Interpret });
    Some(asm.finish().bytes)
}

/// The start of an entry. What the intrinsic cannot handle reaches the end, with the registers of the call.
pub(super) fn intrinsic_in_front(body: BodyId, intrinsic: Intrinsic, facts: &InterpreterFacts) -> Option<Assembler> {
    let mut asm = Assembler::new();
    let fallback = asm.new_label();
    let mut stub = StubEmitter { asm, facts, fallback };
    stub.emit(body, intrinsic)?;

    let mut asm = stub.asm;
    asm.ret();
    asm.bind(fallback);
    Some(asm)
}

struct StubEmitter<'a> {
    asm: Assembler,
    facts: &'a InterpreterFacts,
    /// Is reached with the registers of the call as they were.
    fallback: Label,
}

impl StubEmitter<'_> {
    fn emit(&mut self, body: BodyId, intrinsic: Intrinsic) -> Option<()> {
        let first = ARGUMENTS[0];
        let is_instrumented = body.annotations.has(Annotations::INSTRUMENTED);
        match intrinsic {
            Intrinsic::ConstructObject if is_instrumented => {
                self.construct_object();
                self.asm.jmp(self.fallback);
            }
            Intrinsic::ConstructObject => self.construct_object(),
            _ if is_instrumented => return None,
            Intrinsic::GetClass => self.get_class(),
            Intrinsic::ObjectHashCode => self.identity_hash(),
            Intrinsic::IdentityHashCode => {
                self.fall_back_if_null(first);
                self.identity_hash();
            }
            Intrinsic::ArrayCopy => self.array_copy(),
            Intrinsic::NanoTime => self.call_aligned(Leaf::NanoTime),
            Intrinsic::CurrentTimeMillis => self.call_aligned(Leaf::CurrentTimeMillis),
            Intrinsic::Thread(method) => self.thread_method(method)?,
            Intrinsic::NoOperation => {}
            Intrinsic::Class(query) => self.class_query(query)?,
            Intrinsic::Bits(BitIntrinsic::Reinterpret) => self.asm.mov(W64, RESULT, first),
            Intrinsic::Math(MathIntrinsic::Sqrt) => {
                self.asm.mov_to_xmm(W64, XMM0, first);
                self.asm.sqrts(F64, XMM0, XMM0);
                self.asm.mov_from_xmm(W64, RESULT, XMM0);
            }
            Intrinsic::Math(MathIntrinsic::Transcendental(leaf)) => self.math(leaf),
            Intrinsic::ReferenceGet(_) if self.facts.fast_paths.before_store != PreBarrier::None => {
                self.asm.mov(W32, RESULT, object_field(RECEIVER, self.facts.referent));
                self.asm.referent_barrier(self.facts.fast_paths, RESULT);
            }
            Intrinsic::Unsafe(method) if body.flags.is_native() => self.unsafe_method(method)?,
            _ => return None,
        }
        Some(())
    }

    fn change_pins(&mut self, change: i32) {
        self.asm.mov(W32, SCRATCH, thread::PINS);
        self.asm.add(W32, SCRATCH, change);
        self.asm.jcc(Cond::Sign, self.fallback);
        self.asm.mov(W32, thread::PINS, SCRATCH);
    }

    fn thread_method(&mut self, method: ThreadIntrinsic) -> Option<()> {
        match method {
            ThreadIntrinsic::Current => self.asm.mov(W32, RESULT, thread::CURRENT_THREAD),
            ThreadIntrinsic::CurrentCarrier => self.asm.mov(W32, RESULT, thread::THREAD_OBJECT),
            ThreadIntrinsic::SetCurrent => self.asm.mov(W32, thread::CURRENT_THREAD, ARGUMENTS[1]),
            ThreadIntrinsic::ScopedValueCache => self.asm.mov(W32, RESULT, thread::SCOPED_VALUES),
            ThreadIntrinsic::SetScopedValueCache => self.asm.mov(W32, thread::SCOPED_VALUES, ARGUMENTS[0]),
            // The call alone makes its argument escape.
            ThreadIntrinsic::EnsureMaterialized => {}
            ThreadIntrinsic::Pin => self.change_pins(1),
            ThreadIntrinsic::Unpin => self.change_pins(-1),
            ThreadIntrinsic::SpinWait | ThreadIntrinsic::HoldsLock => return None,
        }
        Some(())
    }

    fn fall_back_if_null(&mut self, object: Reg) {
        self.asm.test(W32, object, object);
        self.asm.jcc(Cond::ZERO, self.fallback);
    }

    fn answer(&mut self, condition: Cond) {
        self.asm.setcc(condition, RESULT);
        self.asm.movzx(W8, RESULT, RESULT);
    }

    fn call_aligned(&mut self, leaf: Leaf) {
        self.asm.sub(W64, RSP, 8);
        self.asm.call_leaf(leaf);
        self.asm.add(W64, RSP, 8);
    }

    /// An object becomes finalizable only here (JLS 12.6.1), so a constructor can refuse before it can be resurrected.
    fn construct_object(&mut self) {
        let Some(register) = self.facts.register_finalizer else { return };
        let plain = self.asm.new_label();
        self.asm.load_class(SCRATCH, RECEIVER);
        self.asm.cmp(W8, member!(SCRATCH, Class, has_finalizer), 0);
        self.asm.jcc_short(Cond::Equal, plain);
        self.asm.mov(W32, METHOD, register.bits());
        self.asm.jmp(Mem::base(METHOD, 0));
        self.asm.bind(plain);
    }

    fn get_class(&mut self) {
        self.asm.load_class(RESULT, RECEIVER);
        self.asm.mov(W32, RESULT, member!(RESULT, Class, mirror));
        self.asm.mov(W32, RESULT, Mem::base(RESULT, 0));
    }

    fn identity_hash(&mut self) {
        self.asm.mov(W32, RESULT, Mem::header(RECEIVER).offset(Header::HASH_OFFSET));
        self.fall_back_if_null(RESULT);
    }

    fn array_copy(&mut self) {
        // Five pushes and the return address leave the stack aligned.
        let arguments = &ARGUMENTS[..5];
        let refused = self.asm.new_label();
        for (&argument, c_argument) in arguments.iter().zip(C_ARGUMENTS) {
            self.asm.push(argument);
            self.asm.mov(W32, c_argument, argument);
        }
        self.asm.call_leaf(Leaf::ArrayCopy);
        self.asm.test(W32, RAX, RAX);
        self.asm.jcc_short(Cond::ZERO, refused);
        self.asm.add(W64, RSP, arguments.len() * 8);
        self.asm.ret();
        self.asm.bind(refused);
        for &argument in arguments.iter().rev() {
            self.asm.pop(argument);
        }
        self.asm.jmp(self.fallback);
    }

    fn class_query(&mut self, query: ClassIntrinsic) -> Option<()> {
        let (class, other) = (SPARE, ARGUMENTS[1]);
        self.asm.mov(W32, class, object_field(RECEIVER, mirror::CLASS));
        match query {
            ClassIntrinsic::IsArray => {
                self.asm.cmp(W8, member!(class, Class, kind), ClassKind::ObjectArray as u8);
                self.answer(Cond::AboveEqual);
            }
            ClassIntrinsic::IsPrimitive => {
                self.asm.cmp(W8, member!(class, Class, kind), ClassKind::Primitive as u8);
                self.answer(Cond::Equal);
            }
            ClassIntrinsic::IsInterface => {
                self.asm.movzx(W16, RESULT, member!(class, Class, flags));
                self.asm.test(W32, RESULT, AccessFlags::INTERFACE);
                self.answer(Cond::NOT_ZERO);
            }
            ClassIntrinsic::IsInstance => {
                let null = self.asm.new_label();
                self.asm.mov(W32, RESULT, other);
                self.asm.test(W32, other, other);
                self.asm.jcc(Cond::ZERO, null);
                self.asm.load_class(SCRATCH, other);
                self.is_subtype(SCRATCH, class);
                self.asm.bind(null);
            }
            ClassIntrinsic::IsAssignableFrom => {
                self.fall_back_if_null(other);
                self.asm.mov(W32, SCRATCH, object_field(other, mirror::CLASS));
                self.is_subtype(SCRATCH, class);
            }
            _ => return None,
        }
        Some(())
    }

    fn is_subtype(&mut self, class: Reg, target: Reg) {
        let [miss, done] = [(); 2].map(|()| self.asm.new_label());
        self.asm.test_dynamic_subtype(class, target, RAX, miss);
        self.asm.jmp(done);
        self.asm.bind(miss);
        self.asm.finish_subtype_test(class, target, RAX);
        self.asm.bind(done);
        self.answer(Cond::Equal);
    }

    fn math(&mut self, leaf: Leaf) {
        self.asm.mov_to_xmm(W64, XMM0, ARGUMENTS[0]);
        self.asm.mov_to_xmm(W64, XMM1, ARGUMENTS[2]);
        self.call_aligned(leaf);
        self.asm.mov_from_xmm(W64, RESULT, XMM0);
    }
}

/// The object and offset of an access through `Unsafe`. A null object makes the offset an absolute address.
const BASE: Reg = ARGUMENTS[1];
const OFFSET: Reg = ARGUMENTS[2];
const PLACE: Mem = Mem::indexed(OFFSET, BASE, Scale::X8, 0);
/// The argument slot after the offset.
const VALUE: usize = 4;

impl StubEmitter<'_> {
    fn unsafe_method(&mut self, method: UnsafeIntrinsic) -> Option<()> {
        match method {
            // The processor keeps these orders anyway.
            UnsafeIntrinsic::LoadFence | UnsafeIntrinsic::StoreFence | UnsafeIntrinsic::StoreStoreFence => {}
            UnsafeIntrinsic::FullFence => self.asm.full_fence(),
            UnsafeIntrinsic::Access(operation, value, mode) => match operation {
                MemoryOperation::Get => self.unsafe_get(value),
                MemoryOperation::Put => self.unsafe_put(value, mode == MemoryOrder::Volatile),
                MemoryOperation::CompareAndSet => self.unsafe_exchange(value, true),
                MemoryOperation::CompareAndExchange => self.unsafe_exchange(value, false),
                MemoryOperation::GetAndSet | MemoryOperation::GetAndAdd => return None,
            },
            UnsafeIntrinsic::AllocateInstance
            | UnsafeIntrinsic::CopyMemory
            | UnsafeIntrinsic::CopySwapped
            | UnsafeIntrinsic::SetMemory => {
                return None;
            }
        }
        Some(())
    }

    fn unsafe_get(&mut self, value: BasicType) {
        load_typed(&mut self.asm, value, RESULT, PLACE);
        if value == BasicType::Boolean {
            self.asm.test(W32, RESULT, RESULT);
            self.answer(Cond::NOT_ZERO);
        }
        if value == BasicType::Reference && self.facts.fast_paths.before_store != PreBarrier::None {
            // Any field at this offset is taken for a referent, which at worst keeps an object a little longer.
            let done = self.asm.new_label();
            self.asm.cmp(W64, OFFSET, self.facts.referent.0);
            self.asm.jcc_short(Cond::NotEqual, done);
            self.asm.referent_barrier(self.facts.fast_paths, RESULT);
            self.asm.bind(done);
        }
    }

    fn unsafe_put(&mut self, value: BasicType, is_volatile: bool) {
        if value == BasicType::Reference {
            self.fall_back_if_null(BASE);
            self.asm.store_reference(self.facts.fast_paths, PLACE, ARGUMENTS[VALUE], SCRATCH);
        } else {
            if value == BasicType::Boolean {
                self.asm.and(W32, ARGUMENTS[VALUE], 1);
            }
            self.asm.mov(width_of(value), PLACE, ARGUMENTS[VALUE]);
        }
        if is_volatile {
            self.asm.full_fence();
        }
    }

    fn unsafe_exchange(&mut self, value: BasicType, answers_success: bool) {
        let (expected, replacement) = (ARGUMENTS[VALUE], ARGUMENTS[VALUE + value.slots()]);
        let (width, paths) = (width_of(value), self.facts.fast_paths);
        if value == BasicType::Reference {
            self.fall_back_if_null(BASE);
            self.asm.pre_barrier(paths, PLACE, SCRATCH);
        }
        self.asm.mov(W64, RAX, expected);
        self.asm.lock().cmpxchg(width, PLACE, replacement);
        if answers_success {
            self.answer(Cond::Equal);
        }
        if value == BasicType::Reference {
            self.asm.post_barrier(paths, PLACE, SCRATCH);
        }
    }
}
