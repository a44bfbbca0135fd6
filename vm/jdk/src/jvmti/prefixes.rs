//! Native method prefixes. An agent wraps a native method by renaming it, and C code still knows it by its old name.

use std::ffi::c_char;

use bromo_engine::classes::find_symbol;
use bromo_layout::{ClassId, MethodId, Symbol};

use super::classes::{running, text};
use super::environment::{self, Capabilities, Jvmti};
use super::error::{Code, Outcome};
use crate::jni::types::CArray;

pub(super) extern "C" fn SetNativeMethodPrefixes(
    environment: Jvmti,
    count: i32,
    prefixes: CArray<*const c_char>,
) -> Code {
    if !environment.can(Capabilities::NATIVE_METHOD_PREFIX) {
        return Code::MUST_POSSESS_CAPABILITY;
    }
    running(|thread| {
        let given = prefixes.items(count.max(0) as usize).iter().map(|&prefix| text(thread, prefix).map(Box::from));
        environment.set_prefixes(given.collect::<Outcome<_>>()?);
        Ok(())
    })
}

fn declared(class: ClassId, name: &[u8], descriptor: Symbol) -> Option<MethodId> {
    class.method(find_symbol(name)?, descriptor)
}

/// The outermost method that wraps `native`, and so has its old name.
pub(crate) fn wrapper_of(native: MethodId) -> Option<MethodId> {
    let prefixes = Some(environment::prefixes()).filter(|prefixes| !prefixes.is_empty())?;
    let name =
        prefixes.iter().rev().fold(native.name.bytes(), |name, prefix| name.strip_prefix(&**prefix).unwrap_or(name));
    declared(native.class(), name, native.descriptor).filter(|wrapper| !wrapper.flags().is_native())
}

/// `method` if it is native, or else the native method that it wraps. Not every agent need have wrapped it.
pub(crate) fn native_within(method: MethodId) -> Option<MethodId> {
    let innermost = environment::prefixes().iter().fold(method, |outer, prefix| {
        let name = [prefix, outer.name.bytes()].concat();
        declared(outer.class(), &name, outer.descriptor).filter(|_| !outer.flags().is_native()).unwrap_or(outer)
    });
    innermost.flags().is_native().then_some(innermost)
}
