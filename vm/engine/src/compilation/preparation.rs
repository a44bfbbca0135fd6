//! Getting a method ready for its first call.

use std::sync::atomic::Ordering;

use bromo_classfile::bytecode::{self, Instruction, InvokeKind, op};
use bromo_classfile::subroutines::{self, InlineError};
use bromo_layout::{Annotations, Arena, Body, BodyId, LoaderId, MethodId, OutOfMetadata, Polymorphic};
use bromo_runtime::{Intrinsic, SlowPath, Stub};

use super::tiering;
use crate::classes::{Known, lookup};
use crate::errors::Error;
use crate::stub_table::{slow_path_address, stub_address};
use crate::{JavaResult, Thread, Vm};

pub(crate) enum Failure {
    OutOfMetadata,
    Subroutines(InlineError),
}

impl From<OutOfMetadata> for Failure {
    fn from(_: OutOfMetadata) -> Self {
        Self::OutOfMetadata
    }
}

fn is_ready(body: &Body) -> bool {
    body.is_prepared || !body.code.iter().any(|byte| matches!(*byte, op::JSR | op::JSR_W | op::INVOKEDYNAMIC))
}

pub(super) fn intrinsic_of(vm: &Vm, body: BodyId) -> Option<Intrinsic> {
    if body.class.loader != LoaderId::BOOT {
        return None;
    }
    // A stub is made once, so it cannot wait for another class.
    vm.library.intrinsic(body.method, &|_| None)
}

pub(super) fn intrinsic_stub(vm: &Vm, body: BodyId) -> Option<Vec<u8>> {
    vm.compilation.stubs().intrinsic(body, intrinsic_of(vm, body)?, vm.compilation.facts())
}

/// Whether [`make_callable`] would only point it at the interpreter, whatever the collector and the processor.
pub(crate) fn is_plain(vm: &Vm, body: BodyId) -> bool {
    let may_be_intrinsic =
        || body.annotations.has(Annotations::INTRINSIC_CANDIDATE) || intrinsic_stub(vm, body).is_some();
    !body.code.is_empty() && is_ready(&body) && !may_be_intrinsic()
}

/// The method's body, with subroutines inlined and call sites numbered. It reaches no safepoint.
pub(crate) fn prepared_body(vm: &Vm, method: MethodId) -> Result<BodyId, Failure> {
    let body = method.body();
    if is_ready(&body) {
        return Ok(body);
    }
    let arena = &mut vm.classes.groups.lock(body.class.group).arena;
    if method.body() == body {
        method.body.store(prepare(arena, body)?);
    }
    Ok(method.body())
}

/// The body itself, if it needs no preparing.
pub(crate) fn prepare(arena: &mut Arena, body: BodyId) -> Result<BodyId, Failure> {
    if is_ready(&body) {
        return Ok(body);
    }
    let prepared = rewrite(arena, body)?;
    Ok(arena.constant(prepared)?)
}

fn rewrite(arena: &mut Arena, original: BodyId) -> Result<Body, Failure> {
    let (mut body, mut code) = (Body { is_prepared: true, ..original.get().clone() }, original.code.to_vec());
    if subroutines::uses_subroutines(&code) {
        let inlined = subroutines::inline(&original.flow_body()).map_err(Failure::Subroutines)?;
        let mut attributes = original.attributes.map(|attributes| attributes.get().clone()).unwrap_or_default();
        attributes.original_bcis = arena.constants(inlined.original_bcis)?;
        attributes.with_subroutines = Some(original);
        body.attributes = Some(arena.constant(attributes)?);
        body.handlers = arena.constants(inlined.handlers)?;
        code = inlined.code;
    }
    let is_site =
        |(_, instruction): &(u32, Instruction<'_>)| matches!(instruction, Instruction::Invoke(InvokeKind::Dynamic, _));
    let sites: Vec<_> = bytecode::instructions(&code).filter(is_site).map(|(bci, _)| bci as usize).collect();
    for (number, &bci) in (0..=u16::MAX).zip(&sites) {
        code[bci + 3..bci + 5].copy_from_slice(&number.to_le_bytes());
    }
    body.call_sites = arena.words(sites.len())?;
    if *body.code != code {
        body.code = arena.constants(code)?;
    }
    Ok(body)
}

/// Points the method's entry at code that runs it.
pub(crate) fn make_callable(thread: &mut Thread, method: MethodId) -> JavaResult<()> {
    let (vm, compilation) = (thread.vm, &thread.vm.compilation);
    let body = prepared_body(vm, method).map_err(|failure| match failure {
        Failure::OutOfMetadata => thread.throw_out_of_memory("Metaspace"),
        Failure::Subroutines(error) => thread.throw(Error::LINKAGE, format_args!("{method}: {error}")),
    })?;
    if body.is_deleted() {
        return Err(thread.throw(Error::NO_SUCH_METHOD, format_args!("'{}'", lookup::external_name(method))));
    }
    if let Some(kind) = body.polymorphic {
        let slots = body.argument_slots.into();
        method.set_entry(if kind == Polymorphic::LinkToNative {
            let names = vm.library.names();
            let field = Known::field::<i64>(thread.boot_class(names.native_entry_point)?, names.downcall_stub).offset();
            compilation.polymorphic_entry(kind, slots, || compilation.stubs().native_linker(slots, field))
        } else {
            compilation
                .polymorphic_entry(kind, slots, || compilation.stubs().polymorphic(kind, slots, compilation.facts()))
        });
        return Ok(());
    }
    let entry = match intrinsic_stub(vm, body) {
        Some(stub) => compilation.install_stub(&stub, format_args!("{method} (stub)")),
        None if body.flags.is_native() => stub_address(Stub::Native),
        None => stub_address(Stub::Interpret),
    };
    let can_move_on = body.flags.is_native() || entry == stub_address(Stub::Interpret);
    let countdown = if can_move_on { tiering::first_countdown(&vm.options) } else { i32::MAX };
    method.countdown.store(countdown, Ordering::Relaxed);
    let first_call = slow_path_address(SlowPath::FirstCall).0.into();
    let is_first =
        method.entry.compare_exchange(first_call, entry.0.into(), Ordering::AcqRel, Ordering::Relaxed).is_ok();
    if is_first && entry == stub_address(Stub::Interpret) {
        tiering::compile_if_eager(thread, body);
    }
    Ok(())
}
