//! `java.lang.ref`.

use bromo_engine::{Handle, JavaResult, Thread};

/// It must not keep the referent alive.
pub(crate) fn refers_to(thread: &mut Thread, reference: Handle, object: Option<Handle>) -> JavaResult<bool> {
    Ok(reference.refers_to(thread, thread.vm.known().fields.reference_referent, object))
}

pub(crate) fn clear(thread: &mut Thread, reference: Handle) -> JavaResult<()> {
    let referent = thread.vm.known().fields.reference_referent;
    // SAFETY: the receiver is a `Reference`. There is no barrier, which would keep the referent alive.
    unsafe { reference.slot_at(thread, referent.offset()) }.store(None);
    Ok(())
}

exports! {
    fn JVM_ReferenceRefersTo(thread, reference: Handle<'s>, object: Option<Handle<'s>>) -> bool {
        refers_to(thread, reference, object)
    }

    fn JVM_PhantomReferenceRefersTo(thread, reference: Handle<'s>, object: Option<Handle<'s>>) -> bool {
        refers_to(thread, reference, object)
    }

    fn JVM_ReferenceClear(thread, reference: Handle<'s>) -> () {
        clear(thread, reference)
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
