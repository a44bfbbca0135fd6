//! What a panic does. It is always a bug, but one in the optimiser need not end the program.
//!
//! A compiler only reads the VM and returns a value, so unwinding out of it leaves nothing half done: its memory is
//! freed and its locks are released. Nothing else may unwind, since Java frames lie on the stack.

use std::cell::Cell;
use std::panic::{self, AssertUnwindSafe};
use std::sync::atomic::{AtomicBool, Ordering};

use bromo_runtime::{Bailout, CompileRequest, CompiledCode, Compiler, CompilerView, one_line};

/// Why a method is never compiled again.
pub(crate) const PANICKED: &str = "the compiler has panicked";
/// If this is in the environment, a panic in the optimiser is a crash too. Tests set it, and child processes inherit it.
const FATAL_VARIABLE: &str = "BROMO_FATAL_COMPILER_PANICS";

static ABORTS: AtomicBool = AtomicBool::new(false);

thread_local! {
    /// The request that the thread is compiling, unless it is in the VM's own code.
    static COMPILING: Cell<Option<CompileRequest>> = const { Cell::new(None) };
}

/// Has every panic outside the optimiser end the process after its crash report, without unwinding. It is for a program
/// whose Rust code is all the VM's.
pub fn abort_on_panic() {
    ABORTS.store(true, Ordering::Relaxed);
}

/// `report_crash` is given the cause.
pub(crate) fn install_hook(report_crash: fn(&str)) {
    let usual = panic::take_hook();
    panic::set_hook(Box::new(move |panic| {
        let is_recoverable = || cfg!(panic = "unwind") && std::env::var_os(FATAL_VARIABLE).is_none();
        let compiling = COMPILING.get();
        if let Some(CompileRequest { body, .. }) = compiling.filter(|_| is_recoverable()) {
            let (method, cause) = (one_line(body), panic.to_string().replace('\n', " "));
            log::warn!(target: "jit", "{method} is not optimised, because of a bug in the compiler: it {cause}");
            return;
        }
        usual(panic);
        report_crash(&format!("a failed assertion, which is a bug in the VM: {panic}"));
        if compiling.is_some() || ABORTS.load(Ordering::Relaxed) {
            std::process::abort();
        }
    }));
}

/// Runs the compiler, and turns its panic into a bailout for the reason [`PANICKED`].
pub(crate) fn compile(
    compiler: &dyn Compiler,
    request: &CompileRequest,
    view: &dyn CompilerView,
) -> Result<CompiledCode, Bailout> {
    COMPILING.set(Some(*request));
    let outcome = panic::catch_unwind(AssertUnwindSafe(|| compiler.compile(request, view)));
    if COMPILING.take().is_none() {
        // The panic came from within `outside_compiler`, and has been reported.
        std::process::abort();
    }
    outcome.unwrap_or_else(|_| Err(Bailout(PANICKED.into())))
}

/// For the queries of a compiler that change the VM's state, where a panic is a crash as usual.
pub(crate) fn outside_compiler<R>(query: impl FnOnce() -> R) -> R {
    let compiling = COMPILING.take();
    let result = query();
    COMPILING.set(compiling);
    result
}
