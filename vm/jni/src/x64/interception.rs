//! Functions that stand in for all of JNI's, and pass their calls on.
//!
//! Apart from variadic ones, JNI's functions take at most five integers and one float. All of those travel in registers,
//! so one signature serves for every function. What a caller has not set is passed on, and never looked at.

use bromo_layout::{Address, BasicType};

use super::calling_convention::{Outgoing, Placement, Returned};

/// The arguments of one call. Those of a variadic call end with a `va_list`.
#[derive(Clone, Copy)]
pub(crate) struct Call {
    pub env: Address,
    /// The pointers and integers that follow. The upper bits of a narrow integer are arbitrary.
    pub words: [usize; 4],
    float: f64,
}

impl Call {
    /// # Safety
    /// `function` is a JNI function that takes these arguments.
    pub unsafe fn pass_to(&self, function: Address) -> Returned {
        let (mut outgoing, mut placement) = (Outgoing::new(), Placement::default());
        for word in [self.env.0].into_iter().chain(self.words) {
            outgoing.set(placement.next(BasicType::Long), word as u64);
        }
        outgoing.set(placement.next(BasicType::Double), self.float.to_bits());
        // SAFETY: the caller's contract.
        unsafe { outgoing.call(function, &placement) }
    }
}

pub(crate) trait Interceptor {
    /// # Safety
    /// C code has made this call to the function at `slot`.
    unsafe fn intercept(slot: usize, call: Call) -> Returned;
}

extern "C" fn fixed<I: Interceptor, const SLOT: usize>(
    env: Address,
    first: usize,
    second: usize,
    third: usize,
    fourth: usize,
    float: f64,
) -> Returned {
    // SAFETY: only C code calls this, through that slot.
    unsafe { I::intercept(SLOT, Call { env, words: [first, second, third, fourth], float }) }
}

#[unsafe(naked)]
extern "C" fn variadic_after_3<I: Interceptor, const SLOT: usize>() {
    forward_variadic!(3, fixed::<I, SLOT>)
}

#[unsafe(naked)]
extern "C" fn variadic_after_4<I: Interceptor, const SLOT: usize>() {
    forward_variadic!(4, fixed::<I, SLOT>)
}

/// A function for each slot of the table, and a few more.
pub(crate) fn stand_ins<I: Interceptor>() -> Vec<Address> {
    macro_rules! by_digits {
        ([$($high:literal)*] $lows:tt) => { [$(by_digits!($high $lows)),*] };
        ($high:literal [$($low:literal)*]) => { [$(fixed::<I, { $high * 16 + $low }> as *const ()),*] };
    }
    let mut all = by_digits!([0 1 2 3 4 5 6 7 8 9 10 11 12 13 14] [0 1 2 3 4 5 6 7 8 9 10 11 12 13 14 15]).concat();

    // Every third function of a family of calls is variadic.
    macro_rules! variadic {
        ($function:ident, $first:ident, $($offset:literal)*) => {
            $(all[slot!($first).0 + $offset] = $function::<I, { slot!($first).0 + $offset }> as _;)*
        };
    }
    variadic!(variadic_after_3, NewObject, 0);
    variadic!(variadic_after_3, CallObjectMethod, 0 3 6 9 12 15 18 21 24 27);
    variadic!(variadic_after_3, CallStaticObjectMethod, 0 3 6 9 12 15 18 21 24 27);
    variadic!(variadic_after_4, CallNonvirtualObjectMethod, 0 3 6 9 12 15 18 21 24 27);
    all.into_iter().map(Address::of).collect()
}
