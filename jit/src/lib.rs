//! The optimising compiler.

#![forbid(unsafe_code)]

use bromo_runtime::{
    Bailout, CallSiteFacts, CompileRequest, CompiledCode, Compiler, CompilerView, InlineDecision, InlinePolicy,
};

#[derive(Clone, Copy, Debug, Default)]
pub struct Options {
    pub print_inlining: bool,
    pub print_ir: bool,
    pub verify_ir: bool,
    /// If not zero, code deoptimises about every so many times that it passes a place where it could.
    pub stress_deopt: u32,
}

pub struct Optimizer {
    _options: Options,
    _policy: Box<dyn InlinePolicy>,
}

impl Optimizer {
    pub fn new(options: Options, policy: Box<dyn InlinePolicy>) -> Self {
        Self { _options: options, _policy: policy }
    }
}

impl Compiler for Optimizer {
    fn compile(&self, _: &CompileRequest, _: &dyn CompilerView) -> Result<CompiledCode, Bailout> {
        Err(Bailout("there is no back end yet".into()))
    }
}

#[derive(Clone, Debug, Default)]
pub struct FrequencyPolicy {}

impl InlinePolicy for FrequencyPolicy {
    fn decide(&self, _: &CallSiteFacts) -> InlineDecision {
        InlineDecision::Call("there is no inliner yet")
    }
}
