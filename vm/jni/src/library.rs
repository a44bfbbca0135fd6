//! What JNI needs from the class library's side of the VM.

use std::sync::OnceLock;

use bromo_engine::{Handle, JavaResult, Thread};
use bromo_layout::{Address, ClassId, FieldId, LoaderId, MethodId};

/// The parts of JNI that rest on the JDK's private classes.
///
/// # Safety
/// The answers are not checked. An address of a function must be that of C code with the method's signature, and an id
/// must be of a class that the given object keeps loaded.
pub unsafe trait JniLibrary: Sync {
    /// The newest version of JNI that this JDK has.
    fn jni_version(&self) -> i32;

    /// Gives the calling thread a `java.lang.Thread`. The name is in modified UTF-8.
    fn attach_thread(
        &self,
        thread: &mut Thread,
        name: Option<&[u8]>,
        group: Option<Handle>,
        is_daemon: bool,
    ) -> JavaResult<()>;

    /// Ends the calling thread's `java.lang.Thread`, and detaches it.
    fn exit_thread(&self, thread: Thread);

    /// Waits until the calling thread is the last that is no daemon, and runs the shutdown hooks.
    fn shut_down(&self, thread: &mut Thread);

    fn is_virtual_thread(&self, thread: &Thread, object: Handle) -> bool;

    /// The C function of `method`, under the first of `symbols` that its loader's libraries have.
    fn find_native(&self, thread: &mut Thread, method: MethodId, symbols: &[String]) -> JavaResult<Option<Address>>;

    /// Whether a native method is known to leave the floating-point mode alone.
    fn keeps_float_mode(&self, method: MethodId) -> bool;

    /// The loader that `FindClass` uses under a native method of `caller`, or on a thread without Java frames.
    fn context_loader(&self, thread: &mut Thread, caller: Option<ClassId>) -> JavaResult<LoaderId>;

    /// What a `Method` or `Constructor` stands for.
    fn reflected_method(&self, thread: &Thread, executable: Handle) -> MethodId;

    /// What a `java.lang.reflect.Field` stands for.
    fn reflected_field(&self, thread: &Thread, field: Handle) -> FieldId;

    /// A new `Method` or `Constructor`.
    fn new_executable<'s>(&self, thread: &mut Thread<'s>, method: MethodId) -> JavaResult<Handle<'s>>;

    /// A new `java.lang.reflect.Field`.
    fn new_field<'s>(&self, thread: &mut Thread<'s>, field: FieldId) -> JavaResult<Handle<'s>>;

    /// A direct `ByteBuffer` for memory that it does not own.
    fn new_direct_buffer<'s>(&self, thread: &mut Thread<'s>, start: Address, capacity: i32) -> JavaResult<Handle<'s>>;

    /// The start and capacity of `buffer`, if it is a direct buffer.
    fn direct_buffer(&self, thread: &mut Thread, buffer: Handle) -> JavaResult<Option<(Address, i32)>>;
}

static LIBRARY: OnceLock<&dyn JniLibrary> = OnceLock::new();

/// Must be called before a VM starts. Only the first call counts.
pub fn set_library(library: &'static dyn JniLibrary) {
    LIBRARY.get_or_init(|| library);
}

pub(crate) fn try_library() -> Option<&'static dyn JniLibrary> {
    LIBRARY.get().copied()
}

pub(crate) fn library() -> &'static dyn JniLibrary {
    try_library().expect("the library is set before its VM starts")
}
