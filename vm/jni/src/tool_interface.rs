//! What JNI needs from JVMTI: its environments, and native method prefixes. An agent wraps a native method by renaming
//! it with a prefix, and C code still knows the method by its old name.

use std::sync::OnceLock;

use bromo_engine::classes::find_symbol;
use bromo_layout::{Address, ClassId, MethodId, Symbol};

/// The JVM Tool Interface, as JNI sees it.
pub trait ToolInterface: Sync {
    /// A new environment for `GetEnv`, if `version` is one of this interface.
    fn new_environment(&self, version: i32) -> Option<Address>;

    /// The native method prefixes of all agents, in the order in which they are applied.
    fn native_prefixes(&self) -> Vec<Box<[u8]>>;
}

static INSTALLED: OnceLock<&dyn ToolInterface> = OnceLock::new();

/// Only the first call counts. Without one, `GetEnv` offers nothing but JNI.
pub fn install(interface: &'static dyn ToolInterface) {
    INSTALLED.get_or_init(|| interface);
}

pub(crate) fn new_environment(version: i32) -> Option<Address> {
    INSTALLED.get()?.new_environment(version)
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
