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
    module: Option<Handle<'s>>,
    version: Option<Handle<'s>>,
    others: [(Field<Reference>, Option<Handle<'s>>); 5],
}

fn version_of<'s>(thread: &mut Thread<'s>, class: ClassId) -> JavaResult<Option<Handle<'s>>> {
    let modules = &thread.vm.classes.modules;
    let module = modules.info(modules.module_of(class));
    module.as_ref().and_then(|module| module.version.as_ref()).map(|it| thread.intern_mutf8(it.as_bytes())).transpose()
}

impl<'s> Origin<'s> {
    /// `previous` may spare it the search for the module's version.
    fn of(thread: &mut Thread<'s>, body: BodyId, previous: Option<&Self>) -> JavaResult<Self> {
        let (fields, class, file) = (&known().fields, body.class, body.source_file());
        let (mirror, of_mirrors) = (thread.mirror(class), &thread.vm.known().fields);
        let [loader, module] =
            [of_mirrors.class_loader, of_mirrors.class_module].map(|it| mirror.get_object(thread, it));
        let module_name = module.and_then(|module| module.get_object(thread, fields.module_name));
        let shares_module = |other: &&Self| other.module.zip(module).is_some_and(|(a, b)| a.is_same(thread, b));
        let version = match previous.filter(shares_module) {
            Some(previous) => previous.version,
            None if module_name.is_some() => version_of(thread, class)?,
            None => None,
        };
        let others = [
            (fields.element_class, Some(mirror)),
            (fields.element_class_name, Some(name_of(thread, class)?)),
            (fields.element_file, file.map(|file| thread.intern_mutf8(file.bytes())).transpose()?),
            (fields.element_loader, loader.and_then(|loader| loader.get_object(thread, fields.loader_name))),
            (fields.element_module, module_name),
        ];
        Ok(Self { class, file, module, version, others })
    }

    fn suits(&self, body: BodyId) -> bool {
        (self.class, self.file) == (body.class, body.source_file())
    }

    fn describe(&self, thread: &mut Thread, element: Handle, Activation { body, bci }: Activation) -> JavaResult<()> {
        let (fields, name) = (&known().fields, thread.intern_mutf8(body.method.name.bytes())?);
        element.set_object(thread, fields.element_method, name);
        element.set_object(thread, fields.element_version, self.version);
        for (field, value) in self.others {
            element.set_object(thread, field, value);
        }
        let line = if body.flags.is_native() { NATIVE_LINE } else { body.line_at(bci).map_or(UNKNOWN_LINE, i32::from) };
        element.set(thread, fields.element_line, line);
        Ok(())
    }
}

pub(super) fn describe(thread: &mut Thread, element: Handle, activation: Activation) -> JavaResult<()> {
    Origin::of(thread, activation.body, None)?.describe(thread, element, activation)
}

/// Fills in an array that has an element for each activation. Neighbouring frames are often of one class.
fn describe_all(thread: &mut Thread, elements: Handle, activations: &[Activation]) -> JavaResult<()> {
    thread.scope(|thread| {
        let mut previous: Option<Origin> = None;
        for (index, &activation) in activations.iter().enumerate() {
            let origin = match previous {
                Some(origin) if origin.suits(activation.body) => origin,
                _ => Origin::of(thread, activation.body, previous.as_ref())?,
            };
            if let Some(element) = elements.element(thread, index) {
                origin.describe(thread, element, activation)?;
            }
            previous = Some(origin);
        }
        Ok(())
    })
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
