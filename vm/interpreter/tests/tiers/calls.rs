//! Every way to dispatch, and the frameless stubs.

use bromo_classfile::bytecode::op::*;
use bromo_interpreter::TemplateInterpreter;
use bromo_layout::*;
use bromo_runtime::intrinsics::{MemoryOperation, MemoryOrder, UnsafeIntrinsic};
use bromo_runtime::{Intrinsic, SlowPath, StubGenerator};

use crate::machine::{FACTS, Machine, OBJECT, Thrown, class, install, read, write};
use crate::program::{Program, Tier, in_each_tier, int};

/// Takes `count` ints, and returns them as the digits of a hexadecimal number.
fn digits(machine: &Machine, tier: Tier, count: u8) -> (MethodId, String) {
    let descriptor = format!("({})J", "I".repeat(count.into()));
    let digits = (0..count).flat_map(|index| [ICONST_4, LSHL, ILOAD, index, I2L, LOR]);
    let code: Vec<_> = [LCONST_0].into_iter().chain(digits).chain([LRETURN]).collect();
    (Program::new(&descriptor).build(machine, tier, &code), descriptor)
}

#[test]
fn arguments_arrive_in_order() {
    in_each_tier(|machine, tier| {
        let mut rng = fastrand::Rng::with_seed(2);
        for count in (0..15).cycle().take(150) {
            let (callee, descriptor) = digits(machine, tier, count);
            let mut program = Program::new("(I)J");
            let link = CallLink::new(Dispatch::Direct(callee), count.into(), BasicType::Long);
            let index = program.member(Tag::Method, &descriptor, link.0);

            // Computed and swapped arguments lie in registers that others are meant for.
            let (mut code, mut values) = (vec![LCONST_1], Vec::new());
            for digit in 0..count {
                code.extend(if rng.bool() { vec![BIPUSH, digit + 1] } else { vec![ILOAD_0, BIPUSH, digit, IADD] });
                values.push(u64::from(digit) + 1);
                if digit > 0 && rng.bool() {
                    code.push(SWAP);
                    values.swap(usize::from(digit), usize::from(digit) - 1);
                }
            }
            code.extend([INVOKESTATIC, 0, index, LADD, LRETURN]);
            let expected = values.iter().fold(0, |number, digit| number << 4 | digit) + 1;
            assert_eq!(machine.call(program.build(machine, tier, &code), &[1]), Ok(expected));
        }
    });
}

#[test]
fn each_dispatch_reaches_its_method() {
    in_each_tier(|machine, tier| {
        let returning = |opcode| Program::new("(LA;)I").build(machine, tier, &[opcode, IRETURN]);
        let [declared, overriding, selected] = [ICONST_1, ICONST_2, ICONST_3].map(returning);
        let class = class("A", Some(*OBJECT), &[declared, overriding], |_| {});
        let selector = Arena::default().constant(Selector { class, method: declared, is_special: false }).unwrap();
        machine.selected.set(Some(selected));

        let dispatches = [Dispatch::Direct(declared), Dispatch::Vtable(declared), Dispatch::Interface(selector)];
        for invoke in [&[INVOKEVIRTUAL, 0, 3][..], &[INVOKEINTERFACE, 0, 3, 1, 0]] {
            for (expected, dispatch) in (1..).zip(dispatches) {
                let mut program = Program::new("(LA;)I");
                program.member(Tag::Method, "()I", CallLink::new(dispatch, 1, BasicType::Int).0);
                let method = program.build(machine, tier, &[&[ALOAD_0], invoke, &[IRETURN]].concat());
                assert_eq!(machine.call(method, &[machine.instance(class)]), Ok(expected));
                assert_eq!(machine.call(method, &[0]), Err(Thrown(SlowPath::ThrowNullPointer, 1)));
            }
            class.cache.insert(selector.bits(), selected.bits(), |count| Arena::default().words(count)).unwrap();
        }
        assert_eq!(machine.taken.borrow().iter().filter(|&&path| path == SlowPath::SelectMethod).count(), 1);
    });
}

#[test]
fn a_call_site_appends_its_appendix() {
    in_each_tier(|machine, tier| {
        for count in [0, 7, 8, 9] {
            let appendix = Cell::new(None, Strength::Strong).unwrap();
            write(appendix.bits() as usize, 0xau32);
            let site = CallSite { method: digits(machine, tier, count + 1).0, appendix: Some(appendix) };
            let site = Dispatch::Site(Arena::default().constant(site).unwrap());

            let mut program = Program::new("()J");
            let index = program.member(Tag::InvokeDynamic, &digits(machine, tier, count).1, 0);
            program.call_sites =
                vec![0, CallLink::new(site, count.into(), BasicType::Long).0 | CallKind::Static as u64];
            let code = [vec![ICONST_1; count.into()], vec![INVOKEDYNAMIC, 0, index, 1, 0, LRETURN]].concat();
            let expected = (0..count).fold(0, |number, _| number << 4 | 1) << 4 | 0xa;
            assert_eq!(machine.call(program.build(machine, tier, &code), &[]), Ok(expected));
        }
    });
}

fn native(class_name: &str, name: &'static str, descriptor: &str, machine: &Machine) -> MethodId {
    let mut program = Program::new(descriptor);
    (program.flags, program.name, program.class) = (AccessFlags::NATIVE, name, class(class_name, None, &[], |_| {}));
    program.build(machine, Tier::Interpreter, &[])
}

fn intrinsic(kind: Intrinsic, descriptor: &str, machine: &Machine) -> MethodId {
    let method = native("A", "intrinsic", descriptor, machine);
    method.set_entry(install(&TemplateInterpreter.intrinsic(method.body(), kind, &FACTS).unwrap()));
    method
}

#[test]
fn a_native_frame_holds_the_arguments() {
    let machine = Machine::new();
    let method = native("A", "sum", "(IIIIIIIIII)J", &machine);
    assert_eq!(TemplateInterpreter.intrinsic(method.body(), Intrinsic::Clone, &FACTS), None);
    assert_eq!(machine.call(method, &(1..=11).collect::<Vec<_>>()), Ok(66));
}

#[test]
fn hash_code_falls_back_until_there_is_a_hash() {
    let machine = Machine::new();
    let (method, object) = (intrinsic(Intrinsic::ObjectHashCode, "()I", &machine), machine.instance(*OBJECT));
    assert_eq!(machine.call(method, &[object]), Ok(object));
    write(object as usize * 8 + Header::HASH_OFFSET as usize, 77u32);
    assert_eq!(machine.call(method, &[object]), Ok(77));
    assert_eq!(*machine.taken.borrow(), [SlowPath::CallNative]);
}

#[test]
fn unsafe_reaches_fields_and_addresses() {
    let machine = Machine::new();
    let method = |operation, value, descriptor| {
        let access = UnsafeIntrinsic::Access(operation, value, MemoryOrder::Volatile);
        intrinsic(Intrinsic::Unsafe(access), descriptor, &machine)
    };
    let exchange = method(MemoryOperation::CompareAndSet, BasicType::Long, "(Ljava/lang/Object;JJJ)Z");
    let object = machine.instance(*OBJECT);
    assert_eq!(machine.call(exchange, &[1, object, 16, 0, 1, 0, 5]), Ok(0));
    assert_eq!(machine.call(exchange, &[1, object, 16, 0, 0, 0, 1 << 40 | 0xfe]), Ok(1));
    assert_eq!(read::<u64>(object as usize * 8 + 16), 1 << 40 | 0xfe);
    let get = method(MemoryOperation::Get, BasicType::Byte, "(Ljava/lang/Object;J)B");
    assert_eq!(machine.call(get, &[1, 0, object * 8 + 16]), Ok(int(-2)));
}

#[test]
fn link_to_static_drops_the_member_name() {
    let machine = Machine::new();
    for count in [2, 9] {
        let member = machine.instance(*OBJECT);
        write(member as usize * 8 + FACTS.fields.vmtarget.0 as usize, digits(&machine, Tier::Baseline, count).0);
        let method = native("A", "linkToStatic", "()J", &machine);
        method.set_entry(install(&TemplateInterpreter.polymorphic(
            Polymorphic::LinkToStatic,
            usize::from(count) + 1,
            &FACTS,
        )));
        let arguments = [vec![3; count.into()], vec![member]].concat();
        assert_eq!(machine.call(method, &arguments), Ok((0..count).fold(0, |number, _| number << 4 | 3)));
    }
}
