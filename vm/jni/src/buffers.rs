//! Direct byte buffers.

use bromo_engine::errors::Error;
use bromo_engine::{Handle, JavaResult, Thread};
use bromo_layout::Address;

use super::exceptions::with_none_pending;
use super::library::library;
use super::table::Table;

pub(super) fn install(table: &mut Table) {
    install!(table, NewDirectByteBuffer, GetDirectBufferAddress, GetDirectBufferCapacity);
}

fn direct_buffer(thread: &mut Thread, buffer: Option<Handle>) -> JavaResult<Option<(Address, i32)>> {
    buffer.map_or(Ok(None), |buffer| library().direct_buffer(thread, buffer))
}

entries! {
    fn NewDirectByteBuffer(thread, address: usize, capacity: i64) -> Handle<'s> {
        let Ok(capacity) = i32::try_from(capacity) else {
            return Err(thread.throw(Error::ILLEGAL_ARGUMENT, format_args!("capacity out of range: {capacity}")));
        };
        with_none_pending(thread, |thread| library().new_direct_buffer(thread, Address(address), capacity))
    }

    fn GetDirectBufferAddress(thread, buffer: Option<Handle<'s>>) -> *mut u8 {
        Ok(direct_buffer(thread, buffer)?.map_or(Address::NULL, |(start, _)| start).as_ptr())
    }

    fn GetDirectBufferCapacity(thread, buffer: Option<Handle<'s>>) -> i64 {
        Ok(direct_buffer(thread, buffer)?.map_or(-1, |(_, capacity)| capacity.into()))
    }
}
