//! The `EventWriter` of each thread, through which Java code writes events into that thread's buffer.

use bromo_engine::classes::{Known, initialize};
use bromo_engine::{Handle, JavaResult, Thread};
use bromo_jfr::Positions;
use bromo_layout::{Address, Strength};
use bromo_objects::{Field, Global};

use super::{loaded, recorder};
use crate::{JavaThread, release};

fn set_position(thread: &Thread, writer: Handle, name: &str, position: Address) {
    writer.set(thread, Known::field(writer.class(thread), name), position.0 as i64);
}

fn set_flag(thread: &Thread, writer: Handle, name: &str, value: bool) {
    if let Some(field) = Field::<bool>::find(writer.class(thread), name) {
        writer.set(thread, field, value);
    }
}

/// `used` bytes of an event have been written.
fn follow_buffer(thread: &Thread, writer: Handle, used: usize) {
    let Positions { start, end } = recorder().with_buffer(|buffer| buffer.positions());
    set_position(thread, writer, "startPosition", start);
    set_position(thread, writer, "currentPosition", Address(start.0 + used));
    set_position(thread, writer, "maxPosition", end);
}

/// A virtual thread uses its carrier's, so the writer is told whose event it is whenever that has changed.
pub(super) fn current<'s>(thread: &mut Thread<'s>) -> JavaResult<Handle<'s>> {
    let writer = match recorder().with_buffer(|buffer| buffer.writer.lock().as_ref()?.get(thread)) {
        Some(writer) => writer,
        None => create(thread)?,
    };
    if let Some(id) = recorder().begin_java_event(thread) {
        writer.set(thread, Known::field(writer.class(thread), "threadID"), id as i64);
        let is_virtual = thread.current_thread().is_some_and(|object| JavaThread(object).is_virtual(thread));
        set_flag(thread, writer, "pinVirtualThread", is_virtual);
        set_flag(thread, writer, "excluded", recorder().is_excluded(id));
    }
    Ok(writer)
}

/// Its constructor only sets fields, and differs in each release.
fn create<'s>(thread: &mut Thread<'s>) -> JavaResult<Handle<'s>> {
    let class = thread.boot_class(release().recorder.writer)?;
    initialize(thread, class)?;
    let writer = thread.new_instance(class)?;
    follow_buffer(thread, writer, 0);
    set_flag(thread, writer, "valid", true);
    if let Some(field) = Field::<i64>::find(class, "startPositionAddress") {
        writer.set(thread, field, recorder().with_buffer(|buffer| buffer.committed_word()).0 as i64);
    }
    let global = Global::new(thread, Some(writer), Strength::Strong)?;
    recorder().with_buffer(|buffer| buffer.writer.lock().replace(global)).into_iter().for_each(Global::free);
    Ok(writer)
}

/// Makes room for `wanted` bytes after the `used` ones of the event. If there is none, the event is dropped.
pub(super) fn flush(thread: &mut Thread, writer: Handle, used: i32, wanted: i32) {
    let (used, wanted) = (used.max(0) as usize, wanted.max(0) as usize);
    let has_room = recorder().make_room(thread, used, wanted);
    follow_buffer(thread, writer, if has_room { used } else { 0 });
    set_flag(thread, writer, "valid", has_room);
}

/// Returns `end`, or else the start of the event if that has to be written again.
pub(super) fn commit(thread: &Thread, end: i64) -> i64 {
    if !recorder().is_java_event_current() {
        recorder().begin_java_event(thread);
        return recorder().with_buffer(|buffer| buffer.committed()).0 as i64;
    }
    // SAFETY: the library's writer has written the event, within the positions that it was given.
    recorder().with_buffer(|buffer| unsafe { buffer.commit(Address(end as usize)) });
    end
}

/// The oldest release has each writer told. The later ones ask as they commit, and number their pools of strings.
pub(super) fn note_new_constants(thread: &Thread, writers: &[Handle]) {
    writers.iter().for_each(|&writer| set_flag(thread, writer, "notified", true));
    let pool = loaded("jdk/jfr/internal/StringPool");
    if let Some((statics, generation)) =
        pool.and_then(|it| Some((thread.mirror(it), Field::<i16>::find(it, "generation")?)))
    {
        statics.set(thread, generation, statics.get(thread, generation).wrapping_add(1));
    }
}
