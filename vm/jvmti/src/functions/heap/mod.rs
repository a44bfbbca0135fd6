//! The functions that walk the heap. Their callbacks run while the world is stopped.
//!
//! A walk finds what is reachable or tagged. To an agent, any other object has been collected already.

mod graph;
pub mod original;

use bromo_engine::heap_search::{HeapView, Traversal};
use bromo_engine::{Handle, Thread};
use bromo_layout::{Address, BasicType, ClassId, ClassKind};
use graph::{Kind, Reference};

use crate::arguments::Pointer;
use crate::environment::Jvmti;
use crate::error::{Code, Outcome};

const VISIT_OBJECTS: i32 = 0x100;
const ABORT: i32 = 0x8000;

/// A callback has ended the walk, or it has failed.
struct Stop(Outcome);

type Step<T = ()> = Result<T, Stop>;

/// An object as a callback sees it.
#[derive(Clone, Copy)]
struct Described<'s> {
    object: Handle<'s>,
    class_tag: i64,
    size: i64,
    tag: i64,
    /// -1 unless it is an array.
    length: i32,
}

#[derive(Clone, Copy)]
struct Tags(Jvmti);

impl Tags {
    fn of(self, thread: &Thread, object: Handle) -> i64 {
        self.0.tags.lock().get(thread, object)
    }

    fn describe<'s>(self, thread: &Thread, object: Handle<'s>) -> Described<'s> {
        let class = object.class(thread);
        let length = if class.is_array() { object.length(thread) as i32 } else { -1 };
        let (class_tag, tag) = (self.of(thread, thread.mirror(class)), self.of(thread, object));
        Described { object, class_tag, size: object.size(thread).0 as i64, tag, length }
    }

    /// Lends a callback the object's tag, which it may change.
    fn lend<R>(self, thread: &Thread, object: Handle, call: impl FnOnce(*mut i64) -> R) -> Step<R> {
        let old = self.of(thread, object);
        let mut tag = old;
        let result = call(&raw mut tag);
        if tag != old {
            self.0.tags.lock().set(thread, object, tag).map_err(|code| Stop(Err(code)))?;
        }
        Ok(result)
    }
}

fn walk(thread: &mut Thread, work: impl FnOnce(&HeapView) -> Step) -> Outcome {
    thread.inspect_heap(work).or_else(|Stop(outcome)| outcome)
}

fn for_each_object(heap: &HeapView, tags: Tags, mut visit: impl FnMut(&Thread, Handle) -> Step) -> Step {
    let (mut traversal, tagged) = (Traversal::new(heap), tags.0.tags.lock().find(heap.thread, |_| true));
    heap.roots()
        .into_iter()
        .map(|(_, root)| root)
        .chain(tagged.into_iter().map(|it| it.0))
        .for_each(|it| traversal.add(it));
    traversal.run(|thread, traversal, object| {
        traversal.add_all_of(object);
        visit(thread, object)
    })
}

/// `jvmtiHeapReferenceInfo`
type Info = [i64; 8];

/// The start of `jvmtiHeapCallbacks`.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct Callbacks {
    object: Option<extern "C" fn(i64, i64, *mut i64, i32, Address) -> i32>,
    reference: Option<ReferenceCallback>,
    field: Option<extern "C" fn(Kind, &Info, i64, *mut i64, u64, i32, Address) -> i32>,
    array: Option<extern "C" fn(i64, i64, *mut i64, i32, i32, *const u8, Address) -> i32>,
    string: Option<extern "C" fn(i64, i64, *mut i64, *const u16, i32, Address) -> i32>,
}

type ReferenceCallback = extern "C" fn(Kind, Option<&Info>, i64, i64, i64, *mut i64, *mut i64, i32, Address) -> i32;

struct Walk {
    tags: Tags,
    filter: i32,
    class: Option<ClassId>,
    callbacks: Callbacks,
    data: Address,
}

impl Walk {
    fn new(
        thread: &Thread,
        environment: Jvmti,
        filter: i32,
        class: Option<Handle>,
        callbacks: Callbacks,
        data: Address,
    ) -> Outcome<Self> {
        let class = class.map(|mirror| mirror.mirrored_class(thread).ok_or(Code::INVALID_CLASS)).transpose()?;
        Ok(Self { tags: Tags(environment), filter, class, callbacks, data })
    }

    /// `None` if the agent does not want to hear of it.
    fn describe<'s>(&self, thread: &Thread, object: Handle<'s>) -> Option<Described<'s>> {
        const TAGGED: i32 = 4;
        const UNTAGGED: i32 = 8;
        const CLASS_SHIFT: i32 = 2;
        if self.class.is_some_and(|class| class != object.class(thread)) {
            return None;
        }
        let (described, bit) = (self.tags.describe(thread, object), |tag| if tag == 0 { UNTAGGED } else { TAGGED });
        (self.filter & (bit(described.tag) | bit(described.class_tag) << CLASS_SHIFT) == 0).then_some(described)
    }

    /// Returns the callback's flags.
    fn call(&self, thread: &Thread, object: Handle, call: impl FnOnce(*mut i64) -> i32) -> Step<i32> {
        Some(self.tags.lend(thread, object, call)?).filter(|flags| flags & ABORT == 0).ok_or(Stop(Ok(())))
    }

    /// Its primitive fields, elements or characters.
    fn report_primitives(&self, thread: &Thread, object: Handle) -> Step {
        let (Callbacks { field, array, string, .. }, class) = (self.callbacks, object.class(thread));
        if let Some(callback) = field {
            for (kind, index, field) in
                graph::fields(thread, object).filter(|it| it.2.basic_type != BasicType::Reference)
            {
                let Some(Described { class_tag, .. }) = self.describe(thread, object) else { break };
                let (bits, letter) = (object.get_value(thread, field).to_bits(thread), field.basic_type.descriptor());
                let info = [index.into(), 0, 0, 0, 0, 0, 0, 0];
                self.call(thread, object, |tag| callback(kind, &info, class_tag, tag, bits, letter.into(), self.data))?;
            }
        }
        let Some(Described { class_tag, size, length, .. }) = self.describe(thread, object) else { return Ok(()) };
        if let Some(callback) = array.filter(|_| class.kind == ClassKind::PrimitiveArray) {
            let (letter, elements) = (class.element_type.descriptor().into(), object.elements::<u8>(thread).as_ptr());
            self.call(thread, object, |tag| callback(class_tag, size, tag, length, letter, elements, self.data))?;
        }
        if let Some(callback) = string.filter(|_| graph::is_whole_string(thread, object)) {
            let units: Vec<u16> = object.string_units(thread).collect();
            self.call(thread, object, |tag| {
                callback(class_tag, size, tag, units.as_ptr(), units.len() as i32, self.data)
            })?;
        }
        Ok(())
    }

    /// Returns whether to follow it. A root has no referrer.
    fn report_reference(&self, thread: &Thread, referrer: Option<Handle>, reference: Reference) -> Step<bool> {
        let described = self.describe(thread, reference.object);
        let Some((callback, Described { object, class_tag, size, length, .. })) =
            self.callbacks.reference.zip(described)
        else {
            return Ok(true);
        };
        let info = reference.info(|owner| self.tags.of(thread, owner));
        let referrer_class_tag = referrer.map_or(0, |referrer| self.tags.describe(thread, referrer).class_tag);
        let call = |tag, referrer_tag| {
            callback(
                reference.kind,
                info.as_ref(),
                class_tag,
                referrer_class_tag,
                size,
                tag,
                referrer_tag,
                length,
                self.data,
            )
        };
        let flags = match referrer {
            None => self.call(thread, object, |tag| call(tag, std::ptr::null_mut()))?,
            Some(referrer) if referrer.is_same(thread, object) => self.call(thread, object, |tag| call(tag, tag))?,
            Some(referrer) => {
                self.tags.lend(thread, referrer, |own| self.call(thread, object, |tag| call(tag, own)))??
            }
        };
        Ok(flags & VISIT_OBJECTS != 0)
    }
}

/// Follows the references for which `report` returns true, from `start` or else from the roots.
fn follow(
    heap: &HeapView,
    start: Option<Handle>,
    mut report: impl FnMut(&Thread, Option<Handle>, Reference) -> Step<bool>,
    mut visit: impl FnMut(&Thread, Handle) -> Step,
) -> Step {
    let mut traversal = Traversal::new(heap);
    match start {
        Some(start) => traversal.add(start),
        None => {
            for root in graph::roots(heap) {
                if report(heap.thread, None, root)? {
                    traversal.add(root.object);
                }
            }
        }
    }
    traversal.run(|thread, traversal, object| {
        for reference in graph::references(thread, object) {
            if report(thread, Some(object), reference)? {
                traversal.add(reference.object);
            }
        }
        visit(thread, object)
    })
}

pub fn follow_references(
    thread: &mut Thread,
    environment: Jvmti,
    filter: i32,
    class: Option<Handle>,
    start: Option<Handle>,
    callbacks: Pointer<Callbacks>,
    data: Address,
) -> Outcome {
    let own = Walk::new(thread, environment, filter, class, callbacks.first()?, data)?;
    let report = |thread: &Thread, referrer: Option<Handle>, it: Reference| own.report_reference(thread, referrer, it);
    walk(thread, |heap| follow(heap, start, report, |thread, object| own.report_primitives(thread, object)))
}

pub fn iterate(
    thread: &mut Thread,
    environment: Jvmti,
    filter: i32,
    class: Option<Handle>,
    callbacks: Pointer<Callbacks>,
    data: Address,
) -> Outcome {
    let own = Walk::new(thread, environment, filter, class, callbacks.first()?, data)?;
    let visit = |thread: &Thread, object: Handle| {
        let Some(Described { class_tag, size, length, .. }) = own.describe(thread, object) else { return Ok(()) };
        if let Some(callback) = own.callbacks.object {
            own.call(thread, object, |tag| callback(class_tag, size, tag, length, data))?;
        }
        own.report_primitives(thread, object)
    };
    walk(thread, |heap| for_each_object(heap, own.tags, visit))
}
