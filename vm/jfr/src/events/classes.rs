//! Classes that come and go.

use bromo_engine::Thread;

use crate::event::Event;
use crate::recorder::Recorder;
use crate::settings::Kind;

pub(super) fn follow(thread: &mut Thread) {
    thread.vm.thread_events.class_defined.subscribe(|thread, defined| {
        let (class, loader) = (defined.class, defined.class.loader);
        if let Some(event) = Event::now(Kind::ClassDefine) {
            event.commit(thread, fields! { definedClass: class, definingClassLoader: loader });
        }
        if let Some(event) = Event::now(Kind::ClassLoad) {
            event.commit(
                thread,
                fields! { loadedClass: class, definingClassLoader: loader, initiatingClassLoader: loader },
            );
        }
    });
}

pub(super) fn follow_unloading(thread: &mut Thread) {
    thread.vm.events.class_unloaded.subscribe(|unloaded| {
        let class = unloaded.class;
        if let Some(event) = Event::now(Kind::ClassUnload) {
            event.commit_without_heap(fields! { unloadedClass: class, definingClassLoader: class.loader });
            // The event may have named its loader for the first time.
            Recorder::note_unloaded(class);
        }
    });
}
