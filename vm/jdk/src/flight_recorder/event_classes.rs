//! The classes of events. Each gets some members as it is defined, and the library gives those their code later.

use std::sync::LazyLock;

use bromo_classfile::extension::{Extensible, NewMember};
use bromo_engine::errors::Error;
use bromo_engine::{Handle, JavaResult, Thread, Vm, classes};
use bromo_layout::{AccessFlags, BasicType, ClassId, ClassState, FieldId, LoaderId, Symbol};
use foldhash::{HashMap, HashSet};
use parking_lot::{Mutex, MutexGuard};

use super::{JVM, loaded};
use crate::release;
use crate::release::Release;

const BASE: &str = "jdk/internal/event/Event";
const PUBLIC_BASE: &str = "jdk/jfr/Event";
/// The ids below this are those of the VM's own types.
const FIRST_TYPE_ID: u64 = 500;

const fn method(name: &'static str, descriptor: &'static str) -> NewMember<'static> {
    NewMember { flags: AccessFlags::PUBLIC | AccessFlags::SYNTHETIC, name, descriptor }
}

const METHODS: [NewMember; 5] = [
    method("begin", "()V"),
    method("end", "()V"),
    method("commit", "()V"),
    method("isEnabled", "()Z"),
    method("shouldCommit", "()Z"),
];

/// Events that a program makes at run time have this too.
const SETTER: NewMember = method("set", "(ILjava/lang/Object;)V");

#[derive(Default)]
struct Registry {
    type_ids: HashMap<ClassId, u64>,
    issued: u64,
    /// Those that have had their chance to register themselves.
    considered: HashSet<ClassId>,
    instrumented: HashSet<ClassId>,
    unloaded: u64,
}

fn registry() -> MutexGuard<'static, Registry> {
    static REGISTRY: LazyLock<Mutex<Registry>> = LazyLock::new(|| {
        Vm::get().events.class_unloaded.subscribe(|unloaded| {
            let mut registry = registry();
            registry.unloaded += u64::from(registry.type_ids.remove(&unloaded.class).is_some());
            registry.considered.remove(&unloaded.class);
            registry.instrumented.remove(&unloaded.class);
        });
        Mutex::default()
    });
    REGISTRY.lock()
}

/// Whether the ancestor at this depth below `Object` is the JDK's class of that name.
fn descends_from(class: ClassId, depth: usize, name: &str) -> bool {
    class.display[depth].is_some_and(|ancestor| ancestor.loader == LoaderId::BOOT && ancestor.name.is(name))
}

/// An archive may have loaded the recorder's classes for a program that does not use them this time.
fn is_recorder_in_use() -> bool {
    !crate::jdk().settings.is_dumping && loaded(JVM).is_some_and(|class| class.state() > ClassState::Linked)
}

fn is_event(class: ClassId) -> bool {
    descends_from(class, 1, BASE) && !class.flags.is_abstract()
}

/// The class file with the members that the library expects. `None` unless it is that of an event.
pub(crate) fn extend(bytes: &[u8], name: Symbol, is_abstract: bool, superclass: ClassId) -> Option<Vec<u8>> {
    if !descends_from(superclass, 1, BASE) {
        return None;
    }
    if is_abstract {
        return Some(
            Extensible::new(bytes)
                .filter(|_| name.is(PUBLIC_BASE))?
                .with_overridable(&[&METHODS[..], &[SETTER]].concat()),
        );
    }
    with_members(bytes, release(), descends_from(superclass, 2, PUBLIC_BASE))
}

/// What a VM of that release makes of the class file if it is an event of `java.base`, and if it is any other event.
pub fn extended_forms(bytes: &[u8], release: u32) -> impl Iterator<Item = Vec<u8>> {
    [false, true].into_iter().filter_map(move |is_public| with_members(bytes, Release::numbered(release)?, is_public))
}

fn with_members(bytes: &[u8], release: &Release, is_public: bool) -> Option<Vec<u8>> {
    let (field, descriptor) = release.recorder.configuration;
    // The events of `java.base` cannot name the classes of `jdk.jfr`.
    let descriptor = if is_public { descriptor } else { "Ljava/lang/Object;" };
    let hidden = AccessFlags::PRIVATE | AccessFlags::TRANSIENT | AccessFlags::SYNTHETIC;
    let fields = [
        NewMember { flags: hidden | AccessFlags::STATIC, name: field, descriptor },
        NewMember { flags: hidden, name: "startTime", descriptor: "J" },
        NewMember { flags: hidden, name: "duration", descriptor: "J" },
    ];
    Extensible::new(bytes)?.with_members(&fields, &METHODS)
}

/// An event registers itself as it is initialised. Until the program uses the recorder, that can wait.
pub(crate) fn note_initialization(thread: &mut Thread, class: ClassId) -> JavaResult<()> {
    if is_event(class) && is_recorder_in_use() { register_once(thread, class) } else { Ok(()) }
}

fn register_once(thread: &mut Thread, class: ClassId) -> JavaResult<()> {
    if !descends_from(class, 2, PUBLIC_BASE) || class.loader == LoaderId::BOOT || !registry().considered.insert(class) {
        return Ok(());
    }
    let (mirror, registered) = (thread.mirror(class), thread.boot_class("jdk/jfr/Registered")?);
    let find =
        thread.method(mirror.class(thread), "getAnnotation", "(Ljava/lang/Class;)Ljava/lang/annotation/Annotation;")?;
    if let Some(annotation) = thread.call(find, &[mirror.into(), thread.mirror(registered).into()])?.object() {
        let value = thread.method(annotation.class(thread), "value", "()Z")?;
        if thread.call(value, &[annotation.into()])?.int() == 0 {
            return Ok(());
        }
    }
    let recorder = thread.boot_class("jdk/jfr/FlightRecorder")?;
    thread.call_static(recorder, "register", "(Ljava/lang/Class;)V", &[mirror.into()]).map(drop)
}

/// Those that have been initialised.
pub(super) fn all<'s>(thread: &Thread<'s>) -> Vec<Handle<'s>> {
    let is_usable = |class: &ClassId| {
        is_event(*class) && matches!(class.state(), ClassState::BeingInitialized | ClassState::Initialized)
    };
    thread.loaded_classes().into_iter().filter(is_usable).map(|class| thread.mirror(class)).collect()
}

/// Registers the events that have waited. One that the library refuses stays unregistered.
pub(super) fn register_earlier(thread: &mut Thread) {
    for class in all(thread).into_iter().filter_map(|mirror| mirror.mirrored_class(thread)).collect::<Vec<_>>() {
        if thread.scope(|thread| register_once(thread, class)).is_err() {
            let cause = thread.take_exception().map(|exception| exception.class(thread).to_string());
            log::warn!(target: "jfr", "{class} is not recorded, since it cannot be registered: {}", cause.unwrap_or_default());
        }
    }
}

/// The static field in which the library keeps what it knows of an event.
pub(super) fn configuration_field(thread: &mut Thread, class: ClassId) -> JavaResult<FieldId> {
    // It must not wait for another thread's initialiser, which may be waiting for the library's lock.
    if class.state() < ClassState::BeingInitialized {
        classes::initialize(thread, class)?;
    }
    if class.is_initialized() {
        register_once(thread, class)?;
    }
    let field = class.field_named(release().recorder.configuration.0).filter(|field| field.flags.is_static());
    field.ok_or_else(|| thread.throw(Error::INTERNAL, format_args!("{class} is no event")))
}

pub(super) fn type_id(class: ClassId) -> u64 {
    let Registry { type_ids, issued, .. } = &mut *registry();
    *type_ids.entry(class).or_insert_with(|| {
        *issued += 1;
        FIRST_TYPE_ID + *issued
    })
}

pub(super) fn unloaded_count() -> u64 {
    registry().unloaded
}

/// Has the library change these classes now, and again whenever an agent redefines them.
pub(super) fn retransform(thread: &mut Thread, classes: &[ClassId]) -> JavaResult<()> {
    registry().instrumented.extend(classes);
    match crate::services::get().map(|services| services.retransform(thread, classes)) {
        Some(Err(cause)) => Err(thread.throw(Error::INTERNAL, format_args!("events cannot be instrumented: {cause}"))),
        _ => Ok(()),
    }
}

/// The last step in making a new version of a class. Returns `None` if the recorder leaves the file as it is.
pub fn instrument(thread: &mut Thread, class: ClassId, bytes: &[u8]) -> JavaResult<Option<Vec<u8>>> {
    let extended = class.super_class.and_then(|parent| extend(bytes, class.name, class.flags.is_abstract(), parent));
    if !is_recorder_in_use() || !registry().instrumented.contains(&class) {
        return Ok(extended);
    }
    let file = thread.new_primitive_array(BasicType::Byte, extended.as_deref().unwrap_or(bytes))?;
    let (upcalls, flags) = (thread.boot_class("jdk/jfr/internal/JVMUpcalls")?, release().recorder.unused_flags);
    let mut arguments = vec![(type_id(class) as i64).into()];
    arguments.extend(flags.chars().map(|_| bromo_engine::Value::from(false)));
    arguments.extend([thread.mirror(class), file].map(bromo_engine::Value::from));
    let changed =
        thread.call_static(upcalls, "onRetransform", &format!("(J{flags}Ljava/lang/Class;[B)[B"), &arguments)?;
    Ok(changed.object().map(|array| array.elements::<u8>(thread).to_vec()).or(extended))
}
