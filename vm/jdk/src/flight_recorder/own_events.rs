//! Telling the library of the event that only this VM has.
//!
//! It joins the library's own list of the VM's events. An `EventFactory` would generate a class and have it
//! instrumented, and would not tell the VM when the event is switched on or off.

use bromo_engine::{Handle, JavaResult, Thread, Value, monitors};
use bromo_jfr::{DIRECTOR_DECISION, EventDescription};
use bromo_layout::BasicType;

use crate::known::NamedFields;
use crate::{boxes, release};

const EVENT_TYPE: &str = "jdk/jfr/internal/PlatformEventType";

/// To be called once, before the first recording. A failure costs the recordings only that event.
pub(super) fn register(thread: &mut Thread) {
    if thread.scope(|thread| add_to_repository(thread, &DIRECTOR_DECISION)).is_err()
        && let Some(exception) = thread.take_exception()
    {
        let message = exception.read(thread, "detailMessage").object().map(|message| message.to_text(thread));
        let (class, message) = (exception.class(thread), message.unwrap_or_default());
        log::warn!(target: "jfr", "{} is not recorded: {class}: {message}", DIRECTOR_DECISION.name);
    }
}

fn add_to_repository(thread: &mut Thread, event: &EventDescription) -> JavaResult<()> {
    let class = thread.boot_class("jdk/jfr/internal/MetadataRepository")?;
    let repository = thread.call_static(class, "getInstance", "()Ljdk/jfr/internal/MetadataRepository;", &[])?;
    let repository = repository.object().ok_or_else(|| thread.throw_null_pointer())?;
    monitors::synchronized(thread, repository, |thread| {
        let event_type = new_type(thread, event)?;
        let takes_type = format!("(L{EVENT_TYPE};)V");
        let control = construct(thread, "jdk/jfr/internal/EventControl", &takes_type, &[event_type.into()])?;
        let public_type = construct(thread, "jdk/jfr/EventType", &takes_type, &[event_type.into()])?;

        let (library, types) = (thread.boot_class("jdk/jfr/internal/TypeLibrary")?, new_list(thread, &[event_type])?);
        thread.call_static(library, "addTypes", "(Ljava/util/List;)V", &[types.into()])?;
        for (field, entry) in [("nativeControls", control), ("nativeEventTypes", public_type)] {
            let table = repository.read(thread, field).object().ok_or_else(|| thread.throw_null_pointer())?;
            if release().recorder.maps_events_by_name {
                let pair = [thread.new_string(event.name)?.into(), entry.into()];
                call(thread, table, "put", "(Ljava/lang/Object;Ljava/lang/Object;)Ljava/lang/Object;", &pair)?;
            } else {
                call(thread, table, "add", "(Ljava/lang/Object;)Z", &[entry.into()])?;
            }
        }
        call(thread, repository, "setStaleMetadata", "()V", &[])
    })
}

fn new_type<'s>(thread: &mut Thread<'s>, event: &EventDescription) -> JavaResult<Handle<'s>> {
    let (is_jdk, has_dynamic_settings) = (false.into(), true.into());
    let arguments = [thread.new_string(event.name)?.into(), (event.id as i64).into(), is_jdk, has_dynamic_settings];
    let event_type = construct(thread, EVENT_TYPE, "(Ljava/lang/String;JZZ)V", &arguments)?;
    if release().recorder.assumes_duration_and_stack_trace {
        call(thread, event_type, "setHasDuration", "(Z)V", &[false.into()])?;
        call(thread, event_type, "setHasStackTrace", "(Z)V", &[false.into()])?;
    }
    add_fields(thread, event_type, event)?;
    let annotations = annotations(thread, event)?;
    call(thread, event_type, "setAnnotations", "(Ljava/util/List;)V", &[annotations.into()])?;
    Ok(event_type)
}

fn add_fields(thread: &mut Thread, event_type: Handle, event: &EventDescription) -> JavaResult<()> {
    // With all five flags off, this adds the start time alone.
    let library = thread.boot_class("jdk/jfr/internal/TypeLibrary")?;
    let arguments = [&[event_type.into()][..], &[Value::from(false); 5]].concat();
    thread.call_static(library, "addImplicitFields", "(Ljdk/jfr/internal/Type;ZZZZZ)V", &arguments)?;

    let string = thread.mirror(thread.vm.known().classes.string);
    for (name, label) in event.fields {
        let label = text_annotation(thread, "jdk/jfr/Label", label)?;
        let arguments = [string, thread.new_string(name)?, new_list(thread, &[label])?].map(Value::from);
        let descriptor = "(Ljava/lang/Class;Ljava/lang/String;Ljava/util/List;)V";
        let field = construct(thread, "jdk/jfr/ValueDescriptor", descriptor, &arguments)?;
        call(thread, event_type, "add", "(Ljdk/jfr/ValueDescriptor;)V", &[field.into()])?;
    }
    Ok(())
}

fn annotations<'s>(thread: &mut Thread<'s>, event: &EventDescription) -> JavaResult<Handle<'s>> {
    let string = thread.vm.known().classes.string;
    let category = thread.new_array_from(string, event.category, |thread, name| thread.new_string(name).map(Some))?;
    let is_enabled = boxes::boxed(thread, BasicType::Boolean, true.into())?;
    let all = [
        text_annotation(thread, "jdk/jfr/Label", event.label)?,
        text_annotation(thread, "jdk/jfr/Description", event.description)?,
        annotation(thread, "jdk/jfr/Category", category.into())?,
        annotation(thread, "jdk/jfr/Enabled", is_enabled.into())?,
    ];
    new_list(thread, &all)
}

fn text_annotation<'s>(thread: &mut Thread<'s>, class: &str, text: &str) -> JavaResult<Handle<'s>> {
    let text = thread.new_string(text)?;
    annotation(thread, class, text.into())
}

fn annotation<'s>(thread: &mut Thread<'s>, class: &str, value: Value) -> JavaResult<Handle<'s>> {
    let class = thread.boot_class(class)?;
    let arguments = [thread.mirror(class).into(), value];
    construct(thread, "jdk/jfr/AnnotationElement", "(Ljava/lang/Class;Ljava/lang/Object;)V", &arguments)
}

fn new_list<'s>(thread: &mut Thread<'s>, elements: &[Handle]) -> JavaResult<Handle<'s>> {
    let list = construct(thread, "java/util/ArrayList", "()V", &[])?;
    for &element in elements {
        call(thread, list, "add", "(Ljava/lang/Object;)Z", &[element.into()])?;
    }
    Ok(list)
}

fn construct<'s>(
    thread: &mut Thread<'s>,
    class: &str,
    descriptor: &str,
    arguments: &[Value],
) -> JavaResult<Handle<'s>> {
    let class = thread.boot_class(class)?;
    thread.construct(class, descriptor, arguments)
}

fn call(thread: &mut Thread, receiver: Handle, name: &str, descriptor: &str, arguments: &[Value]) -> JavaResult<()> {
    let method = thread.method(receiver.class(thread), name, descriptor)?;
    thread.call(method, &[&[receiver.into()], arguments].concat()).map(drop)
}
