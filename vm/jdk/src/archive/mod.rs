//! The class library's side of an archive, which is taken after the second phase of its boot.
//!
//! While dumping, threads are held back and the environment is made up. What depends on either is taken out of the image,
//! and made again at each start.

mod accessors;
pub(crate) mod application;
mod boot_layer;
mod call_sites;
mod changed_jars;
pub mod class_path;
pub(crate) mod environment;
mod initialization;
mod launcher_classes;
mod module_path;
pub(crate) mod process_state;
pub(crate) mod repair;
pub(crate) mod security;
mod tables;
pub(crate) mod view;

use bromo_runtime::{Archive, Section};
pub use environment::dump_settings;
pub use module_path::ModuleOptions;

use crate::Settings;

/// Prefixes of the properties that the library reads again at each start.
const REREAD: [&str; 17] = [
    "jdk.module.addexports.",
    "jdk.module.addopens.",
    "jdk.module.addreads.",
    "user.",
    "os.version",
    "file.encoding",
    "native.encoding",
    "stdin.encoding",
    "stdout.encoding",
    "stderr.encoding",
    "sun.stdout.encoding",
    "sun.stderr.encoding",
    "sun.java.",
    "sun.nio.MaxDirectMemorySize",
    "java.class.path",
    "java.library.path",
    "java.io.tmpdir",
];

/// The packages under which a dump may initialise classes.
const OWN_ROOTS: [&str; 3] = ["java", "jdk", "sun"];

const PREVIEW: &str = "--enable-preview";

impl Settings {
    fn module_options(&self) -> ModuleOptions {
        ModuleOptions::from_properties(self.properties.iter().map(|(name, value)| (name.as_str(), value.as_os_str())))
    }
}

/// Checks that an application's archive is for these jars and modules. The error says what differs.
/// If the archive `may_be_partly_used`, the result is the value for [`Settings::changed_jars`].
pub fn check_inputs(
    settings: &Settings,
    archive: &dyn Archive,
    may_be_partly_used: bool,
) -> Result<Vec<usize>, String> {
    let (jars, modules) = (archive.section(Section::ClassPath), archive.section(Section::ModulePath));
    let entries = class_path::decode(jars);
    let changed = match class_path::locate(&entries, settings.class_path()) {
        Ok(_) => Vec::new(),
        Err(difference) if may_be_partly_used => {
            changed_jars::find(&entries, settings.class_path()).ok_or(difference)?
        }
        Err(difference) => return Err(difference),
    };
    let is_for_any = jars.is_empty() && modules.is_empty();
    (is_for_any || modules == settings.module_options().signature())
        .then_some(changed)
        .ok_or_else(|| "it is for other module options, or a jar on the module path has changed".into())
}

/// The setting, if any, under which the library would have booted to another state than an archive has.
pub fn obstacle(settings: &Settings, archive: &dyn Archive) -> Option<String> {
    let consumed = archive.section(Section::Properties);
    let is_listed = |name: &str| consumed.split(|&byte| byte == b'\n').any(|line| line == name.as_bytes());
    let is_consumed = |name: &str| {
        let is_reread = REREAD.iter().any(|prefix| name.starts_with(prefix)) || module_path::is_module_option(name);
        let is_harmless = name == security::PROPERTY && !security::starts_with_manager(settings);
        !is_reread && !is_harmless && (name.starts_with("jdk.module.") || is_listed(name))
    };
    let may_be_the_jdks = |name: &str| name.is_empty() || OWN_ROOTS.contains(&name.split('.').next().unwrap_or(""));
    if settings.assertions.system || settings.assertions.rules.iter().any(|rule| may_be_the_jdks(&rule.name)) {
        return Some("assertions in the JDK".into());
    }
    if settings.input_arguments.iter().any(|option| option == PREVIEW) && is_listed(PREVIEW) {
        return Some(PREVIEW.into());
    }
    // A debugger expects the JDK's classes to be loaded early, but waits for those of the program.
    let has_only_the_jdk = [Section::ClassPath, Section::ModulePath].iter().all(|&it| archive.section(it).is_empty());
    if settings.agents.iter().any(|agent| !agent.is_debugger() || !has_only_the_jdk) {
        return Some("an agent, which must see classes as they load".into());
    }
    let mut names = settings.properties.iter().map(|(name, _)| name);
    names.find(|name| is_consumed(name)).map(|name| format!("the property {name}"))
}
