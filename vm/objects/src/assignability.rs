//! Whether an object has the type that a descriptor names, found without loading anything.

use bromo_classfile::descriptor;
use bromo_layout::{ClassId, LoaderId};

use crate::handle::HandleScope;

/// Whether instances of `class` fit the field descriptor `declared`, as `loader` resolves it. It may be false for a class
/// of another loader that `loader` has yet to be asked for.
pub fn is_assignable<'s>(scope: &impl HandleScope<'s>, class: ClassId, declared: &[u8], loader: LoaderId) -> bool {
    if declared == b"Ljava/lang/Object;" {
        return true;
    }
    if let Some(declared_component) = declared.strip_prefix(b"[") {
        return match class.component {
            Some(component) if component.is_primitive() => class.name.bytes() == declared,
            Some(component) => is_assignable(scope, component, declared_component, loader),
            None => false,
        };
    }
    let Some(name) = descriptor::class_name(declared) else { return false };
    let is_declared = |supertype: ClassId| {
        supertype.name.bytes() == name
            && (supertype.loader == loader
                || supertype.loader == LoaderId::BOOT && name.starts_with(b"java/")
                || scope.find_class(loader, name) == Some(supertype))
    };
    class.ancestry().chain(class.all_interfaces.iter().copied()).any(is_declared)
}
