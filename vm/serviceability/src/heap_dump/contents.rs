//! What a dump says: first names, classes and stacks, and then the heap.

use std::io::{self, Write};

use bromo_engine::classes::symbol;
use bromo_engine::heap_search::{HeapView, Referents, Root};
use bromo_engine::stack::stack_trace::{Activation, Part};
use bromo_engine::{Handle, Thread};
use bromo_layout::{BasicType, ClassId, ClassKind, FieldId, LoaderId, ObjectRef, Symbol};
use foldhash::{HashMap, HashSet};

use super::records::{Body, Entry, Id, Record, Writer, size_of_value};

/// The empty trace, which stands for the unknown place where an object was allocated.
const NO_TRACE: u32 = 1;
const NO_FRAME: u32 = u32::MAX;
const UNKNOWN_LINE: i32 = -1;
const NATIVE_LINE: i32 = -3;

/// Both count from one, and the traces of threads follow the empty one.
fn thread_serial(index: usize) -> u32 {
    index as u32 + 1
}

fn trace_serial(index: usize) -> u32 {
    NO_TRACE + thread_serial(index)
}

fn class_id(class: ClassId) -> Id {
    Id::of(class.mirror.contents())
}

fn id_of(thread: &Thread, object: Option<Handle>) -> Id {
    object.map_or(Id::NONE, |object| Id::of(object.bits(thread)))
}

/// What a field holds. It makes no handle, since a dump reads all of them in one scope.
fn bits_of(thread: &Thread, object: Handle, field: FieldId) -> u64 {
    if field.basic_type != BasicType::Reference {
        return object.get_value(thread, field).to_bits(thread);
    }
    assert!(object.has_field(thread, field));
    // SAFETY: the object has the field, and a reference takes 32 bits.
    unsafe { object.get_at::<u32>(thread, field.offset) }.into()
}

fn push_value(body: &mut Body, thread: &Thread, object: Handle, field: FieldId) {
    let bits = bits_of(thread, object, field);
    match field.basic_type {
        BasicType::Reference => body.id(Id::of(bits as u32)),
        primitive => body.bytes(&bits.to_be_bytes()[size_of::<u64>() - size_of_value(primitive)..]),
    };
}

struct Dump<'a> {
    heap: &'a HeapView<'a>,
    writer: Writer<'a>,
    texts: HashSet<Symbol>,
    class_serials: HashMap<ClassId, u32>,
    /// The references that every `java.lang.Class` has. The format has no place for them but among the statics.
    mirror_fields: Vec<(Symbol, FieldId)>,
    frames: u64,
}

impl Dump<'_> {
    fn text(&mut self, text: Symbol) -> io::Result<Id> {
        if self.texts.insert(text) {
            self.writer.record(Record::Text, Body::default().id(text).bytes(text.bytes()))?;
        }
        Ok(text.into())
    }

    fn declare_class(&mut self, class: ClassId) -> io::Result<()> {
        class.fields.iter().try_for_each(|field| self.text(field.name).map(drop))?;
        let (name, serial) = (self.text(class.name)?, self.class_serials.len() as u32 + 1);
        self.class_serials.insert(class, serial);
        self.writer.record(Record::LoadedClass, Body::default().u32(serial).id(class_id(class)).u32(NO_TRACE).id(name))
    }

    fn frame(&mut self, Activation { body, bci }: Activation) -> io::Result<Id> {
        let file = body.source_file().unwrap_or_else(|| symbol("Unknown Source"));
        let line = if body.flags.is_native() { NATIVE_LINE } else { body.line_at(bci).map_or(UNKNOWN_LINE, i32::from) };
        self.frames += 1;
        let mut record = Body::default();
        record.id(Id(self.frames));
        for text in [body.method.name, body.method.descriptor, file] {
            record.id(self.text(text)?);
        }
        record.u32(self.class_serials.get(&body.class).copied().unwrap_or_default()).u32(line as u32);
        self.writer.record(Record::Frame, &record).map(|()| Id(self.frames))
    }

    fn traces(&mut self) -> io::Result<()> {
        self.writer.record(Record::Trace, Body::default().u32(NO_TRACE).u32(0).u32(0))?;
        for (index, other) in self.heap.threads.iter().enumerate() {
            let (activations, mut record) = (self.heap.thread.activations_of(*other, Part::All), Body::default());
            record.u32(trace_serial(index)).u32(thread_serial(index)).u32(activations.len() as u32);
            for activation in activations {
                record.id(self.frame(activation)?);
            }
            self.writer.record(Record::Trace, &record)?;
        }
        Ok(())
    }

    fn class(&mut self, class: ClassId) -> io::Result<()> {
        let (thread, mirror) = (self.heap.thread, self.heap.thread.mirror(class));
        let (statics, fields): (Vec<_>, Vec<_>) = class.fields.ids().partition(|field| field.flags.is_static());
        let size = class.instance_fields().map(|field| size_of_value(field.basic_type)).sum::<usize>();
        let is_set = |(_, field): &(Symbol, FieldId)| bits_of(thread, mirror, *field) != 0;
        let statics = statics.into_iter().map(|field| (field.name, field));
        let statics = statics.chain(self.mirror_fields.iter().copied().filter(is_set));
        let statics: Vec<_> = statics.take(u16::MAX.into()).collect();

        let body = self.writer.entry(Entry::Class)?;
        body.id(class_id(class)).u32(NO_TRACE).id(class.super_class.map_or(Id::NONE, class_id));
        body.id(id_of(thread, thread.loader_object(class.loader)));
        // The signers and the protection domain are among the statics, and two more places are reserved.
        (0..4).for_each(|_| _ = body.id(Id::NONE));
        let constants = 0;
        body.u32(size as u32).u16(constants).u16(statics.len() as u16);
        for (name, field) in statics {
            push_value(body.id(name).basic_type(field.basic_type), thread, mirror, field);
        }
        body.u16(fields.len() as u16);
        fields.iter().for_each(|field| _ = body.id(field.name).basic_type(field.basic_type));
        Ok(())
    }

    fn root(&mut self, root: Root, object: Handle) -> io::Result<()> {
        let (id, threads) = (id_of(self.heap.thread, Some(object)), self.heap.threads);
        let is_java_thread = |index: usize| self.heap.thread.java_thread_of(&threads[index]).is_some();
        let class = object.mirrored_class(self.heap.thread).filter(|class| self.class_serials.contains_key(class));
        match root {
            Root::Thread(index) => {
                self.writer.entry(Entry::ThreadRoot)?.id(id).u32(thread_serial(index)).u32(trace_serial(index))
            }
            Root::Frame { thread, depth } if is_java_thread(thread) => {
                self.writer.entry(Entry::FrameRoot)?.id(id).u32(thread_serial(thread)).u32(depth as u32)
            }
            Root::Local(thread) if is_java_thread(thread) => {
                self.writer.entry(Entry::LocalRoot)?.id(id).u32(thread_serial(thread)).u32(NO_FRAME)
            }
            // What keeps an unloadable class is in the heap, and an analyser must find it there.
            Root::Class => return Ok(()),
            _ if class.is_some_and(|class| class.loader == LoaderId::BOOT) => {
                self.writer.entry(Entry::ClassRoot)?.id(id)
            }
            _ => self.writer.entry(Entry::GlobalRoot)?.id(id).id(Id::NONE),
        };
        Ok(())
    }

    fn instance(&mut self, object: Handle) -> io::Result<()> {
        let (thread, class) = (self.heap.thread, object.class(self.heap.thread));
        let size = class.instance_fields().map(|field| size_of_value(field.basic_type)).sum::<usize>();
        let body = self.writer.entry(Entry::Instance)?;
        body.id(id_of(thread, Some(object))).u32(NO_TRACE).id(class_id(class)).u32(size as u32);
        class.instance_fields().for_each(|field| push_value(body, thread, object, field));
        Ok(())
    }

    fn array(&mut self, array: Handle) -> io::Result<()> {
        let (thread, class, writer) = (self.heap.thread, array.class(self.heap.thread), &mut self.writer);
        let length = array.length(thread).min(Writer::most_elements(class.element_type));
        if length < array.length(thread) {
            log::warn!(target: "gc", "The heap dump has only the first {length} elements of a {class}");
        }
        let id = id_of(thread, Some(array));
        if class.kind == ClassKind::ObjectArray {
            writer.entry(Entry::ObjectArray)?.id(id).u32(NO_TRACE).u32(length as u32).id(class_id(class));
            // SAFETY: the world is stopped.
            let slots = unsafe { array.raw(thread) }.packed_slots();
            return writer.elements(
                slots[..length].iter().map(|slot| Id::of(slot.load().map_or(0, ObjectRef::bits)).0.to_be_bytes()),
            );
        }
        writer.entry(Entry::PrimitiveArray)?.id(id).u32(NO_TRACE).u32(length as u32).basic_type(class.element_type);
        match size_of_value(class.element_type) {
            1 => writer.elements(array.elements::<u8>(thread).part(0..length).iter().map(|it| it.to_be_bytes())),
            2 => writer.elements(array.elements::<u16>(thread).part(0..length).iter().map(|it| it.to_be_bytes())),
            4 => writer.elements(array.elements::<u32>(thread).part(0..length).iter().map(|it| it.to_be_bytes())),
            _ => writer.elements(array.elements::<u64>(thread).part(0..length).iter().map(|it| it.to_be_bytes())),
        }
    }

    fn object(&mut self, object: Handle) -> io::Result<()> {
        let thread = self.heap.thread;
        match object.mirrored_class(thread) {
            Some(class) if self.class_serials.contains_key(&class) => Ok(()),
            _ if object.class(thread).is_array() => self.array(object),
            _ => self.instance(object),
        }
    }
}

pub(super) fn write<'a>(heap: &'a HeapView<'a>, output: &'a mut dyn Write) -> io::Result<()> {
    // The roots come first, so that they do not include the handles that are made below.
    let mut roots = heap.roots();
    roots.sort_by_key(|(root, _)| !matches!(root, Root::Thread(_)));
    let mut classes = heap.thread.loaded_classes();
    classes.retain(|class| !class.is_primitive() && !class.mirror.is_empty());
    let references = heap.thread.vm.known().classes.class.instance_fields();
    let references = references.filter(|field| field.basic_type == BasicType::Reference);
    let mirror_fields: Vec<_> = references.map(|field| (symbol(format!("<{}>", field.name)), field)).collect();

    let (texts, class_serials) = Default::default();
    let mut dump = Dump { heap, writer: Writer::new(output)?, texts, class_serials, mirror_fields, frames: 0 };
    dump.mirror_fields.clone().into_iter().try_for_each(|(name, _)| dump.text(name).map(drop))?;
    classes.iter().try_for_each(|&class| dump.declare_class(class))?;
    dump.traces()?;
    classes.iter().try_for_each(|&class| dump.class(class))?;
    heap.for_each_object(Referents::Followed, |object| dump.object(object))?;
    roots.into_iter().try_for_each(|(root, object)| dump.root(root, object))?;
    dump.writer.finish()
}
