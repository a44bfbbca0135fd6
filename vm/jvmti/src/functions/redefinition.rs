//! The functions that redefine classes.

use bromo_engine::Thread;
use bromo_engine::redefinition::{self, Redefinition};
use bromo_jdk::flight_recorder::event_classes;
use bromo_layout::{ClassId, LoaderId};

use super::breakpoints;
use crate::arguments::{JObject, Pointer};
use crate::environment;
use crate::error::{Code, Outcome, keeping_exception, or_code, require};
use crate::hook::Subject;

/// `jvmtiClassDefinition`
#[derive(Clone, Copy)]
#[repr(C)]
pub struct ClassDefinition {
    class: JObject,
    length: i32,
    bytes: Pointer<u8>,
}

fn subject<'s>(thread: &mut Thread<'s>, class: ClassId) -> Outcome<Subject<'s>> {
    require(redefinition::is_modifiable(class), Code::UNMODIFIABLE_CLASS)?;
    let mirror = thread.mirror(class);
    let protection_domain = mirror.get_object(thread, thread.vm.known().fields.class_protection_domain);
    Ok(Subject { mirror: Some(mirror), loader: class.loader, name: Some(class.name), protection_domain })
}

fn redefine_each<T>(
    thread: &mut Thread,
    items: &[T],
    plan: impl Fn(&mut Thread, &T) -> Outcome<Redefinition>,
) -> Outcome {
    keeping_exception(thread, |thread| {
        let mut redefinitions = items.iter().map(|item| plan(thread, item)).collect::<Outcome<Vec<_>>>()?;
        for Redefinition { class, bytes, initial, is_trusted } in &mut redefinitions {
            let instrument = |thread: &mut Thread| event_classes::instrument(thread, *class, bytes);
            if let Some(instrumented) = or_code(thread, Code::INTERNAL, instrument)? {
                // The recorder's code for the JDK's own events leaves out casts.
                *is_trusted = class.loader == LoaderId::BOOT && **bytes == **initial;
                *bytes = instrumented;
            }
        }
        // SAFETY: only the JDK's own code is trusted.
        unsafe { redefinition::redefine(thread, &redefinitions, &environment::prefixes()) }?;
        redefinitions.iter().for_each(|redefinition| breakpoints::note_redefined(thread, redefinition.class));
        Ok(())
    })
}

pub fn redefine(thread: &mut Thread, count: i32, definitions: Pointer<ClassDefinition>) -> Outcome {
    redefine_each(thread, definitions.items(count)?, |thread, definition| {
        let class = definition.class.class(thread)?;
        let (subject, given) = (subject(thread, class)?, definition.bytes.items(definition.length.max(0))?);
        let transformed = subject.transform(thread, given);
        let bytes = transformed.bytes.unwrap_or_else(|| given.into());
        let initial = transformed.initial.as_deref().unwrap_or(&bytes).into();
        Ok(Redefinition { class, bytes, initial, is_trusted: false })
    })
}

fn retransform_each(thread: &mut Thread, classes: &[ClassId]) -> Outcome {
    redefine_each(thread, classes, |thread, &class| {
        let (subject, initial) = (subject(thread, class)?, redefinition::initial_file(thread, class));
        let bytes = subject.pass(thread, &initial, true).unwrap_or_else(|| initial.to_vec());
        Ok(Redefinition { class, bytes, initial, is_trusted: false })
    })
}

pub fn retransform(thread: &mut Thread, count: i32, mirrors: Pointer<JObject>) -> Outcome {
    let classes = mirrors.items(count)?.iter().map(|mirror| mirror.class(thread)).collect::<Outcome<Vec<_>>>()?;
    retransform_each(thread, &classes)
}

/// Passes classes through the agents and the recorder again. The error is the name of the interface's.
pub fn retransform_for_vm(thread: &mut Thread, classes: &[ClassId]) -> Result<(), &'static str> {
    retransform_each(thread, classes).map_err(|code| code.name().unwrap_or_default())
}
