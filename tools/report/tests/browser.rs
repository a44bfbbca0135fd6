//! The page, as a browser sees it.

use std::fs;
use std::process::Command;

const RECORD: &str = "\
[0.001s][info][record] format 1
[0.001s][info][record] program </title><img src=x onerror=alert(1)> \"é\"
[0.200s][info][gc] GC(0) Pause Young (Normal) (G1 Evacuation Pause) 20M->4M(32M) 1.000ms
[0.201s][info][gc,director] workload: <b>mostly</b> short-lived | survival=<i>
[0.300s][info][jit,inlining] <img src=x>::run
[0.300s][info][jit,inlining]   @ 3 </pre><script>::<init> -> inline: <b>small</b> | size=<i>
[0.300s][info][jit,inlining]     @ 1 A::b -> \"><img src=x: far | size=400
[0.400s][info][jit,deoptimization] <img src=x>::run -> Cast at <b>::c @ 1: a cast <i>failed
[0.900s][info][gc] GC(1) Pause Full (System.gc()) 30M->2M(32M) 8.000ms
";

#[test]
fn the_page_shows_the_run_and_keeps_names_as_text() {
    let folder = tempfile::Builder::new().prefix("é ").tempdir().unwrap();
    let record = folder.path().join("a run.log");
    fs::write(&record, RECORD).unwrap();
    assert!(Command::new(env!("CARGO_BIN_EXE_bromo-report")).arg(&record).status().unwrap().success());

    let browser = Command::new("chromium")
        .args(["--headless", "--no-sandbox", "--disable-gpu", "--host-resolver-rules=MAP * ~NOTFOUND", "--dump-dom"])
        .arg(format!("--user-data-dir={}", folder.path().join("profile").display()))
        .arg(folder.path().join("a run.log.html"))
        .output()
        .expect("chromium is installed");
    let document = String::from_utf8(browser.stdout).unwrap();

    assert!(document.contains("<h1>&lt;/title&gt;&lt;img src=x onerror=alert(1)&gt; \"é\"</h1>"), "{document}");
    assert!(["<img", "<b>", "<i>", "<script"].iter().all(|tag| !document.contains(tag)), "{document}");
    assert!(document.contains("Workload: </strong>&lt;b&gt;mostly&lt;/b&gt; short-lived"));
    assert!(document.contains("<dt>Paused</dt><dd>1.0%</dd>"));
    assert!(document.contains("<dt>Longest pause</dt><dd>8.0 ms</dd>"));
    assert_eq!(document.matches("class=\"pause ").count(), 2);

    assert!(document.contains("&lt;img src=x&gt;::run <small>at 0.300 s, 1 inlined</small>"));
    assert!(document.contains("<pre>@ 3 &lt;/pre&gt;&lt;script&gt;::&lt;init&gt;  <span class=\"inline\">"));
    assert!(document.contains("\n  @ 1 A::b  <span class=\"call\">"));
    assert!(document.contains("<td>1</td><td>a cast &lt;i&gt;failed</td>"));
}
