//! Inlining: what is possible is settled here, and what is wise by the policy.

use std::rc::Rc;

use bromo_classfile::bytecode::Kind;
use bromo_classfile::descriptor;
use bromo_layout::{Annotations, BodyId, MethodId};
use bromo_runtime::{CallSiteFacts, InlineDecision};

use super::calls::Call;
use super::paths::Outcomes;
use super::{Builder, Flow, Frame, MAX_NODES, Plan};

/// No policy can nest scopes deeper, which bounds the compiler's own stack.
const MAX_SCOPES: usize = 48;
/// A call that was never made counts as rare once its method has run so often.
const ENOUGH_TO_RANK: u64 = 16;

impl Builder<'_> {
    /// `None` if the call stays a call.
    pub(super) fn inline(&mut self, method: MethodId, call: &Call) -> Flow<Option<Outcomes>> {
        let verdict = self.consider(method, call);
        if self.compilation.options.print_inlining {
            let (Ok((_, _, why)) | Err(why)) = verdict;
            let outcome = if verdict.is_ok() { "inline" } else { "call" };
            let (indent, size) = (2 * self.scopes.len(), method.body().code.len());
            self.compilation.report(format_args!(
                "{:indent$}@ {} {method} ({size} bytes) {outcome}: {why}",
                "",
                self.scope().bci
            ));
        }
        let Ok((plan, frequency, _)) = verdict else { return Ok(None) };
        self.inlined_bytes += if is_plumbing(plan.body) { 0 } else { plan.body.code.len() as u32 };
        let frame = Frame::at_entry(plan.body, &self.by_slot(&call.args));
        self.build_method(plan, frame, frequency).map(Some)
    }

    /// The callee's plan, its frequency and the reason to inline it; or the reason not to.
    fn consider(
        &mut self,
        method: MethodId,
        call: &Call,
    ) -> Result<(Rc<Plan>, Option<f32>, &'static str), &'static str> {
        let callee = self.ir.view.prepared_body(method).ok_or("it has no bytecode to compile")?;
        if self.never_inlined.contains(&callee) || !self.accepts(callee, call) {
            return Err("it cannot be compiled");
        }
        if self.scopes.len() >= MAX_SCOPES || self.ir.graph.nodes.len() > MAX_NODES / 4 {
            return Err("the graph is large enough");
        }
        let facts = self.facts(callee, call);
        let why = match self.compilation.policy.decide(&facts) {
            InlineDecision::Inline(why) => why,
            InlineDecision::Call(why) => return Err(why),
        };
        let plan = self.plans.entry(callee).or_insert_with(|| Plan::new(callee, None).map(Rc::new));
        Ok((plan.clone()?, facts.root_frequency, why))
    }

    /// Calls through method handles are not verified.
    fn accepts(&self, callee: BodyId, call: &Call) -> bool {
        let receiver = (!callee.flags.is_static()).then_some(Kind::Reference);
        let parameters =
            descriptor::parameters(callee.method.descriptor.bytes()).filter_map(|ty| Kind::of(ty.basic_type));
        receiver.into_iter().chain(parameters).eq(call.args.iter().map(|&arg| self.ir.graph.kind(arg)))
    }

    fn facts(&self, callee: BodyId, call: &Call) -> CallSiteFacts {
        let scope = self.scope();
        let invocations = u64::from(scope.invocations());
        let count = call.count.filter(|&count| count > 0 || invocations >= ENOUGH_TO_RANK);
        let frequency = match is_plumbing(scope.body) && call.count.is_none_or(|count| count == 0) {
            true => Some(1.0),
            false => count.map(|count| count as f32 / invocations.max(1) as f32),
        };
        let inlined = || self.scopes.iter().filter(|scope| !is_plumbing(scope.body));
        CallSiteFacts {
            caller: scope.body,
            callee,
            depth: inlined().count().saturating_sub(1) as u32,
            recursion: inlined().filter(|scope| scope.body == callee).count() as u32,
            frequency,
            root_frequency: frequency.zip(scope.frequency).map(|(site, scope)| site * scope),
            constant_arguments: call.args.iter().filter(|&&arg| self.ir.graph.literal(arg).is_some()).count() as u32,
            inlined_bytes: self.inlined_bytes,
            budget: self.compilation.request.budget,
        }
    }
}

fn is_plumbing(body: BodyId) -> bool {
    body.annotations.has(Annotations::COMPILED_LAMBDA_FORM) || body.annotations.has(Annotations::FORCE_INLINE)
}
