//! Each kind of event reaches the page with its values.

use crate::builder::Chunk;
use crate::builder::Part::{Int, Text};
use crate::report::{self, assert_has, between, frames};

fn collect(chunk: &mut Chunk, number: u64, collector: &str, (start, length): (u64, u64), mebibytes: [u64; 3]) {
    let fields = [Int(number), chunk.symbol(collector), chunk.symbol("System.gc()")];
    chunk.event("jdk.GarbageCollection", start, &fields);
    chunk.event("jdk.GCPhasePause", start, &[Int(length), Int(number), Text("GC Pause")]);
    let [before, after, capacity] = mebibytes.map(|size| Int(size << 20));
    for (time, when, used) in [(start + length, "After GC", after), (start, "Before GC", before)] {
        let when = chunk.symbol(when);
        chunk.event("jdk.GCHeapSummary", time, &[Int(number), when, capacity, used]);
    }
}

#[test]
fn pauses_of_several_chunks_lie_on_one_clock() {
    let (mut first, mut second) = (Chunk::default(), Chunk::default());
    first.event("jdk.JVMInformation", 0, &[Text("Café <b>")]);
    collect(&mut first, 1, "G1New", (198, 2), [20, 10, 30]);
    collect(&mut second, 3, "G1Full", (570, 30), [40, 0, 40]);
    collect(&mut second, 2, "G1New", (192, 8), [30, 20, 40]);
    let mixed = second.symbol("Mixed");
    second.event("jdk.G1GarbageCollection", 192, &[Int(2), mixed]);
    let page = report::of_bytes(&[first.bytes(100), second.bytes(101)].concat()).unwrap();

    assert_has(&page, "<h1>Café &lt;b&gt;</h1>");
    assert_has(&page, "<dt>Recorded</dt><dd>2.000 s</dd>");
    assert_has(&page, "<dt>Paused</dt><dd>2.0%</dd>");
    assert_has(&page, "<dt>Median pause</dt><dd>8.0 ms</dd>");
    assert_has(&page, "<dt>Largest heap</dt><dd>40 MiB</dd>");
    for count in [">1 young<", ">1 mixed<", ">0 marking<", ">1 full<"] {
        assert_has(&page, count);
    }
    assert_has(&page, "GC(3) GC Pause, G1Full (System.gc()): 30.00 ms");
    // Two seconds span x = 64 to 936, and 40 MiB span y = 196 to 10.
    assert_eq!(between(&page, "class=\"used\" points=\"", " \""), "151,103 151,150 587,57 587,103 762,10 762,196");
    assert_has(&page, "The recording has no <code>jdk.ExecutionSample</code> events.");
}

#[test]
fn the_compiler_and_the_director_give_their_reasons() {
    let mut chunk = Chunk::default();
    let (run, get) = (chunk.method("p/A::run"), chunk.method("p/B::get"));
    let inlining = [(run, "get", 1, "small", 3), (get, "far", 0, "<too> large", 8)];
    for (caller, callee, is_inlined, reason, bci) in inlining {
        let fields = [Int(7), caller, Text("p/B"), Text(callee), Text("()V"), Int(is_inlined), Text(reason), Int(bci)];
        chunk.event("jdk.CompilerInlining", 300, &fields);
    }
    chunk.event("jdk.Compilation", 290, &[Int(25), Int(7), run, Int(4), Int(1), Int(1), Int(640)]);
    let fields = [Int(7), get, Int(12), Int(5), chunk.symbol("null_check"), chunk.symbol("reinterpret")];
    chunk.event("jdk.Deoptimization", 400, &fields);
    let decision = ["workload", "mostly short-lived", "verdict=short-lived", "allocated=9"].map(Text);
    chunk.event("bromo.DirectorDecision", 500, &decision);
    chunk.event("jdk.DataLoss", 600, &[Int(4096)]);
    let page = report::of_bytes(&chunk.bytes(100)).unwrap();

    assert_has(&page, "<h1>a run.jfr</h1>");
    assert_has(&page, "p.A::run <small>at 0.300 s, 1 inlined</small>");
    assert_has(&page, "<pre>@ 3 p.B::get  <span class=\"inline\">inline: small</span>");
    assert_has(&page, "\n  @ 8 p.B::far  <span class=\"call\">call: &lt;too&gt; large</span>");
    assert_has(&page, "<td>0.290 s</td><td>25.0 ms</td>");
    assert_has(&page, "p.A::run<br><code>tier 4, on-stack replacement, 640 bytes</code>");
    assert_has(&page, "p.A::run<br><code>at p.B::get @ 5, line 12: null_check (reinterpret)</code>");
    assert_has(&page, "Workload: </strong>mostly short-lived");
    assert_has(&page, "<td>0.500 s</td><td>workload</td>");
    assert_has(&page, "<code>allocated=9 verdict=short-lived</code>");
    assert_has(&page, "The VM lost 4096 bytes of events.");
}

#[test]
fn samples_are_merged_by_name_across_chunks() {
    let (mut first, mut second) = (Chunk::default(), Chunk::default());
    let trace = first.trace(&["A::main", "A::hidden", "A::work"], false);
    first.event("jdk.ExecutionSample", 1, &[trace]);
    first.event("jdk.ExecutionSample", 2, &[trace]);
    let bytes = first.class("[B");
    first.event("jdk.ObjectAllocationSample", 3, &[trace, bytes, Int(700)]);

    let (deep, trace) = (second.trace(&["A::deep"], true), second.trace(&["A::main", "A::work"], false));
    second.event("jdk.ExecutionSample", 1, &[deep]);
    second.event("jdk.ExecutionSample", 2, &[trace]);
    let (bytes, string) = (second.class("[B"), second.class("java/lang/String"));
    second.event("jdk.ObjectAllocationSample", 3, &[trace, bytes, Int(200)]);
    second.event("jdk.ObjectAllocationSample", 4, &[Int(0), string, Int(24)]);
    let page = report::of_bytes(&[first.bytes(100), second.bytes(101)].concat()).unwrap();

    let time = [(0, "all", 4), (1, "A::main", 3), (2, "A::work", 3), (1, "[truncated]", 1), (2, "A::deep", 1)];
    assert_eq!(frames(&page, "time"), time);
    let allocation = [
        (0, "all", 924),
        (1, "A::main", 900),
        (2, "A::work", 900),
        (3, "byte[]", 900),
        (1, "[no stack trace]", 24),
        (2, "java.lang.String", 24),
    ];
    assert_eq!(frames(&page, "allocation"), allocation);
}
