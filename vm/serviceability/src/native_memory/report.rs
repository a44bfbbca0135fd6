//! The text of a report, in the layout that scripts know from HotSpot.

use bromo_layout::Bytes;

use super::measurement::Category;
use crate::scale::Scale;

const INDENT: usize = 28;

/// Some categories as they are, and as they were. Without a baseline the two are the same.
#[derive(Clone, Copy)]
struct Comparison<'a> {
    now: &'a [Category],
    before: &'a [Category],
    scale: Scale,
}

/// The figure, followed by its change if there is one.
fn with_change(now: usize, before: usize, unit: &str) -> String {
    match now as i64 - before as i64 {
        0 => format!("{now}{unit}"),
        change => format!("{now}{unit} {change:+}{unit}"),
    }
}

impl Comparison<'_> {
    fn rounded(self, figure: fn(&Category) -> Bytes) -> [usize; 2] {
        [self.now, self.before].map(|all| self.scale.round(Bytes(all.iter().map(|one| figure(one).0).sum())))
    }

    fn size(self, figure: fn(&Category) -> Bytes) -> String {
        let [now, before] = self.rounded(figure);
        with_change(now, before, self.scale.unit)
    }

    fn whole(self) -> String {
        let (reserved, committed) =
            (self.size(|it| it.reserved() + it.malloc), self.size(|it| it.committed + it.malloc));
        format!("reserved={reserved}, committed={committed}")
    }

    fn mapped(self) -> String {
        format!("reserved={}, committed={}", self.size(Category::reserved), self.size(|it| it.committed))
    }
}

fn describe(now: &Category, before: &Category, scale: Scale) -> String {
    let comparison = Comparison { now: std::slice::from_ref(now), before: std::slice::from_ref(before), scale };
    if comparison.rounded(|it| it.reserved() + it.malloc) == [0, 0] {
        return String::new();
    }
    let mut details = Vec::new();
    if let Some(((things, count), (_, earlier))) = now.count.zip(before.count) {
        details.push(format!("{things} #{}", with_change(count, earlier, "")));
    }
    if now.ranges.is_empty() {
        let blocks = now.blocks.zip(before.blocks).map(|(now, before)| format!(" #{}", with_change(now, before, "")));
        details.push(format!("malloc={}{}", comparison.size(|it| it.malloc), blocks.unwrap_or_default()));
    } else {
        details.push(format!("{}: {}", if now.name == "Thread" { "stack" } else { "mmap" }, comparison.mapped()));
    }
    let details: String = details.iter().map(|detail| format!("{:INDENT$}({detail})\n", "")).collect();
    format!("-{:>26} ({})\n{details}\n", now.name, comparison.whole())
}

/// Categories that round to nothing are left out.
pub(super) fn summary(now: &[Category], before: &[Category], scale: Scale) -> String {
    let all = Comparison { now, before, scale };
    let parts: String = now.iter().zip(before).map(|(now, before)| describe(now, before, scale)).collect();
    format!(
        "\nNative Memory Tracking:\n\nTotal: {}\n       malloc: {}\n       mmap:   {}\n\n{parts}",
        all.whole(),
        all.size(|it| it.malloc),
        all.mapped()
    )
}

/// Every range, in the order of the addresses.
pub(super) fn memory_map(categories: &[Category], scale: Scale) -> String {
    let mut ranges: Vec<_> =
        categories.iter().flat_map(|category| category.ranges.iter().map(|&range| (range, category.name))).collect();
    ranges.sort_unstable_by_key(|(range, _)| range.start);
    let mut text = String::from("Virtual memory map:\n\n");
    for (range, name) in ranges.into_iter().filter(|(range, _)| range.size() > Bytes::ZERO) {
        let (size, unit) = (scale.round(range.size()), scale.unit);
        text += &format!("[{:#018x} - {:#018x}] reserved {size}{unit} for {name}\n", range.start.0, range.end.0);
    }
    text
}
