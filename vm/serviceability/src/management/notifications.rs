//! The thread that calls the listeners of the memory beans. It starts with the first listener or threshold.

use std::collections::VecDeque;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;
use std::time::Duration;

use bromo_engine::errors::Error;
use bromo_engine::{Handle, JavaResult, Thread};
use bromo_jdk::{launch, threads};
use parking_lot::{Condvar, Mutex};

use super::collections;
use super::gc_statistics::Collection;
use super::pools::{Manager, Pool, Sample};
use super::thresholds::{self, Gauge};

/// How often usage thresholds are checked between pauses.
const PERIOD: Duration = Duration::from_millis(50);

struct Inbox {
    has_thread: bool,
    collections: VecDeque<Collection>,
}

static INBOX: Mutex<Inbox> = Mutex::new(Inbox { has_thread: false, collections: VecDeque::new() });
static CHANGED: Condvar = Condvar::new();
static HAS_LISTENERS: [AtomicBool; Manager::COUNT] = [const { AtomicBool::new(false) }; _];

pub(super) fn post(collection: &Collection) {
    let mut inbox = INBOX.lock();
    if inbox.has_thread {
        inbox.collections.push_back(*collection);
        CHANGED.notify_one();
    }
}

/// Has the thread look at the thresholds, after starting it if need be.
pub(super) fn wake(thread: &mut Thread) -> JavaResult<()> {
    let mut inbox = INBOX.lock();
    inbox.has_thread = inbox.has_thread || bromo_threads::spawn(thread.vm.options.stack_size, serve).is_ok();
    CHANGED.notify_one();
    let has_thread = inbox.has_thread;
    drop(inbox);
    if has_thread {
        Ok(())
    } else {
        Err(thread.throw(Error::OUT_OF_MEMORY, "unable to create the notification thread"))
    }
}

/// `None` if it is only time to look at the usage.
fn next() -> Option<Collection> {
    let mut inbox = INBOX.lock();
    if inbox.collections.is_empty() {
        if thresholds::watches_usage() {
            CHANGED.wait_for(&mut inbox, PERIOD);
        } else {
            CHANGED.wait(&mut inbox);
        }
    }
    inbox.collections.pop_front()
}

fn serve() {
    let mut thread = Thread::attach_patiently();
    loop {
        let collection = thread.blocked(next);
        thread.scope(|thread| {
            if deliver(thread, collection.as_ref()).is_err() {
                log::info!(target: "gc", "A notification was lost: {}", launch::describe_exception(thread));
            }
        });
    }
}

fn check_usage(thread: &mut Thread, sample: &Sample) -> JavaResult<()> {
    Pool::all().iter().try_for_each(|&pool| thresholds::check(thread, Gauge::Usage, pool, sample[pool]))
}

fn deliver(thread: &mut Thread, collection: Option<&Collection>) -> JavaResult<()> {
    threads::attach_service(thread, "Notification Thread")?;
    let Some(collection) = collection else {
        // With a pause waiting to be told of, this reading would come before older ones.
        let (now, is_newest) = (Sample::now(thread), INBOX.lock().collections.is_empty());
        return if is_newest { check_usage(thread, &now) } else { Ok(()) };
    };
    check_usage(thread, &collection.before)?;
    check_usage(thread, &collection.after)?;
    for &pool in Pool::all().iter().filter(|pool| pool.is_collected_by(&collection.event)) {
        thresholds::check(thread, Gauge::Collection, pool, collection.after[pool])?;
    }
    match Manager::of_pause(collection.event.pause.kind) {
        Some(manager) if HAS_LISTENERS[manager as usize].load(Relaxed) => {
            collections::announce(thread, manager, collection)
        }
        _ => Ok(()),
    }
}

entries! {
    fn SetGCNotificationEnabled(thread, manager: Handle<'s>, is_enabled: bool) -> () {
        HAS_LISTENERS[Manager::of(thread, manager)? as usize].store(is_enabled, Relaxed);
        wake(thread)
    }
}
