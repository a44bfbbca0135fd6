//! Which fields the compiler may take for constants, and what follows if one changes all the same.

use std::sync::atomic::Ordering;

use bromo_layout::{Annotations, ClassId, FieldId, LoaderId};

use super::Compilation;
use crate::Vm;
use crate::code::FoldedReference;

/// Reflection can change other finals, and libraries do.
fn trusts_finals_of(class: ClassId) -> bool {
    let is_record = class.super_class.is_some_and(|parent| parent.name.is("java/lang/Record"));
    class.is_hidden || is_record || class.loader == LoaderId::BOOT && Vm::get().library.trusts_final_fields(class)
}

/// `is_set` says that the field is not zero or null.
pub(super) fn is_constant(field: FieldId, is_set: bool) -> bool {
    let class = field.class;
    if field.flags.is_static() && !class.is_initialized() {
        return false;
    }
    if field.annotations.has(Annotations::STABLE) {
        return is_set;
    }
    if !field.flags.is_static() {
        return field.flags.is_final() && trusts_finals_of(class);
    }
    // `System.setOut` and its kin store into finals.
    let is_stream = class.name.is("java/lang/System") && ["in", "out", "err"].iter().any(|name| field.name.is(name));
    field.flags.is_final() && !is_stream && (is_set || !Vm::get().is_restoring.load(Ordering::Acquire))
}

impl Compilation {
    /// For the pause that starts concurrent marking.
    ///
    /// Marking does not trace from code, so that code keeps no class loaded, and code loads its constants with no barrier.
    /// That is sound while the heap leads to each of them. But `Unsafe`, JNI and reflection can overwrite a final, and the
    /// code would then hand out an object that marking never finds. Its present frames are roots, and may go on.
    pub(crate) fn retire_code_with_stale_constants(&self) {
        let state = &mut *self.state.lock();
        let in_use = state.installed.iter().filter(|code| !code.is_retired());
        let stale: Vec<_> =
            in_use.filter(|code| !code.folded.iter().all(FoldedReference::is_current)).cloned().collect();
        for code in stale {
            self.retire(state, &code, "a field that it took for a constant has changed");
        }
    }
}
