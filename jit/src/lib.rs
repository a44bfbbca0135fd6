//! The optimising compiler: from bytecode and profiles to machine code, as a value. `docs/compiler.md` gives an
//! outline.

#![forbid(unsafe_code)]

mod analysis;
mod backend;
mod build;
mod ir;
mod passes;
mod policy;
mod reduce;

use std::cell::RefCell;
use std::fmt::{self, Write as _};
use std::io::Write as _;

use bromo_asm::x64::sequences::CpuFeatures;
use bromo_runtime::{Bailout, CompileRequest, CompiledCode, Compiler, CompilerView, InlinePolicy};

use ir::Graph;
pub use policy::FrequencyPolicy;

#[derive(Clone, Copy, Debug, Default)]
pub struct Options {
    pub print_inlining: bool,
    pub print_ir: bool,
    pub verify_ir: bool,
    /// If not zero, code deoptimises about every so many times that it passes a place where it could.
    pub stress_deopt: u32,
    /// Whether to use only what every x86-64 processor has.
    pub ignore_cpu_features: bool,
}

pub struct Optimizer {
    options: Options,
    policy: Box<dyn InlinePolicy>,
}

impl Optimizer {
    pub fn new(options: Options, policy: Box<dyn InlinePolicy>) -> Self {
        Self { options, policy }
    }
}

impl Compiler for Optimizer {
    fn compile(&self, request: &CompileRequest, view: &dyn CompilerView) -> Result<CompiledCode, Bailout> {
        let compilation = Compilation {
            request: *request,
            view,
            options: self.options,
            policy: &*self.policy,
            cpu: if self.options.ignore_cpu_features { CpuFeatures::default() } else { CpuFeatures::detect() },
            report: RefCell::default(),
        };
        let code = compilation.run();
        compilation.print_report();
        code
    }
}

/// What all phases of one compilation share.
struct Compilation<'a> {
    request: CompileRequest,
    view: &'a dyn CompilerView,
    options: Options,
    policy: &'a dyn InlinePolicy,
    cpu: CpuFeatures,
    /// Printed at the end, so that compilations do not interleave.
    report: RefCell<String>,
}

impl Compilation<'_> {
    fn run(&self) -> Result<CompiledCode, Bailout> {
        let mut graph = build::build(self)?;
        let cfg = passes::optimize(&mut graph, self)?;
        backend::generate(&graph, &cfg, self)
    }

    /// Prints and verifies the graph as a phase has left it, if the options ask for that.
    fn inspect(&self, phase: &str, graph: &Graph) -> Result<(), Bailout> {
        if self.options.print_ir {
            self.report(format_args!("after {phase}:\n{graph}"));
        }
        if self.options.verify_ir {
            ir::verify(graph).map_err(|problem| Bailout(format!("the graph is invalid after {phase}: {problem}")))?;
        }
        Ok(())
    }

    fn report(&self, line: fmt::Arguments<'_>) {
        let _ = writeln!(self.report.borrow_mut(), "{line}");
    }

    fn print_report(&self) {
        let report = self.report.borrow();
        if !report.is_empty() {
            let entry = self.request.osr.map(|osr| format!(" @ {}", osr.bci)).unwrap_or_default();
            // A closed stream is no reason to fail a compilation.
            let _ = write!(std::io::stdout().lock(), "{}{entry}\n{report}", self.request.body);
        }
    }
}
