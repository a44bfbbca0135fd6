//! Operating-system threads and their stacks.

use std::io;
use std::mem::MaybeUninit;

use bromo_layout::address_space::Range;
use bromo_layout::{Address, Bytes};

use super::thread::NATIVE_RESERVE;

/// Starts a detached thread with room for `stack_size` of Java frames. It is not yet attached.
///
/// Rust's own threads would each add a signal stack and its guard: two more mappings and four system calls.
pub fn spawn(stack_size: Bytes, work: impl FnOnce() + Send + 'static) -> io::Result<()> {
    type Work = Box<dyn FnOnce() + Send>;

    extern "C" fn start(work: *mut libc::c_void) -> *mut libc::c_void {
        // SAFETY: `spawn` passed a boxed `Work`, and gave it up.
        let work = unsafe { Box::from_raw(work.cast::<Work>()) };
        work();
        std::ptr::null_mut()
    }

    let size = (stack_size.clamp(Bytes::kib(64), Bytes::mib(1 << 14)) + NATIVE_RESERVE).align_up(Bytes::PAGE);
    let work: *mut Work = Box::into_raw(Box::new(Box::new(work)));
    let (mut attributes, mut id) = (MaybeUninit::uninit(), MaybeUninit::uninit());
    // SAFETY: the attributes are initialised first, and the work is freed here only if no thread took it.
    unsafe {
        libc::pthread_attr_init(attributes.as_mut_ptr());
        libc::pthread_attr_setstacksize(attributes.as_mut_ptr(), size.0);
        libc::pthread_attr_setdetachstate(attributes.as_mut_ptr(), libc::PTHREAD_CREATE_DETACHED);
        let status = libc::pthread_create(id.as_mut_ptr(), attributes.as_ptr(), start, work.cast());
        libc::pthread_attr_destroy(attributes.as_mut_ptr());
        if status != 0 {
            drop(Box::from_raw(work));
            return Err(io::Error::from_raw_os_error(status));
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
    Ok(Range::new(Address::of(start), Bytes(size)))
}
