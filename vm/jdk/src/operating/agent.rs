//! The JDK's management agent, which serves the beans over JMX.

use bromo_engine::{JavaResult, Thread, Value};

/// Calls a static method of the agent, after loading its module if the program has not asked for that.
pub(super) fn call<'s>(
    thread: &mut Thread<'s>,
    name: &str,
    descriptor: &str,
    arguments: &[Value],
) -> JavaResult<Value<'s>> {
    let modules = thread.boot_class("jdk/internal/module/Modules")?;
    let module = thread.new_string("jdk.management.agent")?;
    thread.call_static(modules, "loadModule", "(Ljava/lang/String;)Ljava/lang/Module;", &[module.into()])?;
    let agent = thread.boot_class("jdk/internal/agent/Agent")?;
    thread.call_static(agent, name, descriptor, arguments)
}
