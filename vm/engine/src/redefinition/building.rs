//! Building the metadata of a class's next [`Version`]. Nothing here reaches a safepoint.

use std::sync::atomic::Ordering;

use bromo_classfile::bytecode::op;
use bromo_layout::{
    AccessFlags, Annotations, Arena, Body, BodyId, Cell, ClassId, ConstantLink, GroupId, LoaderId, Meta, Method,
    MethodId, OutOfMetadata, Pool, Slice, Version,
};
use bromo_runtime::SlowPath;

use super::compatibility::MethodMatch;
use crate::classes::building::Blueprint;
use crate::classes::members::Members;
use crate::classes::symbols::HeldSymbols;
use crate::classes::{AnnotationConstants, Context};
use crate::compilation::{self, PreparationFailure};
use crate::stub_table::slow_path_address;
use crate::{Map, Set, Vm};

/// The method records of a version.
struct Records {
    /// For each method of the file.
    of_file: Vec<MethodId>,
    added: Vec<MethodId>,
    deleted: Vec<MethodId>,
}

/// A method that is added again gets its old record. Links to a record outlive versions, so a new one is the class's.
fn records(class: ClassId, blueprint: &Blueprint<'_>, matched: MethodMatch) -> Result<Records, OutOfMetadata> {
    let file = blueprint.file;
    let mut added = class.version.load().map_or_else(Vec::new, |version| version.added_methods.to_vec());
    let key = |method: MethodId| (method.name.bytes(), method.descriptor.bytes(), method.flags().is_static());
    let all = class.methods.ids().chain(added.iter().copied());
    let mut deleted: Map<_, _> =
        all.filter(|method| method.body().is_deleted()).map(|method| (key(method), method)).collect();
    let mut of_file = Vec::new();
    for (counterpart, parsed) in matched.counterparts.into_iter().zip(&file.methods) {
        let (name, descriptor) = (file.utf8(parsed.name), file.utf8(parsed.descriptor));
        let known = counterpart.or_else(|| deleted.remove(&(name, descriptor, parsed.access_flags.is_static())));
        let method = known.map_or_else(|| new_record(class, name, descriptor), Ok)?;
        added.extend(known.is_none().then_some(method));
        of_file.push(method);
    }
    Ok(Records { of_file, added, deleted: deleted.into_values().chain(matched.deleted).collect() })
}

fn new_record(class: ClassId, name: &[u8], descriptor: &[u8]) -> Result<MethodId, OutOfMetadata> {
    let mut symbols = HeldSymbols::default();
    let entry = slow_path_address(SlowPath::FirstCall);
    let method = Method::new(symbols.hold(name), symbols.hold(descriptor), entry);
    let mut group = Vm::get().classes.groups.lock(class.group);
    group.hold(symbols);
    group.arena.changing(method)
}

/// Whether a method of the JDK has got code where it was native, or `Object`'s constructor more than its `return`.
fn is_instrumented(new: &Body) -> bool {
    let Some(old) = new.method.body.load().filter(|_| new.class.loader == LoaderId::BOOT) else { return false };
    if new.class.super_class.is_none() && new.method.is_constructor() {
        return *new.code != [op::RETURN];
    }
    !new.flags.is_native() && (old.flags.is_native() || old.annotations.has(Annotations::INSTRUMENTED))
}

fn deleted_body(method: MethodId, pool: Meta<Pool>) -> Body {
    let old = method.body();
    Body {
        code: Slice::EMPTY,
        links: pool.links,
        pool,
        flags: AccessFlags(old.flags.0 & !AccessFlags::NATIVE),
        call_sites: Slice::EMPTY,
        handlers: Slice::EMPTY,
        lines: Slice::EMPTY,
        attributes: None,
        ..old.get().clone()
    }
}

/// Returns the version, and a body for each method that the class has or has had. The bodies are prepared, so that
/// nothing is added to them later.
pub(super) fn build(
    class: ClassId,
    blueprint: &Blueprint<'_>,
    matched: MethodMatch,
    (group, anchor): (GroupId, Cell),
) -> Result<(Meta<Version>, Vec<BodyId>), PreparationFailure> {
    let (file, records) = (blueprint.file, records(class, blueprint, matched)?);
    let (mut owner, mut symbols) = (Vm::get().classes.groups.lock(group), HeldSymbols::default());
    let arena: &mut Arena = &mut owner.arena;
    let pool = blueprint.pool(arena, &mut symbols)?;
    pool.links[usize::from(file.this_class)].store(ConstantLink::of_class(class).0, Ordering::Release);

    let (previous, no_constants) = (class.version.load(), Pool::default());
    let earlier_constants = previous.map_or(&no_constants, |version| version.annotation_constants.get());
    let mut constants = AnnotationConstants::new(&Context::from(class).pool, earlier_constants);
    let mut members = Members { blueprint, arena, pool, class, annotation_constants: Some(&mut constants) };
    let mut bodies = Vec::new();
    for (&method, parsed) in records.of_file.iter().zip(&file.methods) {
        let vtable_index = method.body.load().map_or(Body::NOT_IN_VTABLE, |old| old.vtable_index);
        let mut body = members.body(method, parsed, vtable_index)?;
        if is_instrumented(&body) {
            body.annotations.0 |= Annotations::INSTRUMENTED.0;
        }
        let body = members.arena.constant(body)?;
        bodies.push(compilation::prepare(members.arena, body)?);
    }
    for &method in &records.deleted {
        bodies.push(members.arena.constant(deleted_body(method, pool))?);
    }
    let fields = file.fields.iter().map(|field| members.reflective(field.signature, field.annotations));
    let fields = fields.collect::<Result<Vec<_>, _>>()?;
    let attributes = blueprint.attributes(&mut members)?;

    let (arena, declared) = (&mut owner.arena, Set::from_iter(records.of_file));
    let in_order = class.methods.ids().chain(records.added.iter().copied());
    let version = Version {
        anchor,
        group,
        pool,
        attributes,
        methods: arena.constants(Vec::from_iter(in_order.filter(|method| declared.contains(method))))?,
        added_methods: arena.constants(records.added)?,
        fields: arena.constants(fields)?,
        annotation_constants: constants.finish(arena, &mut symbols)?,
    };
    let version = arena.constant(version)?;
    pool.version.store(version);
    owner.hold(symbols);
    Ok((version, bodies))
}
