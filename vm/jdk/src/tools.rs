//! The main classes of the JDK's command-line tools.

/// What `sun.java.command` starts with when `java` is given a source file.
pub const SOURCE_LAUNCHER: &str = "jdk.compiler/com.sun.tools.javac.launcher.Main";

/// A program in the JDK's `bin` folder that is `java` with a fixed main class.
#[derive(Clone, Copy, Debug)]
pub struct JdkTool {
    pub name: &'static str,
    /// The module and the class, as `java -m` takes them.
    pub main: &'static str,
    /// The options that it gives to `java`.
    pub options: &'static [&'static str],
}

const fn tool(name: &'static str, main: &'static str, options: &'static [&'static str]) -> JdkTool {
    JdkTool { name, main, options }
}

/// For the tools that load plug-ins, which may need any module.
const ALL_MODULES: &[&str] = &["--add-modules=ALL-DEFAULT"];
const CONSOLE: &[&str] = &[
    "--add-modules=ALL-DEFAULT",
    "--add-opens=java.base/java.io=jdk.jconsole",
    "-Djconsole.showOutputViewer",
    "-Djdk.attach.allowAttachSelf=true",
];

/// `jhsdb` is left out, since it reads HotSpot's memory.
pub const TOOLS: &[JdkTool] = &[
    tool("jar", "jdk.jartool/sun.tools.jar.Main", &[]),
    tool("jarsigner", "jdk.jartool/sun.security.tools.jarsigner.Main", &[]),
    tool("javac", "jdk.compiler/com.sun.tools.javac.Main", ALL_MODULES),
    tool("javadoc", "jdk.javadoc/jdk.javadoc.internal.tool.Main", ALL_MODULES),
    tool("javap", "jdk.jdeps/com.sun.tools.javap.Main", &[]),
    tool("jcmd", "jdk.jcmd/sun.tools.jcmd.JCmd", &[]),
    tool("jconsole", "jdk.jconsole/sun.tools.jconsole.JConsole", CONSOLE),
    tool("jdb", "jdk.jdi/com.sun.tools.example.debug.tty.TTY", &[]),
    tool("jdeprscan", "jdk.jdeps/com.sun.tools.jdeprscan.Main", &[]),
    tool("jdeps", "jdk.jdeps/com.sun.tools.jdeps.Main", &[]),
    tool("jfr", "jdk.jfr/jdk.jfr.internal.tool.Main", &[]),
    tool("jimage", "jdk.jlink/jdk.tools.jimage.Main", &[]),
    tool("jinfo", "jdk.jcmd/sun.tools.jinfo.JInfo", &[]),
    tool("jlink", "jdk.jlink/jdk.tools.jlink.internal.Main", ALL_MODULES),
    tool("jmap", "jdk.jcmd/sun.tools.jmap.JMap", &[]),
    tool("jmod", "jdk.jlink/jdk.tools.jmod.Main", &[]),
    tool("jnativescan", "jdk.jdeps/com.sun.tools.jnativescan.Main", ALL_MODULES),
    tool("jpackage", "jdk.jpackage/jdk.jpackage.main.Main", &[]),
    tool("jps", "jdk.jcmd/sun.tools.jps.Jps", &[]),
    tool("jrunscript", "java.scripting/com.sun.tools.script.shell.Main", ALL_MODULES),
    tool("jshell", "jdk.jshell/jdk.internal.jshell.tool.JShellToolProvider", &[]),
    tool("jstack", "jdk.jcmd/sun.tools.jstack.JStack", &[]),
    tool("jstat", "jdk.jcmd/sun.tools.jstat.Jstat", &[]),
    tool("jstatd", "jdk.jstatd/sun.tools.jstatd.Jstatd", &[]),
    tool("jwebserver", "jdk.httpserver/sun.net.httpserver.simpleserver.JWebServer", &[]),
    tool("keytool", "java.base/sun.security.tools.keytool.Main", &[]),
    tool("rmiregistry", "java.rmi/sun.rmi.registry.RegistryImpl", &[]),
    tool("serialver", "jdk.compiler/sun.tools.serialver.SerialVer", &[]),
];
