//! Holds the workspace to the layers that `docs/architecture.md` describes.

use std::collections::BTreeMap;
use std::path::Path;
use std::process::Command;

use serde_json::Value;

/// Each may depend only on those before it.
const LAYERS: &[&str] = &[
    "vm/classfile",
    "vm/os",
    "vm/layout",
    "vm/runtime",
    "vm/arch",
    "vm/threads",
    "vm/objects",
    "vm/interpreter",
    "vm/engine",
    "vm/jni",
    "vm/jfr",
    "vm/jdk",
    "vm/jvmti",
    "vm/serviceability",
];

/// These see the layers up to `vm/arch`, and not each other.
const SUBSYSTEMS: [&str; 3] = ["gc", "jit", "cds"];

/// The folder of each crate, and those of the workspace's crates that it is built with. Tests may use more.
fn graph() -> BTreeMap<String, Vec<String>> {
    let output = Command::new(env!("CARGO")).args(["metadata", "--no-deps", "--format-version=1"]).output().unwrap();
    let metadata: Value = serde_json::from_slice(&output.stdout).unwrap();
    let folder = |path: &Value| {
        let relative = Path::new(path.as_str()?).strip_prefix(metadata["workspace_root"].as_str()?).ok()?;
        Some(relative.to_str()?.trim_end_matches("/Cargo.toml").to_owned())
    };
    let packages = metadata["packages"].as_array().unwrap().iter().map(|package| {
        let dependencies = package["dependencies"].as_array().unwrap().iter().filter(|it| it["kind"] != "dev");
        (folder(&package["manifest_path"]).unwrap(), dependencies.filter_map(|it| folder(&it["path"])).collect())
    });
    packages.collect()
}

#[test]
fn crates_depend_only_on_the_layers_before_them() {
    let graph = graph();
    assert!(graph["vm/engine"].contains(&"vm/runtime".to_owned()));
    let position = |name: &str| LAYERS.iter().position(|&layer| layer == name);
    for (name, dependencies) in graph.iter().filter(|(name, _)| !name.starts_with("tools/")) {
        let visible = if SUBSYSTEMS.contains(&name.as_str()) { position("vm/threads") } else { position(name) };
        let visible = &LAYERS[..visible.unwrap_or_else(|| panic!("{name} has no place in the layout"))];
        for dependency in dependencies {
            assert!(visible.contains(&dependency.as_str()), "{name} must not depend on {dependency}");
        }
    }
}

#[test]
fn only_the_launcher_depends_on_serviceability() {
    let mut users = graph();
    users.retain(|_, dependencies| dependencies.iter().any(|name| name == "vm/serviceability"));
    assert_eq!(Vec::from_iter(users.keys()), ["tools/launcher"]);
}
