//! The walks of the interface's first version.

use bromo_engine::{Handle, Thread};
use bromo_layout::{Address, ClassId};

use super::graph::{Kind, Reference};
use super::{Described, Step, Stop, Tags, follow, for_each_object, walk};
use crate::arguments::{Plain, Words};
use crate::environment::Jvmti;
use crate::error::{Code, Outcome, require};
use crate::ids::JMethod;

type ObjectCallback = extern "C" fn(i64, i64, *mut i64, Address) -> i32;
type RootCallback = extern "C" fn(i32, i64, i64, *mut i64, Address) -> i32;
type StackCallback = extern "C" fn(i32, i64, i64, *mut i64, i64, i32, JMethod, i32, Address) -> i32;
type ReferenceCallback = extern "C" fn(Kind, i64, i64, *mut i64, i64, i32, Address) -> i32;

macro_rules! callbacks {
    ($($type:ty),*) => {$(
        impl Plain for Option<$type> {
            fn take(words: &mut Words) -> Outcome<Self> {
                // SAFETY: the contract of `Words`.
                Ok(unsafe { std::mem::transmute::<usize, Self>(words.next().0) })
            }
        }
    )*};
}

callbacks!(ObjectCallback, RootCallback, StackCallback, ReferenceCallback);

/// Whether a `jvmtiIterationControl` says to follow the object's references.
fn goes_on(control: i32) -> Step<bool> {
    const ABORT: i32 = 0;
    const CONTINUE: i32 = 1;
    if control == ABORT { Err(Stop(Ok(()))) } else { Ok(control == CONTINUE) }
}

pub fn over_instances(
    thread: &mut Thread,
    environment: Jvmti,
    class: ClassId,
    filter: i32,
    callback: Option<ObjectCallback>,
    data: Address,
) -> Outcome {
    const TAGGED: i32 = 1;
    const UNTAGGED: i32 = 2;
    require((TAGGED..=TAGGED | UNTAGGED).contains(&filter), Code::ILLEGAL_ARGUMENT)?;
    let (tags, callback) = (Tags(environment), callback.ok_or(Code::NULL_POINTER)?);
    let visit = |thread: &Thread, object: Handle| {
        let Described { class_tag, size, tag, .. } = tags.describe(thread, object);
        if object.is_instance_of(thread, class) && filter & if tag == 0 { UNTAGGED } else { TAGGED } != 0 {
            goes_on(tags.lend(thread, object, |tag| callback(class_tag, size, tag, data))?)?;
        }
        Ok(())
    };
    walk(thread, |heap| for_each_object(heap, tags, visit))
}

pub fn over_heap(
    thread: &mut Thread,
    environment: Jvmti,
    filter: i32,
    callback: Option<ObjectCallback>,
    data: Address,
) -> Outcome {
    over_instances(thread, environment, thread.vm.known().classes.object, filter, callback, data)
}

#[derive(Clone, Copy)]
struct Callbacks {
    tags: Tags,
    root: Option<RootCallback>,
    stack: Option<StackCallback>,
    reference: Option<ReferenceCallback>,
    data: Address,
}

impl Callbacks {
    fn report(self, thread: &Thread, referrer: Option<Handle>, reference: Reference) -> Step<bool> {
        /// What the later version has added to the numbers of the kinds of root.
        const ROOT_OFFSET: i32 = 20;
        let (Self { tags, data, .. }, Reference { kind, object, index, frame }) = (self, reference);
        let (Described { class_tag, size, .. }, root_kind) = (tags.describe(thread, object), kind as i32 - ROOT_OFFSET);
        let control = match (referrer, frame, self.reference, self.stack, self.root) {
            (Some(referrer), _, Some(callback), ..) => {
                // This version counts a superclass as a class.
                let kind = if kind == Kind::Superclass { Kind::Class } else { kind };
                let referrer = tags.of(thread, referrer);
                tags.lend(thread, object, |tag| callback(kind, class_tag, size, tag, referrer, index, data))?
            }
            (None, Some(frame), _, Some(callback), _) => {
                let (owner, depth, method) = (tags.of(thread, frame.thread), frame.depth, frame.location.method);
                tags.lend(thread, object, |tag| {
                    callback(root_kind, class_tag, size, tag, owner, depth, method, index, data)
                })?
            }
            (None, None, _, _, Some(callback)) => {
                tags.lend(thread, object, |tag| callback(root_kind, class_tag, size, tag, data))?
            }
            _ => return Ok(self.reference.is_some()),
        };
        Ok(goes_on(control)? && self.reference.is_some())
    }

    fn follow(self, thread: &mut Thread, start: Option<Handle>) -> Outcome {
        walk(thread, |heap| {
            follow(heap, start, |thread, referrer, it| self.report(thread, referrer, it), |_, _| Ok(()))
        })
    }
}

pub fn over_reachable(
    thread: &mut Thread,
    environment: Jvmti,
    root: Option<RootCallback>,
    stack: Option<StackCallback>,
    reference: Option<ReferenceCallback>,
    data: Address,
) -> Outcome {
    Callbacks { tags: Tags(environment), root, stack, reference, data }.follow(thread, None)
}

pub fn over_reachable_from(
    thread: &mut Thread,
    environment: Jvmti,
    start: Handle,
    reference: Option<ReferenceCallback>,
    data: Address,
) -> Outcome {
    require(reference.is_some(), Code::NULL_POINTER)?;
    Callbacks { tags: Tags(environment), root: None, stack: None, reference, data }.follow(thread, Some(start))
}
