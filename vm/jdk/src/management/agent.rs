//! The JDK's management agent, which serves the beans over JMX.

use bromo_engine::{JavaResult, Thread, Value};

use crate::agents;

/// What the agent can be asked to do.
#[derive(Clone, Copy, Debug)]
pub enum Request<'a> {
    /// Start as the system properties say.
    Start,
    StartLocal,
    /// With settings of the form `name=value,name=value`.
    StartRemote(&'a str),
    StopRemote,
    Status,
}

/// Loads the agent's module if the program has not asked for it. Only [`Request::Status`] has an answer.
pub fn call(thread: &mut Thread, request: Request<'_>) -> JavaResult<Option<String>> {
    let (name, descriptor) = match request {
        Request::Start => ("startAgent", "()V"),
        Request::StartLocal => ("startLocalManagementAgent", "()V"),
        Request::StartRemote(_) => ("startRemoteManagementAgent", "(Ljava/lang/String;)V"),
        Request::StopRemote => ("stopRemoteManagementAgent", "()V"),
        Request::Status => ("getManagementAgentStatus", "()Ljava/lang/String;"),
    };
    let mut arguments = Vec::new();
    if let Request::StartRemote(settings) = request {
        arguments.push(Value::from(thread.new_string(settings)?));
    }
    agents::load_module(thread, "jdk.management.agent")?;
    let agent = thread.boot_class("jdk/internal/agent/Agent")?;
    let answer = thread.call_static(agent, name, descriptor, &arguments)?;
    Ok(answer.object().map(|text| text.to_text(thread)))
}
