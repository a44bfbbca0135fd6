//! What an OpenJDK class library expects of its VM: the boot sequence, the `JVM_*` functions, `Unsafe`, reflection
//! and method handles. All knowledge of the library's private classes is here.

#[macro_use]
extern crate bromo_jni;

mod boxes;
mod engine_names;
mod intrinsics;
mod native_methods;
mod release;
pub mod services;
pub mod tools;
mod vm_flag;
mod x64;

mod boot_loader;
mod settings;

mod instance;

mod direct_buffers;
mod known;
mod libjava;

pub mod agents;
mod java_thread;
mod native_libraries;
mod prefetch;
mod reflection;
mod security;
mod vector_math;
mod virtual_threads;

pub mod flight_recorder;
mod invoke;
pub mod management;
pub mod threads;

pub mod launch;
pub mod stack;

mod boot;
mod foreign;
mod signals;

pub mod archive;

mod builtins;
mod jvm;
mod startup;

mod class_library;
mod jni_library;

pub use boot_loader::Image;
pub use bromo_jni::hosting;
pub use instance::{Jdk, jdk, release};
pub use java_thread::{JavaThread, ThreadGroup};
pub use jvm::properties::{VM_NAME, initial_properties, vm_info};
use known::known;
pub use libjava::library_in_jdk;
pub use prefetch::prefetch;
pub use release::SUPPORTED_RELEASES;
pub use settings::{
    Agent, AssertionRule, Assertions, FullCollectionDumps, InitialHeap, LogRequest, MemoryTracking, OutOfMemoryActions,
    QuitReport, Settings, Verbosity,
};
pub use startup::boot;
pub use virtual_threads::status as virtual_thread_status;
pub use vm_flag::{FlagOrigin, FlagSource, VmFlag, VmFlagValue};
