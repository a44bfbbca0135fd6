//! Speculation, and the checks that the JVMS demands.

use bromo_layout::{BasicType, Class, ClassId, ClassState};
use bromo_runtime::{SlowPath, TrapReason};

use super::paths::RARE;
use super::{Builder, Flow, Stop};
use crate::ir::{Literal, Op, Relation, Speculation, Stamp, Value, Values};
use crate::reduce::Condition;

/// An instruction that is still unresolved after so many traps is left to deoptimise only if it seldom runs.
const MAX_RESOLUTION_TRAPS: u32 = 6;

/// The probability that a check fails, once it has often done so.
const HOT_FAILURE: f32 = 0.1;

impl Builder<'_> {
    pub(super) fn speculation(&self, reason: TrapReason) -> Speculation {
        Speculation { reason, method: self.scope().body.method, bci: self.scope().bci }
    }

    /// How often this speculation has failed at the current instruction.
    pub(super) fn failures(&self, reason: TrapReason) -> u32 {
        self.ir.view.trap_count(self.scope().body.method, self.scope().bci, reason)
    }

    /// Whether to act on a profile here.
    pub(super) fn may_speculate(&self, reason: TrapReason) -> bool {
        self.is_optimistic && self.failures(reason) == 0
    }

    /// Goes on only if the condition is true, and deoptimises otherwise.
    pub(super) fn guard(&mut self, condition: Condition, reason: TrapReason) -> Flow {
        match self.ir.truth(condition) {
            Some(true) => Ok(()),
            Some(false) => Err(self.deoptimize(reason)),
            None => {
                let guard = Op::Guard { expected: condition.holds, speculation: self.speculation(reason) };
                let state = self.checkpoint();
                self.effect(guard, &[condition.value], Stamp::Void, Some(state));
                Ok(())
            }
        }
    }

    pub(super) fn deoptimize(&mut self, reason: TrapReason) -> Stop {
        let state = self.checkpoint();
        self.effect(Op::Deoptimize(self.speculation(reason)), &[], Stamp::Void, Some(state));
        Stop::Ended
    }

    /// Leaves the current instruction to unoptimised code if what it needs is missing.
    pub(super) fn resolved<T>(&mut self, answer: Option<T>) -> Flow<T> {
        match answer {
            Some(answer) => Ok(answer),
            None => {
                self.expect_resolution()?;
                Err(self.deoptimize(TrapReason::Unresolved))
            }
        }
    }

    /// Code for a later run leaves the first use of a class to the interpreter.
    pub(super) fn require_initialized(&mut self, class: ClassId) -> Flow {
        // A thread that runs a static method has waited for its class already.
        let is_inside = self.scopes.iter().any(|scope| scope.body.class == class && scope.body.flags.is_static());
        if !self.ir.view.must_test_initialization(class) || is_inside {
            return Ok(());
        }
        let record = self.ir.graph.constant(Literal::Class(class));
        let state = self.load_metadata(record, Class::STATE_OFFSET, BasicType::Byte);
        let initialized = self.ir.int(ClassState::Initialized as i32);
        let is_initialized = self.ir.compare(Relation::Equal, state, initialized);
        self.guard(is_initialized, TrapReason::Uninitialized)
    }

    pub(super) fn expect_resolution(&self) -> Flow {
        match self.failures(TrapReason::Unresolved) < MAX_RESOLUTION_TRAPS || self.is_seldom_reached() {
            true => Ok(()),
            false => Err(self.give_up("an instruction does not resolve")),
        }
    }

    /// Throws unless the condition is true: by deoptimising the first time, and after that through `path`.
    pub(super) fn check(
        &mut self,
        condition: Condition,
        (reason, path): (TrapReason, SlowPath),
        arguments: impl FnOnce(&mut Self) -> Values,
    ) -> Flow {
        if self.ir.truth(condition) == Some(true) {
            return Ok(());
        }
        if self.failures(reason) == 0 {
            return self.guard(condition, reason);
        }
        if let Some(class) = self.bare_exception(path) {
            return self.fork(!condition, HOT_FAILURE, |builder| builder.throw_bare(class));
        }
        self.fork(!condition, RARE, |builder| {
            let arguments = arguments(builder);
            builder.raise(path, &arguments)
        })
    }

    pub(super) fn check_not_null(&mut self, object: Value) -> Flow {
        if self.ir.object_type(object).is_non_null {
            return Ok(());
        }
        let is_null = self.ir.is_null(object);
        self.check(!is_null, (TrapReason::NullCheck, SlowPath::ThrowNullPointer), |_| Values::new())
    }

    pub(super) fn check_index(&mut self, array: Value, index: Value) -> Flow {
        self.check_not_null(array)?;
        let length = self.ir.length(array);
        let is_inside = self.ir.compare(Relation::Below, index, length);
        let failure = (TrapReason::RangeCheck, SlowPath::ThrowIndexOutOfBounds);
        self.check(is_inside, failure, |_| Values::from_slice(&[index, length]))
    }

    pub(super) fn check_divisor(&mut self, divisor: Value) -> Flow {
        let is_zero = self.ir.is_zero(divisor);
        self.check(!is_zero, (TrapReason::DivisionByZero, SlowPath::ThrowDivisionByZero), |_| Values::new())
    }
}
