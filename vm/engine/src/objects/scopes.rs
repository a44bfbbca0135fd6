//! A thread as the scope of its handles.

use bromo_layout::{ClassId, LoaderId, OutOfMetadata};
use bromo_objects::{
    Field, Handle, HandleMark, HandleScope, JavaResult, LocalHandles, Mutator, Reference, StringScope,
};

use crate::Thread;
use crate::classes::{find_loaded, find_symbol};

// SAFETY: a `Thread` is running, and only `&mut Thread` reaches a safepoint or ends a scope.
unsafe impl<'s> HandleScope<'s> for Thread<'s> {
    #[inline]
    fn mutator(&self) -> &Mutator {
        &self.mutator
    }

    fn find_class(&self, loader: LoaderId, name: &[u8]) -> Option<ClassId> {
        find_loaded(loader, find_symbol(name)?)
    }

    fn metadata<T>(&mut self, result: Result<T, OutOfMetadata>) -> JavaResult<T> {
        result.map_err(|OutOfMetadata| self.throw_out_of_memory("Metaspace"))
    }
}

impl<'s> StringScope<'s> for Thread<'s> {
    #[inline]
    fn string_fields(&self) -> (Field<Reference>, Field<i8>) {
        let fields = &self.vm.known().fields;
        (fields.string_value, fields.string_coder)
    }
}

impl<'s> Thread<'s> {
    /// For native code, which opens and closes scopes of its own.
    #[inline]
    pub fn local_handles(&self) -> &LocalHandles {
        &self.mutator.handles
    }

    /// Runs `work`, and then drops the local handles that it made.
    #[inline]
    pub fn scope<R>(&mut self, work: impl FnOnce(&mut Thread<'_>) -> R) -> R {
        let mark = self.local_handles().top();
        let result = work(self);
        // SAFETY: `work` takes a scope of any lifetime, so none of its handles can be in its result or its captures.
        unsafe { self.local_handles().truncate(mark) };
        result
    }

    /// A [`Thread::scope`] from which one handle escapes.
    pub fn scope_with(
        &mut self,
        work: impl for<'i> FnOnce(&mut Thread<'i>) -> JavaResult<Option<Handle<'i>>>,
    ) -> JavaResult<Option<Handle<'s>>> {
        // SAFETY: ending the scope is no safepoint.
        let result = self.scope(|thread| Ok(work(thread)?.map(|handle| unsafe { handle.raw(thread) })));
        Ok(result?.map(|object| self.local(object)))
    }

    /// Drops the local handles made since `mark`, except `kept`, which then belongs to the newest frame of native code.
    ///
    /// # Safety
    /// As for [`LocalHandles::truncate`], and the result is not used after that frame ends.
    #[inline]
    pub unsafe fn release_handles(&mut self, mark: HandleMark, kept: Option<Handle>) -> Option<Handle<'s>> {
        // SAFETY: the caller's contract, and there is no safepoint here.
        unsafe {
            let kept = kept.map(|handle| handle.raw(self));
            self.local_handles().truncate(mark);
            kept.map(|object| Handle::of_root(self.local_handles().push_or_reuse(object)))
        }
    }
}
