//! `-Xcheck:jni`: a table of functions that look for mistakes, and then call the ordinary ones.

mod arguments;
mod copies;
mod functions;
mod ids;
mod references;

use std::sync::LazyLock;
use std::sync::atomic::Ordering;

use bromo_engine::{Thread, ThreadData};
use bromo_layout::Address;
use functions::{Form, Function, Invocation, Role};

use crate::check_state::{self, critical_depth, unchecked_call};
use crate::entry::Env;
use crate::functions::{full_table, function_table};
use crate::reporting::{fatal, warn};
use crate::table::Table;
use crate::x64::calling_convention::Returned;
use crate::x64::interception::{self, Call, Interceptor};

/// The error names a mistake after which the program cannot go on.
type Checked<T> = Result<T, String>;

static FUNCTIONS: LazyLock<Vec<Function>> = LazyLock::new(functions::all);
static ORDINARY: LazyLock<Table> = LazyLock::new(full_table);

/// Has every call of a JNI function checked. It must be called before a VM starts.
pub fn check_calls() {
    check_state::enable();
    for (entry, stand_in) in function_table().iter().zip(interception::stand_ins::<Checker>()) {
        if entry.load(Ordering::Relaxed) != 0 {
            entry.store(stand_in.0, Ordering::Relaxed);
        }
    }
}

/// Warns of a function that must not be called at this point.
fn check_order(thread: &Thread, function: &Function) {
    let is_critical = matches!(function.role, Role::Lends(content) | Role::Releases(content) if content.is_critical());
    if critical_depth(thread).get() > 0 && !is_critical {
        warn(thread, format_args!("{} is called in a critical section", function.name));
    }
    match function.role {
        Role::CleansUp | Role::Releases(_) => {}
        Role::HandlesException => unchecked_call(thread).set(0),
        _ => {
            // Scripts look for these two texts.
            if thread.has_exception() {
                warn(thread, "JNI call made with exception pending");
            }
            if let slot @ 1.. = unchecked_call(thread).take() {
                let name = &FUNCTIONS[slot].name;
                warn(thread, format_args!("JNI call made without checking exceptions when required to from {name}"));
            }
        }
    }
}

/// Puts the original in the place of a copy that is released.
///
/// # Safety
/// As for [`arguments::check`].
unsafe fn before(thread: &mut Thread, function: &Function, words: &mut [usize; 4]) -> Checked<()> {
    check_order(thread, function);
    // SAFETY: the caller's contract.
    unsafe { arguments::check(thread, function, *words) }?;
    if let Role::Releases(content) = function.role {
        let object = references::object(thread, words[0])?;
        words[1] = copies::take_back(thread, content, object, words[1], words[2] as i32)?.0;
        critical_depth(thread).update(|depth| depth.saturating_sub(content.is_critical().into()));
    }
    Ok(())
}

/// Runs `work` in a scope of its own, and ends the process if it finds a mistake.
///
/// # Safety
/// `data` is that of the calling thread, which is in C code.
unsafe fn checking<R>(data: &ThreadData, function: &Function, work: impl FnOnce(&mut Thread) -> Checked<R>) -> R {
    // SAFETY: the caller's contract.
    let env = unsafe { Env::of(data) };
    env.running(|thread| {
        thread.scope(work).unwrap_or_else(|mistake| fatal(Some(thread), format_args!("{}: {mistake}", function.name)))
    })
}

struct Checker;

impl Interceptor for Checker {
    #[inline(never)]
    unsafe fn intercept(slot: usize, mut call: Call) -> Returned {
        let function = &FUNCTIONS[slot];
        let Some(data) = ThreadData::current() else {
            fatal(None, format_args!("{}: the calling thread is not attached", function.name));
        };
        let check_call = |thread: &mut Thread| match call.env == thread.block_address() {
            // SAFETY: C code vouches for what cannot be checked.
            true => unsafe { before(thread, function, &mut call.words) },
            false => Err("the JNIEnv is another thread's".into()),
        };
        // SAFETY: C code has called, on this thread.
        unsafe { checking(data, function, check_call) };

        // The arguments of a variadic call are in a list by now, and the next function takes that.
        let target = slot + usize::from(matches!(function.role, Role::Calls(_, Form::Variadic)));
        // SAFETY: that is the function which C code has asked for.
        let mut result = unsafe { call.pass_to(ORDINARY.0[target]) };

        let note_result = |thread: &mut Thread| {
            match function.role {
                // A constructor that throws gives null, which C code may look at instead.
                Role::Calls(invocation, _) if invocation != Invocation::Constructor => unchecked_call(thread).set(slot),
                Role::Lends(content) if result.integer != 0 => {
                    let (object, original) =
                        (references::object(thread, call.words[0])?, Address(result.integer as usize));
                    // SAFETY: it is the result of that function.
                    result.integer = unsafe { copies::lend(thread, content, object, original) }.0 as u64;
                    critical_depth(thread).update(|depth| depth + usize::from(content.is_critical()));
                }
                _ => {}
            }
            Ok(())
        };
        // SAFETY: as above.
        unsafe { checking(data, function, note_result) };
        result
    }
}
