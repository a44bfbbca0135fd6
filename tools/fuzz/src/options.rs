//! The command line, argument files, and the variables that hold options.

use std::ffi::{OsStr, OsString};
use std::io::sink;
use std::os::unix::ffi::OsStrExt;

use bromo::Environment;
use bromo::command_line::CommandLine;
use bromo::options::VmOptions;

/// Options name files to read, which must stay within the working folder.
pub fn parse(bytes: &[u8]) {
    let text = Vec::from_iter(bytes.iter().map(|&byte| if byte == b'/' { b'_' } else { byte }));
    let word = |bytes: &[u8]| OsStr::from_bytes(bytes).to_owned();
    let mut in_file = OsString::from("@");
    in_file.push(crate::files::with_content(&text));
    let in_variables = Environment { java_tool_options: Some(word(&text)), ..Environment::default() };
    for (words, environment) in [
        (text.split(|&byte| byte == b'\n').map(word).collect(), Environment::default()),
        (vec![in_file], Environment::default()),
        (Vec::new(), in_variables),
    ] {
        if let Ok(line) = CommandLine::parse(words, &environment, &mut sink()) {
            let _ = VmOptions::parse(&line.vm_options, &environment, &mut sink());
        }
    }
}
