//! The tags that one environment has put on objects.

use bromo_engine::{Handle, HandleScope, Thread};
use bromo_layout::{Cell, Strength};
use foldhash::HashMap;

use super::error::{Code, Outcome};

/// The map owns the cell, which is weak.
struct Entry {
    object: Cell,
    tag: i64,
}

/// By identity hash, so objects may move. Only a running thread uses it.
#[derive(Default)]
pub(crate) struct TagMap(HashMap<i32, Vec<Entry>>);

impl TagMap {
    /// Zero if it has none.
    pub fn get(&self, thread: &Thread, object: Handle) -> i64 {
        let entries = object.existing_hash(thread).and_then(|hash| self.0.get(&hash));
        let entry = entries.and_then(|all| all.iter().find(|entry| entry.object.contents() == object.bits(thread)));
        entry.map_or(0, |entry| entry.tag)
    }

    /// Zero takes the tag off.
    pub fn set(&mut self, thread: &Thread, object: Handle, tag: i64) -> Outcome {
        let hash = object.identity_hash(thread);
        let entries = self.0.entry(hash).or_insert_with(|| Vec::with_capacity(1));
        match (entries.iter().position(|entry| entry.object.contents() == object.bits(thread)), tag) {
            (Some(index), 0) => _ = entries.swap_remove(index).free(),
            (Some(index), _) => entries[index].tag = tag,
            (None, 0) => {}
            (None, _) => {
                let object = thread.new_cell(Some(object), Strength::Weak).map_err(|_| Code::OUT_OF_MEMORY)?;
                entries.push(Entry { object, tag });
            }
        }
        if entries.is_empty() {
            self.0.remove(&hash);
        }
        Ok(())
    }

    /// The objects whose tags `is_wanted` accepts, with those tags.
    pub fn find<'s>(&self, thread: &Thread<'s>, is_wanted: impl Fn(i64) -> bool) -> Vec<(Handle<'s>, i64)> {
        let wanted = self.0.values().flatten().filter(|entry| is_wanted(entry.tag));
        wanted.filter_map(|entry| Some((thread.load_cell(entry.object)?, entry.tag))).collect()
    }

    /// Forgets the objects that have died, and returns their tags.
    pub fn sweep(&mut self, _running: &Thread) -> Vec<i64> {
        let mut tags = Vec::new();
        self.0.retain(|_, entries| {
            tags.extend(entries.extract_if(.., |entry| entry.object.is_empty()).map(Entry::free));
            !entries.is_empty()
        });
        tags
    }

    pub fn clear(&mut self, _running: &Thread) {
        std::mem::take(&mut self.0).into_values().flatten().for_each(|entry| _ = entry.free());
    }
}

impl Entry {
    fn free(self) -> i64 {
        // SAFETY: the cell is this entry's own.
        unsafe { self.object.free() };
        self.tag
    }
}
