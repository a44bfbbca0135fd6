//! Work for the process's first thread, which would otherwise sleep while the VM starts on another.

use std::sync::OnceLock;
use std::sync::mpsc::{self, Receiver, Sender};

use super::affinity::Elsewhere;

struct Errand {
    work: Box<dyn FnOnce() + Send>,
    is_last: bool,
}

static QUEUE: OnceLock<Sender<Errand>> = OnceLock::new();

/// The duty to run errands.
pub struct Errands(Receiver<Errand>);

impl Errands {
    /// From now on errands are queued. A process can do so once.
    pub fn open() -> Option<Self> {
        let (sender, receiver) = mpsc::channel();
        QUEUE.set(sender).ok().map(|()| Self(receiver))
    }

    /// Runs them in order, until the process ends. To be called just after the thread that starts the VM has been made.
    pub fn serve(self) -> ! {
        // Linux often leaves a new thread on its maker's processor for some milliseconds, which is all of a short run.
        let mut elsewhere = Elsewhere::go();
        for errand in self.0 {
            elsewhere.take_if(|_| errand.is_last);
            (errand.work)();
        }
        unreachable!("the queue is never closed")
    }
}

/// Queues work that only saves time, and is dropped if no thread runs errands.
pub fn offer_errand(work: impl FnOnce() + Send + 'static) {
    if let Some(queue) = QUEUE.get() {
        let _ = queue.send(Errand { work: Box::new(work), is_last: false });
    }
}

/// Runs work that may never end: as the last errand, or else on a new thread.
pub fn spawn_as_last_errand(
    stack_size: bromo_layout::Bytes,
    work: impl FnOnce() + Send + 'static,
) -> std::io::Result<()> {
    let Some(queue) = QUEUE.get() else { return super::spawn(stack_size, work) };
    let _ = queue.send(Errand { work: Box::new(work), is_last: true });
    Ok(())
}
