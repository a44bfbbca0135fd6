//! Work for the process's first thread, which would otherwise sleep while the VM starts on another.

use std::sync::OnceLock;
use std::sync::mpsc::{self, Receiver, Sender};

use bromo_os::Bytes;
use bromo_os::affinity::Affinity;

type Task = Box<dyn FnOnce() + Send>;

struct Queue {
    sender: Sender<Task>,
    /// That of the thread which runs the tasks, as it was at first.
    affinity: Option<Affinity>,
}

static QUEUE: OnceLock<Queue> = OnceLock::new();

/// The receiving end of the queue.
pub struct StartupTasks(Receiver<Task>);

impl StartupTasks {
    /// From now on tasks are queued for the calling thread. A process can do so once.
    pub fn open() -> Option<Self> {
        let (sender, receiver) = mpsc::channel();
        QUEUE.set(Queue { sender, affinity: Affinity::own().ok() }).ok().map(|()| Self(receiver))
    }

    /// Runs them in order, until the process ends.
    pub fn serve(self) -> ! {
        // The thread that starts the VM may be waiting for this processor.
        std::thread::yield_now();
        for task in self.0 {
            task();
        }
        unreachable!("the queue is never closed")
    }
}

/// For the thread that starts the VM: keeps all but the last task off its processor. Linux often leaves a new thread
/// beside its maker for some milliseconds, which is all of a short run.
pub fn send_elsewhere() {
    if let Some(affinity) = QUEUE.get().and_then(|queue| queue.affinity) {
        // It fails if there is no other processor.
        let _ = affinity.without_current().and_then(|others| others.apply());
    }
}

/// Queues work that only saves time, and is dropped if no thread runs the tasks.
pub fn offer(work: impl FnOnce() + Send + 'static) {
    if let Some(queue) = QUEUE.get() {
        let _ = queue.sender.send(Box::new(work));
    }
}

/// Runs work that may never end: as the last task, or else on a new thread.
pub fn run_last(stack_size: Bytes, work: impl FnOnce() + Send + 'static) -> std::io::Result<()> {
    let Some(queue) = QUEUE.get() else { return crate::stack::spawn(stack_size, work) };
    offer(|| {
        if let Some(Err(cause)) = queue.affinity.as_ref().map(Affinity::apply) {
            log::debug!(target: "os+thread", "The first thread cannot return to all of its processors: {cause}");
        }
        work();
    });
    Ok(())
}
