//! `StackTraceElement`s.

use bromo_engine::errors::Error;
use bromo_engine::stack::stack_trace::Activation;
use bromo_engine::{Handle, JavaResult, Thread};

use super::backtrace;
use crate::known;
use crate::reflection::name_of;

const NATIVE_LINE: i32 = -2;
const UNKNOWN_LINE: i32 = -1;

pub(super) fn describe(thread: &mut Thread, element: Handle, Activation { body, bci }: Activation) -> JavaResult<()> {
    let (fields, class, modules) = (&known().fields, body.class, &thread.vm.classes.modules);
    let version = modules.info(modules.module_of(class)).and_then(|module| module.version.clone());
    let file = body.source_file();
    let values = [
        (fields.element_class, Some(thread.mirror(class))),
        (fields.element_class_name, Some(name_of(thread, class)?)),
        (fields.element_method, Some(thread.intern_mutf8(body.method.name.bytes())?)),
        (fields.element_file, file.map(|file| thread.intern_mutf8(file.bytes())).transpose()?),
        (
            fields.element_loader,
            thread.loader_object(class.loader).and_then(|it| it.get_object(thread, fields.loader_name)),
        ),
        (fields.element_module, thread.module_object(class).and_then(|it| it.get_object(thread, fields.module_name))),
        (fields.element_version, version.map(|version| thread.intern_mutf8(version.as_bytes())).transpose()?),
    ];
    for (field, value) in values {
        element.set_object(thread, field, value);
    }
    let line = if body.flags.is_native() { NATIVE_LINE } else { body.line_at(bci).map_or(UNKNOWN_LINE, i32::from) };
    element.set(thread, fields.element_line, line);
    Ok(())
}

/// A `StackTraceElement[]` for activations that have been read since the last safepoint.
pub fn stack_trace<'s>(thread: &mut Thread<'s>, activations: &[Activation]) -> JavaResult<Handle<'s>> {
    keep_loaded(thread, activations);
    let class = known().classes.stack_trace_element;
    let shown: Vec<_> = activations.iter().copied().filter(|&activation| !super::is_hidden(activation)).collect();
    thread.new_array_from(class, shown, |thread, activation| {
        let element = thread.new_instance(class)?;
        describe(thread, element, activation).map(|()| Some(element))
    })
}

/// Until the current scope ends.
pub fn keep_loaded(thread: &Thread, activations: &[Activation]) {
    for activation in activations {
        thread.hold_body(activation.body);
    }
}

exports! {
    fn JVM_InitStackTraceElementArray(thread, elements: Handle<'s>, source: Option<Handle<'s>>) -> () {
        let activations = match crate::release().passes_backtraces {
            true => backtrace::decode(thread, source),
            false => source.map(|throwable| backtrace::read(thread, throwable)).unwrap_or_default(),
        };
        keep_loaded(thread, &activations);
        if activations.len() != elements.length(thread) {
            return Err(thread.throw_with(Error::ARRAY_INDEX_OUT_OF_BOUNDS, None, None));
        }
        activations.into_iter().enumerate().try_for_each(|(index, activation)| {
            thread.scope(|thread| elements.element(thread, index).map_or(Ok(()), |element| describe(thread, element, activation)))
        })
    }
}
