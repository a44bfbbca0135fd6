//! What the beans of `java.lang.management` report about memory, threads and the VM.

#![allow(non_snake_case)]

pub(crate) mod allocation;
pub(crate) mod attributes;
pub(crate) mod collections;
pub(crate) mod cpu_time;
pub(crate) mod deadlocks;
pub(crate) mod flags;
pub(crate) mod gc_statistics;
pub(crate) mod internal_threads;
pub(crate) mod memory;
pub(crate) mod notifications;
pub(crate) mod pools;
mod snapshot;
pub(crate) mod thread_dump;
pub(crate) mod thread_info;
pub(crate) mod thresholds;

use bromo_engine::errors::Error;
use bromo_engine::{Thread, Thrown};

fn unsupported(thread: &mut Thread, feature: &str) -> Thrown {
    thread.throw(Error::UNSUPPORTED_OPERATION, format_args!("{feature} is not supported by this VM"))
}
