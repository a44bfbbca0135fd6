//! The installed JDK: its classes and its tools.

use std::collections::BTreeMap;
use std::fs::{self, File};
use std::io::Read;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::LazyLock;

use tempfile::{TempDir, tempdir};

static HOME: LazyLock<PathBuf> = LazyLock::new(|| {
    std::env::var_os("JAVA_HOME").map(PathBuf::from).unwrap_or_else(|| {
        let path = std::env::var_os("PATH").unwrap_or_default();
        let javac = std::env::split_paths(&path).find_map(|folder| folder.join("javac").canonicalize().ok());
        javac.expect("no JDK: set JAVA_HOME").ancestors().nth(2).unwrap().to_owned()
    })
});

pub static JAVA_BASE: LazyLock<Vec<Vec<u8>>> = LazyLock::new(|| module("java.base"));

/// The classes compiled from the `java` folder beside this file, with local variable names, by simple name.
pub static SAMPLES: LazyLock<BTreeMap<String, Vec<u8>>> = LazyLock::new(|| compile_samples("-g"));

/// The class files of a module, less its descriptor.
pub fn module(name: &str) -> Vec<Vec<u8>> {
    let file = File::open(HOME.join(format!("jmods/{name}.jmod"))).expect("the JDK has jmods");
    let mut archive = zip::ZipArchive::new(std::io::BufReader::new(file)).unwrap();
    let mut classes = Vec::new();
    for index in 0..archive.len() {
        let mut entry = archive.by_index(index).unwrap();
        if entry.name_raw().ends_with(b".class") && !entry.name_raw().ends_with(b"module-info.class") {
            let mut bytes = Vec::new();
            entry.read_to_end(&mut bytes).unwrap();
            classes.push(bytes);
        }
    }
    classes
}

pub fn compile_samples(debug_option: &str) -> BTreeMap<String, Vec<u8>> {
    let files = |folder: &Path| fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path());
    let classes = tempdir().unwrap();
    let sources = files(&Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/classes/java"));
    output(Command::new(HOME.join("bin/javac")).args([debug_option, "-d"]).arg(classes.path()).args(sources));
    let name = |file: &Path| file.file_stem().unwrap().to_str().unwrap().to_owned();
    files(classes.path()).map(|file| (name(&file), fs::read(file).unwrap())).collect()
}

/// A folder that holds `classes`, each under its name.
pub fn class_folder<'a>(classes: impl IntoIterator<Item = (impl AsRef<str>, &'a Vec<u8>)>) -> TempDir {
    let folder = tempdir().unwrap();
    for (name, bytes) in classes {
        fs::write(folder.path().join(format!("{}.class", name.as_ref())), bytes).unwrap();
    }
    folder
}

/// HotSpot, with `classes` as its class path.
pub fn java(classes: &TempDir) -> Command {
    let mut command = Command::new(HOME.join("bin/java"));
    command.arg("-cp").arg(classes.path());
    command
}

/// The standard output of a command that must succeed.
pub fn output(command: &mut Command) -> String {
    let output = command.output().unwrap();
    assert!(output.status.success(), "{command:?}: {}", String::from_utf8_lossy(&output.stderr));
    String::from_utf8_lossy(&output.stdout).into_owned()
}

/// What HotSpot says when it links each of `classes`: `ok`, or the first line of the error.
pub fn hotspot_verdicts(classes: &[Vec<u8>]) -> Vec<String> {
    let cases = class_folder(classes.iter().enumerate().map(|(index, bytes)| (index.to_string(), bytes)));
    let samples = class_folder(&*SAMPLES);
    let verdicts = output(java(&samples).arg("Linker").arg(cases.path()).arg(classes.len().to_string()));
    let verdicts: Vec<_> = verdicts.lines().map(str::to_owned).collect();
    assert_eq!(verdicts.len(), classes.len());
    verdicts
}
