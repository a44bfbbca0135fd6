//! The compiler as the VM sees it, and the order of its phases.

use std::cell::RefCell;

use bromo_arch::CpuFeatures;
use bromo_runtime::{Bailout, CompileRequest, CompiledCode, Compiler, CompilerView, InlinePolicy, Runtime};

use crate::compilation::Compilation;
use crate::{Options, backend, build, explain, passes};

/// The optimising compiler. Any number of threads may use one at once.
pub struct Optimizer {
    options: Options,
    policy: Box<dyn InlinePolicy>,
}

impl Optimizer {
    /// `policy` decides on each call that `options` and the annotations of the callee leave open.
    pub fn new(options: Options, policy: Box<dyn InlinePolicy>) -> Self {
        Self { options, policy }
    }

    fn cpu(&self) -> CpuFeatures {
        let all = if self.options.ignore_cpu_features { CpuFeatures::default() } else { CpuFeatures::detect() };
        all.with_vectors_up_to(self.options.max_vector_size)
    }
}

#[allow(unsafe_code)]
// SAFETY: every pass keeps the meaning of the bytecode, and the signature has all else that the code depends on.
unsafe impl Compiler for Optimizer {
    fn start(&self, runtime: &'static dyn Runtime) {
        self.policy.start(runtime);
    }

    fn compile(&self, request: &CompileRequest, view: &dyn CompilerView) -> Result<CompiledCode, Bailout> {
        let compilation = Compilation {
            request: *request,
            view,
            options: &self.options,
            policy: &*self.policy,
            cpu: self.cpu(),
            tree: RefCell::default(),
            report: RefCell::default(),
        };
        let code = run_phases(&compilation);
        compilation.print_report(code.as_ref().err());
        code
    }

    fn vector_size(&self) -> u32 {
        self.cpu().vector_size()
    }

    fn release_memory(&self) {
        backend::release_tables();
    }

    fn signature(&self) -> Option<String> {
        Some(format!("{:?} {:?} {}", self.cpu(), self.options, self.policy.signature()?))
    }
}

fn run_phases(compilation: &Compilation<'_>) -> Result<CompiledCode, Bailout> {
    let mut graph = build::build(compilation)?;
    let cfg = passes::optimize(&mut graph, compilation)?;
    let code = backend::generate(&graph, &cfg, compilation)?;
    if compilation.options.print_assembly.contains(compilation.request.body.method) {
        compilation.report(format_args!("machine code:\n{}", explain::disassemble(&code)));
    }
    Ok(code)
}
