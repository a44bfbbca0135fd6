//! A security manager is asked about each reference when that is resolved, and a dump resolves references without one.
//!
//! A run that starts with a manager goes without an application's archive. If the training run has installed one, the
//! dump leaves the application's references alone. Any other run that installs one takes back what the dump has resolved.

use bromo_engine::Thread;
use bromo_layout::{ClassId, LoaderId};

use crate::Settings;

pub(super) const PROPERTY: &str = "java.security.manager";
/// `System.setSecurityManager` initialises this class before it does anything else, and nothing else uses it.
const INSTALLER: &str = "java/lang/System$CallersHolder";

pub(super) fn starts_with_manager(settings: &Settings) -> bool {
    settings.properties.iter().any(|(name, value)| name == PROPERTY && value != "allow" && value != "disallow")
}

/// `loaded` are the classes of a training run.
pub(super) fn was_installed(loaded: &[&str]) -> bool {
    loaded.contains(&INSTALLER)
}

/// The frames that install a manager go on in the code that they have, so a dump must resolve nothing for them.
pub(super) fn may_install(class: ClassId) -> bool {
    let names_it = |pool: &bromo_layout::Pool| {
        (0..pool.tags.len())
            .filter_map(|index| pool.optional_symbol(index as u16))
            .any(|it| it.is("setSecurityManager"))
    };
    crate::known().security_manager.is_some() && class.pool.is_some_and(|pool| names_it(&pool))
}

pub(crate) fn note_initialization(thread: &mut Thread, class: ClassId) {
    if class.loader == LoaderId::BOOT && class.name.is(INSTALLER) && !thread.vm.options.is_dumping {
        thread.unlink_archived_classes();
    }
}
