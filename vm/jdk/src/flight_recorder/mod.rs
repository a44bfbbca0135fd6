//! What the module `jdk.jfr` expects of its VM. [`bromo_jfr`] does the recording.

pub mod commands;
pub mod event_classes;
mod logging;
mod natives;
mod own_events;
mod writer;

use bromo_engine::classes::{Known, find_loaded, find_symbol};
use bromo_engine::{Handle, Thread, monitors};
use bromo_jfr::{Library, Recorder, ThreadDescription, Types};
use bromo_layout::{BodyId, ClassId, LoaderId};
pub use logging::follow_log_configuration;
pub(crate) use natives::find;

use crate::{JavaThread, ThreadGroup, jdk, release};

const JVM: &str = "jdk/jfr/internal/JVM";

fn loaded(name: &str) -> Option<ClassId> {
    find_loaded(LoaderId::BOOT, find_symbol(name)?)
}

fn recorder() -> &'static Recorder {
    Recorder::get_or_create(&ClassLibrary, || {
        let list = jdk().boot_loader.find_in_module("jdk.jfr", "jdk/jfr/internal/types/metadata.bin");
        let types = list.and_then(|(bytes, _)| Types::parse(&bytes, release().recorder.types));
        types
            .map(Types::with_director_decision)
            .unwrap_or_else(|| bromo_engine::fatal("this JDK is not supported: its list of JFR's types cannot be read"))
    })
}

struct ClassLibrary;

impl Library for ClassLibrary {
    fn thread_id(&self, thread: &Thread, object: Handle) -> u64 {
        JavaThread(object).id(thread) as u64
    }

    fn status(&self, thread: &Thread, object: Handle) -> i32 {
        JavaThread(object).status(thread)
    }

    fn describe_thread(&self, thread: &Thread, object: Handle) -> ThreadDescription {
        let (java_thread, text) = (JavaThread(object), |it: Option<Handle>| it.map(|it| it.to_text(thread)));
        let is_virtual = java_thread.is_virtual(thread);
        let group = if is_virtual { ThreadGroup::of_virtual_threads(thread) } else { java_thread.group(thread) };
        let groups = std::iter::successors(group, |&group| ThreadGroup(group).parent(thread));
        ThreadDescription {
            java_id: Some(self.thread_id(thread, object)),
            kernel_id: java_thread.data(thread).map(|data| data.statistics.kernel_id()).filter(|&id| id != 0),
            name: text(object.get_object(thread, thread.vm.known().fields.thread_name)).unwrap_or_default(),
            is_virtual,
            groups: groups.map(|group| text(ThreadGroup(group).name(thread)).unwrap_or_default()).collect(),
        }
    }

    fn loader_name(&self, thread: &Thread, loader: Handle) -> Option<String> {
        let field = Known::field(thread.vm.known().classes.class_loader, "name");
        loader.get_object(thread, field).map(|name| name.to_text(thread))
    }

    fn mounts_virtual_thread(&self, body: BodyId) -> bool {
        body.flags.is_native() && body.method.name.is("enterSpecial") && body.class.loader == LoaderId::BOOT
    }

    fn is_native_work(&self, body: BodyId) -> bool {
        const WAITS: [&str; 2] = ["waitForReferencePendingList", "takeVirtualThreadListToUnblock"];
        body.flags.is_native() && !WAITS.iter().any(|name| body.method.name.is(name))
    }

    fn is_own_monitor(&self, class: ClassId) -> bool {
        ["jdk/jfr/internal/JVM$ChunkRotationMonitor", "jdk/jfr/internal/management/HiddenWait"]
            .iter()
            .any(|name| class.name.is(name))
    }

    fn note_new_constants(&self, thread: &Thread, writers: &[Handle]) {
        writer::note_new_constants(thread, writers);
    }

    fn ask_for_rotation(&self, thread: &mut Thread) {
        let monitor = |class| thread.mirror(class).get_object(thread, Known::field(class, "CHUNK_ROTATION_MONITOR"));
        if let Some(monitor) = loaded(JVM).and_then(monitor) {
            let _ = monitors::synchronized(thread, monitor, |thread| monitors::notify(thread, monitor, usize::MAX));
            thread.take_exception();
        }
    }
}
