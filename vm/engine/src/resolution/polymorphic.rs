//! Signature-polymorphic methods (JVMS 2.9.3).

use bromo_layout::{AccessFlags, Annotations, Body, ClassId, LoaderId, Method, MethodId, Polymorphic, Slice, Symbol};

use crate::classes::Context;
use crate::stub_table::slow_path_address;
use crate::{JavaResult, Thread, Vm};

pub(super) fn declaration(class: ClassId, name: Symbol) -> Option<MethodId> {
    let is_handle = class.name.is("java/lang/invoke/MethodHandle") || class.name.is("java/lang/invoke/VarHandle");
    if !is_handle || class.loader != LoaderId::BOOT {
        return None;
    }
    let is_polymorphic = |method: &MethodId| {
        let takes_anything = method.descriptor.bytes().starts_with(b"([Ljava/lang/Object;)");
        method.name == name && method.flags().is_native() && method.flags().is_varargs() && takes_anything
    };
    class.methods.ids().find(is_polymorphic)
}

pub fn is_polymorphic(method: MethodId) -> bool {
    method.flags().is_native() && declaration(method.class(), method.name) == Some(method)
}

/// Whether a call of this name is linked by the VM alone.
pub(crate) fn is_linker(class: ClassId, name: Symbol) -> bool {
    declaration(class, name).is_some() && linker_kind(name).is_some()
}

fn linker_kind(name: Symbol) -> Option<Polymorphic> {
    Vm::get().library.names().linkers.iter().find(|(linker, _)| name.is(linker)).map(|&(_, kind)| kind)
}

/// If `declared` is `invokeBasic` or a `linkTo…` method, its instance for one descriptor.
pub fn polymorphic_method(thread: &mut Thread, declared: MethodId, descriptor: Symbol) -> JavaResult<Option<MethodId>> {
    if !is_polymorphic(declared) {
        return Ok(None);
    }
    let Some(kind) = linker_kind(declared.name) else { return Ok(None) };
    let (linkers, key) = (&thread.vm.resolution.linkers, (declared.name, descriptor));
    if let Some(&known) = linkers.lock().get(&key) {
        return Ok(Some(known));
    }
    // The method is never freed.
    let descriptor = crate::classes::symbol(descriptor.bytes());
    let flags = AccessFlags(declared.flags().0 & !AccessFlags::VARARGS | AccessFlags::SYNTHETIC);
    let slots = bromo_classfile::descriptor::parameter_slots(descriptor.bytes()) + usize::from(!flags.is_static());
    let entry = slow_path_address(bromo_runtime::SlowPath::FirstCall);
    let made = thread.in_arena_of(declared.class(), |arena| {
        let method = arena.changing(Method::new(declared.name, descriptor, entry))?;
        method.body.store(arena.constant(Body {
            method,
            flags,
            max_locals: slots as u16,
            argument_slots: slots as u16,
            annotations: Annotations::HIDDEN,
            result: bromo_classfile::descriptor::return_type(descriptor.bytes()).basic_type,
            polymorphic: Some(kind),
            is_prepared: true,
            lines: Slice::EMPTY,
            // The declaration's may be of a redefinition, which is freed when another replaces it.
            pool: Context::from(declared.class()).pool,
            links: Slice::EMPTY,
            attributes: None,
            ..declared.body().get().clone()
        })?);
        Ok(method)
    })?;
    Ok(Some(*linkers.lock().entry(key).or_insert(made)))
}
