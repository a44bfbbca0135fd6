//! Zooming and searching, in a browser.

use std::fs;
use std::process::Command;

use crate::builder::Chunk;
use crate::report::{self, between};

const DRIVER: &str = r#"<!DOCTYPE html>
<script src="drive.js"></script>
<body><iframe src="page.html" width="1000"></iframe></body>"#;

#[test]
fn a_flame_graph_zooms_and_searches_and_keeps_names_as_text() {
    let mut chunk = Chunk::default();
    let stacks: [(&[_], _); 3] = [
        (&["p/A::main", "p/A::</template><img src=x>"], 2),
        (&["p/A::main", "p/B::sort"], 6),
        (&["p/A::main", "p/B::sort", "p/B::sort2"], 2),
    ];
    for (methods, count) in stacks {
        let trace = chunk.trace(methods, false);
        (0..count).for_each(|time| chunk.event("jdk.ExecutionSample", time, &[trace]));
    }
    let folder = report::folder();
    let page = report::of_bytes(&chunk.bytes(100)).unwrap();
    for (name, text) in [("page.html", &*page), ("driver.html", DRIVER), ("drive.js", include_str!("drive.js"))] {
        fs::write(folder.path().join(name), text).unwrap();
    }

    let browser = Command::new("chromium")
        .args(["--headless", "--no-sandbox", "--disable-gpu", "--host-resolver-rules=MAP * ~NOTFOUND", "--dump-dom"])
        .arg("--allow-file-access-from-files")
        .arg(format!("--user-data-dir={}", folder.path().join("profile").display()))
        .arg(folder.path().join("driver.html"))
        .output()
        .expect("chromium is installed");
    let document = String::from_utf8(browser.stdout).unwrap();

    let (callers, odd) = ("all 0%+100%, A::main 0%+100%", "A::&lt;/template&gt;&lt;img src=x&gt; 0%+20%");
    let whole = "10 samples, 100.0%: all";
    let expected = [
        format!("start: {callers}, {odd}, B::sort 20%+80%, B::sort2 20%+20% | {whole}"),
        format!("B::sort: {callers}, B::sort 0%+100%, B::sort2 0%+25% | 8 samples, 80.0%: p.B::sort"),
        format!(
            "Zoom out: {callers}, {odd}, *B::sort 20%+80%, *B::sort2 20%+20% | Matched: 8 samples, 80.0% | {whole}"
        ),
        "images: 0".to_owned(),
    ];
    assert_eq!(between(&document, "<body>", "</body>").lines().collect::<Vec<_>>(), expected);
}
