//! Puts the facts of each logged decision before the rules again, which must give the same line.
//!
//! `recorded.log` holds lines of `-Xlog:gc+director`. To replay another log, name it in `DIRECTOR_LOG`.

use bromo_gc::AdaptiveDirector;
use bromo_runtime::{Decision, Director, Record};

fn answer<F: Record, T: Record>(figures: &str, decide: fn(&AdaptiveDirector, &F) -> Decision<T>) -> Option<String> {
    F::parse(figures).map(|facts| decide(&AdaptiveDirector, &facts).explain(&facts))
}

#[test]
fn a_recorded_log_replays() {
    let log = match std::env::var("DIRECTOR_LOG") {
        Ok(path) => std::fs::read_to_string(path).unwrap(),
        Err(_) => include_str!("recorded.log").to_owned(),
    };
    let mut count = 0;
    for line in log.lines() {
        let message = line.rsplit_once("] ").map_or(line, |(_, message)| message);
        let Some((_, figures)) = message.split_once(" | ") else { continue };
        let replayed = answer(figures, Director::judge_workload)
            .or_else(|| answer(figures, Director::size_heap))
            .or_else(|| answer(figures, Director::plan_young))
            .or_else(|| answer(figures, Director::consider_cycle));
        assert_eq!(replayed.as_deref(), Some(message));
        count += 1;
    }
    assert!(count > 0, "the log has decisions");
}
