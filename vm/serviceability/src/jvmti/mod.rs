//! The part of the JVM Tool Interface that the JDK's `libinstrument` needs for Java agents.

#![allow(non_snake_case)]

mod agents;
mod classes;
mod environment;
mod error;
mod hook;
mod prefixes;
mod table;

pub(crate) use agents::{attach_agent, start_agents};
pub(crate) use environment::Interface;
pub(crate) use hook::transform_on_load;
