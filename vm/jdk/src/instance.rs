//! The JDK that this process runs.

use std::ffi::OsString;
use std::sync::OnceLock;
use std::sync::atomic::AtomicBool;

use bromo_engine::StartError;
use parking_lot::Mutex;

use crate::boot_loader::BootLoader;
use crate::release::Release;
use crate::{SUPPORTED_RELEASES, Settings};

/// An installed JDK's class library, opened for this process's VM.
pub struct Jdk {
    pub settings: Settings,
    /// Starts as [`Settings::explain_null_pointers`], which a tool may change while the program runs.
    pub explains_null_pointers: AtomicBool,
    /// The system properties that agents have set before the boot. A later one replaces an earlier.
    pub agent_properties: Mutex<Vec<(String, OsString)>>,
    pub(crate) release: &'static Release,
    pub(crate) boot_loader: BootLoader,
}

static JDK: OnceLock<Jdk> = OnceLock::new();

/// The JDK that this process has opened. It panics before [`Jdk::open`].
#[inline]
pub fn jdk() -> &'static Jdk {
    JDK.get().expect("the JDK is opened before its VM starts")
}

/// What is special to the release of [`jdk`].
#[inline]
pub fn release() -> &'static Release {
    jdk().release
}

pub(crate) fn open(settings: Settings) -> Result<&'static Jdk, StartError> {
    let unsupported = || StartError(format!("JDK {} is none of {SUPPORTED_RELEASES:?}", settings.release));
    let opened = Jdk {
        release: Release::numbered(settings.release).ok_or_else(unsupported)?,
        boot_loader: BootLoader::open(&settings)?,
        explains_null_pointers: settings.explain_null_pointers.into(),
        agent_properties: Mutex::default(),
        settings,
    };
    JDK.set(opened).map_err(|_| StartError("this process has opened a JDK already".into()))?;
    Ok(jdk())
}
