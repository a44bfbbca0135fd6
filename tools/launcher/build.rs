//! Makes each executable of this package stand in for `libjvm.so`, which the JDK's native libraries are linked against.

fn main() {
    for argument in [
        "-soname,libjvm.so",
        "--export-dynamic-symbol=JVM_*",
        "--export-dynamic-symbol=JNI_*",
        "--export-dynamic-symbol=jio_*",
        "--export-dynamic-symbol=bromo_*",
    ] {
        println!("cargo::rustc-link-arg=-Wl,{argument}");
    }
    // Loading the shared unwinder would be a fiftieth of a short run.
    println!("cargo::rustc-link-lib=static:-bundle=gcc_eh");
    // An archive is tied to this.
    println!("cargo::rustc-link-arg=-Wl,--build-id");
    println!("cargo::rerun-if-changed=build.rs");
}
