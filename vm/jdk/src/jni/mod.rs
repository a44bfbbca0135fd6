//! The Java Native Interface.
//!
//! A `jobject` is the address of a root: a local handle, an argument in a native method's frame, or a cell for a global
//! or weak reference. A `jmethodID` or `jfieldID` is the member's own id.

/// The place of a function in the table, as `jni.h` has it.
macro_rules! slot {
    ($name:ident) => {
        $crate::jni::table::Slot::at_offset(std::mem::offset_of!(jni_sys::JNINativeInterface__24, $name))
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

#[macro_use]
mod x64;

mod arrays;
mod buffers;
mod calls;
mod classes;
mod exceptions;
mod fields;
pub(crate) mod invocation;
mod linking;
pub(crate) mod local_frames;
mod members;
mod native_call;
mod objects;
mod printing;
mod references;
mod strings;
mod table;
pub(crate) mod types;

pub(crate) use buffers::wrap_memory;
pub(crate) use linking::find_native;
pub(crate) use native_call::native_code;
pub(crate) use references::local_from_bits;
pub(crate) use table::functions;
