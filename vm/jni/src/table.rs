//! The table of functions that a `JNIEnv*` leads to.

use bromo_layout::Address;
use jni_sys::JNINativeInterface__24;

/// The place of a function in the table, as `jni.h` has it.
macro_rules! slot {
    ($name:ident) => {
        $crate::table::Slot::at_offset(std::mem::offset_of!(jni_sys::JNINativeInterface__24, $name))
    };
}

/// Puts functions in the table under their own names.
macro_rules! install {
    ($table:expr, $($name:ident),* $(,)?) => {
        $($table.fill(slot!($name), [$name as *const ()]);)*
    };
}

/// What `$item` is for each of the types, with `T` standing for the type.
macro_rules! for_types {
    ([$($type:ty),*], $item:expr) => {
        [$({
            type T = $type;
            $item
        }),*]
    };
}

pub(super) const LENGTH: usize = size_of::<JNINativeInterface__24>() / size_of::<Address>();

#[derive(Clone, Copy)]
pub(super) struct Slot(pub usize);

impl Slot {
    pub const fn at_offset(offset: usize) -> Self {
        Self(offset / size_of::<Address>())
    }
}

#[repr(transparent)]
pub(super) struct Table(pub [Address; LENGTH]);

impl Table {
    pub fn empty() -> Self {
        Self([Address::NULL; LENGTH])
    }

    /// Fills the slots from `first` on. A family of functions lies in one run, in the order of its types.
    pub fn fill(&mut self, first: Slot, functions: impl IntoIterator<Item = *const ()>) {
        for (slot, function) in self.0[first.0..].iter_mut().zip(functions) {
            debug_assert!(*slot == Address::NULL, "two functions claim one slot");
            *slot = Address::of(function);
        }
    }
}
