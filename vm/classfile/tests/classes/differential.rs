//! The reader against `classfile-parser`, which shares no code with it.

use bromo_classfile::{ClassFile, Code, Constant, bytecode};
use classfile_parser::attribute_info::{AttributeInfo, code_attribute_parser};
use classfile_parser::code_attribute::code_parser;
use classfile_parser::constant_info::ConstantInfo;

use crate::jdk::{self, JAVA_BASE};
use crate::library::parse;

#[test]
fn the_jdk_reads_the_same() {
    let others = ["java.desktop", "java.xml", "jdk.compiler"].map(jdk::module);
    assert!(JAVA_BASE.len() > 5_000);
    for bytes in JAVA_BASE.iter().chain(others.iter().flatten()) {
        let ours = parse(bytes);
        // The other reader does not know dynamic constants.
        if !ours.constant_pool.entries().iter().any(|constant| matches!(constant, Constant::Dynamic { .. })) {
            compare(&ours, &classfile_parser::class_parser(bytes).unwrap().1);
        }
    }
}

fn compare(ours: &ClassFile<'_>, theirs: &classfile_parser::ClassFile) {
    let name = String::from_utf8_lossy(ours.name());
    assert_eq!((ours.version.major, ours.version.minor), (theirs.major_version, theirs.minor_version), "{name}");
    assert_eq!((ours.this_class, ours.super_class.unwrap_or(0)), (theirs.this_class, theirs.super_class), "{name}");
    assert_eq!(Vec::from_iter(ours.interfaces.iter()), theirs.interfaces, "{name}");

    let constants = &ours.constant_pool.entries()[1..];
    assert_eq!(constants.len(), theirs.const_pool.len(), "{name}");
    for (&ours, theirs) in constants.iter().zip(&theirs.const_pool) {
        assert!(is_same_constant(ours, theirs), "{name}: {ours:?} and {theirs:?}");
    }

    let our_fields = ours.fields.iter().map(|field| (field.name, field.descriptor));
    assert!(our_fields.eq(theirs.fields.iter().map(|field| (field.name_index, field.descriptor_index))), "{name}");

    assert_eq!(ours.methods.len(), theirs.methods.len(), "{name}");
    for (method, other) in ours.methods.iter().zip(&theirs.methods) {
        assert_eq!((method.name, method.descriptor), (other.name_index, other.descriptor_index), "{name}");
        assert_eq!(method.access_flags.0, other.access_flags.bits(), "{name}");
        match (&method.code, other.attributes.iter().find(|it| ours.utf8(it.attribute_name_index) == b"Code")) {
            (Some(code), Some(attribute)) => compare_code(code, attribute, &name),
            (code, attribute) => assert!(code.is_none() && attribute.is_none(), "{name}"),
        }
    }
}

fn compare_code(ours: &Code<'_>, attribute: &AttributeInfo, name: &str) {
    let (_, theirs) = code_attribute_parser(&attribute.info).unwrap();
    assert_eq!((ours.max_stack, ours.max_locals), (theirs.max_stack, theirs.max_locals), "{name}");
    assert_eq!(ours.bytecode, theirs.code, "{name}");

    let our_handlers = ours.exception_table.iter().map(|it| (it.start_pc, it.end_pc, it.handler_pc, it.catch_type));
    let their_handlers = theirs.exception_table.iter().map(|it| (it.start_pc, it.end_pc, it.handler_pc, it.catch_type));
    assert!(our_handlers.eq(their_handlers), "{name}");

    let (_, instructions) = code_parser(&theirs.code).unwrap();
    let our_starts = bytecode::instructions(ours.bytecode).map(|(bci, _)| bci as usize);
    assert!(our_starts.eq(instructions.iter().map(|(bci, _)| *bci)), "{name}");
}

fn is_same_constant(ours: Constant<'_>, theirs: &ConstantInfo) -> bool {
    use {Constant as Ours, ConstantInfo as Theirs};
    match (ours, theirs) {
        (Ours::Unusable, Theirs::Unusable) => true,
        (Ours::Utf8(bytes), Theirs::Utf8(it)) => bytes == it.bytes,
        (Ours::Integer(value), Theirs::Integer(it)) => value == it.value,
        (Ours::Long(value), Theirs::Long(it)) => value == it.value,
        (Ours::Float(value), Theirs::Float(it)) => value.to_bits() == it.value.to_bits(),
        (Ours::Double(value), Theirs::Double(it)) => value.to_bits() == it.value.to_bits(),
        (Ours::Class { name }, Theirs::Class(it)) => name == it.name_index,
        (Ours::String { utf8 }, Theirs::String(it)) => utf8 == it.string_index,
        (Ours::Fieldref { class, name_and_type }, Theirs::FieldRef(it)) => {
            (class, name_and_type) == (it.class_index, it.name_and_type_index)
        }
        (Ours::Methodref { class, name_and_type }, Theirs::MethodRef(it)) => {
            (class, name_and_type) == (it.class_index, it.name_and_type_index)
        }
        (Ours::InterfaceMethodref { class, name_and_type }, Theirs::InterfaceMethodRef(it)) => {
            (class, name_and_type) == (it.class_index, it.name_and_type_index)
        }
        (Ours::NameAndType { name, descriptor }, Theirs::NameAndType(it)) => {
            (name, descriptor) == (it.name_index, it.descriptor_index)
        }
        (Ours::MethodHandle { kind, reference }, Theirs::MethodHandle(it)) => {
            (kind as u8, reference) == (it.reference_kind, it.reference_index)
        }
        (Ours::MethodType { descriptor }, Theirs::MethodType(it)) => descriptor == it.descriptor_index,
        (Ours::InvokeDynamic { bootstrap_method, name_and_type }, Theirs::InvokeDynamic(it)) => {
            (bootstrap_method, name_and_type) == (it.bootstrap_method_attr_index, it.name_and_type_index)
        }
        _ => false,
    }
}
