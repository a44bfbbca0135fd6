//! The answers to what JNI asks of the class library.

use bromo_engine::{Handle, JavaResult, Thread};
use bromo_jni::JniLibrary;
use bromo_layout::{Address, ClassId, FieldId, LoaderId, MethodId};

use crate::{JavaThread, Jdk, direct_buffers, native_libraries, reflection, threads};

// SAFETY: functions come from the libraries that the method's loader has loaded, and ids from the objects' own classes.
unsafe impl JniLibrary for Jdk {
    fn jni_version(&self) -> i32 {
        self.release.jni_version
    }

    fn attach_thread(
        &self,
        thread: &mut Thread,
        name: Option<&[u8]>,
        group: Option<Handle>,
        is_daemon: bool,
    ) -> JavaResult<()> {
        threads::attach(thread, name, group, is_daemon)
    }

    fn exit_thread(&self, thread: Thread) {
        threads::exit(thread);
    }

    fn shut_down(&self, thread: &mut Thread) {
        threads::shut_down(thread);
    }

    fn is_virtual_thread(&self, thread: &Thread, object: Handle) -> bool {
        JavaThread(object).is_virtual(thread)
    }

    fn find_native(&self, thread: &mut Thread, method: MethodId, symbols: &[String]) -> JavaResult<Option<Address>> {
        native_libraries::find_function(thread, method, symbols)
    }

    fn keeps_float_mode(&self, method: MethodId) -> bool {
        native_libraries::keeps_float_mode(method)
    }

    fn context_loader(&self, thread: &mut Thread, caller: Option<ClassId>) -> JavaResult<LoaderId> {
        native_libraries::context_loader(thread, caller)
    }

    fn reflected_method(&self, thread: &Thread, executable: Handle) -> MethodId {
        reflection::method_of(thread, executable)
    }

    fn reflected_field(&self, thread: &Thread, field: Handle) -> FieldId {
        reflection::field_of(thread, field)
    }

    fn new_executable<'s>(&self, thread: &mut Thread<'s>, method: MethodId) -> JavaResult<Handle<'s>> {
        reflection::new_executable(thread, method)
    }

    fn new_field<'s>(&self, thread: &mut Thread<'s>, field: FieldId) -> JavaResult<Handle<'s>> {
        reflection::new_field(thread, field)
    }

    fn new_direct_buffer<'s>(&self, thread: &mut Thread<'s>, start: Address, capacity: i32) -> JavaResult<Handle<'s>> {
        direct_buffers::wrap_memory(thread, start, capacity)
    }

    fn direct_buffer(&self, thread: &mut Thread, buffer: Handle) -> JavaResult<Option<(Address, i32)>> {
        direct_buffers::memory_of(thread, buffer)
    }
}
