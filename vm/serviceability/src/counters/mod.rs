//! The counters that `jps` and `jstat` read from `/tmp/hsperfdata_<user>/<pid>`.
//!
//! The file is made once the process has lived for a moment, so a short program pays nothing. It is written and not
//! mapped, and never in a pause, so a slow or full disk cannot stall or crash the program.

mod files;
mod format;

use std::fs::File;
use std::os::unix::fs::FileExt;
use std::sync::atomic::Ordering::Relaxed;
use std::time::{Duration, Instant};

use bromo_engine::{Thread, exit};
use bromo_jdk::services::PeriodicTask;
use bromo_jdk::{VM_NAME, jdk};
use bromo_layout::Arena;
use bromo_runtime::SpaceUsage;
use format::{Image, Units};
use parking_lot::Mutex;

use crate::management::gc_statistics::GC_STATISTICS;
use crate::management::pools::{Pool, Sample};

const FIRST_DELAY: Duration = Duration::from_millis(100);
const PERIOD: Duration = Duration::from_millis(200);
const TICKS_PER_SECOND: u64 = 1_000_000_000;

/// The library's constants, by name.
static TEXTS: Mutex<Vec<(String, String)>> = Mutex::new(Vec::new());

pub(crate) fn add_text(name: String, value: String) {
    TEXTS.lock().push((name, value));
}

/// The counters of a running VM. This one's may have yet to be published.
pub(crate) fn map_file_of(user: Option<&str>, process: libc::pid_t) -> Result<memmap2::Mmap, String> {
    const ATTEMPTS: usize = 20;
    let is_coming = process as u32 == std::process::id() && jdk().settings.publishes_counters;
    let again = |_| {
        std::thread::sleep(FIRST_DELAY);
        files::map_file_of(user, process)
    };
    (0..if is_coming { ATTEMPTS } else { 0 }).fold(files::map_file_of(user, process), |found, _| found.or_else(again))
}

/// Readers keep the places of counters, so these always come in one order and size, and new ones come last.
fn sample(thread: &Thread) -> Image {
    let mut image = Image::default();
    image.text("sun.rt.javaCommand", &jdk().settings.java_command());
    image.text("java.rt.vmArgs", &jdk().settings.vm_arguments());
    image.text("java.rt.vmFlags", "");
    // A digit for each of the VM's capabilities, of which the first is attaching.
    image.text("sun.rt.jvmCapabilities", &format!("{:0<64}", u8::from(jdk().settings.allows_attach)));
    image.text("java.property.java.vm.name", VM_NAME);
    image.text("java.property.java.vm.version", &jdk().settings.version);
    image.number("sun.os.hrt.frequency", Units::Hertz, TICKS_PER_SECOND);
    image.number("sun.os.hrt.ticks", Units::Ticks, thread.vm.started.elapsed().as_nanos() as u64);
    image.number("java.threads.live", Units::None, thread.vm.threads.counts.live());
    image.number("sun.gc.policy.generations", Units::None, 1 + u64::from(Pool::all().contains(&Pool::Old)));
    add_spaces(&mut image, thread);
    add_classes(&mut image, thread);
    add_compilations(&mut image, thread);
    let safepoints = *thread.vm.threads.safepoints.lock();
    image.number("sun.rt.safepoints", Units::Events, safepoints.count);
    image.number("sun.rt.safepointSyncTime", Units::Ticks, safepoints.time_to_stop.as_nanos() as u64);
    image.number("sun.rt.safepointTime", Units::Ticks, safepoints.time.as_nanos() as u64);
    let statistics = GC_STATISTICS.lock();
    for (index, totals) in [&statistics.young, &statistics.full, &statistics.remarks].into_iter().enumerate() {
        image.number(&format!("sun.gc.collector.{index}.invocations"), Units::Events, totals.count);
        image.number(&format!("sun.gc.collector.{index}.time"), Units::Ticks, totals.time.as_nanos() as u64);
    }
    TEXTS.lock().iter().for_each(|(name, value)| image.text(name, value));
    image
}

/// As under G1, the first survivor space is always empty. So is the separate space for classes, which bromo lacks.
fn add_spaces(image: &mut Image, thread: &Thread) {
    let (sample, none) = (Sample::now(thread), SpaceUsage::default());
    let old = if Pool::all().contains(&Pool::Old) { Pool::Old } else { Pool::Heap };
    let spaces = [
        ("generation.0.space.0", sample[Pool::Eden]),
        ("generation.0.space.1", none),
        ("generation.0.space.2", sample[Pool::Survivors]),
        ("generation.1.space.0", sample[old]),
        ("metaspace", sample[Pool::Metadata]),
        ("compressedclassspace", none),
    ];
    for (name, usage) in spaces {
        image.number(&format!("sun.gc.{name}.capacity"), Units::Bytes, usage.committed.0 as u64);
        image.number(&format!("sun.gc.{name}.used"), Units::Bytes, usage.used.0 as u64);
    }
}

/// The classes that an archive brings at the start are never unloaded.
fn add_classes(image: &mut Image, thread: &Thread) {
    let classes = &thread.vm.classes;
    let (archived, unloaded_bytes) = (classes.archived_count.load(Relaxed), classes.unloaded_bytes.load(Relaxed));
    let counters = [
        ("java.cls.loadedClasses", Units::Events, classes.loaded_count.load(Relaxed) - archived),
        ("java.cls.sharedLoadedClasses", Units::Events, archived),
        ("java.cls.unloadedClasses", Units::Events, classes.unloaded_count.load(Relaxed)),
        ("java.cls.sharedUnloadedClasses", Units::Events, 0),
        ("sun.cls.loadedBytes", Units::Bytes, Arena::usage().classes.0 + unloaded_bytes),
        ("sun.cls.sharedLoadedBytes", Units::Bytes, Arena::archived_size().0),
        ("sun.cls.unloadedBytes", Units::Bytes, unloaded_bytes),
        ("sun.cls.sharedUnloadedBytes", Units::Bytes, 0),
    ];
    for (name, units, value) in counters {
        image.number(name, units, value as u64);
    }
    image.number("sun.cls.time", Units::Ticks, classes.defining_nanos.load(Relaxed));
}

fn add_compilations(image: &mut Image, thread: &Thread) {
    const NONE: u64 = 0;
    const WHOLE_METHOD: u64 = 1;
    const ON_STACK_REPLACEMENT: u64 = 2;

    let statistics = thread.vm.compilation.statistics();
    image.number("java.ci.totalTime", Units::Ticks, statistics.time.as_nanos() as u64);
    image.number("sun.ci.totalCompiles", Units::Events, statistics.compilations);
    image.number("sun.ci.totalBailouts", Units::Events, statistics.bailouts);
    image.number("sun.ci.totalInvalidates", Units::Events, statistics.invalidated);
    let (kind, name) = statistics.last_bailout.map_or((NONE, String::new()), |last| {
        (if last.is_osr { ON_STACK_REPLACEMENT } else { WHOLE_METHOD }, format!("{} {}", last.class, last.method))
    });
    image.number("sun.ci.lastFailedType", Units::None, kind);
    image.changing_text("sun.ci.lastFailedMethod", &name);
}

pub(crate) struct Publisher {
    due: Option<Instant>,
    file: Option<File>,
}

impl Publisher {
    pub fn new() -> Self {
        Self { due: jdk().settings.publishes_counters.then(|| Instant::now() + FIRST_DELAY), file: None }
    }

    fn refresh(&mut self, thread: &mut Thread) -> std::io::Result<()> {
        let file = match &mut self.file {
            Some(file) => file,
            none => {
                let path = thread.blocked(files::prepare_path)?;
                // The thread runs now, so the process cannot exit before the file is listed for removal.
                let file = files::create(&path, format::FILE_SIZE)?;
                exit::remove_at_exit(path);
                none.insert(file)
            }
        };
        let (prologue, entries) = sample(thread).finish();
        // The prologue tells readers how many entries there are, so it comes second.
        thread.blocked(|| {
            file.write_all_at(&entries, prologue.len() as u64).and_then(|()| file.write_all_at(&prologue, 0))
        })
    }
}

impl PeriodicTask for Publisher {
    fn due(&self) -> Option<Instant> {
        self.due
    }

    fn run_if_due(&mut self, thread: &mut Thread) {
        if self.due.is_some_and(|due| due <= Instant::now()) {
            let refreshed = self.refresh(thread);
            let refreshed =
                refreshed.inspect_err(|cause| log::info!(target: "os", "no counters are published: {cause}"));
            self.due = refreshed.ok().map(|()| Instant::now() + PERIOD);
        }
    }
}
