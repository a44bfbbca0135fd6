//! Keeping generated code within its limit. When there is no room, the code that was used longest ago is evicted.

use std::sync::atomic::Ordering;

use bromo_layout::{Bytes, Cell, MethodId, address_space};
use bromo_runtime::{Bailout, CompileRequest, CompiledCode, Compiler, CompilerView, Runtime, Stub};

use crate::stub_table::stub_address;
use crate::{Options, Thread, Vm, compilation};

/// Why a compilation may fail for now.
pub(crate) const FULL: &str = "the space for code is full";
/// The calls and loop trips after which a method that was turned away asks again.
const RETRY_COUNTDOWN: i32 = 100_000;

/// It is less than the range of either tier, so that stubs, which cannot be done without, always find room.
pub fn limit(options: &Options) -> Bytes {
    options.code_limit.min(Options::LARGEST_CODE_LIMIT).min(Bytes(address_space::optimized_code().size().0 / 16 * 15))
}

/// The last quarter of the room is kept for the optimiser.
pub(crate) fn has_room_for_baseline(vm: &Vm) -> bool {
    vm.compilation.code_size().0 <= limit(&vm.options).0 / 4 * 3
}

/// Whether a hot method may go on to the next tier. It may reach a safepoint.
pub(crate) fn admits_hot(thread: &mut Thread, method: MethodId) -> bool {
    let vm = thread.vm;
    if has_room_for_baseline(vm) {
        return true;
    }
    compilation::evict_if_due(thread, Bytes(limit(&vm.options).0 / 2));
    if has_room_for_baseline(vm) || method.entry() != stub_address(Stub::Interpret) {
        return true;
    }
    method.countdown.store(RETRY_COUNTDOWN, Ordering::Relaxed);
    false
}

/// A compiler that gives up on code for which there is no room.
pub(crate) struct Limited(pub Box<dyn Compiler>);

// SAFETY: the code and the signature are those of another compiler.
unsafe impl Compiler for Limited {
    fn start(&self, runtime: &'static dyn Runtime) {
        self.0.start(runtime);
    }

    fn compile(&self, request: &CompileRequest, view: &dyn CompilerView) -> Result<CompiledCode, Bailout> {
        let vm = Vm::get();
        let check = |wanted| match vm.compilation.code_size() + wanted <= limit(&vm.options) && Cell::has_room() {
            true => Ok(()),
            false => Err(Bailout(FULL.into())),
        };
        check(Bytes::ZERO)?;
        let code = self.0.compile(request, view)?;
        check(Bytes(code.bytes.len())).map(|()| code)
    }

    fn vector_size(&self) -> u32 {
        self.0.vector_size()
    }

    fn release_memory(&self) {
        self.0.release_memory();
    }

    fn signature(&self) -> Option<String> {
        self.0.signature()
    }
}
