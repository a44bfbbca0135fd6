//! Reading the record of a run. `docs/records.md` gives the format.

use std::time::Duration;

use anyhow::{Context, Result, bail, ensure};
use regex_lite::Regex;

use crate::compiler::{self, Deoptimization};
use crate::run::{Decision, Occupancy, Pause, PauseKind, Run};

const FORMAT: u32 = 1;

/// The time, tags and message of a line such as `[0.5s][info][gc] message`. The message keeps its indentation.
fn split(line: &str) -> Option<(Duration, &str, &str)> {
    let (time, rest) = line.strip_prefix('[')?.split_once("][")?;
    let (tags, message) = rest.split_once("][")?.1.split_once(']')?;
    let time = Duration::try_from_secs_f64(time.strip_suffix('s')?.parse().ok()?).ok()?;
    Some((time, tags.trim(), message.strip_prefix(' ').unwrap_or(message)))
}

fn pause_kind(title: &str) -> PauseKind {
    match title {
        _ if title.contains("Pause Full") => PauseKind::Full,
        _ if title.contains("(Mixed)") => PauseKind::Mixed,
        _ if title.contains("Pause Young") => PauseKind::Young,
        _ => PauseKind::Marking,
    }
}

fn pause(pattern: &Regex, end: Duration, message: &str) -> Option<(Pause, Occupancy)> {
    let (_, [title, before, after, capacity, millis]) = pattern.captures(message)?.extract();
    let pause = Pause {
        end,
        length: Duration::try_from_secs_f64(millis.parse::<f64>().ok()? / 1e3).ok()?,
        kind: pause_kind(title),
        title: title.into(),
    };
    let occupancy = Occupancy {
        time: end,
        before: before.parse().ok()?,
        after: after.parse().ok()?,
        capacity: capacity.parse().ok()?,
    };
    Some((pause, occupancy))
}

fn decision(time: Duration, message: &str) -> Option<Decision> {
    let (rule, rest) = message.split_once(": ")?;
    let (reason, inputs) = rest.split_once(" | ").unwrap_or((rest, ""));
    Some(Decision { time, rule: rule.into(), reason: reason.into(), inputs: inputs.into() })
}

/// Lines with tags that it does not know are passed over, so that a format can gain them.
pub fn parse(text: &str) -> Result<Run> {
    let pattern = Regex::new(r"^(GC\(\d+\) Pause .*) (\d+)M->(\d+)M\((\d+)M\) ([\d.]+)ms$")?;
    let mut lines =
        text.trim_start_matches('\u{feff}').lines().map(str::trim).filter(|line| !line.is_empty()).map(split);
    let Some(Some((_, "record", header))) = lines.next() else {
        bail!("it is neither a record from -XX:RecordRun nor a JFR recording")
    };
    let format: u32 =
        header.trim_start().strip_prefix("format ").and_then(|it| it.parse().ok()).context("it has no format")?;
    ensure!(format <= FORMAT, "it has format {format}, and this tool reads up to {FORMAT}");

    let mut run = Run::default();
    // The last line may be damaged if the VM was killed.
    let mut damaged_lines = 0;
    for line in lines {
        let Some((time, tags, indented)) = line else {
            damaged_lines += 1;
            continue;
        };
        run.length = run.length.max(time);
        let message = indented.trim_start();
        match tags {
            "record" => run.program.extend(message.strip_prefix("program ")),
            "gc" => {
                if let Some((pause, occupancy)) = pause(&pattern, time, message) {
                    run.pauses.push(pause);
                    run.heap.push(occupancy);
                }
            }
            "gc,director" => run.decisions.extend(decision(time, message)),
            "jit,inlining" => {
                let is_read = compiler::add_line(&mut run.compilations, time, indented).is_some();
                damaged_lines += usize::from(!is_read);
            }
            "jit,deoptimization" => run.deoptimizations.extend(Deoptimization::parse(time, message)),
            _ => {}
        }
    }
    if damaged_lines > 0 {
        run.warnings.push(format!("Lines of the record that could not be read: {damaged_lines}"));
    }
    Ok(run)
}

#[cfg(test)]
mod tests {
    use super::*;

    const RECORD: &str = "[0.001s][info][record] format 1
[0.001s][info][record] program Café --fast
[0.500s][info][gc    ] GC(0) Pause Young (Mixed) (G1 Evacuation Pause) 45M->23M(100M) 2.500ms
[0.501s][info][gc,director] workload: mostly short-lived | survival=0.01
[0.900s][info][other] passed over
[1.0";

    #[test]
    fn a_record_reads_the_same_however_it_was_saved() {
        for text in [RECORD.to_owned(), format!("\u{feff}\r\n{}", RECORD.replace('\n', " \r\n\r\n"))] {
            let run = parse(&text).unwrap();
            assert_eq!((run.program.as_str(), run.length.as_millis()), ("Café --fast", 900));
            assert_eq!(run.warnings, ["Lines of the record that could not be read: 1"]);
            let [pause] = &run.pauses[..] else { panic!("{run:?}") };
            assert_eq!((pause.kind, pause.length.as_micros()), (PauseKind::Mixed, 2500));
            assert_eq!(run.heap, [Occupancy { time: pause.end, before: 45, after: 23, capacity: 100 }]);
            assert_eq!(run.verdicts().next().unwrap().reason, "mostly short-lived");
        }
    }

    const COMPILER: &str = "[0.001s][info][record] format 1
[0.100s][info][jit,inlining]   @ 1 Lost::site -> call: it has no tree | size=1
[0.200s][info][jit,inlining] Café::sum @ 4
[0.200s][info][jit,inlining]   @ 7 a -> b | c::get -> inline: within MaxInlineSize | size=9 live=9
[0.200s][info][jit,inlining]     @ 2 Café::far -> call: it is native | size=0
[0.300s][info][jit,deoptimization] Café::sum @ 4 -> NullCheck at Café::sum @ 9, line 3: a reference was null
[0.400s][info][jit,inlining] Café::sum
[0.400s][info][jit,inlining]   @ 7 Café::g";

    #[test]
    fn trees_keep_their_shape_and_deoptimisations_their_cause() {
        for text in [COMPILER.to_owned(), COMPILER.replace('\n', " \r\n\r\n  ")] {
            let run = parse(&text).unwrap();
            let [first, cut_short] = &run.compilations[..] else { panic!("{run:?}") };
            let sites: Vec<_> =
                first.sites.iter().map(|site| (site.level, site.bci, &*site.callee, &*site.reason)).collect();
            assert_eq!(sites, [(0, 7, "a -> b | c::get", "within MaxInlineSize"), (1, 2, "Café::far", "it is native")]);
            assert_eq!((first.method.as_str(), cut_short.sites.len()), ("Café::sum @ 4", 0));
            assert_eq!(run.warnings, ["Lines of the record that could not be read: 2"]);
            let [event] = &run.deoptimizations[..] else { panic!("{run:?}") };
            assert_eq!((event.method.as_str(), event.kind()), ("Café::sum @ 4", "a reference was null"));
        }
    }

    #[test]
    fn other_files_are_refused_with_the_cause() {
        assert_eq!(parse("").unwrap_err().to_string(), "it is neither a record from -XX:RecordRun nor a JFR recording");
        let later = parse("[0.001s][info][record] format 2").unwrap_err();
        assert_eq!(later.to_string(), "it has format 2, and this tool reads up to 1");
    }
}
