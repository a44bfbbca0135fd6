//! Writing a native method in Rust.

use bromo_engine::execution::natives::{NativeCode, NativeFunction};
use bromo_engine::{JavaResult, Thread};

pub(crate) fn native<Parameters>(function: impl NativeFunction<Parameters>) -> Option<NativeCode> {
    Some(function.into_code())
}

/// For what needs no work here, such as `registerNatives`.
pub(crate) fn nothing_to_do(_: &mut Thread) -> JavaResult<()> {
    Ok(())
}
