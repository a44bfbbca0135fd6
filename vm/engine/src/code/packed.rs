//! The result of a compilation, in the form in which it is installed or archived.

use bromo_runtime::{Assumption, CompiledCode, ObjectConstant};

use super::debug_info::DebugInfo;

/// A [`CompiledCode`] whose tables have been packed.
pub(crate) struct PackedCode {
    pub bytes: Vec<u8>,
    pub debug_info: DebugInfo,
    pub null_checks: Box<[(u32, u32)]>,
    pub objects: Vec<ObjectConstant>,
    pub assumptions: Vec<Assumption>,
}

impl From<CompiledCode> for PackedCode {
    fn from(code: CompiledCode) -> Self {
        Self {
            debug_info: DebugInfo::new(&code),
            bytes: code.bytes,
            null_checks: code.implicit_null_checks.into(),
            objects: code.objects,
            assumptions: code.assumptions,
        }
    }
}
