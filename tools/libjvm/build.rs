//! The JDK's native libraries ask for their VM by this name.

fn main() {
    println!("cargo::rustc-link-arg-cdylib=-Wl,-soname,libjvm.so");
    // An archive is tied to this.
    println!("cargo::rustc-link-arg-cdylib=-Wl,--build-id");
    // The VM's threads outlive a `dlclose`.
    println!("cargo::rustc-link-arg-cdylib=-Wl,-z,nodelete");
    println!("cargo::rerun-if-changed=build.rs");
}
