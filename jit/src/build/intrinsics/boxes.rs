//! `Integer.valueOf` and `Long.valueOf`. As one instruction, a box can vanish when it is only unboxed again.

use super::{Builder, Candidate, Expansion};
use crate::ir::{Op, Stamp};

/// The value of the first box in each cache.
const LOWEST_CACHED: i32 = -128;

impl Builder<'_> {
    pub(super) fn box_intrinsic(&mut self, Candidate { method, class, args, .. }: Candidate<'_>) -> Expansion {
        let holder: &[u8] = match class {
            "java/lang/Integer" => b"Ljava/lang/Integer$IntegerCache;",
            "java/lang/Long" => b"Ljava/lang/Long$LongCache;",
            _ => return Ok(None),
        };
        let (view, class) = (self.ir.view, method.class());
        let holder = view.loaded_class(class, holder).filter(|&holder| view.is_initialized(holder));
        let Some(cache) = holder.and_then(|holder| view.constant_field(None, holder.field_named("cache")?)) else {
            return Ok(None);
        };
        let args = [args[0], self.ir.constant(cache), self.ir.int(LOWEST_CACHED)];
        self.allocate(Op::Box(class), &args, Stamp::instance(class)).and_then(|boxed| self.expand_to(boxed))
    }
}
