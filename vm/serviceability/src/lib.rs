//! Looking into a running VM: logs, management beans, JVMTI, attach and `jcmd`, counters and dumps. Only the launcher
//! depends on this crate. The VM reaches it through events, and through the traits that [`boot`] installs.

#[macro_use]
extern crate bromo_jni;

mod flags;
pub mod logs;
mod output;
mod scale;
mod shared_folder;

mod class_loaders;
mod compilation_output;
mod heap_dump;
mod histogram;
mod management;
mod native_memory;

mod recording;

mod commands;
mod counters;
mod out_of_memory;

mod attach;
mod jmm;
mod quit_signal;

mod services;
mod startup;

pub use startup::{boot, subscribe};
