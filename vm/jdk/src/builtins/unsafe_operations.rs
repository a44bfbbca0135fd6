//! The rest of `Unsafe`: layouts, classes and parking.

use std::time::{Duration, SystemTime};

use bromo_engine::classes::{self, Definition};
use bromo_engine::errors::Error;
use bromo_engine::execution::natives::NativeCode;
use bromo_engine::{Handle, JavaResult, Thread};
use bromo_jfr::{Kind, Span, fields};
use bromo_layout::ClassId;
use bromo_layout::object::ARRAY_ELEMENTS;

use super::native;
use crate::reflection::field_of;
use crate::threads;

pub(super) fn find(name: &str) -> Option<NativeCode> {
    match name {
        "registerNatives" => native(register_natives),
        "objectFieldOffset0" => native(|thread: &mut Thread, _: Handle, field: Handle| offset_of(thread, field, false)),
        "staticFieldOffset0" => native(|thread: &mut Thread, _: Handle, field: Handle| offset_of(thread, field, true)),
        "objectFieldOffset1" => native(offset_by_name),
        "staticFieldBase0" => native(static_field_base),
        "arrayBaseOffset0" => {
            native(|thread: &mut Thread, _: Handle, class| array(thread, class).map(|_| ARRAY_ELEMENTS.0 as i32))
        }
        "arrayIndexScale0" => native(|thread: &mut Thread, _: Handle, class| {
            array(thread, class).map(|class| 1i32 << class.element_shift)
        }),
        "shouldBeInitialized0" => native(|_: &mut Thread, _: Handle, class: ClassId| Ok(!class.is_initialized())),
        "ensureClassInitialized0" => native(|thread: &mut Thread, _: Handle, class| classes::initialize(thread, class)),
        "allocateInstance" => native(allocate_instance),
        "defineClass0" => native(define_class),
        "throwException" => {
            native(|thread: &mut Thread, _: Handle, exception: Handle| Err::<(), _>(thread.throw_object(exception)))
        }
        "park" => native(park),
        "unpark" => native(|thread: &mut Thread, _: Handle, other: Option<Handle>| {
            if let Some(other) = other.and_then(|other| threads::data_of(thread, other)) {
                other.unpark();
            }
            Ok(())
        }),
        "getLoadAverage0" => native(load_average),
        _ => None,
    }
}

fn offset_of(thread: &mut Thread, field: Handle, is_static: bool) -> JavaResult<i64> {
    let field = Some(field_of(thread, field)).filter(|field| field.flags.is_static() == is_static);
    field.map(|field| field.offset.0.into()).ok_or_else(|| thread.throw_with(Error::ILLEGAL_ARGUMENT, None, None))
}

fn static_field_base<'s>(thread: &mut Thread<'s>, _: Handle, field: Handle) -> JavaResult<Handle<'s>> {
    offset_of(thread, field, true).map(|_| thread.mirror(field_of(thread, field).class))
}

fn allocate_instance<'s>(thread: &mut Thread<'s>, _: Handle, class: ClassId) -> JavaResult<Handle<'s>> {
    thread.check_instantiable(class, Error::INSTANTIATION)?;
    thread.new_instance(class)
}

fn offset_by_name(thread: &mut Thread, _: Handle, class: ClassId, name: Handle) -> JavaResult<i64> {
    let name = name.to_text(thread);
    class.field_named(&name).map(|field| field.offset.0.into()).ok_or_else(|| thread.throw(Error::INTERNAL, name))
}

fn array(thread: &mut Thread, class: ClassId) -> JavaResult<ClassId> {
    Some(class)
        .filter(|class| class.is_array())
        .ok_or_else(|| thread.throw(Error("java/io/InvalidClassException"), class))
}

#[allow(clippy::too_many_arguments)]
fn define_class<'s>(
    thread: &mut Thread<'s>,
    _: Handle,
    name: Option<Handle>,
    bytes: Handle,
    start: i32,
    length: i32,
    loader: Option<Handle>,
    protection_domain: Option<Handle>,
) -> JavaResult<Handle<'s>> {
    let (all, end) = (bytes.elements::<u8>(thread), i64::from(start) + i64::from(length));
    let is_within = start >= 0 && length >= 0 && end as usize <= all.len();
    let part = is_within.then(|| all.part(start as usize..end as usize).to_vec());
    let bytes = part.ok_or_else(|| thread.throw_with(Error::ARRAY_INDEX_OUT_OF_BOUNDS, None, None))?;
    let name = name.map(|name| thread.checked_symbol(&crate::jvm::loading::internal_name(thread, name))).transpose()?;
    let definition = Definition {
        loader: thread.loader_id(loader)?,
        name: name.as_deref().copied(),
        protection_domain,
        source: "Unsafe",
        ..Definition::default()
    };
    // SAFETY: a caller of `Unsafe` vouches for the class.
    unsafe { classes::define(thread, &bytes, definition) }.map(|class| thread.mirror(class))
}

/// A profiler finds `park` by putting its own `RegisterNatives` in JNI's table, and then calling this again.
fn register_natives(thread: &mut Thread) -> JavaResult<()> {
    let class = thread.boot_class("jdk/internal/misc/Unsafe")?;
    let function = bromo_layout::Address::of(park_from_c as *const ());
    // SAFETY: the function has that method's signature.
    unsafe { bromo_jni::tool_interface::register_in_view_of_agents(thread, class, c"park", c"(ZJ)V", function) };
    Ok(())
}

entries! {
    fn park_from_c(thread, receiver: Handle<'s>, is_absolute: bool, time: i64) -> () {
        park(thread, receiver, is_absolute, time)
    }
}

/// `time` is in milliseconds since the epoch if it is absolute, and otherwise in nanoseconds, with zero for no limit.
fn park(thread: &mut Thread, _: Handle, is_absolute: bool, time: i64) -> JavaResult<()> {
    let amount = time.max(0) as u64;
    let timeout = match is_absolute {
        true => {
            Some(Duration::from_millis(amount).saturating_sub(SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default()))
        }
        false => (time != 0).then(|| Duration::from_nanos(amount)),
    };
    let span = Span::begin(Kind::ThreadPark);
    thread.park(timeout);
    if let Some(event) = span.and_then(Span::end) {
        const NO_TIME: i64 = i64::MIN;
        let blocker = thread.current_thread().and_then(|object| crate::JavaThread(object).park_blocker(thread));
        let fields = fields! {
            parkedClass: blocker.map(|blocker| blocker.class(thread)),
            timeout: if is_absolute || time == 0 { NO_TIME } else { time },
            until: if is_absolute { time } else { NO_TIME },
            address: blocker.map(|blocker| blocker.identity_hash(thread)),
        };
        event.commit(thread, fields);
    }
    Ok(())
}

fn load_average(thread: &mut Thread, _: Handle, averages: Handle, count: i32) -> JavaResult<i32> {
    let averages = averages.elements::<f64>(thread);
    // SAFETY: no more are written than there is room for.
    Ok(unsafe { libc::getloadavg(averages.as_ptr(), count.min(averages.len() as i32)) })
}
