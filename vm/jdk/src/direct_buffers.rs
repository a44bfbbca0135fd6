//! Direct byte buffers.

use std::sync::OnceLock;

use bromo_engine::classes::Known;
use bromo_engine::{Handle, JavaResult, Thread};
use bromo_layout::{Address, ClassId};
use bromo_objects::Field;

struct Buffers {
    direct: ClassId,
    address: Field<u64>,
    capacity: Field<i32>,
}

impl Buffers {
    fn get(thread: &mut Thread) -> JavaResult<&'static Self> {
        static BUFFERS: OnceLock<Buffers> = OnceLock::new();
        if let Some(buffers) = BUFFERS.get() {
            return Ok(buffers);
        }
        let (direct, buffer) = (thread.boot_class("sun/nio/ch/DirectBuffer")?, thread.boot_class("java/nio/Buffer")?);
        let (address, capacity) = (Known::field(buffer, "address"), Known::field(buffer, "capacity"));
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

/// The start and capacity of `buffer`, if it is a direct buffer.
pub(crate) fn memory_of(thread: &mut Thread, buffer: Handle) -> JavaResult<Option<(Address, i32)>> {
    let buffers = Buffers::get(thread)?;
    if !buffer.is_instance_of(thread, buffers.direct) {
        return Ok(None);
    }
    let start = Address(buffer.get(thread, buffers.address) as usize);
    Ok(Some((start, buffer.get(thread, buffers.capacity))))
}
