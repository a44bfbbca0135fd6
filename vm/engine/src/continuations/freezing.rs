//! Moving a continuation's frames to the heap.

use bromo_layout::frame::{entry, exit};
use bromo_layout::{Address, BasicType, Bytes, Cell, ObjectRef, Strength};
use bromo_runtime::Stub;

use super::chunk::{Chunk, END, HEADER_WORDS, Header, WORD};
use super::{Mount, Pinned, recent_maps};
use crate::compilation::{self, Optimized};
use crate::execution::exceptions::Error;
use crate::execution::frames::{self, Activity, Exit, Frame, FrameKind, FramePointer};
use crate::{Handle, JavaResult, Thread};

/// A frame's saved frame pointer and return address.
pub(super) const LINKAGE: Bytes = Bytes(2 * WORD);

/// Where the frames stop, and so how they go on.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Suspension {
    /// In a call of a native method, whose own frame is dropped. That call returns zero.
    Yield,
    /// In a slow path, whose frame is kept with its registers. It is taken again.
    SlowPath,
}

impl Suspension {
    /// How much is kept below the frame pointer of the newest frame's callee.
    pub(super) fn below_newest_link(self) -> Bytes {
        if self == Self::Yield { Bytes::ZERO } else { exit::SIZE }
    }

    /// The lowest address that is copied.
    fn start(self, newest: &Frame) -> Address {
        newest.callee.0 - self.below_newest_link()
    }
}

fn is_entry_of(mount: &Mount, frame: &Frame) -> bool {
    frame.pointer.address(entry::PREVIOUS_EXIT).get() == mount.exit
}

/// What pins these mounts, which are the innermost ones, apart from their frames.
fn held_back_by(thread: &Thread, mounts: &[Mount]) -> Option<Pinned> {
    let outermost = mounts.first()?;
    let carries_monitors = outermost.is_virtual_thread && thread.vm.continuations.virtual_threads.get().is_some();
    let has_monitors = thread.block.lock_top.get() != outermost.lock_base && !carries_monitors;
    if mounts.iter().any(|mount| mount.pins > 0) {
        Some(Pinned::CriticalSection)
    } else {
        (has_monitors || thread.jni_locks.borrow().len() != outermost.jni_locks).then_some(Pinned::Monitor)
    }
}

pub(super) fn obstacle(thread: &Thread, mounts: &[Mount]) -> Option<Pinned> {
    let end = mounts.first()?.exit;
    let is_foreign = |frame: Frame| {
        matches!(frame.kind(), FrameKind::Entry) && !mounts.iter().any(|mount| is_entry_of(mount, &frame))
    };
    let mut inside = frames::walk(thread).take_while(|frame| frame.pointer.0 < end);
    held_back_by(thread, mounts).or_else(|| inside.any(is_foreign).then_some(Pinned::Native))
}

/// All that is known of the frames which are to move. It is good until the next safepoint.
pub(crate) struct Freezer {
    mount: Mount,
    suspension: Suspension,
    newest: Frame,
    entry: Frame,
    /// Those of the references in the frames.
    places: Vec<i32>,
    /// The anchors of optimised code, and the mirrors of unoptimised frames that could be unloaded.
    keepers: Vec<ObjectRef>,
    unanchored: Vec<&'static Optimized>,
}

impl Freezer {
    /// Makes room for the frames of the innermost continuation. It reaches a safepoint only if it allocates.
    pub fn prepare(thread: &mut Thread, suspension: Suspension) -> JavaResult<Result<Self, Pinned>> {
        let Some(mount) = thread.innermost_mount() else {
            return Err(thread.throw(Error::ILLEGAL_STATE, "no continuation is running"));
        };
        if let Some(reason) = held_back_by(thread, &[mount]) {
            return Ok(Err(reason));
        }
        loop {
            let Some(freezer) = Self::survey(thread, mount, suspension) else { return Ok(Err(Pinned::Native)) };
            let (words, references) = freezer.needs(thread);
            if !freezer.unanchored.is_empty() {
                freezer.unanchored.into_iter().try_for_each(|code| anchor(thread, code))?;
                continue;
            }
            let collections = thread.vm.collections.stops();
            make_room(thread, mount.continuation, words, references)?;
            if thread.vm.collections.stops() == collections {
                return Ok(Ok(freezer));
            }
        }
    }

    /// `None` if the runtime has called Java code since it entered the continuation.
    fn survey(thread: &Thread, mount: Mount, suspension: Suspension) -> Option<Self> {
        let stopped = Exit(FramePointer(thread.block.exit_frame.get())).caller();
        let newest = if suspension == Suspension::Yield { stopped.caller() } else { stopped };
        let (mut places, mut keepers, mut unanchored) = (Vec::with_capacity(64), Vec::with_capacity(16), Vec::new());
        let (start, mut maps) = (suspension.start(&newest), thread.recent_maps.borrow_mut());
        let mut frame = newest;
        loop {
            let kind = frame.kind();
            let keeper = match kind {
                FrameKind::Entry => break,
                FrameKind::Unoptimized => {
                    Some(frame.body().class).filter(|class| class.is_unloadable).and_then(|it| it.mirror.slot().load())
                }
                FrameKind::Optimized(code, _) => {
                    let anchor = code.anchor.get().and_then(|cell| cell.slot().load());
                    unanchored.extend(anchor.is_none().then_some(code));
                    anchor
                }
            };
            keepers.extend(keeper.filter(|keeper| keepers.last() != Some(keeper)));
            let pointer = (frame.pointer.0 - start).0 as i32;
            let mut add = |offsets: &[i32]| places.extend(offsets.iter().map(|offset| pointer + offset));
            match frame.activity {
                Activity::Calling => add(maps.offsets(thread, &frame, kind)),
                _ => add(&recent_maps::offsets_in(thread, &frame)),
            }
            frame = frame.caller();
        }
        is_entry_of(&mount, &frame).then_some(Self {
            mount,
            suspension,
            newest,
            entry: frame,
            places,
            keepers,
            unanchored,
        })
    }

    fn start(&self) -> Address {
        self.suspension.start(&self.newest)
    }

    fn size(&self) -> Bytes {
        self.entry.callee.0 + LINKAGE - self.start()
    }

    /// How many words and references the chunk must have room for.
    fn needs(&self, thread: &Thread) -> (usize, usize) {
        let locks = (thread.block.lock_top.get() - self.mount.lock_base) as usize / WORD;
        let places = self.places.len() + locks;
        (HEADER_WORDS + self.size().0 / WORD + locks + places.div_ceil(2), places + self.keepers.len())
    }

    /// Copies the frames, and has the current slow path return from the continuation. No safepoint has passed since
    /// [`prepare`](Self::prepare).
    pub fn freeze(mut self, thread: &Thread) {
        let chunk = Chunk::of(thread, self.mount.continuation).expect("room has been made");
        let (start, size, base) = (self.start(), self.size(), chunk.base());
        let locks = &thread.locks()[self.mount.lock_base as usize / WORD..];
        chunk.set_contents(size, self.suspension);
        // SAFETY: the frames and the entries are this thread's, and the chunk has room for both.
        unsafe {
            base.0.as_ptr::<u8>().copy_from_nonoverlapping(start.as_ptr(), size.0);
            chunk.locks().as_ptr::<u64>().copy_from_nonoverlapping(locks.as_ptr().cast(), locks.len());
        }
        let offset = |address: Address| (address - start).0 as u32;
        let mut link = self.newest.callee;
        while link != self.entry.callee {
            base.word(offset(link.0) as i32).set(offset(link.caller().0).into());
            link = link.caller();
        }
        base.word(offset(link.0) as i32).set(END.into());
        if self.suspension == Suspension::SlowPath && matches!(self.newest.kind(), FrameKind::Unoptimized) {
            let top = Exit(FramePointer(base.0 + exit::SIZE)).register(exit::OPERAND_TOP_REGISTER);
            top.set(top.get().wrapping_sub(start.0 as u64));
        }

        self.places.extend((size.0 as i32..).step_by(WORD).take(locks.len()));
        let (count, lock_base) = (self.places.len(), self.mount.lock_base);
        let elements = &chunk.references()[..count + self.keepers.len()];
        let [places, references, locks] = [count, elements.len(), locks.len()].map(|count| count as u32);
        chunk.header().set(Header { places, references, locks, lock_base });
        for ((&place, saved), element) in self.places.iter().zip(chunk.places()).zip(elements) {
            saved.set(place);
            element.store(base.reference(place).load());
        }
        for (&keeper, element) in self.keepers.iter().zip(&elements[count..]) {
            thread.keep_alive(Some(keeper));
            element.store(Some(keeper));
        }
        thread.vm.collector.after_store(elements);

        thread.block.lock_top.set(lock_base);
        let pc = compilation::stub_address(Stub::CallJavaReturn).address();
        thread.resume_at(pc, start + size, self.entry.pointer, 0);
    }
}

/// Gives the code an anchor, which a local handle keeps.
fn anchor(thread: &mut Thread, code: &Optimized) -> JavaResult<()> {
    let spare = thread.metadata(Cell::new(None, Strength::Weak))?;
    let cell = *code.anchor.get_or_init(|| spare);
    if cell != spare {
        spare.free();
    }
    let anchor = thread.new_array(thread.vm.known().array_of(BasicType::Reference), code.cells().count())?;
    for (index, held) in code.cells().enumerate() {
        thread.scope(|thread| anchor.set_element(thread, index, thread.load_weak(held.slot())));
    }
    cell.slot().exchange_if(None, Some(anchor.raw(thread)));
    thread.load_weak(cell.slot());
    Ok(())
}

/// Arrays serve again unless they are too small, or far too large.
fn make_room(thread: &mut Thread, continuation: Handle, words: usize, references: usize) -> JavaResult<()> {
    let suits = |capacity: usize, needed: usize| (needed..=4 * needed + 256).contains(&capacity);
    let old = Chunk::of(thread, continuation).map(|chunk| (chunk.word_capacity(), chunk.references().len()));
    if old.is_some_and(|old| suits(old.0, words) && suits(old.1, references)) {
        return Ok(());
    }
    let (layout, known) = (thread.continuation_layout(), thread.vm.known());
    let words = thread.new_array(known.array_of(BasicType::Long), words)?;
    let references = thread.new_array(known.array_of(BasicType::Reference), references)?;
    let chunk = thread.new_instance(layout.chunk_class)?;
    chunk.set_object(thread, layout.chunk_words, words);
    chunk.set_object(thread, layout.chunk_references, references);
    continuation.set_object(thread, layout.tail, chunk);
    Ok(())
}
