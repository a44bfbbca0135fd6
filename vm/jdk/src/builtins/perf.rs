//! `jdk.internal.perf.Perf`: the library's own counters, and reading those of other VMs.

use bromo_engine::errors::Error;
use bromo_engine::execution::natives::NativeCode;
use bromo_engine::{Handle, JavaResult, Thread};
use bromo_layout::address_space::Range;
use bromo_layout::{Address, BasicType, Bytes};

use super::{native, nothing_to_do};
use crate::jvm::system;
use crate::known::NamedFields;
use crate::services;

const READ_ONLY: i32 = 0;
const CONSTANT: i32 = 1;

pub(super) fn find(name: &str) -> Option<NativeCode> {
    match name {
        "registerNatives" => native(nothing_to_do),
        "createLong" => native(create_number),
        "createByteArray" => native(create_text),
        "attach" => native(attach),
        "attach0" => native(attach_read_only),
        "detach" => native(detach),
        "highResCounter" => native(|_: &mut Thread| Ok(system::nano_time())),
        "highResFrequency" => native(|_: &mut Thread| Ok(1_000_000_000i64)),
        _ => None,
    }
}

/// The library counts in a buffer of its own, which no other process sees.
fn new_buffer<'s>(thread: &mut Thread<'s>, bytes: &[u8]) -> JavaResult<Option<Handle<'s>>> {
    let bytes = thread.new_primitive_array(BasicType::Byte, bytes)?;
    let buffer = thread.boot_class("java/nio/ByteBuffer")?;
    Ok(thread.call_static(buffer, "wrap", "([B)Ljava/nio/ByteBuffer;", &[bytes.into()])?.object())
}

fn create_number<'s>(
    thread: &mut Thread<'s>,
    _: Handle,
    _name: Handle,
    _variability: i32,
    _units: i32,
    value: i64,
) -> JavaResult<Option<Handle<'s>>> {
    new_buffer(thread, &value.to_ne_bytes())
}

/// A constant is published, which is how tools learn the address of the management agent.
fn create_text<'s>(
    thread: &mut Thread<'s>,
    _: Handle,
    name: Handle,
    variability: i32,
    _units: i32,
    value: Handle,
    size: i32,
) -> JavaResult<Option<Handle<'s>>> {
    let mut bytes = value.elements::<u8>(thread).to_vec();
    if variability == CONSTANT
        && let Some(services) = services::get()
    {
        services.publish_constant(name.to_text(thread), String::from_utf8_lossy(&bytes).trim_end_matches('\0').into());
    }
    bytes.resize(thread.array_length(size)?, 0);
    new_buffer(thread, &bytes)
}

/// A process id of zero stands for this process.
fn attach<'s>(
    thread: &mut Thread<'s>,
    _: Handle,
    user: Option<Handle>,
    process: i32,
    mode: i32,
) -> JavaResult<Handle<'s>> {
    if mode != READ_ONLY {
        return Err(thread.throw(Error::ILLEGAL_ARGUMENT, "Counters can only be read"));
    }
    let process = if process == 0 { std::process::id() as i32 } else { process };
    let user = user.map(|user| user.to_text(thread));
    let services = services::get().ok_or_else(|| thread.throw(Error::ILLEGAL_ARGUMENT, "This VM reads no counters"))?;
    let mapped = thread.blocked(|| services.map_counters(user.as_deref(), process));
    let mapping = mapped.map_err(|cause| thread.throw(Error::ILLEGAL_ARGUMENT, cause))?;
    crate::direct_buffers::wrap_memory(thread, Address::of(mapping.as_ptr()), mapping.len() as i32)
        .inspect(|_| std::mem::forget(mapping))
}

fn attach_read_only<'s>(thread: &mut Thread<'s>, this: Handle, process: i32) -> JavaResult<Handle<'s>> {
    attach(thread, this, None, process, READ_ONLY)
}

fn detach(thread: &mut Thread, _: Handle, buffer: Handle) -> JavaResult<()> {
    let start = Address(buffer.read(thread, "address").long() as usize);
    let size = Bytes(buffer.read(thread, "capacity").int() as usize);
    // SAFETY: the library passes what `attach` made, once nothing else refers to it.
    if let Err(cause) = unsafe { Range::new(start, size).unmap() } {
        log::debug!(target: "perf", "Counters stay mapped: {cause}");
    }
    Ok(())
}
