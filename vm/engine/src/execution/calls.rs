//! Calling Java methods from Rust.

use std::sync::atomic::Ordering;

use bromo_arch::frame::REGISTER_ARGUMENTS;
use bromo_layout::{ClassId, MethodId, Selector, ThreadBlock};
use bromo_runtime::Stub;

use super::exceptions::Error;
use crate::classes::{self, find_symbol};
use crate::leaves::table_cell;
use crate::resolution::lookup;
use crate::{JavaResult, Thread, Thrown, Value};

type CallJava = unsafe extern "C" fn(*const ThreadBlock, u32, *const u64) -> u64;

impl<'s> Thread<'s> {
    /// A method that `class` declares or inherits, or `NoSuchMethodError`.
    pub fn method(&mut self, class: ClassId, name: &str, descriptor: &str) -> JavaResult<MethodId> {
        let found = find_symbol(name).zip(find_symbol(descriptor));
        let found = found.and_then(|(name, descriptor)| lookup::method(class, name, descriptor));
        found.ok_or_else(|| self.throw(Error::NO_SUCH_METHOD, format_args!("{class}.{name}{descriptor}")))
    }

    /// Calls exactly `method`, whose class is initialised if it is static. The receiver, if any, comes first.
    ///
    /// The arguments must suit the descriptor. Only their number is checked.
    pub fn call(&mut self, method: MethodId, arguments: &[Value]) -> JavaResult<Value<'s>> {
        let body = method.body();
        if arguments.iter().map(|argument| argument.slots()).sum::<usize>() != usize::from(body.argument_slots) {
            return Err(self.throw(Error::ILLEGAL_ARGUMENT, format_args!("wrong number of arguments for {method}")));
        }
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
        let receiver =
            arguments.first().and_then(|receiver| receiver.object()).ok_or_else(|| self.throw_null_pointer())?;
        let selected =
            self.select(receiver.class(self), &Selector { class: method.class(), method, is_special: false })?;
        self.call(selected, arguments)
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
