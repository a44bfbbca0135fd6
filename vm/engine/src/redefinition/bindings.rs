//! A native method that a redefinition renames, by adding or removing prefixes, keeps the code that it is bound to.

use std::sync::atomic::Ordering;

use bromo_layout::{BodyId, ClassId, MethodId, Symbol};

use crate::Map;

fn identity(method: MethodId, is_static: bool, prefixes: &[Box<[u8]>]) -> (&'static [u8], Symbol, bool) {
    let mut name = method.name.bytes();
    for prefix in prefixes.iter().rev() {
        name = name.strip_prefix(&**prefix).unwrap_or(name);
    }
    (name, method.descriptor, is_static)
}

/// `bodies` are about to become the class's. The world is stopped.
pub(super) fn transfer(class: ClassId, bodies: &[BodyId], prefixes: &[Box<[u8]>]) {
    let is_native = |body: &BodyId| body.flags.is_native();
    let key = |body: BodyId| identity(body.method, body.flags.is_static(), prefixes);
    let stays: crate::Set<_> = bodies.iter().copied().filter(is_native).map(|body| body.method).collect();
    let old = class.declared_methods().filter(|method| !stays.contains(method)).map(|method| method.body());
    let bindings: Map<_, _> =
        old.filter(is_native).map(|body| (key(body), body.method.binding.load(Ordering::Acquire))).collect();
    for body in bodies.iter().copied().filter(is_native) {
        if let Some(&binding) = bindings.get(&key(body)).filter(|&&binding| binding != 0) {
            body.method.binding.store(binding, Ordering::Release);
        }
    }
}
