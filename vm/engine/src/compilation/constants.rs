//! Which fields the compiler may take for constants.

use std::sync::atomic::Ordering;

use bromo_layout::{Annotations, ClassId, FieldId, LoaderId};

use crate::Vm;

const TRUSTED_IN_JAVA_LANG: [&str; 11] =
    ["Boolean", "Byte", "Character", "Short", "Integer", "Long", "Float", "Double", "String", "Class", "ScopedValue"];
const TRUSTED_PREFIXES: [&str; 4] =
    ["java/lang/invoke/", "sun/invoke/", "jdk/internal/foreign/", "jdk/incubator/vector/"];

/// Reflection can change other finals, and libraries do.
fn trusts_finals_of(class: ClassId) -> bool {
    let name = class.name.bytes();
    let is_record = class.super_class.is_some_and(|parent| parent.name.is("java/lang/Record"));
    let is_value = name
        .strip_prefix(b"java/lang/")
        .is_some_and(|rest| TRUSTED_IN_JAVA_LANG.iter().any(|it| it.as_bytes() == rest));
    let is_updater = name.starts_with(b"java/util/concurrent/atomic/") && name.ends_with(b"Updater");
    let is_plumbing = TRUSTED_PREFIXES.iter().any(|prefix| name.starts_with(prefix.as_bytes()));
    class.is_hidden || is_record || class.loader == LoaderId::BOOT && (is_value || is_updater || is_plumbing)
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
