//! What JNI needs from JVMTI: its environments, its events, and native method prefixes. An agent wraps a native method by renaming
//! it with a prefix, and C code still knows the method by its old name.

use std::ffi::CStr;
use std::sync::OnceLock;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};

use bromo_engine::classes::find_symbol;
use bromo_engine::{Handle, Thread, Value};
use bromo_layout::{Address, ClassId, FieldId, MethodId, Symbol};

/// The JVM Tool Interface, as JNI sees it.
pub trait ToolInterface: Sync {
    /// A new environment for `GetEnv`, if `version` is one of this interface.
    fn new_environment(&self, version: i32) -> Option<Address>;

    /// The native method prefixes of all agents, in the order in which they are applied.
    fn native_prefixes(&self) -> Vec<Box<[u8]>>;

    /// A native method is about to be bound to `function`. Returns the function to bind it to.
    fn bind_native(&self, thread: &mut Thread, method: MethodId, function: Address) -> Address;

    /// C code is about to read a field, or to write `new_value`. It is called only after [`report_fields`].
    fn access_field(&self, thread: &mut Thread, field: FieldId, object: Option<Handle>, new_value: Option<Value>);
}

static INSTALLED: OnceLock<&dyn ToolInterface> = OnceLock::new();

/// Only the first call counts. Without one, `GetEnv` offers nothing but JNI.
pub fn install(interface: &'static dyn ToolInterface) {
    INSTALLED.get_or_init(|| interface);
}

pub(crate) fn new_environment(version: i32) -> Option<Address> {
    INSTALLED.get()?.new_environment(version)
}

static REPORTS_FIELDS: AtomicBool = AtomicBool::new(false);

/// Has JNI's accesses to fields reported from now on.
pub fn report_fields() {
    REPORTS_FIELDS.store(true, Ordering::Relaxed);
}

#[inline]
pub(crate) fn reports_fields() -> bool {
    REPORTS_FIELDS.load(Ordering::Relaxed)
}

/// `holder` is the object that the field lies in.
#[inline]
pub(crate) fn note_access(thread: &mut Thread, field: FieldId, holder: Handle, new_value: Option<Value>) {
    if reports_fields()
        && let Some(interface) = INSTALLED.get()
    {
        interface.access_field(thread, field, Some(holder).filter(|_| !field.flags.is_static()), new_value);
    }
}

/// The function that agents want the method bound to, in place of `function`.
pub(crate) fn function_to_bind(thread: &mut Thread, method: MethodId, function: Address) -> Address {
    INSTALLED.get().map_or(function, |interface| interface.bind_native(thread, method, function))
}

/// Registers a native method through JNI's table, if an agent has put its own `RegisterNatives` there.
///
/// # Safety
/// `function` has the method's signature.
pub unsafe fn register_in_view_of_agents(
    thread: &mut Thread,
    class: ClassId,
    name: &CStr,
    descriptor: &CStr,
    function: Address,
) {
    type Register = unsafe extern "C" fn(Address, Handle, &[Address; 3], i32) -> i32;
    let Some(register) = Some(AGENTS_REGISTER.load(Ordering::Relaxed)).filter(|&function| function != 0) else {
        return;
    };
    let (env, mirror) = (thread.block_address(), thread.mirror(class));
    let registration = [Address::of(name.as_ptr()), Address::of(descriptor.as_ptr()), function];
    // SAFETY: that is the signature of the entry, which is called as native code would call it.
    thread.blocked(|| unsafe { std::mem::transmute::<usize, Register>(register)(env, mirror, &registration, 1) });
}

/// The `RegisterNatives` that an agent has last put in the table, or zero.
static AGENTS_REGISTER: AtomicUsize = AtomicUsize::new(0);

/// For an agent that has changed JNI's table from `old` to `new`.
pub fn note_new_table(old: &[Address], new: &[Address]) {
    let index = std::mem::offset_of!(jni_sys::JNINativeInterface__24, RegisterNatives) / size_of::<Address>();
    if let Some(function) = new.get(index).filter(|&function| Some(function) != old.get(index)) {
        AGENTS_REGISTER.store(function.0, Ordering::Relaxed);
    }
}

fn prefixes() -> Vec<Box<[u8]>> {
    INSTALLED.get().map(|interface| interface.native_prefixes()).unwrap_or_default()
}

fn declared(class: ClassId, name: &[u8], descriptor: Symbol) -> Option<MethodId> {
    class.method(find_symbol(name)?, descriptor)
}

/// The outermost method that wraps `native`, and so has its old name.
pub fn wrapper_of(native: MethodId) -> Option<MethodId> {
    let prefixes = Some(prefixes()).filter(|prefixes| !prefixes.is_empty())?;
    let name =
        prefixes.iter().rev().fold(native.name.bytes(), |name, prefix| name.strip_prefix(&**prefix).unwrap_or(name));
    declared(native.class(), name, native.descriptor).filter(|wrapper| !wrapper.flags().is_native())
}

/// `method` if it is native, or else the native method that it wraps. Not every agent need have wrapped it.
pub(crate) fn native_within(method: MethodId) -> Option<MethodId> {
    let innermost = prefixes().iter().fold(method, |outer, prefix| {
        let name = [prefix, outer.name.bytes()].concat();
        declared(outer.class(), &name, outer.descriptor).filter(|_| !outer.flags().is_native()).unwrap_or(outer)
    });
    innermost.flags().is_native().then_some(innermost)
}
