//! Operating-system threads and their stacks.

use std::io;
use std::mem::MaybeUninit;
use std::sync::LazyLock;

use bromo_layout::address_space::Range;
use bromo_layout::{Address, Bytes};

use super::stack::NATIVE_RESERVE;

/// Under `ulimit -s unlimited`, the stack of a process's first thread would grow until the memory is gone.
const LARGEST_FIRST_STACK: Bytes = Bytes::mib(64);

/// The C library takes a thread's static thread-local variables out of its stack, and a host may have many.
static THREAD_LOCALS: LazyLock<Bytes> = LazyLock::new(|| {
    unsafe extern "C" fn add(module: *mut libc::dl_phdr_info, _: usize, total: *mut libc::c_void) -> libc::c_int {
        // SAFETY: the system passes a module's record, with its headers, and the pointer that is given below.
        unsafe {
            let headers = std::slice::from_raw_parts((*module).dlpi_phdr, (*module).dlpi_phnum.into());
            let sizes = headers.iter().filter(|header| header.p_type == libc::PT_TLS).map(|header| header.p_memsz);
            *total.cast::<u64>() += sizes.sum::<u64>();
        }
        0
    }
    let mut total = 0u64;
    // SAFETY: the callback is done with the pointer when this returns.
    unsafe { libc::dl_iterate_phdr(Some(add), (&raw mut total).cast()) };
    Bytes(total as usize)
});

/// The size of a stack that has room for `stack_size` of Java frames.
pub fn whole_stack_size(stack_size: Bytes) -> Bytes {
    (stack_size.clamp(Bytes::kib(64), Bytes::mib(1 << 14)) + NATIVE_RESERVE + *THREAD_LOCALS).align_up(Bytes::PAGE)
}

/// Starts a detached thread with room for `stack_size` of Java frames. It is not yet attached.
///
/// Rust's own threads would each add a signal stack and its guard: two more mappings and four system calls.
pub fn spawn(stack_size: Bytes, work: impl FnOnce() + Send + 'static) -> io::Result<()> {
    spawn_with(stack_size, work, |work| work()).map_err(|(cause, _)| cause)
}

/// The same, but gives `value` back if there is no thread to be had.
pub fn spawn_with<T: Send + 'static>(stack_size: Bytes, value: T, work: fn(T)) -> Result<(), (io::Error, T)> {
    extern "C" fn start<T>(job: *mut libc::c_void) -> *mut libc::c_void {
        // SAFETY: `spawn_with` passed this box, and gave it up.
        let (value, work) = *unsafe { Box::from_raw(job.cast::<(T, fn(T))>()) };
        work(value);
        std::ptr::null_mut()
    }

    let size = whole_stack_size(stack_size);
    let job = Box::into_raw(Box::new((value, work)));
    let (mut attributes, mut id) = (MaybeUninit::uninit(), MaybeUninit::uninit());
    // SAFETY: the attributes are initialised first, and the job is freed here only if no thread took it.
    unsafe {
        libc::pthread_attr_init(attributes.as_mut_ptr());
        libc::pthread_attr_setstacksize(attributes.as_mut_ptr(), size.0);
        libc::pthread_attr_setdetachstate(attributes.as_mut_ptr(), libc::PTHREAD_CREATE_DETACHED);
        let status = libc::pthread_create(id.as_mut_ptr(), attributes.as_ptr(), start::<T>, job.cast());
        libc::pthread_attr_destroy(attributes.as_mut_ptr());
        if status != 0 {
            return Err((io::Error::from_raw_os_error(status), Box::from_raw(job).0));
        }
    }
    Ok(())
}

/// The calling thread's stack, without its guard.
pub(super) fn current_stack() -> io::Result<Range> {
    let (mut attributes, mut start, mut size) = (MaybeUninit::uninit(), std::ptr::null_mut(), 0);
    // SAFETY: the attributes are read only once `pthread_getattr_np` has filled them in.
    unsafe {
        let status = libc::pthread_getattr_np(libc::pthread_self(), attributes.as_mut_ptr());
        if status != 0 {
            return Err(io::Error::from_raw_os_error(status));
        }
        libc::pthread_attr_getstack(attributes.as_ptr(), &mut start, &mut size);
        libc::pthread_attr_destroy(attributes.as_mut_ptr());
    }
    let stack = Range::new(Address::of(start), Bytes(size));
    // SAFETY: neither call can fail.
    if stack.size() > LARGEST_FIRST_STACK && unsafe { libc::gettid() == libc::getpid() } {
        return Ok(Range { start: stack.end - LARGEST_FIRST_STACK, end: stack.end });
    }
    Ok(stack)
}
