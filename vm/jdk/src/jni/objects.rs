//! What can be done with any object.

use bromo_engine::execution::exceptions::Error;
use bromo_engine::threads::monitor;
use bromo_engine::{Handle, JavaResult, Thread};
use bromo_layout::ClassId;

use super::exceptions::with_none_pending;
use super::table::Table;
use super::types::Status;

pub(super) fn install(table: &mut Table) {
    install!(table, AllocObject, GetObjectClass, IsInstanceOf, IsSameObject, MonitorEnter, MonitorExit);
    install!(table, IsVirtualThread);
}

/// An instance on which no constructor has run.
pub(super) fn allocate(thread: &mut Thread, class: ClassId) -> JavaResult<Handle> {
    with_none_pending(thread, |thread| {
        thread.check_instantiable(class, Error::INSTANTIATION)?;
        thread.new_instance(class)
    })
}

entries! {
    fn AllocObject(thread, class: ClassId) -> Handle {
        allocate(thread, class)
    }

    fn GetObjectClass(thread, object: Handle) -> Option<ClassId> {
        Ok(Some(object.class(thread)))
    }

    fn IsInstanceOf(thread, object: Option<Handle>, class: ClassId) -> bool {
        Ok(object.is_none_or(|object| object.is_instance_of(thread, class)))
    }

    fn IsSameObject(thread, first: Option<Handle>, second: Option<Handle>) -> bool {
        Ok(first.map(|object| object.bits(thread)) == second.map(|object| object.bits(thread)))
    }

    fn IsVirtualThread(thread, object: Option<Handle>) -> bool {
        Ok(object.is_some_and(|object| crate::JavaThread(object).is_virtual(thread)))
    }

    fn MonitorEnter(thread, object: Handle) -> Status {
        monitor::enter_unstructured(thread, object);
        Ok(Status)
    }

    fn MonitorExit(thread, object: Handle) -> Status {
        monitor::exit_unstructured(thread, object).map(|()| Status)
    }
}
