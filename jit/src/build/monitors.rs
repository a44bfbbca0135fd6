//! Synchronized methods and blocks.

use bromo_runtime::TrapReason;

use super::{Builder, Flow};
use crate::ir::{Op, Relation, Stamp, Value};

impl Builder<'_> {
    pub(super) fn lock_method(&mut self) -> Flow {
        let body = self.scope().body;
        let object = if body.flags.is_static() { self.ir.mirror(body.class) } else { self.local(0)? };
        self.lock(object);
        Ok(())
    }

    /// Releases the monitor of the scope at `level` if it is synchronized, as control leaves it.
    pub(super) fn unlock_method(&mut self, level: usize) {
        let scope = &self.scopes[level];
        if scope.body.flags.is_synchronized() {
            let object = scope.frame.locks.first().copied().flatten().unwrap_or_else(|| self.locked_object());
            self.perform(Op::MonitorExit, &[object]);
        }
    }

    pub(super) fn monitor_enter(&mut self, object: Value) -> Flow {
        self.check_not_null(object)?;
        let next = self.scope().next_bci;
        self.move_to(next, next);
        self.lock(object);
        Ok(())
    }

    pub(super) fn monitor_exit(&mut self, object: Value) -> Flow {
        if self.scope().frame.locks.last() != Some(&Some(object)) {
            if self.failures(TrapReason::Intrinsic) > 0 {
                return Err(self.give_up("it releases monitors out of order"));
            }
            let locked = self.locked_object();
            let is_same = self.ir.compare(Relation::Equal, object, locked);
            self.guard(is_same, TrapReason::Intrinsic)?;
        }
        self.scope_mut().frame.locks.pop();
        self.perform(Op::MonitorExit, &[object]);
        Ok(())
    }

    /// The position is already that after the monitor is taken.
    fn lock(&mut self, object: Value) {
        self.scope_mut().frame.locks.push(Some(object));
        let state = self.state_before();
        self.effect(Op::MonitorEnter, &[object], Stamp::Void, Some(state));
    }

    fn locked_object(&mut self) -> Value {
        self.effect(Op::LockedObject, &[], Stamp::NON_NULL, None)
    }
}
