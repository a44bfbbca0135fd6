//! Moving a continuation's frames to the heap.

use bromo_arch::frame::exit;
use bromo_layout::thread::LockEntry;
use bromo_layout::{Address, BasicType, Bytes, Cell, ObjectRef, Strength};
use bromo_runtime::Stub;

use super::chunk::{self, Chunk, Header, LINK, WORD};
use super::{Mount, Pinned, pinning, recent_maps};
use crate::code::Optimized;
use crate::errors::Error;
use crate::stack::frames::{Activity, Exit, Frame, FrameKind, FramePointer};
use crate::stub_table::stub_address;
use crate::{Handle, HandleScope, JavaResult, Thread};

/// The place, from its callee's link, of what keeps a frame's code or class in memory. A link's offset takes only the
/// first half of its word, and thawing writes the word last.
const KEEPER: i32 = 4;

const _: () = assert!(size_of::<LockEntry>() == WORD);

/// Where the frames stop, and so how they go on.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Suspension {
    /// In a call of a native method, whose own frame is dropped. That call returns zero.
    Yield,
    /// In a slow path, whose frame is kept with its registers. It is taken again.
    SlowPath,
}

/// All that is known of the frames which are to move. It is good until the next safepoint, or walk of the stack.
pub(crate) struct Freezer {
    mount: Mount,
    suspension: Suspension,
    newest: Frame,
    /// The oldest frame that is on the stack.
    oldest: FramePointer,
    /// Where all frames end, and the entry frame that lies there.
    end: Address,
    entry: FramePointer,
    /// How many entries the thread's backlog has left in the chunk.
    kept: usize,
    /// Those of the frames, from the newest, with addresses for places.
    entries: Vec<(Address, Option<ObjectRef>)>,
    unanchored: Vec<&'static Optimized>,
}

impl Freezer {
    /// Makes room for the frames of the innermost continuation. It reaches a safepoint only if it allocates.
    pub fn prepare(thread: &mut Thread, suspension: Suspension) -> JavaResult<Result<Self, Pinned>> {
        let Some(mount) = thread.innermost_mount() else {
            return Err(thread.throw(Error::ILLEGAL_STATE, "no continuation is running"));
        };
        if let Some(reason) = pinning::held_back_by(thread, &[mount]) {
            return Ok(Err(reason));
        }
        // All frames of a chunk count their locks from one base.
        if thread.backlog.get().is_some_and(|backlog| backlog.lock_shift != 0) {
            thread.thaw_backlog();
        }
        loop {
            let Some(freezer) = Self::survey(thread, mount, suspension) else { return Ok(Err(Pinned::Native)) };
            let (words, references) = freezer.needs(thread);
            let is_anchored = freezer.unanchored.is_empty();
            if is_anchored && has_room(thread, mount.continuation, words, references) {
                return Ok(Ok(freezer));
            }
            let (had_backlog, collections) = (thread.backlog.get().is_some(), thread.vm.collections.stops());
            thread.thaw_backlog();
            if !is_anchored {
                freezer.unanchored.into_iter().try_for_each(|code| anchor(thread, code))?;
                continue;
            }
            replace_chunk(thread, mount.continuation, words, references)?;
            if !had_backlog && thread.vm.collections.stops() == collections {
                return Ok(Ok(freezer));
            }
        }
    }

    /// `None` if the runtime has called Java code since it entered the continuation.
    fn survey(thread: &Thread, mount: Mount, suspension: Suspension) -> Option<Self> {
        let stopped = Exit(FramePointer(thread.block.exit_frame.get())).caller();
        let newest = if suspension == Suspension::Yield { stopped.caller() } else { stopped };
        let (mut entries, mut unanchored) = (thread.frozen_entries.take(), Vec::new());
        let (backlog, mut maps) = (thread.backlog.get(), thread.recent_maps.borrow_mut());
        let mut frame = newest;
        let (oldest, end, entry, kept) = loop {
            let kind = frame.kind();
            let keeper = match kind {
                FrameKind::Entry if pinning::is_entry_of(&mount, &frame) => {
                    break (frame.callee, frame.callee.0 + LINK, frame.pointer, 0);
                }
                FrameKind::Entry => return None,
                FrameKind::Unoptimized => frame.body().anchor().and_then(object_in),
                FrameKind::Optimized(code, _) => {
                    let anchor = code.anchor.get().copied().and_then(object_in);
                    unanchored.extend(anchor.is_none().then_some(code));
                    anchor
                }
            };
            if keeper.is_some() {
                thread.keep_alive(keeper);
                entries.push((frame.callee.0.offset(KEEPER as isize), keeper));
            }
            let mut add = |offsets: &[i32]| {
                for slot in offsets.iter().map(|&offset| frame.pointer.reference(offset)) {
                    entries.push((slot.address(), slot.load()));
                }
            };
            match frame.activity {
                Activity::Calling => add(maps.offsets(thread, &frame, kind)),
                _ => add(&recent_maps::offsets_in(thread, &frame)),
            }
            match backlog.filter(|backlog| frame.pointer.0 == backlog.end.offset(backlog.link as isize)) {
                Some(backlog) => break (frame.pointer, backlog.end, backlog.entry, backlog.entries),
                None => frame = frame.caller(),
            }
        };
        Some(Self { mount, suspension, newest, oldest, end, entry, kept, entries, unanchored })
    }

    /// The lowest address that is copied.
    fn start(&self) -> Address {
        self.newest.callee.0 - if self.suspension == Suspension::Yield { Bytes::ZERO } else { exit::SIZE }
    }

    fn locks<'a>(&self, thread: &'a Thread) -> &'a [LockEntry] {
        &thread.locks()[self.mount.lock_base as usize / WORD..]
    }

    /// How many words and references the chunk must have room for.
    fn needs(&self, thread: &Thread) -> (usize, usize) {
        let entries = self.kept + self.entries.len() + self.locks(thread).len();
        (chunk::words_for(self.end - self.start(), entries), entries)
    }

    fn offset(&self, address: Address) -> i32 {
        -((self.end - address).0 as i32)
    }

    /// Copies the frames, and has the current slow path return from the continuation.
    pub fn freeze(mut self, thread: &Thread) {
        let chunk = Chunk::of(thread, self.mount.continuation).expect("room has been made");
        let (has_backlog, locks) = (thread.backlog.take().is_some(), self.locks(thread));
        assert!(has_backlog || self.oldest.0 + LINK == self.end, "the stack has been walked since the survey");
        chunk.set_contents(self.end - self.start(), self.suspension);
        self.copy_frames(chunk.arrays.end(), if has_backlog { self.oldest.0 } else { self.end });

        let (count, lock_base) = (self.kept + self.entries.len() + locks.len(), self.mount.lock_base);
        let last_moved = if has_backlog { self.offset(self.oldest.0) } else { 0 };
        chunk.arrays.header().set(Header { entries: count as u32, locks: locks.len() as u32, lock_base, last_moved });
        let elements = &chunk.arrays.references()[self.kept..count];
        let in_frames = self.entries.iter().rev().map(|&(address, object)| (self.offset(address), object));
        let held = locks.iter().map(|lock| (i32::from(lock.is_recursive.get()), lock.object.load()));
        let mut room = chunk.arrays.places()[self.kept..].iter().zip(elements);
        in_frames.chain(held).for_each(|(place, object)| {
            let (saved, element) = room.next().expect("the entries have been counted");
            saved.set(place);
            element.store(object);
        });
        thread.vm.collector.after_store(elements);

        thread.block.lock_top.set(lock_base);
        thread.resume_at(stub_address(Stub::CallJavaReturn).address(), self.end, self.entry, 0);
        self.entries.clear();
        thread.frozen_entries.set(self.entries);
    }

    /// Copies what lies below `limit`, to end at `copy`.
    fn copy_frames(&self, copy: FramePointer, limit: Address) {
        let start = self.start();
        let target = copy.0.offset(self.offset(start) as isize);
        // SAFETY: the frames are this thread's, and the chunk has room for them.
        unsafe { target.as_ptr::<u8>().copy_from_nonoverlapping(start.as_ptr(), (limit - start).0) };
        let mut link = self.newest.callee;
        while link != self.oldest {
            copy.half_word(self.offset(link.0)).set(self.offset(link.caller().0) as u32);
            link = link.caller();
        }
        if self.suspension == Suspension::SlowPath && matches!(self.newest.kind(), FrameKind::Unoptimized) {
            let top = Exit(FramePointer(target + exit::SIZE)).register(exit::OPERAND_TOP_REGISTER);
            top.update(|top| top.wrapping_sub(self.end.0 as u64));
        }
    }
}

fn object_in(cell: Cell) -> Option<ObjectRef> {
    // SAFETY: a survey is made again after any safepoint.
    unsafe { cell.slot() }.load()
}

/// Gives the code an anchor, which a local handle keeps.
fn anchor(thread: &mut Thread, code: &Optimized) -> JavaResult<()> {
    let spare = thread.metadata(Cell::new(None, Strength::Weak))?;
    let cell = *code.anchor.get_or_init(|| spare);
    if cell != spare {
        // SAFETY: nothing else has seen it.
        unsafe { spare.free() };
    }
    let anchor = thread.new_array(thread.vm.known().array_of(BasicType::Reference), code.cells().count())?;
    for (index, held) in code.cells().enumerate() {
        thread.scope(|thread| anchor.set_element(thread, index, thread.load_cell(held)));
    }
    // SAFETY: the cell is a root, and is only ever filled here.
    unsafe { cell.slot().exchange_if(None, Some(anchor.raw(thread))) };
    cell.note_store();
    thread.load_cell(cell);
    Ok(())
}

/// Arrays serve again unless they are too small, or far too large.
fn has_room(thread: &Thread, continuation: Handle, words: usize, references: usize) -> bool {
    let suits = |capacity: usize, needed: usize| (needed..=4 * needed + 256).contains(&capacity);
    let arrays = Chunk::of(thread, continuation).map(|chunk| chunk.arrays);
    arrays.is_some_and(|old| suits(old.word_capacity(), words) && suits(old.references().len(), references))
}

/// A continuation that has outgrown a chunk may go on growing, so it gets room to spare.
fn replace_chunk(thread: &mut Thread, continuation: Handle, words: usize, references: usize) -> JavaResult<()> {
    let is_first = Chunk::of(thread, continuation).is_none();
    let [words, references] = [words, references].map(|needed| if is_first { needed } else { needed + needed / 2 });
    let (layout, known) = (thread.continuation_layout(), thread.vm.known());
    let words = thread.new_array(known.array_of(BasicType::Long), words)?;
    let references = thread.new_array(known.array_of(BasicType::Reference), references)?;
    let chunk = thread.new_instance(layout.chunk_class)?;
    chunk.set_object(thread, layout.chunk_words, words);
    chunk.set_object(thread, layout.chunk_references, references);
    continuation.set_object(thread, layout.tail, chunk);
    Ok(())
}
