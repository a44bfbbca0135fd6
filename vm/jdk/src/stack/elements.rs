//! `StackTraceElement`s.

use bromo_engine::errors::Error;
use bromo_engine::stack::stack_trace::Activation;
use bromo_engine::{Handle, JavaResult, Thread};
use bromo_layout::{BodyId, ClassId, Symbol};
use bromo_objects::{Field, Reference};

use super::backtrace;
use crate::known;
use crate::reflection::name_of;

const NATIVE_LINE: i32 = -2;
const UNKNOWN_LINE: i32 = -1;

/// What the elements of all frames of one version of a class have in common.
struct Origin<'s> {
    class: ClassId,
    file: Option<Symbol>,
    values: [(Field<Reference>, Option<Handle<'s>>); 6],
}

impl<'s> Origin<'s> {
    fn of(thread: &mut Thread<'s>, body: BodyId) -> JavaResult<Self> {
        let (fields, class, modules) = (&known().fields, body.class, &thread.vm.classes.modules);
        let (module, file) = (modules.info(modules.module_of(class)), body.source_file());
        let version = module.as_ref().and_then(|module| module.version.as_ref());
        let values = [
            (fields.element_class, Some(thread.mirror(class))),
            (fields.element_class_name, Some(name_of(thread, class)?)),
            (fields.element_file, file.map(|file| thread.intern_mutf8(file.bytes())).transpose()?),
            (
                fields.element_loader,
                thread.loader_object(class.loader).and_then(|it| it.get_object(thread, fields.loader_name)),
            ),
            (
                fields.element_module,
                thread.module_object(class).and_then(|it| it.get_object(thread, fields.module_name)),
            ),
            (fields.element_version, version.map(|version| thread.intern_mutf8(version.as_bytes())).transpose()?),
        ];
        Ok(Self { class, file, values })
    }

    fn suits(&self, body: BodyId) -> bool {
        (self.class, self.file) == (body.class, body.source_file())
    }

    fn describe(&self, thread: &mut Thread, element: Handle, Activation { body, bci }: Activation) -> JavaResult<()> {
        let (fields, name) = (&known().fields, thread.intern_mutf8(body.method.name.bytes())?);
        element.set_object(thread, fields.element_method, name);
        for (field, value) in self.values {
            element.set_object(thread, field, value);
        }
        let line = if body.flags.is_native() { NATIVE_LINE } else { body.line_at(bci).map_or(UNKNOWN_LINE, i32::from) };
        element.set(thread, fields.element_line, line);
        Ok(())
    }
}

pub(super) fn describe(thread: &mut Thread, element: Handle, activation: Activation) -> JavaResult<()> {
    Origin::of(thread, activation.body)?.describe(thread, element, activation)
}

/// Fills in an array that has an element for each activation. Neighbouring frames are often of one class.
fn describe_all(thread: &mut Thread, elements: Handle, activations: &[Activation]) -> JavaResult<()> {
    let mut index = 0;
    while let Some(first) = activations.get(index) {
        thread.scope(|thread| {
            let origin = Origin::of(thread, first.body)?;
            while let Some(&activation) = activations.get(index).filter(|next| origin.suits(next.body)) {
                if let Some(element) = elements.element(thread, index) {
                    origin.describe(thread, element, activation)?;
                }
                index += 1;
            }
            Ok(())
        })?;
    }
    Ok(())
}

/// A `StackTraceElement[]` for activations that have been read since the last safepoint.
pub fn stack_trace<'s>(thread: &mut Thread<'s>, activations: &[Activation]) -> JavaResult<Handle<'s>> {
    keep_loaded(thread, activations);
    let class = known().classes.stack_trace_element;
    let shown: Vec<_> = activations.iter().copied().filter(|&activation| !super::is_hidden(activation)).collect();
    let elements = thread.new_array_from(class, &shown, |thread, _| thread.new_instance(class).map(Some))?;
    describe_all(thread, elements, &shown).map(|()| elements)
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
        describe_all(thread, elements, &activations)
    }
}
