//! The VM's part in scoped values: a cache for each carrier, and finding the bindings again after an error.

use bromo_engine::stack::stack_trace::Activation;
use bromo_engine::{Handle, Thread};
use bromo_layout::LoaderId;

/// After a stack overflow or a lack of memory, the `finally` blocks that undo bindings may not have run.
pub(crate) fn forget_bindings(thread: &Thread) {
    let field = crate::known::try_known().and_then(|known| known.scoped_value_bindings);
    if let Some((field, current)) = field.zip(thread.current_thread()) {
        current.set_object(thread, field, None);
        thread.set_scoped_value_cache(None);
    }
}

/// Whether its first parameter is a set of bindings.
fn binds(Activation { body, .. }: Activation) -> bool {
    const CLASSES: [&str; 3] = ["java/lang/Thread", "java/lang/VirtualThread", "java/lang/ScopedValue$Carrier"];
    body.class.loader == LoaderId::BOOT
        && body.method.name.is("runWith")
        && CLASSES.iter().any(|name| body.class.name.is(name))
}

/// Every tier has its own entry for it, whose call is all that is needed.
#[unsafe(no_mangle)]
extern "C" fn JVM_EnsureMaterializedForStackWalk_func() {}

exports! {
    fn JVM_FindScopedValueBindings(thread) -> Option<Handle<'s>> {
        // SAFETY: that parameter is a reference, which the method keeps live for this walk.
        Ok(thread.find_activation(binds).and_then(|found| unsafe { thread.reference_local(found.body, 1) }))
    }

    fn JVM_ScopedValueCache(thread) -> Option<Handle<'s>> {
        Ok(thread.scoped_value_cache())
    }

    fn JVM_SetScopedValueCache(thread, _class: Handle<'s>, cache: Option<Handle<'s>>) -> () {
        thread.set_scoped_value_cache(cache);
        Ok(())
    }
}
