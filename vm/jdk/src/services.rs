//! The places where agents and monitoring tools take part in what the class library asks of the VM.

use std::sync::OnceLock;
use std::time::Instant;

use bromo_engine::classes::Definition;
use bromo_engine::{Thread, Transformed};
use memmap2::Mmap;

/// What serviceability provides. A VM that dumps an archive runs without it.
pub trait Services: Sync {
    /// Lets agents change a class file that is about to be defined. It may run Java code.
    fn transform(&self, thread: &mut Thread, bytes: &[u8], definition: &Definition<'_>) -> Transformed;

    /// Passes loaded classes through the agents and the recorder again. The error names the cause.
    fn retransform(&self, thread: &mut Thread, classes: &[bromo_layout::ClassId]) -> Result<(), &'static str>;

    /// Records one of the events that describe the whole VM or its machine.
    fn record_periodic_event(&self, thread: &mut Thread, kind: bromo_jfr::Kind);

    /// Called before any Java code runs, unless the library starts from an archive.
    fn note_boot_begun(&self, thread: &mut Thread);

    /// Called once the module system has started, before the last phase of the boot.
    fn note_modules_started(&self, thread: &mut Thread);

    /// Called on the signal thread for each `SIGQUIT`.
    fn answer_quit_signal(&self, thread: &mut Thread);

    /// Called once, by the signal thread, which runs the task between signals.
    fn periodic_task(&self) -> Box<dyn PeriodicTask>;

    /// Adds one of the library's constants to the counters that tools such as `jps` read.
    fn publish_constant(&self, name: String, value: String);

    /// Maps the counters of a running VM, perhaps this one. It may block. The error is a message for the user.
    fn map_counters(&self, user: Option<&str>, process: i32) -> Result<Mmap, String>;
}

/// Work that comes back at times of its own choice.
pub trait PeriodicTask {
    /// `None` if it has nothing more to do.
    fn due(&self) -> Option<Instant>;

    fn run_if_due(&mut self, thread: &mut Thread);
}

static INSTALLED: OnceLock<&dyn Services> = OnceLock::new();

/// Must be called before [`boot`](crate::boot). Only the first call counts.
pub fn install(services: &'static dyn Services) {
    INSTALLED.get_or_init(|| services);
}

pub(crate) fn get() -> Option<&'static dyn Services> {
    INSTALLED.get().copied()
}
