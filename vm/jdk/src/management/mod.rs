//! The library's side of monitoring and management: the objects that the beans are made of, and the upcalls behind
//! diagnostic commands.

pub mod agent;
pub mod beans;
pub mod diagnostics;
