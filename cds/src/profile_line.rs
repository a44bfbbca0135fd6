//! The `@profile` directive of a class list.
//!
//! ```text
//! @profile a/B sum ([I)I 5a1c09e2 call loop:4:0 trap:9:RangeCheck:1 12 41000 12 =a/C 40988 ? 7 *4
//! ```
//!
//! After the method and its digest come the optimised entry points, the failed speculations, the count of calls, and the
//! counters. Among those, `=` starts the name of a class, `?` is a class without one, and `*4` is four zeros.

use std::fmt::Write;

use bromo_runtime::{Counter, MethodName, MethodProfile, OsrEntry, TrapReason};

const ZERO: Counter = Counter::Count(0);

pub fn format(method: &MethodName, profile: &MethodProfile) -> String {
    let MethodName { class, name, descriptor, digest } = method;
    let mut line = format!("@profile {class} {name} {descriptor} {digest:08x}");
    let mut add = |word: std::fmt::Arguments<'_>| _ = write!(line, " {word}");
    for entry in &profile.optimized {
        match entry {
            None => add(format_args!("call")),
            Some(OsrEntry { bci, locks }) => add(format_args!("loop:{bci}:{locks}")),
        }
    }
    for (bci, reason, count) in &profile.traps {
        add(format_args!("trap:{bci}:{reason:?}:{count}"));
    }
    add(format_args!("{}", profile.calls));
    let used = profile.counters.iter().rposition(|counter| *counter != ZERO).map_or(0, |last| last + 1);
    let runs = profile.counters[..used].chunk_by(|one, next| *one == ZERO && *next == ZERO);
    for run in runs.flat_map(|run| run.chunks(u8::MAX.into())) {
        match run {
            [Counter::Count(count)] => add(format_args!("{count}")),
            [Counter::Class(Some(class))] => add(format_args!("={class}")),
            [Counter::Class(None)] => add(format_args!("?")),
            zeros => add(format_args!("*{}", zeros.len())),
        }
    }
    line
}

/// `words` follow the directive's name. `None` if they are malformed.
pub(crate) fn parse<'a>(mut words: impl Iterator<Item = &'a str>) -> Option<(MethodName, MethodProfile)> {
    let method = MethodName {
        class: words.next()?.into(),
        name: words.next()?.into(),
        descriptor: words.next()?.into(),
        digest: u32::from_str_radix(words.next()?, 16).ok()?,
    };
    let mut profile = MethodProfile::default();
    for word in words.by_ref() {
        match word.split(':').collect::<Vec<_>>()[..] {
            ["call"] => profile.optimized.push(None),
            ["loop", bci, locks] => {
                profile.optimized.push(Some(OsrEntry { bci: bci.parse().ok()?, locks: locks.parse().ok()? }));
            }
            ["trap", bci, reason, count] => {
                let reason = TrapReason::ALL.into_iter().find(|known| format!("{known:?}") == reason)?;
                profile.traps.push((bci.parse().ok()?, reason, count.parse().ok()?));
            }
            _ => {
                profile.calls = word.parse().ok()?;
                break;
            }
        }
    }
    for word in words {
        match word.split_at_checked(1)? {
            ("*", zeros) => profile.counters.extend(std::iter::repeat_n(ZERO, zeros.parse::<u8>().ok()?.into())),
            ("=", class) => profile.counters.push(Counter::Class(Some(class.into()))),
            ("?", "") => profile.counters.push(Counter::Class(None)),
            _ => profile.counters.push(Counter::Count(word.parse().ok()?)),
        }
    }
    Some((method, profile))
}

#[cfg(test)]
mod tests {
    use super::*;

    const LINE: &str = "@profile a/B sum ([I)I 5a1c09e2 call loop:4:0 trap:9:RangeCheck:1 12 0 3 =a/C 9 ? 7 *255 *2 1";

    #[test]
    fn a_line_is_written_as_it_was_read() {
        let (method, profile) = parse(LINE.split(' ').skip(1)).unwrap();
        assert_eq!((profile.calls, profile.counters.len()), (12, 264));
        assert_eq!(profile.optimized, [None, Some(OsrEntry { bci: 4, locks: 0 })]);
        assert_eq!(profile.traps, [(9, TrapReason::RangeCheck, 1)]);
        assert_eq!(format(&method, &profile), LINE);
    }

    #[test]
    fn a_damaged_line_is_no_profile() {
        for (good, bad) in
            [("5a1c09e2", "xyz"), ("loop:4:0", "loop:4"), ("Range", "Age"), ("*255", "*9999999"), ("?", "é")]
        {
            assert_eq!(parse(LINE.replace(good, bad).split(' ').skip(1)), None, "{bad}");
        }
    }
}
