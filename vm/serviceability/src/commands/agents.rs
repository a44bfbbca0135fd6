//! The commands about agents and debuggers.

use std::net::TcpListener;

use bromo_engine::Thread;
use bromo_jdk::Agent;
use bromo_jvmti::Listening;

use super::grammar::Arguments;
use super::{Answer, Source};

pub(super) fn load(thread: &mut Thread, arguments: &Arguments, _: Source) -> Answer {
    let (path, options) = (arguments.get("library path").unwrap_or_default(), arguments.get("agent option"));
    let agent = if path.ends_with(".jar") {
        let options = options.map_or_else(|| path.to_owned(), |options| format!("{path}={options}"));
        Agent { library: Agent::FOR_JAVA.into(), is_path: false, options: Some(options.into()) }
    } else {
        Agent { library: path.into(), is_path: true, options: options.map(Into::into) }
    };
    Ok(format!("return code: {}\n", bromo_jvmti::attach_agent(thread, &agent)?))
}

pub(super) fn request_dump(thread: &mut Thread, _: &Arguments, _: Source) -> Answer {
    bromo_jvmti::request_data_dump(thread);
    Ok(String::new())
}

pub(super) fn start_debugging(thread: &mut Thread, arguments: &Arguments, _: Source) -> Answer {
    let Listening { transport, address, is_new } = match bromo_jvmti::wake_debugger(thread)? {
        Some(listening) => listening,
        None => load_debugger(thread, arguments.get("address").unwrap_or("0"))?,
    };
    let news = if is_new { "has been started" } else { "is already active" };
    Ok(format!("Debugging {news}.\nTransport : {transport}\nAddress : {address}\n"))
}

fn load_debugger(thread: &mut Thread, given: &str) -> Result<Listening, String> {
    let (host, port) = given.rsplit_once(':').unwrap_or(("127.0.0.1", given));
    // The agent ends the process if it cannot listen, so the address is tried first.
    let tried = format!("{}:{port}", if host == "*" { "0.0.0.0" } else { host });
    let bound = thread.blocked(|| TcpListener::bind(&tried)?.local_addr());
    let address = bound.map_err(|cause| format!("Cannot listen at {given}: {cause}"))?;
    let address = if host == "*" { format!("*:{}", address.port()) } else { address.to_string() };
    bromo_jvmti::start_debugging(thread, &address)?;
    Ok(Listening { transport: "dt_socket".into(), address, is_new: true })
}
