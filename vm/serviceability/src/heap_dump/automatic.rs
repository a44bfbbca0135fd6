//! The heap dumps that options ask for: at an `OutOfMemoryError`, and around full collections.

use std::path::PathBuf;
use std::sync::atomic::AtomicU32;
use std::sync::atomic::Ordering::Relaxed;

use bromo_engine::Thread;
use bromo_engine::execution::crash::expand_process_id;
use bromo_engine::heap_search::HeapView;
use bromo_jdk::jdk;
use bromo_runtime::events::FullCollection;
use flate2::Compression;

use super::Request;
use crate::flags;
use crate::output::{print, print_unblocked};

/// Each dump after the first has a number at the end of its name.
fn next_request() -> Request {
    static COUNT: AtomicU32 = AtomicU32::new(0);
    let settings = &jdk().settings;
    let pattern = flags::text("HeapDumpPath", &settings.on_out_of_memory.dump_path);
    let level = flags::number("HeapDumpGzipLevel", settings.heap_dump_gzip_level);
    let mut path = PathBuf::from(expand_process_id(&pattern));
    if pattern.is_empty() || path.is_dir() {
        path.push(expand_process_id(if level == 0 { "java_pid%p.hprof" } else { "java_pid%p.hprof.gz" }));
    }
    if let number @ 1.. = COUNT.fetch_add(1, Relaxed) {
        path.as_mut_os_string().push(format!(".{number}"));
    }
    Request { compression: (level != 0).then(|| Compression::new(level)), ..Request::new(path) }
}

pub(crate) fn at_out_of_memory(thread: &mut Thread, error: &str) {
    if flags::switch("HeapDumpOnOutOfMemoryError", jdk().settings.on_out_of_memory.dumps_heap) {
        let request = next_request();
        print(thread, &format!("{error}\n{}", request.announcement()));
        let outcome = super::write(thread, &request).unwrap_or_else(|cause| cause);
        print(thread, &format!("{outcome}\n"));
    }
}

pub(crate) fn at_full_collection(heap: &HeapView<'_>, event: FullCollection) {
    static COUNT: AtomicU32 = AtomicU32::new(0);
    let dumps = jdk().settings.full_collection_dumps;
    let is_wanted = match event {
        FullCollection::After => flags::switch("HeapDumpAfterFullGC", dumps.after),
        FullCollection::Before => flags::switch("HeapDumpBeforeFullGC", dumps.before),
    };
    let limit = flags::number("FullGCHeapDumpLimit", dumps.limit);
    if !is_wanted || (1..=COUNT.load(Relaxed)).contains(&limit) {
        return;
    }
    COUNT.fetch_add(1, Relaxed);
    let request = next_request();
    print_unblocked(&request.announcement());
    let outcome = super::write_in_pause(heap, &request).unwrap_or_else(|cause| cause);
    print_unblocked(&format!("{outcome}\n"));
}
