//! Direct byte buffers.

use std::sync::OnceLock;

use bromo_engine::classes::Known;
use bromo_engine::execution::exceptions::Error;
use bromo_engine::{Handle, JavaResult, Thread};
use bromo_layout::{Address, ClassId, FieldOffset};

use super::exceptions::with_none_pending;
use super::table::Table;

pub(super) fn install(table: &mut Table) {
    install!(table, NewDirectByteBuffer, GetDirectBufferAddress, GetDirectBufferCapacity);
}

struct Buffers {
    direct: ClassId,
    address: FieldOffset,
    capacity: FieldOffset,
}

impl Buffers {
    fn get(thread: &mut Thread) -> JavaResult<&'static Self> {
        static BUFFERS: OnceLock<Buffers> = OnceLock::new();
        if let Some(buffers) = BUFFERS.get() {
            return Ok(buffers);
        }
        let (direct, buffer) = (thread.boot_class("sun/nio/ch/DirectBuffer")?, thread.boot_class("java/nio/Buffer")?);
        let (address, capacity) = (Known::offset(buffer, "address"), Known::offset(buffer, "capacity"));
        Ok(BUFFERS.get_or_init(|| Self { direct, address, capacity }))
    }
}

/// A `DirectByteBuffer` for memory that it does not own.
pub(crate) fn wrap_memory<'s>(thread: &mut Thread<'s>, start: Address, capacity: i32) -> JavaResult<Handle<'s>> {
    let class = thread.boot_class("java/nio/DirectByteBuffer")?;
    let (descriptor, capacity) = match crate::release().has_long_capacities {
        true => ("(JJ)V", i64::from(capacity).into()),
        false => ("(JI)V", capacity.into()),
    };
    thread.construct(class, descriptor, &[(start.0 as i64).into(), capacity])
}

entries! {
    fn NewDirectByteBuffer(thread, address: usize, capacity: i64) -> Handle<'s> {
        let Ok(capacity) = i32::try_from(capacity) else {
            return Err(thread.throw(Error::ILLEGAL_ARGUMENT, format_args!("capacity out of range: {capacity}")));
        };
        with_none_pending(thread, |thread| wrap_memory(thread, Address(address), capacity))
    }

    fn GetDirectBufferAddress(thread, buffer: Option<Handle<'s>>) -> *mut u8 {
        let buffers = Buffers::get(thread)?;
        let direct = buffer.filter(|buffer| buffer.is_instance_of(thread, buffers.direct));
        Ok(Address(direct.map_or(0, |buffer| buffer.get::<u64>(thread, buffers.address) as usize)).as_ptr())
    }

    fn GetDirectBufferCapacity(thread, buffer: Option<Handle<'s>>) -> i64 {
        let buffers = Buffers::get(thread)?;
        let direct = buffer.filter(|buffer| buffer.is_instance_of(thread, buffers.direct));
        Ok(direct.map_or(-1, |buffer| buffer.get::<i32>(thread, buffers.capacity).into()))
    }
}
