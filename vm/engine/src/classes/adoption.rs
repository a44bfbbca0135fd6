//! Defining a class of a custom loader from its [archived form](super::custom_classes), which spares parsing and verifying it.

use std::sync::atomic::Ordering;

use bromo_layout::ClassId;

use super::custom_classes::{self, CustomClass};
use super::definition::{self, Definition};
use super::mirrors::Statics;
use super::unpublished::Unpublished;
use super::{loaders, resolve_name};
use crate::{JavaResult, Thread};

/// Whether an archive could have the class. One that is hidden, or made by reflection, is checked by other rules.
fn is_eligible(thread: &Thread, &Definition { loader, hidden, .. }: &Definition<'_>) -> bool {
    hidden.is_none() && !loaders::is_built_in(loader) && !thread.is_reflection_loader(loader)
}

/// Adds the class file to the record of a training run.
pub(super) fn record(thread: &Thread, bytes: &[u8], definition: &Definition<'_>) {
    /// A record has no more, so that a program which makes classes without end does not fill the disk.
    const LIMIT: usize = 128 << 20;
    let is_wanted = log::log_enabled!(target: "cds+record", log::Level::Info) && is_eligible(thread, definition);
    if is_wanted && thread.vm.classes.recorded_bytes.fetch_add(bytes.len(), Ordering::Relaxed) < LIMIT {
        let text = base64_simd::STANDARD.encode_to_string(bytes);
        log::info!(target: "cds+record", "@custom {} {text}", definition.loader.0);
    }
}

/// The archived classes with these bytes. There are several if several loaders had the class.
fn candidates<'a>(thread: &Thread, bytes: &[u8], definition: &Definition<'_>) -> &'a [CustomClass] {
    let table =
        thread.vm.classes.custom_classes.load().filter(|table| !table.is_empty() && is_eligible(thread, definition));
    let Some(table) = table.map(|table| table.items()) else { return &[] };
    let digest = custom_classes::digest(bytes);
    let rest = &table[table.partition_point(|archived| archived.digest < digest)..];
    &rest[..rest.partition_point(|archived| archived.digest == digest)]
}

/// Gives the class its loader and its mirror. `None` if it has to be built from its bytes.
pub(super) fn adopt(thread: &mut Thread, bytes: &[u8], definition: &Definition<'_>) -> JavaResult<Option<Unpublished>> {
    let (loader, candidates) = (definition.loader, candidates(thread, bytes, definition));
    let is_free = |archived: &&CustomClass| archived.is_taken.load(Ordering::Relaxed) == 0;
    let Some(model) = candidates.iter().find(is_free).map(|archived| archived.class) else { return Ok(None) };
    if definition.name.is_some_and(|name| name != model.name) {
        return Ok(None);
    }
    definition::check_package(thread, loader, model.name)?;
    let names = model.interfaces.iter().map(|interface| interface.name);
    let (parent, interfaces) =
        definition::load_supertypes(thread, loader, model.name, model.super_class.map(|it| it.name), names)?;
    let fits = |archived: &&CustomClass| {
        archived.class.super_class == parent
            && *archived.class.interfaces == interfaces
            && archived.same_loader_mask == custom_classes::same_loader_mask(parent, loader)
            && archived.is_taken.swap(1, Ordering::AcqRel) == 0
    };
    let Some(archived) = candidates.iter().find(fits) else {
        log::info!(target: "cds", "Leaving out the archived {model}, since its supertypes are not the archived ones");
        return Ok(None);
    };
    let class = archived.class;
    let unpublished = Unpublished::new(thread, Statics::of(class), model.name, definition, |_, _, placement| {
        // SAFETY: this thread has just taken the class, which nothing else leads to.
        unsafe { class.rehome(loader, placement.group, placement.mirror) };
        Ok(class)
    })?;
    if archived.is_verified != 0 {
        thread.vm.classes.verification_constraints.lock().insert(class, archived.verification_constraints);
    }
    log::debug!(target: "cds", "Using the archived {class} for {}", thread.describe_loader(loader));
    Ok(Some(unpublished))
}

/// Whether the dump's verification holds: the loader gives the very classes that it relied on. It can be asked once.
pub(super) fn take_dump_verification(thread: &mut Thread, class: ClassId) -> JavaResult<bool> {
    let Some(constraints) = thread.vm.classes.verification_constraints.lock().remove(&class) else { return Ok(false) };
    for &expected in constraints.iter() {
        if resolve_name(thread, class.loader, expected.name)? != expected {
            return Ok(false);
        }
    }
    Ok(true)
}
