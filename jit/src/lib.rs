//! The optimising compiler: from bytecode and profiles to machine code, as a value. `docs/compiler.md` gives an
//! outline.

#![deny(unsafe_code)]

mod analysis;
mod backend;
mod build;
mod explain;
mod ir;
mod passes;
mod policy;
mod reduce;

use std::cell::RefCell;
use std::fmt::{self, Write as _};
use std::io::Write as _;

use bromo_asm::x64::sequences::CpuFeatures;
use bromo_runtime::events::InliningDecided;
use bromo_runtime::{Bailout, CompileRequest, CompiledCode, Compiler, CompilerView, InlinePolicy, MethodSet};

use explain::InlineTree;
use ir::Graph;
pub use policy::{BenefitPolicy, FrequencyPolicy, InlineLimits};

#[derive(Clone, Debug)]
pub struct Options {
    /// Callees about which the policy is not asked.
    pub force_inline: MethodSet,
    pub dont_inline: MethodSet,
    /// The methods whose compilations are printed on standard output.
    pub print_inlining: MethodSet,
    pub print_ir: MethodSet,
    pub print_assembly: MethodSet,
    pub verify_ir: bool,
    /// A graph with more instructions is abandoned, which bounds the memory of a compilation.
    pub max_nodes: usize,
    /// If not zero, code deoptimises about every so many times that it passes a place where it could.
    pub stress_deopt: u32,
    /// Whether to use only what every x86-64 processor has.
    pub ignore_cpu_features: bool,
}

impl Options {
    pub const DEFAULT_MAX_NODES: u32 = 120_000;
}

impl Default for Options {
    fn default() -> Self {
        Self {
            force_inline: MethodSet::default(),
            dont_inline: MethodSet::default(),
            print_inlining: MethodSet::default(),
            print_ir: MethodSet::default(),
            print_assembly: MethodSet::default(),
            verify_ir: false,
            max_nodes: Self::DEFAULT_MAX_NODES as usize,
            stress_deopt: 0,
            ignore_cpu_features: false,
        }
    }
}

pub struct Optimizer {
    options: Options,
    policy: Box<dyn InlinePolicy>,
}

impl Optimizer {
    pub fn new(options: Options, policy: Box<dyn InlinePolicy>) -> Self {
        Self { options, policy }
    }

    fn cpu(&self) -> CpuFeatures {
        if self.options.ignore_cpu_features { CpuFeatures::default() } else { CpuFeatures::detect() }
    }
}

#[allow(unsafe_code)]
// SAFETY: every pass keeps the meaning of the bytecode, and the signature has all else that the code depends on.
unsafe impl Compiler for Optimizer {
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
        let code = compilation.run();
        compilation.print_report(code.as_ref().err());
        code
    }

    fn signature(&self) -> Option<String> {
        Some(format!("{:?} {:?} {}", self.cpu(), self.options, self.policy.signature()?))
    }
}

/// What all phases of one compilation share.
struct Compilation<'a> {
    request: CompileRequest,
    view: &'a dyn CompilerView,
    options: &'a Options,
    policy: &'a dyn InlinePolicy,
    cpu: CpuFeatures,
    tree: RefCell<InlineTree>,
    /// Printed at the end, so that compilations do not interleave.
    report: RefCell<String>,
}

impl Compilation<'_> {
    fn run(&self) -> Result<CompiledCode, Bailout> {
        let mut graph = build::build(self)?;
        let cfg = passes::optimize(&mut graph, self)?;
        let code = backend::generate(&graph, &cfg, self)?;
        if self.options.print_assembly.contains(self.request.body.method) {
            self.report(format_args!("machine code:\n{}", explain::disassemble(&code)));
        }
        Ok(code)
    }

    /// Prints and verifies the graph as a phase has left it, if the options ask for that, and bounds its size.
    fn inspect(&self, phase: &str, graph: &Graph) -> Result<(), Bailout> {
        if graph.nodes.len() > self.options.max_nodes {
            return Err(Bailout(format!("the graph is larger than MaxNodeLimit after {phase}")));
        }
        if self.options.print_ir.contains(self.request.body.method) {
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

    fn print_report(&self, bailout: Option<&Bailout>) {
        let (tree, report) = (self.tree.borrow(), self.report.borrow());
        let decided =
            || InliningDecided { entry: (&self.request).into(), sites: tree.decided(), tree: &*tree, bailout };
        self.view.events().inlining_decided.publish(decided);
        let text = match self.options.print_inlining.contains(self.request.body.method) {
            true => format!("{}\n{tree}{report}", decided().title()),
            false if report.is_empty() => return,
            false => format!("{}\n{report}", decided().title()),
        };
        // A closed stream is no reason to fail a compilation.
        let _ = std::io::stdout().write_all(text.as_bytes());
    }
}
