//! Linking (JVMS 5.4): verification, and the loading constraints of overriding.

use bromo_classfile::verify::{self, Hierarchy, VerifyError};
use bromo_classfile::{ClassFile, MemberRef, ParseOptions};
use bromo_layout::{ClassId, ClassState};

use super::{CountedSymbol, adoption, constraints, find_symbol, lookup, resolve_name, selection};
use crate::{JavaResult, Thread};

/// Threads may race to link a class, since each step can be repeated.
pub fn link(thread: &mut Thread, class: ClassId) -> JavaResult<()> {
    if class.state() >= ClassState::Linked {
        return Ok(());
    }
    thread.check_native_stack()?;
    for &parent in class.super_class.iter().chain(class.interfaces.iter()) {
        link(thread, parent)?;
    }
    thread.scope(|thread| {
        verify(thread, class)?;
        constrain_overrides(thread, class)
    })?;
    thread.admit_to_hierarchy(class);
    thread.vm.classes.initializations.mark_linked(thread, class);
    Ok(())
}

fn verify(thread: &mut Thread, class: ClassId) -> JavaResult<()> {
    let unverified = &thread.vm.classes.unverified;
    let Some(bytes) = unverified.lock().get(&class).cloned() else { return Ok(()) };
    if adoption::take_dump_verification(thread, class)? {
        unverified.lock().remove(&class);
        return Ok(());
    }
    let options = ParseOptions {
        max_major_version: thread.vm.library.class_file_version(),
        preview_enabled: thread.vm.options.enable_preview,
        trusted: true,
        ..ParseOptions::default()
    };
    let file = ClassFile::parse(&bytes, &options).map_err(|error| thread.throw_class_file_error(&error))?;
    verify_file(thread, class, &file)?;
    unverified.lock().remove(&class);
    Ok(())
}

/// Verifies `file` as the code of `class`.
pub(crate) fn verify_file(thread: &mut Thread, class: ClassId, file: &ClassFile<'_>) -> JavaResult<()> {
    let verdict = verify_among(class, file, &mut |name| resolve_name(thread, class.loader, *CountedSymbol::new(name)));
    verdict.map_err(|failure| match failure {
        VerifyError::Rejected(error) => thread.throw_class_file_error(&error),
        VerifyError::Load(thrown) => thrown,
    })
}

/// The same, with the classes that `load` gives.
pub(super) fn verify_among<E>(
    class: ClassId,
    file: &ClassFile<'_>,
    load: &mut dyn FnMut(&[u8]) -> Result<ClassId, E>,
) -> Result<(), VerifyError<E>> {
    verify::verify(file, &mut Surroundings { load, class })
}

struct Surroundings<'a, E> {
    load: &'a mut dyn FnMut(&[u8]) -> Result<ClassId, E>,
    class: ClassId,
}

impl<E> Hierarchy for Surroundings<'_, E> {
    type Class = ClassId;
    type Error = E;

    fn current(&self) -> ClassId {
        self.class
    }

    fn load(&mut self, name: &[u8]) -> Result<ClassId, E> {
        (self.load)(name)
    }

    fn name(&self, class: ClassId) -> &[u8] {
        class.name.bytes()
    }

    fn is_interface(&self, class: ClassId) -> bool {
        class.is_interface()
    }

    fn superclass(&self, class: ClassId) -> Option<ClassId> {
        class.super_class
    }

    fn is_protected_in_other_package(&self, class: ClassId, member: MemberRef<'_>) -> bool {
        let Some((name, descriptor)) = find_symbol(member.name).zip(find_symbol(member.descriptor)) else {
            return false;
        };
        let found = if member.descriptor.starts_with(b"(") {
            lookup::method_in_classes(class, name, descriptor).map(|method| (method.class(), method.flags()))
        } else {
            lookup::field(class, name, descriptor).map(|field| (field.class, field.flags))
        };
        found.is_some_and(|(holder, flags)| flags.is_protected() && !holder.is_same_package(self.class))
    }
}

/// JVMS 5.4.2
fn constrain_overrides(thread: &mut Thread, class: ClassId) -> JavaResult<()> {
    let Some(parent) = class.super_class.filter(|_| !class.is_interface()) else { return Ok(()) };
    let overridden = parent.vtable().iter().copied().zip(class.vtable().iter().copied());
    let is_foreign = |interface: &&ClassId| {
        class.ancestry().any(|class| class.super_class.is_some() && class.loader != interface.loader)
    };
    let required = class.all_interfaces.iter().filter(is_foreign).flat_map(|interface| interface.methods.ids());
    let implemented = required
        .filter(|method| !method.flags().is_static() && !method.flags().is_private())
        .filter_map(|method| Some((method, selection::select(class, method).ok()?)));
    for (old, new) in overridden.filter(|(old, new)| old != new) {
        constraints::impose(
            thread,
            new.descriptor,
            [new.class(), old.class()],
            constraints::Occasion::Override(class, new),
        )?;
    }
    for (old, new) in implemented {
        let (classes, occasion) = match new.class() == class && parent.is_subtype_of(old.class()) {
            true => ([class, old.class()], constraints::Occasion::Override(class, new)),
            false => ([old.class(), new.class()], constraints::Occasion::Implementation(class, old)),
        };
        constraints::impose(thread, new.descriptor, classes, occasion)?;
    }
    Ok(())
}
