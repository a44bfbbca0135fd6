//! `Unsafe`'s loads, stores and atomic updates. Generated code does the usual cases itself.

use std::sync::atomic::Ordering::SeqCst;
use std::sync::atomic::{AtomicI32, AtomicI64, fence};

use bromo_engine::execution::natives::{Argument, Arguments, NativeCode};
use bromo_engine::{Handle, JavaResult, Thread, Value};
use bromo_layout::object::size_shift;
use bromo_layout::{Address, BasicType, FieldOffset};

use super::native;

/// An offset into an object, or an address. Whoever calls `Unsafe` answers for there being such a place.
#[derive(Clone, Copy)]
pub(super) struct Place<'s> {
    base: Option<Handle<'s>>,
    offset: i64,
}

impl Argument for Place<'_> {
    type In<'s> = Place<'s>;

    fn take<'s>(thread: &mut Thread<'s>, arguments: &mut Arguments<'s>) -> JavaResult<Place<'s>> {
        Ok(Place { base: arguments.next_object(), offset: i64::take(thread, arguments)? })
    }
}

impl<'s> Place<'s> {
    /// It is stale after the next safepoint.
    pub fn pointer<T>(self, thread: &Thread) -> *mut T {
        self.base.map_or(Address::NULL, |base| base.address(thread)).offset(self.offset as isize).as_ptr()
    }

    fn field(self, thread: &mut Thread) -> JavaResult<(Handle<'s>, FieldOffset)> {
        Ok((self.base.ok_or_else(|| thread.throw_null_pointer())?, FieldOffset(self.offset as u32)))
    }
}

pub(super) fn find(name: &str) -> Option<NativeCode> {
    match name {
        "loadFence" | "storeFence" | "fullFence" => native(|_: &mut Thread| {
            fence(SeqCst);
            Ok(())
        }),
        "compareAndSetInt" => native(|thread: &mut Thread, this: Handle, place: Place, old, new| {
            Ok(exchange_int(thread, this, place, old, new)? == old)
        }),
        "compareAndSetLong" => native(|thread: &mut Thread, this: Handle, place: Place, old, new| {
            Ok(exchange_long(thread, this, place, old, new)? == old)
        }),
        "compareAndExchangeInt" => native(exchange_int),
        "compareAndExchangeLong" => native(exchange_long),
        "compareAndSetReference" => {
            native(|thread: &mut Thread, _: Handle, place: Place, old: Option<Handle>, new: Option<Handle>| {
                Ok(exchange(thread, place, old, new)?.0)
            })
        }
        "compareAndExchangeReference" => native(exchange_reference),
        _ => accessor(name),
    }
}

/// `getInt`, `putReferenceVolatile` and the like.
fn accessor(name: &str) -> Option<NativeCode> {
    let (verb, type_name) = name.trim_end_matches("Volatile").split_at_checked(3)?;
    let primitive =
        BasicType::PRIMITIVES.into_iter().find(|primitive| primitive.name().eq_ignore_ascii_case(type_name));
    let basic_type = primitive.or((type_name == "Reference").then_some(BasicType::Reference))?;
    match verb {
        "get" => Some(NativeCode::new(move |thread, mut arguments| {
            arguments.next_object();
            let place = Place::take(thread, &mut arguments)?;
            load(thread, place, basic_type)
        })),
        "put" => Some(NativeCode::new(move |thread, mut arguments| {
            arguments.next_object();
            let place = Place::take(thread, &mut arguments)?;
            store(thread, place, basic_type, &mut arguments).map(Value::from)
        })),
        _ => None,
    }
}

fn load<'s>(thread: &mut Thread<'s>, place: Place, basic_type: BasicType) -> JavaResult<Value<'s>> {
    if basic_type == BasicType::Reference {
        let (object, offset) = place.field(thread)?;
        // SAFETY: the caller's word.
        return Ok(unsafe { object.value_at(thread, offset, basic_type) });
    }
    // SAFETY: the caller's word. Each read is one instruction, so it does not tear if it is aligned.
    let bits = unsafe {
        match size_shift(basic_type) {
            0 => place.pointer::<u8>(thread).read().into(),
            1 => place.pointer::<u16>(thread).read_unaligned().into(),
            2 => place.pointer::<u32>(thread).read_unaligned().into(),
            _ => place.pointer::<u64>(thread).read_unaligned(),
        }
    };
    Ok(Value::primitive(basic_type, bits))
}

fn store(thread: &mut Thread, place: Place, basic_type: BasicType, arguments: &mut Arguments) -> JavaResult<()> {
    if basic_type == BasicType::Reference {
        let (object, offset) = place.field(thread)?;
        // SAFETY: as in `load`.
        unsafe { object.set_value_at(thread, offset, basic_type, arguments.next_object().into()) };
    } else {
        let bits = arguments.next_bits(basic_type);
        // SAFETY: as in `load`.
        unsafe {
            match size_shift(basic_type) {
                0 => place.pointer::<u8>(thread).write(bits as u8),
                1 => place.pointer::<u16>(thread).write_unaligned(bits as u16),
                2 => place.pointer::<u32>(thread).write_unaligned(bits as u32),
                _ => place.pointer::<u64>(thread).write_unaligned(bits),
            }
        }
    }
    fence(SeqCst);
    Ok(())
}

fn exchange_int(thread: &mut Thread, _: Handle, place: Place, old: i32, new: i32) -> JavaResult<i32> {
    // SAFETY: the caller's word.
    let (Ok(found) | Err(found)) =
        unsafe { AtomicI32::from_ptr(place.pointer(thread)) }.compare_exchange(old, new, SeqCst, SeqCst);
    Ok(found)
}

fn exchange_long(thread: &mut Thread, _: Handle, place: Place, old: i64, new: i64) -> JavaResult<i64> {
    // SAFETY: the caller's word.
    let (Ok(found) | Err(found)) =
        unsafe { AtomicI64::from_ptr(place.pointer(thread)) }.compare_exchange(old, new, SeqCst, SeqCst);
    Ok(found)
}

fn exchange_reference<'s>(
    thread: &mut Thread<'s>,
    _: Handle,
    place: Place,
    old: Option<Handle>,
    new: Option<Handle>,
) -> JavaResult<Option<Handle<'s>>> {
    exchange(thread, place, old, new).map(|(_, found)| found)
}

fn exchange<'s>(
    thread: &mut Thread<'s>,
    place: Place,
    old: Option<Handle>,
    new: Option<Handle>,
) -> JavaResult<(bool, Option<Handle<'s>>)> {
    // SAFETY: the caller's word.
    place.field(thread).map(|(object, offset)| unsafe { object.exchange_at(thread, offset, old, new) })
}
