//! How an event gets from its publisher to its subscribers.

use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::Relaxed};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use crate::unwinding::without_unwinding;

/// Names one subscription, so that it can be ended. Dropping it leaves the subscriber in place.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Subscription(u64);

type List<F> = Arc<[(Subscription, Arc<F>)]>;

/// A list of callbacks of type `F`. It is copied on each change, so no lock is held while one of them runs.
pub struct Subscribers<F: ?Sized> {
    has_any: AtomicBool,
    list: Mutex<Option<List<F>>>,
}

impl<F: ?Sized> Subscribers<F> {
    pub const fn new() -> Self {
        Self { has_any: AtomicBool::new(false), list: Mutex::new(None) }
    }

    #[inline]
    pub fn is_empty(&self) -> bool {
        !self.has_any.load(Relaxed)
    }

    pub fn add(&self, subscriber: Arc<F>) -> Subscription {
        static NEXT: AtomicU64 = AtomicU64::new(0);
        let subscription = Subscription(NEXT.fetch_add(1, Relaxed));
        self.change(|list| list.push((subscription, subscriber)));
        subscription
    }

    /// A call of `for_each` that has already begun may still reach the subscriber.
    pub fn remove(&self, subscription: Subscription) {
        self.change(|list| list.retain(|&(other, _)| other != subscription));
    }

    /// In the order in which they were added.
    pub fn for_each(&self, mut call: impl FnMut(&F)) {
        let Some(list) = self.lock().clone() else { return };
        without_unwinding(|| list.iter().for_each(|(_, subscriber)| call(subscriber)));
    }

    fn change(&self, change: impl FnOnce(&mut Vec<(Subscription, Arc<F>)>)) {
        let mut current = self.lock();
        let mut list = current.as_deref().unwrap_or_default().to_vec();
        change(&mut list);
        self.has_any.store(!list.is_empty(), Relaxed);
        *current = Some(list.into());
    }

    fn lock(&self) -> MutexGuard<'_, Option<List<F>>> {
        self.list.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl<F: ?Sized> Default for Subscribers<F> {
    fn default() -> Self {
        Self::new()
    }
}

/// A type of event. It lets a channel, which lives as long as the VM, carry events that borrow from their publisher.
pub trait Event {
    type Borrowed<'a>;
}

type Subscriber<E> = dyn for<'a> Fn(&<E as Event>::Borrowed<'a>) + Send + Sync;

/// Carries the events of one type.
pub struct Channel<E: Event>(Subscribers<Subscriber<E>>);

impl<E: Event> Channel<E> {
    pub const fn new() -> Self {
        Self(Subscribers::new())
    }

    /// Calls `subscriber` for each event from now on. The [module](super) says what it may do.
    pub fn subscribe(&self, subscriber: impl for<'a> Fn(&E::Borrowed<'a>) + Send + Sync + 'static) -> Subscription {
        self.0.add(Arc::new(subscriber))
    }

    /// An event that is being published meanwhile may still reach the subscriber.
    pub fn unsubscribe(&self, subscription: Subscription) {
        self.0.remove(subscription);
    }

    #[inline]
    pub fn has_subscribers(&self) -> bool {
        !self.0.is_empty()
    }

    /// Without a subscriber this is one load and a branch, and `event` is not called.
    #[inline]
    pub fn publish<'a>(&self, event: impl FnOnce() -> E::Borrowed<'a>) {
        if self.has_subscribers() {
            self.deliver(event);
        }
    }

    #[cold]
    #[inline(never)]
    fn deliver<'a>(&self, event: impl FnOnce() -> E::Borrowed<'a>) {
        let event = event();
        self.0.for_each(|subscriber| subscriber(&event));
    }
}

impl<E: Event> Default for Channel<E> {
    fn default() -> Self {
        Self::new()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    struct Word<'a>(&'a str);

    impl Event for Word<'static> {
        type Borrowed<'a> = Word<'a>;
    }

    #[test]
    fn an_event_is_built_only_while_it_has_subscribers() {
        let channel = Channel::<Word>::new();
        let mut built = 0;
        let mut publish = || {
            channel.publish(|| {
                built += 1;
                Word("word")
            });
        };
        publish();
        let subscription = channel.subscribe(|_| {});
        publish();
        channel.unsubscribe(subscription);
        publish();
        assert_eq!(built, 1);
    }

    #[test]
    fn subscribers_are_called_in_order_and_may_subscribe_others() {
        static CHANNEL: Channel<Word> = Channel::new();
        static HEARD: Mutex<Vec<String>> = Mutex::new(Vec::new());
        fn hear(who: &str, word: &Word<'_>) {
            HEARD.lock().unwrap().push(format!("{who} {}", word.0));
        }

        let first = CHANNEL.subscribe(|word| {
            hear("first", word);
            CHANNEL.subscribe(|word| hear("third", word));
        });
        CHANNEL.subscribe(|word| hear("second", word));
        let borrowed = String::from("a");
        CHANNEL.publish(|| Word(&borrowed));
        CHANNEL.unsubscribe(first);
        CHANNEL.publish(|| Word("b"));
        assert_eq!(*HEARD.lock().unwrap(), ["first a", "second a", "second b", "third b"]);
    }
}
