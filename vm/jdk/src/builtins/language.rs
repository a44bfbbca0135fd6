//! The built-in natives of `Object`, and of smaller classes.

use std::time::Duration;

use bromo_engine::errors::Error;
use bromo_engine::execution::natives::NativeCode;
use bromo_engine::execution::scoped_memory;
use bromo_engine::{Handle, JavaResult, Thread, monitors};
use bromo_layout::ClassId;

use super::{native, nothing_to_do};
use crate::jvm::references;
use crate::{reflection, stack};

pub(super) fn find(class: &str, name: &str) -> Option<NativeCode> {
    match (class, name) {
        ("java/lang/Object", "hashCode") => {
            native(|thread: &mut Thread, object: Handle| Ok(object.identity_hash(thread)))
        }
        ("java/lang/Object", "clone") => native(clone),
        ("java/lang/Object", "notify") => {
            native(|thread: &mut Thread, object: Handle| monitors::notify(thread, object, 1))
        }
        ("java/lang/Object", "notifyAll") => {
            native(|thread: &mut Thread, object: Handle| monitors::notify(thread, object, usize::MAX))
        }
        ("java/lang/Object", "wait" | "wait0") => native(wait).map(NativeCode::without_stub),
        ("java/lang/String", "intern") => native(intern),
        ("java/lang/Throwable", "fillInStackTrace") => native(fill_in_stack_trace),
        ("java/lang/ref/Reference" | "java/lang/ref/PhantomReference", "refersTo0") => native(references::refers_to),
        ("java/lang/ref/Reference" | "java/lang/ref/PhantomReference", "clear0") => native(references::clear),
        ("java/lang/Runtime", "totalMemory") => native(|thread: &mut Thread| Ok(thread.vm.heap().capacity().0 as i64)),
        ("java/lang/Runtime", "freeMemory") => native(|thread: &mut Thread| Ok(thread.vm.heap().unused().0 as i64)),
        ("java/lang/reflect/Array", _) => reflection::arrays::find(name),
        ("jdk/internal/reflect/Reflection", "getCallerClass") => native(caller_class),
        ("jdk/internal/misc/ScopedMemoryAccess", "registerNatives") => native(nothing_to_do),
        ("jdk/internal/misc/ScopedMemoryAccess", "closeScope0") => native(close_scope),
        ("jdk/internal/vm/vector/VectorSupport", "registerNatives") => native(|_: &mut Thread| Ok(0)),
        ("jdk/internal/vm/vector/VectorSupport", "getMaxLaneCount") => native(max_lane_count),
        ("jdk/internal/vm/vector/VectorSupport", "getCPUFeatures") => native(cpu_features),
        _ => None,
    }
}

fn clone<'s>(thread: &mut Thread<'s>, object: Handle) -> JavaResult<Handle<'s>> {
    let class = object.class(thread);
    if !class.is_cloneable || class.reference_kind.is_some() {
        return Err(thread.throw(Error::CLONE_NOT_SUPPORTED, class));
    }
    thread.copy_of(object)
}

fn intern<'s>(thread: &mut Thread<'s>, string: Handle<'s>) -> JavaResult<Handle<'s>> {
    thread.intern(string)
}

fn fill_in_stack_trace<'s>(thread: &mut Thread<'s>, throwable: Handle<'s>) -> JavaResult<Handle<'s>> {
    stack::backtrace::fill_in(thread, throwable).map(|()| throwable)
}

fn caller_class<'s>(thread: &mut Thread<'s>) -> JavaResult<Option<Handle<'s>>> {
    Ok(stack::caller_class(thread).map(|class| thread.mirror(class)))
}

/// Zero says that vectors are not compiled.
fn max_lane_count(thread: &mut Thread, lane: ClassId) -> JavaResult<i32> {
    Ok((thread.vm.compilation.vector_size() >> bromo_layout::object::size_shift(lane.basic_type())) as i32)
}

fn cpu_features<'s>(thread: &mut Thread<'s>) -> JavaResult<Handle<'s>> {
    thread.new_string(thread.vm.compilation.vector_extensions())
}

fn wait(thread: &mut Thread, object: Handle, millis: i64) -> JavaResult<()> {
    let millis =
        u64::try_from(millis).map_err(|_| thread.throw(Error::ILLEGAL_ARGUMENT, "timeout value is negative"))?;
    monitors::wait(thread, object, (millis > 0).then(|| Duration::from_millis(millis)))
}

/// It waits for accesses in progress, and so never has to fail, or make another thread throw.
fn close_scope(thread: &mut Thread, accessor: Handle) -> JavaResult<bool> {
    scoped_memory::await_accesses(thread, accessor.class(thread));
    Ok(true)
}
