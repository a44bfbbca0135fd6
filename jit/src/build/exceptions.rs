//! Throwing and catching.
//!
//! At first every exception is the engine's affair, and one that this code should catch deoptimises it. The
//! instructions where that has happened then get an edge to their handlers.

use bromo_layout::ClassId;
use bromo_runtime::{KnownClass, SlowPath, TrapReason};

use super::{Builder, Flow, Stop};
use crate::ir::{Exit, OnNull, Op, Stamp, State, Value};

/// How often an instruction that has been seen to throw is taken to do so.
const THROW_PROBABILITY: f32 = 0.01;

impl Builder<'_> {
    fn has_handler(&self) -> bool {
        self.scopes.iter().any(|scope| scope.body.handlers_at(scope.bci).next().is_some())
    }

    fn should_catch(&self) -> bool {
        self.has_handler() && !self.may_speculate(TrapReason::ExceptionCaught)
    }

    /// Appends an instruction that may throw, and goes on where it has not.
    pub(super) fn attempt(&mut self, op: Op, args: &[Value], stamp: Stamp, state: State) -> Flow<Value> {
        let result = self.effect(op, args, stamp, Some(state));
        if self.should_catch() {
            let exception = self.caught(result);
            let is_null = self.ir.is_null(exception);
            self.fork(!is_null, THROW_PROBABILITY, |builder| builder.dispatch(exception))?;
        }
        Ok(result)
    }

    /// Throws through a slow path, at an instruction that is known to have thrown.
    pub(super) fn raise(&mut self, path: SlowPath, arguments: &[Value]) -> Flow {
        let state = self.state_in_call(self.level());
        let thrower = self.effect(Op::Raise(path), arguments, Stamp::Void, Some(state));
        if !self.has_handler() {
            return Err(Stop::Ended);
        }
        let exception = self.caught(thrower);
        self.ir.refine(exception, Stamp::NON_NULL);
        self.dispatch(exception)
    }

    /// The class of what `path` throws, if it has done that so often here that message and stack trace are left out.
    pub(super) fn bare_exception(&self, path: SlowPath) -> Option<ClassId> {
        if self.failures(TrapReason::HotException) == 0 {
            return None;
        }
        let descriptor: &[u8] = match path {
            SlowPath::ThrowNullPointer => b"Ljava/lang/NullPointerException;",
            SlowPath::ThrowIndexOutOfBounds => b"Ljava/lang/ArrayIndexOutOfBoundsException;",
            SlowPath::ThrowDivisionByZero => b"Ljava/lang/ArithmeticException;",
            SlowPath::ThrowClassCast => b"Ljava/lang/ClassCastException;",
            SlowPath::ThrowArrayStore => b"Ljava/lang/ArrayStoreException;",
            _ => return None,
        };
        let view = self.ir.view;
        view.loaded_class(view.known_class(KnownClass::Object), descriptor).filter(|&class| view.is_initialized(class))
    }

    /// No constructor runs. `Throwable` takes its null fields to say that it has no trace, cause or suppressed ones.
    pub(super) fn throw_bare(&mut self, class: ClassId) -> Flow {
        let exception = self.new_instance(class)?;
        if self.has_handler() { self.catch(exception) } else { self.hand_over(self.level(), exception) }
    }

    pub(super) fn throw(&mut self, exception: Value) -> Flow {
        self.check_not_null(exception)?;
        if self.should_catch() { self.catch(exception) } else { self.hand_over(self.level(), exception) }
    }

    /// Throws to this code's own handlers. A debugger hears only of what passes through the engine.
    fn catch(&mut self, exception: Value) -> Flow {
        match self.ir.view.is_for_debugging() {
            true => self.raise(SlowPath::Throw, &[exception]),
            false => self.dispatch(exception),
        }
    }

    /// Has the engine search for a handler, from the scope at `level` outwards.
    fn hand_over(&mut self, level: usize, exception: Value) -> Flow {
        let state = self.state_in_call(level);
        self.effect(Op::Raise(SlowPath::Throw), &[exception], Stamp::Void, Some(state));
        Err(Stop::Ended)
    }

    fn caught(&mut self, thrower: Value) -> Value {
        self.effect(Op::Caught, &[thrower], Stamp::NON_NULL.unrestricted(), None)
    }

    /// Sends an exception to the first handler that takes it, or out of the method.
    fn dispatch(&mut self, exception: Value) -> Flow {
        self.checkpoint = None;
        for level in (0..self.scopes.len()).rev() {
            self.try_handlers(level, exception)?;
            self.unlock_method(level);
        }
        self.set_exit(Exit::Unwind(exception));
        Err(Stop::Ended)
    }

    fn try_handlers(&mut self, level: usize, exception: Value) -> Flow {
        let (body, bci) = (self.scopes[level].body, self.scopes[level].bci);
        for handler in body.handlers_at(bci) {
            let enter = |builder: &mut Self| {
                let mut frame = builder.scopes[level].frame.clone();
                frame.slots.truncate(body.max_locals.into());
                frame.slots.push(Some(exception));
                builder.jump_in(level, handler.handler, frame)
            };
            if handler.catch_type == 0 {
                return enter(self);
            }
            let Some(class) = self.ir.view.resolved_class(body, handler.catch_type) else {
                // The engine resolves the class as it searches on.
                return self.hand_over(level, exception);
            };
            let matches = self.ir.instance_of(exception, class, false, OnNull::Impossible);
            self.fork(matches, 0.5, enter)?;
        }
        Ok(())
    }
}
