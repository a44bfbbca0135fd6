//! The thread dump of `SIGQUIT` and `jstack`, in the layout that readers of HotSpot's expect.
//!
//! It allocates nothing in the heap, so that it works when that is full.

use std::fmt::{self, Write};

use bromo_engine::stack::stack_trace::Activation;
use bromo_engine::{Handle, Thread, ThreadStatus};
use bromo_jdk::stack::lock_depths::{NO_FRAME, Stack};
use bromo_jdk::{JavaThread, VM_NAME, vm_info};
use bromo_layout::Address;

use super::snapshot::{self, Synchronizers, ThreadState};
use super::{cpu_time, deadlocks};

#[derive(Clone, Copy, Default)]
pub(crate) struct Extras {
    /// The locks of `java.util.concurrent` that each thread owns. Finding them takes a search of the heap.
    pub synchronizers: bool,
    pub allocation: bool,
}

struct Dump<'a> {
    thread: &'a Thread<'a>,
    text: String,
}

/// The local date and time.
fn timestamp() -> String {
    // SAFETY: zero is a valid `tm`, and both pointers are to values on this frame.
    let time = unsafe {
        let mut time: libc::tm = std::mem::zeroed();
        libc::localtime_r(&libc::time(std::ptr::null_mut()), &mut time);
        time
    };
    let date = format!("{}-{:02}-{:02}", time.tm_year + 1900, time.tm_mon + 1, time.tm_mday);
    format!("{date} {:02}:{:02}:{:02}", time.tm_hour, time.tm_min, time.tm_sec)
}

/// What the thread's first line says that it does, and its Java state.
fn activity(state: &ThreadState) -> (&'static str, &'static str) {
    let known = [
        (ThreadStatus::Sleeping, ("waiting on condition", "TIMED_WAITING (sleeping)")),
        (ThreadStatus::Waiting, ("in Object.wait()", "WAITING (on object monitor)")),
        (ThreadStatus::TimedWaiting, ("in Object.wait()", "TIMED_WAITING (on object monitor)")),
        (ThreadStatus::Parked, ("waiting on condition", "WAITING (parking)")),
        (ThreadStatus::TimedParked, ("waiting on condition", "TIMED_WAITING (parking)")),
        (ThreadStatus::Blocked, ("waiting for monitor entry", "BLOCKED (on object monitor)")),
    ];
    let otherwise = if state.awaited_class.is_some() { "in Object.wait()" } else { "runnable" };
    known.into_iter().find(|&(status, _)| state.has_status(status)).map_or((otherwise, "RUNNABLE"), |(_, text)| text)
}

impl Dump<'_> {
    /// Control characters are escaped, so that a name cannot pass for lines of the dump.
    fn name(&self, state: &ThreadState) -> String {
        let name = state.object.get_object(self.thread, self.thread.vm.known().fields.thread_name);
        let escape = |it: char| if it.is_control() { it.escape_default().to_string() } else { it.to_string() };
        name.map(|name| name.to_text(self.thread)).unwrap_or_default().chars().map(escape).collect()
    }

    fn address(&self, object: Handle) -> String {
        format!("{:#018x}", object.address(self.thread).0)
    }

    fn lock(&mut self, verb: &str, object: Handle) -> fmt::Result {
        let mirrored = object.mirrored_class(self.thread).map(|class| format!(" for {class}")).unwrap_or_default();
        writeln!(self.text, "\t- {verb}<{}> (a {}{mirrored})", self.address(object), object.class(self.thread))
    }

    fn heading(&mut self, state: &ThreadState, extras: Extras) -> fmt::Result {
        let (thread, statistics) = (self.thread, &state.data.statistics);
        let is_daemon = JavaThread(state.object).is_daemon(thread);
        let priority = JavaThread(state.object).priority(thread);
        let niceness = bromo_os::thread::niceness(statistics.kernel_id()).unwrap_or_default();
        let cpu = cpu_time::read_clock(state.data, true).unwrap_or_default() as f64 / 1e6;
        let (kernel_id, is_decimal) = (statistics.kernel_id(), bromo_jdk::release().dumps_decimal_ids);
        write!(self.text, "\"{}\" #{} ", self.name(state), state.id)?;
        if is_decimal {
            write!(self.text, "[{kernel_id}] ")?;
        }
        if is_daemon {
            write!(self.text, "daemon ")?;
        }
        write!(self.text, "prio={priority} os_prio={niceness} ")?;
        write!(self.text, "cpu={cpu:.2}ms elapsed={:.2}s ", statistics.age().as_secs_f64())?;
        if extras.allocation {
            write!(self.text, "allocated={}B ", state.allocated.0)?;
        }
        let (doing, java_state) = activity(state);
        let kernel_id = if is_decimal { kernel_id.to_string() } else { format!("{kernel_id:#x}") };
        write!(self.text, "tid={:#018x} nid={kernel_id} ", Address::of(state.data).0)?;
        writeln!(self.text, "{doing}  [{:#018x}]", state.newest_frame.0)?;
        match &state.mounted {
            Some(mounted) => writeln!(self.text, "   Carrying virtual thread #{}", mounted.id),
            None => writeln!(self.text, "   java.lang.Thread.State: {java_state}"),
        }
    }

    fn frame(&mut self, Activation { body, bci }: Activation) -> fmt::Result {
        let module = bromo_jdk::stack::module_label(body.class).map(|module| module + "/").unwrap_or_default();
        let place = match (body.source_file(), body.line_at(bci)) {
            _ if body.flags.is_native() => "Native Method".into(),
            (Some(file), Some(line)) => format!("{file}:{line}"),
            (Some(file), None) => file.to_string(),
            (None, _) => "Unknown Source".into(),
        };
        writeln!(self.text, "\tat {}.{}({module}{place})", body.class, body.method.name)
    }

    fn blocker(&mut self, state: &ThreadState) -> fmt::Result {
        if let Some(class) = state.awaited_class {
            return writeln!(self.text, "\t- waiting on the Class initialization monitor for {class}");
        }
        let Some(blocker) = state.blocker else { return Ok(()) };
        let has_entered = state.monitors.entered.iter().any(|entered| entered.is_same(self.thread, blocker.lock));
        let verb = match state.has_status(ThreadStatus::Blocked) {
            _ if blocker.is_parked => "parking to wait for  ",
            true if has_entered => "waiting to re-lock in wait() ",
            true => "waiting to lock ",
            false => "waiting on ",
        };
        self.lock(verb, blocker.lock)
    }

    fn stack(&mut self, state: &ThreadState) -> fmt::Result {
        let Some(mounted) = &state.mounted else { return self.frames(state.stack(), Some(state)) };
        self.frames(state.stack(), None)?;
        writeln!(self.text, "   Mounted virtual thread #{}", mounted.id)?;
        self.frames(
            Stack {
                activations: &mounted.activations,
                elided: &mounted.elided,
                monitors: &mounted.monitors,
                ..state.stack()
            },
            Some(state),
        )
    }

    /// `state` is given for the frames that are running. Monitors whose frames are not known come last.
    fn frames(&mut self, stack: Stack<'_>, state: Option<&ThreadState>) -> fmt::Result {
        let mut locks = stack.locks();
        let through_jni = state.into_iter().flat_map(|state| &state.monitors.entered_through_jni);
        locks.extend(through_jni.map(|&monitor| (monitor, NO_FRAME)));
        locks.sort_by_key(|&(_, depth)| depth as u32);
        let mut locks = locks.into_iter().peekable();
        for (depth, activation) in (0..).zip(stack.shown()) {
            self.frame(activation)?;
            if let Some(state) = state.filter(|_| depth == 0) {
                self.blocker(state)?;
            }
            while let Some((monitor, _)) = locks.next_if(|&(_, at)| at == depth) {
                self.lock("locked ", monitor)?;
            }
        }
        locks.try_for_each(|(monitor, _)| self.lock("locked ", monitor))
    }

    fn synchronizers(&mut self, state: &ThreadState, all: &[(Handle, Handle)]) -> fmt::Result {
        writeln!(self.text, "\n   Locked ownable synchronizers:")?;
        let owned: Vec<_> = all.iter().filter(|(_, owner)| owner.is_same(self.thread, state.object)).collect();
        if owned.is_empty() {
            writeln!(self.text, "\t- None")?;
        }
        owned.into_iter().try_for_each(|&(synchronizer, _)| self.lock("", synchronizer))
    }

    /// Each thread of the cycle waits for the next.
    fn deadlock(&mut self, cycle: &[&ThreadState]) -> fmt::Result {
        writeln!(self.text, "\nFound one Java-level deadlock:\n=============================")?;
        for (state, owner) in cycle.iter().zip(cycle.iter().cycle().skip(1)) {
            let Some(blocker) = state.blocker else { continue };
            let (address, class) = (self.address(blocker.lock), blocker.lock.class(self.thread));
            let wait = match blocker.is_parked {
                true => format!("waiting for ownable synchronizer {address}, (a {class})"),
                false => format!("waiting to lock monitor {address} (object {address}, a {class})"),
            };
            writeln!(self.text, "\"{}\":\n  {wait},\n  which is held by \"{}\"\n", self.name(state), self.name(owner))?;
        }
        writeln!(self.text, "Java stack information for the threads listed above:\n{}", "=".repeat(51))?;
        cycle.iter().try_for_each(|state| {
            writeln!(self.text, "\"{}\":", self.name(state))?;
            self.stack(state)
        })
    }

    fn all(&mut self, states: &[ThreadState], synchronizers: &[(Handle, Handle)], extras: Extras) -> fmt::Result {
        let (version, mode) = (&bromo_jdk::jdk().settings.version, vm_info(self.thread.vm));
        writeln!(self.text, "{}\nFull thread dump {VM_NAME} ({version} {mode}):\n", timestamp())?;
        for state in states {
            self.heading(state, extras)?;
            self.stack(state)?;
            if extras.synchronizers {
                self.synchronizers(state, synchronizers)?;
            }
            writeln!(self.text)?;
        }
        let cycles = deadlocks::find(self.thread, states, false);
        cycles.iter().try_for_each(|cycle| self.deadlock(cycle))?;
        match cycles.len() {
            0 => Ok(()),
            1 => writeln!(self.text, "\nFound 1 deadlock.\n"),
            count => writeln!(self.text, "\nFound {count} deadlocks.\n"),
        }
    }
}

pub(crate) fn thread_dump(thread: &mut Thread, extras: Extras) -> String {
    thread.scope(|thread| {
        let synchronizers = if extras.synchronizers { Synchronizers::find().owned(thread) } else { Vec::new() };
        let states = snapshot::of_all(thread, true);
        // No safepoint comes from here on, so an object has one address throughout.
        let mut dump = Dump { thread, text: String::new() };
        dump.all(&states, &synchronizers, extras).expect("a string takes any text");
        dump.text
    })
}
