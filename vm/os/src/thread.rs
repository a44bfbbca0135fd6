//! The operating system's threads: starting them, their stacks, names and clocks.

use std::ffi::{c_int, c_void};
use std::mem::MaybeUninit;
use std::sync::LazyLock;
use std::time::Duration;
use std::{fs, io};

use crate::error::{check, check_returned};
use crate::tracking::{self, Purpose};
use crate::{Address, Bytes, Range, clock};

/// A thread's id in the kernel, as `top` shows it. Unlike a `pthread_t`, it is harmless once its thread has ended.
pub type KernelId = i32;

/// Under `ulimit -s unlimited`, the stack of a process's first thread would grow until the memory is gone.
const LARGEST_FIRST_STACK: Bytes = Bytes::mib(64);
const LONGEST_NAME: usize = 15;
const LOWEST_PRIORITY: c_int = 19;

/// The calling thread's. A signal handler may call this.
pub fn current_id() -> KernelId {
    // SAFETY: the call takes no arguments, and cannot fail.
    unsafe { libc::gettid() }
}

/// What the C library takes out of each thread's stack for thread-local variables. A host may have many.
pub fn thread_locals_size() -> Bytes {
    unsafe extern "C" fn add(module: *mut libc::dl_phdr_info, _: usize, total: *mut c_void) -> c_int {
        // SAFETY: the system passes a module's record, with its headers.
        let headers = unsafe { std::slice::from_raw_parts((*module).dlpi_phdr, (*module).dlpi_phnum.into()) };
        let sizes = headers.iter().filter(|header| header.p_type == libc::PT_TLS).map(|header| header.p_memsz);
        // SAFETY: it is the pointer that is given below.
        unsafe { *total.cast::<u64>() += sizes.sum::<u64>() };
        0
    }

    static SIZE: LazyLock<Bytes> = LazyLock::new(|| {
        let mut total = 0u64;
        // SAFETY: the callback is done with the pointer when this returns.
        unsafe { libc::dl_iterate_phdr(Some(add), (&raw mut total).cast()) };
        Bytes(total as usize)
    });
    *SIZE
}

/// Calls `work` with the attributes of a thread, which `initialize` has filled in.
///
/// # Safety
/// `initialize` does so whenever it returns zero.
unsafe fn with_attributes<R>(
    initialize: impl FnOnce(*mut libc::pthread_attr_t) -> c_int,
    work: impl FnOnce(&mut libc::pthread_attr_t) -> io::Result<R>,
) -> io::Result<R> {
    let mut attributes = MaybeUninit::uninit();
    check_returned(initialize(attributes.as_mut_ptr()))?;
    // SAFETY: the caller's contract.
    let result = work(unsafe { attributes.assume_init_mut() });
    // SAFETY: they are not used again. On Linux the call always succeeds.
    unsafe { libc::pthread_attr_destroy(attributes.as_mut_ptr()) };
    result
}

/// Has [`tracking`] know the calling thread's stack while `work` runs.
pub fn with_stack_tracked(work: impl FnOnce()) {
    let stack = tracking::is_enabled().then(current_stack).and_then(Result::ok);
    if let Some(stack) = stack {
        tracking::note(Purpose::Stack, stack);
    }
    work();
    if let Some(stack) = stack {
        tracking::forget(stack.start);
    }
}

/// Starts a detached thread that calls `work(value)`. If there is no thread to be had, it gives `value` back.
///
/// `stack_size` includes [`thread_locals_size`]. A panic that leaves `work` aborts the process. Rust's own threads would
/// each add a signal stack and its guard: two more mappings and four system calls.
pub fn spawn<T: Send + 'static>(stack_size: Bytes, value: T, work: fn(T)) -> Result<(), (io::Error, T)> {
    extern "C" fn start<T>(job: *mut c_void) -> *mut c_void {
        // SAFETY: `spawn` passed this box, and gave it up.
        let (value, work) = *unsafe { Box::from_raw(job.cast::<(T, fn(T))>()) };
        with_stack_tracked(|| work(value));
        std::ptr::null_mut()
    }

    let job = Box::into_raw(Box::new((value, work)));
    // SAFETY: the attributes are initialised, and `start` takes a job of this type.
    let create = |attributes: &mut libc::pthread_attr_t| unsafe {
        check_returned(libc::pthread_attr_setstacksize(attributes, stack_size.0))?;
        check_returned(libc::pthread_attr_setdetachstate(attributes, libc::PTHREAD_CREATE_DETACHED))?;
        check_returned(libc::pthread_create(&mut 0, attributes, start::<T>, job.cast()))
    };
    // SAFETY: that is the job of `pthread_attr_init`.
    let outcome = unsafe { with_attributes(|attributes| libc::pthread_attr_init(attributes), create) };
    // SAFETY: no thread has taken the job.
    outcome.map_err(|cause| (cause, unsafe { Box::from_raw(job) }.0))
}

/// A function that a thread calls as it ends, after Rust has dropped its thread-local values. Unlike their destructors,
/// it is not called when the process exits.
pub struct EndHook(libc::pthread_key_t);

impl EndHook {
    /// A process can make only some hundreds of these.
    pub fn new(hook: extern "C" fn(*mut c_void)) -> io::Result<Self> {
        let mut key = 0;
        // SAFETY: the call only fills the key, and the hook is safe for any argument.
        check_returned(unsafe { libc::pthread_key_create(&mut key, Some(hook)) }).map(|()| Self(key))
    }

    /// Has the calling thread call it with `value`, unless that is null.
    pub fn arm(&self, value: Address) -> io::Result<()> {
        // SAFETY: the key is valid, and the hook is safe for any argument.
        check_returned(unsafe { libc::pthread_setspecific(self.0, value.as_ptr()) })
    }
}

/// The calling thread's stack, without its guard.
pub fn current_stack() -> io::Result<Range> {
    let read = |attributes: &mut libc::pthread_attr_t| {
        let (mut start, mut size) = (std::ptr::null_mut(), 0);
        // SAFETY: the attributes are initialised, and the call only fills the other two.
        check_returned(unsafe { libc::pthread_attr_getstack(attributes, &mut start, &mut size) })?;
        Ok(Range::new(Address::of(start), Bytes(size)))
    };
    // SAFETY: `pthread_getattr_np` initialises the attributes.
    let stack = unsafe { with_attributes(|into| libc::pthread_getattr_np(libc::pthread_self(), into), read) }?;
    if stack.size() > LARGEST_FIRST_STACK && current_id().cast_unsigned() == std::process::id() {
        return Ok(Range { start: stack.end - LARGEST_FIRST_STACK, end: stack.end });
    }
    Ok(stack)
}

/// Shows the calling thread's name to tools such as `top`. The kernel keeps the first 15 bytes.
pub fn set_name(name: &[u8]) -> io::Result<()> {
    let length = name.len().min(LONGEST_NAME);
    let mut terminated = [0; LONGEST_NAME + 1];
    terminated[..length].copy_from_slice(&name[..length]);
    // SAFETY: the call only reads the name, which is terminated.
    check(unsafe { libc::prctl(libc::PR_SET_NAME, terminated.as_ptr()) })
}

/// The name that the kernel has for a thread of this process.
pub fn name(thread: KernelId) -> io::Result<String> {
    let line = fs::read(format!("/proc/self/task/{thread}/comm"))?;
    Ok(String::from_utf8_lossy(line.strip_suffix(b"\n").unwrap_or(&line)).into_owned())
}

/// All threads of this process, including those that native code has started.
pub fn all() -> io::Result<Vec<KernelId>> {
    let tasks = fs::read_dir("/proc/self/task")?.flatten();
    Ok(tasks.filter_map(|task| task.file_name().to_str()?.parse().ok()).collect())
}

/// How long a thread of this process has run, in its own code and in the kernel. It fails if there is no such thread.
pub fn cpu_time(thread: KernelId) -> io::Result<Duration> {
    read_clock(thread, 0b110)
}

/// The same without the time in the kernel.
pub fn user_time(thread: KernelId) -> io::Result<Duration> {
    read_clock(thread, 0b101)
}

/// Linux makes the clock of a thread from its id and three bits for the kind.
fn read_clock(thread: KernelId, kind: libc::clockid_t) -> io::Result<Duration> {
    if !(1..=KernelId::MAX >> 3).contains(&thread) {
        return Err(io::ErrorKind::InvalidInput.into());
    }
    clock::read(!thread << 3 | kind).map(|nanos| Duration::from_nanos(nanos as u64))
}

/// From -20, for the highest priority, to 19.
pub fn niceness(thread: KernelId) -> io::Result<i32> {
    // SAFETY: the call takes no pointers. Unlike the C library's function, it returns 20 less the value, so never -1.
    let biased = unsafe { libc::syscall(libc::SYS_getpriority, libc::PRIO_PROCESS, thread) } as c_int;
    check(biased).map(|()| 20 - biased)
}

/// Gives the calling thread, and those that it starts, the lowest priority.
pub fn lower_priority() -> io::Result<()> {
    // SAFETY: the call takes no pointers.
    check(unsafe { libc::setpriority(libc::PRIO_PROCESS, 0, LOWEST_PRIORITY) })
}

#[cfg(test)]
mod tests {
    use std::sync::mpsc::{self, Sender};

    use super::*;

    #[test]
    fn a_new_thread_has_the_stack_the_name_and_the_priority_that_were_asked_for() {
        fn describe(reply: Sender<(Bytes, String, i32)>) {
            set_name(b"a name that is too long").unwrap();
            lower_priority().unwrap();
            let id = current_id();
            reply.send((current_stack().unwrap().size(), name(id).unwrap(), niceness(id).unwrap())).unwrap();
        }

        let (sender, receiver) = mpsc::channel();
        spawn(Bytes::mib(40), sender, describe).unwrap();
        assert_eq!(receiver.recv().unwrap(), (Bytes::mib(40), "a name that is ".into(), 19));
    }

    #[test]
    fn a_thread_that_cannot_start_gives_its_value_back() {
        for size in [Bytes(1), Bytes(1 << 62)] {
            assert_eq!(spawn(size, "value", drop).unwrap_err().1, "value");
        }
    }

    #[test]
    fn only_a_live_thread_has_a_clock() {
        assert!(all().unwrap().contains(&current_id()));
        assert!(cpu_time(current_id()).unwrap() > Duration::ZERO);
        for id in [0, -1, KernelId::MIN, KernelId::MAX, KernelId::MAX >> 3] {
            assert!(cpu_time(id).is_err() && user_time(id).is_err(), "{id}");
        }
    }
}
