//! Constants, fields, arrays, casts and monitors.

use bromo_classfile::bytecode::op::*;
use bromo_layout::*;
use bromo_runtime::SlowPath;

use crate::machine::{CARD_SHIFT, FACTS, OBJECT, Thrown, class, read, write};
use crate::program::{Program, in_each_tier, int};

/// A type, its place in the families of array and of local instructions, and what becomes of a value stored as it.
const TYPES: [(BasicType, u8, u8, u64); 8] = [
    (BasicType::Int, 0, 0, 0x8001_80fe),
    (BasicType::Long, 1, 1, 0x7_8001_80fe),
    (BasicType::Float, 2, 2, 0x8001_80fe),
    (BasicType::Double, 3, 3, 0x7_8001_80fe),
    (BasicType::Boolean, 5, 0, 0),
    (BasicType::Byte, 5, 0, 0xffff_fffe),
    (BasicType::Char, 6, 0, 0x80fe),
    (BasicType::Short, 7, 0, 0xffff_80fe),
];

/// A method from the type's kind to itself, and its argument.
fn identity(kind: u8) -> (Program, u64) {
    let letter = ['I', 'J', 'F', 'D'][usize::from(kind)];
    (Program::new(&format!("({letter}){letter}")), TYPES[usize::from(kind)].3)
}

#[test]
fn numbers_come_from_the_pool() {
    in_each_tier(|machine, tier| {
        let mut program = Program::new("()J");
        let (small, large) = (program.entry(Tag::Integer, -5i32 as u32, 0), program.entry(Tag::Long, 9, 0));
        program.entry(Tag::Unusable, 2, 0);
        let method = program.build(machine, tier, &[LDC, small, I2L, LDC2_W, 0, large, LADD, LRETURN]);
        assert_eq!(machine.call(method, &[]), Ok(0x2_0000_0004));
    });
}

#[test]
fn fields_keep_what_their_types_can() {
    in_each_tier(|machine, tier| {
        let holder = class("Holder", Some(*OBJECT), &[], |_| {});
        write(holder.mirror.bits() as usize, machine.instance(holder) as u32);
        for (value_type, _, kind, expected) in TYPES {
            let (mut program, argument) = identity(kind);
            let link = FieldLink::new(FieldOffset(16), value_type, kind == 1, Some(holder.mirror));
            let field = program.member(Tag::Field, &char::from(value_type.descriptor()).to_string(), link.0);
            let new = program.class_entry(holder);
            let instance = [NEW, 0, new, DUP, ILOAD + kind, 0, PUTFIELD, 0, field, GETFIELD, 0, field];
            let statics = [PUTSTATIC, 0, field, GETSTATIC, 0, field, IRETURN + kind];
            let method = program.build(machine, tier, &[&instance[..], &statics].concat());
            assert_eq!(machine.call(method, &[argument]), Ok(expected), "{value_type:?}");
        }
    });
}

#[test]
fn a_reference_store_marks_its_card() {
    in_each_tier(|machine, tier| {
        let mut program = Program::new("(LA;)V");
        let field =
            program.member(Tag::Field, "LA;", FieldLink::new(FieldOffset(12), BasicType::Reference, false, None).0);
        let method = program.build(machine, tier, &[ALOAD_0, ALOAD_0, PUTFIELD, 0, field, RETURN]);
        let object = machine.instance(*OBJECT);
        let slot = object as usize * 8 + 12;
        let card = machine.block.card_table.get().0 + (slot >> CARD_SHIFT);
        for before in [0u8, 1, 2] {
            write(card, before);
            assert!(machine.call(method, &[object]).is_ok());
            assert_eq!(read::<u32>(slot), object as u32);
            assert_eq!(read::<u8>(card), 1);
        }
        assert_eq!(machine.call(method, &[0]), Err(Thrown(SlowPath::ThrowNullPointer, 2)));
    });
}

#[test]
fn elements_keep_what_their_types_can() {
    in_each_tier(|machine, tier| {
        for (element, family, kind, expected) in TYPES {
            let (program, argument) = identity(kind);
            let store = [ICONST_3, NEWARRAY, element as u8, DUP, ICONST_2, ILOAD + kind, 0, IASTORE + family];
            let load = [DUP, ARRAYLENGTH, ICONST_1, ISUB, IALOAD + family, IRETURN + kind];
            let method = program.build(machine, tier, &[&store[..], &load].concat());
            assert_eq!(machine.call(method, &[argument]), Ok(expected), "{element:?}");
        }
    });
}

#[test]
fn array_accesses_are_checked() {
    in_each_tier(|machine, tier| {
        let method = Program::new("([II)I").build(machine, tier, &[ALOAD_0, ILOAD_1, IALOAD, IRETURN]);
        let array = machine.array(FACTS.primitive_arrays[6], 3);
        assert_eq!(machine.call(method, &[0, 0]), Err(Thrown(SlowPath::ThrowNullPointer, 2)));
        for index in [int(-1), 3] {
            assert_eq!(machine.call(method, &[array, index]), Err(Thrown(SlowPath::ThrowIndexOutOfBounds, 2)));
            assert_eq!([0, 1].map(|at| machine.block.slow_arguments[at].get()), [index, 3]);
        }
    });
}

#[test]
fn type_tests_agree_with_the_hierarchy() {
    in_each_tier(|machine, tier| {
        let interface = class("I", None, &[], |class| {
            (class.depth, class.flags) = (Class::NOT_IN_DISPLAY, AccessFlags(AccessFlags::INTERFACE));
        });
        let parent = class("A", Some(*OBJECT), &[], |_| {});
        let interfaces = Arena::default().constants([interface]).unwrap();
        let child = class("B", Some(parent), &[], |class| class.all_interfaces = interfaces);
        let other = class("C", Some(*OBJECT), &[], |_| {});

        for target in [interface, parent, child] {
            let array = |class: &mut Class| (class.component, class.element_shift) = (Some(target), 2);
            target.array_class.store(class("[", Some(*OBJECT), &[], array));
            let mut program = Program::new("(LA;)I");
            let index = program.class_entry(target);
            let test = program.build(machine, tier, &[ALOAD_0, INSTANCEOF, 0, index, IRETURN]);
            let cast = program.build(machine, tier, &[ALOAD_0, CHECKCAST, 0, index, ARETURN]);
            let store = [ICONST_1, ANEWARRAY, 0, index, DUP, ICONST_0, ALOAD_0, AASTORE, ICONST_0, AALOAD, ARETURN];
            let store = program.build(machine, tier, &store);

            assert_eq!([test, cast, store].map(|method| machine.call(method, &[0])), [Ok(0); 3]);
            for class in [*OBJECT, parent, child, child, other] {
                let (object, fits) = (machine.instance(class), class.is_subtype_of(target));
                let unless = |path, bci| if fits { Ok(object) } else { Err(Thrown(path, bci)) };
                assert_eq!(machine.call(test, &[object]), Ok(fits.into()));
                assert_eq!(machine.call(cast, &[object]), unless(SlowPath::ThrowClassCast, 1));
                assert_eq!(machine.call(store, &[object]), unless(SlowPath::ThrowArrayStore, 7));
            }
            if let Some(counts) = test.profile.load().and_then(|profile| profile.types(1)) {
                assert_eq!(counts.classes, [(child, 2), (*OBJECT, 1), (parent, 1)]);
                assert_eq!((counts.others, counts.nulls), (1, 1));
            }
        }
    });
}

#[test]
fn multianewarray_passes_its_lengths_outermost_first() {
    in_each_tier(|machine, tier| {
        let mut program = Program::new("()LA;");
        let index = program.class_entry(*OBJECT);
        let code = [ICONST_5, ICONST_3, ICONST_4, MULTIANEWARRAY, 0, index, 3, ARETURN];
        assert_eq!(machine.call(program.build(machine, tier, &code), &[]), Err(Thrown(SlowPath::NewMultiArray, 3)));
        assert_eq!([0, 1, 2].map(|at| machine.block.arguments[at].get()), [5, 3, 4]);
        assert_eq!([0, 1].map(|at| machine.block.slow_arguments[at].get()), [OBJECT.bits().into(), 3]);
    });
}

#[test]
fn monitors_are_released_and_must_balance() {
    in_each_tier(|machine, tier| {
        let mut program = Program::new("()I");
        program.flags = AccessFlags::SYNCHRONIZED;
        let object = machine.instance(*OBJECT);
        let nested = program.build(machine, tier, &[ICONST_4, ALOAD_0, MONITORENTER, ALOAD_0, MONITOREXIT, IRETURN]);
        assert_eq!(machine.call(nested, &[object]), Ok(4));
        assert_eq!((machine.block.lock_top.get(), read(object as usize * 8)), (0, Header::prototype(*OBJECT)));

        let unbalanced = program.build(machine, tier, &[ALOAD_0, MONITORENTER, ICONST_4, IRETURN]);
        assert_eq!(machine.call(unbalanced, &[object]), Err(Thrown(SlowPath::ThrowUnbalancedMonitors, 3)));
        assert!(read::<Header>(object as usize * 8).has(Header::LOCKED));
    });
}
