//! Gives bytes to the reader that `FUZZ_TARGET` names. A panic, a hang or a huge allocation is a fault.
//!
//! Without the feature `libfuzzer`, it replays the files that are its arguments.

#![cfg_attr(feature = "libfuzzer", no_main)]

mod classes;
mod files;
mod options;

use std::sync::LazyLock;

type Target = fn(&[u8]);

const TARGETS: [(&str, Target); 5] = [
    ("classfile", classes::parse),
    ("verifier", classes::verify),
    ("image", files::image),
    ("archive", files::archive),
    ("options", options::parse),
];

static TARGET: LazyLock<Target> = LazyLock::new(|| {
    let wanted = std::env::var("FUZZ_TARGET").unwrap_or_default();
    let found = TARGETS.into_iter().find(|(name, _)| *name == wanted);
    found.map(|(_, target)| target).unwrap_or_else(|| {
        eprintln!("Error: set FUZZ_TARGET to one of {:?}", TARGETS.map(|(name, _)| name));
        std::process::exit(1)
    })
});

/// # Safety
/// `data` leads to `size` bytes.
#[unsafe(no_mangle)]
unsafe extern "C" fn LLVMFuzzerTestOneInput(data: *const u8, size: usize) -> i32 {
    // SAFETY: the caller's contract.
    TARGET(unsafe { std::slice::from_raw_parts(data, size) });
    0
}

#[cfg(not(feature = "libfuzzer"))]
fn main() -> std::io::Result<()> {
    std::env::args_os().skip(1).try_for_each(|path| std::fs::read(path).map(|bytes| TARGET(&bytes)))
}
