//! The JVM Tool Interface, through which debuggers, profilers and Java agents see and change a running program.
//!
//! [`table`] lists its functions. Each is a plain Rust function in [`functions`]: [`arguments`] checks what it is given,
//! and [`results`] hands over what it returns. [`subscriptions`] and [`debugger`] turn the VM's events into the agents'.

mod agents;
mod arguments;
mod capabilities;
mod debugger;
mod deferred;
mod environment;
mod error;
mod event;
mod functions;
mod hook;
mod ids;
mod phase;
mod posting;
mod probes;
mod profiling;
mod results;
mod subscriptions;
mod table;
mod tag_map;
mod target;

pub use agents::{
    Listening, attach_agent, enter_live_phase, enter_start_phase, load_agents, start_agents, start_debugging,
    wake_debugger,
};
pub use functions::redefinition::retransform_for_vm;
pub use hook::transform_on_load;
pub use subscriptions::{Interface, request_data_dump};

/// The bits of a version that say that it is one of this interface.
const VERSION_INTERFACE: i32 = 0x3000_0000;
