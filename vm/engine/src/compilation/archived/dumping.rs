//! Compiling for an archive. It is done on one thread, in the order of the methods' names, so the bytes are reproducible.

use bromo_layout::{Arena, BodyId, FieldId, saved};
use bromo_runtime::{
    Assumption, BaselineCode, Budget, CodeTarget, CompileRequest, Compiler, MethodName, MethodProfile, OsrEntry,
};

use super::encoding::{Compiled, Entry};
use super::store::Extent;
use super::{Directory, DumpContext, profiles};
use crate::compilation::tiering;
use crate::compilation::view::View;
use crate::{HandleScope, JavaResult, Set, Thread};

/// The methods of this VM that a record has profiles for.
#[derive(Default)]
pub struct Training(Vec<(BodyId, MethodProfile)>);

impl Training {
    /// Gives the methods their profiles. One whose instructions have changed since the record was made gets none.
    pub fn add(&mut self, thread: &mut Thread, record: &[(&MethodName, &MethodProfile)]) -> JavaResult<()> {
        let known: Set<_> = self.0.iter().map(|&(body, _)| body).collect();
        for (body, profile) in profiles::apply(thread, record)? {
            if !known.contains(&body) {
                self.0.push((body, profile.clone()));
            }
        }
        Ok(())
    }

    /// Returns the archive's section of code. `remade` are the statics that each start sets again, and only the bodies
    /// that `is_settled` accepts are linked far enough to be optimised. If the archive `serves_debuggers`, optimised
    /// code gets a second form that they can see into.
    pub fn compile(
        &self,
        thread: &mut Thread,
        target: CodeTarget<'_>,
        remade: &[FieldId],
        serves_debuggers: bool,
        is_settled: impl Fn(BodyId) -> bool,
    ) -> JavaResult<Vec<u8>> {
        let interpreter = &*thread.vm.compilation.interpreter;
        let Some(signature) = super::signature(target.fast_paths, interpreter, target.compiler) else {
            return Ok(Vec::new());
        };
        let vm = thread.vm;
        target.compiler.start(vm);
        let dump = DumpContext::new(thread, target.fast_paths, remade);
        let (mut index, mut entries, mut section) = (Vec::new(), Vec::new(), Vec::new());
        let generated = interpreter.generate(vm, target.fast_paths);
        let generated = Extent::append(&mut section, &generated);
        for &(body, ref profile) in &self.0 {
            let Some(baseline) = interpreter.compile_baseline(body, body.method.profile.load(), vm, target.fast_paths)
            else {
                continue;
            };
            let wanted = profile.optimized.iter().filter(|&&osr| is_settled(body) && is_entry(body, &baseline, osr));
            let mut optimized = Vec::new();
            for &osr in wanted {
                optimized.extend(optimize(thread, target.compiler, &dump, body, osr, false));
                if serves_debuggers {
                    optimized.extend(optimize(thread, target.compiler, &dump, body, osr, true));
                }
            }
            index.push([body.method.bits(), entries.len() as u32]);
            entries.extend(saved::encode(&Entry::store(&mut section, &profile.traps, optimized, &baseline)));
        }
        for (body, profile) in &self.0 {
            profiles::uncount_missing_classes(*body, profile);
        }
        index.sort_unstable();
        let arena = &mut Arena::default();
        let mut place = || {
            let signature = arena.constants(signature.bytes())?;
            let index = arena.constants(index.iter().copied())?;
            let entries = arena.constants(entries.iter().copied())?;
            arena.constant(Directory { signature, interpreter: generated, index, entries })
        };
        thread.vm.compilation.archived.directory.store(thread.metadata(place())?);
        Ok(section)
    }
}

/// A record may have been edited.
fn is_entry(body: BodyId, baseline: &BaselineCode, osr: Option<OsrEntry>) -> bool {
    osr.is_none_or(|osr| {
        baseline.entries.iter().any(|&(bci, _)| bci == osr.bci) && tiering::has_empty_stack(body, osr.bci)
    })
}

fn optimize(
    thread: &mut Thread,
    compiler: &dyn Compiler,
    dump: &DumpContext,
    body: BodyId,
    osr: Option<OsrEntry>,
    is_for_debugging: bool,
) -> Option<Compiled> {
    let mut view = View::new(thread, Some(dump));
    view.is_for_debugging = is_for_debugging;
    let job = CompileRequest { body: view.read(body), osr, budget: Budget::Full };
    let code = thread.blocked(|| crate::panics::compile(compiler, &job, &view)).ok();
    let assumed = |assumption: &Assumption| match *assumption {
        Assumption::CallSiteTarget { site, target } => vec![site, target],
        _ => Vec::new(),
    };
    let used =
        code.iter().flat_map(|code| code.objects.iter().copied().chain(code.assumptions.iter().flat_map(assumed)));
    let is_provisional = dump.end_compilation(used);
    Some(Compiled { osr, is_provisional, is_for_debugging, code: code?.into(), sources: view.sources()? })
}
