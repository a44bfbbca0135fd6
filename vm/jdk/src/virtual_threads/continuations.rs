//! The natives of `jdk.internal.vm.Continuation`.

use bromo_engine::classes::Known;
use bromo_engine::continuations::{ContinuationLayout, Pinned};
use bromo_engine::execution::natives::NativeCode;
use bromo_engine::{Handle, JavaResult, Thread};
use bromo_layout::ClassId;

use crate::known::NamedFields;
use crate::native_methods::native;

pub(crate) fn find(name: &str) -> Option<NativeCode> {
    match name {
        "enterSpecial" => native(|thread: &mut Thread, continuation: Handle, has_yielded, is_virtual_thread| {
            // SAFETY: this is that method.
            unsafe { thread.run_continuation(continuation, has_yielded, is_virtual_thread) }
        }),
        "doYield" => native(|thread: &mut Thread| {
            // SAFETY: this native method returns at once, with an int.
            unsafe { thread.yield_continuation() }.map(|outcome| code(outcome.err()))
        })
        .map(NativeCode::without_stub),
        "pin" => native(|thread: &mut Thread| thread.change_pins(1)),
        "unpin" => native(|thread: &mut Thread| thread.change_pins(-1)),
        "isPinned0" => native(|thread: &mut Thread, scope: Handle| {
            let is_of_scope = |continuation: Handle| {
                continuation.read(thread, "scope").object().is_some_and(|own| own.is_same(thread, scope))
            };
            Ok(code(thread.pinned_reason(is_of_scope)))
        }),
        _ => None,
    }
}

fn code(reason: Option<Pinned>) -> i32 {
    match reason {
        None => 0,
        Some(Pinned::CriticalSection) => 2,
        Some(Pinned::Native) => 3,
        Some(Pinned::Monitor) => 4,
    }
}

fn describe(thread: &mut Thread, class: ClassId) -> JavaResult<()> {
    let chunk_class = thread.boot_class("jdk/internal/vm/StackChunk")?;
    // The library takes a chunk for empty if its `bottom` equals its `sp`, which stays zero.
    let chunk_size = Known::field(chunk_class, "bottom");
    let [chunk_words, chunk_references] = ["words", "references"].map(|name| Known::field(chunk_class, name));
    let (enter, tail) =
        (thread.method(class, "enter", "(Ljdk/internal/vm/Continuation;Z)V")?, Known::field(class, "tail"));
    let layout = ContinuationLayout { enter, tail, chunk_class, chunk_words, chunk_references, chunk_size };
    thread.vm.continuations.layout.get_or_init(|| layout);
    Ok(())
}

#[unsafe(no_mangle)]
extern "C" fn JVM_IsContinuationsSupported() -> u8 {
    true.into()
}

exports! {
    fn JVM_RegisterContinuationMethods(thread, class: ClassId) -> () {
        describe(thread, class)?;
        super::describe(thread)
    }
}
