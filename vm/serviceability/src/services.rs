//! The answers to what the class library's side of the VM asks of this crate.

use bromo_engine::classes::Definition;
use bromo_engine::{Thread, Transformed};
use bromo_jdk::services::{PeriodicTask, Services};
use memmap2::Mmap;

use crate::{counters, quit_signal};

pub(crate) struct Serviceability;

impl Services for Serviceability {
    fn transform(&self, thread: &mut Thread, bytes: &[u8], definition: &Definition<'_>) -> Transformed {
        bromo_jvmti::transform_on_load(thread, bytes, definition)
    }

    fn retransform(&self, thread: &mut Thread, classes: &[bromo_layout::ClassId]) -> Result<(), &'static str> {
        bromo_jvmti::retransform_for_vm(thread, classes)
    }

    fn record_periodic_event(&self, thread: &mut Thread, kind: bromo_jfr::Kind) {
        crate::recording::record(thread, kind);
    }

    fn note_boot_begun(&self, thread: &mut Thread) {
        bromo_jvmti::enter_start_phase(thread, true);
    }

    fn note_modules_started(&self, thread: &mut Thread) {
        bromo_jvmti::enter_start_phase(thread, false);
    }

    fn answer_quit_signal(&self, thread: &mut Thread) {
        quit_signal::answer(thread);
    }

    fn periodic_task(&self) -> Box<dyn PeriodicTask> {
        Box::new(counters::Publisher::new())
    }

    fn publish_constant(&self, name: String, value: String) {
        counters::add_text(name, value);
    }

    fn map_counters(&self, user: Option<&str>, process: i32) -> Result<Mmap, String> {
        counters::map_file_of(user, process)
    }
}
