//! Safe Rust cannot corrupt the VM: what its types rule out does not compile, and the rest is checked as it runs.

mod checked;
mod compile_fail;
