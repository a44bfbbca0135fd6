//! Finds the target of a call: from the receiver's type, the class hierarchy, the profile, or a constant method handle.

use bromo_classfile::bytecode::{self, Instruction, InvokeKind, Kind};
use bromo_classfile::descriptor;
use bromo_layout::{ClassId, Dispatch, Meta, MethodId, Polymorphic, Selector};
use bromo_runtime::TrapReason;

use super::branches::share;
use super::paths::Outcomes;
use super::{Builder, Flow, Stop, until_ended};
use crate::explain::Verdict;
use crate::ir::{Callee, OnNull, Op, Value, Values};

/// The instruction after a call is built once for each return, if there are no more than this.
const MAX_THREADED_RETURNS: usize = 8;

#[derive(Clone)]
pub struct Call {
    pub args: Values,
    pub result: descriptor::Type<'static>,
    /// How often it was made, if that is known.
    pub count: Option<u64>,
}

impl Builder<'_> {
    pub(super) fn invoke(&mut self, kind: InvokeKind, index: u16) -> Flow {
        let (body, bci) = (self.scope().body, self.scope().bci);
        let dispatch = self.resolved(self.ir.view.resolved_call(body, bci))?;
        if let (InvokeKind::Static, Dispatch::Direct(method)) = (kind, dispatch) {
            self.require_initialized(method.class())?;
        }
        let member = body.pool.member(index);
        let mut parameters = descriptor::parameters(member.descriptor.bytes());
        let args = self.pop_many(parameters.by_ref().count() + usize::from(kind.has_receiver()))?;
        if kind.has_receiver() {
            self.check_not_null(args[0])?;
        }
        let call = Call { args, result: parameters.return_type(), count: self.call_count() };
        let result = Kind::of(call.result.basic_type);
        let named = (kind == InvokeKind::Virtual).then(|| self.ir.view.resolved_class(body, member.class)).flatten();
        let outcomes = self.call(dispatch, named, call)?;
        self.finish_call(outcomes, result)
    }

    /// A profile mixes all callers, so a call that is rare in it may be certain with the arguments of this one.
    fn call_count(&self) -> Option<u64> {
        let scope = self.scope();
        let count = scope.profile?.types(scope.bci).map(|seen| seen.total()).or_else(|| self.count(0))?;
        let invocations = u64::from(scope.invocations());
        let is_certain = count < invocations && self.level() > 0 && scope.has_one_path();
        Some(if is_certain { invocations } else { count })
    }

    /// `named` is the class by which the instruction names the method.
    fn call(&mut self, dispatch: Dispatch, named: Option<ClassId>, mut call: Call) -> Flow<Outcomes> {
        match dispatch {
            Dispatch::Direct(method) => self.call_method(method, call),
            Dispatch::Vtable(method) => {
                self.call_dynamic(Callee::Virtual(method), named.unwrap_or(method.class()), call)
            }
            Dispatch::Interface(selector) if selector.is_special => self.call_special(selector, call),
            Dispatch::Interface(selector) => self.call_dynamic(Callee::Interface(selector), selector.class, call),
            Dispatch::Site(site) => {
                call.args.extend(site.appendix.map(|cell| self.ir.constant(self.ir.view.object_in(cell))));
                self.call_method(site.method, call)
            }
        }
    }

    /// `invokespecial` in an interface. Once a receiver has failed to implement that, the selector does the checking.
    fn call_special(&mut self, selector: Meta<Selector>, call: Call) -> Flow<Outcomes> {
        if self.failures(TrapReason::Cast) > 0 {
            return self.call_out(Callee::Interface(selector), &call);
        }
        let implements = self.ir.instance_of(call.args[0], selector.class, false, OnNull::Impossible);
        self.guard(implements, TrapReason::Cast)?;
        self.call_method(selector.method, call)
    }

    pub(super) fn call_method(&mut self, method: MethodId, call: Call) -> Flow<Outcomes> {
        if let Some(polymorphic) = method.body().polymorphic {
            return self.call_through_handle(polymorphic, method, call);
        }
        if let Some(outcomes) = self.intrinsic(method, &call)? {
            return Ok(outcomes);
        }
        match self.inline(method, &call)? {
            Some(outcomes) => Ok(outcomes),
            None => self.call_out(Callee::Direct(method), &call),
        }
    }

    /// A real call.
    pub(super) fn call_out(&mut self, callee: Callee, call: &Call) -> Flow<Outcomes> {
        let stamp = self.declared_stamp(self.scope().body.class, call.result.descriptor);
        let state = self.state_in_call(self.level());
        let result = self.attempt(Op::Call(callee), &call.args, stamp, state)?;
        self.complete(result)
    }

    fn call_through_handle(&mut self, polymorphic: Polymorphic, linker: MethodId, mut call: Call) -> Flow<Outcomes> {
        let view = self.ir.view;
        let constant = |arg: Option<&Value>| self.ir.object_constant(*arg?);
        if polymorphic == Polymorphic::InvokeBasic {
            return match constant(call.args.first()).and_then(|handle| view.method_handle_entry(handle)) {
                Some(form) => self.call_method(form, call),
                None => self.call_unknown_handle(linker, &call),
            };
        }
        if polymorphic == Polymorphic::LinkToNative {
            self.explain(linker, Verdict::Impossible("it calls a foreign function"));
            return self.call_out(Callee::Direct(linker), &call);
        }
        let is_ready = |target: &Dispatch| match *target {
            Dispatch::Direct(method) => !method.flags().is_static() || view.is_initialized(method.class()),
            _ => true,
        };
        let Some(target) = constant(call.args.last()).and_then(|name| view.member_name_target(name)).filter(is_ready)
        else {
            return self.call_unknown_handle(linker, &call);
        };
        call.args.pop();
        if polymorphic != Polymorphic::LinkToStatic {
            self.check_not_null(call.args[0])?;
        }
        // Lambda forms are shared, so their counts say nothing about this use.
        self.call(target, None, Call { count: None, ..call })
    }

    fn call_unknown_handle(&mut self, linker: MethodId, call: &Call) -> Flow<Outcomes> {
        self.explain(linker, Verdict::Impossible("the method handle is not a constant"));
        self.call_out(Callee::Direct(linker), call)
    }

    /// A call that selects its method by the receiver, which should be an instance of `required`.
    fn call_dynamic(&mut self, callee: Callee, required: ClassId, call: Call) -> Flow<Outcomes> {
        let view = self.ir.view;
        let method = named_method(callee);
        let receiver = self.ir.object_type(call.args[0]);
        let select = |class: ClassId| class.is_subtype_of(required).then(|| view.select(class, method)).flatten();
        if let Some(class) = receiver.exact_class() {
            return match select(class) {
                Some(target) => self.call_method(target, call),
                None => {
                    self.explain(method, Verdict::Impossible("the receiver has no such method"));
                    self.call_out(callee, &call)
                }
            };
        }

        let is_class = |class: &ClassId| !class.is_interface() && class.is_subtype_of(required);
        let bound = receiver.class.filter(is_class).or(Some(required).filter(is_class));
        if let Some(target) = bound.and_then(|class| view.assume_unique_target(class, method)) {
            return self.call_method(target, call);
        }

        let mut seen = self.type_profile().unwrap_or_default();
        seen.classes.retain(|&(class, _)| receiver.is_instance(class, true) != Some(false));
        if seen.total() == 0 && self.may_speculate(TrapReason::TypeProfile) && required.is_interface() {
            seen.classes.extend(view.assume_unique_subtype(required).map(|class| (class, 1)));
        }
        let predicted = seen.classes.iter().take(self.compilation.policy.receivers_to_test(&seen));
        let cases: Vec<_> = predicted.map_while(|&(class, count)| Some((class, select(class)?, count))).collect();
        let is_complete = !cases.is_empty()
            && cases.len() == seen.classes.len()
            && seen.others == 0
            && self.may_speculate(TrapReason::TypeProfile);
        self.call_by_class(&cases, seen.total(), (!is_complete).then_some(callee), call)
    }

    /// Tests for each class in turn. Any other receiver takes the `fallback`, or deoptimises.
    fn call_by_class(
        &mut self,
        cases: &[(ClassId, MethodId, u32)],
        total: u64,
        fallback: Option<Callee>,
        call: Call,
    ) -> Flow<Outcomes> {
        let Some((&(class, target, count), rest)) = cases.split_first() else {
            let callee = fallback.ok_or(Stop::Ended)?;
            self.explain(named_method(callee), Verdict::Virtual { count: total });
            return self.call_unpredicted(callee, &call);
        };
        self.explain(target, Verdict::Predicted { class, count, total });
        let matches = self.ir.instance_of(call.args[0], class, true, OnNull::Impossible);
        let predicted = Call { count: call.count.map(|all| all.min(count.into())), ..call.clone() };
        if rest.is_empty() && fallback.is_none() {
            self.guard(matches, TrapReason::TypeProfile)?;
            return self.call_method(target, predicted);
        }
        self.either(
            (matches, share(count.into(), total, 2)),
            |builder| builder.call_method(target, predicted),
            |builder| builder.call_by_class(rest, total - u64::from(count), fallback, call),
        )
    }

    fn call_unpredicted(&mut self, callee: Callee, call: &Call) -> Flow<Outcomes> {
        match callee {
            Callee::Virtual(method) if method.class().super_class.is_none() && method.name.is("hashCode") => {
                self.virtual_hash_code(method, call)
            }
            _ => self.call_out(callee, call),
        }
    }

    /// Pushes the result. Where a branch or return follows at once, each outcome gets its own, and keeps what it knows.
    fn finish_call(&mut self, outcomes: Outcomes, kind: Option<Kind>) -> Flow {
        let scope = self.scope();
        let bci = scope.next_bci;
        let is_in_block = bci < scope.plan.blocks[scope.plan.steps[scope.position].block].end;
        let is_constant = |result: Option<Value>| result.is_some_and(|value| self.ir.graph.literal(value).is_some());
        let threaded = bytecode::decode(scope.body.get().code.items(), bci).filter(|(next, _)| {
            let pays = match next {
                Instruction::If(..) | Instruction::IfNull(_) | Instruction::IfNonNull(_) => true,
                Instruction::Return(_) => !scope.body.flags.is_synchronized(),
                _ => false,
            };
            let is_small = (2..=MAX_THREADED_RETURNS).contains(&outcomes.len());
            pays && is_in_block && is_small && outcomes.iter().any(|edge| is_constant(edge.frame.result()))
        });
        let Some((next, after)) = threaded else { return self.push_result(outcomes, kind) };

        let frame = scope.frame.clone();
        for outcome in outcomes {
            self.scope_mut().frame.clone_from(&frame);
            self.push_result(vec![outcome], kind)?;
            until_ended(self.step(bci, after, next))?;
        }
        Err(Stop::Ended)
    }

    /// A method handle's linker may drop the result of its target.
    fn push_result(&mut self, outcomes: Outcomes, kind: Option<Kind>) -> Flow {
        let result = self.merge(outcomes)?.result();
        if kind.is_some() {
            let result = result.filter(|&value| Some(self.ir.graph.kind(value)) == kind);
            self.push(result.ok_or_else(|| self.give_up("a callee returns another kind of value"))?);
        }
        Ok(())
    }
}

fn named_method(callee: Callee) -> MethodId {
    match callee {
        Callee::Direct(method) | Callee::Virtual(method) => method,
        Callee::Interface(selector) => selector.method,
    }
}
