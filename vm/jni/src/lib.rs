//! The Java Native Interface.
//!
//! A `jobject` is the address of a root: a local handle, an argument in a native method's frame, or a cell for a global
//! or weak reference. A `jmethodID` or `jfieldID` is the member's own id.
//!
//! This crate knows none of the JDK's private classes. What it needs of them, it asks of a [`JniLibrary`].

mod library;
#[macro_use]
mod table;
pub mod tool_interface;
#[macro_use]
mod x64;

#[macro_use]
pub mod entry;
pub mod local_frames;
pub mod types;

mod check_state;
mod reporting;

mod exceptions;
mod linking;
mod native_call;
mod references;

mod arrays;
mod buffers;
mod calls;
mod classes;
mod donation;
mod fields;
pub mod invocation;
mod members;
mod objects;
mod printing;
mod strings;

mod functions;
pub mod hosting;

mod checking;

pub use checking::check_calls;
pub use functions::{function_table, functions};
pub use library::{JniLibrary, set_library};
pub use linking::find_native;
pub use native_call::native_code;
pub use references::local_from_bits;
pub use x64::float_mode::reset_float_mode;
