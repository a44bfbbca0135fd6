//! `Integer.valueOf` and `Long.valueOf`. As one instruction, a box can vanish when it is only unboxed again.

use bromo_layout::FieldId;

use super::{Builder, Candidate, Expansion};
use crate::ir::{Op, Stamp};

/// The value of the first box in each cache.
const LOWEST_CACHED: i32 = -128;

impl Builder<'_> {
    pub(super) fn box_intrinsic(&mut self, cache: FieldId, Candidate { method, args, .. }: Candidate<'_>) -> Expansion {
        let (view, class) = (self.ir.view, method.class());
        if !view.is_initialized(cache.class) {
            return Ok(None);
        }
        let Some(cache) = view.constant_field(None, cache) else { return Ok(None) };
        let args = [args[0], self.ir.constant(cache), self.ir.int(LOWEST_CACHED)];
        self.allocate(Op::Box(class), &args, Stamp::instance(class)).and_then(|boxed| self.expand_to(boxed))
    }
}
