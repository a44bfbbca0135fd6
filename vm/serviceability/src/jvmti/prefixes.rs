//! Native method prefixes. An agent wraps a native method by renaming it, and C code still knows it by its old name.

use std::ffi::c_char;

use bromo_jni::entry::Trusted;
use bromo_jni::types::CArray;

use super::classes::{running, text};
use super::environment::{Capabilities, Jvmti};
use super::error::{Code, Outcome};

pub(super) extern "C" fn SetNativeMethodPrefixes(
    environment: Jvmti,
    count: i32,
    prefixes: CArray<Trusted<*const c_char>>,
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
