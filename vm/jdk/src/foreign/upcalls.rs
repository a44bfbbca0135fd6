//! Calls from C to a method handle.

use bromo_engine::objects::Global;
use bromo_engine::{Handle, JavaResult, Thread, Value, fatal};
use bromo_jni::entry::Env;
use bromo_jni::invocation::attached_for_good;
use bromo_layout::{Address, BasicType, Strength};

use crate::invoke::member_name;
use crate::known::NamedFields;

struct Upcall {
    /// It takes and gives only primitives, and lets no exception out.
    target: Global,
    parameters: Box<[BasicType]>,
}

pub(super) fn make(thread: &mut Thread, target: Handle, _abi: Handle, registers: Handle) -> JavaResult<i64> {
    let parts = [(target, "type"), (registers, "argRegs"), (registers, "retRegs")];
    let [Some(method_type), Some(arguments), Some(results)] =
        parts.map(|(object, name)| object.read(thread, name).object())
    else {
        return Err(thread.throw_null_pointer());
    };
    let signature = super::signature(thread, method_type, arguments, results)?;
    let parameters = signature.arguments.iter().map(|&(basic_type, _)| basic_type).collect();
    let upcall = Box::new(Upcall { target: Global::new(thread, Some(target), Strength::Strong)?, parameters });
    match thread.vm.compilation.upcall_stub(&signature, handle, Address::of(&*upcall)) {
        Some(stub) => {
            Box::leak(upcall);
            Ok(stub.0 as i64)
        }
        None => {
            upcall.target.free();
            Err(super::no_room(thread))
        }
    }
}

pub(super) fn free(thread: &mut Thread, stub: i64) -> JavaResult<bool> {
    // SAFETY: the library frees a stub when its arena closes, after which C must not call it.
    let context = unsafe { thread.vm.compilation.free_upcall_stub(Address(stub as usize)) };
    // SAFETY: `make` has leaked this box, and the stub that had its address is gone.
    Ok(context.map(|context| unsafe { Box::from_raw(context.as_ptr::<Upcall>()) }.target.free()).is_some())
}

fn call(thread: &mut Thread, upcall: &Upcall, words: &[u64]) -> JavaResult<u64> {
    let (fields, target) = (&thread.vm.known().fields, upcall.target.get(thread));
    let entry = || {
        member_name::target(
            thread,
            target?.get_object(thread, fields.handle_form)?.get_object(thread, fields.form_entry)?,
        )
    };
    let entry = entry().ok_or_else(|| thread.throw_null_pointer())?;
    let values = upcall.parameters.iter().zip(words).map(|(&basic_type, &bits)| Value::primitive(basic_type, bits));
    let arguments = std::iter::once(target.into()).chain(values);
    // SAFETY: the library has made the target for the types of this stub.
    unsafe { thread.call_with(entry, arguments) }.map(|result| result.to_bits(thread))
}

/// # Safety
/// It is called by a stub from [`make`], which has not been freed.
unsafe extern "C" fn handle(context: Address, words: *const u64) -> u64 {
    // SAFETY: the caller's contract.
    let upcall = unsafe { &*context.as_ptr::<Upcall>() };
    // SAFETY: the stub passes a word for each parameter.
    let words = unsafe { std::slice::from_raw_parts(words, upcall.parameters.len()) };
    let data = attached_for_good().unwrap_or_else(|| fatal("a thread could not be attached for an upcall"));
    if data.is_running() {
        fatal("a foreign function that was linked as critical has made an upcall");
    }
    // SAFETY: the record is this thread's, which is safe.
    unsafe { Env::of(data) }.running(|thread| {
        thread.scope(|thread| {
            let failed = |thread: &mut Thread| {
                fatal(format_args!("an upcall has thrown {}", crate::launch::describe_exception(thread)))
            };
            call(thread, upcall, words).unwrap_or_else(|_| failed(thread))
        })
    })
}
