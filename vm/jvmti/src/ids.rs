//! `jmethodID`s. An agent may keep one after its class is unloaded, so each is checked before it is followed.
//!
//! An id is that of the method, as in JNI. For an obsolete method, the high half also has the id of the body.

use std::sync::{LazyLock, Once};

use bromo_classfile::bytecode::{self, op};
use bromo_engine::stack::stack_trace::Activation;
use bromo_engine::{Thread, Vm};
use bromo_layout::{Body, BodyId, ClassId, MethodId, Pool, Strength, Tag};
use bromo_objects::{Global, HandleScope};
use foldhash::HashMap;
use parking_lot::Mutex;

#[derive(Clone, Copy, Default, PartialEq, Eq, Hash)]
#[repr(transparent)]
pub(crate) struct JMethod(pub usize);

/// `jvmtiFrameInfo`
#[derive(Clone, Copy, Default)]
#[repr(C)]
pub(crate) struct Location {
    pub method: JMethod,
    /// The index that the class file has, or -1 in a native method.
    pub index: i64,
}

/// The methods of the loaded classes, from the first time that an id is checked.
static METHODS: LazyLock<Mutex<HashMap<JMethod, MethodId>>> = LazyLock::new(Mutex::default);
/// The obsolete bodies that agents have been told of.
static OBSOLETE: LazyLock<Mutex<HashMap<JMethod, WeakBody>>> = LazyLock::new(Mutex::default);

/// A body, and a weak reference to its anchor if it has one.
type WeakBody = (BodyId, Option<Global>);

impl From<MethodId> for JMethod {
    fn from(method: MethodId) -> Self {
        Self(method.bits() as usize)
    }
}

impl JMethod {
    pub fn of(thread: &Thread, body: BodyId) -> Self {
        if !is_obsolete(&body) {
            return body.method.into();
        }
        let id = Self((body.bits() as usize) << 32 | body.method.bits() as usize);
        let anchor = thread.hold_body(body).map(|anchor| thread.new_cell(Some(anchor), Strength::Weak));
        if let Ok(anchor) = anchor.transpose() {
            // SAFETY: the cell has just been made.
            let anchor = anchor.map(|cell| unsafe { Global::from_cell(cell) });
            let replaced = OBSOLETE.lock().insert(id, (body, anchor));
            replaced.and_then(|(_, anchor)| anchor).into_iter().for_each(Global::free);
        }
        id
    }

    /// It stays in memory until the current scope ends.
    pub fn body(self, thread: &Thread) -> Option<BodyId> {
        if self.0 > u32::MAX as usize {
            let obsolete = OBSOLETE.lock();
            let (body, anchor) = obsolete.get(&self)?;
            return anchor.as_ref().is_none_or(|anchor| anchor.get(thread).is_some()).then_some(*body);
        }
        follow_classes(thread.vm);
        let find = || METHODS.lock().get(&self).copied();
        let method = find().or_else(|| {
            thread.loaded_classes().into_iter().for_each(note_class);
            find()
        })?;
        let body = method.body();
        (body.anchor().is_none() || thread.hold_body(body).is_some()).then_some(body)
    }
}

impl Location {
    pub fn of(thread: &Thread, Activation { body, bci }: Activation) -> Self {
        let index = if body.flags.is_native() { -1 } else { body.original_bci(bci).into() };
        Self { method: JMethod::of(thread, body), index }
    }
}

fn methods_of(class: ClassId) -> impl Iterator<Item = MethodId> {
    let added = class.version.load().map(|version| version.added_methods).unwrap_or_default();
    class.methods.ids().chain(added.items().iter().copied())
}

fn note_class(class: ClassId) {
    METHODS.lock().extend(methods_of(class).map(|method| (method.into(), method)));
}

fn follow_classes(vm: &Vm) {
    static SUBSCRIPTIONS: Once = Once::new();
    SUBSCRIPTIONS.call_once(|| {
        vm.events.class_loaded.subscribe(|loaded| note_class(loaded.class));
        vm.events.class_unloaded.subscribe(|unloaded| {
            let mut methods = METHODS.lock();
            methods_of(unloaded.class).for_each(|method| _ = methods.remove(&method.into()));
        });
    });
}

/// The body as the class file has it, before its subroutines were inlined.
pub(crate) fn as_declared(body: &Body) -> &Body {
    body.attributes.and_then(|attributes| attributes.with_subroutines).map_or(body, |original| original.get())
}

/// A body that a redefinition has replaced is not obsolete if the new one differs only in its constant pool.
pub(crate) fn is_obsolete(body: &Body) -> bool {
    body.is_deleted() || body.is_obsolete() && !is_equivalent(as_declared(body), as_declared(body.method.body().get()))
}

fn is_equivalent(old: &Body, new: &Body) -> bool {
    let is_same_at = |bci: u32| {
        let Some((_, end)) = bytecode::decode(&old.code, bci) else { return false };
        let [first, second] = [old, new].map(|body| &body.code[bci as usize..end as usize]);
        match (pool_index(first), pool_index(second)) {
            (Some(one), Some(other)) => first[0] == second[0] && is_same_constant((&old.pool, one), (&new.pool, other)),
            _ => first == second,
        }
    };
    old.code.len() == new.code.len() && bytecode::instructions(&old.code).all(|(bci, _)| is_same_at(bci))
}

fn pool_index(instruction: &[u8]) -> Option<u16> {
    match *instruction {
        [op::LDC, index] => Some(index.into()),
        [op::LDC_W | op::LDC2_W | op::GETSTATIC..=op::NEW, high, low, ..]
        | [op::ANEWARRAY | op::CHECKCAST | op::INSTANCEOF | op::MULTIANEWARRAY, high, low, ..] => {
            Some(u16::from_be_bytes([high, low]))
        }
        _ => None,
    }
}

fn is_same_constant((old, one): (&Pool, u16), (new, other): (&Pool, u16)) -> bool {
    let is_same = |one, other| is_same_constant((old, one), (new, other));
    let ((first, second), (new_first, new_second)) = (old.pair(one), new.pair(other));
    old.tag(one) == new.tag(other)
        && match old.tag(one) {
            Tag::Long | Tag::Double => old.double_word(one) == new.double_word(other),
            Tag::Field | Tag::Method | Tag::InterfaceMethod | Tag::NameAndType => {
                is_same(first, new_first) && is_same(second, new_second)
            }
            Tag::MethodHandle => first == new_first && is_same(second, new_second),
            // The arguments of a dynamic constant may lead back to it, so only a call site's are compared.
            Tag::Dynamic => is_same(second, new_second),
            Tag::InvokeDynamic => {
                let (one, other) = (&old.bootstraps[usize::from(first)], &new.bootstraps[usize::from(new_first)]);
                let mut arguments = one.arguments.iter().zip(other.arguments.iter());
                is_same(second, new_second)
                    && is_same(one.method, other.method)
                    && one.arguments.len() == other.arguments.len()
                    && arguments.all(|(&one, &other)| is_same(one, other))
            }
            _ => old.word(one) == new.word(other),
        }
}
