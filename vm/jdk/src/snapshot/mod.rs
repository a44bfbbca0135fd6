//! The class library's side of a snapshot, which is taken after the second phase of its boot.
//!
//! While dumping, threads are held back and the environment is made up. What depends on either is taken out of the image,
//! and made again at each start.

pub(crate) mod application;
mod audit;
pub mod class_path;
pub(crate) mod dumping;
mod inventory;
mod plan;
pub(crate) mod repair;

pub use dumping::{Contents, dump, dump_settings};
pub use inventory::Digest;

use crate::Settings;

/// Prefixes of the properties that the library reads again at each start.
const REREAD: [&str; 14] = [
    "jdk.module.addexports.",
    "jdk.module.addopens.",
    "jdk.module.addreads.",
    "user.",
    "os.version",
    "file.encoding",
    "native.encoding",
    "sun.stdout.encoding",
    "sun.stderr.encoding",
    "sun.java.",
    "sun.nio.MaxDirectMemorySize",
    "java.class.path",
    "java.library.path",
    "java.io.tmpdir",
];

/// The setting, if any, under which the library would have booted to another state than a snapshot has.
/// `consumed` is the snapshot's section of properties.
pub fn obstacle(settings: &Settings, consumed: &[u8]) -> Option<String> {
    let is_consumed = |name: &str| {
        let is_listed = || consumed.split(|&byte| byte == b'\n').any(|line| line == name.as_bytes());
        !REREAD.iter().any(|prefix| name.starts_with(prefix)) && (name.starts_with("jdk.module.") || is_listed())
    };
    let may_be_the_jdks =
        |name: &str| name.is_empty() || ["java", "jdk", "sun"].contains(&name.split('.').next().unwrap_or(""));
    if settings.assertions.system || settings.assertions.rules.iter().any(|rule| may_be_the_jdks(&rule.name)) {
        return Some("assertions in the JDK".into());
    }
    let mut names = settings.properties.iter().map(|(name, _)| name);
    names.find(|name| is_consumed(name)).map(|name| format!("the property {name}"))
}
