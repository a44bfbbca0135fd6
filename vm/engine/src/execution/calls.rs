//! Finding members by name, and calling Java methods from Rust.

use std::sync::atomic::Ordering;

use bromo_arch::frame::REGISTER_ARGUMENTS;
use bromo_classfile::descriptor::{self, Type};
use bromo_layout::{ClassId, MethodId, Selector, ThreadBlock};
use bromo_objects::{Field, FieldType, is_assignable};
use bromo_runtime::Stub;
use smallvec::SmallVec;

use crate::classes::{self, find_symbol, lookup};
use crate::errors::Error;
use crate::stub_table::table_cell;
use crate::{Handle, JavaResult, Thread, Thrown, Value};

type CallJava = unsafe extern "C" fn(*const ThreadBlock, u32, *const u64) -> u64;

impl<'s> Thread<'s> {
    /// A method that `class` declares or inherits, or `NoSuchMethodError`.
    pub fn method(&mut self, class: ClassId, name: &str, descriptor: &str) -> JavaResult<MethodId> {
        let found = find_symbol(name).zip(find_symbol(descriptor));
        let found = found.and_then(|(name, descriptor)| lookup::method(class, name, descriptor));
        found.ok_or_else(|| self.throw(Error::NO_SUCH_METHOD, format_args!("{class}.{name}{descriptor}")))
    }

    /// A field of type `T` that `class` declares, or `NoSuchFieldError`. A static is read through the class's mirror.
    pub fn field<T: FieldType>(&mut self, class: ClassId, name: &str) -> JavaResult<Field<T>> {
        let missing = |thread: &mut Self| thread.throw(Error::NO_SUCH_FIELD, format_args!("{class}.{name}"));
        let field = Field::find(class, name).filter(|field| !field.id().injected).ok_or_else(|| missing(self))?;
        self.resolve_type(class, field.id().descriptor.bytes()).map(|()| field)
    }

    /// Has the loader of `user` find the class in a descriptor, so that [`is_assignable`] knows it.
    fn resolve_type(&mut self, user: ClassId, declared: &[u8]) -> JavaResult<()> {
        let Some(name) = descriptor::class_name(&declared[descriptor::dimensions(declared)..]) else { return Ok(()) };
        classes::resolve_name(self, user.loader, classes::symbol(name)).map(drop)
    }

    /// `argument` as the parameter takes it, if it does.
    fn convert<'a>(&mut self, class: ClassId, parameter: Type, argument: Value<'a>) -> JavaResult<Option<Value<'a>>> {
        if !argument.has_type(parameter.basic_type) {
            return Ok(None);
        }
        match argument {
            Value::Object(Some(object)) => {
                let fits =
                    |thread: &Self| is_assignable(thread, object.class(thread), parameter.descriptor, class.loader);
                if !fits(self) {
                    self.resolve_type(class, parameter.descriptor)?;
                    return Ok(fits(self).then_some(argument));
                }
                Ok(Some(argument))
            }
            Value::Int(value) => Ok(Some(Value::primitive(parameter.basic_type, value as u64))),
            _ => Ok(Some(argument)),
        }
    }

    /// Calls exactly `method`, whose class is initialised if it is static. The receiver, if any, comes first.
    /// Arguments that do not suit the descriptor give `IllegalArgumentException`.
    pub fn call(&mut self, method: MethodId, arguments: &[Value]) -> JavaResult<Value<'s>> {
        let refuse =
            |thread: &mut Self, what: &str| thread.throw(Error::ILLEGAL_ARGUMENT, format_args!("{what} for {method}"));
        let (parameters, first) =
            (descriptor::parameters(method.descriptor.bytes()), usize::from(!method.flags().is_static()));
        if arguments.len() != first + parameters.clone().count() {
            return Err(refuse(self, "wrong number of arguments"));
        }
        let mut arguments = SmallVec::<[Value; 8]>::from_slice(arguments);
        if first == 1 {
            let receiver = arguments[0].object().ok_or_else(|| self.throw_null_pointer())?;
            if !receiver.is_instance_of(self, method.class()) {
                return Err(refuse(self, "wrong receiver"));
            }
        }
        for (argument, parameter) in arguments[first..].iter_mut().zip(parameters) {
            let converted = self.convert(method.class(), parameter, *argument)?;
            *argument = converted.ok_or_else(|| refuse(self, "argument type mismatch"))?;
        }
        // SAFETY: the arguments have just been checked.
        unsafe { self.call_unchecked(method, &arguments) }
    }

    /// As [`call`](Self::call), for reflection, which has its own checks, and for JNI, which has none.
    ///
    /// # Safety
    /// The receiver and the arguments suit the method.
    pub unsafe fn call_unchecked(&mut self, method: MethodId, arguments: &[Value]) -> JavaResult<Value<'s>> {
        // SAFETY: the caller's contract.
        unsafe { self.call_with(method, arguments.iter().copied()) }
    }

    /// The same for arguments that lie in no slice.
    ///
    /// # Safety
    /// As for [`call_unchecked`](Self::call_unchecked).
    #[inline]
    pub unsafe fn call_with<'a>(
        &mut self,
        method: MethodId,
        arguments: impl Iterator<Item = Value<'a>>,
    ) -> JavaResult<Value<'s>> {
        let body = method.body();
        let (mut registers, mut slot) = ([0; REGISTER_ARGUMENTS], 0);
        for argument in arguments {
            match registers.get_mut(slot) {
                Some(register) => *register = argument.to_bits(self),
                None => self.block.arguments[slot].set(argument.to_bits(self)),
            }
            slot += argument.slots();
        }
        let result_type = body.result;
        let result = self.call_through(method.bits(), &registers)?;
        // SAFETY: there has been no safepoint since the method returned.
        Ok(unsafe { Value::from_bits(self, result_type, result) })
    }

    /// Calls the entry that lies at `cell`, as a method's does at the method's own address.
    #[inline]
    pub(crate) fn call_through(&mut self, cell: u32, registers: &[u64; REGISTER_ARGUMENTS]) -> JavaResult<u64> {
        let stub = table_cell(Stub::CallJava.cell()).load(Ordering::Relaxed) as usize;
        // SAFETY: the stub has this signature, the thread is running, and the arguments are in place.
        let result = unsafe { std::mem::transmute::<usize, CallJava>(stub)(&self.block, cell, registers.as_ptr()) };
        if self.has_exception() { Err(Thrown) } else { Ok(result) }
    }

    /// Calls the method that the first argument's class selects for `method`.
    pub fn call_virtual(&mut self, method: MethodId, arguments: &[Value]) -> JavaResult<Value<'s>> {
        let selected = self.select_for(method, arguments.first().and_then(|receiver| receiver.object()))?;
        self.call(selected, arguments)
    }

    /// The method that a virtual call of `method` on `receiver` reaches.
    pub fn select_for(&mut self, method: MethodId, receiver: Option<Handle>) -> JavaResult<MethodId> {
        let class = receiver.ok_or_else(|| self.throw_null_pointer())?.class(self);
        self.select(class, &Selector { class: method.class(), method, is_special: false })
    }

    /// Initialises `class`, and calls one of its static methods.
    pub fn call_static(
        &mut self,
        class: ClassId,
        name: &str,
        descriptor: &str,
        arguments: &[Value],
    ) -> JavaResult<Value<'s>> {
        classes::initialize(self, class)?;
        let method = self.method(class, name, descriptor)?;
        self.call(method, arguments)
    }
}
