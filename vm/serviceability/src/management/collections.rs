//! The details of a collection, as a `GcInfo` has them.

use std::ffi::c_char;
use std::time::Instant;

use bromo_engine::{Handle, JavaResult, Thread, Value, Vm};
use bromo_jdk::management::beans::GcNotification;
use bromo_jni::types::CArray;

use super::gc_statistics::{self, Collection};
use super::pools::{Manager, Pool, Sample};

/// `jmmExtAttributeInfo`: describes a figure that the details of a collection have beside the standard ones.
#[derive(Clone, Copy)]
#[repr(C)]
pub(crate) struct ExtraFigure {
    name: *const c_char,
    descriptor: u8,
    description: *const c_char,
}

/// The library refuses a collector that has none.
pub(super) const EXTRA_FIGURES: [ExtraFigure; 1] = [ExtraFigure {
    name: c"GcThreadCount".as_ptr(),
    descriptor: b'I',
    description: c"The most threads that a collection can use".as_ptr(),
}];

/// `jmmGCStat`. The library provides the arrays.
#[repr(C)]
pub(crate) struct Details<'s> {
    /// Zero says that there has been no collection.
    number: i64,
    start: i64,
    end: i64,
    before: Option<Handle<'s>>,
    after: Option<Handle<'s>>,
    extra_room: i32,
    /// Of `jvalue`s.
    extra: *mut i64,
    extra_count: i32,
}

fn millis_since_start(time: Instant) -> i64 {
    time.duration_since(Vm::get().started).as_millis() as i64
}

fn fill_usages(thread: &mut Thread, array: Handle, sample: &Sample) -> JavaResult<()> {
    for (index, &pool) in Pool::all().iter().enumerate().take(array.length(thread)) {
        let usage = pool.new_usage(thread, sample[pool])?;
        array.set_element(thread, index, usage);
    }
    Ok(())
}

fn new_usages<'s>(thread: &mut Thread<'s>, sample: &Sample) -> JavaResult<Handle<'s>> {
    let class = thread.boot_class("java/lang/management/MemoryUsage")?;
    let array = thread.new_array_of(class, Pool::all().len())?;
    fill_usages(thread, array, sample).map(|()| array)
}

/// The values of [`EXTRA_FIGURES`], boxed.
fn new_extra_figures<'s>(thread: &mut Thread<'s>, collection: &Collection) -> JavaResult<Handle<'s>> {
    let (integer, workers) = (thread.boot_class("java/lang/Integer")?, collection.event.workers as i32);
    thread.new_array_from(thread.vm.known().classes.object, [workers], |thread, figure| {
        thread.call_static(integer, "valueOf", "(I)Ljava/lang/Integer;", &[figure.into()]).map(Value::object)
    })
}

/// Calls the listeners of the manager's bean.
pub(super) fn announce(thread: &mut Thread, manager: Manager, collection: &Collection) -> JavaResult<()> {
    let bean = manager.bean(thread)?.ok_or_else(|| thread.throw_null_pointer())?;
    let end = millis_since_start(collection.event.end);
    let action = match manager {
        Manager::Young => "end of minor GC",
        Manager::Concurrent => "end of concurrent GC pause",
        _ => "end of major GC",
    };
    let notification = GcNotification {
        timestamp: super::attributes::start_time().as_millis() as i64 + end,
        collector: &manager.name(),
        action,
        cause: collection.event.pause.cause,
        number: collection.number as i64,
        start: millis_since_start(collection.event.pause.start),
        end,
        before: new_usages(thread, &collection.before)?,
        after: new_usages(thread, &collection.after)?,
        extra: new_extra_figures(thread, collection)?,
    };
    notification.send(thread, bean)
}

fn describe_last(thread: &mut Thread, bean: Handle, details: &mut Details) -> JavaResult<()> {
    details.number = 0;
    let manager = Manager::of(thread, bean)?;
    let Some(last) = gc_statistics::totals(thread, manager).last else { return Ok(()) };
    for (array, sample) in [(details.before, &last.before), (details.after, &last.after)] {
        array.map_or(Ok(()), |array| fill_usages(thread, array, sample))?;
    }
    details.number = last.number as i64;
    details.start = millis_since_start(last.event.pause.start);
    details.end = millis_since_start(last.event.end);
    details.extra_count = details.extra_room.min(EXTRA_FIGURES.len() as i32);
    if details.extra_count > 0 {
        // SAFETY: the library has made room for `extra_room` values.
        unsafe { details.extra.write(last.event.workers as i64) };
    }
    Ok(())
}

entries! {
    fn GetGCExtAttributeInfo(_, _manager: Handle<'s>, results: CArray<ExtraFigure>, room: i32) -> i32 {
        let count = EXTRA_FIGURES.len().min(room.max(0) as usize);
        results.write(EXTRA_FIGURES[..count].iter().copied());
        Ok(count as i32)
    }

    fn GetLastGCStat(thread, manager: Handle<'s>, details: *mut Details) -> () {
        // SAFETY: the library passes a record of its own, which holds only numbers and its local references.
        describe_last(thread, manager, unsafe { &mut *details })
    }
}
