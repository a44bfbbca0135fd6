//! Stack traces for profilers: with the tier of each frame, and of a thread that a signal has interrupted.
//!
//! An interrupted thread may be anywhere, such as halfway through building a frame. So that walk checks each word before
//! it follows it, and gives up rather than fault. It takes no lock and allocates nothing.

use std::ops::ControlFlow;

use bromo_arch::SavedRegisters;
use bromo_arch::frame::{RETURN_ADDRESS, return_address_without_frame};
use bromo_layout::frame::{entry, optimized, unoptimized};
use bromo_layout::{Address, Bci, Body, BodyId, Bytes, Meta, Method, address_space};
use bromo_os::Range;
use bromo_runtime::{SlowPath, Stub};

use super::frames::{FrameKind, FramePointer};
use super::stack_trace::{Part, frames_of};
use crate::Thread;
use crate::code::{Optimized, code_at};
use crate::stub_table::{slow_path_address, stub_address};
use crate::threads::{StoppedThread, ThreadData};

/// How far above the stack pointer the return address of a leaf function is looked for.
const LEAF_WORDS: usize = 128;
const WORD: Bytes = Bytes(size_of::<Address>());

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Tier {
    Interpreted,
    Compiled,
    Inlined,
}

#[derive(Clone, Copy)]
pub struct TracedFrame {
    pub body: BodyId,
    pub bci: Bci,
    pub tier: Tier,
}

/// The walk has met a frame that is not whole, or that is in the heap.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Unwalkable;

type Visitor<'a> = &'a mut dyn FnMut(TracedFrame) -> ControlFlow<()>;

/// `None` unless `pc` lies in the interpreter or in baseline code.
fn unoptimized_tier(pc: Address) -> Option<Tier> {
    let memory = address_space::reserve().ok()?;
    let tiers = [(&memory.interpreter, Tier::Interpreted), (&memory.unoptimized_code, Tier::Compiled)];
    tiers.into_iter().find(|(space, _)| space.range().contains(pc)).map(|(_, tier)| tier)
}

fn visit_optimized(code: &Optimized, offset: u32, visit: Visitor) -> ControlFlow<()> {
    let Some(safepoint) = code.safepoint_near(offset) else {
        return visit(TracedFrame { body: code.method.body(), bci: 0, tier: Tier::Compiled });
    };
    let mut scopes = safepoint.scopes().peekable();
    while let Some(scope) = scopes.next() {
        let tier = if scopes.peek().is_some() { Tier::Inlined } else { Tier::Compiled };
        visit(TracedFrame { body: scope.body, bci: scope.bci, tier })?;
    }
    ControlFlow::Continue(())
}

impl Thread<'_> {
    /// Visits the frames of the Java thread that `other` is running, from the newest, until the visitor breaks.
    pub fn trace_frames(&self, other: StoppedThread, mut visit: impl FnMut(TracedFrame) -> ControlFlow<()>) {
        let _ = frames_of(&other, Part::Current).try_for_each(|frame| match frame.kind() {
            FrameKind::Entry => ControlFlow::Continue(()),
            FrameKind::Optimized(code, offset) => visit_optimized(code, offset, &mut visit),
            FrameKind::Unoptimized => {
                let tier = unoptimized_tier(frame.callee.return_address().get()).unwrap_or(Tier::Interpreted);
                visit(TracedFrame { body: frame.body(), bci: frame.bci(), tier })
            }
        });
    }
}

/// A `T` of the metadata, if it can be read at `bits`. It may be garbage.
fn readable<T>(bits: u32) -> Option<Meta<T>> {
    let place = Range::new(Address(bits as usize), Bytes(size_of::<T>()));
    let is_readable = place.start.0.is_multiple_of(align_of::<T>()) && address_space::is_metadata_readable(place);
    // SAFETY: the callers read only ids from it, until those have shown it to be a `T`.
    is_readable.then(|| unsafe { Meta::from_bits(bits) }).flatten()
}

/// The body in an unoptimised frame, unless the frame has yet to be given one.
fn body_in(frame: FramePointer) -> Option<BodyId> {
    let body = readable::<Body>(frame.half_word(unoptimized::BODY).get())?;
    // SAFETY: the record can be read, and any bits will do for these words.
    let word = |body: BodyId, offset| unsafe { Address(body.bits() as usize + offset).as_ptr::<u32>().read() };
    let method_of = |body| word(body, std::mem::offset_of!(Body, method));
    let current = readable::<Body>(readable::<Method>(method_of(body))?.body.load()?.bits())?;
    (method_of(current) == method_of(body)).then_some(body)
}

/// An address in generated code, and the frame pointer that goes with it.
#[derive(Clone, Copy)]
struct Cursor {
    pc: Address,
    frame: FramePointer,
}

/// The part of a stack that is in use.
#[derive(Clone, Copy)]
struct Live(Range);

impl Live {
    fn check(self, frame: FramePointer) -> Result<FramePointer, Unwalkable> {
        let is_inside = self.0.start <= frame.0 && frame.0 < self.0.end - WORD;
        (is_inside && frame.0.0.is_multiple_of(WORD.0)).then_some(frame).ok_or(Unwalkable)
    }

    fn caller_of(self, frame: FramePointer) -> Result<Cursor, Unwalkable> {
        let frame = self.check(frame)?;
        Ok(Cursor { pc: frame.return_address().get(), frame: frame.caller() })
    }

    /// The words from the stack pointer up.
    fn words(self) -> impl Iterator<Item = Address> {
        let count = self.0.size().0 / WORD.0;
        (0..count).map(move |index| FramePointer(self.0.start).address((index * WORD.0) as i32).get())
    }
}

impl ThreadData {
    /// Visits the frames from the newest, until the visitor breaks. Between the safepoints of optimised code, the place is
    /// that of the next one.
    ///
    /// # Safety
    /// This is the calling thread's record, and `registers` are those that its signal handler has been given. Without
    /// them, only a thread that has left Java code can be walked.
    pub unsafe fn trace_interrupted(
        &self,
        registers: Option<&SavedRegisters>,
        visit: Visitor,
    ) -> Result<(), Unwalkable> {
        let (stack, exit) = (self.stack.get().range(), self.block.exit_frame.get());
        let live_from =
            |start| stack.contains(start).then_some(Live(Range { start, end: stack.end })).ok_or(Unwalkable);
        if exit != Address::NULL {
            return walk(live_from(exit)?, live_from(exit)?.caller_of(FramePointer(exit))?, visit);
        }
        if !self.is_running() {
            return Ok(());
        }
        let registers = registers.ok_or(Unwalkable)?;
        let live = live_from(registers.stack_pointer())?;
        let is_generated = |pc: &Address| unoptimized_tier(*pc).is_some() || code_at(*pc).is_some();
        let (pc, frame) = (registers.pc(), FramePointer(registers.frame_pointer()));
        let Some(code) = code_at(pc) else {
            let pc = [pc].into_iter().chain(live.words().take(LEAF_WORDS)).find(is_generated).ok_or(Unwalkable)?;
            return walk(live, Cursor { pc, frame }, visit);
        };
        let offset = (pc - code.start.address()).0;
        if visit_optimized(code, offset as u32 + 1, visit).is_break() {
            return Ok(());
        }
        // SAFETY: the thread is running that code.
        let bytes = unsafe { std::slice::from_raw_parts(code.start.address().as_ptr(), code.size.0) };
        let caller = match return_address_without_frame(bytes, offset) {
            Some(index) => Cursor { pc: live.words().nth(index).ok_or(Unwalkable)?, frame },
            None => live.caller_of(frame)?,
        };
        walk(live, caller, visit)
    }
}

fn walk(mut live: Live, mut cursor: Cursor, visit: Visitor) -> Result<(), Unwalkable> {
    loop {
        let (mut pc, frame) = (cursor.pc, live.check(cursor.frame)?);
        live.0.start = frame.0.offset(RETURN_ADDRESS as isize);
        let above = |frame| Live(Range { start: live.0.start - WORD, ..live.0 }).caller_of(frame);
        if pc == stub_address(Stub::CallJavaReturn).address() {
            match frame.address(entry::PREVIOUS_EXIT).get() {
                Address::NULL => return Ok(()),
                exit => cursor = live.caller_of(FramePointer(exit))?,
            }
            continue;
        }
        if pc == slow_path_address(SlowPath::DeoptimizeOnReturn).address() {
            pc = frame.address(optimized::ORIGINAL_PC).get();
        }
        let flow = match code_at(pc.offset(-1)) {
            Some(code) => visit_optimized(code, (pc - code.start.address()).0 as u32, visit),
            None if pc == super::barrier::address() => return Err(Unwalkable),
            None => {
                let (tier, body) = unoptimized_tier(pc).zip(body_in(frame)).ok_or(Unwalkable)?;
                let position = frame.half_word(unoptimized::POSITION).get().wrapping_sub(body.code.address());
                visit(TracedFrame { body, bci: if (position as usize) < body.code.len() { position } else { 0 }, tier })
            }
        };
        if flow.is_break() {
            return Ok(());
        }
        cursor = above(frame)?;
    }
}
