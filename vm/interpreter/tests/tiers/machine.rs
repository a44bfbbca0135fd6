//! A stand-in for the engine: installed stubs, a heap that is never collected, and the slow paths.

use std::cell::RefCell;
use std::collections::HashMap;
use std::sync::atomic::{AtomicU64, AtomicUsize, Ordering::Relaxed};
use std::sync::{LazyLock, Once};

use bromo_arch::frame::{self, exit};
use bromo_interpreter::TemplateInterpreter;
use bromo_layout::address_space::{self, HEAP, Range, Reservation};
use bromo_layout::frame::unoptimized;
use bromo_layout::object::{array_size, size_shift};
use bromo_layout::*;
use bromo_runtime::{
    FastPaths, Generated, Interpreter, InterpreterFacts, KnownFields, Leaf, PostBarrier, SlowPath, Stub, StubGenerator,
};

use crate::runtime::MockRuntime;

pub const CARD_SHIFT: u8 = 9;
const TLAB: Bytes = Bytes::mib(1);

pub fn read<T: Copy>(address: usize) -> T {
    // SAFETY: the tests read only frames, objects and tables that they or the generated code have made.
    unsafe { Address(address).as_ptr::<T>().read() }
}

pub fn write<T>(address: usize, value: T) {
    // SAFETY: as for `read`.
    unsafe { Address(address).as_ptr::<T>().write(value) }
}

fn id<T>(bits: u64) -> Meta<T> {
    // SAFETY: generated code passes the ids that it was given, and no arena is freed.
    unsafe { Meta::from_bits(bits as u32) }.unwrap()
}

pub fn symbol(text: &str) -> Symbol {
    let mut arena = Arena::default();
    let bytes = arena.constants(text.bytes()).unwrap();
    Symbol(arena.constant(bytes).unwrap())
}

pub fn class(name: &str, parent: Option<ClassId>, vtable: &[MethodId], edit: impl FnOnce(&mut Class)) -> ClassId {
    let mut class = Class::new(symbol(name), ClassKind::Instance, Cell::new(None, Strength::Strong).unwrap());
    class.descend_from(parent);
    class.super_class = parent;
    class.instance_size = 32;
    class.allocation_size.store(32, Relaxed);
    edit(&mut class);
    Arena::default().class(vtable, |_, _| Ok(class)).unwrap()
}

pub static OBJECT: LazyLock<ClassId> = LazyLock::new(|| class("java/lang/Object", None, &[], |_| {}));

pub static FACTS: LazyLock<InterpreterFacts> = LazyLock::new(|| {
    let array_of = |element| class("[", Some(*OBJECT), &[], |class| class.element_shift = size_shift(element));
    let [form, vmentry, vmtarget, vmindex] = [8, 12, 16, 20].map(FieldOffset);
    InterpreterFacts {
        fast_paths: FastPaths { after_store: PostBarrier::Card { shift: CARD_SHIFT, dirty: 1 }, ..Default::default() },
        fields: KnownFields { form, vmentry, vmtarget, vmindex },
        primitive_arrays: BasicType::PRIMITIVES.map(array_of),
        referent: FieldOffset(8),
        register_finalizer: None,
    }
});

pub fn install(bytes: &[u8]) -> CodeAddress {
    static USED: AtomicUsize = AtomicUsize::new(0);
    let space = address_space::reserve().unwrap().unoptimized_code.range();
    let start = space.start.0 + USED.fetch_add(bytes.len().next_multiple_of(16), Relaxed);
    for (index, &byte) in bytes.iter().enumerate() {
        write(start + index, byte);
    }
    CodeAddress(start as u32)
}

pub fn stub(stub: Stub) -> CodeAddress {
    CodeAddress(read(stub.cell() as usize))
}

fn boot() {
    extern "C" fn float_remainder(left: f32, right: f32) -> f32 {
        left % right
    }
    extern "C" fn double_remainder(left: f64, right: f64) -> f64 {
        left % right
    }

    let heap = Box::leak(Box::new(Reservation::at(HEAP).unwrap()));
    for memory in [&address_space::reserve().unwrap().unoptimized_code, heap] {
        memory.commit(memory.range().end).unwrap();
    }

    let slow_paths = TemplateInterpreter.slow_paths(Address::of(slow_path as *const ()));
    for Generated { bytes, entries } in [slow_paths, TemplateInterpreter.generate(&MockRuntime, FACTS.fast_paths)] {
        let start = install(&bytes);
        for (cell, offset) in entries {
            write(cell as usize, start.plus(offset).address());
        }
    }
    write(Leaf::FloatRemainder.cell() as usize, float_remainder as *const ());
    write(Leaf::DoubleRemainder.cell() as usize, double_remainder as *const ());
}

/// A slow path that ended the call, and where it was taken.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Thrown(pub SlowPath, pub Bci);

#[repr(C)]
pub struct Machine {
    pub block: ThreadBlock,
    lock_stack: [AtomicU64; 16],
    /// What `Resolve` answers, by the address of the link.
    pub links: RefCell<HashMap<u32, u64>>,
    /// What `SelectMethod` answers.
    pub selected: std::cell::Cell<Option<MethodId>>,
    pub taken: RefCell<Vec<SlowPath>>,
    thrown: std::cell::Cell<Option<Thrown>>,
}

impl Machine {
    pub fn new() -> Box<Self> {
        static BOOT: Once = Once::new();
        static HEAP_TOP: AtomicUsize = AtomicUsize::new(HEAP.start.0);
        BOOT.call_once(boot);
        let (block, lock_stack, links, selected, taken, thrown) = Default::default();
        let machine = Box::new(Self { block, lock_stack, links, selected, taken, thrown });

        let start = Address(HEAP_TOP.fetch_add(TLAB.0, Relaxed));
        let cards = Range::map_anywhere(Bytes(TLAB.0 >> CARD_SHIFT)).unwrap();
        machine.block.tlab.top.set(start);
        machine.block.tlab.end.set(start + TLAB);
        machine.block.card_table.set(cards.start - Bytes(start.0 >> CARD_SHIFT));
        machine.block.lock_stack.set(Address::of(&raw const machine.lock_stack[1]));
        machine.block.lock_limit.set(64);
        machine
    }

    pub fn allocate(&self, class: ClassId, size: Bytes) -> u64 {
        let start = self.block.tlab.allocate(size).unwrap().0;
        write(start, Header::prototype(class));
        start as u64 >> 3
    }

    pub fn instance(&self, class: ClassId) -> u64 {
        self.allocate(class, Bytes(class.instance_size as usize))
    }

    pub fn array(&self, class: ClassId, length: u32) -> u64 {
        let array = self.allocate(class, array_size(class.element_shift, length as usize));
        write(array as usize * 8 + 8, length);
        array
    }

    pub fn call(&self, method: MethodId, arguments: &[u64]) -> Result<u64, Thrown> {
        for (slot, &argument) in self.block.arguments.iter().zip(arguments) {
            slot.set(argument);
        }
        let registers: [u64; 8] = std::array::from_fn(|index| arguments.get(index).copied().unwrap_or(0));
        let call_java: extern "C" fn(*const Self, MethodId, *const u64) -> u64 = read(Stub::CallJava.cell() as usize);
        let result = call_java(self, method, registers.as_ptr());
        self.thrown.take().map_or(Ok(result), Err)
    }

    fn resolve(&self, body: BodyId, bci: usize) -> u64 {
        let link = match body.code[bci..] {
            [0xba, _, _, site, ..] => body.call_sites.id(site.into()),
            [_, _, index, ..] => body.links.id(index.into()),
            _ => None,
        };
        self.links.borrow()[&link.unwrap().bits()]
    }

    /// Unwinds to the call from the test.
    fn throw(&self, thrown: Thrown) {
        let (exit, target) = (self.block.exit_frame.get(), stub(Stub::CallJavaReturn).address());
        let mut frame = exit.0;
        while read::<Address>(frame + frame::RETURN_ADDRESS as usize) != target {
            frame = read(frame);
        }
        self.thrown.set(Some(thrown));
        self.block.resume.pc.set(target);
        self.block.resume.frame_pointer.set(read(frame));
        self.block.resume.stack_pointer.set(exit);
    }
}

extern "C" fn slow_path(machine: &Machine) {
    let (block, exit) = (&machine.block, machine.block.exit_frame.get());
    let path = SlowPath::ALL[read::<usize>(exit.offset(exit::SLOW_PATH as isize).0)];
    let in_frame = |offset: i32| read::<Address>(exit.0).offset(offset as isize).0;
    let body = || id::<Body>(read::<u32>(in_frame(unoptimized::BODY)).into());
    let bci = || read::<u32>(in_frame(unoptimized::POSITION)) - body().code.address();
    let [first, second] = [0, 1].map(|index| block.slow_arguments[index].get());

    machine.taken.borrow_mut().push(path);
    match path {
        SlowPath::MethodEntry => block.stack_limit.store(0, Relaxed),
        SlowPath::Poll => block.poll.store(0, Relaxed),
        SlowPath::Hot => body().method.countdown.store(i32::MAX, Relaxed),
        SlowPath::Resolve => block.slow_result.set(machine.resolve(body(), bci() as usize)),
        SlowPath::NewInstance => block.slow_result.set(machine.instance(id(first))),
        SlowPath::IsSubtype => block.slow_result.set(id::<Class>(first).is_subtype_of(id(second)).into()),
        SlowPath::SelectMethod => {
            let register = exit.offset(exit::register(exit::METHOD_REGISTER) as isize);
            write(register.0, u64::from(machine.selected.get().unwrap().bits()));
        }
        SlowPath::CallNative => {
            let arguments =
                (0..body().argument_slots).map(|slot| read::<u64>(in_frame(unoptimized::slot(slot.into()))));
            block.slow_result.set(arguments.sum());
        }
        _ => machine.throw(Thrown(path, bci())),
    }
}
