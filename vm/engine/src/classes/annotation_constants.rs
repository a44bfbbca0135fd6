//! One numbering for the constants in the annotations of all versions of a class.
//!
//! The library fetches annotations as bytes, and later looks up their constants by nothing but the class.

use bromo_classfile::AnnotationAttribute;
use bromo_layout::{Arena, Meta, OutOfMetadata, Pool, Tag};

use super::symbols::HeldSymbols;
use crate::Map;

pub(crate) struct AnnotationConstants {
    /// The length of the class's first pool.
    first_index: usize,
    tags: Vec<Tag>,
    entries: Vec<u32>,
    indices: Map<(u8, u64), u16>,
}

/// The tag and the value of an entry that an annotation can name.
fn constant(pool: &Pool, index: u16) -> Option<(u8, u64)> {
    let value = match pool.tag(index) {
        Tag::Utf8 | Tag::Integer | Tag::Float => pool.word(index).into(),
        Tag::Long | Tag::Double => pool.double_word(index),
        _ => return None,
    };
    Some((pool.tag(index) as u8, value))
}

impl AnnotationConstants {
    /// `added` has the constants that earlier versions have added to the first pool.
    pub(crate) fn new(first: &Pool, added: &Pool) -> Self {
        let mut indices = Map::default();
        for (start, pool) in [(0, first), (first.tags.len(), added)] {
            for index in 0..pool.tags.len() {
                indices.extend(constant(pool, index as u16).zip(Some((start + index) as u16)));
            }
        }
        Self { first_index: first.tags.len(), tags: added.tags.to_vec(), entries: added.entries.to_vec(), indices }
    }

    /// A copy of an attribute whose indices were into `pool`.
    pub fn renumber(&mut self, kind: AnnotationAttribute, body: &[u8], pool: &Pool) -> Result<Vec<u8>, OutOfMetadata> {
        let mut copy = body.to_vec();
        for offset in kind.index_offsets(body) {
            let index = self.index_for(pool, u16::from_be_bytes([body[offset], body[offset + 1]]))?;
            copy[offset..offset + 2].copy_from_slice(&index.to_be_bytes());
        }
        Ok(copy)
    }

    /// An index that names no fit constant becomes zero, which the library refuses likewise.
    fn index_for(&mut self, pool: &Pool, index: u16) -> Result<u16, OutOfMetadata> {
        let Some(key) = constant(pool, index) else { return Ok(0) };
        if let Some(&known) = self.indices.get(&key) {
            return Ok(known);
        }
        let fresh = u16::try_from(self.first_index + self.tags.len()).ok().filter(|&fresh| fresh < u16::MAX);
        let fresh = fresh.ok_or(OutOfMetadata)?;
        let is_wide = matches!(pool.tag(index), Tag::Long | Tag::Double);
        for half in index..=index + u16::from(is_wide) {
            self.tags.push(pool.tag(half));
            self.entries.push(pool.word(half));
        }
        self.indices.insert(key, fresh);
        Ok(fresh)
    }

    /// The constants that the first pool lacks.
    pub(crate) fn finish(self, arena: &mut Arena, symbols: &mut HeldSymbols) -> Result<Meta<Pool>, OutOfMetadata> {
        let pool =
            Pool { tags: arena.constants(self.tags)?, entries: arena.constants(self.entries)?, ..Pool::default() };
        for text in (0..pool.tags.len()).filter_map(|index| pool.optional_symbol(index as u16)) {
            symbols.hold(text.bytes());
        }
        arena.constant(pool)
    }
}
