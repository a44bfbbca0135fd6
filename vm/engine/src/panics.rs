//! What a panic does. The VM's own is a crash, unless it is in the optimiser. A host program's is left alone.
//!
//! A compiler only reads the VM and returns a value, so unwinding out of it leaves nothing half done: its memory is
//! freed and its locks are released. No other part of the VM may unwind, and nothing may unwind Java frames.

use std::cell::Cell;
use std::panic::{self, AssertUnwindSafe, Location};
use std::sync::atomic::{AtomicBool, Ordering};

use bromo_layout::Address;
use bromo_runtime::{Bailout, CompileRequest, CompiledCode, Compiler, CompilerView, may_unwind, one_line};

use crate::ThreadData;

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
        let is_recoverable = || cfg!(panic = "unwind") && may_unwind() && std::env::var_os(FATAL_VARIABLE).is_none();
        let compiling = COMPILING.get();
        if let Some(CompileRequest { body, .. }) = compiling.filter(|_| is_recoverable()) {
            let (method, cause) = (one_line(body), panic.to_string().replace('\n', " "));
            log::warn!(target: "jit", "{method} is not optimised, because of a bug in the compiler: it {cause}");
            return;
        }
        usual(panic);
        if compiling.is_some() || ABORTS.load(Ordering::Relaxed) || panic.location().is_some_and(is_own_check) {
            report_crash(&format!("a failed assertion, which is a bug in the VM: {panic}"));
        } else if is_called_by_vm() {
            report_crash(&format!("a panic in the VM, or in code that it has called: {panic}"));
        } else {
            return;
        }
        std::process::abort();
    }));
}

/// Whether unwinding would pass through Java frames, or through work that the VM cannot abandon. Native code has its own
/// rules: it may catch its panic, and Rust aborts if it does not.
fn is_called_by_vm() -> bool {
    let is_below_java = |thread: &ThreadData| thread.is_running() && thread.block.exit_frame.get() != Address::NULL;
    !may_unwind() || ThreadData::current().is_some_and(is_below_java)
}

/// Whether a panic comes from the VM's own source. The checks of `bromo_objects`, and [`refuse`], find the caller's
/// mistakes before anything has changed.
fn is_own_check(location: &Location) -> bool {
    // Either this repository's `vm/`, or the start of each crate's name among vendored sources.
    let Some((prefix, _)) = file!().rsplit_once("engine") else { return false };
    let (file, root) = (location.file(), prefix.strip_suffix("vm/").unwrap_or(prefix));
    let is_in = |folder: &str, name: &str| file.strip_prefix(folder).is_some_and(|rest| rest.starts_with(name));
    is_in(root, "gc") || file.starts_with(prefix) && !is_in(prefix, "objects") && file != file!()
}

/// Panics for a caller's mistake that has changed nothing, so a host program may catch it.
#[cold]
pub(crate) fn refuse(mistake: &str) -> ! {
    panic!("{mistake}")
}

/// Whether the calling thread has a panic that the hook has left to the host program.
pub(crate) fn is_host_panicking() -> bool {
    std::thread::panicking() && !ABORTS.load(Ordering::Relaxed) && !is_called_by_vm()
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
