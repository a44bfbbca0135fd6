//! The JVM Tool Interface, through which debuggers, profilers and Java agents see and change a running program.
//!
//! `table` lists its functions. Each is a plain Rust function in `functions`: `arguments` checks what it is given,
//! and `results` hands over what it returns. `subscriptions` and `debugger` turn the VM's events into the agents'.

mod capabilities;
mod error;
mod ids;
mod phase;

mod event;
mod probes;
mod tag_map;

mod environment;

mod target;

mod arguments;
mod posting;

mod debugger;
mod deferred;
mod hook;
mod results;

mod agents;
mod subscriptions;

mod functions;

mod table;

mod interface;
mod profiling;

pub use agents::{
    Listening, attach_agent, enter_live_phase, enter_start_phase, load_agents, start_agents, start_debugging,
    wake_debugger,
};
pub use functions::redefinition::retransform_for_vm;
pub use hook::transform_on_load;
pub use interface::Interface;
pub use subscriptions::request_data_dump;
