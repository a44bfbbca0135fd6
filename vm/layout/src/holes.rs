//! The free ranges within the chunks of an arena.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;

/// Ranges that touch are joined.
#[derive(Default)]
pub(crate) struct Holes {
    /// The end for each start.
    ends: BTreeMap<usize, usize>,
    /// Each size with its start.
    by_size: BTreeSet<(usize, usize)>,
}

impl Holes {
    pub fn size(&self) -> usize {
        self.ends.iter().map(|(start, end)| end - start).sum()
    }

    pub fn add(&mut self, mut range: Range<usize>) {
        if range.is_empty() {
            return;
        }
        if let Some(before) = self.last_from(range.start).filter(|before| before.end == range.start) {
            self.remove(&before);
            range.start = before.start;
        }
        if let Some(&end) = self.ends.get(&range.end) {
            self.remove(&(range.end..end));
            range.end = end;
        }
        self.ends.insert(range.start, range.end);
        self.by_size.insert((range.len(), range.start));
    }

    /// Takes the largest hole, if `size` bytes fit it at this alignment.
    pub fn take_largest(&mut self, size: usize, alignment: usize) -> Option<Range<usize>> {
        let &(length, start) = self.by_size.last()?;
        let hole = start..start + length;
        if start.next_multiple_of(alignment) + size > hole.end {
            return None;
        }
        self.remove(&hole);
        Some(hole)
    }

    /// Takes exactly `range`. Returns false if not all of it is free.
    pub fn take(&mut self, range: Range<usize>) -> bool {
        let Some(hole) = self.last_from(range.start).filter(|hole| range.end <= hole.end) else { return false };
        self.remove(&hole);
        self.add(hole.start..range.start);
        self.add(range.end..hole.end);
        true
    }

    /// The last hole that starts at `address` or before it.
    fn last_from(&self, address: usize) -> Option<Range<usize>> {
        self.ends.range(..=address).next_back().map(|(&start, &end)| start..end)
    }

    fn remove(&mut self, hole: &Range<usize>) {
        self.ends.remove(&hole.start);
        self.by_size.remove(&(hole.len(), hole.start));
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn holes_that_touch_are_joined() {
        let mut holes = Holes::default();
        for range in [10..20, 30..40, 50..55, 20..30] {
            holes.add(range);
        }
        assert_eq!(holes.take_largest(30, 4), None);
        assert_eq!(holes.take_largest(28, 4), Some(10..40));
        assert_eq!(holes.take_largest(1, 1), Some(50..55));
        assert_eq!(holes.take_largest(1, 1), None);
    }

    #[test]
    fn a_range_is_taken_only_if_all_of_it_is_free() {
        let mut holes = Holes::default();
        holes.add(10..40);
        assert!(!holes.take(5..15) && !holes.take(35..45) && holes.take(15..25) && !holes.take(20..21));
        assert_eq!([holes.take_largest(1, 1), holes.take_largest(1, 1)], [Some(25..40), Some(10..15)]);
    }
}
