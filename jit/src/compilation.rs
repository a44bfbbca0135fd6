//! What all phases of one compilation share.

use std::cell::RefCell;
use std::fmt::{self, Write as _};
use std::io::Write as _;

use bromo_arch::CpuFeatures;
use bromo_runtime::events::InliningDecided;
use bromo_runtime::{Bailout, CompileRequest, CompilerView, InlinePolicy};

use crate::Options;
use crate::explain::InlineTree;
use crate::ir::Graph;
use crate::verify::verify;

pub struct Compilation<'a> {
    pub request: CompileRequest,
    pub view: &'a dyn CompilerView,
    pub options: &'a Options,
    pub policy: &'a dyn InlinePolicy,
    pub cpu: CpuFeatures,
    pub tree: RefCell<InlineTree>,
    /// Printed at the end, so that compilations do not interleave.
    pub report: RefCell<String>,
}

impl Compilation<'_> {
    /// Prints and verifies the graph as a phase has left it, if the options ask for that, and bounds its size.
    pub fn inspect(&self, phase: &str, graph: &Graph) -> Result<(), Bailout> {
        if graph.nodes.len() > self.options.max_nodes {
            return Err(Bailout(format!("the graph is larger than MaxNodeLimit after {phase}")));
        }
        if self.options.print_ir.contains(self.request.body.method) {
            self.report(format_args!("after {phase}:\n{graph}"));
        }
        if self.options.verify_ir {
            verify(graph).map_err(|problem| Bailout(format!("the graph is invalid after {phase}: {problem}")))?;
        }
        Ok(())
    }

    pub fn report(&self, line: fmt::Arguments<'_>) {
        let _ = writeln!(self.report.borrow_mut(), "{line}");
    }

    pub fn print_report(&self, bailout: Option<&Bailout>) {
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
