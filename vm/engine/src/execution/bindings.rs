//! The code that native methods are bound to. A method names it by a number, which is never zero.
//!
//! Code that has been replaced may still be running, so it is freed only with its class.

use std::cell::UnsafeCell;

use bromo_layout::{Address, ClassId, MethodId};
use parking_lot::Mutex;

use super::natives::NativeCode;
use crate::Map;

struct Entry(UnsafeCell<Option<NativeCode>>);

// SAFETY: an entry is written only while no method has its number.
unsafe impl Sync for Entry {}

#[derive(Default)]
struct Numbers {
    free: Vec<u32>,
    of_unloadable: Vec<(ClassId, u32)>,
    /// By the C function, since a library may register that any number of times.
    registered: Map<(MethodId, Address), u32>,
}

#[derive(Default)]
pub(crate) struct Bindings {
    entries: boxcar::Vec<Entry>,
    numbers: Mutex<Numbers>,
}

impl Bindings {
    fn entry(&self, number: u32) -> *mut Option<NativeCode> {
        self.entries[number as usize - 1].0.get()
    }

    pub(super) fn add(&self, class: ClassId, code: NativeCode) -> u32 {
        let push = |code| self.entries.push(Entry(UnsafeCell::new(code))) as u32 + 1;
        if !class.is_unloadable {
            return push(Some(code));
        }
        let mut numbers = self.numbers.lock();
        let number = numbers.free.pop().unwrap_or_else(|| push(None));
        // SAFETY: no method has this number yet.
        unsafe { *self.entry(number) = Some(code) };
        numbers.of_unloadable.push((class, number));
        number
    }

    pub(super) fn add_once(&self, method: MethodId, function: Address, make: impl FnOnce() -> NativeCode) -> u32 {
        let known = self.numbers.lock().registered.get(&(method, function)).copied();
        known.unwrap_or_else(|| {
            let number = self.add(method.class(), make());
            self.numbers.lock().registered.insert((method, function), number);
            number
        })
    }

    /// # Safety
    /// A method has had the number, and its class stays loaded while the code is used.
    #[inline]
    pub(super) unsafe fn get(&self, number: u32) -> &NativeCode {
        // SAFETY: the caller's contract.
        unsafe { &*self.entry(number) }.as_ref().expect("a binding has code")
    }

    /// Frees the code of classes that are being unloaded. The world is stopped.
    pub fn forget(&self, is_dead: &dyn Fn(ClassId) -> bool) {
        let Numbers { free, of_unloadable, registered } = &mut *self.numbers.lock();
        registered.retain(|(method, _), _| !is_dead(method.class()));
        for (_, number) in of_unloadable.extract_if(.., |(class, _)| is_dead(*class)) {
            // SAFETY: only methods of that class have had the number, and they have no frames.
            unsafe { *self.entry(number) = None };
            free.push(number);
        }
    }
}
