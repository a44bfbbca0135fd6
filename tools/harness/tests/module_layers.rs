//! Holds the top-level modules of each crate to the layers that its root declares.
//!
//! The `mod` lines of `lib.rs` are the declaration. Each group of them, between blank lines, is a layer, and the lowest
//! comes first. A module may use those of lower layers, and those of its own layer as long as no cycle results. What
//! the root itself defines lies above them all. Code under `#[cfg(test)]` is free.
//!
//! A few types are passed to nearly everything. A line of the root's doc comment may name them, and every layer may
//! then mention them:
//!
//! ```text
//! //! Context types, which every layer may mention: [`Vm`], [`Thread`].
//! ```

mod source;

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use source::{Mention, SourceTree};

const CONTEXT_LINE: &str = "//! Context types, which every layer may mention:";
const MOST_CONTEXT_TYPES: usize = 4;

/// The layer of each module that the root declares, counted from zero.
fn declared_layers(root: &str, modules: &BTreeSet<String>) -> BTreeMap<String, usize> {
    let declared_by = |line: &str| {
        let (visibility, rest) = line.split_once("mod ")?;
        let name = rest.strip_suffix(';').or_else(|| rest.strip_suffix(" {"))?;
        modules.get(name).filter(|_| visibility.is_empty() || visibility.starts_with("pub")).cloned()
    };
    let mut layers = BTreeMap::new();
    for (layer, group) in root.split("\n\n").enumerate() {
        layers.extend(group.lines().filter_map(declared_by).map(|name| (name, layer)));
    }
    layers
}

fn context_types(root: &str) -> Vec<&str> {
    let list = root.lines().find_map(|line| line.strip_prefix(CONTEXT_LINE)).unwrap_or_default();
    list.split('`').skip(1).step_by(2).collect()
}

fn reaches(uses: &BTreeSet<(&str, &str)>, start: &str, goal: &str) -> bool {
    let (mut pending, mut seen) = (vec![start], BTreeSet::new());
    while let Some(module) = pending.pop() {
        if seen.insert(module) {
            pending.extend(uses.iter().filter(|(user, _)| *user == module).map(|(_, used)| used));
        }
    }
    seen.contains(goal)
}

/// What breaks the layers of the crate with this root file.
fn violations(root: &Path) -> BTreeSet<String> {
    let text = std::fs::read_to_string(root).unwrap();
    let tree = SourceTree::read(root);
    let (layers, context) = (declared_layers(&text, &tree.modules), context_types(&text));
    assert!(context.len() <= MOST_CONTEXT_TYPES, "{} has too many context types", root.display());

    let is_of_context = |mention: &Mention| mention.path.iter().any(|name| context.contains(&name.as_str()));
    let mentions: Vec<_> = tree.mentions.iter().filter(|mention| !is_of_context(mention)).collect();
    let within_layers: BTreeSet<_> = mentions
        .iter()
        .filter_map(|mention| Some((mention.user.as_str(), tree.owner_of(&mention.path[0])?)))
        .filter(|&(user, used)| layers[user] == layers[used])
        .collect();

    let mut found = BTreeSet::new();
    for Mention { file, user, path } in mentions {
        let problem = match tree.owner_of(&path[0]) {
            None if tree.is_imported(&path[0]) => continue,
            None => "belongs to the crate's root".to_owned(),
            Some(used) if used == user => continue,
            Some(used) if layers[used] > layers[user] => format!("is in `{used}`, a higher layer than `{user}`"),
            Some(used) if reaches(&within_layers, used, user) => format!("closes a cycle of `{user}` and `{used}`"),
            Some(_) => continue,
        };
        let file = file.strip_prefix(root.parent().unwrap()).unwrap().display();
        found.insert(format!("{file}: crate::{} {problem}", path.join("::")));
    }
    found
}

#[test]
fn modules_use_only_the_layers_below_them() {
    let workspace = Path::new(env!("CARGO_MANIFEST_DIR")).join("../..");
    let in_vm = std::fs::read_dir(workspace.join("vm")).unwrap();
    let in_vm = in_vm.map(|entry| Path::new("vm").join(entry.unwrap().file_name()));
    let mut report = String::new();
    for folder in in_vm.chain(["gc", "jit", "cds", "tools/launcher"].map(PathBuf::from)) {
        let roots = ["src/lib.rs", "src/main.rs"].map(|root| workspace.join(&folder).join(root));
        for violation in roots.iter().filter(|root| root.exists()).flat_map(|root| violations(root)) {
            report += &format!("{}/src/{violation}\n", folder.display());
        }
    }
    assert!(report.is_empty(), "\n{report}");
}

fn violations_in(root: &str, files: &[(&str, &str)]) -> Vec<String> {
    let folder = tempfile::tempdir().unwrap();
    for (name, text) in [("lib.rs", root)].iter().chain(files) {
        let path = folder.path().join(name);
        std::fs::create_dir_all(path.parent().unwrap()).unwrap();
        std::fs::write(path, text).unwrap();
    }
    violations(&folder.path().join("lib.rs")).into_iter().collect()
}

#[test]
fn every_way_to_name_a_higher_layer_is_found() {
    let root = "mod low;\n\nmod high;\n\npub use high::{Named as Renamed, all::*};\nstruct Root;";
    let inner = "use crate::{Renamed, high::{self}}; fn f(_: super::super::Root) { m!(crate::Globbed::new()); }";
    let files = [
        ("low.rs", "mod inner; #[cfg(test)] mod tests { use crate::high; }"),
        ("low/inner.rs", inner),
        ("high/mod.rs", "pub struct Named; pub mod all { pub struct Globbed; } use super::low;"),
    ];
    let expected = [
        "low/inner.rs: crate::Globbed::new is in `high`, a higher layer than `low`",
        "low/inner.rs: crate::Renamed is in `high`, a higher layer than `low`",
        "low/inner.rs: crate::Root belongs to the crate's root",
        "low/inner.rs: crate::high is in `high`, a higher layer than `low`",
    ];
    assert_eq!(violations_in(root, &files), expected);
}

#[test]
fn a_layer_has_no_cycle_but_through_context_types() {
    let files = [("a.rs", "use crate::b::B;"), ("b.rs", "use crate::a::Vm;")];
    let expected =
        ["a.rs: crate::b::B closes a cycle of `a` and `b`", "b.rs: crate::a::Vm closes a cycle of `b` and `a`"];
    assert_eq!(violations_in("mod a;\nmod b;", &files), expected);
    assert!(violations_in(&format!("{CONTEXT_LINE} [`Vm`].\n\nmod a;\nmod b;"), &files).is_empty());
}
