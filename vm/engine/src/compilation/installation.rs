//! Putting optimised code to use.

use std::sync::Arc;
use std::sync::atomic::Ordering;

use bromo_layout::CodeAddress;
use bromo_runtime::{Assumption, Bailout};

use super::dependencies;
use super::tiering::Stage;
use crate::Thread;
use crate::code::{Optimized, PackedCode};

/// `build` makes the record, once the code has its place. `None` if an assumption does not hold.
pub(super) fn install(
    thread: &Thread,
    mut code: PackedCode,
    build: impl FnOnce(CodeAddress, PackedCode, &[Assumption]) -> Optimized,
) -> Result<Option<Arc<Optimized>>, Bailout> {
    let (vm, compilation) = (thread.vm, &thread.vm.compilation);
    let assumptions = std::mem::take(&mut code.assumptions);
    // The first look at the hierarchy builds it, which a short run is spared.
    let hierarchy = (!assumptions.is_empty()).then(|| vm.classes.hierarchy.lock());
    let state = &mut *compilation.state.lock();
    if hierarchy.as_ref().is_some_and(|it| !assumptions.iter().all(|&one| dependencies::holds(thread, it, one))) {
        return Ok(None);
    }
    let start = compilation.place_optimized(&code.bytes).ok_or_else(|| Bailout(super::code_limit::FULL.into()))?;
    let code = Arc::new(build(start, code, &assumptions));
    compilation.index.insert(&code);
    state.dependents.add(thread, &code, &assumptions);
    state.installed.push(code.clone());
    state.note_use(compilation, code.method);
    let stage = state.history(compilation, code.method).stage(code.osr.map(|osr| osr.bci));
    if let Stage::Installed(old) = std::mem::replace(stage, Stage::Installed(code.clone())) {
        old.set_retired();
    }
    match code.osr {
        None => code.method.set_entry(start),
        Some(_) => code.method.countdown.store(0, Ordering::Relaxed),
    }
    Ok(Some(code))
}
