//! Frameless entries for methods of the class library that are hot and simple, most of them native.

use bromo_arch::x64::sequences::{ARGUMENTS, C_ARGUMENTS, METHOD, RECEIVER, RESULT, object_field, thread};
use bromo_arch::x64::*;
use bromo_classfile::descriptor;
use bromo_layout::object::mirror;
use bromo_layout::{AccessFlags, Annotations, BasicType, BodyId, Class, ClassKind, Header, LoaderId};
use bromo_runtime::{InterpreterFacts, Leaf, PreBarrier, Stub};

use super::templates::{load_typed, width_of};
use super::{SCRATCH, SPARE, member};

/// See [`bromo_runtime::StubGenerator::intrinsic`].
pub fn intrinsic_stub(body: BodyId, facts: &InterpreterFacts) -> Option<Vec<u8>> {
    if body.class.loader != LoaderId::BOOT {
        return None;
    }
    let mut asm = Assembler::new();
    let fallback = asm.new_label();
    let mut stub = Intrinsic { asm, facts, fallback };
    stub.emit(body)?;

    let mut asm = stub.asm;
    asm.ret();
    asm.bind(fallback);
    asm.jump_to_stub(if body.flags.is_native() { Stub::Native } else { Stub::Interpret });
    Some(asm.finish().bytes)
}

struct Intrinsic<'a> {
    asm: Assembler,
    facts: &'a InterpreterFacts,
    /// Is reached with the registers of the call as they were.
    fallback: Label,
}

impl Intrinsic<'_> {
    fn emit(&mut self, body: BodyId) -> Option<()> {
        let name = body.method.name.bytes();
        let first = ARGUMENTS[0];
        let is_instrumented = body.annotations.has(Annotations::INSTRUMENTED);
        match (body.class.name.bytes(), name) {
            (b"java/lang/Object", b"<init>") if is_instrumented => {
                self.construct_object();
                self.asm.jmp(self.fallback);
            }
            (b"java/lang/Object", b"<init>") => self.construct_object(),
            _ if is_instrumented => return None,
            (b"java/lang/Object", b"getClass") => self.get_class(),
            (b"java/lang/Object", b"hashCode") => self.identity_hash(),
            (b"java/lang/System", b"identityHashCode") => {
                self.fall_back_if_null(first);
                self.identity_hash();
            }
            (b"java/lang/System", b"arraycopy") => self.array_copy(),
            (b"java/lang/System", b"nanoTime") => self.call_aligned(Leaf::NanoTime),
            (b"java/lang/System", b"currentTimeMillis") => self.call_aligned(Leaf::CurrentTimeMillis),
            (b"java/lang/Thread", _) if body.flags.is_native() => self.thread_method(name)?,
            (b"java/lang/VirtualThread", _) if body.flags.is_native() && name.starts_with(b"notifyJvmti") => {}
            (b"jdk/internal/vm/Continuation", b"pin") => self.change_pins(1),
            (b"jdk/internal/vm/Continuation", b"unpin") => self.change_pins(-1),
            (b"java/lang/Class", _) => self.class_query(name)?,
            (b"java/lang/Float", b"floatToRawIntBits" | b"intBitsToFloat")
            | (b"java/lang/Double", b"doubleToRawLongBits" | b"longBitsToDouble") => self.asm.mov(W64, RESULT, first),
            (b"java/lang/Math" | b"java/lang/StrictMath", b"sqrt") => {
                self.asm.mov_to_xmm(W64, XMM0, first);
                self.asm.sqrts(F64, XMM0, XMM0);
                self.asm.mov_from_xmm(W64, RESULT, XMM0);
            }
            (b"java/lang/Math", _) => self.math(name)?,
            (b"java/lang/ref/Reference", b"get") if self.facts.fast_paths.before_store != PreBarrier::None => {
                self.asm.mov(W32, RESULT, object_field(RECEIVER, self.facts.referent));
                self.asm.referent_barrier(self.facts.fast_paths, RESULT);
            }
            (b"jdk/internal/misc/Unsafe", _) if body.flags.is_native() => self.unsafe_method(body)?,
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

    fn thread_method(&mut self, name: &[u8]) -> Option<()> {
        match name {
            b"currentThread" => self.asm.mov(W32, RESULT, thread::CURRENT_THREAD),
            b"currentCarrierThread" => self.asm.mov(W32, RESULT, thread::THREAD_OBJECT),
            b"setCurrentThread" => self.asm.mov(W32, thread::CURRENT_THREAD, ARGUMENTS[1]),
            b"scopedValueCache" => self.asm.mov(W32, RESULT, thread::SCOPED_VALUES),
            b"setScopedValueCache" => self.asm.mov(W32, thread::SCOPED_VALUES, ARGUMENTS[0]),
            // The call alone makes its argument escape.
            b"ensureMaterializedForStackWalk" => {}
            _ => return None,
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
        arguments.iter().rev().for_each(|&argument| self.asm.pop(argument));
        self.asm.jmp(self.fallback);
    }

    fn class_query(&mut self, name: &[u8]) -> Option<()> {
        let (class, other) = (SPARE, ARGUMENTS[1]);
        self.asm.mov(W32, class, object_field(RECEIVER, mirror::CLASS));
        match name {
            b"isArray" => {
                self.asm.cmp(W8, member!(class, Class, kind), ClassKind::ObjectArray as u8);
                self.answer(Cond::AboveEqual);
            }
            b"isPrimitive" => {
                self.asm.cmp(W8, member!(class, Class, kind), ClassKind::Primitive as u8);
                self.answer(Cond::Equal);
            }
            b"isInterface" => {
                self.asm.movzx(W16, RESULT, member!(class, Class, flags));
                self.asm.test(W32, RESULT, AccessFlags::INTERFACE);
                self.answer(Cond::NOT_ZERO);
            }
            b"isInstance" => {
                let null = self.asm.new_label();
                self.asm.mov(W32, RESULT, other);
                self.asm.test(W32, other, other);
                self.asm.jcc(Cond::ZERO, null);
                self.asm.load_class(SCRATCH, other);
                self.is_subtype(SCRATCH, class);
                self.asm.bind(null);
            }
            b"isAssignableFrom" => {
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

    fn math(&mut self, name: &[u8]) -> Option<()> {
        let leaf = match name {
            b"sin" => Leaf::Sin,
            b"cos" => Leaf::Cos,
            b"tan" => Leaf::Tan,
            b"log" => Leaf::Log,
            b"log10" => Leaf::Log10,
            b"exp" => Leaf::Exp,
            b"pow" => Leaf::Pow,
            _ => return None,
        };
        self.asm.mov_to_xmm(W64, XMM0, ARGUMENTS[0]);
        self.asm.mov_to_xmm(W64, XMM1, ARGUMENTS[2]);
        self.call_aligned(leaf);
        self.asm.mov_from_xmm(W64, RESULT, XMM0);
        Some(())
    }
}

/// The object and offset of an access through `Unsafe`. A null object makes the offset an absolute address.
const BASE: Reg = ARGUMENTS[1];
const OFFSET: Reg = ARGUMENTS[2];
const PLACE: Mem = Mem::indexed(OFFSET, BASE, Scale::X8, 0);
/// The argument slot after the offset.
const VALUE: usize = 4;

impl Intrinsic<'_> {
    fn unsafe_method(&mut self, body: BodyId) -> Option<()> {
        let (name, descriptor) = (body.method.name.bytes(), body.method.descriptor.bytes());
        match name {
            // The processor keeps these orders anyway.
            b"loadFence" | b"storeFence" => {}
            b"fullFence" => self.asm.full_fence(),
            _ if !descriptor.starts_with(b"(Ljava/lang/Object;J") => return None,
            _ if name.starts_with(b"get") => self.unsafe_get(body.result),
            _ => {
                let value = descriptor::parameters(descriptor).nth(2)?.basic_type;
                match name {
                    _ if name.starts_with(b"put") => self.unsafe_put(value, name.ends_with(b"Volatile")),
                    _ if name.starts_with(b"compareAndSet") => self.unsafe_exchange(value, true),
                    _ if name.starts_with(b"compareAndExchange") => self.unsafe_exchange(value, false),
                    _ => return None,
                }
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
