//! Giving a loaded class new code and attributes, as an agent asks.
//!
//! Each method keeps its id and gets a new body, in a new [`Version`] of the class. Frames of the old bodies go on.

mod bindings;
mod building;
mod compatibility;

use std::sync::Arc;

use bromo_classfile::{ClassFile, ErrorKind, ParseOptions};
use bromo_layout::{BasicType, BodyId, Bytes, ClassAttributes, ClassId, LoaderId, Meta, Strength, Version};
use bromo_runtime::events::ClassRedefined;

use crate::classes::building::Blueprint;
use crate::classes::mirrors::anchor;
use crate::classes::{Context, definition, link, linking, reconstitution, room, unloading};
use crate::compilation::{self, PreparationFailure};
use crate::threads::StoppedThread;
use crate::{Handle, HandleScope, JavaResult, Map, Thread, Verification};

pub struct Redefinition {
    pub class: ClassId,
    pub bytes: Vec<u8>,
    /// What a later retransformation is to start from.
    pub initial: Arc<[u8]>,
    /// Whether it is not verified.
    pub is_trusted: bool,
}

/// Why a class cannot be redefined.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Refusal {
    Unmodifiable,
    /// The class as it stands cannot be linked.
    Unlinkable,
    Malformed,
    UnsupportedVersion,
    OtherName,
    Unverifiable,
    HierarchyChanged,
    ModifiersChanged,
    FieldsChanged,
    /// Its nest, its permitted subclasses or its record components.
    AttributeChanged,
    MethodAdded,
    MethodDeleted,
    MethodModifiersChanged,
    OutOfMetadata,
}

pub fn is_modifiable(class: ClassId) -> bool {
    class.pool.is_some() && !class.is_hidden
}

/// The class file that a retransformation starts from. The class is modifiable.
pub fn initial_file(thread: &Thread, class: ClassId) -> Arc<[u8]> {
    let kept = thread.vm.classes.initial_files.lock().get(&class).cloned();
    let found = || (class.loader == LoaderId::BOOT).then(|| thread.vm.library.find_boot_class(class.name.bytes()))?;
    kept.or_else(|| found().map(|file| file.bytes.into())).unwrap_or_else(|| reconstitution::class_file(class).into())
}

/// A version that has been built, and is not yet its class's.
struct Candidate<'a, 's> {
    redefinition: &'a Redefinition,
    /// The version that it follows.
    previous: Option<Meta<Version>>,
    version: Meta<Version>,
    anchor: Handle<'s>,
    bodies: Vec<BodyId>,
}

/// Redefines all of the classes at once, or none. The caller keeps them loaded. `prefixes` are those that agents put
/// before the names of native methods.
///
/// # Safety
/// A file that is trusted does nothing that verification is there to prevent.
pub unsafe fn redefine(
    thread: &mut Thread,
    redefinitions: &[Redefinition],
    prefixes: &[Box<[u8]>],
) -> Result<(), Refusal> {
    // It starts again if another thread has redefined one of the classes meanwhile.
    while !thread.scope(|thread| attempt(thread, redefinitions, prefixes))? {}
    unloading::note_growth(thread, redefinitions.iter().map(|redefinition| redefinition.bytes.len()).sum());
    Ok(())
}

fn attempt(thread: &mut Thread, redefinitions: &[Redefinition], prefixes: &[Box<[u8]>]) -> Result<bool, Refusal> {
    // Of two for one class, the later counts.
    let mut candidates = Map::default();
    for redefinition in redefinitions {
        candidates.insert(redefinition.class, prepare(thread, redefinition)?);
    }
    Ok(thread.stop_the_world(|thread, threads| {
        let is_current = candidates.iter().all(|(class, candidate)| class.version.load() == candidate.previous);
        if is_current {
            install(thread, threads, &candidates, prefixes);
        }
        is_current
    }))
}

fn prepare<'a, 's>(thread: &mut Thread<'s>, redefinition: &'a Redefinition) -> Result<Candidate<'a, 's>, Refusal> {
    let (class, bytes) = (redefinition.class, &redefinition.bytes);
    if !is_modifiable(class) {
        return Err(Refusal::Unmodifiable);
    }
    link(thread, class).map_err(|_| instead_of_exception(thread, Refusal::Unlinkable))?;
    let options = ParseOptions { trusted: false, ..definition::parse_options(thread, class.loader, Some(class.name)) };
    let file = ClassFile::parse(bytes, &options).map_err(|error| match error.kind() {
        ErrorKind::UnsupportedClassVersion => Refusal::UnsupportedVersion,
        ErrorKind::NoClassDefFound => Refusal::OtherName,
        ErrorKind::ClassFormat | ErrorKind::Verify => Refusal::Malformed,
    })?;
    let may_add = thread.vm.options.redefinition_adds_methods;
    compatibility::check_declarations(class, &file)?;
    compatibility::match_methods(class, &file, may_add)?;
    // An agent's code is not trusted as the JDK's is, whichever the loader.
    let is_trusted = redefinition.is_trusted || thread.is_reflection_loader(class.loader);
    if thread.vm.options.verification != Verification::None && !is_trusted {
        let verdict = thread.scope(|thread| linking::verify_file(thread, class, &file));
        verdict.map_err(|_| instead_of_exception(thread, Refusal::Unverifiable))?;
    }
    let made = room::make_room_for_class(thread, Bytes(bytes.len())).and_then(|()| new_anchor(thread, class));
    let anchor = made.map_err(|_| instead_of_exception(thread, Refusal::OutOfMetadata))?;

    // The class may have been redefined at a safepoint so far, but there is none from here on.
    let (previous, matched) = (thread.latest_version(class), compatibility::match_methods(class, &file, may_add)?);
    let cell = thread.new_cell(Some(anchor), Strength::Unloadable).map_err(|_| Refusal::OutOfMetadata)?;
    let group = thread.vm.classes.groups.create(Some(cell));
    thread.vm.classes.groups.lock(group).cells.push(cell);
    let (interfaces, is_privileged) = (class.interfaces.to_vec(), definition::is_privileged(thread, class.loader));
    let blueprint =
        Blueprint::new(&file, class.name, class.loader, class.super_class, interfaces, false, is_privileged);
    let (version, bodies) =
        building::build(class, &blueprint, matched, (group, cell)).map_err(|failure| match failure {
            PreparationFailure::OutOfMetadata => Refusal::OutOfMetadata,
            PreparationFailure::Subroutines(_) => Refusal::Unverifiable,
        })?;
    Ok(Candidate { redefinition, previous, version, anchor, bodies })
}

fn instead_of_exception(thread: &mut Thread, refusal: Refusal) -> Refusal {
    thread.take_exception();
    refusal
}

fn new_anchor<'s>(thread: &mut Thread<'s>, class: ClassId) -> JavaResult<Handle<'s>> {
    let objects = thread.vm.known().array_of(BasicType::Reference);
    let previous = class.version.load().and_then(|version| thread.load_cell(version.anchor));
    let latest = match previous.and_then(|previous| previous.element(thread, anchor::LATEST)) {
        Some(latest) => latest,
        None => {
            let latest = thread.new_array(objects, 1)?;
            thread.keep_with_class(class, latest)?;
            latest
        }
    };
    let new = thread.new_array(objects, anchor::LENGTH)?;
    new.set_element(thread, anchor::MIRROR, thread.mirror(class));
    new.set_element(thread, anchor::LATEST, latest);
    Ok(new)
}

/// The world is stopped.
fn install(
    thread: &Thread,
    threads: &[StoppedThread],
    candidates: &Map<ClassId, Candidate<'_, '_>>,
    prefixes: &[Box<[u8]>],
) {
    for (&class, candidate) in candidates {
        bindings::transfer(class, &candidate.bodies, prefixes);
        thread.vm.classes.initial_files.lock().insert(class, candidate.redefinition.initial.clone());
        thread.vm.events.class_redefined.publish(|| ClassRedefined { class });
    }
    let bodies: Vec<_> = candidates.values().flat_map(|candidate| &candidate.bodies).copied().collect();
    let replaced: Vec<_> = candidates.values().filter_map(|candidate| candidate.previous).collect();
    compilation::replace_bodies(thread, threads, &bodies, &replaced);
    for (class, candidate) in candidates {
        class.version.store(candidate.version);
        if let Some(latest) = candidate.anchor.element(thread, anchor::LATEST) {
            latest.set_element(thread, 0, candidate.anchor);
        }
    }
    // The library drops what it has cached about a class when this count changes. Subclasses cache what they inherit.
    let count = thread.vm.known().fields.class_redefinition_count;
    for class in thread.loaded_classes() {
        if class.ancestry().any(|ancestor| candidates.contains_key(&ancestor)) {
            let mirror = thread.mirror(class);
            mirror.set(thread, count, mirror.get(thread, count).wrapping_add(1));
        }
    }
}

impl<'s> Thread<'s> {
    /// The class's latest redefinition, which stays in memory until the current scope ends.
    pub fn latest_version(&self, class: ClassId) -> Option<Meta<Version>> {
        class.version.load().inspect(|version| _ = self.load_cell(version.anchor))
    }

    /// The class's attributes as they are now, and the pool that they index. They stay in memory likewise.
    pub fn latest_attributes(&self, class: ClassId) -> Option<(Meta<ClassAttributes>, Context)> {
        let latest = self.latest_version(class).map(|version| (version.attributes, version.pool));
        latest.or(class.attributes.zip(class.pool)).map(|(attributes, pool)| (attributes, Context { class, pool }))
    }

    /// Keeps a body and its class in memory for as long as the result is alive. `None` if they stay for good.
    pub fn hold_body(&self, body: BodyId) -> Option<Handle<'s>> {
        self.load_cell(body.anchor()?)
    }
}
