//! Work for the process's first thread, which would otherwise sleep while the VM starts on another.

use std::sync::OnceLock;
use std::sync::mpsc::{self, Receiver, Sender};

type Errand = Box<dyn FnOnce() + Send>;

static QUEUE: OnceLock<Sender<Errand>> = OnceLock::new();

/// The duty to run errands.
pub struct Errands(Receiver<Errand>);

impl Errands {
    /// From now on errands are queued. A process can do so once.
    pub fn open() -> Option<Self> {
        let (sender, receiver) = mpsc::channel();
        QUEUE.set(sender).ok().map(|()| Self(receiver))
    }

    /// Runs them in order, until the process ends.
    pub fn serve(self) -> ! {
        self.0.into_iter().for_each(|errand| errand());
        unreachable!("the queue is never closed")
    }
}

/// Queues work that only saves time, and is dropped if no thread runs errands.
pub fn offer_errand(work: impl FnOnce() + Send + 'static) {
    if let Some(queue) = QUEUE.get() {
        let _ = queue.send(Box::new(work));
    }
}

/// Runs work that may never end: as the last errand, or else on a new thread.
pub fn spawn_as_last_errand(
    stack_size: bromo_layout::Bytes,
    work: impl FnOnce() + Send + 'static,
) -> std::io::Result<()> {
    if QUEUE.get().is_none() {
        return super::spawn(stack_size, work);
    }
    offer_errand(work);
    Ok(())
}
