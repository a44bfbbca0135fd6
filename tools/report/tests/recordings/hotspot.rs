//! Recordings by the HotSpot of `JAVA_HOME`, with the JDK's `jfr` tool as the reference.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use crate::report::{self, assert_has, frames};

fn tool(name: &str, folder: &Path, arguments: &[&str]) -> String {
    let home = PathBuf::from(std::env::var_os("JAVA_HOME").expect("JAVA_HOME is set"));
    let output = Command::new(home.join("bin").join(name)).args(arguments).current_dir(folder).output().unwrap();
    assert!(output.status.success(), "{output:?}");
    String::from_utf8(output.stdout).unwrap()
}

/// The number after `label`, at the start of a line.
fn numbers<'a>(text: &'a str, label: &'a str) -> impl Iterator<Item = u64> {
    let words = text.lines().filter_map(move |line| line.trim_start().strip_prefix(label)?.split_whitespace().next());
    words.map(|word| word.trim_end_matches(',').parse().unwrap())
}

fn entries(folder: &Path) -> impl Iterator<Item = PathBuf> {
    fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path())
}

#[test]
fn the_page_agrees_with_the_jfr_tool() {
    // A JDK in the C locale cannot work in a folder with an accent.
    let temporary = tempfile::tempdir().unwrap();
    let folder = temporary.path();
    fs::write(folder.join("Busy.java"), include_str!("Busy.java")).unwrap();
    let options = ["-Xmx64m", "-XX:+UseG1GC", "-XX:FlightRecorderOptions=repository=chunks"];
    tool("java", folder, &[&options[..], &["Busy.java", "busy.jfr"]].concat());

    let summary = tool("jfr", folder, &["summary", "busy.jfr"]);
    let count = |label| numbers(&summary, label).next().unwrap();
    let page = report::of_file(&folder.join("busy.jfr")).unwrap();
    assert!(count("Chunks:") > 1);
    assert!(!page.contains("unfinished"));

    let time = frames(&page, "time");
    assert_eq!(time[0].2, count("jdk.ExecutionSample "));
    assert!(time.iter().any(|frame| frame.1 == "Busy::workUntilSampled"), "{time:?}");

    let print = ["print", "--json", "--stack-depth", "0", "--events", "jdk.ObjectAllocationSample", "busy.jfr"];
    let allocation = frames(&page, "allocation");
    assert_eq!(allocation[0].2, numbers(&tool("jfr", folder, &print), "\"weight\":").sum::<u64>());
    assert!(allocation.windows(2).any(|pair| [pair[0].1, pair[1].1] == ["Busy::allocate", "long[]"]));

    let pauses = |kind: &&str| report::between(&page, &format!("<span class=\"{kind}\">"), " ").parse::<u64>().unwrap();
    assert_eq!(["young", "mixed", "marking", "full"].iter().map(pauses).sum::<u64>(), count("jdk.GCPhasePause "));
    assert_eq!(pauses(&"full"), 1);
    assert_eq!(page.matches("</small>\n").count() as u64, count("jdk.CompilerInlining "));

    let repository = entries(&folder.join("chunks")).next().unwrap();
    let mut chunks: Vec<_> = entries(&repository).collect();
    chunks.sort();
    let joined: Vec<_> = chunks.iter().flat_map(|chunk| fs::read(chunk).unwrap()).collect();
    let page = report::of_bytes(&joined).unwrap();
    assert_has(&page, "The recording is unfinished.");
    assert!(frames(&page, "time")[0].2 > time[0].2);
}
