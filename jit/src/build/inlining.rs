//! Inlining: what is possible or imposed is settled here, and what is wise by the policy.

use std::rc::Rc;
use std::sync::atomic::Ordering;

use bromo_classfile::bytecode::Kind;
use bromo_classfile::descriptor;
use bromo_layout::{Annotations, BodyId, MethodId};
use bromo_runtime::{ArgumentFacts, CallSiteFacts, InlineDecision};
use foldhash::HashMap;

use super::calls::Call;
use super::paths::Outcomes;
use super::summary::{self, Summary};
use super::{Builder, Flow, Frame, Plan};
use crate::explain::Verdict;
use crate::ir::Op;

/// No policy can nest scopes deeper, which bounds the compiler's own stack.
const MAX_SCOPES: usize = 48;
/// A larger callee is not summarised: too much of it would have to be dead for it to be inlined.
const MAX_SUMMARIZED_SIZE: usize = 4000;
/// An instruction is seldom reached if the hottest block of its method runs so many times as often.
const SELDOM: u64 = 1000;

/// What one attempt at building has inlined.
#[derive(Default)]
pub struct Inlined {
    calls: usize,
    size: u32,
    live_size: u32,
    frequency: f32,
}

/// What a compilation has learnt about callees, which holds for all its attempts.
#[derive(Default)]
pub struct Callees {
    plans: HashMap<BodyId, Result<Rc<Plan>, &'static str>>,
    summaries: HashMap<BodyId, Rc<Summary>>,
    pub uncompilable: Vec<BodyId>,
}

impl Builder<'_> {
    /// `None` if the call stays a call.
    pub(super) fn inline(&mut self, method: MethodId, call: &Call) -> Flow<Option<Outcomes>> {
        let (plan, facts) = match self.consider(method, call) {
            Ok(Some(chosen)) => chosen,
            Ok(None) => return Ok(None),
            Err(why) => {
                self.explain(method, Verdict::Impossible(why));
                return Ok(None);
            }
        };
        self.inlined.calls += 1;
        if !is_always_inlined(plan.body) {
            self.inlined.size += facts.size();
            self.inlined.live_size += facts.live_size;
            self.inlined.frequency += facts.root_frequency.unwrap_or(0.0);
        }
        let frame = Frame::at_entry(plan.body, &self.by_slot(&call.args));
        // Inlined although it was never seen, the call says nothing about those within it.
        let frequency = facts.root_frequency.filter(|&frequency| frequency > 0.0);
        self.build_method(plan, frame, frequency).map(Some)
    }

    /// Adds the current instruction to the inline tree.
    pub(super) fn explain(&self, method: MethodId, verdict: Verdict) {
        self.compilation.tree.borrow_mut().add(self.level(), self.scope().bci, method, verdict);
    }

    /// `None` if it has been decided not to inline. The error says why there is nothing to decide.
    fn consider(&mut self, method: MethodId, call: &Call) -> Result<Option<(Rc<Plan>, CallSiteFacts)>, &'static str> {
        let missing = if method.flags().is_native() { "it is native" } else { "it is excluded, or not linked yet" };
        let callee = self.ir.view.prepared_body(method).ok_or(missing)?;
        if self.callees.uncompilable.contains(&callee) || !self.accepts(callee, call) {
            return Err("it cannot be compiled");
        }
        if self.scopes.len() >= MAX_SCOPES {
            return Err("it is deeper than the compiler can go");
        }
        // Calls count too, since a tree of empty methods can be huge and yet add no instruction.
        if self.ir.graph.nodes.len() + self.inlined.calls > self.compilation.options.max_nodes / 4 {
            return Err("the graph has a quarter of MaxNodeLimit");
        }
        let facts = self.facts(callee, call);
        let imposed = self.imposed(&facts);
        let decision =
            imposed.or_else(|| self.revised(callee)).unwrap_or_else(|| self.compilation.policy.decide(&facts));
        let plan = match decision {
            InlineDecision::Inline(_) => {
                let plan = || Plan::new(callee, None, self.ir.view.is_for_debugging()).map(Rc::new);
                Some(self.callees.plans.entry(callee).or_insert_with(plan).clone()?)
            }
            InlineDecision::Call(_) => None,
        };
        let priority = self.compilation.policy.priority(&facts).filter(|_| imposed.is_none());
        self.explain(method, Verdict::Decided { facts, decision, priority, is_imposed: imposed.is_some() });
        Ok(plan.map(|plan| (plan, facts)))
    }

    fn imposed(&self, site: &CallSiteFacts) -> Option<InlineDecision> {
        let (options, callee) = (self.compilation.options, site.callee);
        if callee.annotations.has(Annotations::DONT_INLINE) {
            Some(InlineDecision::Call("it is marked DontInline"))
        } else if options.dont_inline.contains(callee.method) {
            Some(InlineDecision::Call("a CompileCommand forbids it"))
        } else if is_always_inlined(callee) {
            Some(InlineDecision::Inline("it is marked ForceInline, or is a lambda form"))
        } else if site.recursion == 0 && options.force_inline.contains(callee.method) {
            Some(InlineDecision::Inline("a CompileCommand demands it"))
        } else {
            None
        }
    }

    fn revised(&self, callee: BodyId) -> Option<InlineDecision> {
        let callees = self.scopes[1..].iter().map(|scope| scope.body).chain([callee]);
        self.revision.decision(self.scopes.iter().map(|scope| scope.bci).zip(callees))
    }

    /// Calls through method handles are not verified.
    fn accepts(&self, callee: BodyId, call: &Call) -> bool {
        let receiver = (!callee.flags.is_static()).then_some(Kind::Reference);
        let parameters =
            descriptor::parameters(callee.method.descriptor.bytes()).filter_map(|ty| Kind::of(ty.basic_type));
        receiver.into_iter().chain(parameters).eq(call.args.iter().map(|&arg| self.ir.graph.kind(arg)))
    }

    fn facts(&mut self, callee: BodyId, call: &Call) -> CallSiteFacts {
        let summary = self.summary(callee);
        let scope = self.scope();
        let invocations = scope.invocations();
        let count = call.count.filter(|&count| count > 0 || invocations > 0);
        let frequency = match is_always_inlined(scope.body) && count.is_none_or(|count| count == 0) {
            true => Some(1.0),
            false => count.map(|count| count as f32 / invocations.max(1) as f32),
        };
        let inlined = || self.scopes.iter().filter(|scope| !is_always_inlined(scope.body));
        CallSiteFacts {
            caller: scope.body,
            bci: scope.bci,
            callee,
            depth: inlined().count().saturating_sub(1) as u32,
            recursion: inlined().filter(|scope| scope.body == callee).count() as u32,
            caller_invocations: invocations,
            frequency,
            root_frequency: frequency.zip(scope.frequency).map(|(site, scope)| site * scope),
            live_size: summary.live_size,
            arguments: self.argument_facts(callee, call, &summary),
            returns_new: summary.returns_new,
            inlined_size: self.inlined.size,
            inlined_live_size: self.inlined.live_size,
            inlined_frequency: self.inlined.frequency,
            budget: self.compilation.request.budget,
        }
    }

    fn summary(&mut self, callee: BodyId) -> Rc<Summary> {
        let view = self.ir.view;
        let summary = || {
            let is_worthwhile = callee.code.len() <= MAX_SUMMARIZED_SIZE && !is_always_inlined(callee);
            match is_worthwhile.then(|| view.profile(callee.method)).flatten() {
                Some(profile) => Summary::new(callee, &profile, profile.invocations.load(Ordering::Relaxed).into()),
                None => Summary::unprofiled(callee),
            }
        };
        Rc::clone(self.callees.summaries.entry(callee).or_insert_with(|| Rc::new(summary())))
    }

    fn argument_facts(&self, callee: BodyId, call: &Call, summary: &Summary) -> ArgumentFacts {
        let receiver = (!callee.flags.is_static()).then_some(None);
        let parameters = descriptor::parameters(callee.method.descriptor.bytes());
        let declared = receiver.into_iter().chain(parameters.map(|ty| descriptor::class_name(ty.descriptor)));
        let (mut facts, mut local) = (ArgumentFacts::default(), 0);
        for (&arg, declared) in call.args.iter().zip(declared) {
            let graph = &self.ir.graph;
            facts.constants += u32::from(graph.literal(arg).is_some());
            facts.new_objects += u32::from(matches!(graph[arg].op, Op::New(_) | Op::Box(_) | Op::BoxVector(_)));
            if graph.kind(arg) == Kind::Reference
                && let Some(class) = self.ir.object_type(arg).exact_class()
            {
                facts.exact_classes += u32::from(declared.is_some_and(|name| name != class.name.bytes()));
                facts.dispatches_saved += summary.mixed_uses_of(local);
            }
            local += 1 + u16::from(self.is_wide(arg));
        }
        facts
    }

    /// Whether the current instruction runs so seldom that a deoptimisation each time costs little.
    pub(super) fn is_seldom_reached(&self) -> bool {
        let scope = self.scope();
        let (Some(profile), Some(block)) = (scope.profile, scope.plan.blocks.containing(scope.bci)) else {
            return false;
        };
        let counts = summary::block_counts(scope.body, &scope.plan.blocks, &profile, scope.invocations().into());
        !scope.plan.blocks[block].is_handler && counts.iter().any(|&count| count > counts[block].max(1) * SELDOM)
    }
}

fn is_always_inlined(body: BodyId) -> bool {
    body.annotations.has(Annotations::COMPILED_LAMBDA_FORM) || body.annotations.has(Annotations::FORCE_INLINE)
}
