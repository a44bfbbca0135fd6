//! Classes that are loaded.

use bromo_engine::Thread;

use crate::event::Event;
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
