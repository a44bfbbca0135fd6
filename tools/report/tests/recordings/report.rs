//! Runs `bromo-report`, and reads its page.

use std::fs;
use std::path::Path;
use std::process::Command;

use tempfile::TempDir;

pub fn folder() -> TempDir {
    tempfile::Builder::new().prefix("é ").tempdir().unwrap()
}

/// The page, or the message.
pub fn of_file(recording: &Path) -> Result<String, String> {
    let mut command = Command::new(env!("CARGO_BIN_EXE_bromo-report"));
    let output = command.arg(recording).env_remove("RUST_BACKTRACE").output().unwrap();
    let message = String::from_utf8(output.stderr).unwrap();
    match output.status.code() {
        Some(0) => Ok(fs::read_to_string(recording.with_added_extension("html")).unwrap()),
        Some(1) => Err(message),
        _ => panic!("{}: {message}", output.status),
    }
}

pub fn of_bytes(bytes: &[u8]) -> Result<String, String> {
    let folder = folder();
    let recording = folder.path().join("a run.jfr");
    fs::write(&recording, bytes).unwrap();
    of_file(&recording)
}

#[track_caller]
pub fn assert_has(text: &str, part: &str) {
    assert!(text.contains(part), "no {part} in {text}");
}

#[track_caller]
pub fn between<'a>(text: &'a str, start: &str, end: &str) -> &'a str {
    assert_has(text, start);
    text.split_once(start).unwrap().1.split_once(end).unwrap().0
}

/// The depth, name and weight of each frame of a flame graph, in preorder.
pub fn frames<'a>(page: &'a str, id: &str) -> Vec<(usize, &'a str, u64)> {
    let section = between(page, &format!("id=\"{id}\""), "</section>");
    let names: Vec<_> = between(section, "<template><li>", "</li></template>").split("</li><li>").collect();
    let frame = |row: &str| {
        let numbers: Vec<u64> = row.split(' ').map(|number| number.parse().unwrap()).collect();
        (numbers[0] as usize, names[numbers[1] as usize], numbers[2])
    };
    between(section, "data-frames=\"", "\"").split(',').map(frame).collect()
}
