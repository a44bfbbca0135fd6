//! The heap as the interface describes it: roots, and references of several kinds.

use bromo_engine::debugging::Stack;
use bromo_engine::heap_search::{HeapView, Root};
use bromo_engine::stack::stack_trace::Part;
use bromo_engine::{Handle, Thread};
use bromo_jdk::JavaThread;
use bromo_layout::{BasicType, ClassId, ClassKind, ClassState, FieldId, LoaderId};

use super::Info;
use crate::ids::Location;

/// Finding a slot takes a walk of the stack, so older frames report none.
const DEEPEST_WITH_SLOTS: usize = 256;
const NO_INDEX: i32 = -1;

/// `jvmtiHeapReferenceKind`
#[derive(Clone, Copy, PartialEq, Eq)]
#[repr(i32)]
pub enum Kind {
    Class = 1,
    Field,
    Element,
    Loader,
    ProtectionDomain = 6,
    Interface,
    StaticField,
    Constant,
    Superclass,
    JniGlobal = 21,
    SystemClass,
    StackLocal = 24,
    JniLocal,
    Thread,
    Other,
}

#[derive(Clone, Copy)]
pub(super) struct Frame<'s> {
    pub thread: Handle<'s>,
    pub thread_id: i64,
    pub depth: i32,
    pub location: Location,
}

#[derive(Clone, Copy)]
pub(super) struct Reference<'s> {
    pub kind: Kind,
    pub object: Handle<'s>,
    /// That of the field, element, constant or local.
    pub index: i32,
    pub frame: Option<Frame<'s>>,
}

impl<'s> Reference<'s> {
    fn new(kind: Kind, object: Handle<'s>) -> Self {
        Self { kind, object, index: NO_INDEX, frame: None }
    }

    pub fn info(self, tag_of: impl FnOnce(Handle) -> i64) -> Option<Info> {
        let index = self.index.into();
        let Some(Frame { thread, thread_id, depth, location }) = self.frame else {
            return (self.index != NO_INDEX).then_some([index, 0, 0, 0, 0, 0, 0, 0]);
        };
        Some([tag_of(thread), thread_id, depth.into(), location.method.0 as i64, location.index, index, 0, 0])
    }
}

pub(super) fn roots<'a>(heap: &HeapView<'a>) -> Vec<Reference<'a>> {
    let (thread, roots) = (heap.thread, heap.roots());
    let stacks: Vec<_> = heap.threads.iter().map(|&other| thread.activations_of(other, Part::All)).collect();
    let in_frame = |kind, object: Handle<'a>, index: usize, depth: usize| {
        let Some(owner) = thread.java_thread_of(&heap.threads[index]) else {
            return Reference::new(Kind::Other, object);
        };
        let activation = stacks[index].get(depth).copied();
        let location = activation.map(|activation| Location::of(thread, activation)).unwrap_or_default();
        let holds = |&slot: &u16| {
            let local = thread.local_in(Stack::Stopped(heap.threads[index], Part::All), depth, slot, &[]);
            local.is_ok_and(|value| value.object().is_some_and(|held| held.is_same(thread, object)))
        };
        let with_slots =
            activation.filter(|it| kind == Kind::StackLocal && !it.body.code.is_empty() && depth < DEEPEST_WITH_SLOTS);
        let slot = with_slots.and_then(|activation| (0..activation.body.max_locals).find(holds));
        let frame = Frame { thread: owner, thread_id: JavaThread(owner).id(thread), depth: depth as i32, location };
        Reference { kind, object, index: slot.map_or(NO_INDEX, i32::from), frame: Some(frame) }
    };
    let describe = |(root, object): (Root, Handle<'a>)| match (root, object.mirrored_class(thread)) {
        (Root::Thread(_), _) => Some(Reference::new(Kind::Thread, object)),
        (Root::Frame { thread, depth }, _) => Some(in_frame(Kind::StackLocal, object, thread, depth)),
        (Root::Local(thread), _) => Some(in_frame(Kind::JniLocal, object, thread, 0)),
        // What keeps an unloadable class is in the heap.
        (Root::Class, _) => None,
        (Root::Global, Some(class)) if class.loader == LoaderId::BOOT => {
            Some(Reference::new(Kind::SystemClass, object))
        }
        (Root::Global, _) => Some(Reference::new(Kind::JniGlobal, object)),
    };
    roots.into_iter().filter_map(describe).collect()
}

/// All fields of a class in the order that gives their indices: those of interfaces, and then from `Object` down.
fn numbered_fields(class: ClassId) -> impl Iterator<Item = (i32, FieldId)> {
    let own = |class: ClassId| class.fields.ids().filter(|field| !field.injected);
    let first = class.all_interfaces.iter().flat_map(|&interface| own(interface)).count() as i32;
    (first..).zip(Vec::from_iter(class.ancestry()).into_iter().rev().flat_map(own))
}

/// The fields that lie in an object, which for a class are its statics.
pub(super) fn fields(thread: &Thread, object: Handle) -> impl Iterator<Item = (Kind, i32, FieldId)> + use<> {
    let (kind, class) = match object.mirrored_class(thread) {
        Some(class) => (Kind::StaticField, class),
        None => (Kind::Field, object.class(thread)),
    };
    let lies_in = move |field: FieldId| match kind {
        Kind::StaticField => field.flags.is_static() && field.class == class && class.state() != ClassState::Loaded,
        _ => !field.flags.is_static(),
    };
    numbered_fields(class).filter(move |&(_, field)| lies_in(field)).map(move |(index, field)| (kind, index, field))
}

pub(super) fn is_whole_string(thread: &Thread, object: Handle) -> bool {
    let known = thread.vm.known();
    object.class(thread) == known.classes.string && object.get_object(thread, known.fields.string_value).is_some()
}

fn of_class<'s>(thread: &Thread<'s>, class: ClassId) -> impl Iterator<Item = Reference<'s>> {
    let (known, is_declared) = (thread.vm.known(), !class.is_array() && !class.is_primitive());
    let superclass = class.super_class.filter(|&superclass| superclass != known.classes.object);
    let single = [
        (Kind::Superclass, superclass.map(|superclass| thread.mirror(superclass))),
        (Kind::Loader, thread.loader_object(class.loader)),
        (Kind::ProtectionDomain, thread.mirror(class).get_object(thread, known.fields.class_protection_domain)),
    ];
    let interfaces =
        class.interfaces.items().iter().map(|&interface| (Kind::Interface, Some(thread.mirror(interface))));
    let declared =
        single.into_iter().chain(interfaces).filter_map(|(kind, object)| Some(Reference::new(kind, object?)));
    let constants = thread.resolved_constants(class).into_iter();
    let constants =
        constants.map(|(index, object)| Reference { index: index.into(), ..Reference::new(Kind::Constant, object) });
    declared.chain(constants).filter(move |_| is_declared)
}

pub(super) fn references<'s>(thread: &Thread<'s>, object: Handle<'s>) -> Vec<Reference<'s>> {
    let (class, indexed) =
        (object.class(thread), |kind, index, object| Reference { index, ..Reference::new(kind, object) });
    let mut all: Vec<_> = match object.mirrored_class(thread) {
        Some(mirrored) => of_class(thread, mirrored).collect(),
        None => vec![Reference::new(Kind::Class, thread.mirror(class))],
    };
    if class.kind == ClassKind::ObjectArray {
        let element = |index| Some(indexed(Kind::Element, index as i32, object.element(thread, index)?));
        all.extend((0..object.length(thread)).filter_map(element));
    }
    let references = fields(thread, object).filter(|(.., field)| field.basic_type == BasicType::Reference);
    all.extend(
        references
            .filter_map(|(kind, index, field)| Some(indexed(kind, index, object.get_value(thread, field).object()?))),
    );
    all
}
