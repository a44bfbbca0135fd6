//! What can be done with any object.

use bromo_engine::errors::Error;
use bromo_engine::{Handle, JavaResult, Thread, monitors};
use bromo_layout::ClassId;

use super::exceptions::with_none_pending;
use super::library::library;
use super::table::Table;
use super::types::Status;

pub(super) fn install(table: &mut Table) {
    install!(table, AllocObject, GetObjectClass, IsInstanceOf, IsSameObject, MonitorEnter, MonitorExit);
    install!(table, IsVirtualThread);
}

/// An instance on which no constructor has run.
pub(super) fn allocate<'s>(thread: &mut Thread<'s>, class: ClassId) -> JavaResult<Handle<'s>> {
    with_none_pending(thread, |thread| {
        thread.check_instantiable(class, Error::INSTANTIATION)?;
        thread.new_instance(class)
    })
}

entries! {
    enter_in_callers_mode:

    fn GetObjectClass(thread, object: Handle<'s>) -> Option<ClassId> {
        Ok(Some(object.class(thread)))
    }

    fn IsInstanceOf(thread, object: Option<Handle<'s>>, class: ClassId) -> bool {
        Ok(object.is_none_or(|object| object.is_instance_of(thread, class)))
    }

    fn IsSameObject(thread, first: Option<Handle<'s>>, second: Option<Handle<'s>>) -> bool {
        Ok(first.map(|object| object.bits(thread)) == second.map(|object| object.bits(thread)))
    }
}

entries! {
    fn AllocObject(thread, class: ClassId) -> Handle<'s> {
        allocate(thread, class)
    }

    fn IsVirtualThread(thread, object: Option<Handle<'s>>) -> bool {
        Ok(object.is_some_and(|object| library().is_virtual_thread(thread, object)))
    }

    fn MonitorEnter(thread, object: Handle<'s>) -> Status {
        monitors::enter_unstructured(thread, object);
        Ok(Status)
    }

    fn MonitorExit(thread, object: Handle<'s>) -> Status {
        monitors::exit_unstructured(thread, object).map(|()| Status)
    }
}
