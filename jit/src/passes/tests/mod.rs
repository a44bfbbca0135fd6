//! Runs the files in `tests/passes`. Each has comments, a line `run:` with passes, a graph in its text form, and after
//! a line `expect:` the graph that should come out. With `RECORD_TRANSCRIPTS` set, that last part is written instead.

mod parse;
mod world;

use std::fs;
use std::path::Path;

use bromo_arch::CpuFeatures;

use super::*;
use crate::verify::verify;
use world::World;

const EXPECT: &str = "expect:\n";

fn run_pass(name: &str, graph: &mut Graph, world: &World) {
    let cfg = &Cfg::new(graph);
    match name {
        "clean" => {}
        "escape" => _ = escape::replace_scalars(graph, cfg, world, Gain::Moved),
        "simplify" => simplify::simplify(graph, cfg, world),
        "locks" => _ = locks::coarsen(graph, cfg),
        "stores" => _ = stores::drop_overwritten_stores(graph, cfg),
        "select" => _ = select::convert_diamonds(graph, cfg),
        "classes" => _ = type_tests::share_classes(graph, cfg),
        "publication" => _ = publication::fence_allocations(graph, cfg),
        "polls" => _ = drop_needless_polls(graph, cfg),
        "vectorize" => _ = vectorize::vectorize(graph, cfg, world, CpuFeatures { avx2: true, ..Default::default() }),
        "unswitch" => _ = unswitch::unswitch(graph, cfg, &mut { unswitch::MAX_GROWTH }),
        "unroll-fully" => _ = unroll::unroll_fully(graph, cfg),
        "unroll-partly" => _ = unroll::unroll_partly(graph, cfg),
        other => panic!("there is no pass {other}"),
    }
    clean(graph);
    verify(graph).unwrap_or_else(|problem| panic!("the graph is invalid after {name}: {problem}\n{graph}"));
}

/// The graph after the passes, without the frequencies of its blocks.
fn transform(input: &str, world: &World) -> String {
    let (_, rest) = input.split_once("run: ").expect("a line names the passes");
    let (passes, text) = rest.split_once('\n').expect("a graph follows");
    let mut graph = parse::graph(text, world);
    verify(&graph).expect("the input is valid");
    passes.split_whitespace().for_each(|pass| run_pass(pass, &mut graph, world));
    let text = graph.to_string();
    let lines = text.lines().map(|line| line.split_once("  ; frequency").map_or(line, |(label, _)| label));
    lines.flat_map(|line| [line.trim_end(), "\n"]).collect()
}

#[test]
fn passes_give_the_expected_graphs() {
    let world = World::new();
    let files = fs::read_dir(Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/passes")).unwrap();
    let paths: Vec<_> = files.map(|file| file.unwrap().path()).collect();
    assert!(!paths.is_empty());
    for path in paths {
        println!("{}", path.display());
        let text = fs::read_to_string(&path).unwrap();
        let (input, expected) = text.split_once(EXPECT).expect("the file says what it expects");
        let actual = transform(input, &world);
        if std::env::var_os("RECORD_TRANSCRIPTS").is_some() {
            fs::write(&path, [input, EXPECT, &actual].concat()).unwrap();
        } else {
            assert!(actual == expected, "{} gives\n{actual}", path.display());
        }
    }
}
