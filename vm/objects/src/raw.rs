//! Access by offset, without checks, for `Unsafe`, JNI, deoptimisation and the VM's own words in objects.

use bromo_layout::{Address, BasicType, FieldOffset, ObjectRef, Slot};

use crate::handle::{Handle, HandleScope};
use crate::primitive::Primitive;
use crate::value::Value;

impl Handle<'_> {
    /// The bare reference.
    ///
    /// # Safety
    /// It is not used after the next safepoint, unless it has been stored in a root or in the heap.
    #[inline]
    pub unsafe fn raw<'s>(self, scope: &impl HandleScope<'s>) -> ObjectRef {
        self.object(scope)
    }

    #[inline]
    fn place<'s>(self, scope: &impl HandleScope<'s>, offset: FieldOffset) -> Address {
        self.address(scope) + offset.bytes()
    }

    /// # Safety
    /// The object has a `T` at `offset`.
    #[inline]
    pub unsafe fn get_at<'s, T: Primitive>(self, scope: &impl HandleScope<'s>, offset: FieldOffset) -> T {
        // SAFETY: the caller's contract.
        unsafe { T::load(self.place(scope, offset)) }
    }

    /// # Safety
    /// The object has a `T` at `offset`.
    #[inline]
    pub unsafe fn set_at<'s, T: Primitive>(self, scope: &impl HandleScope<'s>, offset: FieldOffset, value: T) {
        // SAFETY: the caller's contract.
        unsafe { value.store(self.place(scope, offset)) }
    }

    /// # Safety
    /// The object has a reference at `offset`, and what is loaded from there is not kept across a safepoint.
    #[inline]
    pub unsafe fn slot_at<'a, 's>(self, scope: &'a impl HandleScope<'s>, offset: FieldOffset) -> &'a Slot {
        // SAFETY: the caller's contract.
        unsafe { self.object(scope).field(offset) }
    }

    /// Reads a field or element. It may be the referent of a `java.lang.ref.Reference`.
    ///
    /// # Safety
    /// The object has a value of `basic_type` at `offset`.
    #[inline]
    pub unsafe fn value_at<'s>(
        self,
        scope: &impl HandleScope<'s>,
        offset: FieldOffset,
        basic_type: BasicType,
    ) -> Value<'s> {
        // SAFETY: the caller's contract.
        let bits = unsafe {
            match basic_type {
                BasicType::Reference => return scope.load_weak(self.slot_at(scope, offset)).into(),
                BasicType::Void | BasicType::Boolean | BasicType::Byte => self.get_at::<u8>(scope, offset).into(),
                BasicType::Char | BasicType::Short => self.get_at::<u16>(scope, offset).into(),
                BasicType::Int | BasicType::Float => self.get_at::<u32>(scope, offset).into(),
                BasicType::Long | BasicType::Double => self.get_at::<u64>(scope, offset),
            }
        };
        Value::primitive(basic_type, bits)
    }

    /// Writes one, narrowing as `putfield` does.
    ///
    /// # Safety
    /// As for [`value_at`](Self::value_at), and a reference has the type that is declared there.
    #[inline]
    pub unsafe fn set_value_at<'s>(
        self,
        scope: &impl HandleScope<'s>,
        offset: FieldOffset,
        basic_type: BasicType,
        value: Value,
    ) {
        let (bits, object) = (value.to_bits(scope), value.object().map(|object| object.object(scope)));
        // SAFETY: the caller's contract.
        unsafe {
            match basic_type {
                BasicType::Void => {}
                BasicType::Reference => scope.store(self.slot_at(scope, offset), object),
                BasicType::Boolean => self.set_at(scope, offset, bits as u8 & 1),
                BasicType::Byte => self.set_at(scope, offset, bits as u8),
                BasicType::Char | BasicType::Short => self.set_at(scope, offset, bits as u16),
                BasicType::Int | BasicType::Float => self.set_at(scope, offset, bits as u32),
                BasicType::Long | BasicType::Double => self.set_at(scope, offset, bits),
            }
        }
    }

    /// Compares and exchanges a reference. Returns whether it did, and what was there.
    ///
    /// # Safety
    /// The object has a reference at `offset`, and `value` has the type that is declared there.
    pub unsafe fn exchange_at<'s>(
        self,
        scope: &impl HandleScope<'s>,
        offset: FieldOffset,
        expected: Option<Handle>,
        value: Option<Handle>,
    ) -> (bool, Option<Handle<'s>>) {
        // SAFETY: the caller's contract.
        let slot = unsafe { self.slot_at(scope, offset) };
        let [expected, value] = [expected, value].map(|handle| handle.map(|handle| handle.object(scope)));
        scope.keep_alive(expected);
        let found = slot.exchange_if(expected, value);
        scope.mutator().collector.after_store(std::slice::from_ref(slot));
        (found == expected, found.map(|found| scope.local(found)))
    }
}
