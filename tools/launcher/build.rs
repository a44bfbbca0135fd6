//! Makes each executable of this package stand in for `libjvm.so`, which the JDK's native libraries are linked against.

use std::path::{Path, PathBuf};

fn main() {
    for argument in [
        "-soname,libjvm.so",
        "--export-dynamic-symbol=JVM_*",
        "--export-dynamic-symbol=AsyncGetCallTrace",
        "--export-dynamic-symbol=JNI_*",
        "--export-dynamic-symbol=jio_*",
        "--export-dynamic-symbol=bromo_*",
    ] {
        println!("cargo::rustc-link-arg=-Wl,{argument}");
    }
    println!("cargo::rustc-link-arg-bins=-Wl,--export-dynamic-symbol=dlopen");
    // Loading the shared unwinder would be a fiftieth of a short run.
    println!("cargo::rustc-link-lib=static:-bundle=gcc_eh");
    // An archive is tied to this.
    println!("cargo::rustc-link-arg=-Wl,--build-id");
    if std::env::var("OPT_LEVEL").is_ok_and(|level| level == "3") {
        println!("cargo::rustc-link-arg-bins=-Wl,-T,{}", write_layout().display());
    }
    println!("cargo::rerun-if-changed=build.rs");
}

/// Writes a linker script that puts the functions of a short run side by side. Linux maps a file in large pieces, so
/// scattered ones make most of the program resident. A name that is out of date only matches nothing.
/// Each name counts only in one crate, since every crate has its own instances of a generic function.
fn write_layout() -> PathBuf {
    let patterns = |line: &str| {
        let (crate_name, name) = line.split_once(' ').expect("each line has a crate and a function");
        let files = if crate_name == "-" { "*".to_owned() } else { format!("*.{crate_name}.*") };
        format!("    {files}(.text.{name}* .text.unlikely.{name}*)\n")
    };
    let sections: String = include_str!("startup-order.txt").lines().map(patterns).collect();
    let script = format!("SECTIONS {{\n  .text.first : {{\n{sections}  }}\n}} INSERT BEFORE .text;\n");
    let path = Path::new(&std::env::var_os("OUT_DIR").expect("cargo runs this")).join("layout.ld");
    std::fs::write(&path, script).expect("cargo's folder can be written to");
    path
}
