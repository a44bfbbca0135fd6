//! A program that embeds the VM can subscribe to its events.

use std::sync::Mutex;

use bromo::engine::{JavaResult, Options, Parts, Thread, Vm};
use bromo::gc::{AdaptiveDirector, HeapOptions, RegionCollector};
use bromo::installation::Installation;
use bromo::jdk::{self, Jdk, Settings};
use bromo::layout::Bytes;
use bromo::runtime::{Cause, Runtime};

static HEARD: Mutex<Vec<String>> = Mutex::new(Vec::new());

fn hear(event: String) {
    HEARD.lock().unwrap().push(event);
}

fn take_heard() -> Vec<String> {
    std::mem::take(&mut HEARD.lock().unwrap())
}

fn start() -> Thread<'static> {
    let installed = Installation::find(&bromo::Environment::of_process(), jdk::SUPPORTED_RELEASES).unwrap();
    let heap = HeapOptions::new(Bytes::mib(64), 1);
    let parts = Parts {
        options: Options::default(),
        library: Jdk::open(Settings::new(installed.home, installed.feature_release)).unwrap(),
        collector: Box::new(RegionCollector::new(heap, Box::new(AdaptiveDirector)).unwrap()),
        archive: None,
        compiler: None,
    };
    let subscribe = |vm: &'static Vm| {
        vm.events().heap_started.subscribe(|heap| hear(format!("a heap of {} MiB", heap.maximum.0 >> 20)));
        vm.events().class_loaded.subscribe(|loaded| {
            if loaded.class.name.is("java/lang/Object") {
                hear(format!("loaded {}", loaded.class));
            }
        });
        Ok(())
    };
    let mut thread = Vm::start_with(parts, subscribe).unwrap();
    jdk::boot(&mut thread).unwrap();
    thread
}

fn run_thread(thread: &mut Thread, name: &str) -> JavaResult<()> {
    let (class, name) = (thread.boot_class("java/lang/Thread")?, thread.new_string(name)?);
    let object = thread.construct(class, "(Ljava/lang/String;)V", &[name.into()])?;
    for name in ["start", "join"] {
        let method = thread.method(class, name, "()V")?;
        thread.call(method, &[object.into()])?;
    }
    Ok(())
}

fn current_name(thread: &mut Thread) -> String {
    let class = thread.boot_class("java/lang/Thread").unwrap();
    let current = thread.call_static(class, "currentThread", "()Ljava/lang/Thread;", &[]).unwrap();
    let get_name = thread.method(class, "getName", "()Ljava/lang/String;").unwrap();
    thread.call(get_name, &[current]).unwrap().object().unwrap().to_text(thread)
}

/// A process has one VM, so this is one test.
#[test]
fn subscribers_hear_of_a_start_a_collection_a_thread_and_a_full_heap() {
    let thread = &mut start();
    assert_eq!(take_heard(), ["loaded java.lang.Object", "a heap of 64 MiB"]);

    let (vm, events) = (thread.vm, thread.vm.events());
    let around = vm.subscribe_to_full_collections(|_, event| hear(format!("{event:?}")));
    let pauses = events.pause_ended.subscribe(|ended| hear(format!("{:?}: {}", ended.pause.kind, ended.pause.cause)));
    let safepoints = events.safepoint_ended.subscribe(|_| hear("safepoint".into()));
    thread.collect(Cause::Explicit);
    assert_eq!(take_heard(), ["Before", "Full: System.gc()", "After", "safepoint"]);

    events.full_collection.unsubscribe(around);
    events.pause_ended.unsubscribe(pauses);
    events.safepoint_ended.unsubscribe(safepoints);
    thread.collect(Cause::Explicit);
    assert_eq!(take_heard(), [""; 0]);

    vm.thread_events.thread_started.subscribe(|thread, _| hear(format!("{} started", current_name(thread))));
    vm.thread_events.thread_ended.subscribe(|thread, _| hear(format!("{} ended", current_name(thread))));
    run_thread(thread, "worker").unwrap();
    let mut heard = take_heard();
    // The library's own threads may be starting too.
    heard.retain(|event| event.starts_with("worker"));
    assert_eq!(heard, ["worker started", "worker ended"]);

    vm.thread_events.out_of_memory.subscribe(|_, event| hear(event.message.clone()));
    let object = thread.boot_class("java/lang/Object").unwrap();
    assert!(thread.new_array_of(object, 1 << 26).is_err());
    assert!(take_heard().contains(&"Java heap space".to_owned()));
}
