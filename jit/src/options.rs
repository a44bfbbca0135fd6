//! What the command line can ask of the compiler.

use bromo_runtime::MethodSet;

/// The default prints nothing, and leaves inlining to the policy.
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
    /// Whether to use only the instructions that every processor of its kind has.
    pub ignore_cpu_features: bool,
    /// In bytes. The extensions of the processor that have wider vectors are not used.
    pub max_vector_size: u32,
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
            max_vector_size: 64,
        }
    }
}
