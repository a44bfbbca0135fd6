//! Diagnostic commands and heap dumps, as the beans ask for them.

use std::ffi::{CStr, c_char};

use bromo_engine::errors::Error;
use bromo_engine::{Handle, JavaResult, Thread};
use bromo_jni::types::CArray;

use crate::commands::{self, Command, Failure, Parameter, Source};
use crate::heap_dump;

/// `dcmdInfo`
#[repr(C)]
pub(crate) struct CommandInfo {
    name: *const c_char,
    description: *const c_char,
    impact: *const c_char,
    permission_class: *const c_char,
    permission_name: *const c_char,
    permission_action: *const c_char,
    parameter_count: i32,
    is_enabled: bool,
}

impl CommandInfo {
    fn of(command: &Command) -> Self {
        let part = |index: usize| command.permission.get(index).copied().map_or(std::ptr::null(), CStr::as_ptr);
        Self {
            name: command.name.as_ptr(),
            description: command.help.as_ptr(),
            impact: command.impact.as_ptr(),
            permission_class: part(0),
            permission_name: part(1),
            permission_action: part(2),
            parameter_count: command.parameters.len() as i32,
            is_enabled: true,
        }
    }
}

/// `dcmdArgInfo`
#[repr(C)]
pub(crate) struct ParameterInfo {
    name: *const c_char,
    description: *const c_char,
    kind: *const c_char,
    default: *const c_char,
    is_required: bool,
    is_option: bool,
    is_repeatable: bool,
    position: i32,
}

impl ParameterInfo {
    /// Those that are not options come first, so the index is their position.
    fn of((index, parameter): (usize, &Parameter)) -> Self {
        Self {
            name: parameter.name.as_ptr(),
            description: parameter.help.as_ptr(),
            kind: parameter.type_name().as_ptr(),
            default: std::ptr::null(),
            is_required: parameter.is_required(),
            is_option: parameter.is_option(),
            is_repeatable: false,
            position: if parameter.is_option() { -1 } else { index as i32 },
        }
    }
}

fn find(thread: &mut Thread, name: Option<Handle>) -> JavaResult<&'static Command> {
    let name = name.ok_or_else(|| thread.throw_null_pointer())?.to_text(thread);
    commands::find(&name, Source::Bean).map_err(|cause| thread.throw(Error::ILLEGAL_ARGUMENT, cause))
}

entries! {
    fn GetDiagnosticCommands(thread) -> Handle<'s> {
        let all: Vec<_> = commands::all(Source::Bean).collect();
        let string = thread.vm.known().classes.string;
        thread.new_array_from(string, all, |thread, command| thread.new_string(command.name()).map(Some))
    }

    fn GetDiagnosticCommandInfo(thread, names: Handle<'s>, results: CArray<CommandInfo>) -> () {
        let found = (0..names.length(thread)).map(|index| find(thread, names.element(thread, index)));
        results.write(found.collect::<JavaResult<Vec<_>>>()?.into_iter().map(CommandInfo::of));
        Ok(())
    }

    /// The library has made room for as many as the command's description gave.
    fn GetDiagnosticCommandArgumentsInfo(thread, name: Option<Handle<'s>>, results: CArray<ParameterInfo>) -> () {
        results.write(find(thread, name)?.parameters.iter().enumerate().map(ParameterInfo::of));
        Ok(())
    }

    fn ExecuteDiagnosticCommand(thread, line: Handle<'s>) -> Handle<'s> {
        match commands::execute(thread, &line.to_text(thread), Source::Bean) {
            Ok(answer) => thread.new_string(&answer),
            Err(Failure::Refused(cause)) => Err(thread.throw(Error::ILLEGAL_ARGUMENT, cause)),
            Err(Failure::Thrown(thrown)) => Err(thrown),
        }
    }

    /// Listeners would hear of new commands, but the set never changes.
    fn SetDiagnosticFrameworkNotificationEnabled(_, _is_enabled: bool) -> () {
        Ok(())
    }

    fn DumpHeap0(thread, path: Handle<'s>, collects_first: bool) -> i32 {
        let request = heap_dump::Request { collects_first, ..heap_dump::Request::new(path.to_text(thread).into()) };
        heap_dump::write(thread, &request).map(|_| 0).map_err(|cause| thread.throw(Error("java/io/IOException"), cause))
    }
}
