//! `java.lang.ref`.

use bromo_engine::{Handle, JavaResult, Thread};

/// It must not keep the referent alive.
pub(crate) fn refers_to(thread: &mut Thread, reference: Handle, object: Option<Handle>) -> JavaResult<bool> {
    let referent = reference.field_slot(thread, thread.vm.known().fields.reference_referent).load();
    Ok(referent == object.and_then(|object| object.slot().load()))
}

exports! {
    fn JVM_ReferenceRefersTo(thread, reference: Handle<'s>, object: Option<Handle<'s>>) -> bool {
        refers_to(thread, reference, object)
    }

    fn JVM_PhantomReferenceRefersTo(thread, reference: Handle<'s>, object: Option<Handle<'s>>) -> bool {
        refers_to(thread, reference, object)
    }

    fn JVM_ReferenceClear(thread, reference: Handle<'s>) -> () {
        reference.field_slot(thread, thread.vm.known().fields.reference_referent).store(None);
        Ok(())
    }

    fn JVM_HasReferencePendingList(thread) -> bool {
        Ok(thread.has_pending_references())
    }

    fn JVM_GetAndClearReferencePendingList(thread) -> Option<Handle<'s>> {
        Ok(thread.take_pending_references())
    }

    fn JVM_WaitForReferencePendingList(thread) -> () {
        thread.await_pending_references();
        Ok(())
    }
}
