//! `@ReservedStackAccess`, which the JDK's locks have so that an overflow does not leave them half taken.
//!
//! A call that overflows inside such a method is made again from the runtime, on the stack's reserve. The reserve is
//! whole again when it returns, so no error needs to be put off.

use std::ops::ControlFlow;

use bromo_arch::frame::RETURN_ADDRESS;
use bromo_layout::{Annotations, MethodId};

use super::arguments;
use crate::stack::frames::Exit;
use crate::{JavaResult, Thread};

/// How many activations are searched. The JDK's critical sections are a few calls deep.
const REACH: usize = 32;

fn is_in_critical_section(thread: &Thread) -> bool {
    let mut depth = 0;
    let found = thread.walk_stack(|activation| {
        depth += 1;
        match activation.body.annotations.has(Annotations::RESERVED_STACK_ACCESS) {
            false if depth < REACH => ControlFlow::Continue(()),
            is_critical => ControlFlow::Break(is_critical),
        }
    });
    found == Some(true)
}

/// For an entry path that has no room for the frame of `method`.
pub(super) fn overflow(thread: &mut Thread, exit: Exit, method: MethodId) -> JavaResult<()> {
    if !thread.has_stack_reserve() || !is_in_critical_section(thread) {
        return Err(thread.throw_stack_overflow());
    }
    let arguments = arguments::take(thread, exit, method);
    let result = thread.with_stack_reserve(|thread| thread.call(method, &arguments))?;
    let stack_pointer = exit.0.0.offset(RETURN_ADDRESS as isize + size_of::<u64>() as isize);
    thread.resume_at(exit.0.return_address().get(), stack_pointer, exit.0.caller(), result.to_bits(thread));
    Ok(())
}
