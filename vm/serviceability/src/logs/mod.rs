//! Turns events into the lines of `-Xlog`, `-verbose` and run records, and hands those to the `log` crate.
//!
//! A channel gets a subscriber only while the logger wants one of its lines, so other events are never built.

pub(crate) mod code;
mod heap;

use bromo_engine::Vm;
use bromo_runtime::events::{Channel, Event, Events, SafepointEnded, Subscription};
use log::Level::{self, Info};
use parking_lot::Mutex;

/// Subscribes to the events that the logger wants, and to no others. Call it whenever the logger's selection has
/// changed. It does nothing before there is a VM.
pub fn follow_configuration() {
    static SUBSCRIPTIONS: Mutex<Vec<Option<Subscription>>> = Mutex::new(Vec::new());
    let Some(vm) = Vm::try_get() else { return };
    let mut subscriptions = SUBSCRIPTIONS.lock();
    let mut update = Update { previous: std::mem::take(&mut *subscriptions).into_iter(), current: &mut subscriptions };
    follow_threads_and_classes(&mut update, &vm.events);
    heap::follow(&mut update, &vm.events);
    code::follow(&mut update, &vm.events);
}

/// One pass over the channels, which come in the same order each time.
struct Update<'a> {
    previous: std::vec::IntoIter<Option<Subscription>>,
    current: &'a mut Vec<Option<Subscription>>,
}

impl Update<'_> {
    /// `write` logs under each of `tags`, at `level` or a finer one.
    fn follow<E: Event>(
        &mut self,
        channel: &Channel<E>,
        level: Level,
        tags: &[&str],
        write: impl for<'a> Fn(&E::Borrowed<'a>) + Send + Sync + 'static,
    ) {
        let is_wanted = tags.iter().any(|&tags| log::log_enabled!(target: tags, level));
        let subscription = match (self.previous.next().flatten(), is_wanted) {
            (None, true) => Some(channel.subscribe(write)),
            (Some(subscription), false) => {
                channel.unsubscribe(subscription);
                None
            }
            (unchanged, _) => unchanged,
        };
        self.current.push(subscription);
    }
}

fn follow_threads_and_classes(update: &mut Update<'_>, events: &Events) {
    update.follow(&events.safepoint_ended, Info, &["safepoint"], safepoint);
    update.follow(&events.class_loaded, Info, &["class+load"], |loaded| {
        log::info!(target: "class+load", "{} source: {}", loaded.class, loaded.source);
    });
    update.follow(&events.class_initializing, Info, &["class+init"], |initializing| {
        log::info!(target: "class+init", "Initializing {}", initializing.class);
    });
    update.follow(&events.class_redefined, Info, &["class+redefine"], |redefined| {
        log::info!(target: "class+redefine", "redefined {}", redefined.class);
    });
    update.follow(&events.class_unloaded, Info, &["class+unload"], |unloaded| {
        log::info!(target: "class+unload", "unloading class {}", unloaded.class);
    });
}

fn safepoint(&SafepointEnded { requested, reached, end, since_previous }: &SafepointEnded) {
    log::info!(
        target: "safepoint",
        "Safepoint \"StopTheWorld\", Time since last: {} ns, Reaching safepoint: {} ns, At safepoint: {} ns, Total: {} ns",
        since_previous.as_nanos(),
        (reached - requested).as_nanos(),
        (end - reached).as_nanos(),
        (end - requested).as_nanos(),
    );
}
