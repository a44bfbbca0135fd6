//! Writing a class file back from the metadata of a class that has not been redefined.
//!
//! The pool keeps its indices, and attributes come in the order in which HotSpot writes them. What the VM does not keep
//! is left out: invisible annotations, and attributes that it does not know.

use bromo_classfile::LocalVariable;
use bromo_classfile::bytecode::{self, Instruction, InvokeKind};
use bromo_layout::{Body, ClassAttributes, ClassId, Field, Meta, MethodId, Pool, Reflective, Symbol, Tag};

use super::{Context, symbol};
use crate::Map;

const MAGIC: u32 = 0xcafe_babe;

/// `class` has a pool.
pub(crate) fn class_file(class: ClassId) -> Vec<u8> {
    let (pool, attributes) = (Context::from(class).pool, class.attributes.expect("it has a class file"));
    let mut writer = Writer::new(pool);
    writer.word(MAGIC);
    writer.halves([attributes.minor_version, attributes.major_version]);
    writer.pool();
    let index_of = |class: &ClassId| writer.index(Tag::Class, class.name);
    let interfaces: Vec<_> = class.interfaces.iter().map(index_of).collect();
    writer.halves([class.flags.0, index_of(&class), class.super_class.as_ref().map_or(0, index_of)]);
    writer.indices(&interfaces);
    writer.list(class.fields.iter().filter(|field| !field.injected), Writer::field);
    writer.list(class.methods.ids(), Writer::method);
    writer.attributes(|writer| writer.class_attributes(&attributes));
    writer.bytes
}

/// The entries of a pool, as a class file has them after their count.
pub fn constant_pool(pool: Meta<Pool>) -> Vec<u8> {
    let mut writer = Writer::new(pool);
    writer.pool();
    writer.bytes.split_off(size_of::<u16>())
}

/// The bytecode of a body as its class file has it.
pub fn bytecode(body: &Body) -> Vec<u8> {
    let original = body.attributes.and_then(|attributes| attributes.with_subroutines);
    let mut code = original.map_or(body.code, |original| original.code).to_vec();
    // Preparation has numbered the call sites in the last two bytes.
    let is_site = |(bci, it)| matches!(it, Instruction::Invoke(InvokeKind::Dynamic, _)).then_some(bci as usize);
    for bci in Vec::from_iter(bytecode::instructions(&code).filter_map(is_site)) {
        code[bci + 3..][..2].fill(0);
    }
    code
}

struct Writer {
    bytes: Vec<u8>,
    pool: Meta<Pool>,
    /// The first `Utf8` and `Class` entry of each text.
    indices: Map<(u8, Symbol), u16>,
    /// In the list of attributes that is being written.
    attribute_count: u16,
}

impl Writer {
    fn new(pool: Meta<Pool>) -> Self {
        let entry = |index: u16| Some(((pool.tag(index) as u8, pool.optional_symbol(index)?), index));
        let indices = (1..pool.tags.len()).rev().filter_map(|index| entry(index as u16)).collect();
        Self { bytes: Vec::new(), pool, indices, attribute_count: 0 }
    }

    /// Whatever is written came from the class file, so the pool has its text.
    fn index(&self, tag: Tag, text: Symbol) -> u16 {
        self.indices.get(&(tag as u8, text)).copied().unwrap_or(0)
    }

    fn halves<const N: usize>(&mut self, values: [u16; N]) {
        self.bytes.extend(values.into_iter().flat_map(u16::to_be_bytes));
    }

    fn word(&mut self, value: u32) {
        self.bytes.extend(value.to_be_bytes());
    }

    fn text(&mut self, text: Symbol) {
        self.halves([self.index(Tag::Utf8, text)]);
    }

    fn list<T>(&mut self, items: impl IntoIterator<Item = T>, mut write: impl FnMut(&mut Self, T)) {
        let items = Vec::from_iter(items);
        self.halves([items.len() as u16]);
        for item in items {
            write(self, item);
        }
    }

    fn indices(&mut self, indices: &[u16]) {
        self.list(indices, |writer, &index| writer.halves([index]));
    }

    fn attributes(&mut self, write: impl FnOnce(&mut Self)) {
        let (outer, start) = (std::mem::take(&mut self.attribute_count), self.bytes.len());
        self.halves([0]);
        write(self);
        let count = std::mem::replace(&mut self.attribute_count, outer);
        self.bytes[start..start + 2].copy_from_slice(&count.to_be_bytes());
    }

    fn attribute(&mut self, name: &str, is_present: bool, write: impl FnOnce(&mut Self)) {
        if !is_present {
            return;
        }
        self.attribute_count += 1;
        self.text(symbol(name));
        self.word(0);
        let start = self.bytes.len();
        write(self);
        let length = (self.bytes.len() - start) as u32;
        self.bytes[start - 4..start].copy_from_slice(&length.to_be_bytes());
    }

    fn raw_attribute(&mut self, name: &str, body: &[u8]) {
        self.attribute(name, !body.is_empty(), |writer| writer.bytes.extend(body));
    }

    fn text_attribute(&mut self, name: &str, text: Option<Symbol>) {
        self.attribute(name, text.is_some(), |writer| {
            if let Some(text) = text {
                writer.text(text);
            }
        });
    }

    fn pool(&mut self) {
        let pool = self.pool;
        self.halves([pool.tags.len() as u16]);
        for (index, &tag) in (0..=u16::MAX).zip(pool.tags.iter()).filter(|&(_, &tag)| tag != Tag::Unusable) {
            self.bytes.push(tag as u8);
            let (first, second) = pool.pair(index);
            match tag {
                Tag::Utf8 => self.list(pool.symbol(index).bytes(), |writer, &byte| writer.bytes.push(byte)),
                Tag::Integer | Tag::Float => self.word(pool.word(index)),
                Tag::Long | Tag::Double => self.bytes.extend(pool.double_word(index).to_be_bytes()),
                Tag::Class | Tag::String | Tag::MethodType => self.text(pool.symbol(index)),
                Tag::MethodHandle => self.bytes.extend([first as u8].into_iter().chain(second.to_be_bytes())),
                _ => self.halves([first, second]),
            }
        }
    }

    fn reflective(&mut self, reflective: &Reflective) {
        self.text_attribute("Signature", reflective.signature);
        self.annotations(reflective, &[]);
    }

    fn annotations(&mut self, reflective: &Reflective, of_parameters: &[u8]) {
        self.raw_attribute("RuntimeVisibleAnnotations", &reflective.annotations);
        self.raw_attribute("RuntimeVisibleParameterAnnotations", of_parameters);
        self.raw_attribute("RuntimeVisibleTypeAnnotations", &reflective.type_annotations);
    }

    fn field(&mut self, field: &Field) {
        self.halves([field.flags.0]);
        self.text(field.name);
        self.text(field.descriptor);
        self.attributes(|writer| {
            writer
                .attribute("ConstantValue", field.constant_value != 0, |writer| writer.halves([field.constant_value]));
            if let Some(reflective) = field.reflective {
                writer.reflective(&reflective);
            }
        });
    }

    fn method(&mut self, method: MethodId) {
        let body = method.body();
        let body = body.attributes.and_then(|attributes| attributes.with_subroutines).unwrap_or(body);
        self.halves([body.flags.0]);
        self.text(method.name);
        self.text(method.descriptor);
        self.attributes(|writer| {
            writer.attribute("Code", !body.code.is_empty(), |writer| writer.code(&body));
            let Some(more) = body.attributes else { return };
            writer.attribute("Exceptions", !more.exceptions.is_empty(), |writer| writer.indices(&more.exceptions));
            writer.raw_attribute("AnnotationDefault", &more.annotation_default);
            writer.attribute("MethodParameters", more.has_parameters, |writer| {
                writer.bytes.push(more.parameters.len() as u8);
                more.parameters.iter().for_each(|parameter| writer.halves([parameter.name, parameter.access_flags]));
            });
            writer.text_attribute("Signature", more.reflective.signature);
            writer.annotations(&more.reflective, &more.parameter_annotations);
        });
    }

    fn code(&mut self, body: &Body) {
        self.halves([body.max_stack, body.max_locals]);
        self.word(body.code.len() as u32);
        self.bytes.extend(bytecode(body));
        self.list(body.handlers.iter(), |writer, it| {
            writer.halves([it.start as u16, it.end as u16, it.handler as u16, it.catch_type]);
        });
        self.attributes(|writer| {
            writer.attribute("LineNumberTable", !body.lines.is_empty(), |writer| {
                writer.list(body.lines.iter(), |writer, line| writer.halves([line.start_pc, line.line_number]));
            });
            let Some(more) = body.attributes else { return };
            writer.raw_attribute("StackMapTable", &more.stack_map);
            writer.local_variables("LocalVariableTable", &more.local_variables);
            writer.local_variables("LocalVariableTypeTable", &more.local_variable_types);
        });
    }

    fn local_variables(&mut self, name: &str, variables: &[LocalVariable]) {
        self.attribute(name, !variables.is_empty(), |writer| {
            writer.list(variables, |writer, it| {
                writer.halves([it.start_pc, it.length, it.name, it.descriptor, it.index]);
            });
        });
    }

    fn class_attributes(&mut self, class: &ClassAttributes) {
        self.text_attribute("Signature", class.reflective.signature);
        self.text_attribute("SourceFile", class.source_file);
        self.raw_attribute("SourceDebugExtension", &class.source_debug_extension);
        self.annotations(&class.reflective, &[]);
        for enclosing in class.enclosing_method.iter() {
            self.attribute("EnclosingMethod", true, |writer| writer.halves([enclosing.class, enclosing.method]));
        }
        self.attribute("NestHost", class.nest_host != 0, |writer| writer.halves([class.nest_host]));
        self.attribute("NestMembers", !class.nest_members.is_empty(), |writer| writer.indices(&class.nest_members));
        self.attribute("PermittedSubclasses", class.is_sealed, |writer| writer.indices(&class.permitted_subclasses));
        self.attribute("Record", class.has_record_attribute, |writer| {
            writer.list(class.record_components.iter(), |writer, component| {
                writer.text(component.name);
                writer.text(component.descriptor);
                writer.attributes(|writer| writer.reflective(&component.reflective));
            });
        });
        let bootstraps = self.pool.bootstraps;
        self.attribute("BootstrapMethods", !bootstraps.is_empty(), |writer| {
            writer.list(bootstraps.iter(), |writer, bootstrap| {
                writer.halves([bootstrap.method]);
                writer.indices(&bootstrap.arguments);
            });
        });
        self.attribute("InnerClasses", !class.inner_classes.is_empty(), |writer| {
            writer.list(class.inner_classes.iter(), |writer, it| {
                writer.halves([it.inner_class, it.outer_class, it.inner_name, it.access_flags]);
            });
        });
    }
}
