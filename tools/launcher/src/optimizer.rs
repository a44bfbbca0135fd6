//! The optimising compiler and its inlining policy, as the options say.

use bromo_jit::{BenefitPolicy, FrequencyPolicy, InlineLimits, Optimizer};
use bromo_runtime::InlinePolicy;

use crate::options::{Flags, VmOptions};

pub(crate) fn optimizer(options: &VmOptions) -> Optimizer {
    let (flags, commands) = (&options.flags, &options.compile_commands);
    let settings = bromo_jit::Options {
        force_inline: commands.inline.clone(),
        dont_inline: commands.dont_inline.clone(),
        print_inlining: commands.print_inlining.clone(),
        print_ir: commands.print_ir.clone(),
        print_assembly: commands.print_assembly.clone(),
        verify_ir: flags.verify_ir,
        max_nodes: flags.max_node_limit as usize,
        stress_deopt: flags.stress_deopt,
        ignore_cpu_features: !flags.use_cpu_features,
        max_vector_size: flags.max_vector_size,
    };
    Optimizer::new(settings, inline_policy(flags))
}

fn inline_policy(flags: &Flags) -> Box<dyn InlinePolicy> {
    let limits = InlineLimits {
        inline: flags.inline,
        max_trivial_size: flags.max_trivial_size,
        max_inline_size: flags.max_inline_size,
        freq_inline_size: flags.freq_inline_size,
        max_inline_level: flags.max_inline_level,
        max_recursive_inline_level: flags.max_recursive_inline_level,
        inline_frequency_ratio: flags.inline_frequency_ratio.0,
        min_inline_frequency_ratio: flags.min_inline_frequency_ratio.0,
        major_receiver_percent: flags.major_receiver_percent,
    };
    match flags.use_benefit_inliner {
        true => Box::new(BenefitPolicy { limits, budget: flags.inline_budget }),
        false => Box::new(FrequencyPolicy { limits }),
    }
}
