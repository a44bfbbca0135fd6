//! The stubs of warm native methods in memory.

use bromo_layout::{BodyId, Bytes, ClassId, CodeAddress, MethodId};
use bromo_runtime::NativeCall;

use super::{Compilation, code_limit, preparation, tiering};
use crate::{Map, Vm};

/// By method and binding. A method that has been bound anew may still be running its old stub, so that is freed only
/// with the class.
pub(super) type NativeStubs = Map<(MethodId, u32), (CodeAddress, Bytes)>;

/// Sends the calls of a native method through a stub, if there is room for one. `body` is the method's current one.
pub(crate) fn give_native_stub(vm: &Vm, body: BodyId, call: NativeCall) {
    let (compilation, method) = (&vm.compilation, body.method);
    // The count goes on if the method is bound anew.
    tiering::restart_countdown(vm, method);
    let make = || {
        let bytes = compilation.stubs().native(body, call, preparation::intrinsic_of(vm, body), compilation.facts());
        let start = compilation.unoptimized_space.lock().place(&bytes)?;
        super::publish_stub(start, &bytes, format_args!("{method} (native stub)"));
        Some((start, Bytes(bytes.len())))
    };
    let has_room = code_limit::has_room_for_baseline(vm);
    let (stubs, key) = (&mut compilation.native_stubs.lock(), (method, call.binding));
    if let Some(stub @ (start, _)) = stubs.get(&key).copied().or_else(|| has_room.then(make).flatten()) {
        stubs.insert(key, stub);
        method.set_entry(start);
    }
}

impl Compilation {
    /// The world is stopped.
    pub(super) fn forget_native_stubs(&self, is_dead: &dyn Fn(ClassId) -> bool) {
        for (_, (start, size)) in self.native_stubs.lock().extract_if(|(method, _), _| is_dead(method.class())) {
            self.unoptimized_space.lock().free(start, size);
        }
    }
}
