//! Calling Java methods and constructors from C.
//!
//! Each call comes in three forms, in this order in the table: variadic, with a `va_list`, and with `jvalue`s.

use bromo_classfile::descriptor;
use bromo_engine::errors::Error;
use bromo_engine::{Handle, JavaResult, Thread, Value};
use bromo_layout::{BasicType, ClassId, MethodId};
use smallvec::SmallVec;

use super::exceptions::with_none_pending;
use super::objects;
use super::references::local_from_bits;
use super::table::Table;
use super::types::JavaType;
use super::x64::calling_convention::VaList;
use crate::entry::{Env, FromC, Trusted};

pub(super) fn install(table: &mut Table) {
    macro_rules! for_results {
        ($forms:expr) => {
            for_types!([Option<Handle<'static>>, bool, i8, u16, i16, i32, i64, f32, f64, ()], $forms).into_iter().flatten()
        };
    }
    table.fill(slot!(NewObject), forms::<Construct, Option<Handle<'static>>>());
    table.fill(slot!(CallObjectMethod), for_results!(forms::<Virtual, T>()));
    table.fill(slot!(CallStaticObjectMethod), for_results!(forms::<Static, T>()));
    table.fill(slot!(CallNonvirtualObjectMethod), for_results!(nonvirtual_forms::<T>()));
}

/// The arguments as C passed them. JNI requires that they suit the method's descriptor.
pub(crate) trait Source {
    fn next(&mut self, basic_type: BasicType) -> u64;
}

impl Source for VaList {
    fn next(&mut self, basic_type: BasicType) -> u64 {
        // SAFETY: the contract of the trait.
        unsafe { self.next_bits(basic_type) }
    }
}

#[repr(transparent)]
pub(crate) struct Array(pub *const u64);

impl Source for Array {
    fn next(&mut self, _: BasicType) -> u64 {
        // SAFETY: the contract of the trait. C may have set only some bytes of the union, hence the volatile read.
        let bits = unsafe { self.0.read_volatile() };
        self.0 = self.0.wrapping_add(1);
        bits
    }
}

/// The last parameter of a form.
trait Form {
    fn into_source(self) -> impl Source;
}

/// The list is copied, since C code may use its own again.
impl Form for &VaList {
    fn into_source(self) -> impl Source {
        self.clone()
    }
}

impl Form for Array {
    fn into_source(self) -> impl Source {
        self
    }
}

fn collect<'s>(
    thread: &mut Thread<'s>,
    method: MethodId,
    receiver: Option<Handle<'s>>,
    source: &mut dyn Source,
) -> SmallVec<[Value<'s>; 8]> {
    let mut arguments = SmallVec::new();
    arguments.extend(receiver.map(Value::from));
    for parameter in descriptor::parameters(method.descriptor.bytes()) {
        let bits = source.next(parameter.basic_type);
        arguments.push(match parameter.basic_type {
            // SAFETY: the contract of `Source`.
            BasicType::Reference => unsafe { local_from_bits(thread, bits) }.into(),
            primitive => Value::primitive(primitive, bits),
        });
    }
    arguments
}

/// A way to call a method. `target` is the receiver or the class that C code passed.
trait Kind {
    fn call<'s>(
        thread: &mut Thread<'s>,
        target: Option<Handle<'s>>,
        method: MethodId,
        source: &mut dyn Source,
    ) -> JavaResult<Value<'s>>;
}

struct Virtual;
struct Nonvirtual;
struct Static;
struct Construct;

fn check_static(thread: &mut Thread, method: MethodId, is_static: bool) -> JavaResult<()> {
    if method.flags().is_static() == is_static {
        return Ok(());
    }
    let expected = if is_static { "a static" } else { "an instance" };
    Err(thread.throw(Error::INCOMPATIBLE_CLASS_CHANGE, format_args!("{method} is not {expected} method")))
}

impl Kind for Virtual {
    fn call<'s>(
        thread: &mut Thread<'s>,
        target: Option<Handle<'s>>,
        method: MethodId,
        source: &mut dyn Source,
    ) -> JavaResult<Value<'s>> {
        if method.is_constructor() || method.flags().is_private() || method.flags().is_static() {
            return Nonvirtual::call(thread, target, method, source);
        }
        let receiver = Handle::from_c(thread, target)?;
        let arguments = collect(thread, method, Some(receiver), source);
        let selected = thread.select_for(method, Some(receiver))?;
        // SAFETY: C code passes what the method takes.
        unsafe { thread.call_unchecked(selected, &arguments) }
    }
}

impl Kind for Nonvirtual {
    fn call<'s>(
        thread: &mut Thread<'s>,
        target: Option<Handle<'s>>,
        method: MethodId,
        source: &mut dyn Source,
    ) -> JavaResult<Value<'s>> {
        check_static(thread, method, false)?;
        let receiver = Handle::from_c(thread, target)?;
        let arguments = collect(thread, method, Some(receiver), source);
        // SAFETY: C code passes what the method takes.
        unsafe { thread.call_unchecked(method, &arguments) }
    }
}

impl Kind for Static {
    fn call<'s>(
        thread: &mut Thread<'s>,
        _: Option<Handle<'s>>,
        method: MethodId,
        source: &mut dyn Source,
    ) -> JavaResult<Value<'s>> {
        check_static(thread, method, true)?;
        // Whoever got the id has initialised the class, or is doing so and may be waiting for this thread.
        let arguments = collect(thread, method, None, source);
        // SAFETY: C code passes what the method takes.
        unsafe { thread.call_unchecked(method, &arguments) }
    }
}

impl Kind for Construct {
    fn call<'s>(
        thread: &mut Thread<'s>,
        target: Option<Handle<'s>>,
        method: MethodId,
        source: &mut dyn Source,
    ) -> JavaResult<Value<'s>> {
        let class = ClassId::from_c(thread, target)?;
        let object = objects::allocate(thread, class)?;
        Nonvirtual::call(thread, Some(object), method, source)?;
        Ok(object.into())
    }
}

/// The part of a call that is the same for all results and forms.
#[inline(never)]
fn invoke<'s, K: Kind>(
    thread: &mut Thread<'s>,
    target: Option<Handle<'s>>,
    id: Trusted<usize>,
    source: &mut dyn Source,
) -> JavaResult<Value<'s>> {
    let method = MethodId::from_c(thread, id)?;
    with_none_pending(thread, |thread| K::call(thread, target, method, source))
}

extern "C" fn call<'s, K: Kind, T: JavaType<'s>, F: Form>(
    env: Env<'s>,
    target: Option<Handle<'s>>,
    id: Trusted<usize>,
    arguments: F,
) -> T::C {
    env.enter(|thread| invoke::<K>(thread, target, id, &mut arguments.into_source()).map(T::of))
}

/// The id says which method is meant, so the class is not needed.
extern "C" fn call_nonvirtual<'s, T: JavaType<'s>, F: Form>(
    env: Env<'s>,
    receiver: Option<Handle<'s>>,
    _class: Option<Handle<'s>>,
    id: Trusted<usize>,
    arguments: F,
) -> T::C {
    call::<Nonvirtual, T, F>(env, receiver, id, arguments)
}

#[unsafe(naked)]
extern "C" fn call_variadic<K: Kind, T: JavaType<'static>>() {
    forward_variadic!(3, call::<K, T, &VaList>)
}

#[unsafe(naked)]
extern "C" fn call_nonvirtual_variadic<T: JavaType<'static>>() {
    forward_variadic!(4, call_nonvirtual::<T, &VaList>)
}

fn forms<K: Kind, T: JavaType<'static>>() -> [*const (); 3] {
    [call_variadic::<K, T> as _, call::<K, T, &VaList> as _, call::<K, T, Array> as _]
}

fn nonvirtual_forms<T: JavaType<'static>>() -> [*const (); 3] {
    [call_nonvirtual_variadic::<T> as _, call_nonvirtual::<T, &VaList> as _, call_nonvirtual::<T, Array> as _]
}
