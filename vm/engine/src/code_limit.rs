//! Keeping generated code within its limit. A method for which there is no room stays in its tier.

use std::sync::Once;
use std::sync::atomic::Ordering;

use bromo_layout::{Bytes, MethodId};
use bromo_runtime::{Bailout, CompileRequest, CompiledCode, Compiler, CompilerView, Stub};

use crate::{Options, Vm, compilation};

/// Less than the range of either tier, so that stubs, which cannot be done without, always find room.
pub const LARGEST: Bytes = Bytes::mib(240);
/// The calls and loop trips after which a method that was turned away asks again, since unloading may free code.
const RETRY_COUNTDOWN: i32 = 100_000;

pub fn limit(options: &Options) -> Bytes {
    options.code_limit.min(LARGEST)
}

fn has_room(vm: &Vm, wanted: Bytes, limit: Bytes) -> bool {
    static WARNING: Once = Once::new();
    let has_room = vm.compilation.code_size() + wanted <= limit;
    if !has_room {
        WARNING.call_once(|| {
            log::warn!(target: "codecache", "CodeCache is full, so some methods stay slow. See -XX:ReservedCodeCacheSize");
        });
    }
    has_room
}

/// Whether a hot method may go on to the next tier. The last quarter of the room is kept for the optimiser.
pub(crate) fn admits_hot(vm: &Vm, method: MethodId) -> bool {
    let needs_baseline = method.entry() == compilation::stub_address(Stub::Interpret);
    let share = Bytes(limit(&vm.options).0 / 4 * 3);
    let is_admitted = !needs_baseline || has_room(vm, Bytes::ZERO, share);
    if !is_admitted {
        method.countdown.store(RETRY_COUNTDOWN, Ordering::Relaxed);
    }
    is_admitted
}

/// A compiler that gives up on code for which there is no room.
pub(crate) struct Limited(pub Box<dyn Compiler>);

impl Compiler for Limited {
    fn compile(&self, request: &CompileRequest, view: &dyn CompilerView) -> Result<CompiledCode, Bailout> {
        let vm = Vm::get();
        let check = |wanted| match has_room(vm, wanted, limit(&vm.options)) {
            true => Ok(()),
            false => Err(Bailout("the space for code is full".into())),
        };
        check(Bytes::ZERO)?;
        let code = self.0.compile(request, view)?;
        check(Bytes(code.bytes.len())).map(|()| code)
    }

    fn signature(&self) -> Option<String> {
        self.0.signature()
    }
}
