//! The natives behind `java.lang.foreign.Linker`. The library lays out each call, and the engine makes a stub for it.

mod upcalls;

use bromo_engine::compilation::foreign::{ForeignPlace, ForeignSignature};
use bromo_engine::errors::Error;
use bromo_engine::execution::natives::NativeCode;
use bromo_engine::{Handle, JavaResult, Thread};
use bromo_layout::BasicType;

use crate::known;
use crate::known::NamedFields;
use crate::native_methods::{native, nothing_to_do};

pub(crate) fn find(class: &str, name: &str) -> Option<NativeCode> {
    match (class.rsplit_once('/')?.1, name) {
        ("NativeEntryPoint" | "UpcallLinker" | "UpcallStubs", "registerNatives") => native(nothing_to_do),
        ("NativeEntryPoint", "makeDowncallStub") => native(make_downcall_stub),
        ("NativeEntryPoint", "freeDowncallStub0") => native(|_: &mut Thread| Ok(true)),
        ("UpcallLinker", "makeUpcallStub") => native(upcalls::make),
        ("UpcallStubs", "freeUpcallStub0") => native(upcalls::free),
        _ => None,
    }
}

/// What a `VMStorage` stands for.
fn place(thread: &mut Thread, storage: Handle) -> JavaResult<ForeignPlace> {
    Ok(match (storage.read(thread, "type").int(), storage.read(thread, "indexOrOffset").int()) {
        (0, number @ 0..16) => ForeignPlace::Integer(number as u8),
        (1, number @ 0..16) => ForeignPlace::Float(number as u8),
        (3, offset @ 0..=0xffff) => ForeignPlace::Stack(offset as u16),
        (4, 0) => ForeignPlace::Target,
        (4, 1) => ForeignPlace::ReturnBuffer,
        (4, 2) => ForeignPlace::CapturedState,
        (kind, index) => {
            let message = format!("a foreign call cannot use place {index} of kind {kind}");
            return Err(thread.throw(Error::UNSUPPORTED_OPERATION, message));
        }
    })
}

fn places(thread: &mut Thread, storages: Handle) -> JavaResult<Vec<Option<ForeignPlace>>> {
    let indices = 0..storages.length(thread);
    indices.map(|index| storages.element(thread, index).map(|storage| place(thread, storage)).transpose()).collect()
}

fn basic_type(thread: &Thread, mirror: Option<Handle>) -> BasicType {
    let class = mirror.and_then(|mirror| mirror.mirrored_class(thread));
    class.filter(|class| class.is_primitive()).map_or(BasicType::Reference, |class| class.element_type)
}

/// From a `MethodType`, and arrays of `VMStorage` for its parameters and its result.
fn signature(
    thread: &mut Thread,
    method_type: Handle,
    arguments: Handle,
    results: Handle,
) -> JavaResult<ForeignSignature> {
    let parameters =
        method_type.get_object(thread, known().fields.parameter_types).ok_or_else(|| thread.throw_null_pointer())?;
    let types: Vec<_> =
        (0..parameters.length(thread)).map(|index| basic_type(thread, parameters.element(thread, index))).collect();
    Ok(ForeignSignature {
        arguments: types.into_iter().zip(places(thread, arguments)?).collect(),
        result: basic_type(thread, method_type.get_object(thread, known().fields.return_type)),
        result_places: places(thread, results)?.into_iter().flatten().collect(),
        is_critical: false,
    })
}

fn no_room(thread: &mut Thread) -> bromo_engine::Thrown {
    thread.throw(Error::OUT_OF_MEMORY, "the space for code is full")
}

/// The places tell whether there is a return buffer, and `errno` is the only state that Linux has to capture.
#[allow(clippy::too_many_arguments)]
fn make_downcall_stub(
    thread: &mut Thread,
    method_type: Handle,
    _abi: Handle,
    arguments: Handle,
    results: Handle,
    _has_return_buffer: bool,
    _captured: i32,
    needs_transition: bool,
) -> JavaResult<i64> {
    let signature =
        ForeignSignature { is_critical: !needs_transition, ..signature(thread, method_type, arguments, results)? };
    thread.vm.compilation.downcall_stub(signature).map(|stub| stub.0 as i64).ok_or_else(|| no_room(thread))
}

#[unsafe(no_mangle)]
extern "C" fn JVM_IsForeignLinkerSupported() -> u8 {
    true.into()
}
