//! The ids of methods and fields, and the registration of native methods.

use std::ffi::c_char;

use bromo_classfile::{descriptor, mutf8};
use bromo_engine::classes::{find_symbol, lookup};
use bromo_engine::errors::Error;
use bromo_engine::execution::natives;
use bromo_engine::{Handle, JavaResult, Thread};
use bromo_layout::{Address, ClassId, FieldId, MethodId, Symbol};

use super::classes::initialize;
use super::exceptions::with_none_pending;
use super::native_code;
use super::table::Table;
use super::types::{CArray, Status};
use crate::entry::FromC;
use crate::entry::Trusted;
use crate::library::library;
use crate::tool_interface;

pub(super) fn install(table: &mut Table) {
    install!(table, GetMethodID, GetStaticMethodID, GetFieldID, GetStaticFieldID);
    install!(table, FromReflectedMethod, FromReflectedField, ToReflectedMethod, ToReflectedField);
    install!(table, RegisterNatives, UnregisterNatives);
}

/// A member as C code names it.
#[derive(Clone, Copy)]
struct Wanted<'a> {
    name: &'a [u8],
    descriptor: &'a [u8],
}

impl<'a> Wanted<'a> {
    fn new(name: Option<&'a [u8]>, descriptor: Option<&'a [u8]>) -> Self {
        Self { name: name.unwrap_or(b"<init>"), descriptor: descriptor.unwrap_or_default() }
    }

    /// `None` if no loaded class has such a member.
    fn symbols(self) -> Option<(Symbol, Symbol)> {
        find_symbol(self.name).zip(find_symbol(self.descriptor))
    }
}

fn find_method(thread: &mut Thread, class: ClassId, wanted: Wanted<'_>, is_static: bool) -> JavaResult<MethodId> {
    initialize(thread, class)?;
    let Some((name, descriptor)) = wanted.symbols() else {
        return Err(thread.throw(Error::NO_SUCH_METHOD, mutf8::to_str_lossy(wanted.name)));
    };
    let found = if name.bytes().starts_with(b"<") {
        class.method(name, descriptor)
    } else {
        lookup::method_in_classes(class, name, descriptor).or_else(|| lookup::method(class, name, descriptor))
    };
    found.filter(|method| method.flags().is_static() == is_static).ok_or_else(|| {
        let modifier = if is_static { "static " } else { "" };
        let owner = if class.is_array() { class.name.to_string() } else { format!("L{};", class.name) };
        thread.throw(Error::NO_SUCH_METHOD, format_args!("{modifier}{owner}.{name}{descriptor}"))
    })
}

fn find_field(thread: &mut Thread, class: ClassId, wanted: Wanted<'_>, is_static: bool) -> JavaResult<FieldId> {
    initialize(thread, class)?;
    let found = wanted.symbols().and_then(|(name, descriptor)| {
        // A field of the other kind does not hide the one that is wanted.
        let mut candidates = class.ancestry().filter_map(|class| lookup::field(class, name, descriptor));
        candidates.find(|field| field.flags.is_static() == is_static)
    });
    found.ok_or_else(|| {
        let (name, descriptor) = (mutf8::to_str_lossy(wanted.name), mutf8::to_str_lossy(wanted.descriptor));
        let message = if is_static { name.into_owned() } else { format!("{class}.{name} {descriptor}") };
        thread.throw(Error::NO_SUCH_FIELD, message)
    })
}

/// `JNINativeMethod`
#[repr(C)]
pub(crate) struct Registration {
    name: Trusted<*const c_char>,
    descriptor: Trusted<*const c_char>,
    function: Address,
}

fn register(thread: &mut Thread, class: ClassId, registration: &Registration) -> JavaResult<()> {
    let name = FromC::from_c(thread, registration.name)?;
    let wanted = Wanted::new(name, FromC::from_c(thread, registration.descriptor)?);
    let found = wanted.symbols().and_then(|(name, descriptor)| lookup::method_in_classes(class, name, descriptor));
    let Some(method) = found.and_then(tool_interface::native_within) else {
        let shown = descriptor::external_method_name(class.name.bytes(), wanted.name, wanted.descriptor);
        let problem = if found.is_some() { "is not declared as native" } else { "name or signature does not match" };
        return Err(thread.throw(Error::NO_SUCH_METHOD, format_args!("Method '{shown}' {problem}")));
    };
    match registration.function {
        Address::NULL => natives::unbind(method),
        given => {
            log::debug!(target: "jni+resolve", "Registering the native method {method}");
            let function = tool_interface::function_to_bind(thread, method, given);
            // SAFETY: C code registers a function of the method's own signature.
            unsafe { natives::register(method, function, || native_code(method, function)) };
        }
    }
    Ok(())
}

entries! {
    fn GetMethodID(thread, class: ClassId, name: Option<&'s [u8]>, descriptor: Option<&'s [u8]>) -> MethodId {
        find_method(thread, class, Wanted::new(name, descriptor), false)
    }

    fn GetStaticMethodID(thread, class: ClassId, name: Option<&'s [u8]>, descriptor: Option<&'s [u8]>) -> MethodId {
        find_method(thread, class, Wanted::new(name, descriptor), true)
    }

    fn GetFieldID(thread, class: ClassId, name: Option<&'s [u8]>, descriptor: Option<&'s [u8]>) -> FieldId {
        find_field(thread, class, Wanted::new(name, descriptor), false)
    }

    fn GetStaticFieldID(thread, class: ClassId, name: Option<&'s [u8]>, descriptor: Option<&'s [u8]>) -> FieldId {
        find_field(thread, class, Wanted::new(name, descriptor), true)
    }

    fn FromReflectedMethod(thread, executable: Handle<'s>) -> MethodId {
        let method = library().reflected_method(thread, executable);
        initialize(thread, method.class()).map(|()| method)
    }

    fn FromReflectedField(thread, reflected: Handle<'s>) -> FieldId {
        let field = library().reflected_field(thread, reflected);
        initialize(thread, field.class).map(|()| field)
    }

    fn ToReflectedMethod(thread, _class: Option<Handle<'s>>, method: MethodId, _is_static: bool) -> Handle<'s> {
        with_none_pending(thread, |thread| library().new_executable(thread, method))
    }

    fn ToReflectedField(thread, _class: Option<Handle<'s>>, field: FieldId, _is_static: bool) -> Handle<'s> {
        with_none_pending(thread, |thread| library().new_field(thread, field))
    }

    fn RegisterNatives(thread, class: ClassId, registrations: CArray<Registration>, count: i32) -> Status {
        for registration in registrations.items(count.max(0) as usize) {
            register(thread, class, registration)?;
        }
        Ok(Status)
    }

    fn UnregisterNatives(_, class: ClassId) -> Status {
        class.declared_methods().filter(|method| method.flags().is_native()).for_each(natives::unbind);
        Ok(Status)
    }
}
