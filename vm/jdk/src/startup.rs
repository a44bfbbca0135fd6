//! Opening a JDK and booting its class library, from an archive or from the beginning.

use bromo_engine::{JavaResult, StartError, Thread};

use crate::boot::run_first_phases;
use crate::{Jdk, Settings, archive, instance, known, launch, libjava, services};

impl Jdk {
    /// Opens the JDK's `lib/modules`. A process can do so once.
    pub fn open(settings: Settings) -> Result<&'static Self, StartError> {
        let opened = instance::open(settings)?;
        bromo_jni::set_library(opened);
        if opened.settings.checks_jni {
            bromo_jni::check_calls();
        }
        Ok(opened)
    }
}

/// Runs the library's three phases of initialisation. The calling thread becomes the one called "main".
pub fn boot(thread: &mut Thread) -> Result<(), StartError> {
    libjava::open()?;
    match thread.scope(run_phases) {
        Ok(true) => Ok(()),
        // The library has said why.
        Ok(false) => Err(StartError(String::new())),
        Err(_) => Err(StartError(format!("the VM could not start: {}", launch::describe_exception(thread)))),
    }
}

fn run_phases(thread: &mut Thread) -> JavaResult<bool> {
    let has_modules = match thread.take_restored() {
        Some(restored) => archive::repair::run(thread, restored),
        None => run_first_phases(thread, |_| Ok(())),
    };
    if !has_modules? {
        return Ok(false);
    }
    if let Some(services) = services::get() {
        services.note_modules_started(thread);
    }
    thread.call_static(known().classes.system, "initPhase3", "()V", &[])?;
    Ok(true)
}
