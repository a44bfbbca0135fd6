//! Walking a thread's physical frames, while it is in the runtime or stopped.

use std::cell::Cell;

use bromo_arch::frame::{RETURN_ADDRESS, exit};
use bromo_layout::address_space::optimized_code;
use bromo_layout::frame::{entry, optimized, unoptimized};
use bromo_layout::{Address, Bci, BodyId, Meta, Slot};
use bromo_runtime::{Location, SlowPath, Stub};

use super::barrier;
use crate::code::{Optimized, code_at};
use crate::stub_table::{slow_path_address, stub_address};
use crate::threads::ThreadData;

/// A frame pointer, into the stack of a thread that is not running Java code.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) struct FramePointer(pub Address);

impl FramePointer {
    /// The offset is one that the frame's layout or its safepoint table gives.
    #[inline]
    fn at<'a, T>(self, offset: i32) -> &'a T {
        // SAFETY: the frame stays put, and belongs to this thread or to one that it has stopped.
        unsafe { &*self.0.offset(offset as isize).as_ptr() }
    }

    #[inline]
    pub fn word<'a>(self, offset: i32) -> &'a Cell<u64> {
        self.at(offset)
    }

    #[inline]
    pub fn half_word<'a>(self, offset: i32) -> &'a Cell<u32> {
        self.at(offset)
    }

    #[inline]
    pub fn reference<'a>(self, offset: i32) -> &'a Slot {
        self.at(offset)
    }

    #[inline]
    pub fn address<'a>(self, offset: i32) -> &'a Cell<Address> {
        self.at(offset)
    }

    #[inline]
    pub fn caller(self) -> Self {
        Self(self.address(0).get())
    }

    #[inline]
    pub fn return_address<'a>(self) -> &'a Cell<Address> {
        self.address(RETURN_ADDRESS)
    }
}

/// The frame of a slow path's stub.
#[derive(Clone, Copy)]
pub(crate) struct Exit(pub FramePointer);

impl Exit {
    #[inline]
    pub fn path(self) -> SlowPath {
        SlowPath::ALL[self.0.half_word(exit::SLOW_PATH).get() as usize]
    }

    #[inline]
    pub fn register<'a>(self, number: u8) -> &'a Cell<u64> {
        self.0.word(exit::register(number))
    }

    /// The frame that took the slow path.
    #[inline]
    pub fn caller(self) -> Frame {
        let activity = match self.path() {
            path if path.is_entry() => Activity::Calling,
            SlowPath::Downcall | SlowPath::Thaw => Activity::Calling,
            SlowPath::Unwind => Activity::Gone,
            SlowPath::Throw
            | SlowPath::LeaveFrame
            | SlowPath::ThrowNullPointer
            | SlowPath::ThrowIndexOutOfBounds
            | SlowPath::ThrowDivisionByZero
            | SlowPath::ThrowClassCast
            | SlowPath::ThrowArrayStore
            | SlowPath::ThrowUnbalancedMonitors => Activity::Throwing,
            _ => Activity::InSlowPath,
        };
        let frame = Frame::above(self.0, activity);
        if activity == Activity::Gone { frame.caller() } else { frame }
    }
}

/// What a frame is doing, which tells what its operand stack holds.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) enum Activity {
    /// The operands, without the arguments.
    Calling,
    /// The operands before the instruction.
    InSlowPath,
    /// Nothing.
    Throwing,
    /// It has left by an exception, and is never looked at.
    Gone,
}

#[derive(Clone, Copy)]
pub(crate) struct Frame {
    pub pointer: FramePointer,
    /// The next newer frame, which has the return address. If that is a slow path's, it has the registers too.
    pub callee: FramePointer,
    pub activity: Activity,
}

#[derive(Clone, Copy)]
pub(crate) enum FrameKind<'a> {
    /// The runtime called Java code here.
    Entry,
    Unoptimized,
    /// With the offset of the return address in the code.
    Optimized(&'a Optimized, u32),
}

impl Frame {
    #[inline]
    fn above(callee: FramePointer, activity: Activity) -> Self {
        if callee.return_address().get() == barrier::address() {
            barrier::thaw_callers_of(callee);
        }
        Self { pointer: callee.caller(), callee, activity }
    }

    #[inline]
    pub fn kind<'a>(&self) -> FrameKind<'a> {
        let mut pc = self.callee.return_address().get();
        if pc == stub_address(Stub::CallJavaReturn).address() {
            return FrameKind::Entry;
        }
        if pc == slow_path_address(SlowPath::DeoptimizeOnReturn).address() {
            pc = self.pointer.address(optimized::ORIGINAL_PC).get();
        }
        if !optimized_code().contains(pc) {
            return FrameKind::Unoptimized;
        }
        let code = code_at(pc.offset(-1)).expect("code is kept while it has frames");
        FrameKind::Optimized(code, (pc - code.start.address()).0 as u32)
    }

    #[inline]
    pub fn caller(&self) -> Self {
        Self::above(self.pointer, Activity::Calling)
    }

    /// The method of an unoptimised frame.
    #[inline]
    pub fn body(&self) -> BodyId {
        // SAFETY: the prologue stored it, and a frame keeps its class loaded.
        unsafe { Meta::from_bits(self.pointer.half_word(unoptimized::BODY).get()) }.expect("a frame has a body")
    }

    /// The current instruction of an unoptimised frame.
    #[inline]
    pub fn bci(&self) -> Bci {
        self.pointer.half_word(unoptimized::POSITION).get() - self.body().code.address()
    }

    /// A value of an optimised frame. An object that was never allocated reads as null.
    pub fn read(&self, location: Location) -> u64 {
        let narrow = |pointer: FramePointer, offset| u64::from(pointer.half_word(offset).get());
        match location {
            Location::Dead | Location::Virtual(_) => 0,
            Location::Register(number) => self.callee.word(exit::register(number)).get(),
            Location::NarrowRegister(number) => narrow(self.callee, exit::register(number)),
            Location::FloatRegister(number) => narrow(self.callee, exit::float_register(number)),
            Location::DoubleRegister(number) => self.callee.word(exit::float_register(number)).get(),
            Location::Stack(offset) => narrow(self.pointer, offset & !3) >> (8 * (offset & 3)),
            Location::WideStack(offset) => self.pointer.word(offset).get(),
            Location::Narrow(bits) => bits.into(),
            Location::Wide([low, high]) => u64::from(high) << 32 | u64::from(low),
            Location::Object(constant) => constant.0.contents().into(),
        }
    }

    /// Where an optimised frame has a reference that can move.
    #[inline]
    pub fn reference_at<'a>(&self, location: Location) -> Option<&'a Slot> {
        match location {
            Location::Stack(offset) | Location::WideStack(offset) => Some(self.pointer.reference(offset)),
            Location::Register(number) | Location::NarrowRegister(number) => {
                Some(self.callee.reference(exit::register(number)))
            }
            _ => None,
        }
    }

    /// How many activations it stands for.
    pub fn activations(&self) -> usize {
        match self.kind() {
            FrameKind::Entry => 0,
            FrameKind::Unoptimized => 1,
            FrameKind::Optimized(code, offset) => code.safepoint(offset).scopes().count(),
        }
    }

    /// Makes an optimised frame deoptimise when control comes back to it.
    pub fn deoptimize_on_return(&self) {
        let stub = slow_path_address(SlowPath::DeoptimizeOnReturn).address();
        let original = self.callee.return_address().get();
        if original != stub {
            // In this order, for a profiler's signal.
            self.pointer.address(optimized::ORIGINAL_PC).set(original);
            std::sync::atomic::fence(std::sync::atomic::Ordering::Release);
            self.callee.return_address().set(stub);
        }
    }
}

fn newest_above(exit: Address) -> Option<Frame> {
    (exit != Address::NULL).then(|| Exit(FramePointer(exit)).caller())
}

/// The thread's frames from the newest, entry frames included. It is the calling thread, or one that is stopped.
pub(crate) fn walk(thread: &ThreadData) -> impl Iterator<Item = Frame> + use<> {
    walk_from(newest_above(thread.block.exit_frame.get()))
}

/// A frame and all older ones.
pub(crate) fn walk_from(newest: Option<Frame>) -> impl Iterator<Item = Frame> {
    let entry_pc = stub_address(Stub::CallJavaReturn).address();
    std::iter::successors(newest, move |frame| {
        if frame.callee.return_address().get() == entry_pc {
            newest_above(frame.pointer.address(entry::PREVIOUS_EXIT).get())
        } else {
            Some(frame.caller())
        }
    })
}
